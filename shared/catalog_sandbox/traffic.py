"""What every call passes through, whatever its protocol: counting, latency and faults."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, Self

from pydantic import Field, model_validator

from catalog_sandbox.shapes import Shape

FaultKind = Literal["status", "cut_off", "empty", "lost_answer", "delay", "redirect"]


class Fault(Shape):
    service: str
    kind: FaultKind = "status"
    match: str = ""
    status: int | None = Field(None, ge=300, le=599)
    times: int | None = Field(None, ge=0)
    after: int = Field(0, ge=0)
    retry_after: float | None = Field(None, ge=0)
    seconds: float | None = Field(None, ge=0)
    location: str | None = None

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        needed = {"status": "status", "delay": "seconds", "redirect": "location"}.get(self.kind)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"a fault of kind '{self.kind}' needs `{needed}`")
        return self


@dataclass(slots=True)
class _ArmedFault:
    fault: Fault
    matched: int = 0

    def strikes(self) -> bool:
        """Counts one matching call, and says whether it is among those to fail."""
        self.matched += 1
        position = self.matched - self.fault.after
        return position > 0 and (self.fault.times is None or position <= self.fault.times)


class Traffic:
    def __init__(self, latency_ms: float) -> None:
        self.listeners: list[Callable[[str, str], None]] = []
        self._latency = latency_ms / 1000
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._calls: dict[str, dict[str, int]] = {}
        self._faults: list[_ArmedFault] = []

    def add_service(self, service: str) -> None:
        self._calls[service] = {"reads": 0, "writes": 0}

    def calls(self) -> dict[str, dict[str, int]]:
        with self._lock:
            return {service: dict(counts) for service, counts in self._calls.items()}

    def reset_calls(self) -> None:
        with self._lock:
            for counts in self._calls.values():
                counts.update(reads=0, writes=0)

    def add_fault(self, fault: Fault) -> None:
        with self._lock:
            self._faults.append(_ArmedFault(fault))

    def clear_faults(self) -> None:
        with self._lock:
            self._faults.clear()

    def admit(
        self, service: str, call: str, *, is_write: bool, describe: Callable[[], str]
    ) -> Fault | None:
        """Counts and delays a call, and returns the fault that it must suffer, if any."""
        fault, wait = self.arrive(service, call, is_write=is_write, describe=describe)
        if wait:
            self._stopping.wait(wait)
        return fault

    def arrive(
        self, service: str, call: str, *, is_write: bool, describe: Callable[[], str]
    ) -> tuple[Fault | None, float]:
        """Counts a call, and gives its fault and the seconds by which it must be delayed.

        `describe` gives the text that faults match. It is costly, so it is only called for them.
        """
        for listener in self.listeners:
            listener(service, call)
        with self._lock:
            self._calls[service]["writes" if is_write else "reads"] += 1
            faults = self._striking(service, cache(describe)) if self._faults else []
        wait = self._latency + sum(fault.seconds or 0 for fault in faults)
        return next((fault for fault in faults if fault.kind != "delay"), None), wait

    def stop(self) -> None:
        """Ends all waiting, so that no delayed call outlives the sandbox."""
        self._stopping.set()

    def _striking(self, service: str, describe: Callable[[], str]) -> list[Fault]:
        """Delays add up. Of the other faults only the oldest strikes, and the rest wait."""
        faults: list[Fault] = []
        for armed in sorted(self._faults, key=lambda armed: armed.fault.kind != "delay"):
            fault = armed.fault
            matches = fault.service == service and (not fault.match or fault.match in describe())
            if matches and armed.strikes():
                faults.append(fault)
                if fault.kind != "delay":
                    break
        return faults
