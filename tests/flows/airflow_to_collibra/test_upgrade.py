"""Assets that the first release named with a secret, or by another spelling, are renamed."""

import gzip
from contextlib import contextmanager

import pytest

from catalog_sandbox.airflow.uris import normalized
from catalog_sync.engine.context import Mode
from catalog_sync.model.tables import asset_names
from catalog_sync.systems.airflow import estate, memo, previous_names
from tests.airflow.pipelines import (
    DAGS,
    JOB,
    airflow_job,
    as_planned,
    edited,
    ids,
    lineage,
    retired,
    with_dags,
)
from tests.estates import scenario

SQL_SERVER = "ms:1433;databaseName={};accessCode=SECRET"
# Each URI, with the name that the first release gave its table, and the name that it has now.
NAMES = {
    "oracle://etl/SECRET@host:1521/shop": (
        "oracle://>etl>SECRET@host:1521/shop",
        "oracle://>host:1521>shop",
    ),
    "https://host/b?code=SECRET": ("https://>host>b?code=SECRET", "https://>host>b"),
    "jdbc:oracle:thin:etl/SECRET@db:1521:hr": (
        "airflow://>(none)>db:1521:hr",
        "oracle://>db:1521>hr",
    ),
    **{
        f"jdbc:sqlserver://{SQL_SERVER.format(name)}": (
            f"jdbc:sqlserver://>{SQL_SERVER.format(name)}>{SQL_SERVER.format(name)}/",
            f"mssql://>ms:1433>{name}",
        )
        for name in "ab"
    },
    "bigquery/p.d.t": ("airflow://>(none)>bigquery/p.d.t", "p>d>t"),
    "bigquery://p/d/events_20260102": ("p>d>events_20260102", "p>d>events_*"),
    "snowflake://acct/db.s.t": ("snowflake://>acct>db.s.t", "snowflake://acct/DB>S>T"),
    "snowflake://eu.snowflakecomputing.com/DB/S/%22Orders%22": (
        "snowflake://eu.snowflakecomputing.com/DB>S>%22ORDERS%22",
        "snowflake://eu/DB>S>Orders",
    ),
    "postgres://PG/shop/public/carts": (
        "postgres://PG/shop>public>carts",
        "postgres://pg:5432/shop>public>carts",
    ),
    "gs://kept/a": ("gs://>kept>a", "gs://>kept>a"),
}
ROTATED_URI = "https://host/b?code=SECRET2"
UNUSABLE_URI = "scott/SECRET@orcl"
CUT_URI = "amqp://etl:SECRET"
LINKED_URI = "bigquery/p.sales.orders?code=SECRET"
OLD_NAMES = {uri: old for uri, (old, _) in NAMES.items()} | {
    ROTATED_URI: "https://>host>b?code=SECRET2",
    UNUSABLE_URI: "airflow://>(none)>scott/SECRET@orcl",
    CUT_URI: "amqp://>etl:SECRET>etl:SECRET/",
    LINKED_URI: "airflow://>(none)>bigquery/p.sales.orders?code=SECRET",
}


@contextmanager
def run_as_first_release():
    """Makes the source write the names and the memo that the first release wrote."""
    names = {normalized(uri, 3): tuple(name.split(">")) for uri, name in OLD_NAMES.items()}
    encode = memo.Memo.encode
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(estate, "resolve_uri", names.get)
        patch.setattr(estate, "format_table_name", tuple)
        patch.setattr(previous_names.NameMigration, "redacted_names", {})
        patch.setattr(previous_names.NameMigration, "_resolve_stored_name", lambda _, name: name)
        patch.setattr(asset_names, "get_shard_prefix", lambda _: None)
        patch.setattr(memo.Memo, "encode", lambda m: encode(memo.Memo(m.gone, lineage=m.lineage)))
        yield


def start_on_first_release(start, dags, **keys):
    uris = {uri for dag in dags.values() for uri in dag.get("outlets", ())}
    assets = {uri: {"extra": {"columns": ["id"]}} for uri in uris}
    world = start(with_dags(dags, assets=assets, **keys))
    with run_as_first_release():
        world.sync(JOB)
    return world


def list_state_files(world):
    return set((world.folder / "state").rglob("*.gz"))


def assert_no_secret(world, earlier_files, *results):
    with world.opened(JOB, Mode.PLAN) as run:
        ledger = list(run.ledger.scan())
    files = [gzip.decompress(p.read_bytes()) for p in list_state_files(world) - earlier_files]
    assert files
    for content in (world.steward.assets(), ledger, *results, *files):
        assert "secret" not in repr(content).lower()


