"""The keys of the `collibra:` section of a scenario."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec

from catalog_sandbox.collibra.metamodel import UNRESTRICTED_DOMAIN
from catalog_sandbox.collibra.model import Uuid
from catalog_sandbox.collibra.switches import Count
from catalog_sandbox.wire import ScenarioError


class _Strict(msgspec.Struct, forbid_unknown_fields=True):
    pass


class Owner(_Strict):
    user: str | None = None
    group: str | None = None


class Item(_Strict):
    name: str
    id: Uuid | None = None


class User(Item):
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    enabled: bool = True
    groups: list[str] = []


class AssetType(Item):
    parent: str = "Asset"


class AttributeType(Item):
    kind: str = "string"
    allowed_values: tuple[str, ...] = ()


class Community(Item):
    parent: str | None = None
    responsibilities: dict[str, list[Owner]] = {}


class Domain(Item):
    community: str = "Sandbox"
    type: str = UNRESTRICTED_DOMAIN
    responsibilities: dict[str, list[Owner]] = {}


class Assignment(_Strict):
    name: str  # of the asset type
    attributes: list[str] = []
    domains: list[str] = []
    communities: list[str] = []


class Content(_Strict, kw_only=True):
    """What an asset holds, apart from its name and place."""

    status: str | None = None
    tags: list[str] = []
    attributes: dict[str, Any] = {}
    relations: dict[str, list[str]] = {}
    responsibilities: dict[str, list[Owner]] = {}
    articulation_score: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.0
    ratings: list[Annotated[float, msgspec.Meta(ge=0, le=1)]] = []
    comments: list[str] = []
    classifications: dict[str, Literal["ACCEPTED", "REJECTED", "SUGGESTED"]] = {}


class Asset(Content, kw_only=True):
    name: str
    type: str
    id: Uuid | None = None
    display_name: str | None = None
    domain: str | None = None
    parent: str | None = None


class Generated(_Strict):
    parent: str
    tables: Count
    columns: Count = 0
    type: str = "Table"
    prefix: str = "T"
    column_prefix: str = "C"
    table: Content = msgspec.field(default_factory=Content)
    column: Content = msgspec.field(default_factory=Content)

    def assets(self) -> Iterator[Asset]:
        """Each table and then its columns, with full names as Collibra Edge gives them."""
        for table_number in range(self.tables):
            table = f"{self.prefix}{table_number}"
            table_name = f"{self.parent}>{table}"
            yield _asset(self.table, self.type, table_name, table, self.parent)
            for column_number in range(self.columns):
                column = f"{self.column_prefix}{column_number}"
                name = f"{table_name}>{column}(column)"
                yield _asset(self.column, "Column", name, column, table_name)


def _asset(content: Content, kind: str, name: str, display_name: str, parent: str) -> Asset:
    fields = msgspec.structs.asdict(content)
    fields["attributes"] = {
        key: value.replace("{name}", display_name) if isinstance(value, str) else value
        for key, value in content.attributes.items()
    }
    return Asset(name=name, type=kind, display_name=display_name, parent=parent, **fields)


class Section(_Strict):
    switches: dict[str, Any] = {}
    groups: list[Item] = []
    users: list[User] = []
    statuses: list[Item] = []
    roles: list[Item] = []
    asset_types: list[AssetType] = []
    attribute_types: list[AttributeType] = []
    communities: list[Community] = []
    domains: list[Domain] = []
    assignments: list[Assignment] = []
    assets: list[Asset] = []
    generate: list[Generated] = []


def read(content: Mapping[str, Any]) -> Section:
    try:
        return msgspec.convert(content, Section, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$", "`collibra")
        raise ScenarioError(
            f"collibra: {problem}. docs/sandbox-collibra.md lists the keys."
        ) from None
