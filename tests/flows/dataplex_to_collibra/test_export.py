"""Reading many entries: from an export, and by listing in parts."""

from collections import Counter

import pytest
from msgspec.structs import replace

from catalog_sync.engine.context import Mode
from catalog_sync.engine.snapshots import Snapshots
from catalog_sync.systems.dataplex import backlog, export, group_listing
from tests.estates import (
    DATE,
    MISSING,
    NOTE,
    NUMBER,
    RICH,
    dataset,
    generated,
    job,
    scenario,
    table,
)
from tests.world import codes


@pytest.fixture
def exporting(start):
    """A world that exports above 3 entries, and counts calls by name in `calls`."""

    def begin(content=None, bucket_location="eu", **switches):
        content = content or scenario(sales=generated(6))
        content["google"]["projects"]["p"]["buckets"] = {"bulk": {"location": bucket_location}}
        world = counting(start(content))
        world.switch("google", **{"export_seconds": 0, **switches})
        with world.config() as config:
            config["connections"]["dataplex"] |= {"bucket": "gs://bulk", "export_above": 3}
        world.bucket = world.sandbox.storage.bucket("bulk")
        return world

    return begin


def counting(world, locations=("eu",)):
    world.calls = Counter()
    world.sandbox.before_call(lambda _, call: world.calls.update([call]))
    with world.job() as catalog:
        catalog["source"].setdefault("locations", list(locations))
    return world


def jobs_and_gets(world):
    return world.calls.pop("CreateMetadataJob", 0), world.calls.pop("GetEntry", 0)


def snapshot(world):
    with world.opened("catalog", Mode.CRAWL) as run:
        snapshots = Snapshots(run.ports.files, "catalog")
        return [replace(item, read_at=0) for item in snapshots.items(snapshots.latest())]


def varied_estate():
    own = {"own": {"note": 'é\u2028"\n', "size": 2.0, "deep": {"n": [1, 2.5], "yes": True}}}
    nested = {"name": "r", "type": "RECORD", "mode": "REPEATED", "fields": [{"name": "zip"}]}
    marked = [{"name": f"c{n}", "description": "A", "aspects": own} for n in range(110)]
    sales = dataset(
        orders=table(nested, marked[0], description="Orders", labels={"tier": "2"}, aspects=own),
        wide=table(*marked),
        empty=table(),
        view=table("id", type="MATERIALIZED_VIEW"),
        events_20261120=table("id"),
    )
    tables = {"location": "eu", "databases": {"db": {"tables": {"t": table("c")}}}}
    custom = {"crm": {"type": "server"}, "crm/leads": {"type": "sheet", **table("c")}}
    others = {
        "cloudsql": {"my": tables},
        "spanner": {"sp": tables},
        "vertexai": {"location": "eu", "models": {"7": {"display_name": "Churn"}}},
        "entry_groups": {"onprem": {"location": "eu", "entries": custom}},
    }
    properties = {
        "tables": {"update_time": DATE, "label.tier": NUMBER, "aspect.own.deep": RICH},
        "columns": {"aspect.own.note": NOTE, "aspect.own.size": NUMBER},
    }
    return scenario(
        projects={"p": {"datasets": {"sales": sales}}, "q": others},
        jobs={"catalog": job(projects=["p", "q"], properties=properties)},
    )


WHOLE = {"export_cuts_aspects": False, "export_has_links": False}
AWKWARD = {
    "export_file_entries": 2,
    "export_group_folder": "entrygroup",
    "names_use_number": False,
}


# Fetched are the custom entry without a schema, and in five calls the table whose aspects were cut.
@pytest.mark.parametrize(("switches", "gets"), [(WHOLE, 1), (AWKWARD, 5)])
def test_an_export_gives_the_same_snapshot_and_leaves_no_file(
    exporting, monkeypatch, switches, gets
):
    monkeypatch.setattr(export, "CHUNK_BYTES", 20_000)  # the wide table's line spans several
    world = exporting(varied_estate(), shards_grouped=True, **switches)

    assert world.sync(mode=Mode.CRAWL).notices == []
    exported = snapshot(world)

    assert jobs_and_gets(world) == (1, gets)
    assert world.bucket.objects() == {}
    world.lose(journal=True)
    with world.config() as config:
        del config["connections"]["dataplex"]["bucket"]
    world.sync(mode=Mode.CRAWL)
    assert snapshot(world) == exported
    assert sum(not item.ref.container for item in exported) == 10


