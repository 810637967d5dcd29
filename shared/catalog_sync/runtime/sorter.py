"""Sorts more values than fit in memory."""

import sqlite3
import threading
from collections.abc import Iterator
from itertools import groupby

import msgspec


class Sorter[T]:
    def __init__(self, kind: type[T]) -> None:
        self._decoder = msgspec.msgpack.Decoder(kind)
        self._lock = threading.Lock()
        # Without a name, SQLite keeps a small cache and spills to a file that it deletes itself.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE rows (key TEXT, value BLOB)")

    def add(self, key: str, value: T) -> None:
        with self._lock:
            self._db.execute("INSERT INTO rows VALUES (?, ?)", (key, msgspec.msgpack.encode(value)))

    def groups(self) -> Iterator[tuple[str, list[T]]]:
        """Each key in order, with its values in the order in which they were added."""
        rows = self._db.execute("SELECT key, value FROM rows ORDER BY key, rowid")
        for key, group in groupby(rows, key=lambda row: row[0]):
            yield key, [self._decoder.decode(value) for _, value in group]

    def close(self) -> None:
        self._db.close()
