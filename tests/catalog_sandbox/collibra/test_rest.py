import pytest

from tests.catalog_sandbox.collibra.client import (
    COLUMN,
    DOMAIN,
    OTHER_DOMAIN,
    OWNER,
    SCHEMA,
    SCHEMA_CONTAINS_TABLE,
    TABLE,
    TERM,
)

MATCHES = "/rest/catalog/1.0/dataClassification/classificationMatches"


def table(name):
    return {"name": name, "domainId": DOMAIN, "typePublicId": "Table"}


@pytest.mark.parametrize(
    "kind",
    [
        *("assetTypes", "attributeTypes", "relationTypes", "domainTypes", "statuses", "roles"),
        *("users", "userGroups", "domains", "communities", "assets", "attributes", "relations"),
    ],
)
def test_what_is_listed_can_be_read_by_id(steward, kind):
    last = steward.get(f"/{kind}")["results"][-1]
    assert steward.get(f"/{kind}/{last['id']}") == last


def test_lookups_by_public_id_and_name(steward):
    assert steward.get("/assetTypes/publicId/DatabaseView")["parent"]["name"] == "Table"
    assert steward.get("/relationTypes/publicId/SchemaContainsTable")["id"] == SCHEMA_CONTAINS_TABLE
    assert steward.get("/attributeTypes/name/Description")["stringType"] == "RICH_TEXT"
    assert steward.get("/statuses/name/Missing from source")["name"] == "Missing from source"
    assert steward.find("/roles", "name", name="steward") == ["Steward", "Technical Steward"]
    assert steward.find("/users", "userName", name="analyst@", nameSearchFields="EMAIL") == [
        "analyst"
    ]


def test_new_statuses_and_attribute_types_can_be_used(steward):
    status = steward.call("POST", "/statuses", {"name": "Draft"})
    kind = {"name": "Tier", "kind": "SINGLE_VALUE_LIST", "allowedValues": ["Gold"]}
    attribute = {"assetId": TABLE, "typeId": steward.call("POST", "/attributeTypes", kind)["id"]}
    changed = steward.call("PATCH", f"/assets/{TABLE}", {"id": TABLE, "statusId": status["id"]})
    steward.call("POST", "/attributes", {**attribute, "value": "Tin"}, expect=400)
    steward.call("POST", "/attributes", {**attribute, "value": "Gold"})
    assert (changed["status"]["name"], steward.values(TABLE, "Tier_C")) == ("Draft", ["Gold"])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"name": "INVOICES"}, [TABLE, COLUMN]),
        ({"name": "Invoices", "nameMatchMode": "EXACT"}, [TABLE]),
        ({"name": "invoices", "nameMatchMode": "EXACT"}, []),
        ({"domainId": OTHER_DOMAIN}, [TERM]),
        ({"tagNames": ["PII", "other"]}, [TABLE]),
        ({"typePublicIds": "DataStructure"}, [SCHEMA, TABLE]),
        ({"typePublicIds": "DataStructure", "typeInheritance": "false"}, []),
        ({"statusIds": "00000000-0000-0000-0000-000000005009"}, [TABLE]),
        ({"offset": 1, "limit": 2}, [TABLE, COLUMN]),
    ],
)
def test_finding_assets(steward, query, expected):
    assert steward.find("/assets", "id", sortField="ID", **query) == expected


@pytest.mark.parametrize(
    ("path", "query"),
    [("/assets", {}), ("/assets", {"sortField": "ID"}), ("/attributes", {}), ("/relations", {})],
)
def test_a_cursor_walks_everything_once(steward, path, query):
    seen, cursor = [], ""
    while cursor is not None:
        page = steward.get(path, cursor=cursor, limit=2, **query)
        assert (page["total"], page["offset"]) == (-1, -1)
        seen += [item["id"] for item in page["results"]]
        cursor = page.get("nextCursor")
    assert seen == steward.find(path, "id", **query)


