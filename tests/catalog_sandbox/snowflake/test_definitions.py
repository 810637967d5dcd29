import re

import pytest
from sqlglot.dialects import Snowflake as SecondReader

from catalog_sandbox.snowflake.sql.tokens import tokenize
from tests.catalog_sandbox.snowflake.client import Client, table


@pytest.mark.parametrize(
    ("name", "for_tags", "for_comment"),
    [
        ("D.S", "SCHEMA", "SCHEMA"),
        ("D.S.T", "TABLE", "TABLE"),
        ("D.S.DYNAMIC", "DYNAMIC TABLE", "DYNAMIC TABLE"),
        ("D.S.ICEBERG", "ICEBERG TABLE", "ICEBERG TABLE"),
        ("D.S.EXTERNAL", "TABLE", "TABLE"),
        ("D.S.VIEW", "VIEW", "VIEW"),
        ("D.S.MATERIALIZED", "VIEW", "MATERIALIZED VIEW"),
        ("D.S.SEMANTIC", "SEMANTIC VIEW", "SEMANTIC VIEW"),
    ],
)
def test_each_kind_has_its_statement_form(client, name, for_tags, for_comment):
    client.snowflake.configure({"external_table_comments": True})
    client.submit(f"ALTER {for_tags} {name} SET TAG g.t.x = '', g.t.y = 'b'")
    client.submit(f"ALTER {for_tags} {name} UNSET TAG g.t.y, g.t.level")
    client.submit(f"ALTER {for_comment} {name} SET COMMENT = 'c'")
    state = client.state(name.rpartition(".")[2])
    assert (state["tags"], state["comment"]) == ({"G.T.X": ""}, "c")


