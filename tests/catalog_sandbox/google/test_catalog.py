import pytest
from google.api_core import exceptions
from google.cloud.dataplex_v1 import Entry

from tests.catalog_sandbox.driver import (
    BIGQUERY_GROUP,
    NUMBER,
    ORDERS,
    SALES,
    SYSTEM_TYPES,
    google,
    sales,
)

SCHEMA = "655216118709.global.schema"
BILLING = {
    "name": "billing",
    "type": "RECORD",
    "fields": [{"name": "zip", "description": "Postcode", "aspects": {"pii": {"level": 2}}}],
}
TABLES = {
    "orders": {"aspects": {"owner": {"team": "sales"}}, "columns": [BILLING], "labels": {"a": "b"}},
    "open_orders": {"type": "VIEW"},
    "customers": {},
}


def names(entries):
    return sorted(entry.entry_source.display_name for entry in entries)


def test_lists_carry_project_numbers_and_no_aspects(serve):
    driver = serve(sales(TABLES))
    [orders] = driver.entries(filter="entry_source.display_name=orders")
    assert orders.name == ORDERS.replace("acme", NUMBER, 1)
    assert orders.parent_entry == SALES.replace("acme", NUMBER, 1)
    assert orders.entry_type == "projects/655216118709/locations/global/entryTypes/bigquery-table"
    assert orders.entry_source.labels == {"a": "b"}
    assert not orders.aspects
    driver.switch(names_use_number=False)
    assert driver.entry(orders.name).name == ORDERS


@pytest.mark.parametrize(("asked", "sizes"), [(0, [10] * 15 + [2]), (1000, [100, 52])])
def test_pages_have_a_default_size_and_a_cap(serve, asked, sizes):
    catalog = serve(sales(generate={"tables": 150})).catalog
    pages = list(catalog.list_entries({"parent": BIGQUERY_GROUP, "page_size": asked}).pages)
    assert [len(page.entries) for page in pages] == sizes
    assert len({entry.name for page in pages for entry in page.entries}) == 152


def test_a_page_token_fits_only_its_own_query(serve):
    driver = serve(sales(TABLES))
    token = driver.catalog.list_entries({"parent": BIGQUERY_GROUP, "page_size": 1}).next_page_token
    assert len(driver.entries(page_token=token)) == 4
    for request in ({"page_token": token, "filter": f"parent_entry={SALES}"}, {"page_token": "é"}):
        with pytest.raises(exceptions.InvalidArgument):
            driver.entries(**request)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"parent_entry={SALES}", ["customers", "open_orders", "orders"]),
        (f'NOT parent_entry = "{SALES}"', ["sales"]),
        (f"parent_entry={SALES}_other", []),
        (f"entry_type={SYSTEM_TYPES}/entryTypes/bigquery-view", ["open_orders"]),
        (f"entry_type!={SYSTEM_TYPES}/entryTypes/*-table", ["open_orders", "sales"]),
        ("entry_source.display_name=Orders", []),
        ("entry_source.display_name>=p OR entry_source.display_name<d", ["customers", "sales"]),
        ("entry_source.display_name=*orders AND NOT (entry_source.display_name=op*)", ["orders"]),
    ],
)
def test_filters(serve, text, expected):
    driver = serve({**sales(TABLES), "switches": {"group_entries": "nowhere"}})
    assert names(driver.entries(filter=text)) == expected


def test_filters_beyond_the_documented_ones_are_refused(serve):
    driver = serve(sales(TABLES))
    for text in (
        "update_time>2027",
        f"parent_entry={SALES} AND entry_source.display_name=orders",
        "entry_type=projects/*/locations/global/entryTypes/bigquery-table",
        "(entry_source.display_name=a",
        "orders",
    ):
        with pytest.raises(exceptions.InvalidArgument):
            driver.entries(filter=text)


