"""Lists the Schemas that Collibra has under any System, and the tables of chosen ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from catalog_sync.model.inventory import Kind
from catalog_sync.model.names import Name, parse
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Relation, Tag
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.graph import Filter, Graph, Nested, Selection, by_id, one_of
from catalog_sync.systems.collibra.metamodel import Metamodel

SYSTEM = "System"
DATABASE_TYPES = (words.ASSET_TYPES[Kind.DATABASE], words.ASSET_TYPES[Kind.PROJECT])
_SCHEMA = words.ASSET_TYPES[Kind.SCHEMA]
_LAKE_TYPES = (words.ASSET_TYPES[Kind.LAKE], words.ASSET_TYPES[Kind.ZONE])
_TABLE_TYPES = (words.ASSET_TYPES[Kind.TABLE], words.ASSET_TYPES[Kind.VIEW])


class Node(Reference, gc=False):
    """An asset, with only what is needed to tell which source object it stands for."""

    name: str
    type: Reference
    marks: list[Tag]
    parents: list[Relation]
    display_name: str | None = None
    status: Reference | None = None

    @property
    def name_parts(self) -> Name:
        return tuple(part.strip() for part in parse(self.name))

    @property
    def aliases(self) -> set[str]:
        """A steward may change the display name, but ingestion keeps the full name."""
        return {self.name_parts[-1], (self.display_name or "").strip()} - {""}


class SchemaEntry(NamedTuple):
    """A Schema, with the names of its database and the ids of everything above it."""

    node: Node
    database_names: set[str]
    ancestor_ids: set[str]


class SchemaIndex:
    """Reads all containers once, on first use. They are few compared with tables and columns."""

    def __init__(self, graph: Graph, model: Metamodel) -> None:
        self._graph = graph
        self._model = model
        self._tables: dict[str, list[Node]] = {}  # by the id of their Schema

    def find_schemas(self, name: str) -> list[SchemaEntry]:
        """Returns the Schemas that have `name` in any letter case."""
        return self._schemas_by_name.get(name.lower(), [])

    def get_container(self, asset_id: str) -> Node | None:
        return self._containers.get(asset_id)

    def get_ancestor_ids(self, node: Node) -> set[str]:
        """Includes the node itself. Edge's trees may name their System only in the full name."""
        ids = {ancestor.id for ancestor in self._iterate_ancestors(node)}
        if ids.isdisjoint(self._system_ids.values()) and node.name_parts[0] in self._system_ids:
            ids.add(self._system_ids[node.name_parts[0]])
        return ids

    def load_tables(self, schema_ids: Collection[str]) -> None:
        """Reads the tables of those Schemas that have not been read yet."""
        tables: dict[str, dict[str, Node]] = {i: {} for i in schema_ids if i not in self._tables}

        def build_filter(ids: list[str]) -> Filter:
            in_schemas = {"incomingRelations": {"any": {"source": by_id(ids)}}}
            return {"type": by_id(self._get_type_ids(*_TABLE_TYPES)), **in_schemas}

        for table in self._graph.find("assets", self._selection, sorted(tables), build_filter):
            for relation in table.parents:
                tables.get(relation.other.id, {})[table.id] = table
        self._tables |= {schema_id: [*found.values()] for schema_id, found in tables.items()}

    def get_tables(self, schema_id: str) -> list[Node]:
        return self._tables[schema_id]

    @cached_property
    def _selection(self) -> Selection[Node]:
        types = self._model.relation_types
        names = (words.PARENT_RELATIONS - {words.PART_OF_TABLE}) & types.keys()
        marks = f'{{name:{{startsWith:"{words.MARK_PREFIX}"}}}}'
        parents = one_of(types[name].id for name in names)
        return Selection(
            Node,
            "name:fullName display_name:displayName type{id} status{id}",
            (
                Nested("marks", "tags", "name", 2, marks),
                Nested("parents", "incomingRelations", "type{id} other:source{id}", 3, parents),
            ),
        )

    @cached_property
    def _containers(self) -> dict[str, Node]:
        type_ids = self._get_type_ids(SYSTEM, _SCHEMA, *DATABASE_TYPES, *_LAKE_TYPES)
        nodes = self._graph.scan("assets", self._selection, {"type": by_id(type_ids)})
        return {node.id: node for node in nodes}

    @cached_property
    def _system_ids(self) -> dict[str, str]:
        nodes = self._containers.values()
        return {node.name: node.id for node in nodes if self._has_type(node, SYSTEM)}

    @cached_property
    def _schemas_by_name(self) -> dict[str, list[SchemaEntry]]:
        schemas = defaultdict(list)
        for node in self._containers.values():
            if self._has_type(node, _SCHEMA):
                entry = SchemaEntry(
                    node, self._get_database_names(node), self.get_ancestor_ids(node)
                )
                for name in {alias.lower() for alias in node.aliases}:
                    schemas[name].append(entry)
        return schemas

    def _get_database_names(self, schema: Node) -> set[str]:
        ancestors = self._iterate_ancestors(schema)
        database = next((node for node in ancestors if self._has_type(node, *DATABASE_TYPES)), None)
        return {*(database.aliases if database else ()), *schema.name_parts[1:][-2:-1]}

    def _iterate_ancestors(self, node: Node) -> Iterator[Node]:
        """Yields `node` first, and then the nearest ancestors. Relations may form a cycle."""
        queue, seen_ids = [node], {node.id}
        for current in queue:
            yield current
            for relation in current.parents:
                parent = self._containers.get(relation.other.id)
                if parent and parent.id not in seen_ids:
                    seen_ids.add(parent.id)
                    queue.append(parent)

    def _has_type(self, node: Node, *public_ids: str) -> bool:
        return any(self._model.is_kind_of(node.type.id, public_id) for public_id in public_ids)

    def _get_type_ids(self, *public_ids: str) -> list[str]:
        model = self._model
        return [
            i for i in model.asset_type_by_id if any(model.is_kind_of(i, p) for p in public_ids)
        ]