def test_columns_that_differ_in_case_get_their_own_values(client):
    client.submit(
        "alter table d.s.t modify column \"orderId\" set tag g.t.x = '1', g.t.level = 'Low', "
        "column orderId set tag g.t.x = '2', a set tag g.t.x = '3';"
    )
    client.submit("ALTER TABLE D.S.T ALTER a UNSET TAG g.t.x, g.t.y")
    client.submit("ALTER TABLE D.S.T ALTER COLUMN a COMMENT 'c', COLUMN \"orderId\" UNSET COMMENT")
    client.submit("COMMENT ON COLUMN t.orderid IS $$it's\\n$$", database="D", schema="S")
    assert client.state("T")["columns"] == [
        {"name": "A", "comment": "c", "tags": {}},
        {"name": "orderId", "comment": None, "tags": {"G.T.X": "1", "G.T.LEVEL": "Low"}},
        {"name": "ORDERID", "comment": "it's\\n", "tags": {"G.T.X": "2"}},
    ]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("ALTER TABLE D.S.NONE UNSET COMMENT", "002003 42S02 .*\nTable 'D.S.NONE' does not"),
        ("ALTER TABLE D.S.HIDDEN UNSET COMMENT", "002003 42S02"),
        ("ALTER TABLE IF EXISTS D.NONE.T UNSET COMMENT", "002003 02000 .*\nSchema 'D.NONE'"),
        ("ALTER TABLE T UNSET COMMENT", "090105"),
        ("ALTER TABLE D.S.T SET TAG g.t.x = 'a', g.t.\"x\" = 'b'", "Tag 'G.T.\"x\"' does not"),
        ("ALTER TABLE D.S.T UNSET TAG g.t.none", "Tag 'G.T.NONE' does not"),
        ("ALTER TABLE D.S.T ALTER a COMMENT 'c', b COMMENT 'c'", "000904 42000 .*\n.*'B'"),
        ("ALTER TABLE D.S.T SET TAG g.t.x = 'a', g.t.level = 'low'", "Value 'low' is not allowed"),
        (f"ALTER TABLE D.S.T SET TAG g.t.x = '{'é' * 257}'", "256 characters"),
        (f"ALTER TABLE D.S.{'T' * 256} UNSET COMMENT", "255 characters"),
        ("ALTER TABLE D.S.VIEW SET TAG g.t.x = 'a'", "type 'VIEW', not specified type 'TABLE'"),
        ("ALTER TABLE D.S.DYNAMIC SET TAG g.t.x = 'a'", "Object found is of type"),
        ("ALTER VIEW D.S.MATERIALIZED SET COMMENT = 'c'", "Object found is of type"),
        ("ALTER TABLE D.S.ICEBERG SET TAG g.t.x = 'a'", "should use ALTER ICEBERG TABLE"),
        ("COMMENT ON COLUMN D.S.ICEBERG.A IS 'c'", "should use ALTER ICEBERG TABLE"),
        ("COMMENT ON COLUMN D.S.VIEW.A IS 'c'", "Object found is of type"),
        ("ALTER VIEW D.S.VIEW ALTER COLUMN A COMMENT 'c'", "Unsupported feature"),
        ("ALTER TABLE D.S.THEIRS SET TAG g.t.x = 'a'", "003001 42501 .*\n.*table 'THEIRS'"),
        ("COMMENT ON TABLE D.S.THEIRS IS 'c'", "003001"),
        ("ALTER TABLE D.S.T UNSET TAG g.t.locked", "003001 42501 .*\n.*tag 'LOCKED'"),
        ("CREATE TAG g.t.x", "already exists"),
        ("ALTER TABLE D.S.T SET TAG this is nonsense", "001003 42000 .*\n.*position 31 .*'is'"),
        ("ALTER TABLE D.S.T SET TAG g.t.x = ?", "001003"),
        ("ALTER TABLE D.S.T SET TAG g.t.x = 'a\\'", "001003"),
        ("ALTER TABLE D.S.T SET TAG g.t.x = 'a', COMMENT = 'c' UNSET TAG g.t.y", "001003"),
        ("ALTER TABLE D.S.T MODIFY a SET TAG g.t.x = 'a', COLUMN a UNSET TAG g.t.y", "001003"),
        ("ALTER TABLE D.S.T MODIFY a SET TAG g.t.x = 'a', COLUMN a COMMENT 'c'", "001003"),
        ("ALTER TABLE D.S.T MODIFY a COMMENT = 'c'", "001003"),
        ("ALTER TABLE D.S.ORDER UNSET COMMENT", "001003"),
        ("ALTER EVENT TABLE D.S.T UNSET COMMENT", "001003"),
        ("ALTER MATERIALIZED VIEW D.S.MATERIALIZED SET TAG g.t.x = 'a'", "001003"),
        ("ALTER SEMANTIC VIEW IF EXISTS D.S.SEMANTIC SET TAG g.t.x = 'a'", "001003"),
        ("ALTER SEMANTIC VIEW D.S.SEMANTIC MODIFY a SET TAG g.t.x = 'a'", "001003"),
        ("ALTER DYNAMIC TABLE IF EXISTS D.S.DYNAMIC SET COMMENT = 'c'", "001003"),
        ("DROP TABLE D.S.T", "001003"),
    ],
    ids=lambda value: value[:60],
)
def test_a_refused_statement_changes_nothing(client, statement, words):
    client.snowflake.configure(
        {"view_column_comments": "refused", "tag_administration_denied": False}
    )
    before = client.snowflake.snapshot()
    assert re.search(words, client.refusal(statement))
    assert client.snowflake.snapshot() == before


def test_if_exists_turns_a_missing_object_into_success(client):
    client.submit("ALTER TABLE IF EXISTS D.S.NONE SET TAG g.t.x = 'a'")
    client.submit("COMMENT IF EXISTS ON VIEW D.S.NONE IS 'c'")


