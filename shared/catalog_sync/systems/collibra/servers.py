"""Interprets `target.servers`, which maps a server to its Database or System asset."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from catalog_sync.model.tables.addresses import parse_address
from catalog_sync.model.tables.identity import TableIdentity
from catalog_sync.model.tables.platforms import BIGQUERY, get_platform


class ServerRule(NamedTuple):
    """One entry of `target.servers`, as it applies to a table."""

    asset_id: str | None  # None if Collibra has no asset for the server
    names_database: bool


class ServerMap:
    """Finds the entry for a table. A key may be any spelling of `[SCHEME://]SERVER[/DATABASE]`."""

    def __init__(self, servers: Mapping[str, str | None]) -> None:
        self._servers = servers
        self._get_rules = cache(self._parse_rules)

    def find_rule(self, table: TableIdentity) -> ServerRule | None:
        """An entry for the table's database wins over one for its whole server."""
        rules, database = self._get_rules(table.platform), table.path[0].lower()
        server = database if table.platform == BIGQUERY else table.server
        return rules.get((server, database)) or rules.get((server, ""))

    def get_mapped_ids(self, platform: str) -> set[str]:
        """Returns the assets that belong to a mapped server, and so to no other of `platform`."""
        if platform == BIGQUERY:  # one System holds many projects
            return set()
        return {rule.asset_id for rule in self._get_rules(platform).values() if rule.asset_id}

    def _parse_rules(self, platform: str) -> dict[tuple[str, str], ServerRule]:
        return {
            location: ServerRule(asset_id, names_database=bool(location[1]))
            for key, asset_id in self._servers.items()
            if (location := parse_server_key(key, platform))
        }


def parse_server_key(key: str, platform: str) -> tuple[str, str] | None:
    """Returns the server and the database, or None if `key` names no server of `platform`."""
    scheme, _, text = key.rpartition("://")
    if scheme and get_platform(scheme) != platform:
        return None
    address = parse_address(platform, text, needs_path=False)
    if not address or not address.server:
        return None
    return address.server, unquote(address.path).strip('/"').lower()
