"""The tags, terms, nodes and properties that assets refer to, each read once."""

from collections.abc import Iterable, Iterator

from more_itertools import map_reduce

from catalog_sync.model.annotations import Concept
from catalog_sync.model.items import Item, concept_item
from catalog_sync.model.names import Name
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.client import Client
from catalog_sync.systems.datahub.entities import Entity

INFO = {
    urns.TAG: "tagProperties",
    urns.TERM: "glossaryTermInfo",
    urns.NODE: "glossaryNodeInfo",
    urns.PROPERTY: "propertyDefinition",
}


class Vocabulary:
    def __init__(self, client: Client, *, with_nodes: bool, written_tags: Iterable[Name]) -> None:
        """`written_tags` are the Snowflake tags that this instance's jobs set."""
        self._written_tags = tuple(f".{'.'.join(name).lower()}" for name in written_tags)
        self._client = client
        self._with_nodes = with_nodes
        self._entities: dict[str, Entity | None] = {}

    def load(self, wanted: Iterable[str]) -> None:
        while lacking := {urn for urn in wanted if urn not in self._entities}:
            for kind, group in map_reduce(sorted(lacking), urns.kind_of).items():
                found = self._client.read(kind, group, [INFO[kind]]) if kind in INFO else []
                self._entities |= dict.fromkeys(group) | {entity.urn: entity for entity in found}
            entities = filter(None, map(self._entities.get, lacking)) if self._with_nodes else ()
            wanted = [entity.info.parent_node for entity in entities if entity.info.parent_node]

    def load_glossary(self) -> None:
        for kind in (urns.NODE, urns.TERM):
            for page in self._client.scroll(kind, [INFO[kind]]):
                self._entities |= {entity.urn: entity for entity in page}
        entities = list(filter(None, self._entities.values()))
        self.load([entity.info.parent_node for entity in entities if entity.info.parent_node])

    def name(self, urn: str) -> str | None:
        """Returns None if it is deleted, or if DataHub ingested it from a target."""
        if self._is_echo(urn):
            return None
        entity, its_id = self._entities.get(urn), urns.id_of(urn)
        if entity is None:  # DataHub shows a tag that was never defined, but no such term
            return its_id if urns.kind_of(urn) == urns.TAG else None
        info = entity.info
        imported = its_id.startswith(urns.IMPORTED) or info.source_ref == "Dataplex"
        if entity.is_removed or (imported and urns.kind_of(urn) in (urns.TERM, urns.NODE)):
            return None
        return (info.display_name or info.name or info.qualified_name or "").strip() or its_id

    def concepts(self, loaded: Iterable[str] | None = None) -> Iterator[Item]:
        """These terms and nodes, or all, each after the nodes above it."""
        seen: set[str] = set()
        for urn in list(self._entities) if loaded is None else loaded:
            if urns.kind_of(urn) in (urns.TERM, urns.NODE) and self.name(urn):
                chain = [*self._above(urn), urn]
                yield from (self._concept(link) for link in chain if link not in seen)
                seen.update(chain)

    def _is_echo(self, urn: str) -> bool:
        """DataHub ingests a Snowflake tag as `DB.SCHEMA.TAG:VALUE` or `snowflake.DB.SCHEMA.TAG`."""
        kind, its_id = urns.kind_of(urn), urns.id_of(urn).lower()
        if kind == urns.TAG:
            tag_name, colon, _ = its_id.partition(":")
            return bool(colon) and f".{tag_name}".endswith(self._written_tags)
        is_from_snowflake = kind == urns.PROPERTY and its_id.startswith("snowflake.")
        return is_from_snowflake and its_id.endswith(self._written_tags)

    def _concept(self, urn: str) -> Item:
        entity = self._entities[urn]
        concept = Concept(
            urns.id_of(urn),
            self.name(urn) or "",
            ((entity and entity.info.definition) or "").strip(),
            urns.kind_of(urn) == urns.NODE,
            [urns.id_of(node) for node in self._above(urn)],
        )
        return concept_item(concept, urn)

    def _above(self, urn: str) -> list[str]:
        chain = [urn]
        while (entity := self._entities.get(chain[-1])) and (node := entity.info.parent_node):
            if node in chain:  # DataHub does not refuse a cycle
                return [] if node == urn else chain[chain.index(node) : 0 : -1]
            if not self.name(node):
                break
            chain.append(node)
        return chain[:0:-1]
