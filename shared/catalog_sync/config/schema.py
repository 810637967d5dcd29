"""The settings that all systems share. Each system adds its own under systems/."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from catalog_sync.config.settings import (
    Address,
    Duration,
    DurationOrNever,
    LocalPath,
    LowerText,
    OneOrMore,
    Settings,
    Text,
)
from catalog_sync.model.items import Absence, Record
from catalog_sync.model.names import Name

DAY = 86400.0


def _instance_name(name: str) -> str:
    if not (name.isascii() and name.isalnum() and name == name.lower() and len(name) <= 12):
        raise ValueError(f"`{name}` cannot be an instance name. Use at most 12 of a-z and 0-9")
    return name


def _cron(schedule: str) -> str:
    if len(schedule.split()) != 5:
        raise ValueError(
            f'`{schedule}` is not a cron schedule. Write five fields, like "0 2 * * *"'
        )
    return schedule


Schedule = Annotated[str, AfterValidator(_cron)]


class Connection(Settings):
    """How to reach one service."""

    type: Text | None = Field(None, description="The system, if the connection has another name.")
    retry_wait: Duration = Field(0.5, description="The first pause before a call is retried.")
    timeout: Duration = Field(60, gt=0, le=1800, description="The deadline of one call.")


class Endpoint(Settings):
    """A job's source or target."""

    type: Text = Field(description="The name in this heading.")
    connection: Text | None = Field(None, description="Defaults to the system's name.")


class TargetSettings(Endpoint):
    # Its marks tell all that is ours, so each run adds to the ledger from them.
    self_describing: ClassVar[bool] = False

    def details(self) -> frozenset[tuple[str, str]]:
        """The optional parts of a record that the source must read, each as kind and name."""
        return frozenset()

    def get_written_tags(self) -> set[Name]:
        """Returns the warehouse tags that the target sets, which a source may ingest again."""
        return set()

    def takes(self, container: Record | None) -> bool:
        """Whether a container is synced for its own sake, not only for what is below it."""
        return True

    def size_of(self, record: Record) -> int:
        """In resources, which bound a batch's memory."""
        return record.size


class SourceSettings(Endpoint):
    # Of jobs that want one resource, the one whose source ranks highest owns it.
    rank: ClassVar[int] = 0
    # The part of a filter path that, named in full, outranks any wildcard there.
    decisive_part: ClassVar[int | None] = None
    absence: ClassVar[Absence] = Absence.GONE
    # It reads pipelines, and knows tables only by hearsay, so it adds nothing to others' tables.
    reads_pipelines: ClassVar[bool] = False
    keeps_case: ClassVar[bool] = True  # of the names of objects and columns
    # The job's defaults. A source without a schedule for changes has no change log.
    changes_schedule: ClassVar[str | None] = None
    max_errors_per_hour: ClassVar[int | None] = None

    def lacks(self, details: frozenset[tuple[str, str]]) -> str | None:
        """Why it cannot give what the target asks for, and the fix."""
        return None

    def mirrors(self, target: TargetSettings) -> bool:
        return False


class Removals(Settings):
    hold_above: float = Field(0.3, ge=0, le=1, description="Hold above this share of an area...")
    hold_over: int = Field(10, ge=0, description="...if the removals also number more than this.")
    delete_after: DurationOrNever = Field(7 * DAY, description="From retiring to deleting.")


def _with_domains(given: Any) -> Any:
    paths = [given] if isinstance(given, str) else given
    is_list = isinstance(paths, list) and all(isinstance(path, str) for path in paths)
    return dict.fromkeys(paths, "default") if is_list else given


class FilterSettings(Settings):
    include: Annotated[dict[str, str | None], BeforeValidator(_with_domains)] = Field(
        {}, description="Paths, each with its domain's id; or a list, where there are no domains."
    )
    exclude: Annotated[list[str], OneOrMore] = Field([], description="Paths to leave out.")


class JobSettings(Settings):
    pasted = ("filters",)

    source: dict[str, Any] = Field(description="What is read: a `type`, and that type's keys.")
    target: dict[str, Any] = Field(description="What is written, in the same form.")
    filters: FilterSettings = Field(FilterSettings(), description="Inline, or a JSON file's path.")
    removals: Removals = Removals()
    shard_size: int = Field(10_000, ge=2, le=20_000, description="Resources for one worker.")
    schedule: Schedule = Field("0 2 * * *", description="When a full run starts, once deployed.")
    changes_schedule: Schedule | None = Field(None, description="When changes are looked for.")
    max_errors_per_hour: int | None = Field(None, ge=1, le=4000, description="More pause events.")


class StateSettings(Settings):
    folder: LocalPath = Field(
        Path(".catalog-sync"), validate_default=True, description="Holds state and snapshots."
    )
    keep_snapshots: Duration = Field(30 * DAY, description="The latest is always kept.")


class CloudEndpoints(Settings):
    firestore: Address | None = None
    storage: Address | None = None
    tasks: Address | None = None
    pubsub: Address | None = None
    secrets: Address | None = None


class CloudSettings(Settings):
    """With this section, state is in Firestore and Cloud Storage, for the command line too."""

    project: LowerText = Field(description="Of the deployment.")
    region: LowerText = Field(description="Of the deployment.")
    bucket: LowerText | None = Field(None, description="Defaults to PROJECT-catalog-sync-INSTANCE.")
    credentials: Literal["default", "anonymous"] = "default"
    endpoints: CloudEndpoints = CloudEndpoints()
    retry_wait: Duration = Field(0.5, description="The first pause before a call is retried.")
    lease: Duration = Field(120, gt=0, description="How long a dead worker blocks its work.")
    # With a batch's longest import, this stays within a task's 30 minutes.
    task_time: Duration = Field(540, le=540, description="After this, a task hands on the rest.")
    poll_time: Duration = Field(57, le=57, description="How long `outbound` follows a change log.")


class FileSettings(Settings):
    instance: Annotated[Text, AfterValidator(_instance_name)] = Field(
        description="At most 12 of a-z and 0-9. It is in every owner mark, so never change it."
    )
    state: StateSettings = Field(default_factory=dict, validate_default=True)
    cloud: CloudSettings | None = Field(None, description="Moves state to Google Cloud.")
    connections: dict[str, dict[str, Any] | None] = Field({}, description="By name.")
    jobs: dict[str, dict[str, Any]] = Field({}, description="By name: up to 40 of a-z, 0-9, _, -.")


@dataclass(frozen=True)
class Adapter:
    """One source or target. Its parts are named as `module:name`, and imported on use."""

    system: str  # also the name of its connection, unless a job names another
    record: str  # a source and a target fit if they have the same
    settings: str
    connection: str
    factory: str  # called with the job, its settings, its connection and the services
    # For a source with events of its own: gives the addresses that a message names, if it is one.
    read_event: str = ""
    checks: str = ""  # called like the factory; gives the probes that `check` runs
    # For a target: called like the factory, and with --canary-table's value; gives a Canary.
    canary: str = ""


@dataclass(frozen=True)
class Registry:
    sources: Mapping[str, Adapter] = field(default_factory=dict)
    targets: Mapping[str, Adapter] = field(default_factory=dict)
    catalogs: Mapping[str, Adapter] = field(default_factory=dict)  # by the platform that each knows

    def __or__(self, other: Registry) -> Registry:
        return Registry(
            {**self.sources, **other.sources},
            {**self.targets, **other.targets},
            {**self.catalogs, **other.catalogs},
        )
