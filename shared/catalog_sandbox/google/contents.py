"""One version of the Google estate, and how resource names resolve in it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from catalog_sandbox.google.calls import NamePattern, refusal
from catalog_sandbox.google.entries import build_group_entry, project_entries
from catalog_sandbox.google.lake_records import project_lakes
from catalog_sandbox.google.locations import LOCATIONS
from catalog_sandbox.google.records import (
    DATAPLEX_GROUP,
    SYSTEM_TYPES,
    EntryKey,
    EntryRecord,
    GroupIndex,
    GroupRef,
    LakeRecord,
    ProjectRef,
    TypeRef,
)
from catalog_sandbox.google.section import Section, stable_number, walk
from catalog_sandbox.google.switches import Switches
from catalog_sandbox.rpc import denied, invalid

_ENTRY = NamePattern("projects/*/locations/*/entryGroups/*/entries/**")


class Contents:
    """A call that only reads keeps to a single version, so it needs no lock."""

    def __init__(
        self, section: Section, switches: Switches, kept: Iterable[EntryRecord] = ()
    ) -> None:
        """`kept` are entries that do not derive from the section."""
        self.section = section
        self.switches = switches
        refs = [
            ProjectRef(project_id, project.number or stable_number(project_id, digits=12))
            for project_id, project in section.projects.items()
        ]
        self.projects = {ref.number: ref for ref in refs} | {ref.id: ref for ref in refs}
        self.entries: dict[EntryKey, EntryRecord] = {entry.key: entry for entry in kept}
        self.lake_records: dict[tuple[ProjectRef, str], LakeRecord] = {}
        members: dict[GroupRef, list[EntryRecord]] = defaultdict(list)
        for ref in refs:
            project = section.projects[ref.id]
            for group_id, group in project.entry_groups.items():
                members[GroupRef(ref, group.location, group_id)] = []  # it exists even if empty
            for entry in project_entries(ref, project, shards_grouped=switches.shards_grouped):
                self.entries[entry.key] = entry
            for record in project_lakes(ref, section, self.projects):
                self.lake_records[ref, record.path] = record
        for entry in self.entries.values():
            members[entry.group].append(entry)
        for group_ref, entries in members.items():
            entry = build_group_entry(
                group_ref, has_bare_id=switches.system_group_entry_id == "bare"
            )
            if group_ref.id != DATAPLEX_GROUP and entry.key not in self.entries:
                self.entries[entry.key] = entry
                entries.append(entry)
        self.groups = {group: GroupIndex(entries) for group, entries in members.items()}
        # By project and a path such as locations/L/lakes, each sorted for paging.
        self.lake_collections: dict[tuple[ProjectRef, str], list[Any]] = {}
        for (ref, path), record in sorted(self.lake_records.items()):
            self.lake_collections.setdefault((ref, path.rpartition("/")[0]), []).append(record)

    def put(self, entry: EntryRecord) -> None:
        self.entries[entry.key] = entry
        index = self.groups.get(entry.group, GroupIndex(()))
        self.groups = self.groups | {entry.group: index.replaced(entry.id, entry)}

    def remove(self, key: EntryKey) -> EntryRecord:
        group, entry_id = key
        self.groups[group] = self.groups[group].replaced(entry_id)
        return self.entries.pop(key)

    def project(self, id_or_number: str) -> ProjectRef:
        """Google does not tell a missing project from a forbidden one."""
        if id_or_number not in self.projects:
            raise denied(f"projects/{id_or_number}")
        return self.projects[id_or_number]

    def project_at(self, id_or_number: str, location: str) -> ProjectRef:
        project = self.project(id_or_number)
        if location in self.switches.unserved_locations:
            message = f"Location '{location}' is not supported."
            raise refusal(self.switches.unserved_location_status, message)
        if location not in LOCATIONS or location in self.switches.forbidden_locations:
            raise denied(f"projects/{id_or_number}/locations/{location}")
        return project

    def group_ref(self, project: str, location: str, group_id: str) -> GroupRef:
        return GroupRef(self.project_at(project, location), location, group_id)

    def type_ref(self, project: str, location: str, type_id: str) -> TypeRef:
        owner = SYSTEM_TYPES if project in SYSTEM_TYPES else self.project_at(project, location)
        return TypeRef(owner, type_id, location)

    def entry_key(self, name: str) -> EntryKey:
        *group_parts, entry_id = _ENTRY.parse(name)
        return self.group_ref(*group_parts), entry_id

    def is_discoverable(self, entry: EntryRecord) -> bool:
        """Whether search, exports and feeds report the entry."""
        return self.switches.group_entries == "everywhere" or not entry.is_group_entry

    def stored_path(self, path: str) -> str:
        """The path of an aspect or a link, as Dataplex keeps it."""
        if not self.switches.column_paths_lower_cased:
            return path
        aspect, dot, column = path.partition(".")
        return aspect + dot + column.lower()

    def has_path(self, entry: EntryRecord, path: str) -> bool:
        """The empty path stands for the entry itself."""
        paths = entry.column_paths
        return not path or path in paths or self.stored_path(path) in map(self.stored_path, paths)

    def checked_path(self, entry: EntryRecord, path: str) -> str:
        if not self.has_path(entry, path):
            raise invalid(f"The path '{path}' is not in the schema of '{entry.id}'.")
        return self.stored_path(path)

    @cached_property
    def scenario_aspect_types(self) -> frozenset[TypeRef]:
        """The types that the scenario's aspects imply. They have no template."""
        return frozenset(
            TypeRef(entry.group.project, type_id)
            for entry in [*self.entries.values()]
            for given in (entry.details.aspects, *(each.aspects for _, each in walk(entry.columns)))
            for type_id in given
        )
