"""Attribute values: what each kind accepts, and the form in which it is stored."""

import math
from datetime import UTC, datetime
from html import escape
from html.parser import HTMLParser

from catalog_sandbox.collibra.errors import ApiError
from catalog_sandbox.collibra.model import AttributeType, Value

_VOID_ELEMENTS = frozenset({"br", "hr", "img"})
_DROPPED_ELEMENTS = frozenset({"script", "style"})
_DAY_MS = 86_400_000


def stored_value(attribute_type: AttributeType, given: object, normalize_html: bool) -> Value:
    kind = attribute_type.kind
    if kind in ("String", "Script") and isinstance(given, str):
        return _normalized(given) if attribute_type.rich_text and normalize_html else given
    try:
        return _converted(attribute_type, given)
    except ValueError, OverflowError:
        allowed = ", ".join(attribute_type.allowed_values)
        raise ApiError(
            "attributeValueInvalid",
            f"{given!r} is not a value of the {kind} attribute type '{attribute_type.name}'."
            + (f" It allows: {allowed}." if allowed else ""),
        ) from None


def _converted(attribute_type: AttributeType, given: object) -> Value:
    allowed = attribute_type.allowed_values
    match attribute_type.kind, given:
        case "Boolean", bool() | str() if str(given).lower() in ("true", "false"):
            return str(given).lower() == "true"
        case "Numeric", str() | int() | float():
            number = float(str(given))
            if math.isfinite(number) and (number.is_integer() or not attribute_type.is_integer):
                return number
        case "Date", str() | int():
            text = str(given)
            moment = int(text) if text.removeprefix("-").isdigit() else epoch_ms(text)
            return epoch_ms(rfc3339(moment - moment % _DAY_MS))  # refuses a year out of range
        case "SingleValueList", str(choice) if choice in allowed:
            return choice
        case "MultiValueList", list(choices) if all(choice in allowed for choice in choices):
            return tuple(choices)
    raise ValueError(given)


def epoch_ms(text: str) -> int:
    moment = datetime.fromisoformat(text)
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def rfc3339(milliseconds: int) -> str:
    moment = datetime.fromtimestamp(milliseconds // 1000, UTC)
    return f"{moment.isoformat()[:19]}.{milliseconds % 1000:03}Z"


class _Normalizer(HTMLParser):
    """Rewrites HTML as a sanitiser does, so that what is read back differs from what was sent."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.open_elements: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _VOID_ELEMENTS:
            self.open_elements.append(tag)
        if tag not in _DROPPED_ELEMENTS:
            kept = (f' {k}="{escape(v or "")}"' for k, v in attrs if not k.startswith("on"))
            self.parts.append(f"<{tag}{''.join(kept)}>")

    def handle_endtag(self, tag: str) -> None:
        if tag in self.open_elements:
            while self.close_innermost() != tag:
                pass

    def handle_data(self, data: str) -> None:
        if _DROPPED_ELEMENTS.isdisjoint(self.open_elements):
            self.parts.append(escape(data, quote=False).replace("\xa0", "&nbsp;"))

    def close_innermost(self) -> str:
        tag = self.open_elements.pop()
        if tag not in _DROPPED_ELEMENTS:
            self.parts.append(f"</{tag}>")
        return tag


def _normalized(html: str) -> str:
    normalizer = _Normalizer()
    normalizer.feed(html)
    normalizer.close()
    while normalizer.open_elements:
        normalizer.close_innermost()
    return "".join(normalizer.parts).strip()
