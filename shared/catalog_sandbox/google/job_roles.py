"""Derives from a config the roles that docs/permissions.md asks for its jobs."""

from collections.abc import Iterator, Mapping
from typing import Any

from catalog_sandbox.google.bucket_grants import (
    LEGACY_BUCKET_READER,
    OBJECT_USER,
    OBJECT_VIEWER,
    BucketGrant,
)
from catalog_sandbox.google.section import Section

RoleBinding = tuple[str, str]  # a role, and the id or number of the project that it is granted on


class JobRoles:
    """The sandbox does not validate a config, so malformed parts simply ask for no role."""

    def __init__(self, config: Mapping[str, Any], section: Section) -> None:
        self._config = config
        self._section = section
        # Jobs that annotate or link tables do not name their projects, so all count as `data`.
        self._data_projects = [*section.projects]

    def list_bindings(self) -> Iterator[RoleBinding]:
        for job, endpoint in self._list_endpoints():
            for projects, roles in self._list_grants(job, endpoint):
                yield from ((role, project) for role in roles for project in projects)

    def list_bucket_grants(self) -> Iterator[BucketGrant]:
        for _, endpoint in self._list_endpoints():
            bucket = str(self._get_connection(endpoint).get("bucket"))
            bucket = bucket.removeprefix("gs://").strip("/")
            match endpoint.get("type"):
                case "dataplex-catalog":
                    yield BucketGrant(OBJECT_USER, bucket, "catalog-sync/exports/")
                    yield BucketGrant(LEGACY_BUCKET_READER, bucket)
                case "dataplex":
                    yield BucketGrant(OBJECT_USER, bucket, "catalog-sync/imports/")
                case "cortex":  # its config may name a manifest directory in any bucket
                    for project in self._section.projects.values():
                        yield from (BucketGrant(OBJECT_VIEWER, name) for name in project.buckets)

    def _list_endpoints(self) -> Iterator[tuple[Any, Mapping[str, Any]]]:
        for job in _get_mapping(self._config, "jobs").values():
            yield from ((job, _get_mapping(job, side)) for side in ("source", "target"))

    def _get_connection(self, endpoint: Mapping[str, Any]) -> Mapping[str, Any]:
        connections = _get_mapping(self._config, "connections")
        return _get_mapping(connections, str(endpoint.get("connection", "dataplex")))

    def _list_grants(
        self, job: Any, endpoint: Mapping[str, Any]
    ) -> Iterator[tuple[list[str], list[str]]]:
        """Pairs of projects and the roles that one source or target needs on each of them."""
        connection, data = self._get_connection(endpoint), self._data_projects
        cloud_project = _get_names(_get_mapping(self._config, "cloud"), "project")
        home = _get_names(connection, "project") or cloud_project or data[:1]
        projects = _get_names(endpoint, "projects") or home
        has_bucket, mapped = bool(connection.get("bucket")), _get_mapped_kinds(job)
        match endpoint.get("type"):
            case "dataplex-catalog":
                yield projects, ["dataplex.catalogViewer", "bigquery.metadataViewer"]
                if "policy_tags" in mapped:
                    yield projects, ["datacatalog.viewer"]
                if has_bucket:
                    yield home, ["dataplex.metadataJobOwner"]
                if has_bucket or cloud_project:  # with `cloud`, this caller also runs `feed`
                    yield projects, ["dataplex.entryGroupExporter"]
                yield cloud_project, ["dataplex.metadataFeedOwner"]
            case "dataplex-lakes":
                yield projects, ["dataplex.viewer", "dataplex.metadataReader"]
                others = self._list_other_projects_in_lakes(projects)
                yield others, ["bigquery.metadataViewer"]
                if mapped & {"label", "aspect", "policy_tags"}:
                    yield projects, ["bigquery.metadataViewer"]
                if "aspect" in mapped:
                    yield projects + others, ["dataplex.catalogViewer"]
                if "policy_tags" in mapped:
                    yield projects + others, ["datacatalog.viewer"]
            case "airflow":
                yield data, ["bigquery.metadataViewer", "dataplex.catalogViewer"]
            case "dataplex":
                yield home, ["dataplex.catalogEditor"]
                yield data, ["dataplex.entryOwner", "bigquery.metadataViewer"]
                if has_bucket:
                    yield home, ["dataplex.metadataJobOwner"]
                    yield data, ["dataplex.entryGroupImporter"]
            case "data-products":
                yield data, ["bigquery.metadataViewer", "table_linker"]
                product_projects = _get_names(endpoint, "project") or data
                yield product_projects, ["dataplex.dataProductsEditor", "dataplex.entryOwner"]

    def _list_other_projects_in_lakes(self, projects: list[str]) -> list[str]:
        return [
            dataset.rpartition(".")[0]
            for project_id, project in self._section.projects.items()
            if project_id in projects or project.number in projects
            for lake in project.lakes.values()
            for zone in lake.zones.values()
            for dataset in zone.datasets
            if dataset.rpartition(".")[0] not in ("", project_id)
        ]


def _get_mapped_kinds(job: Any) -> set[str]:
    """The first parts, such as `label`, of the properties mapped for tables and columns."""
    target = _get_mapping(job, "target")
    if isinstance(target.get("properties"), str):  # pasted JSON or a file, which is not parsed here
        return {"label", "aspect", "policy_tags"}
    properties = _get_mapping(target, "properties")
    return {
        str(name).partition(".")[0]
        for block in properties
        if str(block).lower() in ("tables", "columns")
        for name in _get_mapping(properties, block)
    }


def _get_mapping(parent: Any, key: str) -> Mapping[str, Any]:
    value = parent.get(key) if isinstance(parent, Mapping) else None
    return value if isinstance(value, Mapping) else {}


def _get_names(parent: Mapping[str, Any], key: str) -> list[str]:
    value = parent.get(key) or []
    return [str(name).lower() for name in (value if isinstance(value, list) else [value])]
