"""A rating that Collibra has lost becomes 0 in Dataplex. An unrated asset gets no value."""

import pytest

from tests.governance import Catalog
from tests.stories import CollibraToDataplex


@pytest.mark.parametrize("column_name", ["id", "ID"])
def test_only_an_asset_that_lost_its_rating_gets_zero(start, column_name):
    story = CollibraToDataplex()
    estate = story.scenario()
    estate["jobs"][story.job]["target"] |= {
        "sync": ["properties"],
        "mappings": [{"from": "average-rating", "field": "score"}],
    }
    for asset in estate["collibra"]["assets"]:
        if asset["name"] in ("p>sales>orders", "p>sales>orders>id"):
            asset["ratings"] = [0.8]
        if asset["name"] == "p>sales>orders>id":
            asset["display_name"] = column_name
    world = start(estate)
    catalog = Catalog(world, "collibra")
    world.sync(story.job)

    for rating in world.steward.everything("/ratings"):
        world.steward.call("DELETE", f"/ratings/{rating['id']}")
    world.sync(story.job)

    zero = {"score": "0"}
    assert catalog.aspects("sales.orders") == {"properties": zero, "properties@id": zero}
    assert catalog.aspects("sales.customers") == {}
    world.assert_settled(story.job)
