"""Tags and properties become aspects."""

import pytest

from catalog_sync.engine.context import Mode
from tests.estates import dataset, table
from tests.governance import (
    CUSTOMERS,
    GOLD,
    JOB,
    ORDERS,
    PII,
    REVENUE,
    Catalog,
    calls_to,
    definition,
    edited,
    entities,
    entry,
    governed,
    properties,
    schema,
    tags,
    terms,
    urn,
)
from tests.world import codes


def test_a_first_run_and_a_second_that_writes_nothing(start):
    world = start(governed())
    planned = world.sync(JOB, mode=Mode.PLAN)
    assert world.writes("dataplex") == world.writes("datahub") == 0

    result = world.sync(JOB)

    catalog = Catalog(world)
    assert (planned.created, planned.updated) == (result.created, result.updated) == (6, 3)
    assert catalog.aspects("sales.orders") == {"properties": {"Retention days": "90"}}
    assert catalog.aspects("sales.customers") == {"tags@email": {"PII": "true"}}
    assert catalog.links("sales.orders") == ["net-revenue"]
    assert catalog.terms() == {"net-revenue": ("Net Revenue", "After returns", "finance")}
    assert world.assert_settled(JOB).notices == []


def test_values_are_sorted_and_joined_and_equal_names_get_their_ids(start):
    twin, owner = "urn:li:tag:pii2", "urn:li:structuredProperty:team"
    said = {
        twin: {"tagProperties": {"name": "PII"}},
        owner: definition("Team", "string"),
        ORDERS: tags(PII, twin, "urn:li:tag:undefined") | properties(7, 1.5),
        CUSTOMERS: properties("zoë", "al", of=owner),
    }
    world = start(governed(said))
    world.sync(JOB)

    assert Catalog(world).aspects("sales.orders") == {
        "tags": {"PII [pii]": "true", "PII [pii2]": "true", "undefined": "true"},
        "properties": {"Retention days": "1.5;7"},
    }
    assert Catalog(world).aspects("sales.customers") == {"properties": {"Team": "al;zoë"}}


@pytest.mark.parametrize("lower_cased", [False, True])
def test_columns_are_matched_to_the_schema_of_the_entry(start, lower_cased):
    nested = "[version=2.0].[type=struct].[type=struct].billing.[type=string].zip"
    said = {
        ORDERS: schema(id=tags(GOLD))
        | edited(customerid=tags(PII) | terms(REVENUE), gone=tags(PII), **{nested: tags(PII)}),
        f"urn:li:schemaField:({ORDERS},id)": properties(30) | tags(PII),
    }
    world = start(governed(said))
    world.switch("google", column_paths_lower_cased=lower_cased)

    assert codes(world.sync(JOB).notices) == ["unfit-value"]

    spelled = str.lower if lower_cased else str
    assert Catalog(world).aspects("sales.orders") == {
        "tags@id": {"Gold": "true", "PII": "true"},
        "properties@id": {"Retention days": "30"},
        spelled("tags@customerId"): {"PII": "true"},
        spelled("tags@billing.Zip"): {"PII": "true"},
    }
    world.assert_settled(JOB)


def test_of_two_paths_for_one_column_that_in_the_current_schema_wins(start):
    v2 = "[version=2.0].[type=string].email"
    world = start(
        governed({CUSTOMERS: schema(**{v2: {}}) | edited(email=tags(GOLD), **{v2: tags(PII)})})
    )
    world.sync(JOB)

    assert Catalog(world).aspects("sales.customers") == {"tags@email": {"PII": "true"}}


def test_a_column_that_fits_two_is_reported(start):
    said = {urn("p.odd.t"): tags(GOLD) | edited(orderid=tags(PII))}
    world = start(governed(said, odd=dataset(t=table("orderId", "ORDERID"))))

    assert codes(world.run(JOB).problems) == ["unfit-value"]
    assert Catalog(world).aspects("odd.t") == {"tags": {"Gold": "true"}}


def test_150_tagged_columns_take_one_write_and_then_none(start):
    names = [f"c{n}" for n in range(150)]
    said = {urn("p.wide.t"): edited(**dict.fromkeys(names, tags(PII)))}
    world = start(governed(said, wide=dataset(t=table(*names))))
    updates = calls_to(world, "UpdateEntry")
    world.sync(JOB)
    world.assert_settled(JOB)
    assert len(updates) == 1

    with entities(world) as datahub:
        datahub[urn("p.wide.t")] = edited(**dict.fromkeys(names[70:], tags(GOLD)))
    world.sync(JOB)

    assert len(updates) == 2
    assert Catalog(world).aspects("wide.t") == {f"tags@{n}": {"Gold": "true"} for n in names[70:]}


