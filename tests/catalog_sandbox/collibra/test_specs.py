"""The check against the vendor's specs must itself catch what does not fit."""

import json

import graphql
import pytest

from catalog_sandbox.collibra.graph.schema import schema
from catalog_sandbox.wire import Request, Response
from tests.catalog_sandbox.collibra.client import TABLE, update
from tests.collibra_specs import check_exchange
from tests.reference_data import SPECS_DIRECTORY

pytestmark = pytest.mark.reference_data

GRAPH = "/graphql/knowledgeGraph/v1"
BY_ID = "query($id: UUID) { assets(where: {id: {eq: $id}}) { fullName } }"


@pytest.mark.parametrize(
    ("path", "query", "body", "reply", "words"),
    [
        ("/rest/2.0/tables", {}, None, {}, "in no spec"),
        ("/rest/2.0/assets", {"since": ["1"]}, None, {}, "unknown parameters"),
        ("/rest/2.0/assets", {"limit": ["many"]}, None, {}, "limit"),
        ("/rest/2.0/assets", {}, None, {"results": [{"id": TABLE}]}, "resourceType"),
        ("/rest/2.0/statuses", {}, {"name": "a", "colour": "red"}, {}, "colour"),
        (GRAPH, {}, {"query": "{ assets { name } }"}, {}, "document"),
        (GRAPH, {}, {"query": BY_ID, "variables": {"id": "7"}}, {}, "variables"),
        (GRAPH, {}, {"query": BY_ID}, {"data": {"assets": [{"fullName": None}]}}, "data"),
        (GRAPH, {}, {"query": BY_ID}, {"data": {"assets": [{"fullName": 7}]}}, "not a String"),
    ],
)
def test_misfits_are_caught(path, query, body, reply, words):
    method, content = ("POST", json.dumps(body).encode()) if body else ("GET", b"")
    request = Request(method, path, query, {"content-type": "application/json"}, content)
    with pytest.raises(AssertionError, match=words):
        check_exchange(request, Response.json(reply))


def test_a_misfit_in_an_import_file_is_caught(integration):
    with pytest.raises(AssertionError, match=r"command 0.*owner"):
        integration.start([update(TABLE, owner="me")])


def test_the_graph_accepts_nothing_that_collibras_schema_lacks():
    vendor = graphql.build_schema(
        (SPECS_DIRECTORY / "collibra-knowledge-graph.graphqls").read_text()
    )
    for name, ours in schema().type_map.items():
        for key, field in getattr(ours, "fields", {}).items():
            theirs = vendor.type_map[name].fields[key]
            if name.startswith("RelationType") and key == "source":
                continue  # an interface there, and its one served implementation here
            if graphql.is_input_object_type(ours):
                assert str(field.type) == str(theirs.type), (name, key)
            else:
                for argument, given in field.args.items():
                    assert str(given.type) == str(theirs.args[argument].type), (name, key)
