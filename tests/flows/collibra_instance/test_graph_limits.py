"""Knowledge Graph pages shrink to the instance's node cap and time limit."""

import pytest

from catalog_sync.systems.collibra.page_limits import (
    MAX_PAGE_ROWS,
    SUCCESSES_BEFORE_GROWTH,
    PageLimits,
)
from tests import warehouse
from tests.estates import generated, scenario

LIMITS = [
    {"node_cap": 700},
    *(
        pytest.param(switches, marks=pytest.mark.slow)
        for switches in (
            {"node_cap": 700, "node_cap_status": 400, "object_node_cost": 2},
            {"graph_timeout_rows": 7},
        )
    ),
]


@pytest.mark.parametrize("switches", LIMITS)
def test_an_inventory_is_read_completely_in_smaller_pages(start, switches):
    world = start(scenario(sales=generated(tables=3, columns=12)))
    with world.job() as settings:
        settings["removals"] = {"delete_after": "0s"}
    world.switch("collibra", **switches)
    world.sync()
    world.assert_settled()
    with world.project() as project:
        project["datasets"]["sales"]["generate"]["tables"] = 2

    world.sync()
    world.sync()

    world.switch("collibra", node_cap=100_000, graph_timeout_rows=None)
    assert len(world.steward.assets()) == 2 + 2 * 13


@pytest.mark.parametrize("switches", LIMITS)
def test_a_long_nested_list_is_read_completely(start, switches):
    tags = [f"t{index:02}" for index in range(60)]
    columns = {f"C{index}": {"tags": tags[: 50 + index]} for index in range(10)}
    world = start(warehouse.Warehouse(warehouse.LABELS).table(columns=columns).done())
    world.switch("collibra", **switches | ({"node_cap": 60} if "node_cap" in switches else {}))

    world.sync(warehouse.JOB)

    values = warehouse.in_snowflake(world)
    for name, column in columns.items():
        assert values[f"INVOICES.{name}"]["LABELS"] == ";".join(column["tags"])


@pytest.mark.slow
def test_a_response_that_exceeds_the_connections_timeout_halves_the_page(start):
    world = start(scenario())
    queries = []
    world.sandbox.record("collibra", lambda request, _: queries.append(request.body.decode()))
    world.sync()
    with world.config() as config:
        config["connections"]["collibra"]["timeout"] = "2s"
    world.fault("collibra", "shown:", kind="delay", seconds=4, times=1)

    world.assert_settled()

    limits = {q.partition("limit:")[2].partition(",")[0] for q in queries if "shown:" in q}
    assert min(map(int, limits)) <= max(map(int, limits)) // 2


def test_the_row_limit_recovers_from_a_temporary_timeout():
    limits = PageLimits()
    limits.record_timeout(MAX_PAGE_ROWS)
    limits.record_timeout(MAX_PAGE_ROWS)  # another thread's query of the same size
    assert limits.get_page_size(1) == MAX_PAGE_ROWS // 2

    for _ in range(SUCCESSES_BEFORE_GROWTH):
        limits.record_success()

    assert limits.get_page_size(1) == MAX_PAGE_ROWS