def test_assets_keep_their_ids_and_stewards_work_and_lose_their_secrets(start):
    world = start_on_first_release(start, {"load": {"outlets": list(NAMES)}})
    for old_name, _ in NAMES.values():
        world.steward.describe(f"gcp>{old_name}")
    before, earlier_files = ids(world), list_state_files(world)

    results = [world.sync(JOB, mode=mode) for mode in (Mode.PLAN, Mode.CRAWL, Mode.APPLY)]

    assets = world.steward.assets()
    for old_name, new_name in NAMES.values():
        table, parent = assets[f"gcp>{new_name}"], f"gcp>{new_name.rpartition('>')[0]}"
        column = f"gcp>{new_name}>id(column)"
        assert (table.id, table.heads) == (before[f"gcp>{old_name}"], {parent, column})
        assert table.attributes["Description"] == "A steward wrote this"
        assert assets[column].id == before[f"gcp>{old_name}>id(column)"]
    assert lineage(world) == {"load": ([], sorted(new for _, new in NAMES.values()))}
    assert_no_secret(world, earlier_files, *results)
    assert all(len(asset.heads) == 1 for asset in assets.values() if asset.type == "Schema")

    world.sync(JOB)
    world.wait(days=8)
    world.sync(JOB)
    assert retired(world) == set()
    world.assert_settled(JOB)


@pytest.mark.slow
def test_a_second_asset_of_one_table_loses_its_secret_before_it_is_retired(start):
    world = start_on_first_release(
        start, {"a": {"outlets": ["https://host/b?code=SECRET", ROTATED_URI]}}
    )
    world.steward.describe(f"gcp>{OLD_NAMES[ROTATED_URI]}")
    before, earlier_files = ids(world), list_state_files(world)

    results = [as_planned(world)]
    world.assert_settled(JOB)

    assert lineage(world) == {"a": ([], ["https://>host>b"])}
    duplicate = "https://>host>b (redacted pipelines 2)"
    assert retired(world) == {duplicate, f"{duplicate}>id(column)"}
    assert set(ids(world).values()) == set(before.values())
    assert_no_secret(world, earlier_files, *results)


@pytest.mark.slow
def test_the_memo_of_a_broken_or_excluded_dag_passes_on_no_secret(start):
    dags = {
        "broken": {"outlets": ["https://host/b?code=SECRET"]},
        "excluded": {"outlets": ["oracle://etl/SECRET@host:1521/shop"], "tags": ["x"]},
        "deleted": {"stale": True},  # which makes Airflow 3 drop a broken DAG's lineage
    }
    world = start_on_first_release(start, dags, job=airflow_job({"exclude_tags": ["x"]}))
    before, earlier_files = ids(world), list_state_files(world)
    with edited(world) as airflow:
        airflow["dags"]["broken"]["import_error"] = True

    result = world.sync(JOB)

    assert lineage(world) == {"broken": ([], ["https://>host>b"])}
    assert (set(ids(world).values()), retired(world)) == (set(before.values()), set())
    assert_no_secret(world, earlier_files, result)


def describe_assets(world):
    """A steward's work keeps a retired asset for ever."""
    for name in world.steward.assets():
        if "SECRET" in name:
            world.steward.describe(name)


@pytest.mark.slow
@pytest.mark.parametrize("history", ["retired", "unnamed", "excluded", "filtered", "column"])
def test_an_asset_that_is_no_longer_synced_loses_its_secret_and_keeps_its_status(start, history):
    uris = [uri for uri, (old_name, _) in NAMES.items() if "SECRET" in old_name]
    job = airflow_job({"exclude_tags": ["x"]})
    world = start_on_first_release(start, {"load": {"outlets": uris}, "other": {}}, job=job)
    describe_assets(world)
    with edited(world) as airflow:
        if history in ("retired", "unnamed"):
            airflow["dags"]["load"]["outlets"] = []
        elif history == "excluded":
            airflow["dags"]["load"]["tags"] = ["x"]
        elif history == "column":
            airflow["assets"] = {uri: {"extra": {"columns": ["key"]}} for uri in uris}
    if history == "filtered":
        with world.job(JOB) as job:
            job["filters"] = {"exclude": ["load"]}
    if history != "unnamed":
        with run_as_first_release():
            world.sync(JOB)
    before, earlier_files = ids(world), list_state_files(world)
    retired_ids = {before[f"gcp>{name}"] for name in retired(world)}

    result = as_planned(world)

    assert_no_secret(world, earlier_files, result, world.cli("plan", JOB))
    after = ids(world)
    assert set(after.values()) >= set(before.values())
    now_retired_ids = {after[f"gcp>{name}"] for name in retired(world)}
    if history == "unnamed":
        assert now_retired_ids >= {i for name, i in before.items() if "SECRET" in name}
    elif history == "column":
        assert now_retired_ids >= retired_ids != set()
    else:
        assert now_retired_ids == retired_ids
    world.assert_settled(JOB)

    with world.job(JOB) as job:
        job.pop("filters", None)
    with edited(world) as airflow:
        airflow["dags"]["load"] = {"outlets": uris}
        airflow["assets"] = {uri: {"extra": {"columns": ["id"]}} for uri in uris}
    world.sync(JOB)
    for old_name, new_name in map(NAMES.get, uris):
        table = world.steward.assets()[f"gcp>{new_name}"]
        assert table.id == before[f"gcp>{old_name}"]
        assert {head for head in table.heads if "(column)" not in head} == {
            f"gcp>{new_name.rpartition('>')[0]}"
        }
        assert ids(world)[f"gcp>{new_name}>id(column)"] == before[f"gcp>{old_name}>id(column)"]
        assert retired(world).isdisjoint({new_name, f"{new_name}>id(column)"})
    world.assert_settled(JOB)


