"""DataHub's names for things, and where each stands in a job."""

import re
from collections.abc import Iterable

from catalog_sync.model.items import Ref
from catalog_sync.model.names import Name
from catalog_sync.model.tables.urns import DatasetUrn, decode_urn_part, encode_urn_part

TAG, TERM, NODE, PROPERTY = "tag", "glossaryTerm", "glossaryNode", "structuredProperty"
DATASET, CONTAINER, FIELD = "dataset", "container", "schemaField"
IMPORTED = "dataplex."  # begins the id of what DataHub's Dataplex source has imported
ASSETS_OF = "assets-of:"  # before a URN, an address for every asset that uses it
ALL_ENTITIES = ASSETS_OF + "*"  # the address of everything that the job syncs

# In the default order of preference. DataHub adds more over time, which come after these.
ENVIRONMENTS = (
    *("PROD", "PRD", "CORP", "PRE", "STG", "CERT", "UAT", "SIT", "QA", "RVW", "EI"),
    *("TEST", "TST", "NON_PROD", "DEV", "SANDBOX", "SBX"),
)
_FIELD = re.compile(r"urn:li:schemaField:\((urn:li:dataset:\(.+?,\w+\)),(.+)\)", re.S)
_V2_TOKEN = re.compile(r"\[[^\]]*\]\.?")


def asset_ref(platform: str, path: Name) -> Ref:
    """Leaves out the environment and the platform instance, since a job selects one of each."""
    name = (platform, *path)
    return Ref(name, path, name[: max(2, len(name) - 1)], name[:2])


def lower_name(urn: str) -> str:
    """Returns a dataset's URN as a source with `convert_urns_to_lowercase` writes it."""
    dataset = DatasetUrn.parse(urn)
    return str(dataset._replace(name=dataset.name.lower())) if dataset else urn


def get_platform_urns(platforms: Iterable[str]) -> list[str]:
    return [urn_of("dataPlatform", platform) for platform in platforms]


def kind_of(urn: str) -> str:
    return urn.split(":", 3)[2] if urn.startswith("urn:li:") and urn.count(":") > 2 else ""


def id_of(urn: str) -> str:
    return urn.split(":", 3)[-1]


def urn_of(kind: str, its_id: str) -> str:
    return f"urn:li:{kind}:{its_id}"


def field_urn(dataset: str, path: str) -> str:
    return f"urn:li:schemaField:({dataset},{encode_urn_part(path)})"


def parse_field(urn: str) -> tuple[str, str] | None:
    """The dataset's URN, and the path."""
    return (match[1], decode_urn_part(match[2])) if (match := _FIELD.fullmatch(urn)) else None


def dotted(path: str) -> str:
    return _V2_TOKEN.sub("", path).strip(".") if path.startswith("[version=") else path
