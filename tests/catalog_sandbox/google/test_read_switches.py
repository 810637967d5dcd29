"""Default behaviours of the read side that the product must cope with."""

import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import BIGQUERY_GROUP, GLOBAL, NUMBER, ORDERS, google, sales


def list_types(entries):
    return sorted(entry.entry_type.rpartition("/")[2] for entry in entries)


def search_entries(driver):
    results = driver.catalog.search_entries(name=GLOBAL, query="projectid:acme")
    return [result.dataplex_entry for result in results]


def test_a_group_has_an_entry_for_itself(serve):
    driver = serve(google(entry_groups={"onprem": {}}))
    group = f"projects/{NUMBER}/locations/us-central1/entryGroups/onprem"

    [entry] = driver.entries(group)
    assert entry.name == f"{group}/entries/onprem_entry"
    assert (entry.entry_source.resource, entry.fully_qualified_name) == (group, "")
    aspects = driver.entry(entry.name, view="ALL").aspects
    assert list(aspects) == ["655216118709.global.entrygroup-aspect"]
    assert search_entries(driver) == [entry]
    driver.switch(group_entries="lists")
    assert (driver.entries(group), search_entries(driver)) == ([entry], [])


@pytest.mark.parametrize("status", ["INVALID_ARGUMENT", "NOT_FOUND", "PERMISSION_DENIED"])
def test_an_unserved_location_answers_with_the_chosen_status(serve, status):
    driver = serve({**google(), "switches": {"unserved_location_status": status}})

    with pytest.raises(exceptions.GoogleAPICallError) as raised:
        driver.catalog.list_entry_groups(parent="projects/acme/locations/nam5")
    assert raised.value.grpc_status_code.name == status


def test_a_dropped_table_can_stay_in_lists_and_search(serve):
    driver = serve({**sales({"orders": {}}), "switches": {"dropped_entry_seconds": 3600}})
    driver.control("PUT", "/estate/google", sales())

    expected = ["bigquery-dataset", "bigquery-table", "entrygroup"]
    assert list_types(driver.entries()) == list_types(search_entries(driver)) == expected
    with pytest.raises(exceptions.NotFound):
        driver.entry(ORDERS)
    driver.switch(dropped_entry_seconds=0)
    assert "bigquery-table" not in list_types(driver.entries())


def test_an_export_refuses_the_entry_groups_of_another_project(serve):
    section = sales()
    section["projects"]["home"] = {"buckets": {"bulk": {"location": "eu"}}}
    spec = {"output_path": "gs://bulk/", "scope": {"entry_groups": [BIGQUERY_GROUP]}}

    with pytest.raises(exceptions.InvalidArgument, match="same project"):
        serve(section).catalog.create_metadata_job(
            parent="projects/home/locations/eu",
            metadata_job={"type_": "EXPORT", "export_spec": spec},
        )
