"""`check` passes with exactly the roles that the docs ask for, and finds unusable locations."""

import json

import pytest

from catalog_sync.cli.check import check_jobs
from tests.estates import NOTE, dataset, job, lake, scenario, table


@pytest.fixture
def list_problems(capsys):
    def run_check(world):
        check_jobs(world.config_path, None, offline=False, as_json=True)
        return [problem["message"] for problem in json.loads(capsys.readouterr().out)["problems"]]

    return run_check


@pytest.mark.parametrize("source", ["dataplex-lakes", "dataplex-catalog"])
@pytest.mark.parametrize(
    "properties",
    [
        None,
        {"tables": {"label.team": NOTE}},
        {"tables": {"aspect.own.note": NOTE}},
        {"columns": {"policy_tags": NOTE}},
    ],
)
def test_the_documented_roles_suffice_for_check_and_run(start, list_problems, source, properties):
    project = {**lake("sales"), "taxonomies": {"pii": {"location": "eu", "tags": {"id": "Id"}}}}
    orders = table({"name": "id", "policy_tags": ["pii/id"]})
    jobs = {"catalog": job(source, properties=properties)}
    world = start(scenario(project, jobs=jobs, sales=dataset(orders=orders)))

    assert list_problems(world) == []
    world.sync()
    assert "gcp>p>sales>orders>id(column)" in world.steward.assets()


@pytest.mark.parametrize("source", ["dataplex-lakes", "dataplex-catalog"])
def test_a_configured_location_that_is_not_served_is_named(start, list_problems, source):
    settings = job(source)
    settings["source"]["locations"] = ["eu", "nam5"]

    [problem] = list_problems(start(scenario(jobs={"catalog": settings})))

    assert "nam5" in problem


@pytest.mark.parametrize(
    ("bucket", "withheld", "verdict"),
    [("bulk", [], "passed"), ("bulk", ["storage.objects.get"], "warning"), ("typo", [], "failed")],
)
def test_the_grant_on_the_import_prefix_suffices(start, capsys, bucket, withheld, verdict):
    jobs = {"governance": {"source": {"type": "datahub"}, "target": {"type": "dataplex"}}}
    world = start(scenario({"buckets": {"bulk": {"location": "eu"}}}, jobs=jobs))
    world.switch("google", withheld_permissions=withheld)
    with world.config() as config:
        config["connections"]["dataplex"]["bucket"] = bucket

    check_jobs(world.config_path, None, offline=False, as_json=True)

    checks = json.loads(capsys.readouterr().out)["checks"]
    assert [check["verdict"] for check in checks if check["name"] == "Bucket"] == [verdict]
