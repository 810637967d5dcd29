"""What DataHub ingested from Snowflake is not sent back."""

import pytest

from tests.datahub_estates import (
    INVOICES,
    JOB,
    MODEL,
    create_scenario,
    describe_edited,
    describe_ingested,
    link_siblings,
    update_entities,
)
from tests.governance import PII, RETENTION, definition, schema, tags
from tests.warehouse import in_snowflake


def set_comments(world, text):
    estate = world.control("GET", "/estate/snowflake")
    (table,) = (each for each in estate["objects"] if each["name"][-1] == "INVOICES")
    for described in (table, table["columns"][0]):
        described["comment"] = text
    world.control("PUT", "/estate/snowflake", estate)


def expect_comments(text):
    return {"INVOICES": {"comment": text}, "INVOICES.ID": {"comment": text}}


def test_a_tag_made_from_our_value_is_not_sent_back(start):
    echo, foreign = "urn:li:tag:gov.tags.labels:pii", "urn:li:tag:fin.tags.tier:1"
    world = start(create_scenario({INVOICES: tags(PII)}))
    world.sync(JOB)
    update_entities(
        world,
        {
            echo: {"tagProperties": {"name": "LABELS: PII"}},
            foreign: {"tagProperties": {"name": "TIER: 1"}},
            INVOICES: tags(PII, echo) | schema(email=tags(echo), id=tags(foreign)),
        },
    )
    world.sync(JOB, event=True)

    expected = {"INVOICES": {"LABELS": "PII"}, "INVOICES.ID": {"LABELS": "TIER: 1"}}
    assert in_snowflake(world) == expected
    world.assert_settled(JOB)


def test_a_property_made_from_our_value_is_not_sent_back(start):
    echo = "urn:li:structuredProperty:snowflake.gov.tags.score"
    assignments = [
        {"propertyUrn": RETENTION, "values": [{"double": 30}]},
        {"propertyUrn": echo, "values": [{"string": "90"}]},
    ]
    entities = {
        echo: definition("Retention days", "string"),
        INVOICES: {"structuredProperties": {"properties": assignments}},
    }
    world = start(create_scenario(entities))
    world.sync(JOB)

    assert in_snowflake(world) == {"INVOICES": {"SCORE": "30"}}


@pytest.mark.parametrize("is_quoted_by_dbt", [False, True])
def test_an_ingested_description_fills_a_gap_but_never_reverts_an_edit(start, is_quoted_by_dbt):
    text = "dbt comment: Old\n\ndbt model description: Model" if is_quoted_by_dbt else "Old"
    entities = {INVOICES: link_siblings(MODEL), MODEL: link_siblings(INVOICES, primary=True)}
    entities[MODEL if is_quoted_by_dbt else INVOICES] |= describe_ingested(text) | schema(
        id={"description": text}
    )
    world = start(create_scenario(entities))
    world.sync(JOB)
    assert in_snowflake(world) == expect_comments(text)

    set_comments(world, "Edited by the DBA")
    world.assert_settled(JOB)
    assert in_snowflake(world) == expect_comments("Edited by the DBA")


def test_an_edit_in_datahub_replaces_the_comment_that_it_ingested(start):
    world = start(create_scenario({INVOICES: describe_ingested("Old")}, comment="Old"))
    world.sync(JOB)
    update_entities(world, {INVOICES: describe_ingested("Old") | describe_edited("New")})
    world.sync(JOB, event=True)

    assert in_snowflake(world) == {"INVOICES": {"comment": "New"}}


def describe_dbt_column(text):
    model = link_siblings(INVOICES, primary=True) | schema(id={"description": text})
    return {INVOICES: link_siblings(MODEL), MODEL: model}


def test_an_unquoted_comment_in_a_dbt_column_never_reverts_an_edit(start):
    world = start(create_scenario(describe_dbt_column("Old")))
    set_comments(world, "Old")
    world.sync(JOB)

    set_comments(world, "Edited by the DBA")
    world.assert_settled(JOB)
    update_entities(world, describe_dbt_column("dbt comment: Old\n\ndbt model description: New"))
    world.assert_settled(JOB)

    assert in_snowflake(world) == expect_comments("Edited by the DBA")


@pytest.mark.parametrize("text", ["New", "dbt comment: Old\n\ndbt model description: New"])
def test_an_edit_in_dbt_replaces_the_comment_that_the_job_wrote(start, text):
    world = start(create_scenario(describe_dbt_column("Old")))
    world.sync(JOB)

    update_entities(world, describe_dbt_column(text))
    world.sync(JOB, event=True)

    assert in_snowflake(world) == {"INVOICES.ID": {"comment": "New"}}
    world.assert_settled(JOB)
