"""The stories of decisions going out: from DataHub and Collibra, to Dataplex and Snowflake."""

from typing import Any

from google.cloud.dataplex_v1 import CatalogServiceClient

from catalog_sync.cli.demo.stage import DESCRIPTION, Stage
from catalog_sync.engine.result import Outcome

_ORDERS_URN = "urn:li:dataset:(urn:li:dataPlatform:bigquery,acme-prod.sales.orders,PROD)"
_PLACE = "projects/482913570264/locations/eu"  # link calls take only the project number
_TABLE = "bigquery.googleapis.com/projects/acme-prod/datasets/sales/tables/orders"
_ORDERS = f"{_PLACE}/entryGroups/@bigquery/entries/{_TABLE}"
_INVOICES, _EMAIL = "edge>FIN>PUBLIC>INVOICES", "edge>FIN>PUBLIC>INVOICES>EMAIL(column)"
_SECURITY = "00000000-0000-0000-0001-000500000031"


def tell(stage: Stage) -> None:
    stage.chapter("DataHub's decisions reach Dataplex", "First everything, then only what changes.")
    stage.run("governance")
    links = stage.google(CatalogServiceClient).lookup_entry_links(
        request={"name": _PLACE, "entry": _ORDERS}
    )
    stage.claim("`orders` is linked to the term Net Revenue.", "terms/net-revenue" in str([*links]))
    stage.say("\nSomeone tags `orders` in DataHub.")
    stage.scenario["datahub"]["entities"][_ORDERS_URN]["globalTags"] = {
        "tags": [{"tag": "urn:li:tag:pii"}]
    }
    stage.publish("datahub")
    stage.run("governance", "run governance --changes", event=True)
    stage.claim("Its entry has the tag.", _aspect(stage, "datahub-tags") == {"PII": "true"})

    stage.chapter("Collibra's decisions reach Snowflake", "They become comments and tags.")
    stage.run("warehouse")
    stage.claim(
        "EMAIL is tagged Confidential.",
        _invoices(stage)["columns"][0]["tags"] == {"GOV.TAGS.SECURITY": "Confidential"},
    )

    stage.chapter("A bad run is undone", "A bulk edit in Collibra spoils a description.")
    stage.set_attribute(_INVOICES, DESCRIPTION, "#REF!")
    bad = stage.run("warehouse").run
    spoiled = _invoices(stage)["comment"] == "#REF!"
    stage.run("warehouse", f"undo {bad} --yes", undoes=bad)
    stage.claim(
        "Snowflake has the old comment again.",
        spoiled and _invoices(stage)["comment"] == "Issued invoices",
    )
    stage.set_attribute(_INVOICES, DESCRIPTION, "Issued invoices")
    stage.run("warehouse", "resume warehouse", pauses=False)

    stage.chapter(
        "Unmasking waits for a person", "Someone clears EMAIL's classification, which masks it."
    )
    stage.set_attribute(_EMAIL, _SECURITY)
    held = stage.run("warehouse").outcome is Outcome.HELD
    stage.claim("The tag stays until someone approves.", held and stage.writes("snowflake") == 0)

    stage.chapter("Any source feeds any target", "Collibra to Dataplex, and DataHub to Snowflake.")
    stage.run("decisions")
    stage.claim(
        "The steward's description of `orders` is on its entry.",
        _aspect(stage, "collibra-properties") == {"description": "The source of truth for revenue"},
    )
    stage.run("labels")
    stage.claim(
        "INVOICES has DataHub's tag.", _invoices(stage)["tags"] == {"GOV.TAGS.LABELS": "PII"}
    )


def _aspect(stage: Stage, kind: str) -> dict[str, str]:
    entry = stage.google(CatalogServiceClient).get_entry(request={"name": _ORDERS, "view": "ALL"})
    found = (aspect.data for key, aspect in entry.aspects.items() if key.endswith(kind))
    return {
        name: value
        for data in found
        for members in data.values()
        if not isinstance(members, str)  # the search text repeats the map
        for name, value in members.items()
    }


def _invoices(stage: Stage) -> Any:
    objects = stage.call("control", "GET", "/estate/snowflake")["objects"]
    return next(found for found in objects if found["name"][-1] == "INVOICES")
