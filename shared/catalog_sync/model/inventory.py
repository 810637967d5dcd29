"""The inventory record: one thing that exists in a source."""

from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from catalog_sync.model.names import Name

# More values by name, such as `create_time` or `label.team`. None means "could not be read".
Properties = dict[str, str | None]
_NULLABLE = {"NULLABLE": True, "REQUIRED": False, "REPEATED": False}


class Kind(StrEnum):
    DATABASE = "database"
    SCHEMA = "schema"
    TABLE = "table"
    VIEW = "view"
    RESOURCE = "resource"  # anything without rows, such as a model
    PROJECT = "project"
    LAKE = "lake"
    ZONE = "zone"
    BUCKET = "bucket"
    PIPELINE = "pipeline"


class Column(Struct, omit_defaults=True, gc=False):
    name: str  # a nested field's dotted path
    position: int
    data_type: str = ""
    nullable: bool | None = None
    description: str = ""
    properties: Properties = {}
    policy_tags: tuple[str, ...] = ()  # resource names, kept so that a renamed tag needs no fetch


class Thing(Struct, omit_defaults=True, tag=str.lower, tag_field="is"):
    kind: Kind
    display_name: str
    description: str | None = ""  # None if the thing is only known from its children
    table_type: str = ""
    properties: Properties = {}
    columns: list[Column] = []
    # Of a pipeline:
    owners: list[str] = []
    reads: list[Name] = []
    writes: list[Name] = []
    # Of a table, schema or database that pipelines name: the database tables that it stands for.
    tables: list[Name] = []
    # Those of `reads`, `writes` and `tables` that another of the source's servers could also have.
    ambiguous_tables: list[Name] = []

    @property
    def size(self) -> int:
        return 1 + len(self.columns) + len(self.reads) + len(self.writes)


def shown(name: Name) -> str:
    """The display name of what a pipeline names. A database's name may begin with its server."""
    return (len(name) == 1 and name[0].rpartition("/")[2]) or name[-1]


class Field(NamedTuple):
    name: str
    data_type: str
    mode: str
    description: str
    fields: Iterable[Field] = ()


def flatten(fields: Iterable[Field]) -> list[Column]:
    """Nested fields follow all top-level ones, which so keep their true positions."""
    columns: list[Column] = []
    pending = deque([("", fields)])
    while pending:
        prefix, siblings = pending.popleft()
        for field in siblings:
            name, nullable = prefix + field.name, _NULLABLE.get(field.mode)
            data_type = field.data_type
            if field.mode == "REPEATED" and not data_type.upper().startswith("ARRAY"):
                data_type = f"ARRAY<{data_type}>"
            columns.append(Column(name, len(columns) + 1, data_type, nullable, field.description))
            if field.fields:
                pending.append((f"{name}.", field.fields))
    return columns