def test_date_shards_and_their_namesakes_do_not_overwrite_each_other(start):
    tables = dict.fromkeys(
        ["orders", "orders_20261120", "events_20261120", "events_20261121"], table("id")
    )
    said = {
        urn("p.d.orders"): tags(PII),
        urn("p.d.orders_20261120"): tags(GOLD),
        urn("p.d.events_20261121"): tags(GOLD),
    }
    world = start(governed(said, d=dataset(**tables)))
    world.switch("google", shards_grouped=False)
    world.sync(JOB)

    found = {name: list(Catalog(world).aspects(f"d.{name}").get("tags", ())) for name in tables}
    assert list(found.values()) == [["PII"], ["Gold"], [], ["Gold"]]


def test_the_stem_of_date_shards_finds_their_one_entry(start):
    shards = dataset(events_20261120=table("id"), events_20261121=table("id"))
    estate = governed({urn("p.d.events"): tags(PII)}, d=shards)
    estate["google"]["switches"] = {"shards_grouped": True}
    world = start(estate)
    world.sync(JOB)

    assert Catalog(world).aspects("d.events_@BigQueryDateShardedTable") == {"tags": {"PII": "true"}}


def test_an_asset_without_an_entry_is_reported_and_tried_again(start):
    world = start(
        governed(
            {
                urn("p.sales.late"): tags(PII) | terms(REVENUE),
                urn("db.t", "postgres"): tags(PII),
                ORDERS: tags(PII),
            }
        )
    )

    notices = world.sync(JOB).notices

    assert [(n.code, n.count) for n in notices] == [("not-in-target", 1), ("other-platforms", 1)]
    with world.tables() as tables:
        tables["late"] = table("id")
    world.sync(JOB)
    assert Catalog(world).aspects("sales.late") == {"tags": {"PII": "true"}}


def test_a_deleted_aspect_is_restored_as_drift_and_other_aspects_stay(start):
    estate = governed()
    estate["google"]["projects"]["p"]["datasets"]["sales"]["tables"]["orders"]["aspects"] = {
        "datahub": {"a": "b"}
    }
    world = start(estate)
    world.sync(JOB)
    catalog, name = Catalog(world), entry("sales.orders")
    key = "p.global.datahub-properties"
    catalog.client.update_entry(
        request={
            "entry": {"name": name},
            "update_mask": {"paths": ["aspects"]},
            "aspect_keys": [key],
            "delete_missing_aspects": True,
        }
    )

    assert codes(world.sync(JOB).notices) == ["drift"]

    assert catalog.aspects("sales.orders") == {"properties": {"Retention days": "90"}}
    assert any(
        key.endswith(".datahub")
        for key in catalog.client.get_entry(request={"name": name, "view": "ALL"}).aspects
    )


def test_narrowing_leaves_what_is_out_of_scope(start):
    world = start(governed({ORDERS: tags(PII, GOLD) | properties(90) | terms(REVENUE)}))
    world.sync(JOB)
    before = Catalog(world).aspects("sales.orders")
    with world.job(JOB) as job:
        job["target"] |= {"sync": ["tags"], "only_tags": [PII]}

    assert world.assert_settled(JOB).out_of_scope == 6
    assert Catalog(world).aspects("sales.orders") == before
    assert Catalog(world).links("sales.orders") == ["net-revenue"]


def test_an_over_size_aspect_is_reported_by_name_and_the_rest_syncs(start):
    note = "urn:li:structuredProperty:note"
    said = {
        note: definition("Note", "string"),
        ORDERS: tags(PII) | properties("x" * 130_000, of=note),
    }
    world = start(governed(said))

    (problem,) = world.run(JOB).problems

    assert ("120 KB" in problem.message, problem.samples) == (True, ["bigquery>p>sales>orders"])
    assert Catalog(world).aspects("sales.orders") == {"tags": {"PII": "true"}}


def test_one_entry_that_cannot_be_read_or_written_stops_only_itself(start):
    world = start(
        governed(
            {ORDERS: tags(PII), CUSTOMERS: tags(PII), urn("p.d.t"): tags(PII)},
            d=dataset(t=table("id")),
        )
    )
    world.fault("dataplex", "tables/orders", status=403)
    world.fault("dataplex", 'tables/customers"\n  aspects', status=400)

    assert codes(world.run(JOB).problems) == ["target-unread", "write-refused"]

    assert Catalog(world).aspects("d.t") == {"tags": {"PII": "true"}}
    world.heal()
    assert world.sync(JOB).updated == 2


