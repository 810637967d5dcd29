"""`check` lists everything that is wrong at once, and writes nothing."""

import json
import socket
from dataclasses import replace

import pytest

from catalog_sandbox.snowflake.reading import functions
from catalog_sync.cli import check as command
from catalog_sync.cli.check.probing import Part, probe_all
from catalog_sync.config.schema import Adapter, Registry
from catalog_sync.model.checks import Probe, passed
from catalog_sync.model.tally import Tally
from catalog_sync.systems import REGISTRY
from tests import estates, stories, warehouse

NOWHERE = "99999999-0000-4000-8000-000000000009"


class Report(dict):
    def names(self, verdict):
        return {check["name"] for check in self["checks"] if check["verdict"] == verdict}

    def said(self, kind="problems"):
        return "\n".join(f"{it['message']} {' '.join(it['samples'])}" for it in self[kind])


@pytest.fixture
def check(capsys):
    def run(where, job=None, offline=False):
        path = getattr(where, "config_path", where)
        status = command.check_jobs(path, job, offline=offline, as_json=True)
        return Report(json.loads(capsys.readouterr().out), status=status)

    return run


def files_of(world):
    return {path: path.is_file() and path.read_bytes() for path in world.folder.rglob("*")}


def calls(world, kind):
    return sum(counts[kind] for counts in world.control("GET", "/calls").values())


def test_a_healthy_flow_is_ok_and_nothing_is_written(story, start, check):
    world = start(story.scenario())
    before = files_of(world)
    report = check(world)
    assert (report["status"], report["outcome"], report["problems"]) == (0, "ok", [])
    # The sandbox has connections that the flow does not use, and a Collibra without a history.
    assert report.names("warning") <= {"Settings", "Activities", "Assignments"}
    # Out of the box, a Technology Asset's page hides the relation to its Database.
    hidden = [notice["samples"] for notice in report["notices"] if notice["code"] == "assignments"]
    assert hidden in ([], [["Technology Asset"]])
    assert not report.names("skipped")
    assert (calls(world, "writes"), files_of(world)) == (0, before)
    assert sum(report["calls"].values()) == calls(world, "reads") > 0


def test_faults_of_state_source_and_target_are_listed_together(story, start, check):
    world = start(story.scenario())
    (world.folder / "state").write_text("in the way")
    for service in {*story.services} - {"resource_manager"}:
        world.fault(service, status=403)
    report = check(world, story.job)
    assert (report["status"], report["outcome"]) == (3, "partial")
    wrong = {it["part"].split()[0] for it in report["checks"] if it["verdict"] == "failed"}
    assert wrong == {"state", "source", "target"}
    assert "unexpected" not in report.said()
    assert all(it.keys() == {"code", "message", "count", "samples"} for it in report["problems"])


def test_every_config_mistake_is_listed_once(tmp_path, check):
    path = tmp_path / "catalog-sync.yaml"
    path.write_text(
        """
instance: Not Valid
connections:
  collibra: {url: "https://127.0.0.1:1", username: me, password: "${CHECK_IS_UNSET}"}
  airflow: {url: CHANGE-ME, tokn: x}
jobs:
  one:
    source: {type: dataplex-catalog, project: p}
    target: {type: collibra, system: nonsense}
    filters: {include: {"p > > t": default}}
    schedule: nightly
  two: {source: {type: datahb}, target: {type: snowflak}}
  three:
    source: {type: airflow}
    target: {type: collibra, system: CHANGE-ME}
"""
    )
    report = check(path)
    assert (report["status"], report["outcome"], report["calls"]) == (2, "failed", {})
    expected = [
        *("instance name", "CHECK_IS_UNSET", "`token`?", "`projects`?", "`nonsense`"),
        *(
            "a part is empty",
            "cron",
            "`datahub`?",
            "`snowflake`?",
            ":5:18: replace",
            ":15:38: replace",
        ),
    ]
    assert {part: report.said().count(part) for part in expected} == dict.fromkeys(expected, 1)
    assert [problem["code"] for problem in report["problems"]] == ["config"] * len(expected)


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "- a list",
        "a: [",
        "instance: a\njobs: [x]\nconnections: x",
        "instance: a\njobs: {x: y, z: {source: a, target: {type: [b]}}, n: }",
        "instance: a\nconnections: {c: x}\njobs: {j: {source: {type: collibra, connection: []}}}",
    ],
)
def test_any_file_gets_an_answer(tmp_path, check, text):
    if text is not None:
        (tmp_path / "c.yaml").write_text(text)
    report = check(tmp_path / "c.yaml")
    assert (report["status"], {it["code"] for it in report["problems"]}) == (2, {"config"})


