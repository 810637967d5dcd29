"""Behaviour that depends on timing, on an account's setup, or on what Snowflake leaves open."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from catalog_sandbox.snowflake.privileges import Grant
from catalog_sandbox.wire import ScenarioError

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Size = Annotated[int, msgspec.Meta(ge=1)]


class Switches(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pending_replies: _Count = 0
    pending_poll_status: Literal[202, 429] = 202
    fail_matching: str | None = None
    time_out_matching: str | None = None
    partition_rows: _Size = 5_000
    max_result_rows: _Count | None = None
    max_information_schema_rows: _Count | None = 10_000
    pushed_down_filters: Literal["equals_and_in", "equals", "all"] = "equals_and_in"
    max_show_rows: _Count = 10_000
    show_repeats_from_row: bool = True
    max_statement_bytes: _Size | None = None
    max_comment_length: _Count | None = None
    max_tags_per_column: _Count = 20
    view_column_comments: Literal["refused", "syntax_error", "accepted"] = "syntax_error"
    external_column_comments: bool = False
    external_table_comments: bool = False
    semantic_view_domain: Literal["TABLE", "SEMANTIC VIEW", "none"] = "SEMANTIC VIEW"
    quoted_identifiers_ignore_case: bool = False
    default_warehouse: bool = False
    ddl_needs_warehouse: bool = True
    warehouse_state: Literal["available", "suspended", "quota_exceeded"] = "available"
    revoked_grants: frozenset[Grant] = frozenset()
    privilege_hints: bool = True
    hidden_policies: Literal["omitted", "error"] = "omitted"
    policy_tag_on_schema_needs_apply: bool = True
    tag_administration_denied: bool = True
    imported_database_error: Literal["privileges", "shared_database"] = "privileges"
    remember_request_ids: bool = True
    token_seconds: _Count = 600
    expire_tokens: bool = False  # acts once, each time that it is set

    def changed(self, changes: Mapping[str, Any]) -> Switches:
        kept = {**msgspec.structs.asdict(self), "expire_tokens": False}
        try:
            return msgspec.convert({**kept, **changes}, Switches)
        except msgspec.ValidationError as error:
            known = ", ".join(self.__struct_fields__)
            message = f"snowflake.switches: {error}. The switches are: {known}."
            raise ScenarioError(message) from None
