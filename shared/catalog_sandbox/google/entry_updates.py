"""UpdateEntry and ModifyEntry, for an entry's aspects."""

from collections.abc import Callable
from typing import Any

from google.cloud.dataplex_v1 import types

from catalog_sandbox.google.aspect_edits import AspectEditor, KeyRanges, Slot, by_slot, is_optional
from catalog_sandbox.google.calls import NamePattern, refusal
from catalog_sandbox.google.entry_views import describe
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.quotas import ENTRY_WRITES, Quotas
from catalog_sandbox.google.records import EntryRecord
from catalog_sandbox.rpc import Methods, Rpc, denied, invalid, unimplemented

_LOCATION = NamePattern("projects/*/locations/*")
_LARGEST_REQUEST = 2 * 1024 * 1024
_CUSTOM_ONLY_FIELDS = ("entry_source", "fully_qualified_name")


class EntryUpdates:
    def __init__(self, estate: Estate, quotas: Quotas, editor: AspectEditor) -> None:
        self._estate = estate
        self._quotas = quotas
        self._editor = editor

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/UpdateEntry": Rpc(
                types.UpdateEntryRequest.pb(), self._update, is_write=True
            ),
            f"{service}/ModifyEntry": Rpc(
                types.ModifyEntryRequest.pb(), self._modify, is_write=True
            ),
        }

    def _update(self, request: Any) -> Any:
        with self._estate.lock:
            group, _ = key = self._estate.contents.entry_key(request.entry.name)
            self._quotas.spend(ENTRY_WRITES, group.project, group.location)
            if request.allow_missing and key not in self._estate.contents.entries:
                if group.is_custom:
                    raise unimplemented("creating entries, which `allow_missing` asks for")
                raise invalid(f"Entries cannot be created in the system group {group.id}.")
            if self._estate.is_entry_pending(key):
                message = "The action is not allowed on the Dataplex managed entry group."
                raise refusal("PERMISSION_DENIED", message)
            return self._write(self._estate.entry(request.entry.name), request, unkeyed=None)

    def _modify(self, request: Any) -> Any:
        project_id, location = _LOCATION.parse(request.name)
        with self._estate.lock:
            contents = self._estate.contents
            self._quotas.spend(ENTRY_WRITES, contents.project_at(project_id, location), location)
            entry = contents.entries.get(contents.entry_key(request.entry.name))
            if entry is None or self._estate.is_entry_pending(entry.key):
                raise denied(request.entry.name)
            # Its delete flag is documented with no limit to the keys' ranges.
            return self._write(entry, request, unkeyed=lambda slot: is_optional(slot.type))

    def _write(
        self, entry: EntryRecord, request: Any, unkeyed: Callable[[Slot], bool] | None
    ) -> Any:
        """`unkeyed` says what `delete_missing_aspects` reaches in a request without keys."""
        if request.ByteSize() > _LARGEST_REQUEST:
            raise invalid("The request exceeds the limit of 2 MB.")
        _check_mask(entry, request)
        contents = self._estate.contents
        sent, reaches = by_slot(contents, request.entry.aspects), unkeyed
        if request.aspect_keys:
            covers = reaches = KeyRanges(contents, request.aspect_keys).covers
            sent = {slot: aspect for slot, aspect in sent.items() if covers(slot)}
        edits = self._editor.plan(entry, sent, reaches if request.delete_missing_aspects else None)
        self._estate.write_aspects(entry, edits)
        reply = types.Entry.pb()()
        describe(self._estate, entry, reply)
        for key, aspect in edits.items():
            if aspect:
                reply.aspects[key].CopyFrom(aspect)
        return reply


def _check_mask(entry: EntryRecord, request: Any) -> None:
    paths = [*request.update_mask.paths]
    if not paths and entry.is_custom:
        paths = [f.name for f, _ in request.entry.ListFields() if f.name in _CUSTOM_ONLY_FIELDS]
    for path in paths:
        if entry.is_custom and path.partition(".")[0] in _CUSTOM_ONLY_FIELDS:
            raise unimplemented(f"updating an entry's `{path}`")
        if path != "aspects":
            raise invalid(f"update_mask: `{path}` cannot be modified on this entry.")
