"""What the parts of the target share."""

from dataclasses import dataclass, field
from functools import cached_property

from catalog_sync.config.load import Job
from catalog_sync.runtime.registry import IdRegistry
from catalog_sync.systems.dataplex.client import Google
from catalog_sync.systems.dataplex.entry_waiter import EntryWaiter
from catalog_sync.systems.dataplex.neighbours import Neighbours
from catalog_sync.systems.dataplex.overviews import Overviews
from catalog_sync.systems.dataplex.settings import DataplexTargetSettings

CALLS_AT_ONCE = 32


@dataclass
class Site:
    job: Job
    settings: DataplexTargetSettings
    google: Google
    neighbours: Neighbours
    ids: IdRegistry
    origin: str  # the id of the glossary, and the prefix of the aspect types' ids
    waiter: EntryWaiter = field(init=False)
    overviews: Overviews = field(init=False)

    def __post_init__(self) -> None:
        self.waiter = EntryWaiter(self.google)
        self.overviews = Overviews(self.google, self.neighbours, self.waiter)

    @cached_property
    def project(self) -> str:
        return self.neighbours.project_id(self.google.project)

    @property
    def number(self) -> str:
        return self.neighbours.project_number(self.project)

    @property
    def home(self) -> str:
        return f"projects/{self.project}/locations/global"

    @property
    def glossary(self) -> str:
        return f"{self.home}/glossaries/{self.origin}"

    @cached_property
    def unsearchable_kinds(self) -> set[str]:
        """The kinds whose aspect type could not be given the search field."""
        return {*self.ids.get(self._unsearchable_key)}

    def record_searchable(self, kind: str, *, is_searchable: bool) -> None:
        """Tells all workers whether aspects of `kind` can take the search field."""
        if is_searchable == (kind in self.unsearchable_kinds):
            self.unsearchable_kinds ^= {kind}
            stored = dict.fromkeys(self.unsearchable_kinds, "")
            self.ids.update(self._unsearchable_key, lambda _: stored)

    @property
    def _unsearchable_key(self) -> str:
        return f"unsearchable aspect types of {self.glossary}"

    def aspect_type(self, kind: str) -> str:
        return f"{self.origin}-{kind}"
