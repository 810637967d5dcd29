"""Finds assets along the relations from a System down to its columns, and back up."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from more_itertools import chunked

from catalog_sync.model.annotations import COLUMN, SCHEMA, SEMANTIC_VIEW, TABLE, VIEW
from catalog_sync.model.names import Name
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Relation
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.graph import (
    VALUES_PER_QUERY,
    Filter,
    Graph,
    Nested,
    Selection,
    by_id,
    one_of,
)
from catalog_sync.systems.collibra.metamodel import Named, Types

DATABASE, TERM = "Database", "BusinessTerm"
TABLES = (TABLE, VIEW, SEMANTIC_VIEW)
_KINDS = {"DatabaseView": VIEW, **{name: name for name in (DATABASE, SCHEMA, TABLE, COLUMN, TERM)}}
# The relation that puts each kind under its parent. For a semantic view, any from a schema does.
_PLACED_BY = {
    DATABASE: words.GROUPS,
    SCHEMA: words.HAS_SCHEMA,
    TABLE: words.CONTAINS_TABLE,
    VIEW: words.CONTAINS_TABLE,
    COLUMN: words.PART_OF_TABLE,
}


class Node(Reference, gc=False):
    type: Reference
    above: list[Relation]
    tables: list[Relation]
    shown: str | None = None
    status: Named | None = None


class _Holder(Reference):
    attributes: list[Reference]


class Tree:
    def __init__(self, graph: Graph, types: Types, system: str, missing_status: str) -> None:
        self._graph = graph
        self._system = system
        self._missing_status = missing_status.casefold()
        self._kinds = {type_id: _kind_of(types, type_id) for type_id in types.asset_type_by_id}
        self._placed_by = {kind: types.relation_types[name].id for kind, name in _PLACED_BY.items()}
        containers = one_of([self._placed_by[DATABASE], self._placed_by[SCHEMA]])
        above = f"{{_or:[{containers},{{source:{one_of(self.types_of(SCHEMA))}}}]}}"
        part_of = one_of([self._placed_by[COLUMN]])
        self.lists = (
            Nested("above", "incomingRelations", "type{id} other:source{id}", 2, above),
            Nested("tables", "outgoingRelations", "type{id} other:target{id}", 2, part_of),
        )
        self.fields = "shown:displayName type{id} status{id name}"
        self.nodes = Selection(Node, self.fields, self.lists)

    def kind(self, node: Node) -> str:
        return self._kinds.get(node.type.id, "")

    def types_of(self, *kinds: str) -> list[str]:
        return sorted(type_id for type_id, kind in self._kinds.items() if kind in kinds)

    def is_present(self, node: Node) -> bool:
        status = (node.status.id, node.status.name.casefold()) if node.status else ()
        return bool(node.shown) and self._missing_status not in status

    def parents(self, node: Node) -> list[str]:
        placed_by = self._placed_by.get(self.kind(node))
        relations = node.above + node.tables
        return sorted(it.other.id for it in relations if placed_by in (None, it.type.id))

    def path(self, node: Node, above: Mapping[str, Name]) -> Name | None:
        """Of several parents, the first that has a path counts."""
        parent = next((parent for parent in self.parents(node) if parent in above), None)
        return (*above[parent], str(node.shown)) if parent and self.is_present(node) else None

    def children[N: Node](
        self,
        selection: Selection[N],
        parents: Iterable[str],
        *kinds: str,
        only: Filter | None = None,
    ) -> Iterator[N]:
        """Also those that are related in another way, which have no `path` here."""
        side, end = ("outgoing", "target") if COLUMN in kinds else ("incoming", "source")

        def where(ids: list[str]) -> Filter:
            related = {f"{side}Relations": {"any": {end: by_id(ids)}}}
            return {**related, "type": by_id(self.types_of(*kinds)), **(only or {})}

        return filter(self.is_present, self._graph.find("assets", selection, parents, where))

    def databases(self) -> dict[str, Name]:
        return self._paths(self.children(self.nodes, [self._system], DATABASE), {self._system: ()})

    def objects(self, wanted: Collection[Name] | None = None) -> dict[Name, str]:
        """The asset that is synced for each schema and table: of several, the lowest id."""

        def below(above: dict[str, Name], depth: int, *kinds: str) -> dict[str, Name]:
            if wanted is None:
                return self._paths(self.children(self.nodes, above, *kinds), above)
            leading = {path[: depth + 1] for path in wanted if len(path) > depth}
            starts = {path[:depth] for path in leading}
            parents = [its_id for its_id, path in above.items() if path in starts]
            found = (
                node
                for names in chunked(sorted({path[depth] for path in leading}), VALUES_PER_QUERY)
                for node in self.children(
                    self.nodes, parents, *kinds, only={"displayName": {"in": names}}
                )
            )
            return self._paths(found, above)

        schemas = below(self.databases(), 1, SCHEMA)
        paths = schemas | below(schemas, 2, *TABLES)
        return {paths[its_id]: its_id for its_id in sorted(paths, reverse=True)}

    def holders_of_attributes(self, ids: Iterable[str]) -> dict[str, str]:
        """The asset of each attribute that still exists, and of the others that it has."""
        selection = Selection(_Holder, "", (Nested("attributes", "attributes", "id", 10),))
        found = self._graph.find(
            "assets", selection, sorted(ids), lambda some: {"attributes": {"any": by_id(some)}}
        )
        return {attribute.id: asset.id for asset in found for attribute in asset.attributes}

    def locate(self, ids: Iterable[str]) -> tuple[dict[str, Node], dict[str, Name]]:
        """These assets and those above, and the paths of all but columns under the System."""
        nodes: dict[str, Node] = {}
        asked, sought = {self._system}, set(ids)
        while sought := sought - asked:
            asked |= sought
            found = [*self._graph.find("assets", self.nodes, sorted(sought), by_id)]
            nodes |= {node.id: node for node in found}
            sought = {
                parent
                for node in found
                if self.kind(node) not in ("", TERM)
                for parent in self.parents(node)
            }
        paths: dict[str, Name] = {}
        above: dict[str, Name] = {self._system: ()}
        for kinds in ((DATABASE,), (SCHEMA,), TABLES):
            above = self._paths((n for n in nodes.values() if self.kind(n) in kinds), above)
            paths |= above
        return nodes, paths

    def _paths(self, nodes: Iterable[Node], above: Mapping[str, Name]) -> dict[str, Name]:
        return {node.id: path for node in nodes if (path := self.path(node, above))}


def _kind_of(types: Types, type_id: str) -> str:
    for kind in types.lineage(type_id):
        if kind.name == SEMANTIC_VIEW:  # Collibra publishes no id for this type
            return SEMANTIC_VIEW
        if kind.public_id in _KINDS:
            return _KINDS[kind.public_id]
    return ""
