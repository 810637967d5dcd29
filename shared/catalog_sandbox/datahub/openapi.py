"""The entity calls of OpenAPI v3."""

from collections.abc import Mapping
from typing import Any

import msgspec

from catalog_sandbox.datahub import registry, scroll
from catalog_sandbox.datahub.call import Call, Route
from catalog_sandbox.datahub.errors import ApiError, not_implemented
from catalog_sandbox.datahub.filters import Filter
from catalog_sandbox.datahub.registry import ENTITY_TYPES, Json
from catalog_sandbox.datahub.shapes import Record
from catalog_sandbox.datahub.store import Aspect, Values, now_ms
from catalog_sandbox.wire import Response


class _ScrollBody(Record):
    entities: list[str] | None = None
    aspects: list[str] | None = None
    filter: Filter | None = None


class _Envelope(Record):
    value: Json
    system_metadata: Json | None = None
    headers: dict[str, str] | None = None


def _render(urn: str, aspects: Mapping[str, Aspect], with_metadata: bool) -> Json:
    entity: Json = {"urn": urn}
    for name, aspect in aspects.items():
        entity[name] = {"value": aspect.value}
        if with_metadata:
            entity[name]["systemMetadata"] = aspect.system_metadata()
            entity[name]["auditStamp"] = aspect.audit_stamp()
    return entity


def _read(call: Call, wanted: Mapping[str, list[str]]) -> list[Json]:
    """An entity that has none of the wanted aspects is left out."""
    with_metadata = call.flag("systemMetadata")
    return [
        _render(urn, aspects, with_metadata)
        for urn, names in wanted.items()
        if (aspects := call.store.read(urn, names))
    ]


def _take_urn(item: Json) -> str:
    urn = item.pop("urn", None)
    if not isinstance(urn, str):
        raise ApiError("Missing `urn` field")
    registry.key_of(urn)
    return urn


def _batch(call: Call, type_name: str, items: list[Json]) -> list[Json]:
    registry.entity_type(type_name)  # DataHub then goes by each URN's own type
    wanted: dict[str, list[str]] = {}
    for item in items:
        wanted.setdefault(_take_urn(item), []).extend(item)
    call.store.check_readable(wanted)
    return _read(call, wanted)


def _batch_get(call: Call) -> Response:
    return Response.json(_batch(call, call.path["type"], call.body(list[Json])))


def _generic_batch_get(call: Call) -> Response:
    batches = call.body(dict[str, list[Json]])
    return Response.json({name: _batch(call, name, items) for name, items in batches.items()})


def _page(call: Call, body: _ScrollBody) -> Response:
    names = [registry.entity_type(name).name for name in body.entities or ENTITY_TYPES]
    switches = call.store.switches
    page = scroll.scroll(call, names, body.filter if switches.scroll_filter else None)
    if body.aspects is None:
        entities: list[Json] = [{"urn": urn} for urn in page.urns]
    else:
        entities = _read(call, dict.fromkeys(page.urns, body.aspects))
    following = {"scrollId": page.scroll_id} if page.scroll_id else {}
    totals = {"totalCount": page.total, "facets": []} if switches.scroll_totals else {}
    return Response.json({**following, "entities": entities, **totals})


def _scroll(call: Call) -> Response:
    return _page(call, call.body(_ScrollBody))


def _scroll_one_type(call: Call) -> Response:
    return _page(call, _ScrollBody([call.path["type"]], call.texts("aspects")))


def _path_urn(call: Call) -> str:
    registry.entity_type(call.path["type"])
    registry.key_of(call.path["urn"])
    return call.path["urn"]


def _get(call: Call) -> Response:
    urn = _path_urn(call)
    call.store.check_readable([urn])
    found = _read(call, {urn: call.texts("aspects")})
    return Response.json(found[0]) if found else Response(404)


def _unwrapped(name: str, content: Any) -> Json:
    try:
        envelope = msgspec.convert(content, _Envelope)
    except msgspec.ValidationError as error:
        raise ApiError(f'{name}: {error}; send {{"value": ASPECT}}') from None
    for header in (envelope.headers or {}).keys() - {"X-DataHub-Sync-Index-Update"}:
        raise not_implemented(f"the aspect header {header}")
    return envelope.value


def _upsert(call: Call) -> Response:
    registry.entity_type(call.path["type"])
    asynchronous, with_metadata = call.flag("async", default=True), call.flag("systemMetadata")
    writes: list[tuple[str, Values]] = []
    for item in call.body(list[Json]):
        urn = _take_urn(item)
        kind = registry.check_writable(urn)
        values = {
            name: registry.checked_aspect(kind, name, _unwrapped(name, content))
            for name, content in item.items()
            if name != kind.key_aspect
        }
        if item:
            writes.append((urn, values))
    call.check_writable(urn for urn, _ in writes)
    call.store.validate(writes)
    call.store.ingest(writes, asynchronous=asynchronous)
    now = now_ms()
    written = [
        _render(urn, {name: Aspect(value, now) for name, value in values.items()}, with_metadata)
        for urn, values in writes
    ]
    return Response.json(written, 202 if asynchronous else 200)


def _delete(call: Call) -> Response:
    urn = _path_urn(call)
    call.check_writable([urn])
    kind = registry.type_of(urn)
    given = [call.path["aspect"]] if "aspect" in call.path else call.texts("aspects")
    names = registry.known_aspects(kind, given)
    if not given or kind.key_aspect in names:
        call.store.delete(urn)
    else:
        call.store.delete_aspects(urn, names)
    return Response(200)


_ROOT = "/openapi/v3/entity"
_TYPE = rf"{_ROOT}/(?P<type>\w+)"
_ENTITY = rf"{_TYPE}/(?P<urn>urn[^/]+)"
_SCROLLING = f"{scroll.PARAMETERS} systemMetadata"
ROUTES = [
    Route("POST", f"{_ROOT}/scroll", _scroll, _SCROLLING),
    Route("POST", f"{_ROOT}/generic/batchGet", _generic_batch_get, "systemMetadata"),
    Route("POST", f"{_TYPE}/batchGet", _batch_get, "systemMetadata"),
    Route("GET", _TYPE, _scroll_one_type, f"{_SCROLLING} aspects"),
    Route("GET", _ENTITY, _get, "aspects systemMetadata"),
    Route("POST", _TYPE, _upsert, "async systemMetadata", is_write=True),
    Route("DELETE", _ENTITY, _delete, "aspects", is_write=True),
    Route("DELETE", rf"{_ENTITY}/(?P<aspect>\w+)", _delete, is_write=True),
]
