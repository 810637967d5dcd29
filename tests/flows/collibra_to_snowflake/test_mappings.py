"""What each mapping writes, on each kind of object."""

import pytest

from catalog_sync.errors import ConfigError
from tests import collibra_specs, snowflake_specs
from tests.warehouse import (
    COMMENT,
    EMAIL,
    JOB,
    LABELS,
    SECURITY,
    Warehouse,
    classified,
    describe,
    described,
    failures,
    in_snowflake,
    writes,
)
from tests.world import codes

EVERY_KIND = (
    COMMENT,
    SECURITY,
    LABELS,
    {"from": "status", "tag": "gov.tags.status", "assets": ["table"]},
    {"from": "articulation-score", "tag": "gov.tags.score", "assets": "Table"},
    {"from": "average-rating", "tag": "gov.tags.rating", "assets": ["Table"]},
    {"from": "responsibility", "name": "Owner", "tag": "gov.tags.owner", "assets": ["Table"]},
    {"from": "classification", "name": "Email address", "tag": "gov.tags.data_class"},
    {"from": "classification", "name": "Contact", "tag": "gov.tags.data_class"},
    {"from": "classification", "name": "Phone", "tag": "gov.tags.data_class"},
    {"from": "terms", "tag": "gov.tags.terms"},
)


@pytest.mark.reference_data
def test_every_kind_of_mapping_with_requests_that_fit_the_specs(start):
    said = described(
        "<p>Issued &amp; <b>paid</b></p>",
        status="Accepted",
        tags=["Sensitive", "PII", "catalog-sync:test:catalog"],
        responsibilities={"Owner": [{"user": "al"}], "Technical Steward": [{"group": "IT"}]},
        articulation_score=87.5,
        ratings=[0.6, 0.8],
    )
    matches = {"Email address": "ACCEPTED", "Contact": "ACCEPTED", "Phone": "SUGGESTED"}
    estate = Warehouse(*EVERY_KIND, schema=described("Public")).table(
        said=said, columns={"EMAIL": classified("Confidential") | {"classifications": matches}}
    )
    estate.table("UNRATED", {"status": "Candidate"})
    collibra = estate["collibra"]
    collibra["users"] = [{"name": "al", "first_name": "Al", "last_name": "Ex"}]
    collibra["communities"] = [
        {"name": "Top", "responsibilities": {"Owner": [{"group": "Finance"}]}},
        {"name": "Sub", "parent": "Top"},
    ]
    collibra["domains"][0]["community"] = "Sub"
    collibra["assets"].append(
        {
            "name": "Revenue",
            "type": "Business Term",
            "domain": "Secret",
            "relations": {"BusinessAssetRepresentsDataAsset": [EMAIL]},
        }
    )
    world, exchanges = start(estate.done()), {"collibra": [], "snowflake": []}
    for service, seen in exchanges.items():
        world.sandbox.record(service, lambda *exchange, seen=seen: seen.append(exchange))

    world.sync(JOB)

    for specs, seen in zip((collibra_specs, snowflake_specs), exchanges.values(), strict=True):
        assert seen
        for exchange in list(seen):
            specs.check_exchange(*exchange)
    assert in_snowflake(world) == {
        "PUBLIC": {"comment": "Public"},
        "INVOICES": {
            "comment": "Issued & paid",
            "STATUS": "Accepted",
            "LABELS": "PII;Sensitive",
            "OWNER": "Al Ex:Owner;Finance:Owner",
            "SCORE": "87.5",
            "RATING": "0.8",
        },
        "INVOICES.EMAIL": {
            "SECURITY": "Confidential",
            "DATA_CLASS": "Contact;Email address",
            "TERMS": "Revenue",
        },
        "UNRATED": {"STATUS": "Candidate", "OWNER": "Finance:Owner", "SCORE": "0.0"},
    }
    assert world.assert_settled(JOB).notices == []


