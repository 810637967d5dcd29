"""The fields of the search index, and the filters and queries on them."""

import operator
import re
from collections.abc import Callable, Sequence

import msgspec

from catalog_sandbox.datahub.errors import ApiError, not_implemented
from catalog_sandbox.datahub.registry import Json, key_of
from catalog_sandbox.datahub.shapes import Record
from catalog_sandbox.datahub.store import Entity, Store, is_removed, value_of

Field = Callable[[str, Entity], Sequence[str]]
Matcher = Callable[[str, Entity], bool]

_PROPERTY_PREFIX = "structuredProperties."
_TERM = r'([\w.]+):"((?:[^"\\]|\\.)*)"'
_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "IEQUAL": lambda held, wanted: held.lower() == wanted.lower(),
    "CONTAIN": operator.contains,
    "START_WITH": str.startswith,
    "END_WITH": str.endswith,
}


class Criterion(Record):
    field: str
    values: list[str] = []
    condition: str = "EQUAL"
    negated: bool = False


class Conjunction(Record):
    criteria: list[Criterion]


class Filter(Record):
    alternatives: list[Conjunction] = msgspec.field(name="and")  # DataHub ORs them


def tags_in(aspect: Json) -> list[str]:
    return [association["tag"] for association in aspect.get("tags", ())]


def terms_in(aspect: Json) -> list[str]:
    return [association["urn"] for association in aspect.get("terms", ())]


_URNS_IN = {"globalTags": tags_in, "glossaryTerms": terms_in}


def _of_asset(name: str) -> Field:
    return lambda _urn, entity: _URNS_IN[name](value_of(entity, name))


def _of_columns(aspect_name: str, key: str, name: str) -> Field:
    return lambda _urn, entity: [
        urn
        for column in value_of(entity, aspect_name).get(key, ())
        for urn in _URNS_IN[name](column.get(name, {}))
    ]


def _of_key(key: str) -> Field:
    return lambda urn, _entity: [value] if (value := key_of(urn).get(key)) else []


def _of_aspects(key: str, *aspect_names: str) -> Field:
    def values(_urn: str, entity: Entity) -> list[str]:
        for name in aspect_names:
            if value := value_of(entity, name).get(key):
                return value if isinstance(value, list) else [value]
        return []

    return values


def _has(name: str) -> Field:
    held = _of_asset(name)
    return lambda urn, entity: [str(bool(held(urn, entity))).lower()] if name in entity else []


def _platform(urn: str, entity: Entity) -> list[str]:
    """A column has none: its key holds only its dataset's URN."""
    platform = key_of(urn).get("platform")
    platform = platform or value_of(entity, "dataPlatformInstance").get("platform")
    return [platform] if platform else []


_EDITED = ("editableSchemaMetadata", "editableSchemaFieldInfo")
_FIELDS: dict[str, Field] = {
    "urn": lambda urn, _entity: [urn],
    "platform": _platform,
    "origin": _of_key("origin"),
    "parent": _of_key("parent"),
    "fieldPath": _of_key("fieldPath"),
    "tags": _of_asset("globalTags"),
    "glossaryTerms": _of_asset("glossaryTerms"),
    "hasTags": _has("globalTags"),
    "hasGlossaryTerms": _has("glossaryTerms"),
    "fieldTags": _of_columns("schemaMetadata", "fields", "globalTags"),
    "fieldGlossaryTerms": _of_columns("schemaMetadata", "fields", "glossaryTerms"),
    "editedFieldTags": _of_columns(*_EDITED, "globalTags"),
    "editedFieldGlossaryTerms": _of_columns(*_EDITED, "glossaryTerms"),
    "container": _of_aspects("container", "container"),
    "siblings": _of_aspects("siblings", "siblings"),
    "parentNode": _of_aspects("parentNode", "glossaryTermInfo", "glossaryNodeInfo"),
    "resourceType": _of_aspects("resourceType", "platformResourceInfo"),
    "primaryKey": _of_aspects("primaryKey", "platformResourceInfo"),
    "secondaryKeys": _of_aspects("secondaryKeys", "platformResourceInfo"),
}


def _index_name(store: Store, property_urn: str) -> str:
    definition = value_of(store.entities.get(property_urn), "propertyDefinition")
    name: str = definition.get("qualifiedName") or property_urn.split(":", 3)[3]
    return name.replace(".", "_")


def _of_property(store: Store, property_id: str) -> Field:
    urn = f"urn:li:structuredProperty:{property_id}"
    if is_removed(store.entities.get(urn)):
        raise ApiError(f"Cannot filter on deleted Structured Property [{urn}]")
    wanted = _index_name(store, urn)
    return lambda _urn, entity: [
        value["string"] if "string" in value else _number_text(value["double"])
        for assignment in value_of(entity, "structuredProperties").get("properties", ())
        if _index_name(store, assignment["propertyUrn"]) == wanted
        for value in assignment["values"]
    ]


def _number_text(number: float) -> str:
    return str(number).removesuffix(".0")


def _criterion_matcher(store: Store, criterion: Criterion) -> Matcher:
    name, condition = criterion.field.removesuffix(".keyword"), criterion.condition
    wanted = set(criterion.values)
    if name.startswith(_PROPERTY_PREFIX):
        field = _of_property(store, name.removeprefix(_PROPERTY_PREFIX))
        wanted |= {value[:-2] for value in wanted if re.fullmatch(r"-?\d+\.0", value)}
    elif name in _FIELDS:
        field = _FIELDS[name]
    else:
        raise not_implemented(f"the search field '{name}'")
    if condition not in ("EXISTS", "IS_NULL", "EQUAL", "IN", *_COMPARISONS):
        raise not_implemented(f"the condition {condition}")
    if condition == "IEQUAL" and not store.switches.case_insensitive_filter:
        raise ApiError("Unsupported condition: IEQUAL")

    def holds(held: Sequence[str]) -> bool:
        if condition in ("EXISTS", "IS_NULL"):
            return bool(held) == (condition == "EXISTS")
        if compare := _COMPARISONS.get(condition):
            return any(compare(one, other) for one in held for other in wanted)
        return not wanted.isdisjoint(held)

    return lambda urn, entity: holds(field(urn, entity)) != criterion.negated


def filter_matcher(store: Store, given: Filter | None) -> Matcher:
    if given is None or not given.alternatives:
        return lambda _urn, _entity: True
    alternatives = [
        [_criterion_matcher(store, criterion) for criterion in conjunction.criteria]
        for conjunction in given.alternatives
    ]
    return lambda urn, entity: any(
        all(matches(urn, entity) for matches in criteria) for criteria in alternatives
    )


def parse_query(query: str) -> Filter | None:
    """Takes `*`, or what DataHub's client builds: `field:"value"` terms under one operator."""
    if query == "*":
        return None
    inner = query[1:-1] if query.startswith("(") and query.endswith(")") else query
    criteria = [
        Criterion(field, [re.sub(r"\\(.)", r"\1", value)])
        for field, value in re.findall(_TERM, inner)
    ]
    if re.fullmatch(f"{_TERM}( AND {_TERM})*", inner):
        return Filter([Conjunction(criteria)])
    if re.fullmatch(f"{_TERM}( OR {_TERM})*", inner):
        return Filter([Conjunction([criterion]) for criterion in criteria])
    raise not_implemented(f"the query '{query}'")