def test_tag_quotas():
    columns = [{"name": f"C{number}"} for number in range(101)]
    tags = {f"G.T.T{number}": {} for number in range(51)}
    client = Client({"tags": tags, "objects": [table("T", columns=columns)]})

    def pairs(numbers):
        return ", ".join(f"g.t.t{number} = ''" for number in numbers)

    def on_columns(tags_by_column):
        clauses = (f"COLUMN c{n} SET TAG {pairs(each)}" for n, each in enumerate(tags_by_column))
        return f"ALTER TABLE D.S.T MODIFY {', '.join(clauses)}"

    client.submit(f"ALTER TABLE D.S.T SET TAG {pairs(range(1, 51))}")
    assert "limit of 50" in client.refusal(f"ALTER TABLE D.S.T SET TAG {pairs([0])}")
    assert "limit of 100" in client.refusal(on_columns([[0]] * 101))
    assert "limit of 20" in client.refusal(on_columns([range(21)]))
    client.submit(on_columns([[number % 50] for number in range(100)]))
    assert "limit of 50" in client.refusal(on_columns([[50]]))


def test_dropping_an_allowed_value_keeps_its_assignments(client):
    client.snowflake.configure({"tag_administration_denied": False})
    client.submit("CREATE TAG IF NOT EXISTS g.t.new ALLOWED_VALUES 'a' COMMENT = 'c'")
    client.submit("ALTER TAG g.t.new ADD ALLOWED_VALUES 'b'")
    client.submit("ALTER TABLE D.S.T SET TAG g.t.new = 'b'")
    client.submit("ALTER TAG g.t.new DROP ALLOWED_VALUES 'b'")
    assert "not allowed" in client.refusal("ALTER TABLE D.S.T SET TAG g.t.new = 'b'")
    assert client.state("T")["tags"] == {"G.T.NEW": "b"}


def test_view_column_comments_follow_their_switch(client):
    statement = "ALTER VIEW D.S.VIEW ALTER COLUMN A COMMENT 'c'"
    client.snowflake.configure({"view_column_comments": "syntax_error"})
    assert client.refusal(f"SELECT 1; {statement}", count=2).startswith("001003")
    client.snowflake.configure({"view_column_comments": "accepted"})
    client.submit(statement)
    assert client.state("VIEW", "A")["comment"] == "c"


def test_an_account_may_ignore_the_case_of_quoted_names(client):
    client.snowflake.configure({"quoted_identifiers_ignore_case": True})
    comment = 'COMMENT ON COLUMN d.s.t."orderId" IS'
    client.submit(f"{comment} 'folded'")
    undo = "ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE"
    client.submit(f"{undo}; {comment} 'exact'", count=2)
    assert [each["comment"] for each in client.state("T")["columns"]] == [None, "exact", "folded"]
    assert client.rows("SHOW PARAMETERS LIKE 'quoted%'")[0][1] == "true"


@pytest.mark.parametrize(
    "literal", [r"'a''b\'c\\d'", r"'\n\t\r\b\f\"'", r"'\101\x41\u00e9'", "'; --\n/*'", '"a.""b"']
)
def test_a_second_reader_decodes_alike(literal):
    assert tokenize(literal)[0].value == SecondReader().tokenize(literal)[0].text


def test_a_backslash_vanishes_before_other_characters():
    assert tokenize(r"'\z\0\ud83d\ude00'")[0].value == "z\0😀"


@pytest.mark.parametrize(
    "text", ['a."b"', "it's \\", "\\u0041\\n", "; -- ?\n$$", " é😀\0 ", "select"]
)
def test_awkward_names_and_text_arrive_unchanged(text):
    client = Client({"tags": {"G.T.X": {}}, "objects": [table(text)]})
    quoted = '"' + text.replace('"', '""') + '"'
    literal = text.replace("\\", "\\\\").replace("'", "''")
    client.submit(f"ALTER TABLE D.S.{quoted} SET TAG g.t.x = '{literal}'")
    bindings = {"1": {"type": "TEXT", "value": f"D.S.{quoted}"}}
    query = (
        "SELECT object_name, tag_value FROM TABLE(d.information_schema.tag_references(?, 'TABLE'))"
    )
    assert client.rows(query, bindings=bindings) == [[text, text]]
