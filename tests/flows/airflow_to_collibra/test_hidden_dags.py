"""A DAG that leaves Airflow's list is retired only if Airflow confirms that it is deleted."""

import pytest

from catalog_sync.engine.rules import OutOfScope
from tests.airflow.pipelines import JOB, edited, lineage, retired, with_dags
from tests.world import codes

DAGS = {
    "open": {"outlets": ["s3://b/in"]},
    "private": {"schedule": ["s3://b/in"], "outlets": ["gs://c/out"]},
}


@pytest.mark.parametrize("version", [3, pytest.param(2, marks=pytest.mark.slow)])
def test_a_dag_that_answers_403_is_kept_with_its_tables(start, version):
    world = start(with_dags(DAGS, version=version))
    world.sync(JOB)
    before = world.steward.assets()

    world.switch("airflow", unreadable_dags=["private"])
    for _ in range(2):
        notices = world.assert_settled(JOB).notices
        assert [(notice.code, notice.samples) for notice in notices] == [("hidden", ["private"])]
        world.wait(days=8)
    world.sync(JOB, out_of_scope=OutOfScope.PRUNE)
    assert world.steward.assets() == before

    world.switch("airflow", unreadable_dags=[])
    with edited(world) as airflow:
        del airflow["dags"]["private"]
    assert codes(world.sync(JOB).notices) == []
    assert retired(world) == {"airflow(airflow)>private", "gs://", "gs://>c", "gs://>c>out"}


@pytest.mark.slow
def test_a_hidden_dag_is_kept_after_the_state_store_is_lost(start):
    world = start(with_dags(DAGS))
    world.sync(JOB)
    before = lineage(world)
    world.lose(journal=False)
    world.switch("airflow", unreadable_dags=["private"])

    world.sync(JOB)

    assert (retired(world), lineage(world)) == (set(), before)


@pytest.mark.slow
def test_a_disappearance_that_cannot_be_confirmed_removes_nothing(start):
    world = start(with_dags(DAGS))
    world.sync(JOB)
    with edited(world) as airflow:
        del airflow["dags"]["private"]
    world.fault("airflow", "/dags/private", status=500)

    assert (world.run(JOB).outcome, world.writes()) == ("failed", 0)
