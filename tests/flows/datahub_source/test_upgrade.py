"""A job continues from the state that the first release stored."""

import json
import time

import pytest

from catalog_sync.engine.context import Mode
from catalog_sync.runtime.stored import Table
from tests.datahub_estates import (
    INVOICES,
    JOB,
    create_scenario,
    create_schema_container,
    describe_edited,
    describe_ingested,
    get_table_urn,
    update_entities,
)
from tests.governance import GOLD, PII, tags
from tests.warehouse import edit_snowflake, in_snowflake

pytestmark = pytest.mark.slow

DOTTED, CONTAINER = get_table_urn("eu.fin.public.invoices"), "urn:li:container:dotted"
# The first release's ledger keys for FIN.PUBLIC.INVOICES and "EU.FIN".PUBLIC.INVOICES.
RELEASED_KEYS = {"ob395e082e3b9f3918c9606b93a0f718eb0", "o727ff4148febdcc762bf53979acd2f4a90"}


def sync_as_first_release(world):
    """Leaves the first release's state: a cursor with a timestamp, and no stored selection."""
    world.sync(JOB)
    with world.opened(JOB, Mode.APPLY) as run:
        jobs = Table(run.ports.store, "jobs", JOB, str)
        jobs.update("cursor", lambda cursor: json.dumps([*json.loads(cursor), time.time()]))
        registry = Table(run.ports.store, "registry", "ids", dict[str, str])
        registry.put({key: None for key, _ in registry.scan()})


@pytest.mark.parametrize("event", [False, True])
def test_merged_environments_are_separated_and_an_edited_comment_stays(start, event):
    # The first release united the tags of all environments, and owned an ingested description.
    world = start(create_scenario({INVOICES: tags(PII, GOLD) | describe_edited("Old")}))
    sync_as_first_release(world)
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["comment"] = "Edited by the DBA"
    production = tags(PII) | describe_ingested("Old")
    update_entities(world, {INVOICES: production, get_table_urn(environment="DEV"): tags(GOLD)})

    assert world.sync(JOB, event=event).notices == []

    assert in_snowflake(world) == {"INVOICES": {"LABELS": "PII", "comment": "Edited by the DBA"}}
    world.assert_settled(JOB)


def test_tables_keep_their_ledger_keys(start):
    entities = {
        INVOICES: tags(PII),
        DOTTED: tags(GOLD) | {"container": {"container": CONTAINER}},
        CONTAINER: create_schema_container(database="eu.fin"),
    }
    scenario = create_scenario(entities)
    scenario["snowflake"]["objects"].append({"name": ["EU.FIN", "PUBLIC", "INVOICES"]})
    world = start(scenario)
    world.sync(JOB)

    with world.opened(JOB, Mode.PLAN) as run:
        assert run.ledger.get_many(sorted(RELEASED_KEYS)).keys() == RELEASED_KEYS
