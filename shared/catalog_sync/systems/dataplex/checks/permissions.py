"""The permissions that each flow uses, by the role that gives them, and whether we hold them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct

from catalog_sync.errors import DeniedError, NotFoundError, RefusedError
from catalog_sync.model.checks import Answer, failed, passed, untested, warning
from catalog_sync.runtime.google import identity
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.client import Google

PROJECTS_AT_ONCE = 32
CALL_SECONDS = 10  # short, since the command cannot end while a pool's thread waits


class Need(NamedTuple):
    role: str
    permissions: tuple[str, ...]
    doubt: str = ""  # why lacking it on the project may be no fault


def _need(role: str, permissions: str, doubt: str = "") -> Need:
    service = role.partition(".")[0]
    return Need(f"roles/{role}", tuple(f"{service}.{p}" for p in permissions.split()), doubt)


READ_CATALOG = _need(
    "dataplex.catalogViewer",
    "locations.list entryGroups.list entries.list entries.get projects.search",
)
READ_ENTRIES = _need("dataplex.catalogViewer", "entries.get")
READ_BIGQUERY = _need("bigquery.metadataViewer", "datasets.get tables.get tables.list")
READ_POLICY_TAGS = _need(
    "datacatalog.viewer", "taxonomies.get", "Your taxonomies may be in another project."
)
READ_LAKES = _need("dataplex.viewer", "lakes.list zones.list assets.list")
READ_ENTITIES = _need("dataplex.metadataReader", "entities.list entities.get")
KEEP_ASPECT_TYPES = _need(
    "dataplex.catalogEditor",
    "aspectTypes.get aspectTypes.create aspectTypes.update aspectTypes.use projects.search",
)
KEEP_GLOSSARY = _need(
    "dataplex.catalogEditor",
    "glossaries.get glossaries.create glossaryCategories.list glossaryCategories.create "
    "glossaryCategories.update glossaryCategories.delete glossaryTerms.list glossaryTerms.create "
    "glossaryTerms.update glossaryTerms.delete glossaryTerms.use locations.list "
    "entries.get entries.update entryGroups.useOverviewAspect",
)
WRITE_ASPECTS = _need("dataplex.entryOwner", "entries.get entries.update")
WRITE_LINKS = _need(
    "dataplex.entryOwner",
    "entries.link entryLinks.create entryLinks.delete entryGroups.useDefinitionEntryLink",
)
RUN_IMPORTS = _need("dataplex.metadataJobOwner", "metadataJobs.create metadataJobs.get")
IMPORT_ASPECTS = _need("dataplex.entryGroupImporter", "entryGroups.import")
_SLOWER = "Large crawls then fetch entries one by one."
RUN_EXPORTS = RUN_IMPORTS._replace(doubt=_SLOWER)
EXPORT_ENTRIES = _need("dataplex.entryGroupExporter", "entryGroups.export", _SLOWER)
KEEP_PRODUCTS = _need(
    "dataplex.dataProductsEditor",
    "dataProducts.list dataProducts.get dataProducts.create dataProducts.update "
    "dataProducts.delete dataAssets.list dataAssets.create dataAssets.delete",
)
WRITE_OVERVIEWS = _need("dataplex.entryOwner", "entries.get entryGroups.useOverviewAspect")
LINK_TABLES = Need(
    "a custom role with them",
    ("bigquery.tables.getIamPolicy", "bigquery.tables.setIamPolicy"),
    "A grant on the datasets alone does not show here, and is enough.",
)


class _Held(Struct):
    permissions: list[str] = []


def lacking(google: Google, wanted: Sequence[tuple[str, Sequence[Need]]]) -> Iterator[Answer]:
    """For projects, each with what is needed there."""
    connection, caller = google.connection, google.caller("resource_manager")
    signed_in = identity(connection.credentials)
    http = Http(connection.endpoints.resource_manager, caller, CALL_SECONDS, signed_in.headers)
    for answers in in_parallel(lambda its: [*_on_project(http, *its)], wanted, PROJECTS_AT_ONCE):
        yield from answers
    count = len({name for _, needs in wanted for need in needs for name in need.permissions})
    yield passed(f"all {count}, on {', '.join(dict.fromkeys(project for project, _ in wanted))}")


def _on_project(http: Http, project: str, needs: Sequence[Need]) -> Iterator[Answer]:
    path = f"/v3/projects/{quote(project, ':')}:testIamPermissions"
    # One call for each need, since one permission that Google does not know fails a whole call.
    for need in needs:
        try:
            held = http.request("POST", path, _Held, json={"permissions": need.permissions})
        except (DeniedError, NotFoundError) as error:
            fix = "Check the project's id, and that the Cloud Resource Manager API is enabled."
            yield failed(str(error), fix)
            return
        except RefusedError as error:
            yield untested(f"Google does not say whether {need.role} is granted: {error}")
            continue
        if missing := sorted({*need.permissions} - {*held.permissions}):
            cause = f"On {project}, this account lacks {', '.join(missing)}. {need.doubt}".strip()
            yield (warning if need.doubt else failed)(cause, f"Grant {need.role} there.", missing)
