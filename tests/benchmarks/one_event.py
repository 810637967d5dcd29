"""Counts the calls for one changed entity, in a small and a huge estate of each event flow.

python -m tests.benchmarks.one_event [TABLES]
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.flows.other_pairs.test_event_cost import FLOWS, totals_of_event
from tests.world import World


def calls_of_event(prepare, tables):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        event = prepare(lambda content: stack.enter_context(World(content, folder)), tables)
        totals = totals_of_event(*event)
    assert totals.counts["updated"] + totals.counts["created"] == 1, totals
    return dict(totals.calls)


def main(tables=20_000):
    for prepare in FLOWS:
        for size in (3, tables):
            print(
                f"{prepare.__name__}, {size:,} tables:", calls_of_event(prepare, size), flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
