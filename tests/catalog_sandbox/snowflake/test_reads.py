import pytest

from tests.catalog_sandbox.snowflake.client import Client, table

INFO = "D.INFORMATION_SCHEMA"
IN_S = "table_schema = 'S'"


def references(name, domain):
    return f"TABLE({INFO}.TAG_REFERENCES('{name}', '{domain}'))"


def all_columns(name):
    return f"TABLE({INFO}.TAG_REFERENCES_ALL_COLUMNS('{name}', 'table'))"


def policies(tag):
    arguments = f"REF_ENTITY_DOMAIN => 'TAG', REF_ENTITY_NAME => '{tag}'"
    return f"SELECT policy_kind FROM TABLE({INFO}.POLICY_REFERENCES({arguments}))"


def test_kinds_and_comments(client):
    columns = "table_name, table_type, is_iceberg, is_dynamic, comment"
    assert client.rows(f"SELECT {columns} FROM {INFO}.TABLES WHERE {IN_S} ORDER BY 1") == [
        ["DYNAMIC", "BASE TABLE", "NO", "YES", None],
        ["EXTERNAL", "EXTERNAL TABLE", "NO", "NO", None],
        ["ICEBERG", "BASE TABLE", "YES", "NO", None],
        ["MATERIALIZED", "MATERIALIZED VIEW", "NO", "NO", None],
        ["T", "BASE TABLE", "NO", "NO", "Old"],
        ["THEIRS", "BASE TABLE", "NO", "NO", None],
        ["VIEW", "VIEW", "NO", "NO", None],
    ]
    assert client.rows(f'SELECT "SCHEMA", name FROM {INFO}.SEMANTIC_VIEWS') == [["S", "SEMANTIC"]]
    assert client.rows(f"SELECT schema_name FROM {INFO}.SCHEMATA")[-1] == ["S"]


def test_tags_flow_down_and_the_nearest_wins(client):
    client.submit("ALTER DATABASE D SET TAG g.t.x = 'database'")
    shown = "SELECT column_name, tag_value, level, apply_method FROM"
    assert client.rows(f"{shown} {all_columns('d.s.t')} WHERE tag_name = 'Y'") == [
        ["A", "own", "COLUMN", "MANUAL"],
        ["orderId", "schema", "SCHEMA", "INHERITED"],
        ["ORDERID", "schema", "SCHEMA", "INHERITED"],
    ]
    assert client.rows(f"{shown} {references('D.S', 'SCHEMA')}") == [
        [None, "database", "DATABASE", "INHERITED"],
        [None, "schema", "SCHEMA", "MANUAL"],
    ]
    assert len(client.rows(f"{shown} {references('D.S.T.A', 'COLUMN')}")) == 2


def test_old_and_multi_value_tags():
    tags = {"G.T.X": {"value": ["a", "b"], "method": "NULL"}}
    client = Client({"tags": {"G.T.X": {}}, "objects": [table("T", tags=tags)]})
    query = f"SELECT tag_value, level, apply_method FROM {all_columns('D.S.T')}"
    assert client.rows(query) == [["a", "TABLE", None], ["b", "TABLE", None]]
    assert client.state("T")["tags"] == tags


def test_many_tables_in_one_query(client):
    client.submit("ALTER VIEW D.S.VIEW SET TAG g.t.x = 'v'")
    reply = client.submit(
        f"SELECT 1 AS n, 'c' \"Kind\", r.tag_value FROM {all_columns('D.S.T')} r "
        "WHERE r.level IN ('COLUMN') AND (apply_method IS NULL OR apply_method <> 'INHERITED') "
        f"UNION ALL (SELECT 2, NULL, tag_value FROM {references('D.S.VIEW', 'TABLE')} "
        "WHERE level = domain) ORDER BY n DESC"
    )
    assert reply["data"] == [["2", None, "v"], ["1", "c", "own"]]
    assert [(each["name"], each["type"]) for each in reply["resultSetMetaData"]["rowType"]] == [
        ("N", "fixed"),
        ("Kind", "text"),
        ("TAG_VALUE", "text"),
    ]


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("comment <> 'Other'", ["orderId"]),
        ("NOT comment = 'Other' OR ordinal_position >= '3'", ["orderId", "ORDERID"]),
        ("comment IS DISTINCT FROM 'Mixed'", ["A", "ORDERID"]),
        ("column_name NOT IN ('A', NULL)", []),
        ("(table_schema, UPPER(column_name)) IN (('S', 'ORDERID'))", ["orderId", "ORDERID"]),
        ("column_name LIKE 'o%d'", ["orderId"]),
        ("CASE WHEN comment IS NULL THEN 'x' END || column_name::VARCHAR = 'xA'", ["A"]),
    ],
)
def test_conditions(client, condition, names):
    query = f"SELECT column_name FROM {INFO}.COLUMNS WHERE table_name = 'T' AND ({condition})"
    assert [name for (name,) in client.rows(query)] == names


