"""Short-lived credentials, fetched on first use and shared by threads."""

import threading
import time
from base64 import b64encode
from collections.abc import Callable
from urllib.parse import quote_plus

from msgspec import Struct

from catalog_sync.errors import ServiceError, TlsError, TransientError
from catalog_sync.runtime.services import Secrets


class Grant(Struct):
    access_token: str
    expires_in: float = 3600


class Token:
    def __init__(self, fetch: Callable[[], Grant], secrets: Secrets, settings: str) -> None:
        """`settings` names what to check if signing in is refused."""
        self._fetch = fetch
        self._secrets = secrets
        self._settings = settings
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0
        self._sent = threading.local()

    def headers(self) -> dict[str, str]:
        with self._lock:
            if time.monotonic() >= self._renew_at:
                grant = self._sign_in()
                self._token = grant.access_token
                self._renew_at = time.monotonic() + grant.expires_in * 0.9
            self._sent.token = self._token
            return {"Authorization": f"Bearer {self._token}"}

    def renew(self) -> None:
        with self._lock:
            # Threads that met the same expired token share one new one.
            if getattr(self._sent, "token", "") == self._token:
                self._secrets.forget()
                self._renew_at = 0

    def _sign_in(self) -> Grant:
        try:
            return self._fetch()
        except ServiceError as error:
            # A plain ServiceError: it has been retried, and it is no fault of the caller's batch.
            was_refused = not isinstance(error, TransientError | TlsError)
            fix = f". Check {self._settings}." if was_refused else ""
            cause = str(error).rstrip(".") if fix else str(error)
            raise ServiceError(f"Signing in failed: {cause}{fix}") from None


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"}


def client_basic(client_id: str, secret: str) -> dict[str, str]:
    """OAuth has both parts URL-encoded first."""
    return basic(quote_plus(client_id), quote_plus(secret))
