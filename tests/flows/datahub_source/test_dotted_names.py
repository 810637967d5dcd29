"""A dot inside a Snowflake database or schema name is not a platform instance."""

import pytest

from tests.datahub_estates import (
    JOB,
    create_scenario,
    create_schema_container,
    declare_instance,
    get_table_urn,
    update_entities,
)
from tests.governance import GOLD, PII, tags

CONTAINER = "urn:li:container:dotted"
IN_CONTAINER = {"container": {"container": CONTAINER}, "datasetProperties": {"name": "INVOICES"}}


def start_sandbox(start, database, schema, prefix="", instance_aspects=None):
    """Returns the world, and its one dataset's URN and aspects.

    Snowflake also has FIN.PUBLIC.INVOICES, which a wrongly parsed name would select.
    """
    table_urn = get_table_urn(f"{prefix}{database}.{schema}.invoices")
    aspects = IN_CONTAINER | (instance_aspects or {})
    container = create_schema_container(database=database, schema=schema)
    scenario = create_scenario({table_urn: aspects | tags(PII), CONTAINER: container})
    dotted_table = {"name": [database.upper(), schema.upper(), "INVOICES"]}
    scenario["snowflake"]["objects"].append(dotted_table)
    return start(scenario), table_urn, aspects


def get_labels(world):
    objects = world.control("GET", "/estate/snowflake")["objects"]
    return {tuple(o["name"][:2]): o["tags"]["GOV.TAGS.LABELS"] for o in objects if o.get("tags")}


@pytest.mark.parametrize(
    ("database", "schema", "prefix", "instance_aspects"),
    [
        ("eu.fin", "public", "", None),
        pytest.param("eu", "fin.public", "", None, marks=pytest.mark.slow),
        pytest.param("eu.fin", "public", "main.", None, marks=pytest.mark.slow),
        pytest.param("fin", "v1.2", "main.", declare_instance("main"), marks=pytest.mark.slow),
    ],
)
def test_the_container_identifies_the_table(start, database, schema, prefix, instance_aspects):
    world, table_urn, aspects = start_sandbox(start, database, schema, prefix, instance_aspects)
    schema_path = (database.upper(), schema.upper())
    world.switch("datahub", index_lag=[CONTAINER])

    assert world.sync(JOB).notices == []
    assert get_labels(world) == {schema_path: "PII"}

    update_entities(world, {table_urn: aspects | tags(GOLD)})
    world.sync(JOB, event=True)
    assert get_labels(world) == {schema_path: "Gold"}
    world.assert_settled(JOB)


@pytest.mark.slow
def test_a_table_keeps_its_values_when_its_container_is_deleted(start):
    world, _, _ = start_sandbox(start, "eu.fin", "public")
    update_entities(world, {get_table_urn(): {}})
    world.sync(JOB)

    update_entities(world, {CONTAINER: None})

    assert world.sync(JOB).out_of_scope == 1
    assert get_labels(world) == {("EU.FIN", "PUBLIC"): "PII"}
