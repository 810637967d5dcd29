"""Both Dataplex targets work under every other reading of each write switch."""

from typing import get_args

import pytest

from catalog_sandbox.google.write_switches import WriteSwitches
from tests.estates import table
from tests.flows.data_products import cortex as checkout
from tests.governance import (
    CHURN,
    CUSTOMERS,
    FINANCE,
    GOLD,
    JOB,
    ORDERS,
    PII,
    REVENUE,
    Catalog,
    edited,
    entities,
    governed,
    tags,
    term,
    terms,
    urn,
)

pytestmark = pytest.mark.slow

NUMERIC_READINGS = {
    "assets_per_product": [100],
    "entry_lag_seconds": [0, 1],
    "import_seconds": [0.5],
    "table_entry_lag_seconds": [3600],
}
LONG_TEXT = "word " * 300 + "end"
URL = "https://wiki.example.com/orders"


def list_other_readings(name):
    field = WriteSwitches.model_fields[name]
    values = (True, False) if field.annotation is bool else get_args(field.annotation)
    return [value for value in values if value != field.default] or NUMERIC_READINGS[name]


READINGS = [(n, value) for n in WriteSwitches.model_fields for value in list_other_readings(n)]
PRODUCT_READINGS = [
    r
    for r in READINGS
    if r[0].startswith(
        ("assets_", "asset_errors", "equal_asset", "full_product", "missing_resource")
    )
]
SHARED_READINGS = [r for r in READINGS if r[0].startswith(("entry_lag", "overview_"))]


@pytest.mark.parametrize(("switch", "value"), [r for r in READINGS if r not in PRODUCT_READINGS])
def test_annotations_are_written_changed_and_removed(start, monkeypatch, switch, value):
    monkeypatch.setattr("catalog_sync.systems.dataplex.annotating.target.IMPORT_ABOVE", 1)
    column_values = tags(PII) | terms(REVENUE)
    estate = governed(
        {
            REVENUE: term("Net Revenue", FINANCE, LONG_TEXT),
            CHURN: term("Churn"),
            ORDERS: terms(CHURN) | edited(customerId=column_values, id=column_values),
            CUSTOMERS: column_values,
        },
        project={"buckets": {"staging": {"location": "eu"}}},
    )
    estate["google"]["switches"] = {switch: value}
    world = start(estate)
    with world.config() as config:
        config["connections"]["dataplex"]["bucket"] = "staging"
    catalog = Catalog(world)

    def get_state():
        aspects = {path.lower(): data for path, data in catalog.aspects("sales.orders").items()}
        return aspects, [link.lower() for link in catalog.links("sales.orders")], [*catalog.terms()]

    world.sync(JOB)
    assert get_state() == (
        {"tags@customerid": {"PII": "true"}, "tags@id": {"PII": "true"}},
        ["churn", "net-revenue@customerid", "net-revenue@id"],
        ["churn", "net-revenue"],
    )

    with world.tables() as tables:
        tables["orders"] = table("customerId")
        tables["refunds"] = table("id")
        del tables["customers"]
    with entities(world) as datahub:
        datahub[ORDERS] = edited(customerId=tags(GOLD) | terms(REVENUE))
        datahub[urn("p.sales.refunds")] = tags(PII)
        del datahub[CHURN], datahub[CUSTOMERS]
    result = world.sync(JOB)

    expected = {"tags@customerid": {"Gold": "true"}}, ["net-revenue@customerid"], ["net-revenue"]
    assert get_state() == expected
    if switch == "table_entry_lag_seconds":
        assert "not-in-target" in [notice.code for notice in result.notices]
        world.switch("google", table_entry_lag_seconds=0)
        world.sync(JOB)
    assert catalog.aspects("sales.refunds") == {"tags": {"PII": "true"}}
    world.assert_settled(JOB)


@pytest.mark.parametrize(("switch", "value"), PRODUCT_READINGS + SHARED_READINGS)
def test_products_are_written_changed_and_unlinked(start, switch, value):
    world = start(checkout.scenario(checkout.tables_of("orders", 2), {switch: value}))
    checkout.write_checkout(world.folder, ["orders"])
    cortex = checkout.Cortex(world)
    with cortex.manifest("orders") as manifest:
        manifest |= {"documentation": URL, "description": LONG_TEXT}
    world.fault("dataplex", "CreateDataAsset", kind="lost_answer", times=1)

    cortex.sync()
    assert (cortex.links(), cortex.urls("orders")) == ({"orders": ["orders_0", "orders_1"]}, [URL])
    assert LONG_TEXT in cortex.overview("orders")["content"]

    with world.tables() as tables:
        tables |= checkout.tables_of("orders", 3)
        del tables["orders_0"]
    with cortex.manifest("orders") as manifest:
        manifest["description"] = "Short"
    cortex.sync()

    assert cortex.links() == {"orders": ["orders_1", "orders_2"]}
    assert cortex.products()["orders"].description == "Short"
    cortex.assert_settled()
