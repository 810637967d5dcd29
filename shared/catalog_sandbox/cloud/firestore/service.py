"""Firestore's gRPC service, for one database whose fields are all exempt from indexing."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import grpc
from google.cloud.firestore_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.cloud.firestore.documents import Document, masked, written
from catalog_sandbox.cloud.firestore.paths import Names, Path
from catalog_sandbox.cloud.firestore.queries import read_query
from catalog_sandbox.cloud.firestore.store import Store, Stored
from catalog_sandbox.cloud.firestore.transactions import Transactions
from catalog_sandbox.cloud.switches import Switches
from catalog_sandbox.cloud.usage import Usage
from catalog_sandbox.google.calls import refuse_options
from catalog_sandbox.rpc import (
    Methods,
    Rpc,
    RpcError,
    StreamingRpc,
    already_exists,
    failed_precondition,
    invalid,
    not_found,
    unimplemented,
)

_LARGEST_REQUEST = 10 * 1024 * 1024
_EMULATOR_REQUEST_BYTES = 4 * 1024 * 1024
_ROUTING = "google-cloud-resource-prefix"


class Firestore:
    def __init__(self, database: str, usage: Usage, get_switches: Callable[[], Switches]) -> None:
        self._get_switches = get_switches
        self._names = Names(database)
        self._usage = usage
        self._lock = threading.Condition()
        self._store = Store()
        self._transactions = Transactions(self._lock)

    def methods(self) -> Methods:
        service = "/google.firestore.v1.Firestore"
        methods: Methods = {
            f"{service}/GetDocument": Rpc(types.GetDocumentRequest.pb(), self._get),
            f"{service}/BatchGetDocuments": StreamingRpc(
                types.BatchGetDocumentsRequest.pb(), self._batch_get
            ),
            f"{service}/RunQuery": StreamingRpc(types.RunQueryRequest.pb(), self._query),
            f"{service}/BeginTransaction": Rpc(types.BeginTransactionRequest.pb(), self._begin),
            f"{service}/Rollback": Rpc(types.RollbackRequest.pb(), self._rollback),
            f"{service}/Commit": Rpc(types.CommitRequest.pb(), self._commit, is_write=True),
        }
        return {path: replace(rpc, check_metadata=self._route) for path, rpc in methods.items()}

    def _route(self, metadata: Mapping[str, str | bytes]) -> None:
        """Google is reported to find a named database by a header, not by the request."""
        if _ROUTING not in metadata:
            raise invalid(f"Missing routing header. Send the database's name as {_ROUTING}.")
        self._names.check_database(str(metadata[_ROUTING]))

    def _get(self, request: Any) -> Any:
        refuse_options(request, "read_time")
        found, _ = self._read([request.name], request.transaction)
        (stored,) = found.values()
        if stored is None:
            raise not_found(request.name)
        return _shown(stored, request.mask.field_paths if request.HasField("mask") else None)

    def _batch_get(self, request: Any) -> Iterator[Any]:
        refuse_options(request, "read_time", "new_transaction")
        self._check_size(request)
        self._names.check_database(request.database)
        found, now_ns = self._read(request.documents, request.transaction)
        mask = request.mask.field_paths if request.HasField("mask") else None
        # Google promises no order, so nobody should get used to the order of the request.
        for path, stored in reversed(found.items()):
            response = types.BatchGetDocumentsResponse.pb()()
            response.read_time.FromNanoseconds(now_ns)
            if stored:
                response.found.CopyFrom(_shown(stored, mask))
            else:
                response.missing = self._names.of(path)
            yield response

    def _read(
        self, names: Iterable[str], transaction_id: bytes
    ) -> tuple[dict[Path, Stored | None], int]:
        paths = [self._names.document(name) for name in names]
        with self._lock:
            transaction = self._transactions.use(transaction_id)
            if transaction and transaction.is_retry:
                self._transactions.lock(paths, transaction)
            found = {path: self._store.get(path) for path in paths}
            if transaction:
                transaction.documents = found | transaction.documents  # the first sight counts
            self._usage.add("firestore", "reads", len(found))
            return found, self._store.tick()

    def _query(self, request: Any) -> Iterator[Any]:
        refuse_options(request, "read_time", "new_transaction", "explain_options")
        query = request.structured_query
        wanted = read_query(self._names, request.parent, query)
        with self._lock:
            transaction = self._transactions.use(request.transaction)
            found, now_ns = self._store.scan(wanted), self._store.tick()
            if transaction:
                transaction.ranges.append((wanted, found))
        self._usage.add("firestore", "reads", max(len(found), 1))
        mask = [field.field_path for field in query.select.fields] or None
        for document in [_shown(stored, mask) for _, stored in found] or [None]:
            response = types.RunQueryResponse.pb()(document=document)
            response.read_time.FromNanoseconds(now_ns)
            yield response

    def _begin(self, request: Any) -> Any:
        self._names.check_database(request.database)
        refuse_options(request.options, "read_only")
        is_retry = bool(request.options.read_write.retry_transaction)
        with self._lock:
            transaction_id = self._transactions.begin(is_retry=is_retry)
        return types.BeginTransactionResponse.pb()(transaction=transaction_id)

    def _rollback(self, request: Any) -> Any:
        self._names.check_database(request.database)
        with self._lock:
            self._transactions.end(request.transaction)
        return Empty()

    def _commit(self, request: Any) -> Any:
        self._check_size(request)
        self._names.check_database(request.database)
        paths = [self._names.document(_target(write)) for write in request.writes]
        with self._lock:
            try:
                transaction = self._transactions.use(request.transaction)
                self._transactions.await_turn(paths, transaction)
                if transaction:
                    transaction.check_reads(self._store)
                self._check_transaction_size(request, paths)
                response = self._write_all(paths, request.writes)
            finally:
                self._transactions.end(request.transaction)
        deletes = sum(write.HasField("delete") for write in request.writes)
        self._usage.add("firestore", "deletes", deletes)
        self._usage.add("firestore", "writes", len(paths) - deletes)
        return response

    def _check_size(self, request: Any) -> None:
        size = request.ByteSize()
        if size > _LARGEST_REQUEST:
            raise invalid(f"Request payload size exceeds the limit: {_LARGEST_REQUEST} bytes.")
        if size > _EMULATOR_REQUEST_BYTES and self._get_switches().emulator_request_limit:
            message = f"gRPC message exceeds maximum size {_EMULATOR_REQUEST_BYTES}"
            raise RpcError(grpc.StatusCode.RESOURCE_EXHAUSTED, message)

    def _check_transaction_size(self, request: Any, paths: list[Path]) -> None:
        deleted_bytes = sum(
            len(stored.message)
            for path, write in zip(paths, request.writes, strict=True)
            if write.HasField("delete") and (stored := self._store.get(path))
        )
        is_counted = self._get_switches().deletes_count_toward_commit_size
        if is_counted and request.ByteSize() + deleted_bytes > _LARGEST_REQUEST:
            raise invalid("Transaction too big. Decrease transaction size.")

    def _write_all(self, paths: list[Path], writes: Iterable[Any]) -> Any:
        now_ns = self._store.tick()
        response = types.CommitResponse.pb()()
        response.commit_time.FromNanoseconds(now_ns)
        changes: dict[Path, Stored | None] = {}
        for path, write in zip(paths, writes, strict=True):
            earlier = changes.get(path, self._store.get(path))
            _check_precondition(write, earlier)
            result = response.write_results.add()
            is_delete = write.HasField("delete")
            changes[path] = None if is_delete else _updated(path, earlier, write, result, now_ns)
        self._store.apply(changes)
        return response


def _shown(stored: Stored, mask: Iterable[str] | None) -> Any:
    document = Document.FromString(stored.message)
    return document if mask is None else masked(document, mask)


def _target(write: Any) -> str:
    if write.HasField("transform"):
        raise unimplemented("`transform` writes; use `update_transforms`")
    return str(write.delete or write.update.name)


def _check_precondition(write: Any, earlier: Stored | None) -> None:
    condition = write.current_document
    if condition.HasField("update_time"):
        stored_ns = earlier.updated_ns if earlier else 0
        if stored_ns != (required_ns := condition.update_time.ToNanoseconds()):
            raise failed_precondition(
                f"the stored version ({stored_ns // 1000}) does not match "
                f"the required base version ({required_ns // 1000})"
            )
    elif condition.HasField("exists") and condition.exists != bool(earlier):
        raise already_exists(_target(write)) if earlier else not_found(_target(write))


def _updated(path: Path, earlier: Stored | None, write: Any, result: Any, now_ns: int) -> Stored:
    before = Document.FromString(earlier.message) if earlier else None
    document = written(path, before, write, result, now_ns)
    if earlier and before and document.fields == before.fields:
        result.update_time.CopyFrom(before.update_time)  # billed, yet no new version
        return earlier
    document.create_time.FromNanoseconds(before.create_time.ToNanoseconds() if before else now_ns)
    document.update_time.FromNanoseconds(now_ns)
    result.update_time.FromNanoseconds(now_ns)
    return Stored(now_ns, document.SerializeToString())
