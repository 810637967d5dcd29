"""The `collibra` source."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from more_itertools import chunked, map_reduce

from catalog_sync.config.load import Job
from catalog_sync.config.settings import is_uuid
from catalog_sync.errors import ServiceError
from catalog_sync.model.adapters import ChangeLog, Changes, EventSource, Listing, Reading, Source
from catalog_sync.model.annotations import (
    COLUMN,
    GLOSSARY,
    GLOSSARY_DETAIL,
    SCHEMA,
    TERMS,
    Annotations,
)
from catalog_sync.model.items import Item
from catalog_sync.model.names import Name
from catalog_sync.runtime.services import Services
from catalog_sync.systems.collibra.client import Client
from catalog_sync.systems.collibra.governance import activities
from catalog_sync.systems.collibra.governance.stewardship import (
    ADDRESS,
    Described,
    Stewardship,
    asset_ref,
)
from catalog_sync.systems.collibra.governance.tree import TABLES, TERM
from catalog_sync.systems.collibra.graph import Filter, by_id
from catalog_sync.systems.collibra.settings import CollibraConnection, CollibraSourceSettings

TABLES_AT_ONCE = 500
# Addresses that stand for many assets: those in a domain or community, with a term, or all.
_WITHIN, _WITH_TERM, _EVERYTHING = "collibra-within:", "collibra-with-term:", "collibra-all"


class CollibraSource(Source, EventSource, ChangeLog):
    addresses_at_once = TABLES_AT_ONCE

    def __init__(
        self,
        job: Job,
        settings: CollibraSourceSettings,
        connection: CollibraConnection,
        services: Services,
    ) -> None:
        self._job = job
        self._settings = settings
        self._tally = services.tally
        self._client = Client(connection, services)
        self._asked = {kind for kind, _ in job.target.details()}
        self._with_glossary = GLOSSARY_DETAIL in job.target.details()

    def crawl(self, listing: Listing) -> None:
        stewardship = self._stewardship.renewed()
        tree, filters = stewardship.tree, self._job.filters
        paths, terms = tree.databases(), set[str]()
        listing.coverage.read += [*paths.values(), *[GLOSSARY] * self._with_glossary]

        def add(assets: Iterable[Described], above: Mapping[str, Name]) -> dict[str, Name]:
            placed = [(asset, path) for asset in assets if (path := tree.path(asset, above))]
            found = {asset.id: path for asset, path in placed}
            covered = [asset for asset, path in placed if filters.covers(path)]
            for item in stewardship.items(covered, found):
                terms.update(_term_ids(item))
                listing.add(item)
            for asset, path in placed:
                if not filters.covers(path):
                    listing.add(Item(asset_ref(path), address=ADDRESS + asset.id))
            return found

        schemas = add(tree.children(stewardship.selection, paths, SCHEMA), paths)
        if not schemas:
            raise ServiceError(
                f"Collibra shows no schema under the System {stewardship.system.name}. Check "
                "`source.system`, and that the user may view its assets."
            )
        tables = tree.children(stewardship.selection, schemas, *TABLES)
        try:
            for chunk in chunked(tables, TABLES_AT_ONCE):
                add(chunk, schemas)
        except ServiceError as error:
            listing.coverage.failed += paths.values()
            self._tally.problem("list-failed", f"What was not read is left as it is: {error}")
        for item in stewardship.concepts(terms) if self._with_glossary else ():
            listing.add(item)

    def read(self, addresses: Sequence[str]) -> list[Reading]:
        ids = {a.removeprefix(ADDRESS): a for a in addresses if a.startswith(ADDRESS)}
        if not (ids := {its_id: address for its_id, address in ids.items() if is_uuid(its_id)}):
            return []
        stewardship = self._stewardship.renewed()
        located, terms = self._locate(stewardship, ids)
        asked = {path for its in located.values() for path in its.values()}
        # Of several assets with one path, this syncs the one that a full run does.
        synced = stewardship.tree.objects(asked) if asked else {}
        paths = {its_id: path for path, its_id in synced.items() if path in asked}
        assets = stewardship.graph.find("assets", stewardship.selection, paths, by_id)
        items = {item.ref.name: item for item in stewardship.items([*assets], paths)}
        related = {term for item in items.values() for term in _term_ids(item)}
        wanted = related | terms if self._with_glossary else ()
        concepts = {
            item.ref.name[-1]: item
            for item in stewardship.concepts(wanted)
            if self._job.target.takes(item.record)
        }
        readings = [
            Reading(
                ids[its_id], item.ref, item, [concepts[t] for t in _term_ids(item) if t in concepts]
            )
            for its_id, its_paths in located.items()
            for path in its_paths.values()
            if (item := items.get(path))
        ]
        return readings + [
            Reading(ids[t], concepts[t].ref, concepts[t]) for t in terms if t in concepts
        ]

    def expand(self, address: str) -> list[str] | None:
        if address == _EVERYTHING:
            every = self._stewardship.tree.objects().items()
            return [ADDRESS + its_id for path, its_id in every if self._job.filters.covers(path)]
        prefix = next((p for p in (_WITHIN, _WITH_TERM) if address.startswith(p)), None)
        if not prefix or not is_uuid(its_id := address.removeprefix(prefix)):
            return None
        stewardship = self._stewardship.renewed()
        tree = stewardship.tree
        synced: Filter = {"type": by_id(tree.types_of(SCHEMA, COLUMN, *TABLES))}
        if prefix == _WITHIN:
            domains = stewardship.organization.within(its_id)
            found = stewardship.graph.find(
                "assets", tree.nodes, domains, lambda ids: {"domain": by_id(ids), **synced}
            )
        else:
            related = {"incomingRelations": {"any": {"source": by_id([its_id])}}, **synced}
            found = stewardship.graph.scan("assets", tree.nodes, related)
        objects, _ = self._objects(stewardship, [node.id for node in found])
        in_use = [its_id] if prefix == _WITH_TERM and objects else []  # only then is a term synced
        return sorted(ADDRESS + asset for asset in (*objects, *in_use))

    def cursor_now(self) -> str:
        return activities.cursor_now()

    def changes(self, cursor: str) -> Changes:
        news, cursor, more = activities.changed_since(self._client, cursor)
        if not news.ids:
            return Changes([], cursor, more)
        stewardship = self._stewardship.renewed()
        holders = stewardship.tree.holders_of_attributes(news.parts)
        objects, terms = self._objects(stewardship, news.ids | {*holders.values()})
        scopes = map_reduce(sorted(objects), lambda it: objects[it][:2], lambda it: ADDRESS + it)
        many = [_WITH_TERM + term for term in sorted(terms) if TERMS in self._asked]
        if "responsibility" in self._asked:
            within = stewardship.organization.among(news.ids - objects.keys())
            many += [_WITHIN + holder for holder in sorted(within)]
        # Nothing leads from a removed attribute or a tag to its asset.
        orphans = news.parts.keys() - holders.keys()
        if news.is_truncated or any(stewardship.maps(news.parts[part]) for part in orphans):
            return Changes([[_EVERYTHING, *many]], cursor, more)
        return Changes([*scopes.values(), many] if many else [*scopes.values()], cursor, more)

    @cached_property
    def _stewardship(self) -> Stewardship:
        """Not in the constructor, so that a cycle without changes reads only the activities."""
        return Stewardship(self._job, self._settings, self._client, self._tally)

    def _objects(
        self, stewardship: Stewardship, ids: Iterable[str]
    ) -> tuple[dict[str, Name], set[str]]:
        located, terms = self._locate(stewardship, ids)
        return {its_id: path for its in located.values() for its_id, path in its.items()}, terms

    def _locate(
        self, stewardship: Stewardship, ids: Iterable[str]
    ) -> tuple[dict[str, dict[str, Name]], set[str]]:
        """For each covered asset, the paths of its tables or else its own, by id; and the terms."""
        tree, asked, covers = stewardship.tree, set(ids), self._job.filters.covers
        nodes, paths = tree.locate(asked)
        located, terms = {}, set()
        for node in (nodes[its_id] for its_id in asked & nodes.keys()):
            if tree.kind(node) == TERM:
                terms.add(node.id)
            owners = tree.parents(node) if tree.kind(node) == COLUMN else [node.id]
            its = {
                it: paths[it] for it in owners if len(paths.get(it, ())) > 1 and covers(paths[it])
            }
            if its:
                located[node.id] = its
        return located, terms


def _term_ids(item: Item) -> list[str]:
    record = item.record
    assert isinstance(record, Annotations)
    return sorted(
        {term for notes in (record.notes, *record.columns.values()) for term in notes.terms}
    )
