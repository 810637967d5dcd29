"""A mapping names one value of the annotations record. Each target adds where it goes."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from catalog_sync.config.settings import OneOrMore, Settings, Text
from catalog_sync.model.annotations import EVERY_PROPERTY, KINDS, Notes, field_name, joined

_NAMED = ("attribute", "responsibility", "classification", "property")

Origin = Literal[
    "attribute",
    "status",
    "articulation-score",
    "average-rating",
    "tags",
    "responsibility",
    "classification",
    "terms",
    "description",
    "owners",
    "property",
]


def _kind(written: str) -> str:
    for kind in KINDS:
        if kind.casefold() == written.casefold():
            return kind
    raise ValueError(f"`{written}` is not an asset type that is synced. Use: {', '.join(KINDS)}")


class ValueMapping(Settings):
    origin: Origin = Field(alias="from", description="Which of the source's values.")
    name: Text | None = Field(None, description="Of the attribute, role, class or property.")
    assets: (
        Annotated[list[Annotated[Text, AfterValidator(_kind)]], OneOrMore, Field(min_length=1)]
        | None
    ) = Field(None, description="Only for these asset types.")

    @model_validator(mode="after")
    def _named_if_needed(self) -> Self:
        if bool(self.name) != (self.origin in _NAMED):
            fix = "takes no `name`. Remove it" if self.name else "needs a `name`. Add it"
            raise ValueError(f"`from: {self.origin}` {fix}")
        return self

    def details(self) -> set[tuple[str, str]]:
        return {
            (self.origin, self.name or ""),
            *((f"on {k}", self.origin) for k in self.assets or KINDS),
        }

    def applies_to(self, notes: Notes) -> bool:
        return not self.assets or notes.kind in self.assets


def value_of(mappings: Iterable[ValueMapping], notes: Notes) -> str:
    """Of the mappings that share one destination."""
    return joined([text for m in mappings for text in notes.texts(m.origin, m.name or "")])


def get_reset_value(mappings: Iterable[ValueMapping]) -> str:
    """Returns what replaces a destination's value once the source has none, or "" to unset it."""
    return "0" if all(mapping.origin == "average-rating" for mapping in mappings) else ""


def is_ingested(mappings: Iterable[ValueMapping], notes: Notes) -> bool:
    """Whether the source copied every text of these mappings from the warehouse."""
    return all(
        field_name(mapping.origin, mapping.name or "") in notes.ingested_fields
        for mapping in mappings
        if notes.texts(mapping.origin, mapping.name or "")
    )


def unoffered(
    details: frozenset[tuple[str, str]], source: str, offered: tuple[str, ...]
) -> str | None:
    mapped = details - {EVERY_PROPERTY}  # asking for all is fine where there are none
    asked = sorted({kind for kind, _ in mapped if kind in get_args(Origin)} - {*offered})
    if not asked:
        return None
    return f"a `{source}` source has no `{asked[0]}`. Use one of: {', '.join(offered)}."
