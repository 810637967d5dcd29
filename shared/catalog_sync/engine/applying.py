"""Carries out plans for a batch of objects, under a lease: journal, intent, write, ledger."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from catalog_sync.engine.claims import Claims
from catalog_sync.engine.context import SHORT_PATIENCE, Run
from catalog_sync.engine.leases import Lease
from catalog_sync.engine.ledger import Page
from catalog_sync.engine.reporting import count_changes, report_pace
from catalog_sync.engine.rules import OutOfScope, Plan
from catalog_sync.engine.subjects import Mapped, Subject
from catalog_sync.engine.submitted import count_submitted, record_submitted
from catalog_sync.engine.writing import has_landed, write_narrowing
from catalog_sync.errors import OutOfTimeError, ServiceError
from catalog_sync.model.resources import Action, Change, Entry, Harmless, Key, Live, Owner


class Applying(ABC):
    _mapped: Mapped
    _ledger: dict[Key, Entry]

    def __init__(self, run: Run, subjects: Sequence[Subject]) -> None:
        self._run = run
        self._subjects = subjects
        self._deleted: set[str] = set()  # ids that a plan deletes, which the target still shows
        self._refused: set[Key] = set()
        self._claims = Claims(run)
        self._merged_page_keys: dict[str, list[str]] = {}  # by the subject that took their entries
        self.failed: set[str] = set()  # object keys
        keys = [subject.key for subject in subjects]
        self._keys = min(keys), max(keys)
        holder = f"{run.order.id} ({secrets.token_hex(3)})"
        self._lease = Lease(run.ports, run.target.identity, holder, self._keys)

    @abstractmethod
    def _read(self) -> dict[Key, Live]: ...

    @abstractmethod
    def _plan(self, live: Mapping[Key, Live]) -> Plan: ...

    @abstractmethod
    def _is_due(self, change: Change) -> bool: ...

    def _check_not_superseded(self) -> None:  # noqa: B027 - `undo` reads no source
        """Raises BusyError if a newer read of the source makes this batch's writes stale."""

    @contextmanager
    def _leased(self) -> Iterator[None]:
        run = self._run
        if not run.writes:
            yield
            return
        with self._lease.held(
            SHORT_PATIENCE if run.order.event else run.patience, run.target.drain
        ):
            yield

    def _converge(self, live: dict[Key, Live]) -> Plan:
        """After a write that was not wholly accepted, reads again and plans what is left."""
        run = self._run
        count_submitted(run, self._ledger, live)
        first = planned = self._replan(live)
        while changes := self._without_kept([*filter(self._is_due, planned.changes)], live):
            doubtful, refused = self._write(changes, live)
            if refused:
                live = self._read()
                count_changes(run, [change for change in doubtful if has_landed(change, live, any)])
                self._give_up_on([c for c in doubtful if not has_landed(c, live)], refused)
            else:
                retired = [change for change in changes if change.action is Action.RETIRE]
                if not retired or run.job.settings.removals.delete_after or run.order.undoes:
                    break
                for change in retired:  # with no waiting time, they are due for deletion now
                    live[change.key].fields |= {n: v for n, v in change.new.items() if v}
            planned = self._replan(live)
        self._save_pages()
        self._claims.save(live, self._ledger)
        return first

    def _replan(self, live: Mapping[Key, Live]) -> Plan:
        self._claims.show(live)
        planned = self._plan(live)
        self._ledger = dict(planned.ledger)
        return planned

    def _without_kept(self, changes: list[Change], live: Mapping[Key, Live]) -> list[Change]:
        deletions = [change for change in changes if change.action is Action.DELETE]
        if not deletions:
            return changes
        try:
            kept = self._run.target.keep(deletions, live, self._deleted)
            for key, why in kept.items():
                if why:
                    self._run.tally.notice("kept", f"Not deleted: {why}.", key)
        except ServiceError as error:
            kept = {change.key: "" for change in deletions}
            message = f"Not deleted, since the check for other people's work failed: {error}"
            self._run.tally.problem("delete-check-failed", message, *kept)
        self._refused.update(kept)
        return [change for change in changes if change.key not in kept]

    def _write(
        self, changes: list[Change], live: Mapping[Key, Live]
    ) -> tuple[list[Change], dict[Key, str]]:
        """Returns the changes of each portion that was not wholly accepted, and the refusals."""
        run, subject_of = self._run, self._mapped.subject_of
        report_pace(run, changes)
        doubtful: list[Change] = []
        refused: dict[Key, str] = {}
        for number, portion in enumerate(run.target.portions(changes) if run.writes else [changes]):
            if number and run.should_stop():
                self._save_pages()
                raise OutOfTimeError("The time ran out before everything was written.")
            if run.writes:
                self._check_leases()
                run.check_not_paused()
                self._check_not_superseded()
            by_ref = ((subject_of[change.key].ref, change) for change in portion)
            run.journal.record(run.order.id, run.ports.clock(), by_ref, live)
            if not run.writes:
                run.journal.record_script(run.order.id, run.target.script(portion, live))
                run.target.assume(portion, live)
            elif failed := self._send(portion, live):
                doubtful += portion
                refused |= failed
                continue
            self._record(portion, live)
        return doubtful, refused

    def _send(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> dict[Key, str]:
        for change in changes:
            before = self._ledger.get(change.key) or Entry(
                change.parent, borrowed=change.entry.borrowed
            )
            base = change.entry if change.action is Action.RETIRE else before
            self._ledger[change.key] = replace(base, intent=dict(change.new))
        self._save_pages()
        # A full run waits for our lease only on objects that it lists or finds in the ledger. It
        # stores its read time and then scans the ledger, and we do the reverse, so either it sees
        # our intents or we see its read time.
        self._check_not_superseded()
        written = [change for change in changes if change.new or change.action is Action.DELETE]
        try:
            return write_narrowing(
                lambda part: self._run.target.write(part, live, self._check_leases), written
            )
        except OutOfTimeError:  # a bulk job is still running, and a later task polls it
            record_submitted(self._run, written)
            raise

    def _record(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> None:
        for change in changes:
            if change.action is Action.DELETE and not self._run.writes:
                self._deleted.add(live[change.key].id)
            is_host = change.key in live and live[change.key].owner is Owner.HOST
            emptied = not change.entry.fields and (is_host or change.action is Action.RELEASE)
            if emptied or change.action in (Action.DELETE, Action.WITHDRAW):
                self._ledger.pop(change.key, None)
            else:
                self._ledger[change.key] = change.entry
            if change.key in live:
                self._ledger.pop(live[change.key].previous_key, None)
        count_changes(self._run, changes)

    def _give_up_on(self, unwritten: Iterable[Change], refused: Mapping[Key, str]) -> None:
        """A child that failed with its parent gets another try without it."""
        failed = {change.key: change for change in unwritten if change.key in refused}
        for key, change in failed.items():
            parent = failed.get(change.parent or "")
            if not (parent and parent.action is Action.CREATE):
                self._refused.add(key)
                self._note_failure(key, refused[key])
                self._run.tally.tell("write-refused", refused[key], *self._mapped.titles([key]))

    def _note_failure(self, key: Key, reason: str) -> bool:
        if matters := bool(reason) and not isinstance(reason, Harmless):
            self.failed.add(self._mapped.subject_of[key].key)
        return matters

    def _save_pages(self) -> None:
        if not self._run.writes:
            return
        pages = {s.key: self._empty_page(s) for s in self._subjects}
        for key, entry in (self._ledger | self._mapped.untouched).items():
            pages[self._mapped.subject_of[key].key].entries[key] = entry
        changed: dict[str, Page | None] = {}
        for subject in self._subjects:
            page = pages[subject.key] if pages[subject.key].entries else None
            merged_keys = self._merged_page_keys.pop(subject.key, ())
            if merged_keys or page != subject.page:
                changed[subject.key] = subject.page = page
                changed |= dict.fromkeys(merged_keys)
        if changed:
            self._check_leases()
            self._run.ledger.put(changed)

    def _check_leases(self) -> None:
        self._run.check_lease()
        self._lease.check()

    def _empty_page(self, subject: Subject) -> Page:
        if subject.item:
            return Page(subject.ref, {}, subject.item.address)
        last = subject.page or Page(subject.ref, {})
        pruned = last.pruned or self._run.order.out_of_scope is OutOfScope.PRUNE
        # Not what is merely gone, nor what `undo` brings back.
        return Page(subject.ref, {}, last.address, pruned and subject.uncovered)
