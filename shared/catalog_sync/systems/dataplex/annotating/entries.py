"""The live side of entries: our aspects and links, beside what is wanted in the entry's terms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from catalog_sync.errors import DeniedError, NotFoundError, QuotaError, ServiceError
from catalog_sync.model.annotations import Annotations
from catalog_sync.model.resources import Fields, Key, Live, Owner, Resource
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.annotating import fields, twins
from catalog_sync.systems.dataplex.annotating.aspect_data import (
    ForeignFields,
    Slot,
    get_foreign_fields,
    is_search_text_outdated,
)
from catalog_sync.systems.dataplex.annotating.fields import LINKED, REINDEX, Member, Wish
from catalog_sync.systems.dataplex.annotating.glossary import Glossary, key_of
from catalog_sync.systems.dataplex.annotating.links import Links
from catalog_sync.systems.dataplex.annotating.locator import Locator
from catalog_sync.systems.dataplex.annotating.site import CALLS_AT_ONCE, Site
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.layout import EntryName

LINKS_SUFFIX = ">(terms)>"  # no name ends so


class Wanted(NamedTuple):
    record: Annotations
    wishes: dict[str, list[Wish]]  # by column

    def __bool__(self) -> bool:
        return any(wish.chosen for group in self.wishes.values() for wish in group)


@dataclass(slots=True)
class _Object:
    keys: set[Key] = field(default_factory=set)
    record: Annotations | None = None
    is_annotated: bool = False
    remembered: str = ""
    entry: EntryName | None = None
    columns: list[str] = field(default_factory=list)  # none if the entry shows no schema
    aspects: Fields = field(default_factory=dict)
    unindexed: set[Slot] = field(default_factory=set)  # aspects with an outdated search text
    links: Fields = field(default_factory=dict)
    native: set[str] = field(default_factory=set)
    error: str = ""


class Entries:
    def __init__(self, site: Site, glossary: Glossary, links: Links) -> None:
        self._site = site
        self._glossary = glossary
        self._links = links
        self._locator = Locator(site)
        self.types: dict[str, str] = {}  # each entry's, which an import must name
        self.foreign_fields: dict[str, ForeignFields] = {}  # by entry, as last read

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        objects: defaultdict[Key, _Object] = defaultdict(_Object)
        for resource in wanted:
            found = objects[_object_key(resource.key)]
            found.keys.add(resource.key)
            found.record = resource.detail.record
            found.is_annotated |= bool(resource.detail)
        for key, entry in known.items():
            if entry:
                objects[_object_key(key)].keys.add(key)
                objects[_object_key(key)].remembered = entry
        in_parallel(self._find, objects.values(), CALLS_AT_ONCE)
        if "terms" in self._site.settings.sync:
            self._links.record_locations(found.entry for found in objects.values() if found.entry)
        self._refuse_twins(objects)
        self._read_links(
            [o for key, o in objects.items() if o.entry and key + LINKS_SUFFIX in o.keys]
        )

        terms = self._glossary.paths() if any(r.key.endswith(LINKS_SUFFIX) for r in wanted) else {}
        for resource in wanted:
            _fit(resource, objects[_object_key(resource.key)], terms)
        return {
            key: Live("", Owner.UNREAD, {}, found.error)
            if found.error
            else Live(str(found.entry), Owner.HOST, found.aspects if key == name else found.links)
            for name, found in objects.items()
            for key in found.keys
            if found.entry or found.error
        }

    def holds(self, name: str, values: Mapping[str, str | None]) -> bool:
        """Whether the entry's aspects have these values now."""
        found = _Object(remembered=name)
        self._find(found)
        current = found.aspects | {
            field: value
            for field, value in values.items()
            if value and (member := Member.of(field)).kind == REINDEX
            if Slot(member.name, member.path) not in found.unindexed
        }
        return bool(found.entry) and all(current.get(f) == v for f, v in values.items())

    def _find(self, found: _Object) -> None:
        names = (
            self._locator.candidates(found.record, found.remembered)
            if found.record
            else [found.remembered]
        )
        tried = set()
        try:
            for name in names:
                entry = EntryName.parse(name)
                entry = entry._replace(project=self._site.neighbours.project_id(entry.project))
                if entry not in tried and self._load(found, entry):
                    return
                tried.add(entry)
        except QuotaError:
            raise
        except (ServiceError, ValueError) as error:
            found.error = f"Not read in Dataplex, and left as it is: {error}"

    def _load(self, found: _Object, entry: EntryName) -> bool:
        site = self._site
        aspect_types = {kind: site.aspect_type(kind) for kind in (fields.TAGS, fields.PROPERTIES)}
        try:
            aspects = Aspects(site.google, str(entry), {*aspect_types.values()})
        except NotFoundError:
            return False
        except DeniedError:
            if self._locator.is_missing(entry):
                return False
            raise
        found.entry, found.columns = entry, [column.name for column in aspects.columns() or ()]
        respell_path = _build_path_speller(found.columns)
        data_by_slot = {
            Slot(kind, respell_path(path)): data
            for kind, aspect_type in aspect_types.items()
            for path, data in aspects.of_type(aspect_type, site.number).items()
            if isinstance(data.get(kind, {}), dict)  # someone else's type may have another shape
        }
        self._store_aspects(found, data_by_slot)
        if site.google.connection.bucket:
            self.types[str(entry)] = aspects.entry.entry_type
        return True

    def _store_aspects(self, found: _Object, data_by_slot: Mapping[Slot, dict[str, Any]]) -> None:
        foreign_fields, unsearchable_kinds = {}, self._site.unsearchable_kinds
        for slot, data in data_by_slot.items():
            for name, value in data.get(slot.kind, {}).items():
                found.aspects[Member(*slot, name).field] = str(value)
            if is_search_text_outdated(slot.kind, data) and slot.kind not in unsearchable_kinds:
                found.unindexed.add(slot)
            if added_fields := get_foreign_fields(slot.kind, data):
                foreign_fields[slot] = added_fields
        if foreign_fields:
            self.foreign_fields[str(found.entry)] = foreign_fields
        else:
            self.foreign_fields.pop(str(found.entry), None)

    def _refuse_twins(self, objects: Mapping[Key, _Object]) -> None:
        entries = {key: str(found.entry) for key, found in objects.items() if found.entry}
        wanting = [key for key in entries if objects[key].is_annotated]
        wanting.sort(key=lambda key: (not objects[key].remembered, key))
        holders = twins.holders(self._site, entries, wanting)
        for key, entry in entries.items():
            if (holder := holders.get(entry, key)) == key:
                continue
            if objects[key].is_annotated:
                objects[
                    key
                ].error = (
                    f"Skipped, since '{holder}' stands for the same entry. Exclude one of them."
                )
            else:  # the holder decides what stays
                objects[key].entry = None

    def _read_links(self, linked: list[_Object]) -> None:
        for group, entries in Counter(o.entry.group_name for o in linked if o.entry).items():
            self._links.expect(group, entries)

        def read(found: _Object) -> None:
            assert found.entry
            try:
                ours, native = self._links.of(found.entry)
                found.links = _respelled(dict.fromkeys(ours, LINKED), found.columns)
                found.native = {*_respelled(dict.fromkeys(native, LINKED), found.columns)}
            except QuotaError:
                raise
            except ServiceError as error:
                found.error = f"Its links were not read, so it is left as it is: {error}"

        in_parallel(read, linked, CALLS_AT_ONCE)


