import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import sales

ESTATE = {
    "projects": {
        "acme": {
            "datasets": {"sales": {"location": "eu", "tables": {"orders": {}}}},
            "pubsub": {"topics": {"new-orders": {}}},
        },
        "other": {"spanner": {"main": {}}},
    }
}


def search(driver, query, **request):
    name = "projects/acme/locations/global"
    return driver.catalog.search_entries({"name": name, "query": query, **request})


def found(driver, query, **request):
    results = search(driver, query, **request)
    entries = [result.dataplex_entry for result in results]
    return sorted(
        entry.entry_source.display_name
        for entry in entries
        if not entry.entry_type.endswith("/entrygroup")
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("system=cloud_spanner", ["main"]),
        ("-system=BigQuery", ["main", "new-orders"]),
        ("system=bigquery type=table", ["orders"]),
        ("type=bigquery-dataset OR location=global", ["new-orders", "sales"]),
        ("name:order -location=eu", ["new-orders"]),
        ("fully_qualified_name=bigquery:acme.sales", ["sales"]),
        ('fully_qualified_name="pubsub:topic:acme.new-orders"', ["new-orders"]),
        ("NOT projectid:acm", ["main"]),
        ("type=(topic|dataset)", ["new-orders", "sales"]),
    ],
)
def test_predicates(serve, query, expected):
    assert found(serve(ESTATE), query) == expected


def test_scope_unreachable_locations_and_omissions(serve):
    driver = serve(ESTATE)
    assert found(driver, "-type=table", scope="projects/other") == ["main"]
    driver.switch(unreachable_locations=["EU"])
    assert found(driver, "name:orders") == ["new-orders"]
    assert search(driver, "name:orders").unreachable == ["eu"]
    driver.switch(search_omits_everything=True)
    assert found(driver, "name:orders") == []


def test_results_stop_at_500_or_100_and_hold_no_aspects(serve):
    driver = serve(sales(generate={"tables": 600}))
    entries = [result.dataplex_entry for result in search(driver, "type=table", page_size=300)]
    assert len({entry.name for entry in entries}) == 500
    assert not entries[0].aspects
    assert len(found(driver, "type=table", page_size=1000, semantic_search=True)) == 100


def test_results_can_be_ordered_by_their_last_change(serve):
    driver = serve(sales({"a": {}, "b": {}}))
    driver.control("PUT", "/estate/google", sales({"a": {}, "b": {"description": "new"}}))
    for order, first in (("last_modified_timestamp", "b"), ("last_modified_timestamp asc", "a")):
        results = search(driver, "type=table", order_by=order).results
        assert results[0].dataplex_entry.entry_source.display_name == first


def test_refusals(serve):
    driver = serve(ESTATE)
    for query, request in (("name:a", {"page_size": 1001}), ("system:big", {}), ("", {})):
        with pytest.raises(exceptions.InvalidArgument):
            search(driver, query, **request)
    with pytest.raises(exceptions.MethodNotImplemented):
        search(driver, "column:id")
