"""Each table that a DAG names has one asset, wherever Collibra has it and however it is spelled."""

import pytest

from catalog_sync.errors import ConfigError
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
from tests.estates import OTHER, SYSTEM, dataset, job, scenario, table
from tests.world import codes

WAREHOUSE, LEGACY, DATABASE = (f"22222222-0000-4000-8000-00000000000{n}" for n in (2, 3, 4))
PROD, STAGING = (f"postgres://{host}.example.com/shop/public/carts" for host in ("prod", "staging"))
TWO_SERVERS = {"prod": {"outlets": [PROD]}, "staging": {"outlets": [STAGING]}}
STAGING_COPY = "postgres://staging.example.com:5432/shop>public>carts"
slow = pytest.mark.slow


def build_system(name, system_id):
    return {"id": system_id, "name": name, "type": "System", "domain": "Other"}


def build_jdbc_tree(system, database, schema, *tables, **database_keys):
    """Returns what JDBC ingestion creates, through a connection that is named after `system`."""
    root = f"{system}-jdbc>{database}"
    return [
        {"name": root, "display_name": database, "type": "Database", "parent": system}
        | database_keys,
        {"name": f"{root}>{schema}", "display_name": schema, "type": "Schema", "parent": root},
        *(
            {
                "name": f"{root}>{schema}>{name}",
                "display_name": name,
                "type": "Table",
                "parent": f"{root}>{schema}",
            }
            for name in tables
        ),
    ]


def build_scenario(dags, assets, servers=None):
    base = scenario(assets=assets) | {"google": {}, "jobs": {}}
    return with_dags(dags, base=base, job=airflow_job(target={"servers": servers or {}}))


def build_catalog_scenario(dags, project, **catalog_keys):
    catalog = job(**catalog_keys)
    catalog["source"]["locations"] = ["eu", "us-central1"]
    return with_dags(dags, base=scenario(project, jobs={"catalog": catalog}))


def map_servers(world, servers):
    with world.job(JOB) as settings:
        settings["target"]["servers"] = servers


def get_outlets(world):
    return {dag: writes for dag, (_, writes) in lineage(world).items()}


def test_every_spelling_of_a_table_gives_one_asset(start):
    bigquery = ["bigquery/p.d.t", "bigquery/p/d/t", "bigquery://p/d/t$20260102"]
    snowflake = ["snowflake://acct/db.s.t", "snowflake://ACCT.snowflakecomputing.com/DB/S/T"]
    shards = ["bigquery://p/d/log_20260101", "bq://p.d.log_20260102", "bigquery://p/d/log_*"]
    world = start(with_dags({"a": {"outlets": [*bigquery, *snowflake, *shards]}}))

    as_planned(world)

    tables = [name for name, asset in world.steward.assets().items() if asset.type == "Table"]
    expected = ["p>d>log_*", "p>d>t", "snowflake://acct/DB>S>T"]
    assert sorted(tables) == [f"gcp>{name}" for name in expected]
    assert get_outlets(world) == {"a": expected}
    world.assert_settled(JOB)


def test_a_table_under_another_system_is_linked_and_nothing_is_created_for_it(start):
    assets = [
        build_system("snow", WAREHOUSE),
        *build_jdbc_tree("snow", "FIN", "PUBLIC", "INVOICES"),
    ]
    world = start(
        build_scenario({"a": {"outlets": ["snowflake://acct/fin.public.invoices"]}}, assets)
    )
    before = ids(world).keys()

    as_planned(world)

    assert get_outlets(world) == {"a": ["snow-jdbc>FIN>PUBLIC>INVOICES"]}
    assert ids(world).keys() - before == {f"{DAGS}a"}
    for name in ("snow-jdbc>FIN", "snow-jdbc>FIN>PUBLIC", "snow-jdbc>FIN>PUBLIC>INVOICES"):
        world.steward.change(name, displayName="A steward's name")
    world.assert_settled(JOB)

    with edited(world) as airflow:
        airflow["dags"]["a"]["outlets"] += ['snowflake://acct/fin/public/"invoices"']
    as_planned(world)
    assert get_outlets(world)["a"][1:] == ["snowflake://acct/FIN>PUBLIC>invoices"]
    world.assert_settled(JOB)


@slow
def test_a_linked_table_that_becomes_hidden_is_not_copied(start):
    assets = [build_system("pg", WAREHOUSE), *build_jdbc_tree("pg", "shop", "public", "carts")]
    world = start(build_scenario({"prod": {"outlets": [PROD]}}, assets))
    world.sync(JOB)

    world.switch("collibra", hidden_domains=[OTHER])
    result = world.run(JOB)
    world.switch("collibra", hidden_domains=[])

    assert "conflict" in codes(result.problems)
    assert not any(name.endswith(">carts") and name.startswith("gcp>") for name in ids(world))
    world.sync(JOB)
    assert get_outlets(world) == {"prod": ["pg-jdbc>shop>public>carts"]}


