"""Renames the resources whose names may contain a secret, before anything else reads their keys.

Only names change. A retired resource stays retired and one that is out of scope stays so, and the
rest of the run treats each under its redacted name as it would have under the earlier one.
"""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext

from more_itertools import chunked, constrained_batches
from msgspec.structs import replace

from catalog_sync.engine.context import Run
from catalog_sync.engine.leases import Lease
from catalog_sync.engine.ledger import Page
from catalog_sync.engine.reporting import count_changes, report_pace
from catalog_sync.engine.writing import write_narrowing
from catalog_sync.errors import RefusedError
from catalog_sync.model.names import join
from catalog_sync.model.resources import Change, Entry, Key, Live, Owner
from catalog_sync.runtime.stored import Table

_PAGES_PER_READ = 100


def redact_names(run: Run) -> None:
    """Applies the manifest's `redacted_refs`. An interrupted call can be repeated."""
    if not run.manifest.redacted_refs:
        return
    if not run.writes:
        run.ledger = _copy_ledger(run)
    for batch in constrained_batches(
        _iterate_pages(run), run.batch_size, get_len=lambda row: len(row[1].entries), strict=False
    ):
        keys = [key for key, _ in batch]
        lease = Lease(run.ports, run.target.identity, run.order.id, (min(keys), max(keys)))
        with lease.held(run.patience, run.target.drain) if run.writes else nullcontext():
            _redact_pages(run, dict(batch), lease)


def _copy_ledger(run: Run) -> Table[Page]:
    """A plan must not change the stored ledger, so it continues with a temporary copy."""
    copy = Table(run.scratch.store, "ledger", run.job.name, Page)
    for pages in chunked(run.ledger.scan(), _PAGES_PER_READ):
        copy.put(dict(pages))
    return copy


def _iterate_pages(run: Run) -> Iterator[tuple[str, Page]]:
    for keys in chunked(run.manifest.redacted_refs, _PAGES_PER_READ):
        yield from run.ledger.get_many(keys).items()


def _redact_pages(run: Run, pages: Mapping[str, Page], lease: Lease) -> None:
    """An entry whose resource is not found is dropped, since its key would keep the secret."""
    refs = run.manifest.redacted_refs
    entries: dict[Key, Entry] = {}
    previous_keys: dict[Key, Key] = {}
    page_keys: dict[Key, str] = {}
    for page_key, page in pages.items():
        previous_top, top = join(page.ref.name), join(refs[page_key].name)
        for previous_key, entry in page.entries.items():
            key = top + previous_key.removeprefix(previous_top)
            entries[key] = replace(entry, parent=None if key == top else top)
            previous_keys[key], page_keys[key] = previous_key, page_key
    changes, live = run.target.plan_redactions(entries, previous_keys)
    # Only its owner renames a resource, and until then the earlier key is what finds it.
    borrowed_pages = {
        page_keys[key]
        for key, entry in entries.items()
        if not entry.parent
        and (live[key].owner is not Owner.OURS if key in live else entry.borrowed)
    }
    changes = [change for change in changes if page_keys[change.key] not in borrowed_pages]
    by_ref = ((refs[page_keys[change.key]], change) for change in changes)
    if changes:
        run.journal.record(run.order.id, run.ports.clock(), by_ref, live)
        _write_changes(run, changes, live, lease)
    updates: dict[str, Page | None] = dict.fromkeys(pages.keys() - borrowed_pages)
    new_pages = {key: replace(pages[key], ref=refs[key], entries={}) for key in updates}
    for change in changes:
        new_pages[page_keys[change.key]].entries[change.key] = change.entry
    run.check_lease()
    run.ledger.put({page.ref.key: page for page in new_pages.values() if page.entries} | updates)


def _write_changes(run: Run, changes: list[Change], live: Mapping[Key, Live], lease: Lease) -> None:
    def check_leases() -> None:
        run.check_lease()
        lease.check()

    report_pace(run, changes)
    if not run.writes:
        run.target.assume(changes, live)
    elif refused := write_narrowing(lambda c: run.target.write(c, live, check_leases), changes):
        key, reason = min(refused.items())
        raise RefusedError(
            f"The name of {live[key].id} may contain a credential, and renaming it to {key} was "
            f"refused, so nothing else is synced. Let the job edit it, or delete it. {reason}"
        )
    count_changes(run, changes)
