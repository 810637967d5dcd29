"""Reads which attributes, relations and statuses Collibra shows on an asset's page."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from msgspec import Struct

from catalog_sync.errors import NotFoundError
from catalog_sync.systems.collibra.client import REST, Client, Reference

# A relation's direction, by the role that the assigned asset type has in it.
AS_HEAD, AS_TAIL = "TO_TARGET", "TO_SOURCE"


class _Characteristic(Struct, rename="camel"):
    assigned_resource_reference: Reference | None = None
    relation_type_direction: str | None = None


class _Trait(Struct, rename="camel"):
    assigned_characteristic_type_references: list[_Characteristic] = []


class _Inheritance(_Trait):
    trait_assignment_inheritances: list[_Trait] = []


class _Scope(Struct):
    domains: list[Reference] = []
    communities: list[Reference] = []


class _Organization(Reference):
    community: Reference | None = None  # of a domain
    parent: Reference | None = None  # of a community


class Assignment(_Inheritance):
    """The statuses and characteristics that an asset type has within one scope."""

    statuses: list[Reference] = []
    assignment_inheritances: list[_Inheritance] = []
    scope: _Scope | None = None

    @property
    def scope_ids(self) -> set[str]:
        scope = self.scope or _Scope()
        return {resource.id for resource in (*scope.domains, *scope.communities)}

    def has_characteristic(self, type_id: str, direction: str | None = None) -> bool:
        """Returns whether the attribute type, or the relation type in `direction`, is assigned."""
        holders = [self, *self.assignment_inheritances]
        traits = [trait for holder in holders for trait in holder.trait_assignment_inheritances]
        opposite = {AS_HEAD: AS_TAIL, AS_TAIL: AS_HEAD}.get(direction or "", "")
        return any(
            each.assigned_resource_reference == Reference(type_id)
            and each.relation_type_direction != opposite
            for holder in (*holders, *traits)
            for each in holder.assigned_characteristic_type_references
        )


class AssignmentReader:
    """Fetches each asset type's assignments on first use. Any thread may call it."""

    def __init__(self, client: Client, list_lineage: Callable[[str], Iterable[Reference]]) -> None:
        """`list_lineage` gives an asset type and then its supertypes, for the type's id."""
        self._list_lineage = list_lineage
        self._lock = threading.Lock()
        self._find_cached = cache(self._find_governing)
        self._get_cached: Callable[[str, Any], Any] = cache(client.get)

    def find_assignment(self, type_id: str, domain_id: str) -> Assignment | None:
        """Returns the assignment for the asset type in the domain, or None if there is none."""
        with self._lock:
            return self._find_cached(type_id, domain_id)

    def _find_governing(self, type_id: str, domain_id: str) -> Assignment | None:
        """Like Collibra's own client, takes the narrowest scope of the nearest assigned type."""
        try:
            for asset_type in self._list_lineage(type_id):
                path = f"{REST}/assignments/assetType/{asset_type.id}"
                if assignments := self._get_cached(path, list[Assignment]):
                    return self._choose_by_scope(assignments, domain_id)
        except NotFoundError:
            pass
        return None

    def _choose_by_scope(self, assignments: list[Assignment], domain_id: str) -> Assignment | None:
        by_scope = {key: each for each in assignments for key in each.scope_ids}
        for key in self._list_ancestors(domain_id) if by_scope else ():
            if key in by_scope:
                return by_scope[key]
        return next((each for each in assignments if each.scope is None), None)

    def _list_ancestors(self, domain_id: str) -> Iterator[str]:
        yield domain_id
        community = self._get_cached(f"{REST}/domains/{domain_id}", _Organization).community
        while community:
            yield community.id
            community = self._get_cached(f"{REST}/communities/{community.id}", _Organization).parent
