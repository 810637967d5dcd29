"""The flow works on old and new servers, and under both readings of each stand-in switch."""

import pytest

from catalog_sandbox.datahub.switches import Switches
from tests.datahub_estates import (
    INVOICES,
    JOB,
    MODEL,
    create_scenario,
    get_table_urn,
    link_siblings,
    update_entities,
)
from tests.governance import GOLD, PII, tags, urn
from tests.warehouse import in_snowflake
from tests.world import codes

PAYMENTS, NEW = get_table_urn("fin.public.payments"), get_table_urn("fin.public.new")
AS_PRIMARY = link_siblings(INVOICES, primary=True)
BEFORE = {"INVOICES": {"LABELS": "PII"}, "PAYMENTS": {"LABELS": "PII"}}
AFTER = {"INVOICES": {"LABELS": "Gold"}}
# The other reading of each switch that is not a boolean.
OTHER_VALUES = {
    "index_lag": [PAYMENTS, MODEL],
    "unreadable": [PII, GOLD],
    "privileges": [],
    "poll_time_scale": 0,
}
# The switches that fail `run --changes`, with the cause that its message must name.
CAUSES = {
    "unreadable": "unauthorized",
    "privileges": "GET_METADATA_CHANGE_LOG_EVENTS",
    "events_api": "EVENTS_API_ENABLED",
    "change_log_topic": "DataHub 1.2.0",
}


@pytest.fixture
def world(start):
    entities = {
        INVOICES: link_siblings(MODEL),
        MODEL: AS_PRIMARY | tags(PII),
        PAYMENTS: tags(PII),
        urn("fin.public.payments", "postgres"): tags(GOLD),
    }
    return start(create_scenario(entities, tables=["INVOICES", "PAYMENTS", "NEW"]))


def change_estate(world):
    removed = tags(PII) | {"status": {"removed": True}}
    update_entities(world, {MODEL: AS_PRIMARY | tags(GOLD), PAYMENTS: removed})


@pytest.mark.slow
@pytest.mark.parametrize("switch", Switches.__struct_fields__)
def test_the_other_reading_of_a_switch_works_or_names_the_cause(world, switch):
    default = getattr(Switches(), switch)
    world.sync(JOB)
    change_estate(world)
    world.switch(
        "datahub", **{switch: not default if isinstance(default, bool) else OTHER_VALUES[switch]}
    )

    result = world.run(JOB, event=True)

    if switch in CAUSES:
        assert all(CAUSES[switch] in problem.message for problem in result.problems)
        assert result.outcome != "ok"
        assert in_snowflake(world)["INVOICES"] == BEFORE["INVOICES"]
    else:
        assert (result.outcome, in_snowflake(world)) == ("ok", AFTER)
    if switch != "unreadable":
        world.sync(JOB)
        assert in_snowflake(world) == AFTER


def test_full_runs_work_on_a_1_2_0_server(world):
    world.switch("datahub", scroll_filter=False, scroll_totals=False, change_log_topic=False)

    notices = world.sync(JOB).notices

    assert [(n.code, n.count) for n in notices] == [("no-change-log", 1), ("other-platforms", 2)]
    assert in_snowflake(world) == BEFORE
    change_estate(world)
    world.sync(JOB)
    assert in_snowflake(world) == AFTER


@pytest.mark.parametrize("is_silent", [True, False])
def test_changes_behind_an_expired_offset_are_caught_up(world, is_silent):
    world.sync(JOB)
    update_entities(world, {MODEL: AS_PRIMARY | tags(GOLD), PAYMENTS: None, NEW: tags(PII)})
    world.switch("datahub", expire_offsets=True, expired_offsets_are_silent=is_silent)

    assert codes(world.sync(JOB, event=True).notices) == ["cursor-expired"]
    assert in_snowflake(world) == AFTER | {"NEW": {"LABELS": "PII"}}
    assert world.sync(JOB, event=True).notices == []


@pytest.mark.slow
@pytest.mark.parametrize("is_expired", [True, False])
def test_an_event_during_the_poll_neither_hides_nor_feigns_an_expiry(
    world, monkeypatch, is_expired
):
    world.sync(JOB)
    change_estate(world)
    world.switch("datahub", expire_offsets=is_expired)
    section, condition = world.scenario["datahub"], world.sandbox.datahub._lock
    poll_count = 0

    def write_while_waiting(_predicate, _timeout):
        nonlocal poll_count
        poll_count += 1
        if poll_count == 2:  # the poll from the job's offset
            section["entities"]["urn:li:tag:new"] = {}
            world.sandbox.datahub.replace(section)

    monkeypatch.setattr(condition, "wait_for", write_while_waiting)

    assert codes(world.sync(JOB, event=True).notices) == ["cursor-expired"] * is_expired
    assert (poll_count >= 3, in_snowflake(world)) == (True, AFTER)
