import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import GLOBAL, NUMBER, ORDERS, SALES, finished, sales
from tests.catalog_sandbox.google.writes import (
    COLUMNS,
    MAP_FIELD,
    TAGS,
    TAGS_TYPE,
    create_type,
    shop,
    tagged,
    tags_by_path,
    template,
    write,
)

CUSTOMER, ZIP = "Schema.customerId", "Schema.billing.zip"
EVERYWHERE = {TAGS: tagged("a"), f"{TAGS}@{CUSTOMER}": tagged("b"), f"{TAGS}@{ZIP}": tagged("c")}


@pytest.fixture
def driver(serve):
    driver = serve(shop())
    create_type(driver)
    return driver


def test_an_aspect_type_is_made_once_and_may_only_gain_optional_fields(driver):
    def update(*fields, etag=""):
        given = {"name": TAGS_TYPE, "etag": etag, "metadata_template": template(*fields)}
        mask = {"paths": ["metadata_template"]}
        return finished(driver.catalog.update_aspect_type(aspect_type=given, update_mask=mask))

    [listed] = driver.catalog.list_aspect_types(parent=GLOBAL)
    assert listed.name == TAGS_TYPE.replace("acme", NUMBER)
    with pytest.raises(exceptions.AlreadyExists):
        create_type(driver)
    note = {"name": "note", "index": 2, "type_": "string"}
    assert update(MAP_FIELD, note, etag=listed.etag) == driver.catalog.get_aspect_type(
        name=TAGS_TYPE
    )
    with pytest.raises(exceptions.Aborted):
        update(MAP_FIELD, note, etag=listed.etag)
    for fields in ([note], [MAP_FIELD, {**note, "type_": "int"}]):
        with pytest.raises(exceptions.InvalidArgument):
            update(*fields)
    for field in ({**note, "index": 0}, {**note, "name": "No"}, {**note, "type_": "map"}):
        with pytest.raises(exceptions.InvalidArgument):
            create_type(driver, "other", [field])


def test_a_write_replaces_the_data_and_moves_only_the_entrys_own_time(driver):
    before = driver.entry(ORDERS)
    write(driver, {"acme.global.tags": tagged("a", "b")})
    write(driver, {"acme.global.tags": tagged("c")})
    assert tags_by_path(driver) == {"": ["c"]}
    after = driver.entry(ORDERS)
    assert "data" not in after.aspects[TAGS]
    assert after.update_time > before.update_time
    assert after.entry_source == before.entry_source


def test_keys_bound_what_is_written_and_deleted(driver):
    for keys, left in (
        ([], {"", CUSTOMER, ZIP}),
        ([TAGS], {CUSTOMER, ZIP}),
        ([f"acme.global.tags@{ZIP}"], {"", CUSTOMER}),
        ([f"*@{CUSTOMER}"], {"", ZIP}),
        ([f"{TAGS}@*"], set()),
    ):
        write(driver, EVERYWHERE)
        write(driver, {}, aspect_keys=keys, delete_missing_aspects=True)
        assert tags_by_path(driver).keys() == left
    write(driver, EVERYWHERE, aspect_keys=[TAGS])
    assert tags_by_path(driver) == {"": ["a"]}


def test_modify_without_keys_deletes_every_other_optional_aspect(driver):
    write(driver, EVERYWHERE)
    entry = {"name": ORDERS, "aspects": {TAGS: tagged("z")}}
    request = {"name": "projects/acme/locations/eu", "entry": entry, "delete_missing_aspects": True}
    driver.catalog.modify_entry(request)
    assert tags_by_path(driver) == {"": ["z"]}


def test_lookup_does_not_tell_missing_from_forbidden(driver):
    request = {"name": "projects/acme/locations/eu", "entry": ORDERS}
    assert driver.catalog.lookup_entry(request) == driver.entry(ORDERS)
    with pytest.raises(exceptions.PermissionDenied):
        driver.catalog.lookup_entry({**request, "entry": f"{SALES}/tables/gone"})


