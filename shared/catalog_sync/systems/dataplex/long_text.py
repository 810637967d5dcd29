"""Fits names and descriptions to Dataplex's limits, and keeps the full text in an overview.

People edit the same overview in the console, so the full text is a delimited section of it. The
delimiters carry a checksum. A section that no longer matches its checksum was edited by a person,
and is left in place like the rest of their text.
"""

import html
import re
from hashlib import blake2b
from typing import NamedTuple

from catalog_sync.model.resources import Fields, Harmless

FULL_DESCRIPTION = "full_description"  # the resource field that stands for the section
MAX_NAME_BYTES = 256
MAX_DESCRIPTION_BYTES = 1024
MAX_OVERVIEW_BYTES = 100 * 1024

_ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
_HEADER, _FOOTER = "Full description, synced by catalog-sync", "End of the synced description"
_SECTION = re.compile(
    rf"(?:<p>)?{_HEADER} \(([0-9a-f]{{8}})\)((?:(?!{_HEADER} \(\1\)).)*?){_FOOTER} \(\1\)(?:</p>)?",
    re.DOTALL,
)


class FittedText(NamedTuple):
    fields: Fields
    notices: dict[str, str]  # for `Resource.unknown`


def fit_text(name_field: str, name: str, description: str) -> FittedText:
    """Returns the name and description fields, and FULL_DESCRIPTION if the latter is too long."""
    fields = {
        name_field: shorten_text(name, MAX_NAME_BYTES),
        "description": shorten_text(description, MAX_DESCRIPTION_BYTES),
    }
    notices: dict[str, str] = {}
    if fields[name_field] != name:
        notices["name_length"] = Harmless(
            f"The name is shortened to Dataplex's limit of {MAX_NAME_BYTES} bytes."
        )
    if fields["description"] != description:
        fields[FULL_DESCRIPTION] = full_text = _fit_to_overview(description)
        extent = "all of it" if full_text == description else "about its first 100 KiB"
        notices["description_length"] = Harmless(
            f"The description is shortened to Dataplex's limit of {MAX_DESCRIPTION_BYTES:,} "
            f"bytes. The overview of its catalog entry contains {extent}."
        )
    return FittedText({field: text for field, text in fields.items() if text}, notices)


def shorten_text(text: str, max_bytes: int) -> str:
    """Truncates `text` at a word boundary and appends an ellipsis, within `max_bytes` of UTF-8."""
    if len(text.encode()) <= max_bytes:
        return text
    prefix = text.encode()[: max_bytes - len(_ELLIPSIS.encode())].decode(errors="ignore")
    # Text with few or no spaces, such as Japanese, is truncated at a character instead.
    boundaries = range(len(prefix), len(prefix) // 2, -1)
    end = next((index for index in boundaries if text[index].isspace()), len(prefix))
    return prefix[:end].rstrip() + _ELLIPSIS


def may_have_section(*field_sets: Fields) -> bool:
    """Whether any of these descriptions is shortened, so that the overview must be read."""
    return any(fields.get("description", "").endswith(_ELLIPSIS) for fields in field_sets)


def get_section_text(content: str) -> str:
    """Returns the text of our section in an overview's `content`, or an empty string."""
    section = _find_section(content)
    return _decode_text(section[2]) if section else ""


def replace_section(content: str, text: str | None) -> str:
    """Returns `content` with our section set to `text`, or removed if `text` is None."""
    start, end = section.span() if (section := _find_section(content)) else (len(content),) * 2
    return content[:start] + (_render_section(text) if text else "") + content[end:]


def _fit_to_overview(text: str) -> str:
    while (size := len(_render_section(text).encode())) > MAX_OVERVIEW_BYTES:
        text = shorten_text(text, len(text.encode()) * MAX_OVERVIEW_BYTES // size - 100)
    return text


def _render_section(text: str) -> str:
    checksum, body = _compute_checksum(text), html.escape(text).replace("\n", "<br>")
    return f"<p>{_HEADER} ({checksum})</p><p>{body}</p><p>{_FOOTER} ({checksum})</p>"


def _find_section(content: str) -> re.Match[str] | None:
    sections = _SECTION.finditer(content)
    return next((it for it in sections if _compute_checksum(_decode_text(it[2])) == it[1]), None)


def _decode_text(body: str) -> str:
    """Keeps all markup but paragraphs and line breaks, so that added markup fails the checksum."""
    return html.unescape(re.sub(r"<br ?/?>", "\n", re.sub(r"</?p>", "", body)))


def _compute_checksum(text: str) -> str:
    """Ignores whitespace, which an editor may change when it saves other parts of the overview."""
    return blake2b("".join(text.split()).encode(), digest_size=4).hexdigest()
