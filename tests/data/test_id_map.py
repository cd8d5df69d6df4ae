import pytest

from topickin.data.id_map import IdMap


@pytest.mark.parametrize("count", [11, 1_001])
def test_an_id_that_cannot_be_stored_is_unknown_and_shifts_no_other(count):
    known = IdMap.of(map(str, range(100_001)))
    asked = ["1\0002", "\ud83d", *map(str, range(count))]
    assert known.positions(asked).tolist() == [-1, -1, *range(count)]


@pytest.mark.parametrize("others", [0, 120_000])
@pytest.mark.parametrize("stored", ["17850", "17850.0"])
def test_a_whole_number_is_found_however_it_is_written(stored, others):
    ids = IdMap.of([stored, "007", *(f"x{number}" for number in range(others))])
    asked = ["17850", "17850.0", 17850, "7", "007.0", "17850.5"]
    assert ids.positions(asked * 200).tolist() == [0, 0, 0, -1, -1, -1] * 200
    assert ids.positions(["17850", "17850.0"], exact=True).tolist().count(0) == 1
