"""Runs each target's canary, once the user has confirmed the scratch writes."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

from catalog_sync.cli.check.canary_tables import CanaryFactory, assign_tables
from catalog_sync.cli.check.inspection import Inspection, Side
from catalog_sync.cli.check.probing import Check, describe_error, take_findings
from catalog_sync.cli.terminal import confirm_or_raise, err, plain
from catalog_sync.model.canary import Canary, Observation, Status
from catalog_sync.model.checks import Answer, Verdict
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.services import Services

CANARY = "Canary"


@dataclass(frozen=True)
class CanaryOptions:
    tables: Sequence[str] = ()  # each value of --canary-table: NAME or JOB=NAME
    is_confirmed: bool = False  # by --yes


class Canaries:
    """The canaries of the checked jobs' targets.

    The constructor makes no call, and raises ConfigError for a mistake in `--canary-table`.
    """

    def __init__(
        self, config: Inspection, options: CanaryOptions, create_services: Callable[[], Services]
    ) -> None:
        self._is_confirmed = options.is_confirmed
        self._targets = [side for side in config.sides if side.role == "target"]
        self._tallies: dict[str, Tally] = {}  # by job, as are the dictionaries below
        self._errors: dict[str, list[Answer]] = {}
        factories: dict[str, CanaryFactory] = {}
        for side in self._targets:
            if not side.adapter.canary or side.job not in config.jobs or side.connection is None:
                continue
            services = create_services()
            arguments = config.jobs[side.job], side.settings, side.connection, services
            try:
                factory = partial(resolve_name(side.adapter.canary), *arguments)
                factory(None)  # separates the target's own errors from those of the table
            except Exception as error:
                self._errors[side.job] = describe_error(error)
            else:
                factories[side.job], self._tallies[side.job] = factory, services.tally
        tables = assign_tables(options.tables, factories, config.settings.jobs.keys())
        self._canaries = {job: create(tables.get(job)) for job, create in factories.items()}

    def run(self, checks: Sequence[Check]) -> Iterator[list[Check]]:
        """Skips a target that failed one of `checks`, and runs equal canaries of two jobs once."""
        selected: dict[tuple[str, str], Side] = {}  # by connection and description
        skipped = []
        for side in self._targets:
            if not (reasons := self._find_obstacles(side, checks)):
                key = side.through, self._canaries[side.job].description
                if (first := selected.setdefault(key, side)) is side:
                    continue
                message = f"It is not repeated, because the job `{first.job}` has the same canary."
                reasons = [Answer(Verdict.UNTESTED, message)]
            skipped.append(_create_check(side, CANARY, reasons))
        yield skipped
        for (_, description), side in selected.items():
            err.print(plain(f"{side.job}: ", "bold") + plain(description))
        if selected and not self._is_confirmed:
            confirm_or_raise()
        for side in selected.values():
            with err.status(f"Running the canary of {side.job}"):
                results = _run_canary(side, self._canaries[side.job], self._tallies[side.job])
            yield results

    def _find_obstacles(self, side: Side, checks: Sequence[Check]) -> list[Answer]:
        verdicts = {c.verdict for c in checks if (c.job, c.part) == (side.job, side.label)}
        if verdicts & {Verdict.FAILED, Verdict.SKIPPED}:
            return [Answer(Verdict.SKIPPED, "The canary runs once the target's other checks pass.")]
        if not side.adapter.canary:
            return [Answer(Verdict.UNTESTED, "This target has no canary.")]
        return self._errors.get(side.job, [])


def _run_canary(side: Side, canary: Canary, tally: Tally) -> list[Check]:
    """After Ctrl-C, it completes the step and the cleanup, then raises KeyboardInterrupt."""
    results: list[Check] = []
    errors: list[Answer] = []
    with _defer_interrupt() as interrupted:
        try:
            with closing(canary.run()) as observations:
                for observation in observations:
                    answer = _convert_observation(observation)
                    results.append(
                        _create_check(side, observation.name, [answer], is_assumption=True)
                    )
                    if interrupted.is_set():
                        break
        except Exception as error:
            errors = describe_error(error)
    if interrupted.is_set():
        for answer in errors:  # it may name values that the cleanup could not remove
            err.print(plain(f"{side.job}: {answer.message} {answer.fix}".rstrip()))
        raise KeyboardInterrupt
    if answers := errors + take_findings(tally):
        results.append(_create_check(side, CANARY, answers))
    return results


@contextmanager
def _defer_interrupt() -> Iterator[threading.Event]:
    """The first SIGINT or SIGTERM only sets the event, and a second raises KeyboardInterrupt.

    An immediate interrupt could abort the cleanup, or abandon a write that lands after it.
    """
    interrupted = threading.Event()

    def handle_signal(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()
        err.print("Cleaning up after the current step. Press Ctrl-C again to interrupt it.")

    numbers = signal.SIGINT, signal.SIGTERM
    previous_handlers = {number: signal.signal(number, handle_signal) for number in numbers}
    try:
        yield interrupted
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _convert_observation(observation: Observation) -> Answer:
    verdict = {
        Status.CONFIRMED: Verdict.PASSED,
        Status.UNTESTED: Verdict.UNTESTED,
        Status.REFUTED: Verdict.WARNING if observation.is_tolerated else Verdict.FAILED,
    }[observation.status]
    return Answer(verdict, observation.message, observation.fix)


def _create_check(
    side: Side, name: str, answers: Sequence[Answer], *, is_assumption: bool = False
) -> Check:
    return Check(side.job, f"canary {side.settings.type}", name, answers, is_assumption)
