import pytest

from topickin.data.id_map import IdMap


@pytest.mark.parametrize("count", [11, 1_001])
def test_an_id_that_cannot_be_stored_is_unknown_and_shifts_no_other(count):
    known = IdMap.of(map(str, range(100_001)))
    asked = ["1\0002", "\ud83d", *map(str, range(count))]
    assert known.positions(asked).tolist() == [-1, -1, *range(count)]
