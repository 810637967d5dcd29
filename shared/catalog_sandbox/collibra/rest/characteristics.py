"""Attributes, relations and external mappings."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any
from urllib.parse import unquote

from catalog_sandbox.collibra import edits, mappings
from catalog_sandbox.collibra.errors import ApiError, invalid, not_found
from catalog_sandbox.collibra.model import Asset, Attribute, ExternalMapping, Relation, Uuid
from catalog_sandbox.collibra.rest import paging, render
from catalog_sandbox.collibra.rest.routing import (
    CORE,
    Body,
    Call,
    Json,
    Route,
    optional_type,
    required_type,
)
from catalog_sandbox.collibra.store import Store
from catalog_sandbox.collibra.values import stored_value


class _Typed(Body, kw_only=True):
    type_id: Uuid | None = None
    type_public_id: str | None = None


class _NewAttribute(_Typed):
    asset_id: Uuid
    value: Any


class _AttributeValues(_Typed):
    values: list[Any]


class _AttributeChange(Body):
    value: Any
    id: Uuid | None = None


class _NewRelation(_Typed):
    source_id: Uuid
    target_id: Uuid


class _NewMapping(Body):
    external_system_id: str
    external_entity_id: str
    mapped_resource_id: Uuid


class _MappingChange(Body):
    id: Uuid | None = None
    external_entity_id: str | None = None


def _assets(store: Store, asset_id: str | None) -> Iterable[Asset]:
    """The one asset that a filter names, if it exists, or all without a filter."""
    if asset_id is None:
        return filter(store.is_visible, store.assets)
    return filter(None, [store.find_asset(asset_id)])


def _render_attribute(attribute: Attribute) -> Json:
    return render.resource(
        attribute,
        attributeDiscriminator=attribute.resource_type,
        type=render.named_reference(attribute.type),
        asset=render.named_reference(attribute.asset),
        value=attribute.value,
    )


def _find_attributes(call: Call) -> Json:
    registry = call.store.types.attribute_types
    types = {
        *map(registry.get, call.ids("typeIds")),
        *map(registry.with_public_id, call.texts("typePublicIds")),
    }
    found = (
        attribute
        for asset in _assets(call.store, call.id("assetId"))
        for attribute in asset.attributes
        if not types or attribute.type in types
    )
    sort_fields = dict(paging.AUDIT_SORT_FIELDS, ID=lambda attribute: attribute.id)
    return paging.sorted_page(call, found, _render_attribute, sort_fields, descending=True)


def _get_attribute(call: Call) -> Json:
    return _render_attribute(call.store.attribute(call.key))


def _add_attribute(store: Store, new: _NewAttribute) -> Json:
    kind = required_type(store.types.attribute_types, new.type_id, new.type_public_id)
    value = stored_value(kind, new.value, store.switches.normalize_html)
    return _render_attribute(edits.add_attribute(store, store.asset(new.asset_id), kind, value))


def _change_attribute(store: Store, attribute_id: str | None, given: object) -> Json:
    if attribute_id is None:
        raise invalid("Each change needs an id.")
    attribute = store.attribute(attribute_id)
    value = stored_value(attribute.type, given, store.switches.normalize_html)
    edits.change_attribute(store, attribute, value)
    return _render_attribute(attribute)


def _change_one_attribute(call: Call) -> Json:
    return _change_attribute(call.store, call.key, call.body(_AttributeChange).value)


def _change_attributes(call: Call) -> list[Json]:
    changes = call.body(list[_AttributeChange])
    return [_change_attribute(call.store, change.id, change.value) for change in changes]


def _replace_attributes(call: Call) -> list[Json]:
    store, body = call.store, call.body(_AttributeValues)
    asset = store.asset(call.key)
    kind = required_type(store.types.attribute_types, body.type_id, body.type_public_id)
    values = [stored_value(kind, given, store.switches.normalize_html) for given in body.values]
    edits.replace_attributes(store, asset, kind, values)
    return [_render_attribute(each) for each in asset.attributes if each.type is kind]


def _remove_attributes(call: Call) -> None:
    for attribute_id in [call.key] if call.key else call.body(list[Uuid]):
        edits.remove_attribute(call.store, call.store.attribute(attribute_id))


def _render_relation(relation: Relation) -> Json:
    return render.resource(
        relation,
        type=render.reference(relation.type),
        source=render.named_reference(relation.source),
        target=render.named_reference(relation.target),
    )


def _find_relations(call: Call) -> Json:
    store = call.store
    source_id, target_id = call.id("sourceId"), call.id("targetId")
    either = call.choice("sourceTargetLogicalOperator", ("AND", "OR")) == "OR"
    kind = optional_type(
        store.types.relation_types, call.id("relationTypeId"), call.text("typePublicId")
    )
    ends = []
    if source_id or not target_id:
        ends.append({each for asset in _assets(store, source_id) for each in asset.outgoing})
    if target_id:
        ends.append({each for asset in _assets(store, target_id) for each in asset.incoming})
    found = (
        relation
        for relation in (ends[0] | ends[-1] if either else ends[0] & ends[-1])
        if kind in (None, relation.type) and store.is_relation_visible(relation)
    )
    return paging.sorted_page(call, found, _render_relation, {"ID": attrgetter("id")})


def _get_relation(call: Call) -> Json:
    return _render_relation(call.store.relation(call.key))


def _add_relation(store: Store, new: _NewRelation) -> Json:
    kind = required_type(store.types.relation_types, new.type_id, new.type_public_id)
    source, target = store.asset(new.source_id), store.asset(new.target_id)
    if edits.find_relation(kind, source, target):
        raise ApiError("relationAlreadyExists", f"'{source.name}' already has that relation.")
    return _render_relation(edits.add_relation(store, kind, source, target))


def _remove_relations(call: Call) -> None:
    for relation_id in [call.key] if call.key else call.body(list[Uuid]):
        edits.remove_relation(call.store, call.store.relation(relation_id))


def _render_mapping(mapping: ExternalMapping) -> Json:
    return render.resource(
        mapping,
        externalSystemId=mapping.system_id,
        externalEntityId=mapping.entity_id,
        mappedResource=render.named_reference(mapping.asset),
    )


def _find_mappings(call: Call) -> Json:
    system_id, entity_id = call.text("externalSystemId"), call.text("externalEntityId")
    asset_id = call.id("mappedResourceId")
    found = (
        mapping
        for system, entities in call.store.mappings.items()
        if system_id in (None, system)
        for mapping in (entities.values() if entity_id is None else [entities.get(entity_id)])
        if mapping and (asset_id is None or (mapping.asset and mapping.asset.id == asset_id))
    )
    return paging.offset_page(call, found, _render_mapping)


def _add_mapping(store: Store, new: _NewMapping) -> Json:
    asset = store.asset(new.mapped_resource_id)
    mapping = mappings.add_mapping(store, new.external_system_id, new.external_entity_id, asset)
    return _render_mapping(mapping)


def _change_mappings(call: Call) -> Json | list[Json]:
    store = call.store
    changes = [call.body(_MappingChange)] if call.key else call.body(list[_MappingChange])
    by_id = {each.id: each for entities in store.mappings.values() for each in entities.values()}
    results = []
    for change in changes:
        mapping_id = call.key or change.id or ""
        if (mapping := by_id.get(mapping_id.lower())) is None:
            raise not_found("Mapping", mapping_id)
        mappings.change_entity_id(store, mapping, change.external_entity_id or mapping.entity_id)
        results.append(_render_mapping(mapping))
    return results[0] if call.key else results


def _remove_mapping(call: Call) -> None:
    entity_id = unquote(call.request.path.rpartition("/")[2])
    if mapping := call.store.mapping(call.key, entity_id):
        mappings.remove_mapping(call.store, mapping)


def _add_routes(path: str, add: Callable[[Store, Any], Json], one: Any, many: Any) -> list[Route]:
    def add_many(call: Call) -> list[Json]:
        return [add(call.store, new) for new in call.body(many)]

    return [
        Route("POST", path, lambda call: add(call.store, call.body(one)), status=201),
        Route("POST", f"{path}/bulk", add_many, status=201),
    ]


_ATTRIBUTES, _RELATIONS, _MAPPINGS = f"{CORE}/attributes", f"{CORE}/relations", f"{CORE}/mappings"
_ATTRIBUTE_FILTERS = "assetId typeIds typePublicIds sortField sortOrder"
_RELATION_FILTERS = "relationTypeId typePublicId sourceId targetId sourceTargetLogicalOperator"
_MAPPING_FILTERS = "externalSystemId externalEntityId mappedResourceId"
_MAPPING_OF_ENTITY = _MAPPINGS + "/externalSystem/{name}/externalEntity/{name}"
ROUTES = [
    Route("GET", _ATTRIBUTES, _find_attributes, f"{paging.PAGING} cursor {_ATTRIBUTE_FILTERS}"),
    *_add_routes(_ATTRIBUTES, _add_attribute, _NewAttribute, list[_NewAttribute]),
    Route("PATCH", _ATTRIBUTES + "/bulk", _change_attributes),
    Route("DELETE", _ATTRIBUTES + "/bulk", _remove_attributes, status=204),
    Route("GET", _ATTRIBUTES + "/{id}", _get_attribute),
    Route("PATCH", _ATTRIBUTES + "/{id}", _change_one_attribute),
    Route("DELETE", _ATTRIBUTES + "/{id}", _remove_attributes, status=204),
    Route("PUT", CORE + "/assets/{id}/attributes", _replace_attributes),
    Route("GET", _RELATIONS, _find_relations, f"{paging.PAGING} cursor {_RELATION_FILTERS}"),
    *_add_routes(_RELATIONS, _add_relation, _NewRelation, list[_NewRelation]),
    Route("DELETE", _RELATIONS + "/bulk", _remove_relations, status=204),
    Route("GET", _RELATIONS + "/{id}", _get_relation),
    Route("DELETE", _RELATIONS + "/{id}", _remove_relations, status=204),
    Route("GET", _MAPPINGS, _find_mappings, f"{paging.PAGING} {_MAPPING_FILTERS}"),
    *_add_routes(_MAPPINGS, _add_mapping, _NewMapping, list[_NewMapping]),
    Route("PATCH", _MAPPINGS + "/bulk", _change_mappings),
    Route("PATCH", _MAPPINGS + "/{id}", _change_mappings),
    Route("DELETE", _MAPPING_OF_ENTITY, _remove_mapping, status=204),
]
