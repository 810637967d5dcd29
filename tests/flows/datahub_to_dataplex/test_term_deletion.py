"""Before a term is deleted, every location is searched for other people's links to it."""

import pytest
import requests

from catalog_sandbox.google.locations import REGIONS
from tests.estates import dataset, table
from tests.governance import (
    CHURN,
    JOB,
    NUMBER,
    ORDERS,
    PII,
    REVENUE,
    Catalog,
    entities,
    entry,
    governed,
    tags,
    term,
    terms,
    urn,
)
from tests.world import codes

GLOBAL = f"projects/{NUMBER}/locations/global"
CHURN_ENTRY = f"{GLOBAL}/entryGroups/@dataplex/entries/{GLOBAL}/glossaries/datahub/terms/churn"


def delete_term(start):
    """The job writes links in `eu`, and only a tag in `us`."""
    annotations = {ORDERS: terms(REVENUE), urn("p.staff.people"): tags(PII)}
    staff = dataset(people=table("id")) | {"location": "us"}
    world = start(governed({CHURN: term("Churn"), **annotations}, staff=staff))
    world.sync(JOB)
    with entities(world) as datahub:
        del datahub[CHURN]
    return world


def create_foreign_link(world, entry_name):
    world.switch("google", entry_lag_seconds=0)
    references = [
        {"name": entry_name.replace("projects/p/", f"projects/{NUMBER}/", 1), "type_": "SOURCE"},
        {"name": CHURN_ENTRY, "type_": "TARGET"},
    ]
    link_type = "projects/dataplex-types/locations/global/entryLinkTypes/definition"
    Catalog(world).client.create_entry_link(
        parent=entry_name.partition("/entries/")[0],
        entry_link_id="from-console",
        entry_link={"entry_link_type": link_type, "entry_references": references},
    )


def deny_lookups_from_term(world, location):
    def add_fault(_, call):
        if call == "ListLocations":
            world.fault("dataplex", f'projects/p/locations/{location}"', status=403)

    world.sandbox.before_call(add_fault)


@pytest.mark.parametrize("status", [400, 403, 404])
def test_a_location_that_the_catalog_does_not_serve_does_not_block_it(start, status):
    world = delete_term(start)
    world.fault("dataplex", "locations/asia-east1", status=status)

    world.sync(JOB)

    assert [*Catalog(world).terms()] == ["net-revenue"]


@pytest.mark.parametrize("status", [400, 403])
def test_a_failed_lookup_in_a_location_with_data_keeps_the_term(start, status):
    world = delete_term(start)

    def fail_lookups_from_term(_, call):
        if call == "ListLocations":
            world.fault("dataplex", "projects/p/locations/eu", status=status)

    world.sandbox.before_call(fail_lookups_from_term)

    assert codes(world.run(JOB).problems) == ["delete-check-failed"]
    assert [*Catalog(world).terms()] == ["churn", "net-revenue"]


@pytest.mark.parametrize(
    ("table_name", "location"), [("sales.orders", "eu"), ("staff.people", "us")]
)
def test_a_policy_that_denies_most_locations_does_not_hide_a_denial(start, table_name, location):
    world = delete_term(start)
    create_foreign_link(world, entry(table_name, location))
    world.switch("google", forbidden_locations=sorted(REGIONS))
    deny_lookups_from_term(world, location)

    assert codes(world.run(JOB).problems) == ["delete-check-failed"]
    assert [*Catalog(world).terms()] == ["churn", "net-revenue"]


@pytest.mark.slow
def test_a_dropped_table_blocks_the_global_lookup_for_one_run_only(start):
    world = delete_term(start)
    with entities(world) as datahub:
        datahub[urn("p.sales.customers")] = datahub.pop(ORDERS)
    with world.tables() as tables:
        del tables["orders"]
    world.switch(
        "google", link_lookup_covers="all_locations", missing_entry_status="PERMISSION_DENIED"
    )

    assert codes(world.run(JOB).problems) == ["delete-check-failed"]
    world.sync(JOB)

    assert [*Catalog(world).terms()] == ["net-revenue"]


def test_a_link_from_an_entry_that_the_job_may_not_read_keeps_the_term(start):
    hidden_project = {"number": 7, "datasets": {"sales": dataset(orders=table("id"))}}
    estate = governed({CHURN: term("Churn")})
    estate["google"]["projects"]["hidden"] = hidden_project
    estate["google"]["switches"] = {"projects_without_roles": ["hidden"]}
    world = start(estate)
    world.sync(JOB)
    name = entry("sales.orders").replace("projects/p/", "projects/7/", 1)
    create_foreign_link(world, name.replace("projects/p/", "projects/hidden/"))
    with entities(world) as datahub:
        del datahub[CHURN]

    assert "kept" in codes(world.sync(JOB).notices)

    assert [*Catalog(world).terms()] == ["churn", "net-revenue"]
    url = world.sandbox.endpoints["dataplex"]["url"]
    with requests.Session() as job_session:  # without the administrator's header
        job_session.trust_env = False
        path = "/v1/projects/p/locations/eu:lookupEntryLinks"
        (link,) = job_session.get(url + path, params={"entry": CHURN_ENTRY}).json()["entryLinks"]
    assert ["*" in reference["name"] for reference in link["entryReferences"]] == [True, False]
