import os
from contextlib import ExitStack
from fnmatch import fnmatch

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.deployment", "tests.governance", "tests.world")
from tests.deployment import Deployment  # noqa: E402
from tests.reference_data import REFERENCE_DIRECTORY  # noqa: E402
from tests.stories import STORIES, name_of  # noqa: E402
from tests.world import World  # noqa: E402

# Google's default credentials would otherwise probe a metadata address.
os.environ["NO_GCE_CHECK"] = "true"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")

# Left to `make test-slow`, so that `make test` stays under three minutes on two cores.
SLOW = (
    "tests/serverless/*",
    "tests/operating/*",
    "tests/catalog_sync/cli/*",
    "tests/flows/*/test_scale.py*",
    "tests/flows/*/test_changes.py*",
    "tests/faults/test_bad_*",
    "tests/faults/test_crashes.py*",
    "tests/faults/test_sweeps.py*deployed*",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(fnmatch(item.nodeid, pattern) for pattern in SLOW):
            item.add_marker("slow")
        if item.get_closest_marker("reference_data") and not REFERENCE_DIRECTORY.is_dir():
            item.add_marker(pytest.mark.skip(reason="../shared is not beside the checkout"))


@pytest.fixture
def start(tmp_path_factory):
    """Starts a sandbox for a scenario, and stops it after the test."""
    with ExitStack() as stack:
        yield lambda scenario, **options: stack.enter_context(
            World(scenario, tmp_path_factory.mktemp("world"), **options)
        )


@pytest.fixture(params=STORIES, ids=name_of)
def story(request):
    return request.param


@pytest.fixture
def deploy(start):
    """Starts a sandbox with the cloud stand-ins, and gives a deployment that serves nothing yet."""
    with ExitStack() as stack:
        yield lambda scenario, kind=Deployment, **options: stack.enter_context(
            kind(start(scenario, cloud=True, **options))
        )


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("passed", ())
    if points := sum(dict(report.user_properties).get("points", 0) for report in reports):
        terminalreporter.write_line(f"{points:,} fault and crash points lost nothing")
