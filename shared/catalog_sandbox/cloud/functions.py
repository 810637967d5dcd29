"""Where the functions are served, and how a delivery reaches one."""

import socket
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from catalog_sandbox.shapes import unknown
from catalog_sandbox.traffic import Traffic

SERVICE = "functions"
WORK = "work"
SYNC_ENTITY = "sync_entity"
NO_ANSWER = 0  # in place of a status


class Address(NamedTuple):
    host: str
    port: int
    path: str


@dataclass(frozen=True, slots=True)
class Call:
    method: str
    headers: Mapping[str, str]
    body: bytes
    timeout: float
    decoded: bytes = b""  # what the body holds in base64, so that faults can match it


def read_addresses(urls: Mapping[str, Any]) -> dict[str, Address | None]:
    for name in urls:
        if name not in (WORK, SYNC_ENTITY):
            raise ValueError(unknown("function", name, (WORK, SYNC_ENTITY)))
    return {name: None if url is None else _loopback(name, str(url)) for name, url in urls.items()}


def _loopback(name: str, url: str) -> Address:
    with suppress(ValueError):
        parts = urlsplit(url)
        host = parts.hostname or ""
        # A host name is refused too, since it may resolve to anything.
        if parts.scheme == "http" and parts.port and ip_address(host).is_loopback:
            return Address(host, parts.port, parts.path or "/")
    raise ValueError(f"{name}: '{url}' is not a loopback address; use http://127.0.0.1:PORT")


class Caller:
    """Calls functions through counting and faults. It uses no proxy and follows no redirect."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._sockets: set[socket.socket] = set()
        self._stopping = False
        traffic.add_service(SERVICE)

    def call(self, function: str, address: Address, call: Call) -> int:
        fault = self._traffic.admit(
            SERVICE,
            function,
            is_write=True,
            describe=lambda: (call.body + b"\n" + call.decoded).decode(errors="replace"),
        )
        if fault and fault.status and fault.kind == "status":
            return fault.status
        try:
            status = self._exchange(address, call)
        except OSError, HTTPException:
            return NO_ANSWER
        return NO_ANSWER if fault and fault.kind == "lost_answer" else status

    def stop(self) -> None:
        self._stopping = True
        for connection in self._sockets.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _exchange(self, address: Address, call: Call) -> int:
        if self._stopping:
            return NO_ANSWER
        trace = uuid4().hex
        headers = {
            **call.headers,
            "X-Cloud-Trace-Context": f"{trace}/1",
            "traceparent": f"00-{trace}-{1:016x}-00",
        }
        encoded = {name: value.encode() for name, value in headers.items()}
        with closing(HTTPConnection(address.host, address.port, call.timeout)) as connection:
            connection.connect()
            self._sockets.add(opened := connection.sock)
            try:
                connection.request(call.method, address.path, call.body, encoded)
                with connection.getresponse() as response:
                    response.read()
                    return response.status
            finally:
                self._sockets.discard(opened)
