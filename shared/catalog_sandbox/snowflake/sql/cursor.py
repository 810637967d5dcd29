"""Walks the tokens of a text, for the parsers."""

from collections.abc import Callable

from catalog_sandbox.snowflake.errors import SqlError
from catalog_sandbox.snowflake.sql.tokens import Token, syntax_error, tokenize

_RESERVED = frozenset(
    """ALL ALTER AND ANY AS BETWEEN BY CASE CAST CHECK COLUMN CONNECT CONSTRAINT CREATE CROSS
    CURRENT DELETE DISTINCT DROP ELSE EXISTS FALSE FOLLOWING FOR FROM FULL GRANT GROUP HAVING ILIKE
    IN INCREMENT INNER INSERT INTERSECT INTO IS JOIN LATERAL LEFT LIKE MINUS NATURAL NOT NULL OF ON
    OR ORDER QUALIFY REGEXP REVOKE RIGHT RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE
    TABLESAMPLE THEN TO TRIGGER TRUE UNION UNIQUE UPDATE USING VALUES WHEN WHENEVER WHERE
    WITH""".split()  # noqa: SIM905
)


class Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self._tokens = tokenize(text)
        self._index = 0
        self._placeholders = 0

    def peek(self, ahead: int = 0) -> Token:
        try:
            return self._tokens[self._index + ahead]
        except IndexError:
            return self._tokens[-1]

    def previous(self) -> Token:
        return self._tokens[self._index - 1]

    def take(self) -> Token:
        token = self.peek()
        self._index += 1
        return token

    def at(self, *words: str, ahead: int = 0) -> bool:
        """Whether these keywords or symbols come next, in this order."""
        for offset, word in enumerate(words, ahead):
            token = self.peek(offset)
            if token.value != word or token.kind not in ("word", "symbol"):
                return False
        return True

    def accept(self, *words: str) -> bool:
        if found := self.at(*words):
            self._index += len(words)
        return found

    def accept_one_of(self, *phrases: str) -> str | None:
        return next((phrase for phrase in phrases if self.accept(*phrase.split())), None)

    def expect(self, *words: str) -> None:
        for word in words:
            if not self.accept(word):
                raise self.unexpected()

    def expect_one_of(self, *phrases: str) -> str:
        if (phrase := self.accept_one_of(*phrases)) is None:
            raise self.unexpected()
        return phrase

    def unexpected(self, token: Token | None = None) -> SqlError:
        token = token or self.peek()
        return syntax_error(self.text, token.start, token.end)

    def at_identifier(self) -> bool:
        token = self.peek()
        return token.kind == "quoted" or (token.kind == "word" and token.value not in _RESERVED)

    def identifier(self) -> str:
        if not self.at_identifier():
            raise self.unexpected()
        return self.take().value

    def name(self, max_parts: int = 3) -> tuple[str, ...]:
        parts = [self.identifier()]
        while len(parts) < max_parts and self.accept("."):
            parts.append(self.identifier())
        return tuple(parts)

    def literal(self, kind: str = "string") -> str:
        if self.peek().kind != kind:
            raise self.unexpected()
        return self.take().value

    def listed[Item](self, read: Callable[[], Item]) -> list[Item]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def next_placeholder(self) -> int:
        self._placeholders += 1
        return self._placeholders