def test_each_kind_of_object_gets_its_own_statement_form(start):
    kinds = (
        "table",
        "dynamic-table",
        "iceberg-table",
        "external-table",
        "event-table",
        "view",
        "materialized-view",
    )
    estate, said = Warehouse(COMMENT, LABELS), described("About", tags=["x"])
    for kind in kinds:
        estate.table(
            kind,
            said,
            {"C": said},
            asset_type="Database View" if "view" in kind else "Table",
            kind=kind,
        )
    estate.table("semantic", said, asset_type="Semantic View", kind="semantic-view")
    world = start(estate.done())
    world.switch("snowflake", external_column_comments=True, external_table_comments=True)

    (notice,) = world.sync(JOB).notices

    both = {"LABELS": "x", "comment": "About"}
    on_columns = {f"{kind}.C": {"LABELS": "x"} if "view" in kind else both for kind in kinds}
    assert in_snowflake(world) == dict.fromkeys((*kinds, "semantic"), both) | on_columns
    assert ("columns of views" in notice.message, notice.count) == (True, 2)
    assert sum(s.is_write and bool(s.error) for s in world.sandbox.snowflake.statements) == 1
    world.assert_settled(JOB)


def test_what_snowflake_leaves_open_about_kinds_loses_nothing_else(start):
    said = described("About", tags=["x"])
    estate = Warehouse(COMMENT, LABELS).bulk(2, 10, column=described("x"))
    estate["snowflake"]["generate"][0]["kind"] = "external-table"
    estate.table("S", said, asset_type="Semantic View", kind="semantic-view")
    estate.table("V", said, {"C": said}, asset_type="Database View", kind="view")
    world = start(estate.done())
    world.switch(
        "snowflake",
        semantic_view_domain="SEMANTIC VIEW",
        external_column_comments=False,
        view_column_comments="syntax_error",
    )

    assert sorted(notice.count for notice in world.sync(JOB).notices) == [1, 20]
    both = {"LABELS": "x", "comment": "About"}
    assert in_snowflake(world) == {"S": both, "V": both, "V.C": {"LABELS": "x"}}
    assert sum(s.is_write and bool(s.error) for s in world.sandbox.snowflake.statements) == 2
    world.assert_settled(JOB)


@pytest.mark.parametrize("trouble", [{"fail_matching": "ALTER"}, {"max_comment_length": 1}])
def test_one_failed_comment_does_not_switch_off_those_of_all_views(start, trouble):
    estate = Warehouse(COMMENT).bulk(30, 1, column=described("About"))
    estate["snowflake"]["generate"][0]["kind"] = "view"
    world = start(estate.done())
    world.switch("snowflake", view_column_comments="accepted", **trouble)
    assert world.run(JOB).outcome == "partial"
    world.switch("snowflake", **dict.fromkeys(trouble))

    assert (world.sync(JOB).updated, world.writes("snowflake")) == (30, 2)


def test_a_view_comment_that_cannot_be_unset_is_not_tried_every_night(start):
    there = [{"name": "C", "comment": "Same"}]
    estate = Warehouse(COMMENT).table("V", columns={"C": described("Same")}, kind="view")
    estate["snowflake"]["objects"][-1]["columns"] = there
    world = start(estate.done())
    world.sync(JOB)
    describe(world, "FIN>PUBLIC>V>C(column)")
    world.sync(JOB)

    world.assert_settled(JOB)
    assert len(failures(world)) == 1


@pytest.mark.parametrize("hidden", [["FIN"], ["FIN", "PUBLIC"]])
def test_a_missing_database_or_schema_costs_few_requests(start, hidden):
    estate = Warehouse(COMMENT, LABELS).bulk(20, 2, described("About"))
    kind = "database" if len(hidden) == 1 else "schema"
    estate["snowflake"]["objects"] = [{"name": hidden, "kind": kind, "deny": ["see"]}]

    result = start(estate.done()).run(JOB)

    assert (codes(result.notices), result.calls["snowflake"]) == (["not-in-target"], 3)
    assert codes(result.problems) == ["nothing-in-target"]


def test_names_keep_their_letter_case_and_signs(start):
    columns = {"orderId": described("camel"), "ORDERID": described("upper")}
    world = start(Warehouse(COMMENT).table('a>b."c', described("odd"), columns).done())
    world.sync(JOB)

    assert in_snowflake(world) == {
        'a>b."c': {"comment": "odd"},
        'a>b."c.orderId': {"comment": "camel"},
        'a>b."c.ORDERID': {"comment": "upper"},
    }


