"""Dataplex's metadata jobs, of which exports and aspect-only imports are served."""

import logging
import re
import threading
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any
from uuid import uuid4

from google.cloud.dataplex_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.cloud.storage.service import Storage
from catalog_sandbox.google.aspect_edits import AspectEditor
from catalog_sandbox.google.aspect_import import ENTRY_TYPE, AspectImport, Scope
from catalog_sandbox.google.calls import NamePattern, Paging, refuse_options
from catalog_sandbox.google.entry_export import EntryExport
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.field_rules import check_id, check_labels
from catalog_sandbox.google.locations import GLOBAL
from catalog_sandbox.google.operations import Operations
from catalog_sandbox.google.quotas import JOB_READS, JOB_WRITES, Quota, Quotas
from catalog_sandbox.google.records import ProjectRef
from catalog_sandbox.rpc import (
    Methods,
    Rpc,
    RpcError,
    already_exists,
    failed_precondition,
    invalid,
    not_found,
    unimplemented,
)

_log = logging.getLogger(__name__)

_LOCATION = NamePattern("projects/*/locations/*")
_JOB = NamePattern("projects/*/locations/*/metadataJobs/*")
_GROUP = NamePattern("projects/*/locations/*/entryGroups/*")
_ASPECT_TYPE = NamePattern("projects/*/locations/*/aspectTypes/*")
_FOLDER = re.compile(r"gs://(?P<bucket>[^/]+)/(?P<prefix>(?:.+/)?)")
_LONGEST_PREFIX = 128
_PAGES = Paging(default=10, maximum=1000)
_JobType = types.MetadataJob.Type
_State = types.MetadataJob.Status.State
_SyncMode = types.MetadataJob.ImportJobSpec.SyncMode

_Key = tuple[ProjectRef, str, str]  # the project, the location and the job's id
_Work = Callable[[Any], Any]  # from the running job to the ended one


