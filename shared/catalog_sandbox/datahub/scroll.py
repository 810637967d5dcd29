"""Pages through the search index, which may lag behind the primary store."""

import base64
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from zlib import crc32

import msgspec

from catalog_sandbox.datahub.call import Call
from catalog_sandbox.datahub.errors import ApiError
from catalog_sandbox.datahub.filters import Filter, filter_matcher, parse_query
from catalog_sandbox.datahub.store import Entity, Store, is_removed

PARAMETERS = "count query scrollId includeSoftDelete skipCache sliceId sliceMax pitKeepAlive"
_MAX_COUNT, _COUNT_WHEN_OVER = 10_000, 5_000


class Page(NamedTuple):
    urns: list[str]
    scroll_id: str | None
    total: int


class _Cursor(NamedTuple):
    """It carries the total, so that only the first page looks at every entity."""

    after: str
    total: int
    page: int


def scroll(call: Call, type_names: Sequence[str], given: Filter | None) -> Page:
    count = call.number("count", 10)
    size = _COUNT_WHEN_OVER if count > _MAX_COUNT else count
    if scroll_id := call.text("scrollId"):
        cursor = _read_cursor(scroll_id)
        hits = _hits(call, type_names, given, cursor.after)
    else:
        every_hit = list(_hits(call, type_names, given, ""))
        cursor, hits = _Cursor("", len(every_hit), 0), iter(every_hit)
    if call.store.switches.short_pages:
        size = 0 if cursor.page == 1 else (size + 1) // 2
    urns = list(islice(hits, size))
    if call.store.switches.unreadable_fails_scroll:
        call.store.check_readable(urns)
    # A full page always has a successor, even if that turns out to be empty.
    if len(urns) < size or not count:
        return Page(urns, None, cursor.total)
    following = _Cursor(urns[-1] if urns else cursor.after, cursor.total, cursor.page + 1)
    return Page(urns, base64.b64encode(msgspec.json.encode(following)).decode(), cursor.total)


def _read_cursor(scroll_id: str) -> _Cursor:
    try:
        return msgspec.json.decode(base64.b64decode(scroll_id, validate=True), type=_Cursor)
    except ValueError, msgspec.DecodeError:
        raise ApiError(f"The scrollId '{scroll_id}' is not valid.") from None


def _hits(call: Call, type_names: Sequence[str], given: Filter | None, after: str) -> Iterator[str]:
    store, with_removed = call.store, call.flag("includeSoftDelete")
    fits_filter = filter_matcher(store, given)
    fits_query = filter_matcher(store, parse_query(call.text("query", "*")))
    slice_id, slices = _slice(call)
    stale = _stale_documents(store)
    for type_name in sorted(set(type_names)):
        urns = store.sorted_urns(type_name)
        for place in range(bisect_right(urns, after), len(urns)):
            urn = urns[place]
            entity = stale[urn] if urn in stale else store.entities.get(urn)
            if (
                entity is not None
                and crc32(urn.encode()) % slices == slice_id
                and (with_removed or not is_removed(entity))
                and fits_filter(urn, entity)
                and fits_query(urn, entity)
            ):
                yield urn


def _slice(call: Call) -> tuple[int, int]:
    """DataHub ignores either parameter without the other."""
    if not (call.text("sliceId") and call.text("sliceMax")):
        return 0, 1
    slice_id, slices = call.number("sliceId", 0), call.number("sliceMax", 0)
    if slices < 2 or slice_id >= slices:
        raise ApiError("sliceMax must be greater than 1, and greater than sliceId.")
    return slice_id, slices


def _stale_documents(store: Store) -> dict[str, Entity | None]:
    """What the index still holds in place of the present state; None is nothing."""
    lag = store.switches.index_lag
    if isinstance(lag, int):
        return dict(islice(reversed(store.history), lag))
    return dict.fromkeys(lag)
