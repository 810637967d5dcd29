"""Every spelling of a table's URI gives one identity, without any credential."""

from urllib.parse import quote

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from catalog_sandbox.airflow.uris import normalized
from catalog_sync.model.tables.asset_names import format_table_name, parse_table_name
from catalog_sync.model.tables.identity import TableIdentity
from catalog_sync.model.tables.uris import resolve_uri

SPELLINGS = {
    ("p", "d", "t"): [
        *("bigquery://p/d/t", "bq://p.d.t/", "BigQuery://P:d.t/", "bigquery:p.d.t"),
        *("bigquery/p.d.t", "bigquery/p/d/t", "bigquery://p/d.t", "bigquery:`p.d.t`"),
        *("bigquery://p/d/t$20261120?x=1", "bigquery/p.d.t%2420261120", "bq://p/d/t@-3600000"),
        *("bigquery://projects/p/datasets/d/tables/t", "bigquery://user:pw@p/d/t"),
        "//bigquery.googleapis.com/projects/p/datasets/d/tables/t",
        "jdbc:bigquery://https://www.googleapis.com/bigquery/v2:443;ProjectId=p;"
        "OAuthServiceAcctEmail=a@b.c;DefaultDataset=d;Table=t",
    ],
    ("p", "d", "T"): ["bigquery://p/d/T"],
    ("p", "d", "a b"): ["bigquery/p/d/a%20b", "bigquery://p/d/a b"],
    ("p", "d", "events_*"): ["bigquery:sharded:p.d.events_", "bigquery/p.d.events_%2A"],
    ("example.com:p", "d", "t"): [
        *("bigquery://example.com:p/d/t", "bigquery:`example.com:p`.d.t"),
        *("bigquery/example.com%3Ap.d.t", "bigquery/example/com%3Ap/d/t"),
    ],
    ("bigquery://", "p", "d"): ["bigquery://p/d"],
    ("postgres://h:5432/db", "s", "t"): [
        *("postgres://h:5432/db/s/t", "postgresql://H/db/s/t?sslmode=require"),
        *("postgres://h./db.s.t", "postgres://h/db/s.t", "postgresql+psycopg2://u:pw@h/DB/S/T/"),
        *('postgres://h/"db"."s"."t"', "postgres://h/db/s/t?user=a@b.c&password=x"),
        "jdbc:postgresql://h/db?currentSchema=s&table=t&password=x",
        "jdbc:postgresql://h:5432/db?dbtable=s.t",
    ],
    ("postgres://h:5433/db", "s", "t"): ["postgres://h:5433/db/s/t"],
    ("postgres://[::1]:5432/db", "s", "t"): ["postgres://[::1]/db/s/t"],
    ("postgres://h:5432/db", "s", "T"): ['postgres://h/db/s/"T"', "postgres://h/db.s.%22T%22"],
    ("postgres://h:5432/db", "s", "t.v1"): [
        *("postgres://h/db/s/t.v1", 'postgres://h/db.s."t.v1"', "postgres://h/db.s.t.v1"),
        *("postgres://h/db/s/%22t/v1%22", "postgres://h/db/s/t%2Ev1"),
    ],
    ("postgres://h:5432/db", "s.t", "v1"): ["postgres://h/db/s.t/v1"],
    ("postgres://h:5432/db", "s", "a/b"): ["postgres://h/db/s/a%2Fb", 'postgres://h/db/s/"a/b"'],
    ("postgres://", "h:5432", "db"): ["jdbc:postgresql://u:pw@h/db", "postgres://h/db"],
    ("snowflake://acme-eu/DB", "S", "T"): [
        *(
            "snowflake://acme-eu/db.s.t",
            "snowflake://ACME.EU/DB/S/T",
            'snowflake://acme_eu/"DB".s.t',
        ),
        "snowflake://acme-eu.privatelink.snowflakecomputing.com:443/DB/S/T",
        "jdbc:snowflake://acme-eu.snowflakecomputing.com/?db=DB&schema=S&table=T&token=x",
    ],
    ("snowflake://xy1/DB", "S", "t"): [
        *('snowflake://xy1/db/s/"t"', "snowflake://xy1.us-west-1.aws/db.s.%22t%22"),
    ],
    ("snowflake://xy1.eu-west-1/DB", "S", "T"): [
        *("snowflake://xy1.eu-west-1/db/s/t", "snowflake://XY1.eu-west-1.aws/db/s/t"),
    ],
    ("snowflake://xy1.west-europe.azure/DB", "S", "T"): [
        "snowflake://xy1.west-europe.azure/db.s.t"
    ],
    ("mssql://h:1433/db", "dbo", "t"): [
        *("mssql://h/[DB].[dbo].[T]", "jdbc:jtds:sqlserver://h/db/dbo/t"),
        "jdbc:sqlserver://h;password={a;databaseName=x};databaseName=db;table=dbo.t",
    ],
    ("mssql://h:1433\\i/db", "dbo", "t"): ["mssql://h/i/db/dbo/t", "mssql://h\\I:1433/db/dbo/t"],
    ("mssql://", "h:1433", "a"): ["jdbc:sqlserver://h:1433;user=a@b;databaseName=a;Password=x"],
    ("mssql://", "h:1433", "b"): ["jdbc:sqlserver://;serverName=h;database=b"],
    ("mysql://", "h:3306", "shop/carts"): [
        *("mysql://h/shop/carts", "mariadb://h:3306/shop.carts", "mysql://h/`shop`.`carts`"),
        "jdbc:mysql:loadbalance://h/shop?table=carts",
    ],
    ("mysql://", "h:3306", "shop/Carts"): ["mysql://h/shop/Carts"],
    ("oracle://", "host:1521", "shop"): [
        *("oracle://etl/pw@host:1521/shop", "jdbc:oracle:thin:etl/pw@host:1521:SHOP"),
        *("jdbc:oracle:thin:@//host/shop", 'jdbc:oracle:thin:etl/"p@#?w"@tcps://host:1521/shop'),
        "jdbc:oracle:thin:etl/pw@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=host)(PORT=1521))"
        "(CONNECT_DATA=(SERVICE_NAME=shop)))",
    ],
    ("oracle://", "host:1521", "shop/HR/STAFF"): ["oracle://host/shop/hr/staff"],
    ("snowflake://", "db.s.t", "db.s.t/"): ["snowflake://DB.S.T", "snowflake://db.s.t/"],
    ("postgres://", "orders", "orders/"): ["postgres://orders"],
    ("dataset://", "größe 1", "größe 1/"): ["dataset://Größe 1", "dataset://gr%C3%B6%C3%9Fe%201/"],
    ("s3://", "{{ bucket }}", "a"): ["s3://{{ bucket }}/a"],
    ("db2://", "h:50000", "SHOP"): ["jdbc:db2://h:50000/SHOP:user=u;password=x;"],
    ("teradata://", "h:1025", "shop"): ["jdbc:teradata://h/USER=u,PASSWORD=x,DATABASE=shop"],
    ("h2://", "(none)", "mem:shop"): ["jdbc:h2:mem:shop;USER=sa;PASSWORD=x"],
    ("s3://", "b", "b/"): ["s3://b", "s3a://B/", "s3://key:se/cret@b"],
    ("s3://", "b", "b"): ["s3://b/b"],
    ("s3://", "b", "/b"): ["s3://b//b"],
    ("s3://", "b", "a b"): ["s3://b/a%20b/", "s3n://b/a b?versionId=1#part"],
    ("s3://", "b", "at=10:00/a@b"): ["s3://b/at=10:00/a@b", "s3://b/at%3D10%3A00/a%40b"],
    ("gs://", "b", "Path"): ["gs://b/Path", "gcs://b/Path"],
    ("https://", "h", "b"): ["https://h/b?code=x", "HTTPS://H:443/b;jsessionid=x"],
    ("https://", "h", "b?table=a"): ["https://h/b?code=x&table=a"],
    ("https://", "h:8443", "users/a@b"): ["https://h:8443/users/a@b"],
    ("kafka://", "a:9092,b:9092", "topic"): ["kafka://b:9092,a:9092/topic"],
    ("abfss://", "box@account", "p"): ["abfss://box@account/p", "abfs://box@account/p?sig=x"],
    ("sftp://", "h", "p"): ["sftp://courier@h/p", "sftp://courier:pw@h:22/p"],
    ("file://", "(none)", "data/x"): ["file:///data/x", "file:/data/x"],
    ("airflow://", "(none)", "orders@v2"): ["orders@v2"],
    ("airflow://", "(none)", "report #1"): ["report #1"],
    ("airflow://", "(none)", "database=shop;host=h"): [
        *("host=h password=x dbname=shop", "Server=h;Pwd={a;b};Initial Catalog=shop"),
    ],
}


