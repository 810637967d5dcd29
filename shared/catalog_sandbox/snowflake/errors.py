"""Calls and statements that Snowflake refuses, in its own words where those are known."""

# For refusals whose real code is not published, so that no client can come to rely on one.
UNKNOWN_CODE = "099999"


class ApiError(Exception):
    """A call that is refused before any statement gets a handle."""

    def __init__(self, message: str, status: int = 400, code: str = "390142") -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class SqlError(Exception):
    def __init__(
        self, message: str, code: str = UNKNOWN_CODE, state: str = "42601", status: int = 422
    ) -> None:
        super().__init__(message)
        self.code = code
        self.state = state
        self.status = status


def bad_payload(reason: str) -> ApiError:
    return ApiError(f"Incoming request does not contain a valid payload. {reason}")


def compilation_error(detail: str, code: str = UNKNOWN_CODE, state: str = "42601") -> SqlError:
    return SqlError(f"SQL compilation error:\n{detail}", code, state)


def invalid_identifier(shown: str) -> SqlError:
    return compilation_error(f"invalid identifier '{shown}'", "000904", "42000")


def missing(noun: str, shown: str) -> SqlError:
    state = "42S02" if noun in ("Table", "Object") else "02000"
    return compilation_error(f"{noun} '{shown}' does not exist or not authorized.", "002003", state)


def forbidden(noun: str, shown: str) -> SqlError:
    detail = f"Insufficient privileges to operate on {noun.lower()} '{shown}'."
    return SqlError(f"SQL access control error:\n{detail}", "003001", "42501")


def no_warehouse() -> SqlError:
    return SqlError(
        "No active warehouse selected in the current session.  "
        "Select an active warehouse with the 'use warehouse' command.\n",
        "000606",
        "57P03",
    )


def warehouse_unavailable(warehouse: str, state: str) -> SqlError:
    if state == "suspended":
        message = (
            f"Warehouse '{warehouse}' is suspended. "
            f"Use 'alter warehouse {warehouse} resume;' command to resume it."
        )
        return SqlError(message, "000608", "57P03")
    message = (
        f"Warehouse '{warehouse}' cannot be resumed because resource monitor 'MONTHLY' "
        "has exceeded its quota."
    )
    return SqlError(message, "090073", "22000")


def secondary_database(database: str) -> SqlError:
    return compilation_error(
        f"Database '{database}' is a read-only secondary database and cannot be modified."
    )


def shared_database(database: str) -> SqlError:
    message = f"SQL execution error: Altering table on shared database '{database}' is not allowed."
    return SqlError(message, "003540", "42501")


def share_withdrawn() -> SqlError:
    return compilation_error(
        "Shared database is no longer available for use. It will need to be re-created if and "
        "when the publisher makes it available again.",
        "003030",
        "02000",
    )


def add_privilege_hint(error: SqlError, role: str) -> SqlError:
    """Newer releases append a sentence to the errors for missing and forbidden objects."""
    if error.code not in ("002003", "003001"):
        return error
    hint = f"Your primary role {role} must have the required privilege granted on this object."
    return SqlError(f"{error} {hint}", error.code, error.state)


def timed_out(seconds: int) -> SqlError:
    return SqlError(
        f"Statement reached its statement or warehouse timeout of {seconds} second(s) "
        "and was canceled.",
        "000630",
        "57014",
        status=408,
    )


def failed_among_several(text: str, line: int, position: int, cause: SqlError) -> SqlError:
    start = text if len(text) <= 30 else f"{text[:30]}..."
    return SqlError(
        "JavaScript execution error: Uncaught Execution of multiple statements failed on statement "
        f'"{start}" (at line {line}, position {position}).\n{cause} in SYSTEM$MULTISTMT at '
        "'    throw `Execution of multiple statements failed on statement {0} (at line {1}, "
        "position {2}).`.replace('{1}', LINES[i])' position 4\n"
        "stackstrace: \nSYSTEM$MULTISTMT line: 10",
        "100132",
        "P0000",
    )
