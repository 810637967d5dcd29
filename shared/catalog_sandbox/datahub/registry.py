"""The entity types, their URNs, and the aspects that each takes."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from catalog_sandbox.datahub import shapes
from catalog_sandbox.datahub.errors import ApiError
from catalog_sandbox.shapes import unknown

Json = dict[str, Any]

_MAX_ENCODED_URN = 512
_DATASET = (
    r"\((?P<platform>urn:li:dataPlatform:[^(),]+),(?P<name>[^(),]+),"
    rf"(?P<origin>{'|'.join(shapes.ENVIRONMENTS)})\)"
)
_UNNAMED_DATASET = re.sub(r"\?P<\w+>", "?:", _DATASET)


class EntityType(NamedTuple):
    name: str
    key_pattern: re.Pattern[str]  # its groups are the fields of the key aspect
    key_form: str
    aspects: Mapping[str, type[shapes.Record]]

    @property
    def key_aspect(self) -> str:
        return f"{self.name}Key"


def _with_id(name: str, field: str, **aspects: type[shapes.Record]) -> EntityType:
    pattern = re.compile(rf"(?P<{field}>[^(\s](?:.*\S)?)")
    return EntityType(name, pattern, "ID", {"status": shapes.Status, **aspects})


_GOVERNANCE: dict[str, type[shapes.Record]] = {
    "globalTags": shapes.GlobalTags,
    "glossaryTerms": shapes.GlossaryTerms,
    "structuredProperties": shapes.StructuredProperties,
    "subTypes": shapes.SubTypes,
    "status": shapes.Status,
}
_ASSET: dict[str, type[shapes.Record]] = {
    **_GOVERNANCE,
    "container": shapes.Container,
    "dataPlatformInstance": shapes.DataPlatformInstance,
    "browsePathsV2": shapes.BrowsePathsV2,
    "ownership": shapes.Ownership,
}
_GLOSSARY = {name: shape for name, shape in _GOVERNANCE.items() if name != "glossaryTerms"}
_TYPES = (
    EntityType(
        "dataset",
        re.compile(_DATASET),
        "(urn:li:dataPlatform:PLATFORM,NAME,PROD)",
        {
            **_ASSET,
            "datasetProperties": shapes.DatasetProperties,
            "schemaMetadata": shapes.SchemaMetadata,
            "editableSchemaMetadata": shapes.EditableSchemaMetadata,
            "editableDatasetProperties": shapes.EditableDatasetProperties,
            "documentation": shapes.Documentation,
            "siblings": shapes.Siblings,
        },
    ),
    EntityType(
        "schemaField",
        re.compile(rf"\((?P<parent>urn:li:dataset:{_UNNAMED_DATASET}),(?P<fieldPath>[^(),]+)\)"),
        "(DATASET_URN,PATH), with %28, %29 and %2C for brackets and commas in PATH",
        {**_GOVERNANCE, "documentation": shapes.Documentation},
    ),
    _with_id(
        "container",
        "guid",
        containerProperties=shapes.ContainerProperties,
        editableContainerProperties=shapes.EditableProperties,
        **_ASSET,
    ),
    _with_id("tag", "name", tagProperties=shapes.TagProperties),
    _with_id("glossaryTerm", "name", glossaryTermInfo=shapes.GlossaryTermInfo, **_GLOSSARY),
    _with_id("glossaryNode", "name", glossaryNodeInfo=shapes.GlossaryNodeInfo, **_GLOSSARY),
    _with_id("structuredProperty", "id", propertyDefinition=shapes.PropertyDefinition),
    _with_id(
        "platformResource",
        "id",
        platformResourceInfo=shapes.PlatformResourceInfo,
        dataPlatformInstance=shapes.DataPlatformInstance,
    ),
)
ENTITY_TYPES = {kind.name: kind for kind in _TYPES}
_BY_LOWER_CASE = {kind.name.lower(): kind for kind in _TYPES}
# DataHub knows these, so naming one does not mean "all aspects". Not every type stores them.
_UNSTORED_ASPECTS = (
    *("ownership", "domains", "deprecation", "institutionalMemory", "browsePaths", "siblings"),
    *("editableDatasetProperties", "editableContainerProperties", "upstreamLineage"),
    *("viewProperties", "glossaryRelatedTerms", "documentation", "structuredPropertySettings"),
)
_READABLE = {
    kind.name: {name.lower(): name for name in (kind.key_aspect, *kind.aspects, *_UNSTORED_ASPECTS)}
    for kind in _TYPES
}


def entity_type(name: str) -> EntityType:
    """DataHub takes a type's name in any letter case."""
    if kind := _BY_LOWER_CASE.get(name.lower()):
        return kind
    raise ApiError(unknown("entity type", name, ENTITY_TYPES))


def type_of(urn: str) -> EntityType:
    """The type of a URN that has passed `key_of`."""
    return ENTITY_TYPES[urn.split(":", 3)[2]]


def key_of(urn: str) -> Json:
    """The key aspect that a URN spells out. Refuses a URN that is not valid."""
    parts = urn.split(":", 3)
    if len(parts) < 4 or parts[:2] != ["urn", "li"]:
        raise ApiError(f"Invalid urn '{urn}': write urn:li:TYPE:ID")
    kind = ENTITY_TYPES.get(parts[2])
    if kind is None:
        raise ApiError(unknown("entity type", parts[2], ENTITY_TYPES))
    if match := kind.key_pattern.fullmatch(parts[3]):
        return match.groupdict()
    raise ApiError(f"Invalid urn '{urn}': write urn:li:{kind.name}:{kind.key_form}")


def check_writable(urn: str) -> EntityType:
    key_of(urn)
    if len(quote(urn, safe="")) > _MAX_ENCODED_URN:
        raise ApiError(f"Invalid urn '{urn}': keep it within {_MAX_ENCODED_URN} bytes, URL-encoded")
    return type_of(urn)


def known_aspects(kind: EntityType, names: list[str]) -> list[str]:
    """Reads pass over the names that DataHub does not know, and ignore letter case."""
    readable = _READABLE[kind.name]
    return [readable[name.lower()] for name in names if name.lower() in readable]


def checked_aspect(kind: EntityType, name: str, value: object) -> Json:
    """The aspect as DataHub would store it."""
    if name not in kind.aspects:
        raise ApiError(unknown(f"{kind.name} aspect", name, kind.aspects))
    try:
        stored: Json = msgspec.to_builtins(msgspec.convert(value, kind.aspects[name]))
    except msgspec.ValidationError as error:
        raise ApiError(f"{name}: {error}") from None
    return stored
