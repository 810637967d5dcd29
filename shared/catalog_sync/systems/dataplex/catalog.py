"""The `dataplex-catalog` source: the entries of every synced service, and custom ones."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import compress
from typing import Any

from google.cloud.dataplex_v1 import EntryView
from msgspec.structs import replace

from catalog_sync.config.load import Job
from catalog_sync.errors import DeniedError, NotFoundError, ServiceError
from catalog_sync.model.adapters import EventSource, Listing, Reading
from catalog_sync.model.inventory import Kind, Thing
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import Name, join
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex import layout
from catalog_sync.systems.dataplex.aspects import SCHEMA, Aspects, EntryAspects
from catalog_sync.systems.dataplex.backlog import Backlog
from catalog_sync.systems.dataplex.export import Export
from catalog_sync.systems.dataplex.export_job import ExportJob
from catalog_sync.systems.dataplex.feed import ensure_feed
from catalog_sync.systems.dataplex.group_listing import GroupListing
from catalog_sync.systems.dataplex.inventory import LISTS_AT_ONCE, InventorySource, times, version
from catalog_sync.systems.dataplex.layout import EntryName, Level
from catalog_sync.systems.dataplex.locations import (
    every_location,
    has_entries,
    is_location_unserved,
    likely_locations,
    list_synced_groups,
    report_unserved_location,
)
from catalog_sync.systems.dataplex.settings import DataplexConnection, InventorySettings

_CONTAINER_KINDS = (Kind.DATABASE, Kind.SCHEMA)
_SWEPT = "swept"
_GROUPS_AT_ONCE = 4


class CatalogSource(InventorySource, EventSource):
    def __init__(
        self,
        job: Job,
        settings: InventorySettings,
        connection: DataplexConnection,
        services: Services,
    ) -> None:
        super().__init__(job, settings, connection, services)
        self._job = job

    def crawl(self, listing: Listing) -> None:
        if not self._google.connection.bucket:
            super().crawl(listing)
            return
        export_job = ExportJob(self._google, self._neighbours, self._job.name, listing.now)
        export = Export(self._google, self._neighbours, self._aspect_types, export_job)
        export.resume()
        with closing(Backlog(self._job, self.reread_after, listing, self._may_export)) as backlog:
            super().crawl(dataclasses.replace(listing, add=backlog.add))
            backlog.settle(export, self._from_export)

    def _may_export(self, ref: Ref) -> bool:
        # Policy tags take a call for each table in any case, which is for the shards to make.
        needs_call = self._wants_policy_tags and ref.scope[2:] == (layout.BIGQUERY,)
        return not ref.container and not needs_call and self._filters.covers(ref.path)

    def _from_export(self, project: str, aspects: EntryAspects) -> Item | None:
        """None unless it is sure to be what GetEntry would give."""
        entry = aspects.entry
        name = EntryName.parse(entry.name)._replace(project=project)
        if layout.is_group_entry(entry.entry_type) or not layout.is_synced(name.group):
            return None
        levels = layout.levels(name, entry.entry_type)
        if levels[-1].kind in _CONTAINER_KINDS:
            return None
        stub = _leaf(name, levels, None)
        stub.version = version(entry)
        # Only GetEntry is believed that there is no schema, since columns would be removed.
        is_sure = levels[-1].kind is Kind.RESOURCE or aspects.has(SCHEMA)
        if not (is_sure and self._may_export(stub.ref)):
            return None
        return self._with_record(stub, aspects)

    def _list(self, listing: Listing, projects: list[str]) -> None:
        containers = {item.ref.name: item for item in map(_project, projects)}
        found = in_parallel(lambda project: self._areas(listing, project), projects, LISTS_AT_ONCE)
        areas = [area for project_areas in found for area in project_areas]
        in_parallel(lambda area: self._list_area(listing, area, containers), areas, LISTS_AT_ONCE)
        for container in containers.values():
            listing.add(container)
        for project in projects:
            if listing.coverage.failed_for((project,)):  # it may have hidden a location
                listing.memo.pop(f"{project}/{_SWEPT}", None)

    def _areas(self, listing: Listing, project: str) -> list[Name]:
        locations = self._settings.locations or self._locations(listing, project)
        return [(project, location) for location in sorted(set(locations))]

    def _locations(self, listing: Listing, project: str) -> set[str]:
        listing.coverage.read.append((project,))
        known = _known_locations(listing, project)
        swept = f"{project}/{_SWEPT}"
        if listing.now - listing.memo.get(swept, 0) < self.reread_after:
            likely = likely_locations(self._google, self._neighbours, project, known)
            if likely is not None:
                return likely
        with self._reading(listing, (project,)):
            known |= every_location(self._google, project)
            listing.memo[swept] = listing.now
        return known

    def _list_area(self, listing: Listing, area: Name, containers: dict[Name, Item]) -> None:
        groups: set[str] = set()
        with self._reading(listing, area):
            try:
                groups = list_synced_groups(self._google, area)
            except ServiceError as error:
                with_data = self._settings.locations or _known_locations(listing, area[0])
                if not is_location_unserved(error, area[1], with_data):
                    raise
                report_unserved_location(listing, self._google, self._neighbours, area, error)
                return
        listing.coverage.read.append(area)
        # DataHub's source works around this group not being listed, so it is asked for.
        guessed = set() if listing.coverage.failed_for(area) else {layout.SPANNER} - groups

        def read(group: str) -> None:
            scope = (*area, group)
            with self._reading(listing, scope):
                try:
                    self._list_group(listing, scope, containers)
                except NotFoundError:
                    if group not in guessed:
                        raise
                except DeniedError:  # perhaps only the answer for a group that does not exist
                    if group not in guessed or "/".join(scope) in listing.memo:
                        raise

        in_parallel(read, sorted(groups | guessed), _GROUPS_AT_ONCE)

    def _list_group(self, listing: Listing, scope: Name, containers: dict[Name, Item]) -> None:
        def take(entries: Sequence[Any]) -> None:
            if entries:
                listing.memo["/".join(scope)] = listing.now
                self._witnesses[scope] = entries[-1].name
            for entry in entries:
                with self._reading(listing, scope):
                    for item in self._items(scope[0], entry):
                        if not item.ref.container:
                            listing.add(item)
                        elif item.address:
                            containers[item.ref.name] = item
                        else:
                            containers.setdefault(item.ref.name, item)

        GroupListing(self._google, scope, listing.memo, take).read()

    def _items(self, project: str, entry: Any) -> list[Item]:
        """The entry, after the containers that it implies."""
        name = EntryName.parse(entry.name)._replace(project=project)
        items = _chain(name, entry.entry_type, entry.entry_source.description)
        if items:
            items[-1].version = version(entry)
        else:
            message = "BigQuery routines, models and connections are not synced."
            self._tally.notice("not-inventory", message, name.id)
        return items

    def read(self, addresses: Sequence[str]) -> list[Reading]:
        (address,) = addresses
        try:
            *above, stub = self._locate(EntryName.parse(address))
        except ValueError:  # it is meant for another job
            return []
        covers = self._filters.leads_to_covered if stub.ref.container else self._filters.covers
        if not covers(stub.ref.path):
            return []
        try:
            return [Reading(address, stub.ref, self.refresh(self.fetch(stub)), above)]
        except NotFoundError:
            if self.exists(stub):  # one answer is not enough to remove anything
                raise
            return [Reading(address, stub.ref, None, above)]

    def _locate(self, name: EntryName) -> list[Item]:
        name = name._replace(project=self._neighbours.project_id(name.project))
        locations = self._settings.locations or [name.location]
        if (
            name.project in self._projects()
            and name.location in locations
            and layout.is_synced(name.group)
        ):
            chain = _chain(name, "", None)
            if name.group == layout.BIGQUERY and len(chain) == 2:
                chain[0].address = str(name._replace(id=name.id.partition("/tables/")[0]))
            return chain and [_project(name.project), *chain]
        return []

    def find_feed_locations(self, known_areas: Sequence[Name]) -> list[str]:
        """The locations that need a feed, since a feed reports only changes in its own.

        `known_areas` are the projects and locations in which earlier runs found data.
        """
        if self._settings.locations:
            return sorted(set(self._settings.locations))
        found = set[str]()
        for project in self._projects():
            found.update(area[1] for area in known_areas if len(area) > 1 and area[0] == project)
            areas = [(project, x) for x in sorted(every_location(self._google, project) - found)]
            answers = in_parallel(partial(has_entries, self._google), areas, LISTS_AT_ONCE)
            found.update(area[1] for area in compress(areas, answers))
        return sorted(found)

    def ensure_feed(self, name: str, topic: str) -> bool:
        return ensure_feed(self._google, self._neighbours, name, self._projects(), topic)

    def _fetch(self, stub: Item) -> Item:
        aspects = Aspects(self._google, stub.address, self._aspect_types)
        _refuse_group_entry(aspects.entry)
        if stub.ref.container:
            return self._items(stub.ref.name[0], aspects.entry)[-1]
        return self._with_record(stub, aspects)

    def _with_record(self, stub: Item, aspects: EntryAspects) -> Item:
        entry, name = aspects.entry, EntryName.parse(stub.address)
        source, kind = entry.entry_source, layout.levels(name, entry.entry_type)[-1].kind
        columns = aspects.columns()
        if columns is None and not name.group.startswith("@"):
            kind = Kind.RESOURCE
        shown = source.display_name if kind is Kind.RESOURCE or name.group[0] != "@" else ""
        thing = Thing(kind, shown or stub.ref.name[-1], source.description)
        if kind is not Kind.RESOURCE:
            thing.columns, thing.table_type = columns or [], _table_type(aspects)
        policy_tags: Mapping[str, tuple[str, ...]] | None = {}
        if self._wants_policy_tags and name.group == layout.BIGQUERY:
            if stub.ref.name[-1].endswith(layout.ALL_SHARDS):
                policy_tags = None
                message = "Policy tags are not read for date shards, where each has its own."
                self._tally.notice("sharded-policy-tags", message, join(stub.ref.name))
            else:
                policy_tags = self._neighbours.table(*stub.ref.name).policy_tags()
        values = {"system": source.system, **(times(source, entry) if self._wants_times else {})}
        self._add_properties(thing, values, source.labels, aspects, policy_tags)
        parent = stub.ref.name[:1] if kind is Kind.RESOURCE else stub.parent
        whole = (
            columns is not None or kind is Kind.RESOURCE or name.group not in layout.WITH_SCHEMAS
        )
        return replace(stub, parent=parent, record=thing, whole=whole)

    def _probe(self, address: str) -> None:
        request = {"name": address, "view": EntryView.BASIC}
        _refuse_group_entry(self._google.call(self._google.get_entry, request, "entry_reads"))


def _refuse_group_entry(entry: Any) -> None:
    """Treats a group's own entry as absent, which also retires an asset that was made for it."""
    if layout.is_group_entry(entry.entry_type):
        raise NotFoundError(f"{entry.name} is the entry of an entry group, not of an asset.")


