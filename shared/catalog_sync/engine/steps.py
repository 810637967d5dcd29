"""A run's three steps: prepare, work and finish. They share nothing but the ports."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from catalog_sync.engine.batch import ABSENT_TABLES, VISIBLE_TABLES
from catalog_sync.engine.changes import start_cursor
from catalog_sync.engine.context import Mode, Run
from catalog_sync.engine.crawl import crawl
from catalog_sync.engine.guard import Evidence
from catalog_sync.engine.history import History, Prepared
from catalog_sync.engine.ledger import JobState
from catalog_sync.engine.leftovers import Leftover
from catalog_sync.engine.rebuild import rebuild_ledger
from catalog_sync.engine.redaction import redact_names
from catalog_sync.engine.removing import Remover, by_area
from catalog_sync.engine.renames import transfer_renamed_objects
from catalog_sync.engine.result import Result, summarise
from catalog_sync.engine.rules import OutOfScope
from catalog_sync.engine.snapshots import CONTAINERS
from catalog_sync.engine.survey import survey
from catalog_sync.engine.work import (
    Progress,
    Shard,
    Stop,
    lay_foundation,
    leftovers_folder,
    progress_table,
)
from catalog_sync.errors import ConfigError, OutOfTimeError, PausedError, StorageError, SyncError
from catalog_sync.model.items import CONTAINER_KEYS, Coverage
from catalog_sync.model.names import Name, within
from catalog_sync.model.tally import Totals
from catalog_sync.runtime.stored import read_lines

_CHANGE_COUNTS = ("created", "updated", "removed", "restored", "retired", "deleted", "released")


def prepare(run: Run, *, may_wait: bool = False) -> Prepared:
    """Lists the source, and writes the containers that shards share.

    Like `finish`, it raises OutOfTimeError if it must be called again.
    """
    syncs = run.order.mode is not Mode.CRAWL
    if syncs:
        run.check_not_paused()
        run.check_target()  # first, so that a wrong setting costs no crawl
    if run.reads_source and run.order.id not in run.snapshots.ids():  # or an earlier try did
        start_cursor(run)
        crawl(run)
    _check_snapshot(run)
    run.tally.add(run.manifest.findings)
    if run.manifest.findings.problems and run.order.out_of_scope is not OutOfScope.KEEP:
        raise SyncError("The source was not read whole, so what is out of scope is not known.")
    found = survey(run)
    if progress_table(run).get(f"{CONTAINERS:05}"):  # an earlier call has told all this
        run.tally.add(Totals(calls=run.tally.take().calls))
    if syncs:
        if not run.state.ledger_built or run.job.target.self_describing:
            rebuild_ledger(run, run.read_containers().values())
        redact_names(run)
        run.check_lease()
        run.update_state(lambda state: _stamped(run, state, list(found.listed)))
        if run.target.keeps_values_on_rename:
            transfer_renamed_objects(run)
        lay_foundation(run, run.manifest.read_at)
        containers = Shard(
            run,
            CONTAINERS,
            run.read_containers(),
            lambda ref: ref.name in found.containers,
            may_wait=may_wait,
        )
        if containers.work() is not Stop.DONE:
            raise OutOfTimeError("The time ran out before the shared resources were written.")
    return Prepared(list(range(1, len(run.manifest.starts))), list(found.listed.items()))


def work(run: Run, shard: int, *, may_wait: bool = False) -> Stop:
    """Unless the shard is done, it has saved its place, and the next call goes on from there.

    With `may_wait`, it stops when a quota runs out; without, that is a problem like any other.
    """
    return Shard(run, shard, run.containers, may_wait=may_wait).work()


def finish(run: Run, prepared: Prepared) -> Result:
    """Runs the guard over everything that the shards found, and removes."""
    shards = dict(progress_table(run).scan())
    unfinished = [n for n in prepared.shards if not shards.get(f"{n:05}", Progress()).done]
    if unfinished:
        message = "Some shards did not finish. The next run does their work."
        run.tally.problem("shard-unfinished", message, *(f"shard {n}" for n in unfinished))
    if run.order.mode is not Mode.CRAWL:
        whole = not unfinished and all(shard.whole for shard in shards.values())
        try:
            _remove(run, prepared, list(shards.values()), whole)
        except OutOfTimeError:
            _carry_over(run)
            raise
        _report_invisible_tables(run, shards.values())
    return conclude(run, run.manifest.coverage)


def fail(run: Run, error: SyncError) -> Result:
    for message in error.mistakes if isinstance(error, ConfigError) else (str(error),):
        run.tally.problem(error.code, message)
    return conclude(run, failed=not isinstance(error, PausedError))


def conclude(run: Run, coverage: Coverage | None = None, *, failed: bool = False) -> Result:
    """Adds up what every step reported, records the result, and clears the working data."""
    shards = dict(progress_table(run).scan())
    totals = run.tally.take()
    for shard in shards.values():
        totals.add(shard.totals)
    result = summarise(run.order, totals, run.ports.clock(), failed=failed)
    if coverage:
        areas = {area for area in coverage.read if not coverage.failed_for(area)}
        # An area stands for itself; a wider prefix only says that there are no others.
        result.read = sorted(map("/".join, areas - {area[:-1] for area in coverage.read}))
        if run.order.mode is not Mode.PLAN or not run.reads_source:
            result.snapshot = run.manifest.id
    History(run.scratch.store, run.job.name).record(run.order, result)
    with suppress(StorageError):  # what stays behind expires, and the result must get out
        progress_table(run).put(dict.fromkeys(shards))
        run.scratch.files.remove(leftovers_folder(run))
        if run.reads_source:
            run.snapshots.prune(run.ports.clock() - run.job.config.settings.state.keep_snapshots)
    return result


def _report_invisible_tables(run: Run, shards: Collection[Progress]) -> None:
    """A full run that finds none of the tables that it should annotate is not `ok`."""
    visible_count, absent_count = (
        sum(shard.totals.counts.get(name, 0) for shard in shards)
        for name in (VISIBLE_TABLES, ABSENT_TABLES)
    )
    if absent_count and not visible_count:
        message = (
            "The target shows none of the tables that this job has values for. "
            f"{run.target.visibility_fix} If they do not exist there, check the job's connection."
        )
        run.tally.problem("nothing-in-target", message, count=absent_count)


def _carry_over(run: Run) -> None:
    """Keeps count of what was written. The next call finds everything else again."""
    totals = run.tally.take()
    counts = {name: totals.counts.get(name, 0) for name in _CHANGE_COUNTS}
    done = Progress(done=True, totals=Totals(counts, totals.calls))
    progress_table(run).put({f"finish-{run.ports.clock():.6f}": done})


def _remove(run: Run, prepared: Prepared, shards: list[Progress], whole: bool) -> None:
    manifest, files = run.manifest, run.scratch.files
    names = files.names(leftovers_folder(run))

    def leftovers(*, containers: bool) -> Iterator[Leftover]:
        for name in names:
            if name.rpartition("/")[2].startswith(CONTAINER_KEYS[0]) == containers:
                yield from read_lines(files, name, Leftover)

    owned = _sum(pair for shard in shards for pair in shard.owned)
    owned_after = _sum(pair for shard in shards for pair in shard.owned_after)
    asked = by_area(r for kind in (False, True) for r in leftovers(containers=kind))
    examined = {key for shard in shards for key in shard.examined}
    remover = Remover(run, run.containers, manifest.read_at)
    for area in sorted(
        {*asked, *owned, *dict(prepared.listed), *(s.area for _, s in run.areas.scan())}
    ):
        listed = sum(count for inner, count in prepared.listed if within(inner, area))
        count = owned[area] if whole or asked[area] else None
        remover.ask_guard(area, Evidence(asked[area], examined, count, not listed))
    remover.remove(leftovers(containers=False), run.batch_size)
    if whole and remover.whole:  # or else a container could go before what it holds
        remover.remove(_not_in_use(run, list(leftovers(containers=True))), sys.maxsize)
    remover.catch_up(leftovers(containers=True), sys.maxsize)
    remover.catch_up(leftovers(containers=False), run.batch_size)
    remover.tell_guard(owned_after if whole else None)
    if run.writes and whole and not manifest.coverage.failed:
        if run.state.sweeping and remover.whole:
            run.update_state(lambda state: replace(state, sweeping=False))
        run.stamps.put({key: None for key, at in run.stamps.scan() if at < manifest.read_at})


def _not_in_use(run: Run, containers: list[Leftover]) -> list[Leftover]:
    """Leaves out those that our read lacked, but in which a later event has found something."""
    if all(left.item for left in containers):
        return containers
    later = run.ledger.get_many([key for key, at in run.stamps.scan() if at > run.manifest.read_at])
    names = [page.ref.name for page in later.values() if page.active()]
    above = {name[:depth] for name in names for depth in range(len(name))}
    return [left for left in containers if left.item or left.ref.name not in above]


def _sum(pairs: Iterable[tuple[Name, int]]) -> Counter[Name]:
    total: Counter[Name] = Counter()
    for area, count in pairs:
        total[area] += count
    return total


def _check_snapshot(run: Run) -> None:
    manifest = run.manifest
    lacking = sorted(run.job.target.details() - set(manifest.details))
    if manifest.source != run.job.source.type or lacking:
        cause = f"lacks `{lacking[0][1]}`" if lacking else f"is of a {manifest.source} source"
        raise ConfigError(
            f"--snapshot: {manifest.id} {cause}, so it does not fit the job as it is now. "
            f"Run `catalog-sync crawl {run.job.name}` again."
        )


def _stamped(run: Run, state: JobState, areas: list[Name]) -> JobState:
    read_at = dict(state.scopes_read_at)
    for scope in run.manifest.coverage.read:
        read_at[scope] = max(read_at.get(scope, 0), run.manifest.read_at)
    areas = sorted({*state.areas, *areas})
    return replace(
        state, target=run.target.identity, areas=areas, scopes_read_at=sorted(read_at.items())
    )
