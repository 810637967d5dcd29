"""The types, statuses and roles that every Collibra has."""

import re
import uuid

from catalog_sandbox.collibra.indexes import Registry
from catalog_sandbox.collibra.model import (
    AssetType,
    AttributeType,
    DomainType,
    RelationType,
    Role,
    Stamp,
    Status,
)

_A = "00000000-0000-0000-0000-"
_B = "00000000-0000-0000-0001-"
# The sandbox's own domain type, which every assignment allows.
UNRESTRICTED_DOMAIN = "UnrestrictedDomain"

# An id of None is one that Collibra does not publish: clients must look it up.
_ASSET_TYPES = (  # public id, parent, id
    ("Asset", None, None),
    ("BusinessAsset", "Asset", None),
    ("BusinessTerm", "BusinessAsset", _A + "000000011001"),
    ("DataAsset", "Asset", None),
    ("DataStructure", "DataAsset", None),
    ("Schema", "DataStructure", _B + "000400000002"),
    ("Table", "DataStructure", _A + "000000031007"),
    ("DatabaseView", "Table", _B + "000400000009"),
    ("SemanticView", "Table", None),
    ("DataElement", "DataAsset", None),
    ("Column", "DataElement", _A + "000000031008"),
    ("MappingSpecification", "DataAsset", _A + "000000031030"),
    ("TechnologyAsset", "Asset", _A + "000000031301"),
    ("System", "TechnologyAsset", _A + "000000031302"),
    ("Database", "TechnologyAsset", _A + "000000031006"),
    ("GcpProject", "TechnologyAsset", _B + "110000000400"),
    ("DataplexLake", "DataAsset", _B + "110000000401"),
    ("DataplexZone", "DataAsset", _B + "110000000402"),
    ("FileContainer", "TechnologyAsset", None),
    ("GcsBucket", "FileContainer", _B + "002700000002"),
)
_ATTRIBUTE_TYPES = (  # public id, kind, id
    ("Description", "String", _A + "000000003114"),
    ("DescriptionFromSourceSystem", "String", _B + "000500000074"),
    ("TechnicalDataType", "String", _A + "000000000219"),
    ("ColumnPosition", "Numeric", _B + "000500000020"),
    ("IsNullable", "Boolean", _B + "000500000011"),
    ("TableType", "String", _B + "000500000008"),
    ("Location", "String", _A + "000000000203"),
    ("SecurityClassification", "SingleValueList", _B + "000500000031"),
    ("Definition", "String", _A + "000000000202"),
    ("Url", "String", _A + "000000000258"),
    ("PersonallyIdentifiableInformation", "Boolean", _B + "000500000029"),
    ("ProjectId", "String", None),
    ("ProjectNumber", "String", None),
    ("LakeId", "String", None),
    ("LakeStatus", "String", None),
    ("ZoneName", "String", None),
    ("Labels", "String", _B + "002600000003"),
)
_RICH_TEXT = ("Description", "Definition", "Url")
_SECURITY_LEVELS = ("Public", "Internal", "Confidential", "Restricted", "Secret")
_RELATION_TYPES = (  # head, role, corole, tail, id; the public id joins head, role and tail
    ("TechnologyAsset", "groups", "is grouped by", "TechnologyAsset", _A + "000000007054"),
    ("TechnologyAsset", "has", "belongs to", "Schema", _A + "000000007024"),
    ("Schema", "contains", "is part of", "Table", _A + "000000007043"),
    ("Column", "is part of", "contains", "Table", _A + "000000007042"),
    ("BusinessAsset", "represents", "is represented by", "DataAsset", _A + "000000007038"),
    ("DataElement", "targets", "sources", "DataElement", _A + "000000007069"),
    ("DataStructure", "source of", "has source", "MappingSpecification", _A + "000000007028"),
    ("DataStructure", "target of", "has target", "MappingSpecification", _A + "000000007029"),
    ("Table", "is source for", "has source", "DatabaseView", None),
    ("GcpProject", "groups", "is grouped by", "DataplexLake", _B + "002700000000"),
    ("DataplexLake", "contains", "is part of", "DataplexZone", _B + "002700000001"),
    ("DataplexZone", "contains", "is part of", "Schema", None),
    ("DataplexZone", "contains", "is part of", "Table", _B + "002700000002"),
    ("DataplexZone", "contains", "is part of", "GcsBucket", None),
    ("GcsBucket", "contains", "is part of", "Table", None),
)
_STATUSES = (
    ("Candidate", _A + "000000005008"),
    ("Accepted", _A + "000000005009"),
    ("Under Review", _A + "000000005020"),
    ("Approved", _A + "000000005025"),
    ("Rejected", _A + "000000005010"),
    ("Obsolete", _A + "000000005011"),
    ("Implemented", _A + "000000005055"),
    ("Missing from source", None),
)
_ROLES = (
    ("Owner", _A + "000000005040"),
    ("Technical Steward", _A + "000000005038"),
    ("Steward", _A + "000000005016"),
)
_DOMAIN_TYPES = (
    ("PhysicalDataDictionary", _A + "000000030011"),
    ("DataAssetDomain", _A + "000000030001"),
    ("Glossary", _A + "000000010001"),
    ("TechnologyAssetDomain", _A + "000000030004"),
    ("StorageCatalog", _B + "002200000000"),
    ("MappingDomain", _A + "000000030007"),
    (UNRESTRICTED_DOMAIN, None),
)
_IRREGULAR_NAMES = {
    "GcpProject": "GCP Project",
    "GcsBucket": "GCS Bucket",
    "DescriptionFromSourceSystem": "Description from source system",
    "Url": "URL",
}


