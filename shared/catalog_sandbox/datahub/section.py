"""Reads the `datahub` section of a scenario."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import NonNegativeInt

from catalog_sandbox.datahub.errors import ApiError
from catalog_sandbox.datahub.properties import check_assignment
from catalog_sandbox.datahub.registry import Json, check_writable, checked_aspect, key_of
from catalog_sandbox.datahub.store import ACTOR, Values
from catalog_sandbox.shapes import Shape
from catalog_sandbox.wire import ScenarioError

# Fixed, so that loading a section twice changes nothing. Time 0 would mean "ingested".
_AUDIT_STAMP = {"time": 1_767_225_600_000, "actor": ACTOR}
_STRING_FIELD = {"type": {"type": {"com.linkedin.schema.StringType": {}}}, "nativeDataType": ""}


class _Generated(Shape):
    project: str
    dataset: str
    tables: NonNegativeInt
    prefix: str = "t"
    aspects: Mapping[str, Any] = {}

    def urn(self, number: int) -> str:
        name = f"{self.project}.{self.dataset}.{self.prefix}{number}"
        return f"urn:li:dataset:(urn:li:dataPlatform:bigquery,{name},PROD)"


class Section(Shape):
    entities: Mapping[str, Mapping[str, Any] | None] = {}
    generate: list[_Generated] = []
    switches: Mapping[str, Any] = {}

    def estate(self) -> dict[str, Values]:
        """Each entity's aspects. Those listed under `entities` win over generated ones."""
        estate: dict[str, Values] = {}
        placed: list[tuple[str, Values]] = []
        for index, group in enumerate(self.generate):
            place = f"datahub.generate.{index}"
            values = _checked(place, group.urn(group.tables), group.aspects)
            estate.update(dict.fromkeys(map(group.urn, range(group.tables)), values))
            placed.append((place, values))
        for urn, aspects in self.entities.items():
            place = f"datahub.entities.{urn}"
            estate[urn] = {**estate.get(urn, {}), **_checked(place, urn, aspects or {})}
            placed.append((place, estate[urn]))
        for place, values in placed:
            with _at(place):
                _check_properties(values, estate)
        return estate


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        is_unquoted = str(error).partition(": ")[2].startswith("Expected `str")
        hint = "; put text in quotes" if is_unquoted else ""
        raise ScenarioError(f"{place}: {error}{hint}") from None


def _checked(place: str, urn: str, aspects: Mapping[str, Any]) -> Values:
    with _at(place):
        kind = check_writable(urn)
        return {
            name: checked_aspect(kind, name, _completed(urn, name, value))
            for name, value in aspects.items()
        }


def _check_properties(values: Values, estate: Mapping[str, Values]) -> None:
    """A value may outlast its definition, as it does for a while after a delete."""
    for assignment in values.get("structuredProperties", {}).get("properties", ()):
        if definition := estate.get(assignment["propertyUrn"], {}).get("propertyDefinition"):
            check_assignment(assignment, definition)


def _completed(urn: str, name: str, value: Any) -> Any:
    """Adds the required fields that a scenario has no reason to spell out."""
    if not isinstance(value, Mapping):
        return value
    completed = {**_defaults(urn, name), **value}
    for key, required in (("fields", _STRING_FIELD), ("editableSchemaFieldInfo", {})):
        if isinstance(completed.get(key), list):
            completed[key] = [_completed_field(urn, each, required) for each in completed[key]]
    return completed


def _completed_field(urn: str, field: Any, required: Mapping[str, Any]) -> Any:
    if not isinstance(field, Mapping):
        return field
    terms = _completed(urn, "glossaryTerms", field.get("glossaryTerms"))
    return {**required, **field, "glossaryTerms": terms}


def _defaults(urn: str, name: str) -> Json:
    match name:
        case "glossaryTerms":
            return {"auditStamp": _AUDIT_STAMP}
        case "glossaryTermInfo":
            return {"definition": "", "termSource": "INTERNAL"}
        case "siblings":
            return {"primary": False}
        case "glossaryNodeInfo":
            return {"definition": ""}
        case "propertyDefinition":
            return {
                "qualifiedName": key_of(urn).get("id"),
                "entityTypes": ["urn:li:entityType:datahub.dataset"],
            }
        case "schemaMetadata":
            return {
                "schemaName": "schema",
                "platform": key_of(urn).get("platform"),
                "version": 0,
                "hash": "",
                "platformSchema": {"com.linkedin.schema.OtherSchema": {"rawSchema": ""}},
            }
    return {}
