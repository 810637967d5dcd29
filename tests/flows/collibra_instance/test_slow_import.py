"""A Collibra import job that outlasts the task that started it."""

import pytest

from tests.estates import scenario
from tests.governance import calls_to

pytestmark = pytest.mark.slow


@pytest.fixture
def deployment(deploy, monkeypatch):
    monkeypatch.setattr("catalog_sync.systems.collibra.imports.HANDOVER_SECONDS", 0)
    deployment = deploy(scenario())
    with deployment.world.config() as config:
        config["cloud"]["task_time"] = "0s"
    return deployment


def test_later_tasks_poll_the_job_and_nothing_is_imported_twice(deployment):
    world = deployment.world
    world.switch("collibra", import_seconds=1)
    imports, polls = calls_to(world, "/import/json-job"), calls_to(world, "/rest/jobs/v1/jobs/")

    result = deployment.serve("crawl", "work").run()

    assert (result.outcome, result.created, len(world.steward.assets())) == ("ok", 8, 8)
    assert len(imports) == 2  # the containers, and then the tables with their columns
    assert len(imports) < len(polls) <= world.control("GET", "/usage")["tasks"]["created"]


def test_a_stuck_job_ends_the_run_after_import_timeout(deployment):
    world = deployment.world
    world.switch("collibra", import_seconds=600)
    with world.config() as config:
        config["connections"]["collibra"]["import_timeout"] = "1s"

    result = deployment.serve("crawl", "work").run()

    assert "import_timeout" in " ".join(problem.message for problem in result.problems)
