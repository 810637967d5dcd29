"""Reads an entry with the aspects that are needed, and turns them into columns and values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from google.cloud.dataplex_v1 import EntryView
from google.protobuf.json_format import MessageToDict
from more_itertools import chunked

from catalog_sync.model.inventory import Column, Field, flatten
from catalog_sync.systems.dataplex.client import Google

SCHEMA = "schema"
ASPECTS_PER_REPLY = 100  # the views CUSTOM and ALL stop here, without a word
_SYSTEM_PROJECTS = ("655216118709", "dataplex-types")


class AspectKey(NamedTuple):
    project: str
    location: str
    type: str
    path: str

    @staticmethod
    @lru_cache(maxsize=1024)  # most entries have the same few
    def parse(key: str) -> AspectKey:
        reference, _, path = key.partition("@")
        project, location, kind = reference.rsplit(".", 2)
        return AspectKey(project, location, kind, path)

    @property
    def type_name(self) -> str:
        return f"projects/{self.project}/locations/{self.location}/aspectTypes/{self.type}"


class EntryAspects(ABC):
    """An entry, and its aspects' data by type id and path."""

    entry: Any

    def __init__(self) -> None:
        self._data: dict[AspectKey, Any] = {}

    def has(self, kind: str) -> bool:
        return self._find(kind) is not None

    def of_type(self, kind: str, project: str) -> dict[str, Any]:
        """The data of one global type, by path."""
        return {
            key.path: self._plain(data)
            for key, data in self._data.items()
            if key[:3] == (project, "global", kind)
        }

    def value(self, kind: str, field: str, path: str = "") -> str:
        data = self._find(kind, path)
        value = self._plain(data) if data else None
        for part in field.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        return _as_text(value)

    def columns(self) -> list[Column] | None:
        schema = self._find(SCHEMA)
        return None if schema is None else flatten(self._fields(schema))

    @abstractmethod
    def _plain(self, data: Any) -> Any:
        """The data as dicts and lists."""

    @abstractmethod
    def _fields(self, schema: Any) -> Iterable[Field]: ...

    def _keep(self, data: Mapping[str, Any]) -> None:
        self._data |= {AspectKey.parse(key): its for key, its in data.items()}
        self._index: dict[tuple[str, str], list[AspectKey]] = {}
        for key in sorted(self._data, key=lambda key: (key.project not in _SYSTEM_PROJECTS, key)):
            self._index.setdefault((key.type, key.path.lower()), []).append(key)

    def _find(self, kind: str, path: str = "") -> Any:
        """Where types of several projects share the id, Google's own and then the first wins."""
        alike = self._index.get((kind, path.lower()), [])  # a path's letter case is not documented
        key = next(
            (key for key in alike if key.path == path), alike[0] if len(alike) == 1 else None
        )
        return self._data[key] if key else None


class Aspects(EntryAspects):
    """Read by GetEntry."""

    def __init__(self, google: Google, name: str, mapped_types: Set[str]) -> None:
        super().__init__()
        self._google = google
        self._name = name
        self.entry = self._get(EntryView.ALL if mapped_types else EntryView.FULL)
        if mapped_types and len(self.entry.aspects) >= ASPECTS_PER_REPLY:
            self.entry = self._get(EntryView.FULL)  # has every key, but only required data
        elif mapped_types:
            return
        keys = map(AspectKey.parse, self.entry.aspects)
        self._get_optional([key for key in keys if key.type == SCHEMA or key.type in mapped_types])

    def _plain(self, data: Any) -> Any:
        return MessageToDict(data)

    def _fields(self, schema: Any) -> Iterable[Field]:
        return _nested(schema)

    def _get(self, view: int, **narrowing: Any) -> Any:
        request = {"name": self._name, "view": view, **narrowing}
        entry = self._google.call(self._google.get_entry, request, "entry_reads")
        aspects = entry.aspects
        self._keep({key: data for key in aspects if (data := aspects[key].data).fields})
        return entry

    def _get_optional(self, keys: list[AspectKey]) -> None:
        lacking = {key for key in keys if key not in self._data}
        for type_name in sorted({key.type_name for key in lacking}):
            paths = sorted(key.path for key in keys if key.type_name == type_name)
            # No paths means all, which is only safe if they fit in one reply.
            for chunk in (
                chunked(paths, ASPECTS_PER_REPLY) if len(paths) > ASPECTS_PER_REPLY else [[]]
            ):
                entry = self._get(EntryView.CUSTOM, aspect_types=[type_name], paths=chunk)
                lacking.difference_update(map(AspectKey.parse, entry.aspects))
        if lacking:
            raise ValueError(f"{self._name} names aspects that it does not give")


def _nested(struct: Any) -> Iterator[Field]:
    for value in struct.fields["fields"].list_value.values:
        field = value.struct_value
        values = field.fields
        if not (name := values["name"].string_value):
            raise ValueError("its schema has a field without a name")
        yield Field(
            name,
            values["dataType"].string_value,
            values["mode"].string_value,
            values["description"].string_value if "description" in values else "",
            _nested(field) if "fields" in values else (),
        )


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, list):
        return ";".join(sorted(map(_as_text, value)))
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value, order="sorted").decode()
