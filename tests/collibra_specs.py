"""Checks traffic against Collibra's own specifications, which are kept outside the repository.

Requests are held to more than the specs ask: a field that they do not name is an error.
"""

import json
import re
from email.parser import BytesParser
from functools import cache
from typing import Any
from urllib.parse import unquote

import graphql
import yaml
from graphql.execution.values import get_variable_values
from openapi_schema_validator import OAS30Validator, oas30_format_checker

from catalog_sandbox.wire import Request, Response
from tests.reference_data import SPECS_DIRECTORY

_CORE, _IMPORT, _JOBS = (
    "collibra-core-api.json",
    "collibra-import-api.json",
    "collibra-job-api.yaml",
)
_GRAPH = "collibra-knowledge-graph.graphqls"
SPECS_PRESENT = all((SPECS_DIRECTORY / name).is_file() for name in (_CORE, _IMPORT, _JOBS, _GRAPH))

_GRAPH_PATH = "/graphql/knowledgeGraph/v1"
_WITHOUT_SPEC = ("/rest/oauth/v2/token", "/rest/catalog/1.0/dataClassification/")
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_DATE = r"\d{4}-\d\d-\d\d"
_SCALAR_FORMATS = {
    "UUID": _UUID,
    "Date": _DATE,
    "DateTime": _DATE + r"T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)",
}
_JSON_TYPES = {"String": (str,), "Boolean": (bool,), "Int": (int,), "Float": (int, float)}


def check_exchange(request: Request, response: Response) -> None:
    """Asserts that a call and its reply fit the specs. Skip the test unless SPECS_PRESENT."""
    if request.path.startswith(_WITHOUT_SPEC):
        return
    if request.path == _GRAPH_PATH:
        _check_graphql(request, response)
    else:
        _check_rest(request, response)


@cache
def _spec(name: str) -> dict[str, Any]:
    text = (SPECS_DIRECTORY / name).read_text()
    spec = json.loads(text) if name.endswith(".json") else yaml.safe_load(text)
    schemas = spec["components"]["schemas"]
    if name == _IMPORT:  # it predates these two fields
        schemas["AssetTypeIdentifier"]["properties"]["publicId"] = {"type": "string"}
        form = spec["paths"]["/import/json-job"]["post"]["requestBody"]["content"]
        form["multipart/form-data"]["schema"]["properties"]["attributesAction"] = {"type": "string"}
    if name == _CORE:  # it types attribute values as objects, though they are scalars or lists
        for holder in ("Attribute", "AddAttributeRequest", "ChangeAttributeRequest"):
            schemas[holder]["properties"]["value"] = {}
        schemas["SetAssetAttributesRequest"]["properties"]["values"]["items"] = {}
        page = {"schema": {"$ref": "#/components/schemas/ActivityPagedResponse"}}  # never linked
        spec["paths"]["/activities"]["get"]["responses"]["200"]["content"] = {"*/*": page}
    return spec


def _followed(spec: dict[str, Any], node: dict[str, Any]) -> dict[str, Any]:
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = spec["components"][section][name]
    return node


def _inlined(spec: dict[str, Any], schema: dict[str, Any], closed: bool, depth: int = 0) -> Any:
    """The schema without references, which the validator follows slowly."""
    if depth > 12:  # a recursive schema, deeper than any real message
        return {}
    schema = {k: v for k, v in _followed(spec, schema).items() if k != "discriminator"}

    def inline(part: dict[str, Any]) -> Any:
        return _inlined(spec, part, closed, depth + 1)

    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = inline(schema[key])
    for key in schema.keys() & {"allOf", "oneOf", "anyOf"}:
        schema[key] = [inline(part) for part in schema[key]]
    if "properties" in schema:
        schema["properties"] = {name: inline(part) for name, part in schema["properties"].items()}
        if closed:
            schema.setdefault("additionalProperties", False)
    return schema


@cache
def _validator(spec_name: str, schema_json: str, closed: bool) -> Any:
    schema = _inlined(_spec(spec_name), json.loads(schema_json), closed)
    return OAS30Validator(schema, format_checker=oas30_format_checker)


def _assert_fits(spec_name: str, schema: Any, value: Any, place: str, closed: bool = True) -> None:
    error = next(_validator(spec_name, json.dumps(schema), closed).iter_errors(value), None)
    assert error is None, f"{place}: {error.message[:300]} at {error.json_path}"


