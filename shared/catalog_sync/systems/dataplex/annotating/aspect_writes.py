"""Turns changed fields into whole aspects, and writes them with one UpdateEntry for an entry."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct
from more_itertools import constrained_batches

from catalog_sync.model.resources import Live
from catalog_sync.systems.dataplex.annotating.aspect_data import (
    SEARCH_FIELD,
    ForeignFields,
    Slot,
    build_aspect_data,
)
from catalog_sync.systems.dataplex.annotating.fields import REINDEX, Member
from catalog_sync.systems.dataplex.annotating.site import Site

REQUEST_BYTES = 1_800_000

# By aspect key: its whole data, or None to delete it.
Edits = dict[str, dict[str, Any] | None]


class AspectWriter:
    def __init__(self, site: Site, foreign_fields: Mapping[str, ForeignFields]) -> None:
        """`foreign_fields` is keyed by entry name, and the reader keeps it current."""
        self._site = site
        self._google = site.google
        self._foreign_fields = foreign_fields

    def edits(self, entry: Live, new: Mapping[str, str | None]) -> Edits:
        """A write replaces an aspect's whole data, so everything unchanged is sent again."""
        site, foreign_fields = self._site, self._foreign_fields.get(entry.id, {})
        members_by_slot: dict[Slot, dict[str, str]] = {
            Slot(name if kind == REINDEX else kind, path): {}
            for kind, path, name in map(Member.of, new)
        }
        for field, value in {**entry.fields, **new}.items():
            kind, path, name = Member.of(field)
            if value is not None and Slot(kind, path) in members_by_slot:
                members_by_slot[Slot(kind, path)][name] = value
        edits: Edits = {}
        for slot, members in members_by_slot.items():
            data, is_truncated = build_aspect_data(slot.kind, members, foreign_fields.get(slot, {}))
            if slot.kind in site.unsearchable_kinds:
                data.pop(SEARCH_FIELD, None)
            key = f"{site.number}.global.{site.aspect_type(slot.kind)}"
            edits[f"{key}@{slot.path}" if slot.path else key] = data or None
            if is_truncated:
                message = "An aspect is near 120 KB, so search finds only its first values."
                self._google.tally.notice("search-text-truncated", message, entry.id)
        return edits

    def update(self, entry: str, edits: Edits, check_lease: Callable[[], None]) -> None:
        for part in constrained_batches(
            edits.items(), REQUEST_BYTES, get_len=lambda edit: 2 * len(msgspec.json.encode(edit))
        ):
            aspects = {key: {"data": ParseDict(data, Struct())} for key, data in part if data}
            request = {
                "entry": {"name": entry, "aspects": aspects},
                "update_mask": {"paths": ["aspects"]},
                "aspect_keys": [key for key, _ in part],
                "delete_missing_aspects": True,
            }
            method = self._google.catalog.update_entry
            self._google.call(method, request, "entry_writes", check_lease=check_lease)