@pytest.mark.parametrize(
    ("method", "path", "arguments", "status", "named"),
    [
        ("GET", "/workflowTasks", {}, 404, "/workflowTasks"),
        ("POST", "/import/synchronize/s/finalize/job", {}, 404, "finalize"),
        ("GET", "/assets", {"modifiedSince": 1}, 400, "modifiedSince"),
        ("GET", "/assets", {"sortField": "LAST_MODIFIED"}, 400, "sortField"),
        ("GET", "/assets", {"limit": 1001}, 400, "limit"),
        ("GET", "/assets", {"cursor": "", "offset": 0}, 400, "cursor"),
        ("GET", "/assets", {"cursor": "é"}, 400, "cursor"),
        ("GET", "/assets", {"domainId": "Warehouse"}, 400, "domainId"),
        ("POST", "/assets", {"body": {**table("t"), "tags": []}}, 400, "tags"),
        ("POST", "/assets", {"body": {**table("t"), "id": OWNER}}, 400, "must not start"),
        ("POST", "/assets", {"body": {**table("t"), "domainId": OTHER_DOMAIN}}, 403, "Glossary"),
        ("POST", f"/assets/{TABLE}/tags", {"body": {"tagNames": ["a b"]}}, 400, "whitespace"),
    ],
)
def test_refusals_name_their_cause(steward, method, path, arguments, status, named):
    reply = steward.call(method, path, expect=status, checked=False, **arguments)
    assert named in reply["userMessage"]


def test_bulk_calls_are_all_or_nothing(steward):
    def everything():
        return [steward.get(path) for path in ("/assets", "/relations", f"/assets/{TABLE}/tags")]

    before = everything()
    steward.call("POST", "/assets/bulk", [table("new"), table("fin")], expect=400)
    renames = [{"id": TABLE, "name": "one"}, {"id": SCHEMA, "name": "one"}]
    steward.call("PATCH", "/assets/bulk", renames, expect=400)
    steward.call("DELETE", "/assets/bulk", [TABLE, DOMAIN], expect=404)
    assert everything() == before
    assert steward.names({"fullName": {"in": ["fin", "fin>invoices", "one"]}}) == [
        "fin",
        "fin>invoices",
    ]


def test_an_asset_is_modified_by_a_rename_but_not_by_an_attribute(integration):
    user_id = integration.get("/users/current")["id"]
    body = {"typePublicId": "Description", "values": ["<P>It&#39;s<br/><script>x</script>"]}
    [attribute] = integration.call("PUT", f"/assets/{TABLE}/attributes", body)
    assert attribute["value"] == "<p>It's<br></p>"
    assert attribute["lastModifiedBy"] == user_id != attribute["createdBy"]
    assert integration.get(f"/assets/{TABLE}")["lastModifiedBy"] != user_id
    [renamed] = integration.call("PATCH", "/assets/bulk", [{"id": TABLE, "name": "bills"}])
    assert (renamed["lastModifiedBy"], renamed["displayName"]) == (user_id, "Invoices")


def test_attributes_are_changed_and_removed_in_bulk(steward):
    new = {"assetId": SCHEMA, "typePublicId": "ColumnPosition", "value": "2"}
    first, second = steward.call("POST", "/attributes/bulk", [new, new])
    steward.call("PATCH", "/attributes/bulk", [{"id": first["id"], "value": 3}])
    steward.call("DELETE", "/attributes/bulk", [second["id"]])
    assert steward.values(SCHEMA, "ColumnPosition") == [3.0]


def test_relations_are_unique_and_can_be_removed(steward):
    target = steward.call("POST", "/assets", table("other"))["id"]
    new = {"sourceId": SCHEMA, "targetId": target, "typeId": SCHEMA_CONTAINS_TABLE}
    relation = steward.call("POST", "/relations", new)
    steward.call("POST", "/relations/bulk", [new], expect=400)
    steward.call("DELETE", "/relations/bulk", [relation["id"]])
    assert [end["id"] for end in steward.find("/relations", "target", sourceId=SCHEMA)] == [TABLE]


def test_tags_are_added_removed_and_replaced(collibra, steward):
    steward.call("POST", f"/assets/{TABLE}/tags", {"tagNames": ["Gold"]})
    steward.call("DELETE", f"/assets/{TABLE}/tags", {"tagNames": ["PII"]})
    assert steward.tags(TABLE) == ["Gold", "Sensitive"]
    collibra.configure({"fold_tag_case": True})
    steward.call("PUT", f"/assets/{TABLE}/tags", {"tagNames": ["New", "NEW"]})
    assert steward.tags(TABLE) == ["new"]


