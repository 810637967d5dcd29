"""The four ways to sign in to the SQL API."""

import base64
import hashlib
import time
from collections.abc import Callable
from functools import partial
from urllib.parse import urlsplit

from pydantic import SecretStr

from catalog_sync.errors import ConfigError
from catalog_sync.runtime.http import Http
from catalog_sync.runtime.services import Services
from catalog_sync.runtime.tokens import Grant, Token, client_basic
from catalog_sync.systems.snowflake.settings import OAuth, SnowflakeConnection

SERVICE = "snowflake"
JWT_SECONDS = 3000  # Snowflake honours an hour at most


def sign_in(connection: SnowflakeConnection, services: Services) -> tuple[str, Token]:
    """The token's type, as Snowflake names it, and the token."""
    fetch: Callable[[], Grant]
    if connection.private_key:
        kind, fetch, setting = "KEYPAIR_JWT", partial(_jwt, connection, services), "private_key"
    elif oauth := connection.oauth:
        kind, fetch, setting = "OAUTH", partial(_oauth, connection, oauth, services), "oauth"
    elif token := connection.token:
        kind, fetch, setting = (
            "PROGRAMMATIC_ACCESS_TOKEN",
            partial(_given, token, services),
            "token",
        )
    else:
        kind, fetch, setting = "WORKLOAD_IDENTITY_FEDERATION", _workload, "the Google credentials"
    return kind, Token(fetch, services.secrets, setting)


def _given(setting: SecretStr, services: Services) -> Grant:
    """The HTTP library would quote a token that cannot be a header in its error."""
    token = services.secrets.read(setting).strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError("The Snowflake connection's token has a line break or the like in it.")
    return Grant(token)


def _jwt(connection: SnowflakeConnection, services: Services) -> Grant:
    import jwt  # with cryptography, which the other ways do not need
    from cryptography.hazmat.primitives import serialization as keys
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    assert connection.private_key
    pem = services.secrets.read(connection.private_key).replace("\\n", "\n")
    passphrase = (
        services.secrets.read(connection.passphrase).encode() if connection.passphrase else None
    )
    try:
        key = keys.load_pem_private_key(pem.encode(), passphrase)
    except ValueError, TypeError:
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise ConfigError(
            "The Snowflake connection's private_key cannot be opened. Give the whole text of an "
            "RSA key in PEM, and `passphrase` exactly if it is encrypted."
        )
    public = key.public_key().public_bytes(
        keys.Encoding.DER, keys.PublicFormat.SubjectPublicKeyInfo
    )
    fingerprint = base64.b64encode(hashlib.sha256(public).digest()).decode()
    subject, now = f"{connection.account_name}.{str(connection.user).upper()}", int(time.time())
    claims = {
        "iss": f"{subject}.SHA256:{fingerprint}",
        "sub": subject,
        "iat": now,
        "exp": now + JWT_SECONDS,
    }
    return Grant(jwt.encode(claims, jwt.Key.load(key, "RS256")), JWT_SECONDS)


def _oauth(connection: SnowflakeConnection, oauth: OAuth, services: Services) -> Grant:
    read = services.secrets.read
    form = {"grant_type": "client_credentials", "scope": oauth.scope}
    if oauth.refresh_token:
        form |= {"grant_type": "refresh_token", "refresh_token": read(oauth.refresh_token).strip()}
    url = urlsplit(oauth.token_url or f"{connection.address}/oauth/token-request")
    http = Http(
        f"{url.scheme}://{url.netloc}",
        services.caller(SERVICE, connection.retry_wait, services.secrets.forget),
        connection.timeout,
        lambda: client_basic(oauth.client_id, read(oauth.client_secret)),
        connection.ca_bundle,
    )
    return http.request("POST", url.path, Grant, data=form)


def _workload() -> Grant:
    from google.auth.transport.requests import Request
    from google.oauth2.id_token import fetch_id_token

    from catalog_sync.runtime.google import google_errors

    with google_errors("fetching Google's ID token"):
        # The metadata server may hand out a token that has only minutes left.
        return Grant(f"WIF.GCP.{fetch_id_token(Request(), 'snowflakecomputing.com')}", 240)
