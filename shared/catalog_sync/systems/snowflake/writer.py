"""Sends many statements in each request, and narrows a failure to the values at fault."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from more_itertools import constrained_batches, map_reduce

from catalog_sync.model.resources import Harmless, Key
from catalog_sync.systems.snowflake.client import Client
from catalog_sync.systems.snowflake.errors import Cause, SqlError
from catalog_sync.systems.snowflake.kinds import (
    EXTERNAL_TABLE_COMMENT,
    UNDOCUMENTED_COMMENT_FORMS,
    Kind,
    get_undocumented_comment_form,
)
from catalog_sync.systems.snowflake.refusals import Refusals
from catalog_sync.systems.snowflake.statements import Edit, Statement, grouped
from catalog_sync.systems.snowflake.tags import Tags

STATEMENTS_PER_REQUEST = 100
REQUEST_BYTES = 900_000  # above 1 MB, Snowflake cannot recognise a retry

_Request = Sequence[Statement]
_Refusals = list[tuple[Edit, str]]


class Writer:
    """An edit's doubt is what may keep it from landing. Edits with one doubt share their fate."""

    def __init__(self, client: Client, tags: Tags) -> None:
        self._client = client
        self._tags = tags
        self._refusals = Refusals(client)
        self._verdicts: dict[str, str] = {}  # Snowflake's words, by tag or doubt
        self._settled = {""}  # doubts that proved groundless

    def script(self, edits: Sequence[Edit]) -> list[str]:
        return [statement.text for _, its in self._by_doubt(edits) for statement in its]

    def write(self, edits: Sequence[Edit], check_lease: Callable[[], None]) -> dict[Key, str]:
        refusals: _Refusals = []
        for doubt, statements in self._by_doubt(edits):
            # A syntax error would stop a whole request, so a doubtful statement is tried alone.
            while statements and doubt not in self._settled:
                refusals += self._send([statements.popleft()], doubt, check_lease)
            for request in constrained_batches(
                statements, REQUEST_BYTES, STATEMENTS_PER_REQUEST, get_len=_size, strict=False
            ):
                refusals += self._send(request, doubt, check_lease)
        # A key keeps its last reason, which must not be a harmless one in place of a problem.
        refusals.sort(key=lambda refusal: not isinstance(refusal[1], Harmless))
        return {edit.key: reason for edit, reason in refusals}

    def get_refused_comment_forms(self) -> dict[str, str]:
        """Returns Snowflake's reason for each undocumented comment form that it refused."""
        return {f: self._verdicts[f] for f in UNDOCUMENTED_COMMENT_FORMS if f in self._verdicts}

    def _by_doubt(self, edits: Iterable[Edit]) -> list[tuple[str, deque[Statement]]]:
        """The sure first. Then views, whose verdict also holds for materialized views."""
        groups = map_reduce(edits, self._doubt)
        doubts = sorted(groups, key=lambda doubt: (bool(doubt), doubt != Kind.VIEW, doubt))
        return [(doubt, deque(grouped(groups[doubt]))) for doubt in doubts]

    def _doubt(self, edit: Edit) -> str:
        if edit.tag:
            return self._tags.doubt(edit.tag, edit.value) if edit.value else ""
        return get_undocumented_comment_form(edit.kind, edit.name)

    def _send(self, first: _Request, doubt: str, check_lease: Callable[[], None]) -> _Refusals:
        refusals: _Refusals = []
        pending = [first]
        while pending:
            request = self._without_hopeless(pending.pop(), doubt, refusals)
            if not request:
                continue
            try:
                self._client.run([statement.text for statement in request], check_lease)
                self._settled.add(doubt)
                self._record_success(request)
            except SqlError as error:
                # Setting a value twice does no harm, so what may have run can be sent again.
                failed = 0 if len(request) == 1 else error.statement
                if failed is None:
                    pending += reversed(_halves(request))
                    continue
                self._record_success(request[:failed])
                pending.append(request[failed + 1 :])
                statement = request[failed]
                if reason := self._judge(statement.edits, doubt, error):
                    refusals += ((edit, reason) for edit in statement.edits)
                else:
                    pending += ([Statement(half)] for half in reversed(_halves(statement.edits)))
        return refusals

    def _record_success(self, statements: _Request) -> None:
        self._refusals.record_success(edit for each in statements for edit in each.edits)

    def _without_hopeless(self, request: _Request, doubt: str, refusals: _Refusals) -> _Request:
        left = []
        for statement in request:
            hopeful = []
            for edit in statement.edits:
                if verdict := (
                    self._verdicts.get(edit.tag)
                    or self._verdicts.get(doubt)
                    or self._refusals.get_reason(edit)
                ):
                    refusals.append((edit, verdict))
                else:
                    hopeful.append(edit)
            if len(hopeful) == len(statement.edits):
                left.append(statement)
            elif hopeful:
                left.append(Statement(hopeful))
        return left

    def _judge(self, edits: Sequence[Edit], doubt: str, error: SqlError) -> str:
        """Why all of a statement's edits are refused. Empty if only some may be at fault."""
        first, reason = edits[0], str(error)
        is_trial = doubt not in self._settled
        is_unsupported = error.cause in (Cause.FORM, Cause.WRONG_KIND)
        if is_trial and doubt == EXTERNAL_TABLE_COMMENT and is_unsupported:
            self._verdicts[doubt] = Harmless(f"External tables get no comments. {reason}")
            return self._verdicts[doubt]
        if error.cause is Cause.PRIVILEGE and first.kind is Kind.SCHEMA and len(edits) > 1:
            return ""  # on a schema, a tag that carries a policy needs a privilege of its own
        if error.is_about_the_object:
            return self._refusals.record_failure(edits, error)
        if first.tag and error.cause is Cause.TAG and len({edit.tag for edit in edits}) == 1:
            self._verdicts[first.tag] = reason
        elif is_trial and first.tag and error.cause is not Cause.TAG:
            self._verdicts[doubt] = reason
        elif is_trial and error.cause is Cause.FORM:
            reason = Harmless(f"The columns of {doubt.lower()}s get no comments. {reason}")
            self._verdicts[doubt] = reason
            if doubt == Kind.VIEW:
                self._verdicts[Kind.MATERIALIZED_VIEW] = reason
        elif len(edits) > 1:
            return ""
        return reason


def _size(statement: Statement) -> int:
    return len(statement.text.encode())


def _halves[T](whole: Sequence[T]) -> list[Sequence[T]]:
    return [whole[: len(whole) // 2], whole[len(whole) // 2 :]]
