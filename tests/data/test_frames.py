import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from symnagp.data.frames import to_pandas_frame
from symnagp.data.schema import FeatureSchema
from symnagp.data.validation import to_float_array

COLUMNS = {
    "count": [3, None, 5],
    "flag": [True, None, False],
    "soil": ["sand", None, "clay"],
    "day": [date(2025, 1, 3), None, date(2025, 1, 1)],
    "time": [datetime(2025, 1, 1, 6, tzinfo=UTC), None, datetime(2025, 1, 1, 18, tzinfo=UTC)],
}


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_every_library_gives_same_features(make_frame):
    frame = to_pandas_frame(make_frame(COLUMNS))
    schema = FeatureSchema.from_frame(frame)
    assert schema.names == ("count", "flag", "soil_clay", "soil_sand", "day", "time")
    np.testing.assert_array_equal(schema.encode_frame(frame), [[3, 1, 0, 1, 2, 0], [np.nan] * 6, [5, 0, 1, 0, 0, 0.5]])


def test_polars_conversion_does_not_need_pyarrow(monkeypatch):
    frame = pl.DataFrame(COLUMNS)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert to_pandas_frame(frame)["soil"].tolist() == COLUMNS["soil"]


def test_enum_keeps_category_order():
    frame = pl.DataFrame({"size": pl.Series(["S", "L"], dtype=pl.Enum(["S", "M", "L"]))})
    assert FeatureSchema.from_frame(to_pandas_frame(frame)).names == ("size_S", "size_M", "size_L")


def test_null_in_dictionary_column_stays_missing():
    column = pa.chunked_array([pa.array([3, None, 1]).dictionary_encode()])
    np.testing.assert_array_equal(to_float_array("y", column), [3, np.nan, 1])


def test_large_integer_beside_null_stays_exact():
    assert to_pandas_frame(pl.DataFrame({"id": [2**60 + 1, None]}))["id"][0] == 2**60 + 1


@pytest.mark.parametrize("frame", [pl.LazyFrame({"a": [1]}), pa.record_batch({"a": [1]})], ids=["lazy", "record_batch"])
def test_unsupported_frame_is_rejected(frame):
    with pytest.raises(ValueError, match=f"not a {type(frame).__name__}"):
        to_pandas_frame(frame)
