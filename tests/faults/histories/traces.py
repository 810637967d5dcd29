"""Prints what happens in random histories, so that two processes can be compared.

Usage: python -m tests.faults.histories.traces SEED INDEX...
"""

import json
import sys

from tests.faults.histories.machine import SETUPS, generate_steps, play_history
from tests.faults.histories.workers import on_one_thread


def trace_histories(seed: int, indexes: list[int]) -> dict[str, list[str]]:
    """Returns each history's steps, what each worker did in which order, and the final target."""
    traces = {}
    for index in indexes:
        for setup_index, setup in enumerate(SETUPS):
            machine = play_history(setup, generate_steps(setup, seed, index))
            workers = [
                (w.points_passed, w.met_trouble, w.result and w.result.outcome, list(w.written))
                for w in machine.history.workers
            ]
            assets = [(n, a.id, a.fields) for n, a in machine.history.estate.assets.items()]
            traces[f"{setup_index} {index}"] = [*machine.log, *map(repr, workers + assets)]
    return traces


if __name__ == "__main__":
    seed, *indexes = map(int, sys.argv[1:])
    with on_one_thread():
        json.dump(trace_histories(seed, indexes), sys.stdout)
