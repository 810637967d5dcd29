"""Dated snapshots of a source: a manifest, and one part for each shard."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import Struct

from catalog_sync.errors import ConfigError
from catalog_sync.model.items import Coverage, Item, Ref
from catalog_sync.model.tally import Totals
from catalog_sync.runtime.ports import Files
from catalog_sync.runtime.stored import LineWriter, read_lines, write_lines

LATEST = "latest"
CONTAINERS = 0  # the part that holds them


class Manifest(Struct):
    """Written once the listing is whole. Work then fills in the parts' stubs."""

    id: str
    source: str
    read_at: float  # when the read of the source began
    details: list[tuple[str, str]]
    starts: list[str]  # each part's first key; between them the parts span all keys
    coverage: Coverage
    memo: dict[str, float]
    findings: Totals
    previous_keys: dict[str, list[str]] = {}  # by object key: those of its name's earlier spellings
    redacted_refs: dict[str, Ref] = {}  # by the object key of a name that may contain a secret


def dated_id(now: float) -> str:
    """Sorts by time, to the millisecond."""
    moment = datetime.fromtimestamp(now, UTC)
    return f"{moment:%Y%m%dT%H%M%S}-{moment.microsecond // 1000:03}{secrets.token_hex(2)}"


class Snapshots:
    def __init__(self, files: Files, job: str) -> None:
        self._files = files
        self._job = job

    def ids(self) -> list[str]:
        return [name.split("/")[2] for name in self._files.names(f"manifests/{self._job}")]

    def latest(self) -> Manifest | None:
        ids = self.ids()
        return self.manifest(ids[-1]) if ids else None

    def resolve(self, asked: str) -> str:
        ids = self.ids()
        if ids and asked in (LATEST, *ids):
            return ids[-1] if asked == LATEST else asked
        fix = f"The latest is {ids[-1]}." if ids else f"Run `catalog-sync crawl {self._job}` first."
        raise ConfigError(f"--snapshot: the job `{self._job}` has no snapshot `{asked}`. {fix}")

    def manifest(self, snapshot: str) -> Manifest:
        (manifest,) = read_lines(self._files, self._manifest_name(snapshot), Manifest)
        return manifest

    def save_manifest(self, manifest: Manifest) -> None:
        write_lines(self._files, self._manifest_name(manifest.id), [manifest])

    def part[T](
        self, snapshot: str, number: int, kind: type[T], containing: bytes = b""
    ) -> Iterator[T]:
        return read_lines(self._files, self._part_name(snapshot, number), kind, containing)

    def save_part(self, snapshot: str, number: int, lines: LineWriter) -> None:
        lines.save(self._files, self._part_name(snapshot, number))

    def items(self, manifest: Manifest, containing: bytes = b"") -> Iterator[Item]:
        for number in range(len(manifest.starts)):
            yield from self.part(manifest.id, number, Item, containing)

    def prune(self, before: float) -> None:
        for snapshot in self.ids()[:-1]:
            if snapshot < dated_id(max(before, 0)):
                self._files.remove(f"manifests/{self._job}/{snapshot}")
                self._files.remove(f"snapshots/{self._job}/{snapshot}")

    def _manifest_name(self, snapshot: str) -> str:
        # Apart from the parts, so that finding the latest lists one file for each snapshot.
        return f"manifests/{self._job}/{snapshot}/manifest.jsonl.gz"

    def _part_name(self, snapshot: str, number: int) -> str:
        return f"snapshots/{self._job}/{snapshot}/{number:05}.jsonl.gz"
