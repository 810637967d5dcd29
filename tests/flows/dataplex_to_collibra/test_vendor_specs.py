import pytest

from tests.collibra_specs import check_exchange
from tests.estates import DATE, NOTE, NUMBER, RICH, dataset, jdbc, job, lake, scenario, table


@pytest.mark.reference_data
def test_every_kind_of_request_and_reply_fits_collibras_specs(start):
    mapping = {"system": RICH, "create_time": DATE, "label.a": NOTE, "label.n": NUMBER}
    catalog = job(properties={"tables": mapping}, removals={"delete_after": "0s"})
    catalog["filters"] = {"include": {"p": "11111111-0000-4000-8000-000000000002"}}
    labels = {"a": "x", "n": "1"}
    sales = dataset(
        orders=table("id", labels=labels), gone=table("x", "y"), bad=table(), one=table()
    )
    namesake = {
        "name": "gcp>p>sales>one",
        "type": "Table",
        "domain": "Other",
        "tags": list("abcdefghij"),
    }
    jobs = {"catalog": catalog, "lakes": job("dataplex-lakes")}
    world = start(scenario(lake("sales"), sales=sales, assets=[*jdbc(), namesake], jobs=jobs))
    exchanges = []
    world.sandbox.record("collibra", lambda *exchange: exchanges.append(exchange))

    world.fault("collibra", "sales>bad", kind="reject_command")
    world.run()
    world.heal()
    world.sync(adopt=True)
    world.sync("lakes")
    with world.tables() as tables:
        tables["orders"] = table("id")
        del tables["gone"]
    world.sync()
    with world.project() as project:
        del project["datasets"]["sales"]["tables"]["bad"]
        project["lakes"]["web"]["zones"] = {"raw": {"datasets": ["sales"]}}
    world.sync()
    world.sync("lakes")

    for request, response in exchanges:
        check_exchange(request, response)
    paths = {request.path for request, _ in exchanges}
    assert {f"/rest/2.0/{name}/bulk" for name in ("assets", "attributes", "relations")} <= paths
    assert any(path.endswith("/errors") for path in paths)
    assert not any("synchronize" in path for path in paths)
