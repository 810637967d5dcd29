"""Behaviour that depends on timing or on how a DataHub instance is set up."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec

from catalog_sandbox.wire import ScenarioError


class Switches(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    index_lag: Annotated[int, msgspec.Meta(ge=0)] | frozenset[str] = 0
    short_pages: bool = False
    unreadable: frozenset[str] = frozenset()
    unreadable_fails_scroll: bool = True
    hold_async_writes: bool = False
    scroll_filter: bool = True
    case_insensitive_filter: bool = True
    scroll_totals: bool = True
    requires_token: bool = True
    privileges: frozenset[str] = frozenset(
        {"GET_METADATA_CHANGE_LOG_EVENTS", "EDIT_ENTITY:platformResource"}
    )
    events_api: bool = True
    change_log_topic: bool = True
    rejects_zero_poll_timeout: bool = True
    poll_time_scale: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1
    expired_offsets_are_silent: bool = True
    expire_offsets: bool = False  # acts once, each time that it is set

    def changed(self, changes: Mapping[str, Any]) -> Switches:
        kept = {**msgspec.structs.asdict(self), "expire_offsets": False}
        try:
            return msgspec.convert({**kept, **changes}, Switches)
        except msgspec.ValidationError as error:
            known = ", ".join(self.__struct_fields__)
            raise ScenarioError(f"datahub.switches: {error}. The switches are: {known}.") from None
