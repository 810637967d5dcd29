"""The glossary's terms and categories, and the id that each keeps for life."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from typing import Any

from google.cloud.dataplex_v1 import BusinessGlossaryServiceClient
from more_itertools import map_reduce

from catalog_sync.errors import ExistsError, NotFoundError, ServiceError, TransientError
from catalog_sync.model.annotations import GLOSSARY, Concept
from catalog_sync.model.items import Ref, concept_ref
from catalog_sync.model.names import join, parse
from catalog_sync.model.resources import Action, Change, Harmless, Key, Live, Resource
from catalog_sync.runtime.registry import Ids
from catalog_sync.systems.dataplex import marks
from catalog_sync.systems.dataplex.annotating.ids import candidates
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.entry_waiter import is_recently_created
from catalog_sync.systems.dataplex.long_text import FULL_DESCRIPTION, fit_text

PREFIX = join(GLOSSARY) + ">"
DEEPEST = 3
TERMS, CATEGORIES = "terms", "categories"
_LIMITS = {TERMS: 5000, CATEGORIES: 200}
_SINGULAR = {TERMS: "term", CATEGORIES: "category"}
_MAPPED = frozenset({"description", FULL_DESCRIPTION, "category"})
_MASK = {
    "name": "display_name",
    "description": "description",
    "category": "parent",
    "mark": "labels",
}
FIELDS = (*_MASK, FULL_DESCRIPTION)
GETS_BEFORE_LISTING = 3

# Below the glossary, as in `terms/net-revenue`. The registry holds one for each key.
Path = str


def key_of(source_id: str, *, is_category: bool = False) -> Key:
    return join(concept_ref(source_id, is_category=is_category).name)


class Glossary:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._google = site.google
        address = site.google.connection.endpoints.dataplex
        self._client = site.google.client(BusinessGlossaryServiceClient, address)
        self._labels: dict[Key, Mapping[str, str]] = {}  # as last read, to keep other people's
        self._wanted: dict[Key, Resource] = {}  # as last placed
        self._refused: set[Key] = set()  # not created, so they claim no id again
        self.recently_created: set[Key] = set()  # their entries may not have appeared yet

    def resources(self, concept: Concept) -> list[Resource]:
        if concept.is_category and len(concept.above) >= DEEPEST:
            return []
        above = [key_of(node, is_category=True) for node in concept.above[:DEEPEST]]
        fitted = fit_text("name", concept.name, concept.description)
        resource = Resource(
            key_of(concept.id, is_category=concept.is_category),
            above[-1] if above else None,
            {"mark": marks.mark(self._site.job), **fitted.fields},
            _MAPPED,
            title=concept.name,
            detail=concept,
        )
        unknown = fitted.notices
        if len(concept.above) > DEEPEST:
            unknown["depth"] = Harmless("Moved up, since Dataplex has three levels of categories.")
        resource.unknown = unknown
        return [resource]

    def paths(self) -> Ids:
        """By key. Lost state is mended by the next read of a term."""
        return self._site.ids.get(self._site.glossary)

    def read(self, wanted: Sequence[Resource], known: Iterable[Key]) -> dict[Key, Live]:
        keys = {*(resource.key for resource in wanted), *known}
        if not keys:
            return {}
        paths = self.paths()
        found = self._get_few(keys, paths)
        if found is None:
            found = self._list()
            paths = self._claim(wanted, keys, found, paths)
        # An unmarked one under the id that a name gives may be another tool's copy of it.
        taken = set(paths.values())
        for resource in sorted(wanted, key=lambda resource: resource.key):
            path = next(self._candidates(resource))
            if resource.key not in paths and path in found and path not in taken:
                paths[resource.key] = path
                taken.add(path)
        live = {key: self._live(key, found[paths[key]]) for key in keys if paths.get(key) in found}
        for resource in wanted:
            self._place(resource, paths)
        return live

    def write(
        self, change: Change, live: Mapping[Key, Live], check_lease: Callable[[], None]
    ) -> None:
        glossary, collection = self._site.glossary, _collection(change.key)
        kind, request = _SINGULAR[collection], dict[str, Any]()
        if collection == CATEGORIES and change.key in live and change.new.get("category"):
            self._make_room_below(change.key, live[change.key].id, check_lease)
        body: dict[str, Any] = {_MASK[f]: v or "" for f, v in change.new.items() if f in _MASK}
        if not body and change.action is not Action.DELETE:  # only the overview changes
            return
        if "mark" in change.new:
            labels = self._labels.get(change.key, {})
            marked = marks.with_mark(labels, self._site.job, parse(change.key)[-1])
            body["labels"] = marked if change.new["mark"] else marks.without_mark(labels)
        if "category" in change.new or change.action is Action.CREATE:
            category = change.new.get("category")
            body["parent"] = f"{glossary}/{CATEGORIES}/{category}" if category else glossary
        if change.action is Action.CREATE:
            its_id = self._wanted[change.key].address.rpartition("/")[2]
            verb, request = "create", {"parent": glossary, f"{kind}_id": its_id, kind: body}
            self._site.waiter.record_creation()
        elif change.action is Action.DELETE:
            verb, request = "delete", {"name": live[change.key].id}
        else:
            mask = {"paths": sorted(body)}
            body["name"] = live[change.key].id
            verb, request = "update", {kind: body, "update_mask": mask}
        method = getattr(self._client, f"{verb}_glossary_{kind}")
        try:
            self._google.call(method, request, "glossary_writes", check_lease=check_lease)
        except ExistsError:  # our own call may have been answered twice
            there = self._get(self._wanted[change.key].address)
            if not there or self._key(there, collection) != change.key:
                raise
        except NotFoundError:
            if change.action is not Action.DELETE:
                raise
        if change.action is Action.DELETE and self._get(live[change.key].id):  # its reply is empty
            raise ServiceError("it is still there after its deletion")

    def get_resource_name(self, key: Key, live: Mapping[Key, Live]) -> str:
        return live[key].id if key in live else self._wanted[key].address

    def is_new_term(self, term_id: str) -> bool:
        """Whether the term exists and is recent enough for its entry to be pending."""
        term = self._get(self._name(f"{TERMS}/{term_id}"))
        return term is not None and is_recently_created(term)

    def depth(self, key: Key) -> int:
        """How many categories are wanted above it."""
        return len(self._wanted[key].detail.above) if key in self._wanted else 0

    def register(
        self, changes: Iterable[Change], live: Mapping[Key, Live], refused: Set[Key]
    ) -> None:
        """Frees the ids of what was deleted or never made, and notes those of what was adopted."""
        news: Ids = {}
        for change in changes:
            if change.key in refused:
                if change.action is Action.CREATE:
                    news[change.key] = ""
                    self._refused.add(change.key)
            elif change.action in (Action.DELETE, Action.RELEASE) and "mark" in change.old:
                news[change.key] = ""
            elif "mark" in change.new and change.key in live:
                news[change.key] = _path(live[change.key].id)
        if news:
            self._site.ids.update(
                self._site.glossary, lambda paths: {k: p for k, p in (paths | news).items() if p}
            )

    def occupied(self, going: set[str]) -> set[str]:
        """The names of the categories in which something stays."""
        parents = {self._name(path): self._parent(item) for path, item in self._list().items()}
        occupied: set[str] = set()
        for name in parents.keys() - going:
            while (name := parents.get(name, "")) and name not in occupied:
                occupied.add(name)
        return occupied

    def marked(self) -> Iterator[tuple[Ref, Key, Key | None]]:
        for path, item in self._list().items():
            if marks.marking_job(self._site.job, item.labels) == self._site.job.name and (
                source_id := marks.source_id(item.labels)
            ):
                ref = concept_ref(source_id, is_category=path.startswith(CATEGORIES))
                yield ref, join(ref.name), None

    def _make_room_below(self, key: Key, name: str, check_lease: Callable[[], None]) -> None:
        """A category moves with all that is in it, and Dataplex refuses a fourth level.

        So ours that are yet to leave it, by a move or a deletion, first go to the top.
        """
        found = {self._name(path): item for path, item in self._list([CATEGORIES]).items()}
        children = map_reduce(found, lambda child: self._parent(found[child]))

        def height(category: str) -> int:
            return 1 + max(map(height, children.get(category, ())), default=0)

        def clear(parent: str, room: int) -> None:
            for child in (c for c in children.get(parent, ()) if height(c) > room):
                its_key = self._key(found[child], CATEGORIES)
                wanted = self._wanted.get(its_key)
                if wanted and wanted.fields.get("category") == parent.rpartition("/")[2]:
                    clear(child, room - 1)
                elif its_key:
                    category = {"name": child, "parent": self._site.glossary}
                    request = {"category": category, "update_mask": {"paths": ["parent"]}}
                    update = self._client.update_glossary_category
                    self._google.call(update, request, "glossary_writes", None, check_lease)

        clear(name, DEEPEST - 1 - self.depth(key))

    def _get_few(self, keys: set[Key], paths: Ids) -> dict[Path, Any] | None:
        if len(keys) > GETS_BEFORE_LISTING or not keys <= paths.keys():
            return None
        try:
            found = {paths[key]: self._get(self._name(paths[key])) for key in keys}
        except TransientError:  # such as empty replies, which the listing settles
            return None
        return found if all(found.values()) else None

    def _get(self, name: str) -> Any:
        method = getattr(self._client, f"get_glossary_{_SINGULAR[name.split('/')[-2]]}")
        with suppress(NotFoundError):
            return self._google.call(method, {"name": name}, "glossary_reads")

    def _list(self, collections: Sequence[str] = (CATEGORIES, TERMS)) -> dict[Path, Any]:
        found: dict[Path, Any] = {}
        for collection in collections:
            method = getattr(self._client, f"list_glossary_{collection}")
            request = {"parent": self._site.glossary, "page_size": 1000}
            with suppress(NotFoundError):
                for page in self._google.pages(method, request, "glossary_reads"):
                    found |= {_path(x.name): x for x in getattr(page, collection)}
        return found

    def _claim(
        self, wanted: Sequence[Resource], keys: set[Key], found: Mapping[Path, Any], before: Ids
    ) -> Ids:
        """Brings the registry in line with the labels, and gives each newcomer an id."""
        labelled = {
            key: path
            for path, item in found.items()
            if (key := self._key(item, path.split("/")[0]))
        }
        unwanted = keys - {resource.key for resource in wanted}
        newcomers = sorted(
            (resource for resource in wanted if resource.key not in self._refused),
            key=lambda resource: (len(resource.detail.above), resource.key),
        )

        def claim(stored: Ids) -> Ids:
            held = set(labelled.values())
            paths = {
                key: path
                for key, path in stored.items()
                if path not in held and (path in found or key not in unwanted)
            } | labelled
            taken, disputed = set(paths.values()), set()
            used = Counter(path.split("/")[0] for path in taken | found.keys())
            for resource in (resource for resource in newcomers if resource.key not in paths):
                collection, choices = _collection(resource.key), [*self._candidates(resource)]
                if choices[0] in found and choices[0] not in taken and choices[0] not in disputed:
                    disputed.add(choices[0])
                elif used[collection] < _LIMITS[collection]:
                    path = next(path for path in choices if path not in taken and path not in found)
                    paths[resource.key] = path
                    taken.add(path)
                    used[collection] += 1
            return paths

        return (
            before if claim(before) == before else self._site.ids.update(self._site.glossary, claim)
        )

    def _place(self, resource: Resource, paths: Ids) -> None:
        concept: Concept = resource.detail
        resource.obstacle = resource.address = ""
        self._wanted[resource.key] = resource
        if resource.key in paths:
            resource.address = self._name(paths[resource.key])
        elif resource.key in self._refused:
            resource.obstacle = Harmless("Dataplex did not take it, so it waits for the next run.")
        else:
            collection = _collection(resource.key)
            resource.obstacle = (
                f"A Dataplex glossary takes at most {_LIMITS[collection]:,} {collection}, so these "
                "are left out. Narrow the job with `only_terms`."
            )
        above = (key_of(node, is_category=True) for node in reversed(concept.above[:DEEPEST]))
        resource.fields.pop("category", None)
        if category := next((paths[key] for key in above if key in paths), None):
            resource.fields["category"] = category.rpartition("/")[2]

    def _live(self, key: Key, item: Any) -> Live:
        job = self._site.job
        self._labels[key] = dict(item.labels)
        if is_recently_created(item):
            self.recently_created.add(key)
        if is_marked := self._key(item, _collection(key)) == key:
            owner, dispute = job.owner(str(marks.marking_job(job, item.labels)))
        else:
            owner, dispute = job.disputed("The glossary has one with this id that we did not make.")
        fields = {
            "name": item.display_name,
            "description": item.description,
            "category": self._parent(item).partition(f"/{CATEGORIES}/")[2],
            "mark": item.labels[marks.MARK] if is_marked else "",
        }
        name = self._name(_path(item.name))
        return Live(name, owner, {field: text for field, text in fields.items() if text}, dispute)

    def _key(self, item: Any, collection: str) -> Key:
        """Empty unless this instance marked it."""
        source_id = marks.marking_job(self._site.job, item.labels) and marks.source_id(item.labels)
        return key_of(source_id, is_category=collection == CATEGORIES) if source_id else ""

    def _candidates(self, resource: Resource) -> Iterator[Path]:
        ids = candidates(resource.detail.name, resource.detail.id)
        return (f"{_collection(resource.key)}/{its_id}" for its_id in ids)

    def _name(self, path: Path) -> str:
        return f"{self._site.glossary}/{path}"

    def _parent(self, item: Any) -> str:
        *_, collection, its_id = item.parent.split("/")
        return self._name(f"{CATEGORIES}/{its_id}") if collection == CATEGORIES else ""


def _collection(key: Key) -> str:
    return TERMS if key.startswith(f"{PREFIX}term>") else CATEGORIES


def _path(name: str) -> Path:
    return "/".join(name.split("/")[-2:])
