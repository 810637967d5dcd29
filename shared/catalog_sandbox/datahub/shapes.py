"""The aspects that the stand-in stores, in the Pegasus JSON of DataHub's APIs."""

from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

Environment = Literal[
    "DEV", "TEST", "QA", "UAT", "EI", "PRE", "STG", "NON_PROD", "PROD", "CORP", "RVW", "PRD",
    "TST", "SIT", "SBX", "SANDBOX", "CERT",
]  # fmt: skip
ENVIRONMENTS: tuple[str, ...] = get_args(Environment)

Urn = Annotated[str, Meta(pattern="^urn:li:[a-zA-Z]+:.")]
TagUrn = Annotated[str, Meta(pattern="^urn:li:tag:.")]
TermUrn = Annotated[str, Meta(pattern="^urn:li:glossaryTerm:.")]
NodeUrn = Annotated[str, Meta(pattern="^urn:li:glossaryNode:.")]
PropertyUrn = Annotated[str, Meta(pattern="^urn:li:structuredProperty:.")]
ValueType = Annotated[
    str, Meta(pattern=r"^urn:li:dataType:datahub\.(string|rich_text|number|date|urn)$")
]
Bytes = Annotated[str, Meta(pattern=r"^[\x00-\xff]*$")]  # one character for each byte


def _schema_member(names: str) -> Meta:
    return Meta(pattern=rf"^com\.linkedin\.schema\.({names})$")


_ONE_MEMBER = Meta(min_length=1, max_length=1)
_FieldTypeName = Annotated[
    str,
    _schema_member(
        "(Boolean|Fixed|String|Bytes|Number|Date|Time|Enum|Null|Map|Array|Union|Record)Type"
    ),
]
_PlatformSchemaName = Annotated[
    str,
    _schema_member(
        "(Espresso|Kafka|BinaryJson|Orc|KeyValue|Other)Schema|(Oracle|MySql|Presto)DDL|Schemaless"
    ),
]


class Record(
    msgspec.Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, kw_only=True
):
    """Every default is None, so a record is served with just the fields that were written."""


class AuditStamp(Record):
    time: int
    actor: Urn
    impersonator: Urn | None = None
    message: str | None = None


class TimeStamp(Record):
    time: int
    actor: Urn | None = None


class Attribution(Record):
    time: int
    actor: Urn
    source: Urn | None = None
    source_detail: dict[str, str] | None = None


class TagAssociation(Record):
    tag: TagUrn
    context: str | None = None
    attribution: Attribution | None = None


class GlobalTags(Record):
    tags: list[TagAssociation]


class TermAssociation(Record):
    urn: TermUrn
    actor: Urn | None = None
    context: str | None = None
    attribution: Attribution | None = None


class GlossaryTerms(Record):
    terms: list[TermAssociation]
    audit_stamp: AuditStamp


class PrimitiveValue(Record):
    string: str | None = None
    double: float | None = None

    def __post_init__(self) -> None:
        if (self.string is None) == (self.double is None):
            raise ValueError("Give either `string` or `double`")


class PropertyAssignment(Record):
    property_urn: PropertyUrn
    values: list[PrimitiveValue]
    created: AuditStamp | None = None
    last_modified: AuditStamp | None = None
    attribution: Attribution | None = None


class StructuredProperties(Record):
    properties: list[PropertyAssignment]


class FieldType(Record):
    type: Annotated[dict[_FieldTypeName, dict[str, Any]], _ONE_MEMBER]


class EditableField(Record, kw_only=True):
    field_path: Annotated[str, Meta(min_length=1)]
    description: str | None = None
    global_tags: GlobalTags | None = None
    glossary_terms: GlossaryTerms | None = None


class SchemaField(EditableField):
    type: FieldType
    native_data_type: str
    nullable: bool | None = None
    recursive: bool | None = None
    is_part_of_key: bool | None = None
    is_partitioning_key: bool | None = None
    label: str | None = None
    json_path: str | None = None
    json_props: str | None = None