def _operation(request: Request) -> tuple[str, dict[str, Any], dict[str, str]]:
    """The spec's name, the operation, and the values in the path."""
    found = []
    for name in (_IMPORT, _JOBS, _CORE):
        base = _spec(name)["servers"][0]["url"]
        segments = request.path.removeprefix(base).split("/")
        for template, item in _spec(name)["paths"].items():
            parts = template.split("/")
            if request.path.startswith(base) and len(parts) == len(segments):
                pairs = [pair for pair in zip(parts, segments, strict=True) if pair[0] != pair[1]]
                if request.method.lower() in item and all(part[:1] == "{" for part, _ in pairs):
                    values = {part.strip("{}"): unquote(segment) for part, segment in pairs}
                    found.append((name, item[request.method.lower()], values))
    assert found, f"{request.method} {request.path} is in no spec"
    return min(found, key=lambda match: len(match[2]))  # /assets/bulk before /assets/{assetId}


def _from_text(schema: dict[str, Any], texts: list[str], place: str) -> Any:
    if schema.get("type") == "array":
        return [_from_text(schema["items"], [text], place) for text in texts]
    assert len(texts) == 1, f"{place}: takes one value"
    if schema.get("type") not in ("integer", "number", "boolean"):
        return texts[0]
    try:
        return json.loads(texts[0].lower())
    except ValueError:
        return texts[0]


def _check_rest(request: Request, response: Response) -> None:
    spec_name, operation, path_values = _operation(request)
    spec, place = _spec(spec_name), f"{request.method} {request.path}"
    parameters = [_followed(spec, each) for each in operation.get("parameters", [])]
    sent = {"query": request.query, "path": {name: [text] for name, text in path_values.items()}}
    unknown = request.query.keys() - {each["name"] for each in parameters if each["in"] == "query"}
    assert not unknown, f"{place}: unknown parameters {sorted(unknown)}"
    for parameter in parameters:
        name, schema = parameter["name"], parameter["schema"]
        texts = sent.get(parameter["in"], {}).get(name)
        if texts:
            value = _from_text(schema, texts, f"{place} {name}")
            _assert_fits(spec_name, schema, value, f"{place} {name}")
        else:  # sortField is marked as required, and yet has a default
            assert "default" in schema or not parameter.get("required"), f"{place}: lacks {name}"
    if request.body:
        _check_body(spec_name, operation, request, place)
    else:
        assert not operation.get("requestBody", {}).get("required"), f"{place}: lacks a body"
    _check_reply(spec_name, operation, response, f"the reply to {place}")


def _check_body(spec_name: str, operation: dict[str, Any], request: Request, place: str) -> None:
    content_type = request.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip()
    content = operation.get("requestBody", {}).get("content", {})
    accepted = content.get(media_type) or content.get("*/*")
    assert accepted, f"{place}: takes no body of type '{media_type}'"
    if media_type != "multipart/form-data":
        _assert_fits(spec_name, accepted["schema"], json.loads(request.body), place)
        return
    fields = _followed(_spec(spec_name), accepted["schema"])["properties"]
    form = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + request.body)
    for part in form.get_payload():
        name = part.get_param("name", header="content-disposition")
        data = part.get_payload(decode=True)
        assert name in fields, f"{place}: unknown form field {name}"
        if name != "file":
            value = _from_text(fields[name], [data.decode()], f"{place} {name}")
            _assert_fits(spec_name, fields[name], value, f"{place} {name}")
        elif request.path.endswith("/json-job"):
            _check_commands(json.loads(data), place)


def _check_commands(commands: Any, place: str) -> None:
    assert isinstance(commands, list), f"{place}: the file is not an array"
    for index, command in enumerate(commands):
        name = f"{command.get('resourceType', '').replace(' ', '')}ImportCommand"
        assert name in _spec(_IMPORT)["components"]["schemas"], f"{place}: there is no {name}"
        schema = {"$ref": f"#/components/schemas/{name}"}
        _assert_fits(_IMPORT, schema, command, f"{place} command {index}")


