"""The `filter` of ListEntries."""

import operator
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from catalog_sandbox.google.conditions import Condition, parse_condition
from catalog_sandbox.google.contents import Contents
from catalog_sandbox.google.records import SYSTEM_TYPES, EntryRecord, GroupIndex, GroupRef
from catalog_sandbox.rpc import invalid

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def with_project_number(name: str, contents: Contents) -> str:
    """A resource name with its project as a number, so that both spellings compare equal."""
    match = re.fullmatch(r"projects/([^/*]+)(/.*)", name)
    if not match:
        raise invalid(f"'{name}' must start with projects/ and a whole project id or number.")
    project = SYSTEM_TYPES if match[1] == SYSTEM_TYPES.id else contents.projects.get(match[1])
    return f"projects/{project.number}{match[2]}" if project else name


def select(
    contents: Contents, group: GroupRef, index: GroupIndex, text: str
) -> tuple[Sequence[EntryRecord], Condition | None]:
    """The entries worth looking at, and the condition that they must meet."""
    if not text.strip():
        return index.entries, None
    prefix = f"projects/{group.project.number}/locations/{group.location}"
    prefix += f"/entryGroups/{group.id}/entries/"
    readers: dict[str, Callable[[EntryRecord], str]] = {
        "entry_source.display_name": lambda entry: entry.display_name,
        "entry_type": lambda entry: entry.type.name("entryTypes"),
        "parent_entry": lambda entry: entry.parent_id and prefix + entry.parent_id,
    }
    fields: set[str] = set()
    parents_asked_for: dict[Condition, str] = {}
    name_bounds: list[str | None] = []  # None for any other comparison

    def compare(field: str, sign: str, value: str) -> Condition:
        if field not in readers or sign == ":":
            raise invalid(f"Invalid filter: '{field}{sign}' is not supported.")
        fields.add(field)
        is_bound = field == "entry_source.display_name" and sign in _ORDERINGS
        name_bounds.append(value if is_bound else None)
        if field != "entry_source.display_name":
            value = with_project_number(value, contents)
        comparison = _comparison(readers[field], sign, value)
        if field == "parent_entry" and sign == "=" and "*" not in value:
            parents_asked_for[comparison] = value.removeprefix(prefix)
        return comparison

    condition = parse_condition(text, compare)
    if "parent_entry" in fields and len(fields) > 1:
        raise invalid("Invalid filter: parent_entry cannot be used with other fields.")
    if condition in parents_asked_for:  # or listing every dataset would scan the group each time
        return index.children.get(parents_asked_for[condition], ()), condition
    if None not in name_bounds:  # and so would listing every range of names
        return _in_spans(index, _spans(index, [*map(str, name_bounds)], condition)), condition
    return index.entries, condition


def _spans(
    index: GroupIndex, bounds: list[str], condition: Condition
) -> tuple[tuple[int, int], ...]:
    """Of `by_display_name`. Between two bounds, all entries compare alike."""
    entries, name = index.by_display_name, operator.attrgetter("display_name")
    edges = {find(entries, x, key=name) for x in bounds for find in (bisect_left, bisect_right)}
    spans = pairwise(sorted({0, *edges, len(entries)}))
    return tuple((start, end) for start, end in spans if condition(entries[start]))


@lru_cache(maxsize=32)
def _in_spans(index: GroupIndex, spans: tuple[tuple[int, int], ...]) -> list[EntryRecord]:
    chosen = (entry for start, end in spans for entry in index.by_display_name[start:end])
    return sorted(chosen, key=lambda entry: entry.id)


def _comparison(read: Callable[[EntryRecord], str], sign: str, value: str) -> Condition:
    if ordering := _ORDERINGS.get(sign):
        return lambda entry: ordering(read(entry), value)
    pattern = re.compile(".*".join(map(re.escape, value.split("*"))), re.DOTALL)
    return lambda entry: bool(pattern.fullmatch(read(entry))) == (sign == "=")
