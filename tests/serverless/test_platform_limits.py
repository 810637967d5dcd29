"""The functions stay within the platform's limits, under both readings of each cloud switch."""

import json
import logging
import random

import pytest

from catalog_sandbox.cloud.switches import Switches
from catalog_sync.assemble import load_config
from catalog_sync.cli.feed import subscribe
from catalog_sync.engine.pending import Pending
from catalog_sync.runtime.logs import JsonLines
from catalog_sync.serverless import events, runs
from catalog_sync.serverless.capacity import QUEUE_CONCURRENCY_VARIABLE
from catalog_sync.serverless.tasks import Resend
from tests.estates import generated, job, scenario, table


@pytest.mark.parametrize("switch", Switches.model_fields)
def test_a_run_and_an_event_under_the_other_reading_of_each_switch(deploy, switch):
    deployment = deploy(scenario()).serve("crawl", "work", "sync_entity")
    world = deployment.world
    world.switch("cloud", **{switch: not Switches.model_fields[switch].default})

    run = deployment.trigger()
    world.switch("cloud", paused=False)
    deployment.settle()
    subscribe(world.config_path, "catalog", as_json=True)
    with world.tables() as tables:
        tables["new"] = table("id")
    deployment.settle()

    assert deployment.result(run).outcome == "ok"
    assert {"gcp>p>sales>orders", "gcp>p>sales>new"} <= world.steward.assets().keys()
    world.assert_settled()


@pytest.mark.parametrize(("value_count", "value_bytes"), [(30, 400_000), (1, 12_000_000)])
def test_more_state_than_one_commit_holds_is_written_and_deleted(deploy, value_count, value_bytes):
    store = deploy(scenario()).cloud.ports.store
    values = {f"key{n}": random.Random(n).randbytes(value_bytes) for n in range(value_count)}

    store.put("ledger", values)
    assert store.get("ledger", list(values)) == values
    store.put("ledger", dict.fromkeys(values))

    assert [*store.scan("ledger", "a", "z"), *store.scan("parts", "0", "z")] == []


def test_long_entity_names_are_split_into_events_that_eventarc_delivers(deploy):
    deployment = deploy(scenario()).serve("sync_entity")
    pending = Pending(deployment.cloud.ports.store, "catalog")
    pending.add([f"{n}{'x' * 7000}" for n in range(100)], 1, 0)

    events.resend(load_config(deployment.world.config_path).job("catalog"), Resend("catalog", 60))
    deployment.settle()

    assert deployment.world.control("GET", "/deliveries")["dropped"] == []
    assert pending.by_attempts(float("inf")) == {}


def test_an_oversized_log_entry_keeps_the_fields_that_alerts_match(capsys):
    fields = {"event": "run_finished", "outcome": "ok", "read": ["project/location"] * 20_000}

    JsonLines().emit(logging.makeLogRecord({"msg": "\x01" * 100_000, "fields": fields}))

    line = capsys.readouterr().out
    entry = json.loads(line)
    assert len(line.encode()) < 256 * 1024
    assert (entry["event"], entry["outcome"]) == ("run_finished", "ok")
    assert entry["omitted_fields"] == ["read"]


def test_shards_share_the_quota_by_the_queues_concurrency(deploy, monkeypatch):
    monkeypatch.setenv(QUEUE_CONCURRENCY_VARIABLE, "2")
    quota_shares, open_run = set(), runs.open_run

    def record_share(job, ports, order, quota_share):
        quota_shares.add(quota_share)
        return open_run(job, ports, order, quota_share)

    monkeypatch.setattr(runs, "open_run", record_share)
    estate = scenario(a=generated(14, 3), jobs={"catalog": job(shard_size=60)})

    assert deploy(estate).serve("crawl", "work").run().outcome == "ok"
    assert quota_shares == {1, 0.5}
