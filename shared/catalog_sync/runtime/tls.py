"""Trusts private certificate authorities, and explains TLS failures that no retry can fix."""

import ssl
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from requests.adapters import HTTPAdapter

from catalog_sync.errors import TlsError

# OpenSSL's X509_V_ERR_* codes.
_UNKNOWN_ISSUER_CODES = (2, 18, 19, 20, 21)
_VALIDITY_PERIOD_CODES = (9, 10)
_HOST_MISMATCH_CODES = (62, 64)


class CaBundleAdapter(HTTPAdapter):
    """Trusts the certificates in `ca_bundle` in addition to those that requests trusts.

    Passing the file as `verify` would replace the public authorities, but one connection can need
    both: Snowflake has a public certificate, and its OAuth provider may have a private one.
    """

    def __init__(self, ca_bundle: Path, pool_maxsize: int) -> None:
        super().__init__(pool_maxsize=pool_maxsize)
        # Comments between the certificates may be in any encoding, and ssl accepts only ASCII.
        self._certificates = ca_bundle.read_text("ascii", errors="ignore")

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool_options = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool_options, "ca_cert_data": self._certificates}


def find_tls_error(error: BaseException, url: str, ca_bundle: Path | None) -> TlsError | None:
    """Returns the permanent TLS failure that caused `error`, or None if a retry may succeed."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        wrapped = (argument for argument in cause.args if isinstance(argument, BaseException))
        cause = cause.__cause__ or next(wrapped, cause.__context__)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return TlsError(
            f"The TLS certificate of {url} was rejected: {cause.verify_message.rstrip('.')}. "
            f"{_suggest_fix(cause.verify_code, url, ca_bundle)}"
        )
    if cause and getattr(cause, "reason", None) == "WRONG_VERSION_NUMBER":
        return TlsError(
            f"{url} did not answer with TLS. If the server uses plain HTTP, start the "
            "connection's url with http://. Otherwise check the port."
        )
    return None


def _suggest_fix(verify_code: int, url: str, ca_bundle: Path | None) -> str:
    if verify_code in _VALIDITY_PERIOD_CODES:
        return "Renew the certificate, or correct this machine's clock."
    if verify_code in _HOST_MISMATCH_CODES:
        return "Put a host name that the certificate lists in the connection's url."
    if verify_code not in _UNKNOWN_ISSUER_CODES:
        return "Have the certificate, or that of its authority, reissued without this defect."
    if ca_bundle:
        return f"Add the certificates of its issuers to the connection's `ca_bundle`, {ca_bundle}."
    is_google = str(urlsplit(url).hostname).endswith(".googleapis.com")
    setting = "the variable REQUESTS_CA_BUNDLE" if is_google else "the connection's `ca_bundle`"
    return (
        f"If a private certificate authority issued it, set {setting} to a PEM file with that "
        "authority's certificate."
    )
