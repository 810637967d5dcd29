"""A first load beside one REST call for each asset, attribute and relation, 8 at a time.

python -m tests.benchmarks.baseline [TABLES]
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.harness import measure, sandbox
from tests.estates import OTHER, generated, scenario
from tests.world import Steward


def copy_call_by_call(steward):
    """Writes again what the product wrote. It reads no source, which flatters it."""
    assets = [row for row in steward.everything("/assets") if row["type"]["name"] != "System"]
    attributes, relations = steward.everything("/attributes"), steward.everything("/relations")

    def post(path, bodies):
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(lambda body: steward.call("POST", path, body), bodies))

    began = time.monotonic()
    made = post(
        "/assets",
        ({"name": a["name"], "domainId": OTHER, "typeId": a["type"]["id"]} for a in assets),
    )
    ids = {old["id"]: new["id"] for old, new in zip(assets, made, strict=True)}
    post(
        "/attributes",
        (
            {"assetId": ids[a["asset"]["id"]], "typeId": a["type"]["id"], "value": a["value"]}
            for a in attributes
        ),
    )
    ends = (
        {f"{end}Id": ids.get(r[end]["id"], r[end]["id"]) for end in ("source", "target", "type")}
        for r in relations
    )
    post("/relations", ends)
    return len(assets) + len(attributes) + len(relations), time.monotonic() - began


def main(tables=500):
    content = scenario(**{f"d{number}": generated(tables // 10, 10) for number in range(10)})
    with sandbox(content, "--latency-ms", "50") as (folder, control):
        ours, _ = measure(folder, control, "run", "catalog")
        endpoints = json.loads((folder / "endpoints.json").read_text())
        calls, seconds = copy_call_by_call(Steward(endpoints["collibra"]))
    our_calls = ours["collibra_reads"] + ours["collibra_writes"]
    print(f"ours: {ours}\nbaseline: {calls:,} calls, {seconds:.1f} s")
    print(
        f"{calls / our_calls:.0f} times fewer calls, {seconds / ours['seconds']:.0f} times faster"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
