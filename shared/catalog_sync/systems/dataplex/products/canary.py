"""The canary of the `data-products` target: one scratch product, with at most one asset."""

from collections.abc import Generator
from dataclasses import dataclass

from google.cloud.dataplex_v1 import DataProductServiceClient

from catalog_sync.config.load import Job
from catalog_sync.errors import ConfigError, NotFoundError, RefusedError
from catalog_sync.model.canary import Canary, Observation, untested
from catalog_sync.model.names import Name
from catalog_sync.runtime.services import Services
from catalog_sync.systems.dataplex.canary_steps import (
    LONG_TEXT,
    NEEDS_TABLE,
    compare_values,
    get_scratch_id,
    observe_entry_lag,
    observe_step,
    parse_table,
    skip_lease_check,
)
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.entry_waiter import EntryWaiter
from catalog_sync.systems.dataplex.long_text import (
    FULL_DESCRIPTION,
    MAX_DESCRIPTION_BYTES,
    shorten_text,
)
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.overviews import DOCUMENTATION, Overviews
from catalog_sync.systems.dataplex.products import ownership
from catalog_sync.systems.dataplex.products.files import Place
from catalog_sync.systems.dataplex.products.modules import Module, find_modules
from catalog_sync.systems.dataplex.products.names import ProductName, last_part
from catalog_sync.systems.dataplex.products.service import Service
from catalog_sync.systems.dataplex.settings import (
    CortexSettings,
    DataplexConnection,
    ProductsSettings,
)

# This is not a job's owner mark, so a run that lists the scratch product ignores it.
_LABELS = {"catalog-sync-canary": "true"}


def create_canary(
    job: Job,
    settings: ProductsSettings,
    connection: DataplexConnection,
    services: Services,
    table: str | None,
) -> Canary:
    path = parse_table(table)
    project = (
        f"the project {settings.project}"
        if settings.project
        else f"the project of the job `{job.name}`"
    )
    description = (
        f"Creates, updates and deletes the data product `{get_scratch_id(job)}` in {project}."
    )
    if table:
        description += f" Adds {table} to it as an asset, which does not change the table."

    def run() -> Generator[Observation]:
        google = Google(connection, services)
        neighbours = Neighbours(google)
        name = _choose_product_name(job, settings, google, neighbours, path)
        overviews = Overviews(google, neighbours, EntryWaiter(google))
        service = Service(google, neighbours)
        yield from _CanaryRun(job, settings.owners, google, service, overviews, name, path).run()

    return Canary(description, run)


def _choose_product_name(
    job: Job, settings: ProductsSettings, google: Google, neighbours: Neighbours, table: Name
) -> ProductName:
    """The product goes in the project of the job's first module, and in its table's location."""
    modules = []
    if isinstance(job.source, CortexSettings):
        found = find_modules(job.source, Place(google, str(job.config.document.path.parent)))
        modules = [module for module in found if isinstance(module, Module) and module.is_synced]
    if table:
        try:
            location = neighbours.table(*table).location.lower()
        except NotFoundError as error:
            raise NotFoundError(f"--canary-table {'.'.join(table)}: {error}") from None
    elif modules:
        location = modules[0].location
    else:
        raise ConfigError(f"The job has no module that gives a location. {NEEDS_TABLE}")
    project = settings.project or (modules[0].dataset if modules else table)[0]
    return ProductName(project, location, get_scratch_id(job))


@dataclass
class _CanaryRun:
    job: Job
    owners: list[str]
    google: Google
    service: Service
    overviews: Overviews
    name: ProductName
    table: Name

    def run(self) -> Generator[Observation]:
        self._remove_scratch_products()
        try:
            yield from self._observe()
        finally:
            self._remove_scratch_products()

    def _observe(self) -> Generator[Observation]:
        body = {"display_name": self.name.id, "owner_emails": self.owners, "labels": _LABELS}
        self.service.create(self.name, body, skip_lease_check)
        if (yield from observe_entry_lag(self.overviews, self.name.path)):
            yield from observe_step(
                "Overview", self._observe_overview, "Overviews would be missing."
            )
        else:
            yield untested("Overview", "An earlier step failed.")
        yield from observe_step("Product updates", self._observe_update, "Updates would fail.")
        if self.table:
            yield from observe_step("Assets", self._observe_asset, "Products would lack tables.")
        else:
            yield untested("Assets", NEEDS_TABLE)

    def _observe_overview(self) -> Observation:
        values = {DOCUMENTATION: "https://example.com/canary", FULL_DESCRIPTION: LONG_TEXT}
        self.overviews.write_fields(self.name.path, values, skip_lease_check)
        return compare_values(
            "Overview",
            self.overviews.read_fields(self.name.path, may_be_pending=False),
            values,
            "A product's overview keeps a documentation link and a long description.",
            "Overviews would be written again in every run.",
        )

    def _observe_update(self) -> Observation:
        description = shorten_text(LONG_TEXT, MAX_DESCRIPTION_BYTES)
        self.service.update(self.name, lambda _: {"description": description}, skip_lease_check)
        product = self.service.get(self.name)
        return compare_values(
            "Product updates",
            (
                {*map(str.lower, product.owner_emails)},
                {*_LABELS} & {*product.labels},
                product.description,
            ),
            ({*self.owners}, {*_LABELS}, description),
            "An update sets a description of 1,024 bytes, and keeps the owners and labels.",
            "An update would lose values, or be repeated in every run.",
        )

    def _observe_asset(self) -> Observation:
        asset_id = ownership.asset_id(self.job, self.table)
        self.service.link(self.name, asset_id, self.table, skip_lease_check)
        assets = self.service.assets(self.name)
        return compare_values(
            "Assets",
            {listed_id: self.service.table_of(asset) for listed_id, asset in assets.items()},
            {asset_id: self.table},
            "An asset is listed at once, with its table and the id that marks it as ours.",
            "Assets would be added twice, or never be removed.",
        )

    def _remove_scratch_products(self) -> None:
        """Looks in all locations, since an interrupted canary may have had another table."""
        google = self.google
        client = google.client(DataProductServiceClient, google.connection.endpoints.dataplex)
        request = {"parent": self.name._replace(location="-").parent, "page_size": 1000}
        pages = google.pages(client.list_data_products, request, "product_reads")
        for product in [product for page in pages for product in page.data_products]:
            if last_part(product.name) != self.name.id:
                continue
            if not _LABELS.keys() <= {*product.labels}:
                raise RefusedError(
                    f"{product.name} lacks the canary's label, so it is left as it is. "
                    "Delete it to run the canary."
                )
            name = self.name._replace(location=product.name.split("/")[3])
            for asset_id in self.service.assets(name):
                self.service.unlink(name, asset_id, skip_lease_check)
            self.service.delete(name, skip_lease_check)
