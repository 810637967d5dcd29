"""Terms become a glossary and links."""

from itertools import pairwise

import pytest

from catalog_sync.systems.dataplex.annotating.ids import candidates
from tests.estates import dataset, table
from tests.governance import (
    CHURN,
    CUSTOMERS,
    FINANCE,
    GLOSSARY,
    JOB,
    ORDERS,
    REVENUE,
    Catalog,
    calls_to,
    edited,
    entities,
    governed,
    node,
    term,
    terms,
    urn,
)
from tests.world import codes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Net  Revenue (€)", "net-revenue"),
        ("401k", "t-401k"),
        ("a" * 62 + " b", "a" * 62),
        ("_x_", "x"),
    ],
)
def test_ids(name, expected):
    assert next(candidates(name, "id")) == expected


def test_an_empty_or_taken_id_gets_a_hash(start):
    said = {CHURN: term("Net revenue"), "urn:li:glossaryTerm:j": term("売上")}
    world = start(governed(said))
    world.sync(JOB)

    ids = sorted(Catalog(world).terms())
    assert [its_id.rpartition("-")[0] for its_id in ids] == ["net", "net-revenue", "t"]
    world.assert_settled(JOB)


@pytest.mark.parametrize("event", [False, True])
def test_a_rename_and_a_move_keep_the_id_and_the_link(start, event):
    world = start(governed())
    world.sync(JOB)
    with entities(world) as datahub:
        datahub["urn:li:glossaryNode:sales"] = node("Sales", FINANCE)
        datahub[REVENUE] = term("Turnover", "urn:li:glossaryNode:sales")
    links = calls_to(world, "CreateEntryLink", "DeleteEntryLink")

    world.sync(JOB, event=event)

    assert Catalog(world).terms() == {"net-revenue": ("Turnover", "", "sales")}
    assert Catalog(world).terms("categories")["sales"] == ("Sales", "", "finance")
    assert links == []
    world.assert_settled(JOB)


def test_a_deep_term_goes_under_its_third_ancestor(start):
    levels = [FINANCE, *(f"urn:li:glossaryNode:n{n}" for n in range(2, 6))]
    said = {below: node(below[-2:], above) for above, below in pairwise(levels)}
    world = start(governed(said | {CHURN: term("Churn", levels[-1])}))

    (notice,) = world.sync(JOB).notices

    assert (notice.message.startswith("Moved"), notice.samples) == (True, ["Churn"])
    assert Catalog(world).terms()["churn"] == ("Churn", "", "n3")
    assert sorted(Catalog(world).terms("categories")) == ["finance", "n2", "n3"]
    world.assert_settled(JOB)


def test_what_datahub_imported_from_dataplex_is_not_sent_back(start):
    imported = "urn:li:glossaryTerm:dataplex.p.global.business.margin"
    said = {
        "urn:li:glossaryNode:dataplex.p.global.business": node("Business"),
        imported: term("Margin"),
        ORDERS: terms(imported, REVENUE, time=0) | edited(id=terms(REVENUE)),
        CUSTOMERS: terms(REVENUE) | edited(id=terms(REVENUE)),
    }
    world = start(governed(said))
    world.sync(JOB)

    catalog = Catalog(world)
    assert ([*catalog.terms()], [*catalog.terms("categories")]) == (["net-revenue"], ["finance"])
    assert catalog.links("sales.orders") == ["net-revenue@id"]
    assert catalog.links("sales.customers") == ["net-revenue", "net-revenue@id"]


def test_an_unmarked_term_is_a_conflict_until_adopted_and_its_native_link_stays(start):
    theirs = {
        "net-revenue": {
            "display_name": "Old",
            "labels": {"team": "x"},
            "links": [{"table": "sales.orders"}],
        }
    }
    estate = governed(
        {ORDERS: terms(REVENUE), CUSTOMERS: terms(REVENUE)},
        project={"glossaries": {"datahub": {"terms": theirs}}},
    )
    world = start(estate)
    catalog, deletions = Catalog(world), calls_to(world, "DeleteEntryLink")

    result = world.run(JOB)
    assert (result.outcome, result.conflicts) == ("partial", 1)
    assert (catalog.terms(), catalog.links("sales.customers")) == (
        {"net-revenue": ("Old", "", "")},
        [],
    )

    world.sync(JOB, adopt=True)
    assert catalog.terms() == {"net-revenue": ("Net Revenue", "After returns", "finance")}
    assert (
        catalog.glossaries.get_glossary_term(name=f"{GLOSSARY}/terms/net-revenue").labels["team"]
        == "x"
    )
    assert catalog.links("sales.orders") == catalog.links("sales.customers") == ["net-revenue"]
    world.assert_settled(JOB)

    with entities(world) as datahub:
        datahub |= {ORDERS: terms(), CUSTOMERS: terms(), CHURN: term("Churn")}
        del datahub[REVENUE], datahub[FINANCE]
    assert codes(world.sync(JOB).notices) == ["kept", "kept"]
    assert (catalog.links("sales.orders"), catalog.links("sales.customers")) == (
        ["net-revenue"],
        [],
    )
    assert (len(deletions), "net-revenue" in catalog.terms()) == (1, True)