def stable_id(kind: str, name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"collibra/{kind}/{name}"))


def public_id_for(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"\w+", name))


def _identity(kind: str, public_id: str, known_id: str | None) -> tuple[str, str, str]:
    name = _IRREGULAR_NAMES.get(public_id) or re.sub(r"(?<=[a-z])(?=[A-Z])", " ", public_id)
    return known_id or stable_id(kind, public_id), name, public_id


class Metamodel:
    def __init__(self, now: Stamp) -> None:
        self.asset_types = Registry[AssetType]("AssetType")
        self.attribute_types = Registry[AttributeType]("AttributeType")
        self.relation_types = Registry[RelationType]("RelationType")
        self.domain_types = Registry[DomainType]("DomainType")
        self.statuses = Registry[Status]("Status")
        self.roles = Registry[Role]("Role")

        asset_type = self.asset_types.with_public_id
        for public_id, parent, known_id in _ASSET_TYPES:
            identity = _identity("AssetType", public_id, known_id)
            parent_type = asset_type(parent) if parent else None
            self.asset_types.add(AssetType(now, now, *identity, parent_type))
        for public_id, kind, known_id in _ATTRIBUTE_TYPES:
            identity = _identity("AttributeType", public_id, known_id)
            allowed = _SECURITY_LEVELS if public_id == "SecurityClassification" else ()
            self.attribute_types.add(
                AttributeType(now, now, *identity, kind, public_id in _RICH_TEXT, allowed)
            )
        for head, role, corole, tail, known_id in _RELATION_TYPES:
            identity = _identity("RelationType", head + public_id_for(role) + tail, known_id)
            self.relation_types.add(
                RelationType(now, now, *identity, asset_type(head), role, corole, asset_type(tail))
            )
        for public_id, known_id in _DOMAIN_TYPES:
            identity = _identity("DomainType", public_id, known_id)
            self.domain_types.add(DomainType(now, now, *identity))
        for name, known_id in _STATUSES:
            self.statuses.add(Status(now, now, known_id or stable_id("Status", name), name))
        for name, role_id in _ROLES:
            self.roles.add(Role(now, now, role_id, name))

        self.standard_statuses = tuple(self.statuses)
        self.default_status = self.statuses.named("Candidate")
