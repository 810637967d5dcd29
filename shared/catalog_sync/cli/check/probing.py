"""Runs probes: connections side by side, each probe within its time, and none that must fail."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from more_itertools import map_reduce
from tenacity import Retrying, stop_after_attempt, wait_fixed

from catalog_sync.errors import ConfigError, DeniedError, SyncError, TransientError
from catalog_sync.model.checks import Answer, Probe, Stops, Verdict, failed
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.calls import Caller
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.streams import in_parallel

CONNECTIONS_AT_ONCE = 16
_NO_ANSWER = "no-answer"


@dataclass(frozen=True)
class Part:
    """The probes of one source or target, or of the state."""

    job: str
    label: str
    connection: str
    tally: Tally
    probes: Sequence[Probe]


@dataclass(frozen=True)
class Check:
    job: str
    part: str
    name: str
    answers: Sequence[Answer]
    is_assumption: bool = False

    @property
    def verdict(self) -> Verdict:
        return max((answer.verdict for answer in self.answers), key=list(Verdict).index)


class _ImpatientCaller(Caller):
    def retrying(self, kind: type[Exception]) -> Retrying:
        return super().retrying(kind).copy(stop=stop_after_attempt(2), wait=wait_fixed(0.1))


class ImpatientServices(Services):
    """Someone is waiting, so a call that fails is tried once more, and no longer."""

    def caller(self, service: str, retry_wait: float, renew: Callable[[], None]) -> Caller:
        return _ImpatientCaller(service, self.tally, retry_wait, renew)


def probe_all(parts: Sequence[Part]) -> list[Check]:
    """In the order of the parts."""
    queues = map_reduce(enumerate(parts), lambda numbered: numbered[1].connection).values()
    found = in_parallel(lambda queue: [*_probe_connection(queue)], queues, CONNECTIONS_AT_ONCE)
    numbered = (pair for pairs in found for pair in pairs)
    return [check for _, check in sorted(numbered, key=lambda pair: pair[0])]


def _probe_connection(parts: Iterable[tuple[int, Part]]) -> Iterator[tuple[int, Check]]:
    connection_failed = ""
    for number, part in parts:
        skip = connection_failed
        for probe in part.probes:
            answers = [Answer(Verdict.SKIPPED, skip)] if skip else _answers(probe, part)
            check = Check(part.job, part.label, probe.name, answers, probe.is_assumption)
            yield number, check
            if check.verdict is Verdict.FAILED:
                is_silent = any(
                    a.code == _NO_ANSWER or " got no answer" in a.message for a in answers
                )
                if probe.stops is not Stops.NOTHING or is_silent:
                    skip = f"`{probe.name}` failed."
                if probe.stops is Stops.THE_CONNECTION or is_silent:
                    connection_failed = f"The connection `{part.connection}` failed above."


def _answers(probe: Probe, part: Part) -> list[Answer]:
    given: list[Answer] = []
    # A daemon, so that a call that hangs does not keep the command from ending.
    thread = threading.Thread(target=_ask, args=(probe, given.append), daemon=True)
    thread.start()
    thread.join(probe.seconds)
    answers = given.copy()
    if thread.is_alive():
        late = f"`{part.connection or probe.name}` gave no answer within {probe.seconds:g} seconds."
        fix = "Check the address, the network and any proxy."
        answers.append(Answer(Verdict.FAILED, late, fix, code=_NO_ANSWER))
    answers += take_findings(part.tally)
    concerns = [answer for answer in answers if answer.verdict is not Verdict.PASSED]
    return concerns or answers or [Answer(Verdict.PASSED, "")]


def _ask(probe: Probe, add: Callable[[Answer], None]) -> None:
    try:
        said = probe.ask()
        for answer in [said] if isinstance(said, Answer) else said:
            add(answer)
    except Exception as error:  # one probe must not hide the others
        for answer in describe_error(error):
            add(answer)


def take_findings(tally: Tally) -> list[Answer]:
    """Returns the problems and notices that an adapter recorded since the last call."""
    totals = tally.take()
    findings = {Verdict.FAILED: totals.problems, Verdict.WARNING: totals.notices}
    return [
        Answer(verdict, finding.message, "", finding.samples, finding.code, finding.count)
        for verdict, by_cause in findings.items()
        for finding in by_cause.values()
    ]


def describe_error(error: Exception) -> list[Answer]:
    """Shows only the type of an unexpected error, since its text could contain a secret."""
    if not isinstance(error, SyncError):
        fix = "Check the connection's address and credentials. If they are right, report this."
        return [failed(f"The check ended with an unexpected {type(error).__name__}.", fix)]
    messages = error.mistakes if isinstance(error, ConfigError) else [str(error)]
    return [Answer(Verdict.FAILED, text, _fix_for(error), code=error.code) for text in messages]


def _fix_for(error: SyncError) -> str:
    """For what a service said, where no adapter has added one."""
    if ". Check " in str(error):
        return ""
    if isinstance(error, DeniedError):
        return "Grant what docs/permissions.md lists."
    if isinstance(error, TransientError):
        return "Check the address and the network, or try again later."
    return ""
