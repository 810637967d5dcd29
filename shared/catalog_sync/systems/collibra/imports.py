"""Runs an import job and follows it to its end."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from catalog_sync.errors import NotFoundError, OutOfTimeError, RefusedError, ServiceError
from catalog_sync.model.resources import Key
from catalog_sync.runtime.streams import pause
from catalog_sync.systems.collibra.client import REST, Client, Reference

JOBS = "/rest/jobs/v1/jobs"
UNDER_WAY = ("WAITING", "RUNNING")
NEW_JOB_SECONDS = 10  # for which a new job may still be unknown
LONGEST_PAUSE = 10
HANDOVER_SECONDS = 10  # for which a worker past its deadline still polls, since most jobs are quick

_LOCKED = re.compile(r"\b(dead)?lock(ed|ing)?\b", re.IGNORECASE)

Commands = Mapping[Key, Mapping[str, Any]]


class _Job(Reference, rename="camel"):
    state: str
    created_on: datetime | None = None
    result: str | None = None
    message: str | None = None


class _Jobs(Struct, rename="camel"):
    results: list[_Job]
    next_cursor: str | None = None


class _Command(Struct):
    identifier: str | None = None
    indices: list[int] = []


class _Error(Struct, rename="camel"):
    error_type: str = ""
    error_message: str = ""
    command: _Command | None = None


class _LockedError(ServiceError):
    """Another import held something that ours needed."""


class Importer:
    def __init__(self, client: Client, user: str) -> None:
        self._client = client
        self._user = user

    def run(self, commands: Commands, check_lease: Callable[[], None]) -> dict[Key, str]:
        """Returns the refused commands' keys, with the reasons."""
        return self._client.caller.retrying(_LockedError)(self._run_once, commands, check_lease)

    def drain(self) -> None:
        jobs: list[_Job] = []
        cursor: str | None = None
        while True:
            query = {"state": UNDER_WAY, "type": "IMPORT", "user": self._user, "cursor": cursor}
            page = self._client.get(JOBS, _Jobs, **query)
            jobs += page.results
            if not (cursor := page.next_cursor):
                break
        for job in jobs:
            # Tasks take turns at polling, so their import_timeout counts from the job's creation.
            created_on = job.created_on if self._client.services.is_resumable() else None
            self._follow(job.id, time.time() - created_on.timestamp() if created_on else 0)

    def _run_once(self, commands: Commands, check_lease: Callable[[], None]) -> dict[Key, str]:
        file = msgspec.json.encode([*commands.values()])

        def after_lost_answer() -> None:
            self.drain()
            check_lease()

        check_lease()
        accepted = self._client.request(
            "POST",
            f"{REST}/import/json-job",
            Reference,
            before_resending=after_lost_answer,
            files={"file": ("catalog-sync.json", file, "application/json")},
            data={
                "fileName": "catalog-sync.json",
                "continueOnError": "true",
                "relationsAction": "ADD_OR_IGNORE",  # the default would delete people's relations
                "deleteFile": "true",
            },
        )
        try:
            job = self._follow(accepted.id)
            succeeded = (job.state, job.result) == ("COMPLETED", "SUCCESS")
            errors = [] if succeeded else self._errors(job.id)
        except RefusedError as error:  # says nothing about the batch, whose job may be running
            raise ServiceError(str(error)) from None
        if succeeded:
            return {}
        refused: dict[Key, str] = {}
        keys = [*commands]
        for failure in errors:
            message = f"Collibra refused it: {failure.error_message}"
            if failure.error_type == "RUNTIME" and _LOCKED.search(message):
                raise _LockedError(message)
            refused |= dict.fromkeys(
                _blamed(failure.command or _Command(), keys, commands), message
            )
        if not refused:
            detail = errors[0].error_message if errors else job.message
            raise RefusedError(f"Import job {job.id} ended {job.state}, {job.result}: {detail}")
        return refused

    def _follow(self, job_id: str, age_seconds: float = 0) -> _Job:
        """Polls until the job ends, or raises OutOfTimeError after the worker's deadline."""
        began = time.monotonic()
        while True:
            waited = time.monotonic() - began
            pause(min(max(0.02, waited / 4), LONGEST_PAUSE))
            try:
                job = self._client.get(f"{JOBS}/{job_id}", _Job)
                if job.state not in UNDER_WAY:
                    return job
            except NotFoundError:
                if waited > NEW_JOB_SECONDS:
                    raise
            if age_seconds + waited > self._client.connection.import_timeout:
                raise ServiceError(
                    f"Import job {job_id} is still under way. The next run waits for it; "
                    "raise the connection's import_timeout if Collibra is often this slow."
                )
            if waited >= HANDOVER_SECONDS and self._client.services.should_stop():
                raise OutOfTimeError(
                    f"Import job {job_id} is still running. A later task polls it."
                )

    def _errors(self, job_id: str) -> list[_Error]:
        """The first page is enough: whatever else failed is sent again, and named then."""
        try:
            return self._client.page(f"{REST}/import/results/{job_id}/errors", _Error).results
        except NotFoundError:  # a job that failed outright may leave no results
            return []


def _blamed(command: _Command, keys: Sequence[Key], commands: Commands) -> list[Key]:
    """Neither the base of an index nor the form of an identifier is documented.

    If the identifier settles nothing, both candidates are blamed; the one that landed is cleared
    when the engine reads again.
    """
    positions = {index - base for index in command.indices for base in (0, 1)}
    candidates = [keys[at] for at in sorted(positions) if 0 <= at < len(keys)]

    def is_named(key: Key) -> bool:
        identifier = commands[key]["identifier"]
        return (identifier.get("id") or identifier["externalEntityId"]) in (
            command.identifier or ""
        )

    return [*filter(is_named, candidates or keys)] or candidates
