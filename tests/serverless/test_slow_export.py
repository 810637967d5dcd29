"""An export that outlasts a task is polled by later tasks of the same run."""

import threading
from collections import Counter

import pytest

from catalog_sandbox.google.entry_export import EntryExport
from catalog_sync.engine.context import Mode
from catalog_sync.systems.dataplex import export_job
from tests.deployment import until
from tests.estates import SOURCE_DESCRIPTION, generated, scenario, table
from tests.world import codes

SCENARIO = scenario({"buckets": {"bulk": {"location": "eu"}}}, sales=generated(6))


@pytest.fixture
def export_may_end(monkeypatch):
    """Export jobs stay RUNNING until this event is set."""
    event, list_files = threading.Event(), EntryExport.files

    def list_files_later(*arguments):
        event.wait(60)
        return list_files(*arguments)

    monkeypatch.setattr(EntryExport, "files", list_files_later)
    yield event
    event.set()


def enable_exports(world):
    """Returns a counter of the calls to the stand-ins, by name."""
    with world.config() as config:
        config["connections"]["dataplex"] |= {"bucket": "bulk", "export_above": 3}
        config["jobs"]["catalog"]["source"]["locations"] = ["eu"]
        if "cloud" in config:
            config["cloud"]["task_time"] = "0s"
    calls = Counter()
    world.sandbox.before_call(lambda _, call: calls.update([call]))
    return calls


def test_later_tasks_poll_the_same_job_without_listing_again(deploy, export_may_end):
    deployment = deploy(SCENARIO)
    world, calls = deployment.world, enable_exports(deployment.world)
    run = deployment.serve("crawl", "work").trigger()

    until(lambda: calls["GetMetadataJob"] >= 4)  # with no task time, each task polls once
    assert (calls["ListEntryGroups"], deployment.result(run)) == (1, None)
    with world.tables() as tables:
        tables["late"] = table("id", description="Newer than the export")
    export_may_end.set()
    result = until(lambda: deployment.result(run))

    assert (result.outcome, result.notices) == ("ok", [])
    assert (calls["CreateMetadataJob"], calls["CancelMetadataJob"], calls["GetEntry"]) == (1, 0, 1)
    assets = world.steward.assets()
    assert assets["gcp>p>sales>late"].attributes[SOURCE_DESCRIPTION] == "Newer than the export"
    assert sum(name.endswith("(column)") for name in assets) == 7
    assert world.sandbox.storage.bucket("bulk").objects() == {}


def test_a_later_task_that_cannot_poll_fetches_instead_of_exporting_again(deploy, export_may_end):
    deployment = deploy(SCENARIO)
    calls = enable_exports(deployment.world)
    deployment.world.fault("dataplex", "GetMetadataJob", status=403, after=2)

    result = deployment.serve("crawl", "work").run()

    assert (result.outcome, codes(result.notices)) == ("ok", ["export-failed"])
    assert (calls["CreateMetadataJob"], calls["CancelMetadataJob"], calls["GetEntry"]) == (1, 1, 6)


def test_a_run_on_the_command_line_stops_waiting_before_job_timeout(start, monkeypatch):
    monkeypatch.setattr(export_job, "FOREGROUND_TIMEOUT", 0.05)
    world = start(SCENARIO)
    calls = enable_exports(world)
    world.switch("google", export_seconds=3600)

    assert codes(world.sync(mode=Mode.CRAWL).notices) == ["export-failed"]
    assert (calls["CancelMetadataJob"], calls["GetEntry"]) == (1, 6)
