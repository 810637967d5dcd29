"""The five-minute cycle."""

import msgspec
import pytest

from catalog_sync.engine.context import Mode
from catalog_sync.systems.collibra.governance import activities
from tests.deployment import Unpacked
from tests.warehouse import (
    COMMENT,
    DOMAIN,
    EMAIL,
    INVOICES,
    JOB,
    LABELS,
    SECURITY,
    Warehouse,
    classify,
    describe,
    described,
    in_snowflake,
    twin_table,
)
from tests.world import DESCRIPTION, codes

TWO = Warehouse(COMMENT).table("A", described("a"), {"C": {}}).table("Z", described("z")).done()


def test_a_cycle_without_changes_makes_two_collibra_calls_and_wakes_no_warehouse(start):
    world = start(TWO)
    world.sync(JOB)
    snowflake = world.sandbox.snowflake

    def wakes(**options):
        snowflake.warehouse_woken = False
        return world.sync(JOB, **options).calls, snowflake.warehouse_woken

    describe(world, "FIN>PUBLIC>A>C(column)", "c")
    assert wakes(event=True)[1]
    assert in_snowflake(world)["A.C"] == {"comment": "c"}
    assert wakes(event=True) == ({"collibra": 2}, False)
    world.steward.tag("FIN>PUBLIC>A", "unmapped")
    assert "snowflake" not in wakes(event=True)[0]
    assert (wakes()[1], wakes(mode=Mode.PLAN)[1]) == (True, True)


@pytest.mark.parametrize(
    "switches",
    [
        {"backdate_seconds": 600},
        {"activity_affected": "characteristic"},
        {"activity_bounds": "exclusive"},
    ],
)
def test_an_activity_is_found_however_it_is_logged(start, switches):
    world = start(TWO)
    world.sync(JOB)
    describe(world, "FIN>PUBLIC>A", "first")
    world.sync(JOB, event=True)
    world.switch("collibra", **switches)
    describe(world, "FIN>PUBLIC>Z", "late")

    assert world.sync(JOB, event=True).updated == 1
    assert in_snowflake(world)["Z"] == {"comment": "late"}


def test_a_bulk_edit_that_shows_as_one_activity_reaches_every_table(start):
    world = start(TWO)
    world.sync(JOB)
    world.switch("collibra", activities_grouped=True)
    edits = [{"id": a["id"], "value": "bulk"} for a in world.steward.everything("/attributes")]
    world.steward.call("PATCH", "/attributes/bulk", edits)

    assert world.sync(JOB, event=True).updated == 2
    assert world.sync(JOB, event=True).calls == {"collibra": 2}


def test_an_activity_that_does_not_name_its_asset_still_arrives(start):
    world = start(Warehouse(COMMENT, LABELS).table(said=described("About")).done())
    world.sync(JOB)
    world.switch("collibra", activity_affected="characteristic")

    describe(world, INVOICES)
    world.sync(JOB, event=True)
    assert in_snowflake(world) == {}
    world.steward.tag(INVOICES, "pii")
    world.sync(JOB, event=True)
    assert in_snowflake(world) == {"INVOICES": {"LABELS": "pii"}}


def test_activities_are_listed_again_if_their_pages_shift():
    class Shifting:
        pages = iter(["a" * activities.PAGE, "d", "acd"])

        def get(self, _path, reply, **_):
            rows = [{"id": its_id, "timestamp": 0} for its_id in next(self.pages)]
            return msgspec.convert({"results": rows}, reply)

    assert {row.id for row in activities._list(Shifting())[0]} == {"a", "c", "d"}


def test_an_activity_by_our_own_user_settles_after_one_pass(start):
    world = start(TWO)
    world.sync(JOB)
    with world.opened(JOB, Mode.APPLY) as run:
        path = f"/rest/2.0/assets/{world.steward.id('FIN>PUBLIC>A')}/attributes"
        body = {"typeId": DESCRIPTION, "values": ["ours"]}
        run.source._client.request("PUT", path, object, json=body)

    assert (world.sync(JOB, event=True).updated, world.writes("collibra")) == (1, 0)
    assert world.sync(JOB, event=True).calls == {"collibra": 2}


