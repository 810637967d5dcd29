"""Complete reads from the Knowledge Graph, which cuts every list at its limit without a word."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Never

import msgspec
from more_itertools import take
from msgspec import Struct

from catalog_sync.errors import NotFoundError, RefusedError, ServiceError, TransientError
from catalog_sync.systems.collibra.client import SERVICE, Client, Reference

Filter = dict[str, Any]

PATH = "/graphql/knowledgeGraph/v1"
# Collibra computes a query's size from its limits. Older versions count an object as two nodes.
OBJECT_COST = 2
VALUES_PER_QUERY = 1000
OVERFLOW_PAGE = 200
_SIZE_ERROR = re.compile(r"size limit|exceed.*\b(nodes|fields)\b", re.IGNORECASE)
_SIZE_NUMBERS = re.compile(r"(\d[\d,]*) fields\D+(\d[\d,]*) fields")
_TIMEOUT_ERROR = re.compile(r"timed? ?out", re.IGNORECASE)
_FILTER_TYPES = {
    "assets": "AssetFilter",
    "domains": "DomainFilter",
    "communities": "CommunityFilter",
}


@dataclass(frozen=True)
class Nested:
    """A list inside each row. Its limit should be just above what most rows have."""

    alias: str  # also the attribute of the row's struct
    source: str
    fields: str
    limit: int
    where: str = ""

    def text(self, limit: int, offset: int = 0) -> str:
        where = f",where:{self.where}" if self.where else ""
        arguments = f"limit:{limit},offset:{offset},order:{{id:asc}}{where}"
        return f"{self.alias}:{self.source}({arguments}){{{self.fields}}}"

    def cost(self, limit: int) -> int:
        return limit * (1 + OBJECT_COST * self.fields.count("{"))


@dataclass(frozen=True)
class Selection[R: Reference]:
    row: type[R]
    fields: str  # scalars and single objects
    lists: tuple[Nested, ...] = ()

    @cached_property
    def text(self) -> str:
        return " ".join(["id", self.fields, *(nested.text(nested.limit) for nested in self.lists)])

    @cached_property
    def row_cost(self) -> int:
        list_cost = sum(nested.cost(nested.limit) for nested in self.lists)
        return 1 + OBJECT_COST * self.fields.count("{") + list_cost


class _PageTooLargeError(Exception):
    """The page limits have been lowered, so the query must be built again."""


class _Error(Struct):
    message: str = ""
    extensions: dict[str, Any] | None = None


class _Reply(Struct, rename="camel"):
    data: dict[str, msgspec.Raw] | None = None
    errors: list[_Error] | None = None
    user_message: str = ""  # of a 400 response in the REST API's format


def one_of(ids: Iterable[str]) -> str:
    """A filter on a `type`, for a nested list."""
    return f"{{type:{{id:{{in:{msgspec.json.encode(sorted(ids)).decode()}}}}}}}"


def by_id(ids: list[str]) -> Filter:
    return {"id": {"in": ids}}


class Graph:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._limits = client.page_limits

    def find[R: Reference, V](
        self,
        root: str,
        selection: Selection[R],
        values: Iterable[V],
        where: Callable[[list[V]], Filter],
    ) -> Iterator[R]:
        """Every row that matches any of many values."""
        # One fewer than a page, so that a lookup by unique values is known to be complete.
        remaining = iter(values)
        while chunk := take(
            max(1, min(VALUES_PER_QUERY, self._limits.get_page_size(selection.row_cost) - 1)),
            remaining,
        ):
            yield from self.scan(root, selection, where(chunk))

    def scan[R: Reference](self, root: str, selection: Selection[R], where: Filter) -> Iterator[R]:
        condition = where
        while True:
            cost = selection.row_cost
            size = self._limits.get_page_size(cost)
            try:
                rows = self._query(root, selection.row, selection.text, condition, size, cost)
            except _PageTooLargeError:
                continue
            for nested in selection.lists:
                self._complete(root, selection.row, nested, rows)
            yield from rows
            if len(rows) < size:
                return
            condition = {"_and": [where, {"id": {"gt": rows[-1].id}}]}

    def _complete[R: Reference](
        self, root: str, kind: type[R], nested: Nested, rows: Sequence[R]
    ) -> None:
        """Appends the remaining items to each row's `nested` list that reached its limit."""
        lists = {row.id: getattr(row, nested.alias) for row in rows}
        pending = [row_id for row_id, items in lists.items() if len(items) >= nested.limit]
        while pending:
            limit = max(1, min(OVERFLOW_PAGE, (self._limits.node_cap - 1) // nested.cost(1)))
            offset, cost = len(lists[pending[0]]), 1 + nested.cost(limit)
            at_offset = (row_id for row_id in pending if len(lists[row_id]) == offset)
            ids = take(self._limits.get_page_size(cost), at_offset)
            row_type, text = _with_only(kind, nested.alias), f"id {nested.text(limit, offset)}"
            try:
                pages = self._query(root, row_type, text, by_id(ids), len(ids), cost)
            except _PageTooLargeError:
                continue
            if len(pages) < len(ids):
                raise TransientError("An asset vanished from Collibra while it was being read.")
            complete = set()
            for page in pages:
                items = getattr(page, nested.alias)
                lists[page.id] += items
                if len(items) < limit:
                    complete.add(page.id)
            pending = [row_id for row_id in pending if row_id not in complete]

    def _query[R: Reference](
        self, root: str, kind: type[R], fields: str, where: Filter, limit: int, row_cost: int
    ) -> list[R]:
        """Raises _PageTooLargeError if the same rows can be requested in a smaller query."""
        filter_type = _FILTER_TYPES[root]
        query = (
            f"query($where:{filter_type})"
            f"{{{root}(limit:{limit},order:{{id:asc}},where:$where){{{fields}}}}}"
        )
        rows: list[R] = []
        is_minimal = limit == 1 and row_cost > self._limits.node_cap

        def shrink_after_timeout() -> None:
            if limit > 1:
                self._limits.record_timeout(limit)
                raise _PageTooLargeError

        def check(reply: _Reply) -> None:
            for error in reply.errors or ():
                message = f"{SERVICE} Knowledge Graph answered: {error.message[:500]}"
                if _SIZE_ERROR.search(error.message):
                    self._lower_node_cap(message, limit * row_cost, is_minimal)
                if _TIMEOUT_ERROR.search(error.message):
                    shrink_after_timeout()
                invalid = (error.extensions or {}).get("classification") == "ValidationError"
                raise (ServiceError if invalid else TransientError)(message)
            if reply.user_message:
                raise RefusedError(
                    f"{SERVICE} POST {PATH} answered 400: {reply.user_message[:500]}"
                )
            try:
                rows[:] = _decoder(kind).decode((reply.data or {})[root])
            except (KeyError, msgspec.DecodeError) as error:
                raise TransientError(
                    f"{SERVICE} Knowledge Graph gave no whole list: {error}"
                ) from None

        try:
            self._client.request(
                "POST",
                PATH,
                _Reply,
                check=check,
                also_read=(400,),
                on_timeout=shrink_after_timeout,
                json={"query": query, "variables": {"where": where}},
            )
        except NotFoundError as error:
            fix = "Ask an administrator to switch on the Knowledge Graph API."
            raise ServiceError(f"{error}. {fix}") from None
        self._limits.record_success()
        return rows

    def _lower_node_cap(self, message: str, query_cost: int, is_minimal: bool) -> Never:
        """Scales `query_cost` by the two sizes in `message`, since Collibra may count otherwise."""
        if is_minimal:
            raise ServiceError(f"{message} Ask an administrator to raise the node limit.")
        node_cap = query_cost // 2
        if match := _SIZE_NUMBERS.search(message):
            requested, maximum = (int(number.replace(",", "")) for number in match.groups())
            if maximum < requested:
                node_cap = query_cost * maximum // requested
        self._limits.lower_node_cap(node_cap)
        raise _PageTooLargeError


@cache
def _decoder[R: Reference](kind: type[R]) -> msgspec.json.Decoder[list[R]]:
    return msgspec.json.Decoder(list[kind])  # type: ignore[valid-type]


@cache
def _with_only(kind: type[Reference], name: str) -> Any:
    (field,) = (field for field in msgspec.structs.fields(kind) if field.name == name)
    return msgspec.defstruct("Overflow", [(name, field.type)], bases=(Reference,))
