"""The whole flow, with the same result from real Airflow 3 and 2 and from their stand-ins."""

import gzip

from catalog_sync.engine.context import Mode
from tests.airflow.estate import CHAINED_DAGS, PASSWORD
from tests.airflow.pipelines import DAGS, JOB, lineage, with_dags
from tests.estates import SOURCE_DESCRIPTION

LANDING = "gs://>acme-landing>orders"
ORDERS, CUSTOMERS = "acme-prod>sales>orders", "acme-prod>sales>customers"
CRM = "postgres://crm.example.com:5432/crm>public>contacts"
REVENUE, RATES = "s3://>acme-reports>revenue", "s3://>acme-reference>rates.csv"


def expected_lineage(version):
    odd = [
        "acme-prod>sales>returns",
        "airflow://>(none)>acme-prod.sales.refunds",
        "mysql://>db.example.com:3306>shop/carts",
        "s3://>acme-odd>Path",
        "sftp://>files.example.com>drop",
        "x-ledger://>ledger.example.com>books",
    ]
    step = "gs://>acme-chain>step_{:03}".format
    both = {
        "land_orders": ([], [LANDING]),
        "load_customers": ([CRM], [CUSTOMERS]),
        "export_partitions": ([REVENUE], []),
        "odd_uris": ([], odd),
        "other_spellings": (
            [],
            [
                "acme-prod>sales>events_*",
                ORDERS,
                "https://>api.example.com>b",
                "mssql://>ms.example.com:1433>hr",
                "oracle://>erp.example.com:1521>shop",
                CRM,
                "snowflake://acme/FIN>PUBLIC>Open Items",
            ],
        ),
        "trailing_slash": ([LANDING], []),
        "paused_export": ([ORDERS], ["gs://>acme-out>paused"]),
        **{dag: ([step(n)], [step(n + 1)]) for n, dag in enumerate(CHAINED_DAGS)},
    }
    if version == 3:  # it has dropped the broken DAG's trigger and outlet before the first crawl
        return both | {
            "load_orders": ([LANDING], [ORDERS]),
            "report_revenue": ([CUSTOMERS, ORDERS, RATES], [REVENUE]),
            "broken_export": ([CUSTOMERS], []),
        }
    return both | {  # it shows no inlets
        "load_orders": ([], [ORDERS]),
        "report_revenue": ([CUSTOMERS, ORDERS], [REVENUE]),
        "broken_export": ([ORDERS], ["gs://>acme-out>broken"]),
    }


def test_the_estate_arrives_in_collibra(airflow, start):
    world = start(with_dags())
    with world.config() as config:
        config["connections"]["airflow"] = airflow.connection
    sent = []
    world.sandbox.record("collibra", lambda request, _: sent.append(request.body))

    result = world.sync(JOB)

    assets = world.steward.assets()
    dags = {name.removeprefix(DAGS): a for name, a in assets.items() if name.startswith(DAGS)}
    assert dags.keys() == {d for d, dag in airflow.estate["dags"].items() if not dag.get("stale")}
    assert all((a.display_name, a.type) == (d, "Mapping Specification") for d, a in dags.items())
    assert {asset.status for asset in assets.values()} == {"Implemented"}
    assert lineage(world) == expected_lineage(airflow.version)
    linked = {f"gcp>{table}" for ends in lineage(world).values() for end in ends for table in end}
    assert {name for name, asset in assets.items() if asset.type == "Table"} == linked

    assert dags["load_orders"].attributes["Location"].endswith("/dags/load_orders.py")
    assert dags["load_orders"].attributes["URL"] == f"{airflow.connection['url']}/dags/load_orders"
    descriptions = {
        "load_orders": "Builds the order table\nSchedule: 0 1 * * *\nPaused: false\n"
        "Owners: sales-data\nTags: nightly;sales",
        "load_customers": "Copies contacts from the CRM: größer als <b>gedacht</b>\n"
        "Schedule: Asset\nPaused: false\nOwners: bob;carol\nTags: sales",
        "land_orders": "Schedule: 0 0 * * *\nPaused: false\nOwners: airflow",
        "half_hourly": "Schedule: 0:30:00\nPaused: false\nOwners: airflow",
        "paused_export": "Schedule: Asset\nPaused: true\nOwners: airflow",
        "index_partitions": "Schedule: Asset\nPaused: false\nOwners: airflow",
        "odd_uris": "Paused: false\nOwners: airflow",
    }
    assert {d: dags[d].attributes[SOURCE_DESCRIPTION] for d in descriptions} == descriptions
    assert {
        name: (a.attributes["Column Position"], a.attributes.get("Technical Data Type"))
        for name, a in assets.items()
        if a.type == "Column"
    } == {
        f"gcp>{LANDING}>id(column)": (1, "INTEGER"),
        f"gcp>{LANDING}>placed_at(column)": (2, "TIMESTAMP"),
        f"gcp>{CRM}>id(column)": (1, None),
        f"gcp>{CRM}>email(column)": (2, None),
        f"gcp>{REVENUE}>day(column)": (1, "DATE"),
        f"gcp>{REVENUE}>amount(column)": (2, "NUMERIC"),
    }
    assert {notice.code: notice.samples for notice in result.notices} == {
        "import-error": ["broken_export"],
        "unusable-uri": ["cut_logins"],
        "no-lineage": ["half_hourly", "index_partitions", "no_lineage", "only_once"],
    }
    assert result.calls["airflow"] == 7  # the version twice or a token, 2 + 2 pages, the errors
    world.assert_settled(JOB)

    output = world.cli("plan", JOB, "--json")
    assert output.returncode == 0
    files = [path for path in (world.folder / "state").rglob("*") if path.is_file()]
    stored = [gzip.decompress(p.read_bytes()) for p in files if p.suffix == ".gz"]
    with world.opened(JOB, Mode.PLAN) as run:
        ledger = repr(list(run.ledger.scan()))
    assert "ledger.example.com" in ledger
    assert any(b"ledger.example.com" in content for content in stored)
    assert PASSWORD not in ledger + output.stdout + output.stderr
    for content in (*sent, *stored, *(path.read_bytes() for path in files)):
        assert PASSWORD.encode() not in content
