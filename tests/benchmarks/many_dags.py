"""Measures Airflow to Collibra through the command line, with the sandbox in its own process.

python -m tests.benchmarks.many_dags [--dags N] [--datasets N] [--columns N] [--latency-ms N]
"""

import argparse
import math

from tests.airflow.pipelines import JOB, with_dags
from tests.benchmarks.harness import measure, sandbox, show

SIZE = {"dags": 5000, "datasets": 20000, "columns": 0, "latency-ms": 50, "version": 3}
STEPS = (("crawl", "crawl"), ("plan", "plan"), ("first load", "run"), ("unchanged", "run"))


def main():
    parser = argparse.ArgumentParser()
    for name, default in SIZE.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    size = parser.parse_args()
    generate = {"dags": size.dags, "datasets": size.datasets, "columns": size.columns}
    content = with_dags(generate=generate, version=size.version)
    # Pages of 100 overlap by a row. Two more calls find the version and sign in.
    pages = math.ceil(size.dags / 99) + math.ceil(size.datasets / 99)
    print(f"{size.dags + size.datasets * (size.columns + 1) + 2:,} assets")
    with sandbox(content, "--latency-ms", str(size.latency_ms)) as (folder, control):
        for label, command in STEPS:
            figures, _ = measure(folder, control, command, JOB)
            show(label, figures)
            assert figures["airflow_reads"] <= pages + 2, "Airflow was called for more than pages"
        assert "collibra_writes" not in figures, "the unchanged run wrote"


if __name__ == "__main__":
    main()
