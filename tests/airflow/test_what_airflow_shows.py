"""Facts that a crawler has to allow for, each shown on real Airflow and on the stand-in."""

import pytest

from tests.airflow.client import Client
from tests.airflow.estate import CRM, LANDING, PASSWORD, RATES


@pytest.fixture
def client(airflow):
    return Client(airflow.version, airflow.connection)


def dag_ids(rows):
    return {row["dag_id"] for row in rows}


def test_the_list_has_paused_dags_but_neither_stale_nor_broken_ones(airflow, client):
    expected = airflow.estate["dags"].keys() - {"stale_export", "broken_export", "abandoned_export"}
    assert dag_ids(client.rows("dags")) == expected
    assert len(expected) > 100


def test_only_the_list_of_errors_tells_a_broken_file_from_a_deleted_one(client):
    assert client.get("/dags/broken_export").json()["has_import_errors"]
    assert not client.get("/dags/stale_export").json()["has_import_errors"]
    assert client.get("/dags/abandoned_export").json()["has_import_errors"]
    [error] = client.get("/importErrors").json()["import_errors"]
    assert error["filename"].endswith("broken_export.py")


def test_airflow_3_forgets_what_a_broken_dag_writes(airflow, client):
    writers = [task for row in client.rows(client.assets) for task in row["producing_tasks"]]
    assert ("broken_export" in dag_ids(writers)) == (airflow.version == 2)


def test_a_password_leaves_the_uri_but_stays_in_the_name(airflow, client):
    [row] = client.rows(client.assets, uri_pattern="crm.example.com:5432")
    assert PASSWORD not in row["uri"]
    assert row.get("name") == (CRM if airflow.version == 3 else None)


def test_a_password_stays_wherever_airflow_does_not_recognise_a_login(client):
    rows = client.rows(client.assets, uri_pattern=PASSWORD)
    schemes = {row["uri"].partition(":")[0] for row in rows}
    assert schemes == {"https", "jdbc", "mysql", "oracle", "postgres", "x-ledger"}


def test_airflow_2_knows_no_inlets(airflow, client):
    assert bool(client.rows(client.assets, uri_pattern=RATES)) == (airflow.version == 3)


def test_airflow_3_hides_a_second_spelling_as_inactive(airflow, client):
    [row] = client.rows(client.assets, uri_pattern=LANDING)
    if airflow.version == 2:
        assert dag_ids(row["consuming_dags"]) == {"trailing_slash"}
    else:
        assert not row["scheduled_dags"]
        _first, second = client.rows("assets", uri_pattern=LANDING, only_active="false")
        assert dag_ids(second["scheduled_dags"]) == {"trailing_slash"}
