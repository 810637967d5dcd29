"""The objects of one batch, as resources: what is wanted of each, and what was last written."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from catalog_sync.engine.context import Run
from catalog_sync.engine.ledger import Page
from catalog_sync.engine.rules import Hold, OutOfScope
from catalog_sync.model.items import Absence, Item, Ref
from catalog_sync.model.names import Name, join
from catalog_sync.model.resources import Entry, Key, Resource

# Stands for what the target needs whatever the source holds.
FOUNDATION = Item(Ref((), (), (), (), container=True))


@dataclass(slots=True)
class Subject:
    key: str
    ref: Ref
    item: Item | None  # None if the source was read completely and lacks it
    page: Page | None
    uncovered: bool = False  # it has no item because it is out of scope, and is to go
    # For the passes after the first:
    hold: Hold | None = None
    put_off: Collection[Key] = ()
    blocked: Collection[Key] = ()

    def size(self, run: Run) -> int:
        return max(run.size_of(self.item), len(self.page.entries) if self.page else 0)


class Mapped:
    def __init__(
        self, run: Run, subjects: Sequence[Subject], containers: Mapping[Name, Item], sweep: bool
    ) -> None:
        """With `sweep`, even a host of which nothing is wanted or remembered is read."""
        self._run = run
        self._containers = containers
        self.wanted: dict[Key, Resource] = {}
        self.ledger: dict[Key, Entry] = {}
        self.untouched: dict[Key, Entry] = {}  # parts that the source did not show
        self.subject_of: dict[Key, Subject] = {}
        self.uncovered: set[Key] = set()  # out of scope, and to be pruned or released
        self.twins: list[Key] = []
        self._redundant_names = run.target.find_redundant_names(
            [subject.item for subject in subjects if subject.item]
        )
        above: dict[Name, Item] = {}
        for subject in subjects:
            self._add(subject, sweep)
            above.update((item.ref.name, item) for item in self.above(subject.item))
        mapped = ((item, r) for item in above.values() for r in self._resources(item)[:1])
        self.ancestors = {r.key: (item, r) for item, r in mapped if r.key not in self.wanted}

    def above(self, item: Item | None) -> Iterator[Item]:
        while item := item and self._parent(item):
            yield item

    def titles(self, keys: Iterable[Key]) -> list[str]:
        return [(key in self.wanted and self.wanted[key].title) or key for key in keys]

    def _add(self, subject: Subject, sweep: bool) -> None:
        run = self._run
        item = None if subject.ref.name in self._redundant_names else subject.item
        entries = subject.page.entries if subject.page else {}
        resources = self._resources(item) if item else []
        for resource in resources:
            if resource.reset_values and (entry := entries.get(resource.key)):
                _add_reset_fields(resource, entry)
        if resources:
            resources[0].previous_keys = tuple(k for k, e in entries.items() if e.is_superseded)
        is_incomplete = item and resources and not item.whole
        respelled_parts = _respell_unread_parts(resources, entries) if is_incomplete else {}
        resources += respelled_parts.values()
        if not sweep:
            resources = [
                r
                for r in resources
                if not r.guest or r.fields or r.detail or r.unknown or r.key in entries
            ]
        hidden = run.job.source.absence is Absence.HIDDEN
        partial = item is not None and (hidden or not item.whole)
        # A part that the item no longer has must be removed, even if all others are unchanged.
        may_skip = item and (partial or entries.keys() <= {r.key for r in resources})
        if run.order.event and run.target.costly and may_skip and _as_written(resources, entries):
            resources, partial = [], True
        for resource in resources:
            if resource.key in self.wanted:
                self.twins.append(resource.key)
            else:
                self.wanted[resource.key] = resource
                self.subject_of[resource.key] = subject
        for key, entry in entries.items():
            self.subject_of.setdefault(key, subject)
            hidden_part = partial and item is not None and item.whole and key not in self.wanted
            if subject.uncovered or (hidden_part and run.order.out_of_scope is not OutOfScope.KEEP):
                self.uncovered.add(key)
                self.ledger[key] = entry
            else:
                is_respelled = entry.is_superseded or key in respelled_parts
                is_unread = partial and key not in self.wanted and not is_respelled
                (self.untouched if is_unread else self.ledger)[key] = entry

    def _resources(self, item: Item) -> list[Resource]:
        target = self._run.target
        return target.foundations() if item is FOUNDATION else target.map(item, self._parent(item))

    def _parent(self, item: Item) -> Item | None:
        return self._containers.get(item.parent) if item.parent else None


def _respell_unread_parts(
    resources: list[Resource], entries: Mapping[Key, Entry]
) -> dict[Key, Resource]:
    """Returns a respelled object's unread parts as they were last written, by previous key.

    They are renamed with the object, since their keys and names contain its previous name.
    """
    top, keys = resources[0], {resource.key for resource in resources}
    if not top.previous_keys or top.key in entries:
        return {}
    previous_key = top.previous_keys[0]

    def respell(text: str) -> str:
        return text.replace(previous_key, top.key, 1)

    parts = {}
    for key, entry in entries.items():
        is_active = entry.retired_at is None and not entry.borrowed and bool(entry.fields)
        if entry.parent == previous_key and is_active and respell(key) not in keys:
            fields = {respell(name): respell(value) for name, value in entry.fields.items()}
            parts[key] = Resource(respell(key), top.key, fields, top.mapped.union(fields))
    return parts


def _add_reset_fields(resource: Resource, entry: Entry) -> None:
    """A field gets its reset value only if the job has written that field before."""
    written = frozenset({*entry.fields, *(name for name, value in entry.intent.items() if value)})
    resets = {name: value for name, value in resource.reset_values.items() if name in written}
    resource.fields, resource.written_fields = resets | resource.fields, written


def _as_written(resources: list[Resource], entries: Mapping[Key, Entry]) -> bool:
    def is_same(resource: Resource, last: Entry) -> bool:
        mapped = {name: value for name, value in last.fields.items() if name in resource.mapped}
        return mapped == resource.fields and not last.intent and not resource.unknown

    return all(is_same(r, entries.get(r.key) or Entry()) for r in resources)


def count_owned(subjects: Iterable[Subject]) -> Counter[Name]:
    """Objects by area, as the guard counts them."""
    return Counter(s.ref.area for s in subjects if s.ref.is_object and s.page and s.page.active())


def describe(subjects: Iterable[Subject]) -> list[str]:
    return [join(subject.ref.name) for subject in subjects]
