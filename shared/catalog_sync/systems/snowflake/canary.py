"""The Snowflake canary: it annotates an existing table, reads it back, and restores it."""

from collections.abc import Generator, Iterable, Sequence

from catalog_sync.config.load import Job
from catalog_sync.errors import ConfigError, ServiceError
from catalog_sync.model.canary import Canary, Observation, confirmed, refuted, untested
from catalog_sync.model.names import Name, join
from catalog_sync.model.resources import Harmless
from catalog_sync.runtime.services import Services
from catalog_sync.systems.snowflake.client import Client
from catalog_sync.systems.snowflake.errors import SqlError
from catalog_sync.systems.snowflake.grants import VISIBILITY_FIX
from catalog_sync.systems.snowflake.kinds import Kind
from catalog_sync.systems.snowflake.reader import Found, Reader, format_tag_source, get_tag_name
from catalog_sync.systems.snowflake.settings import (
    COMMENT,
    TAG,
    SnowflakeConnection,
    SnowflakeTargetSettings,
)
from catalog_sync.systems.snowflake.sql import identifier, parse_full_name
from catalog_sync.systems.snowflake.statements import Edit
from catalog_sync.systems.snowflake.tags import LONGEST_VALUE, Tags
from catalog_sync.systems.snowflake.writer import Writer

# Every canary value starts with the marker, so that a later canary can recognise and remove it.
MARKER = "catalog-sync canary (safe to remove):"
_ESCAPED_TEXT = f'{MARKER} it\'s "quoted"; a\\b $$ -- é€\nnext line '
TAG_VALUE = _ESCAPED_TEXT.ljust(LONGEST_VALUE, "x")
COMMENT_VALUE = _ESCAPED_TEXT.ljust(4000, "x")
MAX_COLUMN_COUNT = 2


def create_canary(
    _job: Job,
    settings: SnowflakeTargetSettings,
    connection: SnowflakeConnection,
    services: Services,
    table: str | None,
) -> Canary:
    """The role cannot create objects, so the canary needs an existing `table`."""
    if table is None:
        return Canary("Nothing, because --canary-table names no Snowflake table.", _skip_canary)
    try:
        name = parse_full_name(table, "table")
    except ValueError as error:
        raise ConfigError(f"--canary-table: {error}.") from None
    tags = sorted({mapping.tag for mapping in settings.mappings if mapping.tag})
    values = ["a comment"] * any(mapping.field == COMMENT for mapping in settings.mappings)
    values += [f"one of the tags {', '.join(tags)}"] * bool(tags)
    description = (
        f"Sets {' and '.join(values)} on {identifier(*name)} and up to {MAX_COLUMN_COUNT} of its "
        "columns, reads them back, and unsets them. It writes only where there is no value, and "
        "uses no tag that is protected or carries a policy. It wakes the warehouse."
    )
    return Canary(description, lambda: _TableCanary(name, settings, connection, services).run())


def _skip_canary() -> Generator[Observation]:
    yield untested("Writes", "The role cannot create objects. Add --canary-table DB.SCHEMA.TABLE.")


