"""Collibra as target and as source, under the other readings of each switch of its stand-in."""

import msgspec
import pytest

from catalog_sandbox.collibra.switches import Switches
from catalog_sync.errors import ConfigError
from tests import warehouse
from tests.estates import SYSTEM, dataset, job, scenario, table

# For each switch: values that pass, or (value, the text by which a problem names the cause).
READINGS = {
    "token_seconds": [1],
    "import_seconds": [0.1],
    "job_hidden_polls": [0],
    "error_threshold": [1],
    "error_index_base": [0],
    "error_identifier": ["command"],
    "continue_on_error_default": [False],
    "empty_list_clears_attribute": [True],
    "empty_value_clears_attribute": [True],
    "add_or_ignore_keeps_attribute": [True],
    "emptied_mapping": [("error", "maps to nothing")],
    "unknown_asset_id": ["create"],
    "name_clash": ["adopt"],
    "responsibilities_import": ["per_role", "all_roles"],
    "fold_tag_case": [True],
    "normalize_html": [False],
    "average_rating_scale": [5],
    "knowledge_graph": [(False, "switch on the Knowledge Graph")],
    "node_cap": [500, (20, "raise the node limit")],
    "object_node_cost": [2],
    "graph_timeout_rows": [None, 2, (0, "504")],
    "node_cap_status": [400],
    "hidden_domains": [["Other"], (["Systems"], "does not show it to this user")],
    "hidden_asset_status": [403],
    "backdate_seconds": [600],
    "fixed_time_ms": [1000],
    "activities_kept": [0],
    "activity_affected": ["asset"],
    "activity_bounds": ["inclusive"],
    "activity_context_has_children": [True],
    "activities_grouped": [False],
    "attribute_edit_is_delete_and_add": [False],
    "enforce_relation_maximum": [False],
    "enforce_attribute_maximum": [False],
    "enforce_domain_types": [False],
    "assignments": ["all"],
    "one_mapping_per_system": [False],
    "global_permissions": [["SYSTEM_ADMINISTRATION"], (["CATALOG"], "RESOURCE_IMPORT")],
    "resource_permissions": [([], "ASSET_")],
    "read_only_domains": [(["Systems"], "ASSET_")],
    "role_holder": ["user"],
}
# Without a usable history, only a full run finds a change.
NEEDS_FULL_RUN = {"fixed_time_ms", "activities_kept"}
CASES = [
    (switch, *(reading if isinstance(reading, tuple) else (reading, None)))
    for switch in Switches.__struct_fields__
    for reading in READINGS[switch]
]
ORDERS = "gcp>p>sales>orders"


def create_scenario():
    """Dataplex fills Collibra, whose source descriptions then go to Snowflake as comments."""
    mapping = {**warehouse.COMMENT, "name": "Description from source system"}
    outbound = {
        "source": {"type": "collibra", "system": SYSTEM},
        "target": {"type": "snowflake", "mappings": [mapping]},
    }
    inbound = job(removals={"delete_after": "0s"})
    inbound["source"]["locations"] = ["eu"]
    tables = {name: table("id", description="Old") for name in ("orders", "returns", "dropped")}
    estate = scenario(sales=dataset(**tables), jobs={"catalog": inbound, "outbound": outbound})
    objects = [{"name": ["p", "sales", name], "kind": "table"} for name in ("orders", "returns")]
    return estate | {
        "snowflake": {"objects": [{"name": ["p", "sales"], "kind": "schema"}, *objects]}
    }


def get_comments(world):
    objects = world.control("GET", "/estate/snowflake")["objects"]
    return [each["comment"] for each in objects if each["kind"] == "table"]


def run_and_get_errors(world):
    try:
        return " ".join(problem.message for problem in world.run().problems)
    except ConfigError as error:
        return str(error)


@pytest.mark.slow
@pytest.mark.parametrize(("switch", "value", "expected_cause"), CASES)
def test_the_flows_pass_or_name_the_cause_and_lose_nothing(start, switch, value, expected_cause):
    world = start(create_scenario())
    world.sync()
    world.sync("outbound", event=True)  # sets the cursor
    world.steward.describe(ORDERS)
    world.steward.tag(ORDERS, "gold")
    world.steward.call("DELETE", f"/assets/{world.steward.id('gcp>p>sales>returns>id(column)')}")
    with world.tables() as tables:
        tables["orders"]["description"] = tables["returns"]["description"] = "New"
        del tables["dropped"]
    world.switch("collibra", **{switch: value})

    if expected_cause:
        assert expected_cause in run_and_get_errors(world)
        world.switch("collibra", **{switch: msgspec.to_builtins(Switches())[switch]})
    world.sync()
    world.sync()
    world.sync("outbound", event=switch not in NEEDS_FULL_RUN)

    world.switch("collibra", **{switch: msgspec.to_builtins(Switches())[switch]})
    assets = world.steward.assets()
    assert assets[ORDERS].attributes["Description"] == "A steward wrote this"
    assert "gold" in assets[ORDERS].tags
    assert "gcp>p>sales>returns>id(column)" in assets
    assert "gcp>p>sales>dropped" not in assets
    assert get_comments(world) == ["New", "New"]
    assert world.sandbox.collibra.call_count_requests == 0
