"""Rows with named columns: what a query reads, and what it gives."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from catalog_sandbox.snowflake.sql.nodes import Value

Row = tuple[Value, ...]


class Result(NamedTuple):
    columns: Sequence[str]
    rows: list[Row]


class Relation(NamedTuple):
    """Rows in groups that share their first cells, so that a filter can skip a table's at once."""

    columns: Sequence[str]
    groups: Iterable[tuple[Row, Iterable[Row]]]
    key_width: int = 0
    max_rows: int | None = None  # a query that selects groups with more is refused

    @classmethod
    def of(cls, columns: Sequence[str], rows: Iterable[Row]) -> Relation:
        return cls(columns, [((), rows)])
