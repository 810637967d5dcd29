"""The settings of a Collibra connection and of the `collibra` source and target."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from catalog_sync.config.http import HttpConnection
from catalog_sync.config.mappings import unoffered
from catalog_sync.config.schema import SourceSettings, TargetSettings
from catalog_sync.config.settings import Duration, Secret, Settings, Text, Uuid, Variable
from catalog_sync.config.validation import suggest
from catalog_sync.model.items import Absence
from catalog_sync.model.tables.platforms import get_platform
from catalog_sync.systems.collibra.servers import parse_server_key
from catalog_sync.systems.collibra.urls import InstanceUrl

_ANY_BLOCK = re.compile(r"label\..+|aspect\.[^.]+\..+")


class CollibraConnection(HttpConnection):
    url: InstanceUrl = Field(
        description="The instance's address, such as https://example.collibra.com. A pasted API or "
        "page URL also works."
    )
    client_id: Variable | None = None
    client_secret: Secret | None = None
    username: Variable | None = None
    password: Secret | None = None
    import_timeout: Duration = Field(1200, description="How long to follow one import job.")

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        oauth, basic = (self.client_id, self.client_secret), (self.username, self.password)
        if not ((all(oauth) and not any(basic)) or (all(basic) and not any(oauth))):
            raise ValueError("give either client_id and client_secret, or username and password")
        return self


def _property_of(*names: str) -> AfterValidator:
    def check(name: str) -> str:
        if name.startswith("aspect.collibra-"):
            raise ValueError("that aspect came from Collibra, so this would be a loop. Remove it")
        if name not in names and not _ANY_BLOCK.fullmatch(name):
            choices = [*names, "label.KEY", "aspect.TYPE.FIELD"]
            raise ValueError(f"unknown property. {suggest(name, choices)}".removesuffix("."))
        return name

    return AfterValidator(check)


class Properties(Settings):
    """More values to write, each with the id of its attribute type."""

    tables: dict[Annotated[str, _property_of("system", "create_time", "update_time")], Uuid] = {}
    zones: dict[Annotated[str, _property_of("zone_type")], Uuid] = {}
    columns: dict[Annotated[str, _property_of("policy_tags")], Uuid] = {}
    dags: dict[Literal["schedule", "paused", "owners", "tags"], Uuid] = {}

    @model_validator(mode="before")
    @classmethod
    def _blocks_in_any_case(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        lowered = {key.lower(): block or {} for key, block in given.items()}
        if len(lowered) < len(given):
            raise ValueError("a block is given twice, in different letter case. Merge the two")
        return lowered

    @model_validator(mode="after")
    def _one_property_per_attribute(self) -> Self:
        for block, mapping in self.blocks().items():
            for attribute, uses in Counter(mapping.values()).items():
                if uses > 1:
                    raise ValueError(f"`{block}` maps several values to {attribute}. Keep one")
        return self

    def blocks(self) -> dict[str, dict[str, str]]:
        dags = {str(name): attribute for name, attribute in self.dags.items()}
        return {"tables": self.tables, "zones": self.zones, "columns": self.columns, "dags": dags}


def _check_server_key(key: str) -> str:
    if "@" in key or not parse_server_key(key, get_platform(key.rpartition("://")[0])):
        raise ValueError("this is no server. Write SCHEME://HOST[:PORT][/DATABASE], with no login")
    return key


class CollibraTargetSettings(TargetSettings):
    pasted = ("properties",)

    system: Uuid = Field(description="The id of the System asset that everything goes under.")
    properties: Properties = Properties()
    status: Text = Field("Implemented", description="The status of a new asset: name or id.")
    missing_status: Text = Field("Missing from source", description="That of a retired one.")
    dag_type: Text = Field("MappingSpecification", description="DAGs' asset type: name or id.")
    dag_domain: Uuid | None = Field(None, description="For DAGs, apart from their tables.")
    owner_role: Text | None = Field(None, description="Gives DAGs' owners this role: name or id.")
    servers: dict[Annotated[Text, AfterValidator(_check_server_key)], Uuid | None] = Field(
        {},
        description="Maps a server in DAGs' URIs, as `postgres://HOST[/DATABASE]`, to the id of "
        "its Database or System asset, or to null if it has none.",
    )

    def details(self) -> frozenset[tuple[str, str]]:
        blocks = self.properties.blocks()
        return frozenset((block, name) for block, mapping in blocks.items() for name in mapping)


class CollibraSourceSettings(SourceSettings):
    absence = Absence.HIDDEN
    changes_schedule = "*/5 * * * *"

    system: Uuid = Field(description="The id of the System asset whose assets are read.")
    missing_status: Text = Field("Missing from source", description="Such assets are skipped.")

    def lacks(self, details: frozenset[tuple[str, str]]) -> str | None:
        offered = (
            *("attribute", "status", "articulation-score", "average-rating", "tags"),
            *("responsibility", "classification", "terms"),
        )
        return unoffered(details, self.type, offered)
