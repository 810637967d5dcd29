import json
import re
import time

import pytest
from google.api_core import exceptions
from google.cloud.dataplex_v1 import Entry

from tests.catalog_sandbox.driver import BIGQUERY_GROUP, NUMBER, SYSTEM_TYPES, finished, google

PARENT = "projects/acme/locations/eu"


def estate(*more_tables):
    column = {"name": "id", "aspects": {"own": {"level": 2}}}
    orders = {"columns": [column], "labels": {"tier": "gold"}, "description": "Orders"}
    tables = {"orders": orders, **dict.fromkeys(more_tables)}
    return google(
        datasets={"sales": {"location": "eu", "tables": tables}, "far": {"location": "us"}},
        entry_groups={"onprem": {"location": "eu", "entries": {"crm": {"type": "server"}}}},
        buckets={"near": {"location": "eu"}, "far": {"location": "us"}},
    )


@pytest.fixture
def driver(serve):
    return serve(estate())


def create(driver, output_path="gs://near/out/", **scope):
    job = {"type_": "EXPORT", "export_spec": {"output_path": output_path, "scope": scope}}
    return finished(driver.catalog.create_metadata_job(parent=PARENT, metadata_job=job)).name


def exported(driver, name):
    deadline = time.monotonic() + 10
    while (job := driver.get("dataplex", f"/v1/{name}").json())["status"]["state"] != "SUCCEEDED":
        assert time.monotonic() < deadline
    files = driver.sandbox.storage.bucket("near").objects().values()
    lines = [json.loads(line) for file in files for line in file.content.splitlines()]
    entries = [line["entry"] for line in lines if "entryLink" not in line]
    assert job["exportResult"] == {"exportedEntries": str(len(entries))}
    return [Entry.from_json(json.dumps(entry)) for entry in entries]


def test_it_writes_the_locations_entries_as_they_were_when_it_was_created(driver):
    name = create(driver, projects=["projects/acme"])
    driver.control("PUT", "/estate/google", estate("late"))

    entries = exported(driver, name)

    assert [entry.name.rpartition("/")[2] for entry in entries] == [
        "@bigquery_entry",
        "sales",
        "orders",
        "crm",
        "onprem_entry",
    ]
    assert entries == [driver.entry(entry.name, view="ALL") for entry in entries]
    job = f"consumer_project={NUMBER}/job={name.rpartition('/')[2]}/project={NUMBER}"
    path = rf"out/year=\d+/month=\d+/day=\d+/{job}/entry_group=@bigquery/1.jsonl"
    assert re.fullmatch(path, min(driver.sandbox.storage.bucket("near").objects()))


def test_a_job_made_over_rest_keeps_to_its_types(driver):
    scope = {
        "entryGroups": [BIGQUERY_GROUP],
        "entryTypes": [f"{SYSTEM_TYPES}/entryTypes/bigquery-table"],
        "aspectTypes": [f"{SYSTEM_TYPES}/aspectTypes/schema"],
    }
    job = {"type": "EXPORT", "exportSpec": {"outputPath": "gs://near/", "scope": scope}}
    url = driver.url("dataplex", f"/v1/{PARENT}/metadataJobs?metadataJobId=mine")

    assert driver.http.post(url, json=job).ok
    assert driver.http.post(url, json=job).json()["error"]["status"] == "ALREADY_EXISTS"
    [entry] = exported(driver, f"{PARENT}/metadataJobs/mine")
    assert list(entry.aspects) == ["655216118709.global.schema"]


def test_refusals_and_cancelling(driver):
    whole = {"organization_level": True}
    for wrong in (
        {},
        {**whole, "projects": ["projects/acme"]},
        {"entry_groups": [BIGQUERY_GROUP.replace("/eu/", "/us/")]},
        {**whole, "output_path": "gs://far/"},
        {**whole, "output_path": f"gs://near/{'x' * 129}/"},
    ):
        with pytest.raises(exceptions.InvalidArgument):
            create(driver, **wrong)
    driver.switch(export_seconds=60)
    name = create(driver, **whole)
    driver.catalog.cancel_metadata_job(name=name)
    assert driver.catalog.get_metadata_job(name=name).status.state.name == "CANCELED"
