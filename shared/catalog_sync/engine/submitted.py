"""Counts the writes that a target was still carrying out when their worker ran out of time."""

from collections.abc import Mapping, Sequence

from catalog_sync.engine.context import Run
from catalog_sync.engine.reporting import get_count_names
from catalog_sync.model.resources import Change, Entry, Key, Live
from catalog_sync.runtime.stored import Table

type _CountNames = dict[Key, tuple[str, ...]]


def record_submitted(run: Run, changes: Sequence[Change]) -> None:
    """Stores which counts each change adds to, for the task of this run that resumes the batch."""
    if not run.order.event:  # an event is retried as a new run
        count_names = {change.key: get_count_names(run, change) for change in changes}
        _get_table(run).put({f"{run.ports.clock():.6f}": count_names})


def count_submitted(run: Run, ledger: Mapping[Key, Entry], live: Mapping[Key, Live]) -> None:
    """Counts the recorded changes whose intents in `ledger` have reached the target."""
    intents = {key: entry.intent for key, entry in ledger.items() if entry.intent}
    if not (intents and run.writes):
        return
    table = _get_table(run)
    for record_key, count_names in list(table.scan()):
        if not (keys := count_names.keys() & intents.keys()):
            continue
        table.put({record_key: {k: v for k, v in count_names.items() if k not in keys} or None})
        for key in keys & live.keys():
            if all(live[key].fields.get(name) == value for name, value in intents[key].items()):
                for count_name in count_names[key]:
                    run.tally.count(count_name)


def _get_table(run: Run) -> Table[_CountNames]:
    prefix = f"submitted:{run.job.name}:{run.order.id}"
    return Table(run.scratch.store, "shards", prefix, dict[Key, tuple[str, ...]])
