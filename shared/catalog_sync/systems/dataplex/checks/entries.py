"""Tests what Google does not document about catalog entries, on one BigQuery dataset."""

import uuid
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from google.cloud.dataplex_v1 import EntryView
from msgspec import Struct

from catalog_sync.errors import DeniedError, NotFoundError, RefusedError
from catalog_sync.model.checks import Answer, Probe, failed, passed, untested, warning
from catalog_sync.systems.dataplex.annotating.links import DEFINITION
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.layout import EntryName, bigquery_entry, is_group_entry
from catalog_sync.systems.dataplex.neighbours import Neighbours

Ask = Callable[[EntryName], Answer]


class _Links(Struct, rename="camel"):
    entry_links: list[object] = []


class Entries:
    """Each test takes the entry of the sampled dataset."""

    def __init__(
        self, google: Google, neighbours: Neighbours, projects: Callable[[], Iterable[str]]
    ) -> None:
        self._google = google
        self._neighbours = neighbours
        self._projects = projects

    def probe(self, name: str, ask: Ask) -> Probe:
        nothing = untested("BigQuery shows no dataset to try it on.")
        return Probe(
            name, lambda: ask(self._dataset) if self._dataset else nothing, is_assumption=True
        )

    def names(self, dataset: EntryName) -> Answer:
        try:
            self._get(str(dataset))
        except (NotFoundError, DeniedError) as error:
            return failed(
                f"a dataset's entry cannot be read under the name that BigQuery implies: {error}",
                "Check the permissions above, and that the Dataplex API is enabled there.",
            )
        return passed("an entry's name follows from its name and location in BigQuery")

    def absence(self, dataset: EntryName) -> Answer:
        try:
            self._get(f"{dataset}/tables/catalog_sync_{uuid.uuid4().hex}")
        except NotFoundError:
            return passed("an entry that does not exist answers NOT_FOUND")
        except DeniedError:
            return warning(
                "an entry that does not exist answers PERMISSION_DENIED, so a table that is gone "
                "looks like one that is forbidden. Runs need more reads to tell, or report it."
            )
        return failed("an entry that cannot exist was given.", "Check `endpoints.dataplex`.")

    def versions(self, dataset: EntryName) -> Answer:
        if not (listed := self._listed(dataset)):
            return untested("the catalog lists no BigQuery entry there.")
        if listed[0].HasField("update_time") and (
            listed[0].update_time == self._get(listed[0].name).update_time
        ):
            return passed("a list gives each entry's update time. No read shows when it moves")
        return warning(
            "a list does not give an entry's own update time, so a change may go unseen until "
            "`reread_after`.",
            "Set the source's `reread_after` to 0s.",
        )

    def schemas(self, dataset: EntryName) -> Answer:
        table = next((e.name for e in self._listed(dataset) if "/tables/" in e.name), None)
        if not table:
            return untested("the first entries of the catalog hold no table.")
        if Aspects(self._google, table, set()).columns() is None:
            return warning("this table has no schema aspect, so it gets no columns.", "", [table])
        return passed("a table's columns are in its schema aspect")

    def search(self, dataset: EntryName) -> Answer:
        google, project = self._google, f"projects/{dataset.project}"
        request = {"name": f"{project}/locations/global", "scope": project, "page_size": 100}
        request["query"] = f"projectid:{dataset.project}"
        results = google.call(google.catalog.search_entries, request, "searches").results
        if any(not is_group_entry(result.dataplex_entry.entry_type) for result in results):
            return passed("search finds the project's entries")
        return warning(
            "search finds none of the project's entries. Outside BigQuery, a new location waits "
            "for the weekly sweep, and an entry to annotate may not be found.",
            "Check that this account may view metadata in each service.",
        )

    def link_listing(self, dataset: EntryName) -> Answer:
        rest = self._google.rest("dataplex", self._google.connection.endpoints.dataplex_rest)
        number = self._neighbours.project_number(dataset.project)
        path = f"/v1/{dataset._replace(project=number).group_name}/entryLinks"
        try:
            rest.get(path, _Links, pageSize=1, filter=f'entry_link_type="{DEFINITION}"')
        except (NotFoundError, DeniedError, RefusedError) as error:
            return warning(
                f"links cannot be listed over REST ({error}). Runs look them up for each entry, "
                "which gives the same result, at the pace of the quota `link_reads`."
            )
        return passed("an entry group's links can be listed over REST")

    @cached_property
    def _dataset(self) -> EntryName | None:
        for project in map(self._neighbours.project_id, self._projects()):
            for name, location in (self._neighbours.visible_datasets(project) or {}).items():
                if not name.startswith("_"):  # a hidden dataset may have no entry
                    return bigquery_entry(project, location, name)
        return None

    def _get(self, name: str) -> Any:
        request = {"name": name, "view": EntryView.BASIC}
        return self._google.call(self._google.catalog.get_entry, request, "entry_reads")

    def _listed(self, dataset: EntryName) -> list[Any]:
        google, request = self._google, {"parent": dataset.group_name, "page_size": 100}
        entries = google.call(google.catalog.list_entries, request, "entry_reads").entries
        return [entry for entry in entries if not is_group_entry(entry.entry_type)]
