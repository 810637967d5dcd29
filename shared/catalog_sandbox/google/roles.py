"""The permissions of the IAM roles that catalog-sync asks for, as far as the sandbox uses them."""

from typing import Annotated

from pydantic import AfterValidator

from catalog_sandbox.shapes import unknown

_READ = "get list"
_EDIT = "get list create update delete"
_PROJECT_READER = {"resourcemanager.projects": "get"}
_CATALOG_SEARCHER = {**_PROJECT_READER, "dataplex.projects": "search"}
_GROUP_USER = "useContactsAspect useDefinitionEntryLink useOverviewAspect"
_GLOSSARY_RESOURCES = ("dataplex.glossaries", "dataplex.glossaryCategories")

_VERBS_BY_ROLE: dict[str, dict[str, str]] = {
    "bigquery.metadataViewer": {
        **_CATALOG_SEARCHER,
        "bigquery.datasets": "get getIamPolicy",
        "bigquery.tables": "get getIamPolicy list",
    },
    "datacatalog.viewer": {**_PROJECT_READER, "datacatalog.taxonomies": _READ},
    "dataplex.catalogEditor": {
        **_CATALOG_SEARCHER,
        **dict.fromkeys(_GLOSSARY_RESOURCES, _EDIT),
        "dataplex.aspectTypes": f"{_EDIT} use",
        "dataplex.entries": f"{_EDIT} link",
        "dataplex.entryGroups": f"{_EDIT} {_GROUP_USER}",
        "dataplex.entryLinks": "get create delete",
        "dataplex.glossaryTerms": f"{_EDIT} use",
        "dataplex.locations": _READ,
        "dataplex.operations": "get",
    },
    "dataplex.catalogViewer": {
        **_CATALOG_SEARCHER,
        **dict.fromkeys(_GLOSSARY_RESOURCES, _READ),
        "dataplex.aspectTypes": _READ,
        "dataplex.entries": _READ,
        "dataplex.entryGroups": _READ,
        "dataplex.entryLinks": "get",
        "dataplex.glossaryTerms": _READ,
        "dataplex.locations": _READ,
    },
    "dataplex.dataProductsEditor": {
        **_PROJECT_READER,
        "dataplex.dataAssets": _EDIT,
        "dataplex.dataProducts": _EDIT,
        "dataplex.operations": "get",
    },
    "dataplex.entryGroupExporter": {**_PROJECT_READER, "dataplex.entryGroups": "get export"},
    "dataplex.entryGroupImporter": {**_PROJECT_READER, "dataplex.entryGroups": "get import"},
    "dataplex.entryOwner": {
        **_CATALOG_SEARCHER,
        "dataplex.aspectTypes": f"{_READ} use",
        "dataplex.entries": f"{_EDIT} link",
        "dataplex.entryGroups": f"get {_GROUP_USER}",
        "dataplex.entryLinks": "get create delete",
    },
    "dataplex.metadataFeedOwner": {
        **_PROJECT_READER,
        "dataplex.metadataFeeds": _EDIT,
        "dataplex.operations": "get",
    },
    "dataplex.metadataJobOwner": {
        **_PROJECT_READER,
        "dataplex.metadataJobs": f"{_READ} create cancel",
        "dataplex.operations": "get",
    },
    "dataplex.metadataReader": {
        **_PROJECT_READER,
        **dict.fromkeys(("dataplex.assets", "dataplex.entities", "dataplex.zones"), _READ),
    },
    "dataplex.viewer": {
        **dict.fromkeys(("dataplex.assets", "dataplex.lakes", "dataplex.zones"), _READ),
        "dataplex.operations": _READ,
    },
    # The custom role that Terraform defines for data products.
    "table_linker": {"bigquery.tables": "get getIamPolicy setIamPolicy"},
}

PERMISSIONS_BY_ROLE = {
    role: frozenset(
        f"{resource}.{verb}" for resource, verbs in resources.items() for verb in verbs.split()
    )
    for role, resources in _VERBS_BY_ROLE.items()
}


def _check_role(role: str) -> str:
    if (name := role.removeprefix("roles/")) not in PERMISSIONS_BY_ROLE:
        raise ValueError(unknown("role", name, PERMISSIONS_BY_ROLE))
    return name


Role = Annotated[str, AfterValidator(_check_role)]
