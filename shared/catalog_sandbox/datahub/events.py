"""The two topics of the events API, and the long poll that reads them."""

import base64
import secrets
import threading
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import msgspec

from catalog_sandbox.datahub import avro
from catalog_sandbox.datahub.call import Call, Route
from catalog_sandbox.datahub.entity_changes import entity_changes
from catalog_sandbox.datahub.errors import ApiError, not_implemented
from catalog_sandbox.datahub.registry import Json
from catalog_sandbox.datahub.store import Change, now_ms
from catalog_sandbox.wire import Response

_CHANGE_LOG, _PLATFORM_EVENTS = "MetadataChangeLog_Versioned_v1", "PlatformEvent_v1"
_PRIVILEGES = {
    _CHANGE_LOG: "GET_METADATA_CHANGE_LOG_EVENTS",
    _PLATFORM_EVENTS: "GET_PLATFORM_EVENTS",
}
_MAX_LIMIT, _MAX_SECONDS = 5_000, 10
_DAY_MS = 86_400_000
_PLUS_SIGNS = base64.b64decode("++++")  # so an offset that is not URL-encoded always breaks


class _Event(NamedTuple):
    time: int
    render: Callable[[], Json]  # most events of a large estate are never read


class Events:
    def __init__(self, lock: threading.Condition) -> None:
        self._lock = lock
        self._topics: dict[str, list[_Event]] = {_CHANGE_LOG: [], _PLATFORM_EVENTS: []}
        self._generation = secrets.token_hex(8)
        self._first_retained = dict.fromkeys(self._topics, 0)
        self._closed = False

    def route(self) -> Route:
        parameters = "topic offsetId lookbackWindowDays limit pollTimeoutSeconds"
        return Route("GET", "/openapi/v1/events/poll", self._poll, parameters)

    def announce(self, change: Change) -> None:
        self._topics[_CHANGE_LOG].append(
            _Event(change.time, partial(avro.change_log_event, change))
        )
        self._topics[_PLATFORM_EVENTS] += (
            _Event(change.time, partial(avro.platform_event, event))
            for event in entity_changes(change)
        )
        self._lock.notify_all()

    def expire_offsets(self) -> None:
        """Drops every event so far, as Kafka's retention does."""
        self._first_retained = {topic: len(events) for topic, events in self._topics.items()}

    def close(self) -> None:
        self._closed = True
        self._lock.notify_all()

    def _poll(self, call: Call) -> Response:
        switches = call.store.switches
        if not switches.events_api:
            raise ApiError("No endpoint GET /openapi/v1/events/poll.", 404)
        topic = call.text("topic")
        if topic not in self._topics:
            raise not_implemented(f"the topic '{topic}'")
        if topic == _CHANGE_LOG and not switches.change_log_topic:
            raise ApiError(f"The user is unauthorized to read the topic {topic}.", 403)
        call.check_privilege(_PRIVILEGES[topic])
        events = self._topics[topic]
        limit = min(call.number("limit", 100), _MAX_LIMIT)
        seconds = min(call.number("pollTimeoutSeconds", 5), _MAX_SECONDS)
        if not seconds and switches.rejects_zero_poll_timeout:
            return Response.json({"errorMessage": "Too many simultaneous requests."}, 429)
        position = self._start(call, topic)
        is_expired = position is not None and position < self._first_retained[topic]
        if position is None or (is_expired and not switches.expired_offsets_are_silent):
            return Response.json({"errorMessage": "Failed to decode the offsetId."}, 500)
        start = len(events) if is_expired else position  # Kafka skips to the end
        self._lock.wait_for(
            lambda: self._closed or len(events) - start >= limit, seconds * switches.poll_time_scale
        )
        page = [
            {
                "contentType": "application/json",
                "value": msgspec.json.encode(each.render()).decode(),
            }
            for each in events[start : start + limit]
        ]
        next_position = start + len(page) if page else position
        offset = base64.b64encode(self._offset_prefix(topic) + b"%d" % next_position)
        return Response.json({"offsetId": offset.decode(), "count": len(page), "events": page})

    def _offset_prefix(self, topic: str) -> bytes:
        return _PLUS_SIGNS + f"{topic}:{self._generation}:".encode()

    def _start(self, call: Call, topic: str) -> int | None:
        """Where a poll begins to read, or None if its offset is bad."""
        events = self._topics[topic]
        if offset := call.text("offsetId"):
            try:
                decoded = base64.b64decode(offset, validate=True)
            except ValueError:
                return None
            prefix, _, position = decoded.rpartition(b":")
            is_ours = prefix + b":" == self._offset_prefix(topic) and position.isdigit()
            return int(position) if is_ours else None
        if call.text("lookbackWindowDays"):
            since = now_ms() - call.number("lookbackWindowDays", 0) * _DAY_MS
            first = self._first_retained[topic]
            index = bisect_left(events, since, first, key=lambda event: event.time)
            return index if index < len(events) else first  # no event is in the window
        return len(events)
