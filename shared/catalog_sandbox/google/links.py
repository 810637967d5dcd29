"""Dataplex's calls on entry links."""

from collections.abc import Callable, Sequence
from typing import Any

from google.cloud.dataplex_v1 import types

from catalog_sandbox.google.calls import NamePattern, Paging, refusal
from catalog_sandbox.google.conditions import is_conjunction, parse_condition
from catalog_sandbox.google.estate import Estate, now_ns
from catalog_sandbox.google.field_rules import check_id
from catalog_sandbox.google.link_store import End, Link, LinkStore, Role, sort_key
from catalog_sandbox.google.locations import GLOBAL
from catalog_sandbox.google.quotas import LINK_READS, LINK_WRITES, Quota, Quotas
from catalog_sandbox.google.records import (
    DATAPLEX_GROUP,
    SYSTEM_TYPES,
    EntryKey,
    EntryRecord,
    GroupRef,
    TypeRef,
)
from catalog_sandbox.rpc import (
    Methods,
    Rpc,
    already_exists,
    denied,
    invalid,
    not_found,
    unimplemented,
)

_LOCATION = NamePattern("projects/*/locations/*")
_GROUP = NamePattern("projects/*/locations/*/entryGroups/*")
_LINK = NamePattern("projects/*/locations/*/entryGroups/*/entryLinks/*")
_LINK_TYPE = NamePattern("projects/*/locations/*/entryLinkTypes/*")
_LOOKUP_PAGES = Paging(default=10, maximum=10)
_LIST_PAGES = Paging(default=10, maximum=1000)
_MOST_TYPES_IN_A_LOOKUP = 10
_LINK_TYPES = ("definition", "related", "synonym")
_TERM = TypeRef(SYSTEM_TYPES, "glossary-term")
_Mode = types.LookupEntryLinksRequest.EntryMode
_ROLE_BY_MODE = {_Mode.SOURCE: Role.SOURCE, _Mode.TARGET: Role.TARGET}


