import hashlib
import json
import re
import subprocess
import sys
from pkgutil import resolve_name
from zipfile import ZipFile

import pytest
import yaml

from catalog_sync.config.schema import Connection
from catalog_sync.errors import ConfigError
from catalog_sync.runtime.cloud.firestore import LIFETIMES
from catalog_sync.runtime.cloud.tasks import DISPATCH_DEADLINE
from catalog_sync.serverless.capacity import MAX_QUEUE_CONCURRENCY, QUEUE_CONCURRENCY_VARIABLE
from catalog_sync.serverless.events import WRITING_SECONDS
from catalog_sync.serverless.package import CREDENTIALS, build
from catalog_sync.systems import REGISTRY
from tests.deployment import FUNCTIONS
from tests.estates import scenario

ROOT = FUNCTIONS.parent
EXAMPLE = ROOT / "terraform/example/catalog-sync.yaml"
MODULE = ROOT / "terraform/modules/catalog-sync"


def terraform(name):
    return (MODULE / f"{name}.tf").read_text()


def listed(name, text):
    return set(re.findall(r'"(\w+)"', re.search(rf"\b{name}\s*=(.*)", text)[1]))


def build_with(folder, **sections):
    config = {"instance": "prod", "cloud": {"project": "acme-sync", "region": "europe-west1"}}
    (folder / "c.yaml").write_text(yaml.safe_dump(config | sections))
    build(folder / "c.yaml", FUNCTIONS, folder / "f.zip")


def test_the_example_packages_to_the_same_bytes_each_time(tmp_path):
    for name in "ab":
        build(EXAMPLE, FUNCTIONS, tmp_path / f"{name}.zip")

    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes()
    digest = hashlib.sha256(EXAMPLE.read_bytes()).hexdigest()
    record = json.loads((tmp_path / "a.json").read_text())
    assert record == {"config_sha256": digest, "files_sha256": {}}


def test_the_files_that_the_config_names_go_along_and_no_secret_does(deploy, tmp_path):
    world = deploy(scenario()).world
    (world.folder / "rules.json").write_text("{}")
    with world.job() as catalog:
        catalog["filters"] = "rules.json"
    build(world.config_path, FUNCTIONS, tmp_path / "f.zip")
    with ZipFile(tmp_path / "f.zip") as archive:
        assert "config/rules.json" in archive.namelist()

    with world.config() as config:
        config["connections"]["unused"] = {"password": "hunter2"}
    with pytest.raises(ConfigError, match=r"catalog-sync\.yaml:\d+:\d+: .*secretmanager://NAME"):
        build(world.config_path, FUNCTIONS, tmp_path / "f.zip")


@pytest.mark.parametrize(
    "connection",
    [
        {"passphrase": "hunter2"},
        {"oauth": {"client_secret": "hunter2"}},
        {"oauth": {"refresh_token": "${TOKEN}"}},
        {"oauth": [{"client_secret": "hunter2"}]},
        {"private_key": {"text": "hunter2"}},
    ],
)
def test_a_literal_secret_is_refused_at_any_depth(tmp_path, connection):
    with pytest.raises(ConfigError, match=r"c\.yaml:\d+:\d+: .*secretmanager://NAME") as refusal:
        build_with(tmp_path, connections={"snowflake": connection})

    assert "hunter2" not in str(refusal.value)
    assert not (tmp_path / "f.zip").exists()


@pytest.mark.parametrize(
    ("key", "more"), [("config", {}), ("folder", {"dataset": "p.sap", "location": "eu"})]
)
def test_a_cortex_job_must_read_from_a_bucket(tmp_path, key, more):
    def jobs(path):
        target = {"type": "data-products", "owners": "data@example.com"}
        return {"products": {"source": {"type": "cortex", key: path, **more}, "target": target}}

    with pytest.raises(ConfigError, match=r"c\.yaml:\d+:\d+: .*local path.*gs://BUCKET"):
        build_with(tmp_path, jobs=jobs("cortex"))
    assert not (tmp_path / "f.zip").exists()

    build_with(tmp_path, jobs=jobs("gs://acme/cortex"))
    assert (tmp_path / "f.zip").exists()


def test_the_functions_get_the_versions_that_are_tested():
    def pins(path):
        return {line.split(" ;")[0] for line in path.read_text().splitlines()}

    assert pins(FUNCTIONS / "requirements.txt") <= pins(ROOT / "requirements-dev.txt")


def test_the_code_and_terraform_agree_on_deadline_and_concurrency():
    seconds = dict(re.findall(r"(\w+) = \{\n.*\n\s*seconds\s*= (\d+)", terraform("functions")))

    assert int(seconds["work"]) == DISPATCH_DEADLINE.seconds
    for function in ("outbound", "sync_entity"):
        assert int(seconds[function]) > WRITING_SECONDS + Connection().timeout
    assert f"max_queue_concurrency = {MAX_QUEUE_CONCURRENCY}\n" in terraform("capacity")
    assert f"{QUEUE_CONCURRENCY_VARIABLE} = tostring(local.queue_concurrency)" in terraform(
        "functions"
    )


def test_terraform_has_a_row_for_each_source_and_target():
    sources, targets = (
        dict(re.findall(r"^ {6}([\w-]+) += \{(.*?)(?=^ {6}\w|\Z)", side, re.M | re.S))
        for side in terraform("needs").split("\n    target = {")
    )

    for rows, adapters in ((sources, REGISTRY.sources), (targets, REGISTRY.targets)):
        systems = {name: listed("system", row) for name, row in rows.items()}
        assert systems == {name: {adapter.system} for name, adapter in adapters.items()}
    for name, adapter in REGISTRY.sources.items():
        schedule = re.search(r'changes\s*= "(.*)"', sources[name])
        assert (schedule and schedule[1]) == resolve_name(adapter.settings).changes_schedule


def test_packaging_and_terraform_know_every_credential():
    keys = set()
    for adapter in (*REGISTRY.sources.values(), *REGISTRY.targets.values()):
        schema = resolve_name(adapter.connection).model_json_schema()
        for model in (schema, *schema.get("$defs", {}).values()):
            fields = model["properties"]
            keys |= {key for key in fields if '"format": "password"' in json.dumps(fields[key])}

    assert keys == set(CREDENTIALS) == listed("credential_keys", terraform("secrets"))


def test_terraform_knows_every_collection():
    code = "".join(path.read_text() for path in (ROOT / "shared/catalog_sync").rglob("*.py"))
    used = {"parts", *re.findall(r'\bTable\(\s*[\w.]+,\s*"(\w+)"', code)}
    expiring = listed("expiring_collections", terraform("firestore"))

    assert expiring == set(LIFETIMES)
    assert expiring | listed("lasting_collections", terraform("firestore")) == used


def test_loading_the_functions_imports_no_client_and_nothing_that_is_not_deployed():
    script = "import main, sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-B", "-c", script],
        cwd=FUNCTIONS,
        capture_output=True,
        text=True,
        check=True,
    )

    modules = set(loaded.stdout.split())
    assert "catalog_sync.serverless.handlers" in modules
    modules -= {m for m in modules if m.startswith("google.cloud.functions")}  # the framework's own
    assert not {
        m for m in modules if m.startswith(("google.cloud.", "typer", "rich", "catalog_sandbox"))
    }
