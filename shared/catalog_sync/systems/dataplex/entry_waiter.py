"""Waits for the catalog entries of new terms and data products, which appear after a lag."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from google.cloud.dataplex_v1 import EntryView

from catalog_sync.errors import DeniedError, NotFoundError, ServiceError
from catalog_sync.runtime.streams import pause
from catalog_sync.systems.dataplex.client import Google

_MAX_POLL_INTERVAL = 10
# Google publishes no bound for the lag. An hour is three times what its Terraform provider allows.
_MAX_LAG_SECONDS = 3600


def is_recently_created(resource: Any) -> bool:
    """Whether the term or product is new enough for the lag to explain a missing entry."""
    return bool(time.time() - resource.create_time.seconds < _MAX_LAG_SECONDS)


class EntryWaiter:
    """All entries share one deadline: `entry_timeout` after the latest creation or first wait."""

    def __init__(self, google: Google) -> None:
        self._google = google
        self._deadline: float | None = None
        self._has_timed_out = False
        self._visible_entries: set[str] = set()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def record_creation(self) -> None:
        """Extends the deadline for a new resource, unless a wait has already timed out."""
        if not self._has_timed_out:
            self._deadline = None

    def call_when_visible[T](
        self, entry: str, call: Callable[[], T], may_be_pending: Callable[[], bool] = lambda: True
    ) -> T:
        """Makes `call`. If it fails as for a missing entry, waits for `entry` and repeats it.

        `may_be_pending` is evaluated only after a failure, and prevents the wait if it is false.
        """
        was_visible = entry in self._visible_entries
        try:
            return call()
        except NotFoundError, DeniedError:
            if was_visible:
                raise
            with self._locks[entry]:  # so that one thread polls for all that need this entry
                if entry not in self._visible_entries:
                    if not may_be_pending():
                        raise
                    self._wait_until_visible(entry)
        return call()

    def get_entry_error(self, entry: str) -> ServiceError | None:
        """Returns the NOT_FOUND or PERMISSION_DENIED error of reading `entry`, or None."""
        request = {"name": entry, "view": EntryView.BASIC}
        try:
            self._google.call(self._google.get_entry, request, "entry_reads")
        except (NotFoundError, DeniedError) as error:
            return error
        return None

    def _wait_until_visible(self, entry: str) -> None:
        connection = self._google.connection
        deadline = self._deadline = self._deadline or time.monotonic() + connection.entry_timeout
        interval = max(connection.retry_wait, 0.01)
        while error := self.get_entry_error(entry):
            if (remaining := deadline - time.monotonic()) <= 0:
                self._has_timed_out = True
                raise type(error)(
                    "The catalog entry of a new term or data product did not appear within "
                    f"{connection.entry_timeout:g} seconds. Run again, or raise the connection's "
                    f"`entry_timeout`. {error}"
                )
            pause(min(interval, remaining))
            interval = min(interval * 1.5, _MAX_POLL_INTERVAL)
        self._visible_entries.add(entry)
