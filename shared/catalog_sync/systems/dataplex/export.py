"""Reads many entries through one export job, which no quota of calls slows down."""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Set
from contextlib import closing, contextmanager, suppress
from typing import Any

from catalog_sync.config.schema import DAY
from catalog_sync.errors import ConfigError, NotFoundError, OutOfTimeError, ServiceError
from catalog_sync.model.names import Name
from catalog_sync.runtime.streams import in_parallel, one_ahead
from catalog_sync.systems.dataplex.aspects import EntryAspects
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.export_job import EXPORT_DIRECTORY, ExportJob
from catalog_sync.systems.dataplex.export_lines import parse_line
from catalog_sync.systems.dataplex.layout import EntryName
from catalog_sync.systems.dataplex.neighbours import Neighbours

CHUNK_BYTES = 8 << 20


class Export:
    def __init__(
        self, google: Google, neighbours: Neighbours, mapped_types: Set[str], job: ExportJob
    ) -> None:
        self.scopes_read: set[Name] = set()
        self._google = google
        self._neighbours = neighbours
        self._mapped_types = mapped_types
        self._job = job
        self._exported_count: int | None = None  # set once the job has succeeded

    def resume(self) -> None:
        """Waits for the job that an earlier task of this run started, if there is one.

        Call this before listing, so that a task that only polls does not list the source again.
        """
        if self._job.name:
            with self._reporting_failure(), self._discarding_files_on_failure():
                self._exported_count = self._job.wait()

    def entries(self, unread: Mapping[Name, int]) -> Generator[tuple[str, EntryAspects]]:
        """With its project's id, each entry of the groups that are worth it. It may stop short."""
        job = self._job
        with self._reporting_failure():
            if not job.name and (scopes := self._worth_it(unread)):
                with self._discarding_files_on_failure():
                    job.start(scopes)
                    self._exported_count = job.wait(sum(unread[scope] for scope in scopes))
            if self._exported_count is not None:
                yield from self._read_entries(self._exported_count)
                self.scopes_read = set(job.scopes)

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (ServiceError, ConfigError) as error:
            message = f"Entries are fetched one by one, since the export failed: {error}"
            self._google.tally.notice("export-failed", message)

    @contextmanager
    def _discarding_files_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OutOfTimeError:  # a later task reads the files
            raise
        except BaseException:
            if self._job.name:
                self._discard(None)
            raise

    def _worth_it(self, unread: Mapping[Name, int]) -> list[Name]:
        google, by_location = self._google, dict[str, int]()
        for scope, count in unread.items():
            by_location[scope[1]] = by_location.get(scope[1], 0) + count
        busy = {name for name, n in by_location.items() if n > google.connection.export_above}
        if not busy:
            return []
        bucket = google.bucket
        google.store(bucket.reload)
        location = (bucket.location or "").lower()
        if elsewhere := busy - {location}:
            message = "Entries are fetched one by one, since an export needs a bucket in their "
            message += f"location, and {bucket.name} is in {location}."
            google.tally.notice("export-elsewhere", message, *elsewhere)
        return sorted(scope for scope in unread if scope[1] == location and location in busy)

    def _read_entries(self, expected: int) -> Iterator[tuple[str, EntryAspects]]:
        projects, found = {scope[0] for scope in self._job.scopes}, 0
        with closing(one_ahead(self._take_files())) as chunks:
            for line in _lines(chunks):
                with suppress(ValueError):  # counted below
                    if aspects := parse_line(line, self._mapped_types):
                        project = self._project_id(aspects.entry.name, projects)
                        found += 1
                        if aspects.is_whole:
                            yield project, aspects
        if found < expected:
            raise ServiceError(f"only {found:,} of its {expected:,} entries could be read.")

    def _project_id(self, entry: str, projects: set[str]) -> str:
        if len(projects) == 1:  # which saves asking whose number it is
            return next(iter(projects))
        return self._neighbours.project_id(EntryName.parse(entry).project)

    def _files(self) -> list[Any]:
        """Ours, and what a crawl that was killed left behind."""
        bucket, long_ago = self._google.bucket, time.time() - DAY

        def list_blobs(**options: Any) -> list[Any]:
            return list(bucket.list_blobs(prefix=EXPORT_DIRECTORY, **options))

        return [
            file
            for file in self._google.store(list_blobs)
            if file.name.startswith(self._job.output_directory)
            or file.time_created.timestamp() < long_ago
        ]

    def _take_files(self) -> Generator[bytes]:
        """Gives their content in chunks, and deletes them however far it gets."""
        files = None
        try:
            files = self._files()
            for file in files:
                if file.name.startswith(self._job.output_directory) and file.name.endswith(
                    ".jsonl"
                ):
                    yield from (self._chunk(file, at) for at in range(0, file.size, CHUNK_BYTES))
        finally:
            self._discard(files)

    def _chunk(self, file: Any, start: int) -> bytes:
        end = min(start + CHUNK_BYTES, file.size)
        chunk: bytes = self._google.store(
            file.download_as_bytes, start=start, end=end - 1, checksum=None
        )
        if len(chunk) != end - start:  # or the halves of two lines could be joined
            raise ServiceError(f"{file.name} was cut off.")
        return chunk + b"\n" if end == file.size else chunk

    def _discard(self, files: list[Any] | None) -> None:
        def delete(file: Any) -> None:
            with suppress(NotFoundError):
                self._google.store(file.delete)

        try:
            in_parallel(delete, self._files() if files is None else files, threads=8)
        except ServiceError as error:
            self._job.report_remaining_files(error)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
