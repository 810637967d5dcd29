"""Finds the locations in which a project has catalog entries. No call lists them."""

import logging
from collections.abc import Container

from catalog_sync.errors import (
    DeniedError,
    NotFoundError,
    RefusedError,
    ServiceError,
    TransientError,
)
from catalog_sync.model.adapters import Listing
from catalog_sync.model.names import Name
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.group_listing import GroupListing
from catalog_sync.systems.dataplex.layout import SPANNER, EntryName, is_group_entry, is_synced
from catalog_sync.systems.dataplex.neighbours import Neighbours

log = logging.getLogger(__name__)

_NOT_ALWAYS_LISTED = ("global", "us", "eu")
# ListLocations is known to name these although the catalog does not serve them.
_KNOWN_UNSERVED = ("asia-southeast3", "eur3", "nam5", "nam7")


def every_location(google: Google, project: str) -> set[str]:
    request = {"name": f"projects/{project}", "page_size": 1000}
    pages = google.pages(google.catalog.list_locations, request)
    regions = {location.location_id for page in pages for location in page.locations}
    if not regions:
        raise ServiceError(f"dataplex list_locations projects/{project} gave an empty reply.")
    return regions.union(_NOT_ALWAYS_LISTED)


def is_location_unserved(
    error: ServiceError, location: str, locations_with_data: Container[str]
) -> bool:
    """Whether `error` means only that the catalog is not available in `location`.

    ListLocations also names locations that the catalog does not serve, and an organization policy
    can block a region. Calls there answer INVALID_ARGUMENT, NOT_FOUND or PERMISSION_DENIED. The
    same status from `global`, or from a location in which data was ever seen, is a failed read.
    """
    return (
        isinstance(error, DeniedError | NotFoundError | RefusedError)
        and location != "global"
        and location not in locations_with_data
    )


def list_synced_groups(google: Google, area: Name) -> set[str]:
    """The ids of the entry groups that hold inventory in `area`, a project and a location."""
    groups = set[str]()
    request = {"parent": "projects/{}/locations/{}".format(*area), "page_size": 1000}
    for page in google.pages(google.catalog.list_entry_groups, request, "entry_group_reads"):
        groups.update(group.name.rpartition("/")[2] for group in page.entry_groups)
        if area[1] in page.unreachable_locations:
            raise TransientError(f"Dataplex could not reach {area[1]}.")
    return set(filter(is_synced, groups))


def has_entries(google: Google, area: Name) -> bool:
    """Whether the catalog has inventory in `area`, where no run has seen data so far."""
    try:
        groups = list_synced_groups(google, area)
    except ServiceError as error:
        if is_location_unserved(error, area[1], ()):
            return False
        raise

    def has_group_entries(group: str) -> bool:
        try:
            return GroupListing(google, (*area, group), {}, lambda _: None).has_entries()
        except DeniedError, NotFoundError:
            if group in groups:
                raise
            return False

    return any(map(has_group_entries, sorted(groups | {SPANNER})))  # which may not be listed


def report_unserved_location(
    listing: Listing, google: Google, neighbours: Neighbours, area: Name, error: ServiceError
) -> None:
    """Gives a notice for a skipped location, unless it is expected and has no BigQuery data."""
    project, location = area
    try:
        datasets = neighbours.visible_datasets(project) or {}
    except ServiceError:
        datasets = {}
    if location in datasets.values():
        # After lost state, the target may have assets from here. They must not count as gone.
        listing.coverage.failed.append(area)
        message = f"BigQuery has datasets here that the catalog does not show: {error}"
        google.tally.notice("location-closed", message, "/".join(area))
    elif location not in _KNOWN_UNSERVED:
        google.tally.notice("location-closed", f"Skipped: {error}", "/".join(area))


def likely_locations(
    google: Google, neighbours: Neighbours, project: str, known: set[str]
) -> set[str] | None:
    """The known locations and any new ones, in two calls; None if every location must be tried.

    Search may omit matches. That delays a new region until the weekly sweep, and removes nothing.
    """
    try:
        locations = known | {*neighbours.dataset_locations(project).values()}
        request = {
            "name": f"projects/{project}/locations/global",
            "scope": f"projects/{project}",
            "query": " ".join(
                [f"projectid:{project}", *(f"-location={x}" for x in sorted(locations))]
            ),
            "page_size": 500,
        }
        results = google.call(google.catalog.search_entries, request, "searches").results
        entries = (result.dataplex_entry for result in results)
        return locations | {
            EntryName.parse(entry.name).location
            for entry in entries
            if not is_group_entry(entry.entry_type)
        }
    except (ServiceError, ValueError) as error:
        log.debug("trying every location of %s: %s", project, error)
        return None
