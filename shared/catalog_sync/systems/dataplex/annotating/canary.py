"""The canary of the `dataplex` target.

It runs the real target under a scratch origin, so it has its own glossary and aspect type. On the
user's table it therefore adds and removes only aspects and links that nobody else writes.
"""

from collections.abc import Generator, Sequence
from contextlib import suppress

from google.cloud.dataplex_v1 import BusinessGlossaryServiceClient

from catalog_sync.config.load import Job
from catalog_sync.errors import NotFoundError, RefusedError
from catalog_sync.model.annotations import Annotations, Concept, Notes
from catalog_sync.model.canary import Canary, Observation, confirmed, refuted, untested
from catalog_sync.model.items import Item, Ref, concept_item
from catalog_sync.model.names import Name
from catalog_sync.model.resources import Action, Change, Entry, Fields, Live, Owner, Resource
from catalog_sync.runtime.services import Services
from catalog_sync.systems.dataplex.annotating.fields import TAGS
from catalog_sync.systems.dataplex.annotating.target import DataplexTarget
from catalog_sync.systems.dataplex.aspects import Aspects
from catalog_sync.systems.dataplex.canary_steps import (
    LONG_TEXT,
    NEEDS_TABLE,
    compare_values,
    get_scratch_id,
    observe_entry_lag,
    observe_step,
    parse_table,
    skip_lease_check,
)
from catalog_sync.systems.dataplex.settings import DataplexConnection, DataplexTargetSettings

_TERM_ID, _CATEGORY_ID = "canary", "table"
_TAG = "CatalogSyncCanary"
_TABLE_ASSUMPTIONS = ("Aspects", "Links", "Links of a term", "Search", "Removal")


def create_canary(
    job: Job,
    settings: DataplexTargetSettings,
    connection: DataplexConnection,
    services: Services,
    table: str | None,
) -> Canary:
    path, scratch_id = parse_table(table), get_scratch_id(job)
    scratch_settings = DataplexTargetSettings(type=settings.type, sync=["tags", "terms"])
    description = (
        f"Creates and deletes the glossary `{scratch_id}`, with one category and one term, and "
        f"the aspect type `{scratch_id}-{TAGS}`."
    )
    if table:
        description += (
            f" Adds aspects of that type and links to that term to {table}, then removes them."
        )

    def run() -> Generator[Observation]:
        target = DataplexTarget(job, scratch_settings, connection, services, origin=scratch_id)
        yield from _CanaryRun(target, path).run()

    return Canary(description, run)


