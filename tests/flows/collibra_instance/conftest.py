import json

import pytest

from catalog_sync.cli.check import check_jobs
from catalog_sync.cli.check.canaries import CanaryOptions


@pytest.fixture
def run_check(capsys):
    """Returns the report of `check --json`."""

    def run(world, job=None, *, canary=False):
        options = CanaryOptions(is_confirmed=True) if canary else None
        capsys.readouterr()
        check_jobs(world.config_path, job, offline=False, as_json=True, canary=options)
        return json.loads(capsys.readouterr().out)

    return run
