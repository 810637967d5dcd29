"""The work step: fetches one shard's stubs, then creates and updates, a batch at a time."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property

from more_itertools import constrained_batches, consume
from msgspec import Struct, field

from catalog_sync.engine.batch import Batch
from catalog_sync.engine.context import Mode, Run
from catalog_sync.engine.crawl import CALLS_IN_FLIGHT
from catalog_sync.engine.reporting import OUT_OF_SCOPE
from catalog_sync.engine.rules import OutOfScope
from catalog_sync.engine.snapshots import CONTAINERS
from catalog_sync.engine.subjects import FOUNDATION, Subject, count_owned, describe
from catalog_sync.errors import BusyError, NotFoundError, OutOfTimeError, QuotaError, ServiceError
from catalog_sync.model.items import CONTAINER_KEYS, OBJECT_KEYS, Absence, Item, Ref
from catalog_sync.model.names import Name, join, within
from catalog_sync.model.tally import Tally, Totals
from catalog_sync.runtime.stored import LineWriter, Table, write_lines
from catalog_sync.runtime.streams import join_sorted, map_ahead

FETCHES_IN_FLIGHT = 64
# A stub does not tell its size, so fetching starts small and widens as sizes become known.
FIRST_FETCHES = 8
FETCHES_PER_ITEM_SEEN = 8


class Stop(Enum):
    DONE = auto()
    OUT_OF_TIME = auto()
    OUT_OF_QUOTA = auto()


class Progress(Struct):
    """A shard's place and what it has to report so far."""

    after: str = ""  # the last key handled
    done: bool = False
    whole: bool = True  # no batch failed
    totals: Totals = field(default_factory=Totals)
    examined: list[str] = []  # the held objects that were compared with the source
    owned: list[tuple[Name, int]] = []  # objects by area, before this run's writes
    owned_after: list[tuple[Name, int]] = []


def progress_table(run: Run) -> Table[Progress]:
    return Table(run.scratch.store, "shards", f"{run.job.name}:{run.order.id}", Progress)


def leftovers_folder(run: Run) -> str:
    return f"leftovers/{run.job.name}/{run.order.id}"


def lay_foundation(run: Run, read_at: float) -> None:
    """An event trusts the ledger here, so that it makes no call for what is there every time."""
    if run.target.foundations():
        key = FOUNDATION.ref.key
        page = run.ledger.get(key)
        entries = page.entries if page else {}
        written = {resource_key: entry.fields for resource_key, entry in entries.items()}
        laid = all(written.get(r.key) == r.fields for r in run.target.foundations())
        if not (run.order.event and laid):
            Batch(run, [Subject(key, FOUNDATION.ref, FOUNDATION, page)], {}, read_at).sync()


