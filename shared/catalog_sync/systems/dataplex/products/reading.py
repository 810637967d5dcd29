"""Reads products and their links as the engine's live resources."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from more_itertools import map_reduce

from catalog_sync.config.load import Job
from catalog_sync.errors import DeniedError, QuotaError, ServiceError
from catalog_sync.model.items import Ref, product_ref, table_ref
from catalog_sync.model.names import Name
from catalog_sync.model.products import Product
from catalog_sync.model.resources import Harmless, Key, Live, Owner, Resource
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.entry_waiter import is_recently_created
from catalog_sync.systems.dataplex.long_text import may_have_section
from catalog_sync.systems.dataplex.overviews import DOCUMENTATION, Overviews
from catalog_sync.systems.dataplex.products import fields, ownership
from catalog_sync.systems.dataplex.products.names import ProductName, table_in_key
from catalog_sync.systems.dataplex.products.service import MOST_ASSETS, Service

Marked = tuple[Ref, Key, Key | None]

_READS_AT_ONCE = 48
_LEFT_ALONE = Live("", Owner.UNREAD, {})
_MOVED = Harmless("Its module is now in another project or location, so it is left as it is.")
_FULL = f"A product takes {MOST_ASSETS} assets. Remove some from it."


class Reader:
    def __init__(self, job: Job, service: Service, overviews: Overviews, tally: Tally) -> None:
        self._job = job
        self._service = service
        self._overviews = overviews
        self._tally = tally

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        resources = {resource.key: resource for resource in wanted}
        keys = map_reduce(sorted({*known, *resources}), ProductName.in_key)
        present = {name.id: name for name in map(ProductName.in_key, resources)}

        def read_one(name: ProductName) -> dict[Key, Live]:
            links = [key for key in keys[name] if table_in_key(key)]
            try:
                if not (product := self._service.product(name)):
                    return {}
                if present.get(name.id, name) != name:
                    return _unread(name, links, _MOVED)
                if links:
                    return self._links(name, product, links, resources)
                return {name.key(): self._product(name, product, resources.get(name.key()))}
            except QuotaError:
                raise
            except ServiceError as error:
                return dict.fromkeys(keys[name], Live("", Owner.UNREAD, {}, _not_read(error)))

        parts = in_parallel(read_one, keys, _READS_AT_ONCE)
        return {key: live for part in parts for key, live in part.items()}

    def marked(self, wanted: Mapping[ProductName, Product]) -> Iterator[Marked]:
        """Looks in each project and location that has a wanted product."""
        names = []
        for place in {name.parent: name for name in wanted}.values():
            try:
                names += [place._replace(id=i) for i in self._service.products(place.parent)]
            except ServiceError as error:
                self._tally.problem("target-unread", _not_read(error), place.parent)
        present = {name.id: name for name in wanted}

        def find(name: ProductName) -> list[Marked]:
            try:
                is_moved = present.get(name.id, name) != name
                return [] if is_moved else list(self._marked(name, wanted.get(name)))
            except ServiceError as error:
                self._tally.problem("target-unread", _not_read(error), name.key())
                return []

        for found in in_parallel(find, names, _READS_AT_ONCE):
            yield from found

    def _marked(self, name: ProductName, record: Product | None) -> Iterator[Marked]:
        labels = self._service.product(name).labels
        owner, _ = ownership.owner_of(self._job, labels)
        if owner is Owner.DISPUTED and record:  # this run may adopt it
            dataset, assets = (record.project, record.dataset), self._service.assets(name)
            labels = ownership.claimed(self._job, labels, dataset, assets.values())
        elif owner is not Owner.OURS:
            return
        yield product_ref(name.id), name.key(), None
        for _, table, is_ours in self._tables(name, labels):
            if is_ours:
                yield table_ref(name.id, table), name.key(table), name.key()

    def _product(self, name: ProductName, product: Any, wanted: Resource | None) -> Live:
        owner, dispute = ownership.owner_of(self._job, product.labels)
        if owner is Owner.UNREAD:
            return Live(name.path, owner, {}, dispute)
        found = fields.found(product)
        desired_fields = wanted.fields if wanted else {}
        if (
            ownership.is_noted(product.labels, DOCUMENTATION)
            or DOCUMENTATION in desired_fields
            or may_have_section(found, desired_fields)
        ):
            is_new = is_recently_created(product)
            found |= self._overviews.read_fields(name.path, may_be_pending=is_new)
        if wanted:  # without a ledger, only what is mapped by its full name can be unset
            wanted.mapped |= {field for field in found if ownership.is_noted(product.labels, field)}
        return Live(name.path, owner, found, dispute)

    def _links(
        self, name: ProductName, product: Any, keys: list[Key], wanted: Mapping[Key, Resource]
    ) -> dict[Key, Live]:
        if ownership.owner_of(self._job, product.labels)[0] is not Owner.OURS:
            # Its links are not ours either, so the ledger forgets those that are not wanted.
            others = dict.fromkeys(keys, Live("", Owner.OUTSIDE, {}))
            return others | _unread(name, [key for key in keys if key in wanted], "")
        live = {name.key(): Live(name.path, Owner.OURS, {})}
        for its_id, table, is_ours in self._tables(name, product.labels):
            if is_ours:
                live[name.key(table)] = Live(its_id, Owner.OURS, {fields.TABLE: ".".join(table)})
            else:
                live.setdefault(name.key(table), _LEFT_ALONE)
        # What does not fit waits until the run has made room.
        room = MOST_ASSETS - len(self._service.assets(name))
        new = [wanted[key] for key in keys if key in wanted and key not in live]
        for number, link in enumerate(new):
            link.obstacle = _FULL if number >= room else ""
        return live

    def _tables(
        self, name: ProductName, labels: Mapping[str, str]
    ) -> Iterator[tuple[str, Name, bool]]:
        """Each link to a table: its id, the table, and whether it is ours."""
        for its_id, asset in self._service.assets(name).items():
            if table := self._service.table_of(asset):
                yield its_id, table, ownership.is_our_link(labels, asset, table)


def _unread(name: ProductName, links: list[Key], why: str) -> dict[Key, Live]:
    """The reason is given once, for the product."""
    return {name.key(): Live(name.path, Owner.UNREAD, {}, why)} | dict.fromkeys(links, _LEFT_ALONE)


def _not_read(error: ServiceError) -> str:
    fix = " Check the roles dataplex.dataProductsEditor and dataplex.entryOwner."
    return f"Not read, and left as it is: {error}{fix if isinstance(error, DeniedError) else ''}"
