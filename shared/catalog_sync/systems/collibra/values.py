"""Attribute values in one text form, whether they come from the source or from Collibra."""

import csv
import html
import math
import re
from datetime import UTC, datetime
from typing import Any

from catalog_sync.systems.collibra.client import Reference

SEVERAL = "\x1f"  # between the values of an asset that has one attribute type several times
_ONE_PLAIN_PARAGRAPH = re.compile(r"<p>([^<&]*)</p>|([^<&]*)")
_LINE_BREAK = re.compile(r"<br\s*/?>|(?<=</p>)", re.IGNORECASE)


class AttributeType(Reference, rename="camel"):
    name: str
    public_id: str = ""
    attribute_type_discriminator: str = ""
    resource_type: str = ""  # the deprecated twin of the discriminator
    string_type: str | None = None
    is_integer: bool = False
    allowed_values: list[str] = []

    @property
    def kind(self) -> str:
        kind = self.attribute_type_discriminator or self.resource_type
        return "RichText" if self.string_type == "RICH_TEXT" else kind.removesuffix("AttributeType")

    @property
    def graph_list(self) -> str:
        """The Knowledge Graph's prefix for attributes of this kind."""
        lists = {"Numeric": "numeric", "Boolean": "boolean", "Date": "date"}
        return "multiValue" if self.kind == "MultiValueList" else lists.get(self.kind, "string")

    def from_source(self, text: str) -> str:
        """Raises ValueError if the attribute cannot hold the text."""
        match self.kind:
            case "Numeric":
                number = float(text)
                if not math.isfinite(number) or (self.is_integer and not number.is_integer()):
                    raise ValueError(text)
                return _number(number)
            case "Boolean":
                return self._allowed([text.lower()], ["true", "false"])
            case "Date":
                return datetime.fromisoformat(text).date().isoformat()
            case "SingleValueList":
                return self._allowed([text], self.allowed_values)
            case "MultiValueList":
                return self._allowed(text.split(";"), self.allowed_values)
            case "RichText":
                return self.from_collibra(html.escape(text))
        return text

    def from_collibra(self, value: Any) -> str:
        if isinstance(value, str):
            if self.string_type == "RICH_TEXT":
                return _extract_text(value)
            if self.kind == "MultiValueList":  # the Knowledge Graph gives one line of CSV
                return ";".join(sorted(next(csv.reader([value], skipinitialspace=True), [])))
            return value.strip()
        if isinstance(value, bool):
            return "true" if value else "false"
        return "" if value is None else _number(value)

    def for_import(self, text: str) -> list[dict[str, Any]]:
        match self.kind:
            case "MultiValueList":
                return [{"values": text.split(";")}]
            case "Date":
                midnight = datetime.fromisoformat(text).replace(tzinfo=UTC)
                text = str(int(midnight.timestamp() * 1000))
            case "Boolean":
                text = text.capitalize()
            case "RichText":
                text = html.escape(text)
        return [{"value": text}]

    @staticmethod
    def _allowed(values: list[str], allowed: list[str]) -> str:
        if allowed and not set(values) <= set(allowed):
            raise ValueError(values)
        return ";".join(sorted(set(values)))


class MultilineAttributeType(AttributeType):
    """A text attribute whose line breaks are kept, even if it is rich text."""

    def from_source(self, text: str) -> str:
        lines = map(super().from_source, text.splitlines())
        return "\n".join(filter(None, map(str.strip, lines)))

    def from_collibra(self, value: Any) -> str:
        if self.kind != "RichText" or not isinstance(value, str):
            return super().from_collibra(value)
        lines = map(super().from_collibra, _LINE_BREAK.split(value))
        return "\n".join(filter(None, lines))

    def for_import(self, text: str) -> list[dict[str, Any]]:
        if self.kind != "RichText":
            return super().for_import(text)
        return [{"value": html.escape(text).replace("\n", "<br>")}]


def _extract_text(markup: str) -> str:
    """Most descriptions have no markup, and parsing them would take a quarter of a run."""
    if markup.isprintable() and (match := _ONE_PLAIN_PARAGRAPH.fullmatch(markup)):
        return " ".join((match[1] or match[2] or "").split())
    # Imported here: few jobs need it, and it brings lxml with it.
    from html_text import extract_text

    return str(extract_text(markup, guess_layout=False))


def _number(number: float) -> str:
    return str(int(number)) if number == int(number) else repr(number)
