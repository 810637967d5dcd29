import time

import pytest
import requests
from google.api_core import exceptions

from tests.catalog_sandbox.driver import SALES, driving, sales

DATASETS = "/bigquery/v2/projects/acme/datasets"


@pytest.fixture
def driver(serve):
    return serve(sales({"café": {}, "orders": {}}))


def test_calls_are_counted_by_service_and_reset(driver):
    driver.entry(SALES)
    driver.get("bigquery", DATASETS)
    driver.http.delete(driver.url("bigquery", f"{DATASETS}/sales"))
    calls = driver.control("GET", "/calls")
    assert calls["dataplex"] == {"reads": 1, "writes": 0}
    assert calls["bigquery"] == {"reads": 1, "writes": 1}
    driver.control("DELETE", "/calls")
    services = driver.sandbox.endpoints.keys() - {"control"}
    assert driver.control("GET", "/calls") == {name: {"reads": 0, "writes": 0} for name in services}


def test_a_fault_lets_some_calls_pass_then_strikes_so_many_times(driver):
    driver.fault("bigquery", status=429, after=1, times=2, retry_after=3)
    responses = [driver.get("bigquery", DATASETS) for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 429, 429, 200]
    assert responses[1].headers["Retry-After"] == "3"
    assert responses[1].json()["error"]["status"] == "RESOURCE_EXHAUSTED"


def test_a_fault_without_times_lasts_until_it_is_deleted(driver):
    driver.fault("bigquery", status=503)
    assert [driver.get("bigquery", DATASETS).status_code for _ in range(3)] == [503] * 3
    assert driver.get("resource_manager", "/v3/projects/acme").ok
    driver.control("DELETE", "/faults")
    assert driver.get("bigquery", DATASETS).ok


@pytest.mark.parametrize("match", ["POST", "/tables/café", "caf%C3%A9", "view=a b", "needle"])
def test_match_is_looked_for_in_method_path_query_and_body(driver, match):
    driver.fault("bigquery", status=500, match=match)
    url = driver.url("bigquery", f"{DATASETS}/sales/tables/café")
    assert driver.http.post(url, params={"view": "a b"}, data="a needle").status_code == 500
    assert driver.get("bigquery", DATASETS).ok


def test_a_grpc_fault_matches_the_request_and_has_the_twin_status(driver):
    driver.fault("dataplex", status=429, match="tables/café", retry_after=1.5)
    assert driver.entry(f"{SALES}/tables/orders").entry_source.display_name == "orders"
    with pytest.raises(exceptions.ResourceExhausted) as raised:
        driver.entry(f"{SALES}/tables/café")
    assert raised.value.details[0].retry_delay.ToMilliseconds() == 1500


def test_cut_off_answers_do_not_parse(driver):
    driver.fault("bigquery", kind="cut_off")
    driver.fault("dataplex", kind="cut_off", match="GetEntry")
    response = driver.get("bigquery", DATASETS)
    assert response.status_code == 200
    with pytest.raises(requests.JSONDecodeError):
        response.json()
    with pytest.raises(exceptions.InternalServerError):
        driver.entry(SALES)


def test_empty_answers_look_like_success(driver):
    driver.fault("bigquery", kind="empty")
    driver.fault("dataplex", kind="empty")
    assert driver.get("bigquery", DATASETS).json() == {}
    assert driver.entries() == []


def test_a_lost_answer_was_handled_first(driver):
    handled = []
    driver.sandbox.record("bigquery", lambda _, response: handled.append(response.status))
    driver.fault("bigquery", kind="lost_answer")
    driver.fault("dataplex", kind="lost_answer")
    with pytest.raises(requests.ConnectionError):
        driver.get("bigquery", DATASETS)
    assert handled == [200]
    with pytest.raises(exceptions.ServiceUnavailable):
        driver.entry(SALES)


def test_a_delayed_call_succeeds_late(driver):
    driver.fault("bigquery", kind="delay", seconds=0.05)
    start = time.monotonic()
    assert driver.get("bigquery", DATASETS).ok
    assert time.monotonic() - start >= 0.05


def test_faults_take_turns_and_a_delay_hides_none(driver):
    driver.fault("bigquery", kind="delay", seconds=0)
    driver.fault("bigquery", status=500, times=1)
    driver.fault("bigquery", status=503, times=1)
    assert [driver.get("bigquery", DATASETS).status_code for _ in range(3)] == [500, 503, 200]


def test_a_redirect_names_its_location(driver):
    elsewhere = driver.url("resource_manager", "/elsewhere")
    driver.fault("bigquery", kind="redirect", location=elsewhere)
    response = driver.get("bigquery", DATASETS)
    assert (response.status_code, response.headers["Location"]) == (307, elsewhere)


def test_collibras_own_faults_are_handed_to_it_and_cleared(tmp_path):
    domain = "11111111-0000-4000-8000-000000000001"
    section = {
        "domains": [{"id": domain, "name": "Sales"}],
        "assets": [{"name": "gcp", "type": "System", "domain": "Sales"}],
    }
    with driving({"collibra": section}, tmp_path) as driver:
        basic = driver.sandbox.endpoints["collibra"]["basic"]
        driver.http.auth = (basic["username"], basic["password"])
        driver.fault("collibra", kind="hide_domain", match=domain)
        assert driver.get("collibra", "/rest/2.0/assets").json()["results"] == []
        driver.control("DELETE", "/faults")
        assert len(driver.get("collibra", "/rest/2.0/assets").json()["results"]) == 1


@pytest.mark.parametrize(
    ("call", "content", "complaint"),
    [
        ("POST /faults", {"service": "datplex", "status": 500}, "did you mean 'dataplex'"),
        ("POST /faults", {"service": "dataplex"}, "needs `status`"),
        ("POST /faults", {"service": "dataplex", "status": 500, "time": 1}, "mean 'times'"),
        ("POST /faults", {"service": "dataplex", "kind": "redirect"}, "unknown kind"),
        ("POST /faults", [], "must be a JSON object"),
        ("PUT /switches/google", {"names_use_numbers": True}, "mean 'names_use_number'"),
        ("PUT /switches/google", {"missing_entry_status": "GONE"}, "'NOT_FOUND'"),
        ("PUT /switches/collibra", {"nonsense": 1}, "nonsense"),
        ("PUT /estate/google", {"project": {}}, "did you mean 'projects'"),
        ("PUT /estate/gogle", {}, "did you mean 'google'"),
    ],
)
def test_a_bad_request_is_explained_and_changes_nothing(driver, call, content, complaint):
    assert complaint in driver.control(*call.split(), content, expect=400)["error"]
    assert len(driver.entries()) == 4  # including the entry of the group itself


def test_an_unknown_call_lists_the_known_ones(driver):
    assert "/faults" in driver.control("GET", "/", expect=404)["error"]
