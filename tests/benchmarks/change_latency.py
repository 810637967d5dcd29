"""Times changes from DataHub to Dataplex: python -m tests.benchmarks.change_latency [N] [A_SECOND].

They pass through the packaged `outbound` and `sync_entity`, and every call takes 50 ms, those to
Firestore and Pub/Sub too. Nine in ten tag a column. The tenth makes a term and applies it.
"""

import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import requests

from tests.deployment import Unpacked, until
from tests.estates import generated
from tests.governance import JOB, PII, Catalog, edited, entry, governed, tags, terms, urn
from tests.world import World

LATENCY_MS, GOAL_SECONDS, DATASETS = 50, 5, 5


class Change:
    def __init__(self, number):
        self.number = number
        self.table = f"d{number % DATASETS}.t{number // DATASETS}"
        self.kind = "new term" if number % 10 == 1 else "tag"
        self.made_at = None

    def make(self, world):
        said = edited(c0=tags(PII))
        if self.kind == "new term":
            term = f"urn:li:glossaryTerm:t{self.number}"
            info = {"name": f"Term {self.number}", "definition": "", "termSource": "INTERNAL"}
            upsert(world, term, {"glossaryTermInfo": info})
            said = terms(term)
        upsert(world, urn(f"p.{self.table}"), said)
        self.made_at = time.time()

    def landed_at(self, catalog):
        """By Dataplex's own clock, so that watching adds no load."""
        name = entry(self.table)
        if self.kind == "tag":
            found = catalog.aspects(name) and catalog.client.get_entry(name=name)
            return found.update_time.timestamp() if found else float("inf")
        links = catalog.look_up_links(name)
        return min((link.create_time.timestamp() for link in links), default=float("inf"))


def upsert(world, entity, aspects):
    datahub = world.sandbox.endpoints["datahub"]
    with requests.Session() as http:
        http.trust_env = False
        http.post(
            f"{datahub['url']}/openapi/v3/entity/{entity.split(':')[2]}?async=false",
            json=[{"urn": entity, **{name: {"value": value} for name, value in aspects.items()}}],
            headers=datahub["headers"],
        ).raise_for_status()


def trace(deployment, catalog, change):
    """The calls that one change waits for when nothing else is going on."""
    calls = []
    deployment.world.sandbox.before_call(lambda service, _: calls.append((time.time(), service)))
    change.make(deployment.world)
    time.sleep(3)
    deployment.settle()
    landed = change.landed_at(catalog)
    waited = Counter(service for at, service in calls if change.made_at < at < landed)
    published = next(at for at, service in calls if service == "pubsub")
    print(
        f"one {change.kind} alone: {landed - change.made_at:.1f} s, of which "
        f"{published - change.made_at:.1f} s until published; calls meanwhile: {dict(waited)}"
    )


def main(count=100, a_second=2):
    warm_ups, alone = [Change(0), Change(1)], [Change(10), Change(11)]  # a tag and a term each
    timed = [Change(number) for number in range(20, 20 + count)]
    datasets = {f"d{n}": generated(timed[-1].number // DATASETS + 1, 9) for n in range(DATASETS)}
    with (
        tempfile.TemporaryDirectory() as folder,
        World(governed(**datasets), Path(folder), cloud=True, latency_ms=LATENCY_MS) as world,
        Unpacked(world) as deployment,
        ThreadPoolExecutor(16) as pool,
    ):
        with world.config() as config:
            config["cloud"]["poll_time"] = "15s"
            del config["cloud"]["lease"]  # the sandbox's is so short that renewals would dominate
        world.sync(JOB)
        catalog, going = Catalog(world), [True]
        with patch.dict(os.environ, CATALOG_SYNC_CONFIG=str(world.config_path)):
            deployment.serve("outbound", "sync_entity", "work")

        def schedule():
            while going:
                deployment.schedule("outbound", JOB).raise_for_status()

        scheduler = pool.submit(schedule)
        try:
            for change in warm_ups:
                change.make(world)
                until(lambda change=change: change.landed_at(catalog) < float("inf"))
            deployment.settle()
            began = time.monotonic()
            for number, change in enumerate(timed):
                time.sleep(max(0, began + number / a_second - time.monotonic()))
                pool.submit(change.make, world)
            time.sleep(3)
            deployment.settle()
            report(timed, [c.landed_at(catalog) - c.made_at for c in timed], a_second)
            for change in alone:
                trace(deployment, catalog, change)
        finally:
            going.clear()
        scheduler.result()


def report(changes, seconds, a_second):
    print(f"{a_second:g} changes a second; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for kind in ("tag", "new term", ""):
        times = [s for change, s in zip(changes, seconds, strict=True) if kind in change.kind]
        print(
            f"{kind or 'all'}: {sum(s <= GOAL_SECONDS for s in times)} of {len(times)} within "
            f"{GOAL_SECONDS} s; median {statistics.median(times):.1f} s, longest {max(times):.1f} s"
        )


if __name__ == "__main__":
    main(*(read(given) for read, given in zip((int, float), sys.argv[1:], strict=False)))
