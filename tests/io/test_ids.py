from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from topickin.errors import DataError
from topickin.io.cells import as_text, checked_ids
from topickin.io.ids import as_id


def from_column(value):
    dtype = pl.Float32 if isinstance(value, np.float32) else None
    return checked_ids(as_text(pl.Series([value], dtype=dtype)), lambda row: "line 1")[0]


@pytest.mark.parametrize("read", [as_id, from_column])
class TestBothForms:
    @pytest.mark.parametrize(
        "value",
        [17850, 17850.0, np.float32(17850), Decimal("17850.00"), "17850.0", "1.785E4", "1.785000e+04"],
    )
    def test_a_whole_number_is_its_digits(self, read, value):
        assert read(value) == "17850"

    @pytest.mark.parametrize("value", [Decimal("123456789012345678.0"), "123456789012345678.00"])
    def test_a_long_decimal_is_exact(self, read, value):
        assert read(value) == "123456789012345678"

    @pytest.mark.parametrize("value", ["007", "007.0", "1.5", "1.10", "12e4", "v1.0", "com.a.b", "C++"])
    def test_other_text_stays(self, read, value):
        assert read(value) == value

    @pytest.mark.parametrize(
        "value",
        [
            1.2e17,
            2.0**53,
            np.float32(2**24 + 2),
            "8.68E+14",
            "8,68E+14",
            "1e+16",
            "1.2E17",
            "9007199254740994.0",
        ],
    )
    def test_lost_digits_are_an_error(self, read, value):
        with pytest.raises(DataError, match="has rounded long ids"):
            read(value)
