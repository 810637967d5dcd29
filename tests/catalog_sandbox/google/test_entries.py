from google.cloud.dataplex_v1 import Aspect

from tests.catalog_sandbox.driver import NUMBER, SALES, google, sales

SCHEMA = "655216118709.global.schema"
ORDERS = f"{SALES}/tables/orders"
WITH_TABLE = {"tables": {"t": {"columns": [{"name": "id"}]}}}


def test_each_service_has_its_types_names_and_parents(serve):
    driver = serve(
        google(
            cloudsql={
                "my": {"databases": {"d": WITH_TABLE}},
                "pg": {"engine": "postgresql", "databases": {"d": {"schemas": {"s": WITH_TABLE}}}},
            },
            spanner={"i": {"databases": {"d": WITH_TABLE}}},
            bigtable={"i": WITH_TABLE},
            pubsub={"topics": {"a.b": {}}},
            vertexai={"datasets": {"7": {}}, "models": {"8": {"version": 2}}},
        )
    )
    driver.switch(spanner_group_listed=True, group_entries="nowhere")
    entries = [
        entry
        for location in ("us-central1", "global")
        for group in driver.catalog.list_entry_groups(parent=f"projects/acme/locations/{location}")
        for entry in driver.entries(group.name)
    ]
    assert {e.fully_qualified_name: e.entry_type.rpartition("/")[2] for e in entries} == {
        "cloudsql_mysql:acme.us-central1.my": "cloudsql-mysql-instance",
        "cloudsql_mysql:acme.us-central1.my.d": "cloudsql-mysql-database",
        "cloudsql_mysql:acme.us-central1.my.d.t": "cloudsql-mysql-table",
        "cloudsql_postgresql:acme.us-central1.pg": "cloudsql-postgresql-instance",
        "cloudsql_postgresql:acme.us-central1.pg.d": "cloudsql-postgresql-database",
        "cloudsql_postgresql:acme.us-central1.pg.d.s": "cloudsql-postgresql-schema",
        "cloudsql_postgresql:acme.us-central1.pg.d.s.t": "cloudsql-postgresql-table",
        "spanner:acme.regional-us-central1.i": "cloud-spanner-instance",
        "spanner:acme.regional-us-central1.i.d": "cloud-spanner-database",
        "spanner:acme.regional-us-central1.i.d.t": "cloud-spanner-table",
        "bigtable:acme.i": "cloud-bigtable-instance",
        "bigtable:acme.i.t": "cloud-bigtable-table",
        "pubsub:topic:acme.`a.b`": "pubsub-topic",
        "vertex_ai:dataset:acme.us-central1.7": "vertexai-dataset",
        "vertex_ai:model:acme.us-central1.8.2": "vertexai-model-version",
    }
    for table in (entry for entry in entries if entry.entry_type.endswith("-table")):
        parent = driver.entry(table.parent_entry)
        assert table.fully_qualified_name == f"{parent.fully_qualified_name}.t"
        assert driver.entry(table.name).aspects[SCHEMA].data["fields"][0]["name"] == "id"


def test_a_custom_entrys_schema_is_an_optional_aspect(serve):
    entries = {"db": {}, "db/t": {"type": "sheet", "parent": "db", "columns": [{"name": "id"}]}}
    driver = serve(google(entry_groups={"g": {"location": "eu", "entries": entries}}))
    name = f"projects/{NUMBER}/locations/eu/entryGroups/g/entries/db/t"
    entry = driver.entry(name)
    assert entry.entry_type == f"projects/{NUMBER}/locations/global/entryTypes/sheet"
    assert entry.parent_entry == name.removesuffix("/t")
    assert "data" not in entry.aspects[SCHEMA]
    assert driver.entry(name, view="ALL").aspects[SCHEMA].data["fields"][0]["name"] == "id"


def test_odd_table_names(serve):
    expected = {"a>b": "a>b", "order items": "`order items`", "café": "café"}
    driver = serve(sales(dict.fromkeys(expected)))
    for name, segment in expected.items():
        entry = driver.entry(f"{SALES}/tables/{name}")
        assert entry.fully_qualified_name == f"bigquery:acme.sales.{segment}"


def test_date_shards_are_one_entry_with_the_latest_schema(serve):
    shards = {f"events_2026112{day}": {"columns": [{"name": f"day{day}"}]} for day in (1, 0)}
    driver = serve(sales({**shards, "events_": {}, "part_12345678": {}}))
    driver.switch(shards_grouped=True)
    entry = driver.entry(f"{SALES}/tables/events_@BigQueryDateShardedTable")
    assert entry.fully_qualified_name == "bigquery:sharded:acme.sales.events_"
    assert entry.aspects[SCHEMA].data["fields"][0]["name"] == "day1"
    assert len(driver.entries(filter=f"parent_entry={SALES}")) == 3
    driver.switch(shards_grouped=False)
    assert len(driver.entries(filter=f"parent_entry={SALES}")) == 4


def test_a_new_estate_moves_only_the_times_of_what_changed_and_tells_listeners(serve):
    driver, changes = serve(sales({"same": {}, "orders": {}, "dropped": {}})), []
    driver.sandbox.google.listeners.append(changes.extend)
    before = {entry.entry_source.display_name: entry for entry in driver.entries()}
    changed = {"columns": [{"name": "id"}]}
    driver.control("PUT", "/estate/google", sales({"same": {}, "orders": changed, "added": {}}))
    after = {entry.entry_source.display_name: entry for entry in driver.entries()}
    assert (after["same"], after["sales"]) == (before["same"], before["sales"])
    assert after["orders"].create_time == before["orders"].create_time
    assert after["orders"].update_time > before["orders"].update_time
    assert sorted((kind, entry.display_name) for kind, entry, _ in changes) == [
        ("created", "added"),
        ("deleted", "dropped"),
        ("updated", "orders"),
    ]


def test_update_time_can_be_frozen(serve):
    driver = serve(sales({"orders": {}}))
    before = driver.entry(ORDERS)
    driver.switch(update_time_moves=False)
    driver.control("PUT", "/estate/google", sales({"orders": {"description": "new"}}))
    after = driver.entry(ORDERS)
    assert (after.entry_source.description, after.update_time) == ("new", before.update_time)


def test_written_aspects_last_as_long_as_their_entry(serve):
    driver, key = serve(sales({"orders": {}})), f"{NUMBER}.global.note"
    for record in driver.sandbox.google.contents.entries.values():
        record.written_aspects = {key: Aspect.pb(Aspect(data={"text": "kept"}))}
    driver.control("PUT", "/estate/google", sales({"orders": {"description": "new"}}))
    assert driver.entry(ORDERS, view="ALL").aspects[key].data == {"text": "kept"}
    assert "data" not in driver.entry(ORDERS).aspects[key]
    driver.control("PUT", "/estate/google", sales())
    driver.control("PUT", "/estate/google", sales({"orders": {}}))
    assert key not in driver.entry(ORDERS, view="ALL").aspects
