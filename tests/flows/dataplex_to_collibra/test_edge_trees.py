"""Edge's trees are reused even where they have no relation to the System."""

import pytest

from tests.airflow.pipelines import JOB, lineage, with_dags
from tests.estates import dataset, job, lake, scenario, table

SALES = dataset(orders=table("id"))
TYPES = ("Database", "Schema", "Table", "Column")


def build_chain(names, types, domain, unrelated_count=1):
    """Returns one asset for each full name. Only those after `unrelated_count` have a parent."""
    return [
        {
            "name": name,
            "display_name": name.rpartition(">")[2].removesuffix("(column)"),
            "type": asset_type,
            "domain": domain,
        }
        | ({"parent": names[index - 1]} if index >= unrelated_count else {})
        for index, (name, asset_type) in enumerate(zip(names, types, strict=True))
    ]


def build_catalog_tree(system, domain, unrelated_count):
    paths = ("p", "p>sales", "p>sales>orders", "p>sales>orders>id(column)")
    return build_chain([f"{system}>{path}" for path in paths], TYPES, domain, unrelated_count)


def build_catalog_scenario(assets):
    content = scenario(assets=assets, sales=SALES)
    content["jobs"]["catalog"]["source"]["locations"] = ["eu"]
    return content


@pytest.mark.parametrize(
    ("system", "domain", "unrelated_count"),
    [
        ("gcp", "Other", 2),
        pytest.param("gcp", "Systems", 1, marks=pytest.mark.slow),
        pytest.param("edge", "Systems", 2, marks=pytest.mark.slow),
    ],
)
def test_a_catalog_tree_is_reused_and_linked(start, system, domain, unrelated_count):
    tree = build_catalog_tree(system, domain, unrelated_count)
    dags = {"load": {"outlets": ["bigquery://p/sales/orders"]}}
    world = start(with_dags(dags, base=build_catalog_scenario(tree)))

    assert (world.sync(JOB).created, world.sync().created) == (1, 0)

    assert lineage(world) == {"load": ([], [tree[2]["name"].removeprefix("gcp>")])}
    assets = world.steward.assets()
    assert (assets[tree[0]["name"]].heads, assets[tree[0]["name"]].tags) == ({"gcp"}, set())
    assert assets[tree[1]["name"]].heads == {tree[0]["name"]}
    for name in ("catalog", JOB):
        world.assert_settled(name)


def test_a_lake_tree_is_reused(start):
    names = ["p", "p>web", "p>web>curated", "z>sales", "z>sales>orders", "z>sales>orders>id"]
    types = ("GcpProject", "DataplexLake", "DataplexZone", *TYPES[1:])
    jobs = {"lakes": job("dataplex-lakes")}
    world = start(
        scenario(lake("sales"), sales=SALES, assets=build_chain(names, types, "Other"), jobs=jobs)
    )

    assert world.sync("lakes").created == 0
    assert world.steward.assets().keys() == set(names)
    world.assert_settled("lakes")


@pytest.mark.slow
def test_a_tree_that_shows_no_tie_to_the_system_is_not_reused(start):
    world = start(build_catalog_scenario(build_catalog_tree("elsewhere", "Other", 1)))

    assert world.sync().created == 4
