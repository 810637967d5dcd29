"""An import job that outlasts the task that started it."""

import pytest

from tests.estates import generated
from tests.governance import JOB, PII, Catalog, calls_to, governed, tags
from tests.world import codes

pytestmark = pytest.mark.slow
TABLE_COUNT = 8


@pytest.fixture
def deployment(deploy, monkeypatch):
    monkeypatch.setattr("catalog_sync.systems.dataplex.annotating.target.IMPORT_ABOVE", 5)
    tables = {"project": "p", "dataset": "bulk", "tables": TABLE_COUNT, "prefix": "t"}
    estate = governed(
        {},
        generate=[tables | {"aspects": tags(PII)}],
        bulk=generated(TABLE_COUNT),
        project={"buckets": {"staging": {"location": "eu"}}},
    )
    estate["google"]["switches"] = {"import_seconds": 2}
    deployment = deploy(estate)
    with deployment.world.config() as config:
        config["cloud"]["task_time"] = "0s"
        config["connections"]["dataplex"]["bucket"] = "staging"
    return deployment.serve("crawl", "work")


def get_tags(world):
    return [Catalog(world).aspects(f"bulk.t{index}") for index in range(TABLE_COUNT)]


def test_later_tasks_poll_the_same_job_and_count_its_writes(deployment):
    world = deployment.world
    writes, polls = (
        calls_to(world, "UpdateEntry", "CreateMetadataJob"),
        calls_to(world, "GetMetadataJob"),
    )

    result = deployment.run(JOB)

    assert (result.outcome, result.updated, writes) == ("ok", TABLE_COUNT, ["CreateMetadataJob"])
    assert 1 < len(polls) < world.control("GET", "/usage")["tasks"]["created"]  # one in each task
    assert get_tags(world) == [{"tags": {"PII": "true"}}] * TABLE_COUNT
    assert "items" not in world.sandbox.storage.answer(
        ["GET", "storage", "v1", "b", "staging", "o"], {}
    )


def test_after_a_slow_job_fails_the_entries_are_updated_one_by_one(deployment):
    world = deployment.world
    writes = calls_to(world, "UpdateEntry", "CreateMetadataJob")

    def cancel_job(_, call):
        if call == "GetMetadataJob" and len(polls) == 2:  # in the second task
            client = Catalog(world).client
            (job,) = client.list_metadata_jobs(parent="projects/p/locations/eu")
            client.cancel_metadata_job(name=job.name)

    polls = calls_to(world, "GetMetadataJob")
    world.sandbox.before_call(cancel_job)

    result = deployment.run(JOB)

    assert (result.outcome, result.updated) == ("ok", TABLE_COUNT)
    assert codes(result.notices) == ["import-failed"]
    assert writes == ["CreateMetadataJob"] + ["UpdateEntry"] * TABLE_COUNT
    assert get_tags(world) == [{"tags": {"PII": "true"}}] * TABLE_COUNT
