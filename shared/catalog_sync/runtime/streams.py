"""Working through long streams in bounded memory."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from contextvars import ContextVar, copy_context
from typing import Self

_INTERRUPTED: ContextVar[threading.Event | None] = ContextVar("interrupted", default=None)


def in_parallel[A, B](
    work: Callable[[A], B],
    values: Iterable[A],
    threads: int,
    hurry: Callable[[], None] = lambda: None,
) -> list[B]:
    """On an error or Ctrl-C, calls `hurry` before it waits for the work that is under way."""
    with _Pool(threads) as pool:
        futures = [pool.submit(work, value) for value in values]
        try:
            return [_result(future) for future in futures]
        except BaseException:
            hurry()
            raise


def map_ahead[A](
    work: Callable[[A], A],
    values: Iterable[A],
    needed: Callable[[A], bool],
    threads: int,
    has_room: Callable[[int], bool] = lambda held: True,
) -> Iterator[A]:
    """Yields the values in order, passing those that need it through `work` on threads.

    `has_room` says whether more may be begun, with so many begun and not yet yielded.
    """
    with _Pool(threads) as pool:
        window: deque[A | Future[A]] = deque()
        running = 0
        for value in values:
            if needed(value):
                window.append(pool.submit(work, value))
                running += 1
            else:
                window.append(value)
            while window and not (
                isinstance(window[0], Future)
                and running < 2 * threads
                and len(window) < 1000
                and has_room(running)
            ):
                running -= isinstance(window[0], Future)
                yield _value(window.popleft())
        for waiting in window:
            yield _value(waiting)


def one_ahead(chunks: Generator[bytes]) -> Generator[bytes]:
    """Has a thread get the next chunk while the caller is busy with one."""

    def take(_: None) -> bytes | None:
        return next(chunks, None)

    with closing(chunks), _Pool(1) as pool:
        coming = pool.submit(take, None)
        while (chunk := _result(coming)) is not None:
            coming = pool.submit(take, None)
            yield chunk


def join_sorted[A, B](
    left: Iterable[tuple[str, A]], right: Iterable[tuple[str, B]]
) -> Iterator[tuple[str, A | None, B | None]]:
    """The full outer join of two streams that are sorted by unique keys."""
    rights = iter(right)
    ahead = next(rights, None)
    for key, value in left:
        while ahead and ahead[0] < key:
            yield ahead[0], None, ahead[1]
            ahead = next(rights, None)
        if ahead and ahead[0] == key:
            yield key, value, ahead[1]
            ahead = next(rights, None)
        else:
            yield key, value, None
    while ahead:
        yield ahead[0], None, ahead[1]
        ahead = next(rights, None)


def pause(seconds: float) -> None:
    """Sleeps. Python raises Ctrl-C only in the main thread, so this passes it on."""
    if (interrupted := _INTERRUPTED.get()) is None:
        time.sleep(seconds)
    elif interrupted.wait(seconds):
        raise KeyboardInterrupt


def _value[A](waiting: A | Future[A]) -> A:
    return _result(waiting) if isinstance(waiting, Future) else waiting


def _result[A](future: Future[A]) -> A:
    while not future.done():  # an endless wait misses a Ctrl-C that the system gave another thread
        with suppress(TimeoutError):
            future.exception(timeout=0.5)
    return future.result()


class _Pool:
    """Threads that inherit the caller's context, and that are waited for at the end."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads)
        self._interrupted = threading.Event()

    def submit[A, B](self, work: Callable[[A], B], value: A) -> Future[B]:
        context = copy_context()
        if not _INTERRUPTED.get():  # the outermost pool speaks for all inside it
            context.run(_INTERRUPTED.set, self._interrupted)
        return self._threads.submit(context.run, work, value)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, KeyboardInterrupt | GeneratorExit):
            self._interrupted.set()
        self._threads.shutdown(cancel_futures=True)
