"""What `check` asks of Google Cloud, for each source and target that is there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from google.cloud.dataplex_v1 import DataplexServiceClient

from catalog_sync.config.load import Job
from catalog_sync.config.schema import Endpoint
from catalog_sync.config.validation import suggest
from catalog_sync.errors import ConfigError, DeniedError, NotFoundError, RefusedError, ServiceError
from catalog_sync.model.adapters import Listing
from catalog_sync.model.checks import (
    SLOW,
    Answer,
    Probe,
    Stops,
    assumption,
    counted,
    failed,
    passed,
    sign_in,
    untested,
    warning,
)
from catalog_sync.model.items import Item
from catalog_sync.model.names import parse
from catalog_sync.model.products import Product, ProductTable
from catalog_sync.model.resources import Owner
from catalog_sync.runtime.google import identity
from catalog_sync.runtime.services import Services
from catalog_sync.systems.dataplex.annotating.target import DataplexTarget
from catalog_sync.systems.dataplex.checks import permissions as needs
from catalog_sync.systems.dataplex.checks.bucket import check_import_bucket
from catalog_sync.systems.dataplex.checks.entries import Entries
from catalog_sync.systems.dataplex.checks.permissions import Need
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.locations import every_location, list_synced_groups
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.products.files import Place
from catalog_sync.systems.dataplex.products.modules import Module, find_modules
from catalog_sync.systems.dataplex.products.service import Service
from catalog_sync.systems.dataplex.products.source import CortexSource
from catalog_sync.systems.dataplex.settings import (
    CortexSettings,
    DataplexConnection,
    DataplexTargetSettings,
    InventorySettings,
    ProductsSettings,
)

Projects = Callable[[], Sequence[str]]


def catalog(
    job: Job, settings: InventorySettings, connection: DataplexConnection, services: Services
) -> list[Probe]:
    google = Google(connection, services)
    projects = _projects(google, settings)
    entries = Entries(google, Neighbours(google), projects)
    wanted = [needs.READ_CATALOG, needs.READ_BIGQUERY]
    wanted += [needs.READ_POLICY_TAGS] * (("columns", "policy_tags") in job.target.details())
    wanted += [needs.EXPORT_ENTRIES] * bool(connection.bucket)

    def by_project() -> Iterator[tuple[str, list[Need]]]:
        yield from ((project, wanted) for project in projects())
        if connection.bucket:
            yield google.project, [needs.RUN_EXPORTS]

    return [
        _sign_in(connection),
        _permissions(google, by_project),
        _api(projects, partial(_check_locations, job, google, settings.locations or [])),
        entries.probe("Entry names", entries.names),
        entries.probe("Missing entries", entries.absence),
        entries.probe("Update times", entries.versions),
        entries.probe("Schemas", entries.schemas),
        entries.probe("Search", entries.search),
    ]


def lakes(
    job: Job, settings: InventorySettings, connection: DataplexConnection, services: Services
) -> list[Probe]:
    google = Google(connection, services)
    projects = _projects(google, settings)
    mapped = {
        name.partition(".")[0]
        for block, name in job.target.details()
        if block in ("tables", "columns")
    }
    wanted = [needs.READ_LAKES, needs.READ_ENTITIES]
    wanted += [needs.READ_BIGQUERY] * bool(mapped & {"label", "aspect", "policy_tags"})
    wanted += [needs.READ_ENTRIES] * ("aspect" in mapped)
    wanted += [needs.READ_POLICY_TAGS] * ("policy_tags" in mapped)

    def list_lakes(project: str, location: str) -> list[object]:
        client = google.client(DataplexServiceClient, connection.endpoints.dataplex)
        request = {"parent": f"projects/{project}/locations/{location}", "page_size": 1000}
        pages = google.pages(client.list_lakes, request, "lake_reads")
        return [lake for page in pages for lake in page.lakes]

    def count_lakes() -> Iterator[Answer]:
        for project in projects():
            found = []
            for location in settings.locations or "-":
                try:
                    found += list_lakes(project, location)
                except (DeniedError, NotFoundError, RefusedError) as error:
                    yield failed(str(error), "Check `projects` and `locations`.")
            if not found:
                yield warning(f"{project} shows no lake.", "Check `projects` and `locations`.")
            yield passed(f"{counted(len(found), 'lake')} in {project}")

    def check_api(project: str) -> None:
        list_lakes(project, "-")  # the roles of a lakes job do not permit ListLocations

    return [
        _sign_in(connection),
        _permissions(google, lambda: [(project, wanted) for project in projects()]),
        _api(projects, check_api),
        Probe("Lakes", count_lakes, seconds=SLOW),
    ]


def columns(
    job: Job, settings: Endpoint, connection: DataplexConnection, services: Services
) -> list[Probe]:
    """Which projects a job's pipelines name is known only once it runs."""
    return [_sign_in(connection)]


