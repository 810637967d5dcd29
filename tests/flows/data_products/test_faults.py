"""Failed reads, lost answers, races and quotas."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.flows.data_products.cortex import (
    JOB,
    Cortex,
    CortexCommand,
    changes,
    scenario,
    tables_of,
    write_checkout,
)
from tests.governance import calls_to
from tests.world import codes

BOTH = {"orders": ["orders_0", "orders_1"], "customers": ["customers_0"]}
URL = "https://wiki.example.com/orders"


def describe(cortex, text):
    with cortex.manifest("orders") as manifest:
        manifest["description"] = text


def test_a_failed_table_listing_removes_nothing(either):
    cortex = either()
    cortex.sync()
    describe(cortex, "Still synced")

    for fault in ({"status": 403}, {"status": 404}, {"kind": "empty"}, {"kind": "cut_off"}):
        cortex.world.heal()
        cortex.world.fault("bigquery", "/tables", **fault)
        result = cortex.run(approve=True)
        assert (result.outcome, codes(result.problems)) == ("partial", ["list-failed"])

    assert (cortex.links(), cortex.products()["orders"].description) == (BOTH, "Still synced")


def test_a_401_on_a_later_page_is_tried_again(either):
    cortex = either(tables={f"a{n}": {} for n in range(1000)})
    cortex.world.fault("bigquery", "pageToken", status=401, times=1)
    cortex.world.fault("dataplex", "ListDataProducts", status=401, times=1)

    assert (cortex.sync().calls["bigquery"], cortex.links()) == (3, BOTH)


def test_a_product_that_cannot_be_read_stops_only_itself(either):
    cortex = either()
    cortex.sync()
    with cortex.world.tables() as tables:
        tables |= tables_of("customers", 2)
        del tables["orders_0"]
    cortex.world.fault("dataplex", "dataProducts/orders", status=403)

    result = cortex.run()

    assert (codes(result.problems), changes(result)) == (["target-unread"], (1, 0, 0))
    assert "dataProductsEditor" in result.problems[0].message
    cortex.world.heal()
    assert changes(cortex.sync()) == (0, 0, 1)


def test_only_the_products_own_location_must_be_reachable(command):
    cortex = command(switches={"unreachable_locations": ["us"]})
    cortex.sync()
    cortex.world.switch("google", unreachable_locations=["eu"])

    assert (codes(cortex.run().problems), cortex.writes) == (["target-unread"], 0)


def test_lost_answers_make_nothing_twice(either):
    cortex = either(switches={"equal_asset_status": "OK"})
    with cortex.manifest("orders") as manifest:
        manifest["documentation"] = URL
    for call in ("CreateDataProduct", "CreateDataAsset", "UpdateEntry", "GetOperation"):
        cortex.world.fault("dataplex", call, kind="lost_answer", times=2)
    assert changes(cortex.sync()) == (5, 0, 0)
    assert (cortex.links(), cortex.urls("orders")) == (BOTH, [URL])

    describe(cortex, "New")
    with cortex.world.tables() as tables:
        del tables["orders_0"]
    for call in ("UpdateDataProduct", "DeleteDataAsset"):
        cortex.world.fault("dataplex", call, kind="lost_answer", times=1)
    assert changes(cortex.sync()) == (0, 1, 1)
    cortex.assert_settled()


def test_a_new_products_entry_may_be_late(job):
    cortex = job()
    with cortex.manifest("orders") as manifest:
        manifest["documentation"] = URL
    cortex.world.fault("dataplex", "GetEntry", status=403, times=2)

    assert (changes(cortex.sync()), cortex.urls("orders")) == ((5, 0, 0), [URL])


def test_a_stale_etag_is_read_again_and_the_other_edit_stays(either):
    cortex = either()
    cortex.sync()
    with cortex.manifest("orders") as manifest:
        manifest["labels"] = {"tier": "gold"}
    updates = calls_to(cortex.world, "UpdateDataProduct")
    stalled, resume = cortex.world.stall_at("UpdateDataProduct")

    with ThreadPoolExecutor() as pool:
        run = pool.submit(cortex.sync)
        assert stalled.wait(20)
        cortex.edit_by_hand("orders", labels={**cortex.products()["orders"].labels, "team": "desk"})
        resume.set()
        run.result()

    assert (len(updates), cortex.labels("orders")) == (3, {"tier": "gold", "team": "desk"})


def test_an_operation_that_fails_late_is_not_counted_as_written(either):
    cortex = either(switches={"asset_errors_come_late": True, "assets_per_product": 1})

    result = cortex.run()

    assert (result.outcome, result.created, len(cortex.links()["orders"])) == ("partial", 4, 1)
    assert "at most 1 data assets" in result.problems[0].message
    cortex.world.switch("google", assets_per_product=50)
    assert changes(cortex.sync()) == (1, 0, 0)


def test_a_refused_product_or_link_stops_only_itself(job):
    cortex = job()
    cortex.world.fault("dataplex", "All orders", status=400)
    cortex.world.fault("dataplex", "tables/customers_0", status=403)

    messages = " ".join(problem.message for problem in cortex.run().problems)

    assert cortex.links() == {"customers": []}
    assert "INVALID_ARGUMENT" in messages
    assert "setIamPolicy" in messages


@pytest.mark.parametrize("has_lease", [True, False])
def test_a_run_that_overruns_does_not_undo_a_later_one(job, has_lease):
    cortex = job()
    cortex.sync()
    describe(cortex, "Older")
    stalled, resume = cortex.world.stall_at("GetDataProduct")

    with ThreadPoolExecutor() as pool:
        old = pool.submit(cortex.run)
        assert stalled.wait(20)
        describe(cortex, "Newer")
        if has_lease:
            cortex.world.wait(seconds=3600)
        else:  # as between two commands, which share no state
            with cortex.world.config() as config:
                config["state"] = {"folder": "elsewhere"}
        cortex.sync()
        updates = calls_to(cortex.world, "UpdateDataProduct")
        resume.set()

        assert codes(old.result().problems) == ["lease-lost" if has_lease else "write-refused"]
    assert (updates, cortex.products()["orders"].description) == ([], "Newer")


def test_the_command_goes_on_where_a_run_that_was_out_of_quota_stopped(command):
    cortex = command({"orders": 6})
    with cortex.world.config() as config:
        config["connections"]["dataplex"]["retry_wait"] = "0s"
    cortex.world.fault("dataplex", "CreateDataAsset", status=429, after=4)
    assert cortex.run().outcome == "partial"
    cortex.world.heal()

    assert changes(cortex.sync()) == (2, 0, 0)


def test_a_first_load_says_how_long_it_takes_and_keeps_to_the_quota(either):
    cortex = either({"orders": 16}, quotas=True, switches={"quota_seconds": 0.1})
    with cortex.world.config() as config:  # with a margin for calls that a busy machine delays
        config["connections"]["dataplex"]["quotas"]["window"] = "0.5s"
    creates = calls_to(cortex.world, "CreateDataAsset")

    result = cortex.sync()

    assert (result.created, len(creates), result.paced_seconds) == (17, 16, 1)
    if isinstance(cortex, CortexCommand):
        assert "At the quota, these 16 changes take about 1 s." in cortex.log


def test_a_plan_gives_the_time_at_googles_quota(command):
    cortex = command({"orders": 46, "customers": 45}, quotas=True)

    assert cortex.sync(dry_run=True).paced_seconds == 6 * 60


def test_deployed_it_resumes_across_tasks_and_removes_in_the_last(deploy):
    estate = scenario(tables_of("orders", 6), {"quota_seconds": 0.1, "quota_scale": 0.15})
    deployment = deploy(estate, quotas=True)
    world = deployment.world
    write_checkout(world.folder, ["orders"])
    with world.config() as config:
        config["cloud"]["task_time"] = "0s"
        config["connections"]["dataplex"]["quotas"]["asset_writes"] = 2
    deployment.serve("crawl", "work")
    creates = calls_to(world, "CreateDataAsset")

    result = deployment.run(JOB)
    assert (result.outcome, result.created, len(creates)) == ("ok", 7, 6)
    assert world.control("GET", "/usage")["tasks"]["created"] >= 6  # of which three write links

    with world.tables() as tables:
        del tables["orders_0"]
    assert changes(deployment.run(JOB)) == (0, 0, 1)
    assert len(Cortex(world).links()["orders"]) == 5
