"""The `check` command: the config, then the state and each job's source and target."""

import logging
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from pydantic import BaseModel, SecretStr

from catalog_sync.assemble import cloud_of, registry
from catalog_sync.cli.check import output
from catalog_sync.cli.check.canaries import Canaries, CanaryOptions
from catalog_sync.cli.check.inspection import Inspection, Side
from catalog_sync.cli.check.probing import Check, ImpatientServices, Part, probe_all
from catalog_sync.cli.check.state import state_probes
from catalog_sync.cli.terminal import Exit, LogLines, err
from catalog_sync.errors import ConfigError, SyncError
from catalog_sync.model.checks import (
    Answer,
    Probe,
    Stops,
    Verdict,
    counted,
    failed,
    passed,
    sign_in,
)
from catalog_sync.model.tally import Tally
from catalog_sync.runtime.embedded import embedded_ports
from catalog_sync.runtime.logs import send_logs_to
from catalog_sync.runtime.registry import IdRegistry
from catalog_sync.runtime.services import LiteralSecrets, Secrets, Services

CONFIG = "config"
LONGEST_CALL = 60  # so that a call and its one retry end within a slow probe's time


def check_jobs(
    config: Path,
    job: str | None,
    *,
    offline: bool,
    as_json: bool,
    canary: CanaryOptions | None = None,
) -> Exit:
    send_logs_to(LogLines(logging.WARNING))
    checks: list[Check] = []
    tallies: list[Tally] = []
    for section in _run_checks(config, job, tallies, offline=offline, canary=canary):
        checks += section
        if not as_json:
            output.print_checks(section)
    failed_parts = {check.part for check in checks if check.verdict is Verdict.FAILED}
    status = Exit.USAGE if CONFIG in failed_parts else Exit.ATTENTION if failed_parts else Exit.OK
    if as_json:
        output.print_json(checks, _count_calls(tallies), status)
    else:
        output.print_summary(checks, offline=offline, is_read_only=canary is None)
    return status


def _run_checks(
    config: Path,
    job: str | None,
    tallies: list[Tally],
    *,
    offline: bool,
    canary: CanaryOptions | None,
) -> Iterator[list[Check]]:
    """Yields the checks in sections, so that the user sees them before the canary asks."""
    try:
        inspection = Inspection(config, registry(), job)
    except ConfigError as error:  # there is no document to look into
        yield [Check("", CONFIG, "File", [failed(mistake) for mistake in error.mistakes])]
        return
    checks = [Check("", CONFIG, "Settings", list(_verdict_on(inspection)))]
    if not offline and not inspection.is_usable:
        why = "No service is called until the mistakes outside the jobs are corrected."
        checks.append(Check("", CONFIG, "Services", [Answer(Verdict.SKIPPED, why)]))
    yield checks
    if not offline and inspection.is_usable:
        yield from _check_services(inspection, tallies, canary)


def _count_calls(tallies: list[Tally]) -> dict[str, int]:
    calls: Counter[str] = Counter()
    for tally in tallies:
        for name, count in tally.so_far().items():
            if name.startswith("calls."):
                calls[name.removeprefix("calls.")] += count
    return calls


def _verdict_on(inspection: Inspection) -> Iterator[Answer]:
    mistakes = list(inspection.mistakes)
    for side in () if inspection.settings.cloud or not inspection.is_usable else inspection.sides:
        for secret in _secrets_in(side.connection):
            try:
                LiteralSecrets().read(secret)
            except ConfigError as error:
                mistakes.append(
                    f"{inspection.document.place('connections', side.through)}: {error}"
                )
    for mistake in dict.fromkeys(mistakes):
        yield Answer(Verdict.FAILED, mistake, code=ConfigError.code)
    for doubt in inspection.doubts:
        yield Answer(Verdict.WARNING, doubt, code=ConfigError.code)
    if not mistakes:
        yield passed(f"{inspection.document.path}, with {counted(len(inspection.jobs), 'job')}")


def _check_services(
    config: Inspection, tallies: list[Tally], canary: CanaryOptions | None
) -> Iterator[list[Check]]:
    secrets = cloud_of(config).secrets if config.settings.cloud else LiteralSecrets()
    # Adapters get a registry of their own, since opening the real state could create it.
    with (
        TemporaryDirectory(prefix="catalog-sync-") as directory,
        embedded_ports(Path(directory)) as ports,
    ):
        ids = IdRegistry(ports.store, lasting=False)

        def create_services[S: Services](kind: type[S]) -> S:
            tallies.append(Tally())
            return kind(tallies[-1], secrets, ids, lambda _: None)

        canaries = Canaries(config, canary, partial(create_services, Services)) if canary else None
        parts = [Part("", "state", "", Tally(), state_probes(config))]
        tallies.append(parts[0].tally)
        unbuilt: dict[str, Exception] = {}
        with err.status("Checking"):
            for side in config.sides:
                services = create_services(ImpatientServices)
                probes = _probes_of(config, side, services, unbuilt)
                parts.append(Part(side.job, side.label, side.through, services.tally, probes))
            checks = probe_all(parts)
        yield checks
        if canaries:
            yield from canaries.run(checks)


def _probes_of(
    config: Inspection, side: Side, services: ImpatientServices, unbuilt: dict[str, Exception]
) -> list[Probe]:
    """`unbuilt` has the connections whose client cannot be made, which is slow to find out."""

    def say(verdict: Verdict, message: str) -> list[Probe]:
        return [Probe("Access", partial(Answer, verdict, message))]

    if side.job not in config.jobs or side.connection is None:
        return say(Verdict.SKIPPED, "Its settings have a mistake.")
    if not side.adapter.checks:
        return say(Verdict.UNTESTED, "It brings no checks. `catalog-sync plan` will try it.")
    secrets = list(_secrets_in(side.connection))
    read = Probe("Secrets", partial(_read, services.secrets, secrets), Stops.THE_CONNECTION)
    if side.through not in unbuilt:
        try:
            build = resolve_name(side.adapter.checks)
            timeout = min(side.connection.timeout, LONGEST_CALL)
            connection = side.connection.model_copy(update={"timeout": timeout})
            probes = build(config.jobs[side.job], side.settings, connection, services)
            return [*[read] * bool(secrets), *probes]
        except Exception as error:  # worded like any probe's, when it is raised again
            unbuilt[side.through] = error

    def raise_again() -> Answer:
        raise unbuilt[side.through]

    return [sign_in(raise_again)]


def _secrets_in(settings: BaseModel | None) -> Iterator[SecretStr]:
    for _, value in settings or ():
        if isinstance(value, SecretStr):
            yield value
        elif isinstance(value, BaseModel):
            yield from _secrets_in(value)


def _read(secrets: Secrets, settings: list[SecretStr]) -> Iterator[Answer]:
    for setting in settings:
        try:
            secrets.read(setting)
        except SyncError as error:
            yield failed(str(error))
    yield passed(f"{len(settings)} read")
