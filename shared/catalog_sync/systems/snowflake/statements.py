"""Turns changed values into the fewest statements that Snowflake's grammar allows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from more_itertools import constrained_batches, map_reduce

from catalog_sync.model.names import Name
from catalog_sync.model.resources import Key
from catalog_sync.systems.snowflake.kinds import Kind
from catalog_sync.systems.snowflake.sql import identifier, literal

EDITS_PER_STATEMENT = 100  # Snowflake's limit on tags; for comments none is known
STATEMENT_BYTES = 200_000


class Edit(NamedTuple):
    key: Key
    name: Name  # of an object or a column
    kind: Kind
    tag: str  # empty for the comment
    value: str | None
    owner: str = ""  # the role that owns the object


class Statement:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self.edits = edits

    @cached_property
    def text(self) -> str:
        return _text(self.edits)


def grouped(edits: Iterable[Edit]) -> list[Statement]:
    """No statement mixes tags with comments, an object with its columns, or SET with UNSET TAG."""
    groups = map_reduce(
        edits, lambda e: (e.name[:3], len(e.name), bool(e.tag), bool(e.tag and not e.value))
    )
    return [
        Statement(part)
        for group in groups.values()
        for part in constrained_batches(
            group, STATEMENT_BYTES, EDITS_PER_STATEMENT, get_len=_value_bytes, strict=False
        )
    ]


def _text(edits: Sequence[Edit]) -> str:
    first = edits[0]
    start = f"ALTER {first.kind.keyword(for_tags=bool(first.tag))} {identifier(*first.name[:3])}"
    if len(first.name) < 4:
        return f"{start} {_tags(edits) if first.tag else _comment(first, 'SET COMMENT =')}"
    clauses = (
        f"COLUMN {identifier(column)} {_tags(its) if first.tag else _comment(its[0], 'COMMENT')}"
        for column, its in map_reduce(edits, lambda edit: edit.name[3]).items()
    )
    return f"{start} {'MODIFY' if first.tag else 'ALTER'} {', '.join(clauses)}"


def _value_bytes(edit: Edit) -> int:
    return len((edit.value or "").encode())


def _tags(edits: Sequence[Edit]) -> str:
    if edits[0].value is None:
        return "UNSET TAG " + ", ".join(edit.tag for edit in edits)
    return "SET TAG " + ", ".join(f"{edit.tag} = {literal(edit.value or '')}" for edit in edits)


def _comment(edit: Edit, setting: str) -> str:
    return "UNSET COMMENT" if edit.value is None else f"{setting} {literal(edit.value)}"
