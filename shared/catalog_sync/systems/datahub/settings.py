"""The settings of a DataHub connection and of the `datahub` source."""

from typing import Annotated

from pydantic import Field, StringConstraints

from catalog_sync.config.document import KeyPath
from catalog_sync.config.http import HttpConnection
from catalog_sync.config.mappings import unoffered
from catalog_sync.config.schema import SourceSettings, TargetSettings
from catalog_sync.config.settings import HttpUrl, OneOrMore, Secret
from catalog_sync.model.annotations import GLOSSARY_DETAIL
from catalog_sync.model.items import Absence

Environment = Annotated[str, StringConstraints(min_length=1, to_upper=True)]


class DataHubConnection(HttpConnection):
    url: HttpUrl = Field(description="That of GMS, such as https://example.acryl.io/gms.")
    token: Secret | None = Field(None, description="An access token, if DataHub asks for one.")

    def get_credential_urls(self) -> dict[KeyPath, str | None]:
        return super().get_credential_urls() if self.token else {}


class DataHubSettings(SourceSettings):
    absence = Absence.DOUBTFUL
    keeps_case = False
    changes_schedule = "* * * * *"
    max_errors_per_hour = 15

    environments: Annotated[list[Environment], OneOrMore, Field(min_length=1)] | None = Field(
        None,
        description="The environments to read, such as PROD, in order of preference. One counts "
        "for each table. The default is every environment, production first.",
    )
    platform_instance: str | None = Field(
        None,
        description='The platform instance to read, or "" for datasets without one. The default '
        "is the only instance there is, or else the datasets without one.",
    )
    map_back: bool = Field(True, description="Tell DataHub which Dataplex terms are its own.")

    def lacks(self, details: frozenset[tuple[str, str]]) -> str | None:
        return unoffered(details, self.type, ("tags", "terms", "description", "owners", "property"))

    def mirrors(self, target: TargetSettings) -> bool:
        return self.map_back and GLOSSARY_DETAIL in target.details()
