"""The plan that takes a run back: a pure function from its journal and the live target."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from msgspec.structs import replace

from catalog_sync.engine.journal import Line
from catalog_sync.engine.plan import in_order, settle
from catalog_sync.engine.rules import Concern, Plan, Remark, Rules
from catalog_sync.model.resources import (
    MARK,
    Action,
    Change,
    Entry,
    Fields,
    Key,
    Live,
    Owner,
    Policy,
)

REASON = "undone"


@dataclass
class Step:
    """All that one run did to one resource."""

    first: Line
    last: Line
    old: dict[str, str | None] = field(default_factory=dict)
    new: dict[str, str | None] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)


def steps_of(lines: Iterable[Line]) -> dict[Key, Step]:
    steps: dict[Key, Step] = {}
    for line in lines:
        step = steps.setdefault(line.key, Step(line, line))
        step.last = line
        step.taken.update(name for name in line.taken if name not in step.old)
        step.old = {name: line.old.get(name) for name in line.new or line.old} | step.old
        step.new |= {name: value for name, value in line.new.items() if name not in line.redacted}
    return steps


def inverse(
    steps: Mapping[Key, Step],
    live: Mapping[Key, Live],
    ledger: Mapping[Key, Entry],
    rules: Rules,
    recreatable: Set[Key],
) -> Plan:
    """A line only says what was about to be written, so each value is held against the target."""
    plan = Plan(ledger=dict(ledger))
    for key, step in steps.items():
        found = live.get(key)
        if found and key in ledger and found.owner is not Owner.UNREAD:
            plan.ledger[key] = settle(ledger[key], found, rules.retirement)
        outcome = _invert(step, found, plan.ledger.get(key), rules, key in recreatable)
        plan.remarks += (it for it in outcome if isinstance(it, Remark))
        plan.changes += (
            it for it in outcome if isinstance(it, Change) and key not in rules.refused
        )
    plan.changes = in_order(plan.changes)
    return plan


def _invert(
    step: Step, live: Live | None, last: Entry | None, rules: Rules, recreatable: bool
) -> list[Change | Remark]:
    key, parent = step.first.key, step.first.parent
    if live and live.owner is Owner.UNREAD:
        return [Remark(Concern.UNREAD, key, text=live.dispute)]
    if step.first.action is Action.CREATE:
        if not live or live.owner is not Owner.OURS:
            return []
        if any(
            live.fields.get(n) not in (v, None)
            for n, v in step.new.items()
            if rules.policy(n) is not Policy.MEMBER
        ):
            return [Remark(Concern.CHANGED_SINCE, key)]
        return [Change(Action.DELETE, key, parent, REASON, live.fields, {}, last or Entry(parent))]
    if live:
        return _restore_fields(step, live, last or Entry(parent), rules)
    if step.last.action is not Action.DELETE:
        return [Remark(Concern.CHANGED_SINCE, key)]
    if not recreatable:
        return [Remark(Concern.IRREVERSIBLE, key)]
    fields: Fields = {name: value for name, value in step.old.items() if value}
    return [Change(Action.CREATE, key, parent, REASON, {}, fields, Entry(parent, fields))]


def _restore_fields(step: Step, live: Live, last: Entry, rules: Rules) -> list[Change | Remark]:
    key, new, remarks = step.first.key, dict[str, str | None](), list[Change | Remark]()
    is_ours = live.owner is Owner.OURS or step.new.get(MARK, "") is None  # or the run released it
    for name, written in step.new.items():
        before, current = step.old[name], live.fields.get(name)
        if current == before:
            continue
        if current != written or (rules.needs_mark(name) and not is_ours):
            remarks.append(Remark(Concern.CHANGED_SINCE, key, name))
        elif (why := live.protected.get(name)) and key in rules.holds:
            remarks.append(Remark(Concern.PROTECTED, key, name, why))
        else:
            new[name] = before
    if not new:
        return remarks

    fields = {
        n: value for n, value in {**last.fields, **new}.items() if value and n not in step.taken
    }
    borrowed = "" if live.owner is Owner.OURS or new.get(MARK) else live.id
    entry, action = replace(last, fields=fields, borrowed=borrowed), Action.UPDATE
    if (retirement := rules.retirement) and retirement.field in new:
        fields.pop(retirement.field, None)
        retires = new[retirement.field] == retirement.value
        action = Action.RETIRE if retires else Action.RESTORE
        entry.retired_at = rules.now if retires else None
        entry.before_retiring = live.fields.get(retirement.field) if retires else None
    elif MARK in new and new[MARK] is None:  # it was adopted, and goes back to whoever had it
        action, entry = Action.RELEASE, Entry(last.parent)
    elif live.owner is Owner.HOST and not fields:
        action = Action.UNSET if None in new.values() else Action.UPDATE
    change = Change(
        action,
        key,
        last.parent,
        REASON,
        {n: live.fields[n] for n in new if n in live.fields},
        new,
        entry,
    )
    change.released = tuple(sorted(step.taken))
    change.losses = {
        name: "" for name, value in new.items() if value is None and action is Action.UNSET
    }
    return [*remarks, change]
