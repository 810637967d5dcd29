"""Comments, attachments, ratings and classification matches on assets."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Annotated, Literal, get_args

import msgspec

from catalog_sandbox.collibra import stewardship
from catalog_sandbox.collibra.errors import ApiError, invalid, not_found
from catalog_sandbox.collibra.model import (
    Attachment,
    ClassificationMatch,
    Comment,
    Note,
    Rating,
    Uuid,
    new_id,
)
from catalog_sandbox.collibra.rest import paging, render
from catalog_sandbox.collibra.rest.routing import CORE, Body, Call, Json, Route
from catalog_sandbox.collibra.store import Store

_MatchStatus = Literal["ACCEPTED", "REJECTED", "SUGGESTED"]


class _AssetReference(Body):
    id: Uuid
    resource_type: Literal["Asset"]


class _NewComment(Body):
    content: Annotated[str, msgspec.Meta(min_length=1)]
    commentable_resource_id: Uuid | None = None
    commentable_resource_discriminator: Literal["Asset"] | None = None
    base_resource: _AssetReference | None = None
    base_resource_id: Uuid | None = None
    base_resource_type: Literal["Asset"] | None = None
    base_resource_discriminator: Literal["Asset"] | None = None


class _RatingFields(Body):
    rating: Annotated[float, msgspec.Meta(ge=0, le=1)]
    review: str | None = None


class _NewRating(_RatingFields, kw_only=True):
    asset_id: Uuid


class _NewMatch(Body):
    asset_id: Uuid
    classification_name: Annotated[str, msgspec.Meta(min_length=1)]
    status: _MatchStatus = "ACCEPTED"


def _notes[T: Note](store: Store, kind: type[T], asset_ids: list[str]) -> list[T]:
    notes: Iterable[Note] = store.notes.values()
    if asset_ids:
        assets = filter(None, map(store.find_asset, dict.fromkeys(asset_ids)))
        notes = (note for asset in assets for note in asset.notes)
    return [note for note in notes if isinstance(note, kind) and store.is_visible(note.asset)]


def _finder[T: Note](
    kind: type[T], asset_filter: str, show: Callable[[T], Json]
) -> Callable[[Call], Json]:
    def find(call: Call) -> Json:
        asset_id, user_id = call.id(asset_filter), call.id("userId")
        notes = _notes(call.store, kind, [asset_id] if asset_id else [])
        found = [note for note in notes if user_id in (None, note.created.by)]
        return paging.sorted_page(call, found, show, paging.AUDIT_SORT_FIELDS, descending=True)

    return find


def _note[T: Note](kind: type[T], call: Call) -> T:
    note = call.store.notes.get(call.key.lower())
    if not isinstance(note, kind) or not call.store.is_visible(note.asset):
        raise not_found(kind.__name__, call.key)
    return note


def _remove(kind: type[Note], call: Call) -> None:
    stewardship.remove_note(call.store, _note(kind, call))


def _render_comment(comment: Comment) -> Json:
    base = render.reference(comment.asset)
    return render.resource(comment, content=comment.content, resolved=False, baseResource=base)


def _add_comment(call: Call) -> Json:
    store, new = call.store, call.body(_NewComment)
    asset_id = new.commentable_resource_id or new.base_resource_id
    if new.base_resource:
        asset_id = new.base_resource.id
    if asset_id is None:
        raise invalid("Give commentableResourceId.")
    comment = Comment(store.now, store.now, new_id(), store.asset(asset_id), new.content)
    stewardship.add_note(store, comment)
    return _render_comment(comment)


def _render_attachment(attachment: Attachment) -> Json:
    file = {"id": attachment.id, "name": attachment.file_name}
    return render.resource(attachment, baseResource=render.reference(attachment.asset), file=file)


def _add_attachment(call: Call) -> Json:
    store = call.store
    form = call.form(("file", "fileName", "resourceId", "resourceType", "resourceDiscriminator"))
    if not form.keys() >= {"file", "fileName", "resourceId"}:
        raise invalid("Give file, fileName and resourceId.")
    asset = store.asset(form["resourceId"].decode(errors="replace"))
    file_name = form["fileName"].decode(errors="replace")
    attachment = Attachment(store.now, store.now, new_id(), asset, file_name)
    stewardship.add_note(store, attachment)
    return _render_attachment(attachment)


def _render_rating(rating: Rating) -> Json:
    asset = render.named_reference(rating.asset)
    return render.resource(rating, rating=rating.rating, review=rating.review, asset=asset)


def _add_rating(call: Call) -> Json:
    store, new = call.store, call.body(_NewRating)
    asset = store.asset(new.asset_id)
    if any(earlier.created.by == store.now.by for earlier in _notes(store, Rating, [asset.id])):
        raise ApiError("ratingAlreadyExists", f"You have already rated '{asset.name}'.")
    rating = Rating(store.now, store.now, new_id(), asset, new.rating, new.review)
    stewardship.add_note(store, rating)
    return _render_rating(rating)


def _change_rating(call: Call) -> Json:
    rating, change = _note(Rating, call), call.body(_RatingFields)
    stewardship.change_rating(call.store, rating, change.rating, change.review)
    return _render_rating(rating)


def _render_match(match: ClassificationMatch) -> Json:
    return render.resource(
        match,
        status=match.status,
        confidence=1.0,
        asset=render.named_reference(match.asset),
        classification={"id": match.classification.id, "name": match.classification.name},
    )


def _find_matches(call: Call) -> Json:
    statuses = call.choices("statuses", get_args(_MatchStatus))
    class_ids, type_ids = call.ids("classificationIds"), call.ids("assetTypeIds")
    found = [
        match
        for match in _notes(call.store, ClassificationMatch, call.ids("assetIds"))
        if (not statuses or match.status in statuses)
        and (not class_ids or match.classification.id in class_ids)
        and (not type_ids or match.asset.type.id in type_ids)
    ]
    return paging.offset_page(call, found, _render_match)


def _add_match(call: Call) -> Json:
    new = call.body(_NewMatch)
    asset = call.store.asset(new.asset_id)
    return _render_match(
        stewardship.classify(call.store, asset, new.classification_name, new.status)
    )


_COMMENTS, _ATTACHMENTS, _RATINGS = f"{CORE}/comments", f"{CORE}/attachments", f"{CORE}/ratings"
_MATCHES = "/rest/catalog/1.0/dataClassification/classificationMatches"
_CLASSIFY = ("CATALOG", "CLASSIFY")
_FIND = f"{paging.PAGING} userId sortOrder"
_MATCH_FILTERS = "offset limit statuses assetIds classificationIds assetTypeIds"
_find_comments = _finder(Comment, "baseResourceId", _render_comment)
_find_attachments = _finder(Attachment, "baseResourceId", _render_attachment)
ROUTES = [
    Route("GET", _COMMENTS, _find_comments, f"{_FIND} baseResourceId"),
    Route("POST", _COMMENTS, _add_comment, status=201),
    Route("DELETE", _COMMENTS + "/{id}", partial(_remove, Comment)),
    Route("GET", _ATTACHMENTS, _find_attachments, f"{_FIND} baseResourceId sortField"),
    Route("POST", _ATTACHMENTS, _add_attachment, status=201),
    Route("DELETE", _ATTACHMENTS + "/{id}", partial(_remove, Attachment), status=204),
    Route("GET", _RATINGS, _finder(Rating, "assetId", _render_rating), f"{_FIND} assetId"),
    Route("POST", _RATINGS, _add_rating, status=201),
    Route("GET", _RATINGS + "/{id}", lambda call: _render_rating(_note(Rating, call))),
    Route("PATCH", _RATINGS + "/{id}", _change_rating),
    Route("DELETE", _RATINGS + "/{id}", partial(_remove, Rating), status=204),
    Route("GET", _MATCHES + "/bulk", _find_matches, _MATCH_FILTERS, permissions=_CLASSIFY),
    Route("POST", _MATCHES, _add_match, status=201, permissions=_CLASSIFY),
]
