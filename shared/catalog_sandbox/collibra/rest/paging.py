"""Filtering by name, sorting, and the two kinds of paging."""

import base64
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import msgspec

from catalog_sandbox.collibra.errors import invalid
from catalog_sandbox.collibra.model import Resource
from catalog_sandbox.collibra.rest.routing import Call, Json

MAX_LIMIT = 1000
PAGING = "offset limit countLimit"
NAME_FILTER = "name nameMatchMode"
AUDIT_SORT_FIELDS: Mapping[str, Callable[[Resource], Any]] = {
    "LAST_MODIFIED": lambda resource: resource.modified.at,
    "CREATED_ON": lambda resource: resource.created.at,
    "CREATED_BY": lambda resource: resource.created.by,
}


def name_matcher(call: Call) -> Callable[[str], bool]:
    mode = call.choice("nameMatchMode", ("ANYWHERE", "START", "END", "EXACT"))
    wanted = call.text("name")
    if wanted is None:
        return lambda _name: True
    if mode == "EXACT":
        return lambda name: name == wanted
    holds = {"ANYWHERE": str.__contains__, "START": str.startswith, "END": str.endswith}[mode]
    return lambda name: holds(name.lower(), wanted.lower())


def page_limit(call: Call, default: int = MAX_LIMIT) -> int:
    limit = call.number("limit", 0)
    if not 0 <= limit <= MAX_LIMIT:
        raise invalid(f"limit must be between 0 and {MAX_LIMIT}.")
    return limit or default


def page_offset(call: Call) -> int:
    offset = call.number("offset", 0)
    if offset < 0:
        raise invalid("offset must not be negative.")
    return offset


def offset_page[T](call: Call, items: Iterable[T], render: Callable[[T], Json]) -> Json:
    limit, offset = page_limit(call), page_offset(call)
    count_limit = call.number("countLimit", -1)
    found = list(items if count_limit < 0 else islice(items, max(offset + limit, count_limit)))
    total = len(found) if count_limit < 0 else min(len(found), count_limit)
    return {
        "total": total if count_limit else -1,
        "offset": offset,
        "limit": limit,
        "results": [render(item) for item in found[offset : offset + limit]],
    }


def read_cursor[T](call: Call, shape: type[T]) -> T | None:
    """Where the last page ended, or None for the first page."""
    cursor = call.text("cursor")
    if cursor is not None and call.text("offset") is not None:
        raise invalid("Give cursor or offset, not both.")
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(cursor), type=shape) if cursor else None
    except ValueError, msgspec.DecodeError:
        raise invalid("The cursor is not one that this call returned.") from None


def write_cursor(position: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(position)).decode()


def cursor_page[R: Resource](
    call: Call, rest: Iterable[R], render: Callable[[R], Json], position: Callable[[R], object]
) -> Json:
    limit = page_limit(call)
    found = list(islice(rest, limit + 1))
    page = {"total": -1, "offset": -1, "limit": limit, "results": list(map(render, found[:limit]))}
    if len(found) > limit:
        page["nextCursor"] = write_cursor(position(found[limit - 1]))
    return page


def sorted_page[R: Resource](
    call: Call,
    items: Iterable[R],
    render: Callable[[R], Json],
    sort_fields: Mapping[str, Callable[[R], Any]],
    descending: bool = False,
) -> Json:
    """A page by cursor if the call has one, else by offset. The first sort field is the default."""
    field = call.choice("sortField", sort_fields)
    descending = (
        call.choice("sortOrder", ("DESC", "ASC") if descending else ("ASC", "DESC")) == "DESC"
    )

    def position(item: R) -> tuple[Any, str]:
        return sort_fields[field](item), item.id

    ordered = sorted(items, key=position, reverse=descending)
    if call.text("cursor") is None:
        return offset_page(call, ordered, render)
    last = read_cursor(call, tuple[Any, str])
    if last and ordered:
        if type(last[0]) is not type(position(ordered[0])[0]):
            raise invalid("The cursor belongs to another sortField.")
        ordered = [i for i in ordered if (position(i) < last if descending else position(i) > last)]
    return cursor_page(call, ordered, render, position)
