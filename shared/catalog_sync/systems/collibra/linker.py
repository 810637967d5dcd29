"""Decides whether a table that a pipeline names is linked to an existing asset, or created."""

import threading
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from catalog_sync.config.catalog_filters import is_excluded_by_catalog_job
from catalog_sync.config.load import Job
from catalog_sync.errors import ConfigError
from catalog_sync.model.inventory import Kind, Thing
from catalog_sync.model.items import Item
from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import Key
from catalog_sync.model.tables.asset_names import (
    is_bigquery,
    is_database_table,
    merge_date_shards,
    parse_table_name,
)
from catalog_sync.model.tables.identity import TableIdentity
from catalog_sync.model.tally import Tally
from catalog_sync.systems.collibra.assets import Asset, Assets
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.graph import Graph
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.schema_index import DATABASE_TYPES, SYSTEM, SchemaIndex
from catalog_sync.systems.collibra.servers import ServerMap
from catalog_sync.systems.collibra.settings import CollibraTargetSettings
from catalog_sync.systems.collibra.table_search import CLOUD_SQL, Origin, SearchResult, TableSearch

_SEVERAL_SERVERS = "Several servers in the source could hold the table that Collibra has"
_SEVERAL_ASSETS = "Several assets in Collibra could be this table"


class TableLink(NamedTuple):
    """How the job represents a table."""

    asset_ids: tuple[str, ...] = ()  # the existing assets that stand for it
    uses_own_key: bool = True  # its asset is found, or created, under the job's key for it
    replaces_copy: bool = False  # a pipeline job has created an asset that is now a duplicate
    ambiguity: str = ""  # why the assets that fit it are not linked


