"""Signs callers in and routes their requests, one at a time."""

import re
import threading
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from catalog_sandbox.datahub import openapi, restli
from catalog_sandbox.datahub.call import Call, Route
from catalog_sandbox.datahub.errors import ApiError, not_implemented
from catalog_sandbox.datahub.events import Events
from catalog_sandbox.datahub.section import Section
from catalog_sandbox.datahub.store import Store
from catalog_sandbox.wire import Request, Response


class DataHub:
    token = "sandbox-datahub-token"  # of the sync's user, who has only the documented privileges
    admin_token = "sandbox-datahub-admin-token"
    secret_keys = ("token",)

    def __init__(self, section: Mapping[str, Any] | None = None) -> None:
        content = Section.read(section, "datahub")
        self._lock = threading.Condition()  # a waiting poll lets go of it
        self._events = Events(self._lock)
        self._store = Store(content.estate(), self._events.announce)
        self._routes = [*openapi.ROUTES, *restli.ROUTES, self._events.route()]
        self.configure(content.switches)

    def credentials(self) -> dict[str, str]:
        return {"token": self.token}

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.admin_token}"}

    def replace(self, section: Mapping[str, Any] | None) -> None:
        """Changes the estate to match the section, with the events that this takes."""
        content = Section.read(section, "datahub")
        estate = content.estate()
        with self._lock:
            self.configure(content.switches)
            self._store.replace(estate)

    def configure(self, switches: Mapping[str, Any]) -> None:
        with self._lock:
            changed = self._store.switches.changed(switches)
            self._store.configure(changed)
            if changed.expire_offsets:
                self._events.expire_offsets()

    def close(self) -> None:
        """Ends the polls that are waiting, and keeps later ones from waiting."""
        with self._lock:
            self._events.close()

    def handle(self, request: Request) -> Response:
        try:
            return self._dispatch(request)
        except ApiError as error:
            return self.error(error.status, str(error))

    def is_write(self, request: Request) -> bool:
        route, _path = self._find(request)
        return route.is_write if route else request.method not in ("GET", "HEAD")

    def error(self, status: int, message: str) -> Response:
        # Only the events API runs out of capacity, and it has a format of its own.
        return Response.json({"errorMessage" if status == 429 else "error": message}, status)

    def _find(self, request: Request) -> tuple[Route | None, dict[str, str]]:
        for route in self._routes:
            if route.method == request.method and (match := re.fullmatch(route.path, request.path)):
                return route, {name: unquote(part) for name, part in match.groupdict().items()}
        return None, {}

    def _dispatch(self, request: Request) -> Response:
        route, path = self._find(request)
        authorization = request.headers.get("authorization")
        is_admin = (
            authorization == f"Bearer {self.admin_token}" or not self._store.switches.requires_token
        )
        is_signed_in = is_admin or authorization == f"Bearer {self.token}"
        if not is_signed_in and route is not restli.CONFIG:
            raise ApiError("Unauthorized to perform this action.", 401)
        if route is None:
            raise not_implemented(f"{request.method} {request.path}", 404)
        for name in request.query.keys() - route.parameters.split():
            raise not_implemented(f"the parameter {name} of {request.method} {request.path}")
        with self._lock:
            return route.handler(Call(request, self._store, path, is_admin))
