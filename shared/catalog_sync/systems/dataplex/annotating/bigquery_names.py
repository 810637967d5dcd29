"""Resolves any spelling of a BigQuery dataset or table to the name of its catalog entry."""

import threading
from collections import defaultdict
from collections.abc import Iterator

from more_itertools import map_reduce

from catalog_sync.errors import NotFoundError, QuotaError, ServiceError
from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import NameIndex, NameMatch, get_shard_prefix
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.layout import ALL_SHARDS, DATE_SHARDS, bigquery_entry

_MAX_NAMES_IN_MESSAGE = 5
type _DatasetKey = tuple[str, str]  # the project, and the dataset in lower case


def reject_ambiguous(spelling: Name, match: NameMatch) -> tuple[Name, ...]:
    """Returns the matching names, or raises ValueError if they belong to several objects."""
    if match.is_ambiguous:
        # All shards of one table are shown as their wildcard name.
        wildcards = {name for name in match.names if name[-1].endswith(ALL_SHARDS)}
        shown = sorted(wildcards if len(wildcards) > 1 else match.names)[:_MAX_NAMES_IN_MESSAGE]
        raise ValueError(
            f"'{'.'.join(spelling)}' could be any of '{', '.join(map('.'.join, shown))}'. "
            "Have the source keep the exact name, or exclude it."
        )
    return match.names


class BigQueryNames:
    """Lists a dataset's tables at most once, and only after an exact name was not found."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._datasets: dict[str, dict[str, list[str]]] = {}  # by project, then lower-case name
        # A failure is cached too, so that it is not repeated for each table.
        self._indexes: dict[_DatasetKey, NameIndex | ServiceError] = {}
        self._locks: defaultdict[_DatasetKey, threading.Lock] = defaultdict(threading.Lock)

    def has_dataset(self, path: Name) -> bool:
        """Whether `path` is a dataset or table whose dataset BigQuery lists, in any letter case."""
        return len(path) in (2, 3) and bool(self._find_datasets(_get_dataset_key(path)))

    def find_entries(self, path: Name) -> Iterator[str]:
        """Yields the entry names to try in turn. Raises ValueError if several objects match."""
        key = _get_dataset_key(path)
        project, datasets = key[0], self._find_datasets(key)
        if len(path) == 2:
            match = NameIndex((name,) for name in datasets).find_match(path[1:])
            yield self._get_entry_name(project, reject_ambiguous(path, match)[0])
            return
        may_be_exact = path[1] in datasets and not path[2].endswith(ALL_SHARDS)
        exact_entries = [self._get_entry_name(project, path[1:])] if may_be_exact else []
        if not isinstance(self._indexes.get(key), NameIndex):
            yield from exact_entries
        yield from self._find_table_entries(path, self._get_index(key))
        yield from exact_entries  # the table may be newer than the listing

    def _find_table_entries(self, path: Name, index: NameIndex) -> Iterator[str]:
        names = reject_ambiguous(path, index.find_match(path[1:]))
        if not names:
            return
        tables = [name for name in names if not name[1].endswith(ALL_SHARDS)]
        if len(names) == len(tables) == 1:
            yield self._get_entry_name(path[0], tables[0])
        dataset, table = names[0]
        if (prefix := get_shard_prefix(table)) is None:
            return
        yield self._get_entry_name(path[0], (dataset, prefix + DATE_SHARDS))
        if not tables:
            return
        # The catalog has no entry for the shards as a whole, so each may have its own.
        latest_entry = self._get_entry_name(path[0], max(tables))
        if len(tables) == 1:
            yield latest_entry
        elif not self._site.waiter.get_entry_error(latest_entry):
            raise ValueError(
                f"'{'.'.join(path)}' stands for several date shards, and Dataplex has a separate "
                "entry for each. Annotate single shards in the source, or exclude it."
            )

    def _get_entry_name(self, project: str, name: Name) -> str:
        return str(bigquery_entry(project, self._get_locations(project)[name[0]], *name))

    def _get_locations(self, project: str) -> dict[str, str]:
        return self._site.neighbours.visible_datasets(project) or {}

    def _find_datasets(self, key: _DatasetKey) -> list[str]:
        project, dataset = key
        if project not in self._datasets:
            self._datasets[project] = map_reduce(self._get_locations(project), str.lower)
        return self._datasets[project].get(dataset, [])

    def _get_index(self, key: _DatasetKey) -> NameIndex:
        with self._locks[key]:
            if key not in self._indexes:
                try:
                    self._indexes[key] = NameIndex(self._list_tables(key), has_shards=True)
                except QuotaError:
                    raise
                except ServiceError as error:
                    self._indexes[key] = error
        if isinstance(index := self._indexes[key], ServiceError):
            raise index.with_traceback(None)
        return index

    def _list_tables(self, key: _DatasetKey) -> Iterator[Name]:
        """Yields each table, and for a date shard also the wildcard name of all its shards."""
        for dataset in self._find_datasets(key):
            try:
                tables = self._site.neighbours.table_labels(key[0], dataset)
            except NotFoundError:  # the dataset was dropped after it was listed
                continue
            for table in tables:
                yield dataset, table
                if (prefix := get_shard_prefix(table)) is not None:
                    yield dataset, prefix + ALL_SHARDS


def _get_dataset_key(path: Name) -> _DatasetKey:
    return path[0], path[1].lower()
