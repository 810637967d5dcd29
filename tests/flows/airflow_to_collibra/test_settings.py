"""Filters, domains, types, properties and owners."""

import pytest

from catalog_sync.errors import ConfigError
from tests.airflow.pipelines import (
    DAGS,
    JOB,
    airflow_job,
    as_planned,
    edited,
    ids,
    lineage,
    with_dags,
)
from tests.collibra_specs import check_exchange
from tests.estates import NOTE, OTHER, RICH, SALES, SOURCE_DESCRIPTION, SYSTEMS
from tests.world import codes

TWO = {
    "sales_load": {"tags": ["sales"], "outlets": ["s3://b/sales"]},
    "hr_load": {"tags": ["hr"], "schedule": ["s3://b/sales"], "outlets": ["gs://c/hr"]},
}
SALES_ONLY = {"gcp", f"{DAGS}sales_load", "gcp>s3://", "gcp>s3://>b", "gcp>s3://>b>sales"}


@pytest.mark.parametrize(
    "narrow",
    [
        airflow_job({"tags": "sales"}),
        airflow_job({"exclude_tags": ["hr"]}),
        airflow_job(filters={"include": {"sales_*": "default"}}),
        airflow_job(filters={"exclude": ["hr_*"]}),
    ],
)
def test_a_filter_selects_dags_with_their_tables_and_never_removes(start, narrow):
    world = start(with_dags(TWO, job=narrow))
    world.sync(JOB)
    assert ids(world).keys() == SALES_ONLY

    with world.config() as config:
        config["jobs"][JOB] = airflow_job()
    assert world.sync(JOB).created == 4

    with world.config() as config:
        config["jobs"][JOB] = narrow
    assert world.assert_settled(JOB).out_of_scope == 4
    with edited(world) as airflow:
        del airflow["dags"]["hr_load"]
    assert world.assert_settled(JOB).out_of_scope == 4


def test_tags_that_no_dag_has_are_a_problem(start):
    world = start(with_dags(TWO, job=airflow_job({"tags": ["Sales"]})))

    assert codes(world.run(JOB).problems) == ["include-matches-nothing"]


def test_a_table_goes_to_its_writers_domain_and_shared_parents_to_the_systems(start):
    rules = {"include": {"sales_*": SALES, "hr_*": OTHER}}
    world = start(with_dags(TWO, job=airflow_job(filters=rules)))
    world.sync(JOB)

    domains = {name: asset.domain for name, asset in world.steward.assets().items()}
    assert domains == dict.fromkeys(domains, SYSTEMS) | {
        f"{DAGS}sales_load": SALES,
        "gcp>s3://>b>sales": SALES,
        f"{DAGS}hr_load": OTHER,
        "gcp>gs://>c>hr": OTHER,
    }


def test_a_type_a_domain_and_attributes_of_ones_own(start):
    content = with_dags({"a": {"owners": ["<b>"], "schedule": "@daily", "outlets": ["s3://b/t"]}})
    content["collibra"]["asset_types"] = [{"name": "DAG", "parent": "MappingSpecification"}]
    world = start(content)
    world.sync(JOB)
    with world.job(JOB) as job:
        properties = {"dags": {"schedule": NOTE, "owners": RICH}}
        job["target"].update(dag_type="DAG", dag_domain=OTHER, properties=properties)

    assert as_planned(world).updated == 1

    dag = world.steward.assets()[f"{DAGS}a"]
    assert (dag.type, dag.domain, lineage(world)) == ("DAG", OTHER, {"a": ([], ["s3://>b>t"])})
    values = [dag.attributes[name] for name in (SOURCE_DESCRIPTION, "Note")]
    assert values == ["Paused: false", "0 0 * * *"]
    assert "&lt;b&gt;" in dag.attributes["Rich"]
    world.assert_settled(JOB)


def test_wrong_settings_are_told_together_before_any_write(start):
    target = {"dag_type": "Database", "dag_domain": NOTE, "owner_role": "Onwer"}
    world = start(with_dags(TWO, job=airflow_job(target=target)))

    with pytest.raises(ConfigError) as refusal:
        world.run(JOB)

    causes = ("a Database can have no source", "no role `Onwer`", f"no domain {NOTE}")
    assert all(cause in text for cause, text in zip(causes, refusal.value.mistakes, strict=True))
    assert world.writes() == 0


@pytest.fixture
def owned(start):
    dags = {"a": {"owners": ["Ann", "bob@example.com", "team", "nobody"], "outlets": ["s3://b/t"]}}
    job = airflow_job(target={"owner_role": "Owner"}, removals={"delete_after": "0s"})
    content = with_dags(dags | {"b": {"owners": ["ann"]}}, job=job)
    content["collibra"]["groups"] = [{"name": "team"}]
    content["collibra"]["users"] = [{"name": "ann"}, {"name": "b1", "email": "bob@example.com"}]
    return start(content)


def people(world):
    steward = world.steward
    users = {row["id"]: row["userName"] for row in steward.everything("/users")}
    return users | {row["id"]: row["name"] for row in steward.everything("/userGroups")}


def owners(world, dag):
    query = {"resourceIds": world.steward.id(DAGS + dag), "includeInherited": "false"}
    rows = world.steward.call("GET", "/responsibilities", params=query)["results"]
    return sorted(people(world)[row["owner"]["id"]] for row in rows)


def test_owners_become_responsibilities_and_peoples_own_stay(owned):
    owned.fault("collibra", "responsibilities/bulk", kind="lost_answer", times=1)
    owned.sync(JOB)
    assert (owners(owned, "a"), owners(owned, "b")) == (["ann", "b1", "team"], ["ann"])
    (team,) = (its_id for its_id, name in people(owned).items() if name == "team")
    grant = {"resourceId": owned.steward.id(f"{DAGS}b"), "resourceType": "Asset", "ownerId": team}
    role = "00000000-0000-0000-0000-000000005040"
    owned.steward.call("POST", "/responsibilities", {**grant, "roleId": role})
    owned.assert_settled(JOB)

    with edited(owned) as airflow:
        airflow["dags"]["b"]["owners"] = ["b1"]
    as_planned(owned)
    assert owners(owned, "b") == ["b1", "team"]

    with edited(owned) as airflow:
        airflow["dags"] = {"c": {}}
    owned.sync(JOB)
    assert ids(owned).keys() == {"gcp", f"{DAGS}b", f"{DAGS}c"}


@pytest.mark.reference_data
def test_every_kind_of_request_fits_collibras_specs(owned):
    exchanges = []
    owned.sandbox.record("collibra", lambda *exchange: exchanges.append(exchange))
    owned.sync(JOB)
    with edited(owned) as airflow:
        airflow["dags"] = {"a": {"outlets": ["s3://b/other"]}}
    owned.sync(JOB)

    for request, response in exchanges:
        check_exchange(request, response)
    bulk = {f"/rest/2.0/{name}/bulk" for name in ("assets", "relations", "responsibilities")}
    assert bulk <= {request.path for request, _ in exchanges}
