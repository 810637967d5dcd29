import pytest

from catalog_sync.runtime.streams import map_ahead, one_ahead


def counted(values, taken):
    for value in values:
        taken.append(value)
        yield value


@pytest.mark.parametrize(("room", "ahead"), [(1, 1), (5, 5), (1000, 16)])
def test_no_more_is_begun_than_there_is_room_for(room, ahead):
    taken = []
    values = counted(range(100), taken)
    results = map_ahead(lambda n: -n, values, lambda n: True, 8, lambda held: held < room)
    for number, result in enumerate(results):
        assert result == -number
        assert len(taken) == min(number + ahead, 100)


@pytest.mark.parametrize("chunks", [[], [b""], [b"a", b"", b"b"]])
def test_one_ahead_gives_every_chunk_in_order(chunks):
    assert list(one_ahead(counted(chunks, []))) == chunks


def test_one_ahead_ends_its_source_when_the_caller_stops():
    taken = []
    source = counted([b"a", b"b", b"c"], taken)
    chunks = one_ahead(source)

    next(chunks)
    chunks.close()

    assert b"c" not in taken
    assert list(source) == []
