"""Refuses changes that an asset type's assignment does not allow."""

from catalog_sandbox.collibra.errors import ApiError
from catalog_sandbox.collibra.metamodel import UNRESTRICTED_DOMAIN
from catalog_sandbox.collibra.model import Asset, AssetType, AttributeType, DomainType, RelationType
from catalog_sandbox.collibra.operating_model import Direction, get_assignment
from catalog_sandbox.collibra.store import Store


def allows_asset_type(domain_type: DomainType, asset_type: AssetType) -> bool:
    return domain_type.public_id in (UNRESTRICTED_DOMAIN, *get_assignment(asset_type).domain_types)


def check_domain_type(store: Store, asset: Asset) -> None:
    """Raises ApiError if the type of the asset's domain does not allow the asset's type."""
    domain = asset.domain
    if store.switches.enforce_domain_types and not allows_asset_type(domain.type, asset.type):
        raise ApiError(
            "assetTypeNotAllowedInDomain",
            f"Asset type '{asset.type.name}' is not allowed in the {domain.type.name} "
            f"'{domain.name}'.",
            403,
        )


def check_new_attribute(store: Store, asset: Asset, attribute_type: AttributeType) -> None:
    """Raises ApiError if one more attribute would exceed the maximum of `asset`."""
    if not (store.switches.enforce_attribute_maximum and asset.attributes):
        return
    maximum = get_assignment(asset.type).attributes.get(attribute_type.public_id)
    if maximum and sum(each.type is attribute_type for each in asset.attributes) >= maximum:
        raise _build_maximum_error(asset, attribute_type.name, maximum)


def check_new_relation(
    store: Store, relation_type: RelationType, source: Asset, target: Asset
) -> None:
    """Raises ApiError if one more relation would exceed the maximum of `source` or `target`."""
    if not store.switches.enforce_relation_maximum:
        return
    ends: dict[Direction, Asset] = {"TO_TARGET": source, "TO_SOURCE": target}
    for direction, asset in ends.items():
        maximum = get_assignment(asset.type).relations.get((relation_type.public_id, direction))
        relations = asset.outgoing if direction == "TO_TARGET" else asset.incoming
        if maximum and sum(each.type is relation_type for each in relations) >= maximum:
            raise _build_maximum_error(asset, relation_type.public_id, maximum)


def _build_maximum_error(asset: Asset, type_name: str, maximum: int) -> ApiError:
    return ApiError(
        "maximumOccurrencesExceeded",
        f"The {asset.type.name} '{asset.name}' can have at most {maximum} of {type_name}.",
    )
