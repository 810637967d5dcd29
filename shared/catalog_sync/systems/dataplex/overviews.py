"""Reads and edits the overview aspect of a term, category or data product.

An entry has one overview, which people also edit, and a write replaces all of it. Each edit
therefore starts from a fresh read and changes only our link and our section.
"""

from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct

from catalog_sync.errors import RefusedError
from catalog_sync.model.resources import Fields
from catalog_sync.systems.dataplex import long_text
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.entry_waiter import EntryWaiter
from catalog_sync.systems.dataplex.long_text import FULL_DESCRIPTION, MAX_OVERVIEW_BYTES
from catalog_sync.systems.dataplex.neighbours import Neighbours

DOCUMENTATION = "documentation"
OVERVIEW_FIELDS = frozenset({DOCUMENTATION, FULL_DESCRIPTION})

_ASPECT_TYPE, _SYSTEM_PROJECT = "overview", "655216118709"
# The title is the link's owner mark, so it is not one that a person would choose.
_LINK_TITLE = "Documentation (from the manifest)"


def get_overview_changes(
    new_values: Mapping[str, str | None], *, removals: bool
) -> dict[str, str | None]:
    """Returns the overview fields that a change unsets if `removals`, or else those it sets.

    A label or a shortened description on the resource says that the overview must be read. So
    removals are written before the resource itself, and other values after it.
    """
    return {
        field: value
        for field, value in new_values.items()
        if field in OVERVIEW_FIELDS and (value is None) == removals
    }


class Overviews:
    """Each method takes the resource name of a term, category or product."""

    def __init__(self, google: Google, neighbours: Neighbours, waiter: EntryWaiter) -> None:
        self._google = google
        self._neighbours = neighbours
        self._waiter = waiter

    def get_entry_name(self, resource_name: str) -> str:
        _, project, _, location, path = resource_name.split("/", 4)
        parent = f"projects/{self._neighbours.project_number(project)}/locations/{location}"
        return f"{parent}/entryGroups/@dataplex/entries/{parent}/{path}"

    def read_fields(self, resource_name: str, *, may_be_pending: bool) -> Fields:
        """Returns the OVERVIEW_FIELDS that are set."""
        overview = self.read_data(resource_name, may_be_pending=may_be_pending)
        links = (link for link in overview.get("links", ()) if link.get("title") == _LINK_TITLE)
        fields = {
            DOCUMENTATION: next((str(link.get("url", "")) for link in links), ""),
            FULL_DESCRIPTION: long_text.get_section_text(overview.get("content", "")),
        }
        return {field: value for field, value in fields.items() if value}

    def has_other_content(self, resource_name: str, *, may_be_pending: bool) -> bool:
        overview = self.read_data(resource_name, may_be_pending=may_be_pending)
        return not _is_empty(_apply_values(overview, dict.fromkeys(OVERVIEW_FIELDS)))

    def write_fields(
        self, resource_name: str, values: Mapping[str, str | None], check_lease: Callable[[], None]
    ) -> None:
        """Sets or unsets OVERVIEW_FIELDS, after waiting for the entry if it is pending."""
        if not values:
            return
        overview = _apply_values(self.read_data(resource_name, may_be_pending=True), values)
        if len(overview["content"].encode()) > MAX_OVERVIEW_BYTES:  # Dataplex may truncate silently
            raise RefusedError(
                "the full description and the existing text of the overview together exceed "
                "100 KiB. Shorten one of them."
            )
        key = f"{_SYSTEM_PROJECT}.global.{_ASPECT_TYPE}"
        aspects = {} if _is_empty(overview) else {key: {"data": ParseDict(overview, Struct())}}
        request = {
            "entry": {"name": self.get_entry_name(resource_name), "aspects": aspects},
            "update_mask": {"paths": ["aspects"]},
            "aspect_keys": [key],
            "delete_missing_aspects": True,
        }
        google = self._google
        google.call(google.catalog.update_entry, request, "entry_writes", check_lease=check_lease)

    def read_data(self, resource_name: str, *, may_be_pending: bool) -> dict[str, Any]:
        entry = self.get_entry_name(resource_name)
        aspects = self._waiter.call_when_visible(
            entry, lambda: Aspects(self._google, entry, {_ASPECT_TYPE}), lambda: may_be_pending
        )
        return dict(aspects.of_type(_ASPECT_TYPE, _SYSTEM_PROJECT).get("", {}))


def _apply_values(overview: Mapping[str, Any], values: Mapping[str, str | None]) -> dict[str, Any]:
    edited = {"content": "", **overview}
    if FULL_DESCRIPTION in values:
        edited["content"] = long_text.replace_section(edited["content"], values[FULL_DESCRIPTION])
    if DOCUMENTATION in values:
        links = [link for link in edited.get("links", ()) if link.get("title") != _LINK_TITLE]
        if url := values[DOCUMENTATION]:
            links.append({"title": _LINK_TITLE, "url": url})
        edited["links"] = links
    return edited


def _is_empty(overview: Mapping[str, Any]) -> bool:
    return not (overview["content"] or overview.get("links"))