class Shard:
    def __init__(
        self,
        run: Run,
        number: int,
        containers: Mapping[Name, Item],
        selects: Callable[[Ref], bool] | None = None,
        *,
        may_wait: bool = False,
    ) -> None:
        self._run = run
        self._number = number
        self._containers = containers
        self._selects = selects or (lambda ref: run.job.filters.covers(ref.path))
        self._progress = progress_table(run).get(f"{number:05}") or Progress()
        self._may_wait = may_wait
        self._fetched = False
        self._unlisted: set[str] = set()  # containers that were only found by asking
        self._stop: Stop | None = None
        self._overtaken = run.state.read_since(run.manifest.read_at)

    def work(self) -> Stop:
        if self._progress.done:
            return Stop.DONE
        run, lines = self._run, LineWriter()
        items = self._items(lines)
        # Containers depend on each other, so they form one batch.
        limit = sys.maxsize if self._number == CONTAINERS else run.batch_size
        rows = constrained_batches(
            map_ahead(self._read_unlisted, self._rows(items), self._is_doubtful, CALLS_IN_FLIGHT),
            limit,
            get_len=lambda row: row.size(run),
            strict=False,
        )
        for number, batch in enumerate(rows if run.order.mode is not Mode.CRAWL else ()):
            if number and run.should_stop():
                self._stop = Stop.OUT_OF_TIME
            if self._stop:
                break
            self._sync(batch)
            self._save()
        consume(items)
        if self._fetched:
            run.check_lease()
            run.snapshots.save_part(run.manifest.id, self._number, lines)
        self._progress.done = not self._stop
        self._save()
        return self._stop or Stop.DONE

    def _items(self, lines: LineWriter) -> Iterator[Item]:
        run = self._run
        stored = run.snapshots.part(run.manifest.id, self._number, Item)
        unwritten: deque[Item] = deque()
        for item in self._with_records(stored):
            if run.reads_source:
                fresh = run.source.refresh(item) if item.record and self._is_due(item) else item
                if fresh is not item:
                    item, self._fetched = fresh, True
                unwritten.append(item)
                while self._fetched and unwritten:  # until then, the stored part will do
                    lines.add(unwritten.popleft())
            if item.listed and not item.ref.container and not self._stop:
                run.tally.count("handled")
            yield item

    def _with_records(self, items: Iterable[Item]) -> Iterator[Item]:
        """Fetches about a batch ahead, going by the mean size of the items so far."""
        run, seen, sizes = self._run, 0, 0

        def has_room(held: int) -> bool:
            expected_to_fit = run.batch_size * seen // max(sizes, 1)
            return held < FIRST_FETCHES + min(expected_to_fit, FETCHES_PER_ITEM_SEEN * seen)

        for item in map_ahead(self._fetch, items, self._lacks_record, FETCHES_IN_FLIGHT, has_room):
            if item.record or self._lacks_record(item):
                seen, sizes = seen + 1, sizes + run.size_of(item)
            yield item

    def _is_due(self, item: Item) -> bool:
        return item.listed and not self._stop and self._selects(item.ref)

    def _lacks_record(self, item: Item) -> bool:
        return (
            item.record is None
            and self._run.reads_source
            and self._is_due(item)
            and item.ref.key > self._progress.after
        )

    def _fetch(self, stub: Item) -> Item:
        tally, name = self._run.tally, join(stub.ref.name)
        try:
            item = self._run.source.fetch(stub)
        except NotFoundError as error:
            if stub.missed:
                tally.problem("read-failed", f"Listed again, but still not found: {error}", name)
            else:
                tally.notice("vanished", "Listed, but gone when it was read.", name)
            stub.missed = self._fetched = True
        except ServiceError as error:
            if not self._waits_for(error):
                tally.problem("read-failed", f"Not read, and left as it is: {error}", name)
        else:
            item.read_at, self._fetched = self._run.order.started_at, True
            return item
        return stub

    def _rows(self, items: Iterable[Item]) -> Iterator[Subject]:
        """The shard's items beside the ledger's pages in the same range of keys."""
        starts, after = self._run.manifest.starts, self._progress.after
        ends = [CONTAINER_KEYS[1], *starts[2:], OBJECT_KEYS[1]]
        pages = self._run.ledger.scan(max(starts[self._number], after), ends[self._number])
        respelled = {key for keys in self._run.manifest.previous_keys.values() for key in keys}
        for key, item, page in join_sorted(((item.ref.key, item) for item in items), pages):
            if (
                key > after
                and key not in respelled
                and (known := item or page)
                and known.ref != FOUNDATION.ref
            ):
                yield Subject(key, known.ref, item, page)

    def _is_doubtful(self, row: Subject) -> bool:
        run = self._run
        return (
            row.item is None
            and run.job.source.absence is Absence.DOUBTFUL
            and run.manifest.coverage.includes(row.ref)
            and not run.manifest.coverage.failed_for(row.ref.scope)
            and run.job.filters.covers(row.ref.path)
        )

    def _read_unlisted(self, row: Subject) -> Subject:
        stub = Item(row.ref, address=row.page.address if row.page else "")
        try:
            row.item = self._run.source.fetch(stub)
        except NotFoundError:
            pass
        except ServiceError as error:
            message = f"Not listed and not read, so it is left as it is: {error}"
            self._run.tally.problem("read-failed", message, join(row.ref.name))
            row.item = stub
        if row.item and row.ref.container:
            self._unlisted.add(row.key)
        return row

    def _sync(self, rows: Sequence[Subject]) -> None:
        run, owned = self._run, count_owned(rows)
        findings = Tally()  # told once the batch is done, since it may have to be done again
        subjects = [row for row in rows if self._is_in_play(row, findings)]
        try:
            batch = subjects and Batch(run, subjects, self._containers, run.manifest.read_at)
            leftovers = batch.sync() if batch else []
            self._progress.examined += sorted(batch.examined & self._held) if batch else ()
        except OutOfTimeError:
            self._stop = Stop.OUT_OF_TIME
            return
        except (ServiceError, BusyError) as error:
            if self._waits_for(error):
                return
            if self._number == CONTAINERS:
                raise
            run.tally.problem("sync-failed", f"Not synced: {error}", *describe(subjects))
            self._progress.whole, leftovers = False, []
        run.tally.add(findings.take())
        if leftovers:
            name = f"{leftovers_folder(run)}/{rows[0].key}.jsonl.gz"
            write_lines(run.scratch.files, name, leftovers)
        self._progress.owned += owned.items()
        self._progress.owned_after += count_owned(rows).items()
        self._progress.after = rows[-1].key

    @cached_property
    def _held(self) -> set[str]:
        return {key for _, state in self._run.areas.scan() for key in state.held}

    def _waits_for(self, error: Exception) -> bool:
        if waits := self._may_wait and isinstance(error, QuotaError | BusyError):
            self._stop = Stop.OUT_OF_QUOTA
        return waits

    def _is_in_play(self, row: Subject, tally: Tally) -> bool:
        """Whether to sync an object. Not read is not gone, and neither is out of scope."""
        run, ref, item = self._run, row.ref, row.item
        coverage = run.manifest.coverage
        if any(within(ref.scope, scope) for scope in self._overtaken):
            message = "A later read of the source has been applied, so these are skipped."
            tally.notice("superseded", message, join(ref.name))
            return False
        if item and not item.listed:
            item = None
        if item is None and coverage.failed_for(ref.scope):
            return False
        if item:
            in_scope = self._selects(ref) or row.key in self._unlisted
        else:
            filters = run.job.filters
            covers = filters.leads_to_covered if ref.container else filters.covers
            # An unlisted item exists in the source, but the source's settings do not select it.
            hidden = run.job.source.absence is Absence.HIDDEN or row.item is not None
            in_scope = coverage.includes(ref) and covers(ref.path) and not hidden
        if not in_scope and row.page:
            if row.page.pruned or run.order.out_of_scope is not OutOfScope.KEEP:
                row.item, row.uncovered = None, True
                return True
            if active := row.page.active():
                tally.count("out_of_scope", len(active))
                tally.notice("out-of-scope", OUT_OF_SCOPE, join(ref.name))
        if in_scope and item and item.record is None:
            if not run.reads_source:
                message = "The snapshot lists these but does not hold them. Crawl again."
                tally.problem("not-in-snapshot", message, join(ref.name))
            return False
        return in_scope

    def _save(self) -> None:
        self._run.check_lease()
        self._progress.totals.add(self._run.tally.take())
        progress_table(self._run).put({f"{self._number:05}": self._progress})
