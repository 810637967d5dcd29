"""The out-of-the-box assignments: each asset type's domain types, attributes and relations."""

from typing import Literal, NamedTuple

from catalog_sandbox.collibra.model import AssetType

# TO_TARGET means that the asset is the relation's head, and TO_SOURCE that it is the tail.
Direction = Literal["TO_TARGET", "TO_SOURCE"]
Maximum = int | None


class Assignment(NamedTuple):
    """Types are given by public id. A maximum of None means that there is no limit."""

    domain_types: tuple[str, ...]
    attributes: dict[str, Maximum]
    relations: dict[tuple[str, Direction], Maximum]


def _parse_maxima(public_ids: str) -> dict[str, Maximum]:
    return {
        entry.removesuffix(":1"): 1 if entry.endswith(":1") else None
        for entry in public_ids.split()
    }


def _build_assignment(
    domain_types: str, attributes: str, *, as_head: str = "", as_tail: str = ""
) -> Assignment:
    """Each argument lists public ids, separated by spaces. The suffix `:1` means at most one."""
    ends: dict[Direction, str] = {"TO_TARGET": as_head, "TO_SOURCE": as_tail}
    relations = {
        (public_id, direction): maximum
        for direction, public_ids in ends.items()
        for public_id, maximum in _parse_maxima(public_ids).items()
    }
    return Assignment(tuple(domain_types.split()), _parse_maxima(attributes), relations)


_DICTIONARY = "PhysicalDataDictionary"
_TECHNOLOGY = f"TechnologyAssetDomain {_DICTIONARY}"
_STORAGE = f"StorageCatalog {_DICTIONARY}"
_DESCRIPTIONS = "Description:1 DescriptionFromSourceSystem:1"
_GROUPS = "TechnologyAssetGroupsTechnologyAsset"
_LINEAGE = "DataStructureSourceOfMappingSpecification DataStructureTargetOfMappingSpecification"
_REPRESENTS = "BusinessAssetRepresentsDataAsset"

ASSIGNMENTS = {
    "System": _build_assignment(
        _TECHNOLOGY, "Description Location", as_head=_GROUPS, as_tail=_GROUPS
    ),
    "TechnologyAsset": _build_assignment(_TECHNOLOGY, "Description Location"),
    "Database": _build_assignment(
        _TECHNOLOGY,
        f"{_DESCRIPTIONS} Location Url:1",
        as_head=f"{_GROUPS} TechnologyAssetHasSchema",
        as_tail=_GROUPS,
    ),
    "Schema": _build_assignment(
        _DICTIONARY,
        f"{_DESCRIPTIONS} Url:1",
        as_head=f"SchemaContainsTable {_LINEAGE}",
        as_tail="TechnologyAssetHasSchema:1 DataplexZoneContainsSchema:1",
    ),
    "Table": _build_assignment(
        _STORAGE,
        "Description:1 DescriptionFromSourceSystem TableType:1 Url:1",
        as_head=_LINEAGE,
        as_tail="SchemaContainsTable:1 DataplexZoneContainsTable:1 GcsBucketContainsTable:1 "
        f"ColumnIsPartOfTable {_REPRESENTS}",
    ),
    "DatabaseView": _build_assignment(
        _DICTIONARY,
        f"{_DESCRIPTIONS} TableType:1 Url:1",
        as_head=_LINEAGE,
        as_tail=f"SchemaContainsTable:1 ColumnIsPartOfTable {_REPRESENTS}",
    ),
    "Column": _build_assignment(
        _STORAGE,
        f"{_DESCRIPTIONS} TechnicalDataType:1 ColumnPosition:1 IsNullable:1 "
        "PersonallyIdentifiableInformation:1 SecurityClassification:1",
        as_head="ColumnIsPartOfTable:1 DataElementTargetsDataElement",
        as_tail=f"{_REPRESENTS} DataElementTargetsDataElement",
    ),
    "GcpProject": _build_assignment(
        _TECHNOLOGY, "ProjectId:1 ProjectNumber:1", as_head="GcpProjectGroupsDataplexLake"
    ),
    "DataplexLake": _build_assignment(
        _TECHNOLOGY,
        f"{_DESCRIPTIONS} Location:1 Url:1 Labels LakeId:1 LakeStatus:1",
        as_head="DataplexLakeContainsDataplexZone",
        as_tail="GcpProjectGroupsDataplexLake:1",
    ),
    "DataplexZone": _build_assignment(
        _DICTIONARY,
        f"{_DESCRIPTIONS} Location:1 Url:1 Labels ZoneName:1",
        as_head="DataplexZoneContainsSchema DataplexZoneContainsTable "
        "DataplexZoneContainsGcsBucket",
        as_tail="DataplexLakeContainsDataplexZone:1",
    ),
    "GcsBucket": _build_assignment(
        _STORAGE,
        "Description Location:1 Url:1",
        as_head="GcsBucketContainsTable",
        as_tail="DataplexZoneContainsGcsBucket:1",
    ),
    "MappingSpecification": _build_assignment("MappingDomain", "Description", as_tail=_LINEAGE),
    "BusinessTerm": _build_assignment("Glossary", "Definition", as_head=_REPRESENTS),
}
_UNASSIGNED = Assignment((), {}, {})


def get_assignment(asset_type: AssetType | None) -> Assignment:
    """Returns the assignment of `asset_type`, or else of the nearest supertype that has one."""
    if asset_type is None:
        return _UNASSIGNED
    return ASSIGNMENTS.get(asset_type.public_id) or get_assignment(asset_type.parent)
