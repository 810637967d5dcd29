"""The switches of the platform's stand-ins, which docs/sandbox-cloud.md describes."""

from catalog_sandbox.shapes import Shape


class Switches(Shape):
    deliver_twice: bool = False
    paused: bool = False
    deletes_count_toward_commit_size: bool = True
    emulator_request_limit: bool = True
