"""A read that fails must never look like a deletion."""

import pytest

from catalog_sync.engine.context import Mode
from tests.estates import MISSING, SOURCE_DESCRIPTION, dataset, generated, scenario, table
from tests.world import codes


def shrink(world, tables):
    with world.project() as project:
        project["datasets"]["big"]["generate"]["tables"] = tables


def test_a_cut_off_page_is_read_again(start):
    world = start(scenario(big=generated(250, 0)))
    world.fault("dataplex", "page_token", kind="cut_off", times=1)

    assert world.sync().created == 252


@pytest.mark.parametrize(
    "fault",
    [{"kind": "cut_off"}, {"kind": "empty"}, {"status": 403}, {"status": 404}, {"status": 503}],
)
def test_a_page_that_stays_bad_blocks_removals_there_and_nothing_else(start, fault):
    world = start(scenario(big=generated(250, 0), other=dataset("us", a=table(), b=table())))
    world.sync()
    shrink(world, 249)
    with world.tables("other") as tables:
        del tables["b"]
    world.fault("dataplex", "page_token", **fault)

    assert world.run().outcome == "partial"
    assert world.steward.with_status(MISSING) == {"gcp>p>other>b"}

    world.heal()
    result = world.sync()
    assert (result.retired, result.cache_hits) == (1, 250)


def test_an_unreachable_location_removes_nothing(start):
    world = start(scenario())
    world.sync()
    world.switch("google", unreachable_locations=["eu"])

    assert (world.run().outcome, world.writes()) == ("partial", 0)


@pytest.mark.parametrize("fault", [{"status": 500}, {"kind": "empty"}])
def test_a_table_that_cannot_be_fetched_keeps_its_columns(start, fault):
    world = start(scenario())
    world.sync()
    with world.tables() as tables:
        tables["orders"] = table("id")
        tables["customers"]["description"] = "Arrives"
    world.fault("dataplex", "tables/orders", **fault)

    result = world.run()

    assert (codes(result.problems), result.updated, result.removed) == (["read-failed"], 1, 0)
    world.heal()
    assert world.sync().removed == 1


def test_a_source_that_never_answers_fails_the_run(start):
    world = start(scenario())
    world.sync()
    world.fault("dataplex", status=403)

    assert (world.run().outcome, world.writes()) == ("failed", 0)


def test_a_401_in_the_middle_of_dataplexs_pages_repeats_only_that_page(start):
    world = start(scenario(big=generated(950, 0)))
    world.sync(mode=Mode.CRAWL)
    world.sync(mode=Mode.CRAWL)
    usual = world.reads("dataplex")
    world.fault("dataplex", "page_token", status=401, after=5, times=1)

    assert world.sync(mode=Mode.CRAWL).objects == 950
    assert world.reads("dataplex") == usual + 1


def test_an_expired_collibra_token_is_renewed_once(start):
    world = start(scenario())
    calls = []

    def expire_midway(_, call):
        calls.append(call)
        if "graphql" in call and calls.count(call) == 4:
            world.sandbox.collibra.inject({"kind": "expire_tokens"})

    world.sandbox.before_call(expire_midway)

    assert world.sync().created == 8
    assert sum("oauth" in call for call in calls) == 2


@pytest.mark.parametrize(
    "fault", [{"kind": "cut_off"}, {"kind": "empty"}, {"kind": "graphql_error"}, {"status": 404}]
)
def test_a_bad_read_of_collibra_causes_no_write(start, fault):
    world = start(scenario())
    world.sync()
    world.steward.tag("gcp>p>sales>orders", "Gold")
    world.fault("collibra", "externalEntityId", **fault)

    assert (world.run().outcome, world.writes()) == ("failed", 0)
    world.heal()
    world.assert_settled()


def test_credentials_follow_no_redirect(start):
    world, elsewhere = start(scenario()), start(scenario())
    location = elsewhere.sandbox.endpoints["collibra"]["url"] + "/rest/oauth/v2/token"
    world.fault("collibra", kind="redirect", location=location)

    result = world.run()

    assert "redirect" in result.problems[0].message
    assert elsewhere.reads("collibra") == 0


