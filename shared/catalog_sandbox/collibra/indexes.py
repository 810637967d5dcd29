"""The collections behind the store."""

from bisect import bisect_left
from collections.abc import Iterator

from catalog_sandbox.collibra.errors import ApiError, not_found
from catalog_sandbox.collibra.model import Asset, Named, PublicType


class Registry[N: Named]:
    """The few resources of one kind."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.by_id: dict[str, N] = {}

    def __iter__(self) -> Iterator[N]:
        return iter(self.by_id.values())

    def add(self, item: N) -> N:
        if item.id in self.by_id:
            raise ApiError("idAlreadyExists", f"The {self.kind} id {item.id} is already in use.")
        self.by_id[item.id] = item
        return item

    def add_uniquely_named(self, item: N) -> N:
        if self.find_named(item.name):
            raise ApiError("nameAlreadyExists", f"{self.kind} '{item.name}' already exists.")
        return self.add(item)

    def get(self, item_id: str) -> N:
        item = self.by_id.get(item_id) or self.by_id.get(item_id.lower())
        if item is None:
            raise not_found(self.kind, item_id)
        return item

    def find_named(self, name: str) -> N | None:
        return next((item for item in self if item.name == name), None)

    def named(self, name: str) -> N:
        item = self.find_named(name)
        if item is None:
            raise not_found(self.kind, name)
        return item

    def with_public_id(self, public_id: str) -> N:
        for item in self:
            if isinstance(item, PublicType) and item.public_id == public_id:
                return item
        raise not_found(self.kind, public_id)


class AssetSet:
    """Assets that can be walked in order of id. Sorting waits until someone walks."""

    __slots__ = ("_ids", "_is_sorted", "by_id")

    def __init__(self) -> None:
        self.by_id: dict[str, Asset] = {}
        self._ids: list[str] | None = None
        self._is_sorted = False

    def __len__(self) -> int:
        return len(self.by_id)

    def __iter__(self) -> Iterator[Asset]:
        return iter(self.by_id.values())

    def add(self, asset: Asset) -> None:
        self.by_id[asset.id] = asset
        self._is_sorted = False
        if self._ids is not None:
            self._ids.append(asset.id)

    def remove(self, asset: Asset) -> None:
        del self.by_id[asset.id]
        self._ids = None
        self._is_sorted = False

    def ascending(self, first_id: str = "") -> Iterator[Asset]:
        if self._ids is None:
            self._ids = list(self.by_id)
        ids = self._ids
        if not self._is_sorted:
            ids.sort()
            self._is_sorted = True
        return (self.by_id[ids[place]] for place in range(bisect_left(ids, first_id), len(ids)))
