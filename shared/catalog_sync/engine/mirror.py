"""A target, and the source's record of it, as one: so both are planned and journalled alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from catalog_sync.errors import ServiceError
from catalog_sync.model.adapters import Target
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.resources import Change, Harmless, Key, Live, Owner, Resource

_SUFFIX = ">(mapped back)>"  # no name ends so


class Mirrored(Target):
    """The mirror keys each record as the target keys its resource. Its failures are notices."""

    def __init__(self, target: Target, mirror: Target, *, adopting: bool) -> None:
        self._adopting = adopting
        self._target = target
        self._mirror = mirror
        self.identity = target.identity
        self.policies = {**target.policies, **mirror.policies}
        self.retirement = target.retirement
        self.costly = target.costly
        self.visibility_fix = target.visibility_fix

    def foundations(self) -> list[Resource]:
        return self._target.foundations()

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        return self._target.map(item, parent) + [
            replace(record, key=record.key + _SUFFIX, parent=record.key)
            for record in self._mirror.map(item, parent)
        ]

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        originals = {r.key: r for r in wanted if not r.key.endswith(_SUFFIX)}
        live = self._target.read(
            list(originals.values()), {k: v for k, v in known.items() if not k.endswith(_SUFFIX)}
        )
        records = {_own(r.key): r for r in wanted if r.key not in originals}
        keys = {*records, *(_own(key) for key in known if key.endswith(_SUFFIX))}
        disputed = {
            k for k, it in live.items() if it.owner is Owner.DISPUTED and not self._adopting
        }
        unplaced = {key for key in records if not originals[key].address or key in disputed}
        # The copies share their fields with the records, so the mirror can fill those in.
        placed = [
            replace(record, key=key, address=originals[key].address)
            for key, record in records.items()
            if key not in unplaced
        ]
        try:
            found = self._mirror.read(placed, dict.fromkeys(keys - unplaced, "")) if keys else {}
        except ServiceError as error:
            found = dict.fromkeys(keys, Live("", Owner.UNREAD, {}, _not_mapped(error)))
        found |= dict.fromkeys(unplaced, Live("", Owner.UNREAD, {}))
        return live | {key + _SUFFIX: record for key, record in found.items()}

    def host_of(self, live: Live) -> str:
        return self._target.host_of(live)

    def portions(self, changes: Sequence[Change]) -> Iterable[Sequence[Change]]:
        """Records first: the source must know a resource for ours from the moment it exists."""
        if records := [change for change in changes if change.key.endswith(_SUFFIX)]:
            yield records
        if originals := [change for change in changes if not change.key.endswith(_SUFFIX)]:
            yield from self._target.portions(originals)

    def calls_for(self, changes: Sequence[Change]) -> int:
        originals = [change for change in changes if not change.key.endswith(_SUFFIX)]
        return self._target.calls_for(originals) + (len(originals) < len(changes))

    def pace(self, changes: Sequence[Change]) -> float:
        return self._target.pace([change for change in changes if not change.key.endswith(_SUFFIX)])

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        if not changes[0].key.endswith(_SUFFIX):
            return self._target.write(changes, live, check_lease)
        try:
            self._mirror.write([replace(c, key=_own(c.key)) for c in changes], {}, check_lease)
        except ServiceError as error:
            return {change.key: _not_mapped(error) for change in changes}
        return {}

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        originals = [change for change in deletions if not change.key.endswith(_SUFFIX)]
        kept = self._target.keep(originals, live, deleted)
        return kept | {key + _SUFFIX: "" for key in kept}

    def drain(self) -> None:
        self._target.drain()

    def marked(self, containers: Iterable[Item]) -> Iterator[tuple[Ref, Key, Key | None]]:
        return self._target.marked(containers)

    def has_unlisted_marks(self) -> bool:
        return self._target.has_unlisted_marks()

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        side = self._mirror if field in self._mirror.policies else self._target
        return side.describe(field, value)


def _own(key: Key) -> Key:
    return key.removesuffix(_SUFFIX)


def _not_mapped(error: Exception) -> Harmless:
    return Harmless(f"Not mapped back, so the source may import these as new: {error}")
