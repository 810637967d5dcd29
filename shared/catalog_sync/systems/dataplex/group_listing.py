"""Lists one entry group. Pages come one after another, so a large group is listed in parts."""

import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from math import ceil
from typing import Any

from catalog_sync.errors import RefusedError
from catalog_sync.model.names import Name
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex import layout
from catalog_sync.systems.dataplex.client import Google

log = logging.getLogger(__name__)

PAGE = 100
PARTS_AT_ONCE = 16
DATASETS_AT_ONCE = 32  # more, since they are uneven and a large one should not begin late
SMALLEST_PART = 3 * PAGE
_DATASETS = 'entry_type="projects/dataplex-types/locations/global/entryTypes/bigquery-dataset"'
_NEEDS_NO_ESCAPE = re.compile(r"[A-Za-z0-9_-]+")


class GroupListing:
    """Gives every entry to `take`, from several threads. If parts fail, it gives some twice.

    The entry that the group has for itself is left out.
    """

    def __init__(
        self,
        google: Google,
        scope: Name,
        memo: dict[str, float],
        take: Callable[[Sequence[Any]], None],
    ) -> None:
        self._google = google
        self._scope = scope
        self._memo = memo
        self._take = take
        self._cut_key = "/".join((*scope, "cut", ""))
        self._lock = threading.Lock()
        self._names: Counter[str] = Counter()

    def read(self) -> None:
        if self._scope[2] != layout.BIGQUERY:  # others are small, and may lack display names
            for page in self._pages():
                self._take(page.entries)
            return
        keys = [key for key in [*self._memo] if key.startswith(self._cut_key)]
        pages = self._pages()
        if keys:
            cuts = sorted(key.removeprefix(self._cut_key) for key in keys)
            done = self._try(lambda: self._by_name(cuts))
        elif "/".join(self._scope) in self._memo:
            done = False
        else:
            first = next(pages)
            done = bool(first.next_page_token) and self._try(lambda: self._by_dataset(first))
            pages = chain([first], pages)
        for page in () if done else pages:
            self._count_and_take(page.entries)
        for key in keys:
            del self._memo[key]
        self._memo.update({self._cut_key + name: 0 for name in _cuts(self._names)})

    def has_entries(self) -> bool:
        """Whether the group has any entry besides its own. As a rule, this takes one call."""
        return any(page.entries for page in self._pages())

    def _try(self, read_in_parts: Callable[[], bool]) -> bool:
        try:
            if read_in_parts():
                return True
        except RefusedError as error:
            log.debug("listing %s in one piece: %s", "/".join(self._scope), error)
        self._names.clear()
        return False

    def _by_name(self, cuts: list[str]) -> bool:
        """Ranges of whole pages, as of the last crawl. False if one seems empty now."""
        # With NOT, the ranges leave no gap however the service orders names.
        from_on = [f'entry_source.display_name>="{cut}"' for cut in cuts]
        between = [f"{start} AND NOT {end}" for start, end in pairwise(from_on)]

        def read(condition: str) -> int:
            return sum(self._count_and_take(page.entries) for page in self._pages(condition))

        return all(in_parallel(read, [f"NOT {from_on[0]}", *between, from_on[-1]], PARTS_AT_ONCE))

    def _by_dataset(self, sample: Any) -> bool:
        """For a first crawl. False if that does not pay, or misses something in the sample."""
        datasets = next(self._pages(_DATASETS))
        if datasets.next_page_token or len(datasets.entries) < 2:
            return False
        unseen = {entry.name for entry in sample.entries if "/datasets/" in entry.name}

        def take(page: Any) -> None:
            self._count_and_take(page.entries)
            with self._lock:
                unseen.difference_update(entry.name for entry in page.entries)

        def read(dataset: Any) -> None:
            for page in self._pages(f'parent_entry="{dataset.name}"'):
                take(page)

        take(datasets)
        in_parallel(read, datasets.entries, DATASETS_AT_ONCE)
        return not unseen

    def _count_and_take(self, entries: Sequence[Any]) -> int:
        with self._lock:  # threads that took turns at every entry would only wait for each other
            self._names.update(entry.entry_source.display_name for entry in entries)
            self._take(entries)
        return len(entries)

    def _pages(self, condition: str = "") -> Iterator[Any]:
        parent = layout.group_name(self._scope)
        request = {"parent": parent, "page_size": PAGE, "filter": condition}
        for page in self._google.pages(self._google.catalog.list_entries, request, "entry_reads"):
            for index in reversed(range(len(page.entries))):
                if layout.is_group_entry(page.entries[index].entry_type):
                    del page.entries[index]
            yield page


def _cuts(names: Counter[str]) -> Iterator[str]:
    """The display names at which to begin a new part, so that each fills its last page."""
    if "" in names:  # a filter may match no entry that lacks the field
        return
    size = max(ceil(names.total() / PAGE / PARTS_AT_ONCE) * PAGE, SMALLEST_PART)
    filled = 1  # the first part also has the group's own entry
    for name, count in sorted(names.items()):
        if filled and filled + count > size and _NEEDS_NO_ESCAPE.fullmatch(name):
            yield name
            filled = 0
        filled += count
