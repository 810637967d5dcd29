"""Stewards, JDBC ingestion and other jobs work in the same Collibra."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog_sync.errors import ConfigError
from tests.estates import (
    MISSING,
    NOTE,
    OTHER,
    SALES,
    SOURCE_DESCRIPTION,
    SYSTEMS,
    dataset,
    generated,
    jdbc,
    job,
    lake,
    scenario,
    table,
)
from tests.world import codes

ORDERS, REUSED = "gcp>p>sales>orders", "bq>p>sales>orders"
SOURCE_DESCRIPTION_ID = "00000000-0000-0000-0001-000500000074"


def test_a_stewards_work_survives_an_update(start):
    world = start(scenario())
    world.sync()
    world.steward.describe(ORDERS)
    world.steward.tag(ORDERS, "Gold")
    world.steward.set_status(ORDERS, "Accepted")
    with world.tables() as tables:
        tables["orders"]["description"] = "Changed"
    world.sync()

    orders = world.steward.assets()[ORDERS]
    assert (orders.status, orders.tags) == ("Accepted", {"Gold", "catalog-sync:test:catalog"})
    assert "A steward wrote this" in orders.attributes["Description"]
    assert orders.attributes[SOURCE_DESCRIPTION] == "Changed"


def test_drift_in_our_fields_is_repaired_and_noticed(start):
    world = start(scenario())
    world.sync()
    before = world.steward.assets()
    world.steward.set(ORDERS, SOURCE_DESCRIPTION_ID, "Overwritten")
    world.steward.call("DELETE", f"/assets/{world.steward.id('gcp>p>sales>customers')}")

    result = world.sync()

    assert set(codes(result.notices)) == {"drift"}
    assert world.steward.assets() == before


def test_a_moved_table_and_a_renamed_domain_cause_no_write(start):
    world = start(scenario())
    world.sync()
    world.steward.change(ORDERS, domainId=OTHER)
    domain = world.steward.call("PATCH", f"/domains/{SYSTEMS}", {"id": SYSTEMS, "name": "Renamed"})
    community = domain["community"]["id"]
    world.steward.call("PATCH", f"/communities/{community}", {"id": community, "name": "Too"})
    world.assert_settled()

    with world.tables() as tables:
        tables["orders"]["columns"].append({"name": "new"})
    world.sync()
    assert world.steward.assets()[f"{ORDERS}>new(column)"].domain == OTHER
    world.assert_settled()

    with world.job() as catalog:
        catalog["filters"] = {"include": {"p": SALES}}
    world.sync()
    assert {asset.domain for asset in world.steward.assets().values()} == {SALES}


def test_one_clash_among_a_thousand(start):
    handmade = {"name": "gcp>p>big>t7", "type": "Business Term", "domain": "Systems"}
    world = start(scenario(big=generated(499), assets=[handmade]))

    result = world.run()

    assert (result.outcome, result.created, result.conflicts) == ("partial", 999, 1)
    assert result.problems[0].samples == ["p>big>t7"]
    theirs = world.steward.assets()["gcp>p>big>t7"]
    assert (theirs.type, theirs.tags, theirs.heads) == ("Business Term", set(), set())
    assert (world.run(adopt=True).conflicts, world.writes()) == (1, 0)

    world.steward.change("gcp>p>big>t7", name="Out of the way")
    world.sync()
    assert world.steward.assets()["gcp>p>big>t7>c0(column)"].tails == {"gcp>p>big>t7"}


def test_a_namesake_of_the_same_type_is_a_conflict_until_adopted(start):
    handmade = {"name": ORDERS, "type": "Table", "domain": "Systems", "tags": ["Gold"]}
    world = start(scenario(assets=[handmade]))
    their_id = world.steward.id(ORDERS)
    assert world.run().conflicts == 1
    assert (world.run().conflicts, world.writes()) == (1, 0)

    world.sync(adopt=True)

    orders = world.steward.assets()[ORDERS]
    assert (orders.id, orders.tags) == (their_id, {"Gold", "catalog-sync:test:catalog"})
    world.assert_settled()


def test_a_renamed_job_adopts_its_assets_and_peoples_tags_stay(start):
    world = start(scenario())
    world.sync()
    tags = {f"tag{n}" for n in range(80)}
    world.steward.tag(ORDERS, *tags)
    with world.config() as config:
        config["jobs"] = {"cat": config["jobs"]["catalog"]}

    result = world.run("cat")
    assert (result.outcome, result.conflicts, world.writes()) == ("partial", 8, 0)
    assert world.sync("cat", adopt=True).updated == 8

    assets = world.steward.assets()
    assert (len(assets), assets[ORDERS].tags) == (8, {*tags, "catalog-sync:test:cat"})
    world.assert_settled("cat")


def test_an_asset_whose_mark_was_removed_is_never_removed(start):
    world = start(scenario())
    world.sync()
    world.steward.call("PUT", f"/assets/{world.steward.id(ORDERS)}/tags", {"tagNames": ["Mine"]})
    assert world.run().conflicts == 1
    with world.tables() as tables:
        del tables["orders"]

    world.sync()

    assert ORDERS not in world.steward.with_status(MISSING)


def test_two_jobs_on_one_table_at_the_same_hour(start):
    world = start(scenario(sales=generated(20, 2), jobs={"a": job(), "b": job()}))
    world.switch("collibra", import_seconds=0.1)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(world.sync, "ab"))

    assets = world.steward.assets()
    assert sum(result.created for result in results) == len(assets) == 62
    assert all(len(asset.tags) == 1 for asset in assets.values())
    world.assert_settled("a")
    world.assert_settled("b")


def test_two_jobs_that_map_one_attribute_differently_do_not_fight(start):
    jobs = {name: job(properties={"tables": {f"label.{name}": NOTE}}) for name in "ab"}
    world = start(scenario(sales=dataset(orders=table(labels={"a": "1", "b": "2"})), jobs=jobs))
    world.sync("a")

    assert (world.run("b", adopt=True).conflicts, world.writes()) == (1, 0)
    world.assert_settled("a")


def reusing(**options):
    sales = dataset(
        orders=table("id", "total", description="Ours", labels={"team": "x"}), new=table("n")
    )
    jobs = {
        "catalog": job(properties={"tables": {"label.team": NOTE}}, removals={"delete_after": "0s"})
    }
    return scenario(sales=sales, **{"assets": jdbc(), "jobs": jobs, **options})


def test_jdbc_assets_are_reused_and_get_only_mapped_properties(start):
    world = start(reusing())
    before = world.steward.assets()

    assert world.sync().created == 3

    assets = world.steward.assets()
    assert assets[REUSED].attributes == {"Note": "x"}
    assert (assets[REUSED].tags, assets[REUSED].status) == (set(), before[REUSED].status)
    assert assets[f"{REUSED}>id(column)"] == before[f"{REUSED}>id(column)"]
    assert assets[f"{ORDERS}>total(column)"].tails == {REUSED}
    assert "bq>p>sales" in assets["gcp>p>sales>new"].heads
    assert {a.domain for name, a in assets.items() if name.startswith("gcp>")} == {OTHER}
    world.assert_settled()


def test_a_reused_table_is_never_retired_and_only_loses_what_we_wrote(start):
    world = start(reusing())
    before = world.steward.assets()
    world.sync()
    with world.tables() as tables:
        del tables["orders"]

    world.sync()

    assets = world.steward.assets()
    assert assets[REUSED] == before[REUSED]
    assert f"{ORDERS}>total(column)" not in assets
    world.assert_settled()


def test_a_value_already_on_a_reused_asset_waits_for_adopt(start):
    world = start(reusing())
    world.steward.set(REUSED, NOTE, "theirs")

    assert world.run().conflicts == 1
    assert world.steward.assets()[REUSED].attributes == {"Note": "theirs"}
    world.sync(adopt=True)
    assert world.steward.assets()[REUSED].attributes == {"Note": "x"}
    assert world.steward.assets()[REUSED].tags == set()


def test_the_project_goes_beside_the_database_and_the_zone_beside_the_schema(start):
    world = start(reusing(project=lake("sales"), jobs={"lakes": job("dataplex-lakes")}))
    world.sync("lakes")

    assets = world.steward.assets()
    assert assets["gcp>p(project)"].domain == SALES
    assert assets["gcp>p>web>curated(zone)"].domain == OTHER
    assert assets["bq>p>sales"].heads == {"bq>p", "gcp>p>web>curated(zone)"}
    assert "gcp>p>sales" not in assets
    world.assert_settled("lakes")


def test_a_bigtable_instance_is_not_taken_for_a_dataset_of_its_name(start):
    world = start(scenario({"bigtable": {"sales": {"tables": {"orders": {}}}}}, assets=jdbc()))
    world.sync()

    assert world.steward.assets()["gcp>p>Cloud Bigtable>sales>orders"].type == "Table"


def test_more_relations_and_attributes_than_a_query_asks_for(start):
    world = start(scenario(jobs={"catalog": job(properties={"tables": {"system": NOTE}})}))
    world.sync()
    world.switch("collibra", enforce_relation_maximum=False)  # the table gets 250 more schemas
    steward, orders = world.steward, world.steward.id(ORDERS)
    schema = {"typeId": "00000000-0000-0000-0001-000400000002", "domainId": OTHER}
    others = steward.call("POST", "/assets/bulk", [{"name": f"s{n}", **schema} for n in range(250)])
    contains = {"typeId": "00000000-0000-0000-0000-000000007043", "targetId": orders}
    steward.call("POST", "/relations/bulk", [{"sourceId": o["id"], **contains} for o in others])
    steward.set(ORDERS, NOTE, *(f"value {n}" for n in range(250)))

    assert world.sync().updated == 1

    assert len(steward.assets()[ORDERS].heads) == 253
    assert steward.call("GET", "/attributes", params={"assetId": orders})["total"] == 3
    world.assert_settled()


def test_a_reused_schema_is_still_known_after_it_is_renamed(start):
    world = start(reusing())
    world.sync()
    world.steward.change("bq>p>sales", displayName="Sales (gold)")
    with world.tables() as tables:
        tables["later"] = table()

    assert (world.sync().created, world.steward.assets()["gcp>p>sales>later"].heads) == (
        1,
        {"bq>p>sales"},
    )
    world.assert_settled()


def test_hidden_jdbc_assets_get_no_twins(start):
    world = start(reusing())
    world.sync()
    world.fault("collibra", OTHER, kind="hide_domain")

    assert (world.run().conflicts, world.writes()) == (3, 0)
    world.heal()
    world.assert_settled()


def test_our_asset_that_was_hidden_when_its_table_was_dropped_is_retired_later(start):
    world = start(scenario())
    world.sync()
    world.steward.change(ORDERS, domainId=OTHER)
    world.fault("collibra", OTHER, kind="hide_domain")
    with world.tables() as tables:
        del tables["orders"]
    world.sync()
    world.heal()
    world.sync()

    assert ORDERS in world.steward.with_status(MISSING)


def test_columns_made_by_hand_below_a_namesake_are_reused(start):
    theirs = [
        {"name": ORDERS, "type": "Table", "domain": "Systems"},
        {"name": "their id", "display_name": "id", "type": "Column", "parent": ORDERS},
    ]
    world = start(scenario(assets=theirs))
    world.run()
    world.sync(adopt=True)

    assert world.steward.assets()[ORDERS].heads == {
        "gcp>p>sales",
        "their id",
        f"{ORDERS}>total(column)",
    }


def test_an_adoption_whose_mapping_is_refused_can_be_repeated(start):
    world = start(scenario(assets=[{"name": ORDERS, "type": "Table", "domain": "Systems"}]))
    world.fault("collibra", "Mapping", kind="reject_command")
    assert world.run(adopt=True).outcome == "partial"
    world.heal()

    assert world.sync(adopt=True).updated == 1
    world.assert_settled()


def test_a_job_cannot_move_to_another_system_unnoticed(start):
    other = {
        "id": "22222222-0000-4000-8000-000000000009",
        "name": "gcp2",
        "type": "System",
        "domain": "Other",
    }
    world = start(scenario(assets=[other]))
    world.sync()
    with world.job() as catalog:
        catalog["target"]["system"] = other["id"]

    with pytest.raises(ConfigError, match="give the job a new name"):
        world.run()
