"""The checks as a list for people, and as one JSON object for programs."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from catalog_sync.cli.check.probing import Check
from catalog_sync.cli.terminal import Exit, out, plain
from catalog_sync.model.checks import Answer, Verdict, counted
from catalog_sync.model.tally import SAMPLES

_OUTCOMES = {Exit.OK: "ok", Exit.USAGE: "failed", Exit.ATTENTION: "partial"}
_MARKS = {
    Verdict.PASSED: ("ok", "green"),
    Verdict.UNTESTED: ("?", "cyan"),
    Verdict.SKIPPED: ("-", "dim"),
    Verdict.WARNING: ("warn", "bold yellow"),
    Verdict.FAILED: ("FAIL", "bold red"),
}
_OF_ASSUMPTIONS = {
    Verdict.PASSED: "Confirmed: ",
    Verdict.UNTESTED: "Not tested: ",
    Verdict.WARNING: "Refuted: ",
    Verdict.FAILED: "Refuted: ",
}
_NAME_WIDTH = 19


def print_json(checks: Sequence[Check], calls: dict[str, int], status: Exit) -> None:
    listed = [
        {
            "job": check.job or None,
            "part": check.part,
            "name": check.name,
            "assumption": check.is_assumption,
            "verdict": check.verdict,
            "messages": [_sentence(check, answer) for answer in check.answers],
        }
        for check in checks
    ]
    problems, notices = (_findings(checks, v) for v in (Verdict.FAILED, Verdict.WARNING))
    result = {"outcome": _OUTCOMES[status], "calls": calls, "problems": problems}
    print(json.dumps({**result, "notices": notices, "checks": listed}))


def print_checks(checks: Sequence[Check]) -> None:
    for (job, part), group in groupby(checks, lambda check: (check.job, check.part)):
        out.print(plain(job, "bold") + plain(f"  {part}") if job else plain(part, "bold"))
        table = Table.grid(padding=(0, 1))
        table.add_column(width=4, no_wrap=True)
        table.add_column(width=_NAME_WIDTH, overflow="fold")
        table.add_column(overflow="fold")
        for row in _rows(list(group)):
            table.add_row(*row)
        out.print(Padding(table, (0, 0, 0, 2), expand=False))
        out.print()


def _rows(checks: list[Check]) -> Iterator[tuple[Text, Text, Text]]:
    skipped = [check for check in checks if check.verdict is Verdict.SKIPPED]
    for check in (check for check in checks if check not in skipped):
        for number, answer in enumerate(check.answers):
            name = plain("" if number else check.name)
            yield Text(*_MARKS[answer.verdict]), name, _details(check, answer)
    if skipped:
        names = ", ".join(check.name for check in skipped)
        which = f" Not checked: {names}." * (skipped != checks)
        text = plain(skipped[0].answers[0].message + which, "dim")
        yield Text(*_MARKS[Verdict.SKIPPED]), Text("Skipped", "dim"), text


def _details(check: Check, answer: Answer) -> Text:
    is_calm = answer.verdict in (Verdict.PASSED, Verdict.UNTESTED)
    lines = [plain(_message(check, answer), "dim" if is_calm else "")]
    if shown := [sample for sample in answer.samples if sample not in answer.message][:20]:
        more = max(answer.count, len(answer.samples)) - min(len(answer.samples), 20)
        lines.append(plain(", ".join(shown) + f" and {more:,} more" * (more > 0), "dim"))
    if answer.fix:
        lines.append(Text.assemble(("Fix: ", "bold"), plain(answer.fix)))
    return Text("\n").join(lines)


def print_summary(checks: Sequence[Check], *, offline: bool, is_read_only: bool) -> None:
    problems, warnings = (len(_findings(checks, v)) for v in (Verdict.FAILED, Verdict.WARNING))
    verdicts = [check.verdict for check in checks]
    if assumed := [check for check in checks if check.is_assumption]:
        confirmed = sum(check.verdict is Verdict.PASSED for check in assumed)
        unknown = sum(
            check.verdict in (Verdict.UNTESTED, Verdict.SKIPPED) or bool(check.answers[0].code)
            for check in assumed
        )
        out.print(
            f"Assumptions about the services: {confirmed} confirmed, "
            f"{len(assumed) - confirmed - unknown} refuted, {unknown} could not be tested."
        )
    counts = [f"{counted(verdicts.count(Verdict.PASSED), 'check')} passed"]
    counts += [counted(warnings, "warning")] * bool(warnings)
    counts += [f"{verdicts.count(Verdict.SKIPPED)} skipped"] * (Verdict.SKIPPED in verdicts)
    if problems:
        headline = f"{counted(problems, 'problem')}.", "bold red"
        following = "Fix what failed, and check again."
    else:
        headline = "No problems.", "bold green"
        following = "Next: catalog-sync " + ("check" if offline else "plan JOB")
    ending = " Nothing was written." if is_read_only else ""
    out.print(Text.assemble(headline, f" {', '.join(counts)}.{ending}"))
    out.print(following, style="dim")


def _findings(checks: Sequence[Check], verdict: Verdict) -> list[dict[str, Any]]:
    """As a run has them. A cause that several checks meet is one finding."""
    found: dict[tuple[str, ...], dict[str, Any]] = {}
    for check in checks:
        for answer in (answer for answer in check.answers if answer.verdict is verdict):
            default = "config" if check.part == "config" else check.name.lower()
            finding = {
                "code": answer.code or re.sub(r"\W+", "-", default),
                "message": _sentence(check, answer),
                "count": answer.count or len(answer.samples) or 1,
                "samples": list(answer.samples[:SAMPLES]),
            }
            found.setdefault((_sentence(check, answer), *answer.samples), finding)
    return list(found.values())


def _sentence(check: Check, answer: Answer) -> str:
    return f"{_message(check, answer)} {answer.fix}".strip()


def _message(check: Check, answer: Answer) -> str:
    if not check.is_assumption:
        return answer.message
    # With a code it is an error that came in the way, and says nothing about the assumption.
    return (
        _OF_ASSUMPTIONS.get(Verdict.UNTESTED if answer.code else answer.verdict, "")
        + answer.message
    )
