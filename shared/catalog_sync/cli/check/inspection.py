"""Loads a config as far as it goes, and keeps every mistake where a run stops at the first kind."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalog_sync.config.document import PLACEHOLDER, Document
from catalog_sync.config.filters import Filters
from catalog_sync.config.load import Config
from catalog_sync.config.schema import (
    Adapter,
    Connection,
    Endpoint,
    FileSettings,
    JobSettings,
    Registry,
)
from catalog_sync.config.validation import validate
from catalog_sync.errors import ConfigError


@dataclass(frozen=True)
class Side:
    """A job's source or target, or a catalog that its source consults."""

    job: str
    role: str
    adapter: Adapter
    settings: Endpoint
    connection: Connection | None  # None if it has a mistake

    @property
    def through(self) -> str:
        return self.settings.connection or self.adapter.system

    @property
    def label(self) -> str:
        return f"{self.role} {self.settings.type}"


class Inspection(Config):
    """Its `jobs` are those without a mistake. With `only`, the `sides` are of that job alone."""

    def __init__(self, path: Path, registry: Registry, only: str | None) -> None:
        self.document, self.registry = Document(path), registry
        self.jobs, self._unsupported = {}, {}
        self.mistakes = list(self.document.unfilled)
        self.doubts: list[str] = []
        self.sides: list[Side] = []

        content = self.document.content or {}
        self.settings = FileSettings.model_construct(
            instance="", connections=_blocks(content, "connections"), jobs=_blocks(content, "jobs")
        )
        with self._noting():
            self.settings = validate(self.document, FileSettings, content)
        self.instance = self.settings.instance
        self.is_usable = bool(self.instance) and not self.mistakes

        for name, written in self.settings.jobs.items():
            self._inspect_job(name, written, is_asked=only in (None, name))
        if only is None:
            self._doubt_what_is_idle()
        elif only not in self.settings.jobs:
            with self._noting():
                self.job(only)

    def _inspect_job(self, name: str, written: dict[str, Any], *, is_asked: bool) -> None:
        """Another job's mistakes stop this one too, unless they are in its types or connections."""
        with self._noting():
            self._add_job(name, written)
        with self._noting():
            alone: dict[str, Any] = {"source": {}, "target": {}, "filters": written.get("filters")}
            rules = validate(self.document, JobSettings, alone, "jobs", name).filters
            Filters(rules, lambda *keys: self.document.place("jobs", name, "filters", *keys), None)
        for role, adapters in ("source", self.registry.sources), ("target", self.registry.targets):
            if not isinstance(block := written.get(role), dict):
                continue
            self._unsupported.pop(name, None)
            settings = None
            with self._noting():
                settings = self._endpoint(name, role, block, adapters)
            kind, through = (str(block.get(key) or "").strip() for key in ("type", "connection"))
            if is_asked and kind in adapters:
                named = settings or Endpoint(type=kind, connection=through or None)
                self._add_side(name, role, adapters[kind], named)
            elif is_asked:
                self.mistakes.append(self._unsupported[name])
        if is_asked and name in self.jobs and self.jobs[name].source.reads_pipelines:
            for platform, adapter in self.registry.catalogs.items():
                if adapter.system in self.settings.connections:
                    self._add_side(name, "catalog", adapter, Endpoint(type=platform))

    def _add_side(self, job: str, role: str, adapter: Adapter, settings: Endpoint) -> None:
        connection = None
        with self._noting():
            connection = self.connection(adapter, settings)
        self.sides.append(Side(job, role, adapter, settings, connection))

    def _doubt_what_is_idle(self) -> None:
        if not self.settings.jobs:
            self.doubts.append(f"{self.document.place('jobs')}: there is no job. Add one.")
        used = {side.through for side in self.sides}
        self.doubts += [
            f"{self.document.place('connections', name)}: no job uses the connection `{name}`, "
            "so it is not checked."
            for name in self.settings.connections
            if name not in used
        ]

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            # A placeholder has its mistake already.
            self.mistakes += [m for m in error.mistakes if f"`{PLACEHOLDER}`" not in m]


def _blocks(content: Any, key: str) -> dict[str, Any]:
    """What can still be looked into when the file as a whole is refused."""
    section = content.get(key) if isinstance(content, dict) else None
    blocks = section.items() if isinstance(section, dict) else ()
    return {name: block or {} for name, block in blocks if isinstance(block, dict | None)}
