"""Pasted URLs, and what `check` and a run say about permissions and assignments."""

import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from catalog_sandbox.collibra.switches import GLOBAL_PERMISSIONS, RESOURCE_PERMISSIONS
from catalog_sync.systems.collibra.urls import InstanceUrl
from tests import warehouse
from tests.estates import MISSING, OTHER, SALES, SYSTEM, job, lake, scenario
from tests.stories import Pipelines

HOST = "https://example.collibra.com"


def join_messages(findings):
    return "\n".join(f"{finding['message']} {finding['samples']}" for finding in findings)


@pytest.mark.parametrize("prefix", ["", "/collibra", "/apps/dgc", "/rest/collibra"])
@pytest.mark.parametrize(
    "suffix",
    [
        *("", "/", "/rest", "/rest/2.0", "/rest/2.0/", "/rest/2.0/assets?limit=1", " \n"),
        *("/rest/oauth/v2/token", "/graphql/knowledgeGraph/v1", "/docs/index.html#/rest"),
        *(f"/asset/{SYSTEM}?tabbar=Overview", f"/domain/{SALES}", "/apps/", "/signin?next=/"),
    ],
)
def test_a_pasted_url_is_reduced_to_the_instance(prefix, suffix):
    assert TypeAdapter(InstanceUrl).validate_python(HOST + prefix + suffix) == HOST + prefix


def test_a_url_that_ends_in_the_api_path_works(start):
    world = start(scenario())
    with world.config() as config:
        config["connections"]["collibra"]["url"] += "/rest/2.0"

    world.sync()

    assert "gcp>p>sales>orders" in world.steward.assets()


@pytest.mark.slow
@pytest.mark.parametrize("uses_password", [False, True])
def test_an_unknown_path_in_the_url_is_named(start, run_check, uses_password):
    world = start(scenario())
    with world.config() as config:
        connection = config["connections"]["collibra"]
        connection["url"] += "/some/page"
        if uses_password:
            del connection["client_id"], connection["client_secret"]
            connection |= world.sandbox.collibra.basic_credentials()

    assert "should end before `/some/page`" in join_messages(run_check(world)["problems"])


def test_the_docs_name_each_permission_of_the_sandboxs_user():
    page = (Path(__file__).parents[3] / "docs/collibra.md").read_text()

    assert [p for p in GLOBAL_PERMISSIONS | RESOURCE_PERMISSIONS if f"`{p}`" not in page] == []


@pytest.mark.slow
def test_check_names_each_missing_permission(start, run_check):
    estate = Pipelines().scenario()
    estate["jobs"]["pipelines"]["target"]["owner_role"] = "Owner"
    world = start(estate)
    assert run_check(world)["problems"] == []
    world.switch("collibra", global_permissions=[], resource_permissions=[])

    report = run_check(world)

    named = set(re.findall(r"[A-Z_]{7,}", join_messages(report["problems"])))
    assert named == (GLOBAL_PERMISSIONS | RESOURCE_PERMISSIONS) - {"VIEW_PERMISSIONS_VIEW_ALL"}
    assert "VIEW_PERMISSIONS_VIEW_ALL" in join_messages(report["notices"])


@pytest.mark.slow
def test_a_deletion_without_classify_names_it_and_keeps_the_asset(start):
    world = start(scenario())
    world.switch("collibra", global_permissions=sorted(GLOBAL_PERMISSIONS - {"CLASSIFY"}))
    world.sync()
    with world.tables() as tables:
        del tables["customers"]
    world.sync()
    world.wait(days=8)

    result = world.run()

    assert "CLASSIFY" in " ".join(finding.message for finding in result.problems)
    assert "gcp>p>sales>customers" in world.steward.with_status(MISSING)


@pytest.mark.slow
def test_a_classification_mapping_needs_classify(start, run_check):
    mapping = {"from": "classification", "name": "Email", "tag": "gov.tags.data_class"}
    columns = {"EMAIL": {"classifications": {"Email": "ACCEPTED"}}}
    world = start(warehouse.Warehouse(mapping).table(columns=columns).done())
    world.sync(warehouse.JOB)
    before = warehouse.in_snowflake(world)
    world.switch("collibra", global_permissions=["CATALOG"])

    assert "CLASSIFY" in join_messages(run_check(world)["problems"])
    assert "CLASSIFY" in world.run(warehouse.JOB).problems[0].message
    assert warehouse.in_snowflake(world) == before


@pytest.mark.slow
def test_check_lists_each_relation_that_a_page_hides(start, run_check):
    world = start(scenario(lake(), jobs={"lakes": job("dataplex-lakes")}))

    (notice,) = (n for n in run_check(world)["notices"] if n["code"] == "assignments")

    assert "TechnologyAssetGroupsTechnologyAsset" in notice["message"]
    assert notice["samples"] == ["GCP Project"]


@pytest.mark.slow
def test_dags_need_a_mapping_domain_where_domains_have_types(start, run_check):
    estate = Pipelines().scenario()
    systems, _, other = estate["collibra"]["domains"]
    systems["type"], other["type"] = "Physical Data Dictionary", "Mapping Domain"
    world = start(estate)
    (problem,) = run_check(world)["problems"]
    assert (problem["samples"], "dag_domain" in problem["message"]) == (
        ["Mapping Specification"],
        True,
    )
    assert "not allowed" in world.run("pipelines").problems[0].message
    with world.job("pipelines") as settings:
        settings["target"]["dag_domain"] = OTHER

    report = run_check(world)

    assert (report["problems"], "hidden" in join_messages(report["notices"])) == ([], False)
    world.sync("pipelines")
    assert world.steward.assets()["gcp>airflow(airflow)>load"].domain == OTHER
