"""BigQuery's datasets.list, tables.list and tables.get."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import grpc

from catalog_sandbox.google.calls import Paging
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.locations import MULTI_REGIONS
from catalog_sandbox.google.policy_tags import policy_tag_name
from catalog_sandbox.google.quotas import SlidingWindows
from catalog_sandbox.google.rest import JsonApi, allow_only
from catalog_sandbox.google.section import Column, Dataset, Project, Table
from catalog_sandbox.rpc import RpcError, invalid, unimplemented
from catalog_sandbox.wire import Request, Response

_PAGES = Paging(default=50, maximum=1000)
_PER_SECOND = 100


class BigQuery(JsonApi):
    def __init__(self, estate: Estate, *, rate_limited: bool) -> None:
        self._estate = estate
        self._rate_limited = rate_limited
        self._windows = SlidingWindows()

    def respond(self, request: Request, call: list[str], parameters: dict[str, str]) -> Response:
        method = len(call)  # each method's path has its own length
        if self._rate_limited and not self._windows.admit(method, limit=_PER_SECOND, seconds=1):
            return _rate_limit_exceeded()
        return super().respond(request, call, parameters)

    def answer(self, call: list[str], parameters: Mapping[str, str]) -> dict[str, Any]:
        if call[:4] == ["GET", "bigquery", "v2", "projects"]:
            match call[4:]:
                case [project, "datasets"]:
                    return self._list_datasets(project, parameters)
                case [project, "datasets", dataset_id, "tables"]:
                    return self._list_tables(project, dataset_id, parameters)
                case [project, "datasets", dataset_id, "tables", table_id]:
                    # No view leaves out the schema, and storage statistics are never served.
                    allow_only(parameters, "view")
                    return self._get_table(project, dataset_id, table_id)
        raise unimplemented("this call; /bigquery/v2 has datasets.list, tables.list and tables.get")

    def _list_datasets(self, id_or_number: str, parameters: Mapping[str, str]) -> dict[str, Any]:
        allow_only(parameters, "all", "maxResults", "pageToken")
        project_id, project = self._project(id_or_number)
        with_hidden = parameters.get("all", "false").lower()
        size = parameters.get("maxResults", "0")
        if with_hidden not in ("true", "false") or not size.isdecimal():
            raise invalid("Invalid value: `all` takes true or false, and `maxResults` a number.")
        unreachable = self._estate.switches.unreachable_locations
        page, token = _PAGES.page(
            sorted(
                name for name, its in project.datasets.items() if its.location not in unreachable
            ),
            str,
            size=int(size),
            token=parameters.get("pageToken", ""),
            query=f"{project_id} {with_hidden}",
            keep=lambda dataset_id: with_hidden == "true" or not dataset_id.startswith("_"),
        )
        datasets = [
            _present(
                kind="bigquery#dataset",
                id=f"{project_id}:{dataset_id}",
                datasetReference={"datasetId": dataset_id, "projectId": project_id},
                labels=project.datasets[dataset_id].labels,
                location=_location(project.datasets[dataset_id]),
            )
            for dataset_id in page
        ]
        return _present(
            kind="bigquery#datasetList",
            nextPageToken=token,
            datasets=datasets,
            unreachable=unreachable,
        )

    def _list_tables(
        self, id_or_number: str, dataset_id: str, parameters: Mapping[str, str]
    ) -> dict[str, Any]:
        allow_only(parameters, "maxResults", "pageToken")
        project_id, project = self._project(id_or_number)
        tables = _dataset(project_id, project, dataset_id).all_tables
        size = parameters.get("maxResults", "0")
        if not size.isdecimal():
            raise invalid("Invalid value: `maxResults` takes a number.")
        token, query = parameters.get("pageToken", ""), f"{project_id} {dataset_id}"
        page, token = _PAGES.page(sorted(tables), str, size=int(size), token=token, query=query)
        rows = [_table_row(project_id, dataset_id, table_id, tables[table_id]) for table_id in page]
        listing = _present(kind="bigquery#tableList", nextPageToken=token, tables=rows)
        return {**listing, "totalItems": len(tables)}

    def _get_table(self, id_or_number: str, dataset_id: str, table_id: str) -> dict[str, Any]:
        project_id, project = self._project(id_or_number)
        dataset = _dataset(project_id, project, dataset_id)
        if table_id not in dataset.all_tables:
            raise _missing(f"Table {project_id}:{dataset_id}.{table_id}")
        table = dataset.all_tables[table_id]
        tag_name = partial(policy_tag_name, project_id, project)
        return _present(
            **_table_row(project_id, dataset_id, table_id, table),
            description=table.description,
            schema=_present(fields=[_field(column, tag_name) for column in table.columns]),
            location=_location(dataset),
        )

    def _project(self, id_or_number: str) -> tuple[str, Project]:
        contents = self._estate.contents
        project_id = contents.project(id_or_number).id
        return project_id, contents.section.projects[project_id]


def _dataset(project_id: str, project: Project, dataset_id: str) -> Dataset:
    if dataset_id not in project.datasets:
        raise _missing(f"Dataset {project_id}:{dataset_id}")
    return project.datasets[dataset_id]


def _table_row(project_id: str, dataset_id: str, table_id: str, table: Table) -> dict[str, Any]:
    return _present(
        kind="bigquery#table",
        id=f"{project_id}:{dataset_id}.{table_id}",
        tableReference={"projectId": project_id, "datasetId": dataset_id, "tableId": table_id},
        type=table.type,
        labels=table.labels,
    )


def _field(column: Column, tag_name: Callable[[str], str]) -> dict[str, Any]:
    return _present(
        name=column.name,
        type=column.type,
        mode=column.mode,
        description=column.description,
        fields=[_field(nested, tag_name) for nested in column.fields],
        policyTags=_present(names=[tag_name(reference) for reference in column.policy_tags]),
    )


def _present(**members: Any) -> dict[str, Any]:
    """BigQuery leaves out what is empty, even the list in an empty listing."""
    return {name: value for name, value in members.items() if value}


def _location(dataset: Dataset) -> str:
    return dataset.location.upper() if dataset.location in MULTI_REGIONS else dataset.location


def _missing(what: str) -> RpcError:
    return RpcError(grpc.StatusCode.NOT_FOUND, f"Not found: {what}")


def _rate_limit_exceeded() -> Response:
    """A 403, not a 429: only its reason tells it from a missing permission."""
    message = "Exceeded rate limits: too many api requests per user per method for this user_method"
    cause = {"message": message, "domain": "usageLimits", "reason": "rateLimitExceeded"}
    error = {"code": 403, "message": message, "errors": [cause], "status": "PERMISSION_DENIED"}
    return Response.json({"error": error}, 403)
