"""The commands, each run as a process of its own."""

import json
import subprocess
import sys
import time

import pytest

from tests.estates import MISSING, dataset, scenario, table
from tests.reference_data import SAMPLES_DIRECTORY

PROGRAM = [sys.executable, "-m", "catalog_sync"]
SAMPLE = SAMPLES_DIRECTORY / "scenario.yaml"
PROMISED = {"run", "job", "outcome", "created", "updated", "removed", "held", "conflicts"}
PROMISED |= {"out_of_scope", "calls", "problems", "notices"}


def as_json(process, status=0):
    assert process.returncode == status, process.stderr
    return json.loads(process.stdout)


def test_plan_shows_before_and_after_and_writes_nothing(start):
    world = start(scenario())
    first = as_json(world.cli("plan", "catalog", "--json"))
    assert (first["created"], len(first["changes"]), world.writes()) == (8, 8, 0)
    assert not [*world.folder.glob("state/*/[jms]*/*")]

    assert as_json(world.cli("run", "catalog", "--json")).keys() >= PROMISED
    with world.tables() as tables:
        tables["orders"]["description"] = "[bold]\x1b[2J new"
    world.control("DELETE", "/calls")

    (change,) = as_json(world.cli("plan", "catalog", "--json"))["changes"]
    shown = world.cli("plan", "catalog").stdout

    assert change == {
        "action": "update",
        "name": "p>sales>orders",
        "reason": "changed in the source",
        "fields": [
            {
                "field": "Description from source system",
                "before": "One row per order",
                "after": "[bold]\x1b[2J new",
            }
        ],
    }
    assert r"[bold]\x1b[2J" in shown
    assert "\x1b" not in shown
    assert world.writes() == 0


def test_approve_shows_its_plan_and_asks(start):
    world = start(scenario(sales=dataset(orders=table())))
    world.sync()
    with world.tables() as tables:
        tables.clear()
    assert as_json(world.cli("run", "catalog", "--json"), 3)["outcome"] == "held"

    unanswered = world.cli("approve", "catalog")
    assert (unanswered.returncode, world.steward.with_status(MISSING)) == (2, set())
    assert "retire" in unanswered.stdout
    assert as_json(world.cli("approve", "catalog", "--json", answer="y\n"))["removed"] == 1


def test_crawl_then_adopt(start):
    world = start(scenario(assets=[{"name": "gcp>p", "type": "Database", "domain": "Systems"}]))
    snapshot = as_json(world.cli("crawl", "catalog", "--json"))["snapshot"]

    assert (
        as_json(world.cli("run", "catalog", "--snapshot", snapshot, "--json"), 3)["conflicts"] == 1
    )
    assert as_json(world.cli("adopt", "catalog", "--yes", "--json"))["updated"] == 1


def test_wrong_input_is_exit_2_with_a_message(start):
    world = start(scenario())
    with world.job() as catalog:
        catalog["target"]["system"] = "99999999-0000-4000-8000-000000000000"

    process = world.cli("run", "catalog", "--json")

    assert "Collibra has no asset" in as_json(process, 2)["problems"][0]["message"]
    assert "catalog-sync.yaml:" in process.stderr
    assert "Traceback" not in process.stderr


def test_a_failure_is_exit_1_with_the_last_debug_lines_and_no_secret(start):
    world = start(scenario())
    with world.config() as config:
        config["connections"]["collibra"]["client_secret"] = "wrong-secret"

    process = world.cli("run", "catalog")

    assert process.returncode == 1
    assert "Check client_id and client_secret" in " ".join(process.stdout.split())
    assert "POST /rest/oauth/v2/token" in process.stderr
    assert "wrong-secret" not in process.stdout + process.stderr


def test_the_demo_tells_a_true_story():
    story = as_json(subprocess.run([*PROGRAM, "demo", "--json"], capture_output=True, text=True))

    claims = [true for chapter in story["chapters"] for true in chapter["claims"].values()]
    assert len(claims) >= 7
    assert all(claims)


def test_help_imports_no_client():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True, text=True
    )

    assert "approve" in imports.stdout
    assert "google" not in imports.stderr


@pytest.mark.reference_data
def test_the_sandbox_command_serves_the_sample_scenario(tmp_path):
    with subprocess.Popen([*PROGRAM, "sandbox", SAMPLE, "--dir", tmp_path]) as sandbox:
        try:
            while not (tmp_path / "endpoints.json").exists():
                assert sandbox.poll() is None
                time.sleep(0.05)
            runs = [
                subprocess.run([*PROGRAM, "run", job, "--json"], cwd=tmp_path, capture_output=True)
                for job in ("catalog", "lakes")
            ]
        finally:
            sandbox.terminate()

    assert [as_json(run)["created"] for run in runs] == [12, 6]
    assert sandbox.returncode == 0
