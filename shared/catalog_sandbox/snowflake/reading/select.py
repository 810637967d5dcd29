"""Runs SELECT."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from catalog_sandbox.snowflake.errors import SqlError, compilation_error
from catalog_sandbox.snowflake.reading.expressions import Evaluator, Scope, references
from catalog_sandbox.snowflake.reading.functions import call_table_function
from catalog_sandbox.snowflake.reading.relation import Relation, Result, Row
from catalog_sandbox.snowflake.reading.views import read_view
from catalog_sandbox.snowflake.session import Session
from catalog_sandbox.snowflake.sql.nodes import (
    ColumnReference,
    Constant,
    Expression,
    Operation,
    Query,
    Select,
    TableFunction,
    Value,
)

_Order = Sequence[tuple[Expression, bool]]


def run_query(session: Session, query: Query) -> Result:
    first, *others = query.branches
    if isinstance(first, Select) and not others:
        columns, rows = _select(session, first, query.order)
    else:
        results = [
            run_query(session, each) if isinstance(each, Query) else _select(session, each, ())
            for each in query.branches
        ]
        columns = results[0].columns
        if any(len(result.columns) != len(columns) for result in results):
            raise compilation_error(
                "invalid number of result columns for set operator input branches", "001789"
            )
        rows = [row for result in results for row in result.rows]
        scope = Scope(session, columns)
        for expression, descends in reversed(query.order):
            position = _output_position(expression, columns)
            key = scope.compile(expression) if position is None else itemgetter(position)
            _sort(rows, key, descends)
    return Result(columns, rows[: query.limit])


def _select(session: Session, select: Select, order: _Order) -> Result:
    relation, alias = _source(session, select)
    scope = Scope(session, relation.columns, alias)
    headings: list[str] = []
    cells: list[Evaluator] = []
    for item in select.items:
        if item is None:
            headings += relation.columns
            cells += map(itemgetter, range(len(relation.columns)))
        else:
            headings.append(session.fold(item[1]))
            cells.append(scope.compile(item[0]))
    if not headings:
        raise compilation_error("SELECT with no columns")
    rows = _filtered(relation, scope, select.where, session.switches.pushed_down_filters)
    for expression, descends in reversed(order):
        position = _output_position(expression, headings)
        _sort(rows, scope.compile(expression) if position is None else cells[position], descends)
    selected = [tuple([cell(row) for cell in cells]) for row in rows]
    return Result(headings, list(dict.fromkeys(selected)) if select.is_distinct else selected)


def _source(session: Session, select: Select) -> tuple[Relation, str | None]:
    alias = select.alias and session.fold(select.alias)
    match select.source:
        case None:
            return Relation.of((), [()]), None
        case Query() as query:
            return Relation.of(*run_query(session, query)), alias
        case TableFunction() as function:
            return call_table_function(session, function), alias
        case name:
            return read_view(session, name), alias or session.fold(name[-1])


def _conjuncts(condition: Expression | None) -> Iterator[Expression]:
    if isinstance(condition, Operation) and condition.operator == "AND":
        for operand in condition.operands:
            yield from _conjuncts(operand)
    elif condition is not None:
        yield condition


def _is_pushed_down(condition: Expression, pushed_down_filters: str) -> bool:
    """Only a comparison of a bare column with constants reduces the rows that are scanned."""
    match condition:
        case _ if pushed_down_filters == "all":
            return True
        case Operation("=" | "IN" as operator, (ColumnReference(), *values)):
            is_constant = not any(any(references(value)) for value in values)
            return is_constant and (operator == "=" or pushed_down_filters == "equals_and_in")
    return False


def _filtered(
    relation: Relation, scope: Scope, where: Expression | None, pushed_down_filters: str
) -> list[Row]:
    on_groups: list[Evaluator] = []
    on_rows: list[Evaluator] = []
    for condition in _conjuncts(where):
        is_on_key = all(scope.position(each) < relation.key_width for each in references(condition))
        is_selective = is_on_key and _is_pushed_down(condition, pushed_down_filters)
        (on_groups if is_selective else on_rows).append(scope.compile(condition))
    groups = list(relation.groups)
    for test in on_groups:
        groups = [group for group in groups if test(group[0])]
    rows = [row for _, members in groups for row in members]
    if relation.max_rows is not None and len(rows) > relation.max_rows:
        raise SqlError(
            "Information schema query returned too much data. "
            "Please repeat query with more selective predicates.",
            "090030",
            "22000",
        )
    for test in on_rows:
        rows = list(filter(test, rows))
    return rows


def _output_position(expression: Expression, headings: Sequence[str]) -> int | None:
    """The result column that a sort key names, by its number or by its heading."""
    match expression:
        case Constant(int(number)):
            if not 1 <= number <= len(headings):
                raise compilation_error(f"[{number}] is not a valid order by expression")
            return number - 1
        case ColumnReference((heading,)) if heading in headings:
            return headings.index(heading)
    return None


def _sort(rows: list[Row], key: Evaluator, descends: bool) -> None:
    rows.sort(key=lambda row: _rank(key(row)), reverse=descends)


def _rank(value: Value) -> tuple[int, int, str]:
    """NULL is the highest value."""
    if value is None:
        return 2, 0, ""
    return (0, value, "") if isinstance(value, int) else (1, 0, value)
