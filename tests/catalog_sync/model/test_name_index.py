import pytest

from catalog_sync.model.tables.identity import NameIndex


@pytest.mark.parametrize(
    ("known", "spelling", "expected", "is_ambiguous"),
    [
        (["OrderLines", "orderlines"], "orderlines", ["orderlines"], False),
        (["OrderLines"], "orderlines", ["OrderLines"], False),
        (["OrderLines", "ORDERLINES"], "orderlines", ["ORDERLINES", "OrderLines"], True),
        (["events_*"], "events_20260102", ["events_*"], False),
        (["Events_*"], "events_20260102", ["Events_*"], False),
        (["events_*", "events*"], "events20260102", ["events*"], False),
        (["events_*", "Events_*"], "events_20260102", ["events_*"], False),
        (["events_*", "events_20260102"], "events_20260102", ["events_20260102"], False),
        (["events_*"], "events", ["events_*"], False),
        (["events*"], "events_yyyymmdd", ["events*"], False),
        (["events_*", "events*"], "events", ["events*", "events_*"], True),
        (["e_20260101", "e_20260102"], "e", ["e_20260101", "e_20260102"], False),
        (["e_20260101", "e_20260102"], "e_*", ["e_20260101", "e_20260102"], False),
        (["20260101"], "sales", ["20260101"], False),
        (["orders", "orders_20260101"], "orders", ["orders"], False),
        (["orders"], "orders_20260101", [], False),
        (["orders_20260102"], "orders_20260101", [], False),
        (["orders_*"], "orders_12345678", [], False),
    ],
)
def test_spelling_matches_expected_names(known, spelling, expected, is_ambiguous):
    index = NameIndex((("p", "sales", table) for table in known), has_shards=True)
    match = index.find_match(("p", "sales", spelling))
    assert ([name[-1] for name in match.names], match.is_ambiguous) == (expected, is_ambiguous)


def test_shards_are_not_matched_on_other_platforms():
    assert not NameIndex([("DB", "S", "T_20260101")]).find_match(("db", "s", "t")).names