def annotations(
    job: Job, settings: DataplexTargetSettings, connection: DataplexConnection, services: Services
) -> list[Probe]:
    google, has_terms = Google(connection, services), "terms" in settings.sync
    firsts = {parse(rule.text)[0].strip() for rule in job.filters.includes}
    named = sorted(name for name in firsts if not {"*", "?"} & {*name})
    entries = Entries(google, Neighbours(google), lambda: named or [google.project])

    def wanted() -> Iterator[tuple[str, list[Need]]]:
        bulk = bool(connection.bucket)
        home = [needs.KEEP_ASPECT_TYPES, *[needs.KEEP_GLOSSARY] * has_terms]
        data = [needs.WRITE_ASPECTS, needs.READ_BIGQUERY, *[needs.WRITE_LINKS] * has_terms]
        home += [needs.RUN_IMPORTS] * bulk
        data += [needs.IMPORT_ASPECTS] * bulk
        if not named:
            doubt = "That matters if it holds data. Name the data's projects in `filters.include`."
            home += [need._replace(doubt=doubt) for need in data]
        yield google.project, home
        yield from ((project, data) for project in named)

    def foundations() -> Iterator[Answer]:
        target = DataplexTarget(job, settings, connection, services)
        resources = target.foundations()
        live = target.read(resources, {})
        yield from (failed(it.dispute) for it in live.values() if it.owner is Owner.CLASH)
        yield passed(f"{len(live)} of {len(resources)} exist; a run makes what is missing")

    return [
        _sign_in(connection),
        _permissions(google, wanted),
        _api(lambda: [google.project], partial(_check_locations, job, google, [])),
        Probe("Types and glossary", foundations),
        *[Probe("Bucket", partial(check_import_bucket, google))] * bool(connection.bucket),
        entries.probe("Entry names", entries.names),
        entries.probe("Missing entries", entries.absence),
        entries.probe("Search", entries.search),
        *[entries.probe("Link listing", entries.link_listing)] * has_terms,
    ]


def cortex(
    job: Job, settings: CortexSettings, connection: DataplexConnection, services: Services
) -> list[Probe]:
    connection = connection.model_copy(update={"timeout": needs.CALL_SECONDS})
    google, items = Google(connection, services), list[Item]()

    def files() -> Answer:
        CortexSource(job, settings, connection, services).crawl(Listing(items.append, 0, (), {}))
        return passed(counted(sum(isinstance(item.record, Product) for item in items), "product"))

    def labels() -> Answer:
        if tables := sum(isinstance(item.record, ProductTable) for item in items):
            return passed(f"the labels of {counted(tables, 'table')} name a module")
        return untested("no table has a label that names a module.")

    def wanted() -> list[tuple[str, list[Need]]]:
        projects = sorted({module.dataset[0] for module in _modules(job, google)})
        return [(project, [needs.READ_BIGQUERY]) for project in projects]

    return [
        _sign_in(connection),
        Probe("Files", files, seconds=SLOW),
        _permissions(google, wanted),
        assumption("Table labels", labels),
    ]


def products(
    job: Job, settings: ProductsSettings, connection: DataplexConnection, services: Services
) -> list[Probe]:
    google = Google(connection, services)
    modules = cache(lambda: _modules(job, google))

    def wanted() -> Iterator[tuple[str, list[Need]]]:
        data = sorted({module.dataset[0] for module in modules()})
        homes = [settings.project] if settings.project else data
        for project in dict.fromkeys([*homes, *data]):
            at_home = [needs.KEEP_PRODUCTS, needs.WRITE_OVERVIEWS] * (project in homes)
            yield project, at_home + [needs.LINK_TABLES] * (project in data)

    def listed() -> Iterator[Answer]:
        service = Service(google, Neighbours(google))
        places = {(settings.project or m.dataset[0], m.location) for m in modules()}
        if not places:
            yield untested("The source names no location.")
        for project, location in sorted(places):
            found = service.products(f"projects/{project}/locations/{location}")
            yield passed(f"{counted(len(found), 'product')} in {project}, {location}")

    return [_sign_in(connection), _permissions(google, wanted), Probe("Data products", listed)]


def _modules(job: Job, google: Google) -> list[Module]:
    if not isinstance(job.source, CortexSettings):
        return []
    try:
        found = find_modules(job.source, Place(google, str(job.config.document.path.parent)))
    except ConfigError, ServiceError:  # the source's probe of its files tells of it
        return []
    return [module for module in found if isinstance(module, Module) and module.is_synced]


def _projects(google: Google, settings: InventorySettings) -> Projects:
    return lambda: settings.projects or [google.project]


def _sign_in(connection: DataplexConnection) -> Probe:
    def ask() -> Answer:
        signed_in = identity(connection.credentials)
        signed_in.headers()
        account = getattr(signed_in.credentials, "service_account_email", None)
        return passed(f"as {account}" if account else f"with {connection.credentials} credentials")

    return sign_in(ask)


def _permissions(
    google: Google, wanted: Callable[[], Iterable[tuple[str, Sequence[Need]]]]
) -> Probe:
    def ask() -> Iterator[Answer]:
        if not (by_project := list(wanted())):
            yield untested("The job names no project.")
        yield from needs.lacking(google, by_project)

    return Probe("Permissions", ask)


def _api(projects: Projects, check_api: Callable[[str], Answer | None]) -> Probe:
    """`check_api` calls Dataplex for a project, and returns an answer if it finds a mistake."""

    def ask() -> Answer:
        project = projects()[0]
        try:
            return check_api(project) or passed(f"it answers for {project}")
        except (DeniedError, NotFoundError) as error:
            fix = f"Check the project's id, and enable dataplex.googleapis.com in {project}."
            return failed(str(error), fix)

    return Probe("Dataplex API", ask, Stops.THE_REST)


def _check_locations(job: Job, google: Google, chosen: list[str], project: str) -> Answer | None:
    known, setting = every_location(google, project), job.place("source", "locations")
    if unknown := sorted({*chosen} - known):
        cause = f"{setting}: Dataplex has no location `{unknown[0]}`."
        return failed(cause, suggest(unknown[0], known), unknown)
    for location in chosen:
        try:
            list_synced_groups(google, (project, location))
        except (DeniedError, NotFoundError, RefusedError) as error:
            cause = f"{setting}: the catalog cannot be read in `{location}`: {error}"
            return failed(cause, "Remove that location, or grant access to it.", [location])
    return None
