"""Reads assets, with the tags, attributes and relations that this job cares about."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any

from more_itertools import map_reduce
from msgspec import Struct
from msgspec.structs import replace

from catalog_sync.model.resources import Change, Fields, Key
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.graph import Filter, Graph, Nested, Selection, by_id, one_of
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.values import SEVERAL, AttributeType
from catalog_sync.systems.collibra.vocabulary import (
    LINEAGE_RELATIONS,
    PARENT_RELATIONS,
    PART_OF_TABLE,
    Ids,
    lineage_field,
    relation_field,
    responsible_field,
)

LINKED = "yes"  # the value of a relation's field


class Tag(Struct, gc=False):
    name: str


class External(Struct, gc=False):
    key: str
    id: str = ""


class Attribute(Struct, gc=False):
    type: Reference
    value: Any = None
    id: str = ""


class Relation(Struct, gc=False):
    type: Reference
    other: Reference
    id: str = ""


class Responsibility(Reference, gc=False):
    role: Reference
    user: Reference | None = None
    group: Reference | None = None

    @property
    def field(self) -> str:
        owner = self.user or self.group
        return responsible_field(self.role.id, owner.id if owner else "")


class Asset(Reference, gc=False):
    name: str
    type: Reference
    domain: Reference
    tags: list[Tag]
    externals: list[External]
    above: list[Relation]
    tables: list[Relation]
    shown: str | None = None
    status: Reference | None = None
    people: list[Responsibility] = []
    string: list[Attribute] = []
    numeric: list[Attribute] = []
    boolean: list[Attribute] = []
    date: list[Attribute] = []
    multiValue: list[Attribute] = []  # noqa: N815 - named as in the Knowledge Graph

    @property
    def attributes(self) -> list[Attribute]:
        return [*self.string, *self.numeric, *self.boolean, *self.date, *self.multiValue]

    @property
    def parents(self) -> list[Relation]:
        return self.above + self.tables


class Assets:
    def __init__(self, graph: Graph, model: Metamodel, ids: Ids) -> None:
        self._graph = graph
        self._model = model
        self.ids = ids
        self._lock = threading.Lock()
        self._redactions: dict[Key, tuple[Key, Change]] = {}  # in a plan, with the previous key
        self._select()

    def also_read(self, fields: Set[str]) -> None:
        """For the attributes of mappings that have been dropped."""
        model = self._model
        kinds = {f"property:{kind.id}": kind for kind in model.attribute_types}
        with self._lock:
            if dropped := (fields & kinds.keys()) - model.attributes.keys():
                model.attributes = model.attributes | {name: kinds[name] for name in dropped}
                self._select()

    def _select(self) -> None:
        self._field_of = {kind.id: (name, kind) for name, kind in self._model.attributes.items()}
        self._plain = self._selection("")
        self._editable = self._selection("id ")

    def find[V](self, values: Iterable[V], where: Callable[[list[V]], Filter]) -> Iterator[Asset]:
        return self._graph.find("assets", self._plain, values, where)

    def find_ours(self, keys: Iterable[Key]) -> Iterator[tuple[Key, Asset]]:
        """By external id, so those of any job of this instance."""
        redactions = self._redactions
        key_of = {self.ids.external(redactions[k][0] if k in redactions else k): k for k in keys}

        def where(externals: list[str]) -> Filter:
            ours = {"externalSystemId": {"eq": self.ids.external_system}}
            return {"externalMappings": {"any": {**ours, "externalEntityId": {"in": externals}}}}

        for asset in self.find(key_of, where):
            for key in (key_of[x.key] for x in asset.externals if x.key in key_of):
                yield key, _apply_names(asset, redactions[key][1]) if key in redactions else asset

    def assume_redacted(self, change: Change, previous_key: Key) -> None:
        """Has `find_ours` answer, for the rest of a plan, as if the rename had been written."""
        self._redactions[change.key] = previous_key, change

    def find_editable(self, ids: Iterable[str]) -> Iterator[Asset]:
        """Also with all their tags, and the ids of their mappings, attributes and relations."""
        return self._graph.find("assets", self._editable, ids, by_id)

    def mark_of(self, asset: Asset) -> str | None:
        marks = [tag.name for tag in asset.tags if tag.name.startswith(self.ids.mark_prefix)]
        return self.ids.mark if self.ids.mark in marks else min(marks, default=None)

    def fields(self, asset: Asset, key_of: Mapping[str, Key]) -> Fields:
        model = self._model
        fields = {
            "name": asset.name,
            "type": model.type_name(asset.type.id),
            "domain": asset.domain.id,
        }
        if asset.shown:
            fields["display_name"] = asset.shown.strip()
        if asset.status:
            fields["status"] = asset.status.id
        if mark := self.mark_of(asset):
            fields["mark"] = mark
        for attribute in asset.attributes:
            name, kind = self._field_of[attribute.type.id]
            if text := kind.from_collibra(attribute.value):
                fields[name] = f"{fields[name]}{SEVERAL}{text}" if name in fields else text
        for relation in asset.parents:
            if name := self.relation_field(relation, key_of):
                fields[name] = LINKED
        for responsibility in asset.people:
            fields[responsibility.field] = LINKED
        return fields

    def attribute_field(self, attribute: Attribute) -> str:
        return self._field_of[attribute.type.id][0]

    def relation_field(self, relation: Relation, key_of: Mapping[str, Key]) -> str:
        """Empty for a relation to an asset that is none of this batch's business."""
        name = self._model.relation_names[relation.type.id]
        if name in LINEAGE_RELATIONS:
            return lineage_field(name, relation.other.id)
        parent = key_of.get(relation.other.id)
        return relation_field(name, parent) if parent else ""

    def _selection(self, own_id: str) -> Selection[Asset]:
        model, ids = self._model, self.ids
        names = PARENT_RELATIONS.union(LINEAGE_RELATIONS if model.pipeline_type else ())
        relations = {model.relation_types[name].id for name in names & model.relation_types.keys()}
        part_of = model.relation_types[PART_OF_TABLE].id
        others = relations - {part_of}
        marks = "" if own_id else f'{{name:{{startsWith:"{ids.mark_prefix}"}}}}'
        ours = f'{{externalSystemId:{{eq:"{ids.external_system}"}}}}'
        edge = own_id + "type{id} other:%s{id}"
        # A pipeline's tables are all above it, and a list that overflows costs more queries.
        heads = 16 if model.pipeline_type else 3
        lists = [
            Nested("tags", "tags", "name", 8 if own_id else 2, marks),
            Nested("externals", "externalMappings", f"{own_id}key:externalEntityId", 2, ours),
            Nested("above", "incomingRelations", edge % "source", heads, one_of(others)),
            Nested("tables", "outgoingRelations", edge % "target", 2, one_of([part_of])),
        ]
        lists += attribute_lists(model.attributes.values(), own_id)
        if model.owner_role:
            lists.append(
                Nested("people", "responsibilities", "id role{id} user{id} group:userGroup{id}", 3)
            )
        scalars = "name:fullName shown:displayName type{id} domain{id} status{id}"
        return Selection(Asset, scalars, tuple(lists))


def _apply_names(asset: Asset, change: Change) -> Asset:
    names = change.entry.fields
    return replace(asset, name=names["name"], shown=names.get("display_name", asset.shown))


def attribute_lists(kinds: Iterable[AttributeType], more: str = "") -> tuple[Nested, ...]:
    """The Knowledge Graph has a list for each kind of value."""
    by_list = map_reduce(kinds, lambda kind: kind.graph_list, lambda kind: kind.id, set)
    return tuple(
        Nested(
            name,
            f"{name}Attributes",
            f"{more}type{{id}} value:{'stringValues' if name == 'multiValue' else f'{name}Value'}",
            len(types) + 1,
            one_of(types),
        )
        for name, types in by_list.items()
    )