def test_a_refused_write_changes_nothing(driver):
    create_type(driver, "regional", parent="projects/acme/locations/us")
    for bad in (
        {f"{TAGS}@Schema.customerid": tagged("a")},
        {f"{TAGS}@{ZIP}": {"data": {"stranger": "x"}}},
        {f"{TAGS}@{ZIP}": {"data": {"tags": {"a": True}}}},
        {f"{TAGS}@{ZIP}": tagged("x" * 120 * 1024)},
        {"acme.global.tags": tagged("twice")},
        {"acme.us.regional": tagged("a")},
        {"dataplex-types.global.schema": {"data": {"fields": []}}},
    ):
        with pytest.raises(exceptions.InvalidArgument):
            write(driver, {TAGS: tagged("a"), **bad})
    with pytest.raises(exceptions.PermissionDenied):
        write(driver, {"acme.global.unmade": tagged("a")})
    with pytest.raises(exceptions.NotFound):
        write(driver, EVERYWHERE, f"{SALES}/tables/gone")
    with pytest.raises(exceptions.InvalidArgument):
        write(driver, EVERYWHERE, f"{SALES}/tables/gone", allow_missing=True)
    assert tags_by_path(driver) == {}


def test_limits_on_a_request_an_entry_and_a_read(driver):
    driver.control("PUT", "/estate/google", shop([{"name": f"c{n}"} for n in range(150)]))

    def fill(numbers, size):
        write(driver, {f"{TAGS}@Schema.c{n}": tagged("x" * size) for n in numbers})

    fill(range(150), 1)
    assert len(tags_by_path(driver)) == 100
    with pytest.raises(exceptions.InvalidArgument, match="2 MB"):
        fill(range(21), 100_000)
    fill(range(20), 100_000)
    fill(range(20, 40), 100_000)
    with pytest.raises(exceptions.InvalidArgument, match="5 MB"):
        fill(range(40, 60), 100_000)


def test_written_aspects_stay_on_what_survives(driver):
    driver.switch(aspects_die_with_column=True)
    write(driver, EVERYWHERE)
    driver.control("PUT", "/estate/google", shop(COLUMNS[:1]))
    assert tags_by_path(driver).keys() == {"", CUSTOMER}
    driver.switch(aspects_die_with_column=False)
    driver.control("PUT", "/estate/google", shop([]))
    assert tags_by_path(driver).keys() == {"", CUSTOMER}
    write(driver, {}, aspect_keys=[f"{TAGS}@{CUSTOMER}"], delete_missing_aspects=True)
    assert tags_by_path(driver).keys() == {""}


def test_an_aspect_of_the_scenario_can_be_replaced_and_stays_deleted(serve):
    table = {"aspects": {"tags": {"tags": {"old": "true"}}}}
    driver = serve(sales({"orders": table}))
    write(driver, {TAGS: tagged("new")})
    assert tags_by_path(driver) == {"": ["new"]}
    write(driver, {}, aspect_keys=[TAGS], delete_missing_aspects=True)
    driver.control("PUT", "/estate/google", sales({"orders": {**table, "description": "new"}}))
    assert tags_by_path(driver) == {}


def test_paths_may_come_back_in_lower_case(driver):
    driver.switch(column_paths_lower_cased=True)
    write(driver, {f"{TAGS}@{CUSTOMER}": tagged("a")})
    assert tags_by_path(driver) == {"Schema.customerid": ["a"]}
    write(driver, {}, aspect_keys=[f"{TAGS}@{CUSTOMER}"], delete_missing_aspects=True)
    assert tags_by_path(driver) == {}


def test_quotas_can_be_scaled_and_their_window_shortened(serve, monkeypatch):
    driver, clock = serve(shop(), quotas=True), "catalog_sandbox.google.quotas.monotonic"
    driver.switch(quota_scale=2 / 1500, quota_seconds=5)
    monkeypatch.setattr(clock, lambda: 0)
    write(driver, {})
    write(driver, {})
    with pytest.raises(exceptions.ResourceExhausted):
        write(driver, {})
    monkeypatch.setattr(clock, lambda: 5)
    write(driver, {})
