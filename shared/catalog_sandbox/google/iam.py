"""Enforces IAM for the jobs' account, which holds only the roles that its jobs need."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from catalog_sandbox.google.bucket_grants import (
    BucketGrant,
    BucketRequirement,
    get_bucket_requirement,
)
from catalog_sandbox.google.calls import refusal
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.job_roles import JobRoles
from catalog_sandbox.google.records import ProjectRef
from catalog_sandbox.google.required_permissions import (
    Requirement,
    list_rest_requirements,
    list_rpc_requirements,
    list_source_requirements,
)
from catalog_sandbox.google.roles import PERMISSIONS_BY_ROLE
from catalog_sandbox.rpc import Methods, Rpc
from catalog_sandbox.scenario import read_yaml
from catalog_sandbox.wire import HttpStandIn, Request, Response, ScenarioError

ADMINISTRATOR_HEADERS = {"Authorization": "Bearer sandbox-administrator"}
_PROJECT = re.compile(r"projects/([^/]+)")


def is_administrator(request: Request) -> bool:
    return request.headers.get("authorization") == ADMINISTRATOR_HEADERS["Authorization"]


@dataclass(frozen=True, slots=True)
class _Policy:
    version: tuple[Any, ...]  # of the estate, the switches and the config file
    permissions: Mapping[ProjectRef, set[str]] | None  # None without jobs: everything is allowed
    bucket_grants: tuple[BucketGrant, ...] = ()


class Iam:
    """Grants roles as Terraform does: for the scenario's jobs, and for those in the config now."""

    def __init__(self, estate: Estate, jobs: Mapping[str, Any], config_path: Path) -> None:
        self._estate = estate
        self._jobs = jobs
        self._config_path = config_path
        self._policy = _Policy((), None)

    def has_permission(self, permission: str, resource: str) -> bool:
        """Names of unknown projects pass, since the call's own handler refuses them."""
        contents = self._estate.contents
        match = _PROJECT.search(resource)
        if not match or not (project := contents.projects.get(match[1])):
            return True
        if permission in contents.switches.withheld_permissions:
            return False
        if project.id in contents.switches.projects_without_roles:
            return False
        granted = self._get_policy().permissions if contents.switches.iam_enforced else None
        return granted is None or permission in granted.get(project, ())

    def has_bucket_permission(self, requirement: BucketRequirement) -> bool:
        """Names of unknown buckets pass, since Cloud Storage tells anyone that they are missing."""
        contents, policy = self._estate.contents, self._get_policy()
        if not any(requirement.bucket in p.buckets for p in contents.section.projects.values()):
            return True
        return requirement.permission not in contents.switches.withheld_permissions and (
            not contents.switches.iam_enforced
            or policy.permissions is None
            or any(grant.meets(requirement) for grant in policy.bucket_grants)
        )

    def find_denial(self, requirements: Iterable[Requirement]) -> str | None:
        """Google's message for the first requirement that the account does not meet."""
        for permission, resource in requirements:
            if not self.has_permission(permission, resource):
                name = resource[resource.index("projects/") :]
                return f"Permission '{permission}' denied on '{name}' (or it may not exist)."
        return None

    def mask_hidden_entry(self, entry_name: str) -> str:
        """The name that a link's reference shows, which is masked if the entry is not readable."""
        is_masking = self._estate.switches.hidden_link_ends_masked
        if is_masking and not self.has_permission("dataplex.entries.get", entry_name):
            return "projects/*/locations/*/entryGroups/*/entries/*"
        return entry_name

    def restrict_methods(self, methods: Methods) -> Methods:
        """The same gRPC methods, each behind its permission check."""
        return {
            path: replace(rpc, handle=partial(self._handle_rpc, path.rpartition("/")[2], rpc))
            for path, rpc in methods.items()
            if isinstance(rpc, Rpc)
        }

    def _handle_rpc(self, method: str, rpc: Rpc, request: Any) -> Any:
        if denial := self.find_denial(list_rpc_requirements(method, request)):
            raise refusal("PERMISSION_DENIED", denial)
        response: Any = rpc.handle(request)
        if method == "SearchEntries":
            for index in reversed(range(len(response.results))):
                entry_name = response.results[index].dataplex_entry.name
                if self.find_denial(list_source_requirements(entry_name)):
                    del response.results[index]
        elif method in ("GetEntryLink", "LookupEntryLinks"):
            for link in [response] if method == "GetEntryLink" else response.entry_links:
                for reference in link.entry_references:
                    reference.name = self.mask_hidden_entry(reference.name)
        return response

    def _get_policy(self) -> _Policy:
        contents, file_version = self._estate.contents, None
        with suppress(OSError):
            status = self._config_path.stat()
            file_version = status.st_mtime_ns, status.st_size
        version = (contents, contents.switches.extra_roles, file_version)
        if (policy := self._policy).version != version:
            policy = self._policy = self._derive_policy(version)
        return policy

    def _derive_policy(self, version: tuple[Any, ...]) -> _Policy:
        contents, config = self._estate.contents, {}
        with suppress(ScenarioError):  # the product reports what is wrong with its config
            config = read_yaml(self._config_path)
        if not (self._jobs or config.get("jobs")):
            return _Policy(version, None)
        extra_roles = contents.switches.extra_roles
        bindings = [(role, project) for project, roles in extra_roles.items() for role in roles]
        bucket_grants: list[BucketGrant] = []
        for variant in (config, {**config, "jobs": self._jobs}):
            job_roles = JobRoles(variant, contents.section)
            bindings += job_roles.list_bindings()
            bucket_grants += job_roles.list_bucket_grants()
        permissions: dict[ProjectRef, set[str]] = defaultdict(set)
        for role, name in bindings:
            if project := contents.projects.get(name):
                permissions[project] |= PERMISSIONS_BY_ROLE[role]
        return _Policy(version, permissions, tuple(bucket_grants))


class RestrictedApi:
    """A REST stand-in behind the permission check, which the administrator's token skips."""

    def __init__(self, iam: Iam, api: HttpStandIn) -> None:
        self._iam = iam
        self._api = api

    def handle(self, request: Request) -> Response:
        if is_administrator(request):
            return self._api.handle(request)
        call = [request.method, *map(unquote, request.path.removeprefix("/").split("/"))]
        if denial := self._iam.find_denial(list_rest_requirements(call)):
            return self.error(403, denial)
        requirement = get_bucket_requirement(call, request)
        if requirement and not self._iam.has_bucket_permission(requirement):
            return self.error(403, f"Permission '{requirement.permission}' denied on resource.")
        match call:
            case ["GET", "bigquery", "v2", "projects", project, "datasets"]:
                # The list has only the datasets that the caller may get, and gives no error.
                if not self._iam.has_permission("bigquery.datasets.get", f"projects/{project}"):
                    return Response.json({"kind": "bigquery#datasetList"})
            case ["GET", "v1", *_, last] if last.endswith(("entryLinks", ":lookupEntryLinks")):
                return self._mask_links(self._api.handle(request))
        return self._api.handle(request)

    def _mask_links(self, response: Response) -> Response:
        body = msgspec.json.decode(response.body)
        for link in body.get("entryLinks", ()):
            for reference in link["entryReferences"]:
                reference["name"] = self._iam.mask_hidden_entry(reference["name"])
        return replace(response, body=msgspec.json.encode(body))

    def is_write(self, request: Request) -> bool:
        return self._api.is_write(request)

    def error(self, status: int, message: str) -> Response:
        return self._api.error(status, message)
