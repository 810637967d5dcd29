"""Finds the catalog entry of an object. A system entry is never made, and rarely named by rule."""

import re
from collections.abc import Iterator

from more_itertools import map_reduce

from catalog_sync.errors import NotFoundError, ServiceError
from catalog_sync.model.annotations import Annotations
from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import NameIndex
from catalog_sync.systems.dataplex.annotating.bigquery_names import BigQueryNames, reject_ambiguous
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.layout import EntryName

_QUALIFIERS = {
    "bigquery": ("bigquery:",),
    "bigtable": ("bigtable:",),
    "cloudsql": ("cloudsql_mysql:",),
    "pubsub": ("pubsub:topic:",),
    "spanner": ("spanner:", "spanner:graph:"),
    "vertexai": ("vertex_ai:dataset:",),
}
_PLAIN_SEGMENT = re.compile(r"[^.:\s`]+")


class Locator:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._bigquery_names = BigQueryNames(site)

    def candidates(self, record: Annotations, remembered: str) -> Iterator[str]:
        """Yields entry names, the surest and cheapest first. Each is tried until one exists.

        Raises ValueError if the record's name matches several objects.
        """
        yield from filter(_is_entry_name, (record.entry, remembered))
        platform, path = record.platform or "bigquery", record.path
        bigquery_path = (path[0].lower(), *path[1:])  # a project id has no upper-case letters
        if platform == "bigquery" and self._bigquery_names.has_dataset(bigquery_path):
            yield from self._bigquery_names.find_entries(bigquery_path)
        else:
            yield from self._search(platform, path)

    def is_missing(self, entry: EntryName) -> bool:
        """Dataplex may deny what does not exist, while BigQuery says so."""
        match entry.id.split("/"):
            case ["bigquery.googleapis.com", _, project, _, dataset, "tables", table]:
                try:
                    self._site.neighbours.table(project, dataset, table)
                except ServiceError as error:
                    return isinstance(error, NotFoundError)
        return False

    def _search(self, platform: str, path: Name) -> Iterator[str]:
        google = self._site.google
        name = ".".join(part if _PLAIN_SEGMENT.fullmatch(part) else f"`{part}`" for part in path)
        for qualified in (qualifier + name for qualifier in _QUALIFIERS[platform]):
            quoted = qualified.replace("\\", "\\\\").replace('"', '\\"')
            request = {
                "name": self._site.home,
                "query": f'fully_qualified_name="{quoted}"',
                "page_size": 100,
            }
            results = google.call(google.catalog.search_entries, request, "searches").results
            entries = map_reduce(
                (result.dataplex_entry for result in results),
                lambda entry: (entry.fully_qualified_name,),
                lambda entry: entry.name,
            )
            for (match,) in reject_ambiguous(path, NameIndex(entries).find_match((qualified,))):
                yield from entries[match,]


def _is_entry_name(name: str) -> bool:
    try:
        return bool(EntryName.parse(name))
    except ValueError:
        return False
