"""The flow under the other readings of each switch of the Snowflake stand-in."""

import msgspec
import pytest

from catalog_sandbox.snowflake.switches import Switches
from tests.warehouse import COMMENT, JOB, LABELS, Warehouse, describe, described, in_snowflake

# For each switch: values that pass, or (value, the text by which a problem names the cause).
READINGS = {
    "pending_replies": [1],
    "pending_poll_status": [429],
    "fail_matching": [("ALTER", "internal error")],
    "time_out_matching": [("TAG_REFERENCES", "timeout")],
    "partition_rows": [1],
    "max_result_rows": [6, (0, "truncated")],
    "max_information_schema_rows": [None, 1],
    "pushed_down_filters": ["equals", "all"],
    "max_show_rows": [1, (0, "max number of rows")],
    "show_repeats_from_row": [False],
    "max_statement_bytes": [(60, "too large")],
    "max_comment_length": [(3, "maximum length")],
    "max_tags_per_column": [50, (0, "Number of tags")],
    "view_column_comments": ["refused", "accepted"],
    "external_column_comments": [True],
    "external_table_comments": [True],
    "semantic_view_domain": ["TABLE", ("none", "object domain")],
    "quoted_identifiers_ignore_case": [True],
    "default_warehouse": [True],
    "ddl_needs_warehouse": [False],
    "warehouse_state": [("suspended", "is suspended"), ("quota_exceeded", "exceeded its quota")],
    "revoked_grants": [["APPLY TAG"], (["OWNERSHIP"], "OWNERSHIP")],
    "privilege_hints": [False],
    "hidden_policies": ["error"],
    "policy_tag_on_schema_needs_apply": [False],
    "tag_administration_denied": [False],
    "imported_database_error": ["shared_database"],
    "remember_request_ids": [False],
    "token_seconds": [1],
    "expire_tokens": [True],
}
CASES = [
    (switch, *(reading if isinstance(reading, tuple) else (reading, None)))
    for switch in Switches.__struct_fields__
    for reading in READINGS[switch]
]
ANNOTATED = described("About", tags=["x"])
BOTH_VALUES = {"comment": "About", "LABELS": "x"}


@pytest.mark.slow
@pytest.mark.parametrize(("switch", "value", "expected_cause"), CASES)
def test_the_flow_passes_or_names_the_cause_and_loses_nothing(start, switch, value, expected_cause):
    estate = Warehouse(COMMENT, LABELS, schema=ANNOTATED)
    estate.table("SYNCED", ANNOTATED, comment="About", tags={"GOV.TAGS.OWNER": "A DBA's"})
    estate.table("T", ANNOTATED, {"A": ANNOTATED, "B": ANNOTATED})
    estate.table("V", ANNOTATED, {"A": ANNOTATED}, kind="view")
    estate.table("E", ANNOTATED, {"A": ANNOTATED}, kind="external-table")
    estate.table("S", ANNOTATED, asset_type="Semantic View", kind="semantic-view")
    world = start(estate.done())
    world.switch("snowflake", **{switch: value})

    result = world.run(JOB)

    values = in_snowflake(world)
    assert values["SYNCED"].items() >= {"comment": "About", "OWNER": "A DBA's"}.items()
    if expected_cause:
        assert any(expected_cause in problem.message for problem in result.problems)
        world.switch("snowflake", **{switch: msgspec.to_builtins(Switches())[switch]})
        world.sync(JOB)
    else:
        assert result.problems == []
    values = in_snowflake(world)
    assert [values[name] for name in ("PUBLIC", "T", "T.A", "T.B", "V", "S")] == [BOTH_VALUES] * 6
    describe(world, "FIN>PUBLIC>T")
    assert world.sync(JOB).removed == 1
    world.assert_settled(JOB)
