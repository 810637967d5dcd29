"""The jobs' account holds only the documented roles, and the administrator holds everything."""

from contextlib import ExitStack

import grpc
import pytest
import yaml
from google.api_core import exceptions
from google.cloud.dataplex_v1 import CatalogServiceClient

from tests.catalog_sandbox.driver import ORDERS, driving, google, sales

LAKES_JOB = {"source": {"type": "dataplex-lakes"}}
CATALOG_JOB = {"source": {"type": "dataplex-catalog"}}
ASKED = ["dataplex.lakes.list", "dataplex.locations.list", "dataplex.metadataJobs.create"]
DATASETS = "/bigquery/v2/projects/acme/datasets"


@pytest.fixture
def serve_job(tmp_path):
    """Starts a sandbox for one job. `job_catalog` is a client that calls as the jobs' account."""
    with ExitStack() as stack:

        def serve(job):
            section = sales({"orders": {}})
            section["projects"]["other"] = {"datasets": {"stock": {}}}
            driver = stack.enter_context(driving({"google": section, "jobs": {"a": job}}, tmp_path))
            config = yaml.safe_load(driver.sandbox.config_path.read_text())
            url = config["connections"]["dataplex"]["endpoints"]["dataplex"]
            options = [("grpc.enable_http_proxy", 0)]
            channel = stack.enter_context(grpc.insecure_channel(url[len("http://") :], options))
            transport = CatalogServiceClient.get_transport_class("grpc")(channel=channel)
            driver.job_catalog = CatalogServiceClient(transport=transport)
            return driver

        yield serve


def list_held_permissions(driver, project="acme", headers=None):
    url = driver.url("resource_manager", f"/v3/projects/{project}:testIamPermissions")
    response = driver.http.post(url, json={"permissions": ASKED}, headers=headers)
    return response.json().get("permissions", [])


def test_a_lakes_job_may_not_read_the_catalog_or_bigquery(serve_job):
    driver = serve_job(LAKES_JOB)

    with pytest.raises(exceptions.PermissionDenied, match=r"dataplex\.locations\.list"):
        driver.job_catalog.list_locations({"name": "projects/acme"})
    assert driver.get("bigquery", f"{DATASETS}/sales/tables").status_code == 403
    assert driver.get("bigquery", DATASETS).json() == {"kind": "bigquery#datasetList"}
    assert list_held_permissions(driver) == ["dataplex.lakes.list"]
    assert list_held_permissions(driver, "other") == []


def test_the_administrator_holds_everything(serve_job):
    driver = serve_job(LAKES_JOB)
    headers = driver.sandbox.endpoints["bigquery"]["headers"]

    assert driver.entry(ORDERS).entry_source.display_name == "orders"
    assert driver.http.get(driver.url("bigquery", DATASETS), headers=headers).json()["datasets"]
    assert list_held_permissions(driver, headers=headers) == ASKED


def test_a_catalog_job_reads_only_its_own_project_and_cannot_write(serve_job):
    catalog = serve_job(CATALOG_JOB).job_catalog

    found = catalog.search_entries(name="projects/acme/locations/global", query="type=dataset")
    assert [result.dataplex_entry.entry_source.display_name for result in found] == ["sales"]
    with pytest.raises(exceptions.PermissionDenied, match=r"dataplex\.entries\.update"):
        catalog.update_entry(entry={"name": ORDERS}, update_mask={"paths": ["aspects"]})


def test_roles_follow_the_config_file_and_the_switches(serve_job):
    driver = serve_job(CATALOG_JOB)
    assert list_held_permissions(driver) == ["dataplex.locations.list"]

    config = yaml.safe_load(driver.sandbox.config_path.read_text())
    config["connections"]["dataplex"]["bucket"] = "bulk"
    driver.sandbox.config_path.write_text(yaml.safe_dump(config))
    assert list_held_permissions(driver) == ASKED[1:]
    driver.switch(extra_roles={"acme": ["roles/dataplex.viewer"]}, withheld_permissions=ASKED[2:])
    assert list_held_permissions(driver) == ASKED[:2]
    driver.switch(iam_enforced=False)
    assert list_held_permissions(driver, "other") == ASKED[:2]


def test_a_grant_on_a_prefix_permits_neither_listing_nor_other_objects(serve_job):
    driver = serve_job({"target": {"type": "dataplex"}})
    driver.control("PUT", "/estate/google", google(buckets={"bulk": {"objects": {"notes": "x"}}}))
    config = yaml.safe_load(driver.sandbox.config_path.read_text())
    config["connections"]["dataplex"]["bucket"] = "gs://bulk"
    driver.sandbox.config_path.write_text(yaml.safe_dump(config))
    objects = config["connections"]["dataplex"]["endpoints"]["storage"] + "/storage/v1/b/bulk/o"

    paths = ["?prefix=catalog-sync/imports/", "/notes", "/catalog-sync%2Fimports%2Fmissing"]
    assert [driver.http.get(objects + path).status_code for path in paths] == [403, 403, 404]
    assert driver.get("storage", "/storage/v1/b/bulk/o/notes").ok
