"""A table gets the values that DataHub's web interface shows for it and its siblings."""

import pytest

from catalog_sync.engine.context import Mode
from catalog_sync.engine.events import sync_objects
from tests import governance
from tests.datahub_estates import (
    INVOICES,
    JOB,
    MODEL,
    create_documentation,
    create_scenario,
    describe_edited,
    describe_ingested,
    get_table_urn,
    link_siblings,
    update_entities,
)
from tests.estates import dataset, table
from tests.governance import GOLD, PII, REVENUE, edited, properties, schema, tags, terms, urn
from tests.warehouse import in_snowflake
from tests.world import codes

AS_PRIMARY = link_siblings(INVOICES, primary=True)


def create_ownership(user):
    return {"ownership": {"owners": [{"owner": f"urn:li:corpuser:{user}", "type": "NONE"}]}}


@pytest.mark.parametrize(("is_dbt_primary", "score"), [(True, "30"), (False, "90")])
def test_labels_are_united_and_the_primary_wins_a_property(start, is_dbt_primary, score):
    entities = {
        INVOICES: link_siblings(MODEL, primary=not is_dbt_primary)
        | tags(GOLD)
        | properties(90)
        | create_ownership("ann")
        | schema(email=tags(GOLD)),
        MODEL: link_siblings(INVOICES, primary=is_dbt_primary)
        | tags(PII)
        | terms(REVENUE)
        | properties(30)
        | create_ownership("bob")
        | edited(**{"[version=2.0].[type=string].Email": tags(PII)}),
        f"urn:li:schemaField:({MODEL},ID)": terms(REVENUE),
    }
    world = start(create_scenario(entities))
    world.sync(JOB)

    assert in_snowflake(world) == {
        "INVOICES": {
            "LABELS": "Gold;PII",
            "TERMS": "Net Revenue",
            "SCORE": score,
            "OWNER": "ann;bob",
        },
        "INVOICES.EMAIL": {"LABELS": "Gold;PII"},
        "INVOICES.ID": {"TERMS": "Net Revenue"},
    }
    world.assert_settled(JOB)


@pytest.mark.slow
def test_every_change_of_a_sibling_arrives_by_event(start):
    world = start(create_scenario({INVOICES: {}, MODEL: tags(PII)}))
    world.sync(JOB)
    steps = [
        ({INVOICES: link_siblings(MODEL), MODEL: AS_PRIMARY | tags(PII)}, "PII"),
        ({MODEL: AS_PRIMARY | tags(GOLD)}, "Gold"),
        ({GOLD: {"tagProperties": {"name": "Platinum"}}}, "Platinum"),
        ({MODEL: AS_PRIMARY | tags(PII) | {"status": {"removed": True}}}, None),
        ({MODEL: AS_PRIMARY | tags(PII)}, "PII"),
        ({MODEL: None}, None),
    ]
    for changes, expected in steps:
        update_entities(world, changes)
        world.sync(JOB, event=True)
        assert in_snowflake(world).get("INVOICES", {}).get("LABELS") == expected, changes
        world.assert_settled(JOB)


@pytest.mark.parametrize("remaining", [schema(email={}), {}], ids=["ingested", "no-schema"])
def test_a_column_keeps_its_values_when_only_another_spelling_is_left(start, remaining):
    entities = {
        INVOICES: link_siblings(MODEL) | remaining | edited(email=tags(GOLD)),
        MODEL: AS_PRIMARY | schema(EMAIL=tags(PII)),
    }
    world = start(create_scenario(entities))
    world.sync(JOB)
    update_entities(world, {INVOICES: link_siblings(MODEL) | remaining})
    world.sync(JOB)

    assert in_snowflake(world) == {"INVOICES.EMAIL": {"LABELS": "PII"}}
    world.assert_settled(JOB)


def test_a_raw_event_for_a_sibling_syncs_its_table(start):
    world = start(create_scenario({INVOICES: link_siblings(MODEL), MODEL: AS_PRIMARY | tags(PII)}))

    with world.opened(JOB, Mode.APPLY, event=True) as run:
        sync_objects(run, [MODEL])

    assert in_snowflake(world) == {"INVOICES": {"LABELS": "PII"}}


def test_an_unreadable_sibling_leaves_its_table_unchanged(start):
    world = start(create_scenario({INVOICES: link_siblings(MODEL), MODEL: AS_PRIMARY | tags(PII)}))
    world.sync(JOB)
    world.switch("datahub", unreadable=[MODEL], unreadable_fails_scroll=False)

    assert codes(world.run(JOB).problems) == ["read-failed"]
    assert in_snowflake(world) == {"INVOICES": {"LABELS": "PII"}}


