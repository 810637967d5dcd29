"""Writes an estate as a scenario section, which loads again as the same estate."""

from typing import Any

from catalog_sandbox.snowflake.estate import Assignment, Estate, Object, Tag, Tags
from catalog_sandbox.snowflake.section import tag_key


def snapshot(estate: Estate) -> dict[str, Any]:
    return {
        "tags": {tag_key(name): _tag(tag) for name, tag in estate.tags.items()},
        "objects": [
            _object(each)
            for each in estate.objects.values()
            if not each.is_implied or each.tags or each.comment is not None
        ],
    }


def _tag(tag: Tag) -> dict[str, Any]:
    content = {
        "allowed_values": list(tag.allowed_values),
        "masking_policy": tag.masking_policy,
        "policies": list(tag.policies),
        "propagate": tag.propagate,
        "comment": tag.comment,
        "deny": sorted(tag.deny),
    }
    return {key: value for key, value in content.items() if value}


def _object(each: Object) -> dict[str, Any]:
    return {
        "name": list(each.name),
        "kind": each.kind,
        "comment": each.comment,
        "tags": _assignments(each.tags),
        "columns": [
            {"name": column.name, "comment": column.comment, "tags": _assignments(column.tags)}
            for column in each.columns.values()
        ],
        **({"deny": sorted(each.deny)} if each.deny else {}),
        **({"mode": each.mode} if each.mode != "standard" else {}),
    }


def _assignments(tags: Tags) -> dict[str, Any]:
    return {tag_key(name): _assignment(assignment) for name, assignment in tags.items()}


def _assignment(assignment: Assignment) -> Any:
    values, method = assignment
    value = values[0] if len(values) == 1 else list(values)
    return value if method == "MANUAL" else {"value": value, "method": method or "NULL"}
