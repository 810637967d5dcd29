"""An estate for each flow, with uneven sizes and names from a seed."""

import random
import string
from collections import Counter
from typing import NamedTuple

import yaml

from catalog_sync.systems.dataplex.products.service import MOST_ASSETS
from tests import governance, warehouse
from tests.airflow import pipelines
from tests.estates import job, lake, scenario
from tests.flows.data_products import cortex


class Estate(NamedTuple):
    content: dict
    job: str
    example: str  # the name of something in it


class Chance(random.Random):
    def word(self):
        return "".join(self.choices(string.ascii_lowercase, k=8))

    def shares(self, total, parts):
        """Uneven, by a new name for each part. Some parts may get nothing, and are left out."""
        weights = [self.lognormvariate(0, 1) for _ in range(parts)]
        return Counter(self.choices([self.word() for _ in weights], weights, k=total))

    def datasets(self, tables, count, columns):
        """`columns` is a range."""
        return {
            name: {
                "location": "eu",
                "generate": {"tables": n, "columns": self.choice(columns), "prefix": self.word()},
            }
            for name, n in self.shares(tables, count).items()
        }


def catalog(chance, size):
    datasets = chance.datasets(500 * size, 20 * size, range(5, 26))
    return Estate(scenario(**datasets), "catalog", _first_table(datasets))


def lakes(chance, size):
    datasets = chance.datasets(500 * size, 20 * size, range(5, 26))
    content = scenario(lake(*datasets), jobs={"lakes": job("dataplex-lakes")}, **datasets)
    return Estate(content, "lakes", _first_table(datasets))


def datahub(chance, size):
    datasets = chance.datasets(200 * size, 10 * size, range(5, 26))
    terms = [f"urn:li:glossaryTerm:{chance.word()}" for _ in range(10 * size)]
    vocabulary = {urn: governance.term(chance.word(), governance.FINANCE) for urn in terms}

    def said(name, generate):
        columns = chance.sample(range(generate["columns"]), 3)
        aspects = governance.terms(chance.choice(terms)) | governance.properties(30)
        aspects |= governance.edited(**{f"c{n}": governance.tags(governance.PII) for n in columns})
        sizes = {"tables": generate["tables"], "prefix": generate["prefix"]}
        return {"project": "p", "dataset": name, **sizes, "aspects": aspects}

    generate = [said(name, dataset["generate"]) for name, dataset in datasets.items()]
    content = governance.governed(vocabulary, generate=generate, **datasets)
    return Estate(content, governance.JOB, _first_table(datasets))


def snowflake(chance, size):
    content = warehouse.Warehouse(warehouse.COMMENT, warehouse.SECURITY).done()
    said = {"attributes": {"Description": "About {name}", "Security Classification": "Internal"}}
    for name, tables in chance.shares(200 * size, 10 * size).items():
        name, sizes = name.upper(), {"tables": tables, "columns": chance.randint(5, 25)}
        schema = {"name": f"FIN>{name}", "display_name": name, "type": "Schema", "parent": "FIN"}
        content["collibra"]["assets"].append(schema)
        content["collibra"].setdefault("generate", []).append(
            {"parent": f"FIN>{name}", **sizes, "table": said, "column": said}
        )
        content["snowflake"]["objects"].append({"name": ["FIN", name], "kind": "schema"})
        content["snowflake"].setdefault("generate", []).append({"within": ["FIN", name], **sizes})
    return Estate(content, warehouse.JOB, f"{name}>T0")


def airflow(chance, size):
    prefix, dags = f"{chance.word()}_", chance.randint(450, 550) * size
    generate = {"dags": dags, "datasets": 4 * dags, "prefix": prefix}
    content = pipelines.with_dags(generate=generate) | {"google": {"projects": {"p": {}}}}
    return Estate(content, pipelines.JOB, f"{prefix}0")


def products(chance, size):
    modules = {
        name: min(n, MOST_ASSETS) for name, n in chance.shares(100 * size, 20 * size).items()
    }
    tables = {k: v for name, n in modules.items() for k, v in cortex.tables_of(name, n).items()}
    files = {
        "config/config.yaml": yaml.safe_dump(cortex.cortex_config(*map(cortex.module, modules))),
        **{f"src/cortex/sap/{name}/manifest.yaml": f"displayName: {name}" for name in modules},
    }
    content = cortex.scenario(tables, buckets={"cortex": {"objects": files}})
    content["jobs"][cortex.JOB]["source"]["config"] = "gs://cortex/config/config.yaml"
    return Estate(content, cortex.JOB, next(iter(modules)))


FLOWS = {flow.__name__: flow for flow in (catalog, lakes, datahub, snowflake, airflow, products)}


def _first_table(datasets):
    name, dataset = next(iter(datasets.items()))
    return f"{name}>{dataset['generate']['prefix']}0"
