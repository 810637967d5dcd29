"""Standard output is for results; progress, logs, questions and errors go to standard error."""

import json
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from rich.console import Console
from rich.prompt import Confirm
from rich.text import Text

from catalog_sync.errors import ConfigError, SyncError

# Markup and highlighting are off, since most of what is printed is users' text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

COUNTS = ("created", "updated", "removed", "held", "conflicts", "out_of_scope")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    ATTENTION = 3  # partial or held


def plain(text: str, style: str = "") -> Text:
    """Control characters are spelled out, so that a name cannot drive the terminal."""
    return Text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], text), style)


class LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(plain(self.format(record), "dim"), soft_wrap=True)


def confirm_or_raise() -> None:
    """Asks before a write. Raises ConfigError unless the user agrees."""
    with suppress(EOFError):
        if Confirm.ask("Go ahead?", console=err, default=False):
            return
    raise ConfigError("Nothing was written. Answer y, or add --yes, to go ahead.")


def show_error(error: SyncError, *, as_json: bool) -> None:
    messages = error.mistakes if isinstance(error, ConfigError) else (str(error),)
    for message in messages:
        err.print(Text("error: ", "bold red") + plain(message), soft_wrap=True)
    if as_json:
        problems = [{"code": error.code, "message": m, "count": 1, "samples": []} for m in messages]
        nothing_ran = {"run": None, "job": None, "outcome": "failed", **dict.fromkeys(COUNTS, 0)}
        print(json.dumps({**nothing_ran, "calls": {}, "problems": problems, "notices": []}))


def write_file(path: Path, parts: Iterable[str]) -> None:
    try:
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(parts)
    except OSError as error:
        raise ConfigError(
            f"{path} cannot be written: {error.strerror}. Name another file."
        ) from None