def test_a_deleted_term_goes_with_its_links_its_category_and_its_mapping(start):
    world = start(governed({CHURN: term("Churn"), ORDERS: terms(REVENUE)}))
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[REVENUE]["status"] = {"removed": True}
        del datahub[FINANCE]

    assert world.sync(JOB).removed == 4

    catalog = Catalog(world)
    assert ([*catalog.terms()], catalog.terms("categories"), catalog.links("sales.orders")) == (
        ["churn"],
        {},
        [],
    )
    world.assert_settled(JOB)


@pytest.mark.parametrize("journal", [False, True])
def test_lost_state_makes_no_second_term_or_link_and_forgets_nothing(start, journal):
    world = start(governed())
    with entities(world) as datahub:
        datahub[CHURN] = term("Churn")
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[REVENUE] = term("Renamed", FINANCE)
        datahub[CUSTOMERS] = edited()
        del datahub[CHURN]
    world.lose(journal=journal)

    assert world.sync(JOB).created == 0

    catalog = Catalog(world)
    assert catalog.terms() == {"net-revenue": ("Renamed", "", "finance")}
    assert (catalog.links("sales.orders"), catalog.aspects("sales.customers")) == (
        ["net-revenue"],
        {},
    )
    world.assert_settled(JOB)


@pytest.mark.parametrize(
    "call", ["CreateGlossaryTerm", "CreateEntryLink", "CreateGlossary", "CreateAspectType"]
)
def test_a_create_whose_answer_is_lost_makes_one(start, call):
    world = start(governed())
    world.fault("dataplex", call + "\n", kind="lost_answer", times=1)
    world.sync(JOB)

    assert ([*Catalog(world).terms()], Catalog(world).links("sales.orders")) == (
        ["net-revenue"],
    ) * 2
    world.assert_settled(JOB)


def test_a_full_glossary_is_reported_by_name(start):
    theirs = {"datahub": {"terms": {f"theirs-{n}": {} for n in range(4997)}}}
    said = {f"urn:li:glossaryNode:n{n:03}": node(f"Node {n}") for n in range(200)}
    said |= {
        CHURN: term("Churn"),
        ORDERS: terms(CHURN, "urn:li:glossaryTerm:z"),
    }
    said |= {f"urn:li:glossaryTerm:{x}": term(x.upper(), "urn:li:glossaryNode:n199") for x in "yz"}
    world = start(governed(said, project={"glossaries": theirs}))

    problems = world.run(JOB).problems

    assert [(p.code, p.samples) for p in problems] == [
        ("no-room", ["Node 199"]),
        ("no-room", ["Z"]),
    ]
    catalog = Catalog(world)
    found = catalog.terms()
    assert (len(found), found["churn"], found["y"]) == (5000, ("Churn", "", ""), ("Y", "", ""))
    assert (len(catalog.terms("categories")), catalog.links("sales.orders")) == (200, ["churn"])
    assert (codes(world.run(JOB).problems), world.writes("dataplex")) == (codes(problems), 0)


def test_only_terms_takes_those_terms_and_their_categories(start):
    said = {
        "urn:li:glossaryNode:x": node("X"),
        CHURN: term("Churn", "urn:li:glossaryNode:x"),
        ORDERS: terms(REVENUE, CHURN),
    }
    world = start(governed(said, target={"only_terms": ["Net Revenue"]}))
    world.sync(JOB)

    catalog = Catalog(world)
    assert [*catalog.terms()] == catalog.links("sales.orders") == ["net-revenue"]
    assert [*catalog.terms("categories")] == ["finance"]


@pytest.mark.parametrize("refused", ["platformResource/batchGet", "platformResource?async"])
def test_a_refused_map_back_is_a_notice(start, refused):
    world = start(governed())
    world.fault("datahub", refused, status=403)

    (notice,) = world.sync(JOB).notices

    assert (notice.message.startswith("Not mapped back"), Catalog(world).links("sales.orders")) == (
        True,
        ["net-revenue"],
    )
    world.heal()
    assert world.sync(JOB).created == 1


