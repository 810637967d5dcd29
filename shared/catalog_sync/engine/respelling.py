"""Moves an object's ledger entries to its new name, when a source spells that name differently.

The entries keep their keys and join the new name's page. The target then matches them with the
desired resources, and whatever it does not match is removed in the usual way.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from catalog_sync.engine.context import Run
from catalog_sync.engine.ledger import Page
from catalog_sync.engine.subjects import Subject


def merge_previous_pages(run: Run, subjects: Sequence[Subject]) -> dict[str, list[str]]:
    """Adds earlier names' entries to each subject's page. Returns their page keys by subject."""
    previous_keys = run.manifest.previous_keys
    pages = run.ledger.get_many([key for s in subjects for key in previous_keys.get(s.key, ())])
    merged: dict[str, list[str]] = {}
    for subject in subjects if pages else ():
        if keys := [key for key in previous_keys.get(subject.key, ()) if key in pages]:
            entries = {
                key: replace(entry, is_superseded=page.is_top(key))
                for page in map(pages.__getitem__, keys)
                for key, entry in page.entries.items()
            }
            current = subject.page or Page(subject.ref, {})
            subject.page = replace(current, entries=entries | current.entries)
            merged[subject.key] = keys
    return merged
