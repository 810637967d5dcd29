"""A Cortex checkout beside a sandbox, synced by a job or by the `cortex` command."""

import json
from contextlib import contextmanager

import yaml
from google.cloud import dataplex_v1
from google.protobuf.json_format import MessageToDict
from msgspec import convert
from typer.testing import CliRunner

from catalog_sync.cli.app import app
from catalog_sync.engine.context import Mode
from catalog_sync.engine.result import Result
from tests.governance import google_client
from tests.reference_data import SAMPLES_DIRECTORY

# Cortex's own files, which are kept outside the repository.
SAMPLES = SAMPLES_DIRECTORY / "cortex"
JOB, OWNER, NUMBER = "products", "data@example.com", "123456789012"
OVERVIEW = "655216118709.global.overview"
EXITS = {"ok": 0, "failed": 1, "partial": 3, "held": 3}


def labelled(module, *names, key="namespaced_module_type"):
    return {name: {"labels": {key: module}} for name in names}


def tables_of(module, count):
    return labelled(f"cortex_sap_{module}", *(f"{module}_{n}" for n in range(count)))


def module(name, **more):
    return {"moduleId": name, "modulePath": f"cortex.sap.{name}", "dataTargetId": "target", **more}


def cortex_config(*modules):
    return {
        "data": {
            "bigQueryLocation": "EU",
            "namespaces": [{"name": "cortex", "path": "../src/cortex"}],
            "datasets": [{"id": "target", "projectId": "p", "datasetId": "sales"}],
            "modules": {"products": list(modules)},
        }
    }


def scenario(tables, switches=None, **project):
    source = {"type": "cortex", "config": "config/config.yaml"}
    datasets = {
        "sales": {"location": "eu", "tables": tables},
        "other": {"location": "eu", "tables": {"notes": {}}},
    }
    return {
        "instance": "cortex",
        "google": {
            "projects": {"p": {"number": NUMBER, "datasets": datasets, **project}, "hub": {}},
            "switches": switches or {},
        },
        "jobs": {JOB: {"source": source, "target": {"type": "data-products", "owners": OWNER}}},
    }


def write_checkout(folder, modules):
    write(folder / "config/config.yaml", cortex_config(*map(module, modules)))
    for name in modules:
        manifest = {"displayName": name.title(), "description": f"All {name}", "type": name}
        write(folder / f"src/cortex/sap/{name}/manifest.yaml", manifest)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
    path.write_bytes(text.encode())


def changes(result):
    return result.created, result.updated, result.removed


class Cortex:
    """Runs the job, which has stored state."""

    def __init__(self, world):
        self.world = world
        self.client = google_client(world, dataplex_v1.DataProductServiceClient)
        self.catalog = google_client(world, dataplex_v1.CatalogServiceClient)

    def run(self, *, dry_run=False, **flags):
        return self.world.run(JOB, Mode.PLAN if dry_run else Mode.APPLY, **flags)

    def sync(self, **flags):
        result = self.run(**flags)
        assert (result.outcome, result.problems) == ("ok", [])
        return result

    def run_as_planned(self, **flags):
        """A dry run writes nothing, and foretells the run."""
        planned = self.run(dry_run=True, **flags)
        assert self.writes == 0
        result = self.run(**flags)
        for name in ("outcome", "created", "updated", "removed", "held", "conflicts"):
            assert getattr(planned, name) == getattr(result, name), name
        return result

    def assert_settled(self):
        result = self.sync()
        assert (changes(result), self.writes) == ((0, 0, 0), 0)
        return result

    @property
    def writes(self):
        return self.world.writes("dataplex")

    def set(self, side, **settings):
        with self.world.job(JOB) as job:
            job[side] |= settings

    @contextmanager
    def edited(self, name):
        path = self.world.folder / name
        content = yaml.safe_load(path.read_text())
        yield content
        write(path, content)

    def manifest(self, name):
        return self.edited(f"src/cortex/sap/{name}/manifest.yaml")

    @contextmanager
    def data(self):
        with self.edited("config/config.yaml") as config:
            yield config["data"]

    def products(self, project="p", location="eu"):
        listed = self.client.list_data_products(parent=f"projects/{project}/locations/{location}")
        return {product.name.rpartition("/")[2]: product for product in listed}

    def labels(self, product):
        """Without our marks."""
        labels = self.products()[product].labels
        return {key: value for key, value in labels.items() if not key.startswith("catalog-sync")}

    def assets(self, product, **place):
        """Their names, by table."""
        assets = list(self.client.list_data_assets(parent=self.products(**place)[product].name))
        by_table = {asset.resource.rpartition("/")[2]: asset.name for asset in assets}
        assert len(by_table) == len(assets), "a duplicate"
        return by_table

    def links(self, **place):
        return {name: sorted(self.assets(name, **place)) for name in self.products(**place)}

    def link_by_hand(self, product, table, project="p"):
        dataset, name = table.split(".")
        resource = f"//bigquery.googleapis.com/projects/{project}/datasets/{dataset}/tables/{name}"
        self.client.create_data_asset(
            parent=self.products()[product].name, data_asset={"resource": resource}
        )

    def edit_by_hand(self, product, **fields):
        self.client.update_data_product(
            data_product={"name": self.products()[product].name, **fields},
            update_mask={"paths": list(fields)},
        )

    def overview(self, product):
        entry = self.catalog.get_entry(request={"name": _entry(product), "view": "ALL"})
        aspect = type(entry).pb(entry).aspects.get(OVERVIEW)
        return MessageToDict(aspect.data) if aspect else {}

    def urls(self, product):
        return [link["url"] for link in self.overview(product).get("links", [])]

    def write_overview(self, product, **data):
        entry = dataplex_v1.Entry(name=_entry(product))
        type(entry).pb(entry).aspects[OVERVIEW].data.update(data)
        self.world.switch("google", entry_lag_seconds=0)
        self.catalog.update_entry(entry=entry, update_mask={"paths": ["aspects"]})


class CortexCommand(Cortex):
    """Runs `catalog-sync cortex` with the job's settings as flags, so nothing is stored."""

    def run(self, **flags):
        self.world.control("DELETE", "/calls")
        job = yaml.safe_load(self.world.config_path.read_text())["jobs"][JOB]
        config, target = job["source"]["config"], job["target"]
        arguments = [
            f"--config={config if '://' in config else self.world.folder / config}",
            f"--connections={self.world.config_path}",
            f"--owner-email={target['owners']}",
            *([f"--kc-project-id={target['project']}"] if "project" in target else []),
            *(f"--{flag.replace('_', '-')}" for flag, given in flags.items() if given),
        ]
        ended = CliRunner().invoke(app, ["cortex", "--json", *arguments], catch_exceptions=False)
        result = convert(json.loads(ended.stdout), Result)
        self.log = ended.stderr
        assert ended.exit_code == EXITS[result.outcome]
        assert not (self.world.folder / "state").exists()
        return result


def _entry(product):
    place = f"projects/{NUMBER}/locations/eu"
    return f"{place}/entryGroups/@dataplex/entries/{place}/dataProducts/{product}"
