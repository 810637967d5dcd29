"""Reads DataHub's change events, in Avro's JSON or plain, as the addresses to read again."""

from collections.abc import Mapping
from typing import Any

import msgspec

from catalog_sync.systems.datahub import urns

_ASPECTS = {
    *("status", "globalTags", "glossaryTerms", "structuredProperties", "ownership", "subTypes"),
    *("schemaMetadata", "editableSchemaMetadata", "datasetProperties", "containerProperties"),
    *("editableDatasetProperties", "editableContainerProperties", "documentation"),
    *("siblings", "dataPlatformInstance", "container"),
    *("tagProperties", "glossaryTermInfo", "glossaryNodeInfo", "propertyDefinition"),
}


def read_change(_attributes: Mapping[str, str], body: Mapping[str, Any]) -> list[str] | None:
    """For a MetadataChangeLog or an EntityChangeEvent, bare or as DataHub Actions wraps it."""
    event = body["event"] if isinstance(body.get("event"), dict) else body
    urn = _plain(event.get("entityUrn"))
    if not isinstance(urn, str):
        return None
    kind, aspect = urns.kind_of(urn), str(_plain(event.get("aspectName")) or "")
    if aspect and aspect not in _ASPECTS and aspect != f"{kind}Key":
        return []
    if kind == urns.FIELD:
        return list((urns.parse_field(urn) or ())[:1])
    if kind in (urns.DATASET, urns.CONTAINER, urns.NODE):
        return [urn]
    own = [urn] * (kind == urns.TERM)
    shown = kind in (urns.TAG, urns.TERM, urns.PROPERTY) and not _keeps_name(event)
    return own + [urns.ASSETS_OF + urn] * shown


def _keeps_name(event: Mapping[str, Any]) -> bool:
    """True for an edit, such as of a definition, that changes nothing on the assets."""
    try:
        old, new = (
            msgspec.json.decode(_plain(event[side])["value"], type=dict[str, Any])
            for side in ("previousAspectValue", "aspect")
        )
    except LookupError, TypeError, msgspec.DecodeError:
        return False
    return all(old.get(key) == new.get(key) for key in ("name", "displayName", "removed"))


def _plain(value: Any) -> Any:
    """Avro wraps a value that may be null in an object that names its type."""
    return next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
