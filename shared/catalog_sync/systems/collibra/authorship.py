"""Finds the Descriptions that our own user wrote, which the ledger may have forgotten."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from catalog_sync.model.resources import Key, Live, Resource
from catalog_sync.systems.collibra.client import Reference
from catalog_sync.systems.collibra.graph import Graph, Nested, Selection, by_id, one_of
from catalog_sync.systems.collibra.metamodel import Metamodel
from catalog_sync.systems.collibra.vocabulary import FALLBACK_DESCRIPTION


class _Description(Struct):
    author: Reference | None = None


class _Asset(Reference):
    descriptions: list[_Description]


def mark_authored_descriptions(
    graph: Graph, model: Metamodel, desired: Sequence[Resource], live: Mapping[Key, Live]
) -> None:
    """Sets `Live.authored` where Description is outdated and no steward has edited it.

    Makes no call unless a Description differs from its desired value.
    """
    outdated = {
        asset.id: asset
        for resource in desired
        if (text := resource.fields.get(FALLBACK_DESCRIPTION))
        and (asset := live.get(resource.key))
        and asset.fields.get(FALLBACK_DESCRIPTION, text) != text
    }
    where = one_of([model.attributes[FALLBACK_DESCRIPTION].id])
    descriptions = Nested("descriptions", "stringAttributes", "author:modifiedBy{id}", 2, where)
    for row in graph.find("assets", Selection(_Asset, "", (descriptions,)), outdated, by_id):
        if row.descriptions == [_Description(Reference(model.user))]:
            outdated[row.id].authored = frozenset({FALLBACK_DESCRIPTION})
