"""Users, groups and their responsibilities."""

from collections.abc import Iterable
from typing import Literal

from catalog_sandbox.collibra import stewardship
from catalog_sandbox.collibra.errors import invalid, not_found
from catalog_sandbox.collibra.metamodel import stable_id
from catalog_sandbox.collibra.model import (
    Asset,
    Community,
    Domain,
    Responsibility,
    User,
    UserGroup,
    Uuid,
    with_ancestors,
)
from catalog_sandbox.collibra.rest import paging, render
from catalog_sandbox.collibra.rest.routing import CORE, Body, Call, Json, Route
from catalog_sandbox.collibra.store import Store

_ResourceKind = Literal["Asset", "Domain", "Community"]


class _NewResponsibility(Body):
    role_id: Uuid
    owner_id: Uuid
    resource_id: Uuid
    resource_type: _ResourceKind | None = None
    resource_discriminator: _ResourceKind | None = None


def _render_user(user: User) -> Json:
    return render.resource(
        user,
        userName=user.name,
        firstName=user.first_name,
        lastName=user.last_name,
        emailAddress=user.email,
        enabled=user.enabled,
    )


def _find_users(call: Call) -> Json:
    user_ids, group_id = call.ids("userId"), call.id("groupId")
    with_disabled, text = call.flag("includeDisabled", False), (call.text("name") or "").lower()

    def names(user: User) -> dict[str, str | None]:
        return {
            "USERNAME": user.name,
            "FIRSTNAME": user.first_name,
            "LASTNAME": user.last_name,
            "FIRSTNAME_LASTNAME": user.full_name,
            "LASTNAME_FIRSTNAME": " ".join(filter(None, (user.last_name, user.first_name))),
            "EMAIL": user.email,
        }

    all_fields = list(names(call.caller.user))
    fields = call.choices("nameSearchFields", all_fields) or set(all_fields) - {"EMAIL"}
    found = [
        user
        for user in call.store.users
        if (user.enabled or with_disabled)
        and (not user_ids or user.id in user_ids)
        and (not group_id or any(group.id == group_id for group in user.groups))
        and any(text in (names(user)[field] or "").lower() for field in fields)
    ]
    return paging.offset_page(call, sorted(found, key=lambda user: user.name), _render_user)


def _get_user_by_email(call: Call) -> Json:
    for user in call.store.users:
        if user.email and user.email.lower() == call.key.lower():
            return _render_user(user)
    raise not_found("User", call.key)


def _render_group(group: UserGroup) -> Json:
    return render.resource(group, name=group.name)


def _find_groups(call: Call) -> Json:
    has_name, user_id = paging.name_matcher(call), call.id("userId")
    groups = call.store.users.get(user_id).groups if user_id else call.store.groups
    if call.flag("includeEveryone", False):
        groups = (*groups, call.store.everyone)
    return paging.offset_page(call, [g for g in groups if has_name(g.name)], _render_group)


def _render_responsibility(responsibility: Responsibility) -> Json:
    return render.resource(
        responsibility,
        role=render.named_reference(responsibility.role),
        owner=render.reference(responsibility.owner),
        baseResource=render.reference(responsibility.resource),
    )


def _find_resource(store: Store, resource_id: str) -> Asset | Domain | Community | None:
    return (
        store.find_asset(resource_id)
        or store.domains.by_id.get(resource_id)
        or store.communities.by_id.get(resource_id)
    )


def _list_integration_responsibilities(call: Call) -> list[Responsibility]:
    """Shows the integration user's role on each requested domain in which it may write."""
    store = call.store
    owner = store.everyone if store.switches.role_holder == "everyone" else store.integration_user
    role = store.integration_role
    return [
        Responsibility(role.created, role.created, stable_id("Role", key), role, owner, domain)
        for key in call.ids("resourceIds")
        if call.caller.user is store.integration_user
        and (domain := store.domains.by_id.get(key))
        and key not in call.caller.permissions.read_only_domains
    ]


