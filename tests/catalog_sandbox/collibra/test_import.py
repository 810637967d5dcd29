import time

import pytest

from tests.catalog_sandbox.collibra.client import (
    COLUMN,
    COLUMN_IS_PART_OF_TABLE,
    DOMAIN,
    OWNER,
    SCHEMA,
    SCHEMA_CONTAINS_TABLE,
    TABLE,
    external,
    new_asset,
    update,
)

IN_SCHEMA = {f"{SCHEMA_CONTAINS_TABLE}:SOURCE": [{"id": SCHEMA}]}
IN_NEW_TABLE = {f"{COLUMN_IS_PART_OF_TABLE}:TARGET": [external("t")]}
IMPORTED = {"externalMappings": {"empty": False}}
BAD = new_asset("bad", "No such type")


def outcome(job):
    return job["state"], job["result"]


def added(client, job):
    kinds = client.get(f"/import/results/{job['id']}/summary")["resourceTypes"]
    return {kind["resourceType"]: kind["counters"]["added"] for kind in kinds}


def test_an_import_is_an_idempotent_upsert(integration):
    position = {"Column Position": [{"value": "3"}]}
    commands = [
        new_asset("t", relations=IN_SCHEMA, tags=["ours"]),
        new_asset("c", "Column", relations=IN_NEW_TABLE, attributes=position),
    ]
    first, second = integration.run(commands), integration.run(commands)
    assert outcome(first) == outcome(second) == ("COMPLETED", "SUCCESS")
    assert added(integration, first) == {"ASSET": 2, "ATTRIBUTE": 1, "MAPPING": 2, "RELATION": 2}
    assert added(integration, second) == {}
    [asset] = integration.get("/assets", tagNames="ours")["results"]
    assert (asset["displayName"], asset["status"]["name"]) == ("t", "Candidate")
    assert asset["createdBy"] == integration.get("/users/current")["id"]


def test_what_is_sent_replaces_and_what_is_omitted_stays(integration):
    identifier = {
        "name": "fin>invoices",
        "domain": {"name": "Warehouse", "community": {"name": "Sandbox"}},
    }
    description = {"Description": [{"value": "New"}]}
    integration.run([update(TABLE, identifier=identifier, tags=["ours"], attributes=description)])
    assert integration.tags(TABLE) == ["ours"]
    assert integration.values(TABLE, "Description") == ["New"]
    assert integration.values(TABLE, "Regions_C") == [["EU", "US, East"]]
    assert integration.get(f"/assets/{TABLE}")["status"]["name"] == "Accepted"


@pytest.mark.parametrize(("action", "tables"), [("REPLACE", 1), ("ADD_OR_IGNORE", 2)])
def test_the_relations_action(collibra, integration, action, tables):
    collibra.configure({"enforce_relation_maximum": False})
    commands = [new_asset("t"), update(COLUMN, relations=IN_NEW_TABLE)]
    integration.run(commands, relationsAction=action)
    assert integration.get("/relations", sourceId=COLUMN)["total"] == tables


@pytest.mark.parametrize(
    ("switches", "action", "sent", "expected"),
    [
        ({}, "REPLACE", [], ["<p>Issued</p>"]),
        ({"empty_list_clears_attribute": True}, "REPLACE", [], []),
        ({}, "REPLACE", [""], [""]),
        ({"empty_value_clears_attribute": True}, "REPLACE", [""], []),
        ({}, "REPLACE", ["<B>a & b"], ["<b>a &amp; b</b>"]),
        ({"normalize_html": False}, "REPLACE", ["<B>a"], ["<B>a"]),
        ({}, "ADD_OR_IGNORE", ["More"], ["<p>Issued</p>"]),  # a table takes one Description
        (
            {"enforce_attribute_maximum": False},
            "ADD_OR_IGNORE",
            ["More"],
            ["<p>Issued</p>", "More"],
        ),
        ({"add_or_ignore_keeps_attribute": True}, "ADD_OR_IGNORE", ["More"], ["<p>Issued</p>"]),
    ],
)
def test_attribute_values(collibra, integration, switches, action, sent, expected):
    collibra.configure(switches)
    attributes = {"Description": [{"value": value} for value in sent]}
    integration.run([update(TABLE, attributes=attributes)], attributesAction=action)
    assert integration.values(TABLE, "Description") == expected


