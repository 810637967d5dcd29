"""`check --canary` creates, edits and deletes one scratch asset in Collibra."""

import pytest

from catalog_sandbox.collibra import values
from catalog_sandbox.collibra.switches import RESOURCE_PERMISSIONS
from catalog_sync.systems.collibra.canary.scratch_asset import ScratchAsset
from tests.estates import SALES, job, lake, scenario
from tests.stories import Inventory, Pipelines

pytestmark = pytest.mark.slow
ASSUMPTIONS = (
    *("Import", "External id", "Owner mark", "Asset fields", "Plain text", "Rich text"),
    *("Unassigned types", "Authorship", "Activities", "Partial update", "Import errors"),
    *("Unset attribute", "Rename", "Deletion", "Emptied mapping"),
)
ALL_CONFIRMED = dict.fromkeys(ASSUMPTIONS, "passed")


@pytest.fixture
def run_canary(run_check):
    def run(world):
        checks = run_check(world, canary=True)["checks"]
        return {c["name"]: c["verdict"] for c in checks if c["part"] == "canary collibra"}

    return run


def read_state(world):
    return [world.steward.everything(path) for path in ("/assets", "/relations", "/mappings")]


def test_the_canary_confirms_each_assumption_and_leaves_nothing(start, run_canary):
    world = Inventory().begin(start)
    before = read_state(world)

    assert run_canary(world) == ALL_CONFIRMED

    assert read_state(world) == before
    assert world.assert_settled().notices == []


@pytest.mark.parametrize(
    "estate", [Pipelines().scenario(), scenario(lake(), jobs={"lakes": job("dataplex-lakes")})]
)
def test_the_canary_runs_for_each_source(start, run_canary, estate):
    assert run_canary(start(estate)) == ALL_CONFIRMED


def test_the_canary_writes_only_where_the_job_does(start, run_canary):
    world = start(scenario(jobs={"catalog": job(filters={"include": {"p": SALES}})}))
    world.switch("collibra", read_only_domains=["Systems", "Other"])

    assert run_canary(world) == ALL_CONFIRMED


@pytest.mark.parametrize(
    ("switches", "expected"),
    [
        ({"normalize_html": False, "error_index_base": 0, "error_identifier": "command"}, {}),
        ({"activity_affected": "asset", "activities_grouped": False, "name_clash": "adopt"}, {}),
        ({"one_mapping_per_system": False, "job_hidden_polls": 0, "fold_tag_case": True}, {}),
        ({"activities_kept": 0}, {"Activities": "warning"}),
        ({"emptied_mapping": "error"}, {"Emptied mapping": "failed"}),
    ],
)
def test_the_canary_reports_the_other_readings(start, run_canary, switches, expected):
    world = start(scenario())
    world.switch("collibra", **switches)
    before = read_state(world)

    assert run_canary(world) == ALL_CONFIRMED | expected

    assert read_state(world) == before


def test_rich_text_that_loses_characters_is_refuted(start, run_canary, monkeypatch):
    monkeypatch.setattr(values, "_normalized", lambda text: text.replace("<br>", ""))

    assert run_canary(start(scenario())) == ALL_CONFIRMED | {"Rich text": "failed"}


def test_a_failed_step_still_removes_the_asset(start, run_canary):
    world = start(scenario())
    before = read_state(world)
    world.fault("collibra", "/tags", status=403)

    assert run_canary(world)["Canary"] == "failed"

    assert read_state(world) == before


@pytest.mark.parametrize("has_stewards_work", [False, True])
def test_a_killed_canarys_asset_is_removed_unless_a_steward_added_to_it(
    start, run_canary, monkeypatch, has_stewards_work
):
    world = start(scenario())
    with monkeypatch.context() as patch:
        patch.setattr(ScratchAsset, "remove", lambda _: None)
        run_canary(world)
    (leftover,) = world.steward.assets()
    if has_stewards_work:
        world.steward.describe(leftover)

    verdicts = run_canary(world)

    assert verdicts == ({"Canary": "failed"} if has_stewards_work else ALL_CONFIRMED)
    assert [*world.steward.assets()] == [leftover] * has_stewards_work


def test_the_canary_is_skipped_if_it_could_not_delete_its_asset(start, run_canary):
    world = start(scenario())
    world.switch("collibra", resource_permissions=sorted(RESOURCE_PERMISSIONS - {"ASSET_REMOVE"}))

    assert (run_canary(world), world.writes()) == ({"Canary": "skipped"}, 0)
