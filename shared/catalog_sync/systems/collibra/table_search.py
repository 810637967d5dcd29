"""Finds the assets that fit a table's identity, under any System."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from catalog_sync.config.load import Job
from catalog_sync.model.names import Name
from catalog_sync.model.tables.asset_names import format_table_name
from catalog_sync.model.tables.identity import NameIndex, TableIdentity
from catalog_sync.model.tables.platforms import BIGQUERY, DIALECTS
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.schema_index import Node, SchemaEntry, SchemaIndex
from catalog_sync.systems.collibra.servers import ServerMap

CLOUD_SQL = "Cloud SQL"  # the second part of the names that a catalog job gives its tables
_CLOUD_SQL_PLATFORMS = ("mssql", "mysql", "postgres")


class Origin(Enum):
    """Who created an asset, which decides how far its name proves what it stands for."""

    INGESTION = auto()  # JDBC ingestion, Edge or a person; the platform is unknown
    CATALOG_JOB = auto()
    PIPELINE_JOB = auto()  # only a copy, made because no other asset was found


class Candidate(NamedTuple):
    """An asset that fits a table."""

    node: Node
    origin: Origin
    is_retired: bool
    is_in_target_system: bool


class SearchResult(NamedTuple):
    """The best candidates. Several without ambiguity are the date shards of one table."""

    candidates: tuple[Candidate, ...] = ()
    is_ambiguous: bool = False


class TableSearch:
    """Compares names only, since Collibra's assets record neither a platform nor a host."""

    def __init__(self, job: Job, model: Metamodel, index: SchemaIndex, servers: ServerMap) -> None:
        self._model = model
        self._index = index
        self._servers = servers
        self._catalog_job_names = {
            name for name, peer in job.config.jobs.items() if not peer.source.reads_pipelines
        }
        self._instance = job.config.instance
        self._get_schemas = cache(self._find_schemas)
        self._get_name_indexes = cache(self._build_name_indexes)

    def search(self, tables: Iterable[TableIdentity]) -> dict[TableIdentity, SearchResult]:
        schemas = {table: table._replace(path=table.path[:-1]) for table in tables}
        self._index.load_tables(
            {entry.node.id for s in set(schemas.values()) for entry, _ in self._get_schemas(s)}
        )
        return {table: self._search_table(table, schema) for table, schema in schemas.items()}

    def is_on_server(self, table: TableIdentity, ancestor_ids: set[str]) -> bool:
        """Whether `target.servers` allows an asset with these ancestors to hold `table`."""
        if rule := self._servers.find_rule(table):
            return rule.asset_id in ancestor_ids
        return ancestor_ids.isdisjoint(self._servers.get_mapped_ids(table.platform))

    def _search_table(self, table: TableIdentity, schema: TableIdentity) -> SearchResult:
        dialect = DIALECTS.get(table.platform)
        is_quoted = dialect is not None and dialect.fold_case(table.path[-1]) != table.path[-1]
        for name_index, candidates_by_path in self._get_name_indexes(schema):
            match = name_index.find_match(table.path)
            paths = [path for path in match.names if not is_quoted or path[-1] == table.path[-1]]
            groups = [candidates_by_path[path] for path in paths]
            if candidates := {c.node.id: c for group in groups for c in group.values()}:
                is_ambiguous = match.is_ambiguous or any(len(group) > 1 for group in groups)
                return SearchResult((*candidates.values(),), is_ambiguous and len(candidates) > 1)
        return SearchResult()

    def _build_name_indexes(
        self, schema: TableIdentity
    ) -> list[tuple[NameIndex, dict[Name, dict[str, Candidate]]]]:
        """Returns one index for each rank of candidates, best first."""
        is_bigquery = schema.platform == BIGQUERY
        ranks: defaultdict[tuple[bool, ...], defaultdict[Name, dict[str, Candidate]]]
        ranks = defaultdict(lambda: defaultdict(dict))
        for path, candidate in self._iterate_candidates(schema):
            # A BigQuery name is unique in the world, so the job's own System has the right asset.
            is_elsewhere = is_bigquery and not candidate.is_in_target_system
            rank = candidate.origin is Origin.PIPELINE_JOB, candidate.is_retired, is_elsewhere
            ranks[rank][path][candidate.node.id] = candidate
        return [
            (NameIndex(ranks[rank], has_shards=is_bigquery), ranks[rank]) for rank in sorted(ranks)
        ]

    def _iterate_candidates(self, schema: TableIdentity) -> Iterator[tuple[Name, Candidate]]:
        for entry, schema_path in self._get_schemas(schema):
            is_in_target_system = self._model.system.id in entry.ancestor_ids
            for node in self._index.get_tables(entry.node.id):
                origin = self._get_origin(node)
                is_retired = bool(node.status and node.status.id == self._model.missing_status)
                is_obsolete_copy = origin is Origin.PIPELINE_JOB and (
                    is_retired or is_in_target_system
                )
                if not is_obsolete_copy and _fits_platform(node, origin, schema):
                    candidate = Candidate(node, origin, is_retired, is_in_target_system)
                    names = node.name_parts[-1:] if node.marks else node.aliases
                    yield from (((*schema_path, name), candidate) for name in names)

    def _find_schemas(self, schema: TableIdentity) -> list[tuple[SchemaEntry, Name]]:
        """Returns the Schemas that fit, each with its path as Collibra spells it."""
        *databases, name = schema.path
        rule = self._servers.find_rule(schema)
        found = []
        for entry in self._index.find_schemas(name):
            path = [_pick_alias(name, entry.node.aliases)]
            if databases:
                is_given = (
                    rule is not None and rule.names_database and self._is_database(rule.asset_id)
                )
                known_names = databases if is_given else entry.database_names
                path.insert(0, _pick_alias(databases[0], known_names))
            if all(path) and self.is_on_server(schema, entry.ancestor_ids):
                found.append((entry, tuple(path)))
        return found

    def _is_database(self, asset_id: str | None) -> bool:
        node = self._index.get_container(asset_id or "")
        return node is not None and self._model.is_kind_of(node.type.id, "Database")

    def _get_origin(self, node: Node) -> Origin:
        """Another instance's BigQuery table counts as a copy, since its job type is unknown."""
        if not node.marks:
            return Origin.INGESTION
        owners = (mark.name.split(":", 2)[1:] for mark in node.marks)
        is_catalog_job = any(
            o[0] == self._instance and o[-1] in self._catalog_job_names for o in owners
        )
        is_cloud_sql = node.name_parts[2:3] == (CLOUD_SQL,)
        return Origin.CATALOG_JOB if is_catalog_job or is_cloud_sql else Origin.PIPELINE_JOB


def _fits_platform(node: Node, origin: Origin, schema: TableIdentity) -> bool:
    """The full name of an asset that catalog-sync created shows its platform."""
    if origin is Origin.INGESTION:
        return True
    key = node.name_parts[1:]
    if key[1:2] == (CLOUD_SQL,):  # project, service and instance precede the table's path
        return schema.platform in _CLOUD_SQL_PLATFORMS and len(key) == len(schema.path) + 4
    expected_key = format_table_name(schema._replace(path=(*schema.path, node.name_parts[-1])))
    return [part.lower() for part in key] == [part.lower() for part in expected_key]


def _pick_alias(name: str, aliases: Iterable[str]) -> str:
    """Returns the alias that equals `name`, at best in its letter case, or else an empty string."""
    matches = [alias for alias in aliases if alias.lower() == name.lower()]
    return name if name in matches else min(matches, default="")
