"""Reads the grants of the session's role, and of the roles that it inherits."""

from collections.abc import Iterator
from functools import cache, cached_property

from catalog_sync.systems.snowflake.client import Client, Row
from catalog_sync.systems.snowflake.errors import SqlError
from catalog_sync.systems.snowflake.sql import identifier

# Each account privilege shows the policies of its own kind, and no others.
POLICY_PRIVILEGES = tuple(
    f"APPLY {kind} POLICY"
    for kind in ("MASKING", "ROW ACCESS", "AGGREGATION", "PROJECTION", "JOIN")
)
VISIBILITY_FIX = (
    "Grant the Snowflake role USAGE on their databases and schemas, REFERENCES on their tables "
    "and views, and MONITOR on their dynamic tables."
)


class Grants:
    """Reads each role's grants once, when they are first needed. It uses no warehouse."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._get_role_grants = cache(self._fetch_role_grants)

    @cached_property
    def session(self) -> Row:
        """The session's USER_NAME, ROLE_NAME and WAREHOUSE_NAME."""
        return self._client.select(
            "SELECT CURRENT_USER() AS USER_NAME, CURRENT_ROLE() AS ROLE_NAME, "
            "CURRENT_WAREHOUSE() AS WAREHOUSE_NAME"
        )[0]

    def iterate_roles(self) -> Iterator[tuple[str, list[Row] | None]]:
        """Yields each role with its grants, or with None if they cannot be read."""
        pending_roles, seen_roles = [self.session["ROLE_NAME"]], set()
        while pending_roles:
            if (role := pending_roles.pop()) not in seen_roles:
                seen_roles.add(role)
                grants = self._get_role_grants(role)
                yield role, grants
                pending_roles += [
                    grant["NAME"].strip('"')
                    for grant in grants or ()
                    if (grant["PRIVILEGE"], grant["GRANTED_ON"]) == ("USAGE", "ROLE")
                ]

    def find_missing_policy_privileges(self) -> list[str]:
        """Without one of these, POLICY_REFERENCES omits that kind of policy, without an error."""
        missing = list(POLICY_PRIVILEGES)
        for _, grants in self.iterate_roles():
            granted = {grant["PRIVILEGE"] for grant in grants or ()}
            if not (missing := [privilege for privilege in missing if privilege not in granted]):
                break
        return missing

    def _fetch_role_grants(self, role: str) -> list[Row] | None:
        try:
            return self._client.select(f"SHOW GRANTS TO ROLE {identifier(role)}")
        except SqlError:
            return None
