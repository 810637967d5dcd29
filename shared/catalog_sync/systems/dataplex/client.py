"""Calls Dataplex through Google's client, and hands back raw protobuf, which is far cheaper."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote

import grpc
from google.api_core.exceptions import from_grpc_error, from_grpc_status
from google.cloud import dataplex_v1

from catalog_sync.errors import ConfigError, QuotaError, ServiceError, TransientError
from catalog_sync.model.resources import Change, Key
from catalog_sync.runtime.calls import Caller, Quota, poll_until
from catalog_sync.runtime.google import google_errors, grpc_client, identity
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.settings import DataplexConnection

OPERATION_TIMEOUT = 600  # seconds; short enough to end within a task's own timeout


class Google:
    """One connection's identity, quotas and clients."""

    def __init__(self, connection: DataplexConnection, services: Services) -> None:
        self.connection = connection
        self.tally = services.tally
        self.quota_share = services.quota_share
        self.services = services
        self._identity = identity(connection.credentials)
        self.dataplex = self.caller("dataplex")

    @property
    def project(self) -> str:
        if project := self.connection.project or self._identity.project:
            return project
        raise ConfigError(
            "The Google credentials name no project. Set `project` in the connection."
        )

    @cached_property
    def catalog(self) -> dataplex_v1.CatalogServiceClient:
        return self.client(dataplex_v1.CatalogServiceClient, self.connection.endpoints.dataplex)

    @cached_property
    def get_entry(self) -> Callable[..., Any]:
        """The client's method, on its channel but without its layers, which cost as much again."""
        request_type = dataplex_v1.GetEntryRequest.pb()
        transport: Any = self.catalog.transport
        send = transport.grpc_channel.unary_unary(
            "/google.cloud.dataplex.v1.CatalogService/GetEntry",
            request_type.SerializeToString,
            dataplex_v1.Entry.pb().FromString,
        )

        def get_entry(request: dict[str, Any], timeout: float, **_: Any) -> Any:
            routing = ("x-goog-request-params", f"name={quote(request['name'])}")
            try:
                return send(request_type(**request), timeout, (routing,))
            except grpc.RpcError as error:
                raise from_grpc_error(error) from None

        return get_entry

    @cached_property
    def storage(self) -> Any:
        from google.cloud.storage import Client  # slow to import, and few runs need it

        endpoint = self.connection.endpoints.storage
        options = {"api_endpoint": endpoint} if endpoint else None
        return Client(
            self.connection.project or "-", self._identity.credentials, client_options=options
        )

    @property
    def bucket(self) -> Any:
        return self.storage.bucket(str(self.connection.bucket).removeprefix("gs://").strip("/"))

    def store[C](self, method: Callable[..., C], *arguments: Any, **options: Any) -> C:
        """Calls a method of Cloud Storage's client."""

        def send() -> C:
            with google_errors(f"storage {method.__name__}"):
                return method(*arguments, **options, retry=None, timeout=self.connection.timeout)

        return self.caller("storage").call(method.__name__, send)

    def client[C](self, kind: type[C], address: str | None) -> C:
        return grpc_client(kind, address, self._identity)

    def caller(self, service: str) -> Caller:
        return self.services.caller(service, self.connection.retry_wait, self._identity.renew)

    def rest(self, service: str, url: str) -> Http:
        return Http(url, self.caller(service), self.connection.timeout, self._identity.headers)

    def quota(self, name: str, resource: str) -> Quota | None:
        """Google counts by project and, but for one quota, location. Each name begins with both."""
        quotas = self.connection.quotas
        if not (calls := getattr(quotas, name) * self.quota_share):
            return None
        seconds = 1 if name.endswith("_per_second") else quotas.window
        places = resource.split("/")[1 : 2 if name == "product_updates" else 4 : 2]
        return Quota((name, *places), max(1, int(calls)), seconds)

    def seconds(self, name: str, calls: int) -> float:
        """How long a quota makes these calls wait."""
        quota = self.quota(name, "")
        return max(calls - 1, 0) // quota.calls * quota.seconds if quota else 0

    def call(
        self,
        method: Callable[..., Any],
        request: dict[str, Any],
        quota: str = "",
        caller: Caller | None = None,
        check_lease: Callable[[], None] | None = None,
    ) -> Any:
        caller = caller or self.dataplex
        body = next((value for value in request.values() if isinstance(value, dict)), {})
        resource = request.get("name") or request.get("parent") or body["name"]
        what = f"{method.__name__} {resource}"

        def send() -> Any:
            if check_lease:  # here, since the wait for quota may have been long
                check_lease()
            with google_errors(f"{caller.service} {what}"):
                reply = method(request=request, retry=None, timeout=self.connection.timeout)
            reply = getattr(reply, "operation", reply)
            reply = next(reply.pages) if hasattr(type(reply), "pages") else reply
            reply = type(reply).pb(reply) if hasattr(type(reply), "pb") else reply
            if getattr(reply, "name", None) == "":  # every resource and operation has one
                raise TransientError(f"{caller.service} {what} gave an empty reply.")
            return reply

        return caller.call(what, send, quota=self.quota(quota, resource) if quota else None)

    def finish(self, client: Any, operation: Any) -> None:
        """Follows a long-running operation to its end."""
        if not operation.done:
            request = {"name": operation.name}
            operation = self.wait_for(
                lambda: self.call(client.get_operation, request),
                lambda seen: seen.done,
                operation.name,
            )
        if operation.error.code:
            with google_errors(f"dataplex {operation.name}"):
                raise from_grpc_status(operation.error.code, operation.error.message)

    def wait_for[C](self, look: Callable[[], C], has_ended: Callable[[C], bool], what: str) -> C:
        timeout = min(self.connection.job_timeout, OPERATION_TIMEOUT)
        return poll_until(look, has_ended, what, self.connection.retry_wait, timeout)

    def pages(
        self,
        method: Callable[..., Any],
        request: dict[str, Any],
        quota: str = "",
        caller: Caller | None = None,
    ) -> Iterator[Any]:
        """Each page is a call of its own, so that only the page that failed is asked for again."""
        token = ""
        while True:
            page = self.call(method, {**request, "page_token": token}, quota, caller)
            yield page
            if not (token := page.next_page_token):
                return


def each_refusal(
    write: Callable[[Change], None], changes: Sequence[Change], threads: int
) -> dict[Key, str]:
    """Writes each change by itself. Only a spent quota stops the others."""

    def attempt(change: Change) -> str:
        try:
            write(change)
        except QuotaError:
            raise
        except ServiceError as error:
            return f"Dataplex did not take it: {error}"
        return ""

    errors = in_parallel(attempt, changes, threads)
    return {change.key: error for change, error in zip(changes, errors, strict=True) if error}
