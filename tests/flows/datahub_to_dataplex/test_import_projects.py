"""Dataplex may refuse an import job for the entries of another project."""

import pytest

from tests.estates import generated
from tests.governance import JOB, PII, Catalog, calls_to, entry, governed, tags, urn
from tests.world import codes


@pytest.mark.slow
@pytest.mark.parametrize("is_allowed", [True, False])
def test_the_connections_own_project_is_imported_either_way(start, monkeypatch, is_allowed):
    monkeypatch.setattr("catalog_sync.systems.dataplex.annotating.target.IMPORT_ABOVE", 3)
    annotated = {urn(f"{project}.bulk.t{n}"): tags(PII) for project in "pq" for n in range(2)}
    bucket = {"buckets": {"staging": {"location": "eu"}}}
    estate = governed(annotated, project=bucket, bulk=generated(2))
    estate["google"]["projects"]["q"] = {"datasets": {"bulk": generated(2)}}
    estate["google"]["switches"] = {"import_groups_in_any_project": is_allowed}
    estate["jobs"][JOB]["filters"] = {"include": ["p", "q"]}
    world = start(estate)
    with world.config() as config:
        config["connections"]["dataplex"]["bucket"] = "staging"
    updates = calls_to(world, "UpdateEntry")

    result = world.sync(JOB)

    expected = ([], 0) if is_allowed else (["import-failed"], 2)
    assert (codes(result.notices), len(updates)) == expected
    for project in "pq":
        name = entry("bulk.t1").replace("projects/p/", f"projects/{project}/")
        assert Catalog(world).aspects(name) == {"tags": {"PII": "true"}}