def _find_responsibilities(call: Call) -> Json:
    store = call.store
    role_ids, owner_ids = call.ids("roleIds"), call.ids("ownerIds")
    inherited = call.flag("includeInherited", True)
    candidates: Iterable[Responsibility] = store.responsibilities.values()
    if call.ids("resourceIds"):
        resources = filter(None, (_find_resource(store, key) for key in call.ids("resourceIds")))
        candidates = {
            responsibility
            for resource in resources
            for holder in (with_ancestors(resource) if inherited else [resource])
            for responsibility in holder.responsibilities
        }
        candidates = [*candidates, *_list_integration_responsibilities(call)]
    if call.choice("type", ("ALL", "RESOURCE", "GLOBAL")) == "GLOBAL":
        candidates = ()
    if call.flag("excludeEmptyGroups", False):
        peopled = {group for user in store.users for group in user.groups}
        candidates = [c for c in candidates if isinstance(c.owner, User) or c.owner in peopled]
    found = [
        each
        for each in candidates
        if (not role_ids or each.role.id in role_ids)
        and (not owner_ids or each.owner.id in owner_ids)
        and (not isinstance(each.resource, Asset) or store.is_visible(each.resource))
    ]
    return paging.sorted_page(
        call, found, _render_responsibility, paging.AUDIT_SORT_FIELDS, descending=True
    )


def _add_responsibility(store: Store, new: _NewResponsibility) -> Json:
    kind = new.resource_discriminator or new.resource_type
    if kind is None:
        raise invalid("Give resourceDiscriminator or resourceType with resourceId.")
    resource = _find_resource(store, new.resource_id.lower())
    if resource is None or resource.resource_type != kind:
        raise not_found(kind, new.resource_id)
    owner = store.groups.by_id.get(new.owner_id.lower()) or store.users.get(new.owner_id)
    role = store.types.roles.get(new.role_id)
    return _render_responsibility(stewardship.add_responsibility(store, resource, role, owner))


def _add_one(call: Call) -> Json:
    return _add_responsibility(call.store, call.body(_NewResponsibility))


def _add_many(call: Call) -> list[Json]:
    return [_add_responsibility(call.store, new) for new in call.body(list[_NewResponsibility])]


def _responsibility(store: Store, key: str) -> Responsibility:
    responsibility = store.responsibilities.get(key.lower())
    if responsibility is None or not _find_resource(store, responsibility.resource.id):
        raise not_found("Responsibility", key)
    return responsibility


def _get_responsibility(call: Call) -> Json:
    return _render_responsibility(_responsibility(call.store, call.key))


def _remove_responsibilities(call: Call) -> None:
    for key in [call.key] if call.key else call.body(list[Uuid]):
        stewardship.remove_responsibility(call.store, _responsibility(call.store, key))


_USERS, _GROUPS, _DUTIES = f"{CORE}/users", f"{CORE}/userGroups", f"{CORE}/responsibilities"
_USER_FILTERS = "userId groupId includeDisabled name nameSearchFields"
_DUTY_FILTERS = "resourceIds roleIds ownerIds includeInherited excludeEmptyGroups type"
ROUTES = [
    Route("GET", _USERS, _find_users, f"{paging.PAGING} {_USER_FILTERS}"),
    Route("GET", _USERS + "/current", lambda call: _render_user(call.caller.user)),
    Route("GET", _USERS + "/email/{name}", _get_user_by_email),
    Route("GET", _USERS + "/{id}", lambda call: _render_user(call.store.users.get(call.key))),
    Route(
        "GET", _GROUPS, _find_groups, f"{paging.PAGING} {paging.NAME_FILTER} userId includeEveryone"
    ),
    Route("GET", _GROUPS + "/{id}", lambda call: _render_group(call.store.groups.get(call.key))),
    Route(
        "GET",
        _DUTIES,
        _find_responsibilities,
        f"{paging.PAGING} {_DUTY_FILTERS} sortField sortOrder",
    ),
    Route("POST", _DUTIES, _add_one, status=201),
    Route("POST", _DUTIES + "/bulk", _add_many, status=201),
    Route("DELETE", _DUTIES + "/bulk", _remove_responsibilities, status=204),
    Route("GET", _DUTIES + "/{id}", _get_responsibility),
    Route("DELETE", _DUTIES + "/{id}", _remove_responsibilities, status=204),
]
