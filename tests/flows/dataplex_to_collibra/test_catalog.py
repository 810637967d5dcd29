"""What the catalog source puts into Collibra."""

import pytest

from tests.estates import (
    SOURCE_DESCRIPTION,
    SYSTEMS,
    dataset,
    generated,
    job,
    scenario,
    table,
)
from tests.world import Asset, codes

MARK = "catalog-sync:test:catalog"


def test_a_first_sync_builds_the_tree_and_a_second_writes_nothing(start):
    columns = (
        {"name": "id", "type": "INTEGER", "mode": "REQUIRED", "description": "The key"},
        {"name": "billing", "type": "RECORD", "fields": [{"name": "zip"}]},
        {"name": "notes", "mode": "REPEATED"},
    )
    sales = dataset(orders=table(*columns, description="Orders"), open=table("id", type="VIEW"))
    world = start(scenario(sales={**sales, "description": "Order data"}))

    assert world.sync().created == 9

    assets = world.steward.assets()
    orders = "gcp>p>sales>orders"
    assert {name: asset.type for name, asset in assets.items() if "(column)" not in name} == {
        "gcp>p": "Database",
        "gcp>p>sales": "Schema",
        orders: "Table",
        "gcp>p>sales>open": "Database View",
    }
    assert assets["gcp>p"].heads == {"gcp"}
    assert assets["gcp>p>sales"].heads == {"gcp>p"}
    assert assets["gcp>p>sales"].attributes == {SOURCE_DESCRIPTION: "Order data"}
    assert "gcp>p>sales" in assets[orders].heads
    assert assets[orders].attributes == {SOURCE_DESCRIPTION: "Orders", "Table Type": "TABLE"}
    attributes = {
        SOURCE_DESCRIPTION: "The key",
        "Technical Data Type": "INTEGER",
        "Column Position": 1,
        "Is Nullable": False,
    }
    assert assets[f"{orders}>id(column)"] == Asset(
        "", "id", "Column", SYSTEMS, "Implemented", {MARK}, attributes, set(), {orders}
    )
    nested, repeated = assets[f"{orders}>billing.zip(column)"], assets[f"{orders}>notes(column)"]
    assert (nested.display_name, nested.tails) == ("billing.zip", {orders})
    assert repeated.attributes["Column Position"] == 3
    assert repeated.attributes["Technical Data Type"] == "ARRAY<STRING>"
    world.assert_settled()


@pytest.mark.parametrize("spanner_group_listed", [True, False])
def test_every_service_has_its_place(start, spanner_group_listed):
    tables = {"tables": {"t": table("c")}}
    custom = {"crm": {"type": "server"}, "crm/leads": {"type": "sheet", **table("c")}}
    project = {
        "cloudsql": {
            "my": {"databases": {"db": tables}},
            "pg": {"engine": "postgresql", "databases": {"db": {"schemas": {"s": tables}}}},
        },
        "spanner": {"sp": {"location": "asia-east1", "databases": {"db": tables}}},
        "bigtable": {"bt": tables},
        "pubsub": {"topics": {"events": table("c")}},
        "vertexai": {"models": {"7": {"display_name": "Churn", "version": "1"}}},
        "entry_groups": {"onprem": {"entries": custom}},
    }
    world = start(scenario(project))
    world.switch("google", spanner_group_listed=spanner_group_listed)

    result = world.sync()

    assets = world.steward.assets()
    model = next(name for name, asset in assets.items() if asset.display_name == "Churn")
    assert {n.removeprefix("gcp>p>"): a.type for n, a in assets.items() if a.type != "Column"} == {
        "gcp>p": "Database",
        "Cloud SQL>my": "Database",
        "Cloud SQL>my>db": "Schema",
        "Cloud SQL>my>db>t": "Table",
        "Cloud SQL>pg": "Database",
        "Cloud SQL>pg>db": "Database",
        "Cloud SQL>pg>db>s": "Schema",
        "Cloud SQL>pg>db>s>t": "Table",
        "Cloud Spanner>sp": "Database",
        "Cloud Spanner>sp>db": "Schema",
        "Cloud Spanner>sp>db>t": "Table",
        "Cloud Bigtable>bt": "Schema",
        "Cloud Bigtable>bt>t": "Table",
        "Pub/Sub": "Schema",
        "Pub/Sub>events": "Table",
        model.removeprefix("gcp>p>"): "Technology Asset",
        "Custom entries>us-central1>onprem": "Schema",
        "Custom entries>us-central1>onprem>crm": "Technology Asset",
        "Custom entries>us-central1>onprem>crm/leads": "Table",
    }
    assert sum(asset.type == "Column" for asset in assets.values()) == 6
    assert all(asset.heads or asset.tails for asset in assets.values())
    assert {"p/asia-east1", "p/global", "p/us-central1"} <= set(result.read)
    world.assert_settled()


