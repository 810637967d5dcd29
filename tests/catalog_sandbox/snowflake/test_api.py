import uuid

import pytest

from catalog_sandbox.snowflake import Snowflake
from catalog_sandbox.wire import Response, ScenarioError
from tests.catalog_sandbox.snowflake.client import STATEMENTS, Client, table
from tests.snowflake_specs import check_exchange

COLUMNS = "SELECT column_name FROM D.INFORMATION_SCHEMA.COLUMNS"


def tag(value):
    return f"ALTER TABLE D.S.T SET TAG g.t.level = '{value}'"


def test_several_statements_have_their_own_handles(client):
    script = f"{tag('Low')}; -- a; b\nSELECT ';';"
    assert "count 2 did not match the desired statement count 1" in client.refusal(script)
    handles = client.submit(script, count=0)["statementHandles"]
    assert client.poll(handles[1])["data"] == [[";"]]
    bindings = {"1": {"type": "TEXT", "value": "a"}}
    assert "Bind variables" in client.refusal(script, count=2, bindings=bindings)


def test_a_failure_keeps_earlier_statements_and_stops_later_ones(client):
    refusal = client.refusal(f"{tag('Low')};\n  {tag('Bad')}; {tag('High')}", count=3)
    assert refusal.startswith("100132 P0000")
    assert "\"ALTER TABLE D.S.T SET TAG g.t....\" (at line 2, position 2).\nValue 'Bad'" in refusal
    assert client.state("T")["tags"] == {"G.T.LEVEL": "Low"}
    log = client.snowflake.statements
    assert [(each.text, bool(each.error)) for each in log] == [
        (tag("Low"), False),
        (tag("Bad"), True),
    ]


def test_a_syntax_error_anywhere_stops_all(client):
    assert client.refusal(f"{tag('Low')}; ALTER", count=2).startswith("001003")
    assert client.state("T")["tags"] == {}


def test_a_statement_may_be_too_large(client):
    client.snowflake.configure({"max_statement_bytes": len(tag("Low"))})
    client.submit(f"{tag('Low')}; {tag('Low')}", count=2)
    assert "too large" in client.refusal(tag("High"))


def test_a_statement_is_pending_and_fails_later(client):
    client.snowflake.configure({"pending_replies": 2, "fail_matching": "High"})
    handle = client.submit(tag("High"), expect=202)["statementHandle"]
    client.poll(handle, 202)
    assert client.poll(handle, 422)["statementHandle"] == handle
    assert client.state("T")["tags"] == {}
    client.snowflake.configure({"pending_poll_status": 429, "time_out_matching": "Low"})
    handle = client.submit(tag("Low"), expect=202)["statementHandle"]
    client.poll(handle, 429)
    assert client.poll(handle, 408)["code"] == "000630"


def test_async_cancel_and_unknown_handles(client):
    reply = client.submit("SELECT NULL", query={"async": "true", "nullable": "false"}, expect=202)
    assert client.call("GET", reply["statementStatusUrl"])["data"] == [["null"]]
    client.call("POST", f"{reply['statementStatusUrl']}/cancel")
    assert client.poll(uuid.uuid4(), 422)["code"] == "000709"


def test_later_partitions_are_compressed_and_bare(client):
    everything = client.rows(COLUMNS)
    client.snowflake.configure({"partition_rows": 4})
    first = client.submit(COLUMNS)
    counts = [each["rowCount"] for each in first["resultSetMetaData"]["partitionInfo"]]
    assert counts == [4, 4, 1]
    assert client.poll(first["statementHandle"], partition=1) == {"data": everything[4:8]}
    assert client.response.headers["Content-Encoding"] == "gzip"
    client.poll(first["statementHandle"], 400, partition=3)
    client.snowflake.configure({"max_result_rows": 2})
    assert client.submit(COLUMNS)["code"] == "391908"


