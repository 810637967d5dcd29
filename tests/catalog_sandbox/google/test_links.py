import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import BIGQUERY_GROUP, NUMBER, ORDERS, SYSTEM_TYPES
from tests.catalog_sandbox.google.writes import COLUMNS, shop, write

DEFINITION = f"{SYSTEM_TYPES}/entryLinkTypes/definition"
NUMBERED = f"projects/{NUMBER}/locations/global"
TERMS_GROUP = f"{NUMBERED}/entryGroups/@dataplex"
TERM = f"{TERMS_GROUP}/entries/{NUMBERED}/glossaries/words/terms/revenue"
LISTING = f"/v1/{BIGQUERY_GROUP.replace('acme', NUMBER)}/entryLinks"
NUMBERED_ORDERS = ORDERS.replace("acme", NUMBER, 1)
WIDE = [{"name": f"c{number}"} for number in range(12)]


def estate(columns=COLUMNS, links=()):
    return shop(columns, glossaries={"words": {"terms": {"revenue": {"links": links}}}})


def link(driver, link_id, path="", parent=BIGQUERY_GROUP, target=TERM, source=NUMBERED_ORDERS):
    references = [
        {"name": source, "path": path, "type_": "SOURCE"},
        {"name": target, "type_": "TARGET"},
    ]
    given = {"entry_link_type": DEFINITION, "entry_references": references}
    return driver.catalog.create_entry_link(parent=parent, entry_link_id=link_id, entry_link=given)


def lookup(driver, entry=NUMBERED_ORDERS, location="eu", **request):
    name = f"projects/acme/locations/{location}"
    return driver.catalog.lookup_entry_links({"name": name, "entry": entry, **request})


def listed(driver, **parameters):
    links = driver.get("dataplex", LISTING, **parameters).json().get("entryLinks", [])
    return [each["name"].rpartition("/")[2] for each in links]


def test_a_link_lives_in_its_assets_group_and_is_never_doubled(serve):
    driver = serve(estate())
    made = link(driver, "one", "Schema.billing.zip")
    assert driver.catalog.get_entry_link(name=f"{BIGQUERY_GROUP}/entryLinks/one") == made
    with pytest.raises(exceptions.AlreadyExists):
        link(driver, "one")
    with pytest.raises(exceptions.FailedPrecondition, match="already exists"):
        link(driver, "two", "Schema.billing.zip")
    for arguments in (("a_b",), ("two", "Schema.gone"), ("two", "", TERMS_GROUP)):
        with pytest.raises(exceptions.InvalidArgument):
            link(driver, *arguments)
    with pytest.raises(exceptions.NotFound):
        link(driver, "two", target=f"{TERM}-gone")
    driver.catalog.delete_entry_link(name=made.name)
    with pytest.raises(exceptions.NotFound):
        driver.catalog.delete_entry_link(name=made.name)


def test_link_calls_name_entries_by_project_number(serve):
    driver = serve(estate())
    for reference in ({"source": ORDERS}, {"target": TERM.replace(NUMBER, "acme", 1)}):
        with pytest.raises(exceptions.PermissionDenied):
            link(driver, "one", **reference)
    driver.switch(asset_reference_needs_project_number=False)
    link(driver, "one", source=ORDERS)
    with pytest.raises(exceptions.PermissionDenied):
        lookup(driver, ORDERS)
    driver.switch(link_calls_need_project_number=False)
    assert len(list(lookup(driver, ORDERS))) == 1


def test_the_entries_of_a_new_term_and_a_new_table_appear_after_a_lag(serve):
    driver, glossary = serve(estate()), f"{NUMBERED}/glossaries/words"
    driver.switch(entry_lag_seconds=3600, table_entry_lag_seconds=3600)
    driver.glossaries.create_glossary_term(
        parent=glossary, term_id="new", term={"parent": glossary}
    )
    new_term, new_table = TERM.replace("revenue", "new"), f"{NUMBERED_ORDERS}_new"
    section = estate()
    section["projects"]["acme"]["datasets"]["sales"]["tables"]["orders_new"] = {}
    driver.control("PUT", "/estate/google", section)
    for name, reference in ((new_term, "target"), (new_table, "source")):
        with pytest.raises(exceptions.NotFound, match="does not exist"):
            driver.entry(name)
        with pytest.raises(exceptions.NotFound, match="does not exist"):
            link(driver, "one", **{reference: name})
        with pytest.raises(exceptions.PermissionDenied, match="managed entry group"):
            write(driver, {}, name)
    driver.switch(entry_lag_seconds=0, table_entry_lag_seconds=0)
    link(driver, "one", source=new_table, target=new_term)
    assert listed(driver) == ["one"]


def test_a_lookup_covers_one_location_ten_links_at_a_time(serve):
    links = [{"table": "sales.orders", "column": column["name"]} for column in WIDE]
    driver = serve(estate(WIDE, links))
    assert [len(page.entry_links) for page in lookup(driver, page_size=100).pages] == [10, 2]
    assert len(list(lookup(driver, TERM, entry_link_types=[DEFINITION]))) == 12
    with pytest.raises(exceptions.NotFound):
        lookup(driver, TERM, entry_mode="SOURCE")
    driver.switch(empty_link_lookup_status="OK")
    assert not list(lookup(driver, TERM, "global"))
    driver.switch(link_lookup_covers="all_locations")
    assert len(list(lookup(driver, TERM, "global"))) == 12


def test_rest_lists_a_groups_links(serve):
    driver = serve(estate(links=[{"table": "acme.sales.orders", "id": "by-hand"}]))
    link(driver, "made", "Schema.customerId")
    page = driver.get("dataplex", LISTING, pageSize=1).json()
    assert [end["type"] for end in page["entryLinks"][0]["entryReferences"]] == ["SOURCE", "TARGET"]
    assert listed(driver, pageToken=page["nextPageToken"]) == ["made"]
    both = f'entry_link_type="{DEFINITION}" AND entry_references.name="{TERM}"'
    assert listed(driver, filter=both) == ["by-hand", "made"]
    assert listed(driver, filter=both.replace("definition", "synonym")) == []
    assert driver.get("dataplex", LISTING.replace(NUMBER, "acme")).status_code == 400
    driver.switch(entry_links_list=False)
    assert driver.get("dataplex", LISTING).status_code == 404


@pytest.mark.parametrize("die", [True, False])
def test_links_may_outlive_their_column_and_their_term(serve, die):
    driver = serve(estate(links=[{"table": "sales.orders", "column": "billing", "id": "native"}]))
    driver.switch(links_die_with_column=die, links_die_with_term=die)
    link(driver, "column", "Schema.customerId")
    link(driver, "table")
    driver.control("PUT", "/estate/google", estate(COLUMNS[1:]))
    assert listed(driver) == (["table"] if die else ["column", "table"])
    driver.glossaries.delete_glossary_term(name=TERM.partition("/entries/")[2])
    assert listed(driver) == ([] if die else ["column", "table"])
