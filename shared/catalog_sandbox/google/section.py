"""The `google` section of a scenario."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from hashlib import sha256
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from catalog_sandbox.google.field_rules import GLOSSARY_ID, RESOURCE_ID
from catalog_sandbox.google.locations import GLOBAL, Location
from catalog_sandbox.shapes import Shape, unknown

MOST_TERMS = 5000
MOST_CATEGORIES = 200
CATEGORY_LEVELS = 3


def _one_path_segment(name: str) -> str:
    if not name or "/" in name:
        raise ValueError("a name cannot be empty or hold '/'")
    return name


Name = Annotated[str, AfterValidator(_one_path_segment)]
GroupId = Annotated[str, Field(pattern=r"^[^@/][^/]*$")]  # only system groups start with @
ResourceId = Annotated[str, Field(pattern=f"^{RESOURCE_ID.pattern}$")]
GlossaryId = Annotated[str, Field(pattern=f"^{GLOSSARY_ID.pattern}$")]
TableName = Annotated[str, Field(pattern=r"^([^.]+\.)?[^.]+\.[^.]+$")]  # [project.]dataset.table
Aspects = dict[Name, dict[str, JsonValue]]


def table_path(name: TableName, own_project: str) -> list[str]:
    return [own_project, *name.split(".")][-3:]


def stable_number(*parts: str, digits: int) -> str:
    """A numeric id that looks generated, and is the same on every start."""
    digest = int.from_bytes(sha256("/".join(parts).encode()).digest())
    return str(10 ** (digits - 1) + digest % (8 * 10 ** (digits - 1)))


class Column(Shape):
    name: str
    type: str = "STRING"
    mode: Literal["NULLABLE", "REQUIRED", "REPEATED"] = "NULLABLE"
    description: str = ""
    fields: tuple[Column, ...] = ()
    policy_tags: tuple[str, ...] = ()
    aspects: Aspects = Field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.name)


def walk(columns: Sequence[Column], prefix: str = "") -> Iterator[tuple[str, Column]]:
    """Every column and nested field, with its dotted path."""
    for column in columns:
        yield prefix + column.name, column
        if column.fields:
            yield from walk(column.fields, f"{prefix}{column.name}.")


class Described(Shape):
    description: str = ""
    labels: dict[str, str] = Field(default_factory=dict)


class Catalogued(Described):
    """Something that has a catalog entry."""

    aspects: Aspects = Field(default_factory=dict)


class Tabular(Catalogued):
    columns: tuple[Column, ...] = ()


class Table(Tabular):
    type: Literal["TABLE", "VIEW", "MATERIALIZED_VIEW", "EXTERNAL"] = "TABLE"

    @property
    def is_view(self) -> bool:
        return self.type in ("VIEW", "MATERIALIZED_VIEW")


class WithTables(Catalogued):
    tables: dict[Name, Table] = Field(default_factory=dict)


class Generate(Shape):
    tables: int = Field(ge=0)
    columns: int = Field(1, ge=0)
    prefix: str = "t"


@cache
def _generated_table(columns: int) -> Table:
    """One object for all generated tables, which keeps large estates small and quick to compare."""
    return Table(columns=tuple(Column(name=f"c{index}") for index in range(columns)))


class Dataset(WithTables):
    location: Location = "us"
    generate: Generate = Generate(tables=0)

    @cached_property
    def all_tables(self) -> dict[str, Table]:
        names = (f"{self.generate.prefix}{index}" for index in range(self.generate.tables))
        return dict.fromkeys(names, _generated_table(self.generate.columns)) | self.tables


class Taxonomy(Shape):
    location: Location = "us"
    tags: dict[Name, str] = Field(default_factory=dict)


class SqlDatabase(WithTables):
    schemas: dict[Name, WithTables] = Field(default_factory=dict)


class SqlInstance(Catalogued):
    location: Location = "us-central1"
    engine: Literal["mysql", "postgresql"] = "mysql"
    databases: dict[Name, SqlDatabase] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _schemas_fit_the_engine(self) -> Self:
        for name, database in self.databases.items():
            if database.schemas and self.engine == "mysql":
                raise ValueError(f"'{name}' has schemas; use `tables`, or `engine: postgresql`")
            if database.schemas and database.tables:
                raise ValueError(f"'{name}' has schemas; move its `tables` into one of them")
        return self


class SpannerInstance(Catalogued):
    location: Location = "us-central1"
    databases: dict[Name, WithTables] = Field(default_factory=dict)


class PubSub(Shape):
    location: Location = GLOBAL
    topics: dict[Name, Tabular] = Field(default_factory=dict)


class VertexDataset(Catalogued):
    display_name: str = ""


class VertexModel(VertexDataset):
    version: str = "1"


class VertexAi(Shape):
    location: Location = "us-central1"
    datasets: dict[Name, VertexDataset] = Field(default_factory=dict)
    models: dict[Name, VertexModel] = Field(default_factory=dict)


class CustomEntry(Tabular):
    type: Name | None = None
    display_name: str = ""
    parent: str = ""
    system: str = ""
    fully_qualified_name: str = ""


class EntryGroup(Shape):
    location: Location = "us-central1"
    entries: dict[str, CustomEntry] = Field(default_factory=dict)


class Files(Shape):
    """A table or fileset that discovery found in a bucket."""

    description: str = ""
    columns: tuple[Column, ...] = ()
    partition_fields: tuple[Column, ...] = ()


class Bucket(Described):
    tables: dict[Name, Files] = Field(default_factory=dict)
    filesets: dict[Name, Files] = Field(default_factory=dict)


class Zone(Described):
    type: Literal["RAW", "CURATED"] = "RAW"
    datasets: tuple[Name, ...] = ()
    buckets: dict[Name, Bucket] = Field(default_factory=dict)


class Lake(Described):
    location: Location = "us-central1"
    zones: dict[Name, Zone] = Field(default_factory=dict)


class StorageBucket(Shape):
    location: Location = "us"
    objects: dict[str, str] = Field(default_factory=dict)


class Named(Described):
    display_name: str = ""


class Category(Named):
    parent: str = ""


class TermLink(Shape):
    """A definition link from a BigQuery table, or one of its columns."""

    table: TableName
    column: str = ""
    id: ResourceId | None = None


class Term(Category):
    links: tuple[TermLink, ...] = ()


class Glossary(Named):
    location: Location = GLOBAL
    categories: dict[GlossaryId, Category] = Field(default_factory=dict, max_length=MOST_CATEGORIES)
    terms: dict[GlossaryId, Term] = Field(default_factory=dict, max_length=MOST_TERMS)

    @model_validator(mode="after")
    def _parents_exist_and_are_few(self) -> Self:
        for member_id, member in (*self.categories.items(), *self.terms.items()):
            parent = member.parent
            for _ in range(CATEGORY_LEVELS - (not isinstance(member, Term))):
                if parent and parent not in self.categories:
                    raise ValueError(f"{member_id}: {unknown('category', parent, self.categories)}")
                parent = parent and self.categories[parent].parent
            if parent:
                raise ValueError(f"{member_id}: categories nest at most {CATEGORY_LEVELS} deep")
        return self


class DataProduct(Named):
    location: Location = "us"
    owners: tuple[str, ...] = Field(("owner@example.com",), min_length=1)
    assets: tuple[TableName, ...] = ()  # as at Google, one may outlast its table
    cortex: bool = False


class Project(Shape):
    number: str | None = Field(None, pattern=r"^[0-9]+$")
    datasets: dict[Name, Dataset] = Field(default_factory=dict)
    taxonomies: dict[Name, Taxonomy] = Field(default_factory=dict)
    cloudsql: dict[Name, SqlInstance] = Field(default_factory=dict)
    spanner: dict[Name, SpannerInstance] = Field(default_factory=dict)
    bigtable: dict[Name, WithTables] = Field(default_factory=dict)
    pubsub: PubSub = PubSub()
    vertexai: VertexAi = VertexAi()
    entry_groups: dict[GroupId, EntryGroup] = Field(default_factory=dict)
    lakes: dict[Name, Lake] = Field(default_factory=dict)
    buckets: dict[Name, StorageBucket] = Field(default_factory=dict)
    glossaries: dict[GlossaryId, Glossary] = Field(default_factory=dict)
    data_products: dict[ResourceId, DataProduct] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _policy_tags_exist(self) -> Self:
        known = {
            f"{key}/{tag}" for key, taxonomy in self.taxonomies.items() for tag in taxonomy.tags
        }
        for dataset_id, dataset in self.datasets.items():
            for table_id, table in dataset.tables.items():
                for path, column in walk(table.columns):
                    if missing := [tag for tag in column.policy_tags if tag not in known]:
                        place = f"column {path} of {dataset_id}.{table_id}"
                        raise ValueError(f"{place}: {unknown('policy tag', missing[0], known)}")
        return self


class Section(Shape):
    projects: dict[Name, Project] = Field(default_factory=dict)
    switches: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _projects_are_distinct_and_known(self) -> Self:
        numbers: dict[str, str] = {}
        for project_id, project in self.projects.items():
            if project.number and numbers.setdefault(project.number, project_id) != project_id:
                other = numbers[project.number]
                raise ValueError(f"{other} and {project_id} share a number; change one of them")
            zones = (zone for lake in project.lakes.values() for zone in lake.zones.values())
            for dataset in (dataset for zone in zones for dataset in zone.datasets):
                owner = dataset.rpartition(".")[0]
                if owner and owner not in self.projects:
                    complaint = unknown("project", owner, self.projects)
                    raise ValueError(f"a zone of {project_id} holds {dataset}: {complaint}")
        return self

    @model_validator(mode="after")
    def _linked_tables_exist(self) -> Self:
        for project_id, project in self.projects.items():
            for glossary in project.glossaries.values():
                for term_id, term in glossary.terms.items():
                    for link in term.links:
                        if complaint := self._link_problem(project_id, glossary, link):
                            raise ValueError(f"a link of the term {term_id}: {complaint}")
        return self

    def _link_problem(self, own_project: str, glossary: Glossary, link: TermLink) -> str | None:
        project_id, dataset_id, table_id = table_path(link.table, own_project)
        if project_id not in self.projects:
            return unknown("project", project_id, self.projects)
        datasets = self.projects[project_id].datasets
        if dataset_id not in datasets:
            return unknown("dataset", dataset_id, datasets)
        tables = datasets[dataset_id].all_tables
        if table_id not in tables:
            return unknown("table", table_id, tables)
        columns = dict(walk(tables[table_id].columns))
        if link.column and link.column not in columns:
            return unknown("column", link.column, columns)
        if glossary.location not in (GLOBAL, datasets[dataset_id].location):
            return f"the glossary must be global, or in the location of {link.table}"
        return None
