"""Calls the DataHub stand-in without a server."""

import json
from urllib.parse import quote

from catalog_sandbox.datahub import DataHub
from catalog_sandbox.wire import Request

ENTITY = "/openapi/v3/entity"
CHANGE_LOG, PLATFORM_EVENTS = "MetadataChangeLog_Versioned_v1", "PlatformEvent_v1"
PII, GOLD = "urn:li:tag:pii", "urn:li:tag:gold"
TERM = "urn:li:glossaryTerm:revenue"
RETENTION = "urn:li:structuredProperty:acme.retention"
RESOURCE = "urn:li:platformResource:516527a30f7c5e064da6b2f32d9d915d"


def table(name, platform="bigquery"):
    return f"urn:li:dataset:(urn:li:dataPlatform:{platform},p.d.{name},PROD)"


def tags(*urns):
    return {"globalTags": {"tags": [{"tag": urn} for urn in urns]}}


def retention(*values):
    return {"structuredProperties": {"properties": [{"propertyUrn": RETENTION, "values": values}]}}


ORDERS, USERS, BARE, GONE = map(table, ("orders", "users", "bare", "gone"))
TOPIC = table("topic", "pubsub")
EMAIL = f"urn:li:schemaField:({USERS},email)"
ENTITIES = {
    PII: {"tagProperties": {"name": "PII"}},
    TERM: {"glossaryTermInfo": {"name": "Revenue"}},
    RETENTION: {"propertyDefinition": {"valueType": "urn:li:dataType:datahub.number"}},
    ORDERS: {**tags(PII), **retention({"double": 90}), "glossaryTerms": {"terms": [{"urn": TERM}]}},
    USERS: {
        "schemaMetadata": {"fields": [{"fieldPath": "email", **tags(GOLD)}]},
        "editableSchemaMetadata": {"editableSchemaFieldInfo": [{"fieldPath": "id", **tags(PII)}]},
    },
    EMAIL: retention({"double": 30}),
    BARE: None,
    GONE: {**tags(PII), "status": {"removed": True}},
    TOPIC: tags(GOLD),
}


def unwrap(union):
    return union and next(iter(union.values()))


def content(payload):
    return payload and json.loads(payload["value"].encode("latin-1"))


class Client:
    def __init__(self, section):
        self.datahub = DataHub(section)
        self.datahub.configure({"poll_time_scale": 0})
        self.token = self.datahub.admin_token
        self._offsets = {
            topic: self.poll(topic=topic)["offsetId"] for topic in (CHANGE_LOG, PLATFORM_EVENTS)
        }

    def call(self, method, path, body=None, expect=200, **query):
        parameters = {name: [str(value)] for name, value in query.items() if value is not None}
        headers = {"authorization": f"Bearer {self.token}"}
        request = Request(method, path, parameters, headers, json.dumps(body).encode())
        response = self.datahub.handle(request)
        assert response.status == expect, response.body
        return json.loads(response.body) if response.body else None

    def get(self, urns, *aspects, **options):
        body = [{"urn": urn, **{name: {} for name in aspects}} for urn in urns]
        found = self.call("POST", f"{ENTITY}/dataset/batchGet", body, **options)
        return found if "error" in found else {entity.pop("urn"): entity for entity in found}

    def write(self, urn, aspects, expect=200, **query):
        body = [{"urn": urn, **{name: {"value": value} for name, value in aspects.items()}}]
        path = f"{ENTITY}/{urn.split(':')[2]}"
        return self.call("POST", path, body, expect, **{"async": "false", **query})

    def delete(self, urn, suffix=""):
        self.call("DELETE", f"{ENTITY}/{urn.split(':')[2]}/{quote(urn, safe='')}{suffix}")

    def pages(self, *alternatives, entities=("dataset",), aspects=None, **query):
        body = {"entities": entities, "aspects": aspects}
        if alternatives:
            body["filter"] = {"and": [{"criteria": criteria} for criteria in alternatives]}
        pages, scroll_id = [], None
        while scroll_id or not pages:
            page = self.call("POST", f"{ENTITY}/scroll", body, scrollId=scroll_id, **query)
            pages.append([entity["urn"] for entity in page["entities"]])
            scroll_id = page.get("scrollId")
        return pages

    def scroll(self, *alternatives, **options):
        return [urn for page in self.pages(*alternatives, **options) for urn in page]

    def poll(self, **query):
        query = {"topic": CHANGE_LOG, "pollTimeoutSeconds": 1, **query}
        return self.call("GET", "/openapi/v1/events/poll", **query)

    def events(self, topic=CHANGE_LOG):
        """The events since the last time."""
        reply = self.poll(topic=topic, offsetId=self._offsets[topic])
        self._offsets[topic] = reply["offsetId"]
        return [json.loads(event["value"]) for event in reply["events"]]

    def changes(self):
        return [
            (event["changeType"], unwrap(event["entityUrn"]), unwrap(event["aspectName"]))
            for event in self.events()
        ]
