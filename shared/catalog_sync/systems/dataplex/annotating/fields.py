"""What an entry should hold, as fields: one for each tag, property and link."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from more_itertools import map_reduce

from catalog_sync.config.mappings import get_reset_value, value_of
from catalog_sync.model.annotations import Annotations, Notes, joined
from catalog_sync.model.resources import Harmless, Resource
from catalog_sync.systems.dataplex.settings import DataplexTargetSettings, FieldMapping, is_among

TAGS, PROPERTIES, LINKS = "tags", "properties", "link"
LINKED = "linked"
# A field of this kind is planned only while an aspect's search text is outdated. Its name is the
# kind of that aspect. It is never live, so it leaves the ledger in the next run.
REINDEX = "reindex"
ASPECT_BYTES = 120_000
_BETWEEN = "\x1f"


class Member(NamedTuple):
    kind: str
    path: str  # empty for the entry itself
    name: str

    @property
    def field(self) -> str:
        return f"{self.kind}:{self.path}{_BETWEEN}{self.name}"

    @classmethod
    def of(cls, field: str) -> Member:
        kind, _, rest = field.partition(":")
        path, _, name = rest.partition(_BETWEEN)
        return cls(kind, path, name)


class Wish(NamedTuple):
    kind: str
    name: str
    value: str
    origin: str
    chosen: bool = True  # false if `only_tags` or `only_terms` leaves it out


def aspect_wishes(settings: DataplexTargetSettings, notes: Notes) -> Iterator[Wish]:
    if TAGS in settings.sync:
        for its_id, name in _distinct(notes.tags).items():
            chosen = is_among(settings.only_tags, its_id, notes.tags[its_id])
            yield Wish(TAGS, name, "true", its_id, chosen)
    if PROPERTIES in settings.sync:
        for its_id, name in _distinct({k: p.name for k, p in notes.properties.items()}).items():
            if value := joined(notes.properties[its_id].values):
                yield Wish(PROPERTIES, name, value, its_id)
    for field, group in _group_mappings(settings, notes).items():
        if value := value_of(group, notes):
            yield Wish(PROPERTIES, field, value, field)


def get_reset_values(settings: DataplexTargetSettings, record: Annotations) -> dict[str, str]:
    """Returns the value that replaces each mapped field, such as a rating, once it is gone."""
    if not any(get_reset_value([mapping]) for mapping in settings.mappings):
        return {}
    return {
        Member(PROPERTIES, column and f"Schema.{column}", field).field: value
        for column, notes in by_column(record).items()
        for field, group in _group_mappings(settings, notes).items()
        if (value := get_reset_value(group))
    }


def _group_mappings(
    settings: DataplexTargetSettings, notes: Notes
) -> dict[str, list[FieldMapping]]:
    mappings = (mapping for mapping in settings.mappings if mapping.applies_to(notes))
    return map_reduce(mappings, lambda mapping: mapping.field)


def link_wishes(settings: DataplexTargetSettings, notes: Notes) -> Iterator[Wish]:
    """Named by the source's id, until the glossary's is known."""
    for its_id, name in notes.terms.items():
        yield Wish(LINKS, its_id, LINKED, its_id, is_among(settings.only_terms, its_id, name))


def by_column(record: Annotations) -> dict[str, Notes]:
    return {"": record.notes, **record.columns}


def fill(resource: Resource, wishes: Mapping[str, list[Wish]], columns: Iterable[str]) -> None:
    """Gives the resource its fields, under the entry's own spelling of each column."""
    spellings = map_reduce(columns, str.casefold)
    origins, spared, unknown = {}, set(), dict[str, str]()
    fields = dict(_iterate_reset_fields(resource, spellings))
    for column, wanted in wishes.items():
        fitting = spellings.get(column.casefold(), []) if column else [""]
        # Of two that differ only in letter case, each may have its own annotations.
        if column in fitting or (len(fitting) == 1 and fitting[0] not in wishes):
            path = column and f"Schema.{column if column in fitting else fitting[0]}"
        else:
            unknown |= _unplaced(column, fitting, wanted)
            continue
        for kind, group in map_reduce(wanted, lambda wish: wish.kind).items():
            members = {Member(kind, path, wish.name).field: wish for wish in group}
            data = {wish.name: wish.value for wish in group if wish.chosen}
            if len(json.dumps({kind: data}, ensure_ascii=False).encode()) > ASPECT_BYTES:
                why = (
                    f"The {kind} of '{column or 'the entry'}' are over the 120 KB that one aspect "
                    "takes, and are left as they are. Shorten them."
                )
                unknown |= dict.fromkeys(members, why)
                continue
            for field, wish in members.items():
                if wish.chosen:
                    fields[field], origins[field] = wish.value, f"{kind}:{path}:{wish.origin}"
                else:
                    spared.add(field)
    resource.fields, resource.origins = fields, origins
    resource.spared, resource.unknown = frozenset(spared), unknown


def _iterate_reset_fields(
    resource: Resource, spellings: Mapping[str, list[str]]
) -> Iterator[tuple[str, str]]:
    """Yields the reset value of each field that the job wrote, under the entry's column names."""
    for field, value in resource.reset_values.items():
        member = Member.of(field)
        column = member.path.removeprefix("Schema.")
        names = spellings.get(column.casefold(), []) if column else [""]
        if column not in names:
            if len(names) != 1:  # the column was dropped, or its name is ambiguous
                continue
            member = member._replace(path=f"Schema.{names[0]}")
        if member.field in resource.written_fields:
            yield member.field, value


def _unplaced(column: str, fitting: list[str], wanted: list[Wish]) -> dict[str, str]:
    if not fitting:
        return {column: Harmless(f"The entry has no column '{column}', so that is skipped.")}
    why = (
        f"'{column}' could be any of '{', '.join(fitting)}', and is left as it is. "
        "Have the source keep the letter case of columns."
    )
    if len(fitting) == 1:  # the source also has the exact spelling, which wins
        return {}
    return {Member(w.kind, f"Schema.{name}", w.name).field: why for w in wanted for name in fitting}


def _distinct(names: Mapping[str, str]) -> dict[str, str]:
    uses = Counter(names.values())
    return {key: f"{name} [{key}]" if uses[name] > 1 else name for key, name in names.items()}
