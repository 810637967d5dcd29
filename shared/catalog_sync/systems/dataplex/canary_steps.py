"""The steps that the canaries of the `dataplex` and `data-products` targets share."""

import time
from collections.abc import Callable, Generator

from catalog_sync.config.load import Job
from catalog_sync.errors import ConfigError, DeniedError, NotFoundError, ServiceError
from catalog_sync.model.canary import Observation, confirmed, refuted
from catalog_sync.model.names import Name
from catalog_sync.systems.dataplex.overviews import Overviews

# It exceeds the description limit, and contains markup and characters of several bytes.
LONG_TEXT = "A scratch text of catalog-sync: <b>Größe</b> & 数量.\n" * 30 + "End."
NEEDS_TABLE = "This needs `--canary-table PROJECT.DATASET.TABLE`."


def get_scratch_id(job: Job) -> str:
    """The id is constant, so that a canary finds what an interrupted one left."""
    return f"catalog-sync-canary-{job.config.instance}"


def parse_table(table: str | None) -> Name:
    """Returns the project, dataset and table of `--canary-table`, or () without that option."""
    parts = tuple(table.rsplit(".", 2)) if table else ()
    # A project id has no upper case, which tells most Snowflake names from BigQuery's.
    if table and (len(parts) != 3 or not all(parts) or parts[0] != parts[0].lower()):
        raise ConfigError(f"--canary-table {table}: write it as PROJECT.DATASET.TABLE.")
    return parts


def skip_lease_check() -> None:
    """A canary takes no lease, since no job writes to its scratch objects."""


def compare_values(
    name: str, actual: object, expected: object, assumption: str, consequence: str
) -> Observation:
    if actual == expected:
        return confirmed(name, assumption)
    return refuted(name, f"Expected {expected!r:.200}, but read {actual!r:.200}. {consequence}")


def observe_entry_lag(
    overviews: Overviews, resource_name: str
) -> Generator[Observation, None, bool]:
    """Waits for the entry of a resource that was just created, and returns whether it appeared."""
    start_time = time.monotonic()
    try:
        overviews.read_data(resource_name, may_be_pending=True)
    except (NotFoundError, DeniedError) as error:
        yield refuted("Entry lag", f"A first run would lack links and overviews. {error}")
        return False
    seconds = time.monotonic() - start_time
    yield confirmed("Entry lag", f"The new catalog entry appeared after {seconds:.0f} seconds.")
    return True


def observe_step(
    name: str, step: Callable[[], Observation], consequence: str
) -> Generator[Observation, None, bool]:
    """Yields the observation of `step`, or its error as a refutation. Returns whether it ran."""
    try:
        observation = step()
    except ServiceError as error:
        yield refuted(name, f"{consequence} {error}")
        return False
    yield observation
    return True
