"""Search reaches only top-level fields, so each aspect repeats its map in a string."""

import pytest
from google.cloud.dataplex_v1 import Entry

from catalog_sync.engine.context import Mode
from tests.governance import (
    CUSTOMERS,
    GOLD,
    JOB,
    NUMBER,
    ORDERS,
    PII,
    RETENTION,
    Catalog,
    definition,
    edited,
    entities,
    entry,
    governed,
    properties,
    tags,
)
from tests.world import codes

HOME = "projects/p/locations/global"
TAGS_KEY = f"{NUMBER}.global.datahub-tags"


def search_tables(catalog, query):
    results = catalog.client.search_entries(request={"name": HOME, "query": query})
    return sorted(result.dataplex_entry.name.rpartition("/")[2] for result in results)


def get_aspect_data(catalog, table, key=TAGS_KEY):
    found = catalog.client.get_entry(request={"name": entry(table), "view": "ALL"})
    return Entry.to_dict(found)["aspects"][key]["data"]


def start_with_old_aspects(start):
    """The type has only the map and a steward's field, as do the aspects of both tables."""
    world = start(governed({ORDERS: tags(PII), CUSTOMERS: tags(PII)}, target={"sync": ["tags"]}))
    catalog, items = Catalog(world), {"name": "value", "type_": "string"}
    fields = [
        {"name": "tags", "index": 1, "type_": "map", "map_items": items},
        {"name": "note", "index": 2, "type_": "string"},
    ]
    template = {"name": "tags", "type_": "record", "record_fields": fields}
    catalog.client.create_aspect_type(
        parent=HOME, aspect_type_id="datahub-tags", aspect_type={"metadata_template": template}
    )
    for table in ("sales.orders", "sales.customers"):
        aspects = {TAGS_KEY: {"data": {"tags": {"PII": "true"}, "note": "Reviewed"}}}
        catalog.client.update_entry({"entry": {"name": entry(table), "aspects": aspects}})
    return world, catalog


def test_search_finds_tags_and_properties_and_follows_changes(start):
    world = start(
        governed({ORDERS: tags(GOLD) | properties(90), CUSTOMERS: edited(email=tags(PII))})
    )
    catalog = Catalog(world)
    world.sync(JOB)
    assert search_tables(catalog, "PII") == ["customers"]
    assert search_tables(catalog, "aspect:p.global.datahub-tags.search_text:Gold") == ["orders"]
    assert search_tables(catalog, "Retention 90") == ["orders"]

    with entities(world) as datahub:
        datahub[ORDERS] |= tags(PII)
    world.sync(JOB, event=True)

    assert search_tables(catalog, "PII") == ["customers", "orders"]
    assert search_tables(catalog, "aspect:p.global.datahub-tags.search_text:Gold") == []


def test_existing_types_and_aspects_gain_the_field_and_keep_other_fields(start):
    world, catalog = start_with_old_aspects(start)
    assert search_tables(catalog, "PII") == []

    planned, result = world.sync(JOB, mode=Mode.PLAN), world.sync(JOB)

    assert (planned.updated, result.updated, result.removed) == (3, 3, 0)
    expected = {"tags": {"PII": "true"}, "note": "Reviewed", "search_text": "PII"}
    assert get_aspect_data(catalog, "sales.orders") == expected
    assert search_tables(catalog, "PII") == ["customers", "orders"]
    world.assert_settled(JOB)

    with entities(world) as datahub:
        datahub[ORDERS] = tags()
    world.sync(JOB)
    assert get_aspect_data(catalog, "sales.orders") == {"note": "Reviewed"}
    world.assert_settled(JOB)


@pytest.mark.slow
def test_tags_still_sync_if_the_type_cannot_gain_the_field(start):
    world, catalog = start_with_old_aspects(start)
    world.switch("google", aspect_types_gain_fields=False)
    with entities(world) as datahub:
        datahub[ORDERS] = tags(PII, GOLD)

    (problem,) = world.run(JOB).problems

    assert "did not gain the string field `search_text`" in problem.message
    assert catalog.aspects("sales.orders") == {"tags": {"PII": "true", "Gold": "true"}}
    world.switch("google", aspect_types_gain_fields=True)
    with entities(world) as datahub:
        datahub[CUSTOMERS] = tags(GOLD, PII)
    world.sync(JOB, event=True)  # an event upgrades the type too
    assert get_aspect_data(catalog, "sales.customers")["search_text"] == "Gold; PII"
    world.sync(JOB)
    assert get_aspect_data(catalog, "sales.orders")["search_text"] == "Gold; PII"


@pytest.mark.slow
def test_the_search_text_never_displaces_a_large_map(start):
    value = "x" * 100_000
    world = start(governed({RETENTION: definition("Text", "string"), ORDERS: properties(value)}))

    assert codes(world.sync(JOB).notices) == ["search-text-truncated"]

    assert Catalog(world).aspects("sales.orders") == {"properties": {"Text": value}}
    world.assert_settled(JOB)
