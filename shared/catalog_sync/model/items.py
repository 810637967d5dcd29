"""What a source yields: a record in an envelope that tells the engine where it stands."""

from enum import Enum, auto
from functools import lru_cache
from hashlib import blake2b

from msgspec import Struct

from catalog_sync.model.annotations import GLOSSARY, Annotations, Concept
from catalog_sync.model.inventory import Thing
from catalog_sync.model.names import Name, join, within
from catalog_sync.model.products import Product, ProductTable

Record = Thing | Annotations | Concept | Product | ProductTable

# Every object key lies in one of these half-open ranges.
CONTAINER_KEYS = ("c", "d")
OBJECT_KEYS = ("o", "p")


class Absence(Enum):
    """What it means that a source's whole listing lacks an object."""

    GONE = auto()
    DOUBTFUL = auto()  # the listing lags, so the object is read directly
    HIDDEN = auto()  # we may only have lost the right to see it, so it is out of scope


class Ref(Struct, frozen=True, omit_defaults=True):
    """Where an object stands. The ledger keeps it, so it is still known once the object is gone."""

    name: Name  # its identity within the job
    path: Name  # what filter rules see
    scope: Name  # what is read completely or not at all; begins with the area
    area: Name  # what the guard counts over
    container: bool = False  # shared by shards, so written before them
    holds_nothing: bool = False  # a container, such as a term, that is only shared

    @property
    def is_object(self) -> bool:
        """The guard counts it, and an event may remove it."""
        return self.holds_nothing or not self.container

    @property
    def key(self) -> str:
        """Orders snapshots, the ledger and leases alike, and keeps siblings together."""
        return (CONTAINER_KEYS[0] if self.container else OBJECT_KEYS[0]) + _position(self.name)


class Item(Struct, omit_defaults=True):
    """Without a record it is a stub: known to exist, but not read."""

    ref: Ref
    parent: Name | None = None  # a container
    address: str = ""  # where the source finds it again
    version: str = ""  # while this stays the same, the record need not be read again
    read_at: float = 0
    record: Record | None = None
    whole: bool = True  # false if its columns could not be read, so that none is removed
    missed: bool = False  # listed, but not found when it was last fetched
    listed: bool = True  # false if it is only remembered, because its scope was not read
    # Earlier spellings of its name, whose resources it takes over. They may contain a secret, so
    # the engine clears the list before it stores the item.
    previous_names: list[Name] = []


def concept_ref(source_id: str, *, is_category: bool) -> Ref:
    name = (*GLOSSARY, "category" if is_category else "term", source_id)
    return Ref(name, (), GLOSSARY, GLOSSARY, container=True, holds_nothing=not is_category)


def concept_item(concept: Concept, address: str) -> Item:
    parent = concept_ref(concept.above[-1], is_category=True).name if concept.above else None
    ref = concept_ref(concept.id, is_category=concept.is_category)
    return Item(ref, parent, address, record=concept)


def product_ref(product: str) -> Ref:
    return Ref((product,), (product,), (product,), (product,), container=True)


def table_ref(product: str, table: Name) -> Ref:
    """A table's place in a product."""
    return Ref((product, *table), (product, table[-1]), (product,), (product,))


class Coverage(Struct):
    """What a crawl saw whole, as prefixes of scopes. Only there does absent mean gone."""

    read: list[Name] = []
    failed: list[Name] = []

    def includes(self, ref: Ref) -> bool:
        return any(within(ref.scope, prefix) for prefix in self.read)

    def failed_for(self, scope: Name) -> bool:
        return any(within(scope, prefix) or within(prefix, scope) for prefix in self.failed)


@lru_cache(maxsize=4096)  # each stage of a stream asks again
def _position(name: Name) -> str:
    return _digest(name[:-1], 5) + _digest(name, 12)


def _digest(name: Name, size: int) -> str:
    return blake2b(join(name).encode(), digest_size=size).hexdigest()
