"""Reads and checks what a call sends, apart from its SQL."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from catalog_sandbox.snowflake.errors import UNKNOWN_CODE, ApiError, bad_payload
from catalog_sandbox.snowflake.sql.nodes import Value
from catalog_sandbox.wire import Request

UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

_FLAG = "(?i:true|false)"
_QUERY_FORMATS = {
    "requestId": UUID,
    "async": _FLAG,
    "retry": _FLAG,
    "nullable": _FLAG,
    "partition": "[0-9]{1,9}",
}
_FORMATTED = (
    "binary",
    "date",
    "time",
    "timestamp",
    "timestamp_ltz",
    "timestamp_ntz",
    "timestamp_tz",
)
_PARAMETERS = frozenset(
    {
        *("multi_statement_count", "query_tag", "timezone", "rows_per_resultset"),
        *("use_cached_result", "client_result_chunk_size"),
        *(f"{kind}_output_format" for kind in _FORMATTED),
    }
)


class _Binding(msgspec.Struct, forbid_unknown_fields=True):
    type: Literal["TEXT", "FIXED", "BOOLEAN"]
    value: str | None


class Submission(msgspec.Struct, forbid_unknown_fields=True):
    statement: str
    timeout: Annotated[int, msgspec.Meta(ge=0, le=604_800)] = 0
    database: str | None = None
    schema: str | None = None
    warehouse: str | None = None
    role: str | None = None
    bindings: dict[str, _Binding] = {}
    parameters: dict[str, str | int | bool] = {}

    @classmethod
    def read(cls, request: Request) -> Submission:
        media_type = request.headers.get("content-type", "application/json").partition(";")[0]
        if media_type.strip() != "application/json" or "content-encoding" in request.headers:
            raise ApiError("Only uncompressed application/json is supported.", 415, UNKNOWN_CODE)
        try:
            submission = msgspec.json.decode(request.body, type=cls)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise bad_payload(str(error)) from None
        submission.parameters = {name.lower(): each for name, each in submission.parameters.items()}
        for name in submission.parameters.keys() - _PARAMETERS:
            raise bad_payload(f"The parameter {name} is not supported.")
        return submission

    def count(self, parameter: str, default: int) -> int:
        text = str(self.parameters.get(parameter, default))
        if not re.fullmatch("[0-9]{1,9}", text):
            raise bad_payload(f"The parameter {parameter} must be a number, 0 or more.")
        return int(text)

    def bound_values(self) -> Mapping[str, Value]:
        return {number: _bound_value(binding) for number, binding in self.bindings.items()}


def _bound_value(binding: _Binding) -> Value:
    if binding.value is None or binding.type == "TEXT":
        return binding.value
    try:
        wanted = int if binding.type == "FIXED" else bool
        return msgspec.convert(binding.value, wanted, strict=False)
    except msgspec.ValidationError:
        raise bad_payload(f"{binding.type} value '{binding.value}' is not recognized.") from None


def check_headers(request: Request) -> None:
    if not request.headers.get("user-agent"):
        raise ApiError("Invalid or empty User-Agent header set: null.", 400, "391903")
    accept = request.headers.get("accept", "null")
    if "application/json" not in accept and "*/*" not in accept:
        raise ApiError(f"Unsupported Accept header {accept} is specified.", 400, "391902")


def read_query(request: Request, *allowed: str) -> dict[str, str]:
    """The query's parameters, with their values in lower case."""
    for name, values in request.query.items():
        if name not in allowed:
            raise ApiError(f"The query parameter {name} is not supported here.")
        if len(values) != 1 or not re.fullmatch(_QUERY_FORMATS[name], values[0]):
            raise ApiError(f"The query parameter {name} has an invalid value.")
    return {name: values[0].lower() for name, values in request.query.items()}
