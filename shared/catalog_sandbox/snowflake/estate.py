"""What an account holds: objects, their columns, and the tags and comments on both."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Name = tuple[str, ...]
Kind = Literal[
    "database",
    "schema",
    "table",
    "dynamic-table",
    "iceberg-table",
    "external-table",
    "event-table",
    "view",
    "materialized-view",
    "semantic-view",
]

PolicyKind = Literal[
    "MASKING_POLICY", "ROW_ACCESS_POLICY", "AGGREGATION_POLICY", "PROJECTION_POLICY", "JOIN_POLICY"
]
DatabaseMode = Literal["standard", "secondary", "imported", "share-withdrawn"]

MAX_TAG_VALUE = 256
_PLAIN = re.compile(r"[A-Z_][A-Z0-9_$]*")


class Assignment(NamedTuple):
    values: tuple[str, ...]  # several only for a multi-value tag
    method: str | None = "MANUAL"


Tags = dict[Name, Assignment]


@dataclass(slots=True)
class Tag:
    name: Name
    allowed_values: list[str] = field(default_factory=list)
    masking_policy: bool = False
    comment: str | None = None
    deny: frozenset[str] = frozenset()
    policies: tuple[PolicyKind, ...] = ()
    propagate: bool = False

    @property
    def policy_kinds(self) -> list[str]:
        return sorted({*self.policies, *["MASKING_POLICY"] * self.masking_policy})


@dataclass(slots=True)
class Column:
    name: str
    comment: str | None = None
    tags: Tags = field(default_factory=dict)


@dataclass(slots=True)
class Object:
    name: Name
    kind: Kind
    comment: str | None = None
    tags: Tags = field(default_factory=dict)
    columns: dict[str, Column] = field(default_factory=dict)
    deny: frozenset[str] = frozenset()
    is_implied: bool = False  # a database or schema that the scenario names only as a parent
    mode: DatabaseMode = "standard"  # only for a database


@dataclass(slots=True)
class Estate:
    tags: dict[Name, Tag] = field(default_factory=dict)
    objects: dict[Name, Object] = field(default_factory=dict)

    def imply_parents(self, name: Name) -> None:
        for depth in range(1, len(name)):
            if name[:depth] not in self.objects:
                kind: Kind = "database" if depth == 1 else "schema"
                self.objects[name[:depth]] = Object(name[:depth], kind, is_implied=True)

    def lineage(self, name: Name) -> list[Object]:
        """The object's database, its schema and itself, as far as those apply."""
        return [self.objects[name[: depth + 1]] for depth in range(len(name))]


def shown(*parts: str) -> str:
    """A name as Snowflake's messages spell it."""
    return ".".join(part if _PLAIN.fullmatch(part) else quoted(part) for part in parts)


def quoted(part: str) -> str:
    return '"' + part.replace('"', '""') + '"'
