"""What a gRPC stand-in offers and raises, free of any server."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.message import Message

# Sees a call's metadata before its handler runs, and raises RpcError to refuse it.
MetadataCheck = Callable[[Mapping[str, str | bytes]], None]


@dataclass(frozen=True, slots=True)
class Rpc:
    """A unary method. Its messages are raw protobuf, which is far faster than proto-plus."""

    request_type: type[Message]
    handle: Callable[[Any], Message]
    is_write: bool = False
    check_metadata: MetadataCheck | None = None
    never_waits: bool = False  # a read that takes no lock for long, so it needs no thread


@dataclass(frozen=True, slots=True)
class StreamingRpc:
    """A method that answers with a stream of messages."""

    request_type: type[Message]
    handle: Callable[[Any], Iterable[Message]]
    is_write: bool = False
    check_metadata: MetadataCheck | None = None


# By full path, as in /google.cloud.location.Locations/ListLocations.
Methods = Mapping[str, Rpc | StreamingRpc]


class RpcError(Exception):
    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.trailers: tuple[tuple[str, bytes], ...] = ()


def invalid(message: str) -> RpcError:
    return RpcError(grpc.StatusCode.INVALID_ARGUMENT, message)


def not_found(name: str) -> RpcError:
    return RpcError(grpc.StatusCode.NOT_FOUND, f"Resource '{name}' was not found")


def already_exists(name: str) -> RpcError:
    return RpcError(grpc.StatusCode.ALREADY_EXISTS, f"Resource '{name}' already exists")


def failed_precondition(message: str) -> RpcError:
    return RpcError(grpc.StatusCode.FAILED_PRECONDITION, message)


def denied(name: str) -> RpcError:
    message = f"Permission denied on resource '{name}' (or it may not exist)."
    return RpcError(grpc.StatusCode.PERMISSION_DENIED, message)


def unimplemented(what: str) -> RpcError:
    return RpcError(grpc.StatusCode.UNIMPLEMENTED, f"The sandbox does not implement {what}.")


_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.NOT_FOUND,
    408: grpc.StatusCode.DEADLINE_EXCEEDED,
    409: grpc.StatusCode.ABORTED,
    412: grpc.StatusCode.FAILED_PRECONDITION,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    499: grpc.StatusCode.CANCELLED,
    500: grpc.StatusCode.INTERNAL,
    501: grpc.StatusCode.UNIMPLEMENTED,
    502: grpc.StatusCode.UNAVAILABLE,
    503: grpc.StatusCode.UNAVAILABLE,
    504: grpc.StatusCode.DEADLINE_EXCEEDED,
}


def code_for(http_status: int) -> grpc.StatusCode:
    return _CODES.get(http_status, grpc.StatusCode.UNKNOWN)
