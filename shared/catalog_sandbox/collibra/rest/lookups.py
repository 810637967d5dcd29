"""Types, statuses and roles."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import msgspec

from catalog_sandbox.collibra import edits
from catalog_sandbox.collibra.errors import invalid
from catalog_sandbox.collibra.indexes import Registry
from catalog_sandbox.collibra.metamodel import Metamodel, public_id_for
from catalog_sandbox.collibra.model import (
    AssetType,
    AttributeType,
    DomainType,
    Named,
    RelationType,
    Role,
    Status,
    Uuid,
)
from catalog_sandbox.collibra.rest import paging, render
from catalog_sandbox.collibra.rest.routing import CORE, Body, Call, Json, Route
from catalog_sandbox.collibra.store import Store

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=255)]
_KINDS = ("STRING", "SCRIPT", "NUMERIC", "BOOLEAN", "DATE", "SINGLE_VALUE_LIST", "MULTI_VALUE_LIST")


class _NewStatus(Body):
    name: _Name
    id: Uuid | None = None
    description: str | None = None


class _NewAttributeType(_NewStatus, kw_only=True):
    kind: str
    public_id: str | None = None
    string_type: Literal["RICH_TEXT", "PLAIN_TEXT"] = "RICH_TEXT"
    allowed_values: tuple[str, ...] = ()
    is_integer: bool = False


def _render_asset_type(kind: AssetType) -> Json:
    parent = render.named_reference(kind.parent)
    return render.resource(kind, name=kind.name, publicId=kind.public_id, parent=parent)


def _render_attribute_type(kind: AttributeType) -> Json:
    string_type = "RICH_TEXT" if kind.rich_text else "PLAIN_TEXT"
    return render.resource(
        kind,
        name=kind.name,
        publicId=kind.public_id,
        description=kind.description,
        attributeTypeDiscriminator=kind.resource_type,
        stringType=string_type if kind.kind == "String" else None,
        isInteger=kind.is_integer if kind.kind == "Numeric" else None,
        allowedValues=kind.allowed_values if kind.kind.endswith("List") else None,
    )


def _render_relation_type(kind: RelationType) -> Json:
    source, target = (
        {**render.reference(end), "name": end.name, "publicId": end.public_id}
        for end in (kind.head, kind.tail)
    )
    return render.resource(
        kind,
        publicId=kind.public_id,
        sourceType=source,
        targetType=target,
        role=kind.role,
        coRole=kind.corole,
    )


def _render_domain_type(kind: DomainType) -> Json:
    return render.resource(kind, name=kind.name, publicId=kind.public_id)


def _render_status(status: Status) -> Json:
    return render.resource(status, name=status.name, description=status.description)


def _render_role(store: Store, role: Role) -> Json:
    permissions = store.switches.resource_permissions if role is store.integration_role else ()
    fields = {"disabled": False, "global": False, "permissionList": sorted(permissions)}
    return render.resource(role, name=role.name, **fields)


def _get_role(call: Call) -> Json:
    return _render_role(call.store, call.store.types.roles.get(call.key))


def _find_roles(call: Call) -> Json:
    has_name = paging.name_matcher(call)
    roles = sorted(call.store.types.roles, key=lambda role: role.name)
    found = (role for role in roles if has_name(role.name))
    return paging.offset_page(call, found, partial(_render_role, call.store))


def _find_relation_types(call: Call) -> Json:
    source_id, target_id = call.id("sourceTypeId"), call.id("targetTypeId")
    role, corole = (call.text("role") or "").lower(), (call.text("coRole") or "").lower()
    found = [
        kind
        for kind in call.store.types.relation_types
        if source_id in (None, kind.head.id)
        and target_id in (None, kind.tail.id)
        and role in kind.role
        and corole in kind.corole
    ]
    return paging.offset_page(call, found, _render_relation_type)


def _add_status(call: Call) -> Json:
    new, now = call.body(_NewStatus), call.store.now
    status = Status(now, now, edits.chosen_or_new_id(new.id), new.name, new.description)
    return _render_status(call.store.types.statuses.add_uniquely_named(status))


def _add_attribute_type(call: Call) -> Json:
    new, now = call.body(_NewAttributeType), call.store.now
    if new.kind not in _KINDS:
        raise invalid(f"kind takes {' or '.join(_KINDS)}, not '{new.kind}'.")
    kind = AttributeType(
        now,
        now,
        edits.chosen_or_new_id(new.id),
        new.name,
        new.public_id or f"{public_id_for(new.name)}_C",
        new.kind.title().replace("_", ""),
        new.kind == "STRING" and new.string_type == "RICH_TEXT",
        new.allowed_values,
        new.is_integer,
        new.description,
    )
    return _render_attribute_type(call.store.types.attribute_types.add_uniquely_named(kind))


def _lookup_routes[N: Named](
    collection: str,
    registry: Callable[[Metamodel], Registry[N]],
    show: Callable[[N], Json],
    *ways: str,
) -> list[Route]:
    """A collection's route by id, and those for the other ways that Collibra offers."""

    def items(call: Call) -> Registry[N]:
        return registry(call.store.types)

    def find(call: Call) -> Json:
        has_name = paging.name_matcher(call)
        found = (item for item in items(call) if has_name(item.name))
        return paging.offset_page(call, sorted(found, key=lambda item: item.name), show)

    def by_public_id(call: Call) -> Json:
        return show(items(call).with_public_id(call.key))

    path = f"{CORE}/{collection}"
    others = {
        "list": Route("GET", path, find, f"{paging.PAGING} {paging.NAME_FILTER}"),
        "publicId": Route("GET", path + "/publicId/{name}", by_public_id),
        "name": Route("GET", path + "/name/{name}", lambda call: show(items(call).named(call.key))),
    }
    by_id = Route("GET", path + "/{id}", lambda call: show(items(call).get(call.key)))
    return [by_id, *(others[way] for way in ways)]


_TYPE_WAYS = ("list", "publicId")
_RELATION_TYPE_FILTERS = "sourceTypeId targetTypeId role coRole"
ROUTES = [
    *_lookup_routes("assetTypes", lambda m: m.asset_types, _render_asset_type, *_TYPE_WAYS),
    *_lookup_routes("domainTypes", lambda m: m.domain_types, _render_domain_type, *_TYPE_WAYS),
    *_lookup_routes(
        "attributeTypes", lambda m: m.attribute_types, _render_attribute_type, *_TYPE_WAYS, "name"
    ),
    *_lookup_routes("relationTypes", lambda m: m.relation_types, _render_relation_type, "publicId"),
    *_lookup_routes("statuses", lambda m: m.statuses, _render_status, "list", "name"),
    Route("GET", CORE + "/roles/{id}", _get_role),
    Route("GET", CORE + "/roles", _find_roles, f"{paging.PAGING} {paging.NAME_FILTER}"),
    Route(
        "GET",
        f"{CORE}/relationTypes",
        _find_relation_types,
        f"{paging.PAGING} {_RELATION_TYPE_FILTERS}",
    ),
    Route("POST", f"{CORE}/statuses", _add_status, status=201),
    Route("POST", f"{CORE}/attributeTypes", _add_attribute_type, status=201),
]
