"""One reading of Airflow: the DAGs that exist, and the tables that each reads and writes."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from catalog_sync.errors import DeniedError, NotFoundError
from catalog_sync.model.inventory import Column
from catalog_sync.model.names import Name
from catalog_sync.model.tables.asset_names import (
    format_table_name,
    is_database_table,
    merge_date_shards,
    parse_table_name,
)
from catalog_sync.model.tables.uris import resolve_uri
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.airflow.client import Asset, Client, Dag
from catalog_sync.systems.airflow.columns import columns_in
from catalog_sync.systems.airflow.memo import READS, WRITES, Lineage, Memo

_DAG_READS_IN_FLIGHT = 8


class Estate:
    """`memo` is that of the previous reading. It fills in what Airflow no longer shows."""

    def __init__(self, client: Client, memo: Memo) -> None:
        all_dags = client.dags()
        self.hidden_dag_ids: set[str] = set()
        all_dags += self._read_unlisted_dags(client, memo.synced - {dag.id for dag in all_dags})
        self._broken_dag_ids = _find_broken_dags(client, all_dags) - memo.gone
        self.dags = {d.id: d for d in all_dags if d.is_parsed or d.id in self._broken_dag_ids}
        self.gone_dag_ids = {dag.id for dag in all_dags} - self.dags.keys()
        self.lineage: Lineage = defaultdict(set)
        self.columns: dict[Name, list[Column]] = {}
        self.with_unusable_uri: set[str] = set()  # DAG ids
        self.tables_by_uri: dict[str, Name] = {}  # a URI can contain a secret, so none is stored
        for asset in client.assets():
            self._add_asset(asset)

    def restore_lineage(self, previous: Mapping[tuple[str, str], set[Name]]) -> None:
        """Airflow 3 drops the lineage of a DAG that is broken, or that our user may not read."""
        for (dag_id, role), tables in previous.items():
            if dag_id in self._broken_dag_ids or dag_id in self.hidden_dag_ids:
                self.lineage[dag_id, role].update(tables)

    def find_ambiguous_tables(self) -> set[Name]:
        """Returns the tables that could be taken for another server's, since assets name no host.

        Servers of one platform compete for a database of the same name, and servers of different
        platforms for a table of the same name.
        """
        tables_by_server: defaultdict[Name, defaultdict[Name, list[Name]]]
        tables_by_server = defaultdict(lambda: defaultdict(list))
        for table in set().union(*self.lineage.values()):
            if is_database_table(identity := parse_table_name(table)):
                path = tuple(part.lower() for part in identity.path)
                for contested_name in (("database", identity.platform, path[0]), ("table", *path)):
                    tables_by_server[contested_name][identity[:2]].append(table)
        contested = (servers for servers in tables_by_server.values() if len(servers) > 1)
        return {table for servers in contested for tables in servers.values() for table in tables}

    def _read_unlisted_dags(self, client: Client, dag_ids: Collection[str]) -> list[Dag]:
        """The list omits the DAGs that our user may not read, so only a 404 proves a deletion."""

        def read_dag(dag_id: str) -> Dag | None:
            try:
                return client.read_dag(dag_id)
            except DeniedError:
                self.hidden_dag_ids.add(dag_id)
            except NotFoundError:
                pass
            return None

        return [dag for dag in in_parallel(read_dag, sorted(dag_ids), _DAG_READS_IN_FLIGHT) if dag]

    def _add_asset(self, asset: Asset) -> None:
        """An asset outlives the DAGs that named it, and can still name one that is gone."""
        readers = (*asset.consuming_tasks, *asset.scheduled_dags, *asset.consuming_dags)
        uses = [
            (reference.dag_id, role)
            for role, references in ((READS, readers), (WRITES, asset.producing_tasks))
            for reference in references
            if reference.dag_id in self.dags
        ]
        if not uses:
            return
        if (identity := resolve_uri(asset.uri)) is None:
            self.with_unusable_uri.update(dag_id for dag_id, _ in uses)
            return
        table = self.tables_by_uri[asset.uri] = format_table_name(identity)
        for use in uses:
            self.lineage[use].add(table)
        name = merge_date_shards(table)
        if not self.columns.get(name) and (columns := columns_in(asset.extra)) is not None:
            self.columns[name] = columns


def _find_broken_dags(client: Client, dags: list[Dag]) -> set[str]:
    """The flag outlasts a broken file that is deleted, but the list of errors does not."""
    flagged = [dag for dag in dags if dag.has_import_errors]
    files = client.broken_files() if flagged else None
    return {dag.id for dag in flagged if files is None or any(map(dag.is_in, files))}
