"""The locations in which Dataplex is available."""

from typing import Annotated

from pydantic import AfterValidator

from catalog_sandbox.shapes import unknown

REGIONS = (
    *("africa-south1", "asia-east1", "asia-east2", "asia-northeast1", "asia-northeast2"),
    *("asia-northeast3", "asia-south1", "asia-south2", "asia-southeast1", "asia-southeast2"),
    *("australia-southeast1", "australia-southeast2", "europe-central2", "europe-north1"),
    *("europe-north2", "europe-southwest1", "europe-west1", "europe-west2", "europe-west3"),
    *("europe-west4", "europe-west6", "europe-west8", "europe-west9", "europe-west10"),
    *("europe-west12", "me-central1", "me-central2", "me-west1", "northamerica-northeast1"),
    *("northamerica-northeast2", "northamerica-south1", "southamerica-east1"),
    *("southamerica-west1", "us-central1", "us-east1", "us-east4", "us-east5", "us-south1"),
    *("us-west1", "us-west2", "us-west3", "us-west4"),
)
MULTI_REGIONS = ("eu", "us")
GLOBAL = "global"
LOCATIONS = frozenset((*REGIONS, *MULTI_REGIONS, GLOBAL))
# ListLocations names these too, although the catalog does not serve them.
UNSERVED_LOCATIONS = ("asia-southeast3", "eur3", "nam5", "nam7")


def _known(location: str) -> str:
    if location.lower() not in LOCATIONS:
        raise ValueError(unknown("location", location, LOCATIONS))
    return location.lower()


Location = Annotated[str, AfterValidator(_known)]
