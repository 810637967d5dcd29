"""One environment and one platform instance count for each table, in runs and events alike."""

import json

import pytest

from catalog_sync.errors import ConfigError
from catalog_sync.model.tables.urns import DatasetUrn
from catalog_sync.systems.datahub import assets
from tests import governance
from tests.datahub_estates import (
    INVOICES,
    JOB,
    create_scenario,
    create_schema_container,
    declare_instance,
    describe_edited,
    get_table_urn,
    update_entities,
)
from tests.governance import GOLD, PII, tags, urn
from tests.warehouse import in_snowflake
from tests.world import codes

MAIN, OTHER = get_table_urn("main.fin.public.invoices"), get_table_urn("eu.fin.public.invoices")
DEV, QA = get_table_urn(environment="DEV"), get_table_urn(environment="QA")


def label(text):
    return tags(f"urn:li:tag:{text}") | describe_edited(text)


def expect_label(text):
    return {"INVOICES": {"LABELS": text, "comment": text}}


@pytest.mark.parametrize(
    ("platform", "name", "hints", "expected"),
    [
        ("snowflake", "d.s.t", (), ("", ("d", "s", "t"))),
        ("snowflake", "acme.eu.d.s.t", (), ("acme.eu", ("d", "s", "t"))),
        ("snowflake", "d.s.v1.2", ("", "V1.2"), ("", ("d", "s", "v1.2"))),
        ("snowflake", "main.d.s.v1.2", ("Main", ""), ("main", ("d", "s", "v1.2"))),
        ("snowflake", "d.s.a%2C%28b%29", (), ("", ("d", "s", "a,(b)"))),
        ("snowflake", "main.d.s.t", ("", "d.s.t"), ("main", ("d", "s", "t"))),
        ("snowflake", "a.b.s.t", ("", "T", ("A.B", "S")), ("", ("a.b", "s", "t"))),
        ("snowflake", "main.d.s.1.t.2", ("", "", ("d", "s.1")), ("main", ("d", "s.1", "t.2"))),
        ("snowflake", "x.x.x.x", ("", "X", ("x", "x")), ("x", ("x", "x", "x"))),
        ("snowflake", "main.d.s.t", ("", "T", ("other", "s")), ("main", ("d", "s", "t"))),
        ("snowflake", "s.t", (), None),
        ("bigquery", "p.d.t", ("p", "t"), ("", ("p", "d", "t"))),
        ("bigquery", "main.p.d.t", (), ("main", ("p", "d", "t"))),
        ("bigquery", "example.com:p.d.t", (), ("", ("example.com:p", "d", "t"))),
        ("bigquery", "main.example.com:p.d.t", ("main",), ("main", ("example.com:p", "d", "t"))),
        ("pubsub", "example.com:p.order.events", (), ("", ("example.com:p", "order.events"))),
        ("postgres", "d.s.t", (), None),
    ],
)
def test_a_urn_gives_an_instance_and_a_path(platform, name, hints, expected):
    identity = DatasetUrn.parse(urn(name, platform)).get_identity(*hints)

    assert identity == (expected and (platform, *expected))


def test_only_production_counts_in_runs_and_events(start, monkeypatch):
    monkeypatch.setattr(assets, "DATASETS_PER_PAGE", 1)
    world = start(create_scenario({DEV: label("dev"), INVOICES: label("prod"), QA: label("qa")}))
    world.sync(JOB)
    assert in_snowflake(world) == expect_label("prod")

    for changes, expected in [({QA: label("qa2")}, "prod"), ({INVOICES: None}, "qa2")]:
        update_entities(world, changes)
        world.sync(JOB, event=True)
        assert in_snowflake(world) == expect_label(expected)
    world.assert_settled(JOB)


def test_production_counts_even_while_search_misses_it(start):
    world = start(create_scenario({DEV: label("dev"), INVOICES: label("prod")}))
    world.sync(JOB)
    world.switch("datahub", index_lag=[INVOICES])

    world.assert_settled(JOB)
    assert in_snowflake(world) == expect_label("prod")


def test_environments_are_an_order_of_preference_and_the_rest_is_out_of_scope(start):
    entities = {
        DEV: label("dev"),
        INVOICES: label("prod"),
        QA: label("qa"),
        get_table_urn("fin.public.payments"): tags(PII),
    }
    world = start(create_scenario(entities, tables=["INVOICES", "PAYMENTS"]))
    world.sync(JOB)
    with world.job(JOB) as job:
        job["source"]["environments"] = ["dev", "QA"]

    assert world.sync(JOB).out_of_scope == 1
    assert in_snowflake(world) == expect_label("dev") | {"PAYMENTS": {"LABELS": "PII"}}


