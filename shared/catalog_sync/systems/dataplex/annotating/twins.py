"""Two names for one entry would undo each other's writes, so only one of them owns it."""

import re
from collections.abc import Mapping

from more_itertools import map_reduce

from catalog_sync.model.names import Name, join, parse
from catalog_sync.model.resources import Key
from catalog_sync.runtime.registry import Ids
from catalog_sync.runtime.streams import in_parallel
from catalog_sync.systems.dataplex.annotating.site import CALLS_AT_ONCE, Site
from catalog_sync.systems.dataplex.layout import DATE_SHARDS

_BIGQUERY_ENTRY = re.compile(
    r"/entries/bigquery\.googleapis\.com/projects/([^/]+)/datasets/([^/]+)(?:/tables/([^/]+))?$"
)


def holders(site: Site, entries: Mapping[Key, str], wanting: list[Key]) -> dict[str, Key]:
    """Returns the owning key of each entry that has one.

    `wanting` lists the keys of `entries` that have annotations. The exact BigQuery name owns its
    entry while it has annotations, and otherwise the first claimant does. Spellings can arrive in
    different batches and events, so the ledger shows the former, and the latter is stored.
    """
    claimants = map_reduce(wanting, entries.__getitem__)
    annotated_keys = set(wanting)
    exact_keys = {entry: _get_exact_key(entry, key) for key, entry in entries.items()}

    def is_still_owner(entry: str, key: Key) -> bool:
        if key in entries:
            return key in annotated_keys and entries[key] == entry
        path = _parse_bigquery_path(entry)
        return site.job.filters.covers(parse(key)[-len(path) :] if path else parse(key)[1:])

    def is_owned_by_exact_key(entry: str) -> bool:
        key = exact_keys[entry]
        if not key or not is_still_owner(entry, key):
            return False
        return key in entries or site.google.services.is_in_ledger(parse(key))

    def update_owners(registry_key: str) -> Ids:
        exact = {e: exact_keys[e] for e in registered[registry_key] if is_owned_by_exact_key(e)}

        def assign_owners(stored: Ids) -> Ids:
            owners = {e: claimants[e][0] for e in registered[registry_key] if e in claimants}
            owners |= {entry: key for entry, key in stored.items() if is_still_owner(entry, key)}
            return {entry: key for entry, key in owners.items() if entry not in exact}

        stored = site.ids.get(registry_key)
        if assign_owners(stored) != stored:
            stored = site.ids.update(registry_key, assign_owners)
        return stored | exact

    def get_registry_key(entry: str) -> str:
        subject = "date shards" if entry.endswith(DATE_SHARDS) else f"the entry {entry}"
        return f"{subject} of {site.job.name}"

    # As a rule, an entry's only key is its exact name with annotations, which needs no lookup.
    contested = {e for key, e in entries.items() if key != exact_keys[e] or e not in claimants}
    registered = map_reduce(contested, get_registry_key)
    owners = {entry: keys[0] for entry, keys in claimants.items()}
    for stored_owners in in_parallel(update_owners, registered, CALLS_AT_ONCE):
        owners |= stored_owners
    return owners


def _parse_bigquery_path(entry: str) -> Name:
    match = _BIGQUERY_ENTRY.search(entry)
    return tuple(filter(None, match.groups())) if match else ()


def _get_exact_key(entry: str, key: Key) -> Key:
    """Returns `key` as BigQuery spells it. It is empty for date shards and other platforms."""
    path = _parse_bigquery_path(entry)
    if not path or entry.endswith(DATE_SHARDS):
        return ""
    return join((*parse(key)[: -len(path)], *path))
