"""Lists the stored names of databases, schemas and objects with SHOW, which needs no warehouse."""

import threading
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import NameIndex
from catalog_sync.systems.snowflake.client import Client
from catalog_sync.systems.snowflake.errors import Cause, SqlError
from catalog_sync.systems.snowflake.sql import identifier, literal

SHOW_PAGE_SIZE = 10_000  # the largest LIMIT that Snowflake accepts
CACHED_LISTING_COUNT = 64


class SpellingIndex:
    """Matches the spellings of a source that may have converted names to lower case.

    A spelling with an upper case letter matches an equal name alone. One in lower case does not
    prove that the stored name is in lower case, so it matches that name in every letter case.
    """

    def __init__(self, names: Collection[str]) -> None:
        self._indexes = (
            NameIndex((name,) for name in names),
            NameIndex((name,) for name in names if name != name.lower()),
        )

    def find_names(self, spelling: str) -> list[str]:
        matches = (index.find_match((spelling,)) for index in self._indexes)
        return sorted({name for match in matches for (name,) in match.names})


class StoredNames:
    """Resolves spellings to stored names. It caches listings, so it serves a single run."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._lock = threading.Lock()
        self._get_index = lru_cache(CACHED_LISTING_COUNT)(self._build_index)

    def resolve_siblings(self, spellings: Collection[Name]) -> dict[Name, list[Name]]:
        """Returns every stored name that fits each of `spellings`, which share one parent."""
        *parent_spelling, last_part = next(iter(spellings))
        parents: list[Name] = [()]
        with self._lock:  # other threads need the same listings
            for part in parent_spelling:
                parents = self._find_children(parents, part)
        # For a single table, such as an event's, LIKE avoids listing a large schema.
        is_single_table = len(spellings) == 1 and len(parent_spelling) == 2
        pattern = last_part if is_single_table and "\\" not in last_part else ""
        return {name: self._find_children(parents, name[-1], pattern) for name in spellings}

    def _find_children(
        self, parents: Iterable[Name], spelling: str, pattern: str = ""
    ) -> list[Name]:
        return [
            (*parent, name)
            for parent in parents
            for name in self._get_index(parent, pattern).find_names(spelling)
        ]

    def _build_index(self, parent: Name, pattern: str) -> SpellingIndex:
        if not parent:
            return SpellingIndex(self._client.database_kinds)
        try:
            return SpellingIndex({*list_child_names(self._client, parent, pattern)})
        except SqlError as error:
            if error.cause not in (Cause.NO_DATABASE, Cause.NO_SCHEMA):
                raise
            return SpellingIndex(())


def list_child_names(client: Client, parent: Name, pattern: str = "") -> Iterator[str]:
    """Yields the visible schemas of a database, or the visible tables and views of a schema."""
    subject, scope = ("SCHEMAS", "DATABASE") if len(parent) == 1 else ("OBJECTS", "SCHEMA")
    like = f" LIKE {literal(pattern)}" if pattern else ""
    show = f"SHOW TERSE {subject}{like} IN {scope} {identifier(*parent)} LIMIT {SHOW_PAGE_SIZE}"
    last_name = ""
    while True:
        rows = client.select(f"{show} FROM {literal(last_name)}" if last_name else show)
        yield from (row["NAME"] for row in rows if row["NAME"] != last_name)
        if len(rows) < SHOW_PAGE_SIZE:
            return
        last_name = rows[-1]["NAME"]
