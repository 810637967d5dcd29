"""Turns catalog-sync.yaml into checked jobs, or into errors that give the place and the fix."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

from catalog_sync.config.document import Document
from catalog_sync.config.filters import Filters
from catalog_sync.config.schema import (
    Adapter,
    Connection,
    Endpoint,
    FileSettings,
    JobSettings,
    Registry,
    SourceSettings,
    TargetSettings,
)
from catalog_sync.config.validation import suggest, validate
from catalog_sync.errors import ConfigError
from catalog_sync.model.resources import Owner

_JOB_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class UnknownJobError(ConfigError):
    pass


@dataclass(frozen=True)
class Job:
    name: str
    config: Config
    settings: JobSettings
    source: SourceSettings
    target: TargetSettings
    filters: Filters

    def place(self, *keys: str | int) -> str:
        return self.config.document.place("jobs", self.name, *keys)

    def owner(self, marked_by: str) -> tuple[Owner, str]:
        """Whose a resource is that bears the mark of one of this instance's jobs."""
        if marked_by == self.name:
            return Owner.OURS, ""
        if marked_by not in self.config.settings.jobs:
            return self.disputed(f"Its job `{marked_by}` is no longer in the config.")
        peer = self.config.jobs.get(marked_by)
        return Owner.YIELDING if peer and peer.source.rank < self.source.rank else Owner.PEER, ""

    def disputed(self, cause: str) -> tuple[Owner, str]:
        return Owner.DISPUTED, f"{cause} Run `catalog-sync adopt {self.name}` to take it over."


class Config:
    """A job whose source or target this version lacks is refused only when it is asked for."""

    def __init__(self, path: Path, registry: Registry) -> None:
        self.document = Document(path)
        if self.document.unfilled:
            raise ConfigError(*self.document.unfilled)
        self.registry = registry
        self.settings = validate(self.document, FileSettings, self.document.content or {})
        self.instance = self.settings.instance
        self.jobs: dict[str, Job] = {}
        self._unsupported: dict[str, str] = {}
        mistakes: list[str] = []
        for name, written in self.settings.jobs.items():
            try:
                self._add_job(name, written)
            except ConfigError as error:
                mistakes += error.mistakes
        if mistakes:
            raise ConfigError(*mistakes)

    def job(self, name: str) -> Job:
        if name in self._unsupported:
            raise ConfigError(self._unsupported[name])
        if name not in self.jobs:
            raise UnknownJobError(
                f"{self.document.place('jobs')}: there is no job `{name}`. "
                f"{suggest(name, self.settings.jobs)}"
            )
        return self.jobs[name]

    def connection(self, adapter: Adapter, endpoint: Endpoint) -> Connection:
        """Checked on first use, so that a command needs only the variables that it uses."""
        name = endpoint.connection or adapter.system
        if endpoint.connection and name not in self.settings.connections:
            raise ConfigError(
                f"{self.document.place('connections')}: there is no connection `{name}`. "
                f"{suggest(name, self.settings.connections)}"
            )
        written = self.settings.connections.get(name) or {}
        if written.get("type", adapter.system) != adapter.system:
            raise ConfigError(
                f"{self.document.place('connections', name, 'type')}: `{endpoint.type}` needs a "
                f"connection of type `{adapter.system}`. Name another connection in the job."
            )
        return cast(
            Connection,
            validate(self.document, resolve_name(adapter.connection), written, "connections", name),
        )

    def _add_job(self, name: str, written: dict[str, Any]) -> None:
        at = ("jobs", name)
        if not _JOB_NAME.fullmatch(name):
            raise ConfigError(
                f"{self.document.place(*at)}: `{name}` cannot be a job name. "
                "Use at most 40 of a-z, 0-9, _ and -."
            )
        settings = validate(self.document, JobSettings, written, *at)
        source = self._endpoint(name, "source", settings.source, self.registry.sources)
        target = self._endpoint(name, "target", settings.target, self.registry.targets)
        if source and target:
            source, target = cast(SourceSettings, source), cast(TargetSettings, target)
            self._check_pair(name, settings, source, target)
            filters = Filters(
                settings.filters,
                lambda *keys: self.document.place(*at, "filters", *keys),
                source.decisive_part,
            )
            self.jobs[name] = Job(name, self, settings, source, target, filters)

    def _check_pair(
        self, job: str, settings: JobSettings, source: SourceSettings, target: TargetSettings
    ) -> None:
        targets, gives = self.registry.targets, self.registry.sources[source.type].record
        key, mistake = "target", None
        if targets[target.type].record != gives:
            fitting = ", ".join(name for name, it in targets.items() if it.record == gives)
            mistake = f"`{target.type}` cannot take {gives} from `{source.type}`. Use: {fitting}."
        elif settings.changes_schedule and not source.changes_schedule:
            key, mistake = (
                "changes_schedule",
                f"`{source.type}` has no change log. Remove this key.",
            )
        if mistake := mistake or source.lacks(target.details()):
            raise ConfigError(f"{self.document.place('jobs', job, key)}: {mistake}")

    def _endpoint(
        self, job: str, side: str, written: dict[str, Any], adapters: Mapping[str, Adapter]
    ) -> Endpoint | None:
        kind = str(written.get("type") or "").strip()
        if kind in adapters:
            return cast(
                Endpoint,
                validate(
                    self.document, resolve_name(adapters[kind].settings), written, "jobs", job, side
                ),
            )
        cause = f"there is no {side} type `{kind}`" if kind else f"the {side} has no `type`"
        place = self.document.place("jobs", job, side, "type")
        self._unsupported.setdefault(job, f"{place}: {cause}. {suggest(kind, adapters)}")
        return None