def test_it_is_chosen_only_when_many_entries_must_be_read(exporting):
    world = exporting()

    def night(days=1):
        world.wait(days=days)
        world.sync()
        return jobs_and_gets(world)

    assert night() == (1, 0)
    assert night() == (0, 0)
    with world.tables() as tables:
        tables["t0"] = table("new")
    assert night() == (0, 1)
    assert night(days=5) == (1, 0)
    with world.project() as project:
        project["datasets"]["sales"]["generate"]["columns"] = 2
    assert night() == (1, 0)
    with world.job() as catalog:
        catalog["target"]["properties"] = {"tables": {"system": NOTE}}
    assert night() == (1, 0)
    assert night() == (0, 0)


def test_what_the_filters_leave_out_is_neither_counted_nor_kept(exporting):
    world = exporting(scenario(sales=generated(4), secret=generated(9)))
    with world.job() as catalog:
        catalog["filters"] = {"exclude": ["p > secret"]}
    world.sync(mode=Mode.CRAWL)
    read = {item.ref.name[1] for item in snapshot(world) if item.record and not item.ref.container}
    assert (jobs_and_gets(world), read) == ((1, 0), {"sales"})

    world.lose(journal=True)
    with world.job() as catalog:
        catalog["filters"]["exclude"].append("p > sales > t0")
    world.sync(mode=Mode.CRAWL)
    assert jobs_and_gets(world) == (0, 3)


@pytest.mark.parametrize(
    ("switches", "fault", "gets"),
    [
        ({"export_state": "FAILED"}, None, 6),
        ({"export_loses_entries": 2}, None, 2),
        ({"export_loses_entries": 7, "export_state": "SUCCEEDED_WITH_ERRORS"}, None, 6),
        ({}, {"service": "dataplex", "match": "CreateMetadataJob", "status": 403}, 6),
        ({}, {"service": "storage", "status": 403}, 6),
        ({}, {"service": "storage", "match": "/download/", "kind": "cut_off"}, 6),
        ({}, {"service": "storage", "match": "/download/", "kind": "empty"}, 6),
    ],
)
def test_what_an_export_fails_to_give_is_fetched_and_not_removed(exporting, switches, fault, gets):
    world = exporting()
    world.sync()
    jobs_and_gets(world)
    world.wait(days=7)
    world.switch("google", **switches)
    if fault:
        world.fault(**fault)

    result = world.sync()

    assert (codes(result.notices), world.writes()) == (["export-failed"], 0)
    assert jobs_and_gets(world)[1] == gets
    assert world.bucket.objects() == {}


def test_a_bucket_elsewhere_starts_no_job(exporting):
    world = exporting(bucket_location="us")

    assert codes(world.sync(mode=Mode.CRAWL).notices) == ["export-elsewhere"]
    assert jobs_and_gets(world) == (0, 6)


def test_a_job_that_takes_too_long_is_cancelled(exporting):
    world = exporting(export_seconds=60)
    with world.config() as config:
        config["connections"]["dataplex"]["job_timeout"] = "0.05s"

    assert codes(world.sync(mode=Mode.CRAWL).notices) == ["export-failed"]
    assert (jobs_and_gets(world), world.calls["CancelMetadataJob"]) == ((1, 6), 1)


def test_a_job_that_cannot_be_followed_is_cancelled(exporting):
    world = exporting(export_seconds=60)
    world.fault("dataplex", "GetMetadataJob", status=403)

    assert codes(world.sync(mode=Mode.CRAWL).notices) == ["export-failed"]
    assert world.calls["CancelMetadataJob"] == 1

    world.fault("dataplex", "CancelMetadataJob", status=403)
    world.lose(journal=True)
    notices = world.sync(mode=Mode.CRAWL).notices
    assert set(codes(notices)) == {"export-failed", "export-not-deleted"}


