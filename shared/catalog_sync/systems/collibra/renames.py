"""Recognises an asset whose name the source now spells differently, so that it keeps its id."""

from collections.abc import Mapping, Sequence

from more_itertools import map_reduce

from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import Key, Live, Owner, Resource
from catalog_sync.systems.collibra import vocabulary as words

_NAME_FIELDS = ("name", "display_name")
_USABLE_OWNERS = (Owner.OURS, Owner.YIELDING, Owner.PEER, Owner.OUTSIDE)


def apply_renames(desired: Sequence[Resource], live: dict[Key, Live]) -> None:
    """Moves each renamed asset in `live` from its previous key to its desired key."""
    desired_keys = {resource.key for resource in desired}
    keys_to_redact = {resource.key for resource in desired if resource.previous_keys}
    if not keys_to_redact and live.keys() <= desired_keys:
        return
    respelled = _match_respelled_assets(desired, live)
    renames = respelled | _match_columns(desired, live, live.keys() - desired_keys, respelled)
    for resource in desired:
        if previous_key := renames.get(resource.key):
            live.setdefault(resource.key, live.pop(previous_key)).previous_key = previous_key
    new_keys = {previous_key: key for key, previous_key in renames.items()}
    for resource in desired if renames or keys_to_redact else ():
        if (asset := live.get(resource.key)) is None:
            continue
        asset.fields = {_rename_link(name, new_keys): v for name, v in asset.fields.items()}
        if asset.owner is Owner.OURS and keys_to_redact & {resource.key, resource.parent}:
            _redact_previous_name(resource, asset)


def _match_respelled_assets(
    desired: Sequence[Resource], live: Mapping[Key, Live]
) -> dict[Key, Key]:
    """Of several assets under earlier spellings, takes the first that this job owns."""
    renames = {}
    for resource in (resource for resource in desired if resource.previous_keys):
        candidates = [
            key
            for key in resource.previous_keys
            if _is_same_asset(live.get(key), live.get(resource.key))
        ]
        if candidates:
            renames[resource.key] = min(candidates, key=lambda k: live[k].owner is not Owner.OURS)
    return renames


def _match_columns(
    desired: Sequence[Resource],
    live: Mapping[Key, Live],
    undesired_keys: set[Key],
    respelled: Mapping[Key, Key],
) -> dict[Key, Key]:
    """Pairs columns of one table whose names differ only in letter case, if the pair is unique."""
    new_keys = {previous_key: key for key, previous_key in respelled.items()}
    candidates = map_reduce(
        (key for key in undesired_keys if live[key].fields["type"] == words.COLUMN),
        lambda key: _get_column_identity(_get_table_key(key, live[key]), key, new_keys),
    )
    candidate_ids = {live[key].id for keys in candidates.values() for key in keys}
    columns = map_reduce(
        (
            resource
            for resource in (desired if candidates else ())
            if resource.fields["type"] == words.COLUMN
            and (resource.key not in live or live[resource.key].id in candidate_ids)
        ),
        lambda r: _get_column_identity(str(r.parent), r.key, new_keys),
        lambda resource: resource.key,
    )
    return {
        keys[0]: previous_keys[0]
        for identity, keys in columns.items()
        if len(keys) == len(previous_keys := candidates.get(identity, [])) == 1
        and _is_same_asset(live[previous_keys[0]], live.get(keys[0]))
    }


def _get_table_key(key: Key, column: Live) -> Key:
    """A column that was retired when its table was renamed still has the earlier name as prefix."""
    links = filter(None, map(words.relation_of, column.fields))
    tables = (table for relation, table in links if relation == words.PART_OF_TABLE)
    return next(tables, join(parse(key)[:-1]))


def _get_column_identity(table_key: Key, column_key: Key, new_keys: Mapping[Key, Key]) -> Name:
    return new_keys.get(table_key, table_key), parse(column_key)[-1].lower()


def _is_same_asset(previous: Live | None, current: Live | None) -> bool:
    """Both keys find one asset if this job borrows it by id, and its owner has renamed it."""
    if previous is None or previous.owner not in _USABLE_OWNERS:
        return False
    return current is None or current.id == previous.id


def _rename_link(field: str, new_keys: Mapping[Key, Key]) -> str:
    link = words.relation_of(field)
    return (
        words.relation_field(link[0], new_keys[link[1]]) if link and link[1] in new_keys else field
    )


def _redact_previous_name(desired: Resource, asset: Live) -> None:
    """A name that was taken from a URI can contain a password, and so can its parent's name."""
    asset.redacted_fields = tuple(
        name
        for name in desired.fields
        if (name in _NAME_FIELDS or words.relation_of(name))
        and asset.fields.get(name) != desired.fields[name]
    )
    asset.fields = {
        name: value
        for name, value in asset.fields.items()
        if value == desired.fields.get(name)
        or not (name in _NAME_FIELDS or words.relation_of(name))
    }
