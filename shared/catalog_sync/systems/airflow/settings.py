"""The settings of an Airflow connection and of the `airflow` source."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from catalog_sync.config.http import HttpConnection
from catalog_sync.config.schema import SourceSettings
from catalog_sync.config.settings import HttpUrl, OneOrMore, Secret, Text, Variable


class AirflowConnection(HttpConnection):
    url: HttpUrl = Field(description="That of the web interface, without /api.")
    username: Variable | None = None
    password: Secret | None = None
    token: Secret | None = Field(None, description="A bearer token.")
    composer: bool = Field(False, description="Sign in to Cloud Composer as the Google account.")

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        ways = (self.username or self.password, self.token, self.composer)
        if sum(map(bool, ways)) != 1 or bool(self.username) != bool(self.password):
            raise ValueError("give username and password, or token, or `composer: true`")
        return self


class AirflowSettings(SourceSettings):
    reads_pipelines = True

    tags: Annotated[list[Text], OneOrMore] = Field([], description="Only DAGs with one of these.")
    exclude_tags: Annotated[list[Text], OneOrMore] = Field([], description="No DAGs with any.")
