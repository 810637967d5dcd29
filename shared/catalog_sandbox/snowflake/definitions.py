"""Runs the statements that change tags and comments. Each is all or nothing."""

from collections.abc import Mapping
from typing import NamedTuple

from catalog_sandbox.snowflake import identity
from catalog_sandbox.snowflake.errors import (
    SqlError,
    compilation_error,
    forbidden,
    invalid_identifier,
    missing,
    secondary_database,
    shared_database,
)
from catalog_sandbox.snowflake.estate import (
    MAX_TAG_VALUE,
    Assignment,
    Column,
    Kind,
    Name,
    Object,
    Tag,
    Tags,
    shown,
)
from catalog_sandbox.snowflake.session import Session
from catalog_sandbox.snowflake.sql.nodes import (
    AlterTag,
    ChangeComments,
    ChangeTags,
    CreateTag,
    Definition,
    Target,
)

_MAX_PAIRS = 100
_MAX_TAGS = 50
_MAX_ALLOWED_VALUES = 5_000
_NAME_PARTS = {"DATABASE": 1, "SCHEMA": 2}


class _Keywords(NamedTuple):
    """What a statement must call an object. COLUMN stands for COMMENT ON COLUMN."""

    tags: str
    comment: str
    column_comments: tuple[str, ...] = ()


_TABLE = _Keywords("TABLE", "TABLE", ("TABLE", "COLUMN"))
_KEYWORDS: Mapping[Kind, _Keywords] = {
    "database": _Keywords("DATABASE", "DATABASE"),
    "schema": _Keywords("SCHEMA", "SCHEMA"),
    "table": _TABLE,
    "external-table": _TABLE,
    "event-table": _TABLE,
    "dynamic-table": _Keywords(
        "DYNAMIC TABLE", "DYNAMIC TABLE", ("DYNAMIC TABLE", "TABLE", "COLUMN")
    ),
    "iceberg-table": _Keywords("ICEBERG TABLE", "ICEBERG TABLE", ("ICEBERG TABLE",)),
    "view": _Keywords("VIEW", "VIEW", ("VIEW",)),
    "materialized-view": _Keywords("VIEW", "MATERIALIZED VIEW", ("VIEW", "MATERIALIZED VIEW")),
    "semantic-view": _Keywords("SEMANTIC VIEW", "SEMANTIC VIEW"),
}


def run_definition(session: Session, command: Definition) -> None:
    if session.switches.ddl_needs_warehouse:
        session.use_warehouse()
    match command:
        case ChangeTags() if found := _find(session, command.target):
            _change_tags(session, found, command)
        case ChangeComments() if found := _find(session, command.target):
            _change_comments(session, found, command)
        case CreateTag():
            _create_tag(session, command)
        case AlterTag():
            _alter_tag(session, command)


def _noun(keyword: str) -> str:
    return "Table" if keyword in ("COLUMN", "ICEBERG TABLE") else keyword.capitalize()


def _find(session: Session, target: Target) -> Object | None:
    name = session.qualify(target.name, _NAME_PARTS.get(target.keyword, 3))
    return session.find(name) if target.if_exists else session.get(name, _noun(target.keyword))


def _check_access(
    session: Session, found: Object, target: Target, keywords: tuple[str, ...], is_permitted: bool
) -> None:
    if target.keyword not in keywords:
        raise _wrong_kind(found, "TABLE" if target.keyword == "COLUMN" else target.keyword)
    database = session.estate.objects[found.name[:1]]
    if database.mode == "secondary":
        raise secondary_database(found.name[0])
    is_imported = database.mode == "imported"
    if is_imported and session.switches.imported_database_error == "shared_database":
        raise shared_database(found.name[0])
    if is_imported or not is_permitted:
        raise forbidden(_noun(target.keyword), found.name[-1])


def _wrong_kind(found: Object, keyword: str) -> SqlError:
    if found.kind == "iceberg-table" and keyword == "TABLE":
        return compilation_error(
            f"The table {found.name[-1]} is an Iceberg table. "
            "Iceberg tables should use ALTER ICEBERG TABLE commands."
        )
    actual, wanted = found.kind.upper().replace("-", "_"), keyword.replace(" ", "_")
    return compilation_error(f"Object found is of type '{actual}', not specified type '{wanted}'.")


def _column(session: Session, found: Object, written: str) -> Column:
    name = session.fold(written)
    if name not in found.columns:
        raise invalid_identifier(shown(name))
    return found.columns[name]


def _change_tags(session: Session, found: Object, command: ChangeTags) -> None:
    keywords = (_KEYWORDS[found.kind].tags,)
    _check_access(session, found, command.target, keywords, session.privileges.can_tag(found))
    if len(command.changes) > _MAX_PAIRS:
        raise compilation_error(
            f"Number of tag associations in the statement exceeds the limit of {_MAX_PAIRS}."
        )
    tags = {name: _applicable_tag(session, name) for name in _named_tags(command)}
    if len(found.name) < 3 and session.switches.policy_tag_on_schema_needs_apply:
        set_tags = [tags[name] for _, name, value in command.changes if value is not None]
        _check_policy_privileges(session, set_tags)
    drafts: dict[str | None, Tags] = {}
    for written, tag_name, value in command.changes:
        holder = found if written is None else _column(session, found, written)
        column = holder.name if isinstance(holder, Column) else None
        if column not in drafts:
            drafts[column] = dict(holder.tags)
        tag = tags[tag_name]
        if value is None:
            drafts[column].pop(tag.name, None)
        else:
            drafts[column][tag.name] = Assignment((_checked_value(tag, value),))
    if any(value is not None for _, _, value in command.changes):
        _check_quotas(session, found, drafts)
    for column, draft in drafts.items():
        (found if column is None else found.columns[column]).tags = draft


