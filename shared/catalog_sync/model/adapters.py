"""What the engine asks of a source and of a target. Adapters only read, normalise and write."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

from catalog_sync.model.inventory import Column
from catalog_sync.model.items import Coverage, Item, Ref
from catalog_sync.model.names import Name
from catalog_sync.model.resources import Change, Entry, Key, Live, Policy, Resource, Retirement


@dataclass
class Listing:
    """One pass over a source. The source may add items in any order, from any thread."""

    add: Callable[[Item], None]
    now: float
    known_areas: Sequence[Name]  # where the ledger has something
    memo: dict[str, float]  # the source's own notes, handed from one crawl to the next
    coverage: Coverage = field(default_factory=Coverage)
    known_names: Iterable[Name] = ()  # those in the ledger; iterating reads all of it, once
    # Replacements for the known names that may contain a secret, by the key of the earlier Ref.
    redacted_names: dict[str, Name] = field(default_factory=dict)


class Source(Protocol):
    reread_after: float = 0  # seconds for which an unchanged version is believed

    def crawl(self, listing: Listing) -> None:
        """Adds every item, as a stub where its record would cost a call, and notes the coverage."""

    def fetch(self, stub: Item) -> Item:
        """The item with its record. Raises NotFoundError if it is gone.

        An item that exists, but that the source's settings do not select, has `listed=False`.
        """
        return stub

    def refresh(self, item: Item) -> Item:
        """Renews what can change in a record while its version stays the same."""
        return item

    def exists(self, item: Item) -> bool:
        """Asks directly about an item that the listing lacked."""
        return False

    def mirror(self) -> Target | None:
        """Keeps a record in the source of where the target put each item."""
        return None


class Reading(NamedTuple):
    address: str
    ref: Ref
    item: Item | None  # None if it is gone
    shared: Sequence[Item] = ()  # the containers that it needs, which may be stubs


@runtime_checkable
class EventSource(Protocol):
    """A source whose objects can be synced a few at a time."""

    addresses_at_once: int = 1

    def read(self, addresses: Sequence[str]) -> list[Reading]:
        """Leaves out those that are none of the job's business."""

    def expand(self, address: str) -> list[str] | None:
        """The objects, if the address stands for many, such as all that have a tag."""
        return None


class Changes(NamedTuple):
    scopes: list[list[str]]  # addresses
    cursor: str
    more: bool = False  # ask again at once
    has_gap: bool = False  # changes were lost, so everything in the ledger is read again too


@runtime_checkable
class ChangeLog(Protocol):
    """A source that can be asked what changed."""

    waits: bool = False  # a call waits a moment for changes, so it can be polled without a pause

    def cursor_now(self) -> str: ...

    def changes(self, cursor: str) -> Changes: ...


class Catalog(Protocol):
    """Tells a source what it does not know of one platform's tables."""

    def columns(self, table: Name) -> list[Column] | None:
        """None if it does not have the table."""


class Target(Protocol):
    """Building one checks the job's settings against the service, and writes nothing."""

    identity: str  # jobs with the same identity take turns writing
    policies: Mapping[str, Policy]  # by the part of a field's name before any colon
    retirement: Retirement | None = None
    costly: bool = False  # to read, so an event that wants what the ledger has is skipped
    # If set, a full run that finds none of its objects in the target reports this fix as a problem.
    visibility_fix: str = ""
    # Whether the engine follows renames. Each resource key must then start with the item's name.
    keeps_values_on_rename: bool = False

    def foundations(self) -> list[Resource]:
        """What the job needs whatever the source holds. Made first, and never removed."""
        return []

    def find_redundant_names(self, items: Sequence[Item]) -> Set[Name]:
        """Returns the names of the items for which the job must have no resource of its own.

        It is called before `map` for each batch. What the job has for such an item is removed.
        """
        return frozenset()

    def plan_redactions(
        self, entries: Mapping[Key, Entry], previous_keys: Mapping[Key, Key]
    ) -> tuple[list[Change], dict[Key, Live]]:
        """Returns a rename, and the live side, for each resource found under its previous key.

        Both arguments are by new key. Nothing in a returned change may contain a previous key.
        """
        return [], {}

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        """The resources that stand for an item, its own first, in the form that `read` gives."""

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        """The live side of `wanted` and of the `known` keys (each with its id, if borrowed).

        Raises unless the answer is complete. May fit what is wanted to what it finds.
        """

    def also_read(self, fields: Set[str]) -> None:
        """Has `read` give fields that the job's settings no longer name."""
        return

    def host_of(self, live: Live) -> str:
        """The id of the object that a HOST is, or is part of."""
        return live.id

    def portions(self, changes: Sequence[Change]) -> Iterable[Sequence[Change]]:
        """Where writing is slow: parts of a few minutes, between which a worker may hand on."""
        return [changes]

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        """Writes in order, calling `check_lease` before each request.

        Returns the refused keys with the reasons; after any, the engine reads again to learn what
        landed. Raises RefusedError if the batch was refused and no item was named.
        """

    def calls_for(self, changes: Sequence[Change]) -> int:
        """About how many calls writing these takes."""
        return len(changes)

    def pace(self, changes: Sequence[Change]) -> float:
        """The seconds that quotas make these writes take."""
        return 0

    def script(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> list[str]:
        """The statements that `write` would send, for a target that is written in a language."""
        return []

    def assume(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> None:
        """In a plan: has later reads go on as if these were written, where that matters."""
        return

    def keep(
        self, deletions: Sequence[Change], live: Mapping[Key, Live], deleted: Set[str]
    ) -> dict[Key, str]:
        """Those that must not be deleted because they hold someone else's work, with why.

        The ids in `deleted` count as gone.
        """
        return {}

    def can_recreate(self, key: Key) -> bool:
        """Whether creating a deleted resource from its fields brings back all that it was."""
        return False

    def drain(self) -> None:
        """Waits until no write that we sent is still under way."""
        return

    def marked(self, containers: Iterable[Item]) -> Iterator[tuple[Ref, Key, Key | None]]:
        """Every resource with our mark: its object, key and parent. Rebuilds a lost ledger.

        The source's containers say where to look, if the job's settings do not.
        """
        return iter(())

    def has_unlisted_marks(self) -> bool:
        """Whether hosts may hold CLAIMED fields, which only reading each of them can find."""
        return False

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        """A field and its value in words for people, with names in place of ids."""
