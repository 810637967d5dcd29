"""Matches a request to its handler, and refuses whatever the handler did not declare."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from catalog_sandbox.collibra.errors import ApiError, invalid, not_implemented
from catalog_sandbox.collibra.faults import Faults
from catalog_sandbox.collibra.indexes import Registry
from catalog_sandbox.collibra.model import UUID_PATTERN, Named
from catalog_sandbox.collibra.store import Caller, Store
from catalog_sandbox.wire import Request, Response

Json = dict[str, Any]
CORE = "/rest/2.0"
_UUID = re.compile(UUID_PATTERN)
_BULK_CAUSES = {"POST": "BULK_INSERT", "PATCH": "BULK_EDIT", "DELETE": "BULK_DELETE"}


class Body(msgspec.Struct, forbid_unknown_fields=True, rename="camel"):
    """The base of request bodies."""


@dataclass(frozen=True, slots=True)
class Call:
    request: Request
    caller: Caller
    store: Store
    faults: Faults
    key: str  # the path's {id} or {name}

    def texts(self, name: str) -> list[str]:
        return self.request.query.get(name, [])

    def text(self, name: str) -> str | None:
        values = self.texts(name)
        if len(values) > 1:
            raise invalid(f"The parameter {name} takes one value.")
        return values[0] if values else None

    def ids(self, name: str) -> list[str]:
        for value in self.texts(name):
            if not _UUID.match(value):
                raise invalid(f"The parameter {name} takes UUIDs, not '{value}'.")
        return [value.lower() for value in self.texts(name)]

    def id(self, name: str) -> str | None:
        return None if self.text(name) is None else self.ids(name)[0]

    def number(self, name: str, default: int, max_digits: int = 10) -> int:
        text = self.text(name)
        if text is not None and not re.fullmatch(rf"-?[0-9]{{1,{max_digits}}}", text):
            raise invalid(f"The parameter {name} takes a whole number, not '{text}'.")
        return default if text is None else int(text)

    def flag(self, name: str, default: bool) -> bool:
        return parse_flag(name, self.text(name), default)

    def choices(self, name: str, allowed: Iterable[str]) -> list[str]:
        return [parse_choice(name, text, list(allowed)) for text in self.texts(name)]

    def choice(self, name: str, allowed: Iterable[str]) -> str:
        return parse_choice(name, self.text(name), list(allowed))

    def body[T](self, shape: type[T]) -> T:
        if not self.request.headers.get("content-type", "").startswith("application/json"):
            raise ApiError("unsupportedMediaType", "Send application/json.", 415)
        try:
            return msgspec.json.decode(self.request.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise invalid(f"The body is not valid, or not implemented: {error}") from None

    def form(self, allowed: Iterable[str]) -> dict[str, bytes]:
        parts = parse_multipart(self.request)
        for name in parts.keys() - set(allowed):
            raise not_implemented(f"the form field {name}")
        return parts


def parse_flag(name: str, text: str | None, default: bool) -> bool:
    if text is None:
        return default
    return parse_choice(name, text.lower(), ("true", "false")) == "true"


def parse_choice(name: str, text: str | None, allowed: Sequence[str]) -> str:
    """The first of `allowed` is the default."""
    if text is not None and text not in allowed:
        raise invalid(f"{name} takes {' or '.join(allowed)}, not '{text}'.")
    return text or allowed[0]


def parse_multipart(request: Request) -> dict[str, bytes]:
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type != b"multipart/form-data":
        raise ApiError("unsupportedMediaType", "Send multipart/form-data.", 415)
    parts: dict[str, bytes] = {}

    def keep(part: Field | File) -> None:
        name = (part.field_name or b"").decode(errors="replace")
        if isinstance(part, File):
            part.file_object.seek(0)
            parts[name] = part.file_object.read()
        else:
            parts[name] = part.value or b""

    try:
        parser = FormParser(
            "multipart/form-data",
            keep,
            keep,
            boundary=options.get(b"boundary"),
            config={"MAX_MEMORY_FILE_SIZE": len(request.body)},
        )
        parser.write(request.body)
        parser.finalize()
    except FormParserError as error:
        raise invalid(f"The multipart body is not valid: {error}") from None
    return parts


def optional_type[N: Named](
    registry: Registry[N], type_id: str | None, public_id: str | None
) -> N | None:
    if type_id and public_id:
        raise invalid("Give typeId or typePublicId, not both.")
    if public_id:
        return registry.with_public_id(public_id)
    return registry.get(type_id) if type_id else None


def required_type[N: Named](registry: Registry[N], type_id: str | None, public_id: str | None) -> N:
    found = optional_type(registry, type_id, public_id)
    if found is None:
        raise invalid("Give typeId or typePublicId.")
    return found


Handler = Callable[[Call], object]


class Route(NamedTuple):
    method: str
    path: str  # its first {id} or {name} is the call's key
    handler: Handler  # returns a Response, JSON content, or None for an empty body
    parameters: str = ""  # the query parameters that it implements, separated by spaces
    status: int = 200
    uses_store: bool = True  # if not, it answers even while an import holds the store
    permissions: tuple[str, ...] = ()  # the global permissions that the caller needs


@cache
def _pattern(path: str) -> re.Pattern[str]:
    pattern = re.escape(path).replace(r"\{id\}", "([0-9a-fA-F-]{36})")
    return re.compile(pattern.replace(r"\{name\}", "([^/]+)"))


def _cause(route: Route) -> str:
    """What the activities of a call give as their cause."""
    return _BULK_CAUSES.get(route.method, "MANUAL") if route.path.endswith("/bulk") else "MANUAL"


def dispatch(
    routes: Iterable[Route], request: Request, caller: Caller, store: Store, faults: Faults
) -> Response:
    for route in routes:
        match = route.method == request.method and _pattern(route.path).fullmatch(request.path)
        if match:
            break
    else:
        raise not_implemented(f"{request.method} {request.path}", 404)
    caller.permissions.check_global(*route.permissions)
    for name in request.query.keys() - route.parameters.split():
        raise not_implemented(f"the parameter {name} of {route.method} {route.path}")
    key = unquote(match[1]) if match.lastindex else ""
    if "{id}" in route.path and not _UUID.match(key):
        raise invalid(f"'{key}' is not a UUID.")
    call = Call(request, caller, store, faults, key)
    if route.uses_store:
        with store.transaction(caller, _cause(route)):
            content = route.handler(call)
    else:
        content = route.handler(call)
    if isinstance(content, Response):
        return content
    return Response(route.status) if content is None else Response.json(content, route.status)
