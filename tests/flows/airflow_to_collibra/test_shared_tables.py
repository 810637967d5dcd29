"""Tables that a Dataplex job, JDBC ingestion or another Airflow job also has."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.airflow.pipelines import JOB, airflow_job, edited, ids, lineage, retired, with_dags
from tests.estates import jdbc, scenario

URI, ORDERS = "bigquery://p/sales/orders", "p>sales>orders"
LOAD = {"load": {"outlets": [URI]}}


def with_dataplex():
    content = scenario()
    content["jobs"]["catalog"]["source"]["locations"] = ["eu"]  # or it tries every region
    return content


def assert_both_settled(world):
    for job in ("catalog", JOB):
        world.assert_settled(job)


def stop_naming(world):
    with edited(world) as airflow:
        airflow["dags"]["load"] = {}


def test_job_order_does_not_matter(start):
    states = []
    for order in (("catalog", JOB), (JOB, "catalog"), None):
        extra = {URI: {"extra": {"columns": ["ID", "legacy"]}}}
        world = start(with_dags(LOAD, base=with_dataplex(), assets=extra))
        with ThreadPoolExecutor(1 if order else 2) as pool:
            list(pool.map(world.sync, order or (JOB, "catalog")))
        assert lineage(world) == {"load": ([], [ORDERS])}
        assert_both_settled(world)
        states.append(world.steward.assets())
        del states[-1]["gcp>airflow(airflow)>load"].attributes["URL"]
        states[-1]["gcp>airflow(airflow)>load"].attributes.pop("Description", None)  # has the URL

        stop_naming(world)
        world.sync(JOB)
        assert (lineage(world), retired(world)) == ({}, set())
        assert_both_settled(world)
    assert states[0] == states[1] == states[2]


def test_a_dropped_table_is_kept_while_a_dag_names_it(start):
    world = start(with_dags(LOAD, base=with_dataplex()))
    world.sync(JOB)
    assert f"gcp>{ORDERS}>total(column)" in ids(world)
    world.sync()
    with world.tables() as tables:
        del tables["orders"]
    for _ in range(2):
        world.sync()
        assert ORDERS in retired(world)
        assert_both_settled(world)
        world.wait(days=8)
    assert lineage(world) == {"load": ([], [ORDERS])}

    stop_naming(world)
    world.sync(JOB)
    world.sync()
    assert f"gcp>{ORDERS}" not in ids(world)
    assert_both_settled(world)


def test_the_dataplex_job_brings_back_what_the_airflow_job_retired(start):
    world = start(with_dags(LOAD, base=with_dataplex()))
    world.sync(JOB)
    stop_naming(world)
    world.sync(JOB)
    assert ORDERS in retired(world)

    world.sync()
    world.wait(days=8)

    assert retired(world) == set()
    assert_both_settled(world)


def test_columns_come_from_extra_until_the_catalog_has_the_table(start):
    uri = "bigquery://p/sales/later"
    extra = {uri: {"extra": {"columns": ["guess"]}}}
    world = start(with_dags({"load": {"outlets": [uri]}}, base=with_dataplex(), assets=extra))
    world.sync(JOB)
    assert "dataplex" not in world.assert_settled(JOB).calls
    with world.tables() as tables:
        tables["later"] = {"columns": [{"name": "id"}]}
    world.wait(days=7)

    world.fault("dataplex", status=403)
    world.assert_settled(JOB)
    world.heal()
    assert world.sync(JOB).created == 1
    assert retired(world) == {"p>sales>later>guess(column)"}


def test_a_tag_filter_also_leaves_out_a_table_whose_columns_are_cached(start):
    dags = {"load": {"outlets": [URI], "tags": ["x"]}, "other": {}}
    world = start(with_dags(dags, base=with_dataplex()))
    world.sync(JOB)
    with world.job(JOB) as job:
        job["source"]["exclude_tags"] = ["x"]

    assert world.assert_settled(JOB).out_of_scope == 6


@pytest.mark.parametrize("uri", [URI, "postgres://db.example.com/p/sales/orders"])
def test_a_jdbc_table_is_linked_and_neither_copied_nor_retired(start, uri):
    world = start(with_dags({"load": {"outlets": [uri]}}, base=scenario(assets=jdbc())))
    linked = {"load": ([], [f"bq>{ORDERS}"])}

    assert (world.sync(JOB).created, lineage(world)) == (1, linked)
    world.assert_settled(JOB)
    world.steward.change(f"bq>{ORDERS}", displayName="All orders")
    world.assert_settled(JOB)

    stop_naming(world)
    world.sync(JOB)
    assert (lineage(world), retired(world)) == ({}, set())


def test_a_table_passes_to_the_airflow_job_whose_dags_still_name_it(start):
    dags = {"load": {"outlets": ["s3://b/t"]}, "report": {"schedule": ["s3://b/t"]}}
    content = with_dags(dags, job=airflow_job(filters={"exclude": ["report"]}))
    content["jobs"]["reports"] = airflow_job(filters={"exclude": ["load"]})
    world = start(content)
    world.sync(JOB)
    assert world.sync("reports").created == 1

    with edited(world) as airflow:
        del airflow["dags"]["report"]
    stop_naming(world)
    world.sync(JOB)
    with edited(world) as airflow:
        airflow["dags"]["report"] = dags["report"]
    world.sync("reports")

    assert retired(world) == set()
    world.wait(days=8)
    for job in (JOB, "reports"):
        world.assert_settled(job)