class TableLinker:
    """Resolves each table once, and serves all of a run's threads."""

    def __init__(
        self,
        job: Job,
        settings: CollibraTargetSettings,
        assets: Assets,
        graph: Graph,
        model: Metamodel,
        tally: Tally,
    ) -> None:
        self._job = job
        self._assets = assets
        self._model = model
        self._tally = tally
        self._index = SchemaIndex(graph, model)
        self._servers = ServerMap(settings.servers)
        self._search = TableSearch(job, model, self._index, self._servers)
        self._lock = threading.Lock()
        self._links: dict[Name, TableLink] = {}
        self._ambiguous_databases: set[str] = set()
        self._borrowed_ids: dict[Key, str] = {}
        self._reported_tables: set[Name] = set()
        check_servers(job, settings, model, self._index)

    def find_redundant_names(self, items: Sequence[Item]) -> Set[Name]:
        """A linked table stays in the ledger as borrowed, so that it is not copied if hidden."""
        things = {i.ref.name: i.record for i in items if isinstance(i.record, Thing)}
        things = {name: thing for name, thing in things.items() if thing.tables}
        self.resolve_tables(things.values())
        redundant_names = set()
        for name, thing in things.items():
            links = [self._links[table] for table in thing.tables]
            if thing.kind is Kind.TABLE:
                self._report_ambiguity(thing.tables)
            if any(link.uses_own_key for link in links):
                continue
            ids = {asset_id for link in links for asset_id in link.asset_ids}
            if thing.kind is Kind.TABLE and len(ids) == 1 and not links[0].replaces_copy:
                self._borrowed_ids[join(name)] = ids.pop()
            else:
                redundant_names.add(name)
        return redundant_names

    def resolve_tables(self, things: Iterable[Thing]) -> None:
        """Looks up all tables that `things` name, in a few queries."""
        tables, ambiguous_tables = set[Name](), set[Name]()
        for thing in things:
            tables.update(thing.tables, thing.reads, thing.writes)
            ambiguous_tables.update(thing.ambiguous_tables)
        with self._lock:
            self._ambiguous_databases.update(table[0] for table in ambiguous_tables)
            if new_tables := tables - self._links.keys():
                self._links |= self._find_links(new_tables, ambiguous_tables)

    def get_link(self, table: Name) -> TableLink:
        """`resolve_tables` must have seen `table`."""
        return self._links[table]

    def get_borrowed_id(self, key: Key) -> str:
        """Returns the id of the linked asset for a table's key, or an empty string."""
        return self._borrowed_ids.get(key, "")

    def can_reuse_container(self, key: Key, asset_id: str, *, is_borrowed: bool) -> bool:
        """Whether a Database or Schema with the right name may hold the job's new tables."""
        name = parse(key)
        if is_bigquery(name):
            return True
        database = parse_table_name((name[0], "", ""))
        with self._lock:
            node = self._index.get_container(asset_id)
            if not node or not self._search.is_on_server(
                database, self._index.get_ancestor_ids(node)
            ):
                return False
        is_mapped = self._servers.find_rule(database) is not None
        return is_borrowed or is_mapped or name[0] not in self._ambiguous_databases

    def _find_links(self, tables: Set[Name], ambiguous_tables: Set[Name]) -> dict[Name, TableLink]:
        identities = {table: parse_table_name(table) for table in tables}
        keys = {t: join(merge_date_shards(t)) for t in tables if is_database_table(identities[t])}
        own_assets = dict(self._assets.find_ours(set(keys.values())))
        # An asset that a catalog job has under the table's exact key is the table itself.
        searched = [
            table
            for table, key in keys.items()
            if key != join(table) or key not in own_assets or self._is_copy(own_assets[key])
        ]
        results = self._search.search(identities[table] for table in searched) if searched else {}
        links = dict.fromkeys(tables, TableLink())
        for table in searched:
            identity, own_asset = identities[table], own_assets.get(keys[table])
            is_contested = table in ambiguous_tables and not self._servers.find_rule(identity)
            link = self._choose_link(results[identity], own_asset, is_contested=is_contested)
            if link.uses_own_key and not own_asset and self._is_excluded(identity):
                link = link._replace(uses_own_key=False)
            links[table] = link
        return links

    def _choose_link(
        self, result: SearchResult, own_asset: Asset | None, *, is_contested: bool
    ) -> TableLink:
        if not result.candidates:
            return TableLink()
        best = result.candidates[0]
        has_copy = own_asset is not None and self._is_copy(own_asset)
        has_active_copy = has_copy and not self._is_retired(own_asset)
        if has_active_copy and (best.is_retired or best.origin is Origin.PIPELINE_JOB):
            return TableLink()
        # Only these assets' names leave the server open.
        lacks_server = best.origin is Origin.INGESTION or CLOUD_SQL in best.node.name_parts
        if result.is_ambiguous or (is_contested and lacks_server):
            ambiguity = _SEVERAL_ASSETS if result.is_ambiguous else _SEVERAL_SERVERS
            return TableLink(uses_own_key=has_active_copy, ambiguity=ambiguity)
        ids = tuple(sorted(candidate.node.id for candidate in result.candidates))
        return TableLink(ids, uses_own_key=False, replaces_copy=has_copy)

    def _is_excluded(self, table: TableIdentity) -> bool:
        """A Cloud SQL table's name in the catalog is known only if its server is mapped."""
        if not table.server:
            return is_excluded_by_catalog_job(self._job, merge_date_shards(table.path))
        rule = self._servers.find_rule(table)
        node = self._index.get_container(rule.asset_id) if rule and rule.asset_id else None
        instance = node.name_parts[1:4] if node else ()
        return (
            len(instance) == 3
            and instance[1] == CLOUD_SQL
            and is_excluded_by_catalog_job(self._job, (*instance, *table.path))
        )

    def _is_copy(self, asset: Asset) -> bool:
        mark = self._assets.mark_of(asset) or ""
        owner = self._job.config.jobs.get(mark.removeprefix(self._assets.ids.mark_prefix))
        return owner is not None and owner.source.reads_pipelines

    def _is_retired(self, asset: Asset | None) -> bool:
        return asset is not None and asset.status == Reference(self._model.missing_status)

    def _report_ambiguity(self, tables: list[Name]) -> None:
        for table in set(tables) - self._reported_tables:
            if ambiguity := self._links[table].ambiguity:
                self._reported_tables.add(table)
                message = (
                    f"{ambiguity}, so none is linked. In `target.servers`, map the table's server "
                    "to the id of its Database or System asset, or to null if it has none."
                )
                self._tally.problem("ambiguous-table", message, join(table))


def check_servers(
    job: Job, settings: CollibraTargetSettings, model: Metamodel, index: SchemaIndex
) -> None:
    """Raises ConfigError unless each id in `target.servers` is that of a Database or System."""
    if settings.servers and not job.source.reads_pipelines:
        place = job.place("target", "servers")
        raise ConfigError(f"{place}: only a source of pipelines names servers. Remove the key.")
    mistakes = []
    for server, asset_id in settings.servers.items():
        node = index.get_container(asset_id) if asset_id else None
        types = (SYSTEM, *DATABASE_TYPES)
        if asset_id and not (node and any(model.is_kind_of(node.type.id, t) for t in types)):
            mistakes.append(
                f"{job.place('target', 'servers', server)}: Collibra shows this user no "
                f"Database or System with the id {asset_id}. Copy it from the asset's address."
            )
    if mistakes:
        raise ConfigError(*mistakes)
