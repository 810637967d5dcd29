"""The data of our aspects: a map of members, a searchable string, and other people's fields."""

from collections.abc import Mapping
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

import msgspec

from catalog_sync.systems.dataplex.annotating.fields import ASPECT_BYTES, TAGS

# Dataplex searches only the top-level fields of an aspect, so this string repeats the map.
SEARCH_FIELD = "search_text"
_SEPARATOR = "; "


class Slot(NamedTuple):
    """Identifies one of our aspects on an entry."""

    kind: str
    path: str  # empty for the entry itself


# The top-level fields that other people added to our aspects. A write must send them again.
ForeignFields = Mapping[Slot, Mapping[str, Any]]


class AspectData(NamedTuple):
    data: dict[str, Any]  # empty if the aspect is to be deleted
    is_search_text_truncated: bool = False


def get_foreign_fields(kind: str, data: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in (kind, SEARCH_FIELD)}


def build_aspect_data(
    kind: str, members: Mapping[str, str], foreign_fields: Mapping[str, Any]
) -> AspectData:
    """The search text lists as many members as fit beside the map in the aspect's size limit."""
    if not members:
        return AspectData(dict(foreign_fields))
    data = {**foreign_fields, kind: members}
    available_bytes = ASPECT_BYTES - len(msgspec.json.encode(data))
    items = [n if kind == TAGS else f"{n}: {value}" for n, value in sorted(members.items())]
    # The two quotes of an encoded item stand in for its separator.
    sizes = accumulate(len(msgspec.json.encode(item)) for item in items)
    item_count = len([*takewhile(lambda size: size <= available_bytes, sizes)])
    search_text = _SEPARATOR.join(items[:item_count])
    return AspectData({**data, SEARCH_FIELD: search_text}, item_count < len(items))


def is_search_text_outdated(kind: str, data: Mapping[str, Any]) -> bool:
    """Whether the aspect lacks the search text, or its text does not list its current members."""
    expected = build_aspect_data(kind, data.get(kind, {}), get_foreign_fields(kind, data)).data
    return bool(data.get(SEARCH_FIELD, "") != expected.get(SEARCH_FIELD, ""))
