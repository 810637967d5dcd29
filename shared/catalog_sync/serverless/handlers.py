"""The functions' bodies: read the request, label the logs, and choose the answer."""

import base64
import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from werkzeug.datastructures import Headers
from werkzeug.exceptions import InternalServerError

from catalog_sync.assemble import load_config
from catalog_sync.config.load import Config, Job, UnknownJobError
from catalog_sync.errors import BusyError, ConfigError, SyncError
from catalog_sync.runtime.logs import JsonLines, labelled, send_logs_to
from catalog_sync.runtime.memory import collect_garbage_rarely
from catalog_sync.serverless import events, runs
from catalog_sync.serverless.tasks import AnyTask, Entities, Resend

log = logging.getLogger(__name__)

Answer = tuple[dict[str, Any], int]

CONFIG_VARIABLE = "CATALOG_SYNC_CONFIG"


class _Trigger(Struct):
    job: str


class _PubSubMessage(Struct, rename="camel"):
    data: str = ""
    attributes: dict[str, str] | None = None
    message_id: str = ""


class _Delivery(Struct):
    message: _PubSubMessage


class Handlers:
    def __init__(self, packaged_config: Path) -> None:
        self._path = Path(os.environ.get(CONFIG_VARIABLE, packaged_config))
        send_logs_to(JsonLines(logging.INFO))
        collect_garbage_rarely()

    def crawl(self, body: bytes, headers: Headers) -> Answer:
        def start() -> Answer:
            job = _config(self._path).job(msgspec.json.decode(body, type=_Trigger).job)
            order = runs.start_run(job)
            with labelled(job=job.name, run=order.id):
                log.info("%s is queued", job.name)
            return {"job": job.name, "run": order.id}, 202

        return self._answer(start, headers, 'Send {"job": "NAME"}.')

    def outbound(self, body: bytes, headers: Headers) -> Answer:
        def publish() -> Answer:
            job = _config(self._path).job(msgspec.json.decode(body, type=_Trigger).job)
            try:
                return {"job": job.name, "published": events.publish_changes(job)}, 200
            except BusyError:  # an earlier trigger is still reading the same log
                return {"job": job.name, "published": 0}, 200
            except SyncError as error:
                with labelled(job=job.name):
                    return _refusal(str(error), 400 if isinstance(error, ConfigError) else 500)

        return self._answer(publish, headers, 'Send {"job": "NAME"}.')

    def work(self, body: bytes, headers: Headers) -> Answer:
        def take() -> Answer:
            task: AnyTask = msgspec.json.decode(body, type=AnyTask)
            job = _config(self._path).job(task.job)
            if isinstance(task, Entities):
                return _logging_failures(job, events.sync, task.entities, task.attempts)
            if isinstance(task, Resend):
                return _logging_failures(job, events.resend, task)
            with labelled(run=task.order.id):
                return _logging_failures(job, runs.handle, task)

        return self._answer(take, headers, "Only the job's queue should call this function.")

    def sync_entity(self, data: Any, headers: Headers) -> None:
        """Returning acknowledges the event. Raising has Eventarc deliver it again."""
        config = _config(self._path)
        with self._traced(headers):
            try:
                message = msgspec.convert(data, _Delivery).message
                content = base64.b64decode(message.data, validate=True)
                found = events.recipients(config, message.attributes or {}, content)
            except (ValueError, msgspec.DecodeError, ConfigError, RecursionError) as error:
                log.error(
                    "A malformed event is dropped: %s",
                    error,
                    extra={"fields": {"event": "malformed"}},
                )
                return
            answers = [
                _logging_failures(job, events.receive, entities, message.message_id)
                for job, entities in found
            ]
            if any(status != 200 for _, status in answers):
                raise InternalServerError  # Flask answers 500 for this one, and prints nothing

    def _answer(self, act: Callable[[], Answer], headers: Headers, usage: str) -> Answer:
        with self._traced(headers):
            try:
                return act()
            except UnknownJobError as error:
                return _refusal(str(error), 404)
            except msgspec.DecodeError as error:
                return _refusal(f"The request cannot be read: {error}. {usage}", 400)
            except SyncError as error:
                return _refusal(str(error), 400 if isinstance(error, ConfigError) else 500)

    def _traced(self, headers: Headers) -> AbstractContextManager[None]:
        parent = headers.get("traceparent", "").split("-")
        trace = (
            parent[1] if len(parent) > 1 else headers.get("X-Cloud-Trace-Context", "").split("/")[0]
        )
        cloud = _config(self._path).settings.cloud
        labels = (
            {"logging.googleapis.com/trace": f"projects/{cloud.project}/traces/{trace}"}
            if cloud and trace
            else {}
        )
        return labelled(**labels)


@cache
def _config(path: Path) -> Config:
    return load_config(path)


def _logging_failures(job: Job, step: Callable[..., None], *arguments: Any) -> Answer:
    """Any answer but a 2xx has the task delivered again; 429 and 503 would slow the whole queue."""
    with labelled(job=job.name):
        try:
            step(job, *arguments)
        except SyncError as error:
            return _refusal(str(error), 409 if isinstance(error, BusyError) else 500)
        except Exception:
            log.exception("The task failed")
            return {"error": "The task failed. See the logs."}, 500
    return {}, 200


def _refusal(message: str, status: int) -> Answer:
    log.log(logging.ERROR if status != 409 else logging.INFO, "%s", message)
    return {"error": message}, status