def test_deleting_an_asset_takes_what_hangs_on_it_but_its_mapping(steward):
    mapping = {"externalSystemId": "dpx", "externalEntityId": "t", "mappedResourceId": TABLE}
    steward.call("POST", "/mappings", mapping)
    steward.call("POST", "/comments", {"content": "Hi", "commentableResourceId": TABLE})
    steward.upload("/attachments", "text", fileName="a.txt", resourceId=TABLE, resourceType="Asset")
    paths = ("/comments", "/attachments", "/ratings", "/relations", "/responsibilities")
    assert [steward.get(path)["total"] for path in paths] == [1, 1, 2, 3, 2]
    steward.call("DELETE", f"/assets/{TABLE}")
    assert [steward.get(path)["total"] for path in paths] == [0, 0, 0, 0, 1]
    assert steward.find("/mappings", "mappedResource", externalSystemId="dpx") == [None]


def test_mappings_are_removed_by_external_entity_or_by_id_in_a_job(steward):
    mappings = [
        {"externalSystemId": "dpx", "externalEntityId": entity, "mappedResourceId": asset}
        for entity, asset in (("a:b c", TABLE), ("column", COLUMN), ("term", TERM))
    ]
    ids = [mapping["id"] for mapping in steward.call("POST", "/mappings/bulk", mappings)]
    for _ in range(2):
        steward.call("DELETE", "/mappings/externalSystem/dpx/externalEntity/a:b c", expect=204)
    job = steward.call("POST", "/mappings/removalJobs", ids[:2])
    assert steward.wait(job["id"])["result"] == "SUCCESS"
    assert steward.find("/mappings", "externalEntityId") == ["term"]
    mapped = {"externalMappings": {"any": {"externalSystemId": {"eq": "dpx"}}}}
    assert steward.names(mapped) == ["Revenue"]


def test_responsibilities_are_inherited(steward):
    def holders(**query):
        found = steward.find("/responsibilities", "baseResource", resourceIds=COLUMN, **query)
        return sorted(resource["id"] for resource in found)

    owner = {"roleId": OWNER, "ownerId": steward.get("/users/current")["id"]}
    body = {**owner, "resourceId": COLUMN, "resourceType": "Asset"}
    added = steward.call("POST", "/responsibilities", body)
    assert (holders(), holders(includeInherited="false")) == ([DOMAIN, COLUMN], [COLUMN])
    steward.call("DELETE", f"/responsibilities/{added['id']}")
    assert holders() == [DOMAIN]


def test_each_user_rates_once(steward):
    steward.call("POST", "/ratings", {"assetId": TABLE, "rating": 0.6})
    steward.call("POST", "/ratings", {"assetId": TABLE, "rating": 1}, expect=400)
    asset = steward.get(f"/assets/{TABLE}")
    assert (asset["avgRating"], asset["ratingsCount"]) == (pytest.approx(0.6), 3)
    assert steward.find("/ratings", "rating", assetId=COLUMN) == []


def test_a_classification_can_be_rejected_later(steward):
    [accepted] = steward.find(f"{MATCHES}/bulk", "classification", statuses="ACCEPTED")
    body = {"assetId": COLUMN, "classificationName": accepted["name"], "status": "REJECTED"}
    steward.call("POST", MATCHES, body)
    assert steward.find(f"{MATCHES}/bulk", "status", assetIds=COLUMN) == ["REJECTED"]


def test_a_domain_moves_with_its_assets(steward):
    community = steward.call("POST", "/communities", {"name": "Finance"})["id"]
    steward.call(
        "PATCH", f"/domains/{OTHER_DOMAIN}", {"id": OTHER_DOMAIN, "communityId": community}
    )
    twin = {"name": "Terms", "communityId": community, "typePublicId": "Glossary"}
    steward.call("POST", "/domains", twin, expect=400)
    steward.call("POST", "/domains", {**twin, "name": "More"})
    steward.call("PATCH", f"/communities/{community}", {"id": community, "name": "Money"})
    assert steward.find("/assets", "id", communityId=community) == [TERM]
    assert [c["name"] for c in steward.find("/domains", "community", name="more")] == ["Money"]
