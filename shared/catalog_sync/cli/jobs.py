"""The commands that run one job."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from rich.console import Console

from catalog_sync.assemble import load_config, new_order, open_ports, open_run
from catalog_sync.cli import render
from catalog_sync.cli.markdown import as_markdown
from catalog_sync.cli.progress import progress_bar
from catalog_sync.cli.terminal import Exit, LogLines, confirm_or_raise, err, out, write_file
from catalog_sync.engine.commands import carry_out
from catalog_sync.engine.context import Mode, Run
from catalog_sync.engine.history import History
from catalog_sync.engine.journal import Journal
from catalog_sync.engine.result import Outcome, Result
from catalog_sync.errors import ConfigError
from catalog_sync.runtime.logs import send_logs_to

_EXITS = {Outcome.OK: Exit.OK, Outcome.FAILED: Exit.FAILED}
CHANGES_BEFORE_ASKING = 50


class JobCommands:
    def __init__(
        self, config: Path, job: str, as_json: bool, fixes: Mapping[str, str] | None = None
    ) -> None:
        """`fixes` rewords the commands that problems advise."""
        self._fixes = fixes or {}
        self._job = load_config(config).job(job)
        self._as_json = as_json
        send_logs_to(LogLines(logging.INFO))

    def plan(
        self,
        snapshot: str | None,
        limit: int,
        sql: Path | None = None,
        markdown: Path | None = None,
        **overrides: Any,
    ) -> Exit:
        with self.execute(Mode.PLAN, snapshot, **overrides) as (run, result):
            if self._as_json:
                render.print_json(result, changes=_changes(run), sql=_sql(run))
            else:
                _print_plan(out, run, result, limit)
            if markdown:
                write_file(markdown, as_markdown(result, _changes(run), _sql(run), limit))
            if sql:
                write_file(sql, (f"{statement}\n" for statement in _sql(run)))
        return _exit(result)

    def run(self, snapshot: str | None, **overrides: Any) -> Exit:
        with self.execute(Mode.APPLY, snapshot, **overrides) as (_, result):
            return self._report(result)

    def crawl(self) -> Exit:
        with self.execute(Mode.CRAWL) as (_, result):
            return self._report(result)

    def override(self, yes: bool, **overrides: Any) -> Exit:
        if not yes:
            with self.execute(Mode.PLAN, None, **overrides) as (run, result):
                _print_plan(err if self._as_json else out, run, result, CHANGES_BEFORE_ASKING)
            if result.outcome is Outcome.FAILED:
                return self._report(result) if self._as_json else Exit.FAILED
            confirm_or_raise()
        return self.run(None, **overrides)

    @contextmanager
    def execute(
        self, mode: Mode, snapshot: str | None = None, **overrides: Any
    ) -> Iterator[tuple[Run, Result]]:
        with open_ports(self._job.config) as ports:
            order = new_order(self._job, ports, mode, snapshot, **overrides)
            with open_run(self._job, ports, order) as run:
                with progress_bar(run.tally):
                    result = carry_out(run)
                for problem, (advice, instead) in product(result.problems, self._fixes.items()):
                    problem.message = problem.message.replace(advice, instead)
                yield run, result

    def _report(self, result: Result) -> Exit:
        if self._as_json:
            render.print_json(result)
        else:
            render.print_result(out, result)
            render.print_footer(out, result)
        return _exit(result)


def job_of_run(config: Path, run: str) -> str:
    loaded = load_config(config)
    with open_ports(loaded) as ports:
        for job in loaded.jobs if re.fullmatch(r"[\w-]+", run) else ():
            if History(ports.store, job).runs.get(run) or Journal(ports.files, job).has(run):
                return job
    raise ConfigError(f"No job has a run `{run}`. `catalog-sync status` and `report` show the ids.")


def _changes(run: Run) -> Iterator[dict[str, Any]]:
    # The target is opened only if there is a change to describe, since opening may have failed.
    return render.described(
        run.journal.read(run.order.id), lambda *field: run.target.describe(*field)
    )


def _sql(run: Run) -> Iterator[str]:
    return (f"{statement};" for statement in run.journal.script(run.order.id))


def _print_plan(console: Console, run: Run, result: Result, limit: int) -> None:
    render.print_changes(console, _changes(run), limit)
    render.print_statements(console, _sql(run), limit)
    render.print_result(console, result, planned=True)


def _exit(result: Result) -> Exit:
    return _EXITS.get(result.outcome, Exit.ATTENTION)
