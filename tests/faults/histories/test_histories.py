"""Random histories over the real engine.

`HISTORIES=10000 pytest -s` plays that many, and `HISTORIES_SEED` selects another series.
"""

import math
import os
from collections import Counter

import pytest

from tests.faults.histories.machine import FAULTS, SETUPS, generate_steps, play_history

HISTORIES = int(os.environ.get("HISTORIES", "24"))
SEED = int(os.environ.get("HISTORIES_SEED", "0"))


@pytest.mark.parametrize(
    "setup", SETUPS, ids=lambda s: f"{'catalog' if s.owns else 'hosts'}-{s.absence.name.lower()}"
)
def test_no_history_breaks_a_rule(setup):
    totals, distinct, history_count = Counter(), set(), math.ceil(HISTORIES / len(SETUPS))

    for index in range(history_count):
        machine = play_history(setup, generate_steps(setup, SEED, index))
        distinct.add(hash(tuple(machine.log)))
        workers = machine.history.workers
        totals.update(
            commands=len(workers),
            crashes=sum(w.dead for w in workers),
            races=sum(w.met_trouble and w.trouble.kind == "race" for w in workers),
            faults=sum(w.met_trouble and w.trouble.kind in FAULTS for w in workers),
            holds=sum(bool(w.result and w.result.held) for w in workers),
        )

    print(f"\n{len(distinct)} distinct histories: {dict(totals)}")
    assert len(distinct) == history_count
