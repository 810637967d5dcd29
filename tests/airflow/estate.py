"""The one estate that real Airflow and the stand-in both serve, as a scenario's `airflow:`."""

PASSWORD = "hunter2-in-a-uri"

LANDING = "gs://acme-landing/orders"
ORDERS = "bigquery://acme-prod/sales/orders"
CUSTOMERS = "bigquery://acme-prod/sales/customers"
CRM = f"postgres://crm_reader:{PASSWORD}@crm.example.com:5432/crm/public/contacts"
REVENUE = "s3://acme-reports/revenue"
RATES = "s3://acme-reference/rates.csv"

ASSETS = {
    LANDING: {
        "extra": {
            "columns": [
                {"name": "id", "type": "INTEGER", "description": "The order's number"},
                {"name": "placed_at", "type": "TIMESTAMP"},
            ]
        }
    },
    CRM: {"extra": {"columns": ["id", "email"]}},
    REVENUE: {
        "name": "revenue_report",
        "group": "report",
        "extra": {
            "facets": {
                "schema": {
                    "_producer": "https://example.com/reports",
                    "_schemaURL": "https://openlineage.io/spec/facets/1-1-1/SchemaDatasetFacet.json",
                    "fields": [
                        {"name": "day", "type": "DATE"},
                        {"name": "amount", "type": "NUMERIC", "description": "After returns"},
                    ],
                }
            }
        },
    },
}

NAMED_DAGS = {
    "land_orders": {"schedule": "@daily", "outlets": [LANDING]},
    "load_orders": {
        "description": "Builds the order table",
        "doc_md": "# Orders\nOne row per order.",
        "owners": ["sales-data"],
        "tags": ["sales", "nightly"],
        "schedule": "0 1 * * *",
        "inlets": [LANDING],
        "outlets": [ORDERS],
    },
    "load_customers": {
        "display_name": "Load customers",
        "description": "Copies contacts from the CRM: größer als <b>gedacht</b>",
        "owners": ["carol", "bob"],
        "tags": ["sales"],
        "schedule": [CRM],
        "inlets": [CRM],
        "outlets": [CUSTOMERS],
    },
    "report_revenue": {
        "owners": ["finance"],
        "tags": ["finance"],
        "schedule": [ORDERS, CUSTOMERS],
        "inlets": [RATES],  # named by no schedule or outlet, so Airflow 2 does not know it
        "outlets": [REVENUE],
    },
    "export_partitions": {"schedule": [REVENUE], "outlets": [{"alias": "partitions"}]},
    "index_partitions": {"schedule": [{"alias": "partitions"}]},
    "odd_uris": {
        "outlets": [
            "S3://Acme-Odd/Path/?b=2&a=1#part",
            "bq://acme-prod.sales.returns",
            "acme-prod.sales.refunds",
            "sftp://courier@files.example.com/drop",
            # Airflow leaves a password in the URI itself in these two places.
            f"x-ledger://clerk:{PASSWORD}@ledger.example.com/books",
            f"mysql://db.example.com/shop/carts?password={PASSWORD}",
        ]
    },
    "other_spellings": {
        "outlets": [
            "bigquery/acme-prod.sales.orders",
            "bigquery/acme-prod/sales/orders%2420260102",
            "bigquery://acme-prod/sales/events_20260102",
            "snowflake://ACME.snowflakecomputing.com/fin/public/%22Open%20Items%22",
            "snowflake://acme/FIN.PUBLIC.%22Open%20Items%22",
            "postgresql://CRM.example.com/crm.public.contacts",
            f"oracle://etl/{PASSWORD}@erp.example.com:1521/shop",
            f"jdbc:oracle:thin:etl/{PASSWORD}@erp.example.com:1521:shop",
            f"jdbc:sqlserver://ms.example.com;accessCode={PASSWORD};databaseName=hr",
            f"jdbc:postgresql://crm.example.com/crm?dbtable=public.contacts&pass={PASSWORD}",
            f"https://api.example.com/b?code={PASSWORD}",
        ]
    },
    # Airflow cuts these at the # or ?, which leaves the start of the password in the URI.
    "cut_logins": {
        "outlets": [
            f"postgres://etl:{PASSWORD}#1@db.example.com/shop/public/carts",
            f"postgres://etl:{PASSWORD}?a=1@db.example.com/shop/public/carts",
            f"oracle://etl/{PASSWORD}#1@erp.example.com:1521/shop",
        ]
    },
    # A second spelling of LANDING. To Airflow 3 it is a second asset, which is not active.
    "trailing_slash": {"schedule": [f"{LANDING}/"]},
    "no_lineage": {"description": "Tidies up", "schedule": "@hourly", "tags": ["ops"]},
    "half_hourly": {"schedule": {"minutes": 30}},
    "only_once": {"schedule": "@once"},
    "paused_export": {"paused": True, "schedule": [ORDERS], "outlets": ["gs://acme-out/paused"]},
    "broken_export": {
        "import_error": True,
        "description": "Its file no longer imports",
        "tags": ["sales"],
        "schedule": [ORDERS],
        "inlets": [CUSTOMERS],
        "outlets": ["gs://acme-out/broken"],
    },
    "abandoned_export": {"import_error": True, "stale": True, "outlets": ["gs://acme-out/left"]},
    "stale_export": {
        "stale": True,
        "schedule": [ORDERS],
        "inlets": [CUSTOMERS],
        "outlets": ["gs://acme-out/stale"],
    },
}

# Enough for a second page of DAGs and of assets. Each is triggered by the one before it.
CHAINED_DAGS = {
    f"chain_{number:03}": {
        "tags": ["chain"],
        "schedule": [f"gs://acme-chain/step_{number:03}"],
        "outlets": [f"gs://acme-chain/step_{number + 1:03}"],
    }
    for number in range(100)
}


def estate(version):
    return {"version": version, "dags": NAMED_DAGS | CHAINED_DAGS, "assets": ASSETS}