def test_an_account_that_folds_quoted_names_gets_no_write_to_the_wrong_column(start):
    columns = {"orderId": described("camel"), "ORDERID": described("upper")}
    world = start(Warehouse(COMMENT).table(columns=columns).done())
    world.switch("snowflake", quoted_identifiers_ignore_case=True)

    assert codes(world.run(JOB).problems) == ["target-unread"]
    assert in_snowflake(world) == {"INVOICES.ORDERID": {"comment": "upper"}}


def test_an_account_that_folds_quoted_names_gets_no_write_to_the_wrong_tag(start):
    estate = Warehouse({"from": "tags", "tag": 'gov.tags."labels"'}).table(said={"tags": ["x"]})
    estate["snowflake"]["tags"]["GOV.TAGS.labels"] = {}
    world = start(estate.done())
    world.switch("snowflake", quoted_identifiers_ignore_case=True)

    assert (codes(world.run(JOB).problems), in_snowflake(world)) == (["missing-tag"], {})


def test_a_missing_tag_is_one_problem_and_the_other_mappings_land(start):
    lower = {"from": "tags", "tag": 'gov.tags."labels"'}
    world = start(Warehouse(LABELS, lower).bulk(50, 100, column={"tags": ["x"]}).done())

    (problem,) = world.run(JOB).problems

    assert (problem.code, problem.samples) == ("missing-tag", ['"GOV"."TAGS"."labels"'])
    assert "does not exist or not authorized" in problem.message
    assert list(in_snowflake(world).values()) == [{"LABELS": "x"}] * 5000


def test_a_mapping_added_later_is_back_filled_and_one_dropped_is_out_of_scope(start):
    world = start(Warehouse(COMMENT).table(said=described("About", tags=["x"])).done())
    world.sync(JOB)
    with world.job(JOB) as job:
        job["target"]["mappings"] = [LABELS]

    assert world.sync(JOB).out_of_scope == 1
    assert in_snowflake(world) == {"INVOICES": {"comment": "About", "LABELS": "x"}}


def test_plan_prints_the_exact_sql_and_writes_it_for_a_dba(start):
    columns = {"EMAIL": classified("Secret"), "BAD": classified("Public")}
    estate = Warehouse(COMMENT, SECURITY).table("A", columns={"C": described("c")}, kind="view")
    estate.table(said=described("It's"), columns=columns)
    estate["snowflake"]["tags"]["GOV.TAGS.SECURITY"] = {"allowed_values": ["Secret"]}
    world = start(estate.done())
    script = world.folder / "plan.sql"

    printed = world.cli("plan", JOB, "--sql", str(script)).stdout

    assert writes(world) == []
    world.run(JOB)
    assert script.read_text().splitlines() == [f"{text.strip()};" for text in writes(world)]
    assert """ALTER TABLE "FIN"."PUBLIC"."INVOICES" SET COMMENT = 'It''s';""" in printed


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        (
            COMMENT | {"name": "Descripton"},
            "no attribute type `Descripton`. Did you mean `Description`?",
        ),
        ({"from": "responsibility", "name": "Onwer", "tag": "a.b.c"}, "no role `Onwer`"),
        ({"from": "owners", "tag": "a.b.c"}, "a `collibra` source has no `owners`"),
        ({"from": "tags", "tag": "pii"}, "Write database.schema.tag"),
        ({"from": "attribute", "tag": "a.b.c"}, "needs a `name`"),
        (LABELS | {"assets": ["Tabel"]}, "`Tabel` is not an asset type"),
    ],
)
def test_a_bad_mapping_is_an_error_with_its_place(start, mapping, expected):
    world = start(Warehouse(mapping).table().done())

    with pytest.raises(ConfigError, match=r"catalog-sync.yaml:\d+") as raised:
        world.run(JOB)
    assert expected in str(raised.value)


def test_a_system_without_assets_is_an_error(start):
    estate = Warehouse(COMMENT)
    del estate["collibra"]["assets"][2]

    assert start(estate.done()).run(JOB).outcome == "failed"
