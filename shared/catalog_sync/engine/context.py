"""What every step of a run needs. A worker can rebuild it from the order and the config."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from more_itertools import chunked
from msgspec import Struct

from catalog_sync.config.load import Job
from catalog_sync.engine.guard import AreaState
from catalog_sync.engine.journal import Journal
from catalog_sync.engine.ledger import JOB_STATE, JobState, Page
from catalog_sync.engine.mirror import Mirrored
from catalog_sync.engine.rules import OutOfScope
from catalog_sync.engine.snapshots import CONTAINERS, Manifest, Snapshots
from catalog_sync.errors import ConfigError, PausedError
from catalog_sync.model.adapters import Source, Target
from catalog_sync.model.items import Item
from catalog_sync.model.names import Name
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.ports import Ports, Store
from catalog_sync.runtime.stored import Table

SHORT_PATIENCE = 60.0
_PAGES_PER_COPY = 200


class Mode(StrEnum):
    CRAWL = "crawl"
    PLAN = "plan"
    APPLY = "apply"


class Order(Struct, frozen=True, omit_defaults=True):
    """What was asked for."""

    id: str
    job: str
    mode: Mode
    started_at: float
    snapshot: str | None = None  # use this one instead of reading the source
    adopt: bool = False
    approve: bool = False
    unseen: bool = False  # with `approve`: also what no run has held, where no state survives
    event: bool = False  # sync only the objects that an event names
    out_of_scope: OutOfScope = OutOfScope.KEEP
    undoes: str = ""  # a run
    pauses: bool | None = None  # false resumes

    @property
    def command(self) -> str:
        asked = {
            "undo": self.undoes,
            "pause": self.pauses,
            "resume": self.pauses is False,
            self.out_of_scope.value: self.out_of_scope is not OutOfScope.KEEP,
            "approve": self.approve,
            "adopt": self.adopt,
            "changes": self.event,
            "run": self.mode is Mode.APPLY,
        }
        return next((word for word, given in asked.items() if given), self.mode.value)

    @property
    def is_full_run(self) -> bool:
        return self.mode is Mode.APPLY and not (
            self.event or self.undoes or self.pauses is not None
        )


def area_table(store: Store, job: str) -> Table[AreaState]:
    return Table(store, "areas", job, AreaState)


@dataclass
class Run:
    order: Order
    job: Job
    ports: Ports
    scratch: Ports  # takes what the run writes: the real ports, or for a plan temporary ones
    tally: Tally
    make_source: Callable[[], Source]
    make_target: Callable[[], Target]
    check_lease: Callable[[], None] = field(default=lambda: None)
    should_stop: Callable[[], bool] = field(default=lambda: False)
    is_resumable: bool = False  # a later task repeats a step that raises OutOfTimeError
    patience: float = 900  # seconds to wait for someone else's lease
    _is_ledger_detached: bool = False
    _source: Source | None = None
    _target: Target | None = None
    _building: threading.RLock = field(default_factory=threading.RLock)

    @property
    def batch_size(self) -> int:
        """Resources in memory at once. Half a shard costs few more calls than a whole one."""
        return self.job.settings.shard_size // 2

    @property
    def writes(self) -> bool:
        return self.order.mode is Mode.APPLY

    @property
    def reads_source(self) -> bool:
        return self.order.snapshot is None

    # cached_property takes no lock, so two threads could each build an adapter.
    @property
    def source(self) -> Source:
        with self._building:
            self._source = self._source or self.make_source()
            return self._source

    @property
    def target(self) -> Target:
        with self._building:
            self._target = self._target or self._mirrored(self.make_target())
            return self._target

    def _mirrored(self, target: Target) -> Target:
        mirror = self.source.mirror() if self.job.source.mirrors(self.job.target) else None
        return Mirrored(target, mirror, adopting=self.order.adopt) if mirror else target

    def size_of(self, item: Item | None) -> int:
        return self.job.target.size_of(item.record) if item and item.record else 1

    def check_not_paused(self) -> None:
        if self.writes and not self.order.undoes and (run := self.read_state().paused_by):
            raise PausedError(
                f"The job is paused since the run {run}. Run `catalog-sync resume {self.job.name}`."
            )

    def check_target(self) -> None:
        if self.state.target not in (self.target.identity, ""):
            raise ConfigError(
                f"{self.job.place('target')}: this job has so far written to {self.state.target}. "
                "Change it back, or give the job a new name; what it wrote there then stays."
            )

    @cached_property
    def snapshots(self) -> Snapshots:
        """Where this run's own snapshot is."""
        return Snapshots((self.scratch if self.reads_source else self.ports).files, self.job.name)

    @cached_property
    def manifest(self) -> Manifest:
        return self.snapshots.manifest(self.order.snapshot or self.order.id)

    @cached_property
    def containers(self) -> dict[Name, Item]:
        """For the steps after `prepare`, which may still fill in their records."""
        return self.read_containers()

    def read_containers(self) -> dict[Name, Item]:
        items = self.snapshots.part(self.manifest.id, CONTAINERS, Item)
        return {item.ref.name: item for item in items}

    @cached_property
    def state(self) -> JobState:
        """As it was when this worker first asked."""
        return self.read_state()

    def read_state(self) -> JobState:
        return self._jobs.get(JOB_STATE) or JobState()

    def update_state(self, change: Callable[[JobState], JobState]) -> None:
        if self.writes:
            self._jobs.update(JOB_STATE, lambda state: change(state or JobState()))

    @cached_property
    def ledger(self) -> Table[Page]:
        # A plan that must rebuild the ledger does so on the side.
        ports = (
            self.ports
            if self.state.ledger_built and not self.job.target.self_describing
            else self.scratch
        )
        return Table(ports.store, "ledger", self.job.name, Page)

    def detach_ledger(self) -> None:
        """Gives a plan a temporary copy of the ledger, which it can change as a run would."""
        if self.writes or self._is_ledger_detached:
            return
        copy = Table(self.scratch.store, "ledger", self.job.name, Page)
        for pages in chunked(self.ledger.scan(), _PAGES_PER_COPY):
            copy.put(dict(pages))
        self.ledger, self._is_ledger_detached = copy, True

    @cached_property
    def stamps(self) -> Table[float]:
        """By object: when the source read of the latest event began."""
        return Table(self.ports.store, "stamps", self.job.name, float)

    @cached_property
    def areas(self) -> Table[AreaState]:
        return area_table(self.ports.store, self.job.name)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.scratch.files, self.job.name)

    @property
    def _jobs(self) -> Table[JobState]:
        return Table(self.ports.store, "jobs", self.job.name, JobState)
