"""What `check` asks of Snowflake."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from catalog_sync.config.load import Job
from catalog_sync.model.checks import (
    SLOW,
    Answer,
    Probe,
    Stops,
    assumption,
    counted,
    failed,
    passed,
    sign_in,
    untested,
    warning,
)
from catalog_sync.model.names import Name
from catalog_sync.runtime.services import Services
from catalog_sync.systems.snowflake.client import Client, Row
from catalog_sync.systems.snowflake.errors import SqlError
from catalog_sync.systems.snowflake.grants import VISIBILITY_FIX
from catalog_sync.systems.snowflake.kinds import Kind
from catalog_sync.systems.snowflake.reader import Found, Reader, format_tag_source
from catalog_sync.systems.snowflake.settings import SnowflakeConnection, SnowflakeTargetSettings
from catalog_sync.systems.snowflake.sql import identifier, parse_tag
from catalog_sync.systems.snowflake.stored_names import list_child_names
from catalog_sync.systems.snowflake.tags import Tags

SAMPLED_DATABASES, SAMPLED_TABLES = 3, 10  # tables in each database
MAX_LISTED_SCHEMAS = 50  # in each database
_NO_TABLE = "the role sees no table that the job covers."
_ALTERABLE_KINDS = ("STANDARD", "CATALOG-LINKED DATABASE")
_ABOVE = {"ACCOUNT", "DATABASE", "SCHEMA"}


def target(
    job: Job, settings: SnowflakeTargetSettings, connection: SnowflakeConnection, services: Services
) -> list[Probe]:
    account = _Account(job, settings, connection, services)
    has_tags = any(mapping.tag for mapping in settings.mappings)
    has_comments = any(mapping.destination for mapping in settings.mappings)
    # Those that need no warehouse come first, so that they are answered without one.
    return [
        sign_in(account.signed_in),
        Probe("Quoted names", account.quoted_names),
        *[Probe("Tags", account.tags, seconds=SLOW)] * has_tags,
        *[Probe("Tag grants", account.tag_grants, seconds=SLOW)] * has_tags,
        *[Probe("Masking policies", account.masking)] * has_tags,
        Probe("Warehouse", account.warehouse, Stops.THE_REST),
        Probe("Objects", account.objects, Stops.THE_REST, SLOW),
        *[Probe("Ownership", account.ownership, seconds=SLOW)] * has_comments,
        assumption("Bulk reads", account.bulk_reads),
        *[assumption("Tag levels", account.tag_levels)] * has_tags,
    ]


class _Account:
    def __init__(
        self,
        job: Job,
        settings: SnowflakeTargetSettings,
        connection: SnowflakeConnection,
        services: Services,
    ) -> None:
        self._job = job
        self._settings = settings
        self._warehouse = connection.warehouse
        self._client = Client(connection, services)
        self._tags = Tags(self._client, services.tally)
        self._mapped = sorted({mapping.tag for mapping in settings.mappings if mapping.tag})
        self._missing: set[str] = set()
        self._unreadable_databases: dict[str, str] = {}
        self._is_listing_truncated = False

    def signed_in(self) -> Answer:
        return passed(
            f"as {self._session['USER_NAME']}, with the role {self._session['ROLE_NAME']}"
        )

    def quoted_names(self) -> Answer:
        if cause := self._client.why_unnameable(("lower",)):
            return warning(f"An object is skipped in this case: {cause}")
        return passed("they keep their letter case")

    def tags(self) -> Iterator[Answer]:
        self._missing = {tag for tag in self._mapped if not self._tags.exists(tag)}
        if idle := {*(self._settings.protected_tags or ())} - {*self._mapped}:
            cause = f"{self._job.place('target', 'protected_tags')}: no mapping has these tags."
            yield warning(cause, "Check their spelling.", idle)
        yield passed(f"{counted(len(self._mapped), 'tag')} found")

    def tag_grants(self) -> Answer:
        grants = [grant for its in self._grants.values() for grant in its or ()]
        if any(grant["PRIVILEGE"] == "APPLY TAG" for grant in grants):
            return passed("APPLY TAG on the account")
        lacking = {*self._mapped} - self._missing
        for grant in grants:
            if grant["GRANTED_ON"] == "TAG" and grant["PRIVILEGE"] in ("APPLY", "OWNERSHIP"):
                with suppress(ValueError):
                    lacking.discard(identifier(*parse_tag(grant["NAME"])))
        if not lacking:
            return passed("APPLY on each tag, which serves for the objects that the role owns")
        say = warning if None in self._grants.values() else failed  # an unread role may have it
        fix = f"GRANT APPLY TAG ON ACCOUNT TO ROLE {self._role}, or APPLY on each tag."
        return say("No grant lets the role apply these tags.", fix, lacking)

    def masking(self) -> Answer:
        if (listed := self._settings.protected_tags) is not None:
            return passed(f"`protected_tags` lists {counted(len(listed), 'tag')}")
        if not (missing := self._tags.grants.find_missing_policy_privileges()):
            return passed("the role sees every kind of policy on a tag")
        return warning(
            "The role cannot see every kind of policy on a tag, so every UNSET of a tag is held "
            "for approval.",
            "List the tags that control access in the target's `protected_tags`, or GRANT "
            f"{', '.join(missing)} ON ACCOUNT TO ROLE {self._role}.",
        )

    def warehouse(self) -> Answer:
        if name := self._session["WAREHOUSE_NAME"]:
            return passed(name)
        return failed(
            f"The warehouse {self._warehouse} is missing, or the role may not use it.",
            f"Correct `warehouse`, or GRANT USAGE ON WAREHOUSE {self._warehouse} TO ROLE "
            f"{self._role}.",
        )

    def objects(self) -> Iterator[Answer]:
        fix = f"{VISIBILITY_FIX} Otherwise check the job's `filters`."
        if not self._databases:
            yield failed("The role sees no database that the job covers.", fix)
            return
        if not self._sample:
            cause = "The role sees no table that the job covers in these databases."
            yield (warning if self._is_listing_truncated else failed)(cause, fix, self._databases)
        if self._unreadable_databases:
            cause = f"These databases cannot be read. {min(self._unreadable_databases.values())}"
            yield warning(cause, "Exclude them with `filters`.", self._unreadable_databases)
        sample = counted(len(self._sample), "table")
        yield passed(f"{counted(len(self._databases), 'database')}; the sample below is {sample}")

    def ownership(self) -> Answer:
        if not (owners := {n: found.owner for n, found in self._sample.items() if not found.error}):
            return untested(_NO_TABLE.capitalize())
        if others := [name for name, owner in owners.items() if owner not in self._grants]:
            cause = "Only an owner can set a comment, and the role does not own these."
            fix = f"Grant the role that owns them to {self._role}."
            return warning(cause, fix, map(".".join, others))
        return passed("the role owns the sample, and so can set its comments")

    def bulk_reads(self) -> Answer:
        if not self._sample:
            return untested(_NO_TABLE)
        # A column's name, even of none that exists, has the columns and their tags read too.
        names = [name for table in self._sample for name in (table, (*table, "-"))]
        found = Reader(self._client).read(names, with_tags=bool(self._mapped))
        if errors := {".".join(name[:3]): it.error for name, it in found.items() if it.error}:
            return failed(f"a run cannot read these. {min(errors.values())}", "", errors)
        return passed("a run's queries for many objects at once are accepted")

    def tag_levels(self) -> Answer:
        selects = [
            "SELECT OBJECT_NAME, COLUMN_NAME, LEVEL, APPLY_METHOD "
            f"FROM {format_tag_source(function, name)}"
            for name, found in self._sample.items()
            if not found.error and found.kind is not Kind.SEMANTIC_VIEW
            for function in ("TAG_REFERENCES", "TAG_REFERENCES_ALL_COLUMNS")
        ]
        rows = self._client.select(" UNION ALL ".join(selects)) if selects else []
        if not (rows := [row for row in rows if row["APPLY_METHOD"] in ("MANUAL", "INHERITED")]):
            return untested("no table in the sample has a tag yet.")
        if wrong := [row for row in rows if _seems_own(row) != (row["APPLY_METHOD"] == "MANUAL")]:
            return failed(
                "LEVEL does not tell where a tag was set, so a run would confuse an object's own "
                "tags with inherited ones.",
                "Map no tags, and report this.",
                {f"{r['OBJECT_NAME']}: {r['APPLY_METHOD']} at {r['LEVEL']}" for r in wrong},
            )
        return passed(f"LEVEL tells where a tag was set, for {counted(len(rows), 'tag')}")

    @property
    def _session(self) -> Row:
        return self._tags.grants.session

    @property
    def _role(self) -> str:
        return identifier(self._session["ROLE_NAME"])

    @cached_property
    def _grants(self) -> dict[str, list[Row] | None]:
        """Of the role and each that it inherits. None where they cannot be read."""
        return dict(self._tags.grants.iterate_roles())

    @cached_property
    def _databases(self) -> list[str]:
        kinds = self._client.database_kinds
        return [name for name in kinds if kinds[name] in _ALTERABLE_KINDS and self._covers((name,))]

    @cached_property
    def _sampled_names(self) -> dict[str, list[Name]]:
        """Tables and views that the job covers, for each database that was listed."""
        names: dict[str, list[Name]] = {}
        for database in self._databases:
            if sum(map(bool, names.values())) == SAMPLED_DATABASES:
                break
            try:
                names[database] = [*islice(self._list_tables(database), SAMPLED_TABLES)]
            except SqlError as error:
                self._unreadable_databases[database] = str(error)
        return names

    def _list_tables(self, database: str) -> Iterator[Name]:
        schemas = [*self._list_covered_children((database,))]
        self._is_listing_truncated |= len(schemas) > MAX_LISTED_SCHEMAS
        for schema in schemas[:MAX_LISTED_SCHEMAS]:
            if schema[1] != "INFORMATION_SCHEMA":
                yield from self._list_covered_children(schema)

    def _list_covered_children(self, parent: Name) -> Iterator[Name]:
        names = ((*parent, child) for child in list_child_names(self._client, parent))
        return (n for n in names if self._covers(n) and not self._client.why_unnameable(n))

    @cached_property
    def _sample(self) -> dict[Name, Found]:
        names = [name for tables in self._sampled_names.values() for name in tables]
        return Reader(self._client).read(names, with_tags=False)

    def _covers(self, name: Name) -> bool:
        spellings = [name] + [tuple(map(str.lower, name))] * (not self._job.source.keeps_case)
        return any(map(self._job.filters.leads_to_covered, spellings))


def _seems_own(row: Row) -> bool:
    """As the reader judges it."""
    return row["LEVEL"] == "COLUMN" if row["COLUMN_NAME"] else row["LEVEL"] not in _ABOVE
