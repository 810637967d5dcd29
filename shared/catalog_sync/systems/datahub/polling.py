"""Polls DataHub's MetadataChangeLog."""

from typing import Any

import msgspec
from msgspec import Struct

from catalog_sync.errors import DeniedError, NotFoundError, ServiceError, TransientError
from catalog_sync.model.adapters import Changes
from catalog_sync.model.tally import Tally
from catalog_sync.systems.datahub import urns
from catalog_sync.systems.datahub.change_log import read_change
from catalog_sync.systems.datahub.client import Client

LIMIT = 1000
# A poll waits this long even if it already has events. Servers since 1.3.1.5 answer 429 to 0.
WAIT_SECONDS = 1


class _Event(Struct, frozen=True):
    value: str


class _Reply(Struct, rename="camel"):
    offset_id: str
    events: list[_Event] = []


class _Cursor(Struct, array_like=True):
    offset: str


class Poller:
    """Reads the change log from a cursor, and detects an offset that Kafka no longer retains."""

    def __init__(self, client: Client, tally: Tally) -> None:
        self._client = client
        self._tally = tally
        self._verified_offset = ""  # the latest offset that this process knows to be retained

    def create_cursor(self) -> str:
        self._verified_offset = self._poll(limit=1).offset_id
        return _encode_cursor(self._verified_offset)

    def read_changes(self, cursor: str) -> Changes:
        """Returns the changed addresses as one scope, and the next cursor."""
        if not (reply := self._poll_from(msgspec.json.decode(cursor, type=_Cursor).offset)):
            message = (
                "DataHub's change log no longer has the job's offset, so every asset is read again."
            )
            self._tally.notice("cursor-expired", message)
            return Changes([[urns.ALL_ENTITIES]], self.create_cursor(), has_gap=True)
        addresses: list[str] = []
        for event in reply.events:
            try:
                change = msgspec.json.decode(event.value, type=dict[str, Any])
            except msgspec.DecodeError:
                self._tally.notice("event-unreadable", "A change is left to the next full run.")
            else:
                addresses += read_change({}, change) or ()
        self._verified_offset = reply.offset_id
        return Changes([addresses], _encode_cursor(reply.offset_id), len(reply.events) >= LIMIT)

    def _poll_from(self, offset: str) -> _Reply | None:
        """Returns the events after `offset`, or None if the offset has expired.

        Kafka silently skips from an expired offset to the end of the log. So if `offset` is not
        the end, a valid one yields at least one event that a poll from the end does not.
        """
        end = None if offset == self._verified_offset else self._poll(limit=1).offset_id
        if end == offset:
            return _Reply(offset)
        try:
            reply = self._poll(offsetId=offset)
        except TransientError as error:
            if "answered 500" not in str(error):  # the answer to an offset that does not decode
                raise
            return None
        if end is None or reply.offset_id == end:
            return reply
        is_expired = not reply.events or {*reply.events} <= {*self._poll(offsetId=end).events}
        return None if is_expired else reply

    def _poll(self, **query: Any) -> _Reply:
        fixed = {"topic": "MetadataChangeLog_Versioned_v1", "pollTimeoutSeconds": WAIT_SECONDS}
        parameters = {"limit": LIMIT, **fixed, **query}
        try:
            return self._client.get("/openapi/v1/events/poll", _Reply, **parameters)
        except NotFoundError as error:
            fix = "It needs DataHub 1.3 or later, with EVENTS_API_ENABLED."
            raise ServiceError(f"{error}. {fix}") from None
        except DeniedError as error:
            fix = "Grant GET_METADATA_CHANGE_LOG_EVENTS. DataHub 1.2.0 refuses it to every user."
            raise ServiceError(f"{error}. {fix}") from None


def _encode_cursor(offset: str) -> str:
    return msgspec.json.encode(_Cursor(offset)).decode()
