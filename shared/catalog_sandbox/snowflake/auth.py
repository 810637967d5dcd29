"""Checks the bearer token of a call, for each of the four ways to sign in."""

import secrets
import time
from collections.abc import Mapping

import jwt

from catalog_sandbox.snowflake import identity
from catalog_sandbox.snowflake.errors import UNKNOWN_CODE, ApiError

_MAX_JWT_SECONDS = 3600
_CLOCK_SKEW_SECONDS = 60
_FIRST_TIME_IN_MILLISECONDS = 10**11
_WORKLOAD_PREFIX = "WIF.GCP."


class Authenticator:
    def __init__(self) -> None:
        self._oauth_expiries: dict[str, float] = {}

    def issue_oauth_token(self, seconds: int) -> str:
        token = f"ver:1-hint:{secrets.token_hex(16)}"
        self._oauth_expiries[token] = time.time() + seconds
        return token

    def expire_oauth_tokens(self) -> None:
        self._oauth_expiries = dict.fromkeys(self._oauth_expiries, 0)

    def verify(self, headers: Mapping[str, str]) -> str:
        """Gives the token's type, or raises ApiError."""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme != "Bearer" or not token:
            raise ApiError("Authorization header is missing or is no Bearer token.", 401, "390101")
        token_type = headers.get("x-snowflake-authorization-token-type") or _inferred_type(token)
        match token_type:
            case "KEYPAIR_JWT":
                if not _is_users_jwt(token):
                    raise ApiError("JWT token is invalid.", 401, "390144")
            case "PROGRAMMATIC_ACCESS_TOKEN":
                if token != identity.ACCESS_TOKEN:
                    raise ApiError("Programmatic access token is invalid.", 401, "394400")
            case "OAUTH":
                if token not in self._oauth_expiries:
                    raise ApiError("Invalid OAuth access token.", 401, "390303")
                if self._oauth_expiries[token] <= time.time():
                    raise ApiError("OAuth access token expired.", 401, "390318")
            case "WORKLOAD_IDENTITY_FEDERATION":
                if not _is_workloads_token(token):
                    raise ApiError("Workload identity attestation is invalid.", 401, UNKNOWN_CODE)
            case _:
                raise ApiError(f"Unknown authorization token type {token_type}.", 400, UNKNOWN_CODE)
        return token_type


def _inferred_type(token: str) -> str:
    if token == identity.ACCESS_TOKEN:
        return "PROGRAMMATIC_ACCESS_TOKEN"
    if token.startswith("WIF."):
        return "WORKLOAD_IDENTITY_FEDERATION"
    return "KEYPAIR_JWT" if token.count(".") == 2 else "OAUTH"


def _is_users_jwt(token: str) -> bool:
    try:
        # The times are checked below, since Snowflake also takes them in milliseconds.
        claims = jwt.decode(
            token,
            identity.user_public_key(),
            ["RS256"],
            options={
                "require": ["iss", "sub", "iat", "exp"],
                "verify_iat": False,
                "verify_exp": False,
            },
        )
        issued, expires = _in_seconds(claims["iat"]), _in_seconds(claims["exp"])
    except jwt.InvalidTokenError, TypeError:
        return False
    subjects = [f"{each}.{identity.USER}" for each in (identity.ACCOUNT, identity.ACCOUNT_LOCATOR)]
    return (
        claims["sub"] in subjects
        and claims["iss"] == f"{claims['sub']}.{identity.fingerprint()}"
        and issued - _CLOCK_SKEW_SECONDS <= time.time() < min(expires, issued + _MAX_JWT_SECONDS)
    )


def _in_seconds(moment: float) -> float:
    return moment / 1000 if moment >= _FIRST_TIME_IN_MILLISECONDS else moment


def _is_workloads_token(token: str) -> bool:
    if not token.startswith(_WORKLOAD_PREFIX):
        return False
    try:
        jwt.decode(
            token.removeprefix(_WORKLOAD_PREFIX),
            identity.google_public_key(),
            ["RS256"],
            audience=identity.WORKLOAD_AUDIENCE,
            issuer=identity.GOOGLE_ISSUER,
            subject=identity.WORKLOAD_SUBJECT,
        )
    except jwt.InvalidTokenError:
        return False
    return True
