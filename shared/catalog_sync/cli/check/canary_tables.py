"""Parses the values of `--canary-table`, and assigns each table to the targets that accept it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from catalog_sync.config.validation import suggest
from catalog_sync.errors import ConfigError
from catalog_sync.model.canary import Canary

CanaryFactory = Callable[[str | None], Canary]  # takes the table's name

# A job's name has no dot or quote, so an `=` inside a quoted table name is no separator.
_OPTION = re.compile(r'(?:(?P<job>[^=."]+)=)?(?P<table>.*)', re.DOTALL)


def assign_tables(
    options: Sequence[str], factories: Mapping[str, CanaryFactory], job_names: Collection[str]
) -> dict[str, str]:
    """Returns the table of each job in `factories` that gets one. It makes no call.

    `JOB=NAME` applies to that job. `NAME` applies to every other job whose target accepts a name
    of that form, so that one command can test both a BigQuery and a Snowflake target.
    """
    parsed = [_parse_option(option, job_names) for option in options]
    jobs_with_own_table = {job for job, _ in parsed if job}
    tables: dict[str, str] = {}
    for named_job, table in parsed:
        jobs = (
            factories.keys() & {named_job} if named_job else factories.keys() - jobs_with_own_table
        )
        for job in _find_accepting_jobs(table, {job: factories[job] for job in sorted(jobs)}):
            if tables.setdefault(job, table) != table:
                raise ConfigError(
                    f"--canary-table: both {tables[job]} and {table} apply to the job `{job}`, "
                    "which takes one table. Write JOB=NAME once for each job."
                )
    return tables


def _parse_option(option: str, job_names: Collection[str]) -> tuple[str, str]:
    """Returns the job, which is empty if `option` names none, and the table."""
    match = _OPTION.fullmatch(option)
    assert match
    job, table = (match["job"] or "").strip(), match["table"].strip()
    if job and job not in job_names:
        hint = suggest(job, job_names)
        raise ConfigError(f"--canary-table {option}: there is no job `{job}`. {hint}")
    if not table:
        raise ConfigError(f"--canary-table `{option}` names no table. Write NAME or JOB=NAME.")
    return job, table


def _find_accepting_jobs(table: str, factories: Mapping[str, CanaryFactory]) -> list[str]:
    """Raises ConfigError if a target rejects `table` and no other target would write to it."""
    jobs: list[str] = []
    rejections: list[str] = []
    for job, create_canary in factories.items():
        try:
            if create_canary(table).description != create_canary(None).description:
                jobs.append(job)
        except ConfigError as error:
            rejections += error.mistakes
    if rejections and not jobs:
        raise ConfigError(*dict.fromkeys(rejections))
    return jobs
