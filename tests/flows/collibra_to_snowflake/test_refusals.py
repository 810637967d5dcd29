"""A refusal that covers a warehouse, database or schema is not repeated for each value."""

import pytest

from tests.warehouse import (
    COMMENT,
    JOB,
    LABELS,
    SECURITY,
    Warehouse,
    classified,
    classify,
    described,
    failures,
    in_snowflake,
)
from tests.world import codes

pytestmark = pytest.mark.slow
ANNOTATED = described("About", tags=["x"])


def create_estate(table_count=15, **object_keys):
    estate = Warehouse(COMMENT, LABELS).bulk(table_count, 2, ANNOTATED, ANNOTATED)
    estate["snowflake"]["generate"][0] |= object_keys
    return estate


@pytest.mark.parametrize(
    ("mode", "switches", "expected_text"),
    [
        ("secondary", {}, "read-only"),
        ("imported", {"imported_database_error": "privileges"}, "read-only"),
        ("imported", {"imported_database_error": "shared_database"}, "read-only"),
        ("share-withdrawn", {}, "no longer available"),
    ],
)
def test_a_database_is_skipped_after_its_first_refusal(start, mode, switches, expected_text):
    estate = create_estate()
    estate["snowflake"]["objects"].append({"name": ["FIN"], "kind": "database", "mode": mode})
    estate["snowflake"]["switches"] = switches
    world = start(estate.done())

    (problem,) = world.run(JOB).problems

    assert (problem.count, expected_text in problem.message) == (45, True)
    assert (len(failures(world)), in_snowflake(world)) == (1, {})


@pytest.mark.parametrize(
    ("state", "accepted_count", "expected_fix"),
    [("suspended", 0, "AUTO_RESUME"), ("quota_exceeded", 10, "monitor's quota")],
)
def test_an_unavailable_warehouse_gets_one_request(start, state, accepted_count, expected_fix):
    world = start(create_estate(table_count=60).done())
    snowflake = world.sandbox.snowflake

    def stop_warehouse(*_):
        if len(snowflake.statements) >= accepted_count:
            snowflake.configure({"warehouse_state": state})

    world.sandbox.before_call(stop_warehouse)

    (problem,) = world.run(JOB).problems

    assert (expected_fix in problem.message, len(failures(world))) == (True, 1)


def test_missing_ownership_in_a_schema_blocks_only_that_owners_comments(start):
    estate = create_estate(deny=["comment"]).table("Z_OWNED", ANNOTATED)
    world = start(estate.done())

    (problem,) = world.run(JOB).problems

    assert (problem.count, "OWNERSHIP" in problem.message, len(failures(world))) == (45, True, 3)
    values = in_snowflake(world)
    assert values.pop("Z_OWNED") == {"comment": "About", "LABELS": "x"}
    assert list(values.values()) == [{"LABELS": "x"}] * 45


@pytest.mark.parametrize(
    ("kind", "grant"),
    [("table", "REFERENCES ON TABLES"), ("dynamic-table", "MONITOR ON DYNAMIC TABLES")],
)
def test_a_role_that_sees_no_table_is_a_problem_that_names_the_grant(start, kind, grant):
    estate = Warehouse(LABELS, schema=ANNOTATED).bulk(20, 1, ANNOTATED)
    estate["snowflake"]["generate"][0]["kind"] = kind
    world = start(estate.done())
    world.switch("snowflake", revoked_grants=[grant, "OWNERSHIP"])

    (problem,) = world.run(JOB).problems

    assert (problem.code, problem.count) == ("nothing-in-target", 20)
    assert grant.split()[0] in problem.message
    world.switch("snowflake", revoked_grants=["OWNERSHIP"])
    assert world.sync(JOB).updated == 20


def test_some_hidden_tables_are_only_a_notice(start):
    world = start(create_estate(deny=["see"]).table(said=ANNOTATED).done())

    assert codes(world.sync(JOB).notices) == ["not-in-target"]


@pytest.mark.parametrize("hidden_policies", ["omitted", "error"])
def test_a_row_access_tag_that_the_role_cannot_inspect_is_not_unset(start, hidden_policies):
    estate = Warehouse(SECURITY).table(said=classified("Secret"))
    estate["snowflake"]["tags"]["GOV.TAGS.SECURITY"] = {"policies": ["ROW_ACCESS_POLICY"]}
    world = start(estate.done())
    world.switch(
        "snowflake", revoked_grants=["APPLY ROW ACCESS POLICY"], hidden_policies=hidden_policies
    )
    world.sync(JOB)
    classify(world, "FIN>PUBLIC>INVOICES")

    assert world.run(JOB).outcome == "held"
    assert in_snowflake(world) == {"INVOICES": {"SECURITY": "Secret"}}


def test_a_masking_tag_that_a_schema_refuses_does_not_block_other_tags(start):
    annotations = classified("Secret") | {"tags": ["x"]}
    estate = Warehouse(SECURITY, LABELS, schema=annotations).table(said=annotations)
    estate["snowflake"]["tags"]["GOV.TAGS.SECURITY"] = {"masking_policy": True}
    world = start(estate.done())
    world.switch("snowflake", revoked_grants=["APPLY MASKING POLICY"])

    (problem,) = world.run(JOB).problems

    assert "policy's APPLY privilege" in problem.message
    assert in_snowflake(world) == {
        "PUBLIC": {"LABELS": "x"},
        "INVOICES": {"LABELS": "x", "SECURITY": "Secret"},
    }
