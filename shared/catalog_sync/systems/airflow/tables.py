"""Builds the items for the tables that DAGs name, and for their Databases and Schemas."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from catalog_sync.config.catalog_filters import is_excluded_by_catalog_job
from catalog_sync.config.load import Job
from catalog_sync.model.inventory import Column, Kind, Thing, shown
from catalog_sync.model.items import Item, Ref
from catalog_sync.model.names import Name, join
from catalog_sync.model.tables.asset_names import (
    is_bigquery,
    is_database_table,
    merge_date_shards,
    parse_table_name,
)
from catalog_sync.model.tally import Tally
from catalog_sync.systems.airflow.estate import Estate
from catalog_sync.systems.airflow.memo import READS

LEFT_OUT = ("left out",)  # a scope that is never read, so what is there is out of scope


class TableFacts(Struct, omit_defaults=True):
    """What Airflow says about a table or container. A stub carries it to `fetch` as its version."""

    columns: list[Column] | None = None
    tables: list[Name] = []
    ambiguous_tables: list[Name] = []


class TableUse(NamedTuple):
    """A table or container, with the Ref of the DAG whose filter rule and scope it follows."""

    dag_ref: Ref
    facts: TableFacts


def is_synced(job: Job, ref: Ref) -> bool:
    return ref.scope != LEFT_OUT and job.filters.covers(ref.path)


def collect_table_uses(
    job: Job, estate: Estate, refs: Mapping[str, Ref], ambiguous_tables: Set[Name], tally: Tally
) -> dict[Name, TableUse]:
    """Each table and container follows a DAG that names it, at best a synced one that writes it."""

    def get_preference(use: tuple[Ref, str, Name]) -> tuple[bool, bool, Name]:
        ref, role, _ = use
        return not is_synced(job, ref), role == READS, ref.name

    dag_refs: dict[Name, Ref] = {}
    synced_tables: defaultdict[Name, set[Name]] = defaultdict(set)
    for ref, _, table in sorted(_iterate_uses(job, estate, refs, tally), key=get_preference):
        for name in (table[:1], table[:2], merge_date_shards(table)):
            dag_refs.setdefault(name, ref)
            if is_synced(job, ref):
                synced_tables[name].add(table)
    uses = {}
    for name, ref in dag_refs.items():
        tables = sorted(synced_tables[name])
        # A container with a file or a whole schema in it is needed whatever else can be linked.
        if not all(is_database_table(parse_table_name(table)) for table in tables):
            tables = []
        ambiguous = [table for table in tables if table in ambiguous_tables]
        uses[name] = TableUse(ref, TableFacts(estate.columns.get(name), tables, ambiguous))
    return uses


def build_item(job: Job, name: Name, use: TableUse, *, has_catalog: bool) -> Item:
    dag_ref, facts = use
    if len(name) < 3:
        # Many DAGs share a container, so it has no path, and no rule for one of them moves it.
        is_listed = is_synced(job, dag_ref)
        ref = Ref(name, (), dag_ref.area if is_listed else LEFT_OUT, dag_ref.area, container=True)
        thing = _build_record(Kind.SCHEMA if name[:-1] else Kind.DATABASE, name, facts)
        return Item(ref, name[:-1] or None, record=thing, listed=is_listed)
    item = Item(replace(dag_ref, name=name), name[:-1], listed=dag_ref.scope != LEFT_OUT)
    if item.listed and has_catalog and is_bigquery(name):
        return replace(item, version=msgspec.json.encode(facts).decode())
    return add_record(item, facts)


def add_record(table: Item, facts: TableFacts) -> Item:
    """Silence removes no column: Airflow 3 forgets `extra` when another DAG leaves it out."""
    thing = _build_record(Kind.TABLE, table.ref.name, facts)
    return replace(table, record=thing, whole=facts.columns is not None)


def _build_record(kind: Kind, name: Name, facts: TableFacts) -> Thing:
    return Thing(
        kind,
        shown(name),
        None,
        columns=facts.columns or [],
        tables=facts.tables,
        ambiguous_tables=facts.ambiguous_tables,
    )


def _iterate_uses(
    job: Job, estate: Estate, refs: Mapping[str, Ref], tally: Tally
) -> Iterator[tuple[Ref, str, Name]]:
    """A table that a catalog job excludes is out of scope, whichever DAG names it."""

    @cache
    def is_excluded(table: Name) -> bool:
        if not (is_bigquery(table) and is_excluded_by_catalog_job(job, table)):
            return False
        message = "A catalog job's filter excludes this table, so no asset is created for it."
        tally.notice("excluded-table", message, join(table))
        return True

    for (dag_id, role), tables in estate.lineage.items():
        ref = refs[dag_id]
        for table in tables:
            is_left_out = is_synced(job, ref) and is_excluded(merge_date_shards(table))
            yield replace(ref, scope=LEFT_OUT) if is_left_out else ref, role, table
