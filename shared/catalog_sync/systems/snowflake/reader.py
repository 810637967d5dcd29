"""Reads many objects' kinds, comments and own tags in each query."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from more_itertools import chunked, map_reduce

from catalog_sync.model.annotations import joined
from catalog_sync.model.names import Name
from catalog_sync.model.resources import Fields
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.snowflake.client import Client, Row
from catalog_sync.systems.snowflake.errors import Cause, SqlError
from catalog_sync.systems.snowflake.kinds import Kind
from catalog_sync.systems.snowflake.settings import COMMENT, TAG
from catalog_sync.systems.snowflake.sql import among, identifier, literal
from catalog_sync.systems.snowflake.stored_names import SpellingIndex, StoredNames

NAMES_PER_QUERY = 500
OBJECTS_PER_TAG_QUERY = 50  # each is a table function, which Snowflake compiles by itself
QUERIES_AT_ONCE = 4
# After this many objects have failed alone for no fault of theirs, queries are no longer halved.
FAILURES_UNTIL_DOWN = 3
_BY_TABLE_TYPE = {kind.value: kind for kind in Kind}
_MANUAL_METHODS = ("MANUAL", "NONE", "")  # old assignments have no APPLY_METHOD
_UNREAD = "Not read, and left as it is: "


@dataclass(slots=True)
class Found:
    """An object or a column."""

    name: Name  # as stored
    kind: Kind = Kind.TABLE  # of the object
    fields: Fields = field(default_factory=dict)
    error: str = ""
    owner: str = ""  # the role that owns the object
    automatic_fields: frozenset[str] = frozenset()  # tags set by propagation or classification


class Reader:
    """Serves one read. With `stored_names`, a name may be in any letter case."""

    def __init__(self, client: Client, stored_names: StoredNames | None = None) -> None:
        self._client = client
        self._stored_names = stored_names
        self._found: dict[Name, Found] = {}
        self._column_names: dict[Name, list[str]] = {}
        self._get_column_index = cache(lambda table: SpellingIndex(self._column_names[table]))
        self._errors: dict[Name, str] = {}  # by the stored name of an object or database
        self._spelling_errors: dict[Name, str] = {}
        self._failures_in_a_row = 0

    def read(self, names: Collection[Name], *, with_tags: bool) -> dict[Name, Found]:
        """Returns what each of `names` stands for. It omits those that Snowflake does not show."""
        stored = self._resolve_objects({name[:3] for name in names})
        objects = sorted({*stored.values()})
        tables = [name for name in objects if len(name) == 3]
        self._query(self._schemas, [name for name in objects if len(name) == 2])
        self._query(self._tables, tables)
        unseen = [name for name in tables if name not in self._found and name not in self._errors]
        self._query(self._semantic_views, unseen)

        visible = {spelling: name for spelling, name in stored.items() if name in self._found}
        semantic = {name for name in unseen if name in self._found}
        with_columns = {visible[n[:3]] for n in names if len(n) == 4 and n[:3] in visible}
        with_columns -= semantic
        self._query(self._columns, sorted(with_columns))
        if with_tags:
            own = {visible[name] for name in names if name in visible}
            read_tags = partial(self._tags, own, with_columns)
            self._query_tags(read_tags, (own | with_columns) - semantic)
            self._query_tags(self._semantic_view_tags, own & semantic)
        matches = ((name, self._match(name, stored.get(name[:3]))) for name in names)
        return {name: found for name, found in matches if found}

    def read_table(self, table: Name) -> list[Found]:
        """Returns the object with the stored name `table`, then its columns. Empty if missing."""
        self.read([table, (*table, "")], with_tags=True)
        if error := self._errors.get(table):
            return [Found(table, error=error)]
        return [found for name, found in self._found.items() if name[:3] == table]

    def _resolve_objects(self, spellings: set[Name]) -> dict[Name, Name]:
        if not (stored_names := self._stored_names):
            return {name: name for name in spellings}
        stored = {}

        def resolve_siblings(siblings: list[Name]) -> None:
            try:
                matches = stored_names.resolve_siblings(siblings)
            except SqlError as error:
                self._spelling_errors |= dict.fromkeys(siblings, f"{_UNREAD}{error}")
                return
            for spelling, names in matches.items():
                if len(names) == 1:
                    stored[spelling] = names[0]
                elif names:
                    self._spelling_errors[spelling] = _describe_ambiguity(names)

        groups = map_reduce(sorted(spellings), lambda name: name[:-1]).values()
        in_parallel(resolve_siblings, groups, QUERIES_AT_ONCE)
        return stored

    def _match(self, spelling: Name, stored_object: Name | None) -> Found | None:
        error = self._spelling_errors.get(spelling[:3]) or self._errors.get(stored_object or ())
        if error or not stored_object:
            return Found(spelling, error=error) if error else None
        if len(spelling) < 4 or not self._stored_names or stored_object not in self._column_names:
            return self._found.get(stored_object + spelling[3:])
        columns = self._get_column_index(stored_object).find_names(spelling[3])
        names = [(*stored_object, column) for column in columns]
        if len(names) > 1:
            return Found(spelling, error=_describe_ambiguity(names))
        return self._found[names[0]] if names else None

    def _query(self, read: Callable[[Sequence[Name]], None], names: Sequence[Name]) -> None:
        """Sends one schema in each query, so that Snowflake can push the filter down."""
        groups = map_reduce(names, lambda name: name[:-1]).values()
        self._run_queries(read, groups, NAMES_PER_QUERY)

    def _query_tags(self, read: Callable[[Sequence[Name]], None], names: set[Name]) -> None:
        groups = map_reduce(sorted(names), lambda name: name[0]).values()
        self._run_queries(read, groups, OBJECTS_PER_TAG_QUERY)

    def _run_queries(
        self, read: Callable[[Sequence[Name]], None], groups: Iterable[list[Name]], size: int
    ) -> None:
        def narrow(part: Sequence[Name]) -> None:
            database = part[0][:1]
            if database in self._errors:
                self._errors |= dict.fromkeys(part, self._errors[database])
                return
            try:
                read(part)
                self._failures_in_a_row = 0
            except SqlError as error:
                is_general = not (error.is_about_the_object or error.is_about_size)
                is_down = is_general and self._failures_in_a_row >= FAILURES_UNTIL_DOWN
                if error.cause is Cause.SHARE_WITHDRAWN or error.is_missing(database):
                    self._errors |= dict.fromkeys([database, *part], f"{_UNREAD}{error}")
                elif len(part) == 1 or is_down:
                    self._failures_in_a_row += is_general
                    self._errors |= dict.fromkeys(part, f"{_UNREAD}{error}")
                else:  # too many rows, or one object that has just gone
                    narrow(part[: len(part) // 2])
                    narrow(part[len(part) // 2 :])

        parts = [part for group in groups for part in chunked(group, size)]
        in_parallel(narrow, parts, QUERIES_AT_ONCE)

    def _select(
        self, view: str, columns: str, keys: Sequence[str], names: Sequence[Name]
    ) -> Iterable[tuple[Name, Row]]:
        """Filters on bare columns. Snowflake scans the whole database for a function of one."""
        database = names[0][0]
        conditions = (
            f"{key} {among({name[index] for name in names})}"
            for index, key in enumerate(keys[:2], 1)
        )
        try:
            rows = self._client.select(
                f"SELECT {', '.join(keys)}, {columns} "
                f"FROM {identifier(database)}.INFORMATION_SCHEMA.{view} "
                f"WHERE {' AND '.join(conditions)}"
            )
        except SqlError as error:
            if error.cause is not Cause.NO_DATABASE:
                raise
            rows = []
        return (((database, *(row[key.strip('"')] for key in keys)), row) for row in rows)

    def _schemas(self, names: Sequence[Name]) -> None:
        for name, row in self._select("SCHEMATA", "COMMENT, SCHEMA_OWNER", ["SCHEMA_NAME"], names):
            self._add(name, Kind.SCHEMA, row["SCHEMA_OWNER"], row)

    def _tables(self, names: Sequence[Name]) -> None:
        columns = "COMMENT, TABLE_OWNER, TABLE_TYPE, IS_ICEBERG, IS_DYNAMIC"
        for name, row in self._select("TABLES", columns, ["TABLE_SCHEMA", "TABLE_NAME"], names):
            self._add(name, _kind(row), row["TABLE_OWNER"], row)

    def _semantic_views(self, names: Sequence[Name]) -> None:
        keys = ['"SCHEMA"', '"NAME"']
        for name, row in self._select("SEMANTIC_VIEWS", 'COMMENT, "OWNER"', keys, names):
            self._add(name, Kind.SEMANTIC_VIEW, row["OWNER"], row)

    def _columns(self, names: Sequence[Name]) -> None:
        keys = ["TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME"]
        try:
            rows = self._select("COLUMNS", "COMMENT", keys, names)
        except SqlError as error:
            if len(names) > 1 or not error.is_about_size:
                raise
            keyword = "VIEW" if self._found[names[0]].kind.endswith("VIEW") else "TABLE"
            shown = self._client.select(f"SHOW COLUMNS IN {keyword} {identifier(*names[0])}")
            rows = (((*names[0], row["COLUMN_NAME"]), row) for row in shown)
        for name, row in rows:
            table = self._found[name[:3]]
            self._add(name, table.kind, table.owner, row)
            self._column_names.setdefault(table.name, []).append(name[3])

    def _semantic_view_tags(self, names: Sequence[Name]) -> None:
        """Snowflake does not say whether they count as table-like here."""
        try:
            self._tags(set(names), set(), names)
        except SqlError:
            self._tags(set(names), set(), names, Kind.SEMANTIC_VIEW)

    def _tags(
        self,
        own: set[Name],
        with_columns: set[Name],
        names: Sequence[Name],
        table_domain: Kind = Kind.TABLE,
    ) -> None:
        """LEVEL says where a tag was set, and so leaves out those that are only inherited."""
        selects = []
        for number, name in enumerate(names):
            domain = Kind.SCHEMA if len(name) == 2 else table_domain
            conditions = {}
            if name in own:
                above = {"ACCOUNT", "DATABASE", "SCHEMA"} - {domain}
                conditions["TAG_REFERENCES"] = f"LEVEL NOT {among(above)}"
            if name in with_columns:
                conditions["TAG_REFERENCES_ALL_COLUMNS"] = "LEVEL = 'COLUMN'"
            selects += [
                f"SELECT '{number}' AS N, COLUMN_NAME, TAG_DATABASE, TAG_SCHEMA, TAG_NAME, "
                f"TAG_VALUE, APPLY_METHOD FROM {format_tag_source(function, name, domain)} "
                f"WHERE {condition}"
                for function, condition in conditions.items()
            ]
        assignments: dict[tuple[Name, str], list[Row]] = {}
        for row in self._client.select(" UNION ALL ".join(selects)):
            name = names[int(row["N"])] + ((row["COLUMN_NAME"],) if row["COLUMN_NAME"] else ())
            assignments.setdefault((name, f"{TAG}:{get_tag_name(row)}"), []).append(row)
        for (name, tag), rows in assignments.items():
            if (found := self._found.get(name)) and (
                text := joined([r["TAG_VALUE"] for r in rows])
            ):
                found.fields[tag] = text
                if any(row["APPLY_METHOD"] not in _MANUAL_METHODS for row in rows):
                    found.automatic_fields |= {tag}

    def _add(self, name: Name, kind: Kind, owner: str, row: Row) -> None:
        fields = {COMMENT: row["COMMENT"]} if row["COMMENT"] else {}
        self._found[name] = Found(name, kind, fields, owner=owner)


def format_tag_source(function: str, name: Name, domain: str = Kind.TABLE) -> str:
    """Returns the FROM operand that lists an object's tags, or those of its columns."""
    arguments = f"{literal(identifier(*name))}, '{domain}'"
    return f"TABLE({identifier(name[0])}.INFORMATION_SCHEMA.{function}({arguments}))"


def get_tag_name(row: Row) -> str:
    return identifier(row["TAG_DATABASE"], row["TAG_SCHEMA"], row["TAG_NAME"])


def _describe_ambiguity(names: list[Name]) -> str:
    return (
        "Several names differ only in letter case, which the source does not keep: "
        f"{', '.join(identifier(*name) for name in names)}. Rename one, or exclude the object."
    )


def _kind(row: Row) -> Kind:
    if row["IS_DYNAMIC"] == "YES":
        return Kind.DYNAMIC_TABLE
    if row["IS_ICEBERG"] == "YES":
        return Kind.ICEBERG_TABLE
    return _BY_TABLE_TYPE.get(row["TABLE_TYPE"], Kind.TABLE)
