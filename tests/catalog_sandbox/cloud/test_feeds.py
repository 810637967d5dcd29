import json
from base64 import b64decode
from contextlib import suppress

import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.cloud.driver import TOPIC
from tests.catalog_sandbox.driver import BIGQUERY_GROUP, NUMBER, ORDERS, sales

PARENT = "projects/acme/locations/eu"
FEED = f"{PARENT}/metadataFeeds/changes"
SYSTEM = "projects/655216118709/locations/global"
SCHEMA = f"{SYSTEM}/aspectTypes/schema"
WIDER = {"orders": {"columns": [{"name": "id"}]}}


@pytest.fixture(autouse=True)
def _no_feed_yet(cloud):
    with suppress(exceptions.NotFound):
        cloud.catalog.delete_metadata_feed(name=FEED)
    cloud.control("PUT", "/estate/google", sales({"orders": {}}))
    cloud.switch(feed_shape="observed", feed_grant_failures=0)


def create(cloud, **feed):
    feed = {"scope": {"projects": ["projects/acme"]}, "pubsub_topic": TOPIC, **feed}
    return cloud.catalog.create_metadata_feed(
        parent=PARENT, metadata_feed=feed, metadata_feed_id="changes"
    ).result()


def messages_after(cloud, tables):
    requests = cloud.function("sync_entity")
    cloud.control("PUT", "/estate/google", sales(tables))
    cloud.settle()
    messages = [json.loads(request.body)["message"] for request in requests]
    return [(each["attributes"], json.loads(b64decode(each["data"]))) for each in messages]


def test_a_feed_is_created_updated_and_deleted_through_operations(cloud):
    assert create(cloud, labels={"a": "b"}) == cloud.catalog.get_metadata_feed(name=FEED)
    with pytest.raises(exceptions.AlreadyExists):
        create(cloud)
    updated = cloud.catalog.update_metadata_feed(
        metadata_feed={"name": FEED, "scope": {"organization_level": True}},
        update_mask={"paths": ["scope"]},
    ).result()
    assert (updated.scope.projects, updated.labels) == ([], {"a": "b"})
    cloud.catalog.delete_metadata_feed(name=FEED).result()
    assert messages_after(cloud, WIDER) == []


def test_a_feed_needs_one_scope_and_a_topic_that_exists(cloud):
    with pytest.raises(exceptions.InvalidArgument):
        create(cloud, scope={"organization_level": True, "projects": ["projects/acme"]})
    with pytest.raises(exceptions.NotFound):
        create(cloud, pubsub_topic=f"{TOPIC}-other")


def test_as_observed_bigquerys_own_update_names_no_readable_entry(cloud):
    create(cloud)
    ((attributes, data),) = messages_after(cloud, {"orders": {"description": "new"}})
    assert set(attributes) == {"timestamp", "feed_name", "entry_type", "entry_change_type"}
    assert attributes["entry_change_type"] == "UPDATE"
    assert set(data) == {"entryName", "fullQualifiedName", "updatedAspects"}
    assert data["fullQualifiedName"] == "bigquery:acme.sales.orders"
    assert SCHEMA in data["updatedAspects"]
    with pytest.raises(exceptions.NotFound):
        cloud.entry(data["entryName"])


def test_as_observed_a_changed_aspect_names_its_entry(cloud):
    create(cloud)
    messages_after(cloud, WIDER)
    tagged = {"orders": {"columns": [{"name": "id", "aspects": {"owner": {"team": "x"}}}]}}
    ((_, data),) = messages_after(cloud, tagged)
    assert data["updatedAspects"] == [f"projects/{NUMBER}/locations/global/aspectTypes/owner"]
    assert cloud.entry(data["entryName"]).entry_source.display_name == "orders"


def test_a_written_aspect_echoes_back(cloud):
    create(cloud)
    requests = cloud.function("sync_entity")
    aspects = {"dataplex-types.global.overview": {"data": {"content": "text"}}}
    cloud.catalog.update_entry(entry={"name": ORDERS, "aspects": aspects})
    cloud.settle()
    [data] = [json.loads(b64decode(json.loads(each.body)["message"]["data"])) for each in requests]
    assert data["updatedAspects"] == [f"{SYSTEM}/aspectTypes/overview"]
    assert cloud.entry(data["entryName"]).entry_source.display_name == "orders"


def test_as_documented_a_message_names_its_entry_twice(cloud):
    create(cloud)
    cloud.switch(feed_shape="documented")
    ((attributes, data),) = messages_after(cloud, WIDER)
    assert attributes["entry_change_type"] == "UPDATED"
    assert data == {
        "entryName": cloud.entry(attributes["entry_name"]).name,
        "fullyQualifiedName": "bigquery:acme.sales.orders",
        "createdAspects": [],
        "updatedAspects": [SCHEMA],
        "deletedAspects": [],
    }


@pytest.mark.parametrize(
    ("feed", "expected"),
    [
        ({"scope": {"entry_groups": [BIGQUERY_GROUP]}}, ["CREATE", "DELETE"]),
        ({"scope": {"entry_groups": [f"{PARENT}/entryGroups/other"]}}, []),
        ({"filters": {"change_types": ["DELETE"]}}, ["DELETE"]),
        ({"filters": {"entry_types": [f"{SYSTEM}/entryTypes/bigquery-view"]}}, ["CREATE"]),
        ({"filters": {"aspect_types": [SCHEMA]}}, ["CREATE"]),
        ({"filters": {"aspect_types": [SCHEMA.replace("655216118709", "dataplex-types")]}}, []),
    ],
)
def test_scope_and_filters_choose_the_changes(cloud, feed, expected):
    create(cloud, **feed)
    messages = messages_after(cloud, {"recent": {"type": "VIEW"}})
    assert sorted(attributes["entry_change_type"] for attributes, _ in messages) == expected
