"""Reads a list that is paged by offset, and so skips rows when it changes meanwhile."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Protocol

from catalog_sync.errors import TransientError
from catalog_sync.runtime.streams import in_parallel

READINGS = 3
PAGES_AT_ONCE = 4


class RestlessListError(TransientError):
    """It changed during every reading."""


class _Row(Protocol):
    @property
    def id(self) -> Hashable: ...


def whole_list[R: _Row](page_at: Callable[[int], tuple[Sequence[R], int]], what: str) -> list[R]:
    """`page_at` gives the rows from an offset on, and the list's length.

    That length can stay the same through a change, so each page must also begin with the last
    row of the one before.
    """
    for _ in range(READINGS):
        first, total = page_at(0)
        size = len(first) or total or 1  # the server may cap it
        overlap = min(size - 1, 1)
        offsets = range(size - overlap, total - overlap, size - overlap)
        pages = [(first, total), *in_parallel(page_at, offsets, PAGES_AT_ONCE)]
        rows = {row.id: row for page, _ in pages for row in page}
        ids = ([row.id for row in page] for page, _ in pages)
        joined = not overlap or all(before[-1:] == after[:1] for before, after in pairwise(ids))
        if joined and {length for _, length in pages} == {len(rows)}:
            return list(rows.values())
    raise RestlessListError(f"{what} never gave as many rows as it counted.")
