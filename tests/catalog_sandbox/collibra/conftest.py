import pytest

from catalog_sandbox.collibra import Collibra
from tests.catalog_sandbox.collibra.client import SECTION, Client, basic

# The readings with the simplest responses. A test of another reading sets its switch.
SIMPLE_READINGS = {
    "job_hidden_polls": 0,
    "error_index_base": 0,
    "error_identifier": "command",
    "activity_affected": "asset",
    "activity_bounds": "inclusive",
    "activity_context_has_children": True,
    "activities_grouped": False,
    "attribute_edit_is_delete_and_add": False,
}


@pytest.fixture
def collibra():
    return Collibra(SECTION | {"switches": SIMPLE_READINGS})


@pytest.fixture
def integration(collibra):
    return Client(collibra, basic(**collibra.basic_credentials()))


@pytest.fixture
def steward(collibra):
    return Client(collibra, collibra.headers()["Authorization"])
