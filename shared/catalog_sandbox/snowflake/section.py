"""Reads the `snowflake` section of a scenario."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from catalog_sandbox.shapes import Shape, unknown
from catalog_sandbox.snowflake.estate import (
    MAX_TAG_VALUE,
    Assignment,
    Column,
    DatabaseMode,
    Estate,
    Kind,
    Name,
    Object,
    PolicyKind,
    Tag,
    Tags,
    quoted,
)
from catalog_sandbox.wire import ScenarioError

_PART = r'("(?:[^"]|"")+"|[^."]+)'
_TAG_KEY = re.compile(rf"{_PART}\.{_PART}\.{_PART}")
_NAME_PARTS = {"database": 1, "schema": 2}
_WITHOUT_COLUMNS = ("database", "schema", "semantic-view")


class _Applied(Shape):
    value: str | list[str]
    method: Literal["MANUAL", "PROPAGATED", "CLASSIFIED", "NONE", "NULL"] = "MANUAL"


_Tags = Mapping[str, str | list[str] | _Applied]


class _Tag(Shape):
    allowed_values: list[str] = []
    masking_policy: bool = False
    policies: tuple[PolicyKind, ...] = ()
    propagate: bool = False
    comment: str | None = None
    deny: frozenset[Literal["see", "apply", "read_policies", "see_policies"]] = frozenset()


class _Column(Shape):
    name: str = Field(min_length=1)
    comment: str | None = None
    tags: _Tags = {}


class _Described(Shape):
    kind: Kind = "table"
    comment: str | None = None
    tags: _Tags = {}
    deny: frozenset[Literal["see", "tag", "comment"]] = frozenset()


class _Object(_Described):
    name: list[str]
    columns: list[_Column] = []
    mode: DatabaseMode = "standard"


class _Generated(_Described):
    within: tuple[str, str]
    tables: NonNegativeInt
    columns: NonNegativeInt = 0
    prefix: str = "T"
    column_prefix: str = "C"
    column_comment: str | None = None
    column_tags: _Tags = {}


class Section(Shape):
    tags: Mapping[str, _Tag] = {}
    objects: list[_Object] = []
    generate: list[_Generated] = []
    switches: Mapping[str, Any] = {}

    def estate(self) -> Estate:
        """A new estate each time. What `objects` lists takes the place of what is generated."""
        estate = Estate()
        for key, tag in self.tags.items():
            name = _tag_name(key, "snowflake.tags")
            allowed = list(tag.allowed_values)
            estate.tags[name] = Tag(
                name,
                allowed,
                tag.masking_policy,
                tag.comment,
                tag.deny,
                tag.policies,
                tag.propagate,
            )
        for index, group in enumerate(self.generate):
            generated = _generated(group, estate, f"snowflake.generate.{index}")
            estate.objects.update((each.name, each) for each in generated)
        listed: set[Name] = set()
        for index, item in enumerate(self.objects):
            place = f"snowflake.objects.{index}"
            each = _listed(item, estate, place)
            if each.name in listed:
                raise ScenarioError(f"{place}: {list(each.name)} is listed twice; remove one")
            listed.add(each.name)
            estate.objects[each.name] = each
        for name in [*estate.tags, *estate.objects]:
            estate.imply_parents(name)
        return estate


def tag_key(name: Name) -> str:
    """A tag's name as a section spells it: as stored, with quotes only where it is ambiguous."""
    return ".".join(quoted(part) if "." in part or '"' in part else part for part in name)


def _tag_name(key: str, place: str) -> Name:
    if not (match := _TAG_KEY.fullmatch(key)):
        raise ScenarioError(f"{place}: write the tag '{key}' as DATABASE.SCHEMA.TAG")
    return tuple(
        part[1:-1].replace('""', '"') if part[0] == '"' else part for part in match.groups()
    )


def _check_shape(kind: Kind, name_parts: int, has_columns: bool, place: str) -> None:
    if name_parts != (wanted := _NAME_PARTS.get(kind, 3)):
        raise ScenarioError(f"{place}: the name of a {kind} has {wanted} parts, not {name_parts}")
    if has_columns and kind in _WITHOUT_COLUMNS:
        raise ScenarioError(f"{place}: a {kind} has no columns; remove them")


def _listed(item: _Object, estate: Estate, place: str) -> Object:
    _check_shape(item.kind, len(item.name), bool(item.columns), place)
    if item.mode != "standard" and item.kind != "database":
        raise ScenarioError(f"{place}: only a database has a `mode`; remove it")
    columns: dict[str, Column] = {}
    for index, column in enumerate(item.columns):
        if column.name in columns:
            raise ScenarioError(f"{place}: the column '{column.name}' is listed twice; remove one")
        tags = _assignments(column.tags, estate, f"{place}.columns.{index}.tags")
        columns[column.name] = Column(column.name, column.comment, tags)
    tags = _assignments(item.tags, estate, f"{place}.tags")
    return Object(
        tuple(item.name), item.kind, item.comment, tags, columns, item.deny, mode=item.mode
    )


def _generated(group: _Generated, estate: Estate, place: str) -> Iterator[Object]:
    _check_shape(group.kind, 3, group.columns > 0, place)
    tags = _assignments(group.tags, estate, f"{place}.tags")
    column_tags = _assignments(group.column_tags, estate, f"{place}.column_tags")
    names = [f"{group.column_prefix}{number}" for number in range(group.columns)]
    for number in range(group.tables):
        columns = {name: Column(name, group.column_comment, dict(column_tags)) for name in names}
        name = (*group.within, f"{group.prefix}{number}")
        yield Object(name, group.kind, group.comment, dict(tags), columns, group.deny)


def _assignments(given: _Tags, estate: Estate, place: str) -> Tags:
    """Allowed values are not checked: dropping one leaves the assignments that have it."""
    tags = {}
    for key, content in given.items():
        name = _tag_name(key, place)
        if name not in estate.tags:
            raise ScenarioError(f"{place}: {unknown('tag', key, map(tag_key, estate.tags))}")
        value, method = (
            (content.value, content.method)
            if isinstance(content, _Applied)
            else (content, "MANUAL")
        )
        values = (value,) if isinstance(value, str) else tuple(value)
        if not values or max(map(len, values)) > MAX_TAG_VALUE:
            raise ScenarioError(
                f"{place}.{key}: give a value of {MAX_TAG_VALUE} characters at most"
            )
        tags[name] = Assignment(values, None if method == "NULL" else method)
    return tags
