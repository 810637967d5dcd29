"""Credentials by reference to Secret Manager."""

import threading
import time

import google_crc32c
from google.api_core.exceptions import FailedPrecondition, NotFound
from google.cloud.secretmanager_v1 import SecretManagerServiceClient
from pydantic import SecretStr

from catalog_sync.errors import ConfigError, TransientError
from catalog_sync.runtime.cloud.platform import CALL_SECONDS, Platform
from catalog_sync.runtime.services import SECRET_REFERENCE

CACHE_SECONDS = 600


class SecretManager:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._lock = threading.Lock()
        self._cache: dict[str, tuple[float, str]] = {}

    def read(self, setting: SecretStr) -> str:
        written = setting.get_secret_value()
        if not written.startswith(SECRET_REFERENCE):
            return written
        name = written.removeprefix(SECRET_REFERENCE)
        if "/" not in name:
            name = f"projects/{self._platform.settings.project}/secrets/{name}"
        if "/versions/" not in name:
            name += "/versions/latest"
        with self._lock:
            if name not in self._cache or self._cache[name][0] < time.monotonic():
                secret = self._platform.call(f"secrets access {name}", lambda: self._access(name))
                self._cache[name] = time.monotonic() + CACHE_SECONDS, secret
            return self._cache[name][1]

    def forget(self) -> None:
        with self._lock:
            self._cache.clear()

    def _access(self, name: str) -> str:
        client = self._platform.client(SecretManagerServiceClient, "secrets")
        try:
            payload = client.access_secret_version(
                name=name, retry=None, timeout=CALL_SECONDS
            ).payload
        except NotFound, FailedPrecondition:
            raise ConfigError(
                f"The secret {name} has no value. Add one: gcloud secrets versions add "
                f"{name.split('/')[3]} --data-file=-"
            ) from None
        if google_crc32c.value(payload.data) != payload.data_crc32c:
            raise TransientError(f"The secret {name} arrived damaged.")
        # `echo` and editors add a line end, and Windows a byte order mark.
        return payload.data.decode("utf-8-sig", "replace").rstrip("\r\n")
