"""Assets keep their ids and stewards' work when a name is respelled or a parent changes."""

import pytest

from catalog_sync.engine.context import Mode
from tests.estates import MISSING, dataset, jdbc, job, lake, scenario, table

ORDERS = "gcp>p>sales>orders"
OLD_COLUMN, NEW_COLUMN = f"{ORDERS}>customerId(column)", f"{ORDERS}>CustomerId(column)"


def create_scenario(**options):
    return scenario(lake("sales"), sales=dataset(orders=table("id", "customerId")), **options)


def set_columns(world, *columns):
    with world.tables() as tables:
        tables["orders"] = table(*columns)


def start_with_described_column(start, jobs=None):
    world = start(create_scenario(jobs=jobs))
    for name in jobs or ["catalog"]:
        world.sync(name)
    world.steward.describe(OLD_COLUMN)
    return world, world.steward.id(OLD_COLUMN)


def assert_renamed(world, asset_id):
    assets = world.steward.assets()
    column = assets[NEW_COLUMN]
    assert (column.id, column.display_name, column.tails) == (asset_id, "CustomerId", {ORDERS})
    assert column.attributes["Description"] == "A steward wrote this"
    assert OLD_COLUMN not in assets
    assert world.steward.with_status(MISSING) == set()


def test_column_renamed_by_letter_case_keeps_its_asset(start):
    world, asset_id = start_with_described_column(start)
    set_columns(world, "id", "CustomerId")

    for result in world.sync(mode=Mode.PLAN), world.sync():
        assert (result.created, result.updated, result.removed, result.notices) == (0, 1, 0, [])
    assert_renamed(world, asset_id)
    world.assert_settled()

    set_columns(world, "id", "customerId")
    world.sync()
    assert world.steward.assets()[OLD_COLUMN].id == asset_id
    world.assert_settled()


def test_retired_column_returns_in_another_letter_case(start):
    world, asset_id = start_with_described_column(start)
    set_columns(world, "id")
    world.sync()
    set_columns(world, "id", "CustomerId")
    world.sync()
    assert_renamed(world, asset_id)


@pytest.mark.parametrize("failing_call", ["mappings/bulk", "json-job"])
def test_interrupted_rename_is_completed_by_the_next_run(start, failing_call):
    world, asset_id = start_with_described_column(start)
    set_columns(world, "id", "CustomerId")
    world.fault("collibra", failing_call, status=503)
    assert world.run().outcome == "partial"
    world.heal()
    world.sync()
    assert_renamed(world, asset_id)
    world.assert_settled()


def test_empty_reply_to_a_bulk_call_is_not_taken_for_success(start):
    world, asset_id = start_with_described_column(start)
    set_columns(world, "id", "CustomerId")
    world.fault("collibra", "mappings/bulk", kind="empty", times=1)
    world.sync()
    assert_renamed(world, asset_id)
    world.assert_settled()


def test_rename_after_lost_state_keeps_the_asset(start):
    world, asset_id = start_with_described_column(start)
    world.lose(journal=True)
    set_columns(world, "id", "CustomerId")
    world.sync()
    assert_renamed(world, asset_id)


@pytest.mark.parametrize("order", [("catalog", "lakes"), ("lakes", "catalog")])
def test_rename_of_a_shared_column_does_not_depend_on_job_order(start, order):
    jobs = {"catalog": job(), "lakes": job("dataplex-lakes")}
    world, asset_id = start_with_described_column(start, jobs)
    set_columns(world, "id", "CustomerId")
    for name in order:
        world.sync(name)
    assert_renamed(world, asset_id)
    for name in order:
        world.assert_settled(name)


def test_undo_restores_the_previous_name(start):
    world, asset_id = start_with_described_column(start)
    set_columns(world, "id", "CustomerId")
    world.sync(undoes=world.sync().run)
    assert world.steward.assets()[OLD_COLUMN].id == asset_id


def test_reused_column_gets_no_copy_when_its_letter_case_changes(start):
    world = start(scenario(assets=jdbc(), sales=dataset(orders=table("id"))))
    world.sync()
    before = world.steward.assets()
    set_columns(world, "ID")
    world.sync()
    assert world.steward.assets() == before
    world.assert_settled()


def test_two_columns_that_fit_one_previous_name_are_both_new(start):
    world, _ = start_with_described_column(start)
    set_columns(world, "id", "CustomerId", "CUSTOMERID")
    assert world.sync().created == 2
    assert world.steward.with_status(MISSING) == {OLD_COLUMN}


@pytest.mark.parametrize("jobs", [("lakes",), ("catalog", "lakes")])
def test_dataset_moves_to_another_zone_and_back_by_undo(start, jobs):
    settings = {"catalog": job(), "lakes": job("dataplex-lakes")}
    world = start(create_scenario(jobs={name: settings[name] for name in jobs}))
    world.switch("collibra", enforce_relation_maximum=True)
    for name in jobs:
        world.sync(name)

    def get_zones():
        return {name for name in world.steward.assets()["gcp>p>sales"].heads if "(zone)" in name}

    with world.project() as project:
        zones = project["lakes"]["web"]["zones"]
        zones["raw"] = {"type": "RAW", "datasets": [zones["curated"]["datasets"].pop()]}
    result = world.sync("lakes")
    assert get_zones() == {"gcp>p>web>raw(zone)"}
    world.assert_settled("lakes")

    world.sync("lakes", undoes=result.run)
    assert get_zones() == {"gcp>p>web>curated(zone)"}
