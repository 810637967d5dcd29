"""The `dataplex-lakes` source: lakes, zones, their datasets and buckets, and the tables in them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from google.cloud import dataplex_v1
from google.cloud.dataplex_v1 import Asset, Entity, GetEntityRequest, Schema, StorageSystem, Zone
from msgspec.structs import replace

from catalog_sync.errors import DeniedError, NotFoundError, TransientError
from catalog_sync.model.adapters import Listing
from catalog_sync.model.inventory import Field, Kind, Thing, flatten
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import Name
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.inventory import LISTS_AT_ONCE, InventorySource, times, version
from catalog_sync.systems.dataplex.layout import bigquery_entry, get_sharded_entry_table

_QUOTA = "lake_reads"
_DATASET = re.compile(r"projects/([^/]+)/datasets/([^/]+)(?:/tables/(.+))?")


class LakesSource(InventorySource):
    @cached_property
    def _lakes(self) -> dataplex_v1.DataplexServiceClient:
        address = self._google.connection.endpoints.dataplex
        return self._google.client(dataplex_v1.DataplexServiceClient, address)

    @cached_property
    def _metadata(self) -> dataplex_v1.MetadataServiceClient:
        address = self._google.connection.endpoints.dataplex
        return self._google.client(dataplex_v1.MetadataServiceClient, address)

    def _list(self, listing: Listing, projects: list[str]) -> None:
        if any(name.startswith("aspect.") for name in self._details["zones"]):
            self._tally.notice(
                "zone-aspects", "Zones have no aspects, so that mapping stays empty."
            )
        found = in_parallel(
            lambda project: self._list_project(listing, project), projects, LISTS_AT_ONCE
        )
        zones = [zone for project_zones in found for zone in project_zones]
        in_parallel(lambda zone: self._list_zone(listing, zone), zones, LISTS_AT_ONCE)

    def _list_project(self, listing: Listing, project: str) -> list[Item]:
        """Adds the project, its lakes and their zones, and returns the zones."""
        ref = Ref((f"{project}(project)",), (project,), (project,), (project,), container=True)
        top = Item(ref, record=Thing(Kind.PROJECT, project))
        listing.add(top)
        lakes: list[Item] = []
        for location in self._settings.locations or ["-"]:
            scope = (project,) if location == "-" else (project, location)
            listing.coverage.read.append(scope)
            with self._reading(listing, scope):
                request = {"parent": f"projects/{project}/locations/{location}", "page_size": 1000}
                for page in self._google.pages(self._lakes.list_lakes, request, _QUOTA):
                    lakes += (_below(top, lake, Kind.LAKE) for lake in page.lakes)
                    for unreachable in page.unreachable_locations:
                        with self._reading(listing, (project, unreachable.rpartition("/")[2])):
                            raise TransientError(f"Dataplex could not reach {unreachable}.")
        zones = []
        for lake in lakes:
            listing.add(lake)
            if lake.ref.area not in listing.coverage.read:
                listing.coverage.read.append(lake.ref.area)
            with self._reading(listing, lake.ref.scope):
                for zone in self._each(self._lakes.list_zones, lake.address, "zones", 1000):
                    values = {"zone_type": Zone.Type(zone.type_).name}
                    properties = self._properties("zones", values, zone.labels)
                    zones.append(_below(lake, zone, Kind.ZONE, properties=properties))
        return zones

    def _list_zone(self, listing: Listing, zone: Item) -> None:
        listing.add(zone)
        self._witnesses[zone.ref.scope] = zone.address
        holders: dict[str, Item] = {}
        with self._reading(listing, zone.ref.scope):
            for asset in self._each(self._lakes.list_assets, zone.address, "assets", 1000):
                with self._reading(listing, zone.ref.scope):
                    holders[asset.name.rpartition("/")[2]] = holder = self._holder(zone, asset)
                    listing.add(holder)
            for entity in self._each(self._metadata.list_entities, zone.address, "entities", 500):
                if holder := holders.get(entity.asset):  # type: ignore[assignment]
                    self._witnesses[zone.ref.scope] = entity.name
                    stub = _stub(holder, entity)
                    # The entity's time says nothing about what is read from elsewhere.
                    listing.add(replace(stub, version="") if self._reads_beyond(entity) else stub)
                else:
                    with self._reading(listing, zone.ref.scope):
                        raise ValueError(f"the zone does not list the asset of `{entity.name}`")

    def _each(
        self, method: Callable[..., Any], parent: str, field: str, size: int
    ) -> Iterator[Any]:
        for page in self._google.pages(method, {"parent": parent, "page_size": size}, _QUOTA):
            yield from getattr(page, field)

    def _holder(self, zone: Item, asset: Any) -> Item:
        """A zone's dataset or bucket. It is no part of a filter path, so it has the zone's."""
        resource = asset.resource_spec.name
        if asset.resource_spec.type_ == Asset.ResourceSpec.Type.STORAGE_BUCKET:
            bucket = resource.rpartition("/")[2]
            name: Name = (*zone.ref.path, f"{bucket}(bucket)")
            thing = Thing(Kind.BUCKET, bucket, asset.description)
        elif match := _DATASET.fullmatch(resource):
            name = self._neighbours.project_id(match[1]), match[2]
            thing = Thing(Kind.SCHEMA, match[2], asset.description)
        else:
            raise ValueError(f"`{resource}` is neither a bucket nor a dataset")
        return Item(replace(zone.ref, name=name), zone.ref.name, asset.name, record=thing)

    def _fetch(self, stub: Item) -> Item:
        request = {"name": stub.address, "view": GetEntityRequest.EntityView.SCHEMA}
        entity = self._google.call(self._metadata.get_entity, request, _QUOTA)
        if not entity.name:
            raise ValueError(f"{stub.address} came back empty")
        fields = [*map(_field, entity.schema.fields)]
        names = {field.name for field in fields}
        fields += [
            Field(partition.name, Schema.Type(partition.type_).name, "", "")
            for partition in entity.schema.partition_fields
            if partition.name not in names
        ]
        table_type = Entity.Type(entity.type_).name
        thing = Thing(
            Kind.TABLE, stub.ref.name[-1], entity.description, table_type, {}, flatten(fields)
        )

        labels, aspects, policy_tags = {}, None, {}
        if self._reads_beyond(entity):
            table = self._neighbours.table(*stub.ref.name)
            labels, policy_tags = table.labels, table.policy_tags()
            if self._aspect_types:
                aspects = self._catalog_entry(stub.ref.name, table.location.lower())
        values = {"system": StorageSystem(entity.system).name, **times(entity)}
        self._add_properties(thing, values, labels, aspects, policy_tags)
        return replace(stub, record=thing)

    def _reads_beyond(self, entity: Any) -> bool:
        mapped = self._wants_labels or self._wants_policy_tags or bool(self._aspect_types)
        return mapped and entity.system == StorageSystem.BIGQUERY

    def _catalog_entry(self, table: Name, location: str) -> Aspects:
        def read(name: str) -> Aspects:
            entry = bigquery_entry(table[0], location, table[1], name)
            return Aspects(self._google, str(entry), self._aspect_types)

        try:
            return read(table[2])
        except NotFoundError, DeniedError:
            if not (sharded := get_sharded_entry_table(table[2])):
                raise
            return read(sharded)

    def _probe(self, address: str) -> None:
        getters: dict[str, Callable[..., Any]] = {
            "lakes": self._lakes.get_lake,
            "zones": self._lakes.get_zone,
            "assets": self._lakes.get_asset,
            "entities": self._metadata.get_entity,
        }
        self._google.call(getters[address.split("/")[-2]], {"name": address}, _QUOTA)


def _below(parent: Item, message: Any, kind: Kind, **more: Any) -> Item:
    """A lake or a zone."""
    segments = message.name.split("/")
    above, own_id, area = parent.ref.path, segments[-1], (parent.ref.path[0], segments[3])
    path = (*above, own_id)
    ref = Ref((*above, f"{own_id}({kind})"), path, (*area, *path[1:]), area, container=True)
    thing = Thing(kind, own_id, message.description, **more)
    return Item(ref, parent.ref.name, message.name, record=thing)


def _stub(holder: Item, entity: Any) -> Item:
    above = holder.ref.name
    if match := _DATASET.fullmatch(entity.data_path):
        table = match[3] or entity.id  # an entity's id may differ from its table's name
    else:
        above, table = (*above[:-1], above[-1].removesuffix("(bucket)")), entity.id
    ref = replace(holder.ref, name=(*above, table), path=(*holder.ref.path, table), container=False)
    return Item(ref, holder.ref.name, entity.name, version(entity))


def _field(field: Any) -> Field:
    data_type, mode = Schema.Type(field.type_).name, Schema.Mode(field.mode).name
    return Field(field.name, data_type, mode, field.description, [*map(_field, field.fields)])
