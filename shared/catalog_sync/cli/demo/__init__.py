"""The `demo` command: real runs against the sandbox, each checked against what the story says."""

import json
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from catalog_sync.cli.demo import decisions, inventory, pipelines, products
from catalog_sync.cli.demo.stage import Stage
from catalog_sync.cli.sandbox import serving
from catalog_sync.cli.terminal import Exit, out

SCENARIO = Path(__file__).with_name("scenario.yaml")
STORIES = (inventory.tell, pipelines.tell, decisions.tell, products.tell)


def tell(*, as_json: bool) -> Exit:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder is removed
    with (
        TemporaryDirectory(prefix="catalog-sync-demo-") as folder,
        serving(SCENARIO, Path(folder)) as (sandbox, scenario),
    ):
        stage = Stage(sandbox.config_path, sandbox.endpoints, scenario, quiet=as_json)
        stage.say("Everything here runs on 127.0.0.1, against stand-ins and an invented estate.")
        for story in STORIES:
            story(stage)
    if as_json:
        outcome = "ok" if stage.all_true else "failed"
        print(json.dumps({"outcome": outcome, "chapters": msgspec.to_builtins(stage.chapters)}))
    else:
        command = f"catalog-sync sandbox {SCENARIO} --dir sandbox"
        out.print(f"\nTo try it by hand: {command}", soft_wrap=True)
    return Exit.OK if stage.all_true else Exit.FAILED
