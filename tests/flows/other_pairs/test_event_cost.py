"""One changed entity costs the same calls, however large the estate is."""

import pytest

from catalog_sync.engine.context import Mode
from catalog_sync.engine.events import sync_objects
from tests import governance as hub
from tests import warehouse
from tests.estates import generated, scenario


def inventory(start, size):
    world = start(scenario(bulk=generated(size)))
    world.sync()
    with world.project() as project:
        project["datasets"]["bulk"]["generate"]["columns"] = 2
    return world, "catalog", hub.entry("bulk.t1")


def governance(start, size):
    aspects = hub.tags(hub.PII) | hub.terms(hub.REVENUE)
    many = {"project": "p", "dataset": "bulk", "tables": size, "prefix": "t", "aspects": aspects}
    world = start(hub.governed({}, generate=[many], bulk=generated(size)))
    world.sync(hub.JOB)
    with hub.entities(world) as entities:
        entities[hub.urn("p.bulk.t1")] = hub.tags(hub.PII, hub.GOLD)
    return world, hub.JOB, hub.urn("p.bulk.t1")


def decisions(start, size):
    world = start(
        warehouse.Warehouse(warehouse.COMMENT).bulk(size, 2, warehouse.described("Old")).done()
    )
    world.sync(warehouse.JOB)
    warehouse.describe(world, "FIN>PUBLIC>T1", "New")
    return world, warehouse.JOB, f"collibra:{world.steward.id('FIN>PUBLIC>T1')}"


FLOWS = (inventory, governance, decisions)


def totals_of_event(world, job, address):
    with world.opened(job, Mode.APPLY, event=True) as run:
        sync_objects(run, [address])
        return run.tally.take()


@pytest.mark.parametrize("prepare", FLOWS)
def test_an_event_costs_the_same_in_a_small_and_a_large_estate(start, prepare):
    totals = [totals_of_event(*prepare(start, size)) for size in (3, 120)]

    assert totals[0] == totals[1]
    assert totals[0].counts["updated"] + totals[0].counts["created"] == 1
