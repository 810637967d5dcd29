"""The GraphQL call: parse, validate, check the node cap, read."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import graphql
from graphql.execution.values import get_variable_values

from catalog_sandbox.collibra.errors import ApiError
from catalog_sandbox.collibra.graph.fields import QueryError
from catalog_sandbox.collibra.graph.schema import schema
from catalog_sandbox.collibra.graph.selection import Compiled, Compiler
from catalog_sandbox.collibra.rest.routing import Body, Call, Json, Route
from catalog_sandbox.collibra.store import Store
from catalog_sandbox.wire import Response

PATH = "/graphql/knowledgeGraph/v1"
_GATEWAY_TIMEOUT_PAGE = b"<html><body><h1>504 Gateway Time-out</h1></body></html>"


class _Query(Body):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None


def _answer(call: Call) -> Response | Json:
    switches = call.store.switches
    if not switches.knowledge_graph:
        raise ApiError("notFound", f"There is nothing at {PATH}.", 404)
    try:
        read, cost = _compile(call.store, call.body(_Query))
    except graphql.GraphQLSyntaxError as error:
        return _errors(error.message, "InvalidSyntax")
    except (QueryError, graphql.GraphQLError) as error:
        return _errors(str(error), "ValidationError")
    if cost > switches.node_cap:
        message = (
            f"The query has exceeded the size limit. Your request is for {cost} fields, "
            f"while the maximum limit is {switches.node_cap} fields."
        )
        return Response.json(_errors(message, "ValidationError"), switches.node_cap_status)
    data = read(None)
    row_count = sum(len(rows) for rows in data.values() if isinstance(rows, list))
    if switches.graph_timeout_rows is not None and row_count > switches.graph_timeout_rows:
        return Response(504, _GATEWAY_TIMEOUT_PAGE, {"Content-Type": "text/html"})
    if call.faults.fire("graphql_error", call.request.body):
        half = {k: v[: len(v) // 2] if isinstance(v, list) else v for k, v in data.items()}
        return {**_errors("The query timed out.", "DataFetchingException"), "data": half}
    return {"data": data}


def _errors(message: str, classification: str) -> Json:
    return {"errors": [{"message": message, "extensions": {"classification": classification}}]}


def _refusal(errors: Iterable[graphql.GraphQLError]) -> QueryError:
    return QueryError(" ".join(error.message for error in errors))


@lru_cache(maxsize=256)
def _validated(text: str) -> graphql.DocumentNode:
    document = graphql.parse(text, no_location=True)
    errors = graphql.validate(schema(), document)
    if errors:
        raise _refusal(errors)
    return document


def _compile(store: Store, query: _Query) -> Compiled:
    document = _validated(query.query)
    operation = graphql.get_operation_ast(document, query.operation_name)
    if operation is None or operation.operation is not graphql.OperationType.QUERY:
        raise QueryError("Send one query, or name one by operationName. The graph is read-only.")
    definitions = operation.variable_definitions or ()
    variables = get_variable_values(schema(), definitions, query.variables or {}, max_errors=5)
    if isinstance(variables, list):
        raise _refusal(variables)
    fragments = {
        definition.name.value: definition
        for definition in document.definitions
        if isinstance(definition, graphql.FragmentDefinitionNode)
    }
    return Compiler(store, fragments, variables).compile_object("Query", [operation.selection_set])


ROUTES = [Route("POST", PATH, _answer)]
