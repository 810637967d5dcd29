"""Applies import commands to the store."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from catalog_sandbox.collibra import edits, mappings, stewardship
from catalog_sandbox.collibra.errors import ApiError, invalid, not_found
from catalog_sandbox.collibra.importing.commands import (
    AssetCommand,
    AssetIdentifier,
    AttributeValue,
    MappingCommand,
    Owner,
)
from catalog_sandbox.collibra.importing.resolver import Resolver, describe
from catalog_sandbox.collibra.model import Asset, AttributeType, Value
from catalog_sandbox.collibra.store import Store
from catalog_sandbox.collibra.values import stored_value

Change = tuple[str, str]  # a resource type, and added, updated or removed


class Options(NamedTuple):
    continue_on_error: bool
    simulation: bool
    replace_attributes: bool
    replace_relations: bool


class Importer:
    def __init__(self, store: Store, options: Options) -> None:
        self._store = store
        self._options = options
        self._changes: list[Change] = []
        self.resolver = Resolver(store)

    def apply(self, command: AssetCommand | MappingCommand) -> None:
        """Applies all of the command, or raises ApiError and leaves none of it."""
        undo_length, changes_length = len(self._store.undo_log), len(self._changes)
        try:
            if isinstance(command, AssetCommand):
                self._import_asset(command)
            else:
                self._import_mapping(command)
        except ApiError:
            self._store.roll_back(undo_length)
            del self._changes[changes_length:]
            raise

    def changes(self) -> Counter[Change]:
        return Counter(self._changes)

    def _import_asset(self, command: AssetCommand) -> None:
        identifier, resolver = command.identifier, self.resolver
        asset = resolver.find_asset(identifier)
        if identifier.domain:
            domain = resolver.domain(identifier.domain)
            moves = command.domain and resolver.domain(command.domain) is not domain
            if moves or command.name not in (None, identifier.name):
                raise _not_idempotent()
        if asset:
            self._update(asset, command)
        else:
            asset = self._create(command)
        if command.tags is not None:
            edits.set_tags(self._store, asset, edits.tags_named(self._store, command.tags))
        if command.attributes:
            for key, values in command.attributes.items():
                self._import_attributes(asset, resolver.attribute_type(key), values)
        if command.relations:
            for key, others in command.relations.items():
                self._import_relations(asset, key, others)
        if command.responsibilities:
            self._import_responsibilities(asset, command.responsibilities)

    def _update(self, asset: Asset, command: AssetCommand) -> None:
        resolver = self.resolver
        if edits.change_asset(
            self._store,
            asset,
            name=command.name,
            display_name=command.display_name,
            domain=resolver.domain(command.domain) if command.domain else None,
            type=resolver.asset_type(command.type) if command.type else None,
            status=resolver.status(command.status) if command.status else None,
        ):
            self._changes.append(("ASSET", "updated"))

    def _create(self, command: AssetCommand) -> Asset:
        store, resolver, identifier = self._store, self.resolver, command.identifier
        system_id, entity_id = identifier.external_system_id, identifier.external_entity_id
        if identifier.id and store.switches.unknown_asset_id == "error":
            raise not_found("Asset", identifier.id)
        if (
            store.switches.emptied_mapping == "error"
            and system_id
            and entity_id
            and store.mapping(system_id, entity_id)
        ):
            raise ApiError("mappedResourceNotFound", f"{describe(identifier)} maps to nothing.")
        name, domain_identifier = (
            identifier.name or command.name,
            identifier.domain or command.domain,
        )
        if name is None or domain_identifier is None or command.type is None:
            raise ApiError(
                "assetNotFound",
                f"Asset {describe(identifier)} was not found, and lacks name, domain or type.",
            )
        domain = resolver.domain(domain_identifier)
        asset = store.asset_named(name, domain) if store.switches.name_clash == "adopt" else None
        if asset and system_id and store.is_visible(asset):
            self._update(asset, command)
        else:
            asset_type = resolver.asset_type(command.type)
            status = resolver.status(command.status) if command.status else None
            asset = edits.add_asset(
                store, name, domain, asset_type, command.display_name, status, identifier.id
            )
            self._changes.append(("ASSET", "added"))
        if system_id and entity_id:
            self._map(system_id, entity_id, asset)
        return asset

    def _map(self, system_id: str, entity_id: str, asset: Asset) -> None:
        mapping = self._store.mapping(system_id, entity_id)
        if mapping is None:
            mappings.add_mapping(self._store, system_id, entity_id, asset)
            self._changes.append(("MAPPING", "added"))
        elif mapping.asset is not asset:
            mappings.point_mapping(self._store, mapping, asset)
            self._changes.append(("MAPPING", "updated"))

    def _import_mapping(self, command: MappingCommand) -> None:
        identifier = command.identifier
        entity_id = identifier.external_entity_id or command.external_entity_id
        if command.external_system_id not in (None, identifier.external_system_id) or (
            command.external_entity_id not in (None, entity_id)
        ):
            raise _not_idempotent()
        targets = {
            *(self.resolver.asset(each) for each in (identifier.asset, command.asset) if each),
            *(self._store.asset(each) for each in (identifier.dgc_id, command.dgc_id) if each),
        }
        if entity_id is None or len(targets) != 1:
            raise invalid("A mapping needs an externalEntityId and one asset or dgcId.")
        self._map(identifier.external_system_id, entity_id, targets.pop())

    def _import_attributes(
        self, asset: Asset, kind: AttributeType, given: Sequence[AttributeValue]
    ) -> None:
        store, switches = self._store, self._store.switches
        if not given and not switches.empty_list_clears_attribute:
            return
        values: list[Value] = []
        for item in given:
            if (item.value is None) == (item.values is None):
                raise invalid(f"Give each '{kind.name}' either value or values.")
            if item.value != "" or not switches.empty_value_clears_attribute:
                sent = item.value if item.values is None else item.values
                values.append(stored_value(kind, sent, switches.normalize_html))
        if not self._options.replace_attributes:
            present = [each.value for each in asset.attributes if each.type is kind]
            if present and switches.add_or_ignore_keeps_attribute:
                return
            values = present + [value for value in values if value not in present]
        added, updated, removed = edits.replace_attributes(store, asset, kind, values)
        self._changes += [("ATTRIBUTE", "added")] * added
        if updated or removed:
            self._changes += [("ATTRIBUTE", "updated")] * updated
            self._changes += [("ATTRIBUTE", "removed")] * removed

    def _import_relations(self, asset: Asset, key: str, listed: Sequence[AssetIdentifier]) -> None:
        kind, lists_targets = self.resolver.relation_type(key)
        wanted = dict.fromkeys(map(self.resolver.asset, listed))
        for relation in tuple(asset.outgoing if lists_targets else asset.incoming):
            if relation.type is kind:
                other = relation.target if lists_targets else relation.source
                if other in wanted:
                    del wanted[other]
                elif self._options.replace_relations:
                    edits.remove_relation(self._store, relation)
                    self._changes.append(("RELATION", "removed"))
        for other in wanted:
            source, target = (asset, other) if lists_targets else (other, asset)
            edits.add_relation(self._store, kind, source, target)
            self._changes.append(("RELATION", "added"))

    def _import_responsibilities(self, asset: Asset, given: Mapping[str, Sequence[Owner]]) -> None:
        mode = self._store.switches.responsibilities_import
        if mode == "off":
            raise ApiError(
                "responsibilitiesImportDisabled",
                "Importing asset responsibilities is switched off.",
            )
        roles = {key: self.resolver.role(key) for key in given}
        wanted = dict.fromkeys(
            (roles[key], self.resolver.owner(owner)) for key in given for owner in given[key]
        )
        for held in asset.responsibilities:
            if (held.role, held.owner) in wanted:
                del wanted[held.role, held.owner]
            elif mode == "all_roles" or held.role in roles.values():
                stewardship.remove_responsibility(self._store, held)
                self._changes.append(("RESPONSIBILITY", "removed"))
        for role, owner in wanted:
            stewardship.add_responsibility(self._store, asset, role, owner)
            self._changes.append(("RESPONSIBILITY", "added"))


def _not_idempotent() -> ApiError:
    return ApiError("importCommandNotIdempotent", "A command cannot change what identifies it.")
