"""The commands and their options. Each imports its work when run, so `--help` stays quick."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from catalog_sync.cli.terminal import Exit, show_error
from catalog_sync.errors import ConfigError, SyncError
from catalog_sync.runtime.memory import collect_garbage_rarely

app = typer.Typer(
    help="Keeps data catalogs true. It shows its plan and touches only what it owns.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so secrets
)

DEFAULT_CONFIG = Path("catalog-sync.yaml")


def _jobs(ctx: typer.Context, incomplete: str) -> list[str]:
    from catalog_sync.config.document import Document

    try:
        jobs = Document(Path(ctx.params.get("config") or DEFAULT_CONFIG)).content["jobs"]
        return [name for name in jobs if name.startswith(incomplete)]
    except SyncError, LookupError, TypeError:
        return []


JobName = Annotated[
    str, typer.Argument(metavar="JOB", autocompletion=_jobs, help="A job in the config.")
]
ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The config.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Snapshot = Annotated[
    str | None, typer.Option(metavar="ID", help="Use this snapshot, or `latest`, and do not crawl.")
]
Limit = Annotated[int, typer.Option(min=0, help="Changes to show in the table; 0 shows all.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@app.command()
def init(
    flows: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FLOW]...", help="Such as dataplex-to-collibra. Defaults to all."),
    ] = None,
    instance: Annotated[str, typer.Option(help="This installation's name.")] = "prod",
    config: ConfigFile = DEFAULT_CONFIG,
    json: Json = False,
) -> None:
    """Write a commented config, and a JSON Schema for editors."""
    from catalog_sync.cli.init import write_config

    write_config(config, flows or [], instance, as_json=json)


@app.command()
def check(
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", autocompletion=_jobs, help="Defaults to all.")
    ] = None,
    config: ConfigFile = DEFAULT_CONFIG,
    offline: Annotated[bool, typer.Option("--offline", help="Only the config.")] = False,
    canary: Annotated[
        bool,
        typer.Option("--canary", help="Ask, then test each target with one scratch write."),
    ] = False,
    canary_table: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[JOB=]NAME",
            help="An existing table that the canary may annotate and restore. Repeatable.",
        ),
    ] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """List everything that is wrong with config, access and targets. Only --canary writes."""
    from catalog_sync.cli.check import check_jobs
    from catalog_sync.cli.check.canaries import CanaryOptions

    if canary and offline:
        raise ConfigError("--canary calls the targets, and --offline makes no call. Give one.")
    if canary_table and not canary:
        raise ConfigError("--canary-table is used only by the canary. Add --canary.")
    options = CanaryOptions(canary_table or (), yes) if canary else None
    raise typer.Exit(check_jobs(config, job, offline=offline, as_json=json, canary=options))


@app.command()
def plan(
    job: JobName,
    config: ConfigFile = DEFAULT_CONFIG,
    snapshot: Snapshot = None,
    limit: Limit = 100,
    sql: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the plan's SQL here.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the plan here, for a pull request.")
    ] = None,
    json: Json = False,
) -> None:
    """Show each change, before and after, with its reason. Writes nothing."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).plan(snapshot, limit, sql, markdown))


@app.command()
def run(
    job: JobName,
    config: ConfigFile = DEFAULT_CONFIG,
    snapshot: Snapshot = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="Only what changed since last time.")
    ] = False,
    json: Json = False,
) -> None:
    """Crawl, plan and apply."""
    from catalog_sync.cli.jobs import JobCommands

    if changes and snapshot:
        raise ConfigError("--changes reads the source, so it takes no --snapshot. Leave one out.")
    raise typer.Exit(JobCommands(config, job, json).run(snapshot, event=changes))


@app.command()
def crawl(job: JobName, config: ConfigFile = DEFAULT_CONFIG, json: Json = False) -> None:
    """Write a snapshot of the source. The target is not called."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).crawl())


@app.command()
def approve(
    job: JobName, config: ConfigFile = DEFAULT_CONFIG, yes: Yes = False, json: Json = False
) -> None:
    """Read the source again, and let the held removals go ahead, once."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).override(yes, approve=True))


@app.command()
def adopt(
    job: JobName, config: ConfigFile = DEFAULT_CONFIG, yes: Yes = False, json: Json = False
) -> None:
    """Take over what the job reports as conflicts."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).override(yes, adopt=True))


@app.command()
def prune(
    job: JobName, config: ConfigFile = DEFAULT_CONFIG, yes: Yes = False, json: Json = False
) -> None:
    """Remove what the job wrote and no longer covers."""
    from catalog_sync.cli.jobs import JobCommands
    from catalog_sync.engine.rules import OutOfScope

    raise typer.Exit(JobCommands(config, job, json).override(yes, out_of_scope=OutOfScope.PRUNE))


@app.command()
def release(
    job: JobName, config: ConfigFile = DEFAULT_CONFIG, yes: Yes = False, json: Json = False
) -> None:
    """Give up what the job wrote and no longer covers. It stays, but is no longer ours."""
    from catalog_sync.cli.jobs import JobCommands
    from catalog_sync.engine.rules import OutOfScope

    raise typer.Exit(JobCommands(config, job, json).override(yes, out_of_scope=OutOfScope.RELEASE))


@app.command()
def undo(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")],
    config: ConfigFile = DEFAULT_CONFIG,
    approve: Annotated[bool, typer.Option("--approve", help="Also tags that mask data.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Restore what a run overwrote, skip what has changed since, and pause its job."""
    from catalog_sync.cli.jobs import JobCommands, job_of_run

    commands = JobCommands(config, job_of_run(config, run), json)
    raise typer.Exit(commands.override(yes, undoes=run, approve=approve))


