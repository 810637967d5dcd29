"""Turns datasets and containers into items, with their annotations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from more_itertools import map_reduce

from catalog_sync.config.load import Job
from catalog_sync.model.annotations import COLUMN, SCHEMA, TABLE, VIEW, Annotations
from catalog_sync.model.items import Item, Ref
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.datasets import Datasets
from catalog_sync.systems.datahub.entities import Entity
from catalog_sync.systems.datahub.names import get_true_case_path
from catalog_sync.systems.datahub.notes import merge_entities
from catalog_sync.systems.datahub.vocabulary import Vocabulary

DATASETS_PER_PAGE = 500  # each comes with its schema
_ANNOTATIONS = {"tags": "globalTags", "terms": "glossaryTerms", "property": "structuredProperties"}

Objects = Mapping[Ref, list[Entity]]  # each object's own entities, without their siblings


class Assets:
    def __init__(self, job: Job, client: Client, platforms: Sequence[str]) -> None:
        asked = {kind for kind, _ in job.target.details()}
        self._client = client
        self._filters = job.filters
        self._platforms = platforms
        self._described = "description" in asked
        annotations = [aspect for kind, aspect in _ANNOTATIONS.items() if kind in asked]
        self._on_fields = [*annotations, *["documentation"] * self._described]
        shared = [
            *annotations,
            "subTypes",
            "dataPlatformInstance",
            *["ownership"] * ("owners" in asked),
        ]
        self.aspects = {
            urns.DATASET: [
                *shared,
                *("datasetProperties", "schemaMetadata", "editableSchemaMetadata", "siblings"),
                "container",
                *["editableDatasetProperties", "documentation"] * self._described,
            ],
            urns.CONTAINER: [
                *shared,
                "containerProperties",
                *["editableContainerProperties"] * self._described,
            ],
        }
        self.datasets = Datasets(client, self.aspects[urns.DATASET], platforms)

    def dataset_pages(self) -> Iterator[list[Entity]]:
        platforms = {"platform": urns.get_platform_urns(self._platforms)}
        aspects = self.aspects[urns.DATASET]
        return self._client.scroll(urns.DATASET, aspects, platforms, DATASETS_PER_PAGE)

    def containers(self) -> list[Entity]:
        return [*chain(*self._client.scroll(urns.CONTAINER, self.aspects[urns.CONTAINER]))]

    def indexed_fields(self, datasets: Sequence[str] | None = None) -> dict[str, list[Entity]]:
        """By dataset, the column entities that search knows to have something on them."""
        pages = self._client.scroll(
            urns.FIELD, self._on_fields, {"parent": datasets} if datasets else None, 5000
        )
        annotated = (
            entity
            for entity in chain.from_iterable(pages if self._on_fields else ())
            if entity.global_tags
            or entity.glossary_terms
            or entity.structured_properties
            or entity.documentation
        )
        return map_reduce(annotated, _dataset_of)

    def items(
        self, objects: Objects, indexed: Mapping[str, list[Entity]] | None, vocabulary: Vocabulary
    ) -> list[Item]:
        """Without `indexed`, it searches for the column entities of these objects alone."""
        covered = {ref: own for ref, own in objects.items() if self._filters.covers(ref.path)}
        own_entities = [*chain(*covered.values())]
        siblings = self.datasets.read_siblings(own_entities)
        fields = self._read_fields([*own_entities, *siblings.values()], indexed)
        merged = {}
        for ref, own in covered.items():
            sibling_urns = {urn for e in own for urn in e.sibling_urns} - {e.urn for e in own}
            others = [siblings[urn] for urn in sorted(sibling_urns) if urn in siblings]
            merged[ref] = merge_entities(
                ref.name[0], own, others, fields, with_descriptions=self._described
            )
        parts = (part for table, columns in merged.values() for part in (table, *columns.values()))
        vocabulary.load({urn for part in parts for urn in part.urns()})

        items = {stub.ref: stub for stub in create_stubs(objects)}
        for ref, (table, columns) in merged.items():
            own = objects[ref]
            hints = (entity.info.custom_properties.get("dataplex_entry_id") for entity in own)
            items[ref].record = Annotations(
                get_true_case_path(ref.path, own[0]),
                table.notes(_kind(own[0]), vocabulary),
                {path: column.notes(COLUMN, vocabulary) for path, column in columns.items()},
                ref.name[0],
                next(filter(None, hints), ""),
            )
        return list(items.values())

    def _read_fields(
        self, entities: Iterable[Entity], indexed: Mapping[str, list[Entity]] | None
    ) -> dict[str, list[Entity]]:
        """Search may lag behind a column's entity, so those of known columns are read directly."""
        datasets = [entity for entity in entities if urns.kind_of(entity.urn) == urns.DATASET]
        if indexed is None:
            indexed = self.indexed_fields([e.urn for e in datasets]) if datasets else {}
        found = {field.urn: field for e in datasets for field in indexed.get(e.urn, ())}
        known = (
            urns.field_urn(entity.urn, column.field_path)
            for entity in datasets
            for column in (*entity.schema, *entity.edited_schema)
        )
        unseen = [urn for urn in known if urn not in found] if self._on_fields else []
        fields = [*found.values(), *self._client.read(urns.FIELD, unseen, self._on_fields)]
        return map_reduce(fields, _dataset_of)


def create_stubs(objects: Objects) -> list[Item]:
    return [Item(ref, address=own[0].urn) for ref, own in objects.items()]


def _kind(entity: Entity) -> str:
    if urns.kind_of(entity.urn) == urns.CONTAINER:
        return SCHEMA
    return VIEW if entity.sub_types and "View" in entity.sub_types.value.type_names else TABLE


def _dataset_of(field: Entity) -> str:
    return (urns.parse_field(field.urn) or ("",))[0]
