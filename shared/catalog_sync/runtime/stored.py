"""The stored formats: compressed JSON values in the store, and gzipped JSON Lines in files."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from catalog_sync.errors import StorageError
from catalog_sync.runtime.ports import Files, Store

FORMAT = 1
_HEADER = msgspec.json.encode({"format": FORMAT}) + b"\n"
_FAST = 1  # higher levels cost several times the CPU to save a few percent
_PACKED_AT_ONCE = 1 << 16  # bytes; each call of zlib lets another thread in, which costs time
_JSON = msgspec.json.Encoder()


class Table[T]:
    """Typed values under one prefix of a collection."""

    def __init__(self, store: Store, collection: str, prefix: str, kind: type[T]) -> None:
        self._store = store
        self._collection = collection
        self._prefix = f"{prefix}:"
        self._decoder = msgspec.json.Decoder(kind)

    def get(self, key: str) -> T | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Sequence[str]) -> dict[str, T]:
        found = self._store.get(self._collection, [self._prefix + key for key in keys])
        return dict(self._decoded(found.items()))

    def scan(self, start: str = "", end: str = "\x7f") -> Iterator[tuple[str, T]]:
        rows = self._store.scan(self._collection, self._prefix + start, self._prefix + end)
        return self._decoded(rows)

    def put(self, values: Mapping[str, T | None]) -> None:
        if values:
            packed = {self._prefix + key: _pack(value) for key, value in values.items()}
            self._store.put(self._collection, packed)

    def update(self, key: str, change: Callable[[T | None], T | None]) -> T | None:
        """Changes one value atomically and returns it."""
        result: T | None = None

        def change_packed(packed: bytes | None) -> bytes | None:
            nonlocal result
            result = change(None if packed is None else self._unpack(key, packed))
            return _pack(result)

        self._store.update(self._collection, self._prefix + key, change_packed)
        return result

    def _decoded(self, rows: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, T]]:
        for key, packed in rows:
            yield key.removeprefix(self._prefix), self._unpack(key, packed)

    def _unpack(self, key: str, packed: bytes) -> T:
        name = f"The state record {self._collection}/{key}"
        with _damage(name):
            _check_format(name, packed[0])
            return self._decoder.decode(zlib.decompress(packed[1:]))


class LineWriter:
    """Compresses as it goes, so that a file's lines need not stay in memory."""

    def __init__(self) -> None:
        # Not a GzipFile, which complains on standard error if it is dropped without being saved.
        self._gzip = zlib.compressobj(_FAST, wbits=16 + zlib.MAX_WBITS)
        self._packed = bytearray()
        self._plain = bytearray(_HEADER)

    def add(self, line: Any) -> None:
        _JSON.encode_into(line, self._plain, -1)
        self._plain += b"\n"
        if len(self._plain) > _PACKED_AT_ONCE:
            self._packed += self._gzip.compress(self._plain)
            self._plain.clear()

    def save(self, files: Files, name: str) -> None:
        """Ends the file."""
        self._packed += self._gzip.compress(self._plain) + self._gzip.flush()
        files.write(name, bytes(self._packed))


def write_lines(files: Files, name: str, lines: Iterable[Any]) -> None:
    writer = LineWriter()
    for line in lines:
        writer.add(line)
    writer.save(files, name)


def read_lines[T](files: Files, name: str, kind: type[T], containing: bytes = b"") -> Iterator[T]:
    """`containing` skips other lines without decoding them."""
    decoder = msgspec.json.Decoder(kind)
    with _damage(f"The file {name}"), gzip.open(io.BytesIO(files.read(name))) as file:
        _check_format(f"The file {name}", msgspec.json.decode(file.readline())["format"])
        yield from (decoder.decode(line) for line in file if containing in line)


def _pack(value: Any) -> bytes | None:
    if value is None:
        return None
    return bytes([FORMAT]) + zlib.compress(msgspec.json.encode(value), _FAST)


def _check_format(name: str, found: int) -> None:
    if found > FORMAT:
        raise StorageError(
            f"{name} has format {found}, from a later release. Upgrade catalog-sync."
        )


@contextmanager
def _damage(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, LookupError, zlib.error, msgspec.DecodeError) as error:
        raise StorageError(f"{name} is damaged ({error}). Restore it or delete it.") from error
