"""The parts of DataHub's entities that we read."""

from msgspec import Struct

from catalog_sync.model.names import Name
from catalog_sync.model.tables.urns import decode_urn_part


class _Part(Struct, rename="camel", gc=False):
    pass


class Aspect[T](_Part):
    value: T


class _Tag(_Part):
    tag: str


class Tags(_Part):
    tags: list[_Tag] = []


class _Term(_Part):
    urn: str


class _Stamp(_Part):
    time: int = 0


class Terms(_Part):
    terms: list[_Term] = []
    audit_stamp: _Stamp | None = None


class _Assignment(_Part):
    property_urn: str
    values: list[dict[str, str | float]] = []


class _Properties(_Part):
    properties: list[_Assignment] = []


class SchemaField(_Part):
    field_path: str
    description: str | None = None
    global_tags: Tags | None = None
    glossary_terms: Terms | None = None


class _Schema(_Part):
    fields: list[SchemaField] = []
    editable_schema_field_info: list[SchemaField] = []


class Info(_Part):
    """The descriptive aspect of any entity."""

    name: str | None = None
    display_name: str | None = None
    qualified_name: str | None = None
    description: str | None = None
    definition: str | None = None
    parent_node: str | None = None
    source_ref: str | None = None
    env: str | None = None
    custom_properties: dict[str, str] = {}


class _Owner(_Part):
    owner: str


class _Ownership(_Part):
    owners: list[_Owner] = []


class _Status(_Part):
    removed: bool = False


class _SubTypes(_Part):
    type_names: list[str] = []


class _Platform(_Part):
    platform: str
    instance: str | None = None


class _Container(_Part):
    container: str


class _Siblings(_Part):
    siblings: list[str] = []
    primary: bool = False


class _Attribution(_Stamp):
    source_detail: dict[str, str] = {}


class _Document(_Part):
    documentation: str
    attribution: _Attribution | None = None


class _Documentation(_Part):
    documentations: list[_Document] = []

    def get_text(self) -> str:
        """Returns the text that DataHub shows: a UI edit, a propagated one, or else the newest."""
        candidates = []
        for document in self.documentations:
            attribution = document.attribution or _Attribution()
            flags = {key for key, value in attribution.source_detail.items() if value == "true"}
            if (text := document.documentation.strip()) and "inferred" not in flags:
                candidates.append(("ui" in flags, "propagated" in flags, attribution.time, text))
        return max(candidates)[-1] if candidates else ""


class _Mapping(_Part):
    secondary_keys: list[str] | None = None


class Entity(_Part):
    urn: str
    status: Aspect[_Status] | None = None
    global_tags: Aspect[Tags] | None = None
    glossary_terms: Aspect[Terms] | None = None
    structured_properties: Aspect[_Properties] | None = None
    schema_metadata: Aspect[_Schema] | None = None
    editable_schema_metadata: Aspect[_Schema] | None = None
    ownership: Aspect[_Ownership] | None = None
    sub_types: Aspect[_SubTypes] | None = None
    data_platform_instance: Aspect[_Platform] | None = None
    container: Aspect[_Container] | None = None
    siblings: Aspect[_Siblings] | None = None
    documentation: Aspect[_Documentation] | None = None
    editable_dataset_properties: Aspect[Info] | None = None
    editable_container_properties: Aspect[Info] | None = None
    dataset_properties: Aspect[Info] | None = None
    container_properties: Aspect[Info] | None = None
    tag_properties: Aspect[Info] | None = None
    glossary_term_info: Aspect[Info] | None = None
    glossary_node_info: Aspect[Info] | None = None
    property_definition: Aspect[Info] | None = None
    platform_resource_info: Aspect[_Mapping] | None = None
    # The database and schema of a Snowflake dataset's container. The client sets it if needed.
    schema_path: Name = ()

    @property
    def is_removed(self) -> bool:
        return bool(self.status and self.status.value.removed)

    @property
    def sibling_urns(self) -> list[str]:
        return self.siblings.value.siblings if self.siblings else []

    @property
    def is_primary_sibling(self) -> bool:
        return bool(self.siblings and self.siblings.value.primary)

    @property
    def is_placeholder(self) -> bool:
        """Whether the dataset exists only because a sibling, such as a dbt model, names it.

        The dbt source may give such a dataset a `name`, but no other property and no schema.
        """
        if not self.sibling_urns or self.schema_metadata:
            return False
        info = self.info
        return not (info.qualified_name or info.description or info.custom_properties)

    @property
    def declared_instance(self) -> str:
        """The instance's name from `urn:li:dataPlatformInstance:(PLATFORM_URN,NAME)`."""
        urn = self.data_platform_instance and self.data_platform_instance.value.instance
        return decode_urn_part((urn or "").partition(",")[2].removesuffix(")"))

    @property
    def info(self) -> Info:
        aspect = (
            self.dataset_properties
            or self.container_properties
            or self.tag_properties
            or self.glossary_term_info
            or self.glossary_node_info
            or self.property_definition
        )
        return aspect.value if aspect else Info()

    @property
    def schema(self) -> list[SchemaField]:
        return self.schema_metadata.value.fields if self.schema_metadata else []

    @property
    def edited_schema(self) -> list[SchemaField]:
        edited = self.editable_schema_metadata
        return edited.value.editable_schema_field_info if edited else []
