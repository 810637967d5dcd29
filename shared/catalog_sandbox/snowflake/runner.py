"""Runs the statements of one request in order, and logs them."""

import time
import uuid
from dataclasses import dataclass, field

from catalog_sandbox.snowflake import identity
from catalog_sandbox.snowflake.definitions import run_definition
from catalog_sandbox.snowflake.errors import (
    SqlError,
    add_privilege_hint,
    compilation_error,
    failed_among_several,
    timed_out,
)
from catalog_sandbox.snowflake.reading.relation import Result
from catalog_sandbox.snowflake.reading.select import run_query
from catalog_sandbox.snowflake.reading.show import run_show
from catalog_sandbox.snowflake.session import Session
from catalog_sandbox.snowflake.sql.nodes import AlterSession, Definition, Query, Show
from catalog_sandbox.snowflake.sql.script import Parsed, only_reads, parse_script
from catalog_sandbox.snowflake.sql.tokens import place_of
from catalog_sandbox.snowflake.submission import Submission

_DONE = Result(("status",), [("Statement executed successfully.",)])
_ALL_DONE = Result(
    ("multiple statement execution",), [("Multiple statements executed successfully.",)]
)


@dataclass(frozen=True, slots=True)
class Statement:
    """An entry of the log. A request that is refused whole has one entry for all its text."""

    text: str
    is_write: bool
    error: str | None
    handle: str  # the request's, so the statements of one request share it
    signed_in_by: str


@dataclass(slots=True)
class Execution:
    outcome: Result | SqlError = _DONE
    children: list[Execution] = field(default_factory=list)
    handle: str = field(default_factory=lambda: str(uuid.uuid4()))
    created_on: int = field(default_factory=lambda: time.time_ns() // 1_000_000)


class Runner:
    def __init__(self, session: Session, submission: Submission, signed_in_by: str) -> None:
        self.log: list[Statement] = []
        self._session = session
        self._submission = submission
        self._signed_in_by = signed_in_by
        self._wanted_count = submission.count("multi_statement_count", 1)
        self._execution = Execution()

    def run(self) -> Execution:
        execution, text = self._execution, self._submission.statement
        try:
            statements = self._admitted(text)
        except SqlError as error:
            self._note(text, not only_reads(text), error)
            execution.outcome = error
            return execution
        try:
            if len(statements) == 1:
                execution.outcome = self._run_one(statements[0])
            else:
                execution.children = [Execution(self._run_nested(each)) for each in statements]
                execution.outcome = _ALL_DONE
        except SqlError as error:
            execution.outcome = error
        return execution

    def _admitted(self, text: str) -> list[Parsed]:
        session = self._session
        is_known = session.switches.view_column_comments != "syntax_error"
        try:
            statements = parse_script(text, knows_view_column_comments=is_known)
        except RecursionError:
            raise compilation_error("Statement is nested too deeply.") from None
        if self._wanted_count not in (0, len(statements)):
            raise SqlError(
                f"Actual statement count {len(statements)} did not match "
                f"the desired statement count {self._wanted_count}.",
                "000008",
                "0A000",
            )
        if len(statements) > 1:
            if session.bindings:
                raise SqlError("Bind variables are not supported with multiple statements.")
            session.use_warehouse()
        elif isinstance(statements[0].command, AlterSession):
            raise SqlError("Command not supported by SQL API: ALTER_SESSION", "391911", "0A000")
        return statements

    def _run_nested(self, statement: Parsed) -> Result:
        try:
            return self._run_one(statement)
        except SqlError as error:
            if error.status == 408:  # the timeout is the whole request's
                raise
            line, position = place_of(self._submission.statement, statement.start)
            raise failed_among_several(statement.text, line, position, error) from None

    def _run_one(self, statement: Parsed) -> Result:
        is_write = isinstance(statement.command, Definition)
        try:
            self._act_out_switches(statement.text)
            result = self._result(statement)
        except SqlError as error:
            has_hints = self._session.switches.privilege_hints
            reported = add_privilege_hint(error, identity.ROLE) if has_hints else error
            self._note(statement.text, is_write, reported)
            raise reported from None
        self._note(statement.text, is_write, None)
        return result

    def _act_out_switches(self, text: str) -> None:
        switches = self._session.switches
        if switches.max_statement_bytes and len(text.encode()) > switches.max_statement_bytes:
            raise compilation_error("Statement is too large or complex to compile.")
        if switches.time_out_matching is not None and switches.time_out_matching in text:
            raise timed_out(self._submission.timeout or 604_800)
        if switches.fail_matching is not None and switches.fail_matching in text:
            message = "SQL execution internal error:\nProcessing aborted due to error 300002."
            raise SqlError(message, "000603", "XX000")

    def _result(self, statement: Parsed) -> Result:
        match statement.command:
            case Query() as query:
                return run_query(self._session, query)
            case Show() as show:
                return run_show(self._session, show)
            case AlterSession(ignores_case):
                self._session.ignores_quoted_case = ignores_case
            case definition:
                run_definition(self._session, definition)
        return _DONE

    def _note(self, text: str, is_write: bool, error: SqlError | None) -> None:
        message = None if error is None else str(error)
        self.log.append(
            Statement(text, is_write, message, self._execution.handle, self._signed_in_by)
        )
