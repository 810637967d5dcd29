"""DataHub's spellings are resolved to Snowflake's stored names before any query filters on them."""

import pytest

from catalog_sync.systems.snowflake import stored_names
from tests import governance as hub
from tests.warehouse import LABELS, Warehouse, failures, in_snowflake

GOLD = hub.tags(hub.GOLD)


def create_scenario(annotations_by_name, objects, **snowflake):
    entities = {hub.urn(name, "snowflake"): each for name, each in annotations_by_name.items()}
    job = {"source": {"type": "datahub"}, "target": {"type": "snowflake", "mappings": [LABELS]}}
    section = Warehouse()["snowflake"] | {"objects": objects} | snowflake
    return hub.governed(entities) | {"snowflake": section, "jobs": {"labels": job}}


@pytest.mark.parametrize("repeats_row", [True, False])
def test_a_large_database_is_read_without_scanning_it(start, monkeypatch, repeats_row):
    monkeypatch.setattr(stored_names, "SHOW_PAGE_SIZE", 7)
    annotations = {f"fin.public.t{number}": hub.edited(c1=GOLD) for number in (0, 9, 29)}
    scenario = create_scenario(
        annotations,
        [],
        generate=[{"within": ["FIN", "PUBLIC"], "tables": 30, "columns": 3}],
        switches={
            "max_information_schema_rows": 10,
            "max_show_rows": 8,
            "show_repeats_from_row": repeats_row,
        },
    )
    world = start(scenario)

    world.sync("labels")

    assert in_snowflake(world) == {f"T{number}.C1": {"LABELS": "Gold"} for number in (0, 9, 29)}
    assert failures(world) == []


def test_names_in_any_letter_case_are_found_and_several_matches_are_reported(start):
    objects = [
        {"name": ["Fin", "core", "OrderLines"], "columns": [{"name": "orderId"}]},
        {"name": ["Fin", "core", "twin"]},
        {"name": ["Fin", "core", "TWIN"]},
    ]
    annotations = {"fin.core.orderlines": GOLD | hub.edited(orderid=GOLD), "fin.core.twin": GOLD}
    world = start(create_scenario(annotations, objects))

    (problem,) = world.run("labels").problems

    assert '"Fin"."core"."TWIN", "Fin"."core"."twin"' in problem.message
    assert in_snowflake(world).keys() == {"OrderLines", "OrderLines.orderId"}
