"""Serves a gRPC stand-in on the loopback address, behind counting, latency and faults.

It runs on an event loop, since a thread for each delayed read would be slower than the clients.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial
from typing import Any

import grpc
from google.protobuf import text_format
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped, unused-ignore]

from catalog_sandbox.rpc import Methods, Rpc, RpcError, StreamingRpc, code_for
from catalog_sandbox.traffic import Fault, Traffic

type Context = "grpc.aio.ServicerContext[Message, bytes]"

_WAITING_CALLS = 512  # threads start only when needed
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or two sandboxes could share a port
    ("grpc.max_receive_message_length", -1),  # size limits are each stand-in's business
)


class GrpcServer(grpc.GenericRpcHandler):
    def __init__(self, name: str, methods: Methods, traffic: Traffic) -> None:
        self._name = name
        self._traffic = traffic
        self._handlers: dict[str, grpc.RpcMethodHandler[Message, bytes]] = {
            path: self._handler(path, rpc) for path, rpc in methods.items()
        }
        self._threads = ThreadPoolExecutor(_WAITING_CALLS, thread_name_prefix=name)
        _on_loop(self._start())

    def stop(self) -> None:
        # With no grace at all, every idle client would log an error about its connection.
        _on_loop(self._server.stop(grace=0.05))
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _start(self) -> None:
        self._server = grpc.aio.server(handlers=[self], options=_OPTIONS)
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        await self._server.start()

    def service(
        self, handler_call_details: grpc.HandlerCallDetails
    ) -> grpc.RpcMethodHandler[Message, bytes] | None:
        return self._handlers.get(handler_call_details.method)

    def _handler(self, path: str, rpc: Rpc | StreamingRpc) -> grpc.RpcMethodHandler[Message, bytes]:
        parse = rpc.request_type.FromString
        if isinstance(rpc, Rpc):
            return grpc.unary_unary_rpc_method_handler(partial(self._answer, path, rpc), parse)
        return grpc.unary_stream_rpc_method_handler(partial(self._stream, path, rpc), parse)

    async def _answer(self, path: str, rpc: Rpc, request: Message, context: Context) -> bytes:
        return (await self._serve(path, rpc, lambda: [rpc.handle(request)], request, context))[0]

    async def _stream(
        self, path: str, rpc: StreamingRpc, request: Message, context: Context
    ) -> AsyncIterator[bytes]:
        for answer in await self._serve(path, rpc, lambda: rpc.handle(request), request, context):
            yield answer

    async def _serve(
        self,
        path: str,
        rpc: Rpc | StreamingRpc,
        handle: Callable[[], Iterable[Message]],
        request: Message,
        context: Context,
    ) -> list[bytes]:
        call: dict[str, Any] = {
            "service": self._name,
            "call": path.rpartition("/")[2],
            "is_write": rpc.is_write,
            "describe": lambda: f"{path}\n{text_format.MessageToString(request, as_utf8=True)}",
        }
        metadata = dict(context.invocation_metadata() or ()) if rpc.check_metadata else {}

        def answers() -> list[bytes]:
            if rpc.check_metadata:
                rpc.check_metadata(metadata)
            return [message.SerializeToString() for message in handle()]

        try:
            if isinstance(rpc, Rpc) and rpc.never_waits and not self._traffic.listeners:
                fault, delay = self._traffic.arrive(**call)
                await asyncio.sleep(delay)
                return _under(fault, answers)
            # A thread also carries on if the caller gives up, so that a write may land late.
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, lambda: _under(self._traffic.admit(**call), answers)
            )
        except RpcError as error:
            await context.abort(error.code, str(error), error.trailers)


def _under(fault: Fault | None, answers: Callable[[], list[bytes]]) -> list[bytes]:
    match fault:
        case Fault(kind="status", status=int(status)):
            raise _injected(code_for(status), fault.retry_after)
        case Fault(kind="empty"):
            return [b""]
        case Fault(kind="lost_answer"):
            with suppress(RpcError):
                answers()
            raise RpcError(grpc.StatusCode.UNAVAILABLE, "Connection reset by peer")
        case Fault(kind="cut_off"):
            # Half a message may end between two fields and parse. One byte short never does.
            given = answers()
            *whole, last = given[: len(given) // 2 + 1] or [b""]
            return [*whole, last[:-1] or b"\n"]
    return answers()


def _injected(code: grpc.StatusCode, retry_after: float | None) -> RpcError:
    status = status_pb2.Status(code=code.value[0], message="Injected fault")
    error = RpcError(code, status.message)
    if retry_after is not None:
        advice = error_details_pb2.RetryInfo()
        advice.retry_delay.FromTimedelta(timedelta(seconds=retry_after))
        status.details.add().Pack(advice)
        error.trailers = (("grpc-status-details-bin", status.SerializeToString()),)
    return error


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for the process, since gRPC's loops all share one poller."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _on_loop[T](work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _loop()).result()
