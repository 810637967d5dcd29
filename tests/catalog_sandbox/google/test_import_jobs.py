import json
import time

import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import BIGQUERY_GROUP, ORDERS, SALES, SYSTEM_TYPES, finished
from tests.catalog_sandbox.google.writes import (
    TAGS,
    TAGS_TYPE,
    create_type,
    shop,
    tagged,
    tags_by_path,
    write,
)

TABLE_TYPE = f"{SYSTEM_TYPES}/entryTypes/bigquery-table"
SCOPE = {"entry_groups": [BIGQUERY_GROUP], "entry_types": [TABLE_TYPE], "aspect_types": [TAGS_TYPE]}


@pytest.fixture
def driver(serve):
    driver = serve(shop(buckets={"staging": {"location": "eu", "objects": {"notes.txt": "é"}}}))
    driver.switch(import_seconds=0)
    create_type(driver)
    return driver


def line(name=ORDERS, aspects=None):
    entry = {"name": name, "entryType": TABLE_TYPE, "aspects": aspects or {TAGS: tagged("a")}}
    return json.dumps({"entry": entry, "updateMask": "aspects", "aspectKeys": [f"{TAGS}@*"]})


def run(driver, *lines, **spec):
    content = "\n".join(lines).encode()
    driver.sandbox.storage.bucket("staging").put({"name": "job/0.jsonl"}, content, {})
    spec = {
        "source_storage_uri": "gs://staging/job/",
        "scope": SCOPE,
        "entry_sync_mode": "NONE",
        "aspect_sync_mode": "INCREMENTAL",
        **spec,
    }
    given = {"type_": "IMPORT", "import_spec": spec}
    parent = "projects/acme/locations/eu"
    job = finished(driver.catalog.create_metadata_job(parent=parent, metadata_job=given))
    assert job.status.state.name == "QUEUED"
    deadline = time.monotonic() + 10
    while job.status.state.name in ("QUEUED", "RUNNING") and time.monotonic() < deadline:
        job = driver.catalog.get_metadata_job(name=job.name)
    return job.status.state.name, job.import_result.updated_entries


def test_an_import_writes_what_is_sent_and_deletes_the_rest_of_its_keys(driver):
    write(driver, {f"{TAGS}@Schema.customerId": tagged("old")})
    assert run(driver, line()) == ("SUCCEEDED", 1)
    assert tags_by_path(driver) == {"": ["a"]}
    assert run(driver, line()) == ("SUCCEEDED", 0)


def test_a_bad_file_writes_nothing_and_an_inconsistent_item_is_skipped(driver):
    other = f"{SALES}/tables/gone"
    for bad in ("{", line(), line(other, {"acme.global.other": tagged("a")})):
        assert run(driver, line(), bad) == ("FAILED", 0)
    assert run(driver) == ("FAILED", 0)
    assert tags_by_path(driver) == {}
    assert run(driver, line(other), line()) == ("SUCCEEDED_WITH_ERRORS", 1)


def test_refusals(driver):
    with pytest.raises(exceptions.MethodNotImplemented):
        run(driver, entry_sync_mode="FULL")
    with pytest.raises(exceptions.NotFound):
        run(driver, source_storage_uri="gs://other/")
    with pytest.raises(exceptions.InvalidArgument):
        run(driver, scope={**SCOPE, "entry_groups": [BIGQUERY_GROUP.replace("/eu/", "/us/")]})
    buckets = {"staging": {"location": "eu"}, "remote": {"location": "us"}}
    driver.control("PUT", "/estate/google", shop(buckets=buckets))
    with pytest.raises(exceptions.InvalidArgument, match="bucket"):
        run(driver, source_storage_uri="gs://remote/")


def test_a_scenarios_bucket_is_served_without_the_cloud_and_keeps_uploads(driver):
    assert driver.get("storage", "/storage/v1/b/staging").json()["location"] == "EU"
    assert (
        driver.get("storage", "/storage/v1/b/staging/o/notes.txt", alt="media").content
        == "é".encode()
    )
    run(driver, line())
    driver.control("PUT", "/estate/google", shop(buckets={"staging": {}}))
    [item] = driver.get("storage", "/storage/v1/b/staging/o").json()["items"]
    assert item["name"] == "job/0.jsonl"
