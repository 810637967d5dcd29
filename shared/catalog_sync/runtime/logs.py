"""Logging: progress every minute, and the last debug lines once something fails."""

import logging
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from datetime import UTC, datetime

import msgspec

from catalog_sync.model.tally import Tally

log = logging.getLogger("catalog_sync")

DEBUG_LINES = 200
PROGRESS_SECONDS = 60

MAX_ENTRY_BYTES = 200_000  # Cloud Logging's limit is 256 KiB, with the metadata that it adds
_LONGEST_MESSAGE = 30_000  # characters, of which JSON needs up to 6 bytes each

_labels: ContextVar[dict[str, str]] = ContextVar("labels")
_recent: ContextVar[deque[logging.LogRecord] | None] = ContextVar("recent", default=None)


class _Recorder(logging.Handler):
    """Passes on what is important enough, and remembers the rest for the work under way."""

    def __init__(self, output: logging.Handler) -> None:
        super().__init__()
        self.output = output

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= self.output.level:
            self.output.handle(record)
        elif (recent := _recent.get()) is not None:
            recent.append(record)


def send_logs_to(output: logging.Handler) -> None:
    """Only our own logger: libraries' debug lines can hold tokens."""
    log.handlers = [_Recorder(output)]
    log.setLevel(logging.DEBUG)
    log.propagate = False


class JsonLines(logging.Handler):
    """One JSON object a line on standard output, in the form that Cloud Logging lifts."""

    def emit(self, record: logging.LogRecord) -> None:
        line = {
            "severity": record.levelname,
            "message": self.format(record)[:_LONGEST_MESSAGE],
            "time": datetime.fromtimestamp(record.created, UTC),
            **_labels.get({}),
            **getattr(record, "fields", {}),
        }
        sys.stdout.write(_encode_entry(line).decode() + "\n")
        sys.stdout.flush()


def _encode_entry(entry: dict[str, object]) -> bytes:
    """Omits the largest fields of an oversized entry, so that the alerts still get the others."""
    omitted: list[str] = []
    while len(encoded := msgspec.json.encode(entry)) > MAX_ENTRY_BYTES:
        sizes = {key: len(msgspec.json.encode(entry[key])) for key in entry if key != "message"}
        omitted.append(max(sizes, key=sizes.__getitem__))
        del entry[omitted[-1]]
        entry["omitted_fields"] = omitted
    return encoded


@contextmanager
def labelled(**labels: str) -> Iterator[None]:
    """Adds fields, such as the job and the run, to every JSON line logged inside the block."""
    token = _labels.set(_labels.get({}) | labels)
    try:
        yield
    finally:
        _labels.reset(token)


def write_out_debug_lines() -> None:
    recent = _recent.get()
    while recent:
        record = recent.popleft()
        for handler in log.handlers:
            if isinstance(handler, _Recorder):
                handler.output.handle(record)


@contextmanager
def watching(job: str, tally: Tally) -> Iterator[None]:
    """Logs the counters while the block runs, and keeps its debug lines."""

    def report() -> None:
        counters = ", ".join(f"{name} {count}" for name, count in sorted(tally.so_far().items()))
        log.info("%s is running: %s", job, counters)

    token = _recent.set(deque(maxlen=DEBUG_LINES))
    try:
        with every(PROGRESS_SECONDS, report):
            yield
    finally:
        _recent.reset(token)


@contextmanager
def every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Repeats an action on a thread while the block runs."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            action()

    thread = threading.Thread(target=copy_context().run, args=(repeat,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
