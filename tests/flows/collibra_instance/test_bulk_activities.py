"""A bulk call that Collibra lists as one activity is expanded by its callId."""

import pytest

from catalog_sync.systems.collibra.governance import activities
from tests.warehouse import COMMENT, JOB, Warehouse, in_snowflake
from tests.world import DESCRIPTION

pytestmark = pytest.mark.slow
NAMES = [f"T{index}" for index in range(6)]


@pytest.fixture
def world(start):
    estate = Warehouse(COMMENT)
    for name in NAMES:
        estate.table(name)
    world = start(estate.done())
    world.sync(JOB, event=True)
    return world


def describe_all_in_one_call(world):
    body = [
        {"assetId": world.steward.id(f"FIN>PUBLIC>{name}"), "typeId": DESCRIPTION, "value": name}
        for name in NAMES
    ]
    world.steward.call("POST", "/attributes/bulk", body)


def test_each_change_of_a_bulk_call_arrives_and_the_call_is_expanded_once(world):
    describe_all_in_one_call(world)
    assert len(world.steward.everything("/activities")) == 1

    world.sync(JOB, event=True)

    assert [in_snowflake(world)[name]["comment"] for name in NAMES] == NAMES
    assert world.sync(JOB, event=True).calls == {"collibra": 2}  # a sign-in and one listing
    assert world.sandbox.collibra.call_count_requests == 0


def test_a_call_with_too_many_activities_has_every_asset_read(world, monkeypatch):
    list_activities = activities._list

    def truncate_calls(client, **query):
        rows, cut_at = list_activities(client, **query)
        return ([*rows][:2], 1) if "callId" in query else (rows, cut_at)

    monkeypatch.setattr(activities, "_list", truncate_calls)
    describe_all_in_one_call(world)

    world.sync(JOB, event=True)

    assert [in_snowflake(world)[name]["comment"] for name in NAMES] == NAMES