@pytest.mark.parametrize(
    "order", [("catalog", JOB), pytest.param((JOB, "catalog", JOB), marks=slow)], ids="-".join
)
def test_cloud_sql_tables_and_date_shards_of_the_catalog_job_are_linked(start, order):
    carts = {"shop": {"tables": {"carts": table("id")}}}
    project = {
        "cloudsql": {
            "pg": {"engine": "postgresql", "databases": carts},
            "my": {"databases": carts},
        },
        "datasets": {
            "shop": dataset(carts=table("id")),
            "d": dataset(events_20260101=table("id"), OrderLines=table("id")),
        },
    }
    uris = {
        "postgres": "postgres://10.0.0.1:5432/shop/public/carts",
        "mysql": "mysql://10.0.0.2/shop/carts",
        "shard": "bigquery://p/d/events_20260102",
        "case": "bigquery://p/d/orderlines",
    }
    content = build_catalog_scenario({dag: {"outlets": [u]} for dag, u in uris.items()}, project)
    content["google"]["switches"] = {"shards_grouped": True}
    world = start(content)

    for name in order:
        world.sync(name)

    assert get_outlets(world) == {
        "postgres": ["p>Cloud SQL>pg>shop>public>carts"],
        "mysql": ["p>Cloud SQL>my>shop>carts"],
        "shard": ["p>d>events_*"],
        "case": ["p>d>OrderLines"],
    }
    world.wait(days=8)
    world.sync(JOB)
    owned = {n for n, a in world.steward.assets().items() if f"catalog-sync:test:{JOB}" in a.tags}
    assert owned == {DAGS + dag for dag in uris}
    for name in ("catalog", JOB):
        world.assert_settled(name)


@slow
def test_a_shard_with_an_asset_of_its_own_is_linked_to_that_asset(start):
    shards = dataset(log_20260101=table("id"), log_20260102=table("id"))
    dags = {
        "one": {"outlets": ["bigquery://p/d/log_20260102"]},
        "all": {"outlets": ["bigquery://p/d/log_*"]},
    }
    content = build_catalog_scenario(dags, {"datasets": {"d": shards}})
    content["google"]["switches"] = {"shards_grouped": False}
    world = start(content)
    world.sync()

    assert world.sync(JOB).created == 2
    both = ["p>d>log_20260101", "p>d>log_20260102"]
    assert get_outlets(world) == {"one": both[1:], "all": both}


@pytest.mark.parametrize(
    ("system", "servers"),
    [
        ("gcp", {"postgres://prod.example.com:5432": DATABASE}),
        pytest.param("pg", {"PROD.example.com": WAREHOUSE}, marks=slow),
        pytest.param("pg", {"postgresql://prod.example.com/shop": DATABASE}, marks=slow),
        pytest.param("gcp", {"prod.example.com": SYSTEM, "staging.example.com": None}, marks=slow),
    ],
)
def test_of_two_servers_neither_is_linked_until_the_setting_says_which(start, system, servers):
    tree = build_jdbc_tree(system, "shop", "public", "carts", id=DATABASE)
    world = start(build_scenario(TWO_SERVERS, [build_system("pg", WAREHOUSE), *tree]))

    result = world.run(JOB)

    (problem,) = result.problems
    assert (problem.code, problem.count, result.created) == ("ambiguous-table", 2, 2)
    assert "`target.servers`" in problem.message
    assert get_outlets(world) == {}

    map_servers(world, servers)
    as_planned(world)
    assert get_outlets(world) == {"prod": [tree[-1]["name"]], "staging": [STAGING_COPY]}
    assert world.steward.assets()[tree[1]["name"]].tails == {tree[-1]["name"]}
    world.assert_settled(JOB)


@slow
@pytest.mark.parametrize("system", ["gcp", "pg"])
def test_a_changed_mapping_moves_the_link_in_one_run(start, system):
    tree = build_jdbc_tree(system, "shop", "public", "carts", id=DATABASE)
    assets = [build_system("pg", WAREHOUSE), *tree]
    world = start(build_scenario(TWO_SERVERS, assets, {"staging.example.com": DATABASE}))
    world.sync(JOB)

    map_servers(world, {"prod.example.com": DATABASE})
    world.sync(JOB)

    assert get_outlets(world) == {"prod": [tree[-1]["name"]], "staging": [STAGING_COPY]}
    prod_database = "postgres://prod.example.com:5432/shop"
    assert retired(world) == {prod_database + end for end in ("", ">public", ">public>carts")}
    world.assert_settled(JOB)


