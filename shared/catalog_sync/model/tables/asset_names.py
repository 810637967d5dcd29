"""Converts between a table's identity and its three-part name in an inventory.

These names are stored and are part of external ids, so a change to their form renames assets.
"""

from urllib.parse import unquote

from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import TableIdentity, get_shard_prefix
from catalog_sync.model.tables.platforms import BIGQUERY, DIALECTS
from catalog_sync.model.tables.uris import encode_segment

NO_SERVER = "(none)"

# These platforms' tables are named SERVER/DATABASE, SCHEMA, TABLE. All others but BigQuery's are
# named PLATFORM, SERVER, PATH.
_SCHEMA_PLATFORMS = ("databricks", "mssql", "postgres", "redshift", "snowflake", "trino")


def format_table_name(identity: TableIdentity) -> Name:
    """Returns the names of the Database, Schema and Table. BigQuery's are the catalog's own."""
    platform, server, path = identity
    if len(path) == 3 and platform == BIGQUERY:
        return path
    if len(path) == 3 and platform in _SCHEMA_PLATFORMS:
        return f"{platform}://{server}/{path[0]}", *path[1:]
    location = "/".join(map(encode_segment, path)) if platform in DIALECTS else path[0]
    # No path ends in a slash, so a bucket's name differs from that of any directory in it.
    return f"{platform}://", server or NO_SERVER, location or f"{server}/"


def parse_table_name(name: Name) -> TableIdentity:
    """The inverse of `format_table_name`."""
    platform, separator, address = name[0].partition("://")
    if not separator:
        return TableIdentity(BIGQUERY, "", name)
    if address:
        server, _, database = address.partition("/")
        return TableIdentity(platform, server, (database, *name[1:]))
    server = "" if name[1] == NO_SERVER else name[1]
    location = "" if name[2] == f"{server}/" else name[2]
    if platform in DIALECTS:
        return TableIdentity(platform, server, tuple(map(unquote, location.split("/"))))
    return TableIdentity(platform, server, (location,))


def is_bigquery(name: Name) -> bool:
    """Whether a table, schema or database has a name in the form of BigQuery's."""
    return "://" not in name[0]


def is_database_table(identity: TableIdentity) -> bool:
    """Whether `identity` names one table of a database, and not a file or a whole schema."""
    if dialect := DIALECTS.get(identity.platform):
        return len(identity.path) == dialect.level_count
    return identity.platform == BIGQUERY and len(identity.path) == 3


def merge_date_shards(name: Name) -> Name:
    """Returns the name that all of a BigQuery table's date shards share, such as `events_*`."""
    prefix = get_shard_prefix(name[-1]) if is_bigquery(name) else None
    return name if prefix is None else (*name[:-1], f"{prefix}*")
