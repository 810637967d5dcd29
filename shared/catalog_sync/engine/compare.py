"""Compares one resource field by field: which fields are ours, and which must be written."""

from catalog_sync.engine.rules import Concern, Hold, OutOfScope, Remark, Rules
from catalog_sync.model.resources import Entry, Fields, Live, Owner, Policy, Resource


class Comparison:
    __slots__ = (
        *("_last", "_live", "_remarks", "_rules", "_wanted"),
        *("by_mark", "copied", "losses", "new", "ours", "owned", "uncovered"),
    )

    def __init__(
        self,
        wanted: Resource,
        values: Fields,
        live: Live,
        last: Entry,
        rules: Rules,
        remarks: list[Remark],
    ) -> None:
        """`values` are the wanted fields that can be written now."""
        self._wanted, self._live, self._last = wanted, live, last
        self._rules, self._remarks = rules, remarks
        self.owned = live.owner not in (Owner.PEER, Owner.OUTSIDE, Owner.HOST)
        # On our own resource, mapped fields are ours even where the ledger does not say so.
        self.by_mark = self.owned and (last.rebuilt or bool(last.borrowed))
        self.ours: Fields = {}
        # Fields that copy a person's value. The job may replace an equal one, but never unsets it.
        self.copied = {name for name in last.copied_fields if name in last.fields}
        self.new: dict[str, str | None] = {}  # None unsets
        self.uncovered: list[str] = []  # out of scope, and now pruned or released
        self.losses: dict[str, str] = {}  # a host's, each with why if it is protected

        if (
            self.owned
            and not self.by_mark
            and values == last.fields
            and values.items() <= live.fields.items()
        ):
            self.ours = last.fields  # as on most nights
            return
        for name, value in values.items():
            if self.owned or not rules.needs_mark(name):
                self._want(name, value)
        for name, written in self._written().items():
            if name not in values and (self.owned or not rules.needs_mark(name)):
                self._no_longer_want(name, written)
        if live.owner is Owner.HOST:
            self._count_losses()

    def _want(self, name: str, value: str) -> None:
        live, policy = self._live, self._rules.policy(name)
        current, written = live.fields.get(name), self._last.fields.get(name)
        rival = None if self._rules.adopt else live.kept_by.get(name)
        is_copy = name in self._wanted.copied_fields
        if is_copy and current is None and name in self.copied and value == written:
            self.ours[name] = value  # the person has removed their value, so the copy is outdated
            return
        if name in self.copied and current != written:
            written = None  # the person has edited their value since
        is_unedited = current is not None and current == written and name not in self.copied
        if is_unedited and current != value and name in self._wanted.revisions:
            value, is_copy = self._wanted.revisions[name], False
        if current is None or (current != value and not is_copy):
            self.copied.discard(name)
        if is_copy and current is not None:
            # The source has only a copy, which may be outdated, so the target's value stays.
            if not rival:
                self.ours[name] = current if current == written else value
                self.copied.update([name] if current != written else [])
        elif current == value:
            if not rival and (policy is not Policy.MEMBER or written or self.by_mark):
                self.ours[name] = value
        elif policy is Policy.PLACEMENT:
            self.ours[name] = value
            if written not in (None, value) or live.placed_by_peer:
                self.new[name] = value
        elif policy is Policy.FALLBACK:
            if current in (None, written) or name in live.authored:
                self.ours[name] = self.new[name] = value
        elif why := self._objection(policy, current, written, rival):
            self._remarks.append(Remark(Concern.CONFLICT, self._wanted.key, name, why))
        else:
            self.ours[name] = self.new[name] = value

    def _objection(
        self, policy: Policy, current: str | None, written: str | None, rival: str | None
    ) -> str:
        if rival:
            return f"the job `{rival}` sets it. Map it in one job"
        if self.owned or current in (None, written) or policy is Policy.CLAIMED:
            return ""
        if self._live.owner is Owner.PEER:
            return "the job that owns the resource sets it. Map it in one job"
        return (
            ""
            if written or self._rules.adopt
            else "someone else wrote it. Run `adopt` to replace it"
        )

    def _written(self) -> Fields:
        """What we wrote, by the ledger, our mark or a field's own name."""
        live, written = self._live, self._last.fields
        if self.by_mark:
            return {
                n: value for n, value in live.fields.items() if n in self._wanted.mapped
            } | written
        if live.owner is not Owner.HOST:
            return written
        found = {}
        for name, value in live.fields.items():
            if name in live.kept_by:
                continue
            if self._rules.policy(name) is Policy.CLAIMED and self._is_covered(name):
                found[name] = value
            elif name in written:
                found[name] = written[name]
        return found

    def _no_longer_want(self, name: str, written: str) -> None:
        wanted, treatment = self._wanted, self._rules.out_of_scope
        if name in wanted.unknown or name in wanted.needs:
            self.ours[name] = written
            return
        if not self._is_covered(name):
            if treatment is OutOfScope.KEEP:
                self.ours[name] = written
                self._remarks.append(Remark(Concern.OUT_OF_SCOPE, wanted.key, name))
                return
            self.uncovered.append(name)
            if treatment is OutOfScope.RELEASE:
                return
        # A value that someone has changed since is theirs.
        if self._live.fields.get(name) == written and name not in self.copied:
            self.new[name] = None

    def _count_losses(self) -> None:
        """A held value is not written, and stays ours. One that is adopted becomes ours."""
        live, last = self._live, self._last
        hold, renamed = self._rules.holds.get(self._wanted.key), {*self._wanted.origins.values()}
        for name, value in list(self.new.items()):
            why = live.protected.get(name, "")
            if not why and (value is not None or last.origins.get(name) in renamed):
                continue
            if hold is Hold.ALL or (hold and why):
                del self.new[name]
                self.ours.pop(name, None)
                if name in self.uncovered:  # or it would count as released
                    self.uncovered.remove(name)
                if value is None or name in last.fields or self._rules.adopt:
                    self.ours[name] = last.fields.get(name) or live.fields[name]
            else:
                self.losses[name] = why

    def _is_covered(self, name: str) -> bool:
        wanted = self._wanted
        return (
            not wanted.mapped.isdisjoint((name, name.partition(":")[0]))
            and name not in wanted.spared
        )
