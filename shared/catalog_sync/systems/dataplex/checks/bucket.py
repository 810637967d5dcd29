"""Checks the bucket through which aspects are imported."""

from contextlib import suppress

from catalog_sync.errors import DeniedError, NotFoundError
from catalog_sync.model.checks import Answer, failed, passed, warning
from catalog_sync.systems.dataplex.client import Google

_IMPORT_PREFIX = "catalog-sync/imports/"


def check_import_bucket(google: Google) -> Answer:
    """Checks that the bucket exists, and that the account may read objects under the prefix."""
    bucket = google.bucket

    def list_blobs(**options: object) -> None:
        list(bucket.list_blobs(prefix=_IMPORT_PREFIX, max_results=1, **options))

    try:
        with suppress(DeniedError):  # the documented grant on a prefix does not permit listing
            google.store(list_blobs)
    except NotFoundError:
        return failed(f"There is no bucket {bucket.name}.", "Make it, or unset `bucket`.")
    try:
        with suppress(NotFoundError):  # only a caller with access is told that it is missing
            google.store(bucket.blob(f"{_IMPORT_PREFIX}check").reload)
    except DeniedError as error:
        return warning(str(error), f"Grant roles/storage.objectUser on {_IMPORT_PREFIX} in it.")
    return passed(f"{_IMPORT_PREFIX} in {bucket.name} can be read")
