from pathlib import Path

import pytest
import yaml

from catalog_sandbox.sandbox import Sandbox, load_scenario
from catalog_sandbox.wire import ScenarioError
from tests.catalog_sandbox.driver import driving
from tests.reference_data import SAMPLES_DIRECTORY

REPOSITORY = Path(__file__).resolve().parents[2]
SAMPLE = SAMPLES_DIRECTORY / "scenario.yaml"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "scenario.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_scenario(path)

    return load


@pytest.mark.reference_data
def test_the_sample_scenario_is_served_as_it_is(tmp_path):
    scenario = load_scenario(SAMPLE)
    assert scenario == yaml.safe_load(SAMPLE.read_text())
    with driving(scenario, tmp_path) as driver:
        # The group lists an entry for itself too.
        assert len(driver.entries("projects/acme-prod/locations/eu/entryGroups/@bigquery")) == 5
    assert "order_book" in (tmp_path / "cortex/config/config.yaml").read_text()


def test_the_documented_scenario_is_served(load, tmp_path):
    page = (REPOSITORY / "docs" / "sandbox.md").read_text(encoding="utf-8")
    with driving(load(page.split("```yaml")[1].split("```")[0]), tmp_path) as driver:
        assert len(driver.entries("projects/acme-prod/locations/eu/entryGroups/@bigquery")) == 3


def test_a_byte_order_mark_and_crlf_change_nothing(load):
    clean = "files:\n  a.txt: |\n    café\n    crème\ninstance: demo"
    assert load("\ufeff" + clean.replace("\n", "\r\n")) == load(clean)


@pytest.mark.parametrize("name", ["no", "007", "123456", "1.10", "1e3", "2026-11-20", "true"])
def test_names_stay_text(load, tmp_path, name):
    scenario = load(f"""
        google:
          projects:
            {name}:
              datasets: {{d: {{labels: {{k: {name}}}, tables: {{t: {{columns: [name: {name}]}}}}}}}}
        jobs:
          {name}:
            source: {{projects: [{name}]}}
            removals: {{hold_above: 0.3, hold_over: 10}}
            target: {{map_back: false}}
    """)
    dataset = scenario["google"]["projects"][name]["datasets"]["d"]
    assert dataset == {"labels": {"k": name}, "tables": {"t": {"columns": [{"name": name}]}}}
    with Sandbox(scenario, tmp_path) as sandbox:
        config = yaml.safe_load(sandbox.config_path.read_text())
    assert config["connections"]["dataplex"]["project"] == name
    assert config["jobs"][name] == {
        "source": {"projects": [name]},
        "removals": {"hold_above": 0.3, "hold_over": 10},
        "target": {"map_back": False},
    }


def test_merge_keys_give_defaults(load):
    scenario = load("jobs: {a: &a {x: 1, y: 2}, b: {<<: *a, y: 3}}")
    assert scenario["jobs"]["b"] == {"x": 1, "y": 3}


def in_project(text):
    return f"google: {{projects: {{p: {{{text}}}}}}}"


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("jobs: {}\njobs: {}", "line 2, column 1: duplicate key 'jobs'"),
        ("jobs:\n  a: [1\n  b: 2", r"scenario.yaml, line 3"),
        ("- google", "expected sections"),
        ("jobs: &a {b: *a}", "refers to itself"),
        ("jobs: {[a]: b}", "a key must be text"),
        (b"instance: caf\xe9", "save it as UTF-8"),
        ("gogle: {}", "unknown key 'gogle'; did you mean 'google'"),
        (
            in_project("datasets: {d: {tables: {t: {colums: []}}}}"),
            "google.projects.p.datasets.d.tables.t: unknown key 'colums'; did you mean 'columns'",
        ),
        (in_project("datasets: {d: {location: europe-west}}"), "did you mean 'europe-west"),
        (in_project("datasets: {a/b: {}}"), "cannot be empty or hold '/'"),
        (
            in_project("datasets: {d: {tables: {t: {columns: [{name: c, policy_tags: [a/b]}]}}}}"),
            "column c of d.t: unknown policy tag 'a/b'",
        ),
        (in_project("lakes: {l: {zones: {z: {datasets: [q.d]}}}}"), "unknown project 'q'"),
        (in_project("cloudsql: {i: {databases: {d: {schemas: {s: {}}}}}}"), "engine: postgresql"),
        ("google: {projects: {p: {number: 1}, q: {number: 1}}}", "p and q share a number"),
        ("files: {../up.txt: x}", "outside the folder"),
        ("files: {/absolute.txt: x}", "outside the folder"),
        ("files: {./endpoints.json: x}", "writes './endpoints.json' itself"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_place(load, content, complaint):
    with pytest.raises(ScenarioError, match=complaint):
        load(content)


def test_a_missing_file_is_a_scenario_error(tmp_path):
    with pytest.raises(ScenarioError, match="cannot be read"):
        load_scenario(tmp_path / "absent.yaml")
