"""Delivers tasks and messages to the functions: at least once, out of order, with retries."""

import heapq
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from catalog_sandbox.cloud.functions import NO_ANSWER, Address, Call, Caller, read_addresses
from catalog_sandbox.cloud.switches import Switches
from catalog_sandbox.cloud.usage import Usage

_CONCURRENCY = 8  # for each queue and for the topic
_JITTER_SECONDS = 0.01  # lets a later delivery overtake an earlier one
_FIRST_BACKOFF_SECONDS = 0.02
_LONGEST_BACKOFF_SECONDS = 0.08
_FORBIDDEN = 403


class Route(NamedTuple):
    service: str
    lane: str  # what shares one cap on concurrency
    function: str | None  # None if no function would let the delivery in


@dataclass(slots=True, eq=False)
class Delivery:
    name: str
    route: Route
    most_attempts: int
    call: Callable[[Sequence[int]], Call]  # given the statuses of the failed attempts
    failures: list[int] = field(default_factory=list)
    dispatches: int = 0
    open_attempts: int = 0
    is_acknowledged: bool = False

    @property
    def is_live(self) -> bool:
        return self.open_attempts > 0 and not self.is_acknowledged


@dataclass(slots=True, order=True)
class _Attempt:
    due: float
    delivery: Delivery = field(compare=False)
    is_scheduled: bool = field(default=False, compare=False)
    is_duplicate: bool = field(default=False, compare=False)


class Deliveries:
    def __init__(self, caller: Caller, usage: Usage) -> None:
        self._caller = caller
        self._usage = usage
        self._changed = threading.Condition()
        self._random = random.Random(0)
        self._switches = Switches()
        self._addresses: dict[str, Address | None] = {}
        self._waiting: list[_Attempt] = []  # a heap
        self._ready: dict[Route, list[_Attempt]] = defaultdict(list)
        self._in_flight: Counter[str] = Counter()
        self._open: set[Delivery] = set()
        self._dropped: list[str] = []
        self._stopping = False
        self._dispatcher = threading.Thread(target=self._dispatch, name="deliveries", daemon=True)
        self._dispatcher.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._dispatcher.join()
        self._caller.stop()

    def add(self, delivery: Delivery, not_before: float = 0) -> None:
        with self._changed:
            now = time.time()
            due = max(now, not_before) + self._random.uniform(0, _JITTER_SECONDS)
            self._open.add(delivery)
            self._enqueue(_Attempt(due, delivery, is_scheduled=not_before > now))

    def drop(self, name: str) -> None:
        with self._changed:
            self._dropped.append(name)

    def register(self, urls: Mapping[str, Any]) -> None:
        """Sets the named functions' addresses. A null one holds its deliveries again."""
        with self._changed:
            self._addresses |= read_addresses(urls)
            self._changed.notify()

    def configure(self, switches: Mapping[str, Any]) -> None:
        with self._changed:
            self._switches = Switches.read(self._switches.model_dump() | dict(switches), "switches")
            self._changed.notify()

    def get_switches(self) -> Switches:
        return self._switches

    def run_scheduled(self) -> None:
        with self._changed:
            for attempt in self._waiting:
                if attempt.is_scheduled:
                    attempt.due, attempt.is_scheduled = 0, False
            heapq.heapify(self._waiting)
            self._changed.notify()

    def report(self) -> dict[str, Any]:
        with self._changed:
            scheduled = sum(attempt.is_scheduled for attempt in self._waiting)
            due = len(self._open) - scheduled
            return {"due": due, "scheduled": scheduled, "dropped": list(self._dropped)}

    def _enqueue(self, attempt: _Attempt) -> None:
        attempt.delivery.open_attempts += 1
        heapq.heappush(self._waiting, attempt)
        self._changed.notify()

    def _dispatch(self) -> None:
        with self._changed:
            while not self._stopping:
                while self._waiting and self._waiting[0].due <= time.time():
                    attempt = heapq.heappop(self._waiting)
                    self._ready[attempt.delivery.route].append(attempt)
                for route, ready in () if self._switches.paused else self._ready.items():
                    self._fill_lane(route, ready)
                self._changed.wait(self._waiting[0].due - time.time() if self._waiting else None)

    def _fill_lane(self, route: Route, ready: list[_Attempt]) -> None:
        address = self._addresses.get(route.function or "")
        if route.function and not address:
            return
        while ready and self._in_flight[route.lane] < _CONCURRENCY:
            attempt = ready.pop(self._random.randrange(len(ready)))
            delivery = attempt.delivery
            if self._switches.deliver_twice and not delivery.dispatches:
                self._enqueue(_Attempt(0, delivery, is_duplicate=True))
            delivery.dispatches += 1
            self._in_flight[route.lane] += 1
            threading.Thread(target=self._attempt, args=(attempt, address), daemon=True).start()

    def _attempt(self, attempt: _Attempt, address: Address | None) -> None:
        delivery, route = attempt.delivery, attempt.delivery.route
        self._usage.add(route.service, "delivered")
        status = NO_ANSWER
        try:
            if route.function and address:
                call = delivery.call(tuple(delivery.failures))
                status = self._caller.call(route.function, address, call)
            else:
                status = _FORBIDDEN
        finally:
            with self._changed:
                self._settle(attempt, status)

    def _settle(self, attempt: _Attempt, status: int) -> None:
        """Either copy's success ends a delivery, but only the original is retried."""
        delivery = attempt.delivery
        if 200 <= status < 300:
            delivery.is_acknowledged = True
        if not (delivery.is_acknowledged or attempt.is_duplicate):
            backoff = _FIRST_BACKOFF_SECONDS * 2 ** len(delivery.failures)
            delivery.failures.append(status)
            if len(delivery.failures) < delivery.most_attempts:
                due = time.time() + min(backoff, _LONGEST_BACKOFF_SECONDS)
                self._enqueue(_Attempt(due, delivery))
        delivery.open_attempts -= 1
        if not delivery.open_attempts:
            self._open.remove(delivery)
            if not delivery.is_acknowledged:
                self._dropped.append(delivery.name)
        self._in_flight[delivery.route.lane] -= 1
        self._changed.notify()
