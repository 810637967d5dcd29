"""Behaviour that Collibra does not document, or that differs between instances."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from catalog_sandbox.wire import ScenarioError

Seconds = Annotated[float, msgspec.Meta(ge=0)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]

# What docs/permissions.md asks for.
GLOBAL_PERMISSIONS = frozenset(
    {"CATALOG", "RESOURCE_IMPORT", "CLASSIFY", "VIEW_PERMISSIONS_VIEW_ALL"}
)
RESOURCE_PERMISSIONS = frozenset(
    {
        *("ASSET_ADD", "ASSET_CHANGE", "ASSET_REMOVE"),
        *("ASSET_STATUS_CHANGE", "ASSET_TYPE_CHANGE", "ASSET_TAG_CHANGE"),
        *("ASSET_ATTRIBUTE_ADD", "ASSET_ATTRIBUTE_CHANGE", "ASSET_ATTRIBUTE_REMOVE"),
        *("ASSET_RESPONSIBILITY_ADD", "ASSET_RESPONSIBILITY_REMOVE"),
    }
)


class Switches(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    token_seconds: Seconds = 3600
    import_seconds: Seconds = 0
    job_hidden_polls: Count = 1
    error_threshold: Positive = 100
    error_index_base: Literal[0, 1] = 1
    error_identifier: Literal["command", "opaque"] = "opaque"
    continue_on_error_default: bool = True
    empty_list_clears_attribute: bool = False
    empty_value_clears_attribute: bool = False
    add_or_ignore_keeps_attribute: bool = False
    emptied_mapping: Literal["recreate", "error"] = "recreate"
    unknown_asset_id: Literal["error", "create"] = "error"
    name_clash: Literal["error", "adopt"] = "error"
    responsibilities_import: Literal["off", "per_role", "all_roles"] = "off"
    fold_tag_case: bool = False
    normalize_html: bool = True
    average_rating_scale: Literal[1, 5] = 1
    knowledge_graph: bool = True
    node_cap: Positive = 100_000
    object_node_cost: Literal[1, 2] = 1
    graph_timeout_rows: Count | None = 2000
    node_cap_status: Literal[200, 400] = 200
    hidden_domains: frozenset[str] = frozenset()
    hidden_asset_status: Literal[404, 403] = 404
    backdate_seconds: Seconds = 0
    fixed_time_ms: Count | None = None
    activities_kept: Count = 500_000
    activity_affected: Literal["asset", "characteristic"] = "characteristic"
    activity_bounds: Literal["inclusive", "exclusive"] = "exclusive"
    activity_context_has_children: bool = False
    activities_grouped: bool = True
    attribute_edit_is_delete_and_add: bool = True
    enforce_relation_maximum: bool = True
    enforce_attribute_maximum: bool = True
    enforce_domain_types: bool = True
    assignments: Literal["out_of_the_box", "all"] = "out_of_the_box"
    one_mapping_per_system: bool = True
    global_permissions: frozenset[str] = GLOBAL_PERMISSIONS
    resource_permissions: frozenset[str] = RESOURCE_PERMISSIONS
    read_only_domains: frozenset[str] = frozenset()
    role_holder: Literal["user", "everyone"] = "everyone"

    def changed(self, changes: Mapping[str, Any]) -> Switches:
        try:
            return msgspec.convert({**msgspec.structs.asdict(self), **changes}, Switches)
        except msgspec.ValidationError as error:
            known = ", ".join(self.__struct_fields__)
            raise ScenarioError(f"collibra.switches: {error}. The switches are: {known}.") from None
