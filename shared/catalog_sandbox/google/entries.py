"""Derives the catalog entries that Dataplex would hold for a project."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from catalog_sandbox.google.locations import GLOBAL, MULTI_REGIONS
from catalog_sandbox.google.records import (
    GROUP_ENTRY_TYPE,
    SYSTEM_TYPES,
    EntryRecord,
    GroupRef,
    ProjectRef,
    TypeRef,
)
from catalog_sandbox.google.section import Catalogued, Dataset, Project, Table, WithTables

_SHARD = re.compile(r"(.+)[0-9]{4}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])")
_SHARDED_SUFFIX = "@BigQueryDateShardedTable"
_NEEDS_BACKTICKS = re.compile(r"[.:,`\s]")
_SERVICES = {  # by entry group: the host that starts entry ids, and the source system
    "@bigquery": ("bigquery", "BIGQUERY"),
    "@bigtable": ("bigtable", "CLOUD_BIGTABLE"),
    "@cloudsql": ("cloudsql", "CLOUD_SQL"),
    "@pubsub": ("pubsub", "CLOUD_PUBSUB"),
    "@spanner": ("spanner", "CLOUD_SPANNER"),
    "@vertexai": ("aiplatform", "VERTEX_AI"),
}


def _quoted(segment: str) -> str:
    return f"`{segment.replace('`', '``')}`" if _NEEDS_BACKTICKS.search(segment) else segment


@dataclass(frozen=True, slots=True)
class _Place:
    """Where system entries go: under a parent entry, or at the top of their group."""

    group: GroupRef
    path: str
    fully_qualified_name: str
    parent_id: str = ""

    @classmethod
    def top(cls, group: GroupRef, scheme: str, *segments: str, regional: bool = False) -> _Place:
        path = f"{_SERVICES[group.id][0]}.googleapis.com/projects/{group.project.id}"
        if regional:
            path += f"/locations/{group.location}"
            segments = (group.location, *segments)
        return cls(group, path, f"{scheme}:{'.'.join(map(_quoted, (group.project.id, *segments)))}")

    @classmethod
    def under(cls, parent: EntryRecord) -> _Place:
        return cls(parent.group, parent.id, parent.fully_qualified_name, parent.id)

    def entry(self, collection: str, name: str, type_id: str, details: Catalogued) -> EntryRecord:
        return EntryRecord(
            group=self.group,
            id=f"{self.path}/{collection}/{name}",
            type=TypeRef(SYSTEM_TYPES, type_id),
            parent_id=self.parent_id,
            fully_qualified_name=f"{self.fully_qualified_name}.{_quoted(name)}",
            system=_SERVICES[self.group.id][1],
            display_name=getattr(details, "display_name", "") or name,
            details=details,
        )


def project_entries(
    ref: ProjectRef, project: Project, *, shards_grouped: bool
) -> Iterator[EntryRecord]:
    for dataset_id, dataset in project.datasets.items():
        yield from _bigquery(ref, dataset_id, dataset, shards_grouped)
    for derive in (_cloud_sql, _spanner, _bigtable, _pubsub, _vertex_ai, _custom):
        yield from derive(ref, project)


def build_group_entry(group: GroupRef, *, has_bare_id: bool) -> EntryRecord:
    """The entry that `group` has for itself. `has_bare_id` applies to system groups only."""
    return EntryRecord(
        group=group,
        id=group.id[1:] if has_bare_id and not group.is_custom else f"{group.id}_entry",
        type=GROUP_ENTRY_TYPE,
        parent_id="",
        fully_qualified_name="",
        system="Dataplex",
        display_name="",
        details=Catalogued(),
    )


def _without_children(container: Catalogued) -> Catalogued:
    """A container's own details, so that its entry does not change when a child does."""
    return Catalogued(
        description=container.description, labels=container.labels, aspects=container.aspects
    )


def _tables(parent: EntryRecord, family: str, tables: Mapping[str, Table]) -> Iterator[EntryRecord]:
    place = _Place.under(parent)
    table_type, view_type = f"{family}-table", f"{family}-view"
    for name, table in tables.items():
        yield place.entry("tables", name, view_type if table.is_view else table_type, table)


