"""The state store on Firestore: one document for each value, and no index."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from google.api_core.exceptions import AlreadyExists, FailedPrecondition, InvalidArgument, NotFound
from google.cloud.firestore_v1.services.firestore import FirestoreClient
from google.cloud.firestore_v1.types import Write
from more_itertools import chunked, constrained_batches, sliced

from catalog_sync.config.schema import DAY
from catalog_sync.errors import StorageError
from catalog_sync.runtime.cloud.platform import CALL_SECONDS, Platform

PIECE = 900_000  # a document holds 1 MiB
COMMIT_BYTES = 4_000_000  # a request holds 10 MiB, but only 4 MiB on Google's emulator
PAGE = 300
UPDATE_ATTEMPTS = 60
LIFETIMES = {"runs": 400 * DAY, "shards": 7 * DAY, "pending": 30 * DAY}

_Write = Write.pb()


class _CommitTooBigError(Exception):
    """Firestore refused a commit of several writes for its size, and applied none of them."""


class FirestoreStore:
    """A large value lies in pieces that are named by its digest and written before it.

    So a reader never sees half of one, however many commits it takes.
    """

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._client = platform.client(FirestoreClient, "firestore")
        self._root = f"{platform.database}/documents"
        self._pieces_seen: dict[str, list[str]] = {}  # to delete when their value is replaced

    def get(self, collection: str, keys: Sequence[str]) -> dict[str, bytes]:
        documents = self._fetch([self._name(collection, key) for key in keys])
        return dict(self._values(documents.values()))

    def scan(self, collection: str, start: str, end: str) -> Iterator[tuple[str, bytes]]:
        first = True
        while True:
            page = self._query(collection, start, end, including_start=first)
            yield from self._values(page)
            if len(page) < PAGE:
                return
            first, start = False, _key(page[-1])

    def put(self, collection: str, values: Mapping[str, bytes | None]) -> None:
        names = {self._name(collection, key): value for key, value in values.items()}
        earlier = {name: self._pieces_seen.pop(name, []) for name in names}
        self._commit_all([self._write(collection, name, value) for name, value in names.items()])
        self._delete_pieces(earlier)

    def update(
        self, collection: str, key: str, change: Callable[[bytes | None], bytes | None]
    ) -> None:
        """Optimistic: a precondition costs fewer calls than a transaction, and locks nothing."""
        name = self._name(collection, key)
        for attempt in range(UPDATE_ATTEMPTS):
            document = self._fetch([name]).get(name)
            old = dict(self._values([document])).get(key) if document else None
            if (new := change(old)) == old:
                return
            earlier = {name: self._pieces_seen.pop(name, [])}
            write = self._write(collection, name, new)
            if document:
                write.current_document.update_time.CopyFrom(document.update_time)
            else:
                write.current_document.exists = False
            if self._commit([write]):
                self._delete_pieces(earlier)
                return
            time.sleep(random.uniform(0, min(0.01 * 2**attempt, 1)))
        raise StorageError(f"Too many workers are changing {collection}/{key}. Try again.")

    def _write(self, collection: str, name: str, value: bytes | None) -> Any:
        if value is None:
            return _Write(delete=name)
        write = _Write(update={"name": name})
        fields = write.update.fields
        if len(value) > PIECE:
            digest = blake2b(name.encode() + value, digest_size=16).hexdigest()
            fields["digest"].string_value = digest
            fields["pieces"].integer_value = -(-len(value) // PIECE)
            self._pieces_seen[name] = self._piece_names(write.update)
            pieces = zip(self._pieces_seen[name], sliced(value, PIECE), strict=True)
            self._commit_all([self._write("parts", piece, content) for piece, content in pieces])
        else:
            fields["value"].bytes_value = value
        if collection in LIFETIMES:
            fields["expires"].timestamp_value.FromSeconds(int(time.time() + LIFETIMES[collection]))
        return write

    def _values(self, documents: Iterable[Any]) -> Iterator[tuple[str, bytes]]:
        for document in documents:
            while document and "digest" in document.fields:
                names = self._pieces_seen[document.name] = self._piece_names(document)
                pieces = self._fetch(names)
                if len(pieces) == len(names):
                    yield _key(document), b"".join(_bytes(pieces[name]) for name in names)
                    break
                # It was replaced while we read it.
                replaced, document = document, self._fetch([document.name]).get(document.name)
                if document and document.update_time == replaced.update_time:
                    raise StorageError(f"A piece of {document.name} is missing. Delete it.")
            else:
                if document:
                    yield _key(document), _bytes(document)

    def _delete_pieces(self, earlier: Mapping[str, list[str]]) -> None:
        stale = [
            piece
            for name, pieces in earlier.items()
            if pieces != self._pieces_seen.get(name)
            for piece in pieces
        ]
        self._commit_all([_Write(delete=piece) for piece in stale])

    def _piece_names(self, document: Any) -> list[str]:
        digest, count = document.fields["digest"].string_value, document.fields["pieces"]
        return [self._name("parts", f"{digest}-{number}") for number in range(count.integer_value)]

    def _fetch(self, names: list[str]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for page in chunked(names, PAGE):
            request = {"database": self._platform.database, "documents": page}
            replies = self._stream(self._client.batch_get_documents, request)
            if len(replies) < len(set(page)):
                raise StorageError("Firestore answered for only some documents. Try again.")
            found |= {reply.found.name: reply.found for reply in replies if reply.HasField("found")}
        return found

    def _query(self, collection: str, start: str, end: str, *, including_start: bool) -> list[Any]:
        def cursor(key: str, before: bool) -> dict[str, Any]:
            return {"values": [{"reference_value": self._name(collection, key)}], "before": before}

        query = {
            "from_": [{"collection_id": collection}],
            "order_by": [{"field": {"field_path": "__name__"}, "direction": "ASCENDING"}],
            "start_at": cursor(start, including_start),
            "end_at": cursor(end, True),
            "limit": PAGE,
        }
        replies = self._stream(
            self._client.run_query, {"parent": self._root, "structured_query": query}
        )
        return [reply.document for reply in replies if reply.HasField("document")]

    def _stream(self, method: Callable[..., Iterable[Any]], request: dict[str, Any]) -> list[Any]:
        def send() -> list[Any]:
            replies = method(request=request, **self._options)
            return [type(reply).pb(reply) for reply in replies]

        return self._platform.call(f"firestore {method.__name__}", send)

    def _commit_all(self, writes: list[Any]) -> None:
        for batch in constrained_batches(writes, COMMIT_BYTES, 500, get_len=lambda w: w.ByteSize()):
            self._commit_in_halves(batch)

    def _commit_in_halves(self, writes: Sequence[Any]) -> None:
        """Splits a commit that is too big because of the stored documents that it deletes."""
        try:
            self._commit(writes)
        except _CommitTooBigError:
            middle = len(writes) // 2
            self._commit_in_halves(writes[:middle])
            self._commit_in_halves(writes[middle:])

    def _commit(self, writes: Sequence[Any]) -> bool:
        """False if a precondition failed."""
        request = {"database": self._platform.database, "writes": writes}

        def send() -> bool:
            try:
                self._client.commit(request=request, **self._options)
            except AlreadyExists, FailedPrecondition, NotFound:
                if not writes[0].HasField("current_document"):
                    raise
                return False
            except InvalidArgument as error:
                if len(writes) > 1 and "too big" in error.message:
                    raise _CommitTooBigError from None
                raise
            return True

        return self._platform.call("firestore commit", send)

    @property
    def _options(self) -> dict[str, Any]:
        # Without this header, Google does not route a call to a named database.
        routing = [("google-cloud-resource-prefix", self._platform.database)]
        return {"retry": None, "timeout": CALL_SECONDS, "metadata": routing}

    def _name(self, collection: str, key: str) -> str:
        return f"{self._root}/{collection}/{key}"


def _key(document: Any) -> str:
    return str(document.name.rpartition("/")[2])


def _bytes(document: Any) -> bytes:
    return bytes(document.fields["value"].bytes_value)