@pytest.mark.parametrize(
    ("command", "named"),
    [
        (new_asset("fin"), "termAlreadyExists"),
        (new_asset("t", name="x" * 2001), "2000"),
        (new_asset("x" * 256), "255"),
        (new_asset("t", identifier={"id": TABLE, **external("t")}), "exactly one"),
        (new_asset("t", identifier={"id": DOMAIN}), "assetNotFound"),
        (new_asset("t", identifier={"name": "fin", "domain": {"id": DOMAIN}}), "NotIdempotent"),
        (new_asset("t", attributes={"Column Position": [{"value": "first"}]}), "Numeric"),
        (new_asset("t", attributes={"Column Position": [{"value": 1}]}), "Expected `str"),
        (new_asset("t", attributes={"IsNullable": [{"value": "True"}]}), "attributeTypeNotFound"),
        (new_asset("t", relations={"SchemaContainsTable:SOURCE": []}), "relationTypeNotFound"),
        (new_asset("c", "Column", tags=["ours"], relations=IN_SCHEMA), "relationTypeIncompatible"),
        (new_asset("c", "Column", relations=IN_NEW_TABLE), "assetNotFound"),
        (new_asset("t", responsibilities={OWNER: []}), "switched off"),
        (new_asset("t", owner="me"), "owner"),
        ({"resourceType": "Domain", "identifier": {"id": DOMAIN}}, "not implemented"),
    ],
)
def test_a_bad_command_is_skipped_whole(integration, command, named):
    job = integration.run([new_asset("good"), command], checked=False)
    [error] = integration.errors(job)
    assert outcome(job) == ("COMPLETED", "COMPLETED_WITH_ERROR")
    assert named in error["errorMessage"]
    assert error["command"]["indices"] == [1]
    assert integration.get("/assets")["total"] == 5
    assert added(integration, job) == {"ASSET": 1, "MAPPING": 1}


def test_a_subtype_fits_a_relation(integration):
    job = integration.run([new_asset("v", "Database View", relations=IN_SCHEMA)])
    assert job["result"] == "SUCCESS"


def test_adjacent_duplicates_merge(collibra, integration):
    collibra.configure({"error_index_base": 1})
    job = integration.run([update(TABLE, tags=["a"]), update(TABLE, tags=["b"]), BAD, BAD])
    assert integration.tags(TABLE) == ["a", "b"]
    assert [error["command"]["indices"] for error in integration.errors(job)] == [[3, 4]]


@pytest.mark.parametrize(("form", "shown"), [("command", True), ("opaque", False)])
def test_an_error_may_not_show_the_ids_of_its_command(collibra, integration, form, shown):
    collibra.configure({"error_identifier": form})
    [error] = integration.errors(integration.run([new_asset("orders", "No such type")]))
    assert ("orders" in error["command"]["identifier"]) is shown
    assert error["command"]["indices"] == [0]


def test_without_continue_on_error_nothing_is_kept(integration):
    commands = [new_asset("t"), update(TABLE, name="renamed", tags=[]), BAD]
    assert outcome(integration.run(commands, continueOnError="false")) == ("FAILED", "FAILURE")
    assert integration.names(IMPORTED) == []
    assert integration.names({"tags": {"any": {"name": {"eq": "PII"}}}}) == ["fin>invoices"]


def test_a_simulation_counts_but_keeps_nothing(integration):
    job = integration.run([new_asset("t")], simulation="true", continueOnError="false")
    assert (added(integration, job)["ASSET"], integration.names(IMPORTED)) == (1, [])


def test_the_hundredth_failure_aborts(integration):
    failing = [new_asset(f"bad{number}", "No such type") for number in range(101)]
    job = integration.run([new_asset("early"), *failing, new_asset("late")])
    assert outcome(job) == ("COMPLETED", "ABORTED")
    assert (len(integration.errors(job)), integration.names(IMPORTED)) == (100, ["early"])


def test_an_oversized_or_broken_file_fails(integration):
    too_many = [update(TABLE), update(COLUMN)] * 25_001
    assert "at most 50000" in integration.run(too_many, checked=False)["message"]
    broken = integration.upload("/import/json-job", "[{", checked=False)
    assert outcome(integration.wait(broken["id"])) == ("FAILED", "FAILURE")


