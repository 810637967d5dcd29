"""The `query` of SearchEntries: words and qualified predicates, in any letter case."""

from collections.abc import Callable, Iterator

from catalog_sandbox.google.conditions import Condition, parse_condition
from catalog_sandbox.google.records import EntryRecord
from catalog_sandbox.google.section import walk
from catalog_sandbox.rpc import invalid, unimplemented


def _type_spellings(entry: EntryRecord) -> tuple[str, ...]:
    project, type_id, _location = entry.type
    # A system type also answers to its alias: bigquery-table to `table`.
    alias = type_id if entry.is_custom else type_id.removesuffix("-version").rpartition("-")[2]
    return type_id, alias, f"{project.id}.global.{type_id}", f"{project.number}.global.{type_id}"


_EXACT_ONLY = ("location", "system", "type")
_READERS: dict[str, Callable[[EntryRecord], tuple[str, ...]]] = {
    "displayname": lambda entry: (entry.display_name,),
    "fully_qualified_name": lambda entry: (entry.fully_qualified_name,),
    "location": lambda entry: (entry.group.location,),
    "name": lambda entry: (entry.id.rpartition("/")[2],),
    "projectid": lambda entry: (entry.group.project.id,),
    "system": lambda entry: (entry.system,),
    "type": _type_spellings,
}


def parse_query(query: str) -> Condition:
    return parse_condition(query, _predicate, _match_word)


def _get_aspect_strings(entry: EntryRecord) -> Iterator[tuple[str, str]]:
    """Yields `NUMBER.LOCATION.TYPE.FIELD` and the value of each written top-level string.

    Search does not reach the keys and values inside a map, an array or a record.
    """
    for key, aspect in entry.written_aspects.items():
        for name, value in aspect.data.fields.items() if aspect else ():
            if value.HasField("string_value"):
                yield f"{key.partition('@')[0]}.{name}", value.string_value


def _match_word(word: str) -> Condition:
    def matches(entry: EntryRecord) -> bool:
        texts = (
            entry.display_name,
            entry.details.description,
            *(column.name for _, column in walk(entry.columns)),
            *(value for _, value in _get_aspect_strings(entry)),
        )
        return any(word.lower() in text.lower() for text in texts)

    return matches


def _match_aspect_field(text: str) -> Condition:
    """`aspect:PROJECT.LOCATION.TYPE.FIELD:TEXT`. The stand-in does not compare the project."""
    field_path, separator, substring = text.lower().partition(":")
    if not separator:
        raise unimplemented("an `aspect:` predicate without a field and a substring")
    return lambda entry: any(
        path.partition(".")[2] == field_path.partition(".")[2] and substring in value.lower()
        for path, value in _get_aspect_strings(entry)
    )


def _predicate(key: str, sign: str, value: str) -> Condition:
    if (key, sign) == ("aspect", ":"):
        return _match_aspect_field(value)
    if key not in _READERS:
        raise unimplemented(f"the search predicate '{key}'")
    if sign not in ("=", ":") or (sign == ":" and key in _EXACT_ONLY):
        raise invalid(f"The search predicate '{key}' does not take '{sign}'.")
    if value.startswith("("):
        combine, separator = (any, "|") if "|" in value else (all, ",")
        parts = [_predicate(key, sign, part.strip()) for part in value[1:-1].split(separator)]
        return lambda entry: combine(part(entry) for part in parts)
    read, wanted = _READERS[key], value.lower()
    if sign == "=":
        return lambda entry: any(wanted == text.lower() for text in read(entry))
    return lambda entry: any(wanted in text.lower() for text in read(entry))
