"""Checks what people wrote against a model, and words each mistake with its place and fix."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError

from catalog_sync.config.document import Document, KeyPath
from catalog_sync.config.settings import Settings
from catalog_sync.errors import ConfigError

_PLAIN_WORDS = {
    "model_type": "expected keys with values here",
    "dict_type": "expected keys with values here",
    "list_type": "expected a list here",
    "string_type": "expected text here",
    "string_too_short": "the value is empty. Fill it in",
    "too_short": "the list is empty. Fill it in, or leave the key out",
}


def validate[S: Settings](document: Document, model: type[S], written: Any, *at: str | int) -> S:
    if isinstance(written, dict):
        written = {
            key: document.pasted(value, *at, key) if key in model.pasted else value
            for key, value in written.items()
        }
    try:
        return model.model_validate(written, context={"folder": document.path.parent})
    except ValidationError as invalid:
        raise ConfigError(
            *(_mistake(document, model, at, error) for error in invalid.errors(include_input=False))
        ) from None


def _mistake(
    document: Document, model: type[Settings], at: KeyPath, error: Mapping[str, Any]
) -> str:
    keys = tuple(key for key in error["loc"] if key != "[key]")
    if error["type"] == "extra_forbidden":
        text = f"unknown key. {suggest(keys[-1], _keys_of(model, keys[:-1]))}"
    elif error["type"] == "missing":
        text = "this key is required. Add it."
    else:
        text = _PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Value error, ")) + "."
    dotted = ".".join(map(str, (*at, *keys))) or "the file"
    return f"{document.place(*at, *keys)}: {dotted}: {text}"


def suggest(word: str, choices: Iterable[str]) -> str:
    known = sorted(choices)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Use one of: {', '.join(known)}." if known else "Add it."


def _keys_of(model: type[Settings], keys: KeyPath) -> list[str]:
    for key in keys:
        if field := model.model_fields.get(str(key)):
            model = next(_models_in(field.annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
