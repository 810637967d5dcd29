"""`check --canary` through the command line: the question, the options, exit codes and Ctrl-C."""

import json
import signal
import subprocess

import pytest

from tests import governance
from tests.warehouse import COMMENT, JOB, LABELS, SYSTEM, Warehouse, in_snowflake, writes

TABLE = "FIN.PUBLIC.INVOICES"
CANARY = ("check", "--canary")
TIMEOUT_SECONDS = 60


@pytest.fixture
def world(start):
    return start(Warehouse(COMMENT, LABELS).table(columns={"EMAIL": {}}).done())


@pytest.fixture
def multi_target_sandbox(start):
    """Has a Snowflake target, a Dataplex target, and two Collibra targets with one System."""
    estate = Warehouse(COMMENT, LABELS).table(columns={"EMAIL": {}}).done()
    estate["google"] = {"projects": {"my-project": {"datasets": {"d": {"tables": {"t": {}}}}}}}
    target = {"type": "collibra", "system": SYSTEM}
    estate["datahub"] = {"entities": {governance.urn("my-project.d.t"): {}}}
    estate["jobs"] |= {
        "governance": {"source": {"type": "datahub"}, "target": {"type": "dataplex"}},
        "catalog": {"source": {"type": "dataplex-catalog"}, "target": target},
        "lakes": {"source": {"type": "dataplex-lakes"}, "target": target},
    }
    return start(estate)


def count_calls(world, kind):
    return sum(counts[kind] for counts in world.control("GET", "/calls").values())


def get_verdicts(process):
    """Returns the verdicts of each job's canary, by the name of the check."""
    verdicts = {}
    for check in json.loads(process.stdout)["checks"]:
        if check["part"].startswith("canary"):
            verdicts.setdefault(check["job"], {})[check["name"]] = check["verdict"]
    return verdicts


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_nothing_is_written_unless_the_user_agrees(world, answer):
    process = world.cli(*CANARY, "--canary-table", TABLE, answer=answer)

    assert (process.returncode, count_calls(world, "writes")) == (2, 0)
    assert process.stderr.index('"FIN"."PUBLIC"."INVOICES"') < process.stderr.index("Go ahead?")
    assert "Sign-in" in process.stdout


def test_the_question_leaves_the_json_intact_and_the_table_is_restored(world):
    process = world.cli(*CANARY, "--canary-table", f"{JOB}={TABLE}", "--json", answer="y\n")

    assert (process.returncode, set(get_verdicts(process)[JOB].values())) == (0, {"passed"})
    assert writes(world)
    assert in_snowflake(world) == {}


def test_a_refuted_assumption_exits_with_3(world):
    world.switch("snowflake", max_comment_length=100)

    process = world.cli(*CANARY, "--canary-table", TABLE, "--yes")

    assert (process.returncode, in_snowflake(world)) == (3, {})
    assert "Refuted" in process.stdout
    assert "Nothing was written" not in process.stdout
    assert "Go ahead?" not in process.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        (["--canary-table", TABLE], "Add --canary"),
        (["--canary", "--offline"], "--offline makes no call"),
        (["--canary", "--canary-table", "INVOICES"], "database.schema.table"),
        (["--canary", "--canary-table", f"warehose={TABLE}"], "`warehouse`"),
        (["--canary", "--canary-table", f"{JOB}="], "names no table"),
        (["--canary", "--canary-table", TABLE, "--canary-table", "A.B.C"], "takes one table"),
    ],
)
def test_a_bad_option_is_reported_before_any_call(world, arguments, expected_text):
    process = world.cli("check", *arguments, "--yes", "--json")

    (problem,) = json.loads(process.stdout)["problems"]
    assert expected_text in problem["message"]
    assert (process.returncode, count_calls(world, "reads")) == (2, 0)


def test_a_quoted_table_name_may_contain_an_equals_sign(start):
    world = start(Warehouse(COMMENT).table("a=b").done())

    process = world.cli(*CANARY, "--canary-table", 'fin.public."a=b"', "--yes", "--json")

    assert get_verdicts(process)[JOB]["Table comment"] == "passed"


def test_each_table_goes_to_the_targets_that_accept_its_form(multi_target_sandbox):
    tables = ("--canary-table", TABLE, "--canary-table", "my-project.d.t")

    process = multi_target_sandbox.cli(*CANARY, *tables, "--yes", "--json")

    verdicts = get_verdicts(process)
    assert (process.returncode, verdicts.pop("lakes")) == (0, {"Canary": "untested"})
    assert {job: set(checks.values()) for job, checks in verdicts.items()} == {
        job: {"passed"} for job in (JOB, "governance", "catalog")
    }


def test_only_the_target_that_failed_a_check_gets_no_canary(multi_target_sandbox):
    multi_target_sandbox.switch("snowflake", warehouse_state="suspended")

    process = multi_target_sandbox.cli(*CANARY, "--canary-table", TABLE, "--yes", "--json")

    verdicts = get_verdicts(process)
    assert (process.returncode, verdicts[JOB]) == (3, {"Canary": "skipped"})
    assert (verdicts["catalog"]["Import"], writes(multi_target_sandbox)) == ("passed", [])


@pytest.mark.parametrize(
    ("signal_number", "statement"),
    [(signal.SIGINT, "SET COMMENT"), (signal.SIGINT, "SET TAG"), (signal.SIGTERM, "UNSET")],
)
def test_a_signal_during_a_write_or_the_cleanup_leaves_no_value(world, signal_number, statement):
    command = world.command(*CANARY, "--canary-table", TABLE, "--yes")
    signalled_processes = []

    def signal_once(*_):
        if not signalled_processes and any(statement in text for text in writes(world)):
            signalled_processes.append(process)
            process.send_signal(signal_number)

    world.sandbox.record("snowflake", signal_once)
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        _, errors = process.communicate(timeout=TIMEOUT_SECONDS)

    assert (process.returncode, in_snowflake(world)) == (130, {})
    assert b"Cleaning up" in errors
