"""Each call of a run fails in turn, in each way, and the run is killed at each of its writes.

`make test` tries a few seeded points of each flow. `make faults` tries them all.
"""

import os
import random
import re
import threading
from contextlib import ExitStack, suppress
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from catalog_sync.engine.commands import carry_out
from catalog_sync.engine.context import Mode
from catalog_sync.engine.rules import OutOfScope
from catalog_sync.errors import ConfigError
from tests.world import World

WHOLE = bool(os.environ.get("SWEEP"))
FAULTS = {
    **{str(status): {"status": status, "times": 9} for status in (401, 403, 404, 429, 500, 503)},
    "time-out": {"kind": "delay", "seconds": 0.8, "times": 1},
    "cut-off": {"kind": "cut_off", "times": 9},
    "empty": {"kind": "empty", "times": 1},
    "lost answer": {"kind": "lost_answer", "times": 1},
}
# "It is not there" and "the list is empty" are valid answers, so a run cannot know that it skipped
# something. It must still lose nothing, and the next run must still make it good.
BELIEVABLE = ("404", "empty")


def is_valid_answer(kind, failed_calls):
    """A 403 for one DAG is how Airflow says that it is hidden, and a hidden DAG must be kept."""
    is_dag_lookup = any(re.fullmatch(r"GET /api/v\d/dags/[^/]+", call) for call in failed_calls)
    return kind in BELIEVABLE or (kind == "403" and is_dag_lookup)


class Night(ExitStack):
    """A story's estate after its first sync, with the night's changes made in the source."""

    def __init__(self, story, **options):
        super().__init__()
        self.story = story
        folder = Path(self.enter_context(TemporaryDirectory()))
        self.world = story.begin(
            lambda scenario: self.enter_context(World(scenario, folder, **options))
        )
        self.before = story.state(self.world)
        story.change(self.world)

    def configure(self, **settings):
        with self.world.config() as config:
            for connection in config["connections"].values():
                connection |= settings


@cache
def rehearsal(story):
    """The calls of a clean run, and the state after it."""
    with Night(story) as night:
        calls = []
        night.world.sandbox.before_call(lambda *call: calls.append(call))
        night.world.sync(story.job)
        return len(calls), story.state(night.world)


def some(points, seed, few):
    return points if WHOLE else random.Random(seed).sample(points, few)


@pytest.mark.parametrize("fault", FAULTS if WHOLE else [None])
def test_a_failed_call_loses_nothing_and_one_clean_run_mends_all(story, fault, record_property):
    calls, after = rehearsal(story)
    points = [(number, kind) for number in range(calls) for kind in ([fault] if fault else FAULTS)]
    for number, kind in (points := some(points, story.job, 2)):
        with Night(story) as night:
            failed, result = run_with_fault(night, number, FAULTS[kind])
            state, where = story.state(night.world), f"{kind} at {failed}"
            for key in {*night.before, *after, *state}:
                assert state.get(key) in (night.before.get(key), after.get(key)), where
            if result and result.outcome == "ok" and not is_valid_answer(kind, failed):
                assert state == after, where

            clean = night.world.run(story.job)
            assert (clean.outcome, clean.problems, story.state(night.world)) == ("ok", [], after), (
                where
            )
    record_property("points", len(points))


def run_with_fault(night, number, fault):
    world, seen, failed = night.world, count(), []

    def strike(service, call):
        if next(seen) == number:
            failed.append(call)
            world.fault(service, call, **fault)

    night.configure(retry_wait="0s", timeout="0.5s" if "seconds" in fault else "60s")
    world.sandbox.before_call(strike)
    try:
        return failed, world.run(night.story.job)
    except ConfigError:  # such as for a System that seems not to exist
        return failed, None
    finally:
        seen = count(number + 1)
        world.heal()
        night.configure(timeout="60s")


class Killed(BaseException):
    pass


class Life:
    """Counts a run's writes to state and its calls. From the fatal one on, nothing gets out."""

    def __init__(self, fatal=None):
        self.steps, self._fatal, self._lock = 0, fatal, threading.Lock()
        self._writing = False

    def guard(self, method, *, is_call=False):
        def guarded(*arguments):
            with self._lock:
                self._writing |= str(arguments[0]).startswith("journal/")
                self.steps += self._writing or not is_call
                if self._fatal is not None and self.steps > self._fatal:
                    raise Killed
            return method(*arguments)

        return guarded

    def run(self, night):
        with (
            night.world.opened(night.story.job, Mode.APPLY) as run,
            pytest.MonkeyPatch.context() as patch,
        ):
            for port, names in (
                (run.ports.store, ("put", "update")),
                (run.ports.files, ("write", "remove")),
            ):
                for name in names:
                    patch.setattr(port, name, self.guard(getattr(port, name)))
            patch.setattr(run.tally, "call", self.guard(run.tally.call, is_call=True))
            with suppress(Killed):
                carry_out(run)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("cloud", [False, True], ids=["embedded", "deployed"])
def test_a_killed_run_leaves_no_duplicate_orphan_or_false_conflict(story, cloud, record_property):
    with Night(story, cloud=cloud) as night:
        (whole := Life()).run(night)
        after = story.state(night.world)
    points = [(step, reverts) for step in range(whole.steps) for reverts in (True, False)]
    for step, reverts in (points := some(points, f"{story.job} {cloud}", 1)):
        with Night(story, cloud=cloud) as night:
            world = night.world
            Life(step).run(night)
            world.wait(seconds=200)  # for its leases
            if reverts:
                story.revert(world)
                # A product whose module has gone is only out of scope.
                world.sync(
                    story.job,
                    out_of_scope=OutOfScope.PRUNE if story.job == "products" else OutOfScope.KEEP,
                )
                world.wait(days=8)  # for what is retired
            world.sync(story.job)
            assert story.state(world) == (night.before if reverts else after), (step, reverts)
            world.assert_settled(story.job)
    record_property("points", len(points))
