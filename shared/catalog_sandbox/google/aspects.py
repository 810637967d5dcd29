"""The aspects of an entry, and which of them each view of GetEntry returns."""

from collections.abc import Callable, Iterator, Mapping, Set
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from catalog_sandbox.google.records import SYSTEM_TYPES, EntryRecord, TypeRef
from catalog_sandbox.google.section import Column, Table, walk

MOST_ASPECTS = 100
_METADATA_TYPES = {
    data_type: metadata_type
    for metadata_type, data_types in {
        "BOOLEAN": "BOOL BOOLEAN",
        "BYTES": "BLOB BYTEA BYTES",
        "DATETIME": "DATE DATETIME TIME",
        "GEOSPATIAL": "GEOGRAPHY",
        "NUMBER": "BIGINT BIGNUMERIC DECIMAL DOUBLE FLOAT FLOAT64 INT INT64 INTEGER NUMERIC",
        "RANGE": "RANGE",
        "STRING": "CHAR STRING TEXT VARCHAR",
        "STRUCT": "RECORD STRUCT",
        "TIMESTAMP": "TIMESTAMP",
    }.items()
    for data_type in data_types.split()
}


class _Attached(NamedTuple):
    type: TypeRef
    path: str
    data: Mapping[str, Any] | bytes  # bytes are a serialized Struct
    is_required: bool

    @property
    def key(self) -> str:
        return self.type.key(self.path)


def keys(entry: EntryRecord) -> set[str]:
    given, written = _current(entry)
    return {attached.key for attached in given} | written.keys()


def written_after(entry: EntryRecord, edits: Mapping[str, Any | None]) -> dict[str, Any | None]:
    """The entry's written aspects after `edits`, with a None only where it hides something."""
    given = {attached.key for attached in _attached(entry)}
    written = {**entry.written_aspects, **edits}
    return {key: aspect for key, aspect in written.items() if aspect is not None or key in given}


def add_full_view(entry: EntryRecord, message: Any) -> None:
    """Required aspects whole, and the others by their keys alone."""
    given, written = _current(entry)
    for attached in given:
        _add(entry, attached, message, with_data=attached.is_required)
    for key, aspect in written.items():
        message.aspects[key].aspect_type = aspect.aspect_type
        message.aspects[key].path = aspect.path


def add_matching(entry: EntryRecord, message: Any, wanted: Callable[[str, str], bool]) -> None:
    """The first 100 aspects whose type name and path are wanted. Nothing tells of the others."""
    given, written = _current(entry)
    for attached in given:
        if wanted(attached.type.name("aspectTypes"), attached.path):
            _add(entry, attached, message, with_data=True)
    for key, aspect in written.items():
        if wanted(aspect.aspect_type, aspect.path):
            message.aspects[key].CopyFrom(aspect)
    for key in sorted(message.aspects)[MOST_ASPECTS:]:
        del message.aspects[key]


def as_json(entry: EntryRecord, type_names: Set[str]) -> dict[str, Any]:
    """The aspects of these types, or of all, as an export has them."""
    given, written = _current(entry)
    found = {key: MessageToDict(aspect) for key, aspect in written.items()}
    stamp = entry.json_stamp()
    for attached in given:
        data = attached.data
        found[attached.key] = {
            "aspectType": attached.type.name("aspectTypes"),
            **({"path": attached.path} if attached.path else {}),
            **stamp,
            "data": _encoded(data) if isinstance(data, bytes) else data,
        }
    return {k: v for k, v in found.items() if not type_names or v["aspectType"] in type_names}


@lru_cache(maxsize=256)
def _encoded(data: bytes) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(MessageToDict(Struct.FromString(data))))


def by_type(entry: EntryRecord) -> dict[str, dict[str, object]]:
    """Something to compare for each aspect, by type name and then by path."""
    given, written = _current(entry)
    found: dict[str, dict[str, object]] = {}
    for attached in given:
        data = (
            Struct.FromString(attached.data) if isinstance(attached.data, bytes) else attached.data
        )
        found.setdefault(attached.type.name("aspectTypes"), {})[attached.path] = data
    for aspect in written.values():
        found.setdefault(aspect.aspect_type, {})[aspect.path] = aspect
    return found


def _current(entry: EntryRecord) -> tuple[list[_Attached], dict[str, Any]]:
    """The scenario's aspects that no call has replaced or deleted, and those that calls wrote."""
    written = entry.written_aspects
    given = [each for each in _attached(entry) if not written or each.key not in written]
    return given, {key: aspect for key, aspect in written.items() if aspect is not None}


def _add(entry: EntryRecord, attached: _Attached, message: Any, *, with_data: bool) -> None:
    aspect = message.aspects[attached.key]
    aspect.aspect_type = attached.type.name("aspectTypes")
    aspect.path = attached.path
    if not with_data:
        return
    entry.stamp(aspect)
    aspect.data.SetInParent()
    if isinstance(attached.data, bytes):
        aspect.data.MergeFromString(attached.data)
    else:
        aspect.data.update(attached.data)


def _attached(entry: EntryRecord) -> Iterator[_Attached]:
    if entry.columns or isinstance(entry.details, Table):
        schema = TypeRef(SYSTEM_TYPES, "schema")
        yield _Attached(schema, "", _schema(entry.columns), is_required=not entry.is_custom)
    for type_id, data in _system_aspects(entry).items():
        yield _Attached(TypeRef(SYSTEM_TYPES, type_id), "", data, is_required=True)
    project = entry.group.project
    for type_id, data in entry.details.aspects.items():
        yield _Attached(TypeRef(project, type_id), "", data, is_required=False)
    for path, column in walk(entry.columns):
        for type_id, data in column.aspects.items():
            yield _Attached(TypeRef(project, type_id), f"Schema.{path}", data, is_required=False)


def _system_aspects(entry: EntryRecord) -> dict[str, Mapping[str, Any]]:
    table = entry.details
    if entry.type == TypeRef(SYSTEM_TYPES, "glossary-term"):
        return {"glossary-term-aspect": {}}
    if entry.is_group_entry:
        return {"entrygroup-aspect": {}}
    if entry.group.id != "@bigquery":
        return {}
    if not isinstance(table, Table):
        return {"bigquery-dataset": {"type": "DEFAULT"}}
    if table.is_view:
        return {"bigquery-view": {"type": table.type}}
    kind = "EXTERNAL_TABLE" if table.type == "EXTERNAL" else "TABLE"
    return {
        "bigquery-table": {"type": kind, "tableType": kind},
        # Counts only. A column's policy tags show nowhere but in BigQuery's tables.get.
        "bigquery-policy": {"numRowAccessPolicies": 0, "numColumnDataPolicies": 0},
        "storage": {"service": "BIGQUERY", "resourceName": f"//{entry.id}"},
    }


@lru_cache(maxsize=256)
def _schema(columns: tuple[Column, ...]) -> bytes:
    """Filling a Struct is the slowest part of GetEntry, and generated tables share one schema."""
    data = Struct()
    data.update({"fields": [_field(column) for column in columns]})
    return data.SerializeToString()


def _field(column: Column) -> dict[str, Any]:
    field: dict[str, Any] = {
        "name": column.name,
        "dataType": column.type,
        "metadataType": _METADATA_TYPES.get(column.type.partition("(")[0].upper(), "OTHER"),
        "mode": column.mode,
    }
    if column.description:
        field["description"] = column.description
    if column.fields:
        field["fields"] = [_field(nested) for nested in column.fields]
    return field
