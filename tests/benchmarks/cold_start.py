"""Times a fresh process that loads a function and its clients, beside those clients alone.

python -m tests.benchmarks.cold_start
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
OURS = "import main; from catalog_sync.assemble import load_config; load_config(Path({config!r}))"
TASKS = {"google.cloud.tasks_v2": "runtime.cloud.tasks"}
SYNCING = {
    "google.cloud.firestore": "runtime.cloud.firestore",
    "google.cloud.storage": "runtime.cloud.storage",
    "google.cloud.secretmanager": "runtime.cloud.secrets",
    "google.cloud.dataplex_v1": "systems.dataplex.catalog",
    "requests": "systems.collibra.target",
}
CLIENTS = {"crawl": TASKS, "work": TASKS | SYNCING, "sync_entity": SYNCING}


def seconds(script, environment):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT / "functions", env=environment, check=True
    )
    return time.perf_counter() - began


def main():
    load = OURS.format(config=str(ROOT / "terraform/example/catalog-sync.yaml"))
    with tempfile.TemporaryDirectory() as bytecode:  # as the buildpack compiles it
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        for function, clients in CLIENTS.items():
            alone = f"import functions_framework, {', '.join(clients)}"
            modules = ", ".join(f"catalog_sync.{module}" for module in clients.values())
            # As on a first request: the function, then its config, then the clients.
            ours = f"from pathlib import Path; {load}; {alone}, {modules}"
            pairs = [(seconds(alone, environment), seconds(ours, environment)) for _ in range(8)]
            base, full = map(min, zip(*pairs, strict=True))
            print(f"{function:<12} {full:.2f} s beside {base:.2f} s: {full / base:.2f} times")


if __name__ == "__main__":
    main()