def test_subqueries_distinct_and_limit(client):
    inner = f"SELECT column_name c FROM {INFO}.COLUMNS"
    assert client.rows(f"SELECT DISTINCT * FROM ({inner}) ORDER BY c LIMIT 2") == [
        ["A"],
        ["ORDERID"],
    ]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (f"SELECT 1 UNION ALL SELECT 2 FROM {all_columns('D.S.NONE')}", "Table 'D.S.NONE' does"),
        (f"SELECT * FROM {all_columns('D.S.HIDDEN')}", "does not exist or not authorized"),
        (f"SELECT * FROM {all_columns('D.S.a b')}", "Invalid object name"),
        (f"SELECT * FROM {references('D.S.VIEW', 'VIEW')}", "object domain"),
        ("SELECT * FROM NONE.INFORMATION_SCHEMA.TABLES", "Database 'NONE' does not exist"),
        (f"SELECT colour FROM {INFO}.TABLES WHERE FALSE", "invalid identifier 'COLOUR'"),
        (f"SELECT * FROM {INFO}.TABLES t JOIN {INFO}.COLUMNS c", "syntax error"),
        ("SELECT 1 UNION ALL SELECT 1, 2", "number of result columns"),
        ("SELECT ?", "Bind variable ? not set"),
        ("SELECT " + "(" * 500, "nested too deeply"),
        (policies("g.t.none"), "Tag 'G.T.NONE' does not exist"),
        (policies("g.t.locked"), "Insufficient privileges"),
    ],
    ids=lambda value: value[:50],
)
def test_refused_queries(client, query, words):
    assert words in client.refusal(query)


def test_policies_on_a_tag(client):
    assert client.rows(policies("g.t.level")) == [["MASKING_POLICY"]]
    assert client.rows(policies("g.t.x")) == []


def test_account_usage_lags_and_has_nothing_inherited(client):
    client.submit("ALTER TABLE D.S.T SET TAG g.t.x = 'new'")
    query = "SELECT domain, tag_value FROM snowflake.account_usage.tag_references"
    assert client.rows(f"{query} WHERE object_deleted IS NULL") == [
        ["SCHEMA", "schema"],
        ["COLUMN", "own"],
    ]


def test_wide_queries_fail_and_show_stops_short(client):
    client.snowflake.configure({"max_information_schema_rows": 3, "max_show_rows": 2})
    assert client.refusal(f"SELECT * FROM {INFO}.COLUMNS").startswith("090030")
    assert len(client.rows(f"SELECT * FROM {INFO}.COLUMNS WHERE table_name = 'T'")) == 3
    assert [row[8] for row in client.rows("SHOW COLUMNS IN TABLE D.S.T")] == ["", "Mixed"]
    assert "max number of rows" in client.refusal("SHOW TAGS IN SCHEMA G.T")
    assert client.rows("SHOW TAGS LIKE 'lev%' IN SCHEMA G.T")[0][6] == '["Low","High"]'


def test_what_needs_a_warehouse(client):
    client.snowflake.configure({"ddl_needs_warehouse": False})
    for statement in ("SHOW TAGS IN ACCOUNT", "SELECT 1", "ALTER TABLE D.S.T UNSET COMMENT"):
        client.submit(statement)
    query = f"SELECT * FROM {INFO}.TABLES"
    assert client.refusal(query, warehouse=None).startswith("000606 57P03")
    assert client.refusal(query, warehouse="catalog_sync_wh").startswith("000606")
    assert client.refusal("SELECT 1; SELECT 2", count=2, warehouse=None).startswith("000606")
    assert not client.snowflake.warehouse_woken
    client.submit(query)
    assert client.snowflake.warehouse_woken


def test_only_filters_on_bare_columns_reduce_the_rows_that_count(client):
    client.snowflake.configure({"max_information_schema_rows": 3})
    query = f"SELECT COLUMN_NAME FROM {INFO}.COLUMNS WHERE TABLE_SCHEMA = 'S' AND "
    assert len(client.rows(query + "TABLE_NAME IN ('T', 'X')")) == 3
    assert client.refusal(query + "UPPER(TABLE_NAME) = 'T'").startswith("090030")
    client.snowflake.configure({"pushed_down_filters": "equals"})
    assert client.refusal(query + "TABLE_NAME IN ('T', 'X')").startswith("090030")


def test_show_objects_pages_by_name_without_a_warehouse(client):
    def list_names(options):
        rows = client.rows(f"SHOW TERSE OBJECTS IN SCHEMA D.S {options}", warehouse=None)
        return [row[1] for row in rows]

    assert list_names("LIMIT 2 FROM 'T'") == ["T", "THEIRS"]
    client.snowflake.configure({"show_repeats_from_row": False, "max_show_rows": 2})
    assert list_names("LIMIT 2 FROM 'T'") == ["THEIRS", "VIEW"]
    assert list_names("") == ["DYNAMIC", "EXTERNAL"]
    assert "must not exceed" in client.refusal("SHOW TERSE OBJECTS IN SCHEMA D.S LIMIT 3")


def test_the_role_cannot_create_or_alter_tags(client):
    for statement in ("CREATE TAG g.t.new", "ALTER TAG g.t.x ADD ALLOWED_VALUES 'a'"):
        assert client.refusal(statement).startswith("003001")
