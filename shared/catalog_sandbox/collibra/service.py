"""The stand-in as the sandbox sees it."""

from collections.abc import Iterable, Mapping
from typing import Any

from catalog_sandbox.collibra import auth, scenario
from catalog_sandbox.collibra.errors import ApiError, not_implemented
from catalog_sandbox.collibra.faults import Faults, parse_fault
from catalog_sandbox.collibra.graph import endpoint as graph
from catalog_sandbox.collibra.importing.routes import ImportApi
from catalog_sandbox.collibra.permissions import VIEW_ALL, Permissions
from catalog_sandbox.collibra.rest import (
    activities,
    assets,
    assignments,
    characteristics,
    lookups,
    notes,
    organization,
    people,
)
from catalog_sandbox.collibra.rest.routing import dispatch
from catalog_sandbox.collibra.store import Caller, Store
from catalog_sandbox.collibra.switches import Switches
from catalog_sandbox.shapes import unknown
from catalog_sandbox.wire import Request, Response, ScenarioError

_DOMAIN_SWITCHES = ("hidden_domains", "read_only_domains")
_ERROR_CODES = {
    401: "authenticationFailed",
    403: "noPermission",
    404: "notFound",
    429: "tooManyRequests",
}


class Collibra:
    """One Collibra instance in memory. Any thread may call it."""

    def __init__(self, section: Mapping[str, Any] | None = None) -> None:
        self._store = Store()
        scenario.load(self._store, section or {})
        self._domain_ids: dict[str, frozenset[str]] = {}  # by the name of a switch
        self._resolve_domains(self._store.switches, _DOMAIN_SWITCHES)
        self._faults = Faults()
        self._authenticator = auth.Authenticator(self._store)
        self._routes = [
            *graph.ROUTES,
            *ImportApi(self._store, self._faults).routes(),
            *activities.ROUTES,
            *assets.ROUTES,
            *assignments.ROUTES,
            *characteristics.ROUTES,
            *lookups.ROUTES,
            *notes.ROUTES,
            *organization.ROUTES,
            *people.ROUTES,
        ]

    def credentials(self) -> dict[str, str]:
        """The OAuth application, which acts as the integration user."""
        return {"client_id": auth.CLIENT_ID, "client_secret": auth.CLIENT_SECRET}

    def basic_credentials(self) -> dict[str, str]:
        """The same integration user, for basic sign-in."""
        user = self._store.integration_user
        return {"username": user.name, "password": auth.INTEGRATION_PASSWORD}

    def headers(self) -> dict[str, str]:
        """Authenticates as the steward, who also made everything in the scenario."""
        return {"Authorization": self._authenticator.steward_header()}

    def configure(self, switches: Mapping[str, Any]) -> None:
        changed = self._store.switches.changed(switches)
        self._resolve_domains(changed, switches.keys() & _DOMAIN_SWITCHES)
        self._store.switches = changed

    @property
    def call_count_requests(self) -> int:
        """How many listings of activities have set the expensive `callCountEnabled`."""
        return self._store.call_count_requests

    def set_articulation_score(self, asset_id: str, score: float) -> None:
        """Stands for Collibra's own recomputing, which leaves no activity."""
        with self._store.transaction(Caller(self._store.steward)):
            self._store.asset(asset_id).articulation_score = score

    def inject(self, fault: Mapping[str, Any]) -> None:
        parsed = parse_fault(fault)
        if parsed.kind == "expire_tokens":
            self._authenticator.expire_tokens()
        else:
            self._faults.add(parsed)

    def clear_faults(self) -> None:
        self._faults.clear()

    def handle(self, request: Request) -> Response:
        if (request.method, request.path) == ("POST", auth.TOKEN_PATH):
            return self._authenticator.issue_token(request)
        try:
            if request.path.startswith("/rest/2.0/auth/"):  # or it would ask for a sign-in first
                raise not_implemented(f"sessions ({request.path})", 404)
            return dispatch(self._routes, request, self._caller(request), self._store, self._faults)
        except ApiError as error:
            return error.response()

    def is_write(self, request: Request) -> bool:
        return request.method != "GET" and request.path not in (auth.TOKEN_PATH, graph.PATH)

    def error(self, status: int, message: str) -> Response:
        fallback = "internalError" if status >= 500 else "invalidRequest"
        return ApiError(_ERROR_CODES.get(status, fallback), message, status).response()

    def _caller(self, request: Request) -> Caller:
        user = self._authenticator.user_of(request)
        if user is not self._store.integration_user:
            return Caller(user)
        hidden = frozenset(fault.match.lower() for fault in self._faults.fire("hide_domain"))
        hidden |= self._domain_ids["hidden_domains"]
        switches = self._store.switches
        permissions = Permissions(
            switches.global_permissions - {VIEW_ALL} if hidden else switches.global_permissions,
            switches.resource_permissions,
            self._domain_ids["read_only_domains"],
        )
        return Caller(user, hidden, permissions)

    def _resolve_domains(self, switches: Switches, switch_names: Iterable[str]) -> None:
        """Stores ids, so that a switch still applies to a domain after it is renamed."""
        for switch_name in switch_names:
            keys = getattr(switches, switch_name)
            with self._store.transaction(Caller(self._store.steward)):
                domains = list(self._store.domains)
            for key in keys - {name for domain in domains for name in (domain.id, domain.name)}:
                problem = unknown("domain", key, (domain.name for domain in domains))
                raise ScenarioError(f"collibra.switches.{switch_name}: {problem}")
            self._domain_ids[switch_name] = frozenset(
                domain.id for domain in domains if keys & {domain.id, domain.name}
            )
