"""The settings of a Dataplex connection and of its sources and targets."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from catalog_sync.config.mappings import ValueMapping
from catalog_sync.config.schema import DAY, Connection, SourceSettings, TargetSettings
from catalog_sync.config.settings import (
    Address,
    Duration,
    LowerText,
    OneOrMore,
    Settings,
    Text,
    Variable,
)
from catalog_sync.model.annotations import EVERY_PROPERTY, GLOSSARY_DETAIL, TAGS, TERMS, Concept
from catalog_sync.model.items import Record


class Endpoints(Settings):
    dataplex: Address | None = None
    policy_tags: Address | None = None
    dataplex_rest: Address = "https://dataplex.googleapis.com"
    storage: Address | None = None
    bigquery: Address = "https://bigquery.googleapis.com"
    resource_manager: Address = "https://cloudresourcemanager.googleapis.com"


class Quotas(Settings):
    """Calls a minute, for each project and location; 0 is unlimited. The defaults are Google's."""

    entry_reads: int = Field(6000, ge=0)
    entry_group_reads: int = Field(100, ge=0)
    entry_writes: int = Field(1500, ge=0)
    type_writes: int = Field(10, ge=0)
    glossary_reads: int = Field(200, ge=0)
    glossary_writes: int = Field(100, ge=0)
    link_reads: int = Field(400, ge=0)
    link_writes: int = Field(100, ge=0)
    product_reads: int = Field(250, ge=0)
    product_writes: int = Field(125, ge=0)
    product_updates: int = Field(5, ge=0)
    asset_reads: int = Field(250, ge=0)
    asset_writes: int = Field(15, ge=0)
    job_reads: int = Field(200, ge=0)
    job_writes: int = Field(10, ge=0)
    searches: int = Field(900, ge=0)
    lake_reads: int = Field(1000, ge=0)
    bigquery_reads_per_second: int = Field(90, ge=0)
    window: Duration = Field(60, gt=0, description="The minute, which only a rehearsal shortens.")


def _unlimited(given: Any) -> Any:
    return (
        dict.fromkeys(Quotas.model_fields.keys() - {"window"}, 0) if given == "unlimited" else given
    )


class DataplexConnection(Connection):
    project: Variable | None = Field(None, description="Defaults to the credentials' project.")
    credentials: Literal["default", "anonymous"] = "default"
    bucket: Variable | None = Field(None, description="For bulk imports and exports.")
    job_timeout: Duration = Field(
        8 * 3600, description="How long after its creation an import or export job is polled."
    )
    entry_timeout: Duration = Field(
        180,
        description="How long to wait for the catalog entries of new terms and data products.",
    )
    export_above: int = Field(
        3000, ge=0, description="With a bucket, a crawl that must read more entries exports them."
    )
    endpoints: Endpoints = Endpoints()
    quotas: Annotated[Quotas, BeforeValidator(_unlimited)] = Quotas()


Names = Annotated[list[LowerText], OneOrMore, Field(min_length=1)]


class InventorySettings(SourceSettings):
    projects: Names | None = Field(None, description="Defaults to the connection's project.")
    locations: Names | None = Field(None, description="Defaults to all that have data.")
    # Half a day short of a week, so that a nightly job never stretches it to eight days.
    reread_after: Duration = Field(
        6.5 * DAY, le=7 * DAY, description="Read an entry again even if it seems unchanged."
    )


class CatalogSettings(InventorySettings):
    rank = 2  # it knows views and BigQuery's own type names


class LakesSettings(InventorySettings):
    rank = 1
    decisive_part = 1  # the lake


class FieldMapping(ValueMapping):
    field: Annotated[str, Field(pattern=r"^[A-Za-z][\w -]{0,62}$")] = Field(
        description="Its key in the aspect."
    )


Only = Annotated[list[Text], OneOrMore, Field(min_length=1)] | None
PLATFORMS = ("bigquery", "cloudsql", "spanner", "pubsub", "bigtable", "vertexai")


class DataplexTargetSettings(TargetSettings):
    sync: Annotated[list[Literal["tags", "terms", "properties"]], OneOrMore] = [
        "tags",
        "terms",
        "properties",
    ]
    only_tags: Only = Field(None, description="Names or URNs.")
    only_terms: Only = Field(None, description="Names or URNs.")
    mappings: list[FieldMapping] = Field([], description="More values for the properties aspect.")

    def details(self) -> frozenset[tuple[str, str]]:
        by_kind = {
            "tags": [(TAGS, "")],
            "terms": [(TERMS, ""), GLOSSARY_DETAIL],
            "properties": [EVERY_PROPERTY],
        }
        return frozenset().union(
            (("platform", name) for name in PLATFORMS),
            *(by_kind[kind] for kind in self.sync),
            *(mapping.details() for mapping in self.mappings),
        )

    def takes(self, container: Record | None) -> bool:
        if not isinstance(container, Concept) or not self.only_terms:
            return True
        return not container.is_category and is_among(self.only_terms, container.id, container.name)

    def size_of(self, record: Record) -> int:
        """An entry is one resource, to which each column adds a little."""
        return 1 + record.size // 20


def is_among(chosen: list[str] | None, its_id: str, name: str) -> bool:
    return not chosen or any(
        choice in (name, its_id)
        or (choice.startswith("urn:") and choice.split(":", 3)[-1] == its_id)
        for choice in chosen
    )


def _is_location(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9-]+", text):
        raise ValueError(f"`{text}` is not a location. Write it like EU or us-central1")
    return text


Location = Annotated[LowerText, AfterValidator(_is_location)]


class CortexSettings(SourceSettings):
    config: Text | None = Field(None, description="Cortex's config.yaml: a path, or gs://...")
    folder: Text | None = Field(None, description="Or a folder of manifests, with the next two.")
    dataset: Text | None = Field(None, description="Where the tables are, as PROJECT.DATASET.")
    location: Location | None = Field(None, description="That of the dataset.")

    @field_validator("dataset")
    @classmethod
    def _has_project(cls, dataset: str) -> str:
        if not re.fullmatch(r"[\w.:-]+\.\w+", dataset):
            raise ValueError(f"`{dataset}` is not a dataset. Write it as PROJECT.DATASET")
        return dataset

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        plain = (self.folder, self.dataset, self.location)
        if any(plain) if self.config else not all(plain):
            raise ValueError("give either `config`, or `folder` with `dataset` and `location`")
        return self


class ProductsSettings(TargetSettings):
    self_describing = True
    email: ClassVar[str] = r"[^@\s,;]+@[^@\s,;]+\.[^@\s,;]+"
    project_name: ClassVar[str] = r"[\w.:-]+"

    owners: Names = Field(description="Email addresses.")
    project: LowerText | None = Field(
        None, description="Defaults to that of each product's tables."
    )

    @field_validator("owners")
    @classmethod
    def _are_addresses(cls, owners: list[str]) -> list[str]:
        for owner in owners:
            if not re.fullmatch(cls.email, owner):
                raise ValueError(f"`{owner}` is not an email address. List each by itself")
        return owners

    @field_validator("project")
    @classmethod
    def _is_project(cls, project: str) -> str:
        if not re.fullmatch(cls.project_name, project):
            raise ValueError(f"`{project}` is not a project. Write its id")
        return project
