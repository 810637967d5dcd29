"""Changes to assets and their characteristics, under the rules that every API shares."""

import re
from collections.abc import Iterable, Sequence

from catalog_sandbox.collibra import assignment_rules
from catalog_sandbox.collibra.errors import ApiError, invalid
from catalog_sandbox.collibra.model import (
    Asset,
    AssetType,
    Attribute,
    AttributeType,
    Domain,
    Named,
    Relation,
    RelationType,
    Status,
    Tag,
    Value,
    new_id,
)
from catalog_sandbox.collibra.store import Store

MAX_NAME_LENGTH = 2000
_RESERVED_ID_PREFIX = "00000000-0000-0000-"
_TAG_NAME = re.compile(r"\S{1,255}")
_LONG_RELATION_LIST = 8


def chosen_or_new_id(chosen: str | None) -> str:
    if chosen and chosen.startswith(_RESERVED_ID_PREFIX):
        raise invalid(f"An id must not start with {_RESERVED_ID_PREFIX}.")
    return chosen.lower() if chosen else new_id()


def add_asset(
    store: Store,
    name: str,
    domain: Domain,
    asset_type: AssetType,
    display_name: str | None = None,
    status: Status | None = None,
    asset_id: str | None = None,
) -> Asset:
    asset_id = chosen_or_new_id(asset_id)
    if asset_id in store.assets.by_id:
        raise ApiError("idAlreadyExists", f"The asset id {asset_id} is already in use.")
    asset = Asset(
        store.now,
        store.now,
        asset_id,
        name,
        next(store.serials),
        name if display_name is None else display_name,
        domain,
        asset_type,
        status or store.types.default_status,
    )
    _check_asset(store, asset)
    assignment_rules.check_domain_type(store, asset)
    _enter(store, asset)
    store.undo_log.append((_leave, store, asset))
    store.record("ADD", asset)
    return asset


def change_asset(store: Store, asset: Asset, **fields: str | Named | None) -> bool:
    """Sets the fields that are not None, and tells whether any differed."""
    changes = {k: v for k, v in fields.items() if v is not None and v != getattr(asset, k)}
    if not changes:
        return False
    _leave_name_index(store, asset)
    store.undo_log.append((_enter_name_index, store, asset))
    for field, value in changes.items():
        store.record("UPDATE", asset, field, getattr(asset, field), value)
        store.assign(asset, field, value)
    _check_asset(store, asset)
    if not changes.keys().isdisjoint(("domain", "type")):
        assignment_rules.check_domain_type(store, asset)
    _enter_name_index(store, asset)
    store.undo_log.append((_leave_name_index, store, asset))
    if changes.keys() != {"display_name"}:
        store.assign(asset, "modified", store.now)
    return True


def remove_asset(store: Store, asset: Asset) -> None:
    for relation in {*asset.outgoing, *asset.incoming}:
        remove_relation(store, relation)
    for mapping in asset.mappings:
        store.assign(mapping, "asset", None)
    for responsibility in asset.responsibilities:
        store.discard(store.responsibilities, responsibility.id)
    for note in asset.notes:
        store.discard(store.notes, note.id)
    _replace_tags(store, asset, ())
    for field in ("attributes", "mappings", "responsibilities", "notes"):
        store.assign(asset, field, ())
    _leave(store, asset)
    store.undo_log.append((_enter, store, asset))
    store.record("DELETE", asset)


def _check_asset(store: Store, asset: Asset) -> None:
    for name in (asset.name, asset.display_name):
        if not 0 < len(name) <= MAX_NAME_LENGTH or name.isspace():
            raise ApiError("nameInvalid", f"A name needs 1 to {MAX_NAME_LENGTH} characters.")
    domain = asset.domain
    if domain.id in store.hidden_domains:
        raise ApiError("noPermission", f"You have no permission in domain {domain.id}.", 403)
    if store.asset_named(asset.name, domain):
        raise ApiError(
            "termAlreadyExists",
            f"An asset named '{asset.name}' already exists in domain '{domain.name}'.",
        )


def _enter(store: Store, asset: Asset) -> None:
    store.assets.add(asset)
    store.assets_by_number[asset.number] = asset
    _enter_name_index(store, asset)


def _leave(store: Store, asset: Asset) -> None:
    store.assets.remove(asset)
    del store.assets_by_number[asset.number]
    _leave_name_index(store, asset)


def _enter_name_index(store: Store, asset: Asset) -> None:
    store.assets_by_name[asset.name] = (*store.assets_by_name.get(asset.name, ()), asset)


def _leave_name_index(store: Store, asset: Asset) -> None:
    namesakes = tuple(other for other in store.assets_by_name.pop(asset.name) if other is not asset)
    if namesakes:
        store.assets_by_name[asset.name] = namesakes


def add_attribute(
    store: Store, asset: Asset, attribute_type: AttributeType, value: Value
) -> Attribute:
    assignment_rules.check_new_attribute(store, asset, attribute_type)
    attribute = Attribute(store.now, store.now, next(store.serials), asset, attribute_type, value)
    store.assign(asset, "attributes", (*asset.attributes, attribute))
    store.record("ADD", attribute, new=value)
    return attribute


