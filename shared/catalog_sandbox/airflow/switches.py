"""Behaviour that depends on timing or on how an Airflow instance is set up."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from catalog_sandbox.wire import ScenarioError

Count = Annotated[int, msgspec.Meta(ge=0)]


class Switches(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    page_cap: Annotated[int, msgspec.Meta(ge=1)] = 100
    shifted_pages: dict[Literal["dags", "assets"], Count] = {}  # counts down as pages are served
    token_calls: Count | None = None
    expire_tokens: bool = False  # acts once, each time that it is set
    basic_auth: bool = True
    composer: bool = False
    replies_of_3_0: bool = False
    unreadable_dags: frozenset[str] = frozenset()
    access_checked_first: bool = True
    hidden_dags_leave_assets: bool = True
    broken_dags_stay_active: bool = False

    def changed(self, changes: Mapping[str, Any]) -> Switches:
        kept = {**msgspec.structs.asdict(self), "expire_tokens": False}
        try:
            return msgspec.convert({**kept, **changes}, Switches)
        except msgspec.ValidationError as error:
            known = ", ".join(self.__struct_fields__)
            raise ScenarioError(f"airflow.switches: {error}. The switches are: {known}.") from None
