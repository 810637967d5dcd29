"""Builds the Entry messages that calls answer with."""

from collections.abc import Callable
from typing import Any

from google.cloud.dataplex_v1 import types

from catalog_sandbox.google import aspects
from catalog_sandbox.google.calls import NamePattern
from catalog_sandbox.google.contents import Contents
from catalog_sandbox.google.entry_filter import with_project_number
from catalog_sandbox.google.estate import Estate
from catalog_sandbox.google.records import EntryRecord, json_time

_ASPECT_TYPE = NamePattern("projects/*/locations/*/aspectTypes/*")


def view(estate: Estate, entry: EntryRecord, request: Any) -> Any:
    """The entry with the aspects that a GetEntry or LookupEntry request asks for."""
    message = types.Entry.pb()()
    describe(estate, entry, message)
    if request.view == types.EntryView.ALL:
        aspects.add_matching(entry, message, lambda _type_name, _path: True)
    elif request.view == types.EntryView.CUSTOM:
        aspects.add_matching(entry, message, _custom_view(request, estate.contents))
    elif request.view != types.EntryView.BASIC:
        aspects.add_full_view(entry, message)
    return message


def describe(estate: Estate, entry: EntryRecord, message: Any) -> None:
    """Fills in everything but the aspects."""
    prefix = f"{estate.group_name(entry.group)}/entries/"
    message.name = prefix + entry.id
    message.entry_type = entry.type.name("entryTypes")
    message.parent_entry = entry.parent_id and prefix + entry.parent_id
    message.fully_qualified_name = entry.fully_qualified_name
    message.create_time.FromNanoseconds(entry.created_ns)
    message.update_time.FromNanoseconds(entry.changed_ns)
    source = message.entry_source
    source.system = entry.system
    source.location = entry.group.location
    source.display_name = entry.display_name
    source.description = entry.details.description
    if entry.details.labels:
        source.labels.update(entry.details.labels)
    if entry.is_group_entry:
        source.platform, source.resource = "GCP", estate.group_name(entry.group)
    elif not entry.is_custom:
        source.platform = "GCP"
        source.resource = entry.id[entry.id.index("projects/") :]
        entry.stamp(source)


def as_json(estate: Estate, entry: EntryRecord, its_aspects: dict[str, Any]) -> dict[str, Any]:
    """What `describe` gives, as JSON. Converting a message would take ten times as long."""
    prefix = f"{estate.group_name(entry.group)}/entries/"
    source = {
        "system": entry.system,
        "location": entry.group.location,
        "displayName": entry.display_name,
        "description": entry.details.description,
        "labels": entry.details.labels,
    }
    if entry.is_group_entry:
        source |= {"platform": "GCP", "resource": estate.group_name(entry.group)}
    elif not entry.is_custom:
        resource = entry.id[entry.id.index("projects/") :]
        source |= {"platform": "GCP", "resource": resource, **entry.json_stamp()}
    content = {
        "name": prefix + entry.id,
        "entryType": entry.type.name("entryTypes"),
        "parentEntry": entry.parent_id and prefix + entry.parent_id,
        "fullyQualifiedName": entry.fully_qualified_name,
        "createTime": json_time(entry.created_ns),
        "updateTime": json_time(entry.changed_ns),
        "entrySource": {key: value for key, value in source.items() if value},
        "aspects": its_aspects,
    }
    return {key: value for key, value in content.items() if value}


def _custom_view(request: Any, contents: Contents) -> Callable[[str, str], bool]:
    for name in request.aspect_types:
        _ASPECT_TYPE.parse(name)
    type_names = {with_project_number(name, contents) for name in request.aspect_types}
    paths = {*request.paths, *map(contents.stored_path, request.paths)}
    return lambda type_name, path: (
        (not type_names or type_name in type_names) and (not paths or path in paths)
    )