class _CanaryRun:
    def __init__(self, target: DataplexTarget, table: Name) -> None:
        self._target = target
        self._table = table
        self._site = site = target.site
        self._google = google = site.google
        address = google.connection.endpoints.dataplex
        self._glossaries = google.client(BusinessGlossaryServiceClient, address)
        self._term_name = f"{site.glossary}/terms/{_TERM_ID}"
        self._category_name = f"{site.glossary}/categories/{_CATEGORY_ID}"

    def run(self) -> Generator[Observation]:
        self._remove_scratch_objects()
        columns = self._read_columns() if self._table else []
        try:
            yield from self._observe(columns)
        finally:
            self._remove_scratch_objects()

    def _observe(self, columns: list[str]) -> Generator[Observation]:
        foundations = self._target.foundations()
        # The aspect type starts without the search field, like that of an earlier release.
        self._sync([Resource(r.key, None, {"id": r.fields["id"]}) for r in foundations])
        is_type_ready = yield from self._observe_sync(
            "Aspect type edits",
            foundations,
            "An existing aspect type can gain an optional field.",
            "Aspect types without the field `search_text` cannot be upgraded.",
        )
        # The category records the table, for the next canary to clean up if this one is killed.
        category = Concept(_CATEGORY_ID, _CATEGORY_ID, ".".join(self._table), is_category=True)
        self._sync(self._map_concept(category))
        is_term_ready = yield from self._observe_term()
        if not self._table:
            yield from (untested(name, NEEDS_TABLE) for name in _TABLE_ASSUMPTIONS)
        elif not (is_type_ready and is_term_ready):
            yield from (untested(name, "An earlier step failed.") for name in _TABLE_ASSUMPTIONS)
        else:
            yield from self._observe_table(columns)

    def _observe_term(self) -> Generator[Observation, None, bool]:
        def map_term(description: str) -> list[Resource]:
            return self._map_concept(Concept(_TERM_ID, _TERM_ID, description, above=[_CATEGORY_ID]))

        is_ready = yield from self._observe_sync(
            "Terms",
            map_term("A scratch term."),
            "A term keeps its name, description, category and owner labels.",
            "Terms would be written again in every run, or not be recognised as ours.",
        )
        if is_ready and (yield from observe_entry_lag(self._site.overviews, self._term_name)):
            yield from self._observe_sync(
                "Long definitions",
                map_term(LONG_TEXT),
                "A term takes a description of 1,024 bytes, and its overview the full text.",
                "Long definitions would be missing, or written again in every run.",
            )
            return True
        yield untested("Long definitions", "An earlier step failed.")
        return False

    def _observe_table(self, columns: list[str]) -> Generator[Observation]:
        notes = Notes(tags={_TAG: _TAG}, terms={_TERM_ID: _TERM_ID})
        aspects, links = self._map_table(self._table, notes, dict.fromkeys(columns, notes))
        location = f"the table and its column `{columns[0]}`" if columns else "the table"
        yield from self._observe_sync(
            "Aspects",
            [aspects],
            f"An aspect on {location} reads back as it was written.",
            "Tags and properties would be missing, or written again in every run.",
        )
        is_linked = yield from self._observe_sync(
            "Links",
            [links],
            f"A link from {location} reads back with the id that marks it as ours.",
            "Terms would not be linked, or their links never be removed.",
        )
        consequence = "A term could be deleted although someone else has linked it."
        if is_linked:
            yield from observe_step(
                "Links of a term",
                lambda: compare_values(
                    "Links of a term",
                    len({*self._target.links.to_term(_TERM_ID)}),
                    len(links.fields),
                    "A lookup from a term finds all of its links.",
                    consequence,
                ),
                consequence,
            )
        else:
            yield untested("Links of a term", "An earlier step failed.")
        yield self._observe_search()
        yield from self._observe_sync(
            "Removal",
            self._map_table(self._table, Notes(), {}),
            "A removed aspect or link is gone in the next read.",
            "Values that the source has dropped would stay.",
        )

    def _observe_search(self) -> Observation:
        request = {"name": self._site.home, "query": _TAG, "page_size": 1}
        if self._google.call(self._google.catalog.search_entries, request, "searches").results:
            return confirmed("Search", "A search for a tag's name finds the table.")
        return untested(
            "Search",
            "The search index does not have the scratch tag, which may be its lag. After the "
            "first run, search for one of your tags.",
        )

    def _observe_sync(
        self, name: str, resources: Sequence[Resource], assumption: str, consequence: str
    ) -> Generator[Observation, None, bool]:
        def write_and_compare() -> Observation:
            self._sync(resources)
            live = self._target.read(resources, {})
            for resource in resources:
                if differences := _diff_fields(resource, live.get(resource.key)):
                    labels = (self._target.describe(field, None)[0] for field in differences)
                    message = f"{', '.join(labels)} did not read back as written. {consequence}"
                    return refuted(name, message)
            return confirmed(name, assumption)

        return observe_step(name, write_and_compare, consequence)

    def _sync(self, resources: Sequence[Resource]) -> None:
        """Writes what differs from the live state. Raises RefusedError if a write is refused."""
        live = self._target.read(resources, {})
        for resource in resources:
            current = live.get(resource.key)
            if current and current.owner is Owner.UNREAD:
                raise RefusedError(current.dispute)
            if new_values := _diff_fields(resource, current):
                action = Action.UPDATE if current else Action.CREATE
                change = Change(action, resource.key, resource.parent, "", {}, new_values, Entry())
                for reason in self._target.write([change], live, skip_lease_check).values():
                    raise RefusedError(reason)

    def _map_concept(self, concept: Concept) -> list[Resource]:
        return self._target.map(concept_item(concept, ""), None)

    def _map_table(self, table: Name, notes: Notes, columns: dict[str, Notes]) -> list[Resource]:
        record = Annotations(table, notes, columns, platform="bigquery")
        ref = Ref(("bigquery", *table), table, table[:2], table[:1])
        return self._target.map(Item(ref, record=record), None)

    def _read_columns(self) -> list[str]:
        """Returns one column of the table, preferably with upper-case letters in its name."""
        resource = self._map_table(self._table, Notes(), {})[0]
        entry = self._target.read([resource], {}).get(resource.key)
        if entry is None or entry.owner is Owner.UNREAD:
            cause = entry.dispute if entry else "Dataplex has no entry for it. Check the name."
            raise NotFoundError(f"--canary-table {'.'.join(self._table)}: {cause}")
        columns = Aspects(self._google, entry.id, set()).columns() or ()
        return sorted((column.name for column in columns), key=str.islower)[:1]

    def _remove_scratch_objects(self) -> None:
        """Stops at a failure, so that the category still names the table for the next canary."""
        google, glossaries, site = self._google, self._glossaries, self._site
        table: Name = ()
        with suppress(NotFoundError):
            request = {"name": self._category_name}
            category = google.call(glossaries.get_glossary_category, request, "glossary_reads")
            table = parse_table(category.description)
        if table:
            self._sync(self._map_table(table, Notes(), {}))
        for delete, name in (
            (glossaries.delete_glossary_term, self._term_name),
            (glossaries.delete_glossary_category, self._category_name),
        ):
            with suppress(NotFoundError):
                google.call(delete, {"name": name}, "glossary_writes")
        with suppress(NotFoundError):
            request = {"name": site.glossary}
            google.finish(
                glossaries, google.call(glossaries.delete_glossary, request, "glossary_writes")
            )
        with suppress(NotFoundError):
            request = {"name": f"{site.home}/aspectTypes/{site.aspect_type(TAGS)}"}
            catalog = google.catalog
            google.finish(catalog, google.call(catalog.delete_aspect_type, request, "type_writes"))


def _diff_fields(desired: Resource, current: Live | None) -> dict[str, str | None]:
    """Returns the value to write for each field that differs, where None unsets the field."""
    live_fields: Fields = current.fields if current else {}
    values = dict.fromkeys(live_fields) | desired.fields
    return {field: value for field, value in values.items() if live_fields.get(field) != value}
