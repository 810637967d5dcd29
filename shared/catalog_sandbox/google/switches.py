"""Behaviour that could not be verified against Google Cloud, and so can be had either way."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from catalog_sandbox.google.locations import UNSERVED_LOCATIONS, Location
from catalog_sandbox.google.roles import Role
from catalog_sandbox.google.write_switches import MissingStatus, WriteSwitches

QUOTA_SECONDS = 60


class Switches(WriteSwitches):
    """The switches of the read side. docs/sandbox.md describes each."""

    dropped_entry_seconds: NonNegativeFloat = 0
    export_cuts_aspects: bool = True
    export_file_entries: PositiveInt = 1_000_000
    export_group_folder: Literal["entry_group", "entrygroup"] = "entry_group"
    export_groups_in_any_project: bool = False
    export_has_links: bool = True
    export_loses_entries: NonNegativeInt = 0
    export_seconds: NonNegativeFloat = 0.05
    export_state: Literal["SUCCEEDED", "SUCCEEDED_WITH_ERRORS", "FAILED"] = "SUCCEEDED"
    extra_roles: dict[str, tuple[Role, ...]] = Field(default_factory=dict)
    feed_covers_all_locations: bool = False
    feed_grant_failures: NonNegativeInt = 1
    feed_scope_uses_number: bool = True
    feed_shape: Literal["observed", "documented"] = "observed"
    forbidden_locations: tuple[Location, ...] = ()
    global_listed: bool = False
    group_entries: Literal["everywhere", "lists", "nowhere"] = "everywhere"
    iam_enforced: bool = True
    missing_entry_status: MissingStatus = "NOT_FOUND"
    multi_regions_listed: bool = False
    names_use_number: bool = True
    policy_tags_use_number: bool = True
    projects_without_roles: tuple[str, ...] = ()
    quota_scale: PositiveFloat = 1
    quota_seconds: PositiveFloat = QUOTA_SECONDS
    search_omits_everything: bool = False
    shards_grouped: bool = True
    spanner_group_listed: bool = False
    system_group_entry_id: Literal["suffixed", "bare"] = "suffixed"
    unreachable_locations: tuple[Location, ...] = ()
    unserved_location_status: Literal["INVALID_ARGUMENT", MissingStatus] = "INVALID_ARGUMENT"
    unserved_locations: tuple[str, ...] = UNSERVED_LOCATIONS
    update_time_moves: bool = True
    withheld_permissions: tuple[str, ...] = ()

    def changed(self, switches: Mapping[str, Any], place: str) -> Self:
        return self.read(self.model_dump() | dict(switches), place)

    def has_same_entries(self, other: Self) -> bool:
        """Whether a scenario has the same catalog entries under both sets of switches."""
        return (
            self.shards_grouped == other.shards_grouped
            and self.system_group_entry_id == other.system_group_entry_id
        )
