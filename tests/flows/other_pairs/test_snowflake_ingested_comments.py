"""A description that DataHub copied from Snowflake never replaces or removes a DBA's comment."""

import pytest

from tests import governance as hub
from tests.warehouse import Warehouse, edit_snowflake, in_snowflake

INVOICES = hub.urn("fin.public.invoices", "snowflake")


def start_synced(start, comment):
    entities = {INVOICES: {"datasetProperties": {"description": "Original"}}}
    target = {"type": "snowflake", "mappings": [{"from": "description", "property": "comment"}]}
    jobs = {"labels": {"source": {"type": "datahub"}, "target": target}}
    section = Warehouse().table(comment=comment)["snowflake"]
    world = start(hub.governed(entities) | {"snowflake": section, "jobs": jobs})
    world.sync("labels")
    assert get_comment(world) == "Original"
    return world


def get_comment(world):
    return in_snowflake(world).get("INVOICES", {}).get("comment")


def set_comment(world, comment):
    with edit_snowflake(world) as objects:
        objects["INVOICES"]["comment"] = comment


def set_descriptions(world, ingested, edited=""):
    with hub.entities(world) as entities:
        entities[INVOICES] = {
            "datasetProperties": {"description": ingested},
            "editableDatasetProperties": {"description": edited},
        }


def test_a_copy_fills_an_empty_comment_and_a_later_edit_stays_even_under_adopt(start):
    world = start_synced(start, None)
    set_comment(world, "The DBA's edit")

    assert world.assert_settled("labels").notices == []
    world.sync("labels", adopt=True)
    assert get_comment(world) == "The DBA's edit"


@pytest.mark.parametrize("comments", [[None], ["The DBA's edit", None]])
def test_an_outdated_copy_does_not_restore_a_comment_that_the_dba_removed(start, comments):
    world = start_synced(start, "Original")
    for comment in comments:
        set_comment(world, comment)
        world.assert_settled("labels")

    world.assert_settled("labels")
    assert get_comment(world) is None
    set_descriptions(world, "Original", "The steward's edit")
    world.sync("labels")
    assert get_comment(world) == "The steward's edit"


def test_a_comment_that_the_job_wrote_is_restored_after_a_rebuild(start):
    world = start_synced(start, None)
    set_comment(world, None)

    world.sync("labels")
    assert get_comment(world) == "Original"


def test_a_comment_that_datahub_copied_is_not_unset_when_the_copy_goes(start):
    world = start_synced(start, "Original")
    set_descriptions(world, "")

    world.assert_settled("labels")
    assert get_comment(world) == "Original"


def test_a_steward_replaces_the_copied_comment_and_an_outdated_copy_does_not_revert_it(start):
    world = start_synced(start, "Original")
    set_descriptions(world, "Original", "The steward's edit")
    world.sync("labels")
    set_descriptions(world, "Original")

    world.assert_settled("labels")
    assert get_comment(world) == "The steward's edit"
    set_descriptions(world, "")
    world.sync("labels")
    assert get_comment(world) is None


def test_edits_on_both_sides_are_a_conflict(start):
    world = start_synced(start, "Original")
    set_comment(world, "The DBA's edit")
    set_descriptions(world, "Original", "The steward's edit")

    assert (world.run("labels").conflicts, get_comment(world)) == (1, "The DBA's edit")
