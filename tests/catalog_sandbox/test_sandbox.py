import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event
from unittest.mock import ANY
from urllib.parse import urlsplit

import pytest
import requests
import yaml
from google.api_core import exceptions

from catalog_sandbox.sandbox import Sandbox
from catalog_sandbox.wire import ScenarioError
from tests.catalog_sandbox.driver import SALES, driving, sales

GOOGLE_SERVICES = ("policy_tags", "bigquery", "resource_manager")


def test_the_config_and_endpoints_point_at_the_stand_ins(tmp_path):
    jobs = {"catalog": {"anything": ["goes"]}}
    with Sandbox({"google": sales(), "jobs": jobs}, tmp_path / "new") as sandbox:
        endpoints = sandbox.endpoints
    assert json.loads((tmp_path / "new/endpoints.json").read_text()) == endpoints
    assert endpoints["collibra"]["basic"] == sandbox.collibra.basic_credentials()
    assert {urlsplit(service["url"]).hostname for service in endpoints.values()} == {"127.0.0.1"}
    assert yaml.safe_load(sandbox.config_path.read_text()) == {
        "instance": "demo",
        "state": {"folder": "state"},
        "connections": {
            "dataplex": {
                "project": "acme",
                "credentials": "anonymous",
                "retry_wait": "0.02s",
                "quotas": "unlimited",
                "endpoints": {
                    **{name: endpoints[name]["url"] for name in GOOGLE_SERVICES},
                    "dataplex": ANY,  # the port of the jobs' account
                    "storage": ANY,
                    "dataplex_rest": endpoints["dataplex"]["url"],
                },
            },
            "collibra": {
                "url": endpoints["collibra"]["url"],
                **sandbox.collibra.credentials(),
                "retry_wait": "0.02s",
            },
            "datahub": {
                "url": endpoints["datahub"]["url"],
                "token": sandbox.datahub.token,
                "retry_wait": "0.02s",
            },
            "airflow": {
                "url": endpoints["airflow"]["url"],
                **sandbox.airflow.credentials(),
                "retry_wait": "0.02s",
            },
        },
        "jobs": jobs,
    }


def test_with_quotas_the_config_keeps_the_products_pacing(serve):
    config = yaml.safe_load(serve(sales(), quotas=True).sandbox.config_path.read_text())
    assert "quotas" not in config["connections"]["dataplex"]


def test_a_short_quota_window_reaches_the_config(serve):
    driver = serve({**sales(), "switches": {"quota_seconds": 0.5}}, quotas=True)
    config = yaml.safe_load(driver.sandbox.config_path.read_text())
    assert config["connections"]["dataplex"]["quotas"] == {"window": "0.5s"}


def test_datahub_is_served_and_steered_by_the_control_api(serve):
    driver = serve()
    driver.http.headers.update(driver.sandbox.endpoints["datahub"]["headers"])
    driver.control("PUT", "/estate/datahub", {"entities": {"urn:li:tag:pii": None}})
    assert driver.get("datahub", "/openapi/v3/entity/tag/urn:li:tag:pii").ok
    driver.control("PUT", "/switches/datahub", {"unreadable": ["urn:li:tag:pii"]})
    assert driver.get("datahub", "/openapi/v3/entity/tag/urn:li:tag:pii").status_code == 403
    assert driver.control("GET", "/calls")["datahub"] == {"reads": 2, "writes": 0}


def test_a_file_may_not_leave_by_a_link_and_a_failed_start_leaves_no_endpoints(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path)
    (folder / "endpoints.json").write_text("stale")
    sandbox = Sandbox({"files": {"link/out.txt": "x"}}, folder)
    with pytest.raises(ScenarioError, match="through a link"), sandbox:
        pass
    assert not (tmp_path / "out.txt").exists()
    assert not (folder / "endpoints.json").exists()


def test_stopping_waits_for_no_call_and_closes_every_port(tmp_path):
    arrived = Event()
    with ThreadPoolExecutor() as threads:
        with driving({"google": sales()}, tmp_path, latency_ms=60_000) as driver:
            driver.sandbox.before_call(lambda *_: arrived.set())
            call = threads.submit(driver.get, "resource_manager", "/v3/projects/acme")
            assert arrived.wait(10)
        assert isinstance(call.exception(timeout=10), requests.ConnectionError)
    for service in driver.sandbox.endpoints.values():
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(service["url"]).port))


def test_latency_delays_a_call(serve):
    driver = serve(sales(), latency_ms=50)
    start = time.monotonic()
    driver.entry(SALES)
    assert time.monotonic() - start >= 0.05


def test_many_grpc_calls_are_in_flight_at_once(serve):
    driver, everyone = serve(sales()), Barrier(120)
    driver.entry(SALES)
    driver.sandbox.before_call(lambda *_: everyone.wait(timeout=10))
    with ThreadPoolExecutor(everyone.parties) as threads:
        entries = list(threads.map(driver.entry, [SALES] * everyone.parties))
    assert {entry.fully_qualified_name for entry in entries} == {"bigquery:acme.sales"}


def test_before_call_can_change_the_estate_under_a_call(serve):
    driver, seen = serve(sales()), []
    driver.sandbox.before_call(lambda *call: seen.append(call))
    driver.get("bigquery", "/bigquery/v2/projects/acme/datasets", all="true")
    driver.sandbox.before_call(lambda *_: driver.sandbox.google.replace(sales(description="new")))
    assert driver.entry(SALES).entry_source.description == "new"
    assert seen == [
        ("bigquery", "GET /bigquery/v2/projects/acme/datasets"),
        ("dataplex", "GetEntry"),
    ]


def test_record_shows_exchanges_with_chunked_bodies_joined(serve):
    driver, exchanges = serve(sales()), []
    driver.sandbox.record("bigquery", lambda *exchange: exchanges.append(exchange))
    driver.http.post(driver.url("bigquery", "/a%20b?x=1&x=2"), data=iter([b"one", b"two"]))
    [(request, response)] = exchanges
    assert (request.path, request.query, request.body) == ("/a%20b", {"x": ["1", "2"]}, b"onetwo")
    assert response.status == 501


def test_a_method_that_is_not_implemented_is_refused(serve):
    with pytest.raises(exceptions.MethodNotImplemented):
        serve(sales()).lakes.list_jobs(parent="projects/acme/locations/eu", retry=None)
