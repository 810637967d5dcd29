"""Business glossaries with their categories and terms, and their entries in the catalog."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from uuid import uuid4

from catalog_sandbox.google import section
from catalog_sandbox.google.estate import Estate, now_ns
from catalog_sandbox.google.records import (
    DATAPLEX_GROUP,
    SYSTEM_TYPES,
    EntryKey,
    EntryRecord,
    GroupRef,
    ProjectRef,
    Stamped,
    TypeRef,
)

Collection = Literal["categories", "terms"]
_ENTRY_TYPES = {"categories": "glossary-category", "terms": "glossary-term"}


class GlossaryRef(NamedTuple):
    project: ProjectRef
    location: str
    id: str

    def name(self, project: str) -> str:
        return f"projects/{project}/locations/{self.location}/glossaries/{self.id}"

    def entry_key(self, *member: str) -> EntryKey:
        """The glossary's entry, or a member's if given its collection and id."""
        group = GroupRef(self.project, self.location, DATAPLEX_GROUP)
        return group, "/".join((self.name(self.project.number), *member))


@dataclass(slots=True, kw_only=True)
class Node(Stamped):
    """What a glossary, a category or a term says of itself."""

    id: str
    display_name: str
    description: str
    labels: dict[str, str]
    parent: str = ""  # a category's id, or nothing at the top of the glossary
    uid: str = field(default_factory=lambda: str(uuid4()), compare=False)

    def succeed(self, earlier: Node | None) -> None:
        self.display_name = self.display_name or self.id
        self.created_ns = self.updated_ns = now_ns()
        if earlier:
            self.uid, self.created_ns = earlier.uid, earlier.created_ns
            self.updated_ns = max(self.updated_ns, earlier.updated_ns + 1000)


class Glossary:
    def __init__(self, ref: GlossaryRef, node: Node) -> None:
        self.ref = ref
        self.node = node
        self.members: dict[Collection, dict[str, Node]] = {"categories": {}, "terms": {}}

    @property
    def etag(self) -> str:
        return f"{self.node.updated_ns:x}"

    def lineage(self, category_id: str) -> Iterator[str]:
        """A category and those above it."""
        while category_id:
            yield category_id
            category_id = self.members["categories"][category_id].parent

    def levels_from(self, category_id: str) -> int:
        """How many levels a category and those below it span."""
        below = (node for node in self.members["categories"].values() if node.parent == category_id)
        return 1 + max((self.levels_from(node.id) for node in below), default=0)


class GlossaryStore:
    """Callers hold the estate's lock, and have checked what they store."""

    def __init__(self, estate: Estate) -> None:
        self.glossaries: dict[GlossaryRef, Glossary] = {}
        self._estate = estate
        self._from_scenario: dict[GlossaryRef, section.Glossary] = {}
        estate.follow(self._follow_scenario)

    def put_glossary(self, ref: GlossaryRef, node: Node) -> Glossary:
        glossary = self.glossaries.get(ref)
        node.succeed(glossary.node if glossary else None)
        glossary = self.glossaries[ref] = glossary or Glossary(ref, node)
        glossary.node = node
        self._estate.put_entry(_entry(ref, node))
        return glossary

    def delete_glossary(self, glossary: Glossary) -> None:
        for collection, members in glossary.members.items():
            for member_id in members:
                self._estate.remove_entry(glossary.ref.entry_key(collection, member_id))
        del self.glossaries[glossary.ref]
        self._estate.remove_entry(glossary.ref.entry_key())

    def put_member(self, glossary: Glossary, collection: Collection, node: Node) -> None:
        node.succeed(glossary.members[collection].get(node.id))
        glossary.members[collection][node.id] = node
        self._estate.put_entry(_entry(glossary.ref, node, collection))

    def delete_member(self, glossary: Glossary, collection: Collection, member_id: str) -> None:
        node = glossary.members[collection].pop(member_id)
        for members in glossary.members.values() if collection == "categories" else ():
            for child in members.values():
                if child.parent == member_id:
                    child.parent = node.parent
        self._estate.remove_entry(glossary.ref.entry_key(collection, member_id))

    def _follow_scenario(self) -> None:
        """Applies what changed in the scenario, so that what came through the API stays."""
        contents, earlier = self._estate.contents, self._from_scenario
        self._from_scenario = current = {
            GlossaryRef(contents.projects[project_id], described.location, glossary_id): described
            for project_id, project in contents.section.projects.items()
            for glossary_id, described in project.glossaries.items()
        }
        projects = set(contents.projects.values())
        for ref, glossary in [*self.glossaries.items()]:
            if ref.project not in projects or (ref in earlier and ref not in current):
                self.delete_glossary(glossary)
        for ref, described in current.items():
            before = earlier.get(ref)
            if described == before:
                continue
            if not before or ref not in self.glossaries:
                before = section.Glossary()
                self.put_glossary(ref, _node(ref.id, described))
            elif _node(ref.id, described) != _node(ref.id, before):
                self.put_glossary(ref, _node(ref.id, described))
            self._follow_members(self.glossaries[ref], before, described)

    def _follow_members(
        self, glossary: Glossary, before: section.Glossary, after: section.Glossary
    ) -> None:
        categories = glossary.members["categories"]
        for collection, members in glossary.members.items():
            old, new = getattr(before, collection), getattr(after, collection)
            for member_id in (old.keys() - new.keys()) & members.keys():
                self.delete_member(glossary, collection, member_id)
            changed = [member_id for member_id in new if new[member_id] != old.get(member_id)]
            for member_id in changed:
                self.put_member(glossary, collection, _node(member_id, new[member_id]))
            # Parents come last, since a category may be listed before its own.
            for member_id in changed:
                parent = new[member_id].parent
                if parent in categories and (
                    collection == "terms" or member_id not in glossary.lineage(parent)
                ):
                    members[member_id].parent = parent


def _node(node_id: str, described: section.Named) -> Node:
    return Node(
        id=node_id,
        display_name=described.display_name,
        description=described.description,
        labels=described.labels,
    )


def _entry(ref: GlossaryRef, node: Node, collection: Collection | None = None) -> EntryRecord:
    """Entries are flat too: each member's parent is the glossary's entry."""
    group, glossary_id = ref.entry_key()
    return EntryRecord(
        group=group,
        id=f"{glossary_id}/{collection}/{node.id}" if collection else glossary_id,
        type=TypeRef(SYSTEM_TYPES, _ENTRY_TYPES[collection] if collection else "glossary"),
        parent_id=glossary_id if collection else "",
        fully_qualified_name="",
        system="DATAPLEX",
        display_name=node.display_name,
        details=section.Catalogued(description=node.description, labels=node.labels),
    )