def test_views(serve):
    driver = serve(sales(TABLES))
    owner, pii = f"{NUMBER}.global.owner", f"{NUMBER}.global.pii@Schema.billing.zip"
    assert not driver.entry(ORDERS, view="BASIC").aspects
    full = Entry.to_dict(driver.entry(ORDERS))["aspects"]
    assert {key for key, aspect in full.items() if "data" not in aspect} == {owner, pii}
    [billing] = full[SCHEMA]["data"]["fields"]
    assert (billing["dataType"], billing["metadataType"]) == ("RECORD", "STRUCT")
    assert billing["fields"][0]["description"] == "Postcode"
    everything = driver.entry(ORDERS, view="ALL").aspects
    assert set(everything) == set(full)
    assert everything[pii].data == {"level": 2.0}
    types = [
        "projects/acme/locations/global/aspectTypes/owner",
        f"{SYSTEM_TYPES}/aspectTypes/schema",
    ]
    assert set(driver.entry(ORDERS, view="CUSTOM", aspect_types=types).aspects) == {owner, SCHEMA}
    assert set(driver.entry(ORDERS, view="CUSTOM", paths=["Schema.billing.zip"]).aspects) == {pii}
    with pytest.raises(exceptions.InvalidArgument):
        driver.entry(ORDERS, view="CUSTOM", aspect_types=[SCHEMA])


def test_custom_and_all_stop_at_100_aspects_and_paths_reach_the_rest(serve):
    columns = [{"name": f"c{index}", "aspects": {"pii": {"on": True}}} for index in range(150)]
    driver = serve(sales({"orders": {"columns": columns}}))
    assert len(driver.entry(ORDERS, view="ALL").aspects) == 100
    paths = [f"Schema.{column['name']}" for column in columns]
    assert len(driver.entry(ORDERS, view="CUSTOM", paths=paths).aspects) == 100
    assert len(driver.entry(ORDERS, view="CUSTOM", paths=paths[100:]).aspects) == 50
    assert sum("@" in key for key in driver.entry(ORDERS).aspects) == 150


def test_what_is_missing(serve):
    driver = serve(sales())
    with pytest.raises(exceptions.NotFound):
        driver.entry(ORDERS)
    with pytest.raises(exceptions.NotFound):
        driver.entries(BIGQUERY_GROUP.replace("/eu/", "/us/"))
    for parent in (BIGQUERY_GROUP.replace("acme", "other"), BIGQUERY_GROUP.replace("/eu/", "/EU/")):
        with pytest.raises(exceptions.PermissionDenied):
            driver.entries(parent)
    driver.switch(missing_entry_status="PERMISSION_DENIED")
    with pytest.raises(exceptions.PermissionDenied):
        driver.entry(ORDERS)


def test_group_listing_may_omit_spanner_or_a_whole_location(serve):
    driver = serve(google(spanner={"main": {}}, entry_groups={"empty": {}}))
    parent = f"projects/{NUMBER}/locations/us-central1"

    def groups():
        listed = driver.catalog.list_entry_groups(parent=parent)
        return [group.name.rpartition("/")[2] for group in listed], listed.unreachable_locations

    assert groups() == (["empty"], [])
    assert "main" in names(driver.entries(f"{parent}/entryGroups/@spanner"))
    driver.switch(spanner_group_listed=True)
    assert groups() == (["@spanner", "empty"], [])
    driver.switch(unreachable_locations=["us-central1"])
    assert groups() == ([], ["us-central1"])


def test_listed_locations(serve):
    driver = serve(google())

    def listed():
        response = driver.catalog.list_locations({"name": "projects/acme"})
        return {location.location_id for location in response.locations}

    assert listed() & {"us", "eu", "global", "me-west1", "nam5"} == {"me-west1", "nam5"}
    driver.switch(multi_regions_listed=True, global_listed=True, unserved_locations=[])
    assert listed() & {"us", "eu", "global", "nam5"} == {"us", "eu", "global"}


def test_quotas_count_per_location_for_a_minute(serve, monkeypatch):
    catalog = serve(google(), quotas=True).catalog
    clock = "catalog_sandbox.google.quotas.monotonic"
    monkeypatch.setattr(clock, lambda: 0)
    for _ in range(100):
        catalog.list_entry_groups(parent="projects/acme/locations/eu")
    with pytest.raises(exceptions.ResourceExhausted):
        catalog.list_entry_groups(parent=f"projects/{NUMBER}/locations/eu", retry=None)
    assert not list(catalog.list_entry_groups(parent="projects/acme/locations/us", retry=None))
    monkeypatch.setattr(clock, lambda: 60)
    assert not list(catalog.list_entry_groups(parent="projects/acme/locations/eu", retry=None))


def test_calls_in_a_forbidden_location_are_denied(serve):
    driver = serve(sales())
    driver.switch(forbidden_locations=["EU"])
    with pytest.raises(exceptions.PermissionDenied):
        driver.catalog.list_entry_groups(parent="projects/acme/locations/eu")
    assert not list(driver.catalog.list_entry_groups(parent="projects/acme/locations/us"))