def _refuse_repeated_paths(fields: list[Any]) -> None:
    if len({field.field_path for field in fields}) < len(fields):
        raise ValueError("Give each `fieldPath` once")


class SchemaMetadata(Record):
    schema_name: str
    platform: Urn
    version: int
    hash: str
    platform_schema: Annotated[dict[_PlatformSchemaName, dict[str, str]], _ONE_MEMBER]
    fields: list[SchemaField]
    primary_keys: list[str] | None = None
    created: AuditStamp | None = None
    last_modified: AuditStamp | None = None

    def __post_init__(self) -> None:
        _refuse_repeated_paths(self.fields)


class EditableSchemaMetadata(Record):
    editable_schema_field_info: list[EditableField]
    created: AuditStamp | None = None
    last_modified: AuditStamp | None = None

    def __post_init__(self) -> None:
        _refuse_repeated_paths(self.editable_schema_field_info)


class AllowedValue(Record):
    value: PrimitiveValue
    description: str | None = None


class PropertyDefinition(Record):
    qualified_name: Annotated[str, Meta(pattern="^[^ ]+$")]
    value_type: ValueType
    entity_types: list[Urn]
    display_name: str | None = None
    description: str | None = None
    cardinality: Literal["SINGLE", "MULTIPLE"] | None = None
    allowed_values: list[AllowedValue] | None = None
    type_qualifier: dict[str, list[str]] | None = None
    created: AuditStamp | None = None
    last_modified: AuditStamp | None = None


class GlossaryNodeInfo(Record, kw_only=True):
    definition: str
    id: str | None = None
    name: str | None = None
    parent_node: NodeUrn | None = None
    custom_properties: dict[str, str] | None = None


class GlossaryTermInfo(GlossaryNodeInfo):
    term_source: str
    source_ref: str | None = None
    source_url: str | None = None


class TagProperties(Record):
    name: str
    description: str | None = None
    color_hex: str | None = None


class Status(Record):
    removed: bool | None = None


class _AssetProperties(Record, kw_only=True):
    qualified_name: str | None = None
    description: str | None = None
    external_url: str | None = None
    custom_properties: dict[str, str] | None = None
    created: TimeStamp | None = None
    last_modified: TimeStamp | None = None


class DatasetProperties(_AssetProperties):
    name: str | None = None
    tags: list[str] | None = None


class ContainerProperties(_AssetProperties):
    name: str
    env: Environment | None = None


class EditableProperties(Record):
    description: str | None = None


class EditableDatasetProperties(EditableProperties):
    name: str | None = None
    created: AuditStamp | None = None
    last_modified: AuditStamp | None = None


class DocumentationAssociation(Record):
    documentation: str
    attribution: Attribution | None = None


class Documentation(Record):
    documentations: list[DocumentationAssociation]
    last_modified: AuditStamp | None = None


class Siblings(Record):
    siblings: list[Annotated[str, Meta(pattern="^urn:li:dataset:.")]]
    primary: bool


class OwnershipSource(Record):
    type: str
    url: str | None = None


class Owner(Record):
    owner: Urn
    type: str
    type_urn: Urn | None = None
    source: OwnershipSource | None = None
    attribution: Attribution | None = None


class Ownership(Record):
    owners: list[Owner]
    owner_types: dict[str, list[Urn]] | None = None
    last_modified: AuditStamp | None = None


class Container(Record):
    container: Urn


class SubTypes(Record):
    type_names: list[str]


class DataPlatformInstance(Record):
    platform: Urn
    instance: Urn | None = None


class BrowsePathEntry(Record):
    id: str
    urn: Urn | None = None


class BrowsePathsV2(Record):
    path: list[BrowsePathEntry]


class SerializedValue(Record):
    blob: Bytes
    content_type: Literal["JSON", "BINARY"] | None = None
    schema_type: Literal["AVRO", "PROTOBUF", "PEGASUS", "THRIFT", "JSON", "NONE"] | None = None
    schema_ref: str | None = None


class PlatformResourceInfo(Record):
    resource_type: str
    primary_key: str
    secondary_keys: list[str] | None = None
    value: SerializedValue | None = None
