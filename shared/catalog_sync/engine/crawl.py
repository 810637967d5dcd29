"""Lists a source into a snapshot, carrying over every record that is known to be unchanged."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from more_itertools import constrained_batches, map_reduce, peekable
from msgspec.structs import replace

from catalog_sync.engine.context import Run
from catalog_sync.engine.snapshots import CONTAINERS, Manifest, Snapshots
from catalog_sync.engine.subjects import FOUNDATION
from catalog_sync.errors import ServiceError, StorageError
from catalog_sync.model.adapters import Listing
from catalog_sync.model.items import CONTAINER_KEYS, OBJECT_KEYS, Absence, Coverage, Item, Ref
from catalog_sync.model.names import Name, join
from catalog_sync.model.tally import Totals
from catalog_sync.runtime.sorter import Sorter
from catalog_sync.runtime.stored import LineWriter
from catalog_sync.runtime.streams import join_sorted, map_ahead

CALLS_IN_FLIGHT = 32
STUB_SIZE = 20  # resources expected of an object that has not been read yet

_Known = tuple[str, Item | None]  # a key, and its item if that is at hand


def crawl(run: Run) -> None:
    now, details = run.order.started_at, sorted(run.job.target.details())
    history = Snapshots(run.ports.files, run.job.name)
    previous = _usable_latest(run, history)
    # After lost state a source looks everywhere again, but broken DAGs are known only by the memo.
    remembers = run.state.ledger_built or run.job.source.reads_pipelines
    memo = dict(previous.memo) if previous and remembers else {}
    new_keys: dict[str, str] = {}  # by the key of an earlier spelling
    with closing(Sorter(Item)) as listed:

        def add(item: Item) -> None:
            if item.previous_names:
                # An item that is not synced leaves the resources under its earlier names alone.
                for name in item.previous_names if _is_synced(run, item) else ():
                    new_keys[replace(item.ref, name=name).key] = item.ref.key
                item = replace(item, previous_names=[])
            listed.add(item.ref.key, item)
            run.tally.count("listed")

        listing = Listing(add, now, run.state.areas, memo, known_names=_iterate_known_names(run))
        run.source.crawl(listing)
        same_details = previous is not None and previous.details == details
        redacted_refs = {
            key: _rename_ref(page.ref, listing.redacted_names[key])
            for key, page in run.ledger.get_many(list(listing.redacted_names)).items()
        }
        merge = _Merge(run, listing.coverage, same_details, new_keys, redacted_refs)
        items = merge.items(listed.groups(), _remembered(run, history, previous))
        starts = _write_parts(run, items)
    totals = run.tally.take()
    run.tally.add(Totals(totals.counts, totals.calls))
    findings = Totals(problems=totals.problems, notices=totals.notices)
    run.check_lease()
    run.snapshots.save_manifest(
        Manifest(
            run.order.id,
            run.job.source.type,
            now,
            details,
            starts,
            listing.coverage,
            memo,
            findings,
            dict(map_reduce(new_keys, new_keys.__getitem__)),
            redacted_refs,
        )
    )


def _iterate_known_names(run: Run) -> Iterator[Name]:
    yield from (page.ref.name for _, page in run.ledger.scan() if page.ref != FOUNDATION.ref)


def _rename_ref(ref: Ref, name: Name) -> Ref:
    """A Ref that was rebuilt from a mark has its name as its path."""
    return replace(ref, name=name, path=name if ref.path == ref.name else ref.path)


def _is_synced(run: Run, item: Item) -> bool:
    return item.listed and (item.ref.container or run.job.filters.covers(item.ref.path))


class _Row(NamedTuple):
    item: Item | None
    missing: bool = False  # from a listing that should have had it


class _Merge:
    def __init__(
        self,
        run: Run,
        coverage: Coverage,
        same_details: bool,
        new_keys: dict[str, str],
        redacted_refs: dict[str, Ref],
    ) -> None:
        self._redacted_refs = redacted_refs
        self._new_keys = new_keys
        self._run = run
        self._coverage = coverage
        self._same_details = same_details
        self._event_stamps = dict(run.stamps.scan())
        self._gone: set[Name] = set()

    def items(
        self, listed: Iterable[tuple[str, list[Item]]], remembered: Iterable[_Known]
    ) -> Iterator[Item]:
        pairs = join_sorted(listed, self._known(remembered))
        rows = (self._row(key, copies, old) for key, copies, old in pairs)
        for row in map_ahead(self._confirm, rows, lambda row: row.missing, CALLS_IN_FLIGHT):
            if row.item:
                yield row.item

    def _known(self, remembered: Iterable[_Known]) -> Iterator[_Known]:
        """With the keys that only an event has seen."""
        return ((key, item) for key, item, _ in join_sorted(remembered, self._event_stamps.items()))

    def _from_ledger(self, key: str) -> Item | None:
        page = self._run.job.source.absence is Absence.GONE and self._run.ledger.get(key)
        return Item(page.ref, address=page.address) if page and page.active() else None

    def _row(self, key: str, copies: list[Item] | None, old: Item | None) -> _Row:
        if copies:
            self._new_keys.pop(key, None)  # a name that is still in use is no earlier spelling
            item = self._one_of(copies)
            if old and item.record is None and self._still_good(key, item, old):
                self._run.tally.count("cache_hits")
                item = replace(old, ref=item.ref, listed=True)
            elif old and old.version == item.version:
                item.missed = old.missed
            return _Row(item)
        old = old or self._from_ledger(key)
        if old and (ref := self._redacted_refs.get(key)):
            # The snapshot's scope is more recent than the ledger's.
            self._redacted_refs[key] = _rename_ref(old.ref, ref.name)
            return _Row(None)
        if old is None or key in self._new_keys or self._run.job.source.absence is Absence.HIDDEN:
            return _Row(None)
        if self._coverage.failed_for(old.ref.scope) or not self._coverage.includes(old.ref):
            return _Row(self._remember(old) if self._is_needed(key) else None)
        missing = self._run.job.filters.leads_to_covered(old.ref.path)
        return _Row(old if missing else None, missing)

    def _is_needed(self, key: str) -> bool:
        """A pipeline's table that has no resource is forgotten. Its name may contain a secret."""
        run = self._run
        return not (run.job.source.reads_pipelines and run.state.ledger_built) or bool(
            run.ledger.get(key)
        )

    def _one_of(self, copies: list[Item]) -> Item:
        if len(copies) == 1:
            return copies[0]
        if len({copy.address for copy in copies}) > 1:
            message = "Listed in several places, and synced under the first."
            self._run.tally.notice("listed-twice", message, join(copies[0].ref.name))
        covers = self._run.job.filters.covers
        return min(
            copies, key=lambda item: (not covers(item.ref.path), item.ref.path, item.address)
        )

    def _still_good(self, key: str, stub: Item, old: Item) -> bool:
        return (
            self._same_details
            and old.record is not None
            and old.whole
            and bool(stub.version)
            and (old.address, old.version) == (stub.address, stub.version)
            and self._run.order.started_at - old.read_at < self._run.source.reread_after
            and self._event_stamps.get(key, 0) < old.read_at
        )

    def _confirm(self, row: _Row) -> _Row:
        """A list can be cut short without an error, so a disappearance is checked directly."""
        item, tally = row.item, self._run.tally
        if item is None or item.parent in self._gone:
            return _Row(None)
        try:
            if not self._run.source.exists(item):
                if item.address:  # or else nobody was asked, and its children may be there
                    self._gone.add(item.ref.name)
                return _Row(None)
            message = "The source has objects that its list lacked, so nothing there is removed."
        except ServiceError as error:
            message = f"Nothing is removed where a disappearance cannot be confirmed: {error}"
        tally.problem("incomplete-list", message, join(item.ref.name))
        if not self._coverage.failed_for(item.ref.scope):
            self._coverage.failed.append(item.ref.scope)
        return _Row(self._remember(item))

    def _remember(self, item: Item) -> Item:
        keep = self._same_details or item.ref.container
        return replace(item, listed=False, record=item.record if keep else None)


