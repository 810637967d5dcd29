"""Retiring, returning, deleting, and the guard."""

import pytest

from catalog_sync.engine.context import Mode
from catalog_sync.systems.collibra import client
from tests.estates import MISSING, dataset, generated, job, scenario, table
from tests.world import codes

CUSTOMERS = "gcp>p>sales>customers"
ID, EMAIL = f"{CUSTOMERS}>id(column)", f"{CUSTOMERS}>email(column)"


def drop_customers(world):
    with world.tables() as tables:
        return tables.pop("customers")


def keep_tables(world, count):
    with world.project() as project:
        project["datasets"]["big"]["generate"]["tables"] = count


@pytest.mark.parametrize("missing_entry_status", ["NOT_FOUND", "PERMISSION_DENIED"])
def test_a_dropped_table_is_retired_and_deleted_a_week_later(start, missing_entry_status):
    world = start(scenario())
    world.switch("google", missing_entry_status=missing_entry_status)
    world.sync()
    drop_customers(world)

    assert world.sync().retired == 3
    assert world.steward.with_status(MISSING) == {CUSTOMERS, ID, EMAIL}
    world.wait(days=6)
    world.assert_settled()
    world.wait(days=1)
    assert world.sync().deleted == 3
    assert len(world.steward.assets()) == 5
    world.assert_settled()


def test_a_table_returns_with_its_id_and_earlier_status(start):
    world = start(scenario())
    world.sync()
    world.steward.set_status(CUSTOMERS, "Accepted")
    before = world.steward.assets()
    customers = drop_customers(world)
    world.sync()
    with world.tables() as tables:
        tables["customers"] = customers

    assert world.sync().restored == 3

    after = world.steward.assets()
    assert after == before
    assert after[CUSTOMERS].id == before[CUSTOMERS].id
    world.wait(days=8)
    world.assert_settled()


@pytest.mark.parametrize(("delete_after", "left"), [("0s", 0), ("never", 3)])
def test_delete_after(start, delete_after, left):
    world = start(scenario(jobs={"catalog": job(removals={"delete_after": delete_after})}))
    world.sync()
    customers = drop_customers(world)

    assert world.sync().removed == 3
    world.wait(days=400)
    world.assert_settled()
    assert len(world.steward.with_status(MISSING)) == left

    with world.tables() as tables:
        tables["customers"] = customers
    world.sync()
    assert len(world.steward.assets()) == 8


def test_a_small_dataset_dropped_from_a_large_project_goes_children_first(start):
    world = start(scenario(big=generated(50), small=dataset(a=table("x"), b=table("y"))))
    world.sync()
    with world.project() as project:
        del project["datasets"]["small"]

    with world.opened("catalog", Mode.APPLY) as run:
        journal = run.journal
    result = world.sync()

    order = [line.key for line in journal.read(result.run)]
    assert order == [
        "p>small>a>x(column)",
        "p>small>b>y(column)",
        "p>small>a",
        "p>small>b",
        "p>small",
    ]
    assert world.steward.with_status(MISSING) == {f"gcp>{key}" for key in order}
    world.wait(days=7)
    assert world.sync().deleted == 5


def relate(steward, asset):
    term = {
        "name": "Contact",
        "typeId": "00000000-0000-0000-0000-000000011001",
        "domainId": steward.assets()[EMAIL].domain,
    }
    body = {"sourceId": steward.call("POST", "/assets", term)["id"], "targetId": asset}
    steward.call("POST", "/relations", {**body, "typeId": "00000000-0000-0000-0000-000000007038"})


def assign(steward, asset):
    owner = {
        "roleId": "00000000-0000-0000-0000-000000005040",
        "ownerId": steward.call("GET", "/users/current")["id"],
    }
    steward.call(
        "POST", "/responsibilities", {**owner, "resourceId": asset, "resourceType": "Asset"}
    )


def attach(steward, asset):
    form = {"fileName": "a.txt", "resourceId": asset, "resourceType": "Asset"}
    steward.call("POST", "/attachments", data=form, files={"file": ("a.txt", b"notes")})


