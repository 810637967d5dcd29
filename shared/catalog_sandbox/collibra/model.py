"""What Collibra stores.

There can be millions of these, so they are hidden from the garbage collector, share their
stamps, and the most numerous compute their id instead of holding it.
"""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, ClassVar, Literal

import msgspec

UUID_PATTERN = r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\Z"
Uuid = Annotated[str, msgspec.Meta(pattern=UUID_PATTERN)]
Value = str | float | bool | int | tuple[str, ...]  # a date is an int: epoch milliseconds


def new_id() -> str:
    digits = os.urandom(15).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"


class Stamp(msgspec.Struct, frozen=True, gc=False):
    by: str  # a user's id
    at: int  # epoch milliseconds


class Audited(msgspec.Struct, eq=False, gc=False):
    created: Stamp
    modified: Stamp

    def __repr__(self) -> str:  # the default would follow relations through the whole store
        return f"<{self.resource_type}>"

    @property
    def resource_type(self) -> str:
        return type(self).__name__


class Entity(Audited):
    id: str


class Named(Entity):
    name: str


class Status(Named):
    description: str | None = None


class Role(Named):
    pass


class UserGroup(Named):
    pass


class User(Named):
    first_name: str | None = None
    last_name: str | None = None
    email: str | None = None
    enabled: bool = True
    groups: tuple[UserGroup, ...] = ()

    @property
    def full_name(self) -> str:
        return " ".join(filter(None, (self.first_name, self.last_name))) or self.name


class PublicType(Named):
    public_id: str


class DomainType(PublicType):
    pass


class AssetType(PublicType):
    parent: AssetType | None

    def is_a(self, other: AssetType) -> bool:
        return self is other or (self.parent is not None and self.parent.is_a(other))


class AttributeType(PublicType):
    kind: str  # String, Script, Numeric, Boolean, Date, SingleValueList or MultiValueList
    rich_text: bool = False
    allowed_values: tuple[str, ...] = ()
    is_integer: bool = False
    description: str | None = None

    @property
    def resource_type(self) -> str:
        return f"{self.kind}AttributeType"


class RelationType(PublicType):
    head: AssetType
    role: str
    corole: str
    tail: AssetType


class Community(Named):
    parent: Community | None
    description: str | None = None
    responsibilities: tuple[Responsibility, ...] = ()


class Domain(Named):
    parent: Community
    type: DomainType
    description: str | None = None
    responsibilities: tuple[Responsibility, ...] = ()


class CustomAssignment(msgspec.Struct):
    """Adds attribute types to an asset type's assignment, everywhere or only within `scope`."""

    asset_type: AssetType
    attribute_types: list[AttributeType]
    scope: list[Domain | Community]


class Asset(Named):
    number: int  # leads the ids of its attributes and relations, which so need no index
    display_name: str
    domain: Domain
    type: AssetType
    status: Status
    articulation_score: float = 0.0
    attributes: tuple[Attribute, ...] = ()
    outgoing: Sequence[Relation] = ()
    incoming: Sequence[Relation] = ()
    tags: tuple[Tag, ...] = ()
    mappings: tuple[ExternalMapping, ...] = ()
    responsibilities: tuple[Responsibility, ...] = ()
    notes: tuple[Note, ...] = ()


class Attribute(Audited):
    serial: int
    asset: Asset
    type: AttributeType
    value: Value

    @property
    def id(self) -> str:
        return f"{self.asset.number:08x}-a000-4000-8000-{self.serial:012x}"

    @property
    def resource_type(self) -> str:
        return f"{self.type.kind}Attribute"


class Relation(Audited):
    serial: int
    type: RelationType
    source: Asset
    target: Asset

    @property
    def id(self) -> str:
        return f"{self.source.number:08x}-b000-4000-8000-{self.serial:012x}"


class ExternalMapping(Audited):
    resource_type: ClassVar[str] = "BaseDataType"  # the Core API has no type for mappings
    serial: int
    system_id: str
    entity_id: str
    asset: Asset | None

    @property
    def id(self) -> str:
        return f"ffffffff-c000-4000-8000-{self.serial:012x}"


class Tag(Named):
    pass


class Responsibility(Entity):
    role: Role
    owner: User | UserGroup
    resource: Asset | Domain | Community


class Note(Entity):
    """What people attach to an asset, beside its characteristics."""

    asset: Asset


class Comment(Note):
    content: str


class Attachment(Note):
    file_name: str


class Rating(Note):
    rating: float
    review: str | None


class Classification(Named):
    pass


class ClassificationMatch(Note):
    classification: Classification
    status: str


Resource = Entity | Attribute | Relation | ExternalMapping
ActivityType = Literal["ADD", "UPDATE", "DELETE"]


class Origin(msgspec.Struct, frozen=True, gc=False):
    """The call or import job behind some activities."""

    call_id: str
    cause: str
    stamp: Stamp


class Activity(msgspec.Struct, frozen=True, gc=False):
    origin: Origin
    type: ActivityType
    subject: Resource
    field: str | None
    old: Value | Named | None
    new: Value | Named | None


def with_ancestors(resource: Asset | Domain | Community) -> Iterator[Asset | Domain | Community]:
    yield resource
    parent = resource.domain if isinstance(resource, Asset) else resource.parent
    if parent is not None:
        yield from with_ancestors(parent)
