"""What Dataplex does not know: project ids, where datasets are, and columns' policy tags."""

import threading
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from msgspec import Struct, field

from catalog_sync.errors import DeniedError, NotFoundError, ServiceError, TransientError
from catalog_sync.systems.dataplex.client import Google


class _Project(Struct, rename="camel"):
    name: str
    project_id: str


class _Reference(Struct, rename="camel"):
    dataset_id: str


class _Dataset(Struct, rename="camel"):
    location: str
    dataset_reference: _Reference


class _Datasets(Struct, rename="camel"):
    kind: str
    datasets: list[_Dataset] = []
    next_page_token: str | None = None
    unreachable: list[str] = []


class _TableReference(Struct, rename="camel"):
    table_id: str


class _Listed(Struct, rename="camel"):
    table_reference: _TableReference
    labels: dict[str, str] = {}


class _Tables(Struct, rename="camel"):
    kind: str
    tables: list[_Listed] = []
    next_page_token: str | None = None


class _PolicyTags(Struct):
    names: tuple[str, ...] = ()


class _Field(Struct, rename="camel"):
    name: str = ""
    fields: list[_Field] = []
    policy_tags: _PolicyTags | None = None


class BigQueryTable(Struct):
    location: str
    labels: dict[str, str] = {}
    schema: _Field = field(default_factory=_Field)

    def policy_tags(self) -> dict[str, tuple[str, ...]]:
        """By each column's dotted path."""

        def walk(fields: list[_Field], prefix: str) -> Iterator[tuple[str, tuple[str, ...]]]:
            for column in fields:
                if column.policy_tags:
                    yield prefix + column.name, column.policy_tags.names
                yield from walk(column.fields, f"{prefix}{column.name}.")

        return dict(walk(self.schema.fields, ""))


class Neighbours:
    def __init__(self, google: Google) -> None:
        self._google = google
        endpoints = google.connection.endpoints
        self._bigquery = google.rest("bigquery", endpoints.bigquery)
        self._projects = google.rest("resource_manager", endpoints.resource_manager)
        self._lock = threading.Lock()
        self._known: dict[str, _Project] = {}
        self._datasets: dict[str, dict[str, str] | None] = {}
        self._taxonomies: dict[str, dict[str, str] | None] = {}

    def project_id(self, project: str) -> str:
        return self._project(project).project_id if project.isdecimal() else project

    def project_number(self, project: str) -> str:
        return project if project.isdecimal() else self._project(project).name.rpartition("/")[2]

    def _project(self, project: str) -> _Project:
        with self._lock:
            if project not in self._known:
                found = self._projects.get(f"/v3/projects/{quote(project)}", _Project)
                for name in (project, found.project_id, found.name.rpartition("/")[2]):
                    self._known[name] = found
            return self._known[project]

    def visible_datasets(self, project: str) -> dict[str, str] | None:
        """Their locations, listed once. None if BigQuery will not say."""
        with self._lock:
            if project not in self._datasets:
                try:
                    self._datasets[project] = self.dataset_locations(project)
                except DeniedError, NotFoundError:
                    self._datasets[project] = None
            return self._datasets[project]

    def dataset_locations(self, project: str) -> dict[str, str]:
        locations: dict[str, str] = {}
        path, token = f"/bigquery/v2/projects/{quote(project)}/datasets", None
        while True:
            # Without `all`, datasets whose names begin with an underscore are left out.
            page = self._bigquery.get(path, _Datasets, all="true", maxResults=1000, pageToken=token)
            if page.unreachable:
                raise TransientError(f"BigQuery could not reach {', '.join(page.unreachable)}.")
            locations |= {d.dataset_reference.dataset_id: d.location.lower() for d in page.datasets}
            if not (token := page.next_page_token):
                return locations

    def table_labels(self, project: str, dataset: str) -> dict[str, dict[str, str]]:
        labels: dict[str, dict[str, str]] = {}
        path = f"/bigquery/v2/projects/{quote(project, '')}/datasets/{quote(dataset, '')}/tables"
        token = None
        while True:
            page = self._bigquery.get(path, _Tables, maxResults=1000, pageToken=token)
            labels |= {table.table_reference.table_id: table.labels for table in page.tables}
            if not (token := page.next_page_token):
                return labels

    def table(self, project: str, dataset: str, table: str) -> BigQueryTable:
        project, dataset, table = (quote(part, safe="") for part in (project, dataset, table))
        return self._bigquery.request(
            "GET",
            f"/bigquery/v2/projects/{project}/datasets/{dataset}/tables/{table}",
            BigQueryTable,
            params={"view": "BASIC"},  # much cheaper, and it lacks only storage statistics
            quota=self._google.quota("bigquery_reads_per_second", ""),
        )

    def policy_tag_names(self, tags: tuple[str, ...]) -> str | None:
        """None if a name cannot be read, so that what was written before stays."""
        names = []
        for tag in tags:
            taxonomy, _, tag_id = tag.rpartition("/policyTags/")
            if (known := self._taxonomy(taxonomy)) is None:
                return None
            if tag_id not in known:
                message = "A column has a policy tag that its taxonomy does not list."
                self._google.tally.notice("policy-tag-unknown", message, tag)
                return None
            names.append(known[tag_id])
        return ";".join(sorted(names))

    def _taxonomy(self, name: str) -> dict[str, str] | None:
        with self._lock:
            if name not in self._taxonomies:
                try:
                    tags = self._policy_tags(name)
                    self._taxonomies[name] = {
                        t.name.rpartition("/")[2]: t.display_name for t in tags
                    }
                except ServiceError as error:
                    self._taxonomies[name] = None
                    message = f"Policy tag names are left as they are: {error}"
                    self._google.tally.problem("policy-tags-unreadable", message, name)
            return self._taxonomies[name]

    def _policy_tags(self, taxonomy: str) -> Iterator[Any]:
        # Imported here: it adds half a second to the start of jobs that mostly never need it.
        from google.cloud.datacatalog_v1 import PolicyTagManagerClient

        google = self._google
        client = google.client(PolicyTagManagerClient, google.connection.endpoints.policy_tags)
        request = {"parent": taxonomy, "page_size": 1000}
        for page in google.pages(
            client.list_policy_tags, request, caller=google.caller("policy_tags")
        ):
            yield from page.policy_tags