def resolve_name(uri):
    identity = resolve_uri(uri)
    return identity and format_table_name(identity)


@pytest.mark.parametrize(("name", "uris"), SPELLINGS.items(), ids=str)
def test_each_spelling_gives_the_expected_name(name, uris):
    assert {uri: resolve_name(uri) for uri in uris} == dict.fromkeys(uris, name)
    assert parse_table_name(name) == resolve_uri(uris[0])


@pytest.mark.parametrize(
    "uri",
    [
        *("postgres://u:sec/", "postgres://u:123/", "oracle://etl/se.c", "scott/tiger@orcl"),
        *("postgres://u%3Apw%40h/db", "https://h/fetch/postgres%3A%2F%2Fu%3Apw%40h", "pwd=x"),
        *("https://u:p@x/y@h/p", "s3://", "s3://b/" + "a" * 5000),
    ],
    ids=lambda uri: uri[:40],
)
def test_a_uri_that_may_be_part_of_a_password_is_rejected(uri):
    assert resolve_uri(uri) is None


def property_test(*strategies):
    """Runs the same examples every time."""
    return lambda test: seed(15)(
        settings(max_examples=200, database=None, deadline=None)(given(*strategies)(test))
    )


def build_passwords(characters):
    """The letter Z stands for the secret, so that any part of it shows in either letter case."""
    pieces = st.lists(st.sampled_from(["Z", "12", "key=", *characters]), max_size=5).map("".join)
    return st.builds("{}Z{}".format, pieces, pieces)


