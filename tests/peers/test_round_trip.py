"""DataHub's own Dataplex source reads the sandbox before and after our sync."""

from tests.governance import (
    CUSTOMERS,
    JOB,
    PII,
    REVENUE,
    Catalog,
    edited,
    entities,
    governed,
    properties,
    tags,
    terms,
    urn,
)
from tests.peers.test_dataplex_source import LOCATIONS, PROJECT, values

THEIRS = "urn:li:glossaryTerm:dataplex.p.global.words.theirs"
TABLE = urn("p.sales.Orders")


def test_its_urns_resolve_and_what_it_brings_back_causes_no_write(start, run_dataplex_source):
    table = {**PROJECT["datasets"]["sales"]["tables"]["Orders"], "aspects": {"team": {"a": "b"}}}
    project = {
        **PROJECT,
        "datasets": {"sales": {"location": "eu", "tables": {"Orders": table}}},
        "glossaries": {"words": {"terms": {"theirs": {}}}},
    }
    world = start(governed({}, project=project))
    endpoints, catalog = world.sandbox.endpoints, Catalog(world)
    before = values(
        run_dataplex_source(endpoints, ["p"], LOCATIONS, glossaries=False), "datasetProperties"
    )
    assert len(before) == 6

    # Only the URNs go into DataHub, so we must find each entry without its `dataplex_entry_id`.
    with entities(world) as datahub:
        datahub |= {name: tags(PII) | properties(90) | terms(REVENUE) for name in before}
        datahub[TABLE] |= terms() | edited(customerId=tags(PII) | terms(REVENUE))
    assert world.sync(JOB).notices == []
    for about in before.values():
        aspects = catalog.aspects(about["customProperties"]["dataplex_entry_id"])
        assert (aspects["tags"], aspects["properties"]) == (
            {"PII": "true"},
            {"Retention days": "90"},
        )

    emitted = run_dataplex_source(endpoints, ["p"], LOCATIONS, glossaries=True)

    after = values(emitted, "datasetProperties")
    assert "dataplex_team_a" in after[TABLE]["customProperties"]  # it does import aspects
    # It takes the end of an aspect's key for its type, so its filter misses those on columns.
    assert {
        (name, key)
        for name, about in after.items()
        for key in about["customProperties"].keys() - before[name]["customProperties"].keys()
    } == {
        (TABLE, f"dataplex_{key}")
        for key in ("aspect_customerId", "customerId_tags", "customerId_search_text")
    }
    assert set(values(emitted, "glossaryTermInfo")) == {THEIRS}
    applied = values(emitted, "glossaryTerms")
    assert {name: [term["urn"] for term in its["terms"]] for name, its in applied.items()} == {
        name: [REVENUE] for name in before
    }

    # What it would write to DataHub, the column's term on the table too, changes nothing here.
    with entities(world) as datahub:
        for aspect in (
            "glossaryTerms",
            "glossaryTermInfo",
            "glossaryNodeInfo",
            "datasetProperties",
        ):
            for name, value in values(emitted, aspect).items():
                datahub[name] = {**datahub.get(name, {}), aspect: value}
    world.assert_settled(JOB)
    assert catalog.links("sales.Orders") == ["net-revenue@customerId"]


def test_with_a_list_of_allowed_types_it_imports_no_aspect_of_a_column(start, run_dataplex_source):
    world = start(governed())
    world.sync(JOB)

    emitted = run_dataplex_source(
        world.sandbox.endpoints,
        ["p"],
        ["eu"],
        glossaries=False,
        aspect_type_pattern={"allow": ["storage$"]},
    )

    keys = values(emitted, "datasetProperties")[CUSTOMERS]["customProperties"]
    assert [key for key in keys if "_aspect_" in key] == ["dataplex_aspect_storage"]
