"""What the planner is told beside the three states, and what it has to say beside its changes."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from catalog_sync.model.resources import Change, Entry, Key, Policy, Retirement


class Hold(Enum):
    """Which of a host's values must stay, though the source no longer has them."""

    PROTECTED = auto()
    ALL = auto()


class OutOfScope(StrEnum):
    """What becomes of what we wrote and the job no longer covers."""

    KEEP = "keep"
    PRUNE = "prune"
    RELEASE = "release"


@dataclass(frozen=True)
class Rules:
    policies: Mapping[str, Policy]  # by the part of a field's name before any colon
    retirement: Retirement | None
    now: float
    delete_after: float
    adopt: bool = False
    out_of_scope: OutOfScope = OutOfScope.KEEP
    uncovered: Set[Key] = frozenset()  # not wanted because they are out of scope, not gone
    assumed: Set[Key] = frozenset()  # not live, but an earlier step of the same plan makes them
    refused: Set[Key] = frozenset()  # the target would not write them
    patient: bool = False  # a later pass will come, so nothing is made before what it points at
    holds: Mapping[Key, Hold] = field(default_factory=dict)

    def policy(self, name: str) -> Policy:
        return self.policies[name.partition(":")[0]]

    def needs_mark(self, name: str) -> bool:
        return self.policy(name) in (Policy.OWN, Policy.PLACEMENT, Policy.FALLBACK)


class Concern(Enum):
    CONFLICT = auto()
    DRIFT = auto()
    OUT_OF_SCOPE = auto()
    KEPT = auto()
    ABSENT = auto()  # the target lacks what was to be annotated
    UNREAD = auto()
    CHANGED_SINCE = auto()  # these three are for `undo`
    IRREVERSIBLE = auto()
    PROTECTED = auto()
    BLOCKED = auto()  # it may be possible once the rest of the run is done


class Remark(NamedTuple):
    concern: Concern
    key: Key
    field: str = ""
    text: str = ""


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    ledger: dict[Key, Entry] = field(default_factory=dict)  # as is true before the changes
    remarks: list[Remark] = field(default_factory=list)
