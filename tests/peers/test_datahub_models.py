"""The DataHub stand-in, read and written by DataHub's own client and classes."""

import pytest
import requests

from catalog_sandbox.datahub.registry import ENTITY_TYPES
from catalog_sandbox.sandbox import Sandbox

TEXT = "Données 収益 🙂"
TAG, TERM, NODE = "urn:li:tag:données", "urn:li:glossaryTerm:収益", "urn:li:glossaryNode:finance"
DAYS, NOTE = "urn:li:structuredProperty:days", "urn:li:structuredProperty:note"
PLATFORM, CONTAINER = "urn:li:dataPlatform:bigquery", "urn:li:container:7583c5e6"
TABLE = f"urn:li:dataset:({PLATFORM},acme.sales.orders,PROD)"
STAMP = {"time": 1, "actor": "urn:li:corpuser:ada"}
ASSOCIATIONS = {
    "globalTags": {"tags": [{"tag": TAG, "context": TEXT, "attribution": STAMP}]},
    "glossaryTerms": {"terms": [{"urn": TERM, "actor": STAMP["actor"]}]},
}
PROPERTIES = {
    "structuredProperties": {
        "properties": [
            {"propertyUrn": DAYS, "values": [{"double": 90}], "lastModified": STAMP},
            {"propertyUrn": NOTE, "values": [{"string": TEXT}, {"string": "90"}]},
        ]
    }
}
DESCRIBED = {"name": TEXT, "customProperties": {"location": "eu"}}
ENTITIES = {
    TAG: {"tagProperties": {"name": TEXT, "colorHex": "#ff0000"}, "status": {"removed": True}},
    NODE: {"glossaryNodeInfo": DESCRIBED},
    TERM: {"glossaryTermInfo": {**DESCRIBED, "parentNode": NODE, "sourceRef": "Dataplex"}},
    DAYS: {
        "propertyDefinition": {
            "valueType": "urn:li:dataType:datahub.number",
            "allowedValues": [{"value": {"double": 90}}],
        }
    },
    NOTE: {
        "propertyDefinition": {
            "valueType": "urn:li:dataType:datahub.string",
            "cardinality": "MULTIPLE",
            "displayName": TEXT,
        }
    },
    CONTAINER: {
        "containerProperties": {**DESCRIBED, "env": "PROD"},
        "editableContainerProperties": {"description": TEXT},
        **ASSOCIATIONS,
    },
    TABLE: {
        **ASSOCIATIONS,
        **PROPERTIES,
        "datasetProperties": {**DESCRIBED, "created": STAMP},
        "schemaMetadata": {"fields": [{"fieldPath": "a(b)", **ASSOCIATIONS}]},
        "editableSchemaMetadata": {"editableSchemaFieldInfo": [{"fieldPath": "é", **ASSOCIATIONS}]},
        "editableDatasetProperties": {"description": TEXT, "created": STAMP},
        "documentation": {"documentations": [{"documentation": TEXT, "attribution": STAMP}]},
        "siblings": {"siblings": [TABLE.replace("bigquery", "dbt")], "primary": True},
        "ownership": {"owners": [{"owner": STAMP["actor"], "type": "TECHNICAL_OWNER"}]},
        "container": {"container": CONTAINER},
        "subTypes": {"typeNames": ["Table"]},
        "dataPlatformInstance": {"platform": PLATFORM},
        "browsePathsV2": {"path": [{"id": CONTAINER, "urn": CONTAINER}]},
    },
    f"urn:li:schemaField:({TABLE},a%28b%29)": {**ASSOCIATIONS, **PROPERTIES},
    "urn:li:platformResource:516527a3": {
        "platformResourceInfo": {
            "resourceType": "DataplexAspectPlatformResource",
            "primaryKey": "E/datahub-glossary-terms/T",
            "secondaryKeys": [TERM],
            "value": {"blob": "{}", "contentType": "JSON", "schemaType": "JSON"},
        }
    },
}


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox({"datahub": {}}, tmp_path) as running:
        yield running


def connection(sandbox):
    return {"url": sandbox.endpoints["datahub"]["url"], "token": sandbox.datahub.admin_token}


def call(sandbox, method, path, body=None, **query):
    with requests.Session() as http:
        http.trust_env = False
        url, headers = connection(sandbox)["url"] + path, sandbox.datahub.headers()
        response = http.request(method, url, params=query, json=body, headers=headers)
    assert response.ok, response.text
    return response.json()


def events(sandbox, topic):
    query = {"topic": topic, "lookbackWindowDays": 1, "limit": 1000, "pollTimeoutSeconds": 1}
    reply = call(sandbox, "GET", "/openapi/v1/events/poll", **query)
    return [event["value"] for event in reply["events"]]


def test_every_aspect_and_event_loads_in_datahubs_classes(run_peer, sandbox):
    sandbox.datahub.replace({"entities": ENTITIES})
    query = {"count": 100, "systemMetadata": "true", "includeSoftDelete": "true"}
    page = call(sandbox, "POST", "/openapi/v3/entity/scroll", {"aspects": []}, **query)
    sandbox.datahub.replace({"entities": {TAG: {"tagProperties": {"name": "Renamed"}}, TABLE: {}}})
    sandbox.datahub.replace({"entities": ENTITIES})

    loaded = run_peer(
        "load_models.py",
        **connection(sandbox),
        entities=page["entities"],
        change_log=events(sandbox, "MetadataChangeLog_Versioned_v1"),
        platform_events=events(sandbox, "PlatformEvent_v1"),
    )

    served = {name for kind in ENTITY_TYPES.values() for name in (kind.key_aspect, *kind.aspects)}
    assert {name for entity in page["entities"] for name in entity} == {"urn", *served}
    assert {name for _urn, name, _before, _after in loaded["changes"]} == served
    rename = [TAG, "tagProperties", ENTITIES[TAG]["tagProperties"], {"name": "Renamed"}]
    assert rename in loaded["changes"]
    assert [TERM, "glossaryTermKey", {"name": "収益"}, None] in loaded["changes"]
    categories = {category for category, _operation in loaded["platform_events"]}
    assert categories == {"TAG", "GLOSSARY_TERM", "STRUCTURED_PROPERTY", "LIFECYCLE"}


def test_the_dataplex_sources_repository_writes_and_finds_platform_resources(run_peer, sandbox):
    mappings = {
        "urn:li:glossaryTerm:dataplex.acme-prod.global.datahub.revenue": "urn:li:glossaryTerm:a",
        "urn:li:glossaryTerm:dataplex.acme-prod.global.datahub.net-sales": "urn:li:glossaryTerm:b",
    }
    paths = set()
    sandbox.before_call(lambda _service, name: paths.add(name))
    assert run_peer("platform_resources.py", **connection(sandbox), mappings=mappings) == mappings
    assert {"POST /aspects", "POST /openapi/v3/entity/platformResource"} <= paths
