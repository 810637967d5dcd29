"""Everything that one Collibra holds: its indexes, its lock and its transactions."""

import itertools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from catalog_sandbox.collibra.errors import ApiError, not_found
from catalog_sandbox.collibra.indexes import AssetSet, Registry
from catalog_sandbox.collibra.metamodel import Metamodel, stable_id
from catalog_sandbox.collibra.model import (
    Activity,
    ActivityType,
    Asset,
    Attribute,
    Classification,
    Community,
    CustomAssignment,
    Domain,
    ExternalMapping,
    Named,
    Note,
    Origin,
    Relation,
    Resource,
    Responsibility,
    Role,
    Stamp,
    Tag,
    User,
    UserGroup,
    Value,
    new_id,
)
from catalog_sandbox.collibra.permissions import Permissions
from catalog_sandbox.collibra.switches import Switches


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Caller(NamedTuple):
    user: User
    hidden_domains: frozenset[str] = frozenset()
    permissions: Permissions = Permissions()


class Store:
    """Read and change it inside `transaction` only. The rules for changes are in `edits`."""

    def __init__(self) -> None:
        self.assets = AssetSet()
        self.assets_by_name: dict[str, tuple[Asset, ...]] = {}
        self.assets_by_number: dict[int, Asset] = {}
        self.assets_by_tag: defaultdict[Tag, AssetSet] = defaultdict(AssetSet)
        self.tags: dict[str, Tag] = {}
        self.mappings: dict[str, dict[str, ExternalMapping]] = {}  # by system, then entity
        self.responsibilities: dict[str, Responsibility] = {}
        self.notes: dict[str, Note] = {}
        self.communities = Registry[Community]("Community")
        self.domains = Registry[Domain]("Domain")
        self.users = Registry[User]("User")
        self.groups = Registry[UserGroup]("UserGroup")
        self.classifications = Registry[Classification]("Classification")
        self.activities: list[Activity] = []  # in order of commit
        self.activities_dropped = 0
        self.call_count_requests = 0  # listings of activities that set callCountEnabled
        self.custom_assignments: list[CustomAssignment] = []
        self.switches = Switches()
        self.serials = itertools.count(1)

        self.now = Stamp(stable_id("User", "system"), now_ms())
        self._origin = Origin(new_id(), "MANUAL", self.now)
        self.hidden_domains: frozenset[str] = frozenset()
        self._permissions = Permissions()
        self.types = Metamodel(self.now)
        self._add_user("system", "System", "User")
        self.integration_user = self._add_user("integration", "Sandbox", "Integration")
        self.steward = self._add_user("steward", "Sandbox", "Steward")
        self.integration_role = self.types.roles.add(
            Role(self.now, self.now, stable_id("Role", "integration"), "Integration Writer")
        )
        self.everyone = UserGroup(self.now, self.now, stable_id("Group", "everyone"), "Everyone")

        self._lock = threading.Lock()
        self.undo_log: list[tuple[Callable[..., object], *tuple[Any, ...]]] = []

    def __del__(self) -> None:
        # The garbage collector does not see assets, so it cannot break their cycles.
        for asset in self.assets:
            asset.attributes = asset.outgoing = asset.incoming = ()
            asset.mappings = asset.responsibilities = asset.notes = ()

    def _add_user(self, name: str, first_name: str, last_name: str) -> User:
        identity = stable_id("User", name), name
        return self.users.add(
            User(self.now, self.now, *identity, first_name, last_name, f"{name}@example.com")
        )

    @contextmanager
    def transaction(
        self, caller: Caller, cause: str = "MANUAL", call_id: str | None = None
    ) -> Iterator[None]:
        """Acts as the caller, alone. An exception undoes every change."""
        with self._lock:
            self.now = Stamp(caller.user.id, self._time_of_changes())
            self._origin = Origin(call_id or new_id(), cause, self.now)
            self.hidden_domains = caller.hidden_domains
            self._permissions = caller.permissions
            try:
                yield
            except BaseException:
                self.roll_back()
                raise
            finally:
                self.undo_log.clear()
                self._drop_old_activities()

    def _time_of_changes(self) -> int:
        if self.switches.fixed_time_ms is not None:
            return self.switches.fixed_time_ms
        return now_ms() - round(self.switches.backdate_seconds * 1000)

    def _drop_old_activities(self) -> None:
        if (surplus := len(self.activities) - self.switches.activities_kept) > 0:
            del self.activities[:surplus]
            self.activities_dropped += surplus

    def record(
        self,
        activity_type: ActivityType,
        subject: Resource,
        field: str | None = None,
        old: Value | Named | None = None,
        new: Value | Named | None = None,
        operation: ActivityType | None = None,
    ) -> None:
        """Logs a change, or raises ApiError if the caller lacks the permission for it.

        `operation` is what the caller did, where that differs from the logged `activity_type`.
        """
        activity = Activity(self._origin, activity_type, subject, field, old, new)
        self._permissions.check_change(activity, operation or activity_type)
        self.activities.append(activity)
        self.undo_log.append((self.activities.pop,))

    def roll_back(self, to_length: int = 0) -> None:
        while len(self.undo_log) > to_length:
            action, *arguments = self.undo_log.pop()
            action(*arguments)

    def assign(self, resource: object, field: str, value: object) -> None:
        self.undo_log.append((setattr, resource, field, getattr(resource, field)))
        setattr(resource, field, value)

    def insert[K, V](self, index: dict[K, V], key: K, value: V) -> None:
        self.undo_log.append((index.pop, key))
        index[key] = value

    def discard[K, V](self, index: dict[K, V], key: K) -> None:
        self.undo_log.append((index.__setitem__, key, index.pop(key)))

    def is_visible(self, asset: Asset) -> bool:
        return asset.domain.id not in self.hidden_domains

    def is_relation_visible(self, relation: Relation) -> bool:
        return self.is_visible(relation.source) and self.is_visible(relation.target)

    def find_asset(self, asset_id: str) -> Asset | None:
        asset = self.assets.by_id.get(asset_id.lower())
        return asset if asset and self.is_visible(asset) else None

    def asset(self, asset_id: str) -> Asset:
        asset = self.find_asset(asset_id)
        if asset:
            return asset
        if self.switches.hidden_asset_status == 403 and asset_id.lower() in self.assets.by_id:
            raise ApiError("noPermission", f"You may not view the asset '{asset_id}'.", 403)
        raise ApiError("termNotFoundId", f"Asset '{asset_id}' was not found.", 404)

    def asset_named(self, name: str, domain: Domain) -> Asset | None:
        for asset in self.assets_by_name.get(name, ()):
            if asset.domain is domain:
                return asset
        return None

    def mapping(self, system_id: str, entity_id: str) -> ExternalMapping | None:
        entities = self.mappings.get(system_id)
        return entities.get(entity_id) if entities else None

    def attribute(self, attribute_id: str) -> Attribute:
        asset = self.assets_by_number.get(int(attribute_id[:8], 16))
        for attribute in asset.attributes if asset and self.is_visible(asset) else ():
            if attribute.id == attribute_id.lower():
                return attribute
        raise not_found("Attribute", attribute_id)

    def relation(self, relation_id: str) -> Relation:
        source = self.assets_by_number.get(int(relation_id[:8], 16))
        for relation in source.outgoing if source else ():
            if relation.id == relation_id.lower() and self.is_relation_visible(relation):
                return relation
        raise not_found("Relation", relation_id)
