"""The Google estate: everything that the scenario says exists, and when it last changed."""

import threading
import time
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Literal, NamedTuple

from catalog_sandbox.google import aspects
from catalog_sandbox.google.calls import refusal
from catalog_sandbox.google.contents import Contents
from catalog_sandbox.google.records import (
    DATAPLEX_GROUP,
    EntryKey,
    EntryRecord,
    GroupRef,
    ProjectRef,
    Stamped,
)
from catalog_sandbox.google.section import Section
from catalog_sandbox.google.switches import Switches
from catalog_sandbox.rpc import denied

ChangeKind = Literal["created", "updated", "deleted"]


class EntryChange(NamedTuple):
    kind: ChangeKind
    entry: EntryRecord
    earlier: EntryRecord | None


class Estate:
    def __init__(self, section: Mapping[str, Any]) -> None:
        self.contents = Contents(Section(), Switches())
        self.listeners: list[Callable[[list[EntryChange]], None]] = []
        # Stores that the scenario seeds. They are called in turn, after each new version.
        self._followers: list[Callable[[], None]] = []
        self.started_ns = now_ns()
        self.lock = threading.RLock()  # held by whatever writes
        self._creation_times: dict[EntryKey, float] = {}  # of the entries that appear after a lag
        self.replace(section)
        self.listeners.append(self._delay_table_entries)

    @property
    def switches(self) -> Switches:
        return self.contents.switches

    def replace(self, section: Mapping[str, Any]) -> None:
        """Swaps in a new `google` section, and tells the listeners which entries changed."""
        content = Section.read(section, "google")
        with self.lock:
            self._rebuild(content, self.switches.changed(content.switches, "google.switches"))

    def configure(self, switches: Mapping[str, Any]) -> None:
        """Sets the named switches. The others keep their values."""
        with self.lock:
            changed = self.switches.changed(switches, "switches")
            if changed.has_same_entries(self.switches):
                self.contents.switches = changed
            else:
                self._rebuild(self.contents.section, changed)

    def follow(self, follower: Callable[[], None]) -> None:
        """Calls `follower` now, and after each change of the section."""
        self._followers.append(follower)
        follower()

    def entry(self, name: str) -> EntryRecord:
        contents = self.contents
        entry = contents.entries.get(contents.entry_key(name))
        if entry is None or self.is_entry_pending(entry.key):
            if self.switches.missing_entry_status == "PERMISSION_DENIED":
                raise denied(name)
            raise refusal("NOT_FOUND", f"Entry `{name}` does not exist.")
        return entry

    def delay_entry(self, key: EntryKey) -> None:
        """Hides the entry of a resource that was just created, until its lag has passed."""
        self._creation_times[key] = time.monotonic()

    def is_entry_pending(self, key: EntryKey) -> bool:
        if (creation_time := self._creation_times.get(key)) is None:
            return False
        switches, is_table = self.switches, key[0].id != DATAPLEX_GROUP
        lag_seconds = switches.table_entry_lag_seconds if is_table else switches.entry_lag_seconds
        return time.monotonic() < creation_time + lag_seconds

    def put_entry(self, entry: EntryRecord) -> None:
        """Creates or updates the entry of one of Dataplex's own resources."""
        earlier = self.contents.entries.get(entry.key)
        changes = self._carry_over({entry.key: earlier} if earlier else {}, {entry.key: entry})
        self.contents.put(entry)
        self._announce([EntryChange(kind, entry, earlier) for kind, _ in changes])

    def remove_entry(self, key: EntryKey) -> None:
        entry = self.contents.remove(key)
        self._announce([EntryChange("deleted", entry, entry)])

    def write_aspects(self, entry: EntryRecord, edits: Mapping[str, Any | None]) -> None:
        """Stores aspects by their keys. None deletes one."""
        if not edits:
            return
        earlier = copy(entry)
        entry.written_aspects = aspects.written_after(entry, edits)
        if self.switches.update_time_moves:
            entry.written_ns = max(now_ns(), entry.changed_ns + 1000)
        self._announce([EntryChange("updated", entry, earlier)])

    def project_name(self, project: ProjectRef) -> str:
        """How names in replies begin, however the request spelled the project."""
        return f"projects/{project.number if self.switches.names_use_number else project.id}"

    def group_name(self, group: GroupRef) -> str:
        project_name = self.project_name(group.project)
        return f"{project_name}/locations/{group.location}/entryGroups/{group.id}"

    def _rebuild(self, section: Section, switches: Switches) -> None:
        earlier = self.contents
        kept = (entry for entry in earlier.entries.values() if entry.group.id == DATAPLEX_GROUP)
        contents = Contents(section, switches, kept)
        self._carry_over(earlier.lake_records, contents.lake_records)
        changes = self._carry_over(earlier.entries, contents.entries)
        for kind, entry in changes:
            if kind == "updated":
                _drop_stale_aspects(contents, entry)
        self.contents = contents
        self._announce(
            [EntryChange(kind, entry, earlier.entries.get(entry.key)) for kind, entry in changes]
        )
        for follower in self._followers:
            follower()

    def _delay_table_entries(self, changes: list[EntryChange]) -> None:
        for kind, entry, _ in changes:
            if kind == "created" and entry.group.id == "@bigquery":
                self.delay_entry(entry.key)

    def _announce(self, changes: list[EntryChange]) -> None:
        for listener in self.listeners if changes else ():
            listener(changes)

    def _carry_over[K, R: Stamped](
        self, earlier: Mapping[K, R], current: Mapping[K, R]
    ) -> list[tuple[ChangeKind, R]]:
        now = now_ns()
        changes: list[tuple[ChangeKind, R]] = []
        for key, record in current.items():
            before = earlier.get(key)
            if before is None:
                record.created_ns = record.updated_ns = now
                changes.append(("created", record))
                continue
            record.inherit(before)
            if record != before:
                if self.switches.update_time_moves:
                    record.updated_ns = max(now, before.updated_ns + 1000)
                changes.append(("updated", record))
        changes.extend(("deleted", record) for key, record in earlier.items() if key not in current)
        return changes


def _drop_stale_aspects(contents: Contents, entry: EntryRecord) -> None:
    if not entry.written_aspects:
        return
    orphans = {
        key: None
        for key in entry.written_aspects
        if contents.switches.aspects_die_with_column
        and not contents.has_path(entry, key.partition("@")[2])
    }
    entry.written_aspects = aspects.written_after(entry, orphans)


def now_ns() -> int:
    return time.time_ns() // 1000 * 1000  # Google's clocks show microseconds
