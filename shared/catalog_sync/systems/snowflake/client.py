"""Runs statements through the SQL API, and follows them to their end."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from catalog_sync.errors import QuotaError, ServiceError, TransientError, UnauthenticatedError
from catalog_sync.model.names import Name
from catalog_sync.runtime.calls import poll_until
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.services import Services
from catalog_sync.systems.snowflake.errors import Cause, SqlError
from catalog_sync.systems.snowflake.settings import SnowflakeConnection
from catalog_sync.systems.snowflake.sign_in import SERVICE, sign_in

Row = dict[str, str]  # by upper-case column name; NULL is empty

PATH = "/api/v2/statements"
_DONE, _RUNNING = "090001", ("333333", "333334")
_FAILED = (408, 422)
_WAREHOUSE_FIXES = {
    Cause.NO_WAREHOUSE: "Grant the role USAGE on `warehouse`.",
    Cause.WAREHOUSE_SUSPENDED: "Resume the warehouse, and set AUTO_RESUME = TRUE on it.",
    Cause.WAREHOUSE_QUOTA: "Raise the resource monitor's quota, or choose another `warehouse`.",
}


class _Column(Struct):
    name: str


class _Shape(Struct, rename="camel"):
    num_rows: int
    row_type: list[_Column]
    partition_info: list[object] = []


class _Reply(Struct, rename="camel"):
    code: str
    statement_handle: str = ""
    message: str = ""
    result_set_meta_data: _Shape | None = None
    data: list[list[str | None]] = []


class _Partition(Struct):
    data: list[list[str | None]]


class Client(Http):
    def __init__(self, connection: SnowflakeConnection, services: Services) -> None:
        self._connection = connection
        self._warehouse_failure = ""  # once set, no further statement is sent
        kind, token = sign_in(connection, services)
        fixed = {"X-Snowflake-Authorization-Token-Type": kind, "Accept": "application/json"}
        caller = services.caller(SERVICE, connection.retry_wait, token.renew)
        super().__init__(
            connection.address,
            caller,
            connection.timeout,
            lambda: fixed | token.headers(),
            connection.ca_bundle,
        )

    def select(self, statement: str) -> list[Row]:
        reply = self.run([statement])
        shape, rows = reply.result_set_meta_data, reply.data
        for number in range(1, len(shape.partition_info) if shape else 0):
            rows += self.get(f"{PATH}/{reply.statement_handle}", _Partition, partition=number).data
        if not shape or len(rows) != shape.num_rows:
            raise TransientError(f"Snowflake gave only part of the query {reply.statement_handle}.")
        names = [column.name.upper() for column in shape.row_type]
        return [dict(zip(names, (cell or "" for cell in row), strict=True)) for row in rows]

    def run(
        self, statements: Sequence[str], check_lease: Callable[[], None] = lambda: None
    ) -> _Reply:
        if self._warehouse_failure:
            raise ServiceError(self._warehouse_failure)
        connection, query = self._connection, {"requestId": str(uuid.uuid4())}
        names = {"warehouse": connection.warehouse, "role": connection.role}
        body = {
            "statement": ";\n".join(statements),
            "timeout": int(connection.statement_timeout),
            "parameters": {
                "multi_statement_count": str(len(statements)),
                "query_tag": "catalog-sync",
            },
            **{key: _stored(name) for key, name in names.items() if name},
        }

        def before_resending() -> None:
            check_lease()
            query["retry"] = "true"  # with the same id, what has run does not run again

        check_lease()
        try:
            reply = self.request(
                "POST",
                PATH,
                _Reply,
                before_resending=before_resending,
                also_read=_FAILED,
                params=query,
                json=body,
            )
        except UnauthenticatedError as error:
            raise ServiceError(
                f"{error}. Check the connection's account and credentials."
            ) from None
        if reply.code in _RUNNING:
            reply = self._follow(reply)
        if reply.code == _DONE:
            return reply
        failure = SqlError(reply.code, reply.message, reply.statement_handle, statements)
        if fix := _WAREHOUSE_FIXES.get(failure.cause):
            self._warehouse_failure = f"{failure}. {fix}"
            raise ServiceError(self._warehouse_failure)
        raise failure

    @cached_property
    def database_kinds(self) -> dict[str, str]:
        """The kind of each visible database, such as STANDARD, by its stored name."""
        return {row["NAME"]: row["KIND"] for row in self.select("SHOW DATABASES")}

    def why_unnameable(self, name: Name) -> str:
        """Where quoted names fold, a statement about this one would reach another."""
        if all(part == part.upper() for part in name) or not self._folds_quoted_names:
            return ""
        return (
            "Its name has lower case letters, which this user's sessions cannot name. "
            "Run ALTER USER ... SET QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE."
        )

    @cached_property
    def _folds_quoted_names(self) -> bool:
        rows = self.select("SHOW PARAMETERS LIKE 'QUOTED_IDENTIFIERS_IGNORE_CASE'")
        return any(row["VALUE"].lower() == "true" for row in rows)

    def _follow(self, accepted: _Reply) -> _Reply:
        def look() -> _Reply:
            with suppress(QuotaError):  # on a poll, that can mean "still running"
                return self.request(
                    "GET", f"{PATH}/{accepted.statement_handle}", _Reply, also_read=_FAILED
                )
            return accepted

        return poll_until(
            look,
            lambda reply: reply.code not in _RUNNING,
            f"The query {accepted.statement_handle}",
            self._connection.retry_wait,
            self._connection.statement_timeout + 60,
        )


def _stored(name: str) -> str:
    """The API takes a name as it is stored, where people write it as in SQL."""
    return name[1:-1] if name[0] == name[-1] == '"' else name.upper()