def test_a_sound_job_is_probed_beside_a_broken_one_unless_offline(start, check):
    world = start(estates.scenario(jobs={"good": estates.job(), "bad": estates.job(schedule="x")}))
    world.switch("collibra", assignments="all")
    assert (check(world, offline=True)["status"], calls(world, "reads")) == (2, 0)
    assert "Did you mean `good`?" in check(world, "god", offline=True).said()
    report = check(world)
    verdicts = {(it["job"], it["verdict"]) for it in report["checks"] if it["job"]}
    assert (report["status"], verdicts) == (2, {("good", "passed"), ("bad", "skipped")})


def test_a_wrong_secret_is_tried_for_one_job_and_never_shown(start, check):
    world = start(estates.scenario(jobs={"a": estates.job(), "b": estates.job()}))
    with world.config() as config:
        config["connections"]["collibra"]["client_secret"] = "wrong-and-secret"
    report = check(world)
    assert [it["job"] for it in report["checks"] if it["verdict"] == "failed"] == ["a"]
    assert (report.names("failed"), len(report["problems"])) == ({"Sign-in"}, 1)
    assert "Domain types" in report.names("skipped")
    assert "wrong-and-secret" not in json.dumps(report)


def test_a_dead_address_is_called_twice(start, check):
    world = start(stories.Pipelines().scenario())
    with socket.socket() as closed, world.config() as config:
        closed.bind(("127.0.0.1", 0))
        config["connections"]["airflow"]["url"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
    report = check(world)
    assert (report.names("failed"), report["calls"]["airflow"]) == ({"Version"}, 2)
    assert "Check the address" in report.said()


def test_no_answer_from_one_of_googles_addresses_ends_its_checks(start, check):
    world = start(stories.Governance().scenario())
    with socket.socket() as closed, world.config() as config:
        closed.bind(("127.0.0.1", 0))
        endpoints = config["connections"]["dataplex"]["endpoints"]
        endpoints["resource_manager"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
    report = check(world)
    assert (report.names("failed"), report["calls"]["resource_manager"]) == ({"Permissions"}, 2)


def test_a_probe_that_hangs_or_breaks_hides_no_other():
    listening, silent = socket.socketpair()
    hangs = Probe("Hangs", lambda: listening.recv(1), seconds=0.05)
    breaks, fine = Probe("Breaks", lambda: int("secret")), Probe("Fine", lambda: passed(""))
    with listening, silent:
        parts = [
            Part("j", "", "a", Tally(), [hangs, fine]),
            Part("j", "", "b", Tally(), [breaks, fine]),
        ]
        checks = probe_all(parts)
    assert [it.verdict for it in checks] == ["failed", "skipped", "failed", "passed"]
    assert checks[0].answers[0].message == "`a` gave no answer within 0.05 seconds."
    assert "secret" not in checks[2].answers[0].message


def test_deployed_state_and_secrets_are_read(start, check):
    world = start(estates.scenario(), cloud=True)
    report = check(world)
    assert (report["status"], calls(world, "writes")) == (0, 0)
    assert {"Firestore", "Bucket", "Secrets"} <= report.names("passed")
    with world.config() as config:
        config["connections"]["collibra"]["client_secret"] = "secretmanager://absent"
        config["cloud"]["bucket"] = "absent"
    assert check(world).names("failed") == {"Bucket", "Secrets"}
    with world.config() as config:
        del config["cloud"]
    assert "needs the config's `cloud` section" in check(world, offline=True).said()


def test_existing_state_is_read_but_not_touched(start, check):
    world = stories.Pipelines().begin(start)
    before = files_of(world)
    assert (check(world)["status"], files_of(world)) == (0, before)
    (world.folder / "state/test/state.db").write_text("not a database" * 100)
    assert check(world).names("failed") == {"Folder"}


def test_each_missing_google_permission_comes_with_its_role(start, check):
    jobs = {"a": estates.job(projects=["p", "absent"]), "b": estates.job("dataplex-lakes")}
    jobs["a"]["source"]["locations"] = ["europe-wset1"]
    world = start(estates.scenario(jobs=jobs))
    withheld = {"bigquery.tables.get", "dataplex.entries.list", "dataplex.zones.list"}
    world.switch("google", withheld_permissions=[*withheld])
    said = check(world).said()
    roles = ("bigquery.metadataViewer", "dataplex.catalogViewer", "dataplex.viewer")
    assert all(part in said for part in (*withheld, *roles, "projects/absent", "`europe-west1`?"))


def test_collibra_ids_are_all_named_with_their_places(start, check):
    settings = estates.job(properties={"tables": {"system": NOWHERE}})
    settings["filters"] = {"include": {"p": NOWHERE}}
    settings["target"] |= {"system": NOWHERE, "status": "Implemnted"}
    report = check(start(estates.scenario(jobs={"catalog": settings})))
    assert (report["status"], len(report["problems"])) == (3, 4)
    assert all("catalog-sync.yaml:" in problem["message"] for problem in report["problems"])


def test_collibra_permissions_and_assignments(start, check):
    settings = estates.job(properties={"tables": {"system": estates.NOTE}})
    settings["filters"] = {"include": {"p > sales": NOWHERE}}
    settings["target"]["status"] = "Fresh"
    estate = estates.scenario(jobs={"catalog": settings})
    estate["collibra"]["domains"].append({"id": NOWHERE, "name": "Terms", "type": "Glossary"})
    estate["collibra"]["statuses"] = [{"name": "Fresh"}]
    estate["collibra"]["switches"] = {"global_permissions": ["CATALOG"], "resource_permissions": []}
    report = check(start(estate))
    assert report.names("failed") == {"Global permissions", "Domain permissions", "Domain types"}
    (refused,) = (it for it in report["problems"] if it["code"] == "domain-types")
    assert refused["samples"] == ["Column", "Database View", "Schema", "Table", "Technology Asset"]
    assert "RESOURCE_IMPORT" in report.said()
    assert "The attribute Note" in report.said("notices")
    assert "The status Fresh" in report.said("notices")


def test_snowflake_tags_grants_and_warehouse(start, check):
    absent = {"from": "status", "tag": "gov.tags.absent"}
    estate = warehouse.Warehouse(warehouse.COMMENT, warehouse.LABELS, warehouse.SECURITY, absent)
    estate["snowflake"]["tags"]["GOV.TAGS.LABELS"] = {"deny": ["apply", "see_policies"]}
    world = start(estate.table(deny=["comment"]).done())
    report = check(world)
    assert {it["code"]: it["samples"] for it in report["problems"]} == {
        "missing-tag": ['"GOV"."TAGS"."ABSENT"'],
        "tag-grants": ['"GOV"."TAGS"."LABELS"'],
    }
    assert {"Masking policies", "Ownership"} <= report.names("warning")
    assert "Tag levels" in report.names("untested")
    with world.config() as config:
        config["jobs"][warehouse.JOB]["target"]["protected_tags"] = ["gov.tags.security"]
        config["connections"]["snowflake"]["warehouse"] = "OTHER"
    report = check(world)
    assert report.names("failed") == {"Tags", "Tag grants", "Warehouse"}
    assert "Masking policies" in report.names("passed")


def test_a_level_that_hides_inheritance_fails(start, check, monkeypatch):
    estate = warehouse.Warehouse(warehouse.LABELS)
    world = start(estate.table(columns={"ID": {}}, tags={"GOV.TAGS.OWNER": "IT"}).done())
    assert "Tag levels" in check(world).names("passed")
    true_rows = functions._rows
    monkeypatch.setattr(
        functions, "_rows", lambda *its: [(*r[:5], r[9], *r[6:]) for r in true_rows(*its)]
    )
    assert check(world).names("failed") == {"Tag levels"}


@pytest.mark.parametrize(
    ("flow", "section", "switches", "verdict", "names"),
    [
        (
            stories.Governance(),
            "google",
            {
                "entry_links_list": False,
                "search_omits_everything": True,
                "missing_entry_status": "PERMISSION_DENIED",
            },
            "warning",
            {"Link listing", "Search", "Missing entries"},
        ),
        (stories.Governance(), "datahub", {"events_api": False}, "failed", {"Events API"}),
        (
            stories.Inventory(),
            "collibra",
            {"knowledge_graph": False},
            "failed",
            {"Knowledge Graph"},
        ),
    ],
)
def test_a_service_that_differs_is_told(start, check, flow, section, switches, verdict, names):
    world = start(flow.scenario())
    world.switch(section, **switches)
    report = check(world, flow.job)
    assert (report.names(verdict), report["status"]) == (names, 3 if verdict == "failed" else 0)


def test_activities_are_tried_on_what_stewards_did(start, check):
    world = start(stories.Warehouse().scenario())
    world.switch("collibra", activity_affected="asset")
    warehouse.describe(world, warehouse.INVOICES, "Changed")
    assert {"Activity shape", "Activity times", "Activity subject"} <= check(world).names("passed")
    world.switch("collibra", activity_affected="characteristic")
    warehouse.describe(world, warehouse.INVOICES, "Again")
    assert check(world, warehouse.JOB).names("warning") == {"Activity subject"}


def test_a_broken_manifest_is_named_as_plain_text(start, capsys):
    world = start(stories.Products().scenario())
    folder = world.folder / "modules/[red]\x1b[2J"
    folder.mkdir()
    (folder / "manifest.yaml").write_text("displayName: [")
    assert command.check_jobs(world.config_path, "products", offline=False, as_json=False) == 3
    shown = capsys.readouterr().out
    assert "\x1b[2J" not in shown
    assert r"[red]\x1b[2J" in "".join(shown.split())
    assert "1 problem." in shown


def test_a_system_without_checks_has_its_config_checked(tmp_path, check, monkeypatch):
    plain = Adapter(
        "sheet",
        "annotations",
        *(f"catalog_sync.config.schema:{name}" for name in ("SourceSettings", "Connection")),
        "none:None",
    )
    sink = replace(plain, settings="catalog_sync.config.schema:TargetSettings")
    theirs = Registry({"sheet": plain}, {"sheet": sink})
    monkeypatch.setattr(command, "registry", lambda: REGISTRY | theirs)
    path, text = (
        tmp_path / "c.yaml",
        "instance: a\njobs: {j: {source: {type: sheet}, target: {type: sheet}}}\n",
    )
    path.write_text(text)
    report = check(path)
    assert (report["status"], report.names("untested")) == (0, {"Access"})
    path.write_text(text + "connections: {sheet: {timeout: soon}}")
    assert "not a duration" in check(path).said()


def test_missing_google_credentials_are_one_problem(start, check, monkeypatch, tmp_path):
    world = start(stories.Products().scenario())
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))
    with world.config() as config:
        config["connections"]["dataplex"]["credentials"] = "default"
    report = check(world)
    assert (report["status"], len(report["problems"])) == (3, 1)
    assert "gcloud auth application-default login" in report.said()
