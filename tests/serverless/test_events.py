"""Metadata feed messages, through Eventarc and `sync_entity`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog_sync.cli.feed import subscribe
from catalog_sync.engine.context import Mode
from catalog_sync.engine.pending import Pending
from catalog_sync.systems.dataplex.feed_messages import read_feed_message
from tests.estates import MISSING, SOURCE_DESCRIPTION, dataset, generated, job, scenario, table

ORDERS = "gcp>p>sales>orders"
GROUP = "projects/p/locations/eu/entryGroups/@bigquery/entries"


def entry(name, in_dataset="sales"):
    return f"{GROUP}/bigquery.googleapis.com/projects/p/datasets/{in_dataset}/tables/{name}"


@pytest.fixture
def following(deploy):
    """A deployment after its first run, with the feed on."""

    def follow(estate=None):
        deployment = deploy(estate or scenario()).serve("work", "sync_entity")
        deployment.world.sync()
        subscribe(deployment.world.config_path, "catalog", as_json=True)
        return deployment, deployment.world

    return follow


def description(world):
    return world.steward.assets()[ORDERS].attributes[SOURCE_DESCRIPTION]


@pytest.mark.parametrize("shape", ["observed", "documented"])
def test_changes_arrive_and_leave_nothing_for_the_next_run(following, shape):
    sales = dataset(**{"orders": table("id"), "a b.c": table(), "old": table("x")})
    deployment, world = following(
        scenario(sales=sales, west=dataset("us"), central=dataset("us-central1"))
    )
    world.switch("google", feed_shape=shape)
    world.switch("cloud", deliver_twice=True)
    with world.project() as project:
        tables = project["datasets"]["sales"]["tables"]
        tables["orders"] = table("total", description="Now")
        tables["a b.c"] = table("new")
        del tables["old"]
        project["datasets"]["fresh"] = {**dataset("us", t=table("c")), "description": "New"}
        project["cloudsql"] = {
            "i": {"engine": "postgresql", "databases": {"d": {"tables": {"t": table("c")}}}}
        }
    deployment.settle()

    assert description(world) == "Now"
    assert world.steward.with_status(MISSING) == {
        f"{ORDERS}>id(column)",
        "gcp>p>sales>old",
        "gcp>p>sales>old>x(column)",
    }
    world.assert_settled()


def test_a_message_about_a_change_that_is_none_of_ours_settles_in_one_pass(following):
    deployment, world = following()
    world.control("DELETE", "/calls")
    with world.tables() as tables:
        tables["orders"]["aspects"] = {"datahub-tags": {"pii": "true"}}
    deployment.settle()

    assert world.control("GET", "/usage")["pubsub"] == {"published": 1, "delivered": 1}
    assert (world.writes(), world.writes("dataplex")) == (0, 0)


def test_a_message_goes_only_to_the_jobs_that_cover_it(deploy):
    jobs = {
        "catalog": job(filters={"exclude": ["* > * > customers"]}),
        "other": job(projects=["q"]),
    }
    deployment = deploy(scenario(jobs=jobs)).serve("sync_entity")

    deployment.publish({"entities": [entry("orders"), entry("customers")]})
    deployment.settle()

    assets = deployment.world.steward.assets()
    assert (len(assets), assets[ORDERS].tags) == (5, {"catalog-sync:test:catalog"})


@pytest.mark.parametrize(
    "message",
    [
        b"\xff",
        b"[]",
        b"{}",
        b'{"entryName": "nonsense"}',
        b'{"entities": 3}',
        b'{"job": "nobody", "entities": []}',
    ],
)
def test_a_malformed_event_is_logged_once_and_acknowledged(deploy, capsys, message):
    deployment = deploy(scenario()).serve("sync_entity")

    deployment.publish(message)
    deployment.settle()

    (line,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert (line["severity"], line["event"]) == ("ERROR", "malformed")
    assert deployment.world.control("GET", "/usage")["pubsub"]["delivered"] == 1


def test_what_fails_is_pending_and_sent_again(following):
    deployment, world = following()
    pending = Pending(deployment.cloud.ports.store, "catalog")
    world.fault("collibra", status=503)
    with world.tables() as tables:
        tables["orders"]["description"] = "Now"
    deployment.settle()
    assert [waiting.address for waiting in pending] == [entry("orders")]

    world.heal()
    deployment.skip_ahead()

    assert (description(world), [*pending]) == ("Now", [])


def test_one_404_removes_nothing(following):
    deployment, world = following()
    world.fault("dataplex", "GetEntry", status=404, times=1)

    deployment.publish({"entities": [entry("orders")]})
    deployment.settle()

    assert world.steward.with_status(MISSING) == set()


def test_a_flood_of_single_removals_meets_the_guard(following):
    deployment, world = following(scenario(big=generated(30, 0)))
    with world.project() as project:
        project["datasets"]["big"] = generated(15, 0)
    deployment.settle()

    assert len(world.steward.with_status(MISSING)) == 10
    assert world.run().held == 5


def test_a_large_message_goes_to_the_work_function(deploy):
    deployment = deploy(scenario(big=generated(120, 0))).serve("work", "sync_entity")

    deployment.publish({"job": "catalog", "entities": [entry(f"t{n}", "big") for n in range(120)]})
    deployment.settle()

    assert deployment.world.control("GET", "/usage")["tasks"]["created"] == 2
    assert len(deployment.world.steward.assets()) == 122


def test_a_run_beside_an_event_does_not_undo_it(following):
    deployment, world = following()
    snapshot = world.sync(mode=Mode.CRAWL).snapshot
    stalled, resume = world.stall_at("users/current")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(world.sync, snapshot=snapshot)
        assert stalled.wait(20)
        with world.project() as project:
            project["datasets"]["sales"]["tables"]["orders"]["description"] = "Now"
            del project["datasets"]["sales"]["tables"]["customers"]
            project["datasets"]["fresh"] = dataset(t=table())
        deployment.settle()
        after_the_events = world.steward.assets()
        resume.set()
        run.result()

    assert (description(world), world.steward.assets()) == ("Now", after_the_events)


def test_the_next_run_does_not_believe_its_cache_over_an_event(following):
    deployment, world = following()
    world.switch("google", update_time_moves=False)
    with world.tables() as tables:
        tables["orders"]["description"] = "Now"
    deployment.settle()

    world.assert_settled()
    assert description(world) == "Now"


def test_the_feed_command_is_repeatable_and_follows_the_config(following, capsys):
    estate = scenario(projects={"p": {"datasets": {"sales": dataset()}}, "q": {}})
    _, world = following(estate)
    subscribe(world.config_path, "catalog", as_json=True)
    with world.job() as catalog:
        catalog["source"]["projects"].append("q")
    subscribe(world.config_path, "catalog", as_json=True)

    answers = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [answer["written"] for answer in answers if "feeds" in answer] == [True, False, True]


@pytest.mark.parametrize(
    ("qualified", "table_id"),
    [
        ("bigquery:p.sales.`a.b`", "a.b"),
        ("bigquery:sharded:p.sales.events_", "events_@BigQueryDateShardedTable"),
    ],
)
def test_an_entry_is_rebuilt_from_its_qualified_name(qualified, table_id):
    body = {
        "entryName": f"{GROUP}/0c2f6a1e-0000-4000-8000-000000000000",
        "fullQualifiedName": qualified,
    }

    assert read_feed_message({}, body) == [entry(table_id)]
