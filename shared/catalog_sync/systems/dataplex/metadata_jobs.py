"""Starts, polls and cancels Dataplex metadata jobs, which are bulk imports and exports.

A job can outlast the worker that started it. The caller therefore stores the job's name in
`Services.ids` before it calls `start_job`, so that a later worker can poll the same job.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from google.cloud.dataplex_v1 import MetadataJob

from catalog_sync.errors import (
    ExistsError,
    NotFoundError,
    OutOfTimeError,
    RefusedError,
    TransientError,
)
from catalog_sync.runtime.calls import poll_until
from catalog_sync.systems.dataplex.client import Google

JobState = MetadataJob.Status.State
SUCCEEDED_STATES = (JobState.SUCCEEDED, JobState.SUCCEEDED_WITH_ERRORS)
_FINAL_STATES = (*SUCCEEDED_STATES, JobState.FAILED, JobState.CANCELED)


def start_job(
    google: Google, name: str, job: dict[str, Any], check_lease: Callable[[], None] | None = None
) -> None:
    """Creates the job with the resource name `name`, and returns once Dataplex has accepted it."""
    parent, _, job_id = name.partition("/metadataJobs/")
    request = {"parent": parent, "metadata_job_id": job_id, "metadata_job": job}
    create = google.catalog.create_metadata_job
    with suppress(ExistsError):  # a retry repeated a request that had succeeded
        google.finish(google.catalog, google.call(create, request, "job_writes", None, check_lease))


def wait_for_job(google: Google, name: str, timeout: float | None = None) -> Any:
    """Polls the job until it reaches a final state, and returns its `MetadataJob` message.

    Raises OutOfTimeError at the worker's deadline, after which the engine repeats the step in a
    later task. Raises TransientError once the job is older than `timeout` seconds, which defaults
    to the connection's `job_timeout`. The job keeps running in both cases.
    """
    timeout = google.connection.job_timeout if timeout is None else timeout

    def get_job() -> Any:
        return google.call(google.catalog.get_metadata_job, {"name": name}, "job_reads")

    def has_ended(job: Any) -> bool:
        if job.status.state in _FINAL_STATES:
            return True
        status = f"The job {name} is still {JobState(job.status.state).name}"
        if time.time() - job.create_time.seconds - job.create_time.nanos / 1e9 >= timeout:
            raise TransientError(f"{status} after {timeout:,.0f} seconds.")
        if google.services.should_stop():
            raise OutOfTimeError(f"{status}. A later task polls it.")
        return False

    return poll_until(get_job, has_ended, f"The job {name}", google.connection.retry_wait, timeout)


def cancel_job(google: Google, name: str) -> None:
    """Cancels the job, unless it was never created or has already ended."""
    with suppress(NotFoundError, RefusedError):
        google.call(google.catalog.cancel_metadata_job, {"name": name}, "job_writes")
