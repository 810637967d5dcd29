"""A full run, spread over tasks that may come twice, late, or never."""

import logging
import secrets
import time
from collections.abc import Callable

from msgspec.structs import asdict, replace

from catalog_sync.assemble import cloud_of, open_run
from catalog_sync.config.load import Job
from catalog_sync.engine import steps
from catalog_sync.engine.context import SHORT_PATIENCE, Mode, Order, Run
from catalog_sync.engine.history import History, RunRecord
from catalog_sync.engine.leases import Lease
from catalog_sync.engine.result import Outcome, Result, summarise
from catalog_sync.engine.run import job_lease
from catalog_sync.engine.snapshots import dated_id
from catalog_sync.engine.work import Stop
from catalog_sync.errors import (
    BusyError,
    ConfigError,
    LeaseLostError,
    OutOfTimeError,
    PausedError,
    ServiceError,
)
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.logs import watching, write_out_debug_lines
from catalog_sync.serverless.capacity import get_queue_concurrency
from catalog_sync.serverless.tasks import Finish, Prepare, RunTask, Watch, Work, after

log = logging.getLogger(__name__)

WATCH_SECONDS = 300
RUN_LEASE_SECONDS = 3600  # no task may be at work for a while, so it outlasts any pause
QUOTA_WAIT_SECONDS = 60
QUOTA_TURNS = 120  # after this many, a shard reports what it cannot do instead of waiting


def start_run(job: Job) -> Order:
    """Needs only the queue, so the trigger is quick and cannot leave a run half begun."""
    now = time.time()
    order, queue = (
        Order(dated_id(now), job.name, Mode.APPLY, now),
        cloud_of(job.config).queue(job.name),
    )
    Watch(order).add_to(queue, WATCH_SECONDS)
    Prepare(order).add_to(queue)
    return order


def handle(job: Job, task: RunTask) -> None:
    """Raises if the task should be delivered again."""
    ports = cloud_of(job.config).ports
    record = History(ports.store, job.name).runs.get(task.order.id)
    shards = len(record.prepared.shards) if record and record.prepared else 1
    share = 1 / min(shards, get_queue_concurrency()) if isinstance(task, Work) else 1
    with open_run(job, ports, task.order, share) as run, watching(job.name, run.tally):
        try:
            _Step(run, task).take()
        except Exception:
            write_out_debug_lines()
            raise


