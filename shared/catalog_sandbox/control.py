"""The control API: call counts, faults, estates and switches."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import msgspec

from catalog_sandbox.shapes import unknown
from catalog_sandbox.traffic import Fault, FaultKind, Traffic
from catalog_sandbox.wire import Request, Response, ScenarioError

Setter = Callable[[Mapping[str, Any]], None]

_USAGE = "GET or DELETE /calls, POST or DELETE /faults, PUT /estate/NAME, PUT /switches/NAME"


@dataclass(frozen=True, slots=True)
class OwnFaults:
    """Kinds of fault that only one stand-in knows how to act out."""

    kinds: Collection[str]
    inject: Setter
    clear: Callable[[], None]


class Control:
    def __init__(self, traffic: Traffic) -> None:
        self.estates: dict[str, Setter] = {}
        self.switches: dict[str, Setter] = {}
        self.own_faults: dict[str, OwnFaults] = {}
        self.refused_faults: dict[str, Collection[str]] = {}
        self.resets: list[Callable[[], None]] = [traffic.reset_calls]
        # Further calls by path, for GET, PUT and POST.
        self.reports: dict[str, Callable[[], Mapping[str, Any]]] = {}
        self.settings: dict[str, Setter] = {}
        self.actions: dict[str, Callable[[], None]] = {}
        self._traffic = traffic

    def respond(self, request: Request) -> Response:
        try:
            return self._route(request)
        except ValueError as error:
            return Response.json({"error": str(error)}, 400)

    def _route(self, request: Request) -> Response:
        path = request.path.strip("/")
        match [request.method, *path.split("/")]:
            case ["GET", "calls"]:
                return Response.json(self._traffic.calls())
            case ["DELETE", "calls"]:
                for reset in self.resets:
                    reset()
            case ["POST", "faults"]:
                self._add_fault(_json_object(request))
            case ["DELETE", "faults"]:
                self._traffic.clear_faults()
                for own in self.own_faults.values():
                    own.clear()
            case ["PUT", "estate", name]:
                _choose("estate", name, self.estates)(_json_object(request))
            case ["PUT", "switches", name]:
                _choose("set of switches", name, self.switches)(_json_object(request))
            case ["GET", *_] if path in self.reports:
                return Response.json(self.reports[path]())
            case ["PUT", *_] if path in self.settings:
                self.settings[path](_json_object(request))
            case ["POST", *_] if path in self.actions:
                self.actions[path]()
            case _:
                return Response.json({"error": f"no such call; use {self._usage()}"}, 404)
        return Response.json({})

    def _usage(self) -> str:
        further: dict[str, Collection[str]] = {
            "GET": self.reports,
            "PUT": self.settings,
            "POST": self.actions,
        }
        calls = [f"{method} /{path}" for method, paths in further.items() for path in paths]
        return ", ".join((_USAGE, *calls))

    def _add_fault(self, content: Mapping[str, Any]) -> None:
        service, kind = str(content.get("service", "")), str(content.get("kind", "status"))
        _choose("service", service, self._traffic.calls())
        own = self.own_faults.get(service)
        kinds = [*get_args(FaultKind), *(own.kinds if own else ())]
        for refused in self.refused_faults.get(service, ()):
            kinds.remove(refused)
        if kind not in kinds:
            raise ScenarioError(unknown(f"kind of {service} fault", kind, kinds))
        if own and kind in own.kinds:
            own.inject(content)
        else:
            self._traffic.add_fault(Fault.read(content, "fault"))


def _choose[Registered](what: str, name: str, choices: Mapping[str, Registered]) -> Registered:
    if name not in choices:
        raise ScenarioError(unknown(what, name, choices))
    return choices[name]


def _json_object(request: Request) -> dict[str, Any]:
    try:
        return msgspec.json.decode(request.body, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise ScenarioError(f"the body must be a JSON object: {error}") from None
