"""What a caller may do: its global permissions, and those of its role in each domain."""

from typing import NamedTuple

from catalog_sandbox.collibra import history
from catalog_sandbox.collibra.errors import ApiError
from catalog_sandbox.collibra.model import (
    Activity,
    ActivityType,
    Asset,
    Attribute,
    Domain,
    Relation,
    Responsibility,
)

ADMINISTRATOR = "SYSTEM_ADMINISTRATION"
VIEW_ALL = "VIEW_PERMISSIONS_VIEW_ALL"
_SUFFIXES = {"ADD": "ADD", "UPDATE": "CHANGE", "DELETE": "REMOVE"}
_BY_ASSET_FIELD = {
    "status": "ASSET_STATUS_CHANGE",
    "type": "ASSET_TYPE_CHANGE",
    "tags": "ASSET_TAG_CHANGE",
}


class Permissions(NamedTuple):
    """The role that grants `resource_names` applies everywhere except in `read_only_domains`."""

    global_names: frozenset[str] = frozenset({ADMINISTRATOR})
    resource_names: frozenset[str] = frozenset()
    read_only_domains: frozenset[str] = frozenset()

    def check_global(self, *names: str) -> None:
        """The message names no permission, because Collibra's is not known to."""
        if ADMINISTRATOR not in self.global_names and not self.global_names.issuperset(names):
            raise ApiError("noPermission", "You are not authorized to perform this action.", 403)

    def check_change(self, activity: Activity, operation: ActivityType) -> None:
        """Raises ApiError unless the caller may make the change that `activity` records."""
        if ADMINISTRATOR in self.global_names or "RESOURCE_MANAGE_ALL" in self.global_names:
            return
        name = _get_required_permission(activity, operation)
        if name not in self.resource_names or not self._has_role(activity):
            raise ApiError("noPermission", f"You do not have the permission {name} here.", 403)

    def _has_role(self, activity: Activity) -> bool:
        """A move needs the role in both domains, and a relation needs it at either end."""
        if not self.read_only_domains:
            return True
        if isinstance(activity.new, Domain) and activity.new.id in self.read_only_domains:
            return False
        return any(
            (holder.domain if isinstance(holder, Asset) else holder).id
            not in self.read_only_domains
            for holder in history.holders(activity)
        )


def _get_required_permission(activity: Activity, operation: ActivityType) -> str:
    suffix = _SUFFIXES[operation]
    match subject := activity.subject:
        case Attribute() | Relation():
            return f"ASSET_ATTRIBUTE_{suffix}"
        case Asset():
            return _BY_ASSET_FIELD.get(activity.field or "") or f"ASSET_{suffix}"
        case Responsibility():
            return f"{subject.resource.resource_type.upper()}_RESPONSIBILITY_{suffix}"
    return f"{subject.resource_type.upper()}_{suffix}"
