"""What the Knowledge Graph does not show: scores, ratings and classifications."""

import math
from collections.abc import Collection, Iterable, Mapping
from decimal import ROUND_HALF_UP, Decimal
from itertools import chain
from typing import Any

from more_itertools import chunked, map_reduce

from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.collibra.client import PAGE, REST, Client, Reference
from catalog_sync.systems.collibra.keeper import CLASSIFICATIONS, IDS_PER_ADDRESS
from catalog_sync.systems.collibra.metamodel import Named

CALLS_AT_ONCE = 8


class _Scored(Reference, rename="camel"):
    articulation_score: float | None = None


class _Rating(Reference):
    asset: Reference
    rating: float


class _Match(Reference):
    asset: Reference
    classification: Named


class Extras:
    """Serves one read. Each answer is by asset id, and may hold more assets than were asked for."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lists: dict[str, Any] = {}

    def scores(self, by_domain: Mapping[str, Collection[str]], types: list[str]) -> dict[str, str]:
        rows: list[_Scored] = []
        for domain, ids in by_domain.items():
            query = {"domainId": domain, "typeIds": types, "sortField": "ID"}
            whole = self._whole(f"{REST}/assets", _Scored, len(ids), **query) or []
            # An asset that the list lacks, such as one that has just moved, still has a score.
            rest = {*ids} - {row.id for row in whole}
            rows += whole + in_parallel(self._scored, rest, CALLS_AT_ONCE)
        return {
            row.id: _tenths(row.articulation_score)
            for row in rows
            if row.articulation_score is not None
        }

    def ratings(self, ids: Collection[str]) -> dict[str, str]:
        """From the ratings themselves, since the scale of `avgRating` is not documented."""
        rows = self._about(f"{REST}/ratings", _Rating, "assetId", chunked(ids, 1))
        return map_reduce(rows, lambda row: row.asset.id, lambda row: row.rating, _fifths)

    def classes(self, ids: Collection[str]) -> dict[str, list[str]]:
        chunks = chunked(ids, IDS_PER_ADDRESS)
        rows = self._about(CLASSIFICATIONS, _Match, "assetIds", chunks, statuses="ACCEPTED")
        return map_reduce(rows, lambda row: row.asset.id, lambda row: row.classification.name)

    def _scored(self, asset: str) -> _Scored:
        return self._client.get(f"{REST}/assets/{asset}", _Scored)

    def _about[R: Reference](
        self, path: str, kind: type[R], key: str, chunks: Iterable[list[str]], **query: Any
    ) -> list[R]:
        calls = list(chunks)
        if calls and (whole := self._whole(path, kind, len(calls), **query)) is not None:
            return whole

        def ask(ids: list[str]) -> list[R]:
            return self._client.everything(path, kind, **query, **{key: ids})

        return [*chain(*in_parallel(ask, calls, CALLS_AT_ONCE))]

    def _whole[R: Reference](
        self, path: str, kind: type[R], calls: int, **query: Any
    ) -> list[R] | None:
        """The whole list, unless asking for single assets takes fewer calls."""
        key = f"{path} {query}"
        if key not in self._lists and calls > 2:
            first = self._client.page(path, kind, **query)
            if len({row.id for row in first.results}) == first.total:
                self._lists[key] = first.results
            elif math.ceil(first.total / PAGE) < calls:
                self._lists[key] = self._client.everything(path, kind, **query)
        rows: list[R] | None = self._lists.get(key)
        return rows


def _tenths(score: float) -> str:
    return str(Decimal(str(score)).quantize(Decimal("0.1"), ROUND_HALF_UP))


def _fifths(ratings: list[float]) -> str:
    fifths = sum(Decimal(str(rating)) for rating in ratings) * 5 / Decimal(len(ratings))
    return f"{int(fifths.quantize(Decimal(1), ROUND_HALF_UP)) / 5:g}"