def _check_reply(spec_name: str, operation: dict[str, Any], response: Response, place: str) -> None:
    if response.status >= 400:  # only the Job API describes errors; the others are taken to match
        schema = {"$ref": "#/components/schemas/StandardErrorResponse"}
        _assert_fits(_JOBS, schema, json.loads(response.body), place)
        return
    replies = operation["responses"]
    reply = replies.get(str(response.status)) or replies.get("default")
    assert reply, f"{place}: status {response.status} is not in the spec"
    if response.body:
        content = _followed(_spec(spec_name), reply).get("content")
        assert content, f"{place}: should have no body"
        schema = next(iter(content.values()))["schema"]
        _assert_fits(spec_name, schema, json.loads(response.body), place, closed=False)


@cache
def _graph_schema() -> graphql.GraphQLSchema:
    schema = graphql.build_schema((SPECS_DIRECTORY / _GRAPH).read_text(), assume_valid=True)
    for name, pattern in _SCALAR_FORMATS.items():

        def coerce(value: Any, name: str = name, pattern: str = pattern) -> Any:
            if not (isinstance(value, str) and re.fullmatch(pattern, value)):
                raise graphql.GraphQLError(f"{value!r} is not a {name}")
            return value

        scalar = schema.type_map[name]
        scalar.parse_value = scalar.coerce_input_value = coerce
    return schema


@cache
def _valid_document(text: str) -> graphql.DocumentNode:
    try:
        document = graphql.parse(text)
    except graphql.GraphQLSyntaxError as error:
        raise AssertionError(f"GraphQL document: {error}") from None
    errors = graphql.validate(_graph_schema(), document)
    assert not errors, f"GraphQL document: {errors[0]}"
    return document


def _check_graphql(request: Request, response: Response) -> None:
    assert (request.method, dict(request.query)) == ("POST", {}), "GraphQL takes a plain POST"
    body = json.loads(request.body)
    assert body.keys() <= {"query", "variables", "operationName"}, f"GraphQL body: {sorted(body)}"
    document = _valid_document(body["query"])
    operation = graphql.get_operation_ast(document, body.get("operationName"))
    assert operation, "GraphQL document: no such operation"
    given = body.get("variables") or {}
    variables = get_variable_values(_graph_schema(), operation.variable_definitions or (), given)
    assert not isinstance(variables, list), f"GraphQL variables: {variables[0]}"
    if response.status != 200:
        return
    reply = json.loads(response.body)
    assert reply.get("data") or reply.get("errors"), "the GraphQL reply is empty"
    if reply.get("data"):
        # Running the query over the reply makes graphql-core check it against the schema.
        replayed = graphql.execute_sync(
            _graph_schema(),
            document,
            reply["data"],
            variable_values=given,
            operation_name=body.get("operationName"),
            field_resolver=_replay_field,
            type_resolver=_replay_type,
        )
        assert not replayed.errors, f"GraphQL data: {replayed.errors[0]}"
        assert replayed.data == reply["data"], "GraphQL data: not the fields that were asked for"


def _replay_field(parent: dict[str, Any], info: graphql.GraphQLResolveInfo, **_: Any) -> Any:
    value, type_name = parent[info.path.key], graphql.get_named_type(info.return_type).name
    if value is not None and type_name in _SCALAR_FORMATS:
        assert re.fullmatch(_SCALAR_FORMATS[type_name], value), f"{value!r} is not a {type_name}"
    if value is not None and type_name in _JSON_TYPES:
        assert type(value) in _JSON_TYPES[type_name], f"{value!r} is not a {type_name}"
    return value


def _replay_type(value: dict[str, Any], info: graphql.GraphQLResolveInfo, interface: Any) -> str:
    """The type that the reply names, or else the first whose selected fields are the reply's."""
    if "__typename" in value:
        return value["__typename"]

    def keys(selections: Any, name: str) -> set[str]:
        found = set()
        for node in selections.selections:
            if isinstance(node, graphql.FieldNode):
                found.add((node.alias or node.name).value)
                continue
            is_spread = isinstance(node, graphql.FragmentSpreadNode)
            fragment = info.fragments[node.name.value] if is_spread else node
            condition = fragment.type_condition
            if condition is None or condition.name.value in (name, interface.name):
                found |= keys(fragment.selection_set, name)
        return found

    names = [kind.name for kind in info.schema.get_possible_types(interface)]
    return min(names, key=lambda n: len(keys(info.field_nodes[0].selection_set, n) ^ value.keys()))
