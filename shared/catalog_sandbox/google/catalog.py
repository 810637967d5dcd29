"""The calls that read Dataplex's catalog, and Locations."""

from typing import Any

from google.cloud.dataplex_v1 import types
from google.cloud.location import locations_pb2  # type: ignore[import-untyped, unused-ignore]

from catalog_sandbox.google.calls import NamePattern, Paging, refuse_options
from catalog_sandbox.google.contents import Contents
from catalog_sandbox.google.dropped_entries import DroppedEntries
from catalog_sandbox.google.entry_filter import select
from catalog_sandbox.google.entry_views import describe, view
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.locations import GLOBAL, MULTI_REGIONS, REGIONS
from catalog_sandbox.google.quotas import ENTRY_READS, SEARCHES, TYPE_READS, Quotas
from catalog_sandbox.google.records import EntryRecord
from catalog_sandbox.google.search_query import parse_query
from catalog_sandbox.rpc import Methods, Rpc, denied, invalid, not_found, unimplemented

_PROJECT = NamePattern("projects/*")
_LOCATION = NamePattern("projects/*/locations/*")
_GROUP = NamePattern("projects/*/locations/*/entryGroups/*")

_ENTRY_PAGES = Paging(default=10, maximum=100)
_GROUP_PAGES = Paging(default=10, maximum=1000)
_LOCATION_PAGES = Paging(default=100, maximum=100)
_SEARCH_PAGES = Paging(default=10, maximum=1000)
_SEARCH_ORDERS = ("", "relevance", "last_modified_timestamp", "last_modified_timestamp asc")


class Catalog:
    def __init__(self, estate: Estate, quotas: Quotas) -> None:
        self._estate = estate
        self._quotas = quotas
        self._dropped = DroppedEntries(estate)

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/ListEntryGroups": Rpc(types.ListEntryGroupsRequest.pb(), self._list_groups),
            f"{service}/ListEntries": Rpc(types.ListEntriesRequest.pb(), self._list_entries),
            f"{service}/GetEntry": Rpc(
                types.GetEntryRequest.pb(), self._get_entry, never_waits=True
            ),
            f"{service}/LookupEntry": Rpc(types.LookupEntryRequest.pb(), self._lookup_entry),
            f"{service}/SearchEntries": Rpc(types.SearchEntriesRequest.pb(), self._search),
            "/google.cloud.location.Locations/ListLocations": Rpc(
                locations_pb2.ListLocationsRequest, self._list_locations
            ),
        }

    def _list_locations(self, request: Any) -> Any:
        refuse_options(request, "filter")
        project = self._estate.contents.project(*_PROJECT.parse(request.name))
        switches = self._estate.switches
        listed = [*REGIONS, *switches.unserved_locations]
        listed += MULTI_REGIONS if switches.multi_regions_listed else ()
        listed += [GLOBAL] if switches.global_listed else ()
        page, token = _LOCATION_PAGES.of_request(request, sorted(set(listed)), str)
        response = locations_pb2.ListLocationsResponse(next_page_token=token)
        for location in page:
            name = f"{self._estate.project_name(project)}/locations/{location}"
            response.locations.add(name=name, location_id=location)
        return response

    def _list_groups(self, request: Any) -> Any:
        refuse_options(request, "filter", "order_by")
        contents, switches = self._estate.contents, self._estate.switches
        project_id, location = _LOCATION.parse(request.parent)
        project = contents.project_at(project_id, location)
        self._quotas.spend(TYPE_READS, project, location)
        if location in switches.unreachable_locations:
            return types.ListEntryGroupsResponse.pb()(unreachable_locations=[location])
        groups = sorted(
            group
            for group in contents.groups
            if (group.project, group.location) == (project, location)
            and (switches.spanner_group_listed or group.id != "@spanner")
        )
        page, token = _GROUP_PAGES.of_request(request, groups, lambda group: group.id)
        response = types.ListEntryGroupsResponse.pb()(next_page_token=token)
        for group in page:
            message = response.entry_groups.add(name=self._estate.group_name(group))
            message.create_time.FromNanoseconds(self._estate.started_ns)
            message.update_time.FromNanoseconds(self._estate.started_ns)
        return response

    def _list_entries(self, request: Any) -> Any:
        contents = self._estate.contents
        group = contents.group_ref(*_GROUP.parse(request.parent))
        self._quotas.spend(ENTRY_READS, group.project, group.location)
        if group not in contents.groups:
            raise not_found(request.parent)
        index = self._dropped.add_to_index(group, contents.groups[group])
        candidates, condition = select(contents, group, index, request.filter)
        if contents.switches.group_entries == "nowhere":
            candidates = [entry for entry in candidates if not entry.is_group_entry]
        page, token = _ENTRY_PAGES.of_request(
            request, candidates, lambda entry: entry.id, condition
        )
        response = types.ListEntriesResponse.pb()(next_page_token=token)
        for entry in page:
            describe(self._estate, entry, response.entries.add())
        return response

    def _get_entry(self, request: Any) -> Any:
        group, _ = self._estate.contents.entry_key(request.name)
        self._quotas.spend(ENTRY_READS, group.project, group.location)
        return view(self._estate, self._estate.entry(request.name), request)

    def _lookup_entry(self, request: Any) -> Any:
        contents = self._estate.contents
        project_id, location = _LOCATION.parse(request.name)
        self._quotas.spend(ENTRY_READS, contents.project_at(project_id, location), location)
        entry = contents.entries.get(contents.entry_key(request.entry))
        if entry is None:
            raise denied(request.entry)
        return view(self._estate, entry, request)

    def _search(self, request: Any) -> Any:
        contents, switches = self._estate.contents, self._estate.switches
        # The reference asks for `global`, but DataHub's source names a region. It narrows nothing.
        project = contents.project_at(*_LOCATION.parse(request.name))
        self._quotas.spend(SEARCHES, project, GLOBAL)
        if request.page_size > _SEARCH_PAGES.maximum:
            raise invalid(f"page_size must not exceed {_SEARCH_PAGES.maximum}.")
        if request.order_by not in _SEARCH_ORDERS:
            raise invalid(f"Unsupported order_by: '{request.order_by}'.")
        request.page_size = max(request.page_size, 0)
        found = [] if switches.search_omits_everything else self._matches(request, contents)
        ranked = list(enumerate(found[: 100 if request.semantic_search else 500]))
        page, token = _SEARCH_PAGES.of_request(request, ranked, lambda hit: f"{hit[0]:03}")
        response = types.SearchEntriesResponse.pb()(
            total_size=len(ranked),
            next_page_token=token,
            unreachable=switches.unreachable_locations,
        )
        for _, entry in page:
            has_resource = not (entry.is_custom or entry.is_group_entry)
            result = response.results.add(linked_resource=f"//{entry.id}" if has_resource else "")
            describe(self._estate, entry, result.dataplex_entry)
        return response

    def _matches(self, request: Any, contents: Contents) -> list[EntryRecord]:
        if request.scope.startswith("organizations/"):
            raise unimplemented("a named organization; leave `scope` empty to search all projects")
        scope = contents.project(*_PROJECT.parse(request.scope)) if request.scope else None
        condition = parse_query(request.query)
        found = [
            entry
            for group, index in contents.groups.items()
            if scope in (None, group.project)
            and group.location not in self._estate.switches.unreachable_locations
            for entry in self._dropped.add_to_index(group, index).entries
            if contents.is_discoverable(entry) and condition(entry)
        ]
        if request.order_by.startswith("last_modified"):
            found.sort(key=lambda entry: entry.changed_ns, reverse="asc" not in request.order_by)
        return found
