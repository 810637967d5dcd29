"""The settings that every connection to an HTTP service shares."""

import ssl
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from catalog_sync.config.document import KeyPath
from catalog_sync.config.schema import Connection
from catalog_sync.config.settings import HttpUrl, LocalPath, is_remote_http


def validate_ca_bundle(path: Path) -> Path:
    """Returns `path`, or raises ValueError unless it is a PEM file that holds a certificate."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cafile=path)
    except ssl.SSLError:
        raise ValueError(
            f"{path} is not a PEM file of certificates. Export the certificate authority's "
            "certificate as PEM, which starts with -----BEGIN CERTIFICATE-----"
        ) from None
    except OSError as error:
        raise ValueError(
            f"cannot read {path.absolute()}: {error.strerror}. Check the path"
        ) from None
    return path


class HttpConnection(Connection):
    """A connection that sends credentials over plain HTTP only to loopback, or with consent.

    A subclass redeclares `url` with its own description, and passes `ca_bundle` to every `Http`
    client that it builds, including the one for its token endpoint.
    """

    url: HttpUrl | None = None
    allow_http: bool = Field(
        False, description="Send credentials over plain HTTP to a host other than loopback."
    )
    ca_bundle: Annotated[LocalPath, AfterValidator(validate_ca_bundle)] | None = Field(
        None, description="A PEM file of certificate authorities to trust besides the public ones."
    )

    def get_credential_urls(self) -> dict[KeyPath, str | None]:
        """Returns each configured URL that receives a credential, by the path of its key."""
        return {("url",): self.url}

    @model_validator(mode="after")
    def _reject_unencrypted_credentials(self) -> Self:
        for keys, url in self.get_credential_urls().items():
            if url and is_remote_http(url) and not self.allow_http:
                cause = ValueError(
                    f"{url} would receive the credentials unencrypted. Use https://, or add "
                    "`allow_http: true` to the connection if you trust the network"
                )
                # Unlike a ValueError, a ValidationError can point at the URL's own line.
                raise ValidationError.from_exception_data(
                    type(self).__name__,
                    [{"type": "value_error", "loc": keys, "input": url, "ctx": {"error": cause}}],
                )
        return self
