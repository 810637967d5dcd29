"""The `snowflake` target."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cache
from typing import NamedTuple

from more_itertools import chunked, map_reduce

from catalog_sync.config.load import Job
from catalog_sync.config.mappings import get_reset_value, is_ingested, value_of
from catalog_sync.config.schema import DAY
from catalog_sync.model.adapters import Target
from catalog_sync.model.annotations import Annotations, Notes
from catalog_sync.model.items import Absence, Item
from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import (
    Change,
    Fields,
    Harmless,
    Key,
    Live,
    Owner,
    Policy,
    Resource,
)
from catalog_sync.runtime.services import Services
from catalog_sync.systems.snowflake.client import Client
from catalog_sync.systems.snowflake.grants import VISIBILITY_FIX
from catalog_sync.systems.snowflake.kinds import Kind, get_undocumented_comment_form
from catalog_sync.systems.snowflake.reader import Found, Reader
from catalog_sync.systems.snowflake.settings import (
    COMMENT,
    TAG,
    SnowflakeConnection,
    SnowflakeTargetSettings,
    TagMapping,
)
from catalog_sync.systems.snowflake.statements import Edit
from catalog_sync.systems.snowflake.stored_names import StoredNames
from catalog_sync.systems.snowflake.tags import Tags
from catalog_sync.systems.snowflake.writer import STATEMENTS_PER_REQUEST, Writer

OBJECTS_PER_PORTION = 200
TRY_COLUMN_COMMENTS_AGAIN_AFTER = 30 * DAY
_ONLY_COMMENT = frozenset([COMMENT])


class _Mappings(NamedTuple):
    """The mappings that apply to one asset type."""

    fields: frozenset[str]
    by_field: Mapping[str, list[TagMapping]]
    reset_values: Fields


class SnowflakeTarget(Target):
    policies = {TAG: Policy.SHARED, COMMENT: Policy.SHARED}
    costly = True  # a query wakes the warehouse
    visibility_fix = VISIBILITY_FIX

    def __init__(
        self,
        job: Job,
        settings: SnowflakeTargetSettings,
        connection: SnowflakeConnection,
        services: Services,
    ) -> None:
        self.identity = f"snowflake:{connection.account_name}"
        self._settings = settings
        self.keeps_values_on_rename = job.source.absence is Absence.HIDDEN
        self._memory = services.ids
        self._client = Client(connection, services)
        self._stored_names = None if job.source.keeps_case else StoredNames(self._client)
        self._tags = Tags(self._client, services.tally)
        self._writer = Writer(self._client, self._tags)
        self._earlier_refusal = cache(self._recall_refusal)
        self._unmapped: set[str] = set()  # fields that `prune` or `undo` may unset
        self._get_mappings = cache(self._group_mappings)
        self._objects: dict[Name, tuple[Kind, str]] = {}  # the kind and owner, by stored name

    def map(self, item: Item, parent: Item | None) -> list[Resource]:
        record = item.record
        assert isinstance(record, Annotations)
        path, key_path = record.path, _get_key_path(item, record)
        table = self._resource(key_path, path, record.notes)
        columns = record.columns.items() if len(path) == 3 else ()
        return [
            table,
            *(
                self._resource((*key_path, name), (*path, name), notes, table.key)
                for name, notes in columns
            ),
        ]

    def read(self, wanted: Sequence[Resource], known: Mapping[Key, str]) -> dict[Key, Live]:
        resources = {resource.key: resource for resource in wanted}
        names = {key: parse(stored_id) for key, stored_id in known.items() if stored_id}
        names |= {key: parse(resource.address or key) for key, resource in resources.items()}
        tags = {m.field: m.tag for m in self._settings.mappings if m.tag}
        missing = [field for field, tag in tags.items() if not self._tags.exists(tag)]
        found = Reader(self._client, self._stored_names).read(
            {*names.values()}, with_tags=bool(tags) or bool(known)
        )
        live = {
            key: self._live(found[name], resources.get(key), key in known)
            for key, name in names.items()
            if name in found
        }
        for key, resource in resources.items():
            unknown = dict.fromkeys(missing, "")
            if key in live and COMMENT in resource.mapped:
                unknown |= self._unchangeable_comment(resource, found[names[key]])
            if unknown:
                resource.unknown = unknown
                resource.fields = {n: v for n, v in resource.fields.items() if n not in unknown}
        return live | _find_duplicate_spellings(wanted, live)

    def also_read(self, fields: Set[str]) -> None:
        self._unmapped |= fields

    def host_of(self, live: Live) -> str:
        return join(parse(live.id)[:3])

    def portions(self, changes: Sequence[Change]) -> Iterable[Sequence[Change]]:
        by_object = map_reduce(changes, lambda change: change.parent or change.key).values()
        for groups in chunked(by_object, OBJECTS_PER_PORTION):
            yield [change for group in groups for change in group]

    def calls_for(self, changes: Sequence[Change]) -> int:
        """At most: an object takes a statement each for its tags, its comment, and its columns'."""
        objects = {change.parent or change.key for change in changes}
        return math.ceil(4 * len(objects) / STATEMENTS_PER_REQUEST)

    def write(
        self, changes: Sequence[Change], live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> dict[Key, str]:
        refused = self._writer.write(self._edits(changes, live), check_lease)
        for form, reason in self._writer.get_refused_comment_forms().items():
            self._remember_refusal(form, reason)
        return refused

    def script(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> list[str]:
        edits = (self._edits(portion, live) for portion in self.portions(changes))
        return [statement for its in edits for statement in self._writer.script(its)]

    def describe(self, field: str, value: str | None) -> tuple[str, str | None]:
        return "Comment" if field == COMMENT else f"Tag {field.partition(':')[2]}", value

    def _group_mappings(self, asset_type: str) -> _Mappings:
        notes = Notes(asset_type)
        fitting = (mapping for mapping in self._settings.mappings if mapping.applies_to(notes))
        by_field = map_reduce(fitting, lambda mapping: mapping.field)
        reset_values = {n: v for n, group in by_field.items() if (v := get_reset_value(group))}
        return _Mappings(frozenset(by_field), by_field, reset_values)

    def _resource(
        self, key_path: Name, path: Name, notes: Notes, parent: Key | None = None
    ) -> Resource:
        mapped, by_field, reset_values = self._get_mappings(notes.kind)
        fields = {
            name: value for name, group in by_field.items() if (value := value_of(group, notes))
        }
        resource = Resource(
            join(key_path), parent, fields, mapped, guest=True, reset_values=reset_values
        )
        if path != key_path:
            resource.address = join(path)
        if COMMENT in fields and is_ingested(by_field[COMMENT], notes):
            resource.copied_fields = _ONLY_COMMENT
            if notes.authored_description:
                resource.revisions = {COMMENT: notes.authored_description}
        return resource

    def _live(self, found: Found, wanted: Resource | None, known: bool) -> Live:
        if error := found.error or self._client.why_unnameable(found.name):
            return Live("", Owner.UNREAD, {}, error)
        self._objects[found.name[:3]] = found.kind, found.owner
        # A propagated or classified value can change at any time, so it never counts as the job's.
        # It is shown only if it differs from the expected value, which makes that a conflict.
        expected = wanted.fields if wanted else {}
        fields = {
            name: value
            for name, value in found.fields.items()
            if name not in found.automatic_fields or expected.get(name, value) != value
        }
        protected = self._protected(fields, wanted, known)
        return Live(join(found.name), Owner.HOST, fields, protected=protected)

    def _protected(self, fields: Fields, wanted: Resource | None, known: bool) -> dict[str, str]:
        tags = {name: name.partition(":")[2] for name in fields if name != COMMENT}
        if (listed := self._settings.protected_tags) is not None:
            return {name: f"the tag {t} is protected" for name, t in tags.items() if t in listed}
        if not known:
            return {}
        going = [
            name
            for name in tags
            if not wanted
            or (name not in wanted.fields and (name in wanted.mapped or name in self._unmapped))
        ]
        return {name: self._tags.protection(tags[name]) for name in going}

    def _unchangeable_comment(self, wanted: Resource, found: Found) -> dict[str, str]:
        """So that a run with nothing else to change sends no statement."""
        form = get_undocumented_comment_form(found.kind, found.name)
        comment, refusal = wanted.fields.get(COMMENT), form and self._earlier_refusal(form)
        current = found.fields.get(COMMENT)
        is_kept = current and wanted.copied_fields and not wanted.revisions
        if not refusal or comment == current or is_kept:
            return {}
        return {COMMENT: Harmless(refusal if comment else "")}

    def _remember_refusal(self, form: str, reason: str) -> None:
        note = {"at": str(time.time()), "said": str(reason)}
        self._memory.update(f"{self.identity} column comments of {form}", lambda _: note)

    def _recall_refusal(self, form: str) -> str:
        note = self._memory.get(f"{self.identity} column comments of {form}")
        is_recent = note and time.time() - float(note["at"]) < TRY_COLUMN_COMMENTS_AGAIN_AFTER
        return note["said"] if is_recent else ""

    def _edits(self, changes: Sequence[Change], live: Mapping[Key, Live]) -> list[Edit]:
        return [
            Edit(change.key, name, kind, field.partition(":")[2], value, owner)
            for change in changes
            for name in [parse(live[change.key].id)]
            for kind, owner in [self._objects[name[:3]]]
            for field, value in change.new.items()
        ]


def _get_key_path(item: Item, record: Annotations) -> Name:
    """Keys follow the item's name, because a source may correct the letter case of its path."""
    spelling = item.ref.name[-len(record.path) :]
    return spelling if join(spelling).lower() == join(record.path).lower() else record.path


def _find_duplicate_spellings(
    resources: Sequence[Resource], live: Mapping[Key, Live]
) -> dict[Key, Live]:
    """Marks resources as unread if they would overwrite each other's values on one object."""
    keys = (r.key for r in resources if r.fields and r.key in live and live[r.key].id)
    reason = (
        "The source has several spellings of this Snowflake name, so none is synced. "
        "Remove or exclude all but one."
    )
    return {
        key: Live("", Owner.UNREAD, {}, reason)
        for group in map_reduce(keys, lambda key: live[key].id).values()
        if len(group) > 1
        for key in group
    }