class MetadataJobs:
    def __init__(
        self,
        estate: Estate,
        quotas: Quotas,
        operations: Operations,
        editor: AspectEditor,
        storage: Storage,
    ) -> None:
        self._estate = estate
        self._quotas = quotas
        self._operations = operations
        self._editor = editor
        self._storage = storage
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._jobs: dict[_Key, Any] = {}  # a job's message is replaced, never changed

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/GetMetadataJob": Rpc(types.GetMetadataJobRequest.pb(), self.get),
            f"{service}/ListMetadataJobs": Rpc(types.ListMetadataJobsRequest.pb(), self._list),
            f"{service}/CreateMetadataJob": Rpc(
                types.CreateMetadataJobRequest.pb(), self.create, is_write=True
            ),
            f"{service}/CancelMetadataJob": Rpc(
                types.CancelMetadataJobRequest.pb(), self._cancel, is_write=True
            ),
        }

    def stop(self) -> None:
        """Abandons the jobs that are still waiting."""
        self._stopping.set()

    def get(self, request: Any) -> Any:
        project_id, location, job_id = _JOB.parse(request.name)
        key = (self._admit(JOB_READS, project_id, location), location, job_id)
        if key not in self._jobs:
            raise not_found(request.name)
        return self._jobs[key]

    def _list(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        project_id, location = _LOCATION.parse(request.parent)
        project = self._admit(JOB_READS, project_id, location)
        with self._lock:
            keys = sorted(key for key in self._jobs if key[:2] == (project, location))
        page, token = _PAGES.of_request(request, keys, lambda key: key[2])
        jobs = [self._jobs[key] for key in page]
        return types.ListMetadataJobsResponse.pb()(metadata_jobs=jobs, next_page_token=token)

    def create(self, request: Any) -> Any:
        project_id, location = _LOCATION.parse(request.parent)
        project = self._admit(JOB_WRITES, project_id, location)
        job, job_id = request.metadata_job, request.metadata_job_id or f"metadata-job-{uuid4()}"
        check_id(job_id)
        check_labels(job.labels)
        _check_kind(job)
        seconds, work = self._prepare(job, (project, location, job_id))
        parent = f"{self._estate.project_name(project)}/locations/{location}"
        job.name, job.uid = f"{parent}/metadataJobs/{job_id}", str(uuid4())
        job.create_time.GetCurrentTime()
        job, key = _in_state(job, "QUEUED"), (project, location, job_id)
        with self._lock:
            if key in self._jobs:
                raise already_exists(job.name)
            if not request.validate_only:
                self._jobs[key] = job
                threading.Thread(
                    target=self._run, args=(key, seconds, work), name=job_id, daemon=True
                ).start()
        return self._operations.start("create", job.name, job)

    def _cancel(self, request: Any) -> Any:
        project_id, location, job_id = _JOB.parse(request.name)
        key = (self._admit(JOB_WRITES, project_id, location), location, job_id)
        with self._lock:
            if key not in self._jobs:
                raise not_found(request.name)
            if self._jobs[key].status.state not in (_State.QUEUED, _State.RUNNING):
                raise failed_precondition(f"The job '{request.name}' has ended.")
            self._jobs[key] = _in_state(self._jobs[key], "CANCELED")
        return Empty()

    def _prepare(self, job: Any, key: _Key) -> tuple[float, _Work]:
        """Checks the job's spec, and gives how long it takes and what it does."""
        switches, location = self._estate.switches, key[1]
        if job.type_ == _JobType.IMPORT:
            scope = self._scope(job.import_spec.scope, key[0], location)
            anywhere = switches.import_bucket_anywhere
            folder = self._folder(
                job.import_spec.source_storage_uri, None if anywhere else location
            )
            return switches.import_seconds, partial(self._import, scope, folder)
        folder = self._folder(job.export_spec.output_path, location)
        if len(folder["prefix"].removesuffix("/")) > _LONGEST_PREFIX:
            raise invalid(f"The prefix of output_path takes {_LONGEST_PREFIX} characters.")
        export = EntryExport(self._estate, job.export_spec.scope, key[0], location)
        return switches.export_seconds, partial(self._export, export, folder, key)

    def _admit(self, quota: Quota, project_id: str, location: str) -> ProjectRef:
        project = self._estate.contents.project_at(project_id, location)
        self._quotas.spend(quota, project, location)
        return project

    def _scope(self, given: Any, project: ProjectRef, location: str) -> Scope:
        refuse_options(given, "glossaries", "entry_link_types", "referenced_entry_scopes")
        contents = self._estate.contents
        scope = Scope(
            frozenset(contents.group_ref(*_GROUP.parse(name)) for name in given.entry_groups),
            frozenset(contents.type_ref(*ENTRY_TYPE.parse(name)) for name in given.entry_types),
            frozenset(contents.type_ref(*_ASPECT_TYPE.parse(name)) for name in given.aspect_types),
        )
        if not all(scope):
            raise invalid("The scope needs entry_groups, entry_types and aspect_types.")
        for group in scope.groups:
            if group.location != location:
                raise invalid("The entry groups and the job must be in the same location.")
            if group.project != project and not contents.switches.import_groups_in_any_project:
                raise invalid("The entry groups and the job must be in the same project.")
            if group not in contents.groups:
                raise not_found(self._estate.group_name(group))
        if any(
            t.location not in (GLOBAL, location) for t in scope.entry_types | scope.aspect_types
        ):
            raise invalid("The types in the scope must be global, or in the job's location.")
        return scope

    def _folder(self, uri: str, location: str | None) -> re.Match[str]:
        folder = _FOLDER.fullmatch(uri)
        if not folder:
            raise invalid(f"A job's folder must begin with gs:// and end with /: '{uri}'.")
        bucket = self._storage.bucket(folder["bucket"])
        if location not in (None, bucket.location):
            raise invalid(f"The bucket '{folder['bucket']}' must be in the job's location.")
        return folder

    def _run(self, key: _Key, seconds: float, work: _Work) -> None:
        for _ in ("QUEUED", "RUNNING"):
            if self._stopping.wait(seconds / 2):
                return
            with self._lock:
                if self._jobs[key].status.state == _State.CANCELED:
                    return
                job = self._jobs[key] = _in_state(self._jobs[key], "RUNNING")
        try:
            self._jobs[key] = work(job)
        except RpcError as error:
            self._jobs[key] = _in_state(job, "FAILED", str(error))
        except Exception as error:  # or its client would poll for ever
            _log.exception("dataplex failed on %s", job.name)
            self._jobs[key] = _in_state(job, "FAILED", f"The sandbox failed: {error!r}")

    def _export(self, export: EntryExport, folder: re.Match[str], key: _Key, job: Any) -> Any:
        bucket = self._storage.bucket(folder["bucket"])
        for name, content in export.files(key[0], key[2]):
            described = {"name": folder["prefix"] + name, "contentType": "application/octet-stream"}
            bucket.put(described, content, {})
        state = self._estate.switches.export_state
        job = _in_state(job, state, "" if state == "SUCCEEDED" else "Set by `export_state`.")
        job.status.completion_percent = 100
        job.export_result.exported_entries = export.size
        job.export_result.error_message = job.status.message
        return job

    def _import(self, scope: Scope, folder: re.Match[str], job: Any) -> Any:
        files = {
            name: stored.content
            for name, stored in self._storage.bucket(folder["bucket"]).objects().items()
            if name.startswith(folder["prefix"])
        }
        outcomes = AspectImport(self._estate, self._editor, scope).run(files)
        if outcomes["skipped"]:
            message = f"{outcomes['skipped']} items were skipped. See the job's logs."
            job = _in_state(job, "SUCCEEDED_WITH_ERRORS", message)
        else:
            job = _in_state(job, "SUCCEEDED")
        job.status.completion_percent = 100
        job.import_result.updated_entries = outcomes["updated"]
        job.import_result.unchanged_entries = outcomes["unchanged"]
        job.import_result.update_time.CopyFrom(job.update_time)
        return job


def _check_kind(job: Any) -> None:
    if job.type_ == _JobType.EXPORT and job.HasField("export_spec"):
        return
    if job.type_ != _JobType.IMPORT or not job.HasField("import_spec"):
        raise invalid("A metadata job needs a type, and the spec for that type.")
    spec = job.import_spec
    if spec.entry_sync_mode == _SyncMode.FULL:
        raise unimplemented("FULL imports")
    if (spec.entry_sync_mode, spec.aspect_sync_mode) != (_SyncMode.NONE, _SyncMode.INCREMENTAL):
        raise invalid("entry_sync_mode must be FULL or NONE, and aspect_sync_mode INCREMENTAL.")


def _in_state(job: Any, state: str, message: str = "") -> Any:
    job = deepcopy(job)
    job.update_time.GetCurrentTime()
    job.status.state, job.status.message = state, message
    job.status.update_time.CopyFrom(job.update_time)
    return job
