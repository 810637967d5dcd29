"""What an export job covers, and the files that it writes."""

from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime
from typing import Any

import msgspec
from more_itertools import chunked

from catalog_sandbox.google import aspects
from catalog_sandbox.google.calls import NamePattern
from catalog_sandbox.google.entry_views import as_json
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.records import SYSTEM_TYPES, EntryRecord, GroupRef, ProjectRef
from catalog_sandbox.rpc import invalid, not_found

_PROJECT = NamePattern("projects/*")
_GROUP = NamePattern("projects/*/locations/*/entryGroups/*")
_ENTRY_TYPE = NamePattern("projects/*/locations/*/entryTypes/*")
_ASPECT_TYPE = NamePattern("projects/*/locations/*/aspectTypes/*")


class EntryExport:
    """The entries as they are when the job is created."""

    def __init__(self, estate: Estate, scope: Any, project: ProjectRef, location: str) -> None:
        self._estate, self._switches = estate, estate.switches
        self._created = datetime.now(UTC)
        with estate.lock:
            contents = estate.contents
            kinds = {contents.type_ref(*_ENTRY_TYPE.parse(name)) for name in scope.entry_types}
            self._aspect_types = {
                contents.type_ref(*_ASPECT_TYPE.parse(name)).name("aspectTypes")
                for name in scope.aspect_types
            }
            self._entries = {
                group: [
                    copy(entry)
                    for entry in contents.groups[group].entries
                    if (not kinds or entry.type in kinds) and contents.is_discoverable(entry)
                ]
                for group in self._groups(scope, project, location)
            }
        self.size = sum(map(len, self._entries.values()))

    def files(self, consumer: ProjectRef, job_id: str) -> Iterator[tuple[str, bytes]]:
        """Each file's name below the output path, and its content."""
        switches, encoder = self._switches, msgspec.json.Encoder()
        top = f"{self._created:year=%Y/month=%m/day=%d}/consumer_project={consumer.number}"
        for group, entries in self._entries.items():
            folder = f"{top}/job={job_id}/project={group.project.number}"
            folder += f"/{switches.export_group_folder}={group.id}"
            kept = entries[: max(len(entries) - switches.export_loses_entries, 0)]
            for number, part in enumerate(chunked(kept, switches.export_file_entries), 1):
                yield f"{folder}/{number}.jsonl", encoder.encode_lines(self._lines(group, part))

    def _lines(self, group: GroupRef, entries: list[EntryRecord]) -> Iterator[dict[str, Any]]:
        if self._switches.export_has_links:
            link = f"{self._estate.group_name(group)}/entryLinks/exported"
            kind = f"projects/{SYSTEM_TYPES.number}/locations/global/entryLinkTypes/definition"
            yield {"entryLink": {"name": link, "entryLinkType": kind}}
        for entry in entries:
            found = aspects.as_json(entry, self._aspect_types)
            if self._switches.export_cuts_aspects:
                found = dict(sorted(found.items())[: aspects.MOST_ASPECTS])
            yield {"entry": as_json(self._estate, entry, found)}

    def _groups(self, scope: Any, project: ProjectRef, location: str) -> list[GroupRef]:
        contents = self._estate.contents
        if sum(map(bool, (scope.organization_level, scope.projects, scope.entry_groups))) != 1:
            raise invalid("The scope needs one of organization_level, projects and entry_groups.")
        named = {contents.group_ref(*_GROUP.parse(name)) for name in scope.entry_groups}
        for group in named:
            if group.location != location:
                raise invalid("The entry groups and the job must be in the same location.")
            if group.project != project and not self._switches.export_groups_in_any_project:
                raise invalid("The entry groups and the job must be in the same project.")
            if group not in contents.groups:
                raise not_found(self._estate.group_name(group))
        projects = {contents.project(*_PROJECT.parse(name)) for name in scope.projects}
        return sorted(
            named
            or (
                group
                for group in contents.groups
                if group.location == location and (not projects or group.project in projects)
            )
        )
