"""Checks traffic against Snowflake's own specification, which is kept outside the repository.

Requests are held to more than the spec asks: a field that it does not name is an error.
"""

import gzip
import json
import re
from functools import cache
from typing import Any

import yaml
from openapi_schema_validator import OAS30Validator, oas30_format_checker

from catalog_sandbox.wire import Request, Response
from tests.reference_data import SPECS_DIRECTORY

_SQL_API = "snowflake-sqlapi.yaml"
SPECS_PRESENT = (SPECS_DIRECTORY / _SQL_API).is_file()

_WITHOUT_SPEC = ("/oauth/", "/external-provider/")
_STATEMENTS = "/api/v2/statements"


def check_exchange(request: Request, response: Response) -> None:
    """Asserts that a call and its reply fit the spec. Skip the test unless SPECS_PRESENT."""
    if request.path.startswith(_WITHOUT_SPEC):
        return
    place = f"{request.method} {request.path}"
    item, path_values = _path_item(request, place)
    operation = item[request.method.lower()]
    _check_parameters(item["parameters"], request, path_values, place)
    _check_body(operation, request, place)
    _check_reply(operation, response, f"the reply to {place}")


@cache
def _spec() -> dict[str, Any]:
    """The spec, with what Snowflake's documentation has and it lacks."""
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    spec = yaml.load((SPECS_DIRECTORY / _SQL_API).read_text(encoding="utf-8"), loader)
    text, statements = {"type": "string"}, spec["paths"][_STATEMENTS]
    statements["parameters"].append({"name": "retry", "in": "query", "schema": {"type": "boolean"}})
    body = statements["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
    body["bindings"]["additionalProperties"] = {
        "type": "object",
        "properties": {"type": text, "value": {**text, "nullable": True}},
        "required": ["type", "value"],
    }
    parameters = body["parameters"]["properties"]
    parameters["multi_statement_count"] = {  # documented as text
        "oneOf": [{"type": "integer", "minimum": 0}, {**text, "pattern": "^[0-9]+$"}]
    }
    for name in ("rows_per_resultset", "use_cached_result", "client_result_chunk_size"):
        parameters[name] = {}
    schemas = spec["components"]["schemas"]
    for schema in schemas.values():  # replies hold a relative URL
        del schema["properties"]["statementStatusUrl"]["format"]
    result = schemas["ResultSet"]["properties"]
    result["statementHandles"] = {"type": "array", "items": {**text, "format": "uuid"}}
    row_type = result["resultSetMetaData"]["properties"]["rowType"]["items"]["properties"]
    for name in ("length", "precision", "scale"):
        row_type[name]["nullable"] = True
    for item in spec["paths"].values():
        for method in item.keys() & {"get", "post"}:
            item[method]["responses"]["502"] = {}
    poll = spec["paths"][_STATEMENTS + "/{statementHandle}"]["get"]
    poll["responses"]["408"] = statements["post"]["responses"]["408"]
    return spec


def _followed(node: dict[str, Any]) -> dict[str, Any]:
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return _spec()["components"][section][name]


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    if "properties" not in schema:
        return schema
    properties = {name: _closed(part) for name, part in schema["properties"].items()}
    return {"additionalProperties": False, **schema, "properties": properties}


def _assert_fits(schema: dict[str, Any], value: Any, place: str) -> None:
    validator = OAS30Validator(schema, format_checker=oas30_format_checker)
    error = next(validator.iter_errors(value), None)
    assert error is None, f"{place}: {error.message[:300]} at {error.json_path}"


def _path_item(request: Request, place: str) -> tuple[dict[str, Any], dict[str, str]]:
    for template, item in _spec()["paths"].items():
        match = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template), request.path)
        if match and request.method.lower() in item:
            return item, match.groupdict()
    raise AssertionError(f"{place} is not in the spec")


def _check_parameters(
    declared: list[Any], request: Request, path_values: dict[str, str], place: str
) -> None:
    parameters = [_followed(each) for each in declared]
    unknown = request.query.keys() - {each["name"] for each in parameters if each["in"] == "query"}
    assert not unknown, f"{place}: unknown parameters {sorted(unknown)}"
    for parameter in parameters:
        name, schema = parameter["name"], parameter["schema"]
        if parameter["in"] == "query":
            texts = request.query.get(name, [])
        else:
            text = path_values.get(name) or request.headers.get(name.lower())
            texts = [text] if text else []
        assert texts or not parameter.get("required"), f"{place}: lacks {name}"
        assert len(texts) <= 1, f"{place}: {name} takes one value"
        for text in texts:
            is_json = schema["type"] != "string" and re.fullmatch("true|false|-?[0-9]+", text)
            _assert_fits(schema, json.loads(text) if is_json else text, f"{place} {name}")


def _check_body(operation: dict[str, Any], request: Request, place: str) -> None:
    if "requestBody" not in operation:
        assert request.body in (b"", b"{}"), f"{place}: takes no body"
        return
    media_type = request.headers.get("content-type", "").partition(";")[0].strip()
    accepted = operation["requestBody"]["content"].get(media_type)
    assert accepted, f"{place}: takes no body of type '{media_type}'"
    body = json.loads(request.body)
    if isinstance(body.get("parameters"), dict):  # the documentation spells them in either case
        body["parameters"] = {name.lower(): each for name, each in body["parameters"].items()}
    _assert_fits(_closed(accepted["schema"]), body, place)


def _check_reply(operation: dict[str, Any], response: Response, place: str) -> None:
    reply = operation["responses"].get(str(response.status))
    assert reply is not None, f"{place}: status {response.status} is not in the spec"
    if content := _followed(reply).get("content"):
        is_compressed = response.headers.get("Content-Encoding") == "gzip"
        body = json.loads(gzip.decompress(response.body) if is_compressed else response.body)
        if isinstance(body.get("data"), list):  # the validator is slow, and rows are all alike
            body["data"] = body["data"][:20]
        _assert_fits(_closed(_followed(content["application/json"]["schema"])), body, place)
