"""Turns changes into import commands and bulk deletions."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import starmap
from types import NoneType
from typing import Any, NamedTuple

from more_itertools import chunked
from msgspec.structs import replace

from catalog_sync.config.settings import is_uuid
from catalog_sync.errors import NotFoundError, RefusedError, TransientError
from catalog_sync.model.resources import Action, Change, Key, Live, Owner
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.assets import Asset, Assets
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.imports import Importer
from catalog_sync.systems.collibra.metamodel import Metamodel

ASSETS_PER_IMPORT = 10_000  # Collibra's limit for jobs that run side by side
ITEMS_PER_BULK = 1000
CALLS_AT_ONCE = 8
_TEXTS = {"name": "name", "display_name": "displayName"}


class _Clause(NamedTuple):
    """One field's place in an import command."""

    section: str  # empty for the command's top level
    key: str
    value: Any


class Writer:
    def __init__(self, client: Client, assets: Assets, model: Metamodel) -> None:
        self._client = client
        self._assets = assets
        self._model = model
        self.importer = Importer(client, model.user)

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        renamed = [c for c in changes if c.key in live and _is_renamed(c, live[c.key])]
        self._prepare_renames(renamed, live, check_lease)
        self._unset([*filter(None, map(_get_replaced_links, changes))], live, check_lease)
        unmarked = [
            c.key for c in changes if c.new.get("mark") and "mark" not in c.old and c.key in live
        ]
        if refused := self._map_external_ids(unmarked, live, check_lease):
            return refused
        setting = [change for change in changes if any(change.new.values())]
        for chunk in chunked(setting, ASSETS_PER_IMPORT):
            if refused := self._import(chunk, live, check_lease):
                return refused
        self._give_roles(changes, live, check_lease)
        self._unset([c for c in changes if None in c.new.values()], live, check_lease)
        self._unmark([live[c.key] for c in changes if c.new.get("mark", "") is None], check_lease)
        deleted = [live[change.key].id for change in changes if change.action is Action.DELETE]
        self._delete("assets", deleted, check_lease)
        return {}

    def _prepare_renames(
        self, changes: list[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> None:
        """Unlinks each asset from a parent that it leaves, and gives it its new key's external id.

        Columns go before their table, since the table's previous key is what identifies them.
        """
        assets = {a.id: a for a in self._assets.find_editable(live[c.key].id for c in changes)}
        relation_ids, mappings = [], []
        for change in reversed(changes):
            if (asset := assets.get(live[change.key].id)) is None:
                raise RefusedError(f"The asset of {change.key} vanished before it was renamed.")
            external_id = self._assets.ids.external(change.key)
            mappings += [{"id": m.id, "externalEntityId": external_id} for m in asset.externals[:1]]
            types = {
                self._model.relation_types[link[0]].id
                for link in map(words.relation_of, live[change.key].redacted_fields)
                if link and link[0] != words.GROUPS  # an asset may be in several groups
            }
            relation_ids += [r.id for r in asset.parents if r.type.id in types]
        self._delete("relations", relation_ids, check_lease)
        self._send_bulk("PATCH", "mappings", mappings, check_lease)

    def _map_external_ids(
        self, keys: list[Key], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        """Before the mark, since a marked asset without its external id would not be found."""
        for chunk in chunked(keys, ASSETS_PER_IMPORT):
            commands = [
                {
                    "resourceType": "Mapping",
                    "identifier": self._assets.ids.identifier(key),
                    "asset": {"id": live[key].id},
                }
                for key in chunk
            ]
            if refused := self.importer.run(dict(zip(chunk, commands, strict=True)), check_lease):
                return refused
        return {}

    def _import(
        self, changes: list[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        ids = self._assets.ids
        remarked = [live[c.key].id for c in changes if c.new.get("mark") and c.key in live]
        current = {asset.id: asset for asset in self._assets.find_editable(remarked)}
        moving = {change.key for change in changes if "domain" in change.new}
        commands: dict[Key, dict[str, Any]] = {}
        clause = cache(partial(self._clause, live))  # columns share most of their values
        for change in changes:
            command, asset = _command(change, clause), live.get(change.key)
            if asset is None:
                command["identifier"] = ids.identifier(change.key)
                command["status"] = {"id": self._model.status}
                command["tags"] = [ids.mark]
                table = (
                    live.get(change.parent or "") if change.new["type"] == words.COLUMN else None
                )
                if table and table.owner is not Owner.CLASH and change.parent not in moving:
                    # A new column joins its table, wherever a steward has put that.
                    command["domain"] = {"id": table.fields["domain"]}
            else:
                command["identifier"] = {"id": asset.id}
                if asset.id in current:
                    command["tags"] = self._tags_with(str(change.new["mark"]), current[asset.id])
            commands[change.key] = command
        return self.importer.run(commands, check_lease)

    def _clause(self, live: Mapping[Key, Live], field: str, value: str | None) -> _Clause | None:
        model = self._model
        if value is None or field == "mark" or field.startswith(words.RESPONSIBLE):
            return None
        if field in _TEXTS:
            return _Clause("", _TEXTS[field], value)
        if kind := model.attributes.get(field):
            return _Clause("attributes", kind.id, kind.for_import(value))
        if field.startswith(words.LINEAGE):
            _, relation, table_id = field.split(":")
            heads = f"{model.relation_types[relation].id}:SOURCE"
            return _Clause("relations", heads, [{"id": table_id}])
        if link := words.relation_of(field):
            relation, parent = link
            role = "TARGET" if relation == words.PART_OF_TABLE else "SOURCE"
            ends = f"{model.relation_types[relation].id}:{role}"
            return _Clause("relations", ends, [self._end(parent, live)])
        if field == "type" and not is_uuid(value):
            value = model.asset_types[value].id
        return _Clause("", field, {"id": value})

    def _end(self, key: Key, live: Mapping[Key, Live]) -> dict[str, str]:
        if key == words.SYSTEM_KEY:
            return {"id": self._model.system.id}
        return {"id": live[key].id} if key in live else self._assets.ids.identifier(key)

    def _tags_with(self, mark: str, asset: Asset) -> list[str]:
        """An import replaces all tags, so people's are read just before and sent along."""
        ids = self._assets.ids
        return [mark, *(t.name for t in asset.tags if not t.name.startswith(ids.mark_prefix))]

    def _give_roles(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> None:
        """By REST: an import can be barred from responsibilities, and replaces people's."""
        given = [
            (change.key, *field.split(":")[1:])
            for change in changes
            for field, value in change.new.items()
            if value and field.startswith(words.RESPONSIBLE)
        ]
        keys = {key for key, _, _ in given}
        ids = {key: live[key].id for key in keys & live.keys()}
        ids |= {key: asset.id for key, asset in self._assets.find_ours(keys - ids.keys())}
        if unseen := keys - ids.keys():
            raise TransientError(f"Collibra does not show {min(unseen)} yet, which it imported.")
        for chunk in chunked(given, ITEMS_PER_BULK):
            check_lease()
            body = [
                {"resourceId": ids[key], "resourceType": "Asset", "roleId": role, "ownerId": owner}
                for key, role, owner in chunk
            ]
            path = f"{REST}/responsibilities/bulk"
            self._client.request(
                "POST", path, list[object], before_resending=check_lease, json=body
            )

    def _unset(
        self, changes: list[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> None:
        """By id: whether an import can clear an attribute is not documented."""
        if not changes:
            return
        key_of = {it.id: key for key, it in live.items()} | {
            self._model.system.id: words.SYSTEM_KEY
        }
        unset = {
            live[change.key].id: {field for field, value in change.new.items() if value is None}
            for change in changes
        }
        attributes: list[str] = []
        relations: list[str] = []
        roles: list[str] = []
        for asset in self._assets.find_editable(unset):
            fields = unset[asset.id]
            attributes += [
                a.id for a in asset.attributes if self._assets.attribute_field(a) in fields
            ]
            relations += [
                r.id for r in asset.parents if self._assets.relation_field(r, key_of) in fields
            ]
            roles += [person.id for person in asset.people if person.field in fields]
        self._delete("responsibilities", roles, check_lease)
        self._delete("attributes", attributes, check_lease)
        self._delete("relations", relations, check_lease)

    def _unmark(self, assets: list[Live], check_lease: Callable[[], None]) -> None:
        """One by one, since it is not documented that an import can clear the last tag."""

        def unmark(asset: Live) -> None:
            check_lease()
            path, body = f"{REST}/assets/{asset.id}/tags", {"tagNames": [asset.fields["mark"]]}
            self._client.request("DELETE", path, NoneType, before_resending=check_lease, json=body)

        in_parallel(unmark, assets, CALLS_AT_ONCE)

    def _delete(self, collection: str, ids: list[str], check_lease: Callable[[], None]) -> None:
        self._send_bulk("DELETE", collection, ids, check_lease)

    def _send_bulk(
        self, method: str, collection: str, items: Sequence[object], check_lease: Callable[[], None]
    ) -> None:
        # Any other reply did not come from Collibra, so the request is sent again.
        reply: type[object] = NoneType if method == "DELETE" else list[Reference]
        for chunk in chunked(items, ITEMS_PER_BULK):
            check_lease()
            try:
                path = f"{REST}/{collection}/bulk"
                self._client.request(method, path, reply, before_resending=check_lease, json=chunk)
            except NotFoundError as error:  # one of them is gone already
                raise RefusedError(str(error)) from None


def _is_renamed(change: Change, asset: Live) -> bool:
    """Also true if the asset only leaves a parent that `asset.fields` does not show."""
    is_moved = any(map(change.new.get, asset.redacted_fields))
    return is_moved or bool(asset.previous_key and change.new.get("name"))


def _get_replaced_links(change: Change) -> Change | None:
    """The part of a change that unsets a parent which it replaces.

    It is written first, since Collibra allows most assets only one parent of each relation type.
    """
    if None not in change.new.values():
        return None
    links = {field: link[0] for field in change.new if (link := words.relation_of(field))}
    added_types = {relation for field, relation in links.items() if change.new[field]}
    replaced = [f for f, relation in links.items() if relation in added_types and not change.new[f]]
    return replace(change, new=dict.fromkeys(replaced)) if replaced else None


def _command(change: Change, clause: Callable[[str, str | None], _Clause | None]) -> dict[str, Any]:
    command: dict[str, Any] = {"resourceType": "Asset"}
    for section, key, value in filter(None, starmap(clause, change.new.items())):
        if section:
            lists = command.setdefault(section, {})
            lists[key] = lists[key] + value if key in lists else value
        else:
            command[key] = value
    return command