def test_a_table_named_with_an_angle_is_not_a_table_of_another_schema(start):
    sales = dataset(**{"a>b": table("x"), "a": table("b"), "a\\": table(), "é ü": table("ß")})
    world = start(scenario(sales=sales))
    world.sync()

    assets = world.steward.assets()
    assert assets["gcp>p>sales>a\\>b"].display_name == "a>b"
    assert assets["gcp>p>sales>a\\>b>x(column)"].tails == {"gcp>p>sales>a\\>b"}
    assert {"gcp>p>sales>a>b(column)", "gcp>p>sales>a\\\\", "gcp>p>sales>é ü"} <= assets.keys()
    world.assert_settled()


@pytest.mark.parametrize(
    ("grouped", "expected"),
    [
        (True, {"orders", "orders_*", "events_*"}),
        (False, {"orders", "orders_20261120", "events_20261120", "events_20261121"}),
    ],
)
def test_dated_tables_do_not_overwrite_each_other(start, grouped, expected):
    names = "orders", "orders_20261120", "events_20261120", "events_20261121"
    world = start(scenario(sales=dataset(**{name: table(f"of_{name}") for name in names})))
    world.switch("google", shards_grouped=grouped)
    world.sync()

    assets = world.steward.assets()
    assert {asset.display_name for asset in assets.values() if asset.type == "Table"} == expected
    assert assets["gcp>p>sales>orders"].heads == {
        "gcp>p>sales",
        "gcp>p>sales>orders>of_orders(column)",
    }
    world.assert_settled()


def test_changed_and_cleared_values_arrive(start):
    world = start(scenario())
    world.sync()
    with world.tables() as tables:
        del tables["orders"]["description"]
        tables["customers"] = table({"name": "id", "type": "INTEGER"}, "email", type="VIEW")

    assert world.sync().updated == 3

    assets = world.steward.assets()
    assert SOURCE_DESCRIPTION not in assets["gcp>p>sales>orders"].attributes
    assert assets["gcp>p>sales>customers"].type == "Database View"
    assert assets["gcp>p>sales>customers>id(column)"].attributes["Technical Data Type"] == "INTEGER"
    world.assert_settled()


def test_an_unchanged_crawl_lists_but_does_not_fetch(start):
    world = start(scenario(sales=generated(200)))
    world.sync()

    result = world.assert_settled()

    assert world.reads("dataplex") <= 200 / 20
    assert result.cache_hits == 200
    assert result.read == ["p/eu"]


def test_entries_are_read_again_within_a_week_even_if_update_time_stands_still(start):
    world = start(scenario())
    world.switch("google", update_time_moves=False)
    world.sync()
    with world.tables() as tables:
        tables["orders"]["description"] = "Changed quietly"

    for _ in range(7):
        world.wait(days=1)
        world.sync()

    assert (
        world.steward.assets()["gcp>p>sales>orders"].attributes[SOURCE_DESCRIPTION]
        == "Changed quietly"
    )


@pytest.mark.parametrize("search_fails", [False, True])
def test_data_in_a_new_location_arrives_with_the_next_run(start, search_fails):
    world = start(scenario())
    world.sync()
    if search_fails:
        world.fault("dataplex", "SearchEntries", status=403)
    with world.project() as project:
        project["datasets"]["asia"] = dataset("asia-east1", t=table())
        project["cloudsql"] = {"db": {"location": "us-west1", "databases": {}}}

    assert world.sync().created == 3


def test_a_location_that_search_omits_arrives_within_a_week(start):
    world = start(scenario())
    world.switch("google", search_omits_everything=True)
    world.sync()
    with world.project() as project:
        project["cloudsql"] = {"db": {"location": "us-west1", "databases": {}}}
    world.wait(days=7)

    assert world.sync().created == 1


def test_the_project_may_be_left_out_or_given_by_number(start):
    world = start(scenario({"number": 123456789012}, sales=dataset(t=table())))
    with world.job() as catalog:
        catalog["source"] = {"type": "dataplex-catalog", "locations": "EU"}
    assert world.sync().created == 3

    with world.job() as catalog:
        catalog["source"]["projects"] = [123456789012]
    assert codes(world.assert_settled().notices) == []


def test_shards_give_the_same_result_as_one_batch(start):
    estate = scenario(a=generated(30, 3), b=generated(7, 12), jobs={"catalog": job()})
    whole, sharded = start(estate), start(estate)
    with sharded.job() as catalog:
        catalog["shard_size"] = 50

    assert whole.sync().created == sharded.sync().created == 214
    assert whole.steward.assets() == sharded.steward.assets()
    sharded.assert_settled()


def test_basic_sign_in(start):
    world = start(scenario())
    with world.config() as config:
        endpoint = world.sandbox.endpoints["collibra"]
        config["connections"]["collibra"] = {"url": endpoint["url"], **endpoint["basic"]}

    assert world.sync().created == 8


def test_wide_tables_are_not_fetched_far_ahead_of_their_sync(start):
    world = start(scenario(wide=generated(30, 450)))
    with world.job() as catalog:
        catalog["shard_size"] = 900  # one shard of stubs, and a batch for each wide table
    calls = []
    world.sandbox.before_call(lambda _, call: calls.append(call))

    world.sync()

    imports = [n for n, call in enumerate(calls) if call.startswith("POST") and "/import/" in call]
    assert calls[: imports[1]].count("GetEntry") < 15  # the first import is of the containers
