"""The `airflow` source."""

from collections.abc import Mapping, Set
from functools import cached_property
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from catalog_sync.config.load import Job
from catalog_sync.config.schema import DAY
from catalog_sync.errors import QuotaError, ServiceError
from catalog_sync.model.adapters import Catalog, Listing, Source
from catalog_sync.model.inventory import Kind, Thing
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import Name, join
from catalog_sync.model.tables.asset_names import is_bigquery
from catalog_sync.runtime.services import Services
from catalog_sync.systems.airflow.client import Client, Dag
from catalog_sync.systems.airflow.estate import Estate
from catalog_sync.systems.airflow.memo import READS, WRITES, Memo
from catalog_sync.systems.airflow.previous_names import NameMigration
from catalog_sync.systems.airflow.settings import AirflowConnection, AirflowSettings
from catalog_sync.systems.airflow.tables import (
    LEFT_OUT,
    TableFacts,
    TableUse,
    add_record,
    build_item,
    collect_table_uses,
    is_synced,
)

# The scope of hidden DAGs. It counts as unread, so not even `prune` removes them.
_HIDDEN = ("hidden DAGs",)
_TABLE_FACTS = msgspec.json.Decoder(TableFacts)


class AirflowSource(Source):
    reread_after = 6.5 * DAY  # for columns that come from the catalog

    def __init__(
        self, job: Job, settings: AirflowSettings, connection: AirflowConnection, services: Services
    ) -> None:
        self._job = job
        self._settings = settings
        self._url = connection.url
        self._services = services
        self._client = Client(connection, services)
        self._area = (f"{settings.connection or 'airflow'}(airflow)",)

    def crawl(self, listing: Listing) -> None:
        memo = Memo.decode(listing.memo)
        # After lost state, the ledger is rebuilt from a journal that may have earlier names.
        memo.is_ledger_canonical &= bool(listing.known_areas)
        ledger_names = set() if memo.is_ledger_canonical else set(listing.known_names)
        memo.synced |= {name[-1] for name in ledger_names if name[:-1] == self._area} - memo.gone
        estate = Estate(self._client, memo)
        migration = NameMigration(self._job.name, memo, ledger_names, estate.tables_by_uri)
        estate.restore_lineage(migration.get_canonical_lineage())
        listing.coverage.read.append(self._area)
        if estate.hidden_dag_ids:
            listing.coverage.failed.append(_HIDDEN)
        elif memo.hidden:  # each is now listed again, or confirmed as deleted
            listing.coverage.read.append(_HIDDEN)

        refs = {dag.id: self._ref(dag) for dag in estate.dags.values()}
        refs |= {dag_id: self._build_ref(dag_id, self._area) for dag_id in estate.hidden_dag_ids}
        ambiguous_tables = estate.find_ambiguous_tables()
        self._add_dags(listing, estate, refs, ambiguous_tables)
        uses = collect_table_uses(self._job, estate, refs, ambiguous_tables, self._services.tally)
        self._add_tables(listing, uses, migration)
        self._check_tags(estate)

        next_memo = Memo(
            gone=estate.gone_dag_ids,
            synced={dag_id for dag_id, ref in refs.items() if is_synced(self._job, ref)},
            hidden=estate.hidden_dag_ids,
            lineage=estate.lineage,
            has_canonical_names=True,
            is_ledger_canonical=migration.is_complete(),
        )
        listing.memo.clear()
        listing.memo.update(dict.fromkeys(next_memo.encode(), 0))

    def fetch(self, stub: Item) -> Item:
        """The catalog's columns win, so that a table is the same whichever job makes it."""
        assert self._catalog
        facts = _TABLE_FACTS.decode(stub.version)
        try:
            facts.columns = self._catalog.columns(stub.ref.name) or facts.columns
        except QuotaError:
            raise
        except (ServiceError, ValueError) as error:
            message = f"Its columns were not read from the catalog: {error}"
            self._services.tally.notice("no-columns", message, join(stub.ref.name))
            facts.columns = None
        return add_record(stub, facts)

    @cached_property
    def _catalog(self) -> Catalog | None:
        return self._services.catalog("bigquery")

    def _ref(self, dag: Dag) -> Ref:
        wanted, unwanted = self._settings.tags, self._settings.exclude_tags
        chosen = (not wanted or dag.has_any(wanted)) and not dag.has_any(unwanted)
        return self._build_ref(dag.id, self._area if chosen else LEFT_OUT)

    def _build_ref(self, dag_id: str, scope: Name) -> Ref:
        return Ref((*self._area, dag_id), (dag_id,), scope, self._area)

    def _add_dags(
        self, listing: Listing, estate: Estate, refs: Mapping[str, Ref], ambiguous_tables: Set[Name]
    ) -> None:
        for dag in estate.dags.values():
            ref, thing = refs[dag.id], self._pipeline(dag, estate)
            thing.ambiguous_tables = sorted({*thing.reads, *thing.writes} & ambiguous_tables)
            listing.add(Item(ref, record=thing, listed=ref.scope != LEFT_OUT))
            if is_synced(self._job, ref):
                self._remark_on(dag, thing, estate)
        hidden_refs = (refs[dag_id] for dag_id in estate.hidden_dag_ids)
        for ref in (ref for ref in hidden_refs if is_synced(self._job, ref)):
            listing.add(Item(replace(ref, scope=_HIDDEN), listed=False))
            message = (
                "Airflow no longer lists this DAG and answers 403 for it, so it and its tables are "
                "kept. Let the user read all DAGs: only then does Airflow confirm a deletion."
            )
            self._services.tally.notice("hidden", message, ref.name[-1])

    def _add_tables(
        self, listing: Listing, uses: Mapping[Name, TableUse], migration: NameMigration
    ) -> None:
        has_catalog = any(map(is_bigquery, uses)) and self._catalog is not None
        previous_names = migration.find_previous_names(uses.keys())
        for name, use in uses.items():
            item = build_item(self._job, name, use, has_catalog=has_catalog)
            listing.add(replace(item, previous_names=previous_names[name]))
        for name, redacted_name in migration.redacted_names.items():
            key = Ref(name, (), (), (), container=len(name) < 3).key
            listing.redacted_names[key] = redacted_name

    def _pipeline(self, dag: Dag, estate: Estate) -> Thing:
        owners = sorted({owner.strip() for owner in dag.owners or ()} - {""})
        properties: dict[str, str | None] = {
            "schedule": dag.schedule,
            "paused": "true" if dag.is_paused else "false",
            "owners": ";".join(owners),
            "tags": ";".join(sorted(tag.name for tag in dag.tags or ())),
            "file": dag.fileloc or "",
            "link": f"{self._url}/dags/{quote(dag.id)}",
        }
        return Thing(
            Kind.PIPELINE,
            dag.id,
            dag.description or "",
            properties=properties,
            owners=owners,
            reads=sorted(estate.lineage.get((dag.id, READS), ())),
            writes=sorted(estate.lineage.get((dag.id, WRITES), ())),
        )

    def _remark_on(self, dag: Dag, thing: Thing, estate: Estate) -> None:
        notice = self._services.tally.notice
        if dag.has_import_errors:
            notice("import-error", "Its file does not import, so it stays as it was.", dag.id)
        if dag.id in estate.with_unusable_uri:
            message = "A URI that it names is skipped, since it is malformed or cut in a login."
            fix = "Write it as SCHEME://SERVER/PATH, without a user name or password."
            notice("unusable-uri", f"{message} {fix}", dag.id)
        elif not (thing.reads or thing.writes):
            notice("no-lineage", "Airflow shows no inlet, outlet or trigger for it.", dag.id)

    def _check_tags(self, estate: Estate) -> None:
        wanted, tally = self._settings.tags, self._services.tally
        used = {tag.name for dag in estate.dags.values() for tag in dag.tags or ()}
        if wanted and used.isdisjoint(wanted):
            place = self._job.place("source", "tags")
            message = f"{place}: no DAG has any of these, so nothing is synced. Case matters."
            tally.problem("include-matches-nothing", message, *wanted)
        elif idle := {*wanted, *self._settings.exclude_tags} - used:
            tally.notice("rule-matches-nothing", "No DAG has this tag.", *idle)
