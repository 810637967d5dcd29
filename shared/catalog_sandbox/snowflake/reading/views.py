"""The views of INFORMATION_SCHEMA and ACCOUNT_USAGE."""

from collections.abc import Callable, Iterator

from catalog_sandbox.snowflake import identity
from catalog_sandbox.snowflake.errors import missing
from catalog_sandbox.snowflake.estate import Estate, Name, Object, shown
from catalog_sandbox.snowflake.reading.relation import Relation, Row
from catalog_sandbox.snowflake.session import Session

CREATED = "1767225600.000"
INFORMATION_SCHEMA = "INFORMATION_SCHEMA"

_TABLE_KEY = ("TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME")
_TABLE_TYPES = {
    "table": "BASE TABLE",
    "dynamic-table": "BASE TABLE",
    "iceberg-table": "BASE TABLE",
    "external-table": "EXTERNAL TABLE",
    "event-table": "EVENT TABLE",
    "view": "VIEW",
    "materialized-view": "MATERIALIZED VIEW",
}


def read_view(session: Session, written: Name) -> Relation:
    name = database, schema, view = session.qualify(written, 3)
    if name == ("SNOWFLAKE", "ACCOUNT_USAGE", "TAG_REFERENCES"):
        relation = _account_tag_references(session.estate_as_loaded())
    else:
        session.get((database,), "Database")
        if schema != INFORMATION_SCHEMA or view not in _VIEWS:
            raise missing("Object", shown(*name))
        own_schema = Object((database, schema), "schema")
        own_views = [Object((database, schema, each), "view") for each in _VIEWS]
        objects = [own_schema, *own_views, *session.list_visible((database,))]
        limit = session.switches.max_information_schema_rows
        relation = _VIEWS[view](session, objects)._replace(max_rows=limit)
    session.use_warehouse()
    return relation


def _get_owner(session: Session, each: Object) -> str | None:
    """Objects with different `deny` lists have different owners, as they would in Snowflake."""
    if each.name[1] == INFORMATION_SCHEMA:
        return None
    if "tag" in each.deny:
        return "SECURITYADMIN" if "comment" in each.deny else "USERADMIN"
    return identity.ROLE if session.privileges.is_owner(each) else "SYSADMIN"


def _yes(condition: bool) -> str:
    return "YES" if condition else "NO"


def _schemata(session: Session, objects: list[Object]) -> Relation:
    return Relation(
        ("CATALOG_NAME", "SCHEMA_NAME", "SCHEMA_OWNER", "CREATED", "COMMENT"),
        [
            (each.name, [(*each.name, _get_owner(session, each), CREATED, each.comment)])
            for each in objects
            if each.kind == "schema"
        ],
        key_width=2,
    )


def _tables(session: Session, objects: list[Object]) -> Relation:
    def rows(each: Object) -> Iterator[Row]:
        flags = _yes(each.kind == "iceberg-table"), _yes(each.kind == "dynamic-table"), "NO", "NO"
        yield (
            *each.name,
            _get_owner(session, each),
            _TABLE_TYPES[each.kind],
            *flags,
            CREATED,
            each.comment,
        )

    flags = ("IS_ICEBERG", "IS_DYNAMIC", "IS_TEMPORARY", "IS_TRANSIENT")
    return Relation(
        (*_TABLE_KEY, "TABLE_OWNER", "TABLE_TYPE", *flags, "CREATED", "COMMENT"),
        [(each.name, rows(each)) for each in objects if each.kind in _TABLE_TYPES],
        key_width=3,
    )


def _columns(_session: Session, objects: list[Object]) -> Relation:
    def rows(each: Object) -> Iterator[Row]:
        for position, column in enumerate(each.columns.values(), 1):
            yield (*each.name, column.name, position, "YES", "TEXT", column.comment)

    return Relation(
        (*_TABLE_KEY, "COLUMN_NAME", "ORDINAL_POSITION", "IS_NULLABLE", "DATA_TYPE", "COMMENT"),
        [(each.name, rows(each)) for each in objects if each.columns],
        key_width=3,
    )


def _semantic_views(session: Session, objects: list[Object]) -> Relation:
    return Relation(
        ("CATALOG", "SCHEMA", "NAME", "OWNER", "CREATED", "COMMENT"),
        [
            (each.name, [(*each.name, _get_owner(session, each), CREATED, each.comment)])
            for each in objects
            if each.kind == "semantic-view"
        ],
        key_width=3,
    )


_VIEWS: dict[str, Callable[[Session, list[Object]], Relation]] = {
    "COLUMNS": _columns,
    "SCHEMATA": _schemata,
    "SEMANTIC_VIEWS": _semantic_views,
    "TABLES": _tables,
}


def domain_of(each: Object) -> str:
    return each.kind.upper() if each.kind in ("database", "schema") else "TABLE"


def object_cells(each: Object) -> Row:
    """OBJECT_DATABASE, OBJECT_SCHEMA and OBJECT_NAME."""
    *parents, own = each.name
    return (*parents, *[None] * (2 - len(parents)), own)


def _account_tag_references(estate: Estate) -> Relation:
    def rows() -> Iterator[Row]:
        for each in estate.objects.values():
            holders = [(domain_of(each), None, each.tags)]
            columns = [("COLUMN", column.name, column.tags) for column in each.columns.values()]
            for domain, column, tags in (*holders, *columns):
                for tag, (values, method) in tags.items():
                    for value in values:
                        yield (*tag, value, *object_cells(each), None, domain, column, method)

    return Relation.of(
        (
            *("TAG_DATABASE", "TAG_SCHEMA", "TAG_NAME", "TAG_VALUE"),
            *("OBJECT_DATABASE", "OBJECT_SCHEMA", "OBJECT_NAME", "OBJECT_DELETED"),
            *("DOMAIN", "COLUMN_NAME", "APPLY_METHOD"),
        ),
        rows(),
    )