def _check_policy_privileges(session: Session, tags: list[Tag]) -> None:
    """A masking or row access tag on a schema or database needs that policy kind's APPLY."""
    kinds = {kind for tag in tags for kind in tag.policy_kinds}
    if not all(
        map(session.privileges.can_apply_policy, kinds & {"MASKING_POLICY", "ROW_ACCESS_POLICY"})
    ):
        raise forbidden("account", identity.ACCOUNT_LOCATOR)


def _named_tags(command: ChangeTags) -> list[Name]:
    return list(dict.fromkeys(name for _, name, _ in command.changes))


def _applicable_tag(session: Session, written: Name) -> Tag:
    tag = session.get_tag(written)
    if "apply" in tag.deny:
        raise forbidden("tag", tag.name[-1])
    return tag


def _checked_value(tag: Tag, value: str) -> str:
    if len(value) > MAX_TAG_VALUE:
        raise compilation_error(
            f"Tag value exceeds maximum length limit of {MAX_TAG_VALUE} characters."
        )
    if tag.allowed_values and value not in tag.allowed_values:
        raise SqlError(
            f"Value '{value}' is not allowed by the specified allowed_values "
            f"for tag '{tag.name[-1]}'."
        )
    return value


def _check_quotas(session: Session, found: Object, drafts: Mapping[str | None, Tags]) -> None:
    def check(count: int, limit: int, holder: str) -> None:
        if count > limit:
            raise compilation_error(f"Number of tags on {holder} exceeds the limit of {limit}.")

    if None in drafts:
        check(len(drafts[None]), _MAX_TAGS, f"'{found.name[-1]}'")
        return
    for column, draft in drafts.items():
        check(len(draft), session.switches.max_tags_per_column, f"the column '{column}'")
    on_columns = {
        tag for name, column in found.columns.items() for tag in drafts.get(name, column.tags)
    }
    check(len(on_columns), _MAX_TAGS, f"the columns of '{found.name[-1]}'")


def _change_comments(session: Session, found: Object, command: ChangeComments) -> None:
    keywords = _KEYWORDS[found.kind]
    is_on_columns = command.changes[0][0] is not None
    accepted = keywords.column_comments if is_on_columns else (keywords.comment,)
    _check_access(session, found, command.target, accepted, session.privileges.is_owner(found))
    is_external_table = found.kind == "external-table" and not is_on_columns
    if is_external_table and not session.switches.external_table_comments:
        raise _wrong_kind(found, command.target.keyword)
    if is_on_columns and not _takes_column_comments(session, found.kind):
        kind = found.kind.replace("-", " ")
        raise SqlError(f"Unsupported feature 'altering a column comment of this {kind}'.")
    limit = session.switches.max_comment_length
    changes: list[tuple[Object | Column, str | None]] = []
    for written, comment in command.changes:
        if comment and limit is not None and len(comment) > limit:
            raise compilation_error(f"Comment exceeds maximum length limit of {limit} characters.")
        changes.append((found if written is None else _column(session, found, written), comment))
    for holder, comment in changes:
        holder.comment = comment


def _takes_column_comments(session: Session, kind: Kind) -> bool:
    if kind in ("view", "materialized-view"):
        return session.switches.view_column_comments == "accepted"
    return session.switches.external_column_comments or kind not in (
        "external-table",
        "event-table",
    )


def _create_tag(session: Session, command: CreateTag) -> None:
    name = session.qualify(command.name, 3)
    schema = session.get(name[:2], "Schema")
    if "tag" in schema.deny or session.switches.tag_administration_denied:
        raise forbidden("schema", name[1])
    if name not in session.estate.tags:
        allowed = _checked_allowed_values(command.allowed_values)
        session.estate.tags[name] = Tag(name, allowed, comment=command.comment)
    elif not command.if_not_exists:
        raise compilation_error(f"Object '{shown(*name)}' already exists.", "002002", "42710")


def _alter_tag(session: Session, command: AlterTag) -> None:
    name = session.qualify(command.name, 3)
    if (tag := session.find_tag(name)) is None:
        if command.if_exists:
            return
        raise missing("Tag", shown(*name))
    if "apply" in tag.deny or session.switches.tag_administration_denied:
        raise forbidden("tag", name[-1])
    if command.action == "ADD":
        tag.allowed_values = _checked_allowed_values(tag.allowed_values + command.allowed_values)
    else:
        dropped = set(command.allowed_values)
        tag.allowed_values = [value for value in tag.allowed_values if value not in dropped]


def _checked_allowed_values(values: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(values))
    if len(distinct) > _MAX_ALLOWED_VALUES or any(len(each) > MAX_TAG_VALUE for each in distinct):
        raise compilation_error(
            f"A tag allows at most {_MAX_ALLOWED_VALUES} values of {MAX_TAG_VALUE} characters."
        )
    return distinct
