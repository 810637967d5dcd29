"""Which values count as the job's: propagated tags, ratings, and those of renamed objects."""

import pytest

from catalog_sync.engine.context import Mode
from tests.warehouse import (
    EMAIL,
    INVOICES,
    JOB,
    LABELS,
    SECURITY,
    Warehouse,
    classified,
    classify,
    edit_snowflake,
    in_snowflake,
    writes,
)
from tests.world import codes

RATING = {"from": "average-rating", "tag": "gov.tags.rating"}
SECRET_AND_LABELLED = classified("Secret") | {"tags": ["x"]}


@pytest.mark.parametrize("method", ["PROPAGATED", "CLASSIFIED"])
def test_an_equal_automatic_value_is_set_manually_and_another_is_a_conflict(start, method):
    estate = Warehouse(SECURITY)
    automatic = {"value": "Secret", "method": method}
    for name, level in (("EQUAL", "Secret"), ("DIFFERENT", "Public")):
        estate.table(name, classified(level), tags={"GOV.TAGS.SECURITY": automatic})
    world = start(estate.done())

    assert world.run(JOB).conflicts == 1
    assert in_snowflake(world) == {
        "EQUAL": {"SECURITY": "Secret"},
        "DIFFERENT": {"SECURITY": automatic},
    }


def test_a_propagated_value_is_never_unset(start):
    world = start(Warehouse(SECURITY).table(said=classified("Secret")).done())
    world.sync(JOB)
    propagated = {"value": "Secret", "method": "PROPAGATED"}
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["tags"] = {"GOV.TAGS.SECURITY": propagated}
    classify(world, INVOICES)

    world.assert_settled(JOB)
    assert in_snowflake(world) == {"INVOICES": {"SECURITY": propagated}}


def test_only_an_asset_that_lost_its_rating_is_tagged_zero(start):
    world = start(Warehouse(RATING).table(said={"ratings": [0.8]}).table("UNRATED").done())
    world.sync(JOB)
    assert in_snowflake(world) == {"INVOICES": {"RATING": "0.8"}}

    (rating,) = world.steward.everything("/ratings")
    world.steward.call("DELETE", f"/ratings/{rating['id']}")
    world.sync(JOB)

    assert in_snowflake(world) == {"INVOICES": {"RATING": "0"}}
    world.assert_settled(JOB)
    world.steward.describe(INVOICES)
    assert "snowflake" not in world.sync(JOB, event=True).calls
    world.lose(journal=False)
    world.assert_settled(JOB)


def start_renamed_table(start):
    """Syncs INVOICES, then renames it to BILLS and unclassifies it, in Collibra only."""
    estate = Warehouse(SECURITY, LABELS)
    estate.table(said=SECRET_AND_LABELLED, columns={"EMAIL": classified("Secret")})
    world = start(estate.done())
    world.sync(JOB)
    world.steward.change(INVOICES, displayName="BILLS")
    classify(world, INVOICES)
    classify(world, EMAIL)
    return world


@pytest.mark.parametrize("has_earlier_event", [False, True])
def test_a_table_renamed_on_both_sides_loses_its_stale_tags(start, has_earlier_event):
    world = start_renamed_table(start)
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["name"][-1] = "BILLS"
    if has_earlier_event:
        world.sync(JOB, event=True)
    write_count = len(writes(world))

    plan = world.run(JOB, Mode.PLAN)
    assert len(writes(world)) == write_count
    result = world.sync(JOB)

    assert (plan.updated, plan.removed) == (result.updated, result.removed)
    assert plan.notices == result.notices
    (notice,) = result.notices
    assert (notice.code, notice.samples) == ("renamed", ["FIN>PUBLIC>BILLS"])
    assert in_snowflake(world) == {"BILLS": {"LABELS": "x"}}
    assert world.assert_settled(JOB).notices == []


def test_the_plan_of_a_rename_has_the_statements_that_the_run_sends(start, tmp_path):
    world = start_renamed_table(start)
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["name"][-1] = "BILLS"
    write_count = len(writes(world))

    assert world.cli("plan", JOB, "--sql", str(tmp_path / "plan.sql")).returncode == 0
    world.sync(JOB)

    sent_statements = writes(world)[write_count:]
    assert len(sent_statements) == 2
    assert all(statement in (tmp_path / "plan.sql").read_text() for statement in sent_statements)


def test_a_schema_renamed_on_both_sides_keeps_its_tables_values(start):
    world = start(Warehouse(SECURITY, LABELS).table(said=SECRET_AND_LABELLED).done())
    world.sync(JOB)
    world.steward.change("FIN>PUBLIC", displayName="CORE")
    classify(world, INVOICES)
    with edit_snowflake(world) as objects:
        for each in objects.values():
            each["name"][1] = "CORE"

    world.sync(JOB)

    assert in_snowflake(world) == {"INVOICES": {"LABELS": "x"}}


def test_an_asset_that_now_names_another_table_unsets_nothing_there(start):
    world = start_renamed_table(start)
    section = world.control("GET", "/estate/snowflake")
    other_table = {"name": ["FIN", "PUBLIC", "BILLS"], "tags": {"GOV.TAGS.SECURITY": "Secret"}}
    section["objects"].append(other_table)
    world.control("PUT", "/estate/snowflake", section)

    assert "renamed" not in codes(world.sync(JOB).notices)
    assert in_snowflake(world)["BILLS"] == {"SECURITY": "Secret", "LABELS": "x"}


@pytest.mark.parametrize("is_renamed_in_snowflake", [True, False])
def test_stale_tags_of_a_table_whose_asset_was_replaced_are_reported_by_its_new_name(
    start, is_renamed_in_snowflake
):
    estate = Warehouse(SECURITY, LABELS)
    estate.table(said=SECRET_AND_LABELLED, columns={"EMAIL": classified("Secret")})
    estate.table("OTHER", {"tags": ["y"]}, tags={"GOV.TAGS.SECURITY": "Public"})
    estate.table("BILLS", {"tags": ["x"]}, columns={"EMAIL": {}})
    estate["snowflake"]["objects"].pop()
    world = start(estate.done())
    world.sync(JOB)
    world.steward.set_status(INVOICES, "Missing from source")
    with edit_snowflake(world) as objects:
        if is_renamed_in_snowflake:
            objects["INVOICES"]["name"][-1] = "BILLS"
        else:
            objects["OTHER"]["tags"]["GOV.TAGS.SECURITY"] = "Secret"

    samples = {notice.code: notice.samples for notice in world.assert_settled(JOB).notices}

    expected_samples = ["FIN>PUBLIC>BILLS", "FIN>PUBLIC>BILLS>EMAIL"] * is_renamed_in_snowflake
    assert sorted(samples.get("stale-value", ())) == expected_samples


def test_a_stale_tag_on_a_renamed_column_is_reported_by_its_new_name(start):
    columns = {"EMAIL": classified("Secret"), "PHONE": classified("Secret")}
    world = start(Warehouse(SECURITY).table(columns=columns).done())
    world.sync(JOB)
    world.steward.change(EMAIL, displayName="MAIL")
    classify(world, EMAIL)
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["columns"][0]["name"] = "MAIL"

    samples = {notice.code: notice.samples for notice in world.assert_settled(JOB).notices}

    assert samples["stale-value"] == [f"{INVOICES}>MAIL"]
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["columns"][0]["tags"] = {}
    assert "stale-value" not in codes(world.sync(JOB).notices)
