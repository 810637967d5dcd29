"""What `check --canary` asks of a target: a scratch write, and what it shows of the service."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Observation:
    """What a canary found out about one assumption."""

    name: str  # a label of at most 19 characters, such as "Rich text"
    status: Status
    message: str  # what was seen; if refuted, also the consequence; if untested, the reason
    fix: str = ""
    is_tolerated: bool = False  # the product works under either reading, so a refutation only warns


@dataclass(frozen=True)
class Canary:
    """A scratch write to a target. Building one makes no call."""

    description: str  # what `run` writes and removes; the user reads it before confirming
    # Removes what it wrote in a `finally` block, and raises a SyncError if a step fails.
    run: Callable[[], Generator[Observation]]


def confirmed(name: str, message: str) -> Observation:
    return Observation(name, Status.CONFIRMED, message)


def refuted(name: str, message: str, fix: str = "", *, is_tolerated: bool = False) -> Observation:
    return Observation(name, Status.REFUTED, message, fix, is_tolerated)


def untested(name: str, reason: str) -> Observation:
    return Observation(name, Status.UNTESTED, reason)
