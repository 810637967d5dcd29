"""One request, as the handlers see it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from catalog_sandbox.datahub.errors import ApiError
from catalog_sandbox.datahub.registry import type_of
from catalog_sandbox.datahub.store import Store
from catalog_sandbox.wire import Request, Response


@dataclass(frozen=True)
class Call:
    request: Request
    store: Store
    path: dict[str, str]  # the decoded parts that the route names
    is_admin: bool

    def check_privilege(self, privilege: str) -> None:
        if not self.is_admin and privilege not in self.store.switches.privileges:
            raise ApiError(f"The user is unauthorized: it lacks {privilege}.", 403)

    def check_writable(self, urns: Iterable[str]) -> None:
        for urn in urns:
            self.check_privilege(f"EDIT_ENTITY:{type_of(urn).name}")

    def text(self, name: str, default: str = "") -> str:
        return self.request.query.get(name, [""])[0] or default

    def texts(self, name: str) -> list[str]:
        """A list may be sent as repeated parameters, or with commas."""
        return [
            part for text in self.request.query.get(name, ()) for part in text.split(",") if part
        ]

    def flag(self, name: str, *, default: bool = False) -> bool:
        text = self.text(name, str(default)).lower()
        if text not in ("true", "false"):
            raise ApiError(f"{name} must be true or false, not '{text}'.")
        return text == "true"

    def number(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not re.fullmatch("[0-9]{1,9}", text):
            raise ApiError(f"{name} must be a whole number, not '{text}'.")
        return int(text)

    def body[T](self, shape: type[T]) -> T:
        return decode(self.request.body, shape)


def decode[T](content: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ApiError(f"The body is not valid: {error}") from None


class Route(NamedTuple):
    method: str
    path: str  # a regular expression with named groups
    handler: Callable[[Call], Response]
    parameters: str = ""  # the query parameters that it implements, separated by spaces
    is_write: bool = False
