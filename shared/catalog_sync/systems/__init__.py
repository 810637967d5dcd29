"""One folder for each outside system, and the one place where they are registered.

Each class is named, not imported, so that a function loads only the systems of its jobs.
"""

from catalog_sync.config.schema import Adapter, Registry


def _adapter(
    system: str,
    record: str,
    settings: str,
    connection: str,
    factory: str,
    checks: str,
    read_event: str = "",
    canary: str = "",
) -> Adapter:
    package = f"{__name__}.{system}"
    return Adapter(
        system,
        record,
        f"{package}.settings:{settings}",
        f"{package}.settings:{connection}",
        f"{package}.{factory}",
        read_event and f"{package}.{read_event}",
        f"{package}.checks:{checks}",
        canary and f"{package}.{canary}",
    )


REGISTRY = Registry(
    sources={
        "dataplex-catalog": _adapter(
            "dataplex",
            "inventory",
            "CatalogSettings",
            "DataplexConnection",
            "catalog:CatalogSource",
            "catalog",
            "feed_messages:read_feed_message",
        ),
        "dataplex-lakes": _adapter(
            "dataplex",
            "inventory",
            "LakesSettings",
            "DataplexConnection",
            "lakes:LakesSource",
            "lakes",
        ),
        "datahub": _adapter(
            "datahub",
            "annotations",
            "DataHubSettings",
            "DataHubConnection",
            "source:DataHubSource",
            "source",
            "change_log:read_change",
        ),
        "collibra": _adapter(
            "collibra",
            "annotations",
            "CollibraSourceSettings",
            "CollibraConnection",
            "governance.source:CollibraSource",
            "source",
        ),
        "airflow": _adapter(
            "airflow",
            "inventory",
            "AirflowSettings",
            "AirflowConnection",
            "source:AirflowSource",
            "source",
        ),
        "cortex": _adapter(
            "dataplex",
            "products",
            "CortexSettings",
            "DataplexConnection",
            "products.source:CortexSource",
            "cortex",
        ),
    },
    catalogs={
        "bigquery": _adapter(
            "dataplex",
            "inventory",
            "CatalogSettings",
            "DataplexConnection",
            "columns:BigQueryColumns",
            "columns",
        ),
    },
    targets={
        "data-products": _adapter(
            "dataplex",
            "products",
            "ProductsSettings",
            "DataplexConnection",
            "products.target:ProductsTarget",
            "products",
            canary="products.canary:create_canary",
        ),
        "snowflake": _adapter(
            "snowflake",
            "annotations",
            "SnowflakeTargetSettings",
            "SnowflakeConnection",
            "target:SnowflakeTarget",
            "target",
            canary="canary:create_canary",
        ),
        "collibra": _adapter(
            "collibra",
            "inventory",
            "CollibraTargetSettings",
            "CollibraConnection",
            "target:CollibraTarget",
            "target",
            canary="canary:create_canary",
        ),
        "dataplex": _adapter(
            "dataplex",
            "annotations",
            "DataplexTargetSettings",
            "DataplexConnection",
            "annotating.target:DataplexTarget",
            "annotations",
            canary="annotating.canary:create_canary",
        ),
    },
)
