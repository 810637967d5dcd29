"""Turns plans and changes into a run's counts, problems and notices."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from catalog_sync.engine.context import Run
from catalog_sync.engine.rules import Concern, Plan
from catalog_sync.engine.subjects import Mapped
from catalog_sync.model.items import Absence
from catalog_sync.model.names import join
from catalog_sync.model.resources import Action, Change, Key

log = logging.getLogger(__name__)

OUT_OF_SCOPE = "No longer covered by the job, and left as it is."

_COUNTED_AS = {
    Action.CREATE: ("created",),
    Action.UPDATE: ("updated",),
    Action.RESTORE: ("updated", "restored"),
    Action.RETIRE: ("removed", "retired"),
    Action.WITHDRAW: ("removed",),
    Action.RELEASE: ("released",),
    Action.UNSET: ("removed",),
    Action.DELETE: ("removed", "deleted"),
}


def get_count_names(run: Run, change: Change) -> tuple[str, ...]:
    """Returns the names of the result's counts to which `change` adds one."""
    if change.action is Action.DELETE and change.entry.retired_at == run.order.started_at:
        return ("deleted",)  # retired and deleted by the same run is one removal
    if change.action is Action.UNSET and len(change.new) > len(change.losses):
        return (*_COUNTED_AS[change.action], "updated")
    return _COUNTED_AS[change.action]


def count_changes(run: Run, changes: Iterable[Change]) -> None:
    counts = Counter(name for change in changes for name in get_count_names(run, change))
    for name, count in counts.items():
        run.tally.count(name, count)


def report_pace(run: Run, changes: Sequence[Change]) -> None:
    if not run.writes:
        run.tally.count("write_calls", run.target.calls_for(changes))
    if seconds := run.target.pace(changes):
        run.tally.count("paced_seconds", math.ceil(seconds))
        if run.writes:
            log.info("At the quota, these %d changes take %s.", len(changes), about(seconds))


def about(seconds: float) -> str:
    return (
        f"about {math.ceil(seconds / 60):,} min"
        if seconds >= 60
        else f"about {math.ceil(seconds)} s"
    )


def report_lost(run: Run, keys: list[Key]) -> None:
    run.tally.count("conflicts", len(keys))
    run.tally.problem(
        "conflict",
        "Someone else's resource that this job used is deleted or hidden, so nothing at or below "
        f"it is synced. Restore access, or run `catalog-sync adopt {run.job.name}` for our own.",
        *keys,
    )


def report_plan(run: Run, plan: Plan, mapped: Mapped) -> None:
    tally = run.tally
    absent = {remark.key for remark in plan.remarks if remark.concern is Concern.ABSENT}
    grouped: defaultdict[tuple[Concern, str, str], list[Key]] = defaultdict(list)
    for concern, key, field, text in plan.remarks:
        if not (key in absent and mapped.wanted[key].parent in absent):
            grouped[concern, run.target.describe(field, None)[0] if field else "", text].append(key)
    for (concern, label, text), keys in grouped.items():
        names = mapped.titles(keys)
        match concern:
            case Concern.CONFLICT:
                tally.count("conflicts", len(keys))
                message = f"{label} has another value: {text}." if label else text
                tally.problem("conflict", message, *names)
            case Concern.DRIFT:
                what = f"changed {label}" if label else "deleted it"
                tally.notice("drift", f"Someone {what} in the target, so it is put back.", *names)
            case Concern.KEPT:
                tally.notice("kept", f"Retired, but not deleted: {text}.", *names)
            case Concern.OUT_OF_SCOPE:
                tally.count("out_of_scope", len(keys))
                tally.notice("out-of-scope", f"{label} is no longer mapped, and stays.", *names)
            case Concern.ABSENT:
                message = "The target does not have these, or hides them. Each run tries again."
                tally.notice("not-in-target", message, *names)
            case Concern.CHANGED_SINCE:
                tally.notice(
                    "changed-since", f"{label or 'It'} has changed since, and stays.", *names
                )
            case Concern.IRREVERSIBLE:
                message = (
                    "Deleted, and cannot be brought back. A run makes it anew if the source has it."
                )
                tally.problem("irreversible", message, *names)
            case Concern.PROTECTED:
                tally.count("held", len(keys))
                tally.problem(
                    "held", f"Not undone, because {text}. If it should be, add --approve.", *names
                )
            case Concern.UNREAD if text:
                tally.tell("target-unread", text, *names)
    _report_mapping(run, mapped)


def report_blocked(run: Run, plan: Plan, mapped: Mapped) -> None:
    for concern, key, _, text in plan.remarks:
        if concern is Concern.BLOCKED and text:
            run.tally.tell("no-room", text, *mapped.titles([key]))
        elif concern is Concern.BLOCKED:
            message = "Something that it points at is not in the target, so that link is left out."
            run.tally.problem("not-linked", message, *mapped.titles([key]))


def _report_mapping(run: Run, mapped: Mapped) -> None:
    tally = run.tally
    if mapped.twins:
        message = "Two things in the source have one name. Only the first is synced."
        tally.problem("duplicate-name", message, *mapped.twins)
    for resource in mapped.wanted.values():
        for why in dict.fromkeys(filter(None, resource.unknown.values())):
            tally.tell("unfit-value", why, resource.title or resource.key)
    if not mapped.untouched:
        return
    if run.job.source.absence is not Absence.HIDDEN:
        message = "The source gave no columns for it, so the earlier ones are left as they are."
        items = (mapped.subject_of[key].item for key in mapped.untouched)
        if names := {join(item.ref.name) for item in items if item and not item.whole}:
            tally.notice("no-columns", message, *names)
    elif not run.order.event:
        tally.count("out_of_scope", len(mapped.untouched))
        tally.notice("out-of-scope", OUT_OF_SCOPE, *mapped.untouched)
