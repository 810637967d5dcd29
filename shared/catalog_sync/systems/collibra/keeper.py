"""Finds, just before a deletion, the assets that hold something this instance did not make."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

from more_itertools import chunked
from msgspec import Struct

from catalog_sync.config.load import Job
from catalog_sync.model.resources import Change, Key, Live
from catalog_sync.runtime.paging import RestlessListError
from catalog_sync.systems.collibra.assets import Responsibility, Tag
from catalog_sync.systems.collibra.client import PAGE, REST, Client, Reference
from catalog_sync.systems.collibra.graph import Graph, Nested, Selection, by_id
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.settings import CollibraTargetSettings
from catalog_sync.systems.collibra.vocabulary import (
    LINEAGE_RELATIONS,
    PARENT_RELATIONS,
    PART_OF_TABLE,
    Ids,
)

CLASSIFICATIONS = "/rest/catalog/1.0/dataClassification/classificationMatches/bulk"
IDS_PER_ADDRESS = 40
_ACCEPTED = {"statuses": "ACCEPTED"}

# Each list with its filter for one asset.
_HANGING = {"comments": "baseResourceId", "attachments": "baseResourceId", "ratings": "assetId"}


class _Other(Reference):
    status: Reference | None = None


class _Made(Struct):
    type: Reference
    by: Reference | None = None
    other: _Other | None = None


class _Asset(Reference):
    tags: list[Tag]
    attributes: list[_Made]
    incoming: list[_Made]
    outgoing: list[_Made]
    responsibilities: list[Responsibility]


class _Hanging(Reference, rename="camel"):
    base_resource: Reference | None = None
    asset: Reference | None = None

    @property
    def on(self) -> str:
        owner = self.base_resource or self.asset
        return owner.id if owner else ""


_EVERYTHING = Selection(
    _Asset,
    "",
    (
        Nested("tags", "tags", "name", 3),
        Nested("attributes", "attributes", "type{id} by:modifiedBy{id}", 8),
        Nested("incoming", "incomingRelations", "type{id} by:createdBy{id} other:source{id}", 8),
        Nested(
            "outgoing",
            "outgoingRelations",
            "type{id} by:createdBy{id} other:target{id status{id}}",
            4,
        ),
        Nested(
            "responsibilities", "responsibilities", "id role{id} user{id} group:userGroup{id}", 2
        ),
    ),
)


class Keeper:
    def __init__(self, job: Job, client: Client, model: Metamodel, ids: Ids) -> None:
        self._client = client
        self._model = model
        self._ids = ids
        # In a plan, the lineage that it has removed: pipeline, relation and table.
        self.unlinked: set[tuple[str, ...]] = set()
        self._our_attributes = {kind.id for kind in model.attributes.values()}
        for peer in job.config.jobs.values():
            if isinstance(peer.target, CollibraTargetSettings):
                for mapping in peer.target.properties.blocks().values():
                    self._our_attributes.update(mapping.values())

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        change_of = {live[change.key].id: change for change in deletions}
        kept = dict.fromkeys(change_of, "it could not be read again")
        children: dict[str, list[str]] = {}
        users: defaultdict[str, list[str]] = defaultdict(list)  # pipelines, by our own lineage
        for asset in Graph(self._client).find("assets", _EVERYTHING, change_of, by_id):
            children[asset.id] = []
            if why := self._foreign_work(
                asset, change_of[asset.id], live, children[asset.id], users[asset.id]
            ):
                kept[asset.id] = why
            else:
                del kept[asset.id]
        for asset_id, why in self._hanging([i for i in change_of if i not in kept]):
            kept[asset_id] = why
        for asset_id, pipelines in users.items():
            if any(it in kept or it not in change_of for it in set(pipelines) - deleted):
                kept.setdefault(asset_id, "a pipeline still uses it")
        for asset_id in change_of:  # children come first
            below = set(children.get(asset_id, ())) - deleted
            if any(child in kept or child not in change_of for child in below):
                kept.setdefault(asset_id, "something below it stays")
        return {change_of[asset_id].key: why for asset_id, why in kept.items()}

    def _foreign_work(
        self,
        asset: _Asset,
        change: Change,
        live: Mapping[Key, Live],
        children: list[str],
        users: list[str],
    ) -> str:
        """Ours is what our user wrote or, since the user may change, what the ledger holds."""
        us, written = Reference(self._model.user), change.entry.fields
        above = live.get(change.parent or "")
        parent = above.id if above else self._model.system.id
        for relations, incoming in ((asset.incoming, True), (asset.outgoing, False)):
            for relation in relations:
                name = self._model.relation_names.get(relation.type.id)
                other = relation.other.id if relation.other else ""
                if name in PARENT_RELATIONS and incoming == (name == PART_OF_TABLE):
                    children.append(other)
                elif name in LINEAGE_RELATIONS and relation.by == us:
                    status = relation.other.status if relation.other else None
                    retired = status == Reference(self._model.missing_status)
                    if not (incoming or retired or (other, name, asset.id) in self.unlinked):
                        users.append(other)
                elif name not in PARENT_RELATIONS or not (relation.by == us or other == parent):
                    return "it has someone else's relation"
        field_of = {kind.id: name for name, kind in self._model.attributes.items()}
        for attribute in asset.attributes:
            field = field_of.get(attribute.type.id, f"property:{attribute.type.id}")
            by_us = attribute.by == us and (
                field in written or attribute.type.id in self._our_attributes
            )
            if not by_us and (field not in written or written[field] != change.old.get(field)):
                return "it has someone else's attribute"
        if any(not tag.name.startswith(self._ids.mark_prefix) for tag in asset.tags):
            return "it has someone else's tag"
        if any(responsibility.field not in written for responsibility in asset.responsibilities):
            return "it has a responsibility"
        return ""

    def _hanging(self, ids: list[str]) -> Iterator[tuple[str, str]]:
        """What the Knowledge Graph does not show."""
        client, wanted = self._client, set(ids)
        for collection, one_asset in _HANGING.items():
            path = f"{REST}/{collection}"
            having = self._owners_if_few(path, len(ids))
            if having is None:
                having = {
                    i for i in ids if client.page(path, _Hanging, 0, **{one_asset: i}).results
                }
            yield from ((asset_id, f"it has {collection}") for asset_id in having & wanted)
        chunks = list(chunked(ids, IDS_PER_ADDRESS))
        having = self._owners_if_few(CLASSIFICATIONS, len(chunks), **_ACCEPTED)
        if having is None:
            having = {
                row.on
                for chunk in chunks
                for row in client.everything(CLASSIFICATIONS, _Hanging, assetIds=chunk, **_ACCEPTED)
            }
        yield from ((asset_id, "it has an accepted classification") for asset_id in having & wanted)

    def _owners_if_few(self, path: str, lookups: int, **query: Any) -> set[str] | None:
        """Every asset in a list. None if so many lookups take fewer calls, or it keeps changing."""
        client = self._client
        if lookups > 2 and client.page(path, _Hanging, 0, **query).total < PAGE * lookups:
            with suppress(RestlessListError):
                return {row.on for row in client.everything(path, _Hanging, **query)}
        return None
