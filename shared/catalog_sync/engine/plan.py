"""The planner: a pure function from wanted, live and last written to sorted changes."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from catalog_sync.engine.compare import Comparison
from catalog_sync.engine.rules import Concern, OutOfScope, Plan, Remark, Rules
from catalog_sync.model.resources import (
    MARK,
    Action,
    Change,
    Entry,
    Fields,
    Key,
    Live,
    Owner,
    Resource,
    Retirement,
)

_LOOK_AGAIN_FOR = 30 * 86400
_UNCOVERED = "out of scope"


def plan(
    wanted: Mapping[Key, Resource],
    live: Mapping[Key, Live],
    ledger: Mapping[Key, Entry],
    rules: Rules,
) -> Plan:
    """Whatever is in the ledger and not wanted is planned for removal.

    So the caller passes only entries whose source was read completely.
    """
    planner = _Planner(wanted, live, rules)
    previous_keys = {found.previous_key for found in live.values()}
    for key in (key for key in {**wanted, **ledger} if key not in previous_keys):
        resource, found, last = wanted.get(key), live.get(key), ledger.get(key)
        if found and (previous := ledger.get(found.previous_key)):
            # The previous entry stays until the rename is written, so that a crash loses nothing.
            planner.plan.ledger[found.previous_key] = previous
            last = replace(previous, is_superseded=False)
        if found is None:
            if resource and not resource.guest:
                planner.create(resource, last if last and last.fields else None)
            else:
                planner.miss(key, resource, last)
        elif found.owner is Owner.UNREAD:
            planner.leave(key, found, last)
        elif resource:
            planner.converge(resource, found, last and settle(last, found, rules.retirement))
        elif last and key in rules.uncovered and rules.out_of_scope is OutOfScope.RELEASE:
            planner.release(key, found, last)
        elif last:
            planner.remove(key, found, settle(last, found, rules.retirement))
    planner.plan.changes = in_order(planner.plan.changes)
    return planner.plan


def in_order(changes: list[Change]) -> list[Change]:
    """Parents are written before their children, and removed after them."""
    parents = {change.key: change.parent for change in changes}

    def order(change: Change) -> tuple[bool, int, Key]:
        depth, above = 0, change.parent
        while above in parents:
            depth, above = depth + 1, parents[above]
        removes = change.action.removes
        return removes, -depth if removes else depth, change.key

    return sorted(changes, key=order)


def settle(entry: Entry, live: Live, retirement: Retirement | None) -> Entry:
    """Resolves what an interrupted write left open: a live value equal to an intent is ours."""
    if not entry.intent and entry.absent_since is None:
        return entry
    landed = {name: value for name, value in entry.intent.items() if live.fields.get(name) == value}
    fields = {
        name: value for name, value in {**entry.fields, **landed}.items() if value is not None
    }
    if retirement and retirement.field in entry.intent:
        fields.pop(retirement.field, None)
        retiring = entry.intent[retirement.field] == retirement.value
        if retiring != (retirement.field in landed):  # a retirement failed, or a return landed
            entry = replace(entry, retired_at=None, before_retiring=None)
    return replace(entry, fields=fields, intent={}, absent_since=None)


class _Planner:
    def __init__(self, wanted: Mapping[Key, Resource], live: Mapping[Key, Live], rules: Rules):
        self._wanted = wanted
        self._live = live
        self._rules = rules
        self.plan = Plan()

    def create(self, wanted: Resource, last: Entry | None) -> None:
        """`last` is the ledger's entry if the job has created this resource before."""
        if wanted.obstacle:
            self._remark(Concern.BLOCKED, wanted.key, text=wanted.obstacle)
            return
        if last:
            self._remark(Concern.DRIFT, wanted.key)
        fields = self._writable(wanted)
        if fields is wanted.fields or not (self._rules.patient and self._is_waiting(wanted)):
            reason = "deleted in the target" if last else "new in the source"
            entry = Entry(wanted.parent, fields)
            if last:
                # If it was only hidden, it may still have our earlier values. As intents, they
                # count as ours only where the target still has exactly those values.
                entry.intent = {n: value for n, value in last.fields.items() if n not in fields}
                entry.rebuilt = last.rebuilt
            self._change(Action.CREATE, wanted.key, reason, fields, entry)

    def converge(self, wanted: Resource, live: Live, last: Entry | None) -> None:
        key, rules = wanted.key, self._rules
        if live.owner is Owner.CLASH or (live.owner is Owner.DISPUTED and not rules.adopt):
            self._remark(Concern.CONFLICT, key, text=live.dispute)
            return
        last = last or Entry(wanted.parent, rebuilt=True)
        values = self._writable(wanted)
        if values is not wanted.fields and rules.patient and self._is_waiting(wanted):
            self.plan.ledger[key] = last
            return
        fields = Comparison(wanted, values, live, last, rules, self.plan.remarks)
        new, retirement = fields.new, rules.retirement
        returns = (
            fields.owned
            and (fields.by_mark or last.retired_at is not None)
            and _is_retired(live, retirement)
        )
        if retirement and returns:
            new[retirement.field] = last.before_retiring or retirement.fallback

        entry = Entry(wanted.parent, fields.ours, borrowed="" if fields.owned else live.id)
        if fields.copied:
            entry.copied_fields = sorted(fields.copied & fields.ours.keys())
        if wanted.origins or last.origins:
            origins = {**last.origins, **wanted.origins}
            entry.origins = {name: origins[name] for name in fields.ours if name in origins}
        changes = new or fields.uncovered
        before = (
            replace(last, borrowed=entry.borrowed, rebuilt=fields.by_mark) if changes else entry
        )
        if before.fields or live.owner is not Owner.HOST:
            self.plan.ledger[key] = before
        if not changes:
            self.plan.ledger.pop(live.previous_key, None)
        else:
            action, reason = (
                (Action.RESTORE, "back in the source")
                if returns
                else self._explain(key, fields, last)
            )
            change = self._change(action, key, reason, new, entry)
            change.losses = fields.losses
            change.asked_for |= bool(fields.uncovered) and fields.losses.keys() <= {
                *fields.uncovered
            }
            change.released = tuple(name for name in fields.uncovered if name not in new)
            change.taken = tuple(
                n for n, value in change.old.items() if last.fields.get(n) != value
            )

    def remove(self, key: Key, live: Live, last: Entry) -> None:
        rules, gone = (
            self._rules,
            _UNCOVERED if key in self._rules.uncovered else "gone from the source",
        )
        if live.owner is Owner.HOST:
            self.converge(Resource(key, last.parent, {}, frozenset(last.fields)), live, last)
            return
        if live.owner is not Owner.OURS:
            withdrawn = {
                name: None
                for name, value in last.fields.items()
                if live.fields.get(name) == value and not rules.needs_mark(name)
            }
            if withdrawn and live.owner in (Owner.YIELDING, Owner.PEER, Owner.OUTSIDE):
                self.plan.ledger[key] = last
                self._change(Action.WITHDRAW, key, gone, withdrawn, last)
            return
        if last.retired_at is None and _is_retired(live, rules.retirement):
            # The time is not on record, so assume the latest one before this run. The counts
            # take `rules.now` itself to mean that this run retired it.
            last = replace(last, retired_at=math.nextafter(rules.now, 0))
        self.plan.ledger[key] = last
        if (retirement := rules.retirement) is None:
            self._change(Action.DELETE, key, gone, {}, last)
        elif last.retired_at is None:
            entry = replace(
                last, retired_at=rules.now, before_retiring=live.fields.get(retirement.field)
            )
            self._change(Action.RETIRE, key, gone, {retirement.field: retirement.value}, entry)
        elif not _is_retired(live, retirement):
            self._remark(Concern.KEPT, key, text="someone changed its status")
        elif rules.now - last.retired_at >= rules.delete_after:
            self._change(Action.DELETE, key, "retired for longer than delete_after", {}, last)

    def release(self, key: Key, live: Live, last: Entry) -> None:
        self.plan.ledger[key] = last
        unmarked = {MARK: None} if live.owner is Owner.OURS and MARK in live.fields else {}
        change = self._change(Action.RELEASE, key, _UNCOVERED, unmarked, Entry(last.parent))
        change.released = (*last.fields, *last.intent)

    def miss(self, key: Key, wanted: Resource | None, last: Entry | None) -> None:
        """The target may only be hiding it, so we look again for a time."""
        if wanted and (wanted.fields or wanted.detail):
            self._remark(Concern.ABSENT, key)
        if last and last.fields and not last.is_superseded and key not in self._rules.uncovered:
            since = self._rules.now if last.absent_since is None else last.absent_since
            if self._rules.now - since < _LOOK_AGAIN_FOR:
                self.plan.ledger[key] = replace(last, absent_since=since)

    def leave(self, key: Key, live: Live, last: Entry | None) -> None:
        self._remark(Concern.UNREAD, key, text=live.dispute)
        if last:
            self.plan.ledger[key] = last

    def _explain(self, key: Key, fields: Comparison, last: Entry) -> tuple[Action, str]:
        owner, new = self._live[key].owner, fields.new
        uncovered = key in self._rules.uncovered or new.keys() <= {*fields.uncovered}
        reason = _UNCOVERED if uncovered else "changed in the source"
        if fields.losses or not new:
            return Action.UNSET if new else Action.RELEASE, reason
        if fields.owned and owner is not Owner.OURS:
            reason = "adopted" if owner is Owner.DISPUTED else "taken over from another job"
        elif self._live[key].previous_key:
            reason = "renamed in the source"
        elif drifted := [name for name in new if new[name] and last.fields.get(name) == new[name]]:
            reason = "changed in the target"
            self._remark(Concern.DRIFT, key, drifted[0])
        return Action.UPDATE, reason

    def _writable(self, wanted: Resource) -> Fields:
        """The wanted fields, less those that point at something that will not be there."""
        dangling = [name for name, key in wanted.needs.items() if not self._will_exist(key)]
        if not dangling:
            return wanted.fields
        if self._is_waiting(wanted):
            self._remark(Concern.BLOCKED, wanted.key)
        return {name: value for name, value in wanted.fields.items() if name not in dangling}

    def _is_waiting(self, wanted: Resource) -> bool:
        """For something other than its parent, which another shard may be making."""
        return any(
            key != wanted.parent and not self._will_exist(key) for key in wanted.needs.values()
        )

    def _will_exist(self, key: Key) -> bool:
        if key in self._live:
            return self._live[key].owner is not Owner.CLASH
        return key not in self._rules.refused and (
            key in self._wanted or key in self._rules.assumed
        )

    def _change(
        self, action: Action, key: Key, reason: str, new: Mapping[str, str | None], entry: Entry
    ) -> Change:
        old = self._live[key].fields if key in self._live else {}
        if action is not Action.DELETE:
            old = {name: old[name] for name in new if name in old}
        change = Change(action, key, entry.parent, reason, old, new, entry)
        change.asked_for = key in self._rules.uncovered
        if key not in self._rules.refused:
            self.plan.changes.append(change)
        return change

    def _remark(self, concern: Concern, key: Key, name: str = "", text: str = "") -> None:
        self.plan.remarks.append(Remark(concern, key, name, text))


def _is_retired(live: Live, retirement: Retirement | None) -> bool:
    return retirement is not None and live.fields.get(retirement.field) == retirement.value
