"""What a target holds: resources, as wanted, as they are, and as we last wrote them."""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import Any

from msgspec import Struct

Key = str  # chosen by the target; people see it in plans
Fields = dict[str, str]  # an empty field is left out

MARK = "mark"  # the field that holds the owner mark, where a resource has one

_NOTHING: Mapping[str, str] = frozendict()


class Policy(Enum):
    """How a field is kept. A target gives one for each prefix of its field names."""

    OWN = auto()  # only on resources that carry our mark
    PLACEMENT = auto()  # like OWN, but a person's change stands until the wanted value changes
    FALLBACK = auto()  # like OWN, but a value that a person wrote or edited stays theirs
    SHARED = auto()  # on anyone's resource, where it is empty or ours
    MEMBER = auto()  # one member of a set; never taken over from someone else
    CLAIMED = auto()  # ours wherever it is found, since it bears our name or mark


class Owner(Enum):
    OURS = auto()  # it carries this job's mark
    YIELDING = auto()  # another job's, which hands it over to this one
    PEER = auto()  # another job's
    OUTSIDE = auto()  # someone else's, which we use where it is
    HOST = auto()  # someone else's, which we only annotate, so the guard sees each lost value
    UNREAD = auto()  # the target could not say, so everything stays as it is
    DISPUTED = auto()  # a conflict until `adopt`
    CLASH = auto()  # a different thing that holds the name we need


class Harmless(str):
    """A reason that is told as a notice, where any other is a problem."""


class Resource(Struct, gc=False):
    key: Key
    parent: Key | None
    fields: Fields
    mapped: frozenset[str] = frozenset()  # fields, or their prefixes, that the job maps, set or not
    needs: Mapping[str, Key] = _NOTHING  # fields that point at another resource
    unknown: Mapping[str, str] = _NOTHING  # fields to leave as they are, each with why
    spared: frozenset[str] = frozenset()  # fields that look mapped, but are out of scope
    origins: Mapping[str, str] = _NOTHING  # what fields stand for, so that a rename is no loss
    guest: bool = False  # it annotates a HOST, so it is never created or deleted
    obstacle: str = ""  # why it cannot be created now
    title: str = ""  # for people, where the key is an id
    address: str = ""  # where the target has or will put it
    detail: Any = None  # the target's own, from `map` to `read`
    copied_fields: frozenset[str] = frozenset()  # copied from the target, so only written if empty
    reset_values: Mapping[str, str] = _NOTHING  # written in place of unsetting a field
    # Set by the engine if there are `reset_values`, for a target that respells fields in `read`.
    written_fields: frozenset[str] = frozenset()
    # The keys of ledger entries that stood for this resource before the source respelled its name.
    previous_keys: tuple[Key, ...] = ()
    # Set by `read` if the resource that the ledger borrows still exists, but no longer matches.
    rejects_borrowed: bool = False
    # For `copied_fields`: the source's own text, which replaces an unedited value of this job.
    revisions: Mapping[str, str] = _NOTHING


class Live(Struct, gc=False):
    id: str
    owner: Owner
    fields: Fields
    dispute: str = ""  # for DISPUTED, CLASH and UNREAD: the cause and the fix
    placed_by_peer: bool = False  # for YIELDING: it is where that job put it, not a person
    protected: Mapping[str, str] = _NOTHING  # values that only go with approval, each with why
    kept_by: Mapping[str, str] = _NOTHING  # a host's fields that other jobs keep; the engine's
    previous_key: Key = ""  # the key under which it was found, if that is not the desired one
    # Fields that `fields` omits since their values may contain a secret. `undo` skips them.
    redacted_fields: tuple[str, ...] = ()
    authored: frozenset[str] = frozenset()  # FALLBACK fields that our own user modified last


class Entry(Struct, omit_defaults=True, gc=False):
    """The ledger's memory of one resource."""

    parent: Key | None = None
    fields: Fields = {}  # what we wrote or took over
    intent: dict[str, str | None] = {}  # what we were about to write; None unsets
    borrowed: str = ""  # the target's id of a resource that is not ours
    retired_at: float | None = None
    before_retiring: str | None = None
    absent_since: float | None = None  # from both the source and the target
    rebuilt: bool = False  # from marks or the journal, so `fields` may lack some of ours
    origins: dict[str, str] = {}
    copied_fields: list[str] = []  # taken over from a person, so they are never unset
    is_superseded: bool = False  # its key is an earlier spelling of its object's name


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    RESTORE = "restore"  # a retired resource is back in the source
    RETIRE = "retire"
    WITHDRAW = "withdraw"  # our fields leave someone else's resource
    UNSET = "unset"  # a host loses values, and may gain others in the same write
    DELETE = "delete"
    RELEASE = "release"  # it, or some of its fields, are no longer ours

    @property
    def removes(self) -> bool:
        return self in (Action.RETIRE, Action.WITHDRAW, Action.UNSET, Action.DELETE)


class Change(Struct, gc=False):
    action: Action
    key: Key
    parent: Key | None
    reason: str
    old: Fields
    new: Mapping[str, str | None]  # None unsets
    entry: Entry  # the ledger's entry once this is written; for a removal that ends it, the last
    losses: Mapping[str, str] = _NOTHING  # for UNSET: the lost fields, with why if protected
    asked_for: bool = False  # by `prune`, so the guard does not count it
    released: tuple[str, ...] = ()  # fields that stay as they are, and are no longer ours
    taken: tuple[str, ...] = ()  # fields whose old value was someone else's


class Retirement(Struct, frozen=True):
    """How a target shows that a resource is gone, before it is deleted."""

    field: str
    value: str
    fallback: str  # for a resource that returns when its earlier value is not known
