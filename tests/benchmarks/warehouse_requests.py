"""Measures Collibra to Snowflake through the command line, with the sandbox in its own process.

python -m tests.benchmarks.warehouse_requests [--tables N] [--columns N] [--every-kind]
"""

import argparse
import json

import requests

from tests.benchmarks.harness import measure, sandbox, show
from tests.warehouse import COMMENT, JOB, SECURITY, Warehouse
from tests.world import DESCRIPTION, Steward

MORE_KINDS = (
    {"from": "articulation-score", "tag": "gov.tags.score"},
    {"from": "average-rating", "tag": "gov.tags.rating"},
    {"from": "responsibility", "name": "Owner", "tag": "gov.tags.owner"},
    {"from": "classification", "name": "Email", "tag": "gov.tags.data_class"},
)
SAID = {
    "attributes": {"Description": "<p>About {name}</p>", "Security Classification": "Internal"},
    "responsibilities": {"Owner": [{"group": "Finance"}]},
    "ratings": [0.8],
}


def values_in_snowflake(control):
    objects = requests.get(f"{control}/estate/snowflake").json()["objects"]
    holders = (it for thing in objects for it in (thing, *(thing.get("columns") or ())))
    return sum(len(it.get("tags") or ()) + bool(it.get("comment")) for it in holders)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--every-kind", action="store_true", help="map scores, owners and so on")
    options = parser.parse_args()
    estate = Warehouse(COMMENT, SECURITY, *(MORE_KINDS if options.every_kind else ()))
    column = SAID | {"classifications": {"Email": "ACCEPTED"}}
    estate.bulk(options.tables, options.columns, SAID, column)

    with sandbox(estate.done()) as (folder, control):

        def report(label, *arguments):
            figures, _ = measure(folder, control, *arguments)
            show(label, figures)
            return figures

        report("plan", "plan", JOB)
        load = report("first load", "run", JOB)
        report("unchanged", "run", JOB)
        report("idle cycle", "run", JOB, "--changes")
        steward = Steward(json.loads((folder / "endpoints.json").read_text())["collibra"])
        steward.set("FIN>PUBLIC>T0>C0(column)", DESCRIPTION, "Edited")
        report("one edit", "run", JOB, "--changes")
        values = values_in_snowflake(control)

    sent = load["snowflake_reads"] + load["snowflake_writes"]
    print(f"{values:,} values took {sent:,} Snowflake requests, reads included:")
    print(f"{values / sent:,.0f} times fewer than one statement per value (the goal is 20).")


if __name__ == "__main__":
    main()
