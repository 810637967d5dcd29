"""Parses the text of a request into its statements."""

from typing import NamedTuple

from catalog_sandbox.snowflake.errors import SqlError, compilation_error
from catalog_sandbox.snowflake.estate import Name
from catalog_sandbox.snowflake.sql.cursor import Cursor
from catalog_sandbox.snowflake.sql.ddl import DdlParser
from catalog_sandbox.snowflake.sql.nodes import Command, Show
from catalog_sandbox.snowflake.sql.queries import QueryParser
from catalog_sandbox.snowflake.sql.tokens import tokenize

_READS = ("SELECT", "SHOW", "(", ";", "")
_SHOW_SCOPES = {
    "TAGS": ("ACCOUNT", "DATABASE", "SCHEMA"),
    "COLUMNS": ("ACCOUNT", "DATABASE", "SCHEMA", "TABLE", "VIEW"),
    "PARAMETERS": ("SESSION",),
}
_SCOPE_PARTS = {"DATABASE": 1, "SCHEMA": 2, "TABLE": 3, "VIEW": 3}


class Parsed(NamedTuple):
    command: Command
    text: str
    start: int


def parse_script(text: str, *, knows_view_column_comments: bool) -> list[Parsed]:
    """A text that does not parse is refused whole, before any of it runs."""
    cursor = Cursor(text)
    queries, ddl = QueryParser(cursor), DdlParser(cursor, knows_view_column_comments)
    statements = []
    while (first := cursor.peek()).kind != "end":
        if cursor.accept(";"):
            continue
        command: Command
        if cursor.at("SELECT") or cursor.at("("):
            command = queries.query()
        else:
            command = _show(cursor) if cursor.accept("SHOW") else ddl.statement()
        statements.append(Parsed(command, text[first.start : cursor.previous().end], first.start))
        if cursor.peek().kind != "end":
            cursor.expect(";")
    if not statements:
        raise compilation_error("Empty SQL statement.", "000900", "42601")
    return statements


def parse_name(text: str, max_parts: int) -> Name:
    """A name that is given inside a string, where the rules for identifiers hold too."""
    try:
        cursor = Cursor(text)
        name = cursor.name(max_parts)
        cursor.literal("end")
    except SqlError:
        raise compilation_error(f"Invalid object name '{text}'.") from None
    return name


def only_reads(text: str) -> bool:
    try:
        tokens = tokenize(text)
    except SqlError:
        return False
    starts = [0, *(i + 1 for i, each in enumerate(tokens) if each[:2] == ("symbol", ";"))]
    return all(
        tokens[start].value in _READS
        or [each.value for each in tokens[start : start + 2]] == ["ALTER", "SESSION"]
        for start in starts
    )


def _parse_show_names(cursor: Cursor, subject: str) -> Show:
    like = cursor.literal() if cursor.accept("LIKE") else None
    keyword = "DATABASE" if subject == "SCHEMAS" else "SCHEMA"
    cursor.expect("IN", keyword)
    scope = cursor.name(_SCOPE_PARTS[keyword])
    limit = int(cursor.literal("number")) if cursor.accept("LIMIT") else None
    from_name = cursor.literal() if limit is not None and cursor.accept("FROM") else None
    return Show(subject, like, keyword, scope, limit, from_name)


def _show(cursor: Cursor) -> Show:
    if cursor.accept("GRANTS", "TO", "ROLE"):
        return Show("GRANTS", None, "ROLE", cursor.name(1))
    if cursor.accept("DATABASES"):
        return Show("DATABASES", None, None, ())
    if subject := cursor.accept_one_of("TERSE SCHEMAS", "TERSE OBJECTS"):
        return _parse_show_names(cursor, subject.removeprefix("TERSE "))
    subject = cursor.expect_one_of(*_SHOW_SCOPES)
    like = cursor.literal() if cursor.accept("LIKE") else None
    keyword = cursor.expect_one_of(*_SHOW_SCOPES[subject]) if cursor.accept("IN") else None
    scope = cursor.name(_SCOPE_PARTS[keyword]) if keyword in _SCOPE_PARTS else ()
    return Show(subject, like, keyword, scope)
