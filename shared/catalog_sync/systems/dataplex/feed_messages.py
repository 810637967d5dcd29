"""Reads a metadata feed's message, in the documented shape or the one seen in the wild."""

import re
from collections.abc import Mapping
from typing import Any

from catalog_sync.systems.dataplex.layout import (
    BIGQUERY,
    DATE_SHARDS,
    EntryName,
    bigquery_entry,
    is_group_entry,
)

_SEGMENT = re.compile(r"`((?:[^`]|``)*)`|([^.`]+)")


def read_feed_message(attributes: Mapping[str, str], body: Mapping[str, Any]) -> list[str] | None:
    """The entry that it names, or None if it is no feed message. Raises ValueError if broken."""
    given = body.get("entryName") or attributes.get("entry_name")
    if not given:
        return None
    if is_group_entry(attributes.get("entry_type", "")):
        return []
    name = EntryName.parse(str(given))
    if name.group == BIGQUERY and "/" not in name.id:
        # On BigQuery's own updates the name ends in a UUID that GetEntry does not know.
        qualified = body.get("fullyQualifiedName") or body.get("fullQualifiedName") or ""
        name = _from_qualified_name(str(qualified), name.location)
    return [str(name)]


def _from_qualified_name(qualified: str, location: str) -> EntryName:
    path = qualified.removeprefix("bigquery:")
    suffix = DATE_SHARDS if path.startswith("sharded:") else ""
    segments = _SEGMENT.findall(path.removeprefix("sharded:"))
    match [quoted.replace("``", "`") or bare for quoted, bare in segments]:
        case [project, dataset] if path != qualified:
            return bigquery_entry(project, location, dataset)
        case [project, dataset, table] if path != qualified:
            return bigquery_entry(project, location, dataset, table + suffix)
    raise ValueError(f"`{qualified}` is not the fully qualified name of a dataset or table")
