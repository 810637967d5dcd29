"""One request, as the handlers see it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from catalog_sandbox.airflow.errors import ApiError, ParameterError
from catalog_sandbox.airflow.estate import Estate
from catalog_sandbox.airflow.switches import Switches
from catalog_sandbox.wire import Request

Json = dict[str, Any]

PAGING = "limit offset order_by"


@dataclass(frozen=True)
class Call:
    request: Request
    estate: Estate
    switches: Switches
    path: dict[str, str]  # the decoded parts that the route names

    def text(self, name: str, default: str = "") -> str:
        return self.request.query.get(name, [default])[-1]

    def texts(self, name: str) -> list[str]:
        """Only Airflow 2 also splits a list at commas."""
        texts = self.request.query.get(name, [])
        return ",".join(texts).split(",") if texts and self.estate.version == 2 else texts

    def flag(self, name: str, *, default: bool | None = None) -> bool | None:
        if name not in self.request.query:
            return default
        if (text := self.text(name).lower()) not in ("true", "false"):
            raise ParameterError(f"{name} must be true or false, not '{text}'.")
        return text == "true"

    def number(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not re.fullmatch("[0-9]{1,18}", text):
            raise ParameterError(f"{name} must be a whole number, not '{text}'.")
        return int(text)

    def pattern(self, name: str) -> re.Pattern[str]:
        """A parameter that Airflow puts into SQL as `ILIKE '%text%'`."""
        wildcards = {"%": ".*", "_": "."}
        parts = (wildcards.get(letter) or re.escape(letter) for letter in self.text(name))
        return re.compile("".join(parts), re.IGNORECASE)

    def page[T](
        self, listing: str, rows: Sequence[T], orders: Mapping[str, Callable[[T], Any]]
    ) -> list[T]:
        """`rows` come sorted by the first of `orders`, which is the default."""
        if self.estate.version == 3:
            limit = self.number("limit", 50)
        else:
            limit = self.number("limit", 0) or 100
        offset = self.number("offset", 0)
        rows = self._ordered(rows, orders)
        page = list(rows[offset : offset + min(limit, self.switches.page_cap)])
        if offset and page and self._takes_shift(listing):
            page[0] = rows[offset - 1]
        return page

    def _ordered[T](
        self, rows: Sequence[T], orders: Mapping[str, Callable[[T], Any]]
    ) -> Sequence[T]:
        default = next(iter(orders))
        order = self.text("order_by", default)
        name = order.removeprefix("-")
        if name not in orders:
            raise ApiError(
                f"Ordering with '{name}' is disallowed or the attribute does not exist on the model"
            )
        return rows if order == default else sorted(rows, key=orders[name], reverse=order != name)

    def _takes_shift(self, listing: str) -> bool:
        remaining = self.switches.shifted_pages
        for name, count in remaining.items():
            if name == listing and count:
                remaining[name] -= 1
                return True
        return False


class Route(NamedTuple):
    path: str  # a regular expression with named groups
    handler: Callable[[Call], Json]
    parameters: str = ""  # the query parameters that it implements, separated by spaces
    is_public: bool = False
