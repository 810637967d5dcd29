"""What an HTTP stand-in receives and answers, free of any server."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import msgspec


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str  # as sent: still percent-encoded, without the query
    query: Mapping[str, list[str]]
    headers: Mapping[str, str]  # names in lower case
    body: bytes


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, content: Any, status: int = 200) -> Response:
        return cls(status, msgspec.json.encode(content), {"Content-Type": "application/json"})


class HttpStandIn(Protocol):
    """A service on a port of its own. The server adds counting, latency and faults."""

    def handle(self, request: Request) -> Response: ...

    def is_write(self, request: Request) -> bool:
        """Whether the call counts as a write. A query or a sign-in sent by POST does not."""

    def error(self, status: int, message: str) -> Response:
        """An error in this service's own format, for injected faults."""


class SystemStandIn(HttpStandIn, Protocol):
    """An HTTP stand-in with a section of the scenario and a connection, both under its name."""

    @property
    def secret_keys(self) -> Collection[str]:
        """The keys of `credentials` that a deployment keeps in Secret Manager."""

    def credentials(self) -> Mapping[str, Any]:
        """The connection's settings, other than `url` and `retry_wait`."""

    def headers(self) -> Mapping[str, str]:
        """Headers that sign a call in."""

    def replace(self, section: Mapping[str, Any]) -> None: ...

    def configure(self, switches: Mapping[str, Any]) -> None: ...

    def close(self) -> None:
        """Ends the calls that are waiting."""


class ScenarioError(ValueError):
    """A scenario that cannot be served. The message names the place and the fix."""
