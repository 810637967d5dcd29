"""The `data-products` target."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from more_itertools import chunked, map_reduce

from catalog_sync.config.load import Job
from catalog_sync.errors import ExistsError, RefusedError
from catalog_sync.model.adapters import Target
from catalog_sync.model.items import Item
from catalog_sync.model.names import Name
from catalog_sync.model.products import Product, ProductTable
from catalog_sync.model.resources import MARK, Action, Change, Key, Live, Owner, Resource
from catalog_sync.runtime.services import Services
from catalog_sync.systems.dataplex import marks
from catalog_sync.systems.dataplex.client import Google, each_refusal
from catalog_sync.systems.dataplex.entry_waiter import EntryWaiter, is_recently_created
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.overviews import Overviews, get_overview_changes
from catalog_sync.systems.dataplex.products import fields, ownership
from catalog_sync.systems.dataplex.products.names import ProductName, table_in_key
from catalog_sync.systems.dataplex.products.reading import Marked, Reader
from catalog_sync.systems.dataplex.products.service import Service
from catalog_sync.systems.dataplex.settings import DataplexConnection, ProductsSettings

_WRITES_AT_ONCE = 15  # a minute's quota of links


class ProductsTarget(Target):
    identity = "data-products"
    policies = fields.POLICIES

    def __init__(
        self,
        job: Job,
        settings: ProductsSettings,
        connection: DataplexConnection,
        services: Services,
    ) -> None:
        self._job = job
        self._settings = settings
        self._google = Google(connection, services)
        neighbours = Neighbours(self._google)
        self._service = Service(self._google, neighbours)
        self._waiter = EntryWaiter(self._google)
        self._overviews = Overviews(self._google, neighbours, self._waiter)
        self._reader = Reader(job, self._service, self._overviews, services.tally)
        self._mark = marks.mark(job)
        self._datasets: dict[Key, Name] = {}  # of each product, where adoption looks for links

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        record = item.record
        if isinstance(record, ProductTable):
            assert parent
            assert isinstance(parent.record, Product)
            name, table = self._name(parent.record), record.table
            return [Resource(name.key(table), name.key(), {fields.TABLE: ".".join(table)})]
        assert isinstance(record, Product)
        key = self._name(record).key()
        self._datasets[key] = record.project, record.dataset
        return [fields.build_resource(key, record, self._mark, self._settings.owners)]

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        return self._reader.read(wanted, known)

    def marked(self, containers: Iterable[Item]) -> Iterator[Marked]:
        records = (i.record for i in containers if i.listed and isinstance(i.record, Product))
        return self._reader.marked({self._name(record): record for record in records})

    def portions(self, changes: Sequence[Change]) -> Iterable[Sequence[Change]]:
        for (quota, _), group in map_reduce(changes, _quota).items():
            yield from chunked(group, getattr(self._google.connection.quotas, quota) or len(group))

    def pace(self, changes: Sequence[Change]) -> float:
        counts = Counter(map(_quota, changes))
        return sum(self._google.seconds(quota, calls) for (quota, _), calls in counts.items())

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        def write_one(change: Change) -> None:
            name, table = ProductName.in_key(change.key), table_in_key(change.key)
            if not table:
                self._write_product(name, change, check_lease)
            elif change.action is Action.DELETE:
                self._service.unlink(name, live[change.key].id, check_lease)
            elif change.action is Action.CREATE:
                if change.parent not in live:
                    raise RefusedError("its product is not there.")
                self._service.link(name, ownership.asset_id(self._job, table), table, check_lease)

        def write_overview(change: Change) -> None:
            values = get_overview_changes(change.new, removals=False)
            self._overviews.write_fields(ProductName.in_key(change.key).path, values, check_lease)

        # All products are created before any overview is written, so their entries lag together.
        refused = each_refusal(write_one, changes, _WRITES_AT_ONCE)
        accepted = [change for change in changes if change.key not in refused]
        return refused | each_refusal(write_overview, accepted, _WRITES_AT_ONCE)

    def assume(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> None:
        """The rest of a plan must see what was adopted and what made room."""
        for change in changes:
            name = ProductName.in_key(change.key)
            if change.action is Action.DELETE and change.parent:
                del self._service.assets(name)[live[change.key].id]
            elif change.action is Action.UPDATE and change.new.get(MARK) == self._mark:
                labels = self._service.product(name).labels
                labels.update(self._claimed(name, labels))

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        products = (ProductName.in_key(change.key) for change in deletions if not change.parent)
        return {
            name.key(): "it has assets, access groups or an overview that someone added"
            for name in products
            if self._service.assets(name)
            or self._service.product(name).access_groups
            or self._overviews.has_other_content(
                name.path, may_be_pending=is_recently_created(self._service.product(name))
            )
        }

    def can_recreate(self, key: Key) -> bool:
        return bool(table_in_key(key))

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        return fields.describe(field, value)

    def _name(self, record: Product) -> ProductName:
        return ProductName(self._settings.project or record.project, record.location, record.id)

    def _write_product(
        self, name: ProductName, change: Change, check_lease: Callable[[], None]
    ) -> None:
        if change.action is Action.DELETE:
            self._service.delete(name, check_lease)
            return
        removed_values = get_overview_changes(change.new, removals=True)
        self._overviews.write_fields(name.path, removed_values, check_lease)
        if change.action is Action.CREATE:
            self._create(name, change, check_lease)
            self._waiter.record_creation()
        elif fields.needs_update(change):
            self._service.update(name, lambda now: self._edit(name, change, now), check_lease)

    def _create(self, name: ProductName, change: Change, check_lease: Callable[[], None]) -> None:
        body = fields.request_body(change, {}, [])
        try:
            self._service.create(name, body, check_lease)
        except ExistsError:  # the answer to an earlier try may have been lost
            if not self._owns(self._service.get(name).labels):
                raise

    def _edit(self, name: ProductName, change: Change, product: Any) -> dict[str, Any]:
        labels = product.labels
        if fields.is_overtaken(change, product) or not (self._owns(labels) or MARK in change.new):
            raise RefusedError("someone changed the product during the run. Run again.")
        if change.new.get(MARK) == self._mark:
            labels = self._claimed(name, labels)
        return fields.request_body(change, labels, list(product.owner_emails))

    def _claimed(self, name: ProductName, labels: Mapping[str, str]) -> dict[str, str]:
        dataset = self._datasets.get(name.key(), ())
        return ownership.claimed(self._job, labels, dataset, self._service.assets(name).values())

    def _owns(self, labels: Mapping[str, str]) -> bool:
        return ownership.owner_of(self._job, labels)[0] is Owner.OURS


def _quota(change: Change) -> tuple[str, str]:
    """Its name, and where it is counted."""
    place = ProductName.in_key(change.key)
    if change.parent:
        return "asset_writes", place.parent
    if change.action in (Action.CREATE, Action.DELETE):
        return "product_writes", place.parent
    if fields.needs_update(change):
        return "product_updates", place.project
    return "entry_writes", place.parent
