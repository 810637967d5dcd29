"""What the user may do: by its global permissions, and by its roles in each domain."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec import Struct

from catalog_sync.model.checks import Answer, counted, failed, passed, untested, warning
from catalog_sync.systems.collibra.client import REST, Client, Reference

_ADMINISTRATOR, _MANAGES_ALL = "SYSTEM_ADMINISTRATION", "RESOURCE_MANAGE_ALL"
_VIEW_ALL = "VIEW_PERMISSIONS_VIEW_ALL"
# Global permissions, each with what it is needed for.
TARGET_PERMISSIONS = {
    "CATALOG": "to import and to read classifications",
    "RESOURCE_IMPORT": "to import",
    "CLASSIFY": "to check an asset's classifications before deleting it",
}
CLASSIFICATION_PERMISSIONS = dict.fromkeys(("CATALOG", "CLASSIFY"), "to read classifications")
_ON_ASSETS = {
    *("ASSET_ADD", "ASSET_CHANGE", "ASSET_REMOVE"),
    *("ASSET_STATUS_CHANGE", "ASSET_TYPE_CHANGE", "ASSET_TAG_CHANGE"),
    *("ASSET_ATTRIBUTE_ADD", "ASSET_ATTRIBUTE_CHANGE", "ASSET_ATTRIBUTE_REMOVE"),
}
_ON_OWNERS = {"ASSET_RESPONSIBILITY_ADD", "ASSET_RESPONSIBILITY_REMOVE"}


class _Global(Struct, rename="camel"):
    global_permissions: list[str] = []


class _Responsibility(Reference):
    role: Reference
    owner: Reference


class _Role(Reference, rename="camel"):
    permission_list: list[str] | None = None


class Permissions:
    def __init__(self, client: Client) -> None:
        self._client = client

    def check_global(self, required: Mapping[str, str]) -> Iterator[Answer]:
        """`required` maps each permission's name to what it is needed for."""
        if _ADMINISTRATOR in self._global:
            yield passed("the user is a system administrator")
            return
        if missing := sorted(required.keys() - self._global):
            causes = (
                f"The user lacks {name}, which it needs {required[name]}." for name in missing
            )
            yield failed(" ".join(causes), "Add each to one of its global roles.", missing)
        if _VIEW_ALL not in self._global:
            yield warning(
                f"The user lacks {_VIEW_ALL}, so Collibra silently omits the assets and "
                "relations in any domain whose view permissions exclude it.",
                "Add it to one of the user's global roles.",
            )
        yield passed(", ".join([*required, _VIEW_ALL]))

    def in_domains(
        self, user: str, domains: Mapping[str, str], sets_owners: bool
    ) -> Iterator[Answer]:
        if self._global & {_ADMINISTRATOR, _MANAGES_ALL}:
            yield passed("the user manages all resources")
            return
        client, needed = self._client, _ON_ASSETS | (_ON_OWNERS if sets_owners else set())
        groups = client.everything(
            f"{REST}/userGroups", Reference, userId=user, includeEveryone="true"
        )
        ours = {user, *(group.id for group in groups)}
        roles = {
            role.id: role.permission_list for role in client.everything(f"{REST}/roles", _Role)
        }
        for domain, name in domains.items():
            duties = client.everything(
                f"{REST}/responsibilities", _Responsibility, resourceIds=domain
            )
            given = [roles.get(duty.role.id) for duty in duties if duty.owner.id in ours]
            lacking = needed.difference(*filter(None, given))
            if lacking and None in given:
                yield untested(f"Collibra does not say what the user's roles in {name} allow.")
            elif lacking:
                fix = "Give it a role with these there, or in a community above."
                cause = f"In the domain {name}, the user lacks {', '.join(sorted(lacking))}."
                yield failed(cause, fix)
        yield passed(f"the user may keep assets in {counted(len(domains), 'domain')}")

    @cached_property
    def _global(self) -> set[str]:
        held = self._client.get(f"{REST}/users/current/globalPermissions", _Global)
        return set(held.global_permissions)