class _Step:
    def __init__(self, run: Run, task: RunTask) -> None:
        cloud = cloud_of(run.job.config)
        self._run = run
        self._task = task
        self._queue = cloud.queue(run.job.name)
        if isinstance(task, Work):
            run.patience = SHORT_PATIENCE  # it can come back later
        run.should_stop = after(cloud.platform.settings.task_time)
        run.is_resumable = True
        self._history = History(run.ports.store, run.job.name)
        self._job_lease = job_lease(run, RUN_LEASE_SECONDS)

    def take(self) -> None:
        run, task = self._run, self._task
        # A task can be delivered again while it still runs, so its copies take turns.
        name = (
            f"task:{run.job.name}:{run.order.id}:{type(task).__name__}:{getattr(task, 'shard', 0)}"
        )
        lease = Lease(run.ports, name, f"{run.order.id} ({secrets.token_hex(3)})")

        def check_leases() -> None:
            lease.check()
            self._job_lease.check()

        run.check_lease = check_leases
        with lease.held(patience=run.ports.lease_lifetime * 1.5):
            record = self._history.runs.get(run.order.id) or RunRecord(run.order)
            if record.result:
                self._job_lease.release()
                return
            try:
                self._dispatch(record)
            except OutOfTimeError:
                self._hand_on()
            except PausedError as error:
                self._end(steps.fail(run, error))
            except LeaseLostError as error:
                lease.check()  # if it was this one, the copy that holds it goes on
                if not (self._history.runs.get(run.order.id) or record).result:
                    self._end(steps.fail(run, error))
            except (ConfigError, ServiceError) as error:
                # The call has been retried already, so these end the run as on the command line.
                if isinstance(task, Work):
                    raise
                write_out_debug_lines()
                self._end(steps.fail(run, error))

    def _dispatch(self, record: RunRecord) -> None:
        match self._task:
            case Prepare(turn=turn):
                self._prepare(record, turn)
            case Work(shard=shard, turn=turn):
                self._work(shard, turn)
            case Finish() if record.prepared:
                self._end(steps.finish(self._run, record.prepared))
            case Watch(turn=turn):
                self._watch(record, turn)

    def _hand_on(self) -> None:
        task = self._task
        assert isinstance(task, Prepare | Finish)
        replace(task, turn=task.turn + 1).add_to(self._queue)
        same_step = isinstance(task, Finish)
        self._change(
            lambda record: (
                replace(record, turn=max(record.turn, task.turn + 1))
                if bool(record.prepared) == same_step
                else record
            )
        )

    def _prepare(self, record: RunRecord, turn: int) -> None:
        run = self._run
        if not record.prepared:
            try:
                run.check_not_paused()
                self._job_lease.acquire()
            except (BusyError, PausedError) as error:
                log.info("This trigger is skipped. %s", error)
                skipped = Result(run=run.order.id, job=run.job.name, outcome=Outcome.SKIPPED)
                self._history.runs.put({run.order.id: RunRecord(run.order, skipped)})
                self._job_lease.release()  # which an earlier turn may hold
                return
            run.check_lease()  # renews the job's lease, since an export may take many turns
            if abandoned := self._history.begin(run.order):
                self._end_abandoned(abandoned)
            prepared = steps.prepare(run, may_wait=turn < QUOTA_TURNS)
            run.check_lease()
            turns = dict.fromkeys(prepared.shards, 0)
            record = self._change(lambda old: replace(old, prepared=prepared, turn=0, turns=turns))
        for shard, turn in record.turns.items():
            Work(run.order, shard, turn).add_to(self._queue)

    def _end_abandoned(self, order: Order) -> None:
        """An outage can drop every task of a run, and so also the one that watches it."""
        tally = Tally()
        tally.problem("task-failed", "Its tasks failed every time. See the logs.")
        result = summarise(order, tally.take(), self._run.ports.clock())
        self._history.record(order, result)
        _log_end(result)

    def _work(self, shard: int, turn: int) -> None:
        self._run.check_lease()
        stop = steps.work(self._run, shard, may_wait=turn < QUOTA_TURNS)
        if stop is Stop.DONE:
            self._strike_off(shard)
            return
        delay = QUOTA_WAIT_SECONDS if stop is Stop.OUT_OF_QUOTA else 0
        Work(self._run.order, shard, turn + 1).add_to(self._queue, delay)
        self._change(
            lambda record: (
                replace(record, turns=record.turns | {shard: turn + 1})
                if record.turns.get(shard) == turn
                else record
            )
        )

    def _watch(self, record: RunRecord, turn: int) -> None:
        """Cloud Tasks drops a task without a word once its attempts are used up."""
        order, queue = self._run.order, self._queue
        Watch(order, turn + 1).add_to(queue, WATCH_SECONDS)
        if record.prepared:
            self._job_lease.check()
            for shard, its_turn in record.turns.items():
                if Work(order, shard, its_turn).has_ended(queue):
                    self._strike_off(shard, its_turn)
        step = (Finish if record.prepared else Prepare)(order, record.turn)
        if (
            not record.turns
            and step.has_ended(queue)
            and self._history.runs.get(order.id) in (record, None)
        ):
            message = f"The step `{type(step).__name__.lower()}` failed every time. See the logs."
            self._run.tally.problem("task-failed", message)
            self._end(steps.conclude(self._run))

    def _strike_off(self, shard: int, only_at_turn: int | None = None) -> None:
        def without(record: RunRecord) -> RunRecord:
            if only_at_turn not in (None, record.turns.get(shard)):
                return record
            return replace(record, turns={n: t for n, t in record.turns.items() if n != shard})

        if not self._change(without).turns:
            Finish(self._run.order).add_to(self._queue)

    def _change(self, change: Callable[[RunRecord], RunRecord]) -> RunRecord:
        order = self._run.order
        record = self._history.runs.update(order.id, lambda old: change(old or RunRecord(order)))
        assert record
        return record

    def _end(self, result: Result) -> None:
        _log_end(result)
        self._job_lease.release()


def _log_end(result: Result) -> None:
    levels = {Outcome.OK: logging.INFO, Outcome.FAILED: logging.ERROR}
    fields = {"event": "run_finished", **asdict(result)}
    level = levels.get(result.outcome, logging.WARNING)
    log.log(level, "%s ended %s", result.job, result.outcome, extra={"fields": fields})