def test_descriptions_follow_the_order_of_the_web_interface(start):
    documented = create_documentation(("documented", 1))
    cases = {  # the expected comment: the table's aspects, and those of its primary sibling
        "edited": (describe_edited("edited"), describe_ingested("dbt")),
        "primary": (describe_edited("edited"), describe_edited(" primary\n")),
        "dbt": (describe_ingested("ingested") | describe_edited(" "), describe_ingested("dbt")),
        "ingested": (describe_ingested("ingested"), documented),
        "documented": (documented, create_documentation(("inferred", 2, "inferred"))),
        "ui": ({}, create_documentation(("ui", 1, "ui"), ("propagated", 2, "propagated"))),
        "propagated": ({}, create_documentation(("propagated", 1, "propagated"), ("new", 2))),
        "new": ({}, create_documentation(("old", 1), ("new", 3), ("stale", 2))),
    }
    entities = {}
    for name, (own, sibling) in cases.items():
        table_urn, model_urn = get_table_urn(f"fin.public.{name}"), urn(name, "dbt")
        entities[table_urn] = own | link_siblings(model_urn)
        entities[model_urn] = sibling | link_siblings(table_urn, primary=True)
    world = start(create_scenario(entities, tables=[name.upper() for name in cases]))
    world.sync(JOB)

    assert in_snowflake(world) == {name.upper(): {"comment": name} for name in cases}


def test_a_propagated_column_description_is_used_where_there_is_no_other(start):
    world = start(create_scenario({INVOICES: schema(id={"description": "Key"}, email={})}))
    world.sync(JOB)
    propagated = create_documentation(("From upstream", 1, "propagated"))
    update_entities(
        world, {f"urn:li:schemaField:({INVOICES},{name})": propagated for name in ("id", "email")}
    )
    world.sync(JOB, event=True)

    assert in_snowflake(world) == {
        "INVOICES.ID": {"comment": "Key"},
        "INVOICES.EMAIL": {"comment": "From upstream"},
    }
    world.assert_settled(JOB)


def test_the_true_case_of_a_lower_cased_urn_selects_the_table(start):
    about = {"datasetProperties": {"name": "OrderLines", "qualifiedName": "p.Shop.OrderLines"}}
    tables = dataset(OrderLines=table("id"), orderlines=table("id"))
    world = start(governance.governed({urn("p.shop.orderlines"): about | tags(PII)}, Shop=tables))
    world.sync(governance.JOB)

    catalog = governance.Catalog(world)
    assert catalog.aspects("Shop.OrderLines") == {"tags": {"PII": "true"}}
    assert catalog.aspects("Shop.orderlines") == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("placeholder_aspects", "has_iequal"),
    [({}, True), ({"datasetProperties": {"name": "OrderLines"}}, True), ({}, False)],
    ids=["bare", "named-by-dbt", "iequal-refused"],
)
def test_a_lower_cased_placeholder_of_dbt_is_merged_with_the_ingested_dataset(
    start, placeholder_aspects, has_iequal
):
    ingested, placeholder = urn("p.shop.OrderLines"), urn("p.shop.orderlines")
    model, about = urn("p.shop.orderlines", "dbt"), {"datasetProperties": {"name": "OrderLines"}}
    entities = {
        ingested: about | tags(GOLD),
        placeholder: link_siblings(model) | placeholder_aspects,
        model: link_siblings(placeholder, primary=True) | tags(PII),
    }
    world = start(governance.governed(entities, shop=dataset(OrderLines=table("id"))))
    world.switch("datahub", case_insensitive_filter=has_iequal)
    catalog = governance.Catalog(world)
    world.sync(governance.JOB)
    assert catalog.aspects("shop.OrderLines") == {"tags": {"Gold": "true", "PII": "true"}}

    for changes, expected in [
        ({ingested: about}, "PII"),
        ({model: link_siblings(placeholder, primary=True) | tags(GOLD)}, "Gold"),
    ]:
        update_entities(world, changes)
        world.sync(governance.JOB, event=True)
        assert catalog.aspects("shop.OrderLines") == {"tags": {expected: "true"}}
        world.assert_settled(governance.JOB)


def test_a_column_that_loses_its_last_value_is_cleared_by_event(start):
    entities = {
        INVOICES: link_siblings(MODEL) | tags(GOLD),
        MODEL: AS_PRIMARY | edited(email=tags(PII)),
    }
    world = start(create_scenario(entities))
    world.sync(JOB)
    update_entities(world, {MODEL: AS_PRIMARY | edited(email=tags())})

    assert world.sync(JOB, event=True).notices == []
    assert in_snowflake(world) == {"INVOICES": {"LABELS": "Gold"}}