def test_containers_of_one_environment_are_merged(start):
    def create_container(environment, tag):
        names = {"platform": "bigquery", "project_id": "p", "dataset_id": "sales"}
        about = {"name": "sales", "env": environment, "customProperties": names}
        return {"containerProperties": about} | declare_instance("p", "bigquery") | tags(tag)

    entities = {
        "urn:li:container:a": create_container("PROD", PII),
        "urn:li:container:b": create_container(None, GOLD),
        "urn:li:container:c": create_container("DEV", "urn:li:tag:dev"),
        governance.ORDERS: declare_instance("p", "bigquery"),
    }
    world = start(governance.governed(entities))
    catalog = governance.Catalog(world)
    world.sync(governance.JOB)
    assert catalog.aspects("sales") == {"tags": {"Gold": "true", "PII": "true"}}

    update_entities(world, {"urn:li:container:b": None})
    world.sync(governance.JOB, event=True)
    assert catalog.aspects("sales") == {"tags": {"PII": "true"}}


def test_the_only_instance_needs_no_setting(start):
    schema = create_schema_container() | tags(GOLD)
    scenario = create_scenario({MAIN: label("main"), "urn:li:container:a": schema})
    scenario["jobs"][JOB]["filters"] = {"include": ["fin > public"]}
    world = start(scenario)
    world.sync(JOB)
    assert in_snowflake(world) == expect_label("main") | {"PUBLIC": {"LABELS": "Gold"}}

    update_entities(world, {MAIN: None})
    world.sync(JOB, event=True)
    assert in_snowflake(world) == {"PUBLIC": {"LABELS": "Gold"}}


@pytest.mark.parametrize(("instance", "table_urn"), [(None, INVOICES), ("MAIN", MAIN)])
def test_another_account_is_not_mixed_in(start, instance, table_urn):
    our_schema = create_schema_container() | (declare_instance(instance) if instance else {})
    their_schema = create_schema_container() | declare_instance("eu")
    entities = {
        table_urn: label("ours"),
        OTHER: label("theirs") | declare_instance("eu"),
        "urn:li:container:ours": our_schema | tags(GOLD),
        "urn:li:container:theirs": their_schema | tags(PII),
    }
    world = start(create_scenario(entities, source={"platform_instance": instance}))
    expected = expect_label("ours") | {"PUBLIC": {"LABELS": "Gold"}}

    assert codes(world.sync(JOB).notices) == ["other-instances"] * (instance is None)
    assert in_snowflake(world) == expected
    update_entities(world, {OTHER: None, "urn:li:container:theirs": their_schema | tags(PII, GOLD)})
    world.sync(JOB, event=True)
    assert in_snowflake(world) == expected


@pytest.mark.slow
@pytest.mark.parametrize("event", [False, True])
@pytest.mark.parametrize(
    ("added_urn", "message"),
    [(OTHER, 'several platform instances: "eu", "main"'), (INVOICES, 'instance "main" so far')],
)
def test_a_second_instance_stops_the_job_until_one_is_selected(start, event, added_urn, message):
    world = start(create_scenario({MAIN: label("main")}))
    world.sync(JOB)
    update_entities(world, {added_urn: label("new"), MAIN: label("edited")})

    with pytest.raises(ConfigError, match=f"{message}.*source.platform_instance"):
        world.run(JOB, event=event)
    assert in_snowflake(world) == expect_label("main")

    with world.job(JOB) as job:
        job["source"]["platform_instance"] = "main"
    world.sync(JOB, event=event)
    assert in_snowflake(world) == expect_label("edited")


def test_a_table_name_with_a_dot_is_not_taken_for_an_instance(start):
    dotted, about = get_table_urn("fin.public.v1.2"), {"datasetProperties": {"name": "V1.2"}}
    world = start(create_scenario({dotted: about | tags(PII), INVOICES: {}}, tables=["V1.2"]))
    assert world.sync(JOB).notices == []

    update_entities(world, {dotted: about | tags(GOLD)})
    world.sync(JOB, event=True)
    assert in_snowflake(world) == {"V1.2": {"LABELS": "Gold"}}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"platform_instance": "mian"}, 'instance "mian". DataHub has: "main"'),
        ({"environments": "PRD"}, 'environment `PRD`. DataHub has: "PROD"'),
    ],
)
def test_a_setting_that_names_something_missing_is_an_error(start, source, message):
    world = start(create_scenario({MAIN: label("main")}, source=source))

    check, run = world.cli("check", "--json"), world.cli("run", JOB)

    assert any(message in problem["message"] for problem in json.loads(check.stdout)["problems"])
    assert (run.returncode, in_snowflake(world)) == (2, {})
    assert message in " ".join(run.stderr.split())
