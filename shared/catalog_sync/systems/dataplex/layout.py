"""Where a catalog entry stands in the inventory, judged from its resource name alone."""

import re
from typing import NamedTuple

from catalog_sync.model.inventory import Kind
from catalog_sync.model.names import Name
from catalog_sync.model.tables.identity import get_shard_prefix

BIGQUERY = "@bigquery"
SPANNER = "@spanner"
# Each label holds a character that no dataset id may, so no two services' names can collide.
SERVICES = {
    "@cloudsql": "Cloud SQL",
    SPANNER: "Cloud Spanner",
    "@bigtable": "Cloud Bigtable",
    "@pubsub": "Pub/Sub",
    "@vertexai": "Vertex AI",
}
WITH_SCHEMAS = (BIGQUERY, "@cloudsql", SPANNER)  # whose tables always have one
CUSTOM = "Custom entries"

# The catalog has one entry for all date shards. We name it as a query would, which no table can be.
DATE_SHARDS, ALL_SHARDS = "@BigQueryDateShardedTable", "*"

_ENTRY = re.compile(r"projects/([^/]+)/locations/([^/]+)/entryGroups/([^/]+)/entries/(.+)", re.S)
_RESOURCE = re.compile(r"[^/]+/projects/[^/]+/(?:locations/[^/]+/)?(.+)", re.S)
_INSTANCE_PATH = ("instances", "databases", "schemas")


class EntryName(NamedTuple):
    project: str
    location: str
    group: str
    id: str

    @classmethod
    def parse(cls, name: str) -> EntryName:
        if not (match := _ENTRY.fullmatch(name)):
            raise ValueError(f"`{name}` is not the name of an entry")
        return cls(*match.groups())

    @property
    def group_name(self) -> str:
        return group_name(self[:3])

    def __str__(self) -> str:
        return "projects/{}/locations/{}/entryGroups/{}/entries/{}".format(*self)


class Level(NamedTuple):
    name: Name
    kind: Kind


def group_name(scope: Name) -> str:
    return "projects/{}/locations/{}/entryGroups/{}".format(*scope)


def bigquery_entry(project: str, location: str, dataset: str, table: str = "") -> EntryName:
    resource = f"projects/{project}/datasets/{dataset}" + (f"/tables/{table}" if table else "")
    return EntryName(project, location, BIGQUERY, f"bigquery.googleapis.com/{resource}")


def get_sharded_entry_table(table: str) -> str | None:
    """The table part of the entry that all date shards of `table` share; None if it is no shard."""
    prefix = get_shard_prefix(table)
    return None if prefix is None else prefix + DATE_SHARDS


def is_synced(group: str) -> bool:
    """Other system groups hold glossaries, products and the like, which are no inventory."""
    return group == BIGQUERY or group in SERVICES or not group.startswith("@")


def is_group_entry(entry_type: str) -> bool:
    """Whether this is the entry that an entry group has for itself, which is no asset.

    Only the type identifies it, since its id differs between custom and system groups.
    """
    return entry_type.rpartition("/")[2] == "entrygroup"


def levels(entry: EntryName, entry_type: str) -> list[Level]:
    """From the project down to the entry. For a custom entry, as if it had a schema."""
    project = Level((entry.project,), Kind.DATABASE)
    if not entry.group.startswith("@"):
        group = Level((entry.project, CUSTOM, entry.location, entry.group), Kind.SCHEMA)
        return [project, group, Level((*group.name, entry.id), Kind.TABLE)]
    if not (match := _RESOURCE.fullmatch(entry.id)):
        raise ValueError(f"`{entry.id}` is not the name of a resource")
    table = Kind.VIEW if entry_type.endswith("-view") else Kind.TABLE
    segments = match[1].split("/")
    collections, ids = segments[::2], segments[1::2]
    if entry.group == BIGQUERY:
        return [project, *_in_bigquery(entry.project, segments, table)]
    service = (entry.project, SERVICES[entry.group])
    if collections == ["topics"] and ids:
        return [project, Level(service, Kind.SCHEMA), Level((*service, *ids), table)]
    holders = collections[:-1] if collections[-1] in ("tables", "views") else collections
    if (
        len(ids) == len(collections)
        and holders
        and tuple(holders) == _INSTANCE_PATH[: len(holders)]
    ):
        # Whatever holds the tables is a Schema, and the levels above it are Databases.
        has_schemas = (
            "schemas" in collections or "postgresql" in entry_type or "sqlserver" in entry_type
        )
        schema_depth = 1 if entry.group == "@bigtable" else 3 if has_schemas else 2
        chain = [
            Level((*service, *ids[:depth]), Kind.DATABASE if depth < schema_depth else Kind.SCHEMA)
            for depth in range(1, len(holders) + 1)
        ]
        if len(holders) == len(ids) <= schema_depth:
            return [project, *chain]
        if len(ids) > len(holders) == schema_depth:
            return [project, *chain, Level((*service, *ids), table)]
    return [project, Level((*service, entry.location, *segments), Kind.RESOURCE)]


def _in_bigquery(project: str, segments: list[str], table: Kind) -> list[Level]:
    """Empty for routines, models and connections, which have no place in Collibra's tree."""
    match segments:
        case ["datasets", dataset]:
            return [Level((project, dataset), Kind.SCHEMA)]
        case ["datasets", dataset, "tables", name]:
            shown = name.replace(DATE_SHARDS, ALL_SHARDS)
            return [Level((project, dataset), Kind.SCHEMA), Level((project, dataset, shown), table)]
    return []
