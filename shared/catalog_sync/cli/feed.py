"""The `feed` command."""

import json
from pathlib import Path

from catalog_sync.assemble import cloud_of, load_config, new_order, open_run
from catalog_sync.cli.terminal import out
from catalog_sync.engine.context import Mode
from catalog_sync.errors import ConfigError
from catalog_sync.systems.dataplex.catalog import CatalogSource


def subscribe(path: Path, name: str, *, as_json: bool) -> None:
    """Creates or updates the job's metadata feed in each location that has data."""
    job = load_config(path).job(name)
    cloud = cloud_of(job.config)
    platform = cloud.platform
    feeds: dict[str, bool] = {}
    with open_run(job, cloud.ports, new_order(job, cloud.ports, Mode.CRAWL)) as run:
        if not isinstance(run.source, CatalogSource):
            raise ConfigError(f"{job.place('source')}: only a dataplex-catalog source has a feed.")
        for location in run.source.find_feed_locations(run.state.areas):
            parent = f"projects/{platform.settings.project}/locations/{location}"
            feed = f"{parent}/metadataFeeds/{platform.for_job(name)}"
            feeds[feed] = run.source.ensure_feed(feed, platform.topic)
            if not as_json:
                state = "is written. It may take 10 minutes to start"
                out.print(f"{feed} {state if feeds[feed] else 'is up to date'}.", soft_wrap=True)
    if as_json:
        answer = {"job": name, "feeds": [*feeds], "topic": platform.topic}
        print(json.dumps({**answer, "written": any(feeds.values())}))
    elif not feeds:
        out.print(
            "The job's projects have no catalog entries yet, so no feed was created. Run this "
            "command again once they have data, or list their locations in `source.locations`.",
            soft_wrap=True,
        )
