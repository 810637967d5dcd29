"""Leases on ranges of keys. They expire by themselves, and a holder checks before every write."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct
from msgspec.structs import replace

from catalog_sync.errors import BusyError, LeaseLostError, SyncError
from catalog_sync.runtime.logs import every
from catalog_sync.runtime.ports import Ports
from catalog_sync.runtime.stored import Table
from catalog_sync.runtime.streams import pause

log = logging.getLogger(__name__)


class Claim(Struct, frozen=True):
    holder: str  # empty once revoked: its writes may still be under way
    first: str
    last: str
    expires: float
    process: str = ""

    def stands(self, ports: Ports) -> bool:
        died = (
            ports.presence is not None
            and bool(self.process)
            and ports.presence.has_died(self.process)
        )
        return bool(self.holder) and self.expires > ports.clock() and not died


def is_held(ports: Ports, name: str) -> bool:
    return any(claim.stands(ports) for claim in _claims(ports).get(name) or ())


def _claims(ports: Ports) -> Table[list[Claim]]:
    return Table(ports.store, "leases", "claims", list[Claim])


class Lease:
    def __init__(
        self,
        ports: Ports,
        name: str,
        holder: str,
        keys: tuple[str, str] = ("", "~"),
        lifetime: float | None = None,
    ) -> None:
        self._ports = ports
        self._table = _claims(ports)
        self._name = name
        self._holder = holder
        self._first, self._last = keys
        self._lifetime = lifetime or ports.lease_lifetime
        self._sure_until = 0.0

    def acquire(self, patience: float = 0, drain: Callable[[], None] = lambda: None) -> None:
        """`drain` waits out what an earlier holder left under way."""
        give_up, wait = time.monotonic() + patience, 0.02
        while not self._has(claims := self._update(self._claim)):
            rival = next(claim.holder for claim in claims if claim.holder and self._overlaps(claim))
            if time.monotonic() >= give_up:
                raise BusyError(f"Run {rival} is still at work. Try again when it has ended.")
            log.debug("waiting for the lease of %s", rival)
            pause(wait := min(wait * 1.5, 2))
        if revoked := [claim for claim in claims if not claim.holder and self._overlaps(claim)]:
            try:
                with self._kept_alive():
                    drain()
            except BaseException:
                self.release()
                raise
            self._update(lambda claims: [claim for claim in claims if claim not in revoked])

    def check(self) -> None:
        """Raises if the lease has passed to someone else, and otherwise keeps it alive."""
        now = self._ports.clock()
        if now < self._sure_until:
            return
        claims = self._table.get(self._name) or []
        if not self._has(claims, until=now + self._lifetime * 0.8) and not self._has(
            self._change_ours(expires=now + self._lifetime)
        ):
            raise LeaseLostError(
                "This run overran and another took its place, so it wrote nothing more."
            )
        self._trust(now)

    def _trust(self, now: float) -> None:
        """Nobody can take a fresh lease, so a burst of writes needs only one look."""
        self._sure_until = now + min(1, self._lifetime / 10)

    def release(self) -> None:
        self._sure_until = 0
        self._update(lambda claims: [claim for claim in claims if claim.holder != self._holder])

    @contextmanager
    def held(self, patience: float = 0, drain: Callable[[], None] = lambda: None) -> Iterator[None]:
        self.acquire(patience, drain)
        try:
            with self._kept_alive():
                yield
        except BaseException:
            with suppress(SyncError):
                self._change_ours(holder="", expires=0)
            raise
        self.release()

    @contextmanager
    def _kept_alive(self) -> Iterator[None]:
        def renew() -> None:
            with suppress(SyncError):  # the holder learns of it at its next check
                self.check()

        with every(self._lifetime / 4, renew):
            yield

    def _claim(self, claims: list[Claim]) -> list[Claim]:
        rivals = [claim for claim in claims if claim.holder and self._overlaps(claim)]
        if self._has(claims) or any(claim.stands(self._ports) for claim in rivals):
            return claims
        presence = self._ports.presence
        expires = self._ports.clock() + self._lifetime
        ours = Claim(
            self._holder, self._first, self._last, expires, presence.process if presence else ""
        )
        return [replace(c, holder="") if c in rivals else c for c in claims] + [ours]

    def _overlaps(self, claim: Claim) -> bool:
        return claim.first <= self._last and self._first <= claim.last

    def _has(self, claims: list[Claim], until: float = 0) -> bool:
        return any(claim.holder == self._holder and claim.expires >= until for claim in claims)

    def _change_ours(self, **changes: str | float) -> list[Claim]:
        return self._update(
            lambda claims: [
                replace(c, **changes) if c.holder == self._holder else c for c in claims
            ]
        )

    def _update(self, change: Callable[[list[Claim]], list[Claim]]) -> list[Claim]:
        return self._table.update(self._name, lambda claims: change(claims or []) or None) or []
