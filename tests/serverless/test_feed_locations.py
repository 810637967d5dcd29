"""A metadata feed reports only its own location, so `feed` creates one in each that has data."""

import json

import pytest

from catalog_sync.cli.feed import subscribe
from catalog_sync.errors import ServiceError
from tests.estates import dataset, job, scenario, table


@pytest.fixture
def run_feed_command(capsys):
    def run(world):
        """Returns the locations of the feeds, and whether any feed was written."""
        capsys.readouterr()
        subscribe(world.config_path, "catalog", as_json=True)
        answer = json.loads(capsys.readouterr().out.splitlines()[-1])
        return [feed.split("/")[3] for feed in answer["feeds"]], answer["written"]

    return run


@pytest.mark.parametrize("is_other_reading", [False, True])
def test_changes_in_every_location_with_data_arrive(deploy, run_feed_command, is_other_reading):
    projects = {
        "p": {"datasets": {"sales": dataset()}, "entry_groups": {"none": {"location": "us"}}},
        "q": {"spanner": {"ledger": {"databases": {"main": {}}}}, "pubsub": {"topics": {"t": {}}}},
    }
    content = scenario(projects=projects, jobs={"catalog": job(projects=["p", "q"])})
    deployment = deploy(content).serve("work", "sync_entity")
    world = deployment.world
    if is_other_reading:
        switches = {"feed_scope_uses_number": False, "feed_grant_failures": 0}
        world.switch("google", feed_covers_all_locations=True, **switches)

    assert run_feed_command(world) == (["eu", "global", "us-central1"], True)
    world.sync()
    assert run_feed_command(world) == (["eu", "global", "us-central1"], False)
    with world.tables() as tables:
        tables["events_20260102"] = table("id")
    with world.project("q") as project:
        project["spanner"]["ledger"]["databases"]["main"] = {"tables": {"entries": table("id")}}
        project["pubsub"]["topics"]["a.b"] = {}
    deployment.settle()
    with world.tables() as tables:
        tables["events_20260103"] = table("id", "country")
    deployment.settle()

    assert set(world.steward.assets()) >= {
        "gcp>p>sales>events_*>country(column)",
        "gcp>q>Cloud Spanner>ledger>main>entries",
        "gcp>q>Pub/Sub>a.b",
    }
    world.assert_settled()


def test_messages_about_a_groups_own_entry_are_skipped(deploy, run_feed_command, caplog):
    deployment = deploy(scenario({"pubsub": {"location": "eu", "topics": {"t": {}}}}))
    world = deployment.serve("work", "sync_entity").world
    world.sync()
    run_feed_command(world)
    before = set(world.steward.assets())

    with world.project() as project:
        project["entry_groups"] = {"onprem": {"location": "eu"}}
        project["datasets"] = {"sales": dataset()}
    group = "projects/p/locations/eu/entryGroups/onprem"
    deployment.publish({"entities": [f"{group}/entries/onprem_entry"]})
    deployment.settle()

    assert set(world.steward.assets()) - before == {"gcp>p>sales"}
    assert [record for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []


def test_configured_locations_get_a_feed_before_they_have_data(start, run_feed_command):
    world = start(scenario({}), cloud=True)
    assert run_feed_command(world) == ([], False)

    with world.job() as catalog:
        catalog["source"]["locations"] = ["US", "eu"]
    assert run_feed_command(world) == (["eu", "us"], True)


def test_a_location_that_cannot_be_listed_fails_the_command(start, run_feed_command):
    world = start(scenario(), cloud=True)
    world.switch("google", unreachable_locations=["eu"])

    with pytest.raises(ServiceError, match="could not reach eu"):
        run_feed_command(world)
