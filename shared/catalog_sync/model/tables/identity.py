"""The identity of a table, and the lookup of its real name from any spelling."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from catalog_sync.model.names import Name

# A BigQuery date shard ends in YYYYMMDD. A wildcard or `yyyymmdd` stands for all shards of a table.
_DATE_SUFFIX = re.compile(r"(?<!\d)(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\Z")
_WILDCARD_SUFFIX = re.compile(r"(?:\*|yyyymmdd)\Z", re.IGNORECASE)


class TableIdentity(NamedTuple):
    """The parts that identify a table. It never contains a credential."""

    platform: str  # in lower case, such as "bigquery" or "postgres"
    server: str  # a host, account or platform instance; empty if the spelling names none
    path: Name  # such as (database, schema, table)


class NameMatch(NamedTuple):
    """The known names that a spelling can stand for."""

    names: tuple[Name, ...] = ()  # several without ambiguity are the date shards of one table
    is_ambiguous: bool = False

    @property
    def unique_name(self) -> Name | None:
        """The only matching name, or None if there are none or several."""
        return self.names[0] if len(self.names) == 1 else None


def get_shard_prefix(table: str) -> str | None:
    """Returns "events_" for "events_20260102", "events_*" or "events_yyyymmdd", else None."""
    suffix = _DATE_SUFFIX.search(table) or _WILDCARD_SUFFIX.search(table)
    return table[: suffix.start()] if suffix else None


class NameIndex:
    """Finds the real name for a spelling: exactly, else in any letter case, else as a date shard.

    Date shards are matched only with `has_shards`, which suits BigQuery alone. A known name that
    stands for all shards of a table must end in `*`. One shard matches such a name, but never
    another shard or the table without a suffix. A spelling without a date matches all shards.
    """

    def __init__(self, names: Iterable[Name], *, has_shards: bool = False) -> None:
        self._names = set(names)
        self._by_folded_name: defaultdict[Name, list[Name]] = defaultdict(list)
        self._by_shard_key: defaultdict[Name, list[Name]] = defaultdict(list)
        for name in sorted(self._names):
            self._by_folded_name[_fold_case(name)].append(name)
            if has_shards and get_shard_prefix(name[-1]) is not None:
                self._by_shard_key[_get_shard_key(name)].append(name)

    def find_match(self, spelling: Name) -> NameMatch:
        if spelling in self._names:
            return NameMatch((spelling,))
        if names := self._by_folded_name.get(_fold_case(spelling)):
            return NameMatch(tuple(names), is_ambiguous=len(names) > 1)
        return self._find_shards(spelling) if self._by_shard_key else NameMatch()

    def _find_shards(self, spelling: Name) -> NameMatch:
        shards = self._by_shard_key.get(_get_shard_key(spelling), [])
        if _DATE_SUFFIX.search(spelling[-1]):
            prefix = _fold_case(_remove_shard_suffix(spelling))
            shards = [
                name
                for name in shards
                if name[-1].endswith("*") and _fold_case(_remove_shard_suffix(name)) == prefix
            ]
        if not spelling[-1].lower().endswith("yyyymmdd"):  # DataHub adds an underscore before it
            same_prefix = [n for n in shards if n[-1] == f"{get_shard_prefix(spelling[-1])}*"]
            shards = [n for n in same_prefix if n[:-1] == spelling[:-1]] or shards
        return NameMatch(tuple(shards), len(set(map(_remove_shard_suffix, shards))) > 1)


def _fold_case(name: Name) -> Name:
    return tuple(part.lower() for part in name)


def _remove_shard_suffix(name: Name) -> Name:
    prefix = get_shard_prefix(name[-1])
    return name if prefix is None else (*name[:-1], prefix)


def _get_shard_key(name: Name) -> Name:
    """Follows DataHub, which drops the underscore and names a bare date after its dataset."""
    *parents, prefix = _fold_case(_remove_shard_suffix(name))
    return (*parents, prefix.removesuffix("_") or (parents[-1] if parents else ""))
