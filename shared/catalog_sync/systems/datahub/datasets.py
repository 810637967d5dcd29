"""Collects the entities that DataHub's web interface shows as one table."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from more_itertools import chunked, map_reduce

from catalog_sync.errors import DeniedError, RefusedError
from catalog_sync.model.items import Ref
from catalog_sync.model.tables.urns import DatasetUrn
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.selection import Selection

_VALUES_PER_SEARCH = 200

Spellings = Mapping[str, list[str]]  # the ingested mixed-case URNs, by their lower case


class Datasets:
    """Reads a table's datasets: in other environments, in another letter case, and its siblings.

    dbt lower-cases the URN of the table that it names. If the warehouse's source keeps the case,
    DataHub has an ingested dataset and a lower-cased placeholder for one table.
    """

    def __init__(self, client: Client, aspects: Sequence[str], platforms: Sequence[str]) -> None:
        self._client = client
        self._aspects = aspects
        self._platforms = platforms

    def read(self, dataset_urns: Iterable[str]) -> list[Entity]:
        return self._client.read(urns.DATASET, dataset_urns, self._aspects)

    def read_siblings(self, entities: Sequence[Entity]) -> dict[str, Entity]:
        found = self.read(urn for entity in entities for urn in entity.sibling_urns)
        return {entity.urn: entity for entity in found if not entity.is_removed}

    def find_tables(self, dataset_urns: Iterable[str]) -> dict[str, list[str]]:
        """Maps each URN to itself, or on a platform such as dbt, to its sibling tables."""
        tables = {urn: [urn] * self.is_table(urn) for urn in dataset_urns}
        unresolved = {urn for urn, found in tables.items() if not found}
        try:
            for entity in self._client.read(urns.DATASET, sorted(unresolved), ["siblings"]):
                tables[entity.urn] = list(filter(self.is_table, entity.sibling_urns))
                unresolved.discard(entity.urn)
        except DeniedError:
            pass  # The search below reads only tables, so an unrelated dataset cannot fail it.
        # A hard-deleted sibling is known only to the tables that still refer to it.
        for chunk in chunked(sorted(unresolved), _VALUES_PER_SEARCH):
            for entity in chain(
                *self._client.scroll(urns.DATASET, ["siblings"], {"siblings": chunk})
            ):
                for urn in set(chunk) & set(entity.sibling_urns):
                    tables[urn] += [entity.urn] * self.is_table(entity.urn)
        return tables

    def read_variants(
        self, table_urns: Iterable[str], environments: Sequence[str]
    ) -> tuple[list[Entity], Spellings]:
        """Reads the tables in every environment, and in the letter cases that stand for them."""
        datasets = list(filter(None, map(DatasetUrn.parse, table_urns)))
        requested = {
            str(DatasetUrn(dataset.platform, name, environment))
            for dataset in datasets
            for name in (dataset.name, dataset.name.lower())
            for environment in (dataset.environment, *environments)
        }
        entities = self.read(sorted(requested))
        placeholders = [entity.urn for entity in entities if entity.is_placeholder]
        entities += self.read(sorted(self._find_case_variants(placeholders) - requested))
        mixed_case = (
            entity.urn
            for entity in entities
            if entity.dataset_properties
            and not entity.is_removed
            and urns.lower_name(entity.urn) != entity.urn
        )
        return entities, map_reduce(mixed_case, urns.lower_name)

    def complete_page(
        self, page: Sequence[Entity], selection: Selection, spellings: Spellings
    ) -> list[Entity]:
        """Returns the page's datasets that count for their tables, and their placeholders.

        A dataset in a better environment is on another page, or not yet in the search index.
        """
        better = {
            entity.urn: [
                str(dataset._replace(environment=environment))
                for environment in selection.get_better_environments(dataset.environment)
            ]
            for entity in page
            if selection.get_name(entity)
            and not get_ingested_urn(entity, spellings)
            and (dataset := DatasetUrn.parse(entity.urn))
        }
        existing = {entity.urn for entity in page if not entity.is_removed}
        unknown = (urn for group in better.values() if existing.isdisjoint(group) for urn in group)
        existing |= {
            e.urn for e in self._client.read(urns.DATASET, unknown, []) if not e.is_removed
        }
        chosen = [e for e in page if e.urn in better and existing.isdisjoint(better[e.urn])]
        lowered = self.read(
            urns.lower_name(e.urn)
            for e in chosen
            if spellings.get(urns.lower_name(e.urn)) == [e.urn]
        )
        return chosen + [entity for entity in lowered if entity.is_placeholder]

    def is_table(self, urn: str) -> bool:
        dataset = DatasetUrn.parse(urn)
        return dataset is not None and dataset.platform in self._platforms

    def _find_case_variants(self, lowered_urns: Sequence[str]) -> set[str]:
        """Returns the dataset URNs that equal one of `lowered_urns` in any letter case."""
        expected = set(lowered_urns)

        def search(any_of: Mapping[str, Sequence[str]], *, ignore_case: bool) -> set[str]:
            pages = self._client.scroll(urns.DATASET, [], any_of, ignore_case=ignore_case)
            return {e.urn for page in pages for e in page if urns.lower_name(e.urn) in expected}

        chunks = chunked(lowered_urns, _VALUES_PER_SEARCH)
        try:
            return {urn for chunk in chunks for urn in search({"urn": chunk}, ignore_case=True)}
        except RefusedError:  # The server lacks IEQUAL, so every table's URN is compared here.
            return search({"platform": urns.get_platform_urns(self._platforms)}, ignore_case=False)


def get_ingested_urn(entity: Entity, spellings: Spellings) -> str | None:
    """Returns the one ingested dataset that a lower-cased placeholder duplicates, if any."""
    matches = spellings.get(entity.urn, [])
    return matches[0] if entity.is_placeholder and len(matches) == 1 else None


def group_by_object(
    entities: Iterable[Entity], selection: Selection, spellings: Spellings
) -> dict[Ref, list[Entity]]:
    """Groups the selected entities by object, and keeps each object's best environment."""
    live = {entity.urn: entity for entity in entities if not entity.is_removed}
    candidates = (
        (name, entity)
        for entity in sorted(live.values(), key=lambda e: (e.is_placeholder, e.urn))
        if (name := selection.get_name(live.get(get_ingested_urn(entity, spellings) or "", entity)))
    )
    objects = {}
    for ref, group in map_reduce(candidates, lambda pair: pair[0].ref).items():
        present = {name.environment for name, _ in group}
        best = next((name for name in selection.environments if name in present), "")
        objects[ref] = [entity for name, entity in group if name.environment in (best, "")]
    return objects
