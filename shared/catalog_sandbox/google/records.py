"""What the estate keeps: light records, from which messages are built only when asked for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from catalog_sandbox.google.locations import GLOBAL
from catalog_sandbox.google.section import Catalogued, Column, Files, Table, walk


class ProjectRef(NamedTuple):
    id: str
    number: str


SYSTEM_TYPES = ProjectRef("dataplex-types", "655216118709")
DATAPLEX_GROUP = "@dataplex"  # holds the entries of glossaries and data products


class TypeRef(NamedTuple):
    """The type of an entry, an aspect or a link."""

    project: ProjectRef
    id: str
    location: str = GLOBAL

    def name(self, collection: str) -> str:
        return f"projects/{self.project.number}/locations/{self.location}/{collection}/{self.id}"

    def key(self, path: str) -> str:
        """The key of an aspect of this type."""
        key = f"{self.project.number}.{self.location}.{self.id}"
        return f"{key}@{path}" if path else key


GROUP_ENTRY_TYPE = TypeRef(SYSTEM_TYPES, "entrygroup")


class GroupRef(NamedTuple):
    project: ProjectRef
    location: str
    id: str

    @property
    def is_custom(self) -> bool:
        return not self.id.startswith("@")


EntryKey = tuple[GroupRef, str]


@dataclass(slots=True, kw_only=True)
class Stamped:
    """Two records are equal if the scenario says the same of them, whatever their times."""

    created_ns: int = field(default=0, compare=False)
    updated_ns: int = field(default=0, compare=False)

    def inherit(self, earlier: Any) -> None:
        """Takes from this record's earlier version what the scenario does not decide."""
        self.created_ns, self.updated_ns = earlier.created_ns, earlier.updated_ns

    def stamp(self, message: Any) -> None:
        message.create_time.FromNanoseconds(self.created_ns)
        message.update_time.FromNanoseconds(self.updated_ns)

    def json_stamp(self) -> dict[str, str]:
        return {"createTime": json_time(self.created_ns), "updateTime": json_time(self.updated_ns)}


@lru_cache(maxsize=256)
def json_time(nanoseconds: int) -> str:
    moment = Timestamp()
    moment.FromNanoseconds(nanoseconds)
    return moment.ToJsonString()


@dataclass(slots=True, kw_only=True)
class EntryRecord(Stamped):
    group: GroupRef
    id: str
    type: TypeRef
    parent_id: str
    fully_qualified_name: str
    system: str
    display_name: str
    details: Catalogued
    # Aspect messages that came through the API, by key. They outlive changes to the scenario.
    # None hides an aspect of the scenario that was deleted. The map is replaced, never changed.
    written_aspects: Mapping[str, Any | None] = field(default_factory=dict, compare=False)
    written_ns: int = field(default=0, compare=False)
    _column_paths: frozenset[str] | None = field(default=None, init=False, compare=False)

    @property
    def key(self) -> EntryKey:
        return self.group, self.id

    @property
    def is_custom(self) -> bool:
        return self.group.is_custom

    @property
    def is_group_entry(self) -> bool:
        """Whether this is the entry that an entry group has for itself."""
        return self.type == GROUP_ENTRY_TYPE

    @property
    def changed_ns(self) -> int:
        """When the entry last changed, in its source system or through the API."""
        return max(self.updated_ns, self.written_ns)

    @property
    def column_paths(self) -> frozenset[str]:
        if self._column_paths is None:
            self._column_paths = frozenset(path for path, _ in walk(self.columns, "Schema."))
        return self._column_paths

    @property
    def columns(self) -> tuple[Column, ...]:
        return getattr(self.details, "columns", ())

    def inherit(self, earlier: Any) -> None:
        Stamped.inherit(self, earlier)
        self.written_aspects, self.written_ns = earlier.written_aspects, earlier.written_ns


class GroupIndex:
    """The entries of one group, sorted by id for paging."""

    def __init__(self, entries: Iterable[EntryRecord]) -> None:
        self.entries = sorted(entries, key=lambda entry: entry.id)

    def replaced(self, entry_id: str, *entries: EntryRecord) -> GroupIndex:
        """A copy with `entries` in that entry's place, since a call may be paging through this."""
        start = bisect_left(self.entries, entry_id, key=lambda entry: entry.id)
        end = start + any(entry.id == entry_id for entry in self.entries[start : start + 1])
        index = GroupIndex(())
        index.entries = [*self.entries[:start], *entries, *self.entries[end:]]
        return index

    @cached_property
    def children(self) -> Mapping[str, list[EntryRecord]]:
        by_parent = defaultdict(list)
        for entry in self.entries:
            by_parent[entry.parent_id].append(entry)
        return dict(by_parent)

    @cached_property
    def by_display_name(self) -> list[EntryRecord]:
        return sorted(self.entries, key=lambda entry: entry.display_name)


@dataclass(slots=True, kw_only=True)
class LakeRecord(Stamped):
    project: ProjectRef
    path: str  # the resource name from `locations/` on


@dataclass(slots=True, kw_only=True)
class ContainerRecord(LakeRecord):
    """A lake, a zone or an asset."""

    message: Message  # all but its name and times


@dataclass(slots=True, kw_only=True)
class EntityRecord(LakeRecord):
    asset_id: str
    display_name: str
    data_path: str
    is_fileset: bool
    details: Table | Files
