"""Changes to the mappings from external ids to assets."""

import sys

from catalog_sandbox.collibra.errors import ApiError, invalid
from catalog_sandbox.collibra.model import Asset, ExternalMapping
from catalog_sandbox.collibra.store import Store


def add_mapping(store: Store, system_id: str, entity_id: str, asset: Asset) -> ExternalMapping:
    _check_external_id(store, system_id, entity_id)
    entities = store.mappings.setdefault(system_id, {})
    _check_single_mapping(store, system_id, asset)
    serial = next(store.serials)
    mapping = ExternalMapping(store.now, store.now, serial, sys.intern(system_id), entity_id, asset)
    store.insert(entities, entity_id, mapping)
    store.assign(asset, "mappings", (*asset.mappings, mapping))
    return mapping


def point_mapping(store: Store, mapping: ExternalMapping, asset: Asset) -> None:
    _check_single_mapping(store, mapping.system_id, asset)
    if mapping.asset:
        kept = tuple(other for other in mapping.asset.mappings if other is not mapping)
        store.assign(mapping.asset, "mappings", kept)
    store.assign(mapping, "asset", asset)
    store.assign(mapping, "modified", store.now)
    store.assign(asset, "mappings", (*asset.mappings, mapping))


def remove_mapping(store: Store, mapping: ExternalMapping) -> None:
    if mapping.asset:
        kept = tuple(other for other in mapping.asset.mappings if other is not mapping)
        store.assign(mapping.asset, "mappings", kept)
    store.discard(store.mappings[mapping.system_id], mapping.entity_id)


def change_entity_id(store: Store, mapping: ExternalMapping, entity_id: str) -> None:
    if entity_id == mapping.entity_id:
        return
    _check_external_id(store, mapping.system_id, entity_id)
    entities = store.mappings[mapping.system_id]
    store.discard(entities, mapping.entity_id)
    store.insert(entities, entity_id, mapping)
    store.assign(mapping, "entity_id", entity_id)
    store.assign(mapping, "modified", store.now)


def _check_external_id(store: Store, system_id: str, entity_id: str) -> None:
    if not (0 < len(system_id) <= 36 and 0 < len(entity_id) <= 255):
        raise invalid("externalSystemId needs 1 to 36 characters, externalEntityId 1 to 255.")
    if store.mapping(system_id, entity_id):
        raise ApiError("mappingAlreadyExists", f"'{entity_id}' of '{system_id}' is already mapped.")


def _check_single_mapping(store: Store, system_id: str, asset: Asset) -> None:
    if store.switches.one_mapping_per_system and any(
        mapping.system_id == system_id for mapping in asset.mappings
    ):
        message = f"The asset '{asset.name}' already has a mapping in '{system_id}'."
        raise ApiError("mappingAlreadyExists", message)