def _object_key(key: Key) -> Key:
    return key.removesuffix(LINKS_SUFFIX)


def _fit(resource: Resource, found: _Object, terms: Mapping[Key, str]) -> None:
    wishes: Mapping[str, list[Wish]] = resource.detail.wishes
    if resource.key.endswith(LINKS_SUFFIX):
        # A term without an id is reported where the glossary is written.
        wishes = {
            column: [
                wish._replace(name=terms[key_of(wish.name)].rpartition("/")[2])
                for wish in group
                if key_of(wish.name) in terms
            ]
            for column, group in wishes.items()
        }
    fields.fill(resource, wishes, found.columns)
    # A schema that does not show is not one whose columns were dropped.
    if not found.columns and wishes.keys() - {""}:
        live = found.links if resource.key.endswith(LINKS_SUFFIX) else found.aspects
        resource.unknown = {**resource.unknown, **{f: "" for f in live if Member.of(f).path}}
    for made_natively in found.native - found.links.keys():
        resource.fields.pop(made_natively, None)
    if found.unindexed:
        for kind, path in found.unindexed & {Member.of(name)[:2] for name in resource.fields}:
            resource.fields[Member(REINDEX, path, kind).field] = "up to date"


def _respelled(live: Fields, columns: list[str]) -> Fields:
    respell_path = _build_path_speller(columns)
    members = ((Member.of(name), value) for name, value in live.items())
    return {m._replace(path=respell_path(m.path)).field: value for m, value in members}


def _build_path_speller(columns: list[str]) -> Callable[[str], str]:
    """Dataplex may return a path in another letter case. The result restores the schema's case."""

    @cache  # most entries have no column aspects or links, and never need the table
    def get_spellings() -> dict[str, str]:
        paths = [f"Schema.{column}" for column in columns]
        return {path.casefold(): path for path in paths} | {path: path for path in paths}

    return lambda path: (
        path and (get_spellings().get(path) or get_spellings().get(path.casefold(), path))
    )
