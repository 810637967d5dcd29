"""The flow under the other reading of each of the Airflow stand-in's switches."""

import pytest

from catalog_sandbox.airflow.switches import Switches
from tests.airflow.pipelines import JOB, edited, lineage, retired, with_dags

DAGS = {
    "land": {"outlets": ["s3://b/in"]},
    "load": {"schedule": ["s3://b/in"], "outlets": ["postgres://h/db/s/t"]},
    "broken": {"outlets": ["s3://b/out"]},
}
# The other reading of each switch that is not a boolean.
OTHER_VALUES = {
    "page_cap": 1,
    "shifted_pages": {"dags": 1, "assets": 1},
    "token_calls": 2,
    "unreadable_dags": ["load"],
}
# The switches that have an effect only together with another.
PRECONDITIONS = {
    "shifted_pages": {"page_cap": 2},
    "access_checked_first": {"unreadable_dags": ["load"]},
    "hidden_dags_leave_assets": {"unreadable_dags": ["load"]},
}
EXPECTED_FAILURES = {
    ("basic_auth", 2): "basic_auth backend",
    ("composer", 2): "composer: true",
    ("composer", 3): "composer: true",
}


@pytest.mark.slow
@pytest.mark.parametrize("version", [3, 2])
@pytest.mark.parametrize("switch", Switches.__struct_fields__)
def test_the_other_reading_loses_nothing(start, switch, version):
    default = getattr(Switches(), switch)
    value = not default if isinstance(default, bool) else OTHER_VALUES[switch]
    world = start(with_dags(DAGS, version=version))
    world.sync(JOB)
    before = lineage(world)
    with edited(world) as airflow:
        airflow["dags"]["broken"]["import_error"] = True
        airflow["switches"] = {**PRECONDITIONS.get(switch, {}), switch: value}

    result = world.run(JOB)

    if cause := EXPECTED_FAILURES.get((switch, version)):
        assert result.outcome == "failed"
        assert cause in result.problems[0].message
    else:
        assert (result.outcome, result.problems) == ("ok", [])
    assert (world.writes(), lineage(world), retired(world)) == (0, before, set())
