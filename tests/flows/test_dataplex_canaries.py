"""`check --canary` for the `dataplex` and `data-products` targets."""

import json
from unittest.mock import patch

import pytest

from catalog_sync.cli.check import check_jobs
from catalog_sync.cli.check.canaries import CanaryOptions
from catalog_sync.errors import ConfigError
from catalog_sync.systems.dataplex.annotating import canary as annotations_canary
from catalog_sync.systems.dataplex.products import canary as products_canary
from tests.flows.data_products import cortex as checkout
from tests.governance import JOB, Catalog, entry, governed

pytestmark = pytest.mark.slow
HOME = "projects/p/locations/global"
TABLE_ASSUMPTIONS = {"Aspects", "Links", "Links of a term", "Search", "Removal"}
TERM_ASSUMPTIONS = {"Aspect type edits", "Terms", "Entry lag", "Long definitions"}


@pytest.fixture
def run_canary(capsys):
    """Returns the names of the canary's checks by verdict, and the text of the whole report."""

    def run(world, *tables):
        options = CanaryOptions(tables, is_confirmed=True)
        check_jobs(world.config_path, None, offline=False, as_json=True, canary=options)
        report, names_by_verdict = capsys.readouterr().out, {}
        for check in json.loads(report)["checks"]:
            if any(str(value).startswith("canary ") for value in check.values()):
                names_by_verdict.setdefault(check["verdict"], set()).add(check["name"])
        return names_by_verdict, report

    return run


@pytest.fixture
def synced_sandbox(start):
    world = start(governed())
    world.sync(JOB)
    return world


@pytest.fixture
def cortex(start):
    world = start(checkout.scenario(checkout.tables_of("orders", 1)))
    checkout.write_checkout(world.folder, ["orders"])
    return checkout.Cortex(world)


def get_catalog_state(world):
    catalog = Catalog(world)
    orders = catalog.client.get_entry(request={"name": entry("sales.orders"), "view": "ALL"})
    return (
        {key: aspect.update_time for key, aspect in orders.aspects.items()},
        catalog.links("sales.orders"),
        [glossary.name for glossary in catalog.glossaries.list_glossaries(parent=HOME)],
        [aspect_type.name for aspect_type in catalog.client.list_aspect_types(parent=HOME)],
    )


def skip_final_cleanup(canary_run, method_name):
    """Leaves the scratch objects behind, as a killed process does."""
    return patch.object(canary_run, method_name, lambda _: None)


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {
            "column_paths_lower_cased": True,
            "empty_link_lookup_status": "OK",
            "link_calls_need_project_number": False,
            "link_lookup_covers": "all_locations",
        },
    ],
)
def test_all_assumptions_are_confirmed_and_nothing_remains(synced_sandbox, run_canary, switches):
    state = get_catalog_state(synced_sandbox)
    synced_sandbox.switch("google", **switches)

    verdicts, _ = run_canary(synced_sandbox, "p.sales.orders")

    assert verdicts == {"passed": TERM_ASSUMPTIONS | TABLE_ASSUMPTIONS}
    assert get_catalog_state(synced_sandbox) == state
    synced_sandbox.assert_settled(JOB)


@pytest.mark.parametrize(
    ("switches", "assumption"),
    [
        ({"aspect_types_gain_fields": False}, "Aspect type edits"),
        ({"entry_lag_seconds": 3600}, "Entry lag"),
    ],
)
def test_an_assumption_is_refuted_and_nothing_remains(
    synced_sandbox, run_canary, switches, assumption
):
    state = get_catalog_state(synced_sandbox)
    synced_sandbox.switch("google", **{"entry_lag_seconds": 0} | switches)
    with synced_sandbox.config() as config:
        config["connections"]["dataplex"]["entry_timeout"] = "0.1s"

    verdicts, _ = run_canary(synced_sandbox, "p.sales.orders")

    assert (verdicts["failed"], get_catalog_state(synced_sandbox)) == ({assumption}, state)


def test_a_canary_without_a_table_cleans_up_after_a_killed_one(synced_sandbox, run_canary):
    state = get_catalog_state(synced_sandbox)
    synced_sandbox.fault("dataplex", "DeleteEntryLink", status=403)
    with skip_final_cleanup(annotations_canary._CanaryRun, "_remove_scratch_objects"):
        assert run_canary(synced_sandbox, "p.sales.orders")[0]["failed"] == {"Removal"}
    assert "canary" in Catalog(synced_sandbox).links("sales.orders")
    synced_sandbox.heal()

    verdicts, _ = run_canary(synced_sandbox)

    assert verdicts == {"passed": TERM_ASSUMPTIONS, "untested": TABLE_ASSUMPTIONS}
    assert get_catalog_state(synced_sandbox) == state


@pytest.mark.parametrize("table", ["orders", "FIN.PUBLIC.INVOICES"])
def test_a_malformed_table_name_is_a_usage_error(synced_sandbox, run_canary, table):
    with pytest.raises(ConfigError, match=r"PROJECT\.DATASET\.TABLE"):
        run_canary(synced_sandbox, table)


def test_a_missing_table_is_named_and_nothing_remains(synced_sandbox, run_canary):
    state = get_catalog_state(synced_sandbox)

    verdicts, report = run_canary(synced_sandbox, "p.sales.gone")

    assert (verdicts, "has no entry" in report) == ({"failed": {"Canary"}}, True)
    assert get_catalog_state(synced_sandbox) == state


def test_the_product_canary_confirms_its_assumptions_and_cleans_up(cortex, run_canary):
    assumptions = {"Entry lag", "Overview", "Product updates"}
    cortex.sync()
    with skip_final_cleanup(products_canary._CanaryRun, "_remove_scratch_products"):
        verdicts, _ = run_canary(cortex.world, "p.other.notes")
    assert verdicts == {"passed": assumptions | {"Assets"}}
    assert cortex.links()["catalog-sync-canary-cortex"] == ["notes"]
    cortex.assert_settled()

    assert run_canary(cortex.world)[0] == {"passed": assumptions, "untested": {"Assets"}}
    assert cortex.links() == {"orders": ["orders_0"]}


def test_the_product_canary_refutes_a_long_lag_and_a_refused_asset(cortex, run_canary):
    cortex.world.switch("google", entry_lag_seconds=3600)
    cortex.world.fault("dataplex", "CreateDataAsset", status=403)
    with cortex.world.config() as config:
        config["connections"]["dataplex"]["entry_timeout"] = "0.1s"

    verdicts, report = run_canary(cortex.world, "p.other.notes")

    assert (verdicts["failed"], "setIamPolicy" in report) == ({"Entry lag", "Assets"}, True)
    assert cortex.products() == {}


def test_someone_elses_product_with_the_scratch_id_is_not_deleted(cortex, run_canary):
    with cortex.world.project() as project:
        project["data_products"] = {"catalog-sync-canary-cortex": {"location": "eu"}}

    verdicts, report = run_canary(cortex.world)

    assert (verdicts, "lacks the canary's label" in report) == ({"failed": {"Canary"}}, True)
    assert [*cortex.products()] == ["catalog-sync-canary-cortex"]
