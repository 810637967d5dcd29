"""The canary's steps, each of which confirms or refutes one assumption about Collibra."""

from collections.abc import Iterator, Mapping

from catalog_sync.errors import DeniedError, NotFoundError, RefusedError
from catalog_sync.model.canary import Observation, confirmed, refuted, untested
from catalog_sync.model.resources import Live, Resource
from catalog_sync.systems.collibra import vocabulary as words
from catalog_sync.systems.collibra.authorship import mark_authored_descriptions
from catalog_sync.systems.collibra.canary.scratch_asset import UNKNOWN_KEY, ScratchAsset
from catalog_sync.systems.collibra.client import REST
from catalog_sync.systems.collibra.governance import activities

_DESCRIPTION = words.FALLBACK_DESCRIPTION
_SOURCE_DESCRIPTION = f"attribute:{words.DESCRIPTION}"
_SAMPLE_TEXT = 'Größe < 5 & "quoted" <b>not bold</b>\nIt\'s the second line: &amp; ✓'
_REWRITTEN = "Every run would write such values again."
_CONFIRMATIONS = {
    "Owner mark": "the import sets the tag that marks the asset as ours",
    "Asset fields": "the names, type, domain, status and relation read back unchanged",
    "Plain text": "markup, accents and line breaks read back unchanged from a plain attribute",
    "Rich text": "markup, accents and line breaks read back unchanged from Description",
    "Unassigned types": "attributes are stored although the assignment lacks their types",
    "Partial update": "an import keeps the attributes, tags and relations that it does not send",
    "Unset attribute": "a deleted attribute is absent from the next read",
}


def observe_scratch_asset(scratch: ScratchAsset) -> Iterator[Observation]:
    """Creates the asset and changes it step by step. The caller removes it."""
    cursor = activities.cursor_now()
    if refusal := scratch.create():
        yield refuted("Import", f"{refusal} No asset of this job can be created.")
        return
    yield confirmed("Import", "an import job created the asset, and was followed to its end")
    if (live := scratch.read()) is None:
        yield refuted(
            "External id",
            "the Knowledge Graph does not find the asset by its external id once the import has "
            "ended. Runs would not find the assets that they create.",
        )
        return
    yield confirmed("External id", "the Knowledge Graph finds the asset by its external id")
    mark = {"mark": scratch.ids.mark}
    yield _compare_fields("Owner mark", mark, live.fields, "Our assets would be conflicts.")
    initial = {**scratch.initial_fields, "status": scratch.model.status}
    del initial["mark"]
    yield _compare_fields("Asset fields", initial, live.fields, _REWRITTEN)
    yield from _observe_attributes(scratch, live)
    yield _observe_authorship(scratch)
    yield from _observe_activities(scratch, live, cursor)
    yield _observe_partial_update(scratch, live)
    yield _observe_import_errors(scratch, live)
    consequence = "Values that the source drops would stay."
    yield _observe_update("Unset attribute", scratch, live, {_DESCRIPTION: None}, consequence)
    yield _observe_rename(scratch, live)
    yield from _observe_deletion(scratch)


def _compare_fields(
    name: str, expected: Mapping[str, str | None], actual: Mapping[str, str], consequence: str
) -> Observation:
    differences = [
        f"{field} was read as {actual.get(field)!r}, not {value!r}"
        for field, value in expected.items()
        if actual.get(field) != value
    ]
    if differences:
        return refuted(name, f"{'; '.join(differences)}. {consequence}")
    return confirmed(name, _CONFIRMATIONS[name])


def _observe_update(
    name: str, scratch: ScratchAsset, live: Live, fields: Mapping[str, str | None], consequence: str
) -> Observation:
    if refusal := scratch.update(live, fields):
        return refuted(name, f"{refusal} Such changes would fail in every run.")
    return _compare_fields(name, fields, scratch.read_fields(), consequence)


def _observe_attributes(scratch: ScratchAsset, live: Live) -> Iterator[Observation]:
    attributes = scratch.model.attributes
    for name, field in (("Plain text", _SOURCE_DESCRIPTION), ("Rich text", _DESCRIPTION)):
        text = attributes[field].from_source(_SAMPLE_TEXT)
        yield _observe_update(name, scratch, live, {field: text}, _REWRITTEN)
    # Only a column's assignment has these two attribute types.
    unassigned = {f"attribute:{words.POSITION}": "3", f"attribute:{words.NULLABLE}": "false"}
    yield _observe_update("Unassigned types", scratch, live, unassigned, _REWRITTEN)