def assert_no_secret(uri):
    assert "z" not in str(resolve_name(uri)).lower(), uri


LOGIN_STARTS = [
    *("postgres://u:", "x-db://a@b.c:", "bigquery://u:", "jdbc:db2://u:", "u:", "s3://u:"),
    *("https://u:", "oracle://u/", "jdbc:oracle:thin:u/", "mongodb+srv://u:", "abfss://u:"),
]


@property_test(
    st.sampled_from(LOGIN_STARTS),
    build_passwords("@:/?#&;=% ."),
    st.sampled_from(["@h/db/s/t", "@h:5432/db", "@h"]),
)
def test_no_part_of_a_login_reaches_a_name(start, password, end):
    assert_no_secret(start + password + end)


@property_test(build_passwords(":?#&;=%"), st.sampled_from([2, 3]))
def test_no_part_of_a_login_that_airflow_has_cut_reaches_a_name(password, version):
    assert_no_secret(normalized(f"postgres://u:Z{password}@h/db/s/t", version))


PARAMETER_TEMPLATES = [
    *(
        "mysql://h:3306/db/t?{key}={value}&a=1",
        "https://h/p?{key}={value}",
        "s3://b/p?{key}={value}",
    ),
    *("wasbs://c@a/p?sv=1&{key}={value}", "x-api://h/p#{key}={value}", "https://h/p;{key}={value}"),
    *("jdbc:sqlserver://h:1433;database=d;{key}={value};a=1", "jdbc:db2://h/d:{key}={value};"),
    *("{key}={{{value};db=Z}};Server=h", "host=h {key}='{value}'", "orders?{key}={value}"),
    *("jdbc:teradata://h/DATABASE=d,{key}={value}", "bigquery://p/d/t?{key}={value}"),
    *("jdbc:unknown://h/d;{key}={value}", "jdbc:derby:d;{key}={value}"),
]


@property_test(
    st.sampled_from(PARAMETER_TEMPLATES),
    st.sampled_from(["password", "code", "x", "Auth Mech", "a.b-c"]),
    build_passwords(["@", ":", "/", "?", "#", "=", "%", " ", "table="]),
)
def test_no_parameter_value_reaches_a_name_whatever_its_key(template, key, value):
    assert_no_secret(template.format(key=key, value=value))


identifiers = st.text('abAB1_ .%/"?#@:;=é', min_size=1, max_size=5)
SERVERS = {
    "postgres": ("h:5432", ["postgres://h", "postgresql://u:pw@H:5432", "jdbc:postgresql://h."]),
    "snowflake": ("o-a", ["snowflake://O.A", "snowflake://o-a.snowflakecomputing.com:443"]),
}


@property_test(st.sampled_from(sorted(SERVERS)), st.tuples(*[identifiers] * 3), st.data())
def test_every_quoted_spelling_resolves_to_the_table_that_it_was_made_from(platform, path, data):
    """This also shows that different tables never share an identity."""
    server, prefixes = SERVERS[platform]
    parts = [quote('"{}"'.format(part.replace('"', '""')), safe="") for part in path]
    prefix, separator, suffix = (
        data.draw(st.sampled_from(options)) for options in (prefixes, "./", ["", "/", "?a=b"])
    )

    identity = resolve_uri(f"{prefix}/{separator.join(parts)}{suffix}")

    assert identity == TableIdentity(platform, server, path)
    assert parse_table_name(format_table_name(identity)) == identity


@property_test(st.lists(st.lists(identifiers, min_size=1, max_size=3).map(tuple), unique=True))
def test_different_object_keys_have_different_names(keys):
    uris = ["s3://a/" + "/".join(quote(segment, safe="") for segment in key) for key in keys]
    assert len(set(map(resolve_name, uris))) == len(keys)


@example("mysql://h/%ff/%25ff")
@property_test(st.builds("{}{}".format, st.sampled_from(["", *LOGIN_STARTS]), st.text()))
def test_any_text_is_rejected_or_gives_three_parts(uri):
    name = resolve_name(uri)
    assert name is None or (len(name) == 3 and all(name))


@pytest.mark.parametrize("parameter", ["id", "gid", "report", "file", "index"])
def test_a_parameter_that_selects_a_document_keeps_locations_distinct(parameter):
    first, second = (resolve_uri(f"https://h/export?{parameter}={v}&code=SECRET") for v in "ab")

    assert (first.path, second.path) == ((f"export?{parameter}=a",), (f"export?{parameter}=b",))
    assert resolve_uri(f"postgres://h/d/s/t?{parameter}=a") == resolve_uri("postgres://h/d/s/t")


def test_sid_names_a_database_but_is_a_session_id_elsewhere():
    assert resolve_uri("https://h/export?sid=SECRET") == resolve_uri("https://h/export")
    assert resolve_uri("oracle://h?sid=hr").path == ("hr",)
