"""A seed fixes the histories, and everything that the engine does in them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.histories.machine import SETUPS, generate_steps
from tests.faults.histories.traces import trace_histories


@pytest.mark.slow
@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_a_seed_replays_in_another_process_order_and_hash_seed(hash_seed):
    indexes = [0, 1, 2, 3]
    output = subprocess.check_output(
        [sys.executable, "-m", "tests.faults.histories.traces", "7", *map(str, reversed(indexes))],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"PYTHONHASHSEED": hash_seed},
    )

    assert json.loads(output) == trace_histories(7, indexes)


def test_each_seed_and_index_gives_another_history():
    histories = {
        repr(generate_steps(SETUPS[0], seed, index)) for seed in (0, 1) for index in (0, 1)
    }

    assert len(histories) == 4
