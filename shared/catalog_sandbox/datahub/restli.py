"""The older Rest.li calls that DataHub's Python client makes."""

import msgspec

from catalog_sandbox.datahub import registry
from catalog_sandbox.datahub.call import Call, Route, decode
from catalog_sandbox.datahub.errors import ApiError, not_implemented
from catalog_sandbox.datahub.registry import Json
from catalog_sandbox.datahub.shapes import Bytes, Record
from catalog_sandbox.datahub.store import Values
from catalog_sandbox.wire import Response

# A single aspect is answered under the name of its record.
_RECORD_NAMES = {
    "com.linkedin.common": (
        *("GlobalTags", "GlossaryTerms", "Status", "SubTypes", "DataPlatformInstance"),
        *("BrowsePathsV2", "Documentation", "Ownership", "Siblings"),
    ),
    "com.linkedin.container": ("Container", "ContainerProperties", "EditableContainerProperties"),
    "com.linkedin.dataset": ("DatasetProperties", "EditableDatasetProperties"),
    "com.linkedin.glossary": ("GlossaryNodeInfo", "GlossaryTermInfo"),
    "com.linkedin.metadata.key": (
        *("ContainerKey", "DatasetKey", "GlossaryNodeKey", "GlossaryTermKey", "SchemaFieldKey"),
        "TagKey",
    ),
    "com.linkedin.platformresource": ("PlatformResourceInfo", "PlatformResourceKey"),
    "com.linkedin.schema": ("EditableSchemaMetadata", "SchemaMetadata"),
    "com.linkedin.structured": ("StructuredProperties", "StructuredPropertyKey"),
    "com.linkedin.tag": ("TagProperties",),
}
_RECORD_OF_ASPECT = {
    name[0].lower() + name[1:]: f"{package}.{name}"
    for package, names in _RECORD_NAMES.items()
    for name in names
} | {"propertyDefinition": "com.linkedin.structured.StructuredPropertyDefinition"}


class _GenericAspect(Record):
    value: Bytes
    content_type: str


class _Proposal(Record):
    entity_type: str
    entity_urn: str
    change_type: str
    aspect_name: str
    aspect: _GenericAspect
    system_metadata: Json | None = None


class _Ingestion(Record):
    proposal: _Proposal | None = None
    proposals: list[_Proposal] | None = None
    asynchronous: str = msgspec.field(name="async", default="false")


def _config(_call: Call) -> Response:
    return Response.json(
        {
            "noCode": "true",
            "versions": {"acryldata/datahub": {"version": "v1.7.0"}},
            "datahub": {"serverEnv": "core", "serverType": "prod"},
            "telemetry": {"enabledCli": False, "enabledIngestion": False},
        }
    )


def _readable_urn(call: Call) -> str:
    urn = call.path["urn"]
    registry.key_of(urn)
    call.store.check_readable([urn])
    return urn


def _get_aspect(call: Call) -> Response:
    urn, name = _readable_urn(call), call.text("aspect")
    if call.number("version", 0):
        raise not_implemented("earlier versions of an aspect")
    aspect = call.store.read(urn, [name]).get(name)
    if aspect is None:
        raise ApiError(f"{urn} has no aspect '{name}'.", 404)
    return Response.json({"version": 0, "aspect": {_RECORD_OF_ASPECT[name]: aspect.value}})


def _get_entity(call: Call) -> Response:
    urn = _readable_urn(call)
    kind = registry.type_of(urn)
    names = call.text("aspects").removeprefix("List(").removesuffix(")").split(",")
    # This call makes up the key aspect, even for an entity that does not exist.
    aspects = {kind.key_aspect: {"name": kind.key_aspect, "value": registry.key_of(urn)}}
    for name, aspect in call.store.read(urn, names).items():
        aspects[name] = {
            "name": name,
            "value": aspect.value,
            "created": aspect.audit_stamp(),
            "systemMetadata": aspect.system_metadata(),
        }
    return Response.json({"urn": urn, "entityName": kind.name, "aspects": aspects})


def _as_write(proposal: _Proposal) -> tuple[str, Values]:
    if proposal.change_type != "UPSERT":
        raise not_implemented(f"proposals of the change type {proposal.change_type}")
    kind, name = registry.check_writable(proposal.entity_urn), proposal.aspect_name
    if registry.entity_type(proposal.entity_type) is not kind:
        raise ApiError(f"{proposal.entity_urn} is not a {proposal.entity_type}.")
    if name == kind.key_aspect:
        return proposal.entity_urn, {}
    value = decode(proposal.aspect.value.encode("latin-1"), Json)
    return proposal.entity_urn, {name: registry.checked_aspect(kind, name, value)}


def _ingest(call: Call) -> Response:
    body, action = call.body(_Ingestion), call.text("action")
    if action == "ingestProposal" and body.proposal:
        proposals, answer = [body.proposal], body.proposal.entity_urn
    elif action == "ingestProposalBatch" and body.proposals is not None:
        proposals, answer = body.proposals, "success"
    else:
        raise not_implemented(f"the action '{action}' with this body")
    writes = [_as_write(proposal) for proposal in proposals]
    call.check_writable(urn for urn, _ in writes)
    call.store.validate(writes)
    call.store.ingest(writes, asynchronous=body.asynchronous == "true")
    return Response.json({"value": answer})


CONFIG = Route("GET", "/config", _config)
ROUTES = [
    CONFIG,
    Route("GET", "/aspects/(?P<urn>[^/]+)", _get_aspect, "aspect version"),
    Route("GET", "/entitiesV2/(?P<urn>[^/]+)", _get_entity, "aspects"),
    Route("POST", "/aspects", _ingest, "action", is_write=True),
]
