"""What the runtime lends to an adapter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from pydantic import SecretStr

from catalog_sync.errors import ConfigError
from catalog_sync.model.adapters import Catalog
from catalog_sync.model.names import Name
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.calls import Caller
from catalog_sync.runtime.registry import IdRegistry

SECRET_REFERENCE = "secretmanager://"


class Secrets(Protocol):
    def read(self, setting: SecretStr) -> str: ...

    def forget(self) -> None:
        """Makes the next read fresh, since a credential may have been rotated."""


class LiteralSecrets:
    """A setting holds the secret itself, as a rule by way of `${VARIABLE}`."""

    def read(self, setting: SecretStr) -> str:
        if (secret := setting.get_secret_value()).startswith(SECRET_REFERENCE):
            raise ConfigError(f"`{secret}` needs the config's `cloud` section. Add it.")
        return secret

    def forget(self) -> None:
        """The environment cannot change while we run."""


@dataclass(frozen=True)
class Services:
    tally: Tally
    secrets: Secrets
    ids: IdRegistry
    catalog: Callable[[str], Catalog | None]  # for a platform, if the config connects to one
    quota_share: float = 1  # of each quota, where other processes work beside this one
    # True once the worker's deadline has passed. An adapter that is polling a background job then
    # raises OutOfTimeError, having stored the job's name in `ids` for the next worker.
    should_stop: Callable[[], bool] = lambda: False
    # True in a deployed task, whose step is repeated by a later task after OutOfTimeError.
    is_resumable: Callable[[], bool] = lambda: False
    # True if the job's ledger has the object with this name, which may belong to another batch.
    is_in_ledger: Callable[[Name], bool] = lambda _: False

    def caller(self, service: str, retry_wait: float, renew: Callable[[], None]) -> Caller:
        return Caller(service, self.tally, retry_wait, renew)
