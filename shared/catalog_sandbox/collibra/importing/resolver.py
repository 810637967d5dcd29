"""Finds what the identifiers and keys of a command stand for."""

from functools import cache

import msgspec

from catalog_sandbox.collibra.errors import ApiError, invalid, not_found
from catalog_sandbox.collibra.importing.commands import (
    AssetIdentifier,
    DomainIdentifier,
    IdOrName,
    Owner,
    TypeIdentifier,
)
from catalog_sandbox.collibra.indexes import Registry
from catalog_sandbox.collibra.model import (
    Asset,
    AssetType,
    AttributeType,
    Domain,
    Named,
    RelationType,
    Role,
    Status,
    User,
    UserGroup,
)
from catalog_sandbox.collibra.store import Store


def describe(identifier: msgspec.Struct) -> str:
    return msgspec.json.encode(identifier).decode()


def _one[N: Named](registry: Registry[N], identifier: IdOrName) -> N:
    if identifier.id is not None and identifier.name is None:
        return registry.get(identifier.id)
    if identifier.name is not None and identifier.id is None:
        return registry.named(identifier.name)
    raise invalid(f"Identify a {registry.kind} by either id or name: {describe(identifier)}")


def _by_key[N: Named](registry: Registry[N], key: str) -> N:
    return registry.by_id.get(key.lower()) or registry.named(key)


class Resolver:
    """Serves one job, whose commands name the same few types and domains over and over."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.domain = cache(self._domain)
        self.asset_type = cache(self._asset_type)
        self.status = cache(self._status)
        self.attribute_type = cache(self._attribute_type)
        self.relation_type = cache(self._relation_type)

    def find_asset(self, identifier: AssetIdentifier) -> Asset | None:
        store = self._store
        asset_id, name, domain, system_id, entity_id = msgspec.structs.astuple(identifier)
        asset: Asset | None
        if system_id and entity_id and asset_id is name is domain is None:
            mapping = store.mapping(system_id, entity_id)
            asset = mapping.asset if mapping else None
        elif asset_id and name is domain is system_id is entity_id is None:
            asset = store.assets.by_id.get(asset_id.lower())
        elif name and domain and asset_id is system_id is entity_id is None:
            asset = store.asset_named(name, self.domain(domain))
        else:
            raise ApiError(
                "importIdentifierInvalid",
                "Use exactly one of id, name with domain, and externalSystemId with "
                f"externalEntityId: {describe(identifier)}",
            )
        if asset and not store.is_visible(asset):
            raise ApiError("noPermission", f"You have no permission on {describe(identifier)}.")
        return asset

    def asset(self, identifier: AssetIdentifier) -> Asset:
        asset = self.find_asset(identifier)
        if asset is None:
            raise not_found("Asset", describe(identifier))
        return asset

    def role(self, key: str) -> Role:
        return _by_key(self._store.types.roles, key)

    def owner(self, owner: Owner) -> User | UserGroup:
        if owner.user and not owner.user_group:
            return self._store.users.get(owner.user.id)
        if owner.user_group and not owner.user:
            return self._store.groups.get(owner.user_group.id)
        raise invalid("An owner is either a user or a userGroup.")

    def _domain(self, identifier: DomainIdentifier) -> Domain:
        if identifier.id and identifier.name is None and identifier.community is None:
            return self._store.domains.get(identifier.id)
        if identifier.id or not identifier.name or not identifier.community:
            raise invalid(f"Identify a domain by id, or name and community: {describe(identifier)}")
        community = _one(self._store.communities, identifier.community)
        for domain in self._store.domains:
            if domain.name == identifier.name and domain.parent is community:
                return domain
        raise not_found("Domain", identifier.name)

    def _asset_type(self, identifier: TypeIdentifier) -> AssetType:
        registry = self._store.types.asset_types
        if identifier.public_id is None:
            return _one(registry, identifier)
        if identifier.id or identifier.name:
            raise invalid(f"Identify a type in one way only: {describe(identifier)}")
        return registry.with_public_id(identifier.public_id)

    def _status(self, identifier: IdOrName) -> Status:
        return _one(self._store.types.statuses, identifier)

    def _attribute_type(self, key: str) -> AttributeType:
        return _by_key(self._store.types.attribute_types, key)

    def _relation_type(self, key: str) -> tuple[RelationType, bool]:
        """The type, and whether the listed assets are its targets."""
        type_id, _, direction = key.rpartition(":")
        if direction not in ("SOURCE", "TARGET"):
            raise invalid(f"The relation key '{key}' must be a UUID and :SOURCE or :TARGET.")
        return self._store.types.relation_types.get(type_id), direction == "TARGET"
