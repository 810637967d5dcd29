"""Each flow and command, at a usual size and at ten times that, embedded and deployed.

python -m tests.benchmarks.every_flow [--seed N] [--flows NAME...] [--sizes N...] [--sides SIDE...]

Deployed, the functions make the runs, and the other commands use their Firestore and bucket.
No peak of memory is below that of this process, about 110 MB.
"""

import argparse
import secrets
from itertools import product

from tests.benchmarks.harness import changes_in, measure, measure_deployed, sandbox, show
from tests.benchmarks.seeded import FLOWS, Chance

SIDES = {"embedded": [], "deployed": ["--cloud"]}


def time_commands(label, estate, side):
    with sandbox(estate.content, *SIDES[side]) as (folder, control):

        def step(name, *command):
            if side == "deployed" and command[0] == "run":
                figures, result = measure_deployed(folder, control, estate.job)
            else:
                figures, result = measure(folder, control, *command)
            show(f"{label} {side} {name}", figures)
            return result

        planned = step("plan", "plan", estate.job)
        first = step("first run", "run", estate.job)
        print(f"{'':<44} {first['objects']:,} objects, {changes_in(first):,} changes")
        assert changes_in(first) == changes_in(planned) > 0
        assert changes_in(step("unchanged", "run", estate.job)) == 0
        step("explain", "explain", estate.job, estate.example)
        step("report", "report")
        step("undo", "undo", first["run"], "--yes", "--approve")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--flows", nargs="+", choices=FLOWS, default=FLOWS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1, 10])
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    asked = parser.parse_args()
    print(f"seed {asked.seed}")
    for flow, side, size in product(asked.flows, asked.sides, asked.sizes):
        time_commands(f"{flow} x{size}", FLOWS[flow](Chance(asked.seed), size), side)


if __name__ == "__main__":
    main()
