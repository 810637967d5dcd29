"""Tests what Collibra does not document about activities, on the latest of them."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from catalog_sync.errors import DeniedError, NotFoundError
from catalog_sync.model.checks import Answer, failed, passed, untested, warning
from catalog_sync.systems.collibra.client import PAGE, REST, Client, Reference
from catalog_sync.systems.collibra.governance.activities import News

SAMPLE = 100
_NONE = "there is no activity to try it on."
_WAITS = "wait for the next full run."


class _Activity(Reference):
    timestamp: int
    description: str = ""


class _Activities(Struct):
    results: list[_Activity]


class Activities:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._latest: list[_Activity] = []

    def readable(self) -> Answer:
        try:
            self._latest = self._list(limit=SAMPLE)
        except (DeniedError, NotFoundError) as error:
            return failed(f"{error}.", "Let the user view the history of the assets.")
        if not self._latest:
            fix = "Check that history is switched on, and that the user may view the assets."
            return warning(f"Collibra shows no activity. If it stays so, changes {_WAITS}", fix)
        return passed(f"the latest {len(self._latest)} were read")

    def shape(self) -> Answer:
        if not self._latest:
            return untested(_NONE)
        if mute := [activity.id for activity in self._latest if not _news([activity]).ids]:
            cause = f"{len(mute)} of {len(self._latest)} activities name nothing that we can read."
            return warning(f"{cause} Such changes {_WAITS}", "", mute[:5])
        return passed("each description is JSON that names what changed")

    def window(self) -> Answer:
        if not self._latest:
            return untested(_NONE)
        at = self._latest[0].timestamp
        found = self._list(limit=PAGE, startDate=at - 1, endDate=at + 1)
        if found and all(abs(activity.timestamp - at) <= 1000 for activity in found):
            return passed("a window of time gives the activities within it")
        return warning(f"a window of time does not give its activities, so changes may {_WAITS}")

    def subject(self) -> Answer:
        if not (edits := [it for it in self._latest if "kind" in _about(it)]):
            return untested("none of the latest activities is about an attribute.")
        if _news(edits).parts:
            return warning(
                "an attribute's activity names the attribute, and not its asset. Nothing is "
                "missed, but removing a mapped value has every asset read again."
            )
        return passed(f"an attribute's activity names its asset, in a sample of {len(edits)}")

    def _list(self, **query: Any) -> list[_Activity]:
        return self._client.get(f"{REST}/activities", _Activities, **query).results


def _about(activity: _Activity) -> dict[str, Any]:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(activity.description, type=dict[str, Any])
    return {}


def _news(activities: list[_Activity]) -> News:
    news = News()
    for activity in activities:
        news.add(activity.description)
    return news
