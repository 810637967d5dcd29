"""The table functions of INFORMATION_SCHEMA: tag and policy references."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from catalog_sandbox.snowflake.errors import (
    SqlError,
    compilation_error,
    forbidden,
    invalid_identifier,
    missing,
)
from catalog_sandbox.snowflake.estate import Assignment, Column, Name, Object, shown
from catalog_sandbox.snowflake.reading.expressions import Scope
from catalog_sandbox.snowflake.reading.relation import Relation, Row
from catalog_sandbox.snowflake.reading.views import INFORMATION_SCHEMA, domain_of, object_cells
from catalog_sandbox.snowflake.session import Session
from catalog_sandbox.snowflake.sql.nodes import TableFunction
from catalog_sandbox.snowflake.sql.script import parse_name

_TAG_COLUMNS = (
    *("TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME", "TAG_VALUE", "APPLY_METHOD", "LEVEL"),
    *("OBJECT_DATABASE", "OBJECT_SCHEMA", "OBJECT_NAME", "DOMAIN", "COLUMN_NAME"),
)
_POLICY_COLUMNS = (
    *("POLICY_DB", "POLICY_SCHEMA", "POLICY_NAME", "POLICY_KIND"),
    *("REF_DATABASE_NAME", "REF_SCHEMA_NAME", "REF_ENTITY_NAME", "REF_ENTITY_DOMAIN"),
    *("REF_COLUMN_NAME", "REF_ARG_COLUMN_NAMES", "TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME"),
    "POLICY_STATUS",
)
_NAME_PARTS = {"DATABASE": 1, "SCHEMA": 2, "TABLE": 3, "SEMANTIC VIEW": 3, "COLUMN": 4}


class _Function(NamedTuple):
    call: Callable[[Session, str, str], Relation]  # takes an object's name and its domain
    parameters: tuple[str | None, str | None] = (None, None)  # None is positional


def call_table_function(session: Session, call: TableFunction) -> Relation:
    name = database, schema, own = session.qualify(call.name, 3)
    if database != "SNOWFLAKE":
        session.get((database,), "Database")
    if schema != INFORMATION_SCHEMA or own not in _FUNCTIONS:
        raise compilation_error(f"Unknown table function {shown(*name)}", "002143")
    function = _FUNCTIONS[own]
    arguments = sorted(call.arguments, key=lambda each: each[0] == function.parameters[1])
    values = [Scope(session).compile(expression)(()) for _, expression in arguments]
    is_text = all(isinstance(value, str) for value in values)
    if tuple(given for given, _ in arguments) != function.parameters or not is_text:
        raise compilation_error(f"Invalid arguments for function {own}.")
    relation = function.call(session, values[0], values[1].upper())
    session.use_warehouse()
    return relation


def _unknown_domain(domain: str) -> SqlError:
    return compilation_error(f"Invalid value '{domain}' for the object domain.")


def _object(session: Session, name: Name, domain: str) -> Object:
    found = session.get(name, domain.capitalize())
    is_semantic = found.kind == "semantic-view"
    if domain != (session.switches.semantic_view_domain if is_semantic else domain_of(found)):
        raise missing(domain.capitalize(), shown(*name))
    return found


def _tag_references(session: Session, text: str, domain: str) -> Relation:
    if domain not in _NAME_PARTS or (
        domain == "SEMANTIC VIEW" and domain != session.switches.semantic_view_domain
    ):
        raise _unknown_domain(domain)
    name = session.qualify(parse_name(text, _NAME_PARTS[domain]), _NAME_PARTS[domain])
    if domain != "COLUMN":
        found = _object(session, name, domain)
        return Relation.of(_TAG_COLUMNS, _rows(session, found, domain, [None]))
    found = _object(session, name[:3], "TABLE")
    if name[3] not in found.columns:
        raise invalid_identifier(shown(name[3]))
    return Relation.of(_TAG_COLUMNS, _rows(session, found, "TABLE", [found.columns[name[3]]]))


def _tag_references_all_columns(session: Session, text: str, domain: str) -> Relation:
    if domain != "TABLE":
        raise _unknown_domain(domain)
    found = _object(session, session.qualify(parse_name(text, 3), 3), domain)
    return Relation.of(_TAG_COLUMNS, _rows(session, found, domain, [*found.columns.values()]))


def _rows(
    session: Session, found: Object, domain: str, columns: list[Column | None]
) -> Iterator[Row]:
    """The tags that hold on each column, or on the object itself for None. The nearest wins."""
    if session.estate.objects[found.name[:1]].mode == "imported":
        return  # a consumer cannot read the provider's tags
    on_object: dict[Name, tuple[Assignment, str]] = {}
    for holder in session.estate.lineage(found.name):
        level = domain if holder is found else domain_of(holder)
        on_object |= {tag: (assignment, level) for tag, assignment in holder.tags.items()}
    cells = object_cells(found)
    for column in columns:
        own_domain, name, tags = domain, None, on_object
        if column:
            own_domain, name = "COLUMN", column.name
            tags = on_object | {tag: (each, "COLUMN") for tag, each in column.tags.items()}
        for tag, ((values, method), level) in tags.items():
            if "see" in session.estate.tags[tag].deny:
                continue
            # An old record has no method, so there only LEVEL shows that it is inherited.
            if level != own_domain and method not in (None, "NONE"):
                method = "INHERITED"
            for value in values:
                yield (*tag, value, method, level, *cells, own_domain, name)


def _policy_references(session: Session, text: str, domain: str) -> Relation:
    if domain != "TAG":
        raise _unknown_domain(domain)
    tag = session.get_tag(parse_name(text, 3))
    visible_kinds = [
        kind
        for kind in tag.policy_kinds
        if session.privileges.can_apply_policy(kind) and "see_policies" not in tag.deny
    ]
    are_all_hidden = bool(tag.policy_kinds) and not visible_kinds
    if "read_policies" in tag.deny or (
        are_all_hidden and session.switches.hidden_policies == "error"
    ):
        raise forbidden("tag", tag.name[-1])
    reference = (*tag.name, "TAG", None, None, None, None, None, "ACTIVE")
    rows = [(*tag.name[:2], f"{tag.name[2]}_{kind}", kind, *reference) for kind in visible_kinds]
    return Relation.of(_POLICY_COLUMNS, rows)


_FUNCTIONS = {
    "TAG_REFERENCES": _Function(_tag_references),
    "TAG_REFERENCES_ALL_COLUMNS": _Function(_tag_references_all_columns),
    "POLICY_REFERENCES": _Function(_policy_references, ("REF_ENTITY_NAME", "REF_ENTITY_DOMAIN")),
}