WORK = {
    "attribute": lambda steward, _: steward.describe(EMAIL),
    "tag": lambda steward, _: steward.tag(EMAIL, *(f"tag{n}" for n in range(30))),
    "relation": relate,
    "responsibility": assign,
    "comment": lambda steward, asset: steward.call(
        "POST",
        "/comments",
        {"content": "Why?", "baseResourceId": asset, "baseResourceType": "Asset"},
    ),
    "attachment": attach,
    "rating": lambda steward, asset: steward.call(
        "POST", "/ratings", {"assetId": asset, "rating": 0.8}
    ),
    "classification": lambda steward, asset: steward.call(
        "POST",
        "/rest/catalog/1.0/dataClassification/classificationMatches",
        {"assetId": asset, "classificationName": "Email"},
    ),
}


@pytest.mark.parametrize("work", WORK)
def test_a_stewards_work_on_a_column_keeps_it_and_its_table(start, work):
    world = start(scenario())
    world.sync()
    drop_customers(world)
    world.sync()
    WORK[work](world.steward, world.steward.id(EMAIL))
    world.wait(days=30)

    result = world.sync()

    assert world.steward.with_status(MISSING) == {CUSTOMERS, EMAIL}
    assert set(codes(result.notices)) == {"kept"}
    assert any(work in notice.message for notice in result.notices)
    assert set(codes(world.assert_settled().notices)) == {"kept"}


@pytest.mark.parametrize("work", ["comment", "attachment", "rating", "classification"])
def test_among_many_deletions_a_stewards_work_is_found_in_few_calls(start, work):
    world = start(scenario(big=generated(2, 600)))
    world.sync()
    going, staying = "gcp>p>big>t1", "gcp>p>big>t0"
    for name in (f"{going}>c555(column)", f"{staying}>c1(column)"):
        WORK[work](world.steward, world.steward.id(name))
    keep_tables(world, 1)
    world.sync(approve=True)
    world.wait(days=8)

    result = world.sync(approve=True)

    assert result.deleted == 599
    assert world.reads("collibra") < 30
    assert world.steward.with_status(MISSING) == {going, f"{going}>c555(column)"}


@pytest.mark.parametrize(
    ("work", "path"), [("comment", "/comments"), ("classification", "classificationMatches")]
)
def test_stewards_who_are_busy_elsewhere_hold_up_no_deletion(start, monkeypatch, work, path):
    monkeypatch.setattr(client, "PAGE", 2)
    world = start(scenario(big=generated(2, 90)))
    world.sync()
    keep_tables(world, 1)
    world.sync(approve=True)
    world.wait(days=8)
    staying = [asset.id for name, asset in world.steward.assets().items() if ">t0>" in name]
    for _ in range(3):
        WORK[work](world.steward, staying.pop())

    def work_before_each_read(_, call):
        if call.startswith("GET") and path in call and staying:
            WORK[work](world.steward, staying.pop())

    world.sandbox.before_call(work_before_each_read)

    assert world.sync(approve=True).deleted == 91


@pytest.mark.parametrize(
    "call", ["/comments", "/attachments", "/ratings", "classification", "createdBy"]
)
def test_if_the_check_fails_nothing_is_deleted(start, call):
    world = start(scenario())
    world.sync()
    drop_customers(world)
    world.sync()
    world.wait(days=8)
    world.fault("collibra", call, status=500)

    assert codes(world.run().problems) == ["delete-check-failed"]
    assert len(world.steward.with_status(MISSING)) == 3


def test_a_retired_asset_whose_status_a_steward_changed_is_theirs_to_keep(start):
    world = start(scenario())
    world.sync()
    drop_customers(world)
    world.sync()
    world.steward.set_status(EMAIL, "Obsolete")
    world.wait(days=8)
    world.sync()

    assert world.steward.with_status("Obsolete") == {EMAIL}
    assert world.steward.with_status(MISSING) == {CUSTOMERS}


def test_an_emptied_area_is_held_while_other_work_goes_on(start):
    world = start(
        scenario(sales=dataset(orders=table("id")), other=dataset("us", t=table(), u=table()))
    )
    world.sync()
    with world.project() as project:
        sales = project["datasets"].pop("sales")
        project["datasets"]["other"]["tables"] = {"t": table("new")}

    result = world.run()

    assert (result.outcome, result.held, result.created, result.removed) == ("held", 3, 1, 1)
    assert "catalog-sync approve catalog" in result.problems[0].message
    with world.project() as project:
        project["datasets"]["sales"] = sales
    world.assert_settled()


