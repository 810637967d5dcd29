"""The settings of a Snowflake connection and of the `snowflake` target."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from catalog_sync.config.document import KeyPath
from catalog_sync.config.http import HttpConnection
from catalog_sync.config.mappings import ValueMapping
from catalog_sync.config.schema import TargetSettings
from catalog_sync.config.settings import (
    Duration,
    HttpUrl,
    OneOrMore,
    Secret,
    Settings,
    Text,
    Variable,
)
from catalog_sync.model.names import Name
from catalog_sync.systems.snowflake.sql import identifier, parse_tag

COMMENT, TAG = "comment", "tag"

# Fully quoted, so that two spellings of one tag are equal.
TagName = Annotated[Text, AfterValidator(lambda written: identifier(*parse_tag(written)))]

_HOST = ".snowflakecomputing.com"
# The part before the first dot is a whole account if a region, or the like, follows it.
_LOCATED = re.compile(r"[a-z]{2,3}\d{5}\..*|.*-.*\..*|.*\..*[-.].*", re.I)


def _account(written: str) -> str:
    """As in the account's address, which people also paste whole."""
    name = written.lower().removeprefix("https://").removesuffix("/").removesuffix(_HOST)
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise ValueError("this is not an account identifier. Write it as myorg-myaccount")
    public = name.removesuffix(".privatelink")
    return name if _LOCATED.fullmatch(public) else name.replace(".", "-", public.count("."))


class OAuth(Settings):
    client_id: Variable
    client_secret: Secret
    refresh_token: Secret | None = Field(None, description="Without it: client credentials.")
    token_url: HttpUrl | None = Field(None, description="Defaults to Snowflake's own.")
    scope: Text | None = None

    @model_validator(mode="after")
    def _has_a_grant(self) -> Self:
        if not (self.refresh_token or self.token_url):
            raise ValueError("give `refresh_token`, or the `token_url` of your own OAuth provider")
        return self


class SnowflakeConnection(HttpConnection):
    account: Annotated[Variable, AfterValidator(_account)] = Field(
        description="Such as myorg-myaccount."
    )
    url: HttpUrl | None = Field(None, description="Defaults to the account's address.")
    warehouse: Variable = Field(description="For reads, and for many statements in one request.")
    role: Variable | None = None
    user: Variable | None = None
    private_key: Secret | None = Field(None, description="In PEM. It needs `user`.")
    passphrase: Secret | None = None
    token: Secret | None = Field(None, description="A programmatic access token.")
    oauth: OAuth | None = None
    workload_identity: bool = Field(False, description="Sign in as the Google service account.")
    statement_timeout: Duration = Field(900, ge=1, description="For one request's statements.")

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        if sum(map(bool, (self.private_key, self.token, self.oauth, self.workload_identity))) != 1:
            raise ValueError("give one of private_key, token, oauth and workload_identity")
        if self.private_key and not self.user:
            raise ValueError("private_key needs `user`. Add it")
        return self

    def get_credential_urls(self) -> dict[KeyPath, str | None]:
        token_url = self.oauth.token_url if self.oauth else None
        return super().get_credential_urls() | {("oauth", "token_url"): token_url}

    @property
    def address(self) -> str:
        return self.url or f"https://{self.account.replace('_', '-')}{_HOST}"

    @property
    def account_name(self) -> str:
        """As a JWT has it: without a region."""
        return self.account.partition("-" if ".global" in self.account else ".")[0].upper()


class TagMapping(ValueMapping):
    tag: TagName | None = Field(None, description="As database.schema.tag.")
    destination: Literal["comment"] | None = Field(None, alias="property")

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if bool(self.tag) == bool(self.destination):
            raise ValueError("give either `tag`, or `property: comment`")
        return self

    @property
    def field(self) -> str:
        return f"{TAG}:{self.tag}" if self.tag else COMMENT


class SnowflakeTargetSettings(TargetSettings):
    mappings: list[TagMapping] = Field(min_length=1)
    protected_tags: Annotated[list[TagName], OneOrMore] | None = Field(
        None, description="Their values change only with approval. Replaces the policy lookup."
    )

    def get_written_tags(self) -> set[Name]:
        return {parse_tag(mapping.tag) for mapping in self.mappings if mapping.tag}

    def details(self) -> frozenset[tuple[str, str]]:
        return frozenset([("platform", "snowflake")]).union(*(m.details() for m in self.mappings))
