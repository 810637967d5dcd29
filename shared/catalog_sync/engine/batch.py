"""Syncs one batch of objects, in one of a run's three passes: map, read, plan, apply."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from catalog_sync.engine.applying import Applying
from catalog_sync.engine.context import Run
from catalog_sync.engine.leftovers import Leftover, leftovers
from catalog_sync.engine.plan import plan
from catalog_sync.engine.reporting import report_blocked, report_lost, report_plan
from catalog_sync.engine.respelling import merge_previous_pages
from catalog_sync.engine.rules import Concern, OutOfScope, Plan, Rules
from catalog_sync.engine.subjects import Mapped, Subject
from catalog_sync.errors import BusyError
from catalog_sync.model.items import Item
from catalog_sync.model.names import Name, within
from catalog_sync.model.resources import Change, Key, Live

VISIBLE_TABLES, ABSENT_TABLES = "visible_tables", "absent_tables"  # names of counts


class _Pass(Enum):
    FIRST = auto()  # creates and updates
    REMOVING = auto()  # what the guard has allowed
    LAST = auto()  # creates and updates that had to wait


class Batch(Applying):
    def __init__(
        self,
        run: Run,
        subjects: Sequence[Subject],
        containers: Mapping[Name, Item],
        read_at: float,
    ) -> None:
        super().__init__(run, subjects)
        self._containers = containers
        self._read_at = read_at
        self._pass = _Pass.FIRST
        self._borrowed_above: dict[Key, str] = {}
        self.absent: set[str] = set()  # object keys

    def sync(self) -> list[Leftover]:
        planned = self._converge_under_lease()
        report_plan(self._run, planned, self._mapped)
        for remark in planned.remarks:
            if remark.concern is Concern.ABSENT:
                self.absent.add(self._mapped.subject_of[remark.key].key)
            elif remark.concern is Concern.UNREAD:
                self._note_failure(remark.key, remark.text)
        return leftovers(self._run, self._subjects, self._mapped, planned)

    @property
    def examined(self) -> set[str]:
        """The objects that were wholly compared, so that any loss of theirs would be known."""
        return {s.key for s in self._subjects if not s.item or s.item.whole} - self.failed

    def remove(self, deleted: set[str]) -> None:
        self._pass, self._deleted = _Pass.REMOVING, deleted
        self._report_unread(self._converge_under_lease())

    def catch_up(self) -> None:
        self._pass = _Pass.LAST
        planned = self._converge_under_lease()
        self._report_unread(planned)
        report_blocked(self._run, planned, self._mapped)

    def _count_visible_tables(self, live: Mapping[Key, Live]) -> None:
        """Counts only tables, because a schema can be visible while all of its tables are not."""
        mapped = self._mapped
        visible = {mapped.subject_of[key].key for key in mapped.wanted if key in live}
        looked_up = {mapped.subject_of[key].key for key in mapped.wanted}
        tables = {s.key for s in self._subjects if len(s.ref.path) > 2} & looked_up
        self._run.tally.count(VISIBLE_TABLES, len(tables & visible))
        self._run.tally.count(ABSENT_TABLES, len(tables - visible))

    def _report_unread(self, planned: Plan) -> None:
        for concern, key, _, why in planned.remarks:
            if concern is Concern.UNREAD and self._note_failure(key, why):
                self._run.tally.problem("target-unread", why, key)

    def _converge_under_lease(self) -> Plan:
        with self._leased():
            self._skip_overtaken()
            if not self._run.order.event:
                self._merged_page_keys = merge_previous_pages(self._run, self._subjects)
            self._map()
            live = self._without_lost_assets(self._read())
            if self._pass is _Pass.FIRST and self._run.target.visibility_fix:
                self._count_visible_tables(live)
            return self._converge(live)

    def _skip_overtaken(self) -> None:
        """Leaves alone whatever has been read more recently than we read it."""
        run, keys = self._run, [subject.key for subject in self._subjects]
        self._check_not_superseded()
        if run.order.event:
            stamps = run.stamps.get_many(keys)
        else:
            stamps = dict(run.stamps.scan(self._keys[0], self._keys[1] + "~"))
        self._subjects = [s for s in self._subjects if stamps.get(s.key, 0) <= self._read_at]
        # A run reads its pages before it has the lease, so an earlier event may have changed some.
        unsure = [s for s in self._subjects if run.order.event or s.key in stamps]
        pages = run.ledger.get_many([subject.key for subject in unsure])
        for subject in unsure:
            subject.page = pages.get(subject.key)
        if run.order.event and run.writes:
            run.stamps.put(
                {s.key: self._read_at for s in unsure if stamps.get(s.key) != self._read_at}
            )

    def _check_not_superseded(self) -> None:
        if self._run.order.event:
            newer = self._run.read_state().read_since(self._read_at)
            if any(within(s.ref.scope, scope) for s in self._subjects for scope in newer):
                raise BusyError("A full run began to read the source after this event did.")

    def _map(self) -> None:
        run = self._run
        # The last pass does not sweep. It would add losses to a hold after that has been shown,
        # and `approve` would then refuse the object.
        sweep = run.state.sweeping or (self._pass is _Pass.REMOVING and not run.target.costly)
        self._mapped = Mapped(run, self._subjects, self._containers, sweep)
        self._ledger = self._mapped.ledger
        if run.order.out_of_scope is OutOfScope.PRUNE:
            run.target.also_read({name for entry in self._ledger.values() for name in entry.fields})

    def _without_lost_assets(self, live: dict[Key, Live]) -> dict[Key, Live]:
        """Someone else's resource that we used may be hidden, not gone, so we make no twin."""
        mapped = self._mapped
        absent = [item.ref.key for key, (item, _) in mapped.ancestors.items() if key not in live]
        for page in self._run.ledger.get_many(absent).values():
            self._borrowed_above |= {k: e.borrowed for k, e in page.entries.items() if e.borrowed}
        if self._borrowed_above:
            live = self._read()
        if self._run.order.adopt:
            return live
        lost = [
            key
            for key, resource in mapped.wanted.items()
            if key not in live
            and not resource.guest
            and not resource.rejects_borrowed
            and key in self._ledger
            and self._ledger[key].borrowed
        ]
        names = {mapped.subject_of[key].ref.name for key in lost}
        names.update(mapped.ancestors[k][0].ref.name for k in self._borrowed_above if k not in live)
        if names:
            if lost and self._pass is _Pass.FIRST:
                report_lost(self._run, lost)
            self._subjects = [
                s
                for s in self._subjects
                if not s.item
                or names.isdisjoint(i.ref.name for i in (s.item, *mapped.above(s.item)))
            ]
            self._map()
        return live

    def _read(self) -> dict[Key, Live]:
        known = {entry.parent: "" for entry in self._ledger.values() if entry.parent}
        known |= {key: entry.borrowed for key, entry in self._ledger.items()} | self._borrowed_above
        ancestors = (resource for _, resource in self._mapped.ancestors.values())
        wanted = [*ancestors, *self._mapped.wanted.values()]
        return self._run.target.read(wanted, known) if wanted or known else {}

    def _plan(self, live: Mapping[Key, Live]) -> Plan:
        run, mapped = self._run, self._mapped
        needed = (key for resource in mapped.wanted.values() for key in resource.needs.values())
        rules = Rules(
            run.target.policies,
            run.target.retirement,
            run.order.started_at,
            run.job.settings.removals.delete_after,
            run.order.adopt,
            run.order.out_of_scope,
            mapped.uncovered,
            assumed=frozenset() if run.writes else frozenset(needed),
            refused=self._refused,
            patient=self._pass is _Pass.FIRST,
            holds={key: s.hold for key, s in mapped.subject_of.items() if s.hold},
        )
        return plan(mapped.wanted, live, self._ledger, rules)

    def _is_due(self, change: Change) -> bool:
        removing = self._pass is _Pass.REMOVING
        if change.action.removes or self._pass is _Pass.FIRST:
            return change.action.removes == removing
        # Of the updates, a later pass writes only those that the first one put off.
        subject = self._mapped.subject_of[change.key]
        return change.key in subject.put_off or (not removing and change.key in subject.blocked)