def _observe_authorship(scratch: ScratchAsset) -> Observation:
    live = scratch.read()
    if live is None or _DESCRIPTION not in live.fields:
        return untested("Authorship", "no Description was stored.")
    desired = Resource(scratch.key, None, {_DESCRIPTION: "another value"})
    mark_authored_descriptions(scratch.graph, scratch.model, [desired], {scratch.key: live})
    if live.authored:
        return confirmed("Authorship", "an imported attribute names our user as its last editor")
    return refuted(
        "Authorship",
        "an imported attribute does not name our user as its last editor. If the state is lost, "
        "our values count as stewards' work, and their assets are never deleted.",
        is_tolerated=True,
    )


def _observe_activities(scratch: ScratchAsset, live: Live, cursor: str) -> Iterator[Observation]:
    try:
        news, _, _ = activities.changed_since(scratch.client, cursor)
    except (DeniedError, NotFoundError) as error:
        yield untested("Activities", f"{error}. Only a `collibra` source reads them.")
        return
    if live.id in news.ids:
        yield confirmed("Activities", "polling the activities finds the imported asset")
    else:
        yield refuted(
            "Activities",
            "polling the activities does not find the imported asset. A job with a `collibra` "
            "source would see imported changes only in its next full run.",
            "Check that history is switched on.",
            is_tolerated=True,
        )


def _observe_partial_update(scratch: ScratchAsset, live: Live) -> Observation:
    name, tag = "Partial update", f"{scratch.ids.mark}:second-tag"
    scratch.client.request(
        "POST", f"{REST}/assets/{live.id}/tags", object, json={"tagNames": [tag]}
    )
    tags = scratch.read_tags(live.id)
    change = {_SOURCE_DESCRIPTION: "Replaced", "status": scratch.model.missing_status}
    expected = scratch.read_fields() | change
    consequence = "An update could remove stewards' work, so do not run this job."
    if refusal := scratch.update(live, change):
        return refuted(name, f"{refusal} Assets could not be updated or retired.")
    if scratch.read_tags(live.id) != tags:
        return refuted(name, f"an import without tags changed the asset's tags. {consequence}")
    return _compare_fields(name, expected, scratch.read_fields(), consequence)


def _observe_import_errors(scratch: ScratchAsset, live: Live) -> Observation:
    name, display_name = "Import errors", "catalog-sync canary (updated)"
    try:
        refused = scratch.import_with_invalid_command(live, display_name)
    except RefusedError:
        refused = {}
    if UNKNOWN_KEY in refused and scratch.read_fields().get("display_name") == display_name:
        return confirmed(name, "an invalid command is reported, and the valid one is applied")
    return refuted(
        name,
        "an import did not both report its invalid command and apply its valid one. A run needs "
        "more imports to isolate an asset that Collibra refuses.",
        is_tolerated=True,
    )


def _observe_rename(scratch: ScratchAsset, live: Live) -> Observation:
    name, consequence = "Rename", "An asset that is renamed in the source would not be updated."
    if refusal := scratch.rename(live):
        return refuted(name, f"{refusal} {consequence}")
    if (renamed := scratch.read()) is None or renamed.id != live.id:
        return refuted(name, f"the new external id does not find the asset. {consequence}")
    return confirmed(name, "the asset keeps its id under a new name and external id")


def _observe_deletion(scratch: ScratchAsset) -> Iterator[Observation]:
    scratch.delete()
    if scratch.read():
        yield refuted("Deletion", "the deleted asset is still listed. Runs would delete it again.")
        return
    yield confirmed("Deletion", "the asset was checked for stewards' work, and deleted")
    if (refusal := scratch.create()) or scratch.read() is None:
        yield refuted(
            "Emptied mapping",
            "the external id of a deleted asset does not create it again, so a table that returns "
            f"after its asset was deleted would be refused. {refusal}",
            f"If that happens, delete its mapping in the system {scratch.ids.external_system}.",
        )
    else:
        yield confirmed("Emptied mapping", "the external id of a deleted asset creates it again")
