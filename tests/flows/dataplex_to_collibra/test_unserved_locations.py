"""ListLocations names locations in which the catalog answers only with errors."""

import pytest

from tests.estates import MISSING, dataset, scenario, table
from tests.world import codes

STATUSES = ["INVALID_ARGUMENT", "NOT_FOUND", "PERMISSION_DENIED"]


@pytest.fixture
def world(start):
    return start(
        scenario(sales=dataset(orders=table(), old=table()), west=dataset("us", t=table()))
    )


@pytest.mark.parametrize("status", STATUSES)
def test_a_location_that_never_had_data_does_not_block_removals(world, status):
    world.switch("google", unserved_location_status=status)
    assert world.sync().notices == []
    with world.tables() as tables:
        del tables["old"]
    world.switch("google", unserved_locations=["nam5", "mars-north1"])
    world.wait(days=7)

    result = world.sync()

    assert [notice.samples for notice in result.notices] == [["p/mars-north1"]]
    assert world.steward.with_status(MISSING) == {"gcp>p>sales>old"}


@pytest.mark.slow
@pytest.mark.parametrize("status", STATUSES)
def test_the_same_status_from_a_location_with_data_is_a_failed_read(world, status):
    world.sync()
    world.switch("google", unserved_locations=["us"], unserved_location_status=status)

    result = world.run()

    assert (result.outcome, codes(result.problems)) == ("partial", ["list-failed"])
    assert world.steward.with_status(MISSING) == set()


@pytest.mark.slow
@pytest.mark.parametrize("loses_journal", [False, True])
def test_after_lost_state_a_refusing_location_with_datasets_loses_no_asset(world, loses_journal):
    world.sync()
    world.lose(journal=loses_journal)
    world.switch("google", forbidden_locations=["us"])

    for _ in range(2):
        result = world.run()
        assert [finding.samples for finding in result.problems + result.notices] == [["p/us"]]

    assert world.steward.with_status(MISSING) == set()
