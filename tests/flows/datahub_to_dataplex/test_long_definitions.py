"""A definition over 1,024 bytes is shortened, and its full text goes to the overview."""

import html

import pytest
from google.cloud.dataplex_v1 import Entry

from tests.governance import FINANCE, JOB, NUMBER, REVENUE, Catalog, entities, governed, term
from tests.world import codes

OVERVIEW = "655216118709.global.overview"
HOME = f"projects/{NUMBER}/locations/global"
TERM = f"{HOME}/entryGroups/@dataplex/entries/{HOME}/glossaries/datahub/terms/net-revenue"
DEFINITION = "Revenue <after> returns & taxes. " * 42 + "Final sentence"  # 1,400 bytes
STEWARD_OVERVIEW = {"content": "<p>Ask Ada.</p>", "links": [{"url": "https://example.com"}]}


def get_overview(catalog, name=TERM):
    aspects = Entry.to_dict(catalog.client.get_entry(request={"name": name, "view": "ALL"}))
    return aspects["aspects"].get(OVERVIEW, {}).get("data")


def write_overview(world, data):
    world.switch("google", entry_lag_seconds=0)
    request = {"entry": {"name": TERM, "aspects": {OVERVIEW: {"data": data}}}}
    Catalog(world).client.update_entry(request)


def set_definition(world, definition):
    with entities(world) as datahub:
        datahub[REVENUE] = term("Net Revenue", FINANCE, definition)


def test_a_new_term_and_category_get_a_shortened_description_and_the_full_text(start):
    category = term("Finance", definition="数" * 500, kind="glossaryNodeInfo")
    world = start(governed({REVENUE: term("Net Revenue", FINANCE, DEFINITION), FINANCE: category}))
    catalog = Catalog(world)

    (notice,) = world.sync(JOB).notices

    assert (notice.code, notice.samples) == ("unfit-value", ["Finance", "Net Revenue"])
    description = catalog.terms()["net-revenue"][1]
    assert 1000 < len(description.encode()) <= 1024
    assert DEFINITION.startswith(description.removesuffix("…") + " ")
    assert html.escape(DEFINITION) in get_overview(catalog)["content"]
    assert catalog.terms("categories")["finance"][1] == "数" * 340 + "…"
    category_entry = TERM.replace("terms/net-revenue", "categories/finance")
    assert "数" * 500 in get_overview(catalog, category_entry)["content"]
    world.assert_settled(JOB)


def test_a_stewards_overview_survives_each_change_of_the_definition(start):
    world = start(governed())
    catalog = Catalog(world)
    world.sync(JOB)
    write_overview(world, STEWARD_OVERVIEW)

    for definition in (DEFINITION, DEFINITION.replace("Final", "Changed")):
        set_definition(world, definition)
        assert world.sync(JOB).updated == 1
        content = get_overview(catalog)["content"]
        assert content.startswith(STEWARD_OVERVIEW["content"])
        assert (html.escape(definition) in content, content.count("sentence")) == (True, 1)

    set_definition(world, "Short")
    world.sync(JOB)
    assert (get_overview(catalog), catalog.terms()["net-revenue"][1]) == (STEWARD_OVERVIEW, "Short")


@pytest.mark.slow
def test_a_section_that_a_steward_edited_is_kept(start):
    world = start(governed({REVENUE: term("Net Revenue", FINANCE, DEFINITION)}))
    catalog = Catalog(world)
    world.sync(JOB)
    edited_content = get_overview(catalog)["content"].replace("Final", "Ada's final")
    write_overview(world, {"content": edited_content})

    world.sync(JOB)
    assert html.escape(DEFINITION) in get_overview(catalog)["content"].removeprefix(edited_content)
    world.assert_settled(JOB)

    set_definition(world, "Short")
    world.sync(JOB)
    assert get_overview(catalog)["content"] == edited_content


@pytest.mark.slow
def test_an_overview_is_never_truncated_by_dataplex(start):
    world = start(governed({REVENUE: term("Net Revenue " * 30, FINANCE, "a<b " * 50_000)}))
    catalog = Catalog(world)
    assert codes(world.sync(JOB).notices) == ["unfit-value"] * 2
    world.assert_settled(JOB)
    ((name, _, _),) = catalog.terms().values()
    assert name == "Net Revenue " * 20 + "Net Revenue…"

    world = start(governed())
    world.sync(JOB)
    write_overview(world, {"content": "x" * 102_000})
    set_definition(world, DEFINITION)

    (problem,) = world.run(JOB).problems

    assert "exceed 100 KiB" in problem.message
    assert get_overview(Catalog(world)) == {"content": "x" * 102_000}


@pytest.mark.slow
def test_undo_restores_the_description_and_removes_the_section(start):
    world = start(governed())
    world.sync(JOB)
    set_definition(world, DEFINITION)

    world.sync(JOB, undoes=world.sync(JOB).run)

    catalog = Catalog(world)
    assert (catalog.terms()["net-revenue"][1], get_overview(catalog)) == ("After returns", None)
