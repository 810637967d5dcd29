"""The annotations record: what stewards said about an object and its columns."""

from typing import NamedTuple

from msgspec import Struct

from catalog_sync.model.names import Name

TAGS, TERMS, PROPERTY = "tags", "terms", "property"
GLOSSARY = ("(glossary)",)  # the area and scope of terms and categories
GLOSSARY_DETAIL = ("glossary", "")  # a target asks for the terms themselves
EVERY_PROPERTY = (PROPERTY, "")
SCHEMA, TABLE, VIEW, SEMANTIC_VIEW, COLUMN = KINDS = (
    "Schema",
    "Table",
    "Database View",
    "Semantic View",
    "Column",
)


class Property(NamedTuple):
    name: str
    values: list[str]


class Notes(Struct, omit_defaults=True, gc=False):
    """Tags, terms and properties are by the source's id, which outlives a rename."""

    kind: str = ""  # one of KINDS
    tags: dict[str, str] = {}
    terms: dict[str, str] = {}
    properties: dict[str, Property] = {}
    values: dict[str, list[str]] = {}  # by `field_name`, such as `status`
    # The names in `values` whose text the source copied from the warehouse's own object. The copy
    # may be stale, so the warehouse's target writes it only where the object has no value.
    ingested_fields: list[str] = []
    # The part of an ingested description that can be the source's own, such as a dbt model's.
    authored_description: str = ""

    def texts(self, field: str, name: str = "") -> list[str]:
        if field == PROPERTY:
            named = (p for key, p in self.properties.items() if name in (key, p.name))
            return [value for found in named for value in found.values]
        if field in (TAGS, TERMS):
            return list((self.tags if field == TAGS else self.terms).values())
        return self.values.get(field_name(field, name), [])


class Annotations(Struct, omit_defaults=True, tag=str.lower, tag_field="is"):
    path: Name  # the object's name where its data is: project, dataset, table, or the like
    notes: Notes
    columns: dict[str, Notes] = {}  # by dotted path
    platform: str = ""  # empty if the source does not know
    entry: str = ""  # the name of its catalog entry, if the source knows it

    @property
    def size(self) -> int:
        return 1 + len(self.columns)


class Concept(Struct, omit_defaults=True, tag=str.lower, tag_field="is"):
    """A glossary's term, or a category of terms."""

    id: str
    name: str
    description: str = ""
    is_category: bool = False
    above: list[str] = []  # the ids of its categories, from the top

    @property
    def size(self) -> int:
        return 1


def field_name(field: str, name: str = "") -> str:
    return f"{field}:{name}" if name else field


def joined(texts: list[str]) -> str:
    return ";".join(sorted({text for text in texts if text}))
