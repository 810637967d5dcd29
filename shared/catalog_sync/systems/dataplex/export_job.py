"""The export job of one run, which a deployed run may follow across several tasks."""

import logging
import uuid
from collections.abc import Sequence
from typing import Any

import msgspec

from catalog_sync.errors import DeniedError, OutOfTimeError, RefusedError, ServiceError
from catalog_sync.model.names import Name
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.layout import group_name
from catalog_sync.systems.dataplex.metadata_jobs import (
    SUCCEEDED_STATES,
    JobState,
    cancel_job,
    start_job,
    wait_for_job,
)
from catalog_sync.systems.dataplex.neighbours import Neighbours

log = logging.getLogger(__name__)

EXPORT_DIRECTORY = "catalog-sync/exports/"
# A run on the command line waits this many seconds for an export, or for as long as fetching the
# entries one by one would take, if that is longer.
FOREGROUND_TIMEOUT = 1200


class ExportJob:
    """Starts and polls one export.

    When a task's deadline passes first, OutOfTimeError ends the task. The job's name is in the id
    registry, where the next task of the same run finds it. Another run ignores it, because the
    export is a snapshot from before that run began.
    """

    def __init__(
        self, google: Google, neighbours: Neighbours, job_name: str, run_started_at: float
    ) -> None:
        self._google = google
        self._neighbours = neighbours
        self._registry_name = f"export of the job {job_name}"
        self._run_key = repr(run_started_at)
        self._is_resumable = google.services.is_resumable()
        self.name = ""  # the job's resource name; empty until it is started
        self.scopes: list[Name] = []
        stored = google.services.ids.get(self._registry_name) if self._is_resumable else {}
        if record := stored.get(self._run_key):
            self.name, self.scopes = msgspec.json.decode(record, type=tuple[str, list[Name]])

    @property
    def output_directory(self) -> str:
        return f"{EXPORT_DIRECTORY}{self.name.rpartition('/')[2]}/"

    def start(self, scopes: Sequence[Name]) -> None:
        """Exports the entry groups `scopes`, which all lie in the bucket's location."""
        google = self._google
        parent = f"projects/{google.project}/locations/{scopes[0][1]}"
        scope = self._build_scope(scopes)
        self.name = f"{parent}/metadataJobs/catalog-sync-{uuid.uuid4().hex}"
        self.scopes = [*scopes]
        self._store({self._run_key: msgspec.json.encode((self.name, self.scopes)).decode()})
        output_path = f"gs://{google.bucket.name}/{self.output_directory}"
        job = {"type_": "EXPORT", "export_spec": {"output_path": output_path, "scope": scope}}
        try:
            start_job(google, self.name, job)
        except DeniedError, RefusedError:  # no job was created
            self._store({})
            raise
        except BaseException:
            self._abandon()
            raise

    def wait(self, entry_count: int = 0) -> int:
        """Returns the number of entries that the job reports to have written.

        `entry_count` is the number of entries that would have to be fetched without the export.
        """
        google, timeout = self._google, self._google.connection.job_timeout
        if not self._is_resumable:
            fetch_seconds = google.seconds("entry_reads", entry_count)
            timeout = min(timeout, max(FOREGROUND_TIMEOUT, fetch_seconds))
        log.info("Waiting up to %.0f minutes for the export job %s.", timeout / 60, self.name)
        try:
            job = wait_for_job(google, self.name, timeout)
        except BaseException as error:
            if not (self._is_resumable and isinstance(error, OutOfTimeError)):
                self._abandon()
            raise
        self._store({})  # its files are deleted as they are read, so no later task can use it
        if job.status.state not in SUCCEEDED_STATES:
            cause = job.export_result.error_message or job.status.message
            state = JobState(job.status.state).name
            raise ServiceError(f"The job {self.name} ended {state}: {cause}")
        return int(job.export_result.exported_entries)

    def report_remaining_files(self, error: ServiceError) -> None:
        message = f"A later export removes any files that this one left: {error}"
        self._google.tally.notice("export-not-deleted", message, self.output_directory)

    def _build_scope(self, scopes: Sequence[Name]) -> dict[str, Any]:
        """Entry groups must be in the job's own project. Only `projects` reaches other ones."""
        projects = sorted({scope[0] for scope in scopes})
        if projects == [self._neighbours.project_id(self._google.project)]:
            return {"entry_groups": [group_name(scope) for scope in scopes]}
        return {"projects": [f"projects/{project}" for project in projects]}

    def _abandon(self) -> None:
        """Cancels the job, which would otherwise write its files after they were cleaned up."""
        try:
            cancel_job(self._google, self.name)
        except ServiceError as error:
            self.report_remaining_files(error)
        self._store({})

    def _store(self, record: dict[str, str]) -> None:
        if self._is_resumable:
            self._google.services.ids.update(self._registry_name, lambda _: record)
