"""The `datahub` source."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from more_itertools import map_reduce

from catalog_sync.config.load import Job
from catalog_sync.errors import DeniedError, NotFoundError, RefusedError, ServiceError
from catalog_sync.model.adapters import ChangeLog, Changes, EventSource, Listing, Reading, Source
from catalog_sync.model.annotations import GLOSSARY, GLOSSARY_DETAIL, Annotations
from catalog_sync.model.items import Item, Ref, concept_ref
from catalog_sync.model.tables.urns import DatasetUrn
from catalog_sync.runtime.services import Services
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.assets import Assets, Objects, create_stubs
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.containers import KnownContainers
from catalog_sync.systems.datahub.datasets import get_ingested_urn, group_by_object
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.mapping_back import MappingBack
from catalog_sync.systems.datahub.names import get_object_name
from catalog_sync.systems.datahub.polling import Poller
from catalog_sync.systems.datahub.selection import Selection, Selector
from catalog_sync.systems.datahub.settings import DataHubConnection, DataHubSettings
from catalog_sync.systems.datahub.vocabulary import Vocabulary

_CONCEPTS = (urns.TERM, urns.NODE)
# The search fields that name a tag or term: the entity's own, then those of a dataset's columns.
_SEARCH_FIELDS = {
    urns.TAG: ("tags", "fieldTags", "editedFieldTags"),
    urns.TERM: ("glossaryTerms", "fieldGlossaryTerms", "editedFieldGlossaryTerms"),
}


class DataHubSource(Source, EventSource, ChangeLog):
    addresses_at_once = 100
    waits = True

    def __init__(
        self, job: Job, settings: DataHubSettings, connection: DataHubConnection, services: Services
    ) -> None:
        self._job = job
        self._tally = services.tally
        self._client = Client(connection, services)
        self._poller = Poller(self._client, services.tally)
        self._selector = Selector(job, settings, self._client, services.ids)
        self._assets = Assets(job, self._client, self._selector.platforms)
        self._containers = KnownContainers(job, services.ids)
        self._with_glossary = GLOSSARY_DETAIL in job.target.details()

    def crawl(self, listing: Listing) -> None:
        vocabulary = self._vocabulary()
        scopes = [(name,) for name in self._selector.platforms] + [GLOSSARY] * self._with_glossary
        if self._with_glossary:
            vocabulary.load_glossary()
        indexed = self._assets.indexed_fields()
        try:
            for objects in self._list_objects():
                for item in self._items_or_stubs(objects, indexed, vocabulary):
                    listing.add(item)
        except ServiceError as error:
            listing.coverage.failed += scopes
            message = f"Not read completely, so nothing that was not read is removed: {error}"
            self._tally.problem("list-failed", message)
        listing.coverage.read += scopes
        for item in vocabulary.concepts() if self._with_glossary else ():
            listing.add(item)

    def fetch(self, stub: Item) -> Item:
        if stub.record:
            return stub
        addresses = [stub.address] * bool(stub.address) + self._derive_addresses(stub.ref)
        for reading in self._read(addresses):
            if reading.item and reading.ref == stub.ref:
                return reading.item
        if (kind := urns.kind_of(stub.address)) in (urns.DATASET, urns.CONTAINER):
            for entity in self._client.read(kind, [stub.address], self._assets.aspects[kind]):
                name = get_object_name(entity)
                # A dataset's name is parsed differently once its container is deleted.
                is_same_object = kind == urns.DATASET or (name and name.ref == stub.ref)
                if is_same_object and not entity.is_removed:
                    return Item(stub.ref, address=stub.address, listed=False)  # not selected
        raise NotFoundError(f"DataHub no longer has {' '.join(stub.ref.name)}.")

    def mirror(self) -> MappingBack:
        return MappingBack(self._job, self._client)

    def read(self, addresses: Sequence[str]) -> list[Reading]:
        # A node's place decides that of everything below it, since a target's depth is limited.
        nodes = [urn for urn in addresses if urns.kind_of(urn) == urns.NODE and self._with_glossary]
        asked_by = {urn: node for node in nodes for urn in self._below(node)}
        asked_by |= {address: address for address in addresses}
        return [r._replace(address=asked_by[r.address]) for r in self._read(list(asked_by))]

    def expand(self, address: str) -> list[str] | None:
        if not address.startswith(urns.ASSETS_OF):
            return None
        if address == urns.ALL_ENTITIES:
            return self._list_addresses()
        urn = address.removeprefix(urns.ASSETS_OF)
        try:
            users = self._users(urn)
        except RefusedError:  # search does not know a property that is deleted
            self._tally.notice("left-to-full-run", "The next full run finds what used it.", urn)
            return []
        return sorted({(urns.parse_field(user) or (user,))[0] for user in users})

    def cursor_now(self) -> str:
        return self._poller.create_cursor()

    def changes(self, cursor: str) -> Changes:
        changes = self._poller.read_changes(cursor)
        addresses = [*chain(*changes.scopes)]
        tables = self._assets.datasets.find_tables(filter(DatasetUrn.parse, addresses))
        scopes: dict[tuple[str, ...], list[str]] = {}
        for address in dict.fromkeys(chain(*(tables.get(urn, [urn]) for urn in addresses))):
            if not DatasetUrn.parse(address) or self._may_cover(address):
                name = get_object_name(Entity(address))
                scopes.setdefault(name.ref.scope if name else (), []).append(address)
        return changes._replace(scopes=list(scopes.values()))

    def _list_objects(self) -> Iterator[Objects]:
        """Yields the selected objects a page at a time, and reports what is skipped."""
        assets, containers = self._assets, self._assets.containers()
        selection, spellings = self._selector.scan(containers)
        selection.report_skipped_instances(self._tally)
        listed_count = other_count = 0
        for page in assets.dataset_pages():
            tables = [entity for entity in page if assets.datasets.is_table(entity.urn)]
            listed_count += len(tables)
            other_count += len(page) - len(tables)
            if malformed := [entity.urn for entity in tables if not get_object_name(entity)]:
                message = "These URNs have too few parts to name a table, so they are skipped."
                self._tally.notice("malformed-urn", message, *malformed)
            chosen = assets.datasets.complete_page(tables, selection, spellings)
            yield group_by_object(chosen, selection, spellings)
        self._containers.replace(self._get_covered_refs(containers, selection))
        yield group_by_object(containers, selection, {})
        if total_count := self._client.search(urns.DATASET, [], None, 1).total_count:
            other_count = total_count - listed_count
        if other_count > 0:
            message = "Datasets on other platforms are skipped, except as siblings of a table."
            self._tally.notice("other-platforms", message, count=other_count)

    def _list_addresses(self) -> list[str]:
        platforms = {"platform": urns.get_platform_urns(self._selector.platforms)}
        filters = {urns.DATASET: platforms, urns.CONTAINER: {}}
        filters |= {kind: {} for kind in _CONCEPTS if self._with_glossary}
        return self._client.urns(filters)

    def _derive_addresses(self, ref: Ref) -> list[str]:
        """Returns the URN of an object whose address is lost, or belongs to another instance."""
        if ref.area == GLOSSARY:
            return [urns.urn_of(urns.TERM if ref.holds_nothing else urns.NODE, ref.name[-1])]
        selection, platform = self._select(), ref.name[0]
        name = ".".join(filter(None, (selection.instances.get(platform), *ref.path)))
        return [str(DatasetUrn(platform, name, selection.environments[0]))]

    def _select(self, entities: Sequence[Entity] = ()) -> Selection:
        selection = self._selector.load_selection(entities)
        return selection or self._selector.scan([*self._assets.containers(), *entities])[0]

    def _get_covered_refs(self, entities: list[Entity], selection: Selection) -> dict[str, Ref]:
        names = ((entity.urn, selection.get_name(entity)) for entity in entities)
        covers = self._job.filters.covers
        return {urn: name.ref for urn, name in names if name and covers(name.ref.path)}

    def _items_or_stubs(
        self, objects: Objects, indexed: Mapping[str, list[Entity]], vocabulary: Vocabulary
    ) -> list[Item]:
        """One unreadable URN fails a whole call. Stubs are read one by one, and fail alone."""
        try:
            return self._assets.items(objects, indexed, vocabulary)
        except DeniedError:
            return create_stubs(objects)

    def _read(self, addresses: Sequence[str]) -> list[Reading]:
        by_kind, vocabulary = map_reduce(addresses, urns.kind_of), self._vocabulary()
        refs, tables = self._read_datasets(by_kind.get(urns.DATASET, []))
        container_refs, containers = self._read_containers(by_kind.get(urns.CONTAINER, []))
        items = {i.ref: i for i in self._assets.items({**tables, **containers}, None, vocabulary)}
        readings = [
            Reading(urn, ref, items.get(ref), self._terms_of(items.get(ref), vocabulary))
            for urn, ref in (*refs, *container_refs.items())
        ]
        if self._with_glossary:
            concepts = [urn for kind in _CONCEPTS for urn in by_kind.get(kind, ())]
            readings += _read_concepts(concepts, vocabulary)
        return readings

    def _read_datasets(self, addresses: list[str]) -> tuple[list[tuple[str, Ref]], Objects]:
        """Returns the tables that each address stands for, and the entities of those tables."""
        tables = self._assets.datasets.find_tables(addresses)
        if not (table_urns := [urn for urn in chain(*tables.values()) if self._may_cover(urn)]):
            return [], {}
        entities, spellings = self._assets.datasets.read_variants(
            table_urns, self._select().environments
        )
        selection, by_urn = self._select(entities), {entity.urn: entity for entity in entities}
        objects = group_by_object(entities, selection, spellings)
        refs: list[tuple[str, Ref]] = []
        for address, its_tables in tables.items():
            for urn in set(its_tables).intersection(table_urns):
                entity = by_urn.get(urn) or Entity(urn)
                affected = [by_urn.get(get_ingested_urn(entity, spellings) or "", entity)]
                # Once its ingested dataset is deleted, a placeholder stands for the table.
                lowered = by_urn.get(urns.lower_name(urn))
                if lowered and lowered.is_placeholder and lowered.urn not in spellings:
                    affected.append(lowered)
                refs += ((address, r) for r in self._get_covered_refs(affected, selection).values())
        return refs, {ref: objects[ref] for _, ref in refs if ref in objects}

    def _may_cover(self, urn: str) -> bool:
        """Whether the filters can cover a table, as far as its URN alone shows."""
        name = get_object_name(Entity(urn))
        # What looks like an instance prefix may be the start of a name that contains dots.
        return name is not None and bool(
            name.identity.server or self._job.filters.covers(name.identity.path)
        )

    def _read_containers(self, addresses: list[str]) -> tuple[dict[str, Ref], Objects]:
        if not addresses:
            return {}, {}
        named = self._client.read(urns.CONTAINER, addresses, self._assets.aspects[urns.CONTAINER])
        selection = self._select(named)
        refs = self._containers.complete(addresses, self._get_covered_refs(named, selection))
        unselected = {e.urn for e in named if get_object_name(e) and not selection.get_name(e)}
        covers = self._job.filters.covers
        refs = {urn: ref for urn, ref in refs.items() if urn not in unselected and covers(ref.path)}
        if not refs:
            return {}, {}
        objects = group_by_object((*self._assets.containers(), *named), selection, {})
        return refs, {ref: objects[ref] for ref in refs.values() if ref in objects}

    def _below(self, node: str) -> set[str]:
        below, level = set[str](), {node}
        while level:
            children = self._client.urns(
                {kind: {"parentNode": sorted(level)} for kind in _CONCEPTS}
            )
            level = {urn for urn in children if urns.kind_of(urn) == urns.NODE} - below
            below.update(children)
        return below

    def _users(self, urn: str) -> list[str]:
        if not (fields := _SEARCH_FIELDS.get(urns.kind_of(urn))):
            is_set = {f"structuredProperties.{urns.id_of(urn)}": list[str]()}
            return self._client.urns(
                dict.fromkeys((urns.DATASET, urns.CONTAINER, urns.FIELD), is_set)
            )
        own, anywhere = {fields[0]: [urn]}, {field: [urn] for field in fields}
        return self._client.urns({urns.DATASET: anywhere, urns.CONTAINER: own, urns.FIELD: own})

    def _vocabulary(self) -> Vocabulary:
        """A new one for each read, since names change."""
        jobs = self._job.config.jobs.values() if "snowflake" in self._selector.platforms else ()
        written_tags = {tag for job in jobs for tag in job.target.get_written_tags()}
        return Vocabulary(self._client, with_nodes=self._with_glossary, written_tags=written_tags)

    def _terms_of(self, item: Item | None, vocabulary: Vocabulary) -> list[Item]:
        if not (self._with_glossary and item and isinstance(record := item.record, Annotations)):
            return []
        ids = {term for notes in (record.notes, *record.columns.values()) for term in notes.terms}
        terms = vocabulary.concepts(urns.urn_of(urns.TERM, term) for term in sorted(ids))
        taken = [
            t.address for t in terms if t.ref.holds_nothing and self._job.target.takes(t.record)
        ]
        return list(vocabulary.concepts(taken))


def _read_concepts(asked: list[str], vocabulary: Vocabulary) -> Iterator[Reading]:
    vocabulary.load(asked)
    for urn in asked:
        ref = concept_ref(urns.id_of(urn), is_category=urns.kind_of(urn) == urns.NODE)
        if lineage := list(vocabulary.concepts([urn])):
            yield Reading(urn, ref, lineage[-1], lineage[:-1])
        elif not urns.id_of(urn).startswith(urns.IMPORTED):
            yield Reading(urn, ref, None)
