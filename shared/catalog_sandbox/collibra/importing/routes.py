"""The calls that start an import or a removal of mappings, follow the job and read results."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

from catalog_sandbox.collibra import mappings
from catalog_sandbox.collibra.errors import invalid, not_found
from catalog_sandbox.collibra.faults import Faults
from catalog_sandbox.collibra.importing.importer import Options
from catalog_sandbox.collibra.importing.jobs import CommandError, Job, JobRunner, Progress
from catalog_sandbox.collibra.model import Uuid
from catalog_sandbox.collibra.rest import paging
from catalog_sandbox.collibra.rest.routing import (
    CORE,
    Call,
    Json,
    Route,
    parse_choice,
    parse_flag,
)
from catalog_sandbox.collibra.store import Store, now_ms
from catalog_sandbox.collibra.values import rfc3339

_ACTIONS = ("REPLACE", "ADD_OR_IGNORE")
_FLAGS = ("continueOnError", "simulation", "sendNotification", "deleteFile")
_FORM_FIELDS = ("file", "fileName", "batchSize", "relationsAction", "attributesAction", *_FLAGS)
_STATES = ("WAITING", "RUNNING", "COMPLETED", "FAILED", "DELETED")
_SUMMARY_STATES = {
    "SUCCESS": "COMPLETED",
    "COMPLETED_WITH_ERROR": "COMPLETED_WITH_ERRORS",
    "ABORTED": "ABORTED",
    "FAILURE": "FAILED",
}
_SORT_FIELDS: dict[str, Callable[[Job], Any]] = {
    "NAME": lambda job: job.name,
    "TYPE": lambda job: job.type,
    "START_DATE": lambda job: job.progress.started or 0,
    "END_DATE": lambda job: job.progress.ended or 0,
    "STATE": lambda job: job.progress.state,
    "RESULT": lambda job: job.progress.result,
}
_MAX_PAGE_SIZE = 50
_PERMISSIONS = ("CATALOG", "RESOURCE_IMPORT")


class ImportApi:
    def __init__(self, store: Store, faults: Faults) -> None:
        self._runner = JobRunner(store, faults)

    def routes(self) -> list[Route]:
        job_filters = "state result type user sortField sortOrder cursor pageSize"
        routes = [
            Route("POST", CORE + "/import/json-job", self._start, permissions=_PERMISSIONS),
            Route("GET", CORE + "/import/results/{id}/summary", self._summary),
            Route("GET", CORE + "/import/results/{id}/errors", self._errors, paging.PAGING),
            Route("GET", "/rest/jobs/v1/jobs/{id}", self._poll),
            Route("GET", "/rest/jobs/v1/jobs", self._find, f"{paging.NAME_FILTER} {job_filters}"),
        ]
        removal = Route("POST", CORE + "/mappings/removalJobs", self._remove_mappings)
        return [removal, *(route._replace(uses_store=False) for route in routes)]

    def _start(self, call: Call) -> Json:
        parts = call.form(_FORM_FIELDS)
        file = parts.pop("file", None)
        if file is None:
            raise invalid("Send the commands as the form field file.")
        form = {name: value.decode(errors="replace") for name, value in parts.items()}
        defaults = {"continueOnError": call.store.switches.continue_on_error_default}
        flags = {
            name: parse_flag(name, form.get(name), defaults.get(name, False)) for name in _FLAGS
        }
        if flags["simulation"] and flags["continueOnError"]:
            raise invalid("simulation is not supported with continueOnError.")
        batch_size = form.get("batchSize", "1")
        if not batch_size.isdecimal() or int(batch_size) < 1:
            raise invalid("batchSize must be at least 1.")
        attributes, relations = (
            parse_choice(name, form.get(name), _ACTIONS) == "REPLACE"
            for name in ("attributesAction", "relationsAction")
        )
        options = Options(flags["continueOnError"], flags["simulation"], attributes, relations)
        return _render_new_job(self._runner.submit(call.caller, file, options))

    def _remove_mappings(self, call: Call) -> Json:
        store, ids = call.store, {mapping_id.lower() for mapping_id in call.body(list[Uuid])}
        for entities in store.mappings.values():
            for mapping in [each for each in entities.values() if each.id in ids]:
                mappings.remove_mapping(store, mapping)
        job = Job(call.caller, store.switches.job_hidden_polls, "Remove mappings", "DELETE")
        job.progress = Progress("COMPLETED", "SUCCESS", started=job.created, ended=now_ms())
        self._runner.jobs[job.id] = job
        return _render_new_job(job)

    def _job(self, call: Call) -> Job:
        job = self._runner.jobs.get(call.key.lower())
        if job is None:
            raise not_found("Job", call.key)
        return job

    def _ended_job(self, call: Call) -> Job:
        job = self._job(call)
        if job.progress.ended is None:
            raise not_found("ImportResult", call.key)
        return job

    def _poll(self, call: Call) -> Json:
        job = self._job(call)
        if job.hidden_polls > 0:
            job.hidden_polls -= 1
            raise not_found("Job", call.key)
        return _render_job(job)

    def _find(self, call: Call) -> Json:
        states = call.choices("state", _STATES)
        results = call.choices("result", ("NOT_SET", *_SUMMARY_STATES))
        user_id, size = call.id("user"), call.number("pageSize", 10)
        if not 1 <= size <= _MAX_PAGE_SIZE:
            raise invalid(f"pageSize must be between 1 and {_MAX_PAGE_SIZE}.")
        newest_first = list(self._runner.jobs.values())[::-1]
        jobs = sorted(
            newest_first,
            key=_SORT_FIELDS[call.choice("sortField", _SORT_FIELDS)],
            reverse=call.choice("sortOrder", ("DESC", "ASC")) == "DESC",
        )
        last_id = paging.read_cursor(call, str)
        start = next((place + 1 for place, job in enumerate(jobs) if job.id == last_id), 0)
        has_name = paging.name_matcher(call)
        found = [
            job
            for job in jobs[start:]
            if has_name(job.name)
            and job.type in (call.texts("type") or [job.type])
            and (not states or job.progress.state in states)
            and (not results or job.progress.result in results)
            and user_id in (None, job.caller.user.id)
        ]
        page: Json = {"results": [_render_job(job) for job in found[:size]]}
        if len(found) > size:
            page["nextCursor"] = paging.write_cursor(found[size - 1].id)
        return page

    def _summary(self, call: Call) -> Json:
        job = self._ended_job(call)
        return {
            "importJobState": _SUMMARY_STATES[job.progress.result],
            "errorsCount": len(job.errors),
            "resourceTypes": [
                {
                    "resourceType": kind,
                    "counters": {
                        verb: job.changes[kind, verb] for verb in ("added", "updated", "removed")
                    },
                    "subcategories": [],
                }
                for kind in sorted({kind for kind, _verb in job.changes})
            ],
        }

    def _errors(self, call: Call) -> Json:
        base = call.store.switches.error_index_base
        opaque = call.store.switches.error_identifier == "opaque"

        def show(error: CommandError) -> Json:
            indices = [index + base for index in error.indices]
            identifier = (
                sha256(error.identifier.encode()).hexdigest() if opaque else error.identifier
            )
            return {
                "errorType": error.error_type,
                "resourceType": error.resource_type,
                "errorMessage": error.message,
                "command": {"indices": indices, "identifier": identifier},
            }

        return paging.offset_page(call, self._ended_job(call).errors, show)


def _render_new_job(job: Job) -> Json:
    return {
        "id": job.id,
        "resourceType": "Job",
        "name": job.name,
        "type": job.type,
        "createdBy": job.caller.user.id,
        "createdOn": job.created,
        "userId": job.caller.user.id,
        "state": "WAITING",
        "result": "NOT_SET",
    }


def _render_job(job: Job) -> Json:
    state, result, message, started, ended = job.progress
    user_id = job.caller.user.id
    fields = {
        "id": job.id,
        "name": job.name,
        "type": job.type,
        "user": user_id,
        "createdBy": user_id,
        "createdOn": rfc3339(job.created),
        "lastModifiedBy": user_id,
        "lastModifiedOn": rfc3339(ended or started or job.created),
        "state": state,
        "result": result,
        "message": message,
        "progressPercentage": 100 if ended else 0,
        "startDate": started and rfc3339(started),
        "endDate": ended and rfc3339(ended),
    }
    return {name: value for name, value in fields.items() if value is not None}
