"""Times a crawl beside DataHub's Dataplex source, on one sandbox in a process of its own.

python -m tests.benchmarks.peer_crawl [--seed N] [--tables N] [--datasets N] [--repeats N] ...

Each crawl has a new process, and its clock starts after the imports. Run .ci/peers once before.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import requests
import yaml

from catalog_sync.assemble import load_config, new_order, open_ports, open_run
from catalog_sync.engine.commands import carry_out
from catalog_sync.engine.context import Mode
from catalog_sync.runtime.memory import collect_garbage_rarely
from tests.benchmarks.harness import PROGRAM, sandbox
from tests.benchmarks.seeded import Chance
from tests.estates import scenario

PEERS = Path(__file__).parents[1] / "peers"
BUCKET = "exports-eu"
SOURCE_SERVICES = ("dataplex", "storage", "bigquery", "resource_manager")
PEER_SETTINGS = {
    "project_ids": ["p"],
    "entries_locations": ["eu"],
    "include_lineage": False,
    "include_glossaries": False,
    "max_workers_entries": 100,
}
PEER_EXPORT = {
    "extraction_method": "export",
    "export_config": {
        "export_job_runner_project": "p",
        "export_bucket_config": {"eu": BUCKET},
        "export_poll_seconds": 1,
    },
}
DEFAULTS = {
    "seed": secrets.randbelow(10_000),
    "tables": 5000,
    "columns": 20,
    "datasets": 25,
    "latency-ms": 50,
    "repeats": 3,
}
ROWS = {"cold": 10, "export": 5, "unchanged": 20}  # with how many times faster we aim to be


def estate(size):
    datasets = Chance(size.seed).datasets(size.tables, size.datasets, [size.columns])
    content = scenario({"buckets": {BUCKET: {"location": "eu"}}}, **datasets)
    content["jobs"]["catalog"]["source"]["locations"] = ["eu"]
    # The peer warns about link lines in an export, and a crawl with a warning is not compared.
    content["google"]["switches"] = {"export_has_links": False}
    return content


def peer_python():
    if given := os.environ.get("CATALOG_SYNC_PEER_PYTHON"):
        return given
    requirements = (PEERS / "requirements.txt").read_bytes()
    checksum = subprocess.check_output("cksum", input=requirements).split()[0].decode()
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    environment = cache / "catalog-sync" / f"peers-{checksum}"
    if not (environment / "complete").exists():
        sys.exit("This needs DataHub's own code. Run .ci/peers once.")
    return environment / "bin" / "python"


def theirs(folder, settings):
    endpoints = json.loads((folder / "endpoints.json").read_text())
    with tempfile.TemporaryDirectory() as home:
        result = Path(home, "result.json")
        process = subprocess.run(
            [peer_python(), PEERS / "scripts" / "timed_crawl.py", result],
            input=json.dumps({"endpoints": endpoints, "config": settings}),
            env={"HOME": home, "NO_GCE_CHECK": "true", "DATAHUB_TELEMETRY_ENABLED": "false"},
            cwd=home,
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stderr[-3000:]
        return json.loads(result.read_text())


def ours(folder):
    command = [sys.executable, "-m", __spec__.name, "--crawl", folder / "catalog-sync.yaml"]
    return json.loads(subprocess.check_output(command))


def crawl_here(config_path):
    collect_garbage_rarely()  # as the command line and the functions do
    config = load_config(config_path)
    job = config.job("catalog")
    import_module("catalog_sync.systems.dataplex.catalog")
    import_module("google.cloud.storage")
    with (
        open_ports(config) as ports,
        open_run(job, ports, new_order(job, ports, Mode.CRAWL)) as run,
    ):
        began, cpu = time.perf_counter(), time.process_time()
        result = carry_out(run)
        taken = {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - cpu}
        assert (result.outcome, result.notices) == ("ok", []), result
        tables = [item for item in run.snapshots.items(run.manifest) if not item.ref.container]
    return {**taken, "tables": len(tables), "columns": sum(len(t.record.columns) for t in tables)}


def measured(control, size, crawl, *arguments):
    requests.delete(f"{control}/calls")
    began = time.perf_counter()
    figures = crawl(*arguments)
    figures["process_seconds"] = time.perf_counter() - began
    read = figures.pop("tables"), figures.pop("columns")
    assert read == (size.tables, size.tables * size.columns), read
    calls = requests.get(f"{control}/calls").json()
    return {**figures, "calls": sum(sum(calls[name].values()) for name in SOURCE_SERVICES)}


def compare(row, size):
    quotas = ["--quotas"] if row == "unchanged" else []
    with sandbox(estate(size), "--latency-ms", str(size.latency_ms), *quotas) as (folder, control):
        if row == "export":
            config = yaml.safe_load((folder / "catalog-sync.yaml").read_text())
            config["connections"]["dataplex"] |= {"bucket": BUCKET, "export_above": 0}
            (folder / "catalog-sync.yaml").write_text(yaml.safe_dump(config))
        if row == "unchanged":
            subprocess.run(
                [*PROGRAM, "run", "catalog"], cwd=folder, capture_output=True, check=True
            )
            time.sleep(60)  # so that what it spent of the quota slows nobody
        our_runs = []
        for _ in range(size.repeats):
            if row != "unchanged":
                shutil.rmtree(folder / "state", ignore_errors=True)
            our_runs.append(measured(control, size, ours, folder))
        settings = PEER_SETTINGS | (PEER_EXPORT if row == "export" else {})
        peer = measured(control, size, theirs, folder, settings)
    our_runs.sort(key=lambda figures: figures["seconds"])
    median = our_runs[len(our_runs) // 2]
    ratios = {name: peer[name] / median[name] for name in peer}
    each = ", ".join(f"{figures['seconds']:.2f}" for figures in our_runs)
    print(f"{row}: the target is {ROWS[row]} times faster. Our crawls took {each} s")
    for label, figures in (("peer", peer), ("ours", median), ("ratio", ratios)):
        print(f"  {label:<6}", {name: round(x, 2) for name, x in figures.items()}, flush=True)


def main():
    parser = argparse.ArgumentParser()
    for name, default in DEFAULTS.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--crawl", type=Path, help=argparse.SUPPRESS)
    size = parser.parse_args()
    if size.crawl:
        print(json.dumps(crawl_here(size.crawl)))
    else:
        peer_python()
        print(f"seed {size.seed}")
        for row in size.rows:
            compare(row, size)


if __name__ == "__main__":
    main()
