"""Ctrl-C ends a command that waits, and the next run completes the work."""

import signal
import subprocess
import sys
import threading

import pytest

from tests.estates import generated, scenario

PATIENCE = 60  # far less than the waits below
# A shell has its background jobs ignore Ctrl-C, and the tests may be one.
PROGRAM = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("catalog_sync", run_name="__main__")
"""


def interrupt_at(world, call, number, *command):
    """Gives the calls that were made."""
    calls, reached = [], threading.Event()

    def watch(_, seen):
        calls.append(seen)
        if calls.count(call) >= number:
            reached.set()

    world.sandbox.before_call(watch)
    line = [sys.executable, "-c", PROGRAM, *command, "--config", world.config_path]
    with subprocess.Popen(
        line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert reached.wait(PATIENCE)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    return [*calls]


@pytest.mark.parametrize("command", ["crawl", "plan", "run"])
def test_a_wait_for_quota_ends(start, command):
    world = start(scenario(sales=generated(60)))
    with world.job() as catalog:
        catalog["source"]["locations"] = ["eu"]
    with world.config() as config:
        config["connections"]["dataplex"]["quotas"] = {"entry_reads": 20, "window": "1h"}

    calls = interrupt_at(world, "GetEntry", 10, command, "catalog")

    assert calls.count("GetEntry") < 20
    with world.config() as config:
        config["connections"]["dataplex"]["quotas"] = {"entry_reads": 0}
    world.sync()
    assert len(world.steward.assets()) == 2 + 2 * 60


def test_an_export_is_cancelled(start):
    content = scenario({"buckets": {"bulk": {"location": "eu"}}}, sales=generated(6))
    world = start(content)
    world.switch("google", export_seconds=3600)
    with world.config() as config:
        config["connections"]["dataplex"] |= {"bucket": "gs://bulk", "export_above": 3}

    assert "CancelMetadataJob" in interrupt_at(world, "GetMetadataJob", 1, "plan", "catalog")