def test_an_old_snapshot_undoes_nothing(start):
    world = start(scenario())
    old = world.sync().snapshot
    with world.tables() as tables:
        tables["orders"]["description"] = "Newer"
        tables["new"] = tables.pop("customers")
    world.sync()

    result = world.sync(snapshot=old)

    assert (codes(result.notices), world.writes()) == (["superseded"], 0)
    assert world.steward.assets()["gcp>p>sales>orders"].attributes[SOURCE_DESCRIPTION] == "Newer"


def test_crawl_needs_no_target_and_a_snapshot_no_source(start):
    world = start(scenario())
    world.sync(mode=Mode.CRAWL)
    assert world.reads("collibra") == 0

    assert world.sync(snapshot="latest").created == 8
    assert world.reads("dataplex") == 0


def test_a_snapshot_taken_with_a_narrower_filter_removes_nothing(start):
    world = start(scenario())
    world.sync()
    with world.tables() as tables:
        tables["orders"]["description"] = "Not fetched"
    with world.job() as catalog:
        catalog["filters"] = {"exclude": ["p > sales > orders"]}
    world.sync(mode=Mode.CRAWL)
    with world.job() as catalog:
        del catalog["filters"]

    assert (codes(world.run(snapshot="latest").problems), world.writes()) == (
        ["not-in-snapshot"],
        0,
    )


def test_a_damaged_snapshot_only_costs_a_full_read(start):
    world = start(scenario())
    world.sync()
    for part in world.folder.glob("state/*/snapshots/*/*/*"):
        part.write_bytes(part.read_bytes()[:30])

    assert codes(world.assert_settled().notices) == ["snapshot-unreadable"]


@pytest.mark.parametrize("lost", ["manifests/*/*/*", "snapshots/*/*/*"])
@pytest.mark.parametrize("loss", ["damaged", "deleted"])
def test_without_a_snapshot_a_disappearance_is_still_confirmed(start, lost, loss):
    world = start(scenario(a=generated(2), z=generated(2)))
    world.sync()
    for path in world.folder.glob(f"state/*/{lost}"):
        path.write_bytes(b"junk") if loss == "damaged" else path.unlink()
    world.fault("dataplex", "ListEntries", kind="empty")

    for _ in range(2):
        assert set(codes(world.run(approve=True).problems)) == {"incomplete-list"}
        assert world.writes() == 0
    world.heal()
    world.assert_settled()


def test_without_a_snapshot_what_is_gone_is_retired(start):
    world = start(scenario())
    world.sync()
    for path in world.folder.glob("state/*/manifests/*/*/*"):
        path.unlink()
    with world.tables() as tables:
        del tables["customers"]

    assert world.sync().retired == 3


@pytest.mark.parametrize(
    ("group", "fault"),
    [("@pubsub", {"kind": "empty"}), ("onprem", {"kind": "empty"}), ("@spanner", {"status": 403})],
)
def test_a_group_that_seems_empty_beside_others_loses_nothing(start, group, fault):
    project = {
        "pubsub": {"location": "eu", "topics": {"t": {}}},
        "entry_groups": {"onprem": {"location": "eu", "entries": {"e": table("c")}}},
        "spanner": {"i": {"location": "eu", "databases": {"d": {"tables": {"t": {}}}}}},
    }
    world = start(scenario(project, big=generated(9)))
    world.switch("google", spanner_group_listed=False)
    world.sync()
    world.fault("dataplex", f'entryGroups/{group}"', **fault)

    assert (world.run().outcome, world.writes()) == ("partial", 0)


def test_a_short_list_and_no_right_to_ask_again_removes_nothing(start):
    world = start(scenario(big=generated(105, 0)))
    world.sync()
    world.fault("dataplex", "page_token", kind="empty")
    world.fault("dataplex", "GetEntry", status=403)

    assert (world.run().outcome, world.writes()) == ("partial", 0)


def test_a_closed_region_is_a_notice_unless_it_has_held_data(start):
    world = start(scenario())
    world.fault("dataplex", "locations/me-central2", status=403)
    assert codes(world.sync().notices) == ["location-closed"]

    world.fault("dataplex", 'locations/eu"', status=403)
    assert (world.run().outcome, world.writes()) == ("partial", 0)


def test_an_entry_that_is_listed_twice_and_never_found_is_a_problem(start):
    world = start(scenario())
    world.fault("dataplex", "GetEntry", status=404)

    assert codes(world.sync().notices) == ["vanished"]
    assert codes(world.run().problems) == ["read-failed"]
