"""Dataplex's aspect types: those made through the API, and the optional ones of the system."""

from copy import deepcopy
from typing import Any
from uuid import uuid4

from google.cloud.dataplex_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.google import field_rules
from catalog_sandbox.google.aspect_templates import check_template, check_template_edit
from catalog_sandbox.google.calls import NamePattern, Paging, refuse_options
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.operations import Operations
from catalog_sandbox.google.quotas import TYPE_READS, TYPE_WRITES, Quota, Quotas
from catalog_sandbox.google.records import SYSTEM_TYPES, TypeRef
from catalog_sandbox.rpc import Methods, Rpc, already_exists, invalid, not_found, unimplemented

_LOCATION = NamePattern("projects/*/locations/*")
_ASPECT_TYPE = NamePattern("projects/*/locations/*/aspectTypes/*")
_PAGES = Paging(default=10, maximum=1000)
_UPDATABLE = ("description", "display_name", "labels", "metadata_template")
_TEXT = {"type_": "string"}
_REQUIRED_TEXT = {**_TEXT, "constraints": {"required": True}}


def _record(name: str, /, **fields: dict[str, Any]) -> dict[str, Any]:
    members = [
        {"name": field_name, "index": index, **field}
        for index, (field_name, field) in enumerate(fields.items(), start=1)
    ]
    return {"name": name, "type_": "record", "record_fields": members}


def _rows(**fields: dict[str, Any]) -> dict[str, Any]:
    return {"type_": "array", "array_items": _record("item", **fields)}


OPTIONAL_SYSTEM_TEMPLATES = {
    TypeRef(SYSTEM_TYPES, template["name"]): types.AspectType.MetadataTemplate.pb()(**template)
    for template in (
        _record("overview", content=_TEXT, links=_rows(url=_TEXT, title=_TEXT), contentType=_TEXT),
        _record("contacts", identities=_rows(role=_TEXT, name=_REQUIRED_TEXT, id=_TEXT)),
    )
}


class AspectTypes:
    def __init__(self, estate: Estate, quotas: Quotas, operations: Operations) -> None:
        self._estate = estate
        self._quotas = quotas
        self._operations = operations
        self._types: dict[TypeRef, Any] = {}

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/GetAspectType": Rpc(types.GetAspectTypeRequest.pb(), self._get),
            f"{service}/ListAspectTypes": Rpc(types.ListAspectTypesRequest.pb(), self._list),
            f"{service}/CreateAspectType": Rpc(
                types.CreateAspectTypeRequest.pb(), self._create, is_write=True
            ),
            f"{service}/UpdateAspectType": Rpc(
                types.UpdateAspectTypeRequest.pb(), self._update, is_write=True
            ),
            f"{service}/DeleteAspectType": Rpc(
                types.DeleteAspectTypeRequest.pb(), self._delete, is_write=True
            ),
        }

    def template(self, ref: TypeRef) -> Any | None:
        if aspect_type := self._types.get(ref):
            return aspect_type.metadata_template
        return OPTIONAL_SYSTEM_TEMPLATES.get(ref)

    def _get(self, request: Any) -> Any:
        return self._existing(self._admit(TYPE_READS, *_ASPECT_TYPE.parse(request.name)))

    def _list(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        project_id, location = _LOCATION.parse(request.parent)
        project = self._estate.contents.project_at(project_id, location)
        self._quotas.spend(TYPE_READS, project, location)
        with self._estate.lock:
            refs = [r for r in self._types if (r.project, r.location) == (project, location)]
        page, token = _PAGES.of_request(request, sorted(refs), lambda ref: ref.id)
        found = [self._types[ref] for ref in page]
        return types.ListAspectTypesResponse.pb()(aspect_types=found, next_page_token=token)

    def _create(self, request: Any) -> Any:
        ref = self._admit(TYPE_WRITES, *_LOCATION.parse(request.parent), request.aspect_type_id)
        field_rules.check_id(ref.id)
        aspect_type = request.aspect_type
        if aspect_type.authorization.alternate_use_permission:
            raise invalid("Only types that Dataplex owns take an alternate_use_permission.")
        parent = f"{self._estate.project_name(ref.project)}/locations/{ref.location}"
        aspect_type.name, aspect_type.uid = f"{parent}/aspectTypes/{ref.id}", str(uuid4())
        aspect_type.create_time.GetCurrentTime()
        with self._estate.lock:
            if ref in self._types:
                raise already_exists(aspect_type.name)
            return self._save("create", ref, aspect_type, validate_only=request.validate_only)

    def _update(self, request: Any) -> Any:
        given = request.aspect_type
        ref = self._admit(TYPE_WRITES, *_ASPECT_TYPE.parse(given.name))
        with self._estate.lock:
            earlier = self._existing(ref)
            field_rules.check_etag(given.etag, earlier.etag)
            edited = deepcopy(earlier)
            field_rules.apply_mask(request.update_mask, given, edited, _UPDATABLE)
            check_template_edit(earlier.metadata_template, edited.metadata_template)
            is_template_changed = edited.metadata_template != earlier.metadata_template
            if is_template_changed and not self._estate.switches.aspect_types_gain_fields:
                raise invalid("The metadata_template of an aspect type cannot be changed.")
            return self._save("update", ref, edited, validate_only=request.validate_only)

    def _delete(self, request: Any) -> Any:
        ref = self._admit(TYPE_WRITES, *_ASPECT_TYPE.parse(request.name))
        with self._estate.lock:
            field_rules.check_etag(request.etag, self._existing(ref).etag)
            del self._types[ref]
        return self._operations.start("delete", request.name, Empty())

    def _admit(self, quota: Quota, *name_parts: str) -> TypeRef:
        ref = self._estate.contents.type_ref(*name_parts)
        if ref.project == SYSTEM_TYPES:
            raise unimplemented("calls on the system's own aspect types")
        self._quotas.spend(quota, ref.project, ref.location)
        return ref

    def _existing(self, ref: TypeRef) -> Any:
        if ref not in self._types:
            raise not_found(ref.name("aspectTypes"))
        return self._types[ref]

    def _save(self, verb: str, ref: TypeRef, aspect_type: Any, *, validate_only: bool) -> Any:
        field_rules.check_descriptive_fields(aspect_type)
        check_template(aspect_type.metadata_template)
        aspect_type.update_time.GetCurrentTime()
        aspect_type.etag = uuid4().hex
        if not validate_only:
            self._types[ref] = aspect_type
        return self._operations.start(verb, aspect_type.name, aspect_type)
