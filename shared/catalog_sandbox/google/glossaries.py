"""Dataplex's BusinessGlossaryService."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from google.cloud.dataplex_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.google import field_rules
from catalog_sandbox.google.calls import (
    NamePattern,
    Paging,
    locked_methods,
    refusal,
    refuse_options,
)
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.glossary_store import (
    Collection,
    Glossary,
    GlossaryRef,
    GlossaryStore,
    Node,
)
from catalog_sandbox.google.operations import Operations
from catalog_sandbox.google.quotas import GLOSSARY_READS, GLOSSARY_WRITES, Quota, Quotas
from catalog_sandbox.google.section import CATEGORY_LEVELS, MOST_CATEGORIES, MOST_TERMS
from catalog_sandbox.rpc import (
    Methods,
    already_exists,
    failed_precondition,
    invalid,
    not_found,
)

_SERVICE = "/google.cloud.dataplex.v1.BusinessGlossaryService"
_LOCATION = NamePattern("projects/*/locations/*")
_GLOSSARY = NamePattern("projects/*/locations/*/glossaries/*")
_PARENT = re.compile(_GLOSSARY.expression.pattern + "(?:/categories/([^/]+))?")
_PARENT_FILTER = re.compile(r'\s*immediate_parent\s*=\s*"([^"]+)"\s*')
_PAGES = Paging(default=50, maximum=1000)
_UPDATABLE = ("description", "display_name", "labels")


class _Kind(NamedTuple):
    """Categories and terms have the same calls, under other names."""

    collection: Collection
    singular: str
    most: int

    def parse(self, name: str) -> tuple[str, ...]:
        return NamePattern(f"projects/*/locations/*/glossaries/*/{self.collection}/*").parse(name)

    def message(self) -> Any:
        return getattr(types, f"Glossary{self.singular.title()}").pb()()


_CATEGORIES = _Kind("categories", "category", MOST_CATEGORIES)
_TERMS = _Kind("terms", "term", MOST_TERMS)


class Glossaries:
    """Replies spell the project as the request did."""

    def __init__(self, estate: Estate, quotas: Quotas, operations: Operations) -> None:
        self._estate = estate
        self._quotas = quotas
        self._operations = operations
        self._store = GlossaryStore(estate)

    def methods(self) -> Methods:
        handlers: dict[str, Callable[[Any], Any]] = {
            "GetGlossary": self._get,
            "ListGlossaries": self._list,
            "CreateGlossary": self._create,
            "UpdateGlossary": self._update,
            "DeleteGlossary": self._delete,
        }
        for kind in (_CATEGORIES, _TERMS):
            noun = f"Glossary{kind.singular.title()}"
            handlers |= {
                f"Get{noun}": partial(self._get_member, kind),
                f"ListGlossary{kind.collection.title()}": partial(self._list_members, kind),
                f"Create{noun}": partial(self._create_member, kind),
                f"Update{noun}": partial(self._update_member, kind),
                f"Delete{noun}": partial(self._delete_member, kind),
            }
        return locked_methods(_SERVICE, handlers, self._estate.lock)

    def _get(self, request: Any) -> Any:
        project, *rest = _GLOSSARY.parse(request.name)
        return _glossary_message(self._existing(GLOSSARY_READS, project, *rest), project)

    def _list(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        project, location = _LOCATION.parse(request.parent)
        place = self._admit(GLOSSARY_READS, project, location, "")[:2]
        refs = sorted(ref for ref in self._store.glossaries if ref[:2] == place)
        page, token = _PAGES.of_request(request, refs, lambda ref: ref.id)
        found = [_glossary_message(self._store.glossaries[ref], project) for ref in page]
        return types.ListGlossariesResponse.pb()(glossaries=found, next_page_token=token)

    def _create(self, request: Any) -> Any:
        project, location = _LOCATION.parse(request.parent)
        ref = self._admit(GLOSSARY_WRITES, project, location, request.glossary_id)
        node = self._checked_node(ref.id, request.glossary)
        if ref in self._store.glossaries:
            raise already_exists(ref.name(project))
        return self._save("create", ref, node, project, validate_only=request.validate_only)

    def _update(self, request: Any) -> Any:
        project, *rest = _GLOSSARY.parse(request.glossary.name)
        glossary = self._existing(GLOSSARY_WRITES, project, *rest)
        field_rules.check_etag(request.glossary.etag, glossary.etag)
        edited = _glossary_message(glossary, project)
        field_rules.apply_mask(request.update_mask, request.glossary, edited, _UPDATABLE)
        ref, node = glossary.ref, self._checked_node(glossary.ref.id, edited)
        return self._save("update", ref, node, project, validate_only=request.validate_only)

    def _save(
        self, verb: str, ref: GlossaryRef, node: Node, project: str, *, validate_only: bool
    ) -> Any:
        glossary = Glossary(ref, node) if validate_only else self._store.put_glossary(ref, node)
        return self._operations.start(verb, ref.name(project), _glossary_message(glossary, project))

    def _delete(self, request: Any) -> Any:
        glossary = self._existing(GLOSSARY_WRITES, *_GLOSSARY.parse(request.name))
        field_rules.check_etag(request.etag, glossary.etag)
        if any(glossary.members.values()):
            raise failed_precondition(f"Glossary '{request.name}' still has categories or terms.")
        self._store.delete_glossary(glossary)
        return self._operations.start("delete", request.name, Empty())

    def _get_member(self, kind: _Kind, request: Any) -> Any:
        return _member_message(kind, *self._existing_member(GLOSSARY_READS, kind, request.name))

    def _list_members(self, kind: _Kind, request: Any) -> Any:
        refuse_options(request, "order_by")
        project, *rest = _GLOSSARY.parse(request.parent)
        glossary = self._existing(GLOSSARY_READS, project, *rest)
        members = glossary.members[kind.collection]
        if request.filter:
            if not (match := _PARENT_FILTER.fullmatch(request.filter)):
                raise invalid('Invalid filter: only immediate_parent="NAME" is supported.')
            parent = self._parent_id(glossary, match[1])
            members = {key: node for key, node in members.items() if node.parent == parent}
        page, token = _PAGES.of_request(request, sorted(members), str)
        found = [_member_message(kind, glossary, members[key], project) for key in page]
        response = getattr(types, f"ListGlossary{kind.collection.title()}Response").pb()
        return response(next_page_token=token, **{kind.collection: found})

    def _create_member(self, kind: _Kind, request: Any) -> Any:
        project, *rest = _GLOSSARY.parse(request.parent)
        glossary = self._existing(GLOSSARY_WRITES, project, *rest)
        given = getattr(request, kind.singular)
        node = self._checked_node(getattr(request, f"{kind.singular}_id"), given)
        members = glossary.members[kind.collection]
        if node.id in members:
            raise already_exists(f"{request.parent}/{kind.collection}/{node.id}")
        if len(members) >= kind.most:
            status = self._estate.switches.full_glossary_status
            raise refusal(status, f"A glossary takes at most {kind.most} {kind.collection}.")
        self._estate.delay_entry(glossary.ref.entry_key(kind.collection, node.id))
        self._place(kind, glossary, node, given.parent)
        return _member_message(kind, glossary, node, project)

    def _update_member(self, kind: _Kind, request: Any) -> Any:
        given = getattr(request, kind.singular)
        glossary, earlier, project = self._existing_member(GLOSSARY_WRITES, kind, given.name)
        edited = _member_message(kind, glossary, earlier, project)
        field_rules.apply_mask(request.update_mask, given, edited, (*_UPDATABLE, "parent"))
        node = self._checked_node(earlier.id, edited)
        self._place(kind, glossary, node, edited.parent)
        return _member_message(kind, glossary, node, project)

    def _delete_member(self, kind: _Kind, request: Any) -> Any:
        glossary, node, _ = self._existing_member(GLOSSARY_WRITES, kind, request.name)
        self._store.delete_member(glossary, kind.collection, node.id)
        return Empty()

    def _place(self, kind: _Kind, glossary: Glossary, node: Node, parent_name: str) -> None:
        node.parent = self._parent_id(glossary, parent_name)
        if kind is _CATEGORIES:
            above = [*glossary.lineage(node.parent)]
            if node.id in above:
                raise invalid("A category cannot move under itself.")
            if len(above) + glossary.levels_from(node.id) > CATEGORY_LEVELS:
                raise invalid(f"Categories nest at most {CATEGORY_LEVELS} levels deep.")
        self._store.put_member(glossary, kind.collection, node)

    def _parent_id(self, glossary: Glossary, name: str) -> str:
        match, projects = _PARENT.fullmatch(name), self._estate.contents.projects
        if not match or (projects.get(match[1]), match[2], match[3]) != glossary.ref:
            raise invalid(f"The parent must be this glossary or one of its categories: '{name}'.")
        if match[4] and match[4] not in glossary.members["categories"]:
            raise not_found(name)
        return match[4] or ""

    def _checked_node(self, node_id: str, given: Any) -> Node:
        field_rules.check_id(node_id, field_rules.GLOSSARY_ID)
        in_bytes = self._estate.switches.description_limit_in_bytes
        field_rules.check_descriptive_fields(given, description_in_bytes=in_bytes)
        return Node(
            id=node_id,
            display_name=given.display_name,
            description=given.description,
            labels=dict(given.labels),
        )

    def _admit(self, quota: Quota, *name_parts: str) -> GlossaryRef:
        project_id, location, glossary_id = name_parts
        project = self._estate.contents.project_at(project_id, location)
        self._quotas.spend(quota, project, location)
        return GlossaryRef(project, location, glossary_id)

    def _existing(self, quota: Quota, *name_parts: str) -> Glossary:
        ref = self._admit(quota, *name_parts)
        if ref not in self._store.glossaries:
            raise not_found(ref.name(name_parts[0]))
        return self._store.glossaries[ref]

    def _existing_member(self, quota: Quota, kind: _Kind, name: str) -> tuple[Glossary, Node, str]:
        """The member's glossary, the member, and the project as `name` spells it."""
        *glossary_parts, member_id = kind.parse(name)
        glossary = self._existing(quota, *glossary_parts)
        if member_id not in glossary.members[kind.collection]:
            raise not_found(name)
        return glossary, glossary.members[kind.collection][member_id], glossary_parts[0]


def _glossary_message(glossary: Glossary, project: str) -> Any:
    message = types.Glossary.pb()(
        name=glossary.ref.name(project),
        etag=glossary.etag,
        category_count=len(glossary.members["categories"]),
        term_count=len(glossary.members["terms"]),
    )
    _describe(glossary.node, message)
    return message


def _member_message(kind: _Kind, glossary: Glossary, node: Node, project: str) -> Any:
    message, top = kind.message(), glossary.ref.name(project)
    message.name = f"{top}/{kind.collection}/{node.id}"
    message.parent = f"{top}/categories/{node.parent}" if node.parent else top
    _describe(node, message)
    return message


def _describe(node: Node, message: Any) -> None:
    message.uid = node.uid
    message.display_name = node.display_name
    message.description = node.description
    message.labels.update(node.labels)
    node.stamp(message)
