"""Follows a job's values on objects and columns that were renamed in the source and the target."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import nullcontext

from more_itertools import chunked, constrained_batches
from msgspec import Raw, Struct
from msgspec.structs import replace

from catalog_sync.engine.context import Run
from catalog_sync.engine.leases import Lease
from catalog_sync.engine.ledger import Page
from catalog_sync.errors import BusyError, ServiceError
from catalog_sync.model.items import OBJECT_KEYS, Item, Ref
from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import Entry, Fields, Key, Owner, Resource
from catalog_sync.runtime.streams import join_sorted

_PAGES_PER_READ = 200

_LostValues = defaultdict[str, set[str]]  # the job's values on what the target lacks, by field


class _RecordHeader(Struct):
    columns: dict[str, Raw] = {}


class _ItemHeader(Struct):
    """The fields of an item that identify it and its columns. Decoding skips their values."""

    ref: Ref
    address: str = ""
    listed: bool = True
    record: _RecordHeader | None = None


def transfer_renamed_objects(run: Run) -> None:
    """Moves the ledger's pages of objects that the source lists under another name.

    An object counts as renamed if its source address is unchanged, and the target has its new name
    but not its old one. The values arrive as intents, so they count as the job's only where the
    target still has them. The run then unsets those that the source no longer has.

    A column has no address, and an object that the source replaced has a new one. Their renames
    cannot be proved, so a value that may be stale on one of them is only reported.
    """
    unlisted_keys: dict[str, str] = {}  # page keys, by source address
    lost_column_addresses: set[str] = set()
    headers = ((header.ref.key, header) for header in _read_headers(run))
    for key, header, page in join_sorted(headers, run.ledger.scan(*OBJECT_KEYS)):
        if page and page.address and not header:
            unlisted_keys[page.address] = key
        elif page and header and header.record:
            columns = {parse(k)[-1] for k, entry in page.entries.items() if entry.parent}
            if not columns <= header.record.columns.keys():
                lost_column_addresses.add(header.address)
    if unlisted_keys:
        _process_items(
            run,
            {header.address for header in _read_headers(run) if header.address in unlisted_keys},
            lambda items: _transfer_pages(run, {unlisted_keys[i.address]: i for i in items}),
        )
        _report_stale_objects(run, unlisted_keys.values())
    _process_items(run, lost_column_addresses, lambda items: _report_stale_columns(run, items))


def _read_headers(run: Run) -> Iterator[_ItemHeader]:
    for part in range(1, len(run.manifest.starts)):  # part 0 has the containers
        headers = run.snapshots.part(run.manifest.id, part, _ItemHeader)
        yield from (header for header in headers if header.listed)


def _process_items(
    run: Run, addresses: Set[str], process_batch: Callable[[Sequence[Item]], None]
) -> None:
    items = (
        item
        for item in (run.snapshots.items(run.manifest) if addresses else ())
        if item.address in addresses and item.record and run.job.filters.covers(item.ref.path)
    )
    for batch in constrained_batches(items, run.batch_size, get_len=run.size_of, strict=False):
        try:
            process_batch(batch)
        except (ServiceError, BusyError) as error:
            names = (join(item.ref.name) for item in batch)
            run.tally.problem("sync-failed", f"Not checked for a rename: {error}", *names)


def _report_stale_columns(run: Run, items: Sequence[Item]) -> None:
    """Compares each table's columns with those of its columns that are gone."""
    pages = run.ledger.get_many([item.ref.key for item in items])
    live = run.target.read([], {key: key for page in pages.values() for key in page.entries})
    candidates = []
    for item in (item for item in items if item.ref.key in pages):
        entries, lost_values = pages[item.ref.key].entries, _LostValues(set)
        for key in entries.keys() - live.keys():
            _add_values(lost_values, entries[key])
        candidates += [
            (column, entries.get(column.key), lost_values)
            for column in run.target.map(item, None)[1:]
        ]
    _report_stale_values(run, candidates, "column")


def _report_stale_objects(run: Run, unlisted_keys: Iterable[str]) -> None:
    """Compares each object, and its columns, with the objects of its parent that are gone.

    Collibra's Edge, for one, treats a renamed table as a removal and a new asset.
    """
    try:
        lost_values = _find_lost_values(run, unlisted_keys)
    except ServiceError as error:
        run.tally.problem("sync-failed", f"Not checked for a rename: {error}")
        return

    def report_batch(items: Sequence[Item]) -> None:
        pages = run.ledger.get_many([item.ref.key for item in items])
        candidates = []
        for item in items:
            entries = pages[item.ref.key].entries if item.ref.key in pages else {}
            for resource in run.target.map(item, None):
                if values := lost_values.get(_mask_object_name(resource.key, item.ref)):
                    candidates.append((resource, entries.get(resource.key), values))
        _report_stale_values(run, candidates, "table")

    parents = {parent for parent, _ in lost_values}
    headers = _read_headers(run) if parents else ()
    _process_items(run, {h.address for h in headers if h.ref.name[:-1] in parents}, report_batch)


