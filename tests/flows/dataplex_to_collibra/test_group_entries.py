"""An entry group lists an entry for itself, which is no asset."""

import pytest

from catalog_sync.systems.dataplex import layout
from tests.estates import MISSING, dataset, scenario, table

CUSTOM_GROUP = "gcp>p>Custom entries>eu>onprem"


def build_scenario(**switches):
    groups = {"onprem": {"location": "eu", "entries": {"crm": table("c")}}, "empty": {}}
    content = scenario({"entry_groups": groups}, sales=dataset(orders=table("id"), old=table()))
    content["google"]["switches"] = switches
    return content


@pytest.mark.parametrize("entry_id", ["suffixed", "bare"])
def test_it_becomes_no_asset_and_a_dropped_table_is_retired(start, entry_id):
    world = start(build_scenario(system_group_entry_id=entry_id))
    result = world.sync()
    assert result.notices == []
    assert set(world.steward.assets()) == {
        "gcp>p",
        "gcp>p>sales",
        "gcp>p>sales>old",
        "gcp>p>sales>orders",
        "gcp>p>sales>orders>id(column)",
        CUSTOM_GROUP,
        f"{CUSTOM_GROUP}>crm",
        f"{CUSTOM_GROUP}>crm>c(column)",
    }

    with world.tables() as tables:
        del tables["old"]
    world.sync()

    assert world.steward.with_status(MISSING) == {"gcp>p>sales>old"}


def test_the_asset_that_an_earlier_release_made_for_it_is_retired(start, monkeypatch):
    world = start(scenario({"entry_groups": {"onprem": {"entries": {"crm": {}}}}}))
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(layout, "is_group_entry", lambda _: False)
        world.sync()
    [name] = [name for name in world.steward.assets() if name.endswith("onprem_entry")]

    world.sync()

    assert world.steward.with_status(MISSING) == {name}