def test_only_a_retry_of_a_success_is_not_run_again(client):
    once = {"requestId": uuid.uuid4()}
    again = {**once, "retry": "true"}
    client.snowflake.configure({"fail_matching": "Low"})
    client.refusal(tag("Low"), query=once)
    client.snowflake.configure({"fail_matching": None})
    handle = client.submit(tag("Low"), query=again)["statementHandle"]
    assert client.submit(tag("Low"), query=again)["statementHandle"] == handle
    assert client.submit(tag("Low"), query=once)["statementHandle"] != handle
    assert len(client.snowflake.statements) == 3


@pytest.mark.parametrize(
    "options",
    [
        {"query": {"requestId": "7"}},
        {"query": {"colour": "red"}},
        {"colour": "red"},
        {"role": "catalog_sync_role"},
        {"parameters": {"QUOTED_IDENTIFIERS_IGNORE_CASE": "false"}},
        {"count": -1},
        {"bindings": {"1": {"type": "FIXED", "value": 1}}},
    ],
)
def test_bad_requests(client, options):
    client.submit("SELECT 1", expect=400, checked=False, **options)
    assert not client.snowflake.statements


@pytest.mark.parametrize(
    ("header", "status"),
    [("authorization", 401), ("accept", 400), ("user-agent", 400), ("content-type", 415)],
)
def test_required_headers(client, header, status):
    client.headers[header] = ""
    client.submit("SELECT 1", expect=status, checked=False)


def test_only_definitions_count_as_writes(client):
    def is_write(statement):
        request = client.request("POST", STATEMENTS, {"statement": statement})
        return client.snowflake.is_write(request)

    assert not is_write("/* ALTER */ (SELECT '; ALTER'); SHOW TAGS;")
    assert is_write(f"SELECT 1; {tag('Low')}")


def test_a_snapshot_loads_again_and_replace_loses_what_was_written():
    generate = {"within": ["D", "S"], "tables": 3, "columns": 2, "column_tags": {'G.T."a.b"': "v"}}
    section = {"tags": {'G.T."a.b"': {}}, "generate": [generate]}
    client = Client(section)
    client.submit('ALTER TABLE D.S.T2 MODIFY C1 UNSET TAG g.t."a.b"')
    client.submit("COMMENT ON SCHEMA D.S IS 'c'")
    snapshot = client.snowflake.snapshot()
    assert Snowflake(snapshot).snapshot() == snapshot
    assert (client.state("T2", "C1")["tags"], client.state("S")["comment"]) == ({}, "c")
    client.snowflake.replace(section)
    assert client.state("T2", "C1")["tags"] == {'G.T."a.b"': "v"}


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"tags": {"PII": {}}}, "DATABASE.SCHEMA.TAG"),
        ({"objects": [table("T", tags={"G.T.X": "a"})]}, "objects.0.tags: unknown tag"),
        ({"objects": [table("T", "schema")]}, "has 2 parts"),
        ({"objects": [table("T"), table("T")]}, "listed twice"),
        ({"switches": {"pending": 1}}, "The switches are"),
    ],
)
def test_bad_scenarios(section, words):
    with pytest.raises(ScenarioError, match=words):
        Snowflake(section)


@pytest.mark.reference_data
@pytest.mark.parametrize(
    ("path", "body", "query", "reply", "words"),
    [
        ("/api/v2/queries", {}, {}, {}, "not in the spec"),
        (STATEMENTS, {}, {"since": 1}, {}, "unknown parameters"),
        (STATEMENTS, {}, {"requestId": 7}, {}, "requestId"),
        (STATEMENTS, {"sql": ""}, {}, {}, "sql"),
        (STATEMENTS, {"parameters": {"AUTOCOMMIT": "true"}}, {}, {}, "autocommit"),
        (STATEMENTS, {}, {}, {"data": [[1]]}, "the reply"),
    ],
)
def test_the_spec_check_catches_misfits(client, path, body, query, reply, words):
    with pytest.raises(AssertionError, match=words):
        check_exchange(client.request("POST", path, body, query), Response.json(reply))
