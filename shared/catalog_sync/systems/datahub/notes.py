"""Merges the entities of one object into the annotations that DataHub's web interface shows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple, Self

from more_itertools import map_reduce

from catalog_sync.model.annotations import Notes, Property
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.entities import Entity, Tags, Terms
from catalog_sync.systems.datahub.vocabulary import Vocabulary

# DataHub's dbt source puts the warehouse's comment in front of the model's own description.
_QUOTED_COMMENT = re.compile(r"\A\w+ comment: .*\n\ndbt model description: ", re.S)


class _Origin(IntEnum):
    """Where a description is stored, in order of precedence."""

    EDITED = auto()
    INGESTED = auto()
    DOCUMENTATION = auto()


class _Description(NamedTuple):
    origin: _Origin
    text: str
    is_copy: bool = False  # it can contain the warehouse's own comment as of the last ingestion
    authored_text: str = ""  # the part of a copy that can have been written in dbt


@dataclass(slots=True)
class Values:
    """The annotations of an object or a column, by URN. Of two rivals, the first added wins."""

    tags: set[str] = field(default_factory=set)
    terms: set[str] = field(default_factory=set)
    properties: dict[str, list[str]] = field(default_factory=dict)
    owners: set[str] = field(default_factory=set)
    description: _Description | None = None

    def __bool__(self) -> bool:
        return bool(self.tags or self.terms or self.properties or self.description)

    def add_labels(self, tags: Tags | None, terms: Terms | None) -> None:
        self.tags.update(tag.tag for tag in (tags.tags if tags else ()))
        self.terms.update(term.urn for term in (terms.terms if terms else ()))

    def add_description(
        self, origin: _Origin, text: str | None, *, is_own: bool = False, is_column: bool = False
    ) -> None:
        """`is_own` says that the text is from the warehouse's dataset, and not from a sibling.

        A dbt column without a description gets the warehouse's comment, with nothing to mark it.
        """
        if not (text := (text or "").strip()):
            return
        authored_text = "" if is_own else _QUOTED_COMMENT.sub("", text)
        if origin is _Origin.INGESTED and (is_column or authored_text != text):
            self._offer_description(_Description(origin, text, True, authored_text))
        else:
            self._offer_description(_Description(origin, text))

    def add_entity(self, entity: Entity) -> None:
        tags, terms = entity.global_tags, entity.glossary_terms
        self.add_labels(tags.value if tags else None, terms.value if terms else None)
        assigned = entity.structured_properties
        for assignment in assigned.value.properties if assigned else ():
            texts = [_text(value) for union in assignment.values for value in union.values()]
            self.properties.setdefault(assignment.property_urn, texts)
        if entity.ownership:
            self.owners.update(owner.owner for owner in entity.ownership.value.owners)
        if entity.documentation:
            self.add_description(_Origin.DOCUMENTATION, entity.documentation.value.get_text())

    def merge(self, other: Self) -> None:
        self.tags |= other.tags
        self.terms |= other.terms
        self.owners |= other.owners
        self.properties = other.properties | self.properties
        if other.description:
            self._offer_description(other.description)

    def urns(self) -> Iterator[str]:
        yield from (*self.tags, *self.terms, *self.properties)

    def notes(self, kind: str, vocabulary: Vocabulary) -> Notes:
        names = {urn: name for urn in sorted(self.urns()) if (name := vocabulary.name(urn))}
        values = {
            "description": [self.description.text] if self.description else [],
            "owners": sorted(map(urns.id_of, self.owners)),
        }
        return Notes(
            kind,
            {urns.id_of(urn): name for urn, name in names.items() if urn in self.tags},
            {urns.id_of(urn): name for urn, name in names.items() if urn in self.terms},
            {
                urns.id_of(urn): Property(name, self.properties[urn])
                for urn, name in names.items()
                if urn in self.properties
            },
            {name: texts for name, texts in values.items() if any(texts)},
            ingested_fields=["description"]
            if self.description and self.description.is_copy
            else [],
            authored_description=self.description.authored_text if self.description else "",
        )

    def _offer_description(self, description: _Description) -> None:
        if not self.description or description.origin < self.description.origin:
            self.description = description


def merge_entities(
    platform: str,
    own: Sequence[Entity],
    siblings: Sequence[Entity],
    fields: Mapping[str, list[Entity]],
    *,
    with_descriptions: bool,
) -> tuple[Values, dict[str, Values]]:
    """Returns the values of the object, and of each column by its dotted path.

    `own` are the entities on the warehouse's platform. `fields` has column entities by dataset.
    """
    own_urns = {entity.urn for entity in own}
    by_entity = {
        entity.urn: _collect_columns(
            entity, fields.get(entity.urn, ()), entity.urn in own_urns, with_descriptions
        )
        for entity in (*own, *siblings)
    }
    # Snowflake's source lower-cases columns, so this spelling survives a table's first ingestion.
    lowered_urns = {entity.urn for entity in siblings if platform == "snowflake"}
    spellings = _choose_spellings([*own, *siblings], by_entity, lowered_urns)
    by_precedence = sorted((*own, *siblings), key=lambda entity: not entity.is_primary_sibling)
    columns: dict[str, Values] = {}
    for entity in by_precedence:
        for name, values in by_entity[entity.urn].items():
            columns.setdefault(spellings[name], Values()).merge(values)

    table, column_terms = Values(), {term for values in columns.values() for term in values.terms}
    for entity in by_precedence:
        values, is_own = Values(), entity.urn in own_urns
        values.add_entity(entity)
        stamp = entity.glossary_terms and entity.glossary_terms.value.audit_stamp
        if is_own and stamp and stamp.time == 0 and platform != "snowflake":
            # DataHub's Dataplex source brings a column's link back as a term of the table.
            values.terms -= column_terms
        if with_descriptions:
            if edited := entity.editable_dataset_properties or entity.editable_container_properties:
                values.add_description(_Origin.EDITED, edited.value.description)
            values.add_description(_Origin.INGESTED, entity.info.description, is_own=is_own)
        table.merge(values)
    return table, columns


def _collect_columns(
    dataset: Entity, fields: Iterable[Entity], is_own: bool, with_descriptions: bool
) -> dict[str, Values]:
    """Returns the annotated columns of one dataset, by dotted path."""
    by_path: dict[str, Values] = {}
    for origin, schema in (
        (_Origin.INGESTED, dataset.schema),
        (_Origin.EDITED, dataset.edited_schema),
    ):
        for column in schema:
            values = by_path.setdefault(column.field_path, Values())
            values.add_labels(column.global_tags, column.glossary_terms)
            if with_descriptions:
                values.add_description(origin, column.description, is_own=is_own, is_column=True)
    for entity in fields:
        if (parsed := urns.parse_field(entity.urn)) and not entity.is_removed:
            by_path.setdefault(parsed[1], Values()).add_entity(entity)

    # Of a column's v1 and v2 paths, the one in the current schema wins. Without one, all count.
    current_paths = {column.field_path for column in dataset.schema}
    current_names = set(map(urns.dotted, current_paths))
    columns: dict[str, Values] = {}
    for path, values in sorted(by_path.items()):
        name = urns.dotted(path)
        if values and name and (path in current_paths or name not in current_names):
            columns.setdefault(name, Values()).merge(values)
    return columns


def _choose_spellings(
    entities: Sequence[Entity], columns: Mapping[str, Mapping[str, Values]], lowered_urns: set[str]
) -> dict[str, str]:
    """Maps each annotated column name to the one spelling that its case variants share.

    Variants stay apart if one schema has several of them, or if no schema has any and one dataset
    annotates several, since those can be different columns. A spelling that only a dataset in
    `lowered_urns` has is lower-cased.
    """
    distinct: set[str] = set()
    in_schemas: set[str] = set()
    first: dict[str, str] = {}
    for entity in entities:
        annotated = list(columns[entity.urn])
        schema = [urns.dotted(column.field_path) for column in entity.schema]
        in_schemas.update(map(str.lower, schema))
        names = {*schema, *(name for name in annotated if name.lower() not in in_schemas)}
        distinct.update(k for k, group in map_reduce(names, str.lower).items() if len(group) > 1)
        # The table's own spelling comes first, so that edits of a sibling do not change it.
        for name in (*annotated, *schema):
            first.setdefault(name.lower(), name.lower() if entity.urn in lowered_urns else name)
    return {
        name: name if name.lower() in distinct else first[name.lower()]
        for entity in entities
        for name in columns[entity.urn]
    }


def _text(value: str | float) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
