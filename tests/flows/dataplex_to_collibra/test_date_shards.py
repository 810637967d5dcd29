"""The catalog has one entry for all date shards of a table."""

from tests.estates import MISSING, dataset, scenario, table

EVENTS = "gcp>p>sales>events_*"


def test_shards_are_one_asset_that_follows_the_newest_and_goes_with_the_last(start):
    shards = {"events_20260101": table("id"), "events_20260102": table("id")}
    world = start(scenario(sales=dataset(events=table(), **shards)))
    world.sync()
    assets = world.steward.assets()
    assert set(assets) == {
        "gcp>p",
        "gcp>p>sales",
        "gcp>p>sales>events",
        EVENTS,
        f"{EVENTS}>id(column)",
    }

    with world.tables() as tables:
        del tables["events_20260101"]
        tables["events_20260103"] = table("id", "country")
    result = world.sync()
    assert (result.created, result.removed) == (1, 0)
    assert world.steward.id(EVENTS) == assets[EVENTS].id

    with world.tables() as tables:
        del tables["events_20260102"], tables["events_20260103"]
    world.sync()
    assert world.steward.with_status(MISSING) == {
        EVENTS,
        f"{EVENTS}>id(column)",
        f"{EVENTS}>country(column)",
    }
