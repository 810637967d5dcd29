"""Entries of dropped tables, which lists and search can still return for a while."""

import time

from catalog_sandbox.google.estate import EntryChange, Estate
from catalog_sandbox.google.records import EntryKey, EntryRecord, GroupIndex, GroupRef


class DroppedEntries:
    """Keeps each deleted entry for `dropped_entry_seconds`. GetEntry no longer finds it."""

    def __init__(self, estate: Estate) -> None:
        self._estate = estate
        # Each entry with its deletion time. Writes replace the map, so reads need no lock.
        self._dropped: dict[EntryKey, tuple[EntryRecord, float]] = {}
        estate.listeners.append(self._record_changes)

    def add_to_index(self, group: GroupRef, index: GroupIndex) -> GroupIndex:
        """Returns `index`, extended by the group's recently dropped entries."""
        earliest = time.monotonic() - self._estate.switches.dropped_entry_seconds
        dropped = [
            entry
            for entry, dropped_at in self._dropped.values()
            if entry.group == group and dropped_at > earliest
        ]
        return GroupIndex([*index.entries, *dropped]) if dropped else index

    def _record_changes(self, changes: list[EntryChange]) -> None:
        dropped = dict(self._dropped)
        for kind, entry, _ in changes:
            dropped.pop(entry.key, None)
            if kind == "deleted" and self._estate.switches.dropped_entry_seconds:
                dropped[entry.key] = entry, time.monotonic()
        self._dropped = dropped
