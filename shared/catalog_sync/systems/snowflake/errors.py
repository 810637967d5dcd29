"""What Snowflake said of a failed statement, and what that shows."""

import re
from collections.abc import Sequence
from enum import Enum

from catalog_sync.errors import RefusedError
from catalog_sync.model.names import Name

_ONE_OF_SEVERAL = "100132"
_INCOMPLETE_RESULT = "391908"
_TOO_MUCH_DATA = ("090030", _INCOMPLETE_RESULT)
_PLACE = re.compile(r"\(at line (\d+), position \d+\)\.?")
_WRAPPING_END = " in SYSTEM$MULTISTMT"
_HEADING = re.compile(r"(SQL [a-z ]+ error: )?(error line \d+ at position \d+ )?")


class Cause(Enum):
    """By how the message begins. Further on it can quote a value, which can say anything."""

    NO_WAREHOUSE = r"No active warehouse selected"
    WAREHOUSE_SUSPENDED = r"Warehouse '.*' is suspended"
    WAREHOUSE_QUOTA = r"Warehouse '.*' cannot be resumed"
    NO_DATABASE = r"Database '.*' does not exist"
    NO_SCHEMA = r"Schema '.*' does not exist"
    SHARE_WITHDRAWN = r"Shared database is no longer available"
    TAG = r"Tag '.*' does not exist|Insufficient privileges to operate on tag"
    PRIVILEGE = r"Insufficient privileges"
    WRONG_KIND = r"Object found is of"
    OBJECT = r"(?!Value )[a-z ]+ '.*' does not exist"
    READ_ONLY = (
        r"(?!Value ).*(is a read-only secondary database|on shared database '.*' is not all)"
    )
    FORM = r"syntax error|Unsupported feature|invalid property"
    OTHER = ""


_OBJECT_CAUSES = (
    Cause.NO_DATABASE,
    Cause.NO_SCHEMA,
    Cause.SHARE_WITHDRAWN,
    Cause.PRIVILEGE,
    Cause.WRONG_KIND,
    Cause.OBJECT,
    Cause.READ_ONLY,
)


class SqlError(RefusedError):
    def __init__(self, code: str, message: str, query: str, statements: Sequence[str]) -> None:
        self.statement: int | None = None  # of several, the one that failed; the earlier have run
        if code == _ONE_OF_SEVERAL and (place := _place(message, statements)):
            self.statement = int(place[1]) - 1
            message = message[place.end() :].rsplit(_WRAPPING_END, 1)[0]
        if code == _INCOMPLETE_RESULT:  # its own message reports success
            message = "The result is too large, and was truncated."
        message = " ".join(message.split())
        super().__init__(f"Snowflake refused: {message} (code {code}, query {query})")
        self.is_about_size = code in _TOO_MUCH_DATA
        words = _HEADING.sub("", message, 1)
        self.cause = next(cause for cause in Cause if re.match(cause.value, words, re.I))
        self.is_about_the_object = self.cause in _OBJECT_CAUSES
        self._unquoted_message = words.replace('"', "")

    def is_missing(self, container: Name) -> bool:
        """Whether the error says that this database or schema is missing or hidden."""
        noun = "Database" if len(container) == 1 else "Schema"
        return self._unquoted_message.startswith(f"{noun} '{'.'.join(container)}' does not exist")


def _place(message: str, statements: Sequence[str]) -> re.Match[str] | None:
    """None unless it is certain: a name can hold a line break, or look like a place."""
    places = list(_PLACE.finditer(message))
    if len(places) != 1 or any(len(statement.splitlines()) > 1 for statement in statements):
        return None
    return places[0] if 1 <= int(places[0][1]) <= len(statements) else None
