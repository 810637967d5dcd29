"""JSON over HTTP, with typed replies and errors."""

from collections.abc import Callable, Container
from functools import cache
from http.cookiejar import DefaultCookiePolicy
from pathlib import Path
from typing import Any

import msgspec
import requests
from requests.adapters import HTTPAdapter

from catalog_sync.errors import CallTimeoutError, ServiceError, TransientError, error_for_status
from catalog_sync.runtime.calls import Caller, Quota
from catalog_sync.runtime.tls import CaBundleAdapter, find_tls_error

CONNECT_SECONDS = 10
POOL_SIZE = 64
MAX_REPLY_BYTES = 128 << 20  # once decompressed
_MESSAGE_KEYS = (
    "userMessage",
    "titleMessage",
    "message",
    "errorCode",
    "error",
    "errorMessage",
    "detail",
    "title",
)


class Http:
    def __init__(
        self,
        url: str,
        caller: Caller,
        timeout: float,
        headers: Callable[[], dict[str, str]],
        ca_bundle: Path | None = None,
    ) -> None:
        self.caller = caller
        self._url = url
        self._timeout = timeout
        self._headers = headers
        self._ca_bundle = ca_bundle

    def get[T](self, path: str, reply: type[T], **query: Any) -> T:
        return self.request("GET", path, reply, params=query)

    def request[T](
        self,
        method: str,
        path: str,
        reply: type[T],
        *,
        check: Callable[[T], None] | None = None,
        quota: Quota | None = None,
        before_resending: Callable[[], None] | None = None,
        **arguments: Any,
    ) -> T:
        """`check` may raise TransientError for a reply that is well formed but not whole.

        Error statuses in `also_read` are decoded like any other reply.
        """

        def send() -> T:
            result = self._send(method, path, reply, **arguments)
            if check:
                check(result)
            return result

        return self.caller.call(
            f"{method} {path}", send, quota=quota, before_resending=before_resending
        )

    def _send[T](
        self,
        method: str,
        path: str,
        reply: type[T],
        also_read: Container[int] = (),
        **arguments: Any,
    ) -> T:
        call = f"{self.caller.service} {method} {path}"
        try:
            response = _session(self._ca_bundle).request(
                method,
                self._url + path,
                auth=self._sign,
                timeout=(CONNECT_SECONDS, self._timeout),
                allow_redirects=False,
                stream=True,
                **arguments,
            )
            content = _body(response, call)
        except requests.RequestException as error:
            if tls_error := find_tls_error(error, self._url, self._ca_bundle):
                raise tls_error from None
            # The library's own text can quote a header, and so a credential.
            is_timeout = isinstance(error, requests.ReadTimeout)
            raise (CallTimeoutError if is_timeout else TransientError)(
                f"{call} got no answer from {self._url} ({type(error).__name__}). "
                "Check the address and the network."
            ) from None
        if 300 <= response.status_code < 400:
            raise ServiceError(
                f"{call} was redirected, and credentials follow no redirect. "
                "Put the service's own address in the connection."
            )
        if not response.ok and response.status_code not in also_read:
            retry_after = response.headers.get("Retry-After", "")
            throttled = response.status_code == 403 and b"rateLimitExceeded" in content
            raise error_for_status(
                429 if throttled else response.status_code,  # Google's older APIs say it with a 403
                f"{call} answered {response.status_code}: {_error_text(content, response.reason)}",
                float(retry_after) if retry_after.isdecimal() else 0,
            )
        try:
            return msgspec.json.decode(content or b"null", type=reply)
        except (msgspec.DecodeError, RecursionError) as error:
            raise TransientError(f"{call} gave a cut-off or unexpected reply: {error}") from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # Passed as `auth`, since requests would otherwise replace the header from ~/.netrc.
        request.headers.update(self._headers())
        return request


@cache
def _session(ca_bundle: Path | None) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = "catalog-sync"
    # A session cookie would outrank the credentials of the next connection to the same host.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=POOL_SIZE))
    if ca_bundle:
        session.mount("https://", CaBundleAdapter(ca_bundle, POOL_SIZE))
    return session


def _body(response: requests.Response, call: str) -> bytearray:
    content = bytearray()
    with response:
        for part in response.iter_content(1 << 20):
            content += part
            if len(content) > MAX_REPLY_BYTES:
                raise ServiceError(
                    f"{call} gave a reply of over {MAX_REPLY_BYTES >> 20} MB, which is not read. "
                    "Check the address, or lower the job's `shard_size`."
                )
    return content


def _error_text(content: bytearray, reason: str) -> str:
    try:
        body = msgspec.json.decode(content)
    except msgspec.DecodeError, RecursionError:
        return reason
    while isinstance(body, dict):
        body = next((body[key] for key in _MESSAGE_KEYS if body.get(key)), reason)
    return str(body)[:500]