@pytest.mark.slow
def test_a_table_that_is_now_skipped_or_linked_loses_its_secret_and_is_retired(start):
    dags = {"load": {"outlets": [UNUSABLE_URI, CUT_URI, LINKED_URI]}}
    world = start_on_first_release(start, dags, base=scenario())
    world.sync()
    describe_assets(world)
    before, earlier_files = ids(world), list_state_files(world)

    result = as_planned(world)

    assert_no_secret(world, earlier_files, result)
    assert lineage(world) == {"load": ([], ["p>sales>orders"])}
    retired_ids = {ids(world)[f"gcp>{name}"] for name in retired(world)}
    assert retired_ids >= {i for name, i in before.items() if "SECRET" in name}
    world.assert_settled(JOB)


@pytest.mark.slow
def test_a_redaction_that_stops_after_the_external_ids_is_completed(start):
    world = start_on_first_release(start, {"load": {"outlets": ["https://host/b?code=SECRET"]}})
    before, earlier_files = ids(world), list_state_files(world)
    world.fault("collibra", "POST /rest/2.0/import", status=403)
    failed = world.run(JOB)
    assert failed.problems
    world.heal()

    result = world.sync(JOB)

    assert (set(ids(world).values()), retired(world)) == (set(before.values()), set())
    assert lineage(world) == {"load": ([], ["https://>host>b"])}
    assert_no_secret(world, earlier_files, failed, result)


@pytest.mark.slow
def test_redacted_assets_are_deleted_in_time(start):
    uris = [uri for uri, (old_name, _) in NAMES.items() if "SECRET" in old_name]
    world = start_on_first_release(start, {"load": {"outlets": uris}})
    with edited(world) as airflow:
        airflow["dags"]["load"]["outlets"] = []

    world.sync(JOB)
    world.wait(days=8)
    world.sync(JOB)

    assert world.steward.assets().keys() == {f"{DAGS}load"}


@pytest.mark.slow
@pytest.mark.parametrize("order", [(JOB, "reports"), ("reports", JOB)])
def test_a_table_that_two_jobs_share_keeps_its_id(start, order):
    uri = "https://host/b?code=SECRET"
    dags = {"load": {"outlets": [uri]}, "report": {"inlets": [uri]}}
    content = with_dags(dags, job=airflow_job(filters={"exclude": ["report"]}))
    content["jobs"]["reports"] = airflow_job(filters={"exclude": ["load"]})
    world = start(content)
    with run_as_first_release():
        for job in (JOB, "reports"):
            world.sync(job)
    before, earlier_files = ids(world), list_state_files(world)

    results = [world.sync(job) for job in order * 2]

    assert (set(ids(world).values()), retired(world)) == (set(before.values()), set())
    assert lineage(world) == {
        "load": ([], ["https://>host>b"]),
        "report": (["https://>host>b"], []),
    }
    assert_no_secret(world, earlier_files, *results)


@pytest.mark.slow
def test_a_refused_redaction_names_the_asset_and_creates_no_duplicate(start):
    uri = "https://host/b?code=SECRET"
    world = start_on_first_release(start, {"load": {"outlets": [uri, "gs://kept/a"]}})
    before = ids(world)
    world.steward.change("gcp>gs://>kept>a", name="gcp>https://>host>b (redacted pipelines 1)")

    (problem,) = world.run(JOB).problems

    assert before[f"gcp>{OLD_NAMES[uri]}"] in problem.message
    assert "SECRET" not in problem.message
    assert set(ids(world).values()) == set(before.values())
