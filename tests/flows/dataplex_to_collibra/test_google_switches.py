"""The catalog and lakes flows under the other reading of each switch of Google's read side."""

import pytest

from catalog_sandbox.google.switches import Switches
from catalog_sandbox.google.write_switches import WriteSwitches
from tests.estates import MISSING, NOTE, dataset, job, lake, scenario, table

READ_SWITCHES = sorted(Switches.model_fields.keys() - WriteSwitches.model_fields.keys())
# A boolean switch needs no row. Any other one fails the collection until it has one.
OTHER_VALUES = {
    "dropped_entry_seconds": [3600],
    "export_file_entries": [1],
    "export_group_folder": ["entrygroup"],
    "export_loses_entries": [2],
    "export_seconds": [0],
    "export_state": ["SUCCEEDED_WITH_ERRORS", "FAILED"],
    "extra_roles": [{"p": ["dataplex.catalogEditor"]}],
    "feed_grant_failures": [0],
    "feed_shape": ["documented"],
    "forbidden_locations": [["eu"]],
    "group_entries": ["lists", "nowhere"],
    "missing_entry_status": ["PERMISSION_DENIED"],
    "projects_without_roles": [["p"]],
    "quota_scale": [0.5],
    "quota_seconds": [1],
    "system_group_entry_id": ["bare"],
    "unreachable_locations": [["eu"]],
    "unserved_location_status": ["NOT_FOUND", "PERMISSION_DENIED"],
    "unserved_locations": [[]],
    "withheld_permissions": [["dataplex.entries.list"]],
}
# Under these, the catalog job cannot read its data, and its problem must contain this text.
EXPECTED_CAUSES = {
    "dropped_entry_seconds": "still not found",
    "forbidden_locations": "PERMISSION_DENIED",
    "projects_without_roles": "PERMISSION_DENIED",
    "unreachable_locations": "could not reach eu",
    "withheld_permissions": "dataplex.entries.list",
}
LAKES_OUTCOMES = {"projects_without_roles": "failed", "unreachable_locations": "partial"}


def list_other_values(name):
    default = Switches.model_fields[name].default
    return [not default] if isinstance(default, bool) else OTHER_VALUES[name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "value"), [(name, v) for name in READ_SWITCHES for v in list_other_values(name)]
)
def test_a_run_converges_or_names_the_cause_and_loses_nothing(start, name, value):
    project = {
        "buckets": {"bulk": {"location": "eu"}},
        "taxonomies": {"pii": {"location": "us", "tags": {"email": "Email"}}},
        "spanner": {"ledger": {"databases": {"main": {"tables": {"t": table("id")}}}}},
        **lake("web"),
    }
    properties = {"columns": {"policy_tags": NOTE}}
    world = start(
        scenario(
            project,
            jobs={"catalog": job(), "lakes": job("dataplex-lakes", properties=properties)},
            sales=dataset(orders=table("id"), old=table()),
            web=dataset("us", users=table({"name": "email", "policy_tags": ["pii/email"]})),
        )
    )
    with world.config() as config:
        config["connections"]["dataplex"] |= {"bucket": "bulk", "export_above": 0}
    world.sync()
    before = set(world.steward.assets())
    world.switch("google", **{name: value})
    with world.tables() as tables:
        tables["orders"] = table("id", "total")
        del tables["old"]

    world.wait(days=7)
    result = world.run()
    if name == "dropped_entry_seconds":  # only the second failed read is a problem
        result = world.run()
    lakes_result = world.run("lakes")

    assert lakes_result.outcome == LAKES_OUTCOMES.get(name, "ok")
    assets = world.steward.assets()
    assert before <= set(assets)
    if lakes_result.outcome != "failed":
        assert assets["gcp>p>web>users>email(column)"].attributes["Note"] == "Email"
    retired = {name for name, asset in assets.items() if asset.status == MISSING}
    if cause := EXPECTED_CAUSES.get(name):
        expected_outcome = "failed" if name == "projects_without_roles" else "partial"
        assert (result.outcome, retired) == (expected_outcome, set())
        assert all(cause in problem.message for problem in result.problems)
    else:
        assert (result.outcome, retired) == ("ok", {"gcp>p>sales>old"})
        assert "gcp>p>sales>orders>total(column)" in assets
