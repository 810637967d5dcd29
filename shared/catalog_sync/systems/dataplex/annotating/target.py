"""The `dataplex` target."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

from more_itertools import chunked, constrained_batches, map_reduce

from catalog_sync.config.load import Job
from catalog_sync.errors import ServiceError
from catalog_sync.model.adapters import Target
from catalog_sync.model.annotations import Annotations, Concept
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import join
from catalog_sync.model.resources import Action, Change, Key, Live, Policy, Resource
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.annotating import fields, foundations, glossary
from catalog_sync.systems.dataplex.annotating.aspect_imports import IMPORT_ABOVE, AspectImporter
from catalog_sync.systems.dataplex.annotating.aspect_writes import AspectWriter
from catalog_sync.systems.dataplex.annotating.entries import LINKS_SUFFIX, Entries, Wanted
from catalog_sync.systems.dataplex.annotating.fields import LINKS, PROPERTIES, REINDEX, TAGS, Member
from catalog_sync.systems.dataplex.annotating.glossary_overviews import GlossaryOverviews
from catalog_sync.systems.dataplex.annotating.links import Links
from catalog_sync.systems.dataplex.annotating.site import CALLS_AT_ONCE, Site
from catalog_sync.systems.dataplex.client import Google, each_refusal
from catalog_sync.systems.dataplex.layout import EntryName
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.settings import DataplexConnection, DataplexTargetSettings

_FOUNDATION, _CATEGORY, _TERM, _ASPECTS, _LINKS = range(5)
_LABELS = {TAGS: "Tag", PROPERTIES: "Property", LINKS: "Term", REINDEX: "Search text of"}


class DataplexTarget(Target):
    visibility_fix = "Grant dataplex.entryOwner and bigquery.metadataViewer on their projects."
    policies = {
        **dict.fromkeys((*foundations.FIELDS, *glossary.FIELDS), Policy.OWN),
        **dict.fromkeys(_LABELS, Policy.CLAIMED),
    }

    def __init__(
        self,
        job: Job,
        settings: DataplexTargetSettings,
        connection: DataplexConnection,
        services: Services,
        origin: str = "",
    ) -> None:
        """`origin` names the glossary and aspect types, and defaults to the source's system."""
        origin = origin or job.config.registry.sources[job.source.type].system
        google = Google(connection, services)
        self.site = site = Site(job, settings, google, Neighbours(google), services.ids, origin)
        self._foundations = foundations.Foundations(site)
        self._glossary = glossary.Glossary(site)
        self._overviews = GlossaryOverviews(site, self._glossary)
        self.links = Links(site, self._glossary)
        self._entries = Entries(site, self._glossary, self.links)
        self._aspects = AspectWriter(site, self._entries.foreign_fields)
        self._importer = AspectImporter(site)
        self._kinds = {*settings.sync} - {"terms"} | ({PROPERTIES} if settings.mappings else set())
        self.identity = f"dataplex:{site.project}:{site.origin}"

    def foundations(self) -> list[Resource]:
        return self._foundations.resources(sorted(self._kinds))

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        record, settings = item.record, self.site.settings
        if isinstance(record, Concept):
            return self._glossary.resources(record)
        assert isinstance(record, Annotations)
        key, columns = join(item.ref.name), fields.by_column(record).items()
        aspects = {c: w for c, notes in columns if (w := [*fields.aspect_wishes(settings, notes)])}
        links = {c: w for c, notes in columns if (w := [*fields.link_wishes(settings, notes)])}
        linked = frozenset([LINKS] if "terms" in settings.sync else [])
        return [
            Resource(
                key,
                None,
                {},
                frozenset(self._kinds),
                guest=True,
                detail=Wanted(record, aspects),
                reset_values=fields.get_reset_values(settings, record),
            ),
            Resource(key + LINKS_SUFFIX, key, {}, linked, guest=True, detail=Wanted(record, links)),
        ]

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        by_part = map_reduce(wanted, lambda resource: _part(resource.key))
        concepts = [key for key in known if _part(key) in (_CATEGORY, _TERM)]
        desired_concepts = [*by_part.get(_CATEGORY, ()), *by_part.get(_TERM, ())]
        live_concepts = self._glossary.read(desired_concepts, concepts)
        self._overviews.add_live_fields(desired_concepts, live_concepts)
        return (
            self._foundations.read(by_part.get(_FOUNDATION, ()))
            | live_concepts
            | self._entries.read(
                [*by_part.get(_ASPECTS, ()), *by_part.get(_LINKS, ())],
                {key: entry for key, entry in known.items() if _part(key) >= _ASPECTS},
            )
        )

    def portions(self, changes: Sequence[Change]) -> Iterable[Sequence[Change]]:
        """Each is of one kind, and about a minute of its quota."""
        quotas = self.site.google.connection.quotas
        removing = changes[0].action is Action.DELETE
        for part, group in sorted(
            map_reduce(changes, lambda c: _part(c.key)).items(), reverse=removing
        ):
            if part == _ASPECTS and self._would_import(group):
                yield group
            elif part == _CATEGORY and not removing:
                top_down = sorted(group, key=lambda c: self._glossary.depth(c.key))
                yield from chunked(top_down, self._share(quotas.glossary_writes))
            elif part == _LINKS:
                size = self._share(quotas.link_writes)
                yield from constrained_batches(
                    group, size, get_len=lambda c: len(c.new), strict=False
                )
            else:
                quota = quotas.entry_writes if part == _ASPECTS else quotas.glossary_writes
                yield from chunked(group, self._share(quota))

    def calls_for(self, changes: Sequence[Change]) -> int:
        aspects = [change for change in changes if _part(change.key) == _ASPECTS]
        calls = sum(len(c.new) if _part(c.key) == _LINKS else 1 for c in changes)
        return calls - (len(aspects) - 1 if self._would_import(aspects) else 0)

    def pace(self, changes: Sequence[Change]) -> float:
        google, parts = self.site.google, map_reduce(changes, lambda change: _part(change.key))
        aspects = parts.get(_ASPECTS, [])
        return (
            google.seconds("glossary_writes", len(parts.get(_TERM, []) + parts.get(_CATEGORY, [])))
            + google.seconds("entry_writes", 0 if self._would_import(aspects) else len(aspects))
            + google.seconds(
                "link_writes", sum(len(change.new) for change in parts.get(_LINKS, ()))
            )
        )

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        part = _part(changes[0].key)
        if part == _ASPECTS and self._would_import(changes):
            changes = self._import(changes, live, check_lease)

        threads = 1 if part <= _CATEGORY else CALLS_AT_ONCE  # a category may hold the next
        refused = each_refusal(lambda c: self._write_one(c, live, check_lease), changes, threads)
        if part in (_CATEGORY, _TERM):
            self._glossary.register(changes, live, refused.keys())
            # All terms are created before any overview is written, so their entries lag together.
            refused |= each_refusal(
                lambda c: self._overviews.write_change(c, live, check_lease, removals=False),
                [change for change in changes if change.key not in refused],
                CALLS_AT_ONCE,
            )
        return refused

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        def is_linked(change: Change) -> bool:
            links = self.links.to_term(live[change.key].id.rpartition("/")[2])
            return not all(map(self.links.is_ours, links))

        terms = [change for change in deletions if _part(change.key) == _TERM]
        linked = zip(terms, in_parallel(is_linked, terms, CALLS_AT_ONCE), strict=True)
        kept = {change.key: "it has someone else's link" for change, has in linked if has}
        if len(terms) < len(deletions):
            going = {live[c.key].id for c in deletions if c.key not in kept} | deleted
            occupied = self._glossary.occupied(going)
            kept |= {
                c.key: "something in it stays" for c in deletions if live[c.key].id in occupied
            }
        return kept

    def drain(self) -> None:
        self._importer.drain()

    def marked(self, containers: Iterable[Item]) -> Iterator[tuple[Ref, Key, Key | None]]:
        return self._glossary.marked() if "terms" in self.site.settings.sync else iter(())

    def has_unlisted_marks(self) -> bool:
        return bool(self._foundations.read(self.foundations()))

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        kind, path, name = Member.of(field)
        if kind not in _LABELS:
            return field.replace("_", " ").capitalize(), value
        place = f" on '{path.removeprefix('Schema.')}'" if path else ""
        return f"{_LABELS[kind]} '{name}'{place}", value

    def _write_one(
        self, change: Change, live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> None:
        part = _part(change.key)
        if part == _FOUNDATION:
            self._foundations.write(change, check_lease)
        elif part == _ASPECTS:
            entry = live[change.key]
            self._aspects.update(entry.id, self._aspects.edits(entry, change.new), check_lease)
        elif part == _LINKS:
            for field, value in change.new.items():
                self.links.write(
                    EntryName.parse(live[change.key].id), field, bool(value), check_lease
                )
        else:
            self._overviews.write_change(change, live, check_lease, removals=True)
            self._glossary.write(change, live, check_lease)

    def _would_import(self, changes: Sequence[Change]) -> bool:
        can_import = self.site.google.connection.bucket and not self._importer.has_inherited_failure
        return bool(can_import) and len(changes) > IMPORT_ABOVE

    def _import(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> list[Change]:
        """Returns what is left for single updates, which also name any entry that is at fault."""

        def has_landed(change: Change) -> bool:
            return self._entries.holds(live[change.key].id, change.new)

        def get_job_key(change: Change) -> tuple[str, bool]:
            """Dataplex may refuse a job for other projects' entries, so they get their own."""
            entry = EntryName.parse(live[change.key].id)
            return entry.location, entry.project == self.site.project

        left: list[Change] = []
        for group in map_reduce(changes, get_job_key).values():
            if len(group) * 10 <= IMPORT_ABOVE:  # a job would take longer
                left += group
                continue
            edits = {live[c.key].id: self._aspects.edits(live[c.key], c.new) for c in group}
            try:
                is_whole = self._importer.import_all(edits, self._entries.types, check_lease)
            except ServiceError as error:
                self._importer.drain()
                self._importer.report_failure(str(error))
                left += group
                continue
            if not is_whole:  # reading has four times the quota of writing
                landed = in_parallel(has_landed, group, CALLS_AT_ONCE)
                left += (change for change, has in zip(group, landed, strict=True) if not has)
        return left

    def _share(self, quota: int) -> int:
        return max(1, int(quota * self.site.google.quota_share)) if quota else 5000


def _part(key: Key) -> int:
    if key.startswith(foundations.PREFIX):
        return _FOUNDATION
    if key.startswith(glossary.PREFIX):
        return _TERM if key.startswith(glossary.key_of("")) else _CATEGORY
    return _LINKS if key.endswith(LINKS_SUFFIX) else _ASPECTS
