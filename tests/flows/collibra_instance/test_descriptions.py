"""Description is written where an assignment hides the description from the source system."""

import html

import pytest
from html_text import extract_text
from hypothesis import given
from hypothesis import strategies as st

from catalog_sandbox.collibra.values import _normalized
from catalog_sync.systems.collibra.values import AttributeType, MultilineAttributeType
from tests.estates import OTHER, SALES, SOURCE_DESCRIPTION, job, lake, scenario
from tests.stories import Pipelines
from tests.world import DESCRIPTION

JOB, LOAD, OLD = "pipelines", "gcp>airflow(airflow)>load", "gcp>airflow(airflow)>old"
SOURCE_ATTRIBUTES = ["DescriptionFromSourceSystem", "Location", "Url"]
TEXTS = st.text(st.sampled_from(" \n\r\xa0<>&;p/br") | st.characters(codec="utf-8"))


def get_description(world, name=LOAD):
    return world.steward.assets()[name].attributes.get("Description")


def set_dag_description(world, text):
    world.scenario["airflow"]["dags"]["load"]["description"] = text
    world.control("PUT", "/estate/airflow", world.scenario["airflow"])


@pytest.fixture
def world(start):
    world = start(Pipelines().scenario())
    world.sync(JOB)
    return world


def test_a_dags_page_shows_all_its_values_and_follows_the_source(world):
    url = world.sandbox.endpoints["airflow"]["url"]
    set_dag_description(world, "Keeps a < b & <i>c</i>")

    assert world.sync(JOB).updated == 1

    assert get_description(world).split("<br>") == [
        "Keeps a &lt; b &amp; &lt;i&gt;c&lt;/i&gt;",
        "Paused: false",
        "Owners: airflow",
        "File: /opt/airflow/dags/load.py",
        f"Link: {url}/dags/load",
    ]
    assert world.assert_settled(JOB).notices == []


@pytest.mark.parametrize("is_state_lost", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_stewards_edit_wins_until_the_steward_clears_it(world, is_state_lost):
    world.steward.describe(LOAD)
    if is_state_lost:
        world.lose(journal=True)
    set_dag_description(world, "Changed")

    world.sync(JOB)

    assert get_description(world) == "A steward wrote this"
    assert world.steward.assets()[LOAD].attributes[SOURCE_DESCRIPTION].startswith("Changed")
    world.assert_settled(JOB)
    world.steward.set(LOAD, DESCRIPTION)
    world.sync(JOB)
    assert get_description(world).startswith("Changed<br>")


@pytest.mark.slow
def test_our_description_is_updated_after_the_state_is_lost(world):
    world.lose(journal=True)
    set_dag_description(world, "Changed")

    world.sync(JOB)

    assert get_description(world).startswith("Changed<br>")


@pytest.mark.slow
def test_only_a_stewards_description_prevents_a_deletion(world):
    world.steward.describe(OLD)
    world.scenario["airflow"]["dags"] = {"stays": world.scenario["airflow"]["dags"]["stays"]}
    world.control("PUT", "/estate/airflow", world.scenario["airflow"])
    world.sync(JOB)
    world.wait(days=8)

    world.sync(JOB)

    assert world.steward.assets().keys() & {LOAD, OLD} == {OLD}


@pytest.mark.slow
def test_our_description_is_removed_once_the_source_description_is_assigned(world):
    world.steward.describe(OLD)
    world.switch("collibra", assignments="all")

    world.sync(JOB)

    assert (get_description(world), get_description(world, OLD)) == (None, "A steward wrote this")


@pytest.mark.slow
def test_unreadable_assignments_leave_descriptions_unchanged(world):
    before = get_description(world)
    world.fault("collibra", "/assignments/", status=403)

    result = world.run(JOB)

    assert (result.outcome, world.writes()) == ("partial", 0)
    assert "refused to show the asset type's assignment" in result.problems[0].message
    assert get_description(world) == before


@pytest.mark.slow
@pytest.mark.parametrize("scope", [{"domains": ["Sales"]}, {"communities": ["Company"]}])
def test_the_assignment_whose_scope_has_the_domain_applies(start, scope):
    estate = Pipelines().scenario()
    collibra = estate["collibra"]
    collibra["communities"] = [{"name": "Company"}, {"name": "Team", "parent": "Company"}]
    collibra["domains"][1]["community"] = "Team"
    collibra["assignments"] = [
        {"name": "Mapping Specification", "attributes": SOURCE_ATTRIBUTES, **scope}
    ]
    estate["jobs"][JOB]["filters"] = {"include": {"load": SALES, "old": OTHER}}
    world = start(estate)

    world.sync(JOB)

    assert get_description(world) is None
    assert get_description(world, OLD).startswith("Paused: false")


@pytest.mark.slow
def test_only_a_bucket_needs_description_in_a_lake(start):
    project = lake(description="A zone", buckets={"raw": {"description": "Raw files"}})
    world = start(scenario(project, jobs={"lakes": job("dataplex-lakes")}))

    world.sync("lakes")

    assets = world.steward.assets().values()
    described = {
        a.type: a.attributes["Description"] for a in assets if "Description" in a.attributes
    }
    assert described == {"GCS Bucket": "Raw files"}


@given(TEXTS)
def test_multiline_rich_text_is_read_back_as_it_was_written(text):
    kind = MultilineAttributeType("id", "Description", string_type="RICH_TEXT")
    expected = kind.from_source(text)

    assert kind.from_collibra(_normalized(kind.for_import(expected)[0]["value"])) == expected


@given(TEXTS, st.booleans(), st.booleans())
def test_rich_text_reads_the_same_with_and_without_the_parser(text, is_paragraph, is_escaped):
    text = html.escape(text) if is_escaped else text
    value = f"<p>{text}</p>" if is_paragraph else text
    kind = AttributeType("id", "Description", string_type="RICH_TEXT")

    assert kind.from_collibra(value) == extract_text(value, guess_layout=False)