@pytest.mark.parametrize(("switch", "names"), [("recreate", ["t"]), ("error", [])])
def test_an_emptied_mapping(collibra, integration, switch, names):
    collibra.configure({"emptied_mapping": switch})
    integration.run([new_asset("t")])
    [asset] = integration.find("/mappings", "mappedResource", externalEntityId="t")
    integration.call("DELETE", f"/assets/{asset['id']}")
    integration.run([new_asset("t")])
    assert integration.names(IMPORTED) == names


def test_a_mapping_command_gives_an_existing_asset_an_external_id(integration):
    mapping = {"resourceType": "Mapping", "identifier": external("t"), "asset": {"id": TABLE}}
    integration.run([mapping, new_asset("t")])
    assert integration.get(f"/assets/{TABLE}")["name"] == "t"


def test_the_lenient_readings_of_identifiers(collibra, integration):
    collibra.configure({"name_clash": "adopt", "unknown_asset_id": "create"})
    integration.run([new_asset("fin", "Schema"), new_asset("t", identifier={"id": DOMAIN})])
    assert [asset["id"] for asset in integration.find("/mappings", "mappedResource")] == [SCHEMA]
    assert integration.get(f"/assets/{DOMAIN}")["name"] == "t"


@pytest.mark.parametrize(("mode", "held"), [("per_role", 2), ("all_roles", 1)])
def test_importing_responsibilities(collibra, integration, mode, held):
    collibra.configure({"responsibilities_import": mode})
    owners = [{"user": {"id": integration.get("/users/current")["id"]}}]
    integration.run([update(TABLE, responsibilities={"Steward": owners})])
    page = integration.get("/responsibilities", resourceIds=TABLE, includeInherited="false")
    assert page["total"] == held


def test_concurrent_jobs_share_no_asset_and_the_ninth_waits(collibra, integration):
    def jobs_in(state):
        return integration.find("/rest/jobs/v1/jobs", "id", state=state, checked=False)

    collibra.configure({"import_seconds": 1})
    for _ in range(9):
        integration.start([new_asset("t")], checked=False)
    while len(jobs_in("WAITING")) > 1:
        time.sleep(0.002)
    running = jobs_in("RUNNING")
    assert (len(running), len(jobs_in("WAITING"))) == (8, 1)
    assert integration.get("/mappings", checked=False)["total"] == 0
    errors = [error for job in running for error in integration.errors(integration.wait(job))]
    assert [error["errorType"] for error in errors] == ["RUNTIME"] * 7


def test_a_large_job_cannot_run_beside_another(collibra, integration):
    collibra.configure({"import_seconds": 5})
    integration.wait(integration.start([]), states=("RUNNING",))
    large = [update(TABLE), update(COLUMN)] * 5_001
    assert "at most 10000" in integration.run(large, checked=False)["message"]


def test_jobs_are_listed_newest_first_by_cursor(integration):
    jobs = [integration.run([])["id"] for _ in range(3)]
    first = integration.get("/rest/jobs/v1/jobs", pageSize=2)
    rest = integration.get("/rest/jobs/v1/jobs", cursor=first["nextCursor"])
    assert [job["id"] for job in first["results"] + rest["results"]] == jobs[::-1]


def test_a_new_job_can_be_unknown_at_first(collibra, integration):
    collibra.configure({"job_hidden_polls": 1})
    job_id = integration.start([])
    integration.get(f"/rest/jobs/v1/jobs/{job_id}", expect=404)
    assert integration.wait(job_id)["result"] == "SUCCESS"


@pytest.mark.parametrize(
    ("fault", "result", "kept", "errors"),
    [
        ({"kind": "reject_command", "match": "é"}, "COMPLETED_WITH_ERROR", ["one"], 1),
        ({"kind": "abort_job", "after": 1}, "ABORTED", ["one"], 0),
        ({"kind": "fail_job", "match": "é"}, "FAILURE", [], 0),
    ],
)
def test_faults(collibra, integration, fault, result, kept, errors):
    collibra.inject({**fault, "times": 1})
    commands = [new_asset("one"), new_asset("café")]
    job = integration.run(commands)
    assert (job["result"], len(integration.errors(job))) == (result, errors)
    assert integration.names(IMPORTED) == kept
    assert integration.run(commands)["result"] == "SUCCESS"
