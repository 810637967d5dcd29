"""The naming rules of each platform: scheme aliases, ports, levels and letter case."""

import re
from collections.abc import Callable
from typing import NamedTuple

BIGQUERY = "bigquery"
SNOWFLAKE = "snowflake"


class Dialect(NamedTuple):
    """How a database platform names its tables."""

    default_port: int | None
    level_count: int  # 3 for database, schema and table; 2 for database and table
    fold_case: Callable[[str], str] = str  # gives the stored form of an unquoted identifier
    quotes_keep_case: bool = True


DIALECTS = frozendict(
    clickhouse=Dialect(None, 2),
    databricks=Dialect(None, 3, str.lower, quotes_keep_case=False),
    db2=Dialect(50000, 3, str.upper),
    hive=Dialect(10000, 2, str.lower, quotes_keep_case=False),
    mssql=Dialect(1433, 3, str.lower, quotes_keep_case=False),
    mysql=Dialect(3306, 2),
    oracle=Dialect(1521, 3, str.upper),
    postgres=Dialect(5432, 3, str.lower),
    redshift=Dialect(5439, 3, str.lower, quotes_keep_case=False),
    snowflake=Dialect(None, 3, str.upper),
    teradata=Dialect(1025, 2, str.lower, quotes_keep_case=False),
    trino=Dialect(8080, 3, str.lower, quotes_keep_case=False),
)
OBJECT_STORES = frozenset({"abfss", "file", "gs", "s3", "wasbs"})
FILE_SERVERS = frozenset({"ftp", "ftps", "hdfs", "http", "https", "sftp", "webhdfs"})
# In these platforms' URIs, the text before `@` is a storage container and not a user.
CONTAINER_PLATFORMS = frozenset({"abfss", "wasbs"})

_ALIASES = frozendict(
    abfs="abfss",
    bq=BIGQUERY,
    gcs="gs",
    hive2="hive",
    mariadb="mysql",
    postgresql="postgres",
    s3a="s3",
    s3n="s3",
    sqlserver="mssql",
    wasb="wasbs",
)
_OMITTED_PORTS = frozendict(databricks=443, ftp=21, http=80, https=443, sftp=22, snowflake=443)
_SNOWFLAKE_DOMAIN = re.compile(r"(?:\.privatelink)?(?:\.snowflakecomputing\.(?:com|cn))?\Z")
# The default region is left out of a locator, and Airflow adds us-west-1 to a bare one.
_SNOWFLAKE_DEFAULTS = re.compile(r"(?:\.us-west-[12])?(?:\.aws)?\Z")
_SNOWFLAKE_ORGANIZATION = re.compile(r"([^.]+)\.(?![a-z]{2}(?:-[a-z]+)+-\d\Z)([^.]+)")


def get_platform(scheme: str) -> str:
    """Returns "postgres" for "postgresql", "POSTGRES+psycopg2" or "jdbc:postgresql"."""
    names = [name for name in scheme.lower().split(":") if name not in ("jdbc", "jtds")]
    name = names[0] if names else "jdbc"
    without_driver = _ALIASES.get(base := name.partition("+")[0], base)
    return without_driver if without_driver in (*DIALECTS, BIGQUERY) else _ALIASES.get(name, name)


def format_server(platform: str, host: str, port: int | None) -> str:
    """Returns the one spelling of a server. A database's port is explicit, as in Airflow."""
    if platform in OBJECT_STORES and port is None:
        return host.lower()
    host = host.lower().removesuffix(".")
    if platform == SNOWFLAKE:
        host = _get_snowflake_account(host)
    if port is None and platform in DIALECTS:
        port = DIALECTS[platform].default_port
    return host if port in (None, _OMITTED_PORTS.get(platform)) else f"{host}:{port}"


def _get_snowflake_account(host: str) -> str:
    """Returns `organization-account`, or a locator with its region."""
    account = _SNOWFLAKE_DEFAULTS.sub("", _SNOWFLAKE_DOMAIN.sub("", host.replace("_", "-")))
    match = _SNOWFLAKE_ORGANIZATION.fullmatch(account)
    return f"{match[1]}-{match[2]}" if match else account
