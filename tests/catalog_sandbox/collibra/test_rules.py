"""The stand-in enforces assignments, permissions, single mappings and graph limits."""

import pytest

from catalog_sandbox.collibra import Collibra
from catalog_sandbox.collibra.switches import RESOURCE_PERMISSIONS
from tests.catalog_sandbox.collibra.client import (
    COLUMN,
    COLUMN_IS_PART_OF_TABLE,
    DOMAIN,
    OTHER_DOMAIN,
    SECTION,
    TABLE,
    TERM,
    Client,
    external,
    new_asset,
    update,
)

MATCHES = "/rest/catalog/1.0/dataClassification/classificationMatches/bulk"


def get_errors(client, *commands, **fields):
    errors = client.errors(client.run(commands, **fields))
    return " ".join(error["errorMessage"] for error in errors)


def test_a_column_takes_one_table_so_only_replace_moves_it(integration):
    integration.run([new_asset("t")])
    move = update(COLUMN, relations={f"{COLUMN_IS_PART_OF_TABLE}:TARGET": [external("t")]})

    assert "at most 1" in get_errors(integration, move, relationsAction="ADD_OR_IGNORE")
    assert get_errors(integration, move, relationsAction="REPLACE") == ""


def test_only_a_maximum_limits_attributes(steward):
    body = {"assetId": TABLE, "value": "More"}

    steward.call("POST", "/attributes", {**body, "typePublicId": "Description"}, expect=400)
    for _ in range(2):
        steward.call("POST", "/attributes", {**body, "typePublicId": "Location"})

    assert steward.values(TABLE, "Location") == ["More", "More"]


def test_a_domain_type_limits_moves_and_type_changes(collibra, steward):
    move, retype = {"id": TABLE, "domainId": OTHER_DOMAIN}, {"id": TERM, "typePublicId": "Table"}
    for change in (move, retype):
        steward.call("PATCH", "/assets/bulk", [change], expect=403)
    collibra.configure({"enforce_domain_types": False})

    steward.call("PATCH", "/assets/bulk", [move, retype])


def test_assignments_have_scopes_directions_and_maxima():
    custom = {"name": "Column", "attributes": ["Reviewed"], "domains": ["Warehouse"]}
    collibra = Collibra(SECTION | {"assignments": [custom]})
    steward = Client(collibra, collibra.headers()["Authorization"])

    type_id = steward.get("/assetTypes/publicId/Column")["id"]
    scoped, default = steward.get(f"/assignments/assetType/{type_id}")

    scoped_types, default_types = (
        {r["assignedResourcePublicId"]: r for r in each["assignedCharacteristicTypeReferences"]}
        for each in (scoped, default)
    )
    assert scoped["scope"]["domains"][0]["id"] == DOMAIN
    assert scoped_types.keys() - default_types.keys() == {"Reviewed_C"}
    part_of = default_types["ColumnIsPartOfTable"]
    assert (part_of["relationTypeDirection"], part_of["maximumOccurrences"]) == ("TO_TARGET", 1)


@pytest.mark.parametrize(
    ("permission", "command"),
    [
        ("ASSET_ADD", new_asset("t")),
        ("ASSET_CHANGE", update(TABLE, displayName="New")),
        ("ASSET_TYPE_CHANGE", update(TABLE, type={"name": "Database View"})),
        ("ASSET_STATUS_CHANGE", update(TABLE, status={"name": "Obsolete"})),
        ("ASSET_TAG_CHANGE", update(TABLE, tags=["new"])),
        ("ASSET_ATTRIBUTE_CHANGE", update(TABLE, attributes={"Description": [{"value": "New"}]})),
    ],
)
def test_each_change_needs_its_permission(collibra, integration, permission, command):
    collibra.configure({"resource_permissions": RESOURCE_PERMISSIONS - {permission}})
    assert permission in get_errors(integration, command)
    collibra.configure({"resource_permissions": [permission]})
    assert get_errors(integration, command) == ""


def test_imports_and_classifications_need_global_permissions(collibra, integration, steward):
    collibra.configure({"global_permissions": ["CATALOG"]})

    integration.get(MATCHES, expect=403)
    integration.upload("/import/json-job", "[]", expect=403)
    assert steward.get(MATCHES)["total"] == 1


def test_the_everyone_group_is_listed_only_on_request(integration):
    user_id = integration.get("/users/current")["id"]
    (group,) = integration.get("/userGroups", userId=user_id, includeEveryone="true")["results"]

    assert integration.find("/userGroups", "id", userId=user_id) == []
    owners = integration.find("/responsibilities", "owner", resourceIds=DOMAIN)
    assert group["id"] in {owner["id"] for owner in owners}


def test_an_asset_has_one_external_id_in_a_system_which_can_be_changed(integration):
    body = {**external("old"), "mappedResourceId": TABLE}
    mapping = integration.call("POST", "/mappings", body)

    integration.call("POST", "/mappings", {**body, **external("new")}, expect=400)
    integration.call("PATCH", "/mappings/bulk", [{"id": mapping["id"], "externalEntityId": "new"}])

    assert integration.find("/mappings", "externalEntityId", mappedResourceId=TABLE) == ["new"]


@pytest.mark.parametrize(("status", "code"), [(404, "termNotFoundId"), (403, "noPermission")])
def test_a_hidden_asset_keeps_its_mapping(collibra, integration, status, code):
    integration.call("POST", "/mappings", {**external("t"), "mappedResourceId": TERM})
    collibra.configure({"hidden_domains": ["Terms"], "hidden_asset_status": status})

    assert integration.get(f"/assets/{TERM}", expect=status)["errorCode"] == code
    assert integration.find("/mappings", "mappedResource")[0]["id"] == TERM
    held = integration.get("/users/current/globalPermissions")["globalPermissions"]
    assert "VIEW_PERMISSIONS_VIEW_ALL" not in held


def test_the_older_node_count_gives_collibras_size_error(collibra, integration):
    collibra.configure({"object_node_cost": 2, "node_cap": 299})

    (error,) = integration.graph("{assets(limit:100){type{id}}}")["errors"]

    assert "for 300 fields, while the maximum limit is 299 fields" in error["message"]