def test_of_two_assets_with_one_path_a_cycle_syncs_the_one_that_a_full_run_does(start):
    estate = Warehouse(COMMENT)
    estate["snowflake"]["objects"].append({"name": ["FIN", "PUBLIC", "INVOICES"]})
    first, second = (f"33333333-0000-4000-8000-00000000000{n}" for n in (1, 2))
    twin_table(estate, second, described("second"))
    twin_table(estate, first, described("first"))
    world = start(estate.done())
    assert codes(world.sync(JOB).notices) == ["listed-twice"]
    describe(world, second)

    world.sync(JOB, event=True)

    assert in_snowflake(world) == {"INVOICES": {"comment": "first"}}


def test_assets_with_two_parents_are_synced_alike_by_runs_and_cycles(start):
    estate = Warehouse(COMMENT).table("A", described("a"), {"C": described("c")})
    estate.table("Z")
    estate["snowflake"]["objects"][-1]["columns"] = [{"name": "C"}]
    assets, column = estate["collibra"]["assets"], "FIN>PUBLIC>A>C(column)"
    assets[-2]["relations"] = {"ColumnIsPartOfTable": ["FIN>PUBLIC>Z"]}
    elsewhere = {"id": "00000001-0000-4000-8000-000000000000", "name": "elsewhere"}
    relations = {"SchemaContainsTable": ["FIN>PUBLIC>A"]}
    assets.append(elsewhere | {"type": "Schema", "domain": "Warehouse", "relations": relations})
    estate["collibra"]["switches"] = {"enforce_relation_maximum": False}  # permits two parents
    world = start(estate.done())

    assert world.sync(JOB).updated == 3
    describe(world, column, "new")
    assert world.sync(JOB, event=True).updated == 2
    world.assert_settled(JOB)


def test_a_change_that_fails_is_synced_next_time(start):
    world = start(TWO)
    world.sync(JOB)
    describe(world, "FIN>PUBLIC>Z", "boom")
    describe(world, "FIN>PUBLIC>A", "fine")
    world.switch("snowflake", fail_matching="boom")
    assert world.run(JOB, event=True).outcome == "partial"
    world.switch("snowflake", fail_matching=None)

    assert world.sync(JOB, event=True).updated == 1
    assert in_snowflake(world) == {"A": {"comment": "fine"}, "Z": {"comment": "boom"}}


def test_a_new_owner_of_a_domain_reaches_its_tables(start):
    estate = Warehouse(
        {"from": "responsibility", "name": "Owner", "tag": "gov.tags.owner", "assets": "Table"}
    ).table()
    estate["collibra"]["groups"] = [{"name": "Finance"}]
    world = start(estate.done())
    world.sync(JOB)
    (group,) = (g for g in world.steward.everything("/userGroups") if g["name"] == "Finance")
    role = "00000000-0000-0000-0000-000000005040"
    world.steward.call(
        "POST",
        "/responsibilities",
        {"roleId": role, "ownerId": group["id"], "resourceId": DOMAIN, "resourceType": "Domain"},
    )

    world.sync(JOB, event=True)

    assert in_snowflake(world) == {"INVOICES": {"OWNER": "Finance:Owner"}}


def test_from_an_attribute_in_collibra_to_the_tag_through_the_functions(deploy):
    deployment = deploy(Warehouse(SECURITY).table(columns={"EMAIL": {}}).done(), Unpacked).serve(
        "outbound", "sync_entity"
    )
    world = deployment.world
    assert deployment.schedule("outbound", JOB).json()["published"] == 0
    classify(world, EMAIL, "Secret")

    assert deployment.schedule("outbound", JOB).json()["published"] == 1
    deployment.settle()

    assert in_snowflake(world) == {"INVOICES.EMAIL": {"SECURITY": "Secret"}}


def test_a_flood_of_activities_is_read_in_parts(start, monkeypatch):
    for name in ("AT_ONCE", "PAGE"):
        monkeypatch.setattr(f"catalog_sync.systems.collibra.governance.activities.{name}", 2)
    world = start(Warehouse(COMMENT).bulk(7, 0).done())
    world.sync(JOB)
    for number in range(7):
        world.switch("collibra", backdate_seconds=10 * number)
        describe(world, f"FIN>PUBLIC>T{number}", "new")

    assert world.sync(JOB, event=True).updated == 7
    assert "snowflake" not in world.sync(JOB, event=True).calls