def test_without_map_back_datahub_is_only_read(start):
    estate = governed()
    estate["jobs"][JOB]["source"]["map_back"] = False
    world = start(estate)
    world.sync(JOB)

    assert world.writes("datahub") == 0


def tree(**parents):
    def named(name):
        return name and f"urn:li:glossaryNode:{name}"

    return {named(name): node(name, named(parent)) for name, parent in parents.items()}


def categories(world):
    found = Catalog(world).terms("categories")
    return {name: parent for name, (*_, parent) in found.items() if name != "finance"}


@pytest.mark.parametrize("event", [False, True])
def test_a_moved_node_takes_what_is_below_it_out_of_depth_and_back(start, event):
    said = tree(top="", a="", b="a", c="b") | {CHURN: term("Churn", "urn:li:glossaryNode:c")}
    world = start(governed(said))
    world.sync(JOB)

    for parent, expected, holder in (
        ("top", {"top": "", "a": "top", "b": "a"}, "b"),
        ("", {"top": "", "a": "", "b": "a", "c": "b"}, "c"),
    ):
        with entities(world) as datahub:
            datahub |= tree(a=parent)
        world.sync(JOB, event=event)
        assert (categories(world), Catalog(world).terms()["churn"][2]) == (expected, holder)
    world.assert_settled(JOB)


def test_categories_are_written_from_the_top_even_past_one_that_stays(start):
    world = start(governed(tree(top="", x="top", y="x")))
    world.sync(JOB)
    with entities(world) as datahub:
        datahub |= tree(x="", a="y", top="x")

    world.sync(JOB)

    assert categories(world) == {"x": "", "y": "x", "a": "y", "top": "x"}


@pytest.mark.parametrize(("hard", "links_die"), [(True, True), (False, False)])
def test_a_term_deleted_by_event_goes_with_its_links(start, hard, links_die):
    world = start(governed({CHURN: term("Churn"), ORDERS: terms(REVENUE, CHURN)}))
    world.switch("google", links_die_with_term=links_die)
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[REVENUE]["status"] = {"removed": True}
        if hard:
            del datahub[REVENUE]

    world.sync(JOB, event=True)

    assert [*Catalog(world).terms()] == Catalog(world).links("sales.orders") == ["churn"]
    world.assert_settled(JOB)


def test_a_term_stays_if_its_links_may_not_be_looked_up(start):
    world = start(governed({CHURN: term("Churn")}))
    world.sync(JOB)
    with entities(world) as datahub:
        del datahub[CHURN]
    world.fault("dataplex", "LookupEntryLinks", status=403)

    assert codes(world.run(JOB).problems) == ["delete-check-failed"]
    assert "churn" in Catalog(world).terms()


def test_a_term_that_was_never_made_gets_no_links_and_holds_no_id(start):
    world = start(governed())
    world.fault("dataplex", "CreateGlossaryTerm", status=400)
    links = calls_to(world, "CreateEntryLink")
    assert (codes(world.run(JOB).problems), links) == (["write-refused"], [])
    world.heal()
    with entities(world) as datahub:
        datahub[CHURN] = datahub.pop(REVENUE)

    world.sync(JOB)

    assert [*Catalog(world).terms()] == ["net-revenue"]
    world.assert_settled(JOB)


def test_a_term_that_is_gone_on_both_sides_frees_its_id(start):
    world = start(governed({}))
    world.sync(JOB)
    Catalog(world).glossaries.delete_glossary_term(name=f"{GLOSSARY}/terms/net-revenue")
    with entities(world) as datahub:
        datahub[CHURN] = datahub.pop(REVENUE)

    world.sync(JOB)

    assert [*Catalog(world).terms()] == ["net-revenue"]


def test_an_empty_reply_for_a_term_is_not_believed(start):
    world = start(governed())
    world.sync(JOB)
    world.fault("dataplex", "GetGlossaryTerm", kind="empty")

    world.assert_settled(JOB)


def test_columns_that_differ_only_in_letter_case_get_a_link_each(start):
    said = {urn("p.odd.t"): edited(key=terms(REVENUE), KEY=terms(REVENUE))}
    world = start(governed(said, odd=dataset(t=table("key", "KEY"))))
    world.sync(JOB)

    assert Catalog(world).links("odd.t") == ["net-revenue@KEY", "net-revenue@key"]


def test_a_link_whose_path_comes_back_in_lower_case_is_deleted(start):
    world = start(governed({ORDERS: edited(customerId=terms(REVENUE))}))
    world.switch("google", column_paths_lower_cased=True)
    world.sync(JOB)
    with entities(world) as datahub:
        datahub[ORDERS] = edited()

    assert (world.sync(JOB).removed, Catalog(world).links("sales.orders")) == (1, [])
