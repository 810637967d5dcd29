import pytest

from catalog_sandbox.wire import Request
from tests.catalog_sandbox.datahub.client import (
    BARE,
    EMAIL,
    ENTITY,
    GOLD,
    GONE,
    ORDERS,
    PII,
    RESOURCE,
    RETENTION,
    TERM,
    TOPIC,
    USERS,
    Client,
    table,
    tags,
)

BIGQUERY = "urn:li:dataPlatform:bigquery"


def where(field, *values, **options):
    return {"field": field, "values": values, **options}


def generated(count):
    return Client({"generate": [{"project": "p", "dataset": "d", "tables": count}]})


def test_only_the_config_needs_no_token(client):
    def status(path):
        return client.datahub.handle(Request("GET", path, {}, {}, b"")).status

    assert (status("/config"), status(f"{ENTITY}/dataset")) == (200, 401)


def test_a_read_by_post_is_no_write(client):
    paths = ("scroll", "dataset/batchGet", "dataset")
    requests = [Request("POST", f"{ENTITY}/{path}", {}, {}, b"") for path in paths]
    assert [client.datahub.is_write(request) for request in requests] == [False, False, True]


def test_only_the_key_aspect_tells_empty_from_gone(client):
    urns = [ORDERS, BARE, GONE, table("never")]
    assert list(client.get(urns, "globalTags")) == [ORDERS, GONE]
    found = client.get(urns, "globalTags", "datasetKey")
    assert list(found) == [ORDERS, BARE, GONE]
    key = {"platform": BIGQUERY, "name": "p.d.bare", "origin": "PROD"}
    assert found[BARE] == {"datasetKey": {"value": key}}


def test_naming_no_known_aspect_gives_all(client):
    assert set(client.get([TOPIC], "misspelt")[TOPIC]) == {"datasetKey", "globalTags"}
    assert client.get([TOPIC], "ownership") == {}


def test_system_metadata_is_given_on_request(client):
    aspect = client.get([TOPIC], "globalTags", systemMetadata=True)[TOPIC]["globalTags"]
    assert set(aspect) == {"value", "systemMetadata", "auditStamp"}


def test_the_generic_batch_is_keyed_by_type(client):
    body = {"tag": [{"urn": PII, "tagProperties": {}}], "schemaField": [{"urn": EMAIL}]}
    found = client.call("POST", f"{ENTITY}/generic/batchGet", body)
    assert found["tag"] == [{"urn": PII, "tagProperties": {"value": {"name": "PII"}}}]
    key = found["schemaField"][0]["schemaFieldKey"]["value"]
    assert key == {"parent": USERS, "fieldPath": "email"}


def test_one_unreadable_urn_fails_the_call(client):
    client.datahub.configure({"unreadable": [USERS]})
    client.get([ORDERS, USERS], expect=403)
    assert list(client.get([ORDERS])) == [ORDERS]
    client.call("GET", f"{ENTITY}/dataset", expect=403)
    client.datahub.configure({"unreadable_fails_scroll": False})
    assert USERS in client.scroll()


@pytest.mark.parametrize(
    ("alternatives", "expected"),
    [
        ([], [BARE, ORDERS, USERS, TOPIC]),
        ([[where("tags", PII, GOLD)]], [ORDERS, TOPIC]),
        ([[where("tags", PII, GOLD), where("platform", BIGQUERY)]], [ORDERS]),
        ([[where("glossaryTerms", TERM)], [where("fieldTags", GOLD)]], [ORDERS, USERS]),
        ([[where("editedFieldTags", condition="EXISTS")]], [USERS]),
        ([[where("platform.keyword", BIGQUERY, negated=True)]], [TOPIC]),
        ([[where("urn", "p.d.or", condition="CONTAIN")]], [ORDERS]),
        ([[where("hasTags", "true")]], [ORDERS, TOPIC]),
        ([[where("structuredProperties.acme.retention", condition="EXISTS")]], [ORDERS]),
        ([[where("structuredProperties.acme.retention", "90.0")]], [ORDERS]),
        ([[where(f"structuredProperties.{RETENTION}", condition="EXISTS")]], []),
    ],
)
def test_filters(client, alternatives, expected):
    assert client.scroll(*alternatives) == expected


