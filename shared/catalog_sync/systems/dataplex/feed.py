"""Creates a job's metadata feed in one location, or brings it up to date."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from catalog_sync.errors import NotFoundError, TransientError
from catalog_sync.runtime.streams import pause
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.neighbours import Neighbours

# Until the service agent's grant on the topic has propagated, a feed's operation ends in INTERNAL.
# This many times `retry_wait` is three minutes by default.
_GRANT_TIMEOUT_IN_RETRY_WAITS = 360


def ensure_feed(
    google: Google, neighbours: Neighbours, name: str, projects: Sequence[str], topic: str
) -> bool:
    """Makes the feed `name` publish changes in `projects` to `topic`. Returns whether it wrote."""
    client = google.catalog
    # No filters: one on aspects would drop the messages about deleted tables.
    feed = {"scope": {"projects": [f"projects/{p}" for p in projects]}, "pubsub_topic": topic}

    def is_up_to_date(existing: Any) -> bool:
        # The scope may read back with project numbers in place of the ids that were sent.
        scope = {project.removeprefix("projects/") for project in existing.scope.projects}
        return existing.pubsub_topic == topic and (
            scope == set(projects) or scope == set(map(neighbours.project_number, projects))
        )

    def write_feed() -> bool:
        existing = None
        with suppress(NotFoundError):
            existing = google.call(client.get_metadata_feed, {"name": name})
        if existing and is_up_to_date(existing):
            return False
        method: Callable[..., Any]
        request: dict[str, Any]
        if existing:
            method = client.update_metadata_feed
            request = {"metadata_feed": {**feed, "name": name}, "update_mask": {"paths": [*feed]}}
        else:
            parent, _, feed_id = name.partition("/metadataFeeds/")
            method = client.create_metadata_feed
            request = {"parent": parent, "metadata_feed_id": feed_id, "metadata_feed": feed}
        google.finish(client, google.call(method, request))
        return True

    retry_wait = google.connection.retry_wait
    return Retrying(
        sleep=pause,
        retry=retry_if_exception_type(TransientError),
        wait=wait_exponential(retry_wait, max=20),
        stop=stop_after_delay(retry_wait * _GRANT_TIMEOUT_IN_RETRY_WAITS),
        reraise=True,
    )(write_feed)
