"""The IAM permissions that each call to Google Cloud requires."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

Requirement = tuple[str, str]  # a permission, and the resource name on which it is checked

_METHOD = re.compile(r"([A-Z][a-z]+)(\w+)")
_IRREGULAR_PERMISSIONS = {
    "GetPolicyTag": "datacatalog.taxonomies.get",
    "ListPolicyTags": "datacatalog.taxonomies.get",
    "LookupEntryLinks": "dataplex.entryLinks.get",
    "SearchEntries": "dataplex.projects.search",
}
_SYSTEM_ASPECT_PERMISSIONS = {
    "contacts": "dataplex.entryGroups.useContactsAspect",
    "overview": "dataplex.entryGroups.useOverviewAspect",
}


def list_rpc_requirements(method: str, request: Any) -> Iterator[Requirement]:
    """For a gRPC method, given by its short name."""
    if method == "LookupEntry":
        yield from list_source_requirements(request.entry)
        return
    resource = _get_resource_name(request)
    yield _get_method_permission(method), resource
    match method:
        case "UpdateEntry":
            for key in {*request.entry.aspects, *request.aspect_keys}:
                yield from _list_aspect_requirements(key, resource)
        case "CreateEntryLink":
            if request.entry_link.entry_link_type.endswith("/definition"):
                yield "dataplex.entryGroups.useDefinitionEntryLink", resource
            for reference in request.entry_link.entry_references:
                is_term = "/entryGroups/@dataplex/" in reference.name
                permission = "dataplex.glossaryTerms.use" if is_term else "dataplex.entries.link"
                yield permission, reference.name
        case "CreateMetadataJob":
            job = request.metadata_job
            yield from _list_export_requirements(job.export_spec.scope)
            for group in job.import_spec.scope.entry_groups:
                yield "dataplex.entryGroups.import", group
                yield "dataplex.entries.update", group
            for aspect_type in job.import_spec.scope.aspect_types:
                yield "dataplex.aspectTypes.use", aspect_type
        case "CreateMetadataFeed" | "UpdateMetadataFeed":
            yield from _list_export_requirements(request.metadata_feed.scope)
        case "CreateDataAsset":
            asset = request.data_asset.resource
            collection = "tables" if "/tables/" in asset else "datasets"
            for verb in ("get", "getIamPolicy", "setIamPolicy"):
                yield f"bigquery.{collection}.{verb}", asset


def list_rest_requirements(call: list[str]) -> Iterator[Requirement]:
    """For a REST call, given as its HTTP method and then its path's segments."""
    resource = "/".join(call)
    match call:
        case ["GET", "v3", "projects", _]:
            yield "resourcemanager.projects.get", resource
        case ["GET", "bigquery", "v2", "projects", _, "datasets", _, "tables"]:
            yield "bigquery.tables.list", resource
        case ["GET", "bigquery", "v2", "projects", _, "datasets", _, "tables", _]:
            yield "bigquery.tables.get", resource
        case ["GET", "v1", *_, "metadataJobs", _]:
            yield "dataplex.metadataJobs.get", resource
        case ["POST", "v1", *_, "metadataJobs"]:
            yield "dataplex.metadataJobs.create", resource
        case ["GET", "v1", *_, last] if last == "entryLinks" or last.endswith(":lookupEntryLinks"):
            yield "dataplex.entryLinks.get", resource


def list_source_requirements(entry_name: str) -> Iterator[Requirement]:
    """What lookup and search require in the source system. Only BigQuery's are modelled."""
    if "/entryGroups/@bigquery/" not in entry_name:
        yield "dataplex.entries.get", entry_name
    else:
        yield f"bigquery.{'tables' if '/tables/' in entry_name else 'datasets'}.get", entry_name


@cache
def _get_method_permission(method: str) -> str:
    """Derives `dataplex.glossaryCategories.get` from `GetGlossaryCategory`."""
    if method in _IRREGULAR_PERMISSIONS:
        return _IRREGULAR_PERMISSIONS[method]
    parts = _METHOD.fullmatch(method)
    assert parts
    verb, noun = parts.groups()
    collection = noun if verb == "List" else re.sub(r"y$", "ie", noun) + "s"
    return f"dataplex.{collection[0].lower()}{collection[1:]}.{verb.lower()}"


def _get_resource_name(request: Any) -> str:
    """The request's `name` or `parent`, or for an update the name of the resource in it."""
    name = getattr(request, "name", "") or getattr(request, "parent", "")
    names = (getattr(value, "name", "") for _, value in request.ListFields())
    return name or next(filter(None, names), "")


def _list_aspect_requirements(key: str, entry_name: str) -> Iterator[Requirement]:
    aspect_type = key.partition("@")[0]
    if permission := _SYSTEM_ASPECT_PERMISSIONS.get(aspect_type.rpartition(".")[2]):
        yield permission, entry_name
    yield "dataplex.aspectTypes.use", f"projects/{aspect_type.rsplit('.', 2)[0]}"


def _list_export_requirements(scope: Any) -> Iterator[Requirement]:
    for resource in (*scope.projects, *scope.entry_groups):
        yield "dataplex.entryGroups.export", resource