@pytest.mark.parametrize("data", [b"{}", b"{ }", b"null"])
def test_an_exported_schema_without_data_is_no_schema(data):
    aspects = b'{"655216118709.global.schema": {"data": %s}}' % data
    line = b'{"entry": {"name": "n", "entryType": "t", "aspects": %s}}' % aspects

    assert export.parse_line(line, set()).columns() is None


def test_the_listing_alone_says_what_exists(exporting):
    world = exporting()

    def change_before_the_job(_, call):
        if call == "CreateMetadataJob":
            changed = {"location": "eu", "generate": {"tables": 5}, "tables": {"late": {}}}
            project = {**world.scenario["google"]["projects"]["p"], "datasets": {"sales": changed}}
            world.sandbox.google.replace({"projects": {"p": project}})

    world.sandbox.before_call(change_before_the_job)

    assert codes(world.sync(mode=Mode.CRAWL).notices) == ["vanished"]
    assert "late" not in {item.ref.name[-1] for item in snapshot(world)}


def test_records_beyond_what_a_worker_can_hold_are_fetched(exporting, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_BYTES", 1000)
    world = exporting()
    world.sync(mode=Mode.CRAWL)

    assert 0 < jobs_and_gets(world)[1] < 6
    assert all(item.record for item in snapshot(world))
    assert world.bucket.objects() == {}


def test_old_exports_are_removed_and_nothing_else(exporting):
    world = exporting()
    names = ["catalog-sync/exports/killed/1.jsonl", "catalog-sync/exports/busy/1.jsonl", "notes"]
    for name in names:
        stored = world.bucket.put({"name": name, "contentType": "text/plain"}, b"{}", {})
        if "busy" not in name:
            stored.resource["timeCreated"] = "2020-01-01T00:00:00.000Z"
    world.sync(mode=Mode.CRAWL)

    assert sorted(world.bucket.objects()) == names[1:]


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(group_listing, "PAGE", 5)
    monkeypatch.setattr(group_listing, "SMALLEST_PART", 10)


def three_datasets():
    each = {name: {"tables": 9, "columns": 0, "prefix": name} for name in "abc"}
    return scenario(**{name: {"location": "eu", "generate": its} for name, its in each.items()})


def test_parts_cost_an_unchanged_night_no_more_calls_and_leave_no_gap(start, small_pages):
    world = counting(start(three_datasets()))
    assert world.sync().created == 31
    world.calls.clear()

    assert world.sync().cache_hits == 27
    assert world.calls["ListEntries"] == 30 / 5 + 2  # for the group's own entry, and for Spanner

    with world.tables("b") as tables:
        tables |= {name: {} for name in ("0", "B", "b", "zz", "é")}
    assert world.sync().created == 5


@pytest.mark.parametrize("fault", [{"status": 400}, {"kind": "empty"}])
def test_a_filter_that_does_not_work_only_costs_time(start, small_pages, fault):
    world = counting(start(three_datasets()))
    world.fault("dataplex", "parent_entry=", **fault)
    world.fault("dataplex", "NOT entry_source", **fault)

    assert world.sync().created == 31
    assert world.assert_settled().cache_hits == 27


def test_a_part_that_fails_removes_nothing(start, small_pages):
    world = counting(start(three_datasets()))
    world.sync()
    world.fault("dataplex", "AND NOT", status=403)

    assert (world.run().outcome, world.steward.with_status(MISSING)) == ("partial", set())


def test_many_tiny_datasets_are_not_listed_one_by_one(start, small_pages):
    world = counting(start(scenario(**{f"d{n}": generated(1, 0) for n in range(10)})))
    world.sync(mode=Mode.CRAWL)

    assert world.calls["ListEntries"] == 20 / 5 + 3