@pytest.mark.parametrize(
    ("owned", "dropped", "held"), [(20, 10, False), (20, 11, True), (50, 15, False), (50, 16, True)]
)
def test_the_limits(start, owned, dropped, held):
    world = start(scenario(big=generated(owned, 2), jobs={"catalog": job(shard_size=80)}))
    world.sync()
    keep_tables(world, owned - dropped)

    result = world.run()

    assert (result.held, result.removed) == ((dropped * 3, 0) if held else (0, dropped * 3))


def test_small_removals_add_up_over_a_day(start):
    world = start(scenario(big=generated(50, 0)))
    world.sync()
    keep_tables(world, 40)
    world.sync()
    world.wait(days=1)
    keep_tables(world, 30)
    world.sync()
    keep_tables(world, 27)

    assert world.run().held == 3
    world.wait(days=3)
    assert world.run().held == 3


def test_approve_releases_the_held_list_once_after_reading_again(start):
    world = start(scenario(big=generated(60, 0)))
    world.sync()
    keep_tables(world, 40)
    assert world.run().held == 20
    with world.project() as project:
        project["datasets"]["big"] = {**generated(20, 0), "tables": {"t59": table()}}

    result = world.run(approve=True)

    assert (result.removed, result.held) == (19, 20)
    assert world.steward.with_status(MISSING) == {f"gcp>p>big>t{n}" for n in range(40, 59)}
    assert world.run().held == 20
    assert world.sync(approve=True).removed == 20
    world.wait(days=7)
    assert world.sync().deleted == 39


@pytest.mark.parametrize(("columns_left", "held"), [(3, False), (1, True)])
def test_a_table_counts_once_it_loses_most_of_its_columns(start, columns_left, held):
    world = start(scenario(big=generated(20, 4)))
    world.sync()
    with world.project() as project:
        project["datasets"]["big"] = generated(20, columns_left)

    result = world.run()

    assert (result.held, result.removed) == ((60, 0) if held else (0, 20))


def test_approval_does_not_cover_what_an_object_has_lost_since(start):
    world = start(scenario(big=generated(40, 4)))
    world.sync()
    with world.project() as project:
        project["datasets"]["big"] = generated(25, 3)
    assert world.run().held == 100
    keep_tables(world, 0)

    result = world.run(approve=True)

    assert (result.removed, result.held) == (75, 125)


def test_a_hold_outlasts_a_run_that_does_not_look_at_its_items(start):
    world = start(scenario(big=generated(30, 0)))
    world.sync()
    keep_tables(world, 22)
    world.sync()
    keep_tables(world, 18)
    assert world.run().held == 4
    world.wait(days=2)
    with world.job() as catalog:
        catalog["filters"] = {"exclude": ["p > big"]}
    world.sync()
    with world.job() as catalog:
        del catalog["filters"]

    assert world.run().held == 4


def test_a_hold_ends_with_its_items_return_though_another_scope_is_unreadable(start):
    world = start(
        scenario({"pubsub": {"location": "eu", "topics": {"t": {}}}}, big=generated(40, 0))
    )
    world.sync()
    keep_tables(world, 20)
    assert world.run().held == 20
    world.fault("dataplex", "@pubsub", status=500)
    keep_tables(world, 40)
    world.run()
    keep_tables(world, 39)

    assert world.run().removed == 1


@pytest.mark.parametrize("delete_after", ["0s", "7d"])
def test_the_plan_shows_every_deletion(start, delete_after):
    jobs = {"catalog": job(removals={"delete_after": delete_after})}
    world = start(scenario(big=generated(5), small=dataset(a=table("x")), jobs=jobs))
    world.sync()
    with world.project() as project:
        del project["datasets"]["small"]
    if delete_after == "7d":
        world.sync()
        world.wait(days=8)

    assert world.sync(mode=Mode.PLAN).deleted == world.sync().deleted == 3


def test_what_a_steward_made_on_an_adopted_asset_keeps_it(start):
    theirs = {
        "name": CUSTOMERS,
        "type": "Table",
        "domain": "Systems",
        "attributes": {"Technical Data Type": "x"},
    }
    world = start(scenario(assets=[theirs], jobs={"catalog": job(removals={"delete_after": "0s"})}))
    world.sync(adopt=True)
    drop_customers(world)
    world.sync()

    assert world.steward.with_status(MISSING) == {CUSTOMERS}
