"""What makes an aspect type's template valid, and what data fits one."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from catalog_sandbox.rpc import invalid, unimplemented

_FIELD_NAME = re.compile(r"[a-z][a-z0-9_]{0,62}")
_ZULU_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z")
_MOST_ENUM_VALUES = 1024


def _is_zulu_time(value: Any) -> bool:
    try:
        return bool(_ZULU_TIME.fullmatch(value) and datetime.fromisoformat(value))
    except TypeError, ValueError:
        return False


_PRIMITIVES: dict[str, Callable[[Any], bool]] = {
    "string": lambda value: isinstance(value, str),
    "int": lambda value: type(value) in (int, float) and value == int(value),
    "double": lambda value: type(value) in (int, float),
    "bool": lambda value: isinstance(value, bool),
    "datetime": _is_zulu_time,
}
# The template field that defines each complex type, and that no other type may have.
_DEFINITIONS = {
    "record": "record_fields",
    "enum": "enum_values",
    "array": "array_items",
    "map": "map_items",
}


def check_template(template: Any) -> None:
    if template.type_ != "record":
        raise invalid("metadata_template is required, and its type must be record.")
    _check_definition(template, "metadata_template")


def _check_definition(template: Any, place: str) -> None:
    kind = template.type_
    if template.type_id or template.type_ref:
        raise unimplemented("`type_id` and `type_ref` in templates")
    if not template.name:
        raise invalid(f"{place}: a name is required.")
    if kind not in _PRIMITIVES and kind not in _DEFINITIONS:
        raise invalid(f"{place}: unknown type '{kind}'.")
    given = {field.name for field, _ in template.ListFields()}
    for owner, definition in _DEFINITIONS.items():
        if (definition in given) != (kind == owner):
            raise invalid(f"{place}: {definition} is required for a {owner}, and only for one.")
    _check_members(template.record_fields, place)
    _check_members(template.enum_values, place)
    if len(template.enum_values) > _MOST_ENUM_VALUES:
        raise invalid(f"{place}: an enum takes at most {_MOST_ENUM_VALUES} values.")
    for field in template.record_fields:
        if not _FIELD_NAME.fullmatch(field.name):
            raise invalid(f"{place}: the name '{field.name}' must match {_FIELD_NAME.pattern}.")
        _check_definition(field, f"{place}.{field.name}")
    if items := _items(template):
        if items.type_ not in (*_PRIMITIVES, "record"):
            raise invalid(f"{place}: items must be of a primitive type, or records.")
        _check_definition(items, f"{place}[]")


def _check_members(members: Sequence[Any], place: str) -> None:
    indexes = {member.index for member in members if member.index > 0}
    names = {member.name for member in members if member.name}
    if not len(members) == len(indexes) == len(names):
        raise invalid(f"{place}: each member needs a name and a positive index of its own.")


def _items(template: Any) -> Any:
    return {"array": template.array_items, "map": template.map_items}.get(template.type_)


def check_template_edit(old: Any, new: Any, place: str = "metadata_template") -> None:
    """Stored aspects must still fit, so a template may only gain optional fields and values."""
    if old.type_ != new.type_ or new.constraints.required > old.constraints.required:
        raise invalid(f"{place}: a field cannot change its type or become required.")
    if not _identities(old) <= _identities(new):
        raise invalid(f"{place}: members cannot be removed, renamed or given another index.")
    earlier = {field.name: field for field in old.record_fields}
    for field in new.record_fields:
        if field.name in earlier:
            check_template_edit(earlier[field.name], field, f"{place}.{field.name}")
        elif field.constraints.required:
            raise invalid(f"{place}.{field.name}: a new field must be optional.")
    if items := _items(old):
        check_template_edit(items, _items(new), f"{place}[]")


def _identities(template: Any) -> set[tuple[int, str]]:
    return {(each.index, each.name) for each in (*template.record_fields, *template.enum_values)}


def check_data(template: Any, value: Any, place: str) -> None:
    match template.type_, value:
        case "record", dict():
            _check_record(template, value, place)
        case "map", dict():
            for key, item in value.items():
                check_data(template.map_items, item, f"{place}[{key}]")
        case "array", list():
            for position, item in enumerate(value):
                check_data(template.array_items, item, f"{place}[{position}]")
        case "enum", str() if any(value == option.name for option in template.enum_values):
            pass
        case kind, _ if kind not in _PRIMITIVES or not _PRIMITIVES[kind](value):
            raise invalid(f"{place}: the value is not a valid {kind}.")


def _check_record(template: Any, record: dict[str, Any], place: str) -> None:
    fields = {field.name: field for field in template.record_fields}
    if strangers := record.keys() - fields.keys():
        raise invalid(f"{place}: unknown property '{min(strangers)}'.")
    for name, field in fields.items():
        if name in record:
            check_data(field, record[name], f"{place}.{name}")
        elif field.constraints.required:
            raise invalid(f"{place}: the required field '{name}' is missing.")
