"""Runs SHOW, which needs no warehouse. Its headings are in lower case."""

import json

from catalog_sandbox.snowflake import identity
from catalog_sandbox.snowflake.errors import SqlError, compilation_error, missing
from catalog_sandbox.snowflake.estate import Name, shown
from catalog_sandbox.snowflake.privileges import ACCOUNT_GRANTS
from catalog_sandbox.snowflake.reading.expressions import as_text, is_like
from catalog_sandbox.snowflake.reading.relation import Result, Row
from catalog_sandbox.snowflake.reading.views import CREATED, INFORMATION_SCHEMA
from catalog_sandbox.snowflake.session import Session
from catalog_sandbox.snowflake.sql.nodes import Show

_SCOPE_PARTS = {"DATABASE": 1, "SCHEMA": 2, "TABLE": 3, "VIEW": 3}
_TEXT_TYPE = '{"type":"TEXT","length":16777216,"nullable":true,"fixed":false}'
_TAG_COLUMNS = (
    *("created_on", "name", "database_name", "schema_name"),
    *("owner", "comment", "allowed_values", "owner_role_type", "propagate"),
)
_GRANT_COLUMNS = (
    *("created_on", "privilege", "granted_on", "name"),
    *("granted_to", "grantee_name", "grant_option", "granted_by"),
)
_COLUMN_COLUMNS = (
    *("table_name", "schema_name", "column_name", "data_type", "null?", "default"),
    *("kind", "expression", "comment", "database_name", "autoincrement"),
)


def run_show(session: Session, show: Show) -> Result:
    if show.subject == "GRANTS":
        return _grants(session, session.fold(show.scope[0]))
    if show.subject == "DATABASES":
        return _databases(session)
    if show.subject == "PARAMETERS":
        return _parameters(session, show)
    if show.subject in ("SCHEMAS", "OBJECTS"):
        return _list_names(session, show, _scope(session, show))
    return (_tags if show.subject == "TAGS" else _columns)(session, show, _scope(session, show))


def _scope(session: Session, show: Show) -> Name:
    if show.scope_keyword not in _SCOPE_PARTS:
        return () if show.scope_keyword else session.namespace
    name = session.qualify(show.scope, _SCOPE_PARTS[show.scope_keyword])
    return session.get(name, show.scope_keyword.capitalize()).name


def _is_wanted(show: Show, name: str) -> bool:
    return show.like is None or is_like(name, show.like, ignore_case=True)


def _tags(session: Session, show: Show, scope: Name) -> Result:
    schemas = {each.name for each in session.list_visible(scope) if each.kind == "schema"}
    rows: list[Row] = []
    for (database, schema, name), tag in sorted(session.estate.tags.items()):
        if (database, schema) in schemas and "see" not in tag.deny and _is_wanted(show, name):
            allowed = json.dumps(tag.allowed_values, ensure_ascii=False, separators=(",", ":"))
            details = ("SYSADMIN", tag.comment or "", allowed if tag.allowed_values else None)
            propagate = "ON_DEPENDENCY" if tag.propagate else "NONE"
            rows.append((CREATED, name, database, schema, *details, "ROLE", propagate))
    if len(rows) > (limit := session.switches.max_show_rows):
        raise SqlError(
            f"The result set size exceeded the max number of rows({limit}) "
            "supported for SHOW statements.",
            "090153",
            "22000",
        )
    return Result(_TAG_COLUMNS, rows)


def _columns(session: Session, show: Show, scope: Name) -> Result:
    rows: list[Row] = []
    for table in sorted(session.list_visible(scope), key=lambda each: each.name):
        for name, column in table.columns.items():
            if _is_wanted(show, name):
                database, schema, own = table.name
                details = (_TEXT_TYPE, "true", "", "COLUMN", "", column.comment or "")
                rows.append((own, schema, name, *details, database, ""))
    return Result(_COLUMN_COLUMNS, rows[: session.switches.max_show_rows])


def _list_names(session: Session, show: Show, scope: Name) -> Result:
    """Answers SHOW TERSE SCHEMAS or OBJECTS. Without LIMIT, a long list is truncated silently."""
    max_rows = session.switches.max_show_rows
    if show.limit is not None and show.limit > max_rows:
        raise compilation_error(f"The LIMIT of a SHOW command must not exceed {max_rows}.")
    kinds: dict[str, str | None] = {INFORMATION_SCHEMA: None} if len(scope) == 1 else {}
    for each in session.list_visible(scope):
        if len(each.name) == len(scope) + 1:
            object_kind = "VIEW" if each.kind.endswith("view") else "TABLE"
            kinds[each.name[-1]] = None if each.kind == "schema" else object_kind
    names = sorted(name for name in kinds if _is_wanted(show, name))
    if (start := show.from_name) is not None:
        repeats = session.switches.show_repeats_from_row
        names = [name for name in names if name > start or (repeats and name == start)]
    parents = (scope[0], scope[1] if len(scope) > 1 else None)
    rows: list[Row] = [(CREATED, name, kinds[name], *parents) for name in names]
    columns = ("created_on", "name", "kind", "database_name", "schema_name")
    return Result(columns, rows[: max_rows if show.limit is None else show.limit])


def _databases(session: Session) -> Result:
    kinds = {
        each.name[0]: "STANDARD" if each.mode in ("standard", "secondary") else "IMPORTED DATABASE"
        for each in session.list_visible()
        if each.kind == "database"
    }
    rows: list[Row] = [(CREATED, name, "SYSADMIN", kinds[name]) for name in sorted(kinds)]
    shared: Row = (CREATED, "SNOWFLAKE", "", "APPLICATION")
    return Result(("created_on", "name", "owner", "kind"), [*rows, shared])


def _grants(session: Session, role: str) -> Result:
    """On the account and on tags. A role that may apply every policy of a kind also sees each."""
    if role != identity.ROLE:
        raise missing("Role", shown(role))
    denied = {what for tag in session.estate.tags.values() for what in tag.deny}
    privileges = [
        privilege
        for privilege in ACCOUNT_GRANTS
        if session.privileges.has_grant(privilege)
        and ("apply" if privilege == "APPLY TAG" else "see_policies") not in denied
    ]
    rows: list[Row] = [
        (CREATED, privilege, "ACCOUNT", identity.ACCOUNT, "ROLE", role, "false", "ACCOUNTADMIN")
        for privilege in privileges
    ]
    if "APPLY TAG" not in privileges:  # then the tags are granted one by one
        rows += [
            (CREATED, "APPLY", "TAG", shown(*name), "ROLE", role, "false", "SYSADMIN")
            for name, tag in sorted(session.estate.tags.items())
            if tag.deny.isdisjoint(("apply", "see"))
        ]
    return Result(_GRANT_COLUMNS, rows)


def _parameters(session: Session, show: Show) -> Result:
    key, is_set = "QUOTED_IDENTIFIERS_IGNORE_CASE", session.ignores_quoted_case
    row = (key, as_text(is_set), "false", "ACCOUNT" if is_set else "", "", "BOOLEAN")
    columns = ("key", "value", "default", "level", "description", "type")
    return Result(columns, [row] if _is_wanted(show, key) else [])