def change_attribute(store: Store, attribute: Attribute, value: Value) -> None:
    if store.switches.attribute_edit_is_delete_and_add:
        store.record("DELETE", attribute, old=attribute.value, operation="UPDATE")
        store.record("ADD", attribute, new=value, operation="UPDATE")
    else:
        store.record("UPDATE", attribute, old=attribute.value, new=value)
    store.assign(attribute, "value", value)
    store.assign(attribute, "modified", store.now)


def remove_attribute(store: Store, attribute: Attribute) -> None:
    kept = tuple(other for other in attribute.asset.attributes if other is not attribute)
    store.assign(attribute.asset, "attributes", kept)
    store.record("DELETE", attribute, old=attribute.value)


def replace_attributes(
    store: Store, asset: Asset, attribute_type: AttributeType, values: Sequence[Value]
) -> tuple[int, int, int]:
    """Returns how many were added, updated and removed. An equal value keeps its history."""
    missing = list(values)
    surplus = []
    for attribute in asset.attributes:
        if attribute.type is attribute_type:
            if attribute.value in missing:
                missing.remove(attribute.value)
            else:
                surplus.append(attribute)
    updated = 0
    while surplus and missing:
        change_attribute(store, surplus.pop(0), missing.pop(0))
        updated += 1
    for value in missing:
        add_attribute(store, asset, attribute_type, value)
    for attribute in surplus:
        remove_attribute(store, attribute)
    return len(missing), updated, len(surplus)


def find_relation(relation_type: RelationType, source: Asset, target: Asset) -> Relation | None:
    for relation in min(source.outgoing, target.incoming, key=len):
        if (relation.type, relation.source, relation.target) == (relation_type, source, target):
            return relation
    return None


def add_relation(
    store: Store, relation_type: RelationType, source: Asset, target: Asset
) -> Relation:
    if not (source.type.is_a(relation_type.head) and target.type.is_a(relation_type.tail)):
        raise ApiError(
            "relationTypeIncompatible",
            f"{relation_type.public_id} goes from {relation_type.head.name} to "
            f"{relation_type.tail.name}, not from {source.type.name} to {target.type.name}.",
        )
    assignment_rules.check_new_relation(store, relation_type, source, target)
    relation = Relation(store.now, store.now, next(store.serials), relation_type, source, target)
    _link(relation)
    store.undo_log.append((_unlink, relation))
    store.record("ADD", relation)
    return relation


def remove_relation(store: Store, relation: Relation) -> None:
    _unlink(relation)
    store.undo_log.append((_link, relation))
    store.record("DELETE", relation)


def _link(relation: Relation) -> None:
    relation.source.outgoing = _with(relation.source.outgoing, relation)
    relation.target.incoming = _with(relation.target.incoming, relation)


def _unlink(relation: Relation) -> None:
    relation.source.outgoing = _without(relation.source.outgoing, relation)
    relation.target.incoming = _without(relation.target.incoming, relation)


def _with(relations: Sequence[Relation], relation: Relation) -> Sequence[Relation]:
    # Tuples are small, but a table with thousands of columns needs a list to grow.
    if isinstance(relations, list):
        relations.append(relation)
        return relations
    return (
        (*relations, relation) if len(relations) < _LONG_RELATION_LIST else [*relations, relation]
    )


def _without(relations: Sequence[Relation], relation: Relation) -> Sequence[Relation]:
    if isinstance(relations, list):
        relations.remove(relation)
        return relations
    return tuple(other for other in relations if other is not relation)


def stored_tag_name(store: Store, name: str) -> str:
    return name.lower() if store.switches.fold_tag_case else name


def tags_named(store: Store, names: Iterable[str]) -> list[Tag]:
    """Makes the tags that do not exist yet."""
    tags = []
    for given in names:
        name = stored_tag_name(store, given)
        if name not in store.tags:
            if not _TAG_NAME.fullmatch(name):
                raise ApiError(
                    "tagNameInvalid", f"Tag '{given}' needs 1 to 255 characters and no whitespace."
                )
            store.insert(store.tags, name, Tag(store.now, store.now, new_id(), name))
        tags.append(store.tags[name])
    return tags


def set_tags(store: Store, asset: Asset, tags: Iterable[Tag]) -> None:
    wanted = tuple(dict.fromkeys(tags))
    for tag in asset.tags:
        if tag not in wanted:
            store.record("DELETE", asset, "tags", old=tag)
    for tag in wanted:
        if tag not in asset.tags:
            store.record("ADD", asset, "tags", new=tag)
    _replace_tags(store, asset, wanted)


def _replace_tags(store: Store, asset: Asset, tags: tuple[Tag, ...]) -> None:
    store.undo_log.append((_retag, store, asset, asset.tags))
    _retag(store, asset, tags)


def _retag(store: Store, asset: Asset, tags: tuple[Tag, ...]) -> None:
    for tag in asset.tags:
        if tag not in tags:
            store.assets_by_tag[tag].remove(asset)
    for tag in tags:
        if tag not in asset.tags:
            store.assets_by_tag[tag].add(asset)
    asset.tags = tags