def _write_parts(run: Run, items: Iterator[Item]) -> list[str]:
    def size(item: Item) -> int:
        if not item.listed or not run.job.filters.covers(item.ref.path):
            return 1
        return run.size_of(item) if item.record else STUB_SIZE

    stream, containers = peekable(items), LineWriter()
    while stream and stream.peek().ref.container:
        containers.add(next(stream))
    run.check_lease()
    run.snapshots.save_part(run.order.id, CONTAINERS, containers)

    starts = [CONTAINER_KEYS[0]]
    shards = constrained_batches(stream, run.job.settings.shard_size, get_len=size, strict=False)
    for shard in shards if stream else [()]:
        lines = LineWriter()
        for item in shard:
            lines.add(item)
        run.check_lease()
        run.snapshots.save_part(run.order.id, len(starts), lines)
        starts.append(shard[0].ref.key if len(starts) > 1 else OBJECT_KEYS[0])
    return starts


def _usable_latest(run: Run, history: Snapshots) -> Manifest | None:
    try:
        latest = history.latest()
    except StorageError as error:
        run.tally.notice("snapshot-unreadable", f"The source is read in full. {error}")
        return None
    return latest if latest and latest.source == run.job.source.type else None


def _remembered(run: Run, history: Snapshots, previous: Manifest | None) -> Iterator[_Known]:
    """The last snapshot's items. Where it fails us, the ledger says what may have disappeared."""
    last = FOUNDATION.ref.key
    if previous:
        try:
            for item in history.items(previous):
                last = item.ref.key
                yield last, item
            return
        except StorageError as error:
            run.tally.notice("snapshot-unreadable", f"The source is read in full. {error}")
    if run.job.source.absence is Absence.GONE:
        yield from ((key, None) for key, _ in run.ledger.scan(last) if key > last)
