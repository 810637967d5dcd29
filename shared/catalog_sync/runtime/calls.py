"""Every call to a service passes here, to be counted, paced, retried and signed in again."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from tenacity import (
    RetryCallState,
    RetryError,
    Retrying,
    retry_if_exception_type,
    retry_if_not_result,
    stop_after_delay,
    wait_exponential,
    wait_random,
)

from catalog_sync.errors import (
    NotFoundError,
    QuotaError,
    ServiceError,
    TransientError,
    UnauthenticatedError,
)
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.streams import pause

if TYPE_CHECKING:
    from pyrate_limiter import Limiter

log = logging.getLogger(__name__)

ATTEMPTS = 5
QUOTA_ATTEMPTS = 9  # by default these outlast a quota's one-minute window
LONGEST_WAIT = 60
# After this many calls in a row have used up their attempts, the service counts as down, and
# each further call gets one attempt until one succeeds.
FAILURES_UNTIL_DOWN = 40


@dataclass(frozen=True)
class Quota:
    name: tuple[str, ...]  # whatever the service counts separately: call, project, location
    calls: int
    seconds: float = 60


class Caller:
    def __init__(
        self, service: str, tally: Tally, retry_wait: float, renew: Callable[[], None]
    ) -> None:
        self.service = service
        self.has_answered = False
        self._tally = tally
        self._renew = renew
        self._backoff = wait_exponential(retry_wait, LONGEST_WAIT) + wait_random(0, retry_wait)
        self._failures_in_a_row = 0

    def call[T](
        self,
        what: str,
        send: Callable[[], T],
        *,
        quota: Quota | None = None,
        before_resending: Callable[[], None] | None = None,
    ) -> T:
        try:  # apart from the others, since setting up retries costs a tenth of a quick call
            return self._attempt(what, send, quota)
        except TransientError as error:
            first_failure = error
        try:
            for attempt in self.retrying(TransientError):
                with attempt:
                    if attempt.retry_state.attempt_number == 1:
                        raise first_failure
                    if before_resending:
                        before_resending()
                    result = self._attempt(what, send, quota)
        except TransientError:
            self._failures_in_a_row += 1
            raise
        return result

    def retrying(self, kind: type[Exception]) -> Retrying:
        return Retrying(
            sleep=pause,
            retry=retry_if_exception_type(kind),
            wait=self._wait,
            stop=self._stop,
            reraise=True,
        )

    def _attempt[T](self, what: str, send: Callable[[], T], quota: Quota | None) -> T:
        try:
            return self._send(what, send, quota)
        except UnauthenticatedError:
            self._renew()
            return self._send(what, send, quota)

    def _send[T](self, what: str, send: Callable[[], T], quota: Quota | None) -> T:
        if quota:
            with _FINDING_LIMITER:  # or threads that start together would each make their own
                limiter = _limiter(quota)
            while not limiter.try_acquire(timeout=0.5):
                pause(0.01)
        self._tally.call(self.service)
        log.debug("%s: %s", self.service, what)
        try:
            result = send()
        except ServiceError as error:
            if not isinstance(error, NotFoundError):  # which answers many a question
                self._tally.count("errors")
            log.debug("%s: %s failed: %s", self.service, what, error)
            raise
        self.has_answered, self._failures_in_a_row = True, 0
        return result

    def _wait(self, state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        asked = error.retry_after if isinstance(error, QuotaError) else 0
        return max(self._backoff(state), min(asked, LONGEST_WAIT))

    def _stop(self, state: RetryCallState) -> bool:
        error = state.outcome and state.outcome.exception()
        attempts = QUOTA_ATTEMPTS if isinstance(error, QuotaError) else ATTEMPTS
        return state.attempt_number >= attempts or self._failures_in_a_row >= FAILURES_UNTIL_DOWN


_FINDING_LIMITER = threading.Lock()


@cache
def _limiter(quota: Quota) -> Limiter:
    from pyrate_limiter import Limiter, Rate  # slow to import, and only Google has quotas

    # A little longer than the service's window, since calls reach it after uneven delays.
    return Limiter(Rate(quota.calls, int(quota.seconds * 1030) + 100))


def poll_until[T](
    look: Callable[[], T],
    has_ended: Callable[[T], bool],
    what: str,
    first_wait: float,
    timeout: float,
) -> T:
    """Follows something that a service does in the background."""
    try:
        return Retrying(
            sleep=pause,
            retry=retry_if_not_result(has_ended),
            wait=wait_exponential(first_wait, max=10, exp_base=1.5),
            stop=stop_after_delay(timeout),
        )(look)
    except RetryError:
        raise TransientError(f"{what} has not ended after {timeout:,.0f} seconds.") from None
