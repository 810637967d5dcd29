"""Names and text in Snowflake's SQL. Nothing else builds a quote."""

import re

from catalog_sync.model.names import Name

_PART = r'(?:"((?:[^"]|"")+)"|([A-Za-z_][A-Za-z0-9_$]*))'
_FULL_NAME = re.compile(r"\s*\.\s*".join([_PART] * 3))
# Controls are spelled out, so that each statement of a script keeps to its line.
_ESCAPES = (
    {ord("\\"): "\\\\", ord("'"): "''"}
    | {code: f"\\u{code:04x}" for code in (*range(32), 0x7F, 0x85, 0x2028, 0x2029)}
    | {ord("\n"): "\\n"}
)


def literal(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"


def identifier(*name: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in name)


def among(texts: set[str]) -> str:
    """Returns the operator and operand that test for one of `texts`."""
    if len(texts) == 1:  # only `=` is documented to be pushed down
        return f"= {literal(*texts)}"
    return f"IN ({', '.join(map(literal, sorted(texts)))})"


def parse_tag(written: str) -> Name:
    return parse_full_name(written, "tag")


def parse_full_name(written: str, noun: str) -> Name:
    """Returns the stored name for `database.schema.name`, by Snowflake's quoting rules."""
    if not (match := _FULL_NAME.fullmatch(written)):
        raise ValueError(
            f"`{written}` is not a {noun}'s full name. Write database.schema.{noun}, with double "
            "quotes around a part that has lower case letters or signs"
        )
    parts = match.groups()
    return tuple(
        quoted.replace('""', '"') if quoted else bare.upper()
        for quoted, bare in zip(parts[::2], parts[1::2], strict=True)
    )
