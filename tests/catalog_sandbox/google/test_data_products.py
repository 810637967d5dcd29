import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import NUMBER, finished, google
from tests.catalog_sandbox.google.writes import write

EU = f"projects/{NUMBER}/locations/eu"
PRODUCT = f"{EU}/dataProducts/book"
ENTRY = f"{EU}/entryGroups/@dataplex/entries/{PRODUCT}"
DATASETS = "//bigquery.googleapis.com/projects/acme/datasets"
REQUIRED = {"display_name": "Book", "owner_emails": ["ada@example.com"]}


def estate(**products):
    datasets = {
        "sales": {
            "location": "eu",
            "generate": {"tables": 51},
            "tables": {"t0": {"labels": {"a": "b"}}},
        },
        "far": {"tables": {"t0": {}}},
        "empty": {},
    }
    return google(datasets=datasets, data_products=products)


def book(tables=0, **fields):
    return estate(
        book={"location": "eu", "assets": [f"sales.t{n}" for n in range(tables)], **fields}
    )


def create(driver, product_id="book", parent=EU, fields=REQUIRED, **request):
    request = {"parent": parent, "data_product_id": product_id, "data_product": fields, **request}
    return finished(driver.products.create_data_product(request))


def update(driver, fields, *paths, name=PRODUCT):
    given = {"name": name, **fields}
    return finished(
        driver.products.update_data_product(data_product=given, update_mask={"paths": paths})
    )


def add(driver, table, asset_id="", dataset="sales"):
    asset = {"resource": f"{DATASETS}/{dataset}/tables/{table}"}
    return driver.products.create_data_asset(
        parent=PRODUCT, data_asset=asset, data_asset_id=asset_id
    )


def tables(driver):
    assets = driver.products.list_data_assets(parent=PRODUCT)
    return sorted(asset.resource.rpartition("/")[2] for asset in assets)


def test_a_product_has_an_entry_and_must_be_empty_to_go(serve):
    driver = serve(estate())
    driver.switch(entry_lag_seconds=0)
    create(driver, validate_only=True)
    assert create(driver, parent="projects/acme/locations/eu").name == PRODUCT
    with pytest.raises(exceptions.AlreadyExists):
        create(driver)
    overview = {"content": "Orders", "links": [{"url": "https://example.com", "title": "Docs"}]}
    write(driver, {"dataplex-types.global.overview": {"data": overview}}, ENTRY)
    update(driver, {"display_name": "New"}, "display_name")
    entry = driver.entry(ENTRY, view="ALL")
    assert entry.entry_source.display_name == "New"
    assert entry.aspects["655216118709.global.overview"].data["content"] == "Orders"
    asset = finished(add(driver, "t0", "ours"))
    assert driver.products.get_data_asset(name=f"{PRODUCT}/dataAssets/ours") == asset
    with pytest.raises(exceptions.FailedPrecondition):
        driver.products.delete_data_product(name=PRODUCT)
    finished(driver.products.delete_data_asset(name=asset.name))
    finished(driver.products.delete_data_product(name=PRODUCT))
    with pytest.raises(exceptions.NotFound):
        driver.entry(ENTRY)


def test_an_empty_mask_overwrites_everything_and_a_stale_etag_aborts(serve):
    driver = serve(book(description="Old", cortex=True))
    masked = update(driver, {"description": "New", "icon": b"x"}, "description", "icon")
    assert masked.labels == {
        "cortex-framework-created": "true",
        "cortex-framework-version": "7-0-0",
    }
    finished(add(driver, "t0"))
    with pytest.raises(exceptions.Aborted):
        update(driver, {"etag": masked.etag}, "labels")
    whole = update(
        driver, {**REQUIRED, "etag": driver.products.get_data_product(name=PRODUCT).etag}
    )
    assert (whole.description, whole.labels, whole.icon, whole.asset_count) == ("", {}, b"", 1)
    assert whole.uid == masked.uid


def test_invalid_products(serve):
    driver = serve(book())
    for product_id, fields in (
        ("a_b", {}),
        ("a", {"display_name": ""}),
        ("a", {"owner_emails": ["ada"]}),
        ("a", {"labels": {"module": "FI"}}),
    ):
        with pytest.raises(exceptions.InvalidArgument):
            create(driver, product_id, fields=REQUIRED | fields)
    for paths in ((), ("asset_count",)):
        with pytest.raises(exceptions.InvalidArgument):
            update(driver, {"description": "Only this"}, *paths)


def test_an_asset_must_exist_nearby_be_new_and_fit(serve):
    driver = serve(book(49))
    driver.switch(asset_errors_come_late=False, equal_asset_status="ALREADY_EXISTS")
    with pytest.raises(exceptions.PermissionDenied):
        add(driver, "gone")
    with pytest.raises(exceptions.InvalidArgument, match="location"):
        add(driver, "t0", dataset="far")
    with pytest.raises(exceptions.AlreadyExists):
        add(driver, "t0")
    add(driver, "t49")
    with pytest.raises(exceptions.FailedPrecondition, match="50"):
        add(driver, "t50")
    driver.switch(asset_errors_come_late=True)
    accepted = add(driver, "t50")
    with pytest.raises(exceptions.FailedPrecondition, match="50"):
        finished(accepted)
    assert len(tables(driver)) == 50


def test_what_calls_made_stays_when_the_scenario_changes(serve):
    driver = serve(book(2))
    create(driver, "far", "projects/acme/locations/us")
    add(driver, "t9")
    update(driver, {"description": "Edited"}, "description")
    driver.control("PUT", "/estate/google", book(1))
    assert tables(driver) == ["t0", "t9"]
    listed = driver.products.list_data_products(parent="projects/acme/locations/-")
    assert [product.description for product in listed] == ["Edited", ""]
    driver.switch(unreachable_locations=["eu"])
    listed = driver.products.list_data_products(parent="projects/acme/locations/-")
    assert (len(listed.data_products), listed.unreachable) == (1, ["eu"])


def test_quotas_for_assets_and_for_updates_in_all_regions_together(serve):
    driver = serve(book(), quotas=True)
    for number in range(15):
        add(driver, f"t{number}")
    with pytest.raises(exceptions.ResourceExhausted):
        add(driver, "t15")
    far = create(driver, "far", "projects/acme/locations/us")
    for _ in range(5):
        update(driver, {}, "description")
    with pytest.raises(exceptions.ResourceExhausted):
        update(driver, {}, "description", name=far.name)


def test_bigquery_lists_tables_with_their_labels(serve):
    driver = serve(estate())

    def listing(dataset, **parameters):
        return driver.get(
            "bigquery", f"/bigquery/v2/projects/acme/datasets/{dataset}/tables", **parameters
        )

    first = listing("sales").json()
    assert (len(first["tables"]), first["totalItems"]) == (50, 51)
    assert [row.get("labels") for row in first["tables"][:2]] == [{"a": "b"}, None]
    [last] = listing("sales", pageToken=first["nextPageToken"]).json()["tables"]
    assert last["tableReference"] == {"projectId": "acme", "datasetId": "sales", "tableId": "t9"}
    assert "tables" not in listing("empty").json()
    assert listing("gone").status_code == 404