def _bigquery(
    ref: ProjectRef, dataset_id: str, dataset: Dataset, shards_grouped: bool
) -> Iterator[EntryRecord]:
    top = _Place.top(GroupRef(ref, dataset.location, "@bigquery"), "bigquery")
    parent = top.entry("datasets", dataset_id, "bigquery-dataset", _without_children(dataset))
    yield parent
    single, latest_shards = {}, {}
    for name, table in sorted(dataset.all_tables.items()):
        if shards_grouped and table.type == "TABLE" and (shard := _SHARD.fullmatch(name)):
            latest_shards[shard[1]] = table
        else:
            single[name] = table
    yield from _tables(parent, "bigquery", single)
    for entry in _tables(parent, "bigquery", latest_shards):
        entry.id += _SHARDED_SUFFIX
        entry.fully_qualified_name = entry.fully_qualified_name.replace(":", ":sharded:", 1)
        yield entry


def _cloud_sql(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    for instance_id, instance in project.cloudsql.items():
        family = f"cloudsql-{instance.engine}"
        group = GroupRef(ref, instance.location, "@cloudsql")
        top = _Place.top(group, f"cloudsql_{instance.engine}", regional=True)
        server = top.entry(
            "instances", instance_id, f"{family}-instance", _without_children(instance)
        )
        yield server
        for database_id, database in instance.databases.items():
            parent = _Place.under(server).entry(
                "databases", database_id, f"{family}-database", _without_children(database)
            )
            yield parent
            if instance.engine == "mysql":
                yield from _tables(parent, family, database.tables)
                continue
            schemas = database.schemas or {"public": WithTables(tables=database.tables)}
            for schema_id, schema in schemas.items():
                holder = _Place.under(parent).entry(
                    "schemas", schema_id, f"{family}-schema", _without_children(schema)
                )
                yield holder
                yield from _tables(holder, family, schema.tables)


def _spanner(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    multi_region_configs = dict(zip(MULTI_REGIONS, ("eur3", "nam3"), strict=True))
    for instance_id, instance in project.spanner.items():
        config = multi_region_configs.get(instance.location, f"regional-{instance.location}")
        top = _Place.top(GroupRef(ref, instance.location, "@spanner"), "spanner", config)
        server = top.entry(
            "instances", instance_id, "cloud-spanner-instance", _without_children(instance)
        )
        yield server
        for database_id, database in instance.databases.items():
            parent = _Place.under(server).entry(
                "databases", database_id, "cloud-spanner-database", _without_children(database)
            )
            yield parent
            yield from _tables(parent, "cloud-spanner", database.tables)


def _bigtable(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    top = _Place.top(GroupRef(ref, GLOBAL, "@bigtable"), "bigtable")
    for instance_id, instance in project.bigtable.items():
        parent = top.entry(
            "instances", instance_id, "cloud-bigtable-instance", _without_children(instance)
        )
        yield parent
        for name, table in instance.tables.items():
            yield _Place.under(parent).entry("tables", name, "cloud-bigtable-table", table)


def _pubsub(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    top = _Place.top(GroupRef(ref, project.pubsub.location, "@pubsub"), "pubsub:topic")
    for name, topic in project.pubsub.topics.items():
        yield top.entry("topics", name, "pubsub-topic", topic)


def _vertex_ai(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    group = GroupRef(ref, project.vertexai.location, "@vertexai")
    datasets = _Place.top(group, "vertex_ai:dataset", regional=True)
    for name, dataset in project.vertexai.datasets.items():
        yield datasets.entry("datasets", name, "vertexai-dataset", dataset)
    models = _Place.top(group, "vertex_ai:model", regional=True)
    for name, model in project.vertexai.models.items():
        entry = models.entry("models", name, "vertexai-model-version", model)
        entry.id += f"@{model.version}"
        entry.fully_qualified_name += f".{_quoted(model.version)}"
        yield entry


def _custom(ref: ProjectRef, project: Project) -> Iterator[EntryRecord]:
    for group_id, group in project.entry_groups.items():
        for entry_id, entry in group.entries.items():
            yield EntryRecord(
                group=GroupRef(ref, group.location, group_id),
                id=entry_id,
                type=TypeRef(ref, entry.type) if entry.type else TypeRef(SYSTEM_TYPES, "generic"),
                parent_id=entry.parent,
                fully_qualified_name=entry.fully_qualified_name,
                system=entry.system,
                display_name=entry.display_name,
                details=entry,
            )
