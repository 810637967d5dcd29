"""The history of changes, newest first."""

from collections import Counter
from collections.abc import Callable

import msgspec

from catalog_sandbox.collibra import history
from catalog_sandbox.collibra.model import Activity, Asset, Domain, Responsibility, with_ancestors
from catalog_sandbox.collibra.rest import paging, render
from catalog_sandbox.collibra.rest.routing import CORE, Call, Json, Route
from catalog_sandbox.collibra.store import Store

_DEFAULT_LIMIT = 100
_TIME_DIGITS = 18
_CATEGORIES = (
    *("ATTRIBUTE", "ATTACHMENT", "RELATION", "COMMENT", "RATING", "STATUS", "WORKFLOW"),
    *("RESPONSIBILITY", "USER", "USER_GROUP", "ROLE", "TAGS", "OTHERS", "USER_PASSWORD"),
    "VIEW_PERMISSION",
)

_Numbered = tuple[int, Activity]


def _in_period(call: Call) -> list[_Numbered]:
    store = call.store
    start = call.number("startDate", -1, _TIME_DIGITS)
    end = call.number("endDate", 10**_TIME_DIGITS, _TIME_DIGITS)
    if store.switches.activity_bounds == "exclusive":
        start, end = start + 1, end - 1
    return [
        (number, activity)
        for number, activity in enumerate(store.activities, store.activities_dropped)
        if start <= activity.origin.stamp.at <= end
    ]


def _is_in_context(store: Store, activity: Activity, context_id: str) -> bool:
    holders = history.holders(activity)
    if store.switches.activity_context_has_children:
        if isinstance(activity.old, Domain):  # an asset's move shows in the domain that it left
            holders.append(activity.old)
        holders = [ancestor for holder in holders for ancestor in with_ancestors(holder)]
    return any(holder.id == context_id for holder in holders)


def _is_visible(store: Store, activity: Activity) -> bool:
    assets = (holder for holder in history.holders(activity) if isinstance(holder, Asset))
    return all(map(store.is_visible, assets))


def _matcher(call: Call) -> Callable[[Activity], bool]:
    store = call.store
    context_id, user_id = call.id("contextId"), call.id("performedByUserId")
    call_id, types = call.text("callId"), call.choices("activityType", ("ADD", "UPDATE", "DELETE"))
    categories = call.choices("categories", _CATEGORIES)
    kinds = set(call.texts("resourceDiscriminators"))
    people_ids, role_ids = call.ids("involvedPeopleIds"), call.ids("involvedRoleIds")

    def matches(activity: Activity) -> bool:
        origin, subject = activity.origin, activity.subject
        duty = subject if isinstance(subject, Responsibility) else None
        return (
            user_id in (None, origin.stamp.by)
            and call_id in (None, origin.call_id)
            and (not types or activity.type in types)
            and (not categories or history.category(activity) in categories)
            and (not kinds or bool(kinds & {type(subject).__name__, subject.resource_type}))
            and (not people_ids or (duty is not None and duty.owner.id in people_ids))
            and (not role_ids or (duty is not None and duty.role.id in role_ids))
            and (not context_id or _is_in_context(store, activity, context_id))
            and (not store.hidden_domains or _is_visible(store, activity))
        )

    return matches


def _render(store: Store, number: int, activity: Activity, call_count: int) -> Json:
    origin = activity.origin
    user = store.users.by_id[origin.stamp.by]
    affects_asset = store.switches.activity_affected == "asset"
    description = history.description(activity, affects_asset=affects_asset)
    return {
        # Scattered, so that the ids give no order, as Collibra's random ones do not.
        "id": f"{number * 2_654_435_761 % 2**32:08x}-d000-4000-8000-{number:012x}",
        "user": {**render.reference(user), "userName": user.name},
        "timestamp": origin.stamp.at,
        "cause": origin.cause,
        "callId": origin.call_id,
        "callCount": call_count,
        "activityType": activity.type,
        "description": msgspec.json.encode(description).decode(),
    }


def _get_group_key(number: int, activity: Activity) -> int | str:
    return number if activity.origin.cause == "MANUAL" else activity.origin.call_id


def _find(call: Call) -> Json:
    store, matches = call.store, _matcher(call)
    limit, offset = paging.page_limit(call, _DEFAULT_LIMIT), paging.page_offset(call)
    found = [each for each in _in_period(call) if matches(each[1])]
    counts = Counter[str]()
    if call.flag("callCountEnabled", False):
        store.call_count_requests += 1
        counts.update(activity.origin.call_id for _, activity in found)
    if store.switches.activities_grouped and call.text("callId") is None:
        found = list({_get_group_key(*each): each for each in found}.values())
    found.sort(key=lambda each: (each[1].origin.stamp.at, each[0]), reverse=True)
    results = [
        _render(store, number, activity, counts[activity.origin.call_id])
        for number, activity in found[offset : offset + limit]
    ]
    return {"total": 0, "offset": offset, "limit": limit, "results": results}


_FILTERS = (
    "startDate endDate contextId activityType categories resourceDiscriminators "
    "performedByUserId involvedPeopleIds involvedRoleIds callId callCountEnabled"
)
ROUTES = [Route("GET", f"{CORE}/activities", _find, f"{paging.PAGING} {_FILTERS}")]