def test_all_six_platforms(start):
    columns = {"tables": {"t": table("id")}}
    project = {
        "cloudsql": {"i": {"location": "europe-west1", "databases": {"db": columns}}},
        "spanner": {"i": {"location": "europe-west1", "databases": {"db": columns}}},
        "bigtable": {"i": {"tables": {"t": {}}}},
        "pubsub": {"topics": {"order.events": {}}},
        "vertexai": {"location": "europe-west1", "datasets": {"7": {}}},
    }
    names = {
        "bigquery": "p.sales.orders",
        "cloudsql": "p.europe-west1.i.db.t",
        "spanner": "p.regional-europe-west1.i.db.t",
        "bigtable": "p.i.t",
        "pubsub": "p.order.events",
        "vertexai": "p.europe-west1.7",
    }
    world = start(
        governed({urn(n, p): tags(PII) | terms(REVENUE) for p, n in names.items()}, project=project)
    )

    assert world.sync(JOB).notices == []

    catalog = Catalog(world)
    request = {"name": "projects/p/locations/global", "query": "projectid:p", "page_size": 100}
    found = [
        result.dataplex_entry.name for result in catalog.client.search_entries(request=request)
    ]
    tagged = [name for name in found if catalog.aspects(name) == {"tags": {"PII": "true"}}]
    assert sorted(name.split("/")[5] for name in tagged) == sorted(f"@{p}" for p in names)
    assert all(catalog.links(name) == ["net-revenue"] for name in tagged)
    searches = calls_to(world, "SearchEntries")
    world.assert_settled(JOB)
    assert searches == []


def test_a_hard_deleted_container_loses_its_aspects_by_event(start):
    about = {"platform": "bigquery", "project_id": "p", "dataset_id": "sales"}
    sales = {"containerProperties": {"name": "sales", "customProperties": about}}
    world = start(governed({"urn:li:container:a": sales | tags(PII)}))
    world.sync(JOB)
    with entities(world) as datahub:
        del datahub["urn:li:container:a"]

    assert (world.sync(JOB, event=True).removed, Catalog(world).aspects("sales")) == (1, {})


def test_of_two_names_for_one_entry_the_first_holds_it_until_it_lets_go(start):
    stem, legacy = urn("p.d.events"), urn("p.d.events_yyyymmdd")
    estate = governed({stem: tags(PII)}, d=dataset(events_20261120=table("id")))
    estate["google"]["switches"] = {"shards_grouped": True}
    world = start(estate)
    catalog, shards = Catalog(world), "d.events_@BigQueryDateShardedTable"
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[legacy] = tags(GOLD)

    for event in (True, False):
        (problem,) = world.run(JOB, event=event).problems
        assert "stands for the same entry" in problem.message
        assert catalog.aspects(shards) == {"tags": {"PII": "true"}}

    with entities(world) as datahub:
        datahub[stem] = tags()
    world.sync(JOB)
    assert catalog.aspects(shards) == {"tags": {"Gold": "true"}}
    world.assert_settled(JOB)


def test_a_missing_table_is_a_notice_where_dataplex_denies_it(start):
    world = start(governed({urn("p.sales.late"): tags(PII), ORDERS: tags(PII)}))
    world.switch("google", missing_entry_status="PERMISSION_DENIED")

    assert codes(world.sync(JOB).notices) == ["not-in-target"]


def test_a_dataset_that_bigquery_does_not_list_is_searched_for(start):
    world = start(governed({urn("p.unlisted.t"): tags(PII), ORDERS: tags(PII)}))
    searches = calls_to(world, "SearchEntries")
    world.sync(JOB)

    assert len(searches) == 1


def test_one_unreadable_tag_stops_only_its_assets(start):
    world = start(governed({ORDERS: tags(GOLD), CUSTOMERS: tags(GOLD)}))
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[CUSTOMERS] = tags(PII)
    world.switch("datahub", unreadable=[GOLD])

    (problem,) = world.run(JOB).problems

    assert (problem.code, problem.samples) == ("read-failed", ["bigquery>p>sales>orders"])
    assert Catalog(world).aspects("sales.orders") == {"tags": {"Gold": "true"}}
    assert Catalog(world).aspects("sales.customers") == {"tags": {"PII": "true"}}


def test_an_entry_that_shows_no_schema_keeps_what_its_columns_have(start):
    estate = governed({CUSTOMERS: edited(email=tags(PII) | terms(REVENUE))})
    estate["google"]["switches"] = {"aspects_die_with_column": False}
    world = start(estate)
    world.sync(JOB)
    with world.tables() as tables:
        tables["customers"] = {}

    world.assert_settled(JOB)

    assert Catalog(world).links("sales.customers") == ["net-revenue@email"]
