"""The `collibra` target."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

from catalog_sync.config.load import Job
from catalog_sync.model.adapters import Target
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import Name
from catalog_sync.model.resources import Change, Entry, Key, Live, Policy, Resource, Retirement
from catalog_sync.runtime.services import Services
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Assets
from catalog_sync.systems.collibra.authorship import mark_authored_descriptions
from catalog_sync.systems.collibra.client import Client
from catalog_sync.systems.collibra.graph import Graph
from catalog_sync.systems.collibra.keeper import Keeper
from catalog_sync.systems.collibra.linker import TableLinker
from catalog_sync.systems.collibra.mapping import Mapper
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.pipelines import Pipelines
from catalog_sync.systems.collibra.reader import Reader
from catalog_sync.systems.collibra.redaction import REDACTION_REASON, plan_redactions
from catalog_sync.systems.collibra.renames import apply_renames
from catalog_sync.systems.collibra.settings import CollibraConnection, CollibraTargetSettings
from catalog_sync.systems.collibra.values import SEVERAL
from catalog_sync.systems.collibra.writer import ASSETS_PER_IMPORT, ITEMS_PER_BULK, Writer


class CollibraTarget(Target):
    def __init__(
        self,
        job: Job,
        settings: CollibraTargetSettings,
        connection: CollibraConnection,
        services: Services,
    ) -> None:
        client = Client(connection, services)
        self._model = model = Metamodel(client, job, settings)
        ids, graph = words.Ids(job.config.instance, job.name, settings.system), Graph(client)
        self._graph = graph
        self._assets = assets = Assets(graph, model, ids)
        self._mapper = Mapper(model, settings, job.filters, ids.mark)
        self._linker = linker = TableLinker(job, settings, assets, graph, model, services.tally)
        self._reader = Reader(job, assets, graph, model, linker)
        self._writer = Writer(client, assets, model)
        self._keeper = Keeper(job, client, model, ids)
        self._pipelines = Pipelines(client, assets, model, linker)
        # A job that only links to tables leaves their place in the tree to their owner.
        self.policies = words.POLICIES | ({"relation": Policy.OWN} if model.pipeline_type else {})
        self.identity = f"collibra:{settings.system}"
        self.retirement = Retirement("status", model.missing_status, model.status)

    def find_redundant_names(self, items: Sequence[Item]) -> Set[Name]:
        return self._linker.find_redundant_names(items)

    def plan_redactions(
        self, entries: Mapping[Key, Entry], previous_keys: Mapping[Key, Key]
    ) -> tuple[list[Change], dict[Key, Live]]:
        return plan_redactions(self._assets, self._model, entries, previous_keys)

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        return self._mapper.resources(item, parent)

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        live = self._reader.read(wanted, known)
        apply_renames(wanted, live)
        self._pipelines.fit(wanted, live)
        mark_authored_descriptions(self._graph, self._model, wanted, live)
        return live

    def also_read(self, fields: Set[str]) -> None:
        self._assets.also_read(fields)

    def calls_for(self, changes: Sequence[Change]) -> int:
        """An import, a few looks at its job, and the bulk calls that unset and delete."""
        imports = math.ceil(sum(any(c.new.values()) for c in changes) / ASSETS_PER_IMPORT)
        removals = sum(not c.new or None in c.new.values() for c in changes)
        return 3 * imports + 2 * math.ceil(removals / ITEMS_PER_BULK)

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        return self._writer.write(changes, live, check_lease)

    def assume(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> None:
        for change in changes:
            if change.reason == REDACTION_REASON:
                self._assets.assume_redacted(change, live[change.key].previous_key)
        self._keeper.unlinked.update(
            (live[change.key].id, *field.split(":")[1:])
            for change in changes
            for field, value in change.new.items()
            if value is None and field.startswith(words.LINEAGE)
        )

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        return self._keeper.keep(deletions, live, deleted)

    def drain(self) -> None:
        self._writer.importer.drain()

    def marked(self, containers: Iterable[Item]) -> Iterator[tuple[Ref, Key, Key | None]]:
        return self._reader.marked()

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        model = self._model
        dropped = (kind for kind in model.attribute_types if field == f"property:{kind.id}")
        if kind := model.attributes.get(field) or (
            field.startswith("property:") and next(dropped, None)
        ):
            return kind.name, value and value.replace(SEVERAL, " | ")
        if field.startswith((f"{words.LINEAGE}:", f"{words.RESPONSIBLE}:")):
            _, role, other = field.split(":", 2)
            label = {words.READ_BY: "Reads", words.WRITTEN_BY: "Writes"}.get(role, "Owner")
            return label, value and self._pipelines.names.get(other, other)
        if link := words.relation_of(field):
            parent = model.system.name if link[1] == words.SYSTEM_KEY else link[1]
            return link[0], value and parent
        names = {"domain": model.domains, "status": model.statuses}.get(field, {})
        return field.replace("_", " ").capitalize(), value and names.get(value, value)
