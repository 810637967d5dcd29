"""The SQL API: sign-in, waiting, retries, limits, and text that stays text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import tokenize
from sqlglot.tokens import TokenType

from catalog_sandbox.snowflake import Snowflake
from catalog_sandbox.wire import Request
from catalog_sync.systems.snowflake.kinds import Kind
from catalog_sync.systems.snowflake.settings import SnowflakeConnection
from catalog_sync.systems.snowflake.sql import identifier
from catalog_sync.systems.snowflake.statements import Edit, Statement
from tests.warehouse import (
    COMMENT,
    INVOICES,
    JOB,
    LABELS,
    SECURITY,
    Warehouse,
    classified,
    described,
    failures,
    in_snowflake,
    writes,
)

ONE = Warehouse(COMMENT).table(said=described("About")).done()
TEXT = st.text(
    st.sampled_from("\\'\"$;?-/*\n\r\t\x00u0 .") | st.characters(codec="utf-8"),
    min_size=1,
    max_size=30,
)


@given(TEXT, TEXT, TEXT, TEXT)
def test_any_identifier_and_any_text_arrives_unchanged(table, column, tag, text):
    name, full_tag = ("D", "S", table, column), identifier("D", "S", tag)
    snowflake = Snowflake(
        {
            "tags": {full_tag: {}},
            "objects": [{"name": list(name[:3]), "columns": [{"name": column}]}],
        }
    )
    headers = {k.lower(): v for k, v in snowflake.headers().items()} | {
        "content-type": "application/json"
    }

    for its_tag in (full_tag, ""):
        statement = Statement([Edit("key", name, Kind.TABLE, its_tag, text)]).text
        body = json.dumps({"statement": statement, "warehouse": "CATALOG_SYNC_WH"}).encode()
        assert (
            snowflake.handle(Request("POST", "/api/v2/statements", {}, headers, body)).status == 200
        )
        tokens = tokenize(statement, "snowflake")
        assert [t.text for t in tokens if t.token_type is TokenType.STRING] == [text]
        names = [t.text for t in tokens if t.token_type is TokenType.IDENTIFIER]
        assert names == [*name, *(["D", "S", tag] if its_tag else [])]

    (stored,) = (c for o in snowflake.snapshot()["objects"] for c in o.get("columns") or ())
    assert (stored["name"], stored["comment"], [*stored["tags"].values()]) == (column, text, [text])


@pytest.mark.parametrize(
    "way", ["encrypted key", "token", "refresh token", "client credentials", "workload"]
)
def test_each_way_to_sign_in(start, monkeypatch, way):
    world = start(ONE)
    snowflake, url = world.sandbox.snowflake, world.sandbox.endpoints["snowflake"]["url"]
    client = snowflake.oauth_client()
    oauth = {key: client[key] for key in ("client_id", "client_secret")}
    monkeypatch.setattr(
        "google.oauth2.id_token.fetch_id_token",
        lambda _, audience: snowflake.identity_token(audience),
    )
    chosen, kind = {
        "encrypted key": (snowflake.credentials("open") | {"passphrase": "open"}, "KEYPAIR_JWT"),
        "token": ({"token": f"{snowflake.access_token()}\n"}, "PROGRAMMATIC_ACCESS_TOKEN"),
        "refresh token": ({"oauth": oauth | {"refresh_token": client["refresh_token"]}}, "OAUTH"),
        "client credentials": (
            {"oauth": oauth | {"token_url": url + client["external_token_path"]}},
            "OAUTH",
        ),
        "workload": ({"workload_identity": True}, "WORKLOAD_IDENTITY_FEDERATION"),
    }[way]
    with world.config() as config:
        del config["connections"]["snowflake"]["private_key"]
        config["connections"]["snowflake"] |= chosen
    world.fault("snowflake", "ALTER", status=401, times=1)

    assert world.sync(JOB).updated == 1
    assert {s.signed_in_by for s in snowflake.statements} == {kind}


@pytest.mark.parametrize(
    ("written", "signed", "host"),
    [
        ("org-acct", "ORG-ACCT", "org-acct"),
        ("org.my_acct", "ORG-MY_ACCT", "org-my-acct"),
        ("xy12345.us-east-2.aws", "XY12345", "xy12345.us-east-2.aws"),
        ("xy12345.eastus2.azure", "XY12345", "xy12345.eastus2.azure"),
        ("org-acct.privatelink", "ORG-ACCT", "org-acct.privatelink"),
        ("org.acct.privatelink", "ORG-ACCT", "org-acct.privatelink"),
        ("https://Org-Acct.snowflakecomputing.com/", "ORG-ACCT", "org-acct"),
    ],
)
def test_the_account_in_a_jwt_and_in_the_address(written, signed, host):
    connection = SnowflakeConnection(account=written, warehouse="w", token="t")

    assert connection.account_name == signed
    assert connection.address == f"https://{host}.snowflakecomputing.com"


def test_an_account_cannot_name_another_host():
    with pytest.raises(ValueError, match="not an account identifier"):
        SnowflakeConnection(account="example.test/x", warehouse="w", token="t")


@pytest.mark.parametrize(
    "switches",
    [
        {"pending_replies": 2},
        {"pending_replies": 3, "pending_poll_status": 429},
        {"partition_rows": 7},
        {"max_result_rows": 12},
        {"max_information_schema_rows": 12},
    ],
)
def test_late_split_and_cut_results_are_read_whole(start, switches):
    world = start(Warehouse(COMMENT, LABELS).bulk(6, 5, column=described("x", tags=["y"])).done())
    world.switch("snowflake", **switches)

    assert world.sync(JOB).updated == 30
    world.assert_settled(JOB)


def test_a_lost_answer_is_retried_by_request_id_and_runs_once(start):
    world = start(ONE)
    world.fault("snowflake", "ALTER", kind="lost_answer", times=1)

    assert (world.sync(JOB).updated, len(writes(world))) == (1, 1)


def test_a_statement_that_fails_after_a_202_is_counted_as_failed(start):
    estate = Warehouse(COMMENT).table(said=described("boom")).table("FINE", described("About"))
    world = start(estate.done())
    world.switch("snowflake", pending_replies=1, fail_matching="boom")

    result = world.run(JOB)

    (problem,) = result.problems
    failed = [s for s in world.sandbox.snowflake.statements if s.error][-1]
    assert (result.updated, problem.samples, failed.handle in problem.message) == (
        1,
        [INVOICES],
        True,
    )


@pytest.mark.parametrize(
    "odd", ["a\nb", "a\rb", "(at line 1, position 0)", "Tag 'x' does not exist"]
)
def test_the_failed_one_of_many_statements_is_found_whatever_the_names(start, odd):
    estate, said = Warehouse(LABELS), {"tags": ["x"]}
    estate.table("A", said).table(f"B{odd}", said).table(f"C{odd}", said, deny=["tag"])
    world = start(estate.table("D", said).done())

    (problem,) = world.run(JOB).problems

    assert (problem.count, "MULTISTMT" in problem.message) == (1, False)
    assert in_snowflake(world).keys() == {"A", f"B{odd}", "D"}


def test_a_refused_value_that_reads_like_another_error_stops_only_itself(start):
    mapping = COMMENT | {"property": None, "tag": "gov.tags.status"}
    estate = Warehouse(mapping).table("A", described("Tag 'x' does not exist"))
    estate.table("Z", described("Fine"))
    estate["snowflake"]["tags"]["GOV.TAGS.STATUS"] = {"allowed_values": ["Fine"]}
    world = start(estate.done())

    assert [problem.count for problem in world.run(JOB).problems] == [1]
    assert in_snowflake(world) == {"Z": {"STATUS": "Fine"}}


def test_many_values_that_a_tag_does_not_allow_cost_one_statement(start):
    mapping = COMMENT | {"property": None, "tag": "gov.tags.status"}
    estate = Warehouse(mapping).bulk(5, 20, column=described("{name}"))
    estate["snowflake"]["tags"]["GOV.TAGS.STATUS"] = {"allowed_values": ["C0"]}
    world = start(estate.done())

    result = world.run(JOB)

    assert (result.updated, [p.count for p in result.problems], len(failures(world))) == (
        5,
        [95],
        1,
    )


def test_a_read_that_always_fails_is_not_halved_down_to_every_table(start):
    world = start(Warehouse(LABELS).bulk(100, 1, {"tags": ["x"]}).done())
    world.switch("snowflake", time_out_matching="TAG_REFERENCES")

    result = world.run(JOB)

    assert [(problem.code, problem.count) for problem in result.problems] == [
        ("target-unread", 100)
    ]
    assert (result.calls["snowflake"] < 35, world.writes("snowflake")) == (True, 0)


def test_300_columns_take_a_handful_of_statements_halved_on_refusal(start):
    world = start(Warehouse(COMMENT).bulk(1, 300, column=described("x" * 50)).done())
    world.switch("snowflake", max_statement_bytes=4000)

    assert world.sync(JOB).updated == 300
    assert sum(s.is_write and not s.error for s in world.sandbox.snowflake.statements) <= 12


def test_what_snowflake_refuses_is_reported_in_its_words_and_the_rest_lands(start):
    status = {"from": "status", "tag": "gov.tags.status", "assets": "Column"}
    columns = {
        "LONG": {"tags": ["a" * 200, "b" * 200]},
        "BAD": classified("Secret"),
        "GOOD": classified("Public"),
    }
    estate = Warehouse(COMMENT, SECURITY, LABELS, status).table(
        said=described("About"), columns=columns
    )
    estate.table("LOCKED", described("No", tags=["x"]), deny=["comment"])
    estate["snowflake"]["tags"] |= {
        "GOV.TAGS.SECURITY": {"allowed_values": ["Public"]},
        "GOV.TAGS.STATUS": {"deny": ["apply"]},
    }
    estate["jobs"][JOB]["target"]["mappings"][3]["assets"] = "Schema"
    world = start(estate.done())

    said = sorted((p.samples[0].rpartition(">")[2], p.message) for p in world.run(JOB).problems)

    words = {
        "BAD": "is not allowed by",
        "LOCKED": "Insufficient privileges",
        "LONG": "256",
        "PUBLIC": "Insufficient privileges",
    }
    assert [(name, words[name] in message) for name, message in said] == [
        (name, True) for name in words
    ]
    assert in_snowflake(world) == {
        "INVOICES": {"comment": "About"},
        "INVOICES.GOOD": {"SECURITY": "Public"},
        "LOCKED": {"LABELS": "x"},
    }


def test_many_tables_take_few_requests_on_both_sides(start):
    extras = [
        {"from": f, "tag": f"gov.tags.{t}"}
        for f, t in (("articulation-score", "score"), ("average-rating", "rating"))
    ]
    extras += [
        {"from": "responsibility", "name": "Owner", "tag": "gov.tags.owner"},
        {"from": "classification", "name": "Email", "tag": "gov.tags.data_class"},
    ]
    said = described("About {name}", tags=["x"], ratings=[1], classifications={"Email": "ACCEPTED"})
    world = start(Warehouse(COMMENT, LABELS, *extras).bulk(100, 20, described("T"), said).done())

    result = world.sync(JOB)

    values = sum(map(len, in_snowflake(world).values()))
    assert (values, result.calls["snowflake"] * 200 < values, result.calls["collibra"] < 30) == (
        10_201,
        True,
        True,
    )
