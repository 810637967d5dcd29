"""The context of one request: how its names resolve, what its role sees, and its warehouse."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from catalog_sandbox.snowflake.errors import (
    SqlError,
    missing,
    no_warehouse,
    share_withdrawn,
    warehouse_unavailable,
)
from catalog_sandbox.snowflake.estate import Estate, Name, Object, Tag, shown
from catalog_sandbox.snowflake.privileges import Privileges
from catalog_sandbox.snowflake.sql.nodes import Value
from catalog_sandbox.snowflake.switches import Switches

_CONTAINERS = ("Database", "Schema")


@dataclass(slots=True)
class Session:
    estate: Estate
    estate_as_loaded: Callable[[], Estate]  # for the views that lag
    switches: Switches
    namespace: Name  # the current database and schema, as far as they are set
    warehouse: str | None
    bindings: Mapping[str, Value]
    ignores_quoted_case: bool
    used_warehouse: bool = False

    @property
    def privileges(self) -> Privileges:
        return Privileges(self.switches.revoked_grants)

    def list_visible(self, within: Name = ()) -> Iterator[Object]:
        """Yields the objects at and below `within` that the role can see, with their parents."""
        can_see, objects = self.privileges.can_see, self.estate.objects
        hidden = {name for name, each in objects.items() if len(name) < 3 and not can_see(each)}
        for name, each in objects.items():
            is_within = name[: len(within)] == within
            if is_within and hidden.isdisjoint((name[:1], name[:2])) and can_see(each):
                yield each

    def use_warehouse(self) -> None:
        if self.warehouse is None:
            raise no_warehouse()
        if self.switches.warehouse_state != "available":
            raise warehouse_unavailable(self.warehouse, self.switches.warehouse_state)
        self.used_warehouse = True

    def fold(self, identifier: str) -> str:
        return identifier.upper() if self.ignores_quoted_case else identifier

    def qualify(self, name: Name, parts: int) -> Name:
        lacking = parts - len(name)
        if lacking > len(self.namespace):
            what, code = ("schema", "090106") if self.namespace else ("database", "090105")
            raise SqlError(
                f"Cannot perform operation. This session does not have a current {what}. "
                f"Call 'USE {what.upper()}', or use a qualified name.",
                code,
                "22000",
            )
        return (*self.namespace[:lacking], *map(self.fold, name))

    def find(self, name: Name) -> Object | None:
        """An object by its full name. A parent that is missing or hidden is an error."""
        self._check_parents(name)
        return self._visible(name)

    def get(self, name: Name, noun: str) -> Object:
        if (found := self.find(name)) is None:
            raise missing(noun, shown(*name))
        return found

    def find_tag(self, name: Name) -> Tag | None:
        self._check_parents(name)
        tag = self.estate.tags.get(name)
        return tag if tag and "see" not in tag.deny else None

    def get_tag(self, written: Name) -> Tag:
        name = self.qualify(written, 3)
        if (tag := self.find_tag(name)) is None:
            raise missing("Tag", shown(*name))
        return tag

    def _check_parents(self, name: Name) -> None:
        for depth in range(1, len(name)):
            if self._visible(name[:depth]) is None:
                raise missing(_CONTAINERS[depth - 1], shown(*name[:depth]))

    def _visible(self, name: Name) -> Object | None:
        found = self.estate.objects.get(name)
        if found and found.mode == "share-withdrawn":
            raise share_withdrawn()
        return found if found and self.privileges.can_see(found) else None
