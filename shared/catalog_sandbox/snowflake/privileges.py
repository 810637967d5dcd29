"""The grants of the account's one role, which are exactly those that the docs ask for."""

from collections.abc import Mapping
from typing import Literal, get_args

from catalog_sandbox.snowflake.estate import Kind, Object

Grant = Literal[
    "APPLY TAG",
    "APPLY MASKING POLICY",
    "APPLY ROW ACCESS POLICY",
    "APPLY AGGREGATION POLICY",
    "APPLY PROJECTION POLICY",
    "APPLY JOIN POLICY",
    "USAGE ON DATABASES",
    "USAGE ON SCHEMAS",
    "REFERENCES ON TABLES",
    "REFERENCES ON VIEWS",
    "MONITOR ON DYNAMIC TABLES",
    "OWNERSHIP",
]

ACCOUNT_GRANTS: tuple[Grant, ...] = tuple(
    grant for grant in get_args(Grant) if grant.startswith("APPLY")
)
_VISIBILITY_GRANTS: Mapping[Kind, Grant] = {
    "database": "USAGE ON DATABASES",
    "schema": "USAGE ON SCHEMAS",
    "table": "REFERENCES ON TABLES",
    "iceberg-table": "REFERENCES ON TABLES",
    "external-table": "REFERENCES ON TABLES",
    "event-table": "REFERENCES ON TABLES",
    "dynamic-table": "MONITOR ON DYNAMIC TABLES",
    "view": "REFERENCES ON VIEWS",
    "materialized-view": "REFERENCES ON VIEWS",
    "semantic-view": "REFERENCES ON VIEWS",
}


class Privileges:
    """Decides what the role may do, from the revoked grants and each object's `deny` list."""

    def __init__(self, revoked_grants: frozenset[Grant]) -> None:
        self._revoked_grants = revoked_grants

    def has_grant(self, grant: str) -> bool:
        return grant not in self._revoked_grants

    def can_apply_policy(self, policy_kind: str) -> bool:
        """The account-wide APPLY privilege of a kind also shows all policies of that kind."""
        return self.has_grant(f"APPLY {policy_kind.replace('_', ' ')}")

    def is_owner(self, target: Object) -> bool:
        return self.has_grant("OWNERSHIP") and "comment" not in target.deny

    def can_see(self, target: Object) -> bool:
        is_granted = self.is_owner(target) or self.has_grant(_VISIBILITY_GRANTS[target.kind])
        return is_granted and "see" not in target.deny

    def can_tag(self, target: Object) -> bool:
        return "tag" not in target.deny and (self.has_grant("APPLY TAG") or self.is_owner(target))
