"""Finds the assets that the first release named by another spelling, or with a secret.

That release used a URI's text almost unchanged, so a stored name can be resolved like a URI.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from itertools import count

from catalog_sync.model.names import Name, join
from catalog_sync.model.tables.asset_names import (
    NO_SERVER,
    format_table_name,
    is_bigquery,
    merge_date_shards,
)
from catalog_sync.model.tables.identity import NameIndex
from catalog_sync.model.tables.platforms import SNOWFLAKE
from catalog_sync.model.tables.uris import PLAIN_NAME, resolve_uri
from catalog_sync.systems.airflow.memo import Memo

_LOGIN_OR_PARAMETER = re.compile(r"[@=?;#]")
_REDACTED_SUFFIX = re.compile(r" \(redacted \S+ \d+\)\Z")
_UNKNOWN = "(unknown)"


class NameMigration:
    """Maps the names in the ledger and in the last memo to canonical names."""

    def __init__(
        self, job_name: str, memo: Memo, ledger_names: Set[Name], tables_by_uri: Mapping[str, Name]
    ) -> None:
        self._job_name = job_name
        self._memo = memo
        self._ledger_names = ledger_names
        self._tables = set(tables_by_uri.values())
        # The first release dropped all text up to a URI's last `@`, even a scheme or a server.
        self._tables_by_suffix = {
            uri.rpartition("@")[2].strip("/"): table
            for uri, table in tables_by_uri.items()
            if "@" in uri and uri.lower().startswith("jdbc:")
        }
        # Of several assets for one table, one that a DAG still named in the last crawl comes first.
        last_tables = set() if memo.has_canonical_names else set().union(*memo.lineage.values())
        ledger_tables = {name for name in ledger_names if len(name) == 3}
        self._canonical_names = {
            name: self._resolve_stored_name(name)
            for name in (*sorted(last_tables), *sorted(ledger_tables - last_tables))
        }

    def get_canonical_lineage(self) -> Mapping[tuple[str, str], set[Name]]:
        """Returns the memo's lineage."""
        if self._memo.has_canonical_names:
            return self._memo.lineage
        return {
            use: set(filter(None, map(self._canonical_names.get, tables)))
            for use, tables in self._memo.lineage.items()
        }

    def is_complete(self) -> bool:
        """Whether later crawls need not read the ledger. An empty one may have been lost."""
        has_outdated_name = any(
            canonical_name and merge_date_shards(canonical_name) != name
            for name, canonical_name in self._canonical_names.items()
        )
        is_checked = self._memo.is_ledger_canonical or bool(self._ledger_names)
        return is_checked and not has_outdated_name and not self.redacted_names

    def find_previous_names(self, names: Set[Name]) -> defaultdict[Name, list[Name]]:
        """A container follows its first table. An earlier name goes to one current name only."""
        previous_names: defaultdict[Name, list[Name]] = defaultdict(list)
        used_names = set(names)
        for stored_name, canonical_name in self._canonical_names.items():
            if canonical_name and (name := merge_date_shards(canonical_name)) in names:
                for depth in (1, 2, 3):
                    if (previous_name := stored_name[:depth]) not in used_names:
                        used_names.add(previous_name)
                        previous_names[name[:depth]].append(previous_name)
                        if redacted_name := self.redacted_names.get(previous_name):
                            previous_names[name[:depth]].append(redacted_name)
        return previous_names

    @cached_property
    def redacted_names(self) -> dict[Name, Name]:
        """A unique replacement for each name in the ledger that may contain a secret.

        It has the job's name, since jobs share keys, and the lowest free number, so that the run
        after an interrupted one chooses the same.
        """
        used_names = {table[:depth] for table in self._tables for depth in (1, 2, 3)}
        numbers: defaultdict[Name, Iterator[int]] = defaultdict(lambda: count(1))
        redacted_names = {}
        for name in sorted(self._ledger_names - used_names):
            if safe_name := self._find_safe_name(name):
                candidates = (
                    (*safe_name[:-1], f"{safe_name[-1]} (redacted {self._job_name} {number})")
                    for number in numbers[safe_name]
                )
                redacted_names[name] = next(n for n in candidates if n not in self._ledger_names)
        return redacted_names

    def _find_safe_name(self, name: Name) -> Name | None:
        """Returns what may be shown of `name`, or None if all of it may."""
        if is_bigquery(name) or _REDACTED_SUFFIX.search(name[-1]):
            return None
        is_table = len(name) == 3
        # A container is judged by a table that it could have.
        table = self._resolve_stored_name(name if is_table else (*name, "a", "b")[:3])
        if table and (table[: len(name)] == name or not _LOGIN_OR_PARAMETER.search(join(name))):
            return None
        if table and is_table:
            return table
        scheme = name[0].partition("://")[0]
        return (f"{scheme}://", NO_SERVER, _UNKNOWN)[: len(name)]

    def _resolve_stored_name(self, name: Name) -> Name | None:
        """Returns None if the name cannot be separated from a password in it."""
        if name in self._tables:
            return name
        if suffix := _REDACTED_SUFFIX.search(name[-1]):
            safe_part = name[-1][: suffix.start()]
            return None if safe_part == _UNKNOWN else (*name[:-1], safe_part)
        scheme, address = _split_stored_name(name)
        was_jdbc = scheme == PLAIN_NAME or scheme.startswith("jdbc:")
        if was_jdbc and (table := self._tables_by_suffix.get(address.strip("/"))):
            return table
        identity = resolve_uri(address if scheme == PLAIN_NAME else f"{scheme}://{address}")
        table = identity and format_table_name(identity)
        if table and scheme == SNOWFLAKE and "%22" in address:  # its letter case was lost
            return self._table_index.find_match(table).unique_name or table
        return table

    @cached_property
    def _table_index(self) -> NameIndex:
        return NameIndex(self._tables)


def _split_stored_name(name: Name) -> tuple[str, str]:
    """Returns the scheme and the address of the URI from which `name` was made."""
    if is_bigquery(name):
        return "bigquery", "/".join(name)
    scheme, _, database = name[0].partition("://")
    if database:
        quoted_parts = (
            f'"{part}"' if scheme == SNOWFLAKE and part != part.upper() else part
            for part in (*database.split("/", 1)[1:], *name[1:])
        )
        return scheme, "/".join((database.partition("/")[0], *quoted_parts))
    if scheme == PLAIN_NAME:
        return scheme, name[2]
    server = "" if name[1] == NO_SERVER else name[1]
    return scheme, server if name[2] == f"{server}/" else f"{server}/{name[2]}"
