"""Reads of the assignments, and of the caller's global permissions."""

from collections.abc import Iterator, Sequence
from typing import get_args

from catalog_sandbox.collibra.assignment_rules import allows_asset_type
from catalog_sandbox.collibra.metamodel import stable_id
from catalog_sandbox.collibra.model import AssetType, Community, Domain, PublicType
from catalog_sandbox.collibra.operating_model import ASSIGNMENTS, Direction, get_assignment
from catalog_sandbox.collibra.rest import render
from catalog_sandbox.collibra.rest.routing import CORE, Call, Json, Route
from catalog_sandbox.collibra.store import Store


def _list_allowed_asset_types(call: Call) -> list[Json]:
    domain = call.store.domains.get(call.key)
    return [
        render.resource(asset_type, name=asset_type.name, publicId=asset_type.public_id)
        for asset_type in call.store.types.asset_types
        if allows_asset_type(domain.type, asset_type)
    ]


def _list_assignments(call: Call) -> list[Json]:
    """Lists the scoped assignments first. A type that only inherits an assignment has none."""
    store = call.store
    asset_type = store.types.asset_types.get(call.key)
    custom = [each for each in store.custom_assignments if each.asset_type is asset_type]
    if not custom and asset_type.public_id not in ASSIGNMENTS:
        return []
    additions = [kind for each in custom if not each.scope for kind in each.attribute_types]
    return [
        *(
            _render_assignment(store, asset_type, each.attribute_types, each.scope)
            for each in custom
            if each.scope
        ),
        _render_assignment(store, asset_type, additions, ()),
    ]


def _render_assignment(
    store: Store,
    asset_type: AssetType,
    additions: Sequence[PublicType],
    scope: Sequence[Domain | Community],
) -> Json:
    types = store.types
    key = "/".join(resource.id for resource in (asset_type, *scope))
    assignment: Json = {
        "id": stable_id("Assignment", key),
        "resourceType": "Assignment",
        "assetType": render.named_reference(asset_type),
        "statuses": [render.named_reference(status) for status in types.standard_statuses],
        "defaultStatusId": types.default_status.id,
        "domainTypes": [
            render.named_reference(domain_type)
            for domain_type in types.domain_types
            if allows_asset_type(domain_type, asset_type)
        ],
        "assignedCharacteristicTypeReferences": [*_list_references(store, asset_type, additions)],
    }
    if scope:
        assignment["scope"] = {
            "id": stable_id("Scope", key),
            "resourceType": "Scope",
            "domains": [render.named_reference(each) for each in scope if isinstance(each, Domain)],
            "communities": [
                render.named_reference(each) for each in scope if isinstance(each, Community)
            ],
        }
    return assignment


def _list_references(
    store: Store, asset_type: AssetType, additions: Sequence[PublicType]
) -> Iterator[Json]:
    assignment, assigns_all = get_assignment(asset_type), store.switches.assignments == "all"
    for attribute_type in store.types.attribute_types:
        public_id = attribute_type.public_id
        if assigns_all or public_id in assignment.attributes or attribute_type in additions:
            yield _render_reference(attribute_type, assignment.attributes.get(public_id))
    for relation_type in store.types.relation_types:
        for direction in get_args(Direction):
            end = relation_type.head if direction == "TO_TARGET" else relation_type.tail
            key = relation_type.public_id, direction
            if key in assignment.relations or (assigns_all and asset_type.is_a(end)):
                reference = _render_reference(relation_type, assignment.relations.get(key))
                yield {**reference, "relationTypeDirection": direction}


def _render_reference(characteristic_type: PublicType, maximum: int | None) -> Json:
    return {
        "id": stable_id("Assigned", characteristic_type.id),
        "assignedResourceReference": render.named_reference(characteristic_type),
        "assignedResourcePublicId": characteristic_type.public_id,
        "minimumOccurrences": 0,
        **({"maximumOccurrences": maximum} if maximum else {}),
    }


def _get_global_permissions(call: Call) -> Json:
    return {"globalPermissions": sorted(call.caller.permissions.global_names)}


ROUTES = [
    Route("GET", CORE + "/assignments/domain/{id}/assetTypes", _list_allowed_asset_types),
    Route("GET", CORE + "/assignments/assetType/{id}", _list_assignments),
    Route("GET", CORE + "/users/current/globalPermissions", _get_global_permissions),
]
