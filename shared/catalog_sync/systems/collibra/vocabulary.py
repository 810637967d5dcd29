"""Which Collibra types stand for what, and how our assets are named, found and marked."""

from hashlib import blake2b

from catalog_sync.model.inventory import Kind
from catalog_sync.model.resources import Key, Policy

MARK_PREFIX = "catalog-sync:"
COLUMN = "Column"
COLUMN_SUFFIX = "(column)"
SYSTEM_KEY = ">"  # no name gives this key

ASSET_TYPES = {
    Kind.DATABASE: "Database",
    Kind.SCHEMA: "Schema",
    Kind.TABLE: "Table",
    Kind.VIEW: "DatabaseView",
    Kind.RESOURCE: "TechnologyAsset",
    Kind.PROJECT: "GcpProject",
    Kind.LAKE: "DataplexLake",
    Kind.ZONE: "DataplexZone",
    Kind.BUCKET: "GcsBucket",
}
OBJECT_TYPES = frozenset(ASSET_TYPES[kind] for kind in (Kind.TABLE, Kind.VIEW, Kind.RESOURCE))

GROUPS = "TechnologyAssetGroupsTechnologyAsset"
HAS_SCHEMA = "TechnologyAssetHasSchema"
CONTAINS_TABLE = "SchemaContainsTable"
ZONE_CONTAINS_SCHEMA = "DataplexZoneContainsSchema"
PART_OF_TABLE = "ColumnIsPartOfTable"  # the one relation whose head is the child

# By the kinds of parent and child; the parent None is the System.
RELATIONS: dict[tuple[Kind | None, Kind], str] = {
    (None, Kind.DATABASE): GROUPS,
    (None, Kind.PROJECT): GROUPS,
    (Kind.DATABASE, Kind.DATABASE): GROUPS,
    (Kind.DATABASE, Kind.RESOURCE): GROUPS,
    (Kind.DATABASE, Kind.SCHEMA): HAS_SCHEMA,
    (Kind.SCHEMA, Kind.TABLE): CONTAINS_TABLE,
    (Kind.SCHEMA, Kind.VIEW): CONTAINS_TABLE,
    (Kind.PROJECT, Kind.LAKE): "GcpProjectGroupsDataplexLake",
    (Kind.LAKE, Kind.ZONE): "DataplexLakeContainsDataplexZone",
    (Kind.ZONE, Kind.SCHEMA): ZONE_CONTAINS_SCHEMA,
    (Kind.ZONE, Kind.BUCKET): "DataplexZoneContainsGcsBucket",
    (Kind.BUCKET, Kind.TABLE): "GcsBucketContainsTable",
}
PARENT_RELATIONS = frozenset({*RELATIONS.values(), PART_OF_TABLE})

# A table is the head of both, and a pipeline the tail.
READ_BY, WRITTEN_BY = LINEAGE_RELATIONS = (
    "DataStructureSourceOfMappingSpecification",
    "DataStructureTargetOfMappingSpecification",
)
PIPELINE = "MappingSpecification"
LINEAGE, RESPONSIBLE = "lineage", "responsible"
PIPELINE_ATTRIBUTES = {"link": "Url", "file": "Location"}

DESCRIPTION = "DescriptionFromSourceSystem"
DATA_TYPE = "TechnicalDataType"
POSITION = "ColumnPosition"
NULLABLE = "IsNullable"
TABLE_TYPE = "TableType"
ATTRIBUTES = (DESCRIPTION, DATA_TYPE, POSITION, NULLABLE, TABLE_TYPE)
# Description is written only where the assignment hides the description from the source system.
FALLBACK = "fallback"
FALLBACK_DESCRIPTION = f"{FALLBACK}:Description"

POLICIES = {
    "name": Policy.OWN,
    "display_name": Policy.OWN,
    "type": Policy.OWN,
    "mark": Policy.OWN,
    "status": Policy.OWN,
    "attribute": Policy.OWN,
    "parent": Policy.OWN,
    "domain": Policy.PLACEMENT,
    FALLBACK: Policy.FALLBACK,
    "property": Policy.SHARED,
    "relation": Policy.MEMBER,
    LINEAGE: Policy.MEMBER,
    RESPONSIBLE: Policy.MEMBER,
}


def lineage_field(relation: str, table_id: str) -> str:
    return f"{LINEAGE}:{relation}:{table_id}"


def responsible_field(role_id: str, owner_id: str) -> str:
    return f"{RESPONSIBLE}:{role_id}:{owner_id}"


def relation_field(relation: str, parent: Key) -> str:
    # A table's schema and a column's table follow from the name, so only the owner keeps them.
    prefix = "parent" if relation in (CONTAINS_TABLE, PART_OF_TABLE) else "relation"
    return f"{prefix}:{relation}:{parent}"


def relation_of(field: str) -> tuple[str, Key] | None:
    """The inverse of `relation_field`."""
    if not field.startswith(("parent:", "relation:")):
        return None
    _, relation, parent = field.split(":", 2)
    return relation, parent


class Ids:
    """Jobs of one instance share external ids, and each has a mark of its own."""

    def __init__(self, instance: str, job: str, system: str) -> None:
        self.external_system = f"catalog-sync-{instance}"
        self.mark_prefix = f"{MARK_PREFIX}{instance}:"
        self.mark = self.mark_prefix + job
        self._system = system

    def external(self, key: Key) -> str:
        return blake2b(f"{self._system}>{key}".encode(), digest_size=16).hexdigest()

    def identifier(self, key: Key) -> dict[str, str]:
        return {"externalSystemId": self.external_system, "externalEntityId": self.external(key)}
