"""Credentials, channels and errors for Google's client libraries."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import google.auth
import grpc
from google.api_core.exceptions import GoogleAPICallError
from google.auth.credentials import AnonymousCredentials, Credentials
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError, TransportError
from google.auth.transport.requests import Request
from requests import RequestException

from catalog_sync.errors import ConfigError, ServiceError, TransientError, error_for_status

ANONYMOUS = "anonymous"
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_NO_SIZE_CAP = [("grpc.max_send_message_length", -1), ("grpc.max_receive_message_length", -1)]


class Identity:
    """Application default credentials, or none for a stand-in."""

    def __init__(self, kind: str) -> None:
        self._lock = threading.Lock()
        self.credentials: Credentials = AnonymousCredentials()
        self.project: str | None = None
        if kind != ANONYMOUS:
            try:
                self.credentials, self.project = google.auth.default(scopes=_SCOPES)
            except DefaultCredentialsError:
                raise ConfigError(
                    "No Google credentials were found. Run `gcloud auth application-default "
                    "login`, or set GOOGLE_APPLICATION_CREDENTIALS to a credentials file."
                ) from None

    def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        with self._lock, google_errors("signing in to Google"):
            self.credentials.before_request(Request(), "GET", "", headers)
        return headers

    def renew(self) -> None:
        if not isinstance(self.credentials, AnonymousCredentials):
            with self._lock, google_errors("signing in to Google"):
                self.credentials.refresh(Request())


@cache
def identity(kind: str) -> Identity:
    return Identity(kind)


def grpc_client[C](kind: type[C], address: str | None, signed_in: Identity) -> C:
    client: C = _grpc_client(kind, address, signed_in)  # type: ignore[arg-type]
    return client


@cache
def _grpc_client(kind: Any, address: str | None, signed_in: Identity) -> Any:
    url = urlsplit(address or "")
    if url.scheme == "http":  # the settings allow this for loopback addresses only
        channel = grpc.insecure_channel(url.netloc, _NO_SIZE_CAP)
        return kind(transport=kind.get_transport_class("grpc")(channel=channel))
    options = {"api_endpoint": url.netloc} if address else None
    return kind(credentials=signed_in.credentials, client_options=options)


@contextmanager
def google_errors(call: str) -> Iterator[None]:
    try:
        yield
    except GoogleAPICallError as error:
        code = error.grpc_status_code
        status = 503 if code is grpc.StatusCode.ABORTED else int(error.code or 500)
        answer = code.name if code else status
        raise error_for_status(status, f"{call} answered {answer}: {error.message}") from None
    except (TransportError, RequestException) as error:
        raise TransientError(f"{call} got no answer: {error}") from None
    except GoogleAuthError as error:
        raise ServiceError(f"{call} failed: {error}. Check the Google credentials.") from None
