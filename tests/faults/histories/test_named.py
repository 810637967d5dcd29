"""Histories that once broke a rule. The referee judges each of their steps as well."""

from itertools import count

import pytest

from catalog_sync.engine.result import Outcome
from catalog_sync.engine.rules import OutOfScope
from tests.faults.histories.estate import ASPECT, MASK, NOTE, TABLES, Setup
from tests.faults.histories.history import History, retired, synced
from tests.faults.histories.machine import play_history
from tests.faults.histories.workers import Trouble

TABLE, COLUMN = TABLES[1], (*TABLES[1], "c1")
FILTERED = TABLES[3:6]


def test_an_undone_prune_is_not_repeated():
    history = synced()
    history.configure(narrow_filter=True)
    history.undo(history.run(out_of_scope=OutOfScope.PRUNE).run)

    history.settle()

    assert retired(history) == []


def test_prune_does_not_let_what_is_held_slip_past_the_guard():
    history = synced()
    history.drop(*TABLES[1:6])
    assert history.run(out_of_scope=OutOfScope.PRUNE).held

    history.add(*TABLES[1:3])
    history.configure(narrow_filter=True)
    history.run()

    assert set(retired(history)).isdisjoint(FILTERED)


def test_a_protected_value_is_replaced_by_adopt_and_then_approve():
    history = synced(owns=False)
    history.person_writes(TABLE, MASK)
    history.write(TABLE, MASK)
    assert history.run().conflicts == 1

    assert history.run(adopt=True).held == 1
    assert history.run().held == 1
    assert history.estate.assets[TABLE].fields[MASK] == "theirs"
    assert history.run(approve=True).outcome is Outcome.OK


def test_an_event_after_lost_state_leaves_no_orphan():
    history = synced()
    history.lose_state()
    history.drop(COLUMN)
    history.event(TABLE)

    history.run()

    assert history.estate.assets[COLUMN].retired


def test_an_event_after_lost_state_causes_no_false_conflict():
    history = synced(owns=False)
    history.lose_state()
    history.write(TABLE, NOTE)
    history.event(TABLE)

    assert history.run().outcome is Outcome.OK


def test_a_table_that_only_an_event_has_seen_survives_a_short_list():
    history = History(Setup())
    history.drop(TABLE)
    history.run()
    history.add(TABLE)
    history.event(TABLE)

    result = history.run(Trouble("list is short", TABLE))

    assert [problem.code for problem in result.problems] == ["incomplete-list"]
    assert retired(history) == []


def held_by_events() -> History:
    history = synced()
    for table in TABLES[1:5]:
        history.drop(table)
        history.event(table)
    assert history.held() == {TABLES[4]}
    return history


def test_an_old_snapshot_lifts_no_hold():
    history = held_by_events()

    history.run(snapshot="latest")

    assert history.held() == {TABLES[4]}


def test_a_target_that_cannot_be_read_lifts_no_hold():
    history = held_by_events()

    history.run(Trouble("target cannot say", TABLES[4]))

    assert history.held() == {TABLES[4]}


@pytest.mark.parametrize("how", ["approve", "prune", "release"])
def test_events_are_measured_against_what_is_left(how):
    history = synced()
    if how == "approve":
        history.drop(*TABLES[2:6])
        history.run()
        history.run(approve=True)
    else:
        history.configure(narrow_filter=True)
        history.run(out_of_scope=OutOfScope(how))
    history.days_pass(1)

    history.drop(*TABLES[:2])

    assert history.event(*TABLES[:2]).outcome is Outcome.HELD


def test_an_old_snapshot_does_not_retire_the_schema_of_a_table_that_is_back():
    history = synced()
    history.drop(*FILTERED)
    history.crawl()
    history.add(FILTERED[0])
    history.event(FILTERED[0])

    history.run(snapshot="latest")

    assert retired(history) == FILTERED[1:]
    assert not history.estate.assets[FILTERED[0][:2]].retired


def test_a_pruned_value_that_is_held_is_not_released():
    history = synced(owns=False)
    history.configure(maps_notes=False)
    history.clear(ASPECT, *TABLES[2:6])

    result = history.run(out_of_scope=OutOfScope.PRUNE)

    assert (result.outcome, result.released) == (Outcome.HELD, 0)
    history.lose_state()
    history.configure(maps_notes=True)
    history.write(TABLE, NOTE)
    assert history.run().conflicts == 0


def test_a_poll_after_lost_state_writes_nothing_that_a_later_full_run_found_dropped():
    commands = [("first_run", 435), ("run", 3118), ("event", 0), ("changes", 435), ("changes", 0)]

    machine = play_history(Setup(owns=False), [(name, {"dice": dice}) for name, dice in commands])

    poll = [worker for worker in machine.history.workers if worker.order.event][-1]
    assert (poll.trouble.kind, poll.met_trouble, poll.wrote) == ("race", True, False)


@pytest.mark.parametrize("new_table", TABLES)
@pytest.mark.parametrize("owns", [True, False])
def test_a_new_table_that_is_dropped_at_any_point_of_its_event_is_not_written_late(owns, new_table):
    """The full run has no record of the table, so it does not wait for the event's lease."""
    for point in count():
        history = History(Setup(owns=owns))
        history.drop(new_table)
        history.run()
        history.add(new_table)

        def drop_and_run(history=history):
            history.drop(new_table)
            history.run()

        history.event(new_table, trouble=Trouble("race", at=point, meanwhile=drop_and_run))
        if not history.workers[-1].met_trouble:
            break
        history.settle()
    assert point > 8


def test_an_asset_found_retired_after_lost_state_is_deleted_at_once_without_a_delay():
    history = synced()
    history.drop(COLUMN)
    history.run()
    history.lose_state(journal_too=True)
    history.configure(delete_after=0)

    result = history.run()

    assert (result.removed, result.deleted) == (1, 1)
    assert COLUMN not in history.estate.assets


def test_one_approval_covers_a_held_table_that_gained_a_claimed_value():
    history = synced(owns=False)
    history.drop(*TABLES[:6])
    history.add(TABLE)
    history.person_writes((*TABLE, "c2"), ASPECT)
    assert history.run().held

    assert history.run(approve=True).outcome is Outcome.OK
    assert history.estate.assets[COLUMN].fields[MASK] == history.estate.source[COLUMN][MASK]


def test_a_persons_value_on_a_recreated_asset_is_not_unset():
    history, column = synced(), (*TABLE, "c2")
    history.person_deletes(column)
    history.run()
    history.person_writes(column, NOTE)

    assert history.run().outcome is Outcome.OK
    assert history.estate.assets[column].fields[NOTE] == "theirs"
