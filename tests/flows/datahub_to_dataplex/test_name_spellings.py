"""A URN finds its entry although it does not spell the table's name exactly."""

import pytest

from tests.estates import dataset, table
from tests.governance import (
    GOLD,
    JOB,
    ORDERS,
    PII,
    REVENUE,
    Catalog,
    calls_to,
    entities,
    governed,
    tags,
    terms,
    urn,
)
from tests.world import codes

TAGGED = {"tags": {"PII": "true"}}
SHARDS = "@BigQueryDateShardedTable"


def create_dataset(*table_names):
    return dataset(**{name: table("id") for name in table_names})


def test_lower_cased_names_cost_one_listing_and_none_in_later_runs(start):
    names = [f"OrderLines{index}" for index in range(5)]
    annotated = {urn(f"p.shop.{name.lower()}"): tags(PII) | terms(REVENUE) for name in names}
    world = start(governed(annotated, Shop=create_dataset(*names)))
    listings = calls_to(world, "/tables")

    assert world.sync(JOB).notices == []
    world.assert_settled(JOB)

    catalog = Catalog(world)
    assert [catalog.aspects(f"Shop.{name}") for name in names] == [TAGGED] * 5
    assert (catalog.links("Shop.OrderLines0"), len(listings)) == (["net-revenue"], 1)


@pytest.mark.slow
def test_a_lower_cased_dataset_finds_its_entry(start):
    identifiers = {"platform": "bigquery", "project_id": "p", "dataset_id": "shop"}
    container = {"containerProperties": {"name": "shop", "customProperties": identifiers}}
    world = start(governed({"urn:li:container:a": container | tags(PII)}, Shop=create_dataset()))

    world.sync(JOB)

    assert Catalog(world).aspects("Shop") == TAGGED


def test_an_exact_name_wins_and_several_matches_are_reported(start):
    annotated = {urn("p.d.lines"): tags(PII), urn("p.d.items"): tags(PII)}
    world = start(governed(annotated, d=create_dataset("lines", "Lines", "Items", "ITEMS")))

    (problem,) = world.run(JOB).problems

    assert "'p.d.items' could be any of 'd.ITEMS, d.Items'" in problem.message
    found = [Catalog(world).aspects(f"d.{name}") for name in ("lines", "Lines", "Items", "ITEMS")]
    assert found == [TAGGED, {}, {}, {}]


def test_every_spelling_of_date_shards_finds_their_entry(start):
    prefixes_by_spelling = {
        "a": "a_",
        "b": "b",
        "c_yyyymmdd": "c_",
        "d_yyyymmdd": "d",
        "e_*": "e_",
        "f*": "f",
        "g_20260102": "g_",
        "h_20250505": "h_",  # an expired shard
        "clicks": "Clicks_",
    }
    prefixes = prefixes_by_spelling.values()
    shards = [f"{prefix}2026010{day}" for prefix in prefixes for day in (1, 2)]
    annotated = {urn(f"p.logs.{spelling}"): tags(PII) for spelling in prefixes_by_spelling}
    world = start(governed(annotated, logs=create_dataset(*shards)))
    world.switch("google", shards_grouped=True)

    assert world.sync(JOB).notices == []

    found = [Catalog(world).aspects(f"logs.{prefix}{SHARDS}") for prefix in prefixes]
    assert found == [TAGGED] * len(prefixes)
    world.assert_settled(JOB)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shards_grouped", "shards", "cause"),
    [
        (True, ["events_20260101", "events20260101"], "any of 'd.events*, d.events_*'"),
        (False, ["events_20260101", "events_20260102"], "a separate entry for each"),
    ],
)
def test_shards_without_one_entry_are_reported(start, shards_grouped, shards, cause):
    annotated = {urn("p.d.events"): tags(PII), ORDERS: tags(PII)}
    world = start(governed(annotated, d=create_dataset(*shards)))
    world.switch("google", shards_grouped=shards_grouped)

    result = world.run(JOB)

    assert (cause in result.problems[0].message, result.updated) == (True, 1)


@pytest.mark.slow
@pytest.mark.parametrize("table_name", ["Lines", "lines"])
def test_a_second_spelling_in_a_later_event_does_not_overwrite_the_first(start, table_name):
    world = start(governed({urn("p.d.lines"): tags(PII)}, d=create_dataset(table_name)))
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[urn("p.d.LINES")] = tags(GOLD)

    result = world.run(JOB, event=True)

    assert "stands for the same entry" in result.problems[0].message
    assert Catalog(world).aspects(f"d.{table_name}") == TAGGED
    assert world.run(JOB).problems[0].samples == ["bigquery>p>d>LINES"]

    with entities(world) as datahub:
        del datahub[urn("p.d.LINES")]
    world.sync(JOB, event=True)

    assert Catalog(world).aspects(f"d.{table_name}") == TAGGED
    world.assert_settled(JOB)


@pytest.mark.slow
def test_the_exact_name_takes_the_entry_over_and_keeps_it(start):
    world = start(governed({urn("p.d.LINES"): tags(PII, GOLD)}, d=create_dataset("lines")))
    world.sync(JOB)

    with entities(world) as datahub:
        datahub[urn("p.d.lines")] = tags(PII)
    world.sync(JOB, event=True)
    assert Catalog(world).aspects("d.lines") == TAGGED

    with entities(world) as datahub:
        del datahub[urn("p.d.LINES")]
    world.sync(JOB, event=True)

    assert Catalog(world).aspects("d.lines") == TAGGED
    world.assert_settled(JOB)


@pytest.mark.slow
def test_a_failed_table_listing_is_a_problem_and_no_missing_table(start):
    annotated = {urn("p.d.lines"): tags(PII), ORDERS: tags(PII)}
    world = start(governed(annotated, d=create_dataset("Lines")))
    world.fault("bigquery", "/tables", status=403)

    result = world.run(JOB)

    assert (codes(result.problems), result.notices) == (["target-unread"], [])


@pytest.mark.slow
def test_search_finds_a_lower_cased_name_on_another_platform(start):
    project = {"pubsub": {"topics": {"OrderEvents": {}}}}
    world = start(governed({urn("p.orderevents", "pubsub"): tags(PII)}, project=project))

    world.sync(JOB)

    group = "projects/p/locations/global/entryGroups/@pubsub"
    name = f"{group}/entries/pubsub.googleapis.com/projects/p/topics/OrderEvents"
    assert Catalog(world).aspects(name) == TAGGED


@pytest.mark.slow
def test_a_run_that_finds_none_of_its_tables_is_not_ok(start):
    world = start(governed({urn("p.sales.missing"): tags(PII)}))

    (problem,) = world.run(JOB).problems

    assert (problem.code, "entryOwner" in problem.message) == ("nothing-in-target", True)
