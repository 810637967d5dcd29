"""Compiles a validated query to closures, and counts the nodes that it could return."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple, cast

from graphql import (
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLIncludeDirective,
    GraphQLObjectType,
    GraphQLSkipDirective,
    InlineFragmentNode,
    SelectionNode,
    SelectionSetNode,
)
from graphql.execution.values import get_argument_values, get_directive_values

from catalog_sandbox.collibra.graph import filters, planner
from catalog_sandbox.collibra.graph.fields import (
    ATTRIBUTE_TYPE_NAMES,
    SCALARS,
    TYPES,
    Field,
    Getter,
    QueryError,
)
from catalog_sandbox.collibra.graph.schema import schema
from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.store import Store
from catalog_sandbox.collibra.values import rfc3339

# Many assets share each object of these types, so one query renders it once.
_SHARED_TYPES = frozenset(
    {"AssetType", "AttributeType", "RelationType", "Status", "Domain", "Tag", "Role", "User"}
)


class Compiled(NamedTuple):
    read: Getter
    cost: int


class Compiler:
    def __init__(
        self, store: Store, fragments: Mapping[str, FragmentDefinitionNode], variables: Any
    ) -> None:
        self._store = store
        self._fragments = fragments
        self._variables = variables

    def compile_object(self, type_name: str, selections: Sequence[SelectionSetNode]) -> Compiled:
        if type_name == "Attribute":
            return self._any_attribute(selections)
        nodes_by_key: dict[str, list[FieldNode]] = {}
        for node in self._field_nodes(type_name, selections):
            nodes_by_key.setdefault((node.alias or node.name).value, []).append(node)
        parts = {key: self._field(type_name, nodes) for key, nodes in nodes_by_key.items()}
        readers = [(key, part.read) for key, part in parts.items()]

        def read(item: object) -> dict[str, Any]:
            return {key: read_field(item) for key, read_field in readers}

        cost = sum(part.cost for part in parts.values())
        return Compiled(cache(read) if type_name in _SHARED_TYPES else read, cost)

    def _any_attribute(self, selections: Sequence[SelectionSetNode]) -> Compiled:
        by_kind = {
            kind: self.compile_object(name, selections)
            for kind, name in ATTRIBUTE_TYPE_NAMES.items()
        }
        cost = max(compiled.cost for compiled in by_kind.values())
        return Compiled(lambda attribute: by_kind[attribute.type.kind].read(attribute), cost)

    def _field_nodes(
        self, type_name: str, selections: Iterable[SelectionSetNode]
    ) -> Iterator[FieldNode]:
        for selection in selections:
            for node in filter(self._is_included, selection.selections):
                if isinstance(node, FieldNode):
                    yield node
                    continue
                fragment = (
                    self._fragments[node.name.value]
                    if isinstance(node, FragmentSpreadNode)
                    else cast(InlineFragmentNode, node)
                )
                condition = fragment.type_condition
                if condition is None or condition.name.value in (type_name, "Attribute"):
                    yield from self._field_nodes(type_name, [fragment.selection_set])

    def _is_included(self, selection: SelectionNode) -> bool:
        node = cast(FieldNode, selection)  # fragments carry directives in the same way
        skip = get_directive_values(GraphQLSkipDirective, node, self._variables)
        include = get_directive_values(GraphQLIncludeDirective, node, self._variables)
        return not (skip and skip["if"]) and not (include and not include["if"])

    def _field(self, type_name: str, nodes: Sequence[FieldNode]) -> Compiled:
        name = nodes[0].name.value
        if name == "__typename":
            return Compiled(lambda _item: type_name, 0)
        if name not in TYPES[type_name]:
            raise QueryError(f"The sandbox does not implement introspection ({name}).")
        field = TYPES[type_name][name]
        get = field.bind(self._store)
        if field.type in SCALARS:
            return Compiled(_scalar_reader(field.type, get), 0)
        selections = [node.selection_set for node in nodes if node.selection_set]
        read, cost = self.compile_object(field.type, selections)
        if not field.is_list:
            cost += self._store.switches.object_node_cost
            return Compiled(lambda item: None if (o := get(item)) is None else read(o), cost)

        definition = cast(GraphQLObjectType, schema().type_map[type_name]).fields[name]
        arguments = get_argument_values(definition, nodes[0], self._variables)
        limit, offset = arguments["limit"], arguments["offset"]
        if limit is None or offset is None or limit < 0 or offset < 0:
            raise QueryError(f"The limit and offset of {name} must be 0 or more.")
        end = offset + limit
        where, order = arguments.get("where"), arguments.get("order")
        if (type_name, name) == ("Query", "assets"):
            get = self._asset_search(where or {}, order)
        elif type_name == "Query" or where or order:
            get = self._search(field, get, where, order)
        else:
            return Compiled(lambda item: [*map(read, get(item)[offset:end])], limit * (1 + cost))
        return Compiled(
            lambda item: [*map(read, islice(get(item), offset, end))], limit * (1 + cost)
        )

    def _search(self, field: Field, get: Getter, where: filters.Where | None, order: Any) -> Getter:
        test = filters.compile_filter(self._store, field.type, where or {})
        keys = list(filters.sort_keys(self._store, field.type, order))
        if not keys:
            return lambda item: filter(test, get(item))
        return lambda item: filters.ordered(filter(test, get(item)), keys)

    def _asset_search(self, where: filters.Where, order: Any) -> Getter:
        store = self._store

        def candidates(_root: object) -> Iterable[Asset]:
            found = planner.candidates_by_id(store, where)
            return filter(store.is_visible, found) if store.hidden_domains else found

        # Candidates come in order of id, so that order needs no sort and stops at a full page.
        needs_sort = order != [{"id": "asc"}]
        return self._search(TYPES["Query"]["assets"], candidates, where, needs_sort and order)


def _scalar_reader(scalar: str, get: Getter) -> Getter:
    if scalar == "DateTime":
        format_once = cache(rfc3339)
        return lambda item: format_once(get(item))
    if scalar == "Date":
        return lambda item: rfc3339(get(item))[:10]
    return get
