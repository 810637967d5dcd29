"""The concurrency that Terraform has given each job's queue."""

import os

from catalog_sync.errors import ConfigError

QUEUE_CONCURRENCY_VARIABLE = "CATALOG_SYNC_QUEUE_CONCURRENCY"
MAX_QUEUE_CONCURRENCY = 8


def get_queue_concurrency() -> int:
    """Returns how many of a job's shards can run at once, and therefore share its quotas."""
    value = os.environ.get(QUEUE_CONCURRENCY_VARIABLE, str(MAX_QUEUE_CONCURRENCY))
    if not value.isdecimal() or int(value) < 1:
        raise ConfigError(
            f"{QUEUE_CONCURRENCY_VARIABLE} is `{value}`, which is not a positive integer. "
            "Apply Terraform again, which sets it from `max_vcpu`."
        )
    return int(value)
