"""`check --canary` annotates an existing Snowflake table, and restores it."""

import json

import pytest

from catalog_sandbox.snowflake.reading import functions
from catalog_sync.cli.check import check_jobs
from catalog_sync.cli.check.canaries import CanaryOptions
from catalog_sync.systems.snowflake.canary import MARKER
from tests.warehouse import COMMENT, LABELS, Warehouse, in_snowflake, writes

pytestmark = pytest.mark.slow
TAG = "GOV.TAGS.LABELS"


@pytest.fixture
def run_canary(capsys):
    """Returns the verdict of each check of the canary, and the text of all problems."""

    def run(world, tables=("fin.public.invoices",)):
        options = CanaryOptions(tables, is_confirmed=True)
        check_jobs(world.config_path, None, offline=False, as_json=True, canary=options)
        report = json.loads(capsys.readouterr().out)
        checks = (check for check in report["checks"] if "canary snowflake" in check.values())
        return {check["name"]: check["verdict"] for check in checks}, str(report["problems"])

    return run


def create_estate(**table_keys):
    estate = Warehouse(COMMENT, LABELS).table(**table_keys)
    estate["snowflake"]["objects"][-1]["columns"] = [
        {"name": "A", "comment": "A DBA's"},
        {"name": "B"},
        {"name": "c"},
    ]
    return estate


def test_the_canary_confirms_each_assumption_and_restores_the_table(start, run_canary):
    world = start(create_estate().done())
    before = world.control("GET", "/estate/snowflake")

    verdicts, _ = run_canary(world)

    names = ("Error position", "Table comment", "Column comments", "Table tag", "Tag inheritance")
    assert verdicts == dict.fromkeys((*names, "Column tags", "Unset"), "passed")
    assert world.control("GET", "/estate/snowflake") == before


@pytest.mark.parametrize(
    ("kind", "switches", "name", "expected_verdict"),
    [
        ("view", {}, "Column comments", "warning"),
        ("view", {"view_column_comments": "accepted"}, "Column comments", "passed"),
        ("external-table", {}, "Table comment", "warning"),
        ("external-table", {"external_table_comments": True}, "Table comment", "passed"),
        ("external-table", {"external_column_comments": True}, "Column comments", "passed"),
        ("table", {"max_comment_length": 100}, "Table comment", "failed"),
        ("table", {"revoked_grants": ["OWNERSHIP"]}, "Table comment", "failed"),
        ("table", {"max_tags_per_column": 0}, "Column tags", "failed"),
    ],
)
def test_the_canary_reports_each_reading(start, run_canary, kind, switches, name, expected_verdict):
    world = start(create_estate(kind=kind).done())
    world.switch("snowflake", **switches)

    assert run_canary(world)[0][name] == expected_verdict
    assert in_snowflake(world) == {"INVOICES.A": {"comment": "A DBA's"}}


@pytest.mark.parametrize(
    ("tag", "table_keys", "revoked_grants", "protected_tags"),
    [
        ({"masking_policy": True}, {}, [], []),
        ({"policies": ["JOIN_POLICY"]}, {}, ["APPLY JOIN POLICY"], None),
        ({}, {}, [], [TAG]),
        ({"propagate": True}, {}, [], []),
        ({"allowed_values": ["a"]}, {}, [], []),
        ({}, {"tags": {TAG: ""}}, [], []),
    ],
)
def test_the_canary_leaves_an_unsafe_tag_alone(
    start, run_canary, tag, table_keys, revoked_grants, protected_tags
):
    estate = create_estate(**table_keys)
    estate["snowflake"]["tags"][TAG] = tag
    estate["jobs"]["warehouse"]["target"]["protected_tags"] = protected_tags
    world = start(estate.done())
    world.switch("snowflake", revoked_grants=revoked_grants)

    assert run_canary(world)[0]["Tags"] == "untested"
    assert not any("SET TAG" in statement for statement in writes(world))


@pytest.mark.parametrize("hidden_policies", ["omitted", "error"])
def test_protected_tags_replaces_the_policy_grants(start, run_canary, hidden_policies):
    estate = create_estate()
    estate["jobs"]["warehouse"]["target"]["protected_tags"] = []
    world = start(estate.done())
    kinds = ("MASKING", "ROW ACCESS", "AGGREGATION", "PROJECTION", "JOIN")
    revoked_grants = [f"APPLY {kind} POLICY" for kind in kinds]
    world.switch("snowflake", revoked_grants=revoked_grants, hidden_policies=hidden_policies)

    verdicts, _ = run_canary(world)

    assert (verdicts["Table tag"], verdicts["Column tags"]) == ("passed", "passed")
    assert in_snowflake(world) == {"INVOICES.A": {"comment": "A DBA's"}}


def test_the_canary_detects_inherited_tags_that_look_direct(start, run_canary, monkeypatch):
    world = start(create_estate().done())
    get_rows = functions._rows
    monkeypatch.setattr(
        functions, "_rows", lambda *args: [(*r[:5], r[9], *r[6:]) for r in get_rows(*args)]
    )

    assert run_canary(world)[0]["Tag inheritance"] == "failed"
    assert in_snowflake(world) == {"INVOICES.A": {"comment": "A DBA's"}}


def test_values_that_a_canary_could_not_remove_are_named_and_removed_later(start, run_canary):
    world = start(create_estate().done())
    world.switch("snowflake", fail_matching="UNSET")

    assert "Unset these yourself" in run_canary(world)[1]
    assert in_snowflake(world)["INVOICES"]["LABELS"].startswith(MARKER)
    world.switch("snowflake", fail_matching=None)
    assert set(run_canary(world)[0].values()) == {"passed"}
    assert in_snowflake(world) == {"INVOICES.A": {"comment": "A DBA's"}}


@pytest.mark.parametrize(
    ("tables", "expected_text"),
    [((), ""), (("fin.public.x",), "missing or hidden")],
)
def test_the_canary_writes_nothing_without_a_valid_table(start, run_canary, tables, expected_text):
    world = start(create_estate().done())

    verdicts, problems = run_canary(world, tables)

    assert list(verdicts.values()) == ["failed" if tables else "untested"]
    assert (expected_text in problems, writes(world)) == (True, [])


def test_check_fails_when_the_role_sees_no_table(start, run_canary):
    world = start(Warehouse(LABELS).bulk(20, 1).done())
    world.switch("snowflake", revoked_grants=["REFERENCES ON TABLES", "OWNERSHIP"])

    verdicts, problems = run_canary(world)

    assert (verdicts, "REFERENCES on their tables" in problems) == ({"Canary": "skipped"}, True)
