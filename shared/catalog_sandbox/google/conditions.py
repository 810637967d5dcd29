"""Parses the AND, OR, NOT and parentheses that list filters and search queries share."""

import re
from collections import deque
from collections.abc import Callable

from catalog_sandbox.google.records import EntryRecord
from catalog_sandbox.rpc import invalid

Condition = Callable[[EntryRecord], bool]
type _Test[Item] = Callable[[Item], bool]
# Builds a test from a field, an operator and a value.
type _Comparer[Item] = Callable[[str, str, str], _Test[Item]]
type _WordMatcher[Item] = Callable[[str], _Test[Item]]

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<field>\w[\w.]*) \s* (?P<operator><=|>=|!=|[=<>:]) \s*
            (?P<value>"(?:[^"\\]|\\.)*" | \([^()]*\) | [^\s()"]+)
        | (?P<word>[-()]|[^\s()]+)
    )""",
    re.VERBOSE,
)


def parse_condition[Item](
    text: str, compare: _Comparer[Item], match_word: _WordMatcher[Item] | None = None
) -> _Test[Item]:
    """A word without a field and an operator is an error, unless `match_word` is given."""
    parser = _Parser(text, compare, match_word)
    condition = parser.conjunction()
    if parser.tokens:
        raise invalid(f"Unbalanced parentheses in '{text}'.")
    return condition


def is_conjunction(text: str) -> bool:
    """Whether every comparison in a condition must hold."""
    return not any(token["word"] in ("OR", "NOT", "-") for token in _TOKEN.finditer(text))


class _Parser[Item]:
    """As in all of Google's filters, OR binds more tightly than AND."""

    def __init__(
        self, text: str, compare: _Comparer[Item], match_word: _WordMatcher[Item] | None
    ) -> None:
        self._match_word = match_word
        self.tokens = deque(_TOKEN.finditer(text))
        self._text = text
        self._compare = compare

    def conjunction(self) -> _Test[Item]:
        parts = [self._disjunction()]
        while self.tokens and self.tokens[0]["word"] != ")":
            self._accept("AND")
            parts.append(self._disjunction())
        return parts[0] if len(parts) == 1 else lambda item: all(part(item) for part in parts)

    def _disjunction(self) -> _Test[Item]:
        parts = [self._term()]
        while self._accept("OR"):
            parts.append(self._term())
        return parts[0] if len(parts) == 1 else lambda item: any(part(item) for part in parts)

    def _term(self) -> _Test[Item]:
        if self._accept("NOT") or self._accept("-"):
            negated = self._term()
            return lambda item: not negated(item)
        if self._accept("("):
            inner = self.conjunction()
            if not self._accept(")"):
                raise invalid(f"Unbalanced parentheses in '{self._text}'.")
            return inner
        if self._match_word and self.tokens and self.tokens[0]["word"] not in (None, ")"):
            return self._match_word(self.tokens.popleft()["word"])
        if not self.tokens or self.tokens[0]["word"]:
            raise invalid(f"Expected a field, an operator and a value in '{self._text}'.")
        token = self.tokens.popleft()
        value = token["value"]
        if value.startswith('"'):
            value = re.sub(r"\\(.)", r"\1", value[1:-1])
        return self._compare(token["field"], token["operator"], value)

    def _accept(self, word: str) -> bool:
        if self.tokens and self.tokens[0]["word"] == word:
            self.tokens.popleft()
            return True
        return False
