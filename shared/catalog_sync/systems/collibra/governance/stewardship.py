"""Reads what the job maps of schemas, tables and their columns, in bulk."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from more_itertools import map_reduce
from msgspec import Struct

from catalog_sync.config.load import Job
from catalog_sync.model.annotations import (
    COLUMN,
    KINDS,
    TAGS,
    TERMS,
    Annotations,
    Concept,
    Notes,
    field_name,
)
from catalog_sync.model.items import Item, Ref, concept_item
from catalog_sync.model.names import Name, join
from catalog_sync.model.tally import Tally
from catalog_sync.systems.collibra.assets import Attribute, Tag, attribute_lists
from catalog_sync.systems.collibra.client import REST, Client, Reference
from catalog_sync.systems.collibra.governance.extras import Extras
from catalog_sync.systems.collibra.governance.people import PEOPLE, Organization, Responsibility
from catalog_sync.systems.collibra.governance.tree import TABLES, TERM, Node, Tree
from catalog_sync.systems.collibra.graph import Graph, Nested, Selection, by_id, one_of
from catalog_sync.systems.collibra.metamodel import Named, Types
from catalog_sync.systems.collibra.settings import CollibraSourceSettings
from catalog_sync.systems.collibra.vocabulary import MARK_PREFIX

ADDRESS = "collibra:"
REPRESENTS = "BusinessAssetRepresentsDataAsset"
SCORE, RATING = "articulation-score", "average-rating"
_ORIGINS = {"tags": TAGS, "rating": RATING, "classification": "classification"}


class Described(Node, gc=False):
    domain: Reference | None = None
    tags: list[Tag] = []
    people: list[Responsibility] = []
    terms: list[_Term] = []
    string: list[Attribute] = []
    numeric: list[Attribute] = []
    boolean: list[Attribute] = []
    date: list[Attribute] = []
    multiValue: list[Attribute] = []  # noqa: N815 - named as in the Knowledge Graph


class _Related(Reference):
    shown: str | None = None
    string: list[Attribute] = []


class _Term(Struct, gc=False):
    other: _Related


def asset_ref(path: Name) -> Ref:
    return Ref(path, path, path[:2], path[:1])


class Stewardship:
    """Building it checks the job's settings."""

    def __init__(
        self, job: Job, settings: CollibraSourceSettings, client: Client, tally: Tally
    ) -> None:
        self._client = client
        self._tally = tally
        self._details = job.target.details()
        self.graph, types = Graph(client), Types(client, job)
        self._asked = map_reduce(self._details, lambda detail: detail[0], lambda detail: detail[1])
        self._attributes = {
            name: types.find("attribute type", name, types.attribute_types, "mappings")
            for name in self._asked.get("attribute", ())
        }
        roles = client.everything(f"{REST}/roles", Named) if "responsibility" in self._asked else []
        self._roles = {
            name: types.find("role", name, roles, "mappings").name
            for name in self._asked.get("responsibility", ())
        }
        self.system = types.checked_system(client, settings.system, "source")
        self._definitions = [
            t for t in types.attribute_types if t.public_id in ("Definition", "Description")
        ]
        self.tree = Tree(self.graph, types, settings.system, settings.missing_status)
        self.organization = Organization(self.graph)
        self._extras = Extras(client)
        lists = [*self.tree.lists, *attribute_lists(self._attributes.values())]
        lists += [Nested("tags", "tags", "name", 4)] * (TAGS in self._asked)
        lists += [PEOPLE] * bool(self._roles)
        if TERMS in self._asked:
            is_term = f"{{source:{one_of(self.tree.types_of(TERM))}}}"
            where = f"{{_and:[{one_of([types.relation_types[REPRESENTS].id])},{is_term}]}}"
            lists.append(
                Nested("terms", "incomingRelations", "other:source{id shown:displayName}", 3, where)
            )
        self.selection = Selection(Described, f"{self.tree.fields} domain{{id}}", tuple(lists))

    def renewed(self) -> Self:
        """For one read. It shares the types, and nothing that stewards edit."""
        fresh = copy.copy(self)
        fresh.organization, fresh._extras = Organization(self.graph), Extras(self._client)
        return fresh

    def maps(self, field: str) -> bool:
        """Whether the job maps what an activity calls by this name."""
        if _ORIGINS.get(field.casefold()) in self._asked:
            return True
        return any(kind.name == field for kind in self._attributes.values())

    def items(self, assets: Sequence[Described], paths: Mapping[str, Name]) -> list[Item]:
        tree = self.tree
        tables = [asset.id for asset in assets if tree.kind(asset) in TABLES]
        columns = [*tree.children(self.selection, tables, COLUMN)]
        notes = self._notes([*assets, *columns])
        of_table: dict[str, dict[str, Notes]] = {asset.id: {} for asset in assets}
        for column in columns:
            for table in (parent for parent in tree.parents(column) if parent in of_table):
                its = notes[column.id]
                if of_table[table].setdefault(name := str(column.shown), its) is not its:
                    message = "Several Column assets have this name. Only the first is synced."
                    self._tally.notice("listed-twice", message, join((*paths[table], name)))
        return [
            Item(
                asset_ref(paths[asset.id]),
                address=ADDRESS + asset.id,
                record=Annotations(paths[asset.id], notes[asset.id], of_table[asset.id]),
            )
            for asset in assets
        ]

    def concepts(self, ids: Iterable[str]) -> list[Item]:
        selection = Selection(_Related, "shown:displayName", attribute_lists(self._definitions))
        ranked = sorted(self._definitions, key=lambda kind: kind.public_id)
        items = []
        for term in self.graph.find("assets", selection, sorted(ids), by_id):
            texts = (
                k.from_collibra(a.value) for k in ranked for a in term.string if a.type.id == k.id
            )
            concept = Concept(term.id, term.shown or term.id, next(filter(None, texts), ""))
            items.append(concept_item(concept, ADDRESS + term.id))
        return items

    def _notes(self, assets: list[Described]) -> dict[str, Notes]:
        kind_of = self.tree.kind

        def needing(origin: str) -> list[Described]:
            return [asset for asset in assets if (f"on {kind_of(asset)}", origin) in self._details]

        scored = map_reduce(
            needing(SCORE), lambda a: a.domain.id if a.domain else "", lambda a: a.id
        )
        kinds = [kind for kind in KINDS if (f"on {kind}", SCORE) in self._details]
        scores = self._extras.scores(scored, self.tree.types_of(*kinds))
        ratings = self._extras.ratings([asset.id for asset in needing(RATING)])
        classes = self._extras.classes(
            [a.id for a in needing("classification") if kind_of(a) == COLUMN]
        )
        notes = {}
        for asset in assets:
            values = self._values(asset)
            values[SCORE] = [scores[asset.id]] if asset.id in scores else []
            values[RATING] = [ratings[asset.id]] if asset.id in ratings else []
            for name in self._asked.get("classification", ()) if kind_of(asset) == COLUMN else ():
                found = [
                    label
                    for label in classes.get(asset.id, ())
                    if label.casefold() == name.casefold()
                ]
                values[field_name("classification", name)] = found
            notes[asset.id] = Notes(
                kind_of(asset),
                {tag.name: tag.name for tag in asset.tags if not tag.name.startswith(MARK_PREFIX)},
                {term.other.id: term.other.shown or term.other.id for term in asset.terms},
                values={name: texts for name, texts in values.items() if texts},
            )
        return notes

    def _values(self, asset: Described) -> dict[str, list[str]]:
        values = {"status": [asset.status.name] if asset.status and "status" in self._asked else []}
        for name, kind in self._attributes.items():
            found: list[Attribute] = getattr(asset, kind.graph_list)
            texts = [kind.from_collibra(a.value) for a in found if a.type.id == kind.id]
            values[field_name("attribute", name)] = texts
        holders = self.organization.above(asset.domain.id) if self._roles and asset.domain else ()
        people = [*asset.people, *(person for holder in holders for person in holder.people)]
        for name, role in self._roles.items():
            texts = [f"{person.owner}:{role}" for person in people if person.role.name == role]
            values[field_name("responsibility", name)] = texts
        return values
