"""Definition links from entries to our terms. A link's id is its owner mark."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from itertools import chain, islice
from typing import NamedTuple

import msgspec
from google.protobuf.json_format import MessageToDict
from msgspec import Struct

from catalog_sync.errors import (
    DeniedError,
    ExistsError,
    NotFoundError,
    QuotaError,
    RefusedError,
    ServiceError,
)
from catalog_sync.systems.dataplex.annotating.fields import LINKS, Member
from catalog_sync.systems.dataplex.annotating.glossary import TERMS, Glossary
from catalog_sync.systems.dataplex.annotating.site import Site
from catalog_sync.systems.dataplex.layout import EntryName
from catalog_sync.systems.dataplex.locations import every_location, is_location_unserved

DEFINITION = "projects/dataplex-types/locations/global/entryLinkTypes/definition"
LOOKUPS_BEFORE_LISTING = 10
LOOKUPS_A_PAGE = 4  # what a page of the listing is worth: pages come one by one, lookups at once


class _End(Struct):
    name: str
    path: str = ""
    type: str = ""


class _Link(Struct, rename="camel"):
    name: str
    entry_references: list[_End]


class _Page(Struct, rename="camel"):
    entry_links: list[_Link] = []
    next_page_token: str = ""


class Found(NamedTuple):
    ours: dict[str, str]  # link ids, by field
    native: set[str]


class Links:
    def __init__(self, site: Site, glossary: Glossary) -> None:
        self._site = site
        self._glossary = glossary
        self._google = site.google
        self._rest = site.google.rest("dataplex", site.google.connection.endpoints.dataplex_rest)
        self._lock = threading.Lock()
        self._listed: dict[str, defaultdict[str, Found]] = {}  # by group, then entry id
        self._unlistable: set[str] = set()
        self._ours: dict[EntryName, dict[str, str]] = {}  # as last read
        self._locations_key = f"link locations of {site.glossary}"
        self._recorded_locations: set[str] = set()

    def record_locations(self, entries: Iterable[EntryName]) -> None:
        """Stores one entry for each location with data, where a failed lookup is a failed read."""
        samples = {
            e.location: str(e) for e in entries if e.location not in self._recorded_locations
        }
        if samples:
            ids = self._site.ids
            if not all(map(ids.get(self._locations_key).get, samples)):
                ids.update(self._locations_key, lambda stored: stored | samples)
            self._recorded_locations |= samples.keys()

    def expect(self, group: str, entries: int) -> None:
        """Lists a group where that beats lookups. The worker's own writes keep the listing true."""
        if entries <= LOOKUPS_BEFORE_LISTING:
            return
        with self._lock:
            if group in self._listed or group in self._unlistable:
                return
            try:
                pages = list(islice(self._list(group), entries // LOOKUPS_A_PAGE))
            except QuotaError:
                raise
            except ServiceError:
                self._unlistable.add(group)
                return
            if not pages[-1].next_page_token:
                self._listed[group] = self._sorted(x for page in pages for x in page.entry_links)

    def of(self, entry: EntryName) -> Found:
        if (listed := self._listed.get(entry.group_name)) is None:
            place = f"projects/{entry.project}/locations/{entry.location}"
            listed = self._sorted(self._look_up(place, self._get_numbered_name(entry), "SOURCE"))
        if (found := listed[entry.id]).ours:
            self._ours[entry] = found.ours
        return found

    def write(
        self, entry: EntryName, field: str, wanted: bool, check_lease: Callable[[], None]
    ) -> None:
        try:
            link_id = (self._create if wanted else self._delete)(entry, field, check_lease)
        except RefusedError, DeniedError, NotFoundError:
            raise
        except BaseException:
            with self._lock:
                self._listed.pop(entry.group_name, None)  # it may have landed all the same
            raise
        with self._lock:  # so that a listing under way, which may lack this write, gets it too
            if (listed := self._listed.get(entry.group_name)) is not None:
                ours, native = listed[entry.id]
                ours = {known: its_id for known, its_id in ours.items() if its_id != link_id}
                listed[entry.id] = Found(ours | {field: link_id} if wanted else ours, native)

    def to_term(self, term: str) -> Iterator[str]:
        """Yields the id of every link to a term. Raises if a location with data was not read.

        A lookup may cover one location only, so each is queried. Dataplex may instead return all
        links from the term's own location, and deny the lookup in every other served location.
        An organization policy can also deny most locations, so a denial in a location with data
        is ignored only if the same lookup succeeds there for one of that location's own entries.
        """
        locations_with_data = self._site.ids.get(self._locations_key)
        locations = sorted({*self._locations, *locations_with_data})
        denials: dict[str, DeniedError] = {}
        for location in locations:
            place = f"projects/{self._site.project}/locations/{location}"
            try:
                for link in self._look_up(place, self._term_entry(term)):
                    yield link.name.rpartition("/")[2]
            except ServiceError as error:
                if isinstance(error, DeniedError) and location != "global":
                    denials[location] = error
                elif not is_location_unserved(error, location, locations_with_data):
                    raise
        may_global_be_complete = 2 * len(denials) > len(locations)
        for location, denial in denials.items():
            if location in locations_with_data and not (
                may_global_be_complete
                and self._can_look_up(location, locations_with_data[location])
            ):
                raise denial

    def is_ours(self, link_id: str) -> bool:
        return bool(re.fullmatch(self._prefix + "[0-9a-f]{32}", link_id))

    def _can_look_up(self, location: str, sample_entry: str) -> bool:
        if not sample_entry:
            return False
        parent = f"projects/{self._site.project}/locations/{location}"
        try:
            next(
                self._look_up(parent, self._get_numbered_name(EntryName.parse(sample_entry))), None
            )
        except DeniedError:  # the entry may be gone or hidden, so the next read stores another
            self._site.ids.update(self._locations_key, lambda stored: stored | {location: ""})
            self._recorded_locations.discard(location)
            return False
        return True

    def _create(self, entry: EntryName, field: str, check_lease: Callable[[], None]) -> str:
        google, member, link_id = self._google, Member.of(field), self._id(entry.id, field)
        ends = [
            {"name": self._get_numbered_name(entry), "path": member.path, "type_": "SOURCE"},
            {"name": self._term_entry(member.name), "type_": "TARGET"},
        ]
        link = {"entry_link_type": DEFINITION, "entry_references": ends}
        request = {"parent": entry.group_name, "entry_link_id": link_id, "entry_link": link}
        create = google.catalog.create_entry_link
        with suppress(ExistsError):
            self._site.waiter.call_when_visible(
                self._term_entry(member.name),
                lambda: google.call(create, request, "link_writes", None, check_lease),
                lambda: self._glossary.is_new_term(member.name),
            )
        return link_id

    def _delete(self, entry: EntryName, field: str, check_lease: Callable[[], None]) -> str:
        google, ours = self._google, self._ours[entry]
        # The path may have come back in another letter case than the schema's.
        link_id = ours.get(field) or {f.casefold(): x for f, x in ours.items()}[field.casefold()]
        request = {"name": f"{entry.group_name}/entryLinks/{link_id}"}
        with suppress(NotFoundError):
            google.call(google.catalog.delete_entry_link, request, "link_writes", None, check_lease)
        return link_id

    @cached_property
    def _locations(self) -> list[str]:
        return sorted(every_location(self._google, self._site.project))

    @property
    def _prefix(self) -> str:
        # Without the job's name: two jobs that want one link want the same one.
        return f"cs-{self._site.job.config.instance}-"

    def _id(self, entry_id: str, field: str) -> str:
        text = f"{self._site.glossary} {entry_id} {field}"
        return self._prefix + blake2b(text.encode(), digest_size=16).hexdigest()

    def _term_entry(self, term: str) -> str:
        return self._site.overviews.get_entry_name(f"{self._site.glossary}/{TERMS}/{term}")

    def _get_numbered_name(self, entry: EntryName) -> str:
        """Link calls take an entry's project only by number. A BigQuery id keeps the project id."""
        return str(entry._replace(project=self._site.neighbours.project_number(entry.project)))

    def _list(self, group: str) -> Iterator[_Page]:
        _, project, rest = group.split("/", 2)
        path = f"/v1/projects/{self._site.neighbours.project_number(project)}/{rest}/entryLinks"
        query = {"pageSize": 1000, "filter": f'entry_link_type="{DEFINITION}"'}
        while True:
            quota = self._google.quota("link_reads", group)
            page = self._rest.request("GET", path, _Page, quota=quota, params=query)
            yield page
            if not page.next_page_token:
                return
            query["pageToken"] = page.next_page_token

    def _look_up(self, place: str, entry: str, mode: str = "") -> Iterator[_Link]:
        request = {"name": place, "entry": entry, "page_size": 10}
        request |= {"entry_mode": mode, "entry_link_types": [DEFINITION]} if mode else {}
        pages = self._google.pages(self._google.catalog.lookup_entry_links, request, "link_reads")
        try:
            first_page = next(pages)
        except NotFoundError:  # the answer for an entry without links; on a later page, a failure
            return
        for page in chain([first_page], pages):
            yield from msgspec.convert(MessageToDict(page), _Page).entry_links

    def _sorted(self, links: Iterator[_Link]) -> defaultdict[str, Found]:
        """Those to our glossary, by entry id."""
        site = self._site
        found: defaultdict[str, Found] = defaultdict(lambda: Found({}, set()))
        terms = [
            f"projects/{p}/locations/global/glossaries/{site.origin}"
            for p in (site.number, site.project)
        ]
        for link in links:
            ends = {end.type: end for end in link.entry_references}
            if ends.keys() == {"SOURCE", "TARGET"}:
                glossary, _, term = (
                    ends["TARGET"].name.partition("/entries/")[2].rpartition("/terms/")
                )
                if glossary in terms:
                    entry_id = ends["SOURCE"].name.partition("/entries/")[2]
                    field = Member(LINKS, ends["SOURCE"].path, term).field
                    if self.is_ours(link_id := link.name.rpartition("/")[2]):
                        found[entry_id].ours[field] = link_id
                    else:
                        found[entry_id].native.add(field)
        return found
