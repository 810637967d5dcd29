"""The building blocks of every settings model."""

import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, ClassVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) *([smhd])")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
VARIABLE = re.compile(r"\$\{(\w+)\}")


def _as_written(schema: dict[str, Any], model: Any) -> None:
    """Has the JSON Schema describe what people type, not what it is turned into."""
    for key, about in schema.get("properties", {}).items():
        choices = about.get("anyOf", [about])
        if about.pop("x-duration", False) and isinstance(
            seconds := about.get("default"), int | float
        ):
            unit = max(
                (u for u, size in _SECONDS.items() if seconds % size == 0),
                key=_SECONDS.__getitem__,
                default="s",
            )
            about["default"] = f"{seconds / _SECONDS[unit]:g}{unit}"
        is_list = any(choice.get("type") == "array" for choice in choices)
        if key in model.pasted or key in model.shorthands or is_list:
            kept = {word: about.pop(word) for word in ("description", "default") if word in about}
            others = ["string", "array"] if key in model.shorthands else ["string"]
            schema["properties"][key] = {**kept, "anyOf": [about, {"type": others}]}


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        defer_build=True,
        json_schema_extra=_as_written,
    )

    # Keys whose value may be JSON text or the path of a JSON file.
    pasted: ClassVar[tuple[str, ...]] = ()
    # Keys whose value may also be a word or a list.
    shorthands: ClassVar[tuple[str, ...]] = ("include", "quotas")

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {k: v for k, v in given.items() if v is not None or k not in cls.model_fields}


def _seconds(given: Any) -> float:
    if not (match := _DURATION.fullmatch(str(given).strip().lower())):
        raise ValueError(f"`{given}` is not a duration. Write it like 30s, 15m, 12h or 7d")
    if (seconds := float(match[1]) * _SECONDS[match[2]]) > 36_500 * _SECONDS["d"]:
        raise ValueError(f"`{given}` is over a hundred years. Shorten it")
    return seconds


def _seconds_or_never(given: Any) -> float:
    return float("inf") if str(given).strip().lower() == "never" else _seconds(given)


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def as_uuid(given: str) -> str:
    if not is_uuid(text := given.strip().lower()):
        cause = f"`{given}` is not an id" if text else "the id is empty"
        raise ValueError(f"{cause}. Copy the UUID from the address of its page in Collibra")
    return text


def expand_variables(text: str) -> str:
    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise ValueError(f"the environment variable {match[1]} is not set. Export it")
        return os.environ[match[1]]

    return VARIABLE.sub(value, text)


def _expanded(given: Any) -> Any:
    return expand_variables(given) if isinstance(given, str) else given


def _normalize_url(given: str) -> str:
    text = expand_variables(given)
    url = urlsplit(text if "://" in text else f"https://{text}")
    if url.username is not None or url.query:
        raise ValueError("an address may hold no credentials and no query. Remove them")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError(f"`{text}` is not an address. Write it like https://host")
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"


def is_remote_http(url: str) -> bool:
    """Returns whether requests to `url` would leave this machine unencrypted."""
    parts = urlsplit(url)
    return parts.scheme == "http" and not _is_loopback(str(parts.hostname))


def _reject_remote_http(url: str) -> str:
    if is_remote_http(url):
        raise ValueError("http:// would send credentials in the clear. Use https://")
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    if "\0" in str(path):
        raise ValueError("a path cannot hold a NUL. Remove it")
    return folder / os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Text = Annotated[str, StringConstraints(min_length=1)]
LowerText = Annotated[str, StringConstraints(min_length=1, to_lower=True)]
_WRITTEN = WithJsonSchema({"type": "string", "x-duration": True})
Duration = Annotated[float, BeforeValidator(_seconds), _WRITTEN]
DurationOrNever = Annotated[float, BeforeValidator(_seconds_or_never), _WRITTEN]
Uuid = Annotated[str, AfterValidator(as_uuid)]
Variable = Annotated[Text, BeforeValidator(_expanded)]
Secret = Annotated[SecretStr, BeforeValidator(_expanded)]
# An HttpUrl may be plain HTTP to any host, so it belongs in an HttpConnection, which checks it.
HttpUrl = Annotated[str, AfterValidator(_normalize_url)]
Address = Annotated[HttpUrl, AfterValidator(_reject_remote_http)]
LocalPath = Annotated[Path, AfterValidator(_beside_config)]
OneOrMore = BeforeValidator(_as_list)
