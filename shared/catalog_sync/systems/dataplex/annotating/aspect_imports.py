"""Writes the aspects of many entries with one import job.

A job can outlast the worker that started it. Its name is stored before it starts, and whoever
takes over that worker's lease polls it to its end before reading or writing anything.
"""

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from catalog_sync.errors import DeniedError, NotFoundError, RefusedError, ServiceError
from catalog_sync.systems.dataplex.annotating.aspect_writes import Edits
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.layout import EntryName
from catalog_sync.systems.dataplex.metadata_jobs import (
    SUCCEEDED_STATES,
    JobState,
    start_job,
    wait_for_job,
)

IMPORT_ABOVE = 1500  # entries: a minute of the quota for single updates


class AspectImporter:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._google = site.google
        self._registry_key = f"imports of {site.home}"
        # An earlier worker's job did not write everything. Importing the same entries again could
        # repeat that forever, so this worker updates them one by one.
        self.has_inherited_failure = False

    def import_all(
        self, edits: Mapping[str, Edits], types: Mapping[str, str], check_lease: Callable[[], None]
    ) -> bool:
        """Imports entries of one location. Returns False if the job skipped some unnamed ones.

        Raises OutOfTimeError if the job is still running at the worker's deadline.
        """
        site, location = self._site, EntryName.parse(next(iter(edits))).location
        parent = f"projects/{site.project}/locations/{location}"
        name = f"{parent}/metadataJobs/catalog-sync-{uuid.uuid4().hex}"
        self._google.store(self._get_blob(name).upload_from_string, _encode_lines(edits, types))
        job = {"type_": "IMPORT", "import_spec": self._build_spec(name, edits, types)}
        self._register_job(name)
        try:
            start_job(self._google, name, job, check_lease)
        except DeniedError, NotFoundError, RefusedError:  # no job was started
            self._clean_up_job(name)
            raise
        self._register_job(name)  # a concurrent `drain` may have found no job yet, and dropped it
        status = self._wait_for_status(name)
        if status.state not in SUCCEEDED_STATES:
            raise RefusedError(_describe_failure(name, status))
        return bool(status.state == JobState.SUCCEEDED)

    def drain(self) -> None:
        """Polls every stored job to its end."""
        for name in self._site.ids.get(self._registry_key):
            try:
                status = self._wait_for_status(name)
            except NotFoundError:  # it never started
                self._unregister_job(name)
                continue
            self.has_inherited_failure |= status.state != JobState.SUCCEEDED
            if status.state not in SUCCEEDED_STATES:
                self.report_failure(_describe_failure(name, status))

    def report_failure(self, cause: str) -> None:
        message = f"Entries are updated one by one instead. {cause}"
        self._google.tally.notice("import-failed", message)

    def _build_spec(
        self, name: str, edits: Mapping[str, Edits], types: Mapping[str, str]
    ) -> dict[str, Any]:
        kinds = {key.partition("@")[0].rpartition(".")[2] for its in edits.values() for key in its}
        return {
            "source_storage_uri": f"gs://{self._google.bucket.name}/{_get_object_prefix(name)}",
            "entry_sync_mode": "NONE",  # FULL would delete the entries that the file lacks
            "aspect_sync_mode": "INCREMENTAL",
            "scope": {
                "entry_groups": sorted({EntryName.parse(entry).group_name for entry in edits}),
                "entry_types": sorted({types[entry] for entry in edits}),
                "aspect_types": [f"{self._site.home}/aspectTypes/{kind}" for kind in sorted(kinds)],
            },
        }

    def _wait_for_status(self, name: str) -> Any:
        status = wait_for_job(self._google, name).status
        self._clean_up_job(name)
        return status

    def _get_blob(self, name: str) -> Any:
        return self._google.bucket.blob(f"{_get_object_prefix(name)}aspects.jsonl")

    def _clean_up_job(self, name: str) -> None:
        if self._google.connection.bucket:  # the job may have come from another connection
            with suppress(ServiceError):
                self._google.store(self._get_blob(name).delete)
        self._unregister_job(name)

    def _register_job(self, name: str) -> None:
        self._site.ids.update(self._registry_key, lambda jobs: jobs | {name: self._site.job.name})

    def _unregister_job(self, name: str) -> None:
        self._site.ids.update(
            self._registry_key, lambda jobs: {k: v for k, v in jobs.items() if k != name}
        )


def _get_object_prefix(job_name: str) -> str:
    return f"catalog-sync/imports/{job_name.rpartition('/')[2]}/"


def _describe_failure(job_name: str, status: Any) -> str:
    return f"The import job {job_name} ended {JobState(status.state).name}: {status.message}"


def _encode_lines(edits: Mapping[str, Edits], types: Mapping[str, str]) -> bytes:
    return msgspec.json.Encoder().encode_lines(
        {
            "entry": {
                "name": entry,
                "entryType": types[entry],
                "aspects": {key: {"data": data} for key, data in entry_edits.items() if data},
            },
            "updateMask": "aspects",
            "aspectKeys": list(entry_edits),
        }
        for entry, entry_edits in edits.items()
    )