def test_of_two_assets_neither_is_linked_until_the_setting_says_which(start):
    assets = [
        *(build_system("pg", WAREHOUSE), *build_jdbc_tree("pg", "shop", "public", "carts")),
        *(build_system("old", LEGACY), *build_jdbc_tree("old", "shop", "public", "carts")),
    ]
    world = start(build_scenario({"prod": {"outlets": [PROD]}}, assets))
    assert (codes(world.run(JOB).problems), get_outlets(world)) == (["ambiguous-table"], {})

    map_servers(world, {"prod.example.com": LEGACY})

    assert world.sync(JOB).created == 0
    assert get_outlets(world) == {"prod": ["old-jdbc>shop>public>carts"]}


@slow
def test_a_table_that_jdbc_lacks_joins_its_schema_under_the_same_system(start):
    tree = build_jdbc_tree("gcp", "shop", "public", "orders")
    world = start(build_scenario({"prod": {"outlets": [PROD]}}, tree))

    assert world.sync(JOB).created == 2
    assert len(world.steward.assets()["gcp-jdbc>shop>public"].tails) == 2
    world.assert_settled(JOB)


@pytest.mark.parametrize(
    ("servers", "cause"),
    [({"h": DATABASE}, "no Database or System with the id"), ({"h:port": SYSTEM}, "is no server")],
)
def test_a_wrong_server_mapping_is_a_config_error(start, servers, cause):
    world = start(build_scenario(TWO_SERVERS, []))
    map_servers(world, servers)

    with pytest.raises(ConfigError, match=cause):
        world.run(JOB)


@pytest.mark.parametrize(
    "filters",
    [
        {"exclude": ["* > tmp_*"]},
        pytest.param({"include": {"p > sales": "default"}}, marks=slow),
    ],
)
def test_a_table_that_the_catalog_job_excludes_is_not_created(start, filters):
    project = {"datasets": {"sales": dataset(orders=table("id")), "tmp_x": dataset(t=table("id"))}}
    uris = ["bigquery://p/tmp_x/t", "bigquery://p/sales/orders", "bigquery://q/d/t"]
    world = start(build_catalog_scenario({"a": {"outlets": uris}}, project, filters=filters))

    result = world.sync(JOB)

    assert get_outlets(world) == {"a": ["p>sales>orders", "q>d>t"]}
    assert not any("tmp_x" in name for name in ids(world))
    assert [n.samples for n in result.notices if n.code == "excluded-table"] == [["p>tmp_x>t"]]
    world.assert_settled(JOB)


@slow
def test_a_table_that_is_excluded_later_stays_linked_and_is_out_of_scope(start):
    project = {"datasets": {"tmp_x": dataset(t=table("id"))}}
    world = start(build_catalog_scenario({"a": {"outlets": ["bigquery://p/tmp_x/t"]}}, project))
    world.sync(JOB)
    with world.job("catalog") as catalog:
        catalog["filters"] = {"exclude": ["p > tmp_x"]}

    assert world.assert_settled(JOB).out_of_scope == 4
    assert get_outlets(world) == {"a": ["p>tmp_x>t"]}


@slow
def test_an_excluded_table_of_a_mapped_cloud_sql_instance_is_not_created(start):
    databases = {"shop": {"tables": {"carts": table("id"), "tmp": table("id")}}}
    dags = {"a": {"outlets": ["mysql://db/shop/carts", "mysql://db/shop/tmp"]}}
    filters = {"exclude": ["p > Cloud SQL > my > shop > tmp"]}
    world = start(
        build_catalog_scenario(
            dags, {"cloudsql": {"my": {"databases": databases}}}, filters=filters
        )
    )
    world.sync()
    map_servers(world, {"db": world.steward.id("gcp>p>Cloud SQL>my")})

    assert world.sync(JOB).created == 1
    assert get_outlets(world) == {"a": ["p>Cloud SQL>my>shop>carts"]}


@slow
def test_our_table_leaves_a_reused_schema_that_is_mapped_to_another_server(start):
    tree = build_jdbc_tree("gcp", "shop", "public", "orders", id=DATABASE)
    world = start(build_scenario({"staging": {"outlets": [STAGING]}}, tree))
    world.sync(JOB)
    table_id = world.steward.id(f"gcp>{STAGING_COPY}")

    map_servers(world, {"prod.example.com": DATABASE})
    world.sync(JOB)

    copy = world.steward.assets()[f"gcp>{STAGING_COPY}"]
    assert (copy.id, copy.heads) == (table_id, {f"gcp>{STAGING_COPY.removesuffix('>carts')}"})
    world.assert_settled(JOB)


@slow
def test_check_reports_a_server_that_is_mapped_to_an_unknown_asset(start):
    world = start(build_scenario(TWO_SERVERS, [], {"prod.example.com": DATABASE}))

    output = world.cli("check", JOB, "--json")

    assert output.returncode != 0
    assert f"no Database or System with the id {DATABASE}" in output.stdout
