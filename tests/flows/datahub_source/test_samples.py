"""DataHub's public estates deliver every value through the installed command."""

import gzip
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.governance import NUMBER, Catalog
from tests.reference_data import SAMPLES_DIRECTORY

pytestmark = [pytest.mark.reference_data, pytest.mark.slow]

VALUE_COUNTS = {"showcase": 353, "bigquery": 12, "dbt": 9, "dbt-terms": 18}
WAREHOUSES = {"showcase": "snowflake", "bigquery": "bigquery"}  # the others use postgres


def load_sample(name, platform):
    """Returns the entities with the warehouse on `platform`, the expected values and the tables."""

    def load_json(file_name):
        text = gzip.decompress((SAMPLES_DIRECTORY / "datahub" / file_name).read_bytes()).decode()
        warehouse = WAREHOUSES.get(name, "postgres")
        text = text.replace(f"dataPlatform:{warehouse}", f"dataPlatform:{platform}")
        if platform == "bigquery":  # a project id cannot contain an underscore
            text = text.replace("order_entry_db", "order-entry-db")
        return json.loads(text)

    entities, values = load_json(f"{name}.json.gz")["entities"], load_json(f"{name}.values.json.gz")
    tables = {}
    for urn, aspects in entities.items():
        if urn.startswith(f"urn:li:dataset:(urn:li:dataPlatform:{platform},"):
            siblings = [entities[each] for each in aspects.get("siblings", {}).get("siblings", ())]
            tables[tuple(urn.split(",")[1].split(".")[-3:])] = {
                field["fieldPath"].lower()
                for dataset in (aspects, *siblings)
                for field in dataset.get("schemaMetadata", {}).get("fields", ())
            }
    assert len(values) == VALUE_COUNTS[name]
    return entities, values, tables


def get_expected_values(values):
    """Groups the rows by table, column and field, as a mapping joins them."""
    grouped = defaultdict(set)
    for row in values:
        field = row["name"] if row["kind"] == "property" else row["kind"]
        grouped[row["table"], row["column"].lower(), field].add(row["value"] or row["name"])
    return {key: ";".join(sorted(texts)) for key, texts in grouped.items()}


def run_twice(world):
    """Runs the job with the installed command, and checks that a second run writes nothing."""
    command = [Path(sys.executable).with_name("catalog-sync"), "run", "sample", "--json"]
    for _ in range(2):
        world.control("DELETE", "/calls")
        process = subprocess.run(
            [*command, "--config", world.config_path], capture_output=True, text=True
        )
        assert (process.returncode, json.loads(process.stdout)["problems"]) == (0, [])
    assert not any(calls["writes"] for calls in world.control("GET", "/calls").values())


def create_scenario(entities, target, **sections):
    job = {"source": {"type": "datahub"}, "target": target}
    datahub = {"entities": entities, "switches": {"poll_time_scale": 0}}
    return {"instance": "test", "datahub": datahub, "jobs": {"sample": job}, **sections}


@pytest.mark.parametrize("name", ["showcase", "dbt", "dbt-terms"])
def test_every_value_arrives_in_snowflake(start, name):
    entities, values, tables = load_sample(name, "snowflake")
    origins = {"tag": {"from": "tags"}, "term": {"from": "terms"}} | {
        row["name"]: {"from": "property", "name": row["name"]}
        for row in values
        if row["kind"] == "property"
    }
    fields_by_tag = {f"GOV.TAGS.T{index}": field for index, field in enumerate(origins)}
    mappings = [origins[field] | {"tag": tag} for tag, field in fields_by_tag.items()]
    mappings.append({"from": "description", "property": "comment"})
    objects = [
        {"name": [part.upper() for part in path], "columns": [{"name": c.upper()} for c in columns]}
        for path, columns in tables.items()
    ]
    snowflake = {"tags": {tag: {} for tag in fields_by_tag}, "objects": objects}
    target = {"type": "snowflake", "mappings": mappings}
    world = start(create_scenario(entities, target, snowflake=snowflake))

    run_twice(world)

    actual = {}
    for table in world.control("GET", "/estate/snowflake")["objects"]:
        if len(table["name"]) == 3:
            for column, state in [("", table), *((c["name"], c) for c in table.get("columns", ()))]:
                key = (".".join(table["name"]).lower(), column.lower())
                actual |= {(*key, fields_by_tag[t]): v for t, v in state.get("tags", {}).items()}
                actual |= {(*key, "description"): state["comment"]} if state.get("comment") else {}
    assert actual == get_expected_values(values)


@pytest.mark.parametrize("name", VALUE_COUNTS)
def test_every_value_arrives_in_dataplex(start, name):
    entities, values, tables = load_sample(name, "bigquery")
    (project,) = {path[0] for path in tables}
    datasets = defaultdict(lambda: {"location": "EU", "tables": {}})
    for (_, dataset, table), columns in tables.items():
        datasets[dataset]["tables"][table] = {"columns": [{"name": c} for c in sorted(columns)]}
    google = {"projects": {project: {"number": NUMBER, "datasets": dict(datasets)}}}
    target = {"type": "dataplex", "mappings": [{"from": "description", "field": "description"}]}
    world = start(create_scenario(entities, target, google=google))

    run_twice(world)

    catalog = Catalog(world)
    catalog.glossary = f"projects/{project}/locations/global/glossaries/datahub"
    term_names = {term_id: term[0] for term_id, term in catalog.terms().items()}
    actual = defaultdict(list)
    for path in tables:
        entry = (
            "projects/{0}/locations/eu/entryGroups/@bigquery/entries/"
            "bigquery.googleapis.com/projects/{0}/datasets/{1}/tables/{2}"
        ).format(*path)
        for key, members in catalog.aspects(entry).items():
            kind, _, column = key.partition("@")
            for member, value in members.items():
                field, text = ("tag", member) if kind == "tags" else (member, value)
                actual[".".join(path), column, field].append(text)
        for link in catalog.links(entry):
            term_id, _, column = link.partition("@")
            actual[".".join(path), column, "term"].append(term_names[term_id])
    assert {key: ";".join(sorted(v)) for key, v in actual.items()} == get_expected_values(values)
