"""Builds DataHub estates with siblings and platform instances, and a Snowflake to sync them to."""

from tests import governance, warehouse
from tests.governance import urn

JOB = "labels"
MAPPINGS = [
    {"from": "tags", "tag": "gov.tags.labels"},
    {"from": "terms", "tag": "gov.tags.terms"},
    {"from": "description", "property": "comment"},
    {"from": "property", "name": "Retention days", "tag": "gov.tags.score"},
    {"from": "owners", "tag": "gov.tags.owner"},
]


def get_table_urn(name="fin.public.invoices", environment="PROD"):
    return urn(name, "snowflake", environment)


INVOICES, MODEL = get_table_urn(), urn("fin.public.invoices", "dbt")


def create_scenario(entities, *, source=None, tables=("INVOICES",), **table_fields):
    """Returns a scenario whose job syncs `entities` to the `tables` of FIN.PUBLIC."""
    snowflake = warehouse.Warehouse()
    for table in tables:
        snowflake.table(table, columns={"ID": {}, "EMAIL": {}}, **table_fields)
    job = {
        "source": {"type": "datahub", **(source or {})},
        "target": {"type": "snowflake", "mappings": MAPPINGS},
    }
    return governance.governed(entities) | {"snowflake": snowflake["snowflake"], "jobs": {JOB: job}}


def link_siblings(*urns, primary=False):
    return {"siblings": {"siblings": list(urns), "primary": primary}}


def describe_ingested(text):
    return {"datasetProperties": {"description": text}}


def describe_edited(text):
    return {"editableDatasetProperties": {"description": text}}


def create_documentation(*documents):
    """Each document is its text, its time and optionally the flag in its `sourceDetail`."""
    documentations = [
        {
            "documentation": text,
            "attribution": {
                "time": time,
                "actor": "urn:li:corpuser:datahub",
                "sourceDetail": dict.fromkeys(flags, "true"),
            },
        }
        for text, time, *flags in documents
    ]
    return {"documentation": {"documentations": documentations}}


def declare_instance(instance, platform="snowflake"):
    platform_urn = f"urn:li:dataPlatform:{platform}"
    instance_urn = f"urn:li:dataPlatformInstance:({platform_urn},{instance})"
    return {"dataPlatformInstance": {"platform": platform_urn, "instance": instance_urn}}


def create_schema_container(environment="PROD", database="fin", schema="public"):
    properties = {"platform": "snowflake", "database": database, "schema": schema}
    about = {"name": schema.upper(), "env": environment, "customProperties": properties}
    return {"containerProperties": about}


def update_entities(world, changes):
    """Replaces the given entities, and hard-deletes those that map to None."""
    with governance.entities(world) as entities:
        entities.update(changes)
        for entity_urn in [key for key, aspects in changes.items() if aspects is None]:
            del entities[entity_urn]
