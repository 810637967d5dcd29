"""An export job runs in the connection's project, and reaches others only by `scope.projects`."""

from collections import Counter

import pytest

from tests.estates import dataset, generated, job, scenario


@pytest.mark.parametrize("projects", [["q"], ["p", "q"]])
def test_entries_of_another_project_are_exported(start, projects):
    home = {"datasets": {"sales": generated(4)}, "buckets": {"bulk": {"location": "eu"}}}
    other = {
        "datasets": {"stock": generated(5), "west": dataset("us")},
        "data_products": {"shop": {"location": "eu"}},  # its entry is exported too
    }
    world = start(
        scenario(projects={"p": home, "q": other}, jobs={"catalog": job(projects=projects)})
    )
    with world.config() as config:
        config["connections"]["dataplex"] |= {"bucket": "bulk", "export_above": 3}
    calls = Counter()
    world.sandbox.before_call(lambda _, call: calls.update([call]))

    assert world.sync().notices == []

    assert (calls["CreateMetadataJob"], calls["GetEntry"]) == (1, 0)
    columns = [name for name in world.steward.assets() if name.endswith("(column)")]
    assert len(columns) == 5 + 4 * ("p" in projects)
    assert world.sandbox.storage.bucket("bulk").objects() == {}