def _find_lost_values(run: Run, page_keys: Iterable[str]) -> dict[tuple[Name, Name], _LostValues]:
    """Returns the job's values on objects that both sides lack, by `_mask_object_name`."""
    lost_values: dict[tuple[Name, Name], _LostValues] = defaultdict(lambda: _LostValues(set))
    for keys in chunked(page_keys, _PAGES_PER_READ):
        pages = {
            join(page.ref.name): page
            for page in run.ledger.get_many(keys).values()
            if run.job.filters.covers(page.ref.path)
            and not run.manifest.coverage.failed_for(page.ref.scope)
        }
        live = run.target.read([], {key: key for key in pages}) if pages else {}
        for page in map(pages.__getitem__, pages.keys() - live.keys()):
            for key, entry in page.entries.items():
                _add_values(lost_values[_mask_object_name(key, page.ref)], entry)
    return lost_values


def _mask_object_name(key: Key, ref: Ref) -> tuple[Name, Name]:
    """Returns the parts of `key` that a rename of `ref` keeps: its parent, and any column."""
    return ref.name[:-1], parse(key)[len(ref.name) :]


def _report_stale_values(
    run: Run, candidates: Iterable[tuple[Resource, Entry | None, _LostValues]], noun: str
) -> None:
    """Reports each live value that neither the source nor the ledger has, and that was lost."""
    suspects: dict[Key, dict[str, set[str]]] = {}
    for resource, entry, lost_values in candidates:
        unexpected = resource.mapped - resource.fields.keys() - _get_values(entry or Entry()).keys()
        if names := unexpected & lost_values.keys():
            suspects[resource.key] = {name: lost_values[name] for name in names}
    live = run.target.read([], {key: key for key in suspects}) if suspects else {}
    for key, found in live.items():
        for name, value in found.fields.items():
            if value in suspects[key].get(name, ()):
                message = (
                    f"{run.target.describe(name, None)[0]} is not in the source, and equals the "
                    f"job's value on a {noun} that is gone. If that {noun} was renamed to this "
                    "one, unset the value in the target."
                )
                run.tally.notice("stale-value", message, key)


def _add_values(lost_values: _LostValues, entry: Entry) -> None:
    for name, value in _get_values(entry).items():
        lost_values[name].add(value)


def _get_values(entry: Entry) -> Fields:
    return entry.fields | {name: value for name, value in entry.intent.items() if value}


def _transfer_pages(run: Run, items_by_old_key: Mapping[str, Item]) -> None:
    keys = sorted({*items_by_old_key, *(item.ref.key for item in items_by_old_key.values())})
    lease = Lease(run.ports, run.target.identity, run.order.id, (keys[0], keys[-1]))
    with lease.held(run.patience, run.target.drain) if run.writes else nullcontext():
        pages = run.ledger.get_many(keys)
        candidates = [
            (pages[key], item, join(pages[key].ref.name), join(item.ref.name))
            for key, item in items_by_old_key.items()
            if key in pages
        ]
        live = run.target.read([], {key: key for _, _, *names in candidates for key in names})
        changed_pages: dict[str, Page | None] = {}
        for old_page, item, old_key, new_key in candidates:
            if old_key in live or new_key not in live or live[new_key].owner is not Owner.HOST:
                continue
            new_page = pages.get(item.ref.key) or Page(item.ref, {}, item.address)
            _add_intents(new_page, old_page, old_key, new_key)
            changed_pages |= {old_page.ref.key: None, item.ref.key: new_page}
            message = (
                "Renamed in the source and in the target. A run keeps the job's values under the "
                "new name, and unsets those that the source no longer has."
            )
            run.tally.notice("renamed", message, new_key)
        if changed_pages:
            run.detach_ledger()
            run.check_lease()
            run.ledger.put(changed_pages)


def _add_intents(new_page: Page, old_page: Page, old_key: Key, new_key: Key) -> None:
    for key, old_entry in old_page.entries.items():
        renamed_key = new_key + key.removeprefix(old_key)
        entry = new_page.entries.get(renamed_key) or Entry(old_entry.parent and new_key)
        values = _get_values(old_entry)
        intent = {name: value for name, value in values.items() if name not in entry.fields}
        new_page.entries[renamed_key] = replace(entry, intent=intent | entry.intent)
