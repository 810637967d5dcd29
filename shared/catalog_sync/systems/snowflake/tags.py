"""The tags that the job maps: whether each exists, what it allows, and whether it masks data."""

import threading
from contextlib import suppress
from functools import cache

import msgspec

from catalog_sync.model.names import Name
from catalog_sync.model.tally import Tally
from catalog_sync.systems.snowflake.client import Client, Row
from catalog_sync.systems.snowflake.errors import SqlError
from catalog_sync.systems.snowflake.grants import Grants
from catalog_sync.systems.snowflake.sql import identifier, literal, parse_tag

LONGEST_VALUE = 256


class Tags:
    """Each is looked up once, when first needed, so that an idle cycle calls nothing."""

    def __init__(self, client: Client, tally: Tally) -> None:
        self._client = client
        self._tally = tally
        self.grants = Grants(client)
        self._lock = threading.RLock()
        self._in_schema = cache(self._show)
        self._allowed_values = cache(self._define)
        self._protection = cache(self._find_protection)

    def exists(self, tag: str) -> bool:
        with self._lock:
            return self._allowed_values(tag) is not None

    def doubt(self, tag: str, value: str) -> str:
        """What may keep the tag from taking the value."""
        if len(value) > LONGEST_VALUE:
            return "too long"
        with self._lock:
            allowed = self._allowed_values(tag)
        return f"not allowed by {tag}" if allowed and value not in allowed else ""

    def protection(self, tag: str) -> str:
        """Why unsetting it needs approval, if it does."""
        with self._lock:
            return self._protection(tag)

    def has_visible_policy(self, tag: str) -> bool:
        """Snowflake omits the policies that the role may not see, or refuses the query."""
        try:
            return bool(self._policies(tag))
        except SqlError:
            return False

    def get_definition(self, tag: str) -> Row | None:
        """Returns the tag's row of SHOW TAGS, or None if the tag is missing or hidden."""
        name = parse_tag(tag)
        with self._lock:
            definitions = self._in_schema(name[:2])
            if definitions is None:
                definitions = self._in_schema(name[:2], name[2]) or {}
            return definitions.get(name[2])

    def _define(self, tag: str) -> set[str] | None:
        """None if the tag cannot be used; empty if it takes any value."""
        if row := self.get_definition(tag):
            if not (cause := self._client.why_unnameable(parse_tag(tag))):
                with suppress(msgspec.DecodeError):
                    return msgspec.json.decode(row.get("ALLOWED_VALUES") or "[]", type=set[str])
                return set()
            message = f"The tag {tag} is skipped. {cause}"
        else:
            message = (
                f"The tag {tag} is missing or hidden, and is skipped. "
                "Create it, or grant the role APPLY on it."
            )
            try:
                self._policies(tag)  # only to have it in Snowflake's own words
            except SqlError as error:
                message += f" {error}"
        self._tally.problem("missing-tag", message, tag)
        return None

    def _show(self, schema: Name, pattern: str = "") -> dict[str, Row] | None:
        """Returns None if a listing without `pattern` fails, as it does above 10,000 tags."""
        like = f" LIKE {literal(pattern)}" if pattern else ""
        try:
            rows = self._client.select(f"SHOW TAGS{like} IN SCHEMA {identifier(*schema)}")
        except SqlError as error:
            if error.is_about_the_object:
                return {}
            if pattern:
                raise
            return None
        return {row["NAME"]: row for row in rows}

    def _find_protection(self, tag: str) -> str:
        unknown = f"the policies of the tag {tag} cannot be read, so unsetting it could unmask data"
        try:
            if kinds := sorted(row["POLICY_KIND"] for row in self._policies(tag)):
                return f"the tag {tag} carries a policy ({kinds[0].lower().replace('_', ' ')})"
            missing = ", ".join(self.grants.find_missing_policy_privileges())
        except SqlError:
            return unknown
        fix = f"set `protected_tags`, or grant the role {missing} ON ACCOUNT"
        return f"{unknown} ({fix})" if missing else ""

    def _policies(self, tag: str) -> list[Row]:
        return self._client.select(
            f"SELECT POLICY_KIND FROM TABLE({identifier(parse_tag(tag)[0])}.INFORMATION_SCHEMA."
            f"POLICY_REFERENCES(REF_ENTITY_NAME => {literal(tag)}, REF_ENTITY_DOMAIN => 'TAG'))"
        )