class _TableCanary:
    def __init__(
        self,
        table: Name,
        settings: SnowflakeTargetSettings,
        connection: SnowflakeConnection,
        services: Services,
    ) -> None:
        self._table = table
        self._settings = settings
        self._client = Client(connection, services)
        self._tags = Tags(self._client, services.tally)

    def run(self) -> Generator[Observation]:
        self._remove_canary_values()  # an interrupted canary may have left some
        table, *columns = self._read_table()
        try:
            yield self._observe_error_position()
            yield from self._observe_comments(table, columns)
            yield from self._observe_tags(table, columns[:MAX_COLUMN_COUNT])
        finally:
            removed_count = self._remove_canary_values()
        if removed_count:
            yield confirmed("Unset", f"UNSET removed all {removed_count} values of the canary.")

    def _observe_error_position(self) -> Observation:
        name = "Error position"
        try:
            self._client.run(["SELECT 1", "SELECT CATALOG_SYNC_NO_SUCH_COLUMN", "SELECT 1"])
        except SqlError as error:
            if error.statement == 1:
                return confirmed(name, "An error names the failed one of several statements.")
        message = (
            "An error does not name the failed one of several statements, so a run needs more "
            "requests to isolate a refused value."
        )
        return refuted(name, message, is_tolerated=True)

    def _observe_comments(self, table: Found, columns: list[Found]) -> Iterable[Observation]:
        is_mapped = any(mapping.field == COMMENT for mapping in self._settings.mappings)
        for name, candidates in (("Table comment", [table]), ("Column comments", columns)):
            targets = [each for each in candidates if COMMENT not in each.fields]
            if not is_mapped:
                yield untested(name, "The job maps no comment.")
            elif not targets:
                yield untested(name, "There is no empty comment, and the canary replaces none.")
            else:
                yield self._observe_write(name, targets[:MAX_COLUMN_COUNT], COMMENT, COMMENT_VALUE)

    def _observe_tags(self, table: Found, columns: list[Found]) -> Iterable[Observation]:
        tags = sorted({mapping.tag for mapping in self._settings.mappings if mapping.tag})
        if not tags or table.kind is Kind.SEMANTIC_VIEW:
            yield untested("Tags", "The job maps no tag, or the object is a semantic view.")
            return
        tags_in_effect = self._read_tags_in_effect()
        reasons = {tag: self._get_unsafe_reason(tag, tags_in_effect) for tag in tags}
        if not (tag := next((tag for tag in tags if not reasons[tag]), None)):
            yield untested("Tags", f"No mapped tag is safe to use: {'; '.join(reasons.values())}.")
            return
        field = f"{TAG}:{tag}"
        observation = self._observe_write("Table tag", [table], field, TAG_VALUE)
        yield observation
        if not columns:
            return
        current_table, *current_columns = self._read_table()
        if any(field in column.fields for column in current_columns):
            message = "Columns report their table's tag as their own, so a run would not tag them."
            yield refuted("Tag inheritance", message, "Map tags to tables or to columns, not both.")
        elif field in current_table.fields:
            yield confirmed("Tag inheritance", "LEVEL separates inherited tags from direct ones.")
        yield self._observe_write("Column tags", columns, field, TAG_VALUE)

    def _read_tags_in_effect(self) -> set[str]:
        """Returns the tags of the table and its columns, inherited and empty ones included."""
        selects = (
            f"SELECT TAG_DATABASE, TAG_SCHEMA, TAG_NAME FROM {format_tag_source(f, self._table)}"
            for f in ("TAG_REFERENCES", "TAG_REFERENCES_ALL_COLUMNS")
        )
        return set(map(get_tag_name, self._client.select(" UNION ALL ".join(selects))))

    def _get_unsafe_reason(self, tag: str, tags_in_effect: set[str]) -> str:
        if not (definition := self._tags.get_definition(tag)) or not self._tags.exists(tag):
            return f"{tag} is missing or hidden"
        if tag in tags_in_effect:
            return f"{tag} already has a value on the table or a column"
        if self._tags.doubt(tag, TAG_VALUE):
            return f"{tag} has allowed values"
        if definition.get("PROPAGATE", "") not in ("", "NONE"):
            return f"{tag} propagates to other objects"
        return self._get_policy_risk(tag)

    def _get_policy_risk(self, tag: str) -> str:
        """As in a run, `protected_tags` stands in for the policies that the role cannot see."""
        if (protected_tags := self._settings.protected_tags) is None:
            return self._tags.protection(tag)
        if tag in protected_tags:
            return f"{tag} is in `protected_tags`"
        return f"{tag} carries a policy" if self._tags.has_visible_policy(tag) else ""

    def _observe_write(
        self, name: str, targets: Sequence[Found], field: str, value: str
    ) -> Observation:
        if reasons := self._write([_create_edit(target, field, value) for target in targets]):
            return refuted(name, str(reasons[0]), is_tolerated=isinstance(reasons[0], Harmless))
        names = {target.name for target in targets}
        written = [found for found in self._read_table() if found.name in names]
        if any(f.fields.get(field) != value or field in f.automatic_fields for f in written):
            message = "The value reads back differently, so every run would write it again."
            return refuted(name, message)
        message = f"{len(value):,} characters with quotes and escapes read back unchanged."
        return confirmed(name, message)

    def _remove_canary_values(self) -> int:
        """Unsets the values that start with MARKER, and returns their number."""
        edits = self._find_canary_values()
        # A tag can have gained a policy since an interrupted canary set it.
        safe_edits = [edit for edit in edits if not (edit.tag and self._get_policy_risk(edit.tag))]
        reasons = self._write(safe_edits)
        if edits and (remaining := self._find_canary_values()):
            locations = ", ".join(f"{e.tag or COMMENT} on {identifier(*e.name)}" for e in remaining)
            raise ServiceError(
                f"The canary could not safely remove its values. Unset these yourself: {locations}."
                f" {' '.join(reasons[:1])}".rstrip()
            )
        return len(edits)

    def _find_canary_values(self) -> list[Edit]:
        return [
            _create_edit(found, field, None)
            for found in self._read_table()
            for field, value in found.fields.items()
            if value.startswith(MARKER) and field not in found.automatic_fields
        ]

    def _read_table(self) -> list[Found]:
        if cause := self._client.why_unnameable(self._table):
            raise ServiceError(f"--canary-table: {identifier(*self._table)} is skipped. {cause}")
        if not (found := Reader(self._client).read_table(self._table)):
            message = f"--canary-table: {identifier(*self._table)} is missing or hidden."
            raise ServiceError(f"{message} Check the name. {VISIBILITY_FIX}")
        if found[0].error:
            raise ServiceError(f"--canary-table: {found[0].error}")
        return [each for each in found if not self._client.why_unnameable(each.name)]

    def _write(self, edits: Sequence[Edit]) -> list[str]:
        """Returns the reasons for refused edits. A new Writer skips none for an earlier refusal."""
        return list(Writer(self._client, self._tags).write(edits, lambda: None).values())


def _create_edit(found: Found, field: str, value: str | None) -> Edit:
    return Edit(join(found.name), found.name, found.kind, field.partition(":")[2], value)
