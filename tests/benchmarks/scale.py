"""Dataplex to Collibra on even and skewed estates.

python -m tests.benchmarks.scale [ESTATE]...
"""

import copy
import sys

import requests

from tests.benchmarks.harness import changes_in, measure, measure_deployed, sandbox, show
from tests.estates import generated, scenario

# Datasets, tables in each, columns in each.
ESTATES = {
    "tenth": (100, 100, 10),
    "million": (100, 1000, 10),
    "one-dataset": (1, 50_000, 10),
    "tiny-datasets": (10_000, 2, 10),
    "wide-tables": (2, 25, 10_000),
}
EVEN = ("tenth", "million")


def estate(name):
    """Its scenario, and the number of its assets."""
    datasets, tables, columns = ESTATES[name]
    content = scenario(**{f"d{number}": generated(tables, columns) for number in range(datasets)})
    return content, datasets * (tables * (columns + 1) + 1) + 1


def run(name, deployed):
    _, tables, columns = ESTATES[name]
    content, assets = estate(name)
    with sandbox(content, *["--cloud"] * deployed) as (folder, control):

        def step(label, changes):
            if deployed:
                figures, result = measure_deployed(folder, control, "catalog")
            else:
                figures, result = measure(folder, control, "run", "catalog")
            figures["assets_per_cpu_second"] = round(assets / figures["cpu_seconds"])
            show(f"{name} ({assets:,} assets), {label}", figures)
            assert changes_in(result) == changes, result

        step("first load", assets)
        step("unchanged", 0)
        if name in EVEN:  # each table of one dataset in a hundred gains a column
            google = copy.deepcopy(content["google"])
            google["projects"]["p"]["datasets"]["d7"] = generated(tables, columns + 1)
            requests.put(f"{control}/estate/google", json=google).raise_for_status()
            step("1% changed", tables)
        if deployed:
            figures, planned = measure(folder, control, "plan", "catalog")
            assert changes_in(planned) == 0, planned
            show("the command line then plans no change", figures)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or ESTATES:
        run(chosen, deployed=False)
