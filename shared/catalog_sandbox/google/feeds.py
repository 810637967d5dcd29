"""Dataplex's metadata feeds, which publish the catalog's changes to Pub/Sub."""

import re
import threading
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from itertools import chain
from typing import Any
from uuid import uuid4

from google.cloud.dataplex_v1 import types
from google.protobuf.empty_pb2 import Empty

from catalog_sandbox.google.calls import NamePattern, refusal
from catalog_sandbox.google.estate import EntryChange, Estate
from catalog_sandbox.google.feed_messages import Notice
from catalog_sandbox.google.operations import Operations
from catalog_sandbox.rpc import Methods, Rpc, already_exists, invalid, not_found

Publish = Callable[[bytes, Mapping[str, str]], object]

_PROJECT = NamePattern("projects/*")
_LOCATION = NamePattern("projects/*/locations/*")
_FEED = NamePattern("projects/*/locations/*/metadataFeeds/*")
_GROUP = NamePattern("projects/*/locations/*/entryGroups/*")
_ENTRY_TYPE = NamePattern("projects/*/locations/*/entryTypes/*")
_ASPECT_TYPE = NamePattern("projects/*/locations/*/aspectTypes/*")
_TOPIC = NamePattern("projects/*/topics/*")
_FEED_ID = re.compile(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_UPDATABLE = ("scope", "filters", "labels", "pubsub_topic")
_ChangeType = types.MetadataFeed.Filters.ChangeType


class Feeds:
    def __init__(self, estate: Estate, operations: Operations) -> None:
        self.topics: dict[str, Publish] = {}
        self._estate = estate
        self._operations = operations
        self._lock = threading.Lock()
        self._feeds: dict[tuple[str, ...], Any] = {}
        self._failed_creates = 0
        estate.listeners.append(self._announce)

    def methods(self) -> Methods:
        service = "/google.cloud.dataplex.v1.CatalogService"
        return {
            f"{service}/GetMetadataFeed": Rpc(types.GetMetadataFeedRequest.pb(), self._get),
            f"{service}/CreateMetadataFeed": Rpc(
                types.CreateMetadataFeedRequest.pb(), self._create, is_write=True
            ),
            f"{service}/UpdateMetadataFeed": Rpc(
                types.UpdateMetadataFeedRequest.pb(), self._update, is_write=True
            ),
            f"{service}/DeleteMetadataFeed": Rpc(
                types.DeleteMetadataFeedRequest.pb(), self._delete, is_write=True
            ),
        }

    def _get(self, request: Any) -> Any:
        with self._lock:
            return self._existing(request.name)

    def _create(self, request: Any) -> Any:
        project_id, location = _LOCATION.parse(request.parent)
        project = self._estate.contents.project_at(project_id, location)
        feed_id = request.metadata_feed_id or f"metadata-job-{uuid4()}"
        if not _FEED_ID.fullmatch(feed_id):
            raise invalid(f"The id '{feed_id}' must be 1 to 63 lower-case letters, digits and -.")
        feed = request.metadata_feed
        parent = f"{self._estate.project_name(project)}/locations/{location}"
        feed.name, feed.uid = f"{parent}/metadataFeeds/{feed_id}", str(uuid4())
        feed.create_time.GetCurrentTime()
        with self._lock:
            if self._key(feed.name) in self._feeds:
                raise already_exists(feed.name)
            self._check(feed)
            if self._failed_creates < self._estate.switches.feed_grant_failures:
                self._failed_creates += 1
                error = refusal("INTERNAL", "An internal error has occurred.")
                return self._operations.start("create", feed.name, error)
            return self._save("create", feed, validate_only=request.validate_only)

    def _update(self, request: Any) -> Any:
        given, mask = request.metadata_feed, request.update_mask
        if not mask.paths:
            mask.paths.extend(f.name for f, _ in given.ListFields() if f.name in _UPDATABLE)
        if not mask.IsValidForDescriptor(given.DESCRIPTOR) or any(
            path.partition(".")[0] not in _UPDATABLE for path in mask.paths
        ):
            raise invalid(f"update_mask may name only {', '.join(_UPDATABLE)}.")
        with self._lock:
            feed = deepcopy(self._existing(given.name))
            mask.MergeMessage(given, feed, replace_message_field=True, replace_repeated_field=True)
            return self._save("update", feed, validate_only=request.validate_only)

    def _delete(self, request: Any) -> Any:
        with self._lock:
            feed = self._existing(request.name)
            del self._feeds[self._key(request.name)]
        return self._operations.start("delete", feed.name, Empty())

    def _key(self, name: str) -> tuple[str, ...]:
        project_id, location, feed_id = _FEED.parse(name)
        return self._estate.contents.project_at(project_id, location).number, location, feed_id

    def _existing(self, name: str) -> Any:
        if (key := self._key(name)) not in self._feeds:
            raise not_found(name)
        return self._feeds[key]

    def _save(self, verb: str, feed: Any, *, validate_only: bool) -> Any:
        self._check(feed)
        if feed.scope.projects and self._estate.switches.feed_scope_uses_number:
            feed.scope.projects[:] = [self._numbered(name) for name in feed.scope.projects]
        feed.update_time.GetCurrentTime()
        if not validate_only:
            self._feeds[self._key(feed.name)] = feed
        return self._operations.start(verb, feed.name, feed)

    def _check(self, feed: Any) -> None:
        scope, contents = feed.scope, self._estate.contents
        if len(scope.ListFields()) != 1:
            raise invalid("The scope takes one of organization_level, projects and entry_groups.")
        for name in scope.projects:
            contents.project(*_PROJECT.parse(name))
        for name in scope.entry_groups:
            contents.project_at(*_GROUP.parse(name)[:2])
        for name in feed.filters.entry_types:
            _ENTRY_TYPE.parse(name)
        for name in feed.filters.aspect_types:
            _ASPECT_TYPE.parse(name)
        _TOPIC.parse(feed.pubsub_topic)
        if feed.pubsub_topic not in self.topics:
            raise not_found(feed.pubsub_topic)

    def _announce(self, changes: list[EntryChange]) -> None:
        with self._lock:
            feeds = list(self._feeds.values())
        for change in changes if feeds else ():
            notice = Notice(self._estate, change)
            for feed in feeds:
                if self._covers(feed, notice):
                    self.topics[feed.pubsub_topic](*notice.message(feed.name))

    def _covers(self, feed: Any, notice: Notice) -> bool:
        scope, filters, group = feed.scope, feed.filters, notice.entry.group
        project = f"projects/{group.project.number}"
        group_name = f"{project}/locations/{group.location}/entryGroups/{group.id}"
        change_types = [_ChangeType(number).name for number in filters.change_types]
        is_in_location = group.location == _FEED.parse(feed.name)[1]
        return (
            (is_in_location or self._estate.switches.feed_covers_all_locations)
            and self._estate.contents.is_discoverable(notice.entry)
            and self._admits(scope.projects, [project])
            and self._admits(scope.entry_groups, [group_name])
            and self._admits(filters.entry_types, [notice.entry.type.name("entryTypes")])
            and self._admits(filters.aspect_types, chain(*notice.aspect_types.values()))
            and (not change_types or notice.change_type in change_types)
        )

    def _admits(self, wanted: Iterable[str], names: Iterable[str]) -> bool:
        numbered = set(map(self._numbered, wanted))
        return not numbered or not numbered.isdisjoint(names)

    def _numbered(self, name: str) -> str:
        """Only the estate's own project ids are resolved, so `dataplex-types` matches nothing."""
        _, project_id, *rest = name.split("/")
        project = self._estate.contents.projects.get(project_id)
        return "/".join(("projects", project.number, *rest)) if project else name
