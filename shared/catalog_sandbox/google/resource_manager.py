"""Resource Manager's projects.get, which turns an id into a number and back, and its IAM test."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.iam import Iam, is_administrator
from catalog_sandbox.google.rest import JsonApi, allow_only
from catalog_sandbox.rpc import invalid, unimplemented
from catalog_sandbox.wire import Request, Response

_TEST = ":testIamPermissions"
_PERMISSION = re.compile(r"[a-z]+\.[a-zA-Z]+\.[a-zA-Z]+")  # and so no wildcard


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    permissions: list[str]


class ResourceManager(JsonApi):
    def __init__(self, estate: Estate, iam: Iam) -> None:
        self._estate = estate
        self._iam = iam

    def respond(self, request: Request, call: list[str], parameters: dict[str, str]) -> Response:
        match call:
            case ["POST", "v3", "projects", name] if name.endswith(_TEST):
                allow_only(parameters)
                return Response.json(self._test(name.removesuffix(_TEST), request))
        return super().respond(request, call, parameters)

    def is_write(self, request: Request) -> bool:
        return super().is_write(request) and not request.path.endswith(_TEST)

    def answer(self, call: list[str], parameters: Mapping[str, str]) -> dict[str, Any]:
        match call:
            case ["GET", "v3", "projects", id_or_number]:
                allow_only(parameters)
                project = self._estate.contents.project(id_or_number)
                return {
                    "name": f"projects/{project.number}",
                    "projectId": project.id,
                    "displayName": project.id,
                    "state": "ACTIVE",
                }
        raise unimplemented("this call; it serves projects.get and testIamPermissions")

    def _test(self, project: str, request: Request) -> dict[str, Any]:
        self._estate.contents.project(project)
        try:
            asked = msgspec.json.decode(request.body, type=_Asked).permissions
        except msgspec.DecodeError as error:
            raise invalid(f"Invalid JSON payload received. {error}") from None
        for permission in asked:
            if not _PERMISSION.fullmatch(permission):
                raise invalid(f"Permission {permission} is not valid for this resource.")
        held = [
            p
            for p in asked
            if is_administrator(request) or self._iam.has_permission(p, f"projects/{project}")
        ]
        return {"permissions": held} if held else {}
