"""The optional system aspects `overview` and `contacts`."""

import pytest
from google.api_core import exceptions

from tests.catalog_sandbox.driver import ORDERS
from tests.catalog_sandbox.google.writes import shop, write


def test_an_overview_over_100_kib_is_truncated_or_refused(serve):
    driver = serve(shop())
    data = {"content": "x" * 110_000, "contentType": "MARKDOWN"}
    overview = {"dataplex-types.global.overview": {"data": data}}
    write(driver, overview)
    stored = driver.entry(ORDERS, view="ALL").aspects["655216118709.global.overview"]
    assert stored.data["content"] == "x" * 102_400
    driver.switch(overview_truncated_silently=False)
    with pytest.raises(exceptions.InvalidArgument, match="100 KiB"):
        write(driver, overview)


def test_a_contact_needs_a_name(serve):
    contacts = {"data": {"identities": [{"role": "owner", "id": "ada@example.com"}]}}
    with pytest.raises(exceptions.InvalidArgument, match="'name' is missing"):
        write(serve(shop()), {"dataplex-types.global.contacts": contacts})
