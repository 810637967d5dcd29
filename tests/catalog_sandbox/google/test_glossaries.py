import pytest
from google.api_core import exceptions

from catalog_sandbox.google.section import Section
from catalog_sandbox.wire import ScenarioError
from tests.catalog_sandbox.driver import GLOBAL, NUMBER, finished
from tests.catalog_sandbox.google.writes import shop, write

GLOSSARY = f"{GLOBAL}/glossaries/words"
NUMBERED = GLOBAL.replace("acme", NUMBER)
ENTRY = f"{NUMBERED}/entryGroups/@dataplex/entries/{NUMBERED}/glossaries/words"
NESTED = {"c": {"parent": "b"}, "b": {"parent": "a"}, "a": {}}


def words(**glossary):
    return shop(glossaries={"words": glossary})


def under(category):
    return f"{GLOSSARY}/categories/{category}" if category else GLOSSARY


def add_term(driver, term_id, category="", **fields):
    term = {"parent": under(category), **fields}
    return driver.glossaries.create_glossary_term(parent=GLOSSARY, term_id=term_id, term=term)


def add_category(driver, category_id, category=""):
    return driver.glossaries.create_glossary_category(
        parent=GLOSSARY, category_id=category_id, category={"parent": under(category)}
    )


def parents(driver, **request):
    terms = driver.glossaries.list_glossary_terms({"parent": GLOSSARY, **request})
    return {term.display_name: term.parent for term in terms}


def test_a_glossary_has_an_etag_and_must_be_empty_to_go(serve):
    driver = serve(shop())
    client = driver.glossaries
    made = finished(client.create_glossary({"parent": GLOBAL, "glossary_id": "words"}))
    assert (made.name, made.display_name) == (GLOSSARY, "words")
    edit = {"name": GLOSSARY, "etag": made.etag, "description": "Ours"}
    finished(client.update_glossary(glossary=edit, update_mask={"paths": ["description"]}))
    with pytest.raises(exceptions.Aborted):
        client.update_glossary(glossary=edit, update_mask={"paths": ["description"]})
    term = add_term(driver, "revenue")
    with pytest.raises(exceptions.FailedPrecondition):
        client.delete_glossary(name=GLOSSARY)
    client.delete_glossary_term(name=term.name)
    finished(client.delete_glossary(name=GLOSSARY))
    assert not list(client.list_glossaries(parent=GLOBAL))
    assert not driver.entries(f"{GLOBAL}/entryGroups/@dataplex")


def test_terms_move_by_mask_and_when_their_category_goes(serve):
    driver = serve(words(categories=NESTED, terms={"other": {}}))
    term = add_term(driver, "revenue", "a", display_name="Revenue")
    moved = {"name": term.name, "parent": under("c")}
    with pytest.raises(exceptions.InvalidArgument):
        driver.glossaries.update_glossary_term(term=moved)
    driver.glossaries.update_glossary_term(term=moved, update_mask={"paths": ["parent"]})
    driver.glossaries.delete_glossary_category(name=under("c"))
    assert parents(driver, filter=f'immediate_parent="{under("b")}"') == {"Revenue": under("b")}


def test_limits(serve):
    driver = serve(words(categories=NESTED | {f"n{number}": {} for number in range(196)}))
    for term_id, fields in (
        ("1st", {}),
        ("a" * 64, {}),
        ("a", {"parent": ""}),
        ("a", {"description": "é" * 513}),
        ("a", {"labels": {"urn": "urn:li:Term"}}),
    ):
        with pytest.raises(exceptions.InvalidArgument):
            add_term(driver, term_id, **fields)
    add_term(driver, "a", "c")
    with pytest.raises(exceptions.AlreadyExists):
        add_term(driver, "a")
    with pytest.raises(exceptions.InvalidArgument, match="3 levels"):
        add_category(driver, "d", "c")
    for parent in ("n0", "b"):
        with pytest.raises(exceptions.InvalidArgument):
            driver.glossaries.update_glossary_category(
                category={"name": under("a"), "parent": under(parent)},
                update_mask={"paths": ["parent"]},
            )
    add_category(driver, "last")
    with pytest.raises(exceptions.FailedPrecondition, match="200"):
        add_category(driver, "more")


def test_what_calls_made_stays_when_the_scenario_changes(serve):
    driver, name = serve(words(terms={"old": {}})), f"{ENTRY}/terms/made"
    driver.switch(entry_lag_seconds=0)
    add_term(driver, "made")
    write(driver, {"dataplex-types.global.overview": {"data": {"content": "Long"}}}, name)
    driver.control("PUT", "/estate/google", words(terms={"new": {}}))
    assert parents(driver).keys() == {"made", "new"}
    entry = driver.entry(name, view="ALL")
    assert (entry.parent_entry, entry.entry_type.rpartition("/")[2]) == (ENTRY, "glossary-term")
    assert entry.aspects["655216118709.global.overview"].data == {"content": "Long"}


@pytest.mark.parametrize(
    ("glossary", "complaint"),
    [
        ({"terms": {"a": {"parent": "b"}}}, "unknown category 'b'"),
        ({"categories": {**NESTED, "d": {"parent": "c"}}}, "at most 3"),
        ({"terms": {"a": {"links": [{"table": "sales.order"}]}}}, "did you mean 'orders'"),
        ({"location": "us", "terms": {"a": {"links": [{"table": "sales.orders"}]}}}, "global"),
    ],
)
def test_a_scenario_keeps_to_the_same_rules(glossary, complaint):
    with pytest.raises(ScenarioError, match=complaint):
        Section.read(words(**glossary), "google")