def test_a_column_has_no_platform(client):
    assert client.scroll([where("platform", BIGQUERY)], entities=["schemaField"]) == []
    assert client.scroll([where("parent", USERS)], entities=["schemaField"]) == [EMAIL]


def test_a_soft_deleted_property_is_hidden_and_cannot_be_filtered_on(client):
    client.write(RETENTION, {"status": {"removed": True}})
    assert client.get([ORDERS])[ORDERS]["structuredProperties"]["value"] == {"properties": []}
    criteria = [where("structuredProperties.acme.retention", condition="EXISTS")]
    client.call("POST", f"{ENTITY}/scroll", {"filter": {"and": [{"criteria": criteria}]}}, 400)


def test_scrolls_are_sorted_across_types_and_may_show_the_soft_deleted(client):
    found = client.scroll(entities=["tag", "DATASET"], includeSoftDelete=True, count=2)
    assert found == [BARE, GONE, ORDERS, USERS, TOPIC, PII]


def test_entities_without_the_aspects_leave_pages_short(client):
    assert client.pages(aspects=["globalTags"], count=1) == [[], [ORDERS], [], [TOPIC], []]


def test_the_switch_makes_pages_short_and_the_second_one_empty():
    client = generated(12)
    client.datahub.configure({"short_pages": True})
    assert [len(page) for page in client.pages(count=10)] == [5, 0, 5, 2]


def test_a_count_over_ten_thousand_becomes_five_thousand():
    client = generated(10_050)
    assert [len(page) for page in client.pages(count=10_000)] == [10_000, 50]
    assert [len(page) for page in client.pages(count=10_001)] == [5_000, 5_000, 50]


def test_slices_share_out_the_hits():
    client = generated(50)
    slices = [client.scroll(sliceId=number, sliceMax=3) for number in range(3)]
    assert all(slices)
    assert sorted(urn for part in slices for urn in part) == client.scroll()


def test_the_index_may_lack_named_entities(client):
    client.datahub.configure({"index_lag": [ORDERS]})
    assert ORDERS not in client.scroll()
    assert ORDERS in client.get([ORDERS])


def test_the_index_may_lag_by_the_latest_writes(client):
    client.datahub.configure({"index_lag": 2})
    client.write(BARE, tags(GOLD))
    client.write(USERS, tags(GOLD))
    client.write(TOPIC, tags())
    assert client.scroll([where("tags", GOLD)]) == [BARE, TOPIC]
    client.datahub.configure({"index_lag": 0})
    assert client.scroll([where("tags", GOLD)]) == [BARE, USERS]


def test_a_platform_resource_is_found_by_the_query_of_datahubs_client(client):
    info = {"resourceType": "Link", "primaryKey": "k", "secondaryKeys": [TERM]}
    client.write(RESOURCE, {"platformResourceInfo": info})

    def find(key):
        query = f'(resourceType:"Link" AND secondaryKeys:"{key}")'
        page = client.call("GET", f"{ENTITY}/platformresource", query=query)
        return [entity["urn"] for entity in page["entities"]]

    assert (find(TERM.replace(":", r"\:")), find("other")) == ([RESOURCE], [])


@pytest.mark.parametrize(
    ("path", "body", "query", "named"),
    [
        ("scroll", {"entities": ["chart"]}, {}, "chart"),
        ("scroll", {"filter": {"or": []}}, {}, "or"),
        ("scroll", {"filter": {"and": [{"criteria": [where("owners")]}]}}, {}, "owners"),
        ("scroll", {}, {"query": "free text"}, "free text"),
        ("scroll", {}, {"sortOrder": "DESCENDING"}, "sortOrder"),
        ("scroll", {}, {"scrollId": "stale"}, "scrollId"),
        ("scroll", {}, {"sliceId": 0, "sliceMax": 1}, "sliceMax"),
        ("dataset/batchGet", [{"urn": "urn:li:dataset:orders"}], {}, "Invalid urn"),
        ("dataset/batchGet", [{}], {}, "urn"),
    ],
)
def test_refusals_name_their_cause(client, path, body, query, named):
    assert named in client.call("POST", f"{ENTITY}/{path}", body, 400, **query)["error"]
