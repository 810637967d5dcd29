"""Reads Collibra's activities with an overlap, since one can commit long after its timestamp."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Struct

from catalog_sync.config.settings import is_uuid
from catalog_sync.systems.collibra.client import PAGE, REST, Client, Reference
from catalog_sync.systems.collibra.vocabulary import MARK_PREFIX

OVERLAP = 15 * 60
CLOCK_SKEW = 60
READINGS = 3
AT_ONCE = 50_000  # a first load of Collibra leaves millions
_ASSET = "TE"


class _Activity(Reference, rename="camel"):
    timestamp: int
    call_id: str = ""
    cause: str = ""
    description: str = ""

    @property
    def second(self) -> int:
        return self.timestamp // 1000


class _Activities(Struct):
    results: list[_Activity]


class _Cursor(Struct):
    at: int  # in seconds
    # A checksum of each second's activities, which stays small however many an import leaves.
    seen: dict[int, int] = {}
    # While a cycle works back through a flood: when it began, and the latest second left to read.
    flood: tuple[int, int] | None = None


@dataclass
class News:
    """What new activities name. Collibra does not say whether that is an asset or a part of it."""

    ids: set[str] = field(default_factory=set)  # of assets, domains, or anything else
    parts: dict[str, str] = field(default_factory=dict)  # attributes and the like, with the field
    is_truncated: bool = False  # a bulk call had too many activities, so any asset may have changed

    def add(self, description: str) -> None:
        try:
            about = msgspec.json.decode(description, type=dict[str, Any])
        except msgspec.DecodeError:  # the next full run finds what it was about
            return
        for role in ("affected", "source", "target", "resource"):
            thing = about.get(role)
            if isinstance(thing, dict) and is_uuid(its_id := str(thing.get("id"))):
                self.ids.add(its_id)
                is_part = role == "affected" and thing.get("type") != _ASSET
                if is_part and ("field" in about or "kind" in about) and not _is_mark(thing):
                    self.parts[its_id] = str(about.get("field") or thing.get("name"))


def _is_mark(reference: dict[str, Any]) -> bool:
    """Every asset that we create gets an owner mark as a tag, which no mapping reads."""
    return str(reference.get("name")).startswith(MARK_PREFIX)


def cursor_now() -> str:
    return msgspec.json.encode(_Cursor(int(time.time()))).decode()


def changed_since(client: Client, cursor: str) -> tuple[News, str, bool]:
    """With the next cursor, and whether more is waiting."""
    last, now = msgspec.json.decode(cursor, type=_Cursor), int(time.time())
    now, until = last.flood or (now, now + CLOCK_SKEW)
    start, end = (last.at - OVERLAP) * 1000, (until + 1) * 1000
    window = {"startDate": start - 1, "endDate": end}  # the bounds may be exclusive
    rows, cut_at = _list(client, **window)
    listed = [a for a in rows if start <= a.timestamp < end and a.second > cut_at]
    sums: Counter[int] = Counter()
    for activity in listed:
        sums[activity.second] += crc32(activity.id.encode())
    new = [a for a in listed if last.seen.get(a.second) != sums[a.second]]
    news = News()
    for activity in new:
        news.add(activity.description)
    for call_id in _find_bulk_calls(new, listed):
        expanded, is_truncated = _list(client, **window, callId=call_id)
        news.is_truncated |= bool(is_truncated)
        for activity in expanded:
            news.add(activity.description)
    seen = {**last.seen, **sums}
    if cut_at:
        return news, msgspec.json.encode(_Cursor(last.at, seen, (now, cut_at))).decode(), True
    seen = {second: total for second, total in seen.items() if second >= now - OVERLAP}
    return news, msgspec.json.encode(_Cursor(now, seen)).decode(), False


def _find_bulk_calls(new: list[_Activity], listed: list[_Activity]) -> list[str]:
    """Returns the ids of the calls among `new` that may be listed with only some activities.

    `callCount` would tell exactly, but Collibra's spec warns that computing it is expensive. A
    call that fills a page of `listed` is evidently not grouped.
    """
    listed_counts = Counter(activity.call_id for activity in listed)
    call_ids = {activity.call_id for activity in new if activity.cause != "MANUAL"}
    return sorted(call_id for call_id in call_ids if call_id and listed_counts[call_id] < PAGE)


def _list(client: Client, **query: Any) -> tuple[Iterable[_Activity], int]:
    """Newest first. If it stops early, it also gives the second that it has only partly read.

    A row that comes twice shows that the pages shifted, which can also skip one.
    """
    found: dict[str, _Activity] = {}
    for _ in range(READINGS):
        rows: list[_Activity] = []
        cut_at = 0
        while not cut_at:
            page = client.get(
                f"{REST}/activities", _Activities, offset=len(rows), limit=PAGE, **query
            )
            rows += page.results
            if len(page.results) < PAGE:  # its `total` means nothing
                break
            if len(rows) >= AT_ONCE and rows[-1].second < rows[0].second - 1:
                cut_at = rows[-1].second
        distinct = {row.id: row for row in rows}
        found |= distinct
        if len(distinct) == len(rows):
            break
    return found.values(), cut_at
