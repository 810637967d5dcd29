"""Tracks the write refusals that cover a whole database or schema."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from catalog_sync.model.names import Name
from catalog_sync.systems.snowflake.client import Client
from catalog_sync.systems.snowflake.errors import Cause, SqlError
from catalog_sync.systems.snowflake.statements import Edit

MAX_DENIED_OBJECTS = 3
_READ_ONLY_FIX = "The database is read-only. Exclude it with the job's `filters`."
_COMMENT_FIX = "A comment needs OWNERSHIP: grant the role that owns the object to this role."
_TAG_FIX = (
    "A tag needs APPLY TAG on the account, or APPLY on the tag and OWNERSHIP of the object. On a "
    "schema, a tag with a masking or row access policy also needs that policy's APPLY privilege."
)

_PrivilegeKey = tuple[Name, str, str]  # a schema, the objects' owner, and a tag or "" for comments


class Refusals:
    """Predicts which edits Snowflake will refuse, so that a run does not send them.

    A privilege error names one object. It is extended only to objects with the same schema and
    owner, so objects that the role may not alter never block those that it may alter.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._container_reasons: dict[Name, str] = {}
        # The reason for each object that Snowflake denied.
        self._denied_objects: defaultdict[_PrivilegeKey, dict[Name, str]] = defaultdict(dict)
        self._permitted_keys: set[_PrivilegeKey] = set()

    def get_reason(self, edit: Edit) -> str:
        """Returns why `edit` would be refused, or "" if it should be sent."""
        if reason := self._container_reasons.get(edit.name[:1]):
            return reason
        key = _get_privilege_key(edit)
        denied = self._denied_objects.get(key, {})
        if len(denied) >= MAX_DENIED_OBJECTS and key not in self._permitted_keys:
            return next(iter(denied.values()))
        return self._container_reasons.get(edit.name[:2]) or denied.get(edit.name[:3], "")

    def record_success(self, edits: Iterable[Edit]) -> None:
        self._permitted_keys.update(map(_get_privilege_key, edits))

    def record_failure(self, edits: Sequence[Edit], error: SqlError) -> str:
        """Records an error about the object that `edits` alter, and returns the reason."""
        name, reason = edits[0].name[:3], str(error)
        if error.cause is Cause.READ_ONLY or (
            error.cause is Cause.PRIVILEGE and self._is_imported(name[0])
        ):
            reason = self._container_reasons[name[:1]] = f"{error}. {_READ_ONLY_FIX}"
        elif error.cause is Cause.SHARE_WITHDRAWN or error.is_missing(name[:1]):
            self._container_reasons[name[:1]] = reason
        elif error.is_missing(name[:2]):
            self._container_reasons[name[:2]] = reason
        elif error.cause is Cause.PRIVILEGE:
            reason = f"{error}. {_TAG_FIX if edits[0].tag else _COMMENT_FIX}"
            for key in map(_get_privilege_key, edits):
                self._denied_objects[key][name] = reason
        return reason

    def _is_imported(self, database: str) -> bool:
        try:
            return self._client.database_kinds.get(database) == "IMPORTED DATABASE"
        except SqlError:
            return False


def _get_privilege_key(edit: Edit) -> _PrivilegeKey:
    return edit.name[:2], edit.owner, edit.tag
