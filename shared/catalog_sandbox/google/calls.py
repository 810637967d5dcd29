"""What Google's calls have in common: resource names, paging, locking and refusals."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any
from zlib import crc32

import grpc
from google.cloud.dataplex_v1 import types

from catalog_sandbox.rpc import Methods, Rpc, RpcError, invalid, unimplemented


class NamePattern:
    """A form of resource name. `*` stands for one segment, and `**` for the rest."""

    def __init__(self, template: str) -> None:
        self._template = template
        self.expression = re.compile(template.replace("**", "(.+)").replace("*", "([^/]+)"))

    def parse(self, name: str) -> tuple[str, ...]:
        if match := self.expression.fullmatch(name):
            return match.groups()
        raise invalid(f"Malformed name: '{name}'. Expected the form {self._template}.")


def locked_methods(
    service: str, handlers: Mapping[str, Callable[[Any], Any]], lock: AbstractContextManager[Any]
) -> Methods:
    """Dataplex methods, given by their short names, that each run under `lock`."""

    def run(handle: Callable[[Any], Any], request: Any) -> Any:
        with lock:
            return handle(request)

    return {
        f"{service}/{name}": Rpc(
            getattr(types, f"{name}Request").pb(),
            partial(run, handle),
            is_write=not name.startswith(("Get", "List")),
        )
        for name, handle in handlers.items()
    }


def refusal(status: str, message: str) -> RpcError:
    """An error whose status a switch names."""
    return RpcError(grpc.StatusCode[status], message)


def refuse_options(request: Any, *fields: str) -> None:
    given = {field.name for field, _ in request.ListFields()}
    for field in fields:
        if field in given:
            raise unimplemented(f"`{field}` in {request.DESCRIPTOR.name}")


@dataclass(frozen=True, slots=True)
class Paging:
    default: int
    maximum: int

    def page[Item](
        self,
        items: Sequence[Item],
        key: Callable[[Item], str],
        *,
        size: int,
        token: str,
        query: str,
        keep: Callable[[Item], bool] | None = None,
    ) -> tuple[list[Item], str]:
        """A page of `items`, which are sorted by `key`, and the token for the next one.

        A token holds the last key, so a page costs the same wherever it lies, and items that come
        or go shift no others. It is valid only for the same `query`.
        """
        if size < 0:
            raise invalid("The page size must not be negative.")
        size = min(size or self.default, self.maximum)
        seal = f"{crc32(query.encode()):08x}"
        start = bisect_right(items, _last_key(token, seal), key=key) if token else 0
        rest = (items[index] for index in range(start, len(items)))
        found = list(islice(filter(keep, rest) if keep else rest, size + 1))
        if len(found) <= size:
            return found, ""
        return found[:size], urlsafe_b64encode((seal + key(found[size - 1])).encode()).decode()

    def of_request[Item](
        self,
        request: Any,
        items: Sequence[Item],
        key: Callable[[Item], str],
        keep: Callable[[Item], bool] | None = None,
    ) -> tuple[list[Item], str]:
        query = [
            value
            for field, value in request.ListFields()
            if field.name not in ("page_size", "page_token")
        ]
        size, token = request.page_size, request.page_token
        return self.page(items, key, size=size, token=token, query=repr(query), keep=keep)


def _last_key(token: str, seal: str) -> str:
    try:
        content = urlsafe_b64decode(token).decode()
    except ValueError:
        content = ""
    if not content.startswith(seal):
        raise invalid("The page token is invalid, or belongs to a call with other parameters.")
    return content.removeprefix(seal)
