"""What one crawl of Airflow hands to the next, stored in the snapshot's manifest."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from catalog_sync.model.names import Name, join, parse

READS, WRITES = "reads", "writes"
type Lineage = defaultdict[tuple[str, str], set[Name]]  # by DAG id, and READS or WRITES

_DAG_SETS = ("gone", "synced", "hidden")
_CANONICAL_MEMO, _CANONICAL_LEDGER = ("", "canonical memo"), ("", "canonical ledger")


@dataclass
class Memo:
    """The first release stored only `gone` and `lineage`, with names that were not canonical."""

    # When a file breaks, Airflow also flags the DAGs that left it long ago.
    gone: set[str] = field(default_factory=set)
    synced: set[str] = field(default_factory=set)  # DAGs whose absence needs proof of deletion
    hidden: set[str] = field(default_factory=set)
    lineage: Lineage = field(default_factory=lambda: defaultdict(set))
    has_canonical_names: bool = False  # in `lineage`
    is_ledger_canonical: bool = False  # so no asset is left to rename

    @classmethod
    def decode(cls, lines: Iterable[str]) -> Memo:
        notes = set(map(parse, lines))
        memo = cls(
            has_canonical_names=_CANONICAL_MEMO in notes,
            is_ledger_canonical=_CANONICAL_LEDGER in notes,
        )
        for dag_id, kind, *table in notes:
            if kind in (READS, WRITES):
                memo.lineage[dag_id, kind].add(tuple(table))
            elif kind in _DAG_SETS:
                getattr(memo, kind).add(dag_id)
        return memo

    def encode(self) -> list[str]:
        notes: list[Name] = [
            *((dag_id, kind) for kind in _DAG_SETS for dag_id in getattr(self, kind)),
            *((*use, *table) for use, tables in self.lineage.items() for table in tables),
            *[_CANONICAL_MEMO] * self.has_canonical_names,
            *[_CANONICAL_LEDGER] * self.is_ledger_canonical,
        ]
        return sorted(map(join, notes))
