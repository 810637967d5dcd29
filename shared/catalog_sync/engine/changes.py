"""Follows a source's change log from a stored cursor."""

from collections.abc import Callable

from more_itertools import map_reduce

from catalog_sync.engine.context import Run
from catalog_sync.engine.leases import Lease
from catalog_sync.errors import ConfigError, ServiceError
from catalog_sync.model.adapters import ChangeLog
from catalog_sync.runtime.stored import Table

_KEY = "cursor"
PATIENCE = 10.0  # the poll of the minute before may be just ending


def start_cursor(run: Run) -> None:
    """Before a job's first read, so that no change falls between that and the first poll."""
    if run.writes and run.job.source.changes_schedule and not _cursors(run).get(_KEY):
        try:
            cursor = _log(run).cursor_now()
        except ServiceError as error:
            message = f"Only full runs work, since the source's changes cannot be read: {error}"
            run.tally.notice("no-change-log", message)
        else:
            _cursors(run).update(_KEY, lambda stored: stored or cursor)


def follow(
    run: Run, hand_over: Callable[[list[list[str]]], bool], linger: Callable[[], bool]
) -> None:
    """Hands over changes until none is left, or for as long as `linger` says.

    The cursor moves only once `hand_over` has taken them. If that gives False, it stays.
    """
    log, cursors = _log(run), _cursors(run)
    lease = Lease(run.ports, f"changes:{run.job.name}", run.order.id)
    with lease.held(PATIENCE):
        if not (cursor := cursors.get(_KEY)):
            cursors.put({_KEY: (cursor := log.cursor_now())})
            message = (
                f"Changes count from now on. `catalog-sync run {run.job.name}` syncs the rest."
            )
            run.tally.notice("cursor-started", message)
        while True:
            changes = log.changes(cursor)
            scopes = changes.scopes + (_list_ledger_addresses(run) if changes.has_gap else [])
            if scopes and not hand_over(scopes):
                return
            if changes.cursor != cursor:
                lease.check()
                cursors.put({_KEY: (cursor := changes.cursor)})
            if run.should_stop() or not (changes.more or (log.waits and linger())):
                return


def _list_ledger_addresses(run: Run) -> list[list[str]]:
    """Returns the addresses by scope. Only the ledger knows objects that were deleted in a gap."""
    pages = (page for _, page in run.ledger.scan() if page.address)
    return list(map_reduce(pages, lambda page: page.ref.scope, lambda page: page.address).values())


def _log(run: Run) -> ChangeLog:
    if not isinstance(run.source, ChangeLog):
        raise ConfigError(
            f"{run.job.place('source')}: a `{run.job.source.type}` source has no change log. "
            "Use a full run."
        )
    return run.source


def _cursors(run: Run) -> Table[str]:
    return Table(run.ports.store, "jobs", run.job.name, str)