def _known_locations(listing: Listing, project: str) -> set[str]:
    noted = [key.split("/") for key in [*listing.memo]]
    return {n[1] for n in (*noted, *listing.known_areas) if n[0] == project} - {_SWEPT}


def _chain(name: EntryName, entry_type: str, description: str | None) -> list[Item]:
    """Below the project, down to the entry itself; empty if that is no inventory."""
    levels = layout.levels(name, entry_type)
    if len(levels) == 1:
        return []
    above = (_container(levels[:depth], name[:3]) for depth in range(2, len(levels)))
    return [*above, _leaf(name, levels, description)]


def _leaf(name: EntryName, levels: list[Level], description: str | None) -> Item:
    scope = name[:3]
    if levels[-1].kind in _CONTAINER_KINDS:
        item = _container(levels, scope, description)
    else:
        item = Item(Ref(levels[-1].name, levels[-1].name, scope, scope[:2]), levels[-2].name)
    item.address = str(name)
    return item


def _project(project: str) -> Item:
    return _container([Level((project,), Kind.DATABASE)], ())


def _container(chain: list[Level], scope: Name, description: str | None = None) -> Item:
    name, kind = chain[-1]
    ref = Ref(name, name, scope or name, scope[:2] or name, container=True)
    parent = chain[-2].name if len(chain) > 1 else None
    return Item(ref, parent, record=Thing(kind, name[-1], description))


def _table_type(aspects: EntryAspects) -> str:
    entry_type: str = aspects.entry.entry_type.rpartition("/")[2]
    if aspects.entry.name.partition("/entryGroups/")[2].startswith("@"):
        stated = aspects.value(entry_type, "tableType") or aspects.value(entry_type, "type")
        return stated or entry_type.rpartition("-")[2].upper()
    return entry_type