class Links:
    def __init__(self, estate: Estate, quotas: Quotas) -> None:
        self._estate = estate
        self._quotas = quotas
        self._store = LinkStore(estate)

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/GetEntryLink": Rpc(types.GetEntryLinkRequest.pb(), self._get),
            f"{service}/LookupEntryLinks": Rpc(types.LookupEntryLinksRequest.pb(), self.lookup),
            f"{service}/CreateEntryLink": Rpc(
                types.CreateEntryLinkRequest.pb(), self._create, is_write=True
            ),
            f"{service}/DeleteEntryLink": Rpc(
                types.DeleteEntryLinkRequest.pb(), self._delete, is_write=True
            ),
        }

    def lookup(self, request: Any) -> Any:
        project_id, location = _LOCATION.parse(request.name)
        project = self._estate.contents.project_at(project_id, location)
        self._quotas.spend(LINK_READS, project, location)
        if len(request.entry_link_types) > _MOST_TYPES_IN_A_LOOKUP:
            raise invalid(f"At most {_MOST_TYPES_IN_A_LOOKUP} entry link types can be given.")
        type_ids = {self._type_id(name) for name in request.entry_link_types}
        role = _ROLE_BY_MODE.get(request.entry_mode)
        everywhere = self._estate.switches.link_lookup_covers == "all_locations"
        with self._estate.lock:
            entry = self._resolve_entry(request.entry)
            if everywhere and location != entry.group.location:
                raise denied(request.entry)

            def is_wanted(link: Link) -> bool:
                return (
                    (everywhere or link.group.location == location)
                    and (not type_ids or link.type_id in type_ids)
                    and any(
                        end.entry == entry.key and role in (None, end.role) for end in link.ends
                    )
                )

            links = self._store.of(entry.key)
            page, token = _LOOKUP_PAGES.of_request(request, links, sort_key, is_wanted)
            if not page and self._estate.switches.empty_link_lookup_status == "NOT_FOUND":
                raise refusal("NOT_FOUND", f"No entry links were found for `{request.entry}`.")
            return self._reply(page, token)

    def list_group(self, parent: str, *, size: int, token: str, filter_text: str) -> Any:
        """The listing that only REST has. Its reply has the fields of a lookup's."""
        name_parts = _GROUP.parse(parent)
        group = self._admit(LINK_READS, *name_parts)
        if name_parts[0] != group.project.number:
            raise invalid(f"The parent must name its project by number: '{parent}'.")
        with self._estate.lock:
            if group not in self._estate.contents.groups and not self._store.of(group):
                raise not_found(parent)
            links, keep = self._select(group, filter_text)
            query = f"{parent} {filter_text}"
            return self._reply(
                *_LIST_PAGES.page(links, sort_key, size=size, token=token, query=query, keep=keep)
            )

    def _select(
        self, group: GroupRef, text: str
    ) -> tuple[Sequence[Link], Callable[[Link], bool] | None]:
        """The links worth looking at, and the condition that they must meet."""
        if not text.strip():
            return self._store.of(group), None
        entries: list[EntryKey] = []

        def compare(field: str, sign: str, value: str) -> Callable[[Link], bool]:
            if (field, sign) == ("entry_link_type", "="):
                type_id = self._type_id(value)
                return lambda link: link.type_id == type_id
            if (field, sign) == ("entry_references.name", "="):
                entries.append(key := self._estate.contents.entry_key(value))
                return lambda link: any(end.entry == key for end in link.ends)
            raise invalid(f"Invalid filter: '{field}{sign}' is not supported.")

        condition = parse_condition(text, compare)
        links = self._store.of(entries[0] if entries and is_conjunction(text) else group)
        return links, lambda link: link.group == group and condition(link)

    def _get(self, request: Any) -> Any:
        with self._estate.lock:
            return self._message(self._existing(LINK_READS, request.name))

    def _delete(self, request: Any) -> Any:
        with self._estate.lock:
            link = self._existing(LINK_WRITES, request.name)
            self._store.remove(link)
        return self._message(link)

    def _create(self, request: Any) -> Any:
        group = self._admit(LINK_WRITES, *_GROUP.parse(request.parent))
        check_id(request.entry_link_id)
        given = request.entry_link
        if given.aspects:
            raise unimplemented("aspects on entry links")
        if len(given.entry_references) != 2:
            raise invalid("An entry link takes exactly two entry references.")
        type_id = self._type_id(given.entry_link_type)
        with self._estate.lock:
            if self._store.get(group, request.entry_link_id):
                raise already_exists(f"{request.parent}/entryLinks/{request.entry_link_id}")
            ends = tuple(self._end(reference) for reference in given.entry_references)
            link = Link(group, request.entry_link_id, type_id, ends, now_ns())
            _check_ends(link, [self._estate.contents.entries[end.entry] for end in link.ends])
            status = self._estate.switches.equal_link_status
            if status != "OK" and self._store.has_equal(link):
                message = f"A {type_id} link between these entries already exists."
                raise refusal(status, message)
            self._store.add(link)
        return self._message(link)

    def _resolve_entry(self, name: str, *, is_asset_reference: bool = False) -> EntryRecord:
        """Returns the entry that a link call names, which must use the project number."""
        switches = self._estate.switches
        group, _ = self._estate.contents.entry_key(name)
        needs_number = switches.link_calls_need_project_number and (
            switches.asset_reference_needs_project_number or not is_asset_reference
        )
        if needs_number and not name.startswith(f"projects/{group.project.number}/"):
            raise denied(name)
        return self._estate.entry(name)

    def _end(self, reference: Any) -> End:
        is_asset_reference = reference.type_ == Role.SOURCE
        entry = self._resolve_entry(reference.name, is_asset_reference=is_asset_reference)
        path = self._estate.contents.checked_path(entry, reference.path)
        return End(entry.key, path, reference.type_)

    def _type_id(self, name: str) -> str:
        ref = self._estate.contents.type_ref(*_LINK_TYPE.parse(name))
        if ref != TypeRef(SYSTEM_TYPES, ref.id) or ref.id not in _LINK_TYPES:
            raise invalid(f"Unknown entry link type '{name}'.")
        return ref.id

    def _admit(self, quota: Quota, *name_parts: str) -> GroupRef:
        group = self._estate.contents.group_ref(*name_parts)
        self._quotas.spend(quota, group.project, group.location)
        return group

    def _existing(self, quota: Quota, name: str) -> Link:
        *group_parts, link_id = _LINK.parse(name)
        link = self._store.get(self._admit(quota, *group_parts), link_id)
        if link is None:
            raise not_found(name)
        return link

    def _reply(self, page: Sequence[Link], token: str) -> Any:
        links = [self._message(link) for link in page]
        return types.LookupEntryLinksResponse.pb()(entry_links=links, next_page_token=token)

    def _message(self, link: Link) -> Any:
        group_name = self._estate.group_name
        message = types.EntryLink.pb()(
            name=f"{group_name(link.group)}/entryLinks/{link.id}",
            entry_link_type=TypeRef(SYSTEM_TYPES, link.type_id).name("entryLinkTypes"),
        )
        message.create_time.FromNanoseconds(link.created_ns)
        message.update_time.FromNanoseconds(link.created_ns)
        for (group, entry_id), path, role in link.ends:
            name = f"{group_name(group)}/entries/{entry_id}"
            message.entry_references.add(name=name, path=path, type_=role)
        return message


def _check_ends(link: Link, entries: Sequence[EntryRecord]) -> None:
    roles = [end.role for end in link.ends]
    if link.type_id == "definition":
        if sorted(roles) != [Role.SOURCE, Role.TARGET]:
            raise invalid("A definition link takes one SOURCE and one TARGET.")
        home, term = entries if roles[0] == Role.SOURCE else reversed(entries)
        if term.type != _TERM or home.group.id == DATAPLEX_GROUP:
            raise invalid("A definition link leads from a data asset to a glossary term.")
        may_span_locations = term.group.location == GLOBAL
    else:
        home, term = entries
        if any(roles) or {home.type, term.type} != {_TERM} or home is term:
            raise invalid(f"A {link.type_id} link joins two terms, as UNSPECIFIED references.")
        may_span_locations = GLOBAL in (home.group.location, term.group.location)
    if home.group.location != term.group.location and not may_span_locations:
        raise invalid("Linked entries must share a location, unless the term is global.")
    if link.group != home.group:
        raise invalid(f"The link must be created in the entry group of '{home.id}'.")
