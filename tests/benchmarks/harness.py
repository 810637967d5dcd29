"""Runs the sandbox, the command line and the functions in processes of their own, and measures."""

import compileall
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import requests
import yaml

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "catalog_sync"]
WORKERS = 4
CHANGES = ("created", "updated", "removed")


@contextmanager
def sandbox(content, *options):
    compileall.compile_dir(ROOT / "shared", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scenario.yaml").write_text(yaml.safe_dump(content))
        command = [*PROGRAM, "sandbox", folder / "scenario.yaml", "--dir", folder, *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            try:
                while not (folder / "endpoints.json").exists():
                    assert process.poll() is None
                    time.sleep(0.1)
                yield folder, json.loads((folder / "endpoints.json").read_text())["control"]["url"]
            finally:
                process.terminate()


def measure(folder, control, *arguments):
    """The figures of one command, and what it printed."""
    requests.delete(f"{control}/calls")
    began = time.monotonic()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([*PROGRAM, *arguments, "--json"], cwd=folder, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        figures = _figures(control, time.monotonic() - began, [usage])
        output.seek(0)
        assert status == 0, output.read(2000)
        # A child's peak memory is at least its parent's, so a plan's changes are not read in.
        head, changes, _ = output.read(1 << 20).partition(b',"changes":')
        return figures, json.loads(head + b"}" if changes else head)


def measure_deployed(folder, control, job):
    """The figures of one run through `crawl`, Cloud Tasks and `work`, from cold starts."""
    requests.delete(f"{control}/calls")
    usages = []
    with (
        _served("crawl", folder, 1, usages) as crawl,
        _served("work", folder, WORKERS, usages) as work,
    ):
        requests.put(f"{control}/functions", json={"work": work}).raise_for_status()
        began = time.monotonic()
        requests.post(crawl, json={"job": job}).raise_for_status()
        while requests.get(f"{control}/deliveries").json()["due"]:
            time.sleep(0.2)
        seconds = time.monotonic() - began
    tasks = [float(line) for line in (folder / "work.seconds").read_text().split()]
    logged = map(json.loads, (folder / "work.log").read_text().splitlines())
    (result,) = (line for line in logged if line.get("event") == "run_finished")
    assert result["outcome"] == "ok", result
    figures = _figures(control, seconds, usages)
    return figures | {"tasks": len(tasks), "longest_task_seconds": round(max(tasks), 1)}, result


def changes_in(result):
    return sum(result[name] for name in CHANGES)


def show(label, figures):
    print(f"{label:<44}", ", ".join(f"{name} {x:,}" for name, x in figures.items()), flush=True)


def _figures(control, seconds, usages):
    calls = requests.get(f"{control}/calls").json()
    return {
        "seconds": round(seconds, 1),
        "cpu_seconds": round(sum(usage.ru_utime + usage.ru_stime for usage in usages), 1),
        "peak_mb": max(usage.ru_maxrss for usage in usages) // 1024,
        **{
            f"{service}_{kind}": count
            for service, counts in calls.items()
            for kind, count in counts.items()
            if count
        },
    }


@contextmanager
def _served(name, folder, workers, usages):
    """Each process takes one request at a time, as a deployed instance does."""
    durations = folder / f"{name}.seconds"
    durations.write_text("")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        (folder / f"{name}.log").open("w") as log,
    ):
        command = [
            *(sys.executable, "-m", "gunicorn", f"--bind=fd://{listener.fileno()}"),
            *(f"--workers={workers}", "--timeout=0", "--log-level=error"),
            *(f"--access-logfile={durations}", "--access-logformat=%(L)s"),
            f"functions_framework:create_app({name!r}, {str(ROOT / 'functions/main.py')!r})",
        ]
        process = subprocess.Popen(
            command,
            env=os.environ | {"CATALOG_SYNC_CONFIG": str(folder / "catalog-sync.yaml")},
            pass_fds=[listener.fileno()],
            stdout=log,
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.terminate()
            usages.append(os.wait4(process.pid, 0)[2])