@app.command()
def pause(job: JobName, config: ConfigFile = DEFAULT_CONFIG, json: Json = False) -> None:
    """Stop the job's runs and events, deployed ones too. No change is lost."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).run(None, pauses=True))


@app.command()
def resume(job: JobName, config: ConfigFile = DEFAULT_CONFIG, json: Json = False) -> None:
    """Let a paused job run again."""
    from catalog_sync.cli.jobs import JobCommands

    raise typer.Exit(JobCommands(config, job, json).run(None, pauses=False))


@app.command()
def explain(
    job: JobName,
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Like project>dataset>table, or its end.")
    ],
    config: ConfigFile = DEFAULT_CONFIG,
    json: Json = False,
) -> None:
    """Say why an object is synced or left out, and which run wrote each value."""
    from catalog_sync.cli.explain import show_explanation

    show_explanation(config, job, name, as_json=json)


@app.command()
def report(
    config: ConfigFile = DEFAULT_CONFIG,
    output: Annotated[Path, typer.Option(metavar="FILE")] = Path("catalog-sync-report.html"),
    runs: Annotated[int, typer.Option(min=1, help="How many of each job's latest runs.")] = 30,
    json: Json = False,
) -> None:
    """Write one HTML page with every job, its runs and their changes."""
    from catalog_sync.cli.report import write_report

    write_report(config, output, runs, as_json=json)


@app.command()
def status(config: ConfigFile = DEFAULT_CONFIG, json: Json = False) -> None:
    """Show each job's last run, what is held or pending, and the next command."""
    from catalog_sync.cli.status import show_status

    raise typer.Exit(show_status(config, as_json=json))


@app.command()
def feed(job: JobName, config: ConfigFile = DEFAULT_CONFIG, json: Json = False) -> None:
    """Create or update the Dataplex metadata feed that tells the deployed job of changes."""
    from catalog_sync.cli.feed import subscribe

    subscribe(config, job, as_json=json)


@app.command()
def cortex(
    owner_email: Annotated[list[str], typer.Option(help="Owns every product. Can be repeated.")],
    config: Annotated[
        str, typer.Option("--config", "-c", help="Cortex's own: a path, or gs://...")
    ] = "config/config.yaml",
    kc_project_id: Annotated[
        str | None, typer.Option(help="Defaults to each dataset's project.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan; write nothing.")
    ] = False,
    adopt: Annotated[bool, typer.Option("--adopt", help="Take over Cortex's products.")] = False,
    approve: Annotated[bool, typer.Option("--approve", help="Let held removals go ahead.")] = False,
    connections: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            envvar="CATALOG_SYNC_CONFIG",
            help="Use this config's `dataplex` connection.",
        ),
    ] = None,
    _telemetry: Annotated[bool, typer.Option("--disable-telemetry", hidden=True)] = False,
    _root: Annotated[str, typer.Option("--data-modules-root-directory", hidden=True)] = "",
    json: Json = False,
) -> None:
    """Sync Cortex Framework's data products, in place of cortex-kc-sync. Keeps no state."""
    from catalog_sync.cli.cortex import sync_products

    flags = {"dry_run": dry_run, "as_json": json, "adopt": adopt, "approve": approve}
    raise typer.Exit(sync_products(config, owner_email, kc_project_id, connections, **flags))


@app.command()
def sandbox(
    scenario: Annotated[Path, typer.Argument(help="The estate and jobs to serve.")],
    folder: Annotated[Path, typer.Option("--dir", help="Gets the config, endpoints and state.")],
    latency_ms: Annotated[float, typer.Option(min=0, help="Added to every call.")] = 0,
    quotas: Annotated[bool, typer.Option("--quotas", help="Enforce the real quotas.")] = False,
    cloud: Annotated[bool, typer.Option("--cloud", help="Serve Firestore and the rest.")] = False,
    json: Json = False,
) -> None:
    """Serve stand-ins for the services on 127.0.0.1, until stopped."""
    from catalog_sync.cli.sandbox import serve

    serve(scenario, folder, latency_ms=latency_ms, quotas=quotas, cloud=cloud, as_json=json)


@app.command()
def demo(json: Json = False) -> None:
    """Run every flow on the sandbox, and tell the story. Needs no account."""
    from catalog_sync.cli.demo import tell

    raise typer.Exit(tell(as_json=json))


def main() -> None:
    collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may not have every character
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except SyncError as error:
        show_error(error, as_json="--json" in sys.argv)
        sys.exit(Exit.USAGE if isinstance(error, ConfigError) else Exit.FAILED)
