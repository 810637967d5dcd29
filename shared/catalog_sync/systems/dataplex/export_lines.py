"""Decodes an export's lines as typed JSON, which is many times cheaper than protobuf's parser."""

import re
from collections.abc import Iterable, Set
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, cast

import msgspec
from google.cloud import dataplex_v1
from google.protobuf import struct_pb2
from google.protobuf.json_format import MessageToDict, Parse, ParseError
from google.protobuf.timestamp_pb2 import Timestamp
from msgspec import Meta, Raw, Struct

from catalog_sync.model.inventory import Field
from catalog_sync.systems.dataplex.aspects import ASPECTS_PER_REPLY, AspectKey, EntryAspects

_NO_DATA = re.compile(rb"(\{\s*\}|null)?")
_EntryMessage = dataplex_v1.Entry.pb()


class _Aspect(Struct):
    data: Raw = Raw()


class _Stamped(Struct, rename="camel", kw_only=True):
    create_time: str = ""
    update_time: str = ""

    def times(self) -> dict[str, Timestamp]:
        given = (("create_time", self.create_time), ("update_time", self.update_time))
        return {name: _timestamp(text) for name, text in given if text}


class _Source(_Stamped):
    system: str = ""
    display_name: str = ""
    description: str = ""
    labels: dict[str, str] = {}


class _Entry(_Stamped):
    name: str
    entry_type: str
    entry_source: _Source = msgspec.field(default_factory=_Source)
    aspects: dict[str, _Aspect] = {}


class _Line(Struct):
    entry: _Entry | None = None


class _Field(Struct, rename="camel", gc=False):
    name: Annotated[str, Meta(min_length=1)]
    data_type: str = ""
    mode: str = ""
    description: str = ""
    fields: tuple[_Field, ...] = ()


class _Schema(Struct):
    fields: tuple[_Field, ...] = ()


_LINE = msgspec.json.Decoder(_Line)
_SCHEMA = msgspec.json.Decoder(_Schema)


class ExportedAspects(EntryAspects):
    def __init__(self, entry: _Entry, mapped_types: Set[str]) -> None:
        super().__init__()
        source, aspects = entry.entry_source, entry.aspects
        self.entry = _EntryMessage(
            name=entry.name,
            entry_type=entry.entry_type,
            entry_source={
                "system": source.system,
                "display_name": source.display_name,
                "description": source.description,
                "labels": source.labels,
                **source.times(),
            },
            **entry.times(),
        )
        self._keep({key: a.data for key, a in aspects.items() if not _NO_DATA.fullmatch(a.data)})
        # Nothing promises that an export has more aspects than GetEntry's replies do.
        self.is_whole = len(aspects) != ASPECTS_PER_REPLY and all(
            aspect.data or AspectKey.parse(key).type not in mapped_types
            for key, aspect in aspects.items()
        )

    def _plain(self, data: Any) -> Any:
        return _as_protobuf_has_it(bytes(data))

    def _fields(self, schema: Any) -> Iterable[Field]:
        return cast(Iterable[Field], _SCHEMA.decode(schema).fields)  # the attributes are the same


def parse_line(line: bytes, mapped_types: Set[str]) -> ExportedAspects | None:
    """None for a line without an entry. Raises ValueError for one that cannot be read."""
    entry = _LINE.decode(line).entry
    return ExportedAspects(entry, mapped_types) if entry else None


@lru_cache(maxsize=64)
def _as_protobuf_has_it(data: bytes) -> Any:
    """So that numbers are spelled as they are after GetEntry."""
    try:
        return MessageToDict(Parse(data, struct_pb2.Struct()))
    except ParseError as error:
        raise ValueError(str(error)) from None


@lru_cache(maxsize=8)  # an entry's four times are often the same
def _timestamp(text: str) -> Timestamp:
    """`FromJsonString` takes ten times as long, and a datetime has no nanoseconds."""
    if not text.endswith("Z"):
        raise ValueError(f"`{text}` is not in UTC")
    whole, _, fraction = text[:-1].partition(".")
    seconds = int(datetime.fromisoformat(whole + "Z").timestamp())
    return Timestamp(seconds=seconds, nanos=int(fraction.ljust(9, "0")))
