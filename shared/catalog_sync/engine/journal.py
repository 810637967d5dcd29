"""The journal: old and new values, written before each write to a target."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from catalog_sync.model.items import Ref
from catalog_sync.model.resources import Action, Change, Fields, Key, Live
from catalog_sync.runtime.ports import Files
from catalog_sync.runtime.stored import read_lines, write_lines


class Line(Struct, omit_defaults=True, gc=False):
    """A write that was about to be made. Only the target can tell whether it landed."""

    at: float
    ref: Ref
    action: Action
    key: Key
    parent: Key | None
    reason: str
    old: Fields = {}
    new: Mapping[str, str | None] = {}
    target_id: str = ""
    borrowed: bool = False
    released: tuple[str, ...] = ()
    taken: tuple[str, ...] = ()
    redacted: tuple[str, ...] = ()  # fields whose old value is not recorded, so not restored


class Journal:
    def __init__(self, files: Files, job: str) -> None:
        self._files = files
        self._folder = f"journal/{job}"
        self._scripts = f"scripts/{job}"  # only a plan has them

    def record(
        self, run: str, at: float, changes: Iterable[tuple[Ref, Change]], live: Mapping[Key, Live]
    ) -> None:
        lines = (
            Line(
                at,
                ref,
                change.action,
                change.key,
                change.parent,
                change.reason,
                change.old,
                change.new,
                live[change.key].id if change.key in live else "",
                bool(change.entry.borrowed),
                change.released,
                change.taken,
                live[change.key].redacted_fields if change.key in live else (),
            )
            for ref, change in changes
        )
        name = f"{self._folder}/{run}/{at:017.6f}-{uuid.uuid4().hex[:8]}.jsonl.gz"
        write_lines(self._files, name, lines)

    def record_script(self, run: str, statements: list[str]) -> None:
        if statements:
            name = (
                f"{self._scripts}/{run}/{time.monotonic_ns():020}-{uuid.uuid4().hex[:8]}.jsonl.gz"
            )
            write_lines(self._files, name, statements)

    def script(self, run: str) -> Iterator[str]:
        for name in self._files.names(f"{self._scripts}/{run}"):
            yield from read_lines(self._files, name, str)

    def has(self, run: str) -> bool:
        return bool(self._files.names(f"{self._folder}/{run}"))

    def read(self, run: str = "", containing: bytes = b"") -> Iterator[Line]:
        """One run's lines, or all of the job's, oldest first."""
        return (line for _, line in self.by_run(run, containing))

    def by_run(self, run: str = "", containing: bytes = b"") -> Iterator[tuple[str, Line]]:
        names = self._files.names(f"{self._folder}/{run}".rstrip("/"))
        for name in sorted(names, key=lambda name: name.rpartition("/")[2]):
            for line in read_lines(self._files, name, Line, containing):
                yield name.split("/")[2], line
