"""The rules for changing an entry's aspects, which single updates and import jobs share."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from google.cloud.dataplex_v1 import types
from google.protobuf import json_format

from catalog_sandbox.google import aspects
from catalog_sandbox.google.aspect_templates import check_data
from catalog_sandbox.google.aspect_types import OPTIONAL_SYSTEM_TEMPLATES, AspectTypes
from catalog_sandbox.google.contents import Contents
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.locations import GLOBAL
from catalog_sandbox.google.records import SYSTEM_TYPES, EntryRecord, TypeRef
from catalog_sandbox.rpc import denied, invalid, not_found, unimplemented

_KEY = re.compile(r"(?:\*|([^@]+)\.([^.@]+)\.([^.@]+))(?:@(.+))?", re.DOTALL)
_ANY_PATH = "*"
_LARGEST_DATA = 120 * 1024
_LARGEST_ENTRY = 5 * 1024 * 1024
_MOST_ASPECTS = 10_000
_MAX_OVERVIEW_BYTES = 100 * 1024
_OVERVIEW = TypeRef(SYSTEM_TYPES, "overview")

# By aspect key: the aspect to store, or None to delete it.
Edits = dict[str, Any | None]


class Slot(NamedTuple):
    """Where an aspect is attached."""

    type: TypeRef
    path: str


class KeyRanges:
    """The `aspect_keys` of a request."""

    def __init__(self, contents: Contents, keys: Iterable[str]) -> None:
        self._ranges = {_parse_key(contents, key) for key in keys}
        self.types = {aspect_type for aspect_type, _ in self._ranges if aspect_type}

    def covers(self, slot: Slot) -> bool:
        return not self._ranges.isdisjoint((slot, (slot.type, _ANY_PATH), (None, slot.path)))


def _parse_key(contents: Contents, key: str) -> tuple[TypeRef | None, str]:
    match = _KEY.fullmatch(key)
    if not match or key in ("*", "*@*"):
        raise invalid(f"Malformed aspect key '{key}'. Expected PROJECT.LOCATION.TYPE[@PATH].")
    aspect_type = contents.type_ref(*match.group(1, 2, 3)) if match[1] else None
    return aspect_type, contents.stored_path(match[4] or "")


def by_slot(contents: Contents, sent: Mapping[str, Any]) -> dict[Slot, Any]:
    """The aspects of a request, whichever way their keys spell the project."""
    found = {}
    for key, aspect in sent.items():
        aspect_type, path = _parse_key(contents, key)
        if aspect_type is None or path == _ANY_PATH:
            raise invalid(f"The key of an aspect takes no wildcard: '{key}'.")
        found[Slot(aspect_type, path)] = aspect
    if len(found) < len(sent):
        raise invalid("An entry takes one aspect of each type on each path.")
    return found


class AspectEditor:
    def __init__(self, estate: Estate, aspect_types: AspectTypes) -> None:
        self._estate = estate
        self._aspect_types = aspect_types

    def plan(
        self, entry: EntryRecord, sent: Mapping[Slot, Any], deletes: Callable[[Slot], bool] | None
    ) -> Edits:
        """Checks the aspects to write. Others that the entry has go if `deletes` says so."""
        edits: Edits = {}
        for slot, aspect in sent.items():
            path = self._estate.contents.checked_path(entry, slot.path)
            key = slot.type.key(path)
            self._check(entry, slot.type, aspect, key)
            if slot.type == _OVERVIEW and "content" in aspect.data:
                aspect.data["content"] = self._limit_overview(aspect.data["content"])
            edits[key] = _stored(aspect, slot.type, path, entry.written_aspects.get(key))
        present = aspects.keys(entry)
        for key in present - edits.keys() if deletes else ():
            unsent = self._slot_of(key)
            if deletes and unsent and deletes(unsent):
                _check_optional(entry, unsent.type)
                edits[key] = None
        _check_totals(entry, present, edits)
        return edits

    def _limit_overview(self, content: str) -> str:
        encoded = content.encode()
        is_too_long = len(encoded) > _MAX_OVERVIEW_BYTES
        if is_too_long and not self._estate.switches.overview_truncated_silently:
            raise invalid("The overview's content exceeds the limit of 100 KiB.")
        return encoded[:_MAX_OVERVIEW_BYTES].decode(errors="ignore")

    def _slot_of(self, key: str) -> Slot | None:
        """None for an aspect whose type is out of reach, as when its project has gone."""
        type_key, _, path = key.partition("@")
        number, location, type_id = type_key.split(".", 2)
        known = self._estate.contents.projects
        project = SYSTEM_TYPES if number == SYSTEM_TYPES.number else known.get(number)
        return Slot(TypeRef(project, type_id, location), path) if project else None

    def _check(self, entry: EntryRecord, aspect_type: TypeRef, aspect: Any, key: str) -> None:
        _check_optional(entry, aspect_type)
        home = (aspect_type.project, aspect_type.location)
        if aspect_type.location != GLOBAL and home != (entry.group.project, entry.group.location):
            raise invalid(f"{key}: the type must be global or in the entry's project and location.")
        template = self._aspect_types.template(aspect_type)
        if template is None and aspect_type not in self._estate.contents.scenario_aspect_types:
            hidden = self._estate.switches.missing_aspect_type_status == "PERMISSION_DENIED"
            raise (denied if hidden else not_found)(aspect_type.name("aspectTypes"))
        if not aspect.HasField("data"):
            raise invalid(f"{key}: data is required.")
        try:
            data = json_format.MessageToDict(aspect.data)
        except ValueError as error:
            raise invalid(f"{key}: {error}") from None
        if len(msgspec.json.encode(data)) > _LARGEST_DATA:
            raise invalid(f"{key}: the data exceeds the limit of 120 KB.")
        if template is not None:
            check_data(template, data, key)


def is_optional(aspect_type: TypeRef) -> bool:
    return aspect_type.project != SYSTEM_TYPES or aspect_type in OPTIONAL_SYSTEM_TEMPLATES


def _check_optional(entry: EntryRecord, aspect_type: TypeRef) -> None:
    if is_optional(aspect_type):
        return
    if entry.is_custom:
        raise unimplemented(f"changes to the system aspect '{aspect_type.id}'")
    raise invalid(f"Only optional aspects of a system entry can change, not '{aspect_type.id}'.")


def _stored(sent: Any, aspect_type: TypeRef, path: str, earlier: Any | None) -> Any:
    aspect = types.Aspect.pb()()
    aspect.CopyFrom(sent)
    aspect.aspect_type, aspect.path = aspect_type.name("aspectTypes"), path
    aspect.update_time.GetCurrentTime()
    aspect.create_time.CopyFrom(earlier.create_time if earlier else aspect.update_time)
    return aspect


def _check_totals(entry: EntryRecord, present: set[str], edits: Edits) -> None:
    deleted = sum(aspect is None for aspect in edits.values())
    if len(present | edits.keys()) - deleted > _MOST_ASPECTS:
        raise invalid(f"An entry takes at most {_MOST_ASPECTS} aspects.")
    written = {**entry.written_aspects, **edits}
    if sum(aspect.ByteSize() for aspect in written.values() if aspect) > _LARGEST_ENTRY:
        raise invalid("The entry would exceed the limit of 5 MB.")
