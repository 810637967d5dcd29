"""Statements and expressions, as parsed."""

from dataclasses import dataclass
from typing import Literal

from catalog_sandbox.snowflake.estate import Name

Value = str | int | bool | None


@dataclass(frozen=True, slots=True)
class Constant:
    value: Value


@dataclass(frozen=True, slots=True)
class Placeholder:
    number: int


@dataclass(frozen=True, slots=True)
class ColumnReference:
    name: Name  # the column, after its source's alias if that is given


@dataclass(frozen=True, slots=True)
class Operation:
    """An operator or a function, with its operands. A row value has the operator `ROW`."""

    operator: str
    operands: tuple[Expression, ...]


Expression = Constant | Placeholder | ColumnReference | Operation


@dataclass(frozen=True, slots=True)
class TableFunction:
    name: Name
    arguments: list[tuple[str | None, Expression]]  # each with its name, if it has one


@dataclass(frozen=True, slots=True)
class Select:
    items: list[tuple[Expression, str] | None]  # each with its heading; None is `*`
    source: Name | TableFunction | Query | None
    alias: str | None
    where: Expression | None
    is_distinct: bool


@dataclass(frozen=True, slots=True)
class Query:
    branches: list[Select | Query]  # joined by UNION ALL
    order: list[tuple[Expression, bool]]  # each with whether it descends
    limit: int | None


@dataclass(frozen=True, slots=True)
class Show:
    subject: str
    like: str | None
    scope_keyword: str | None
    scope: Name
    limit: int | None = None
    from_name: str | None = None


@dataclass(frozen=True, slots=True)
class Target:
    keyword: str
    name: Name
    if_exists: bool


@dataclass(frozen=True, slots=True)
class ChangeTags:
    target: Target
    # The column (None for the object itself), the tag, and its value (None to unset).
    changes: list[tuple[str | None, Name, str | None]]


@dataclass(frozen=True, slots=True)
class ChangeComments:
    target: Target  # its keyword is COLUMN for COMMENT ON COLUMN
    # The column (None for the object itself), and its comment (None to unset).
    changes: list[tuple[str | None, str | None]]


@dataclass(frozen=True, slots=True)
class CreateTag:
    name: Name
    if_not_exists: bool
    allowed_values: list[str]
    comment: str | None


@dataclass(frozen=True, slots=True)
class AlterTag:
    name: Name
    if_exists: bool
    action: Literal["ADD", "DROP"]
    allowed_values: list[str]


@dataclass(frozen=True, slots=True)
class AlterSession:
    quoted_identifiers_ignore_case: bool


Definition = ChangeTags | ChangeComments | CreateTag | AlterTag
Command = Query | Show | Definition | AlterSession
