"""Settings for a process that is wholly ours."""

import gc

# A batch holds many thousand dicts, and next to no cycles. At Python's default of 700, looking
# through them again and again takes a quarter of a run's CPU, and frees nothing.
_NEW_OBJECTS_PER_COLLECTION = 100_000


def collect_garbage_rarely() -> None:
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
