import datetime
import io
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from symnagp.io.roles import ColumnSelection, assign_roles

ROW_COUNT = 40
COLUMNS = {
    "price": [Decimal("1.25"), None] + [Decimal("2.50")] * (ROW_COUNT - 2),
    "alloy": pa.array(["steel", "brass"] * (ROW_COUNT // 2)).dictionary_encode(),
    "serial": pa.array([f"S{index}" for index in range(ROW_COUNT)]).dictionary_encode(),
    "count": [2**53 + 1, None] + [3] * (ROW_COUNT - 2),
    "day": [datetime.date(2025, 1, 31)] * ROW_COUNT,
    "stamp": pa.array([0] * ROW_COUNT, pa.timestamp("s", "Europe/Oslo")),
    "clock": [datetime.time(12, 30)] * ROW_COUNT,
    "elapsed": [datetime.timedelta(hours=1)] * ROW_COUNT,
    "y": [float(index) for index in range(ROW_COUNT)],
    "single": [[1.0]] * ROW_COUNT,
    "vector": [[1, 2], None] * (ROW_COUNT // 2),
    "record": [{"a": 1}] * ROW_COUNT,
    "mapping": pa.array([[("a", 1)]] * ROW_COUNT, pa.map_(pa.string(), pa.int64())),
    "blob": [b"\x00\xff"] * ROW_COUNT,
}


@pytest.fixture
def table(read_content):
    content = io.BytesIO()
    pq.write_table(pa.table(COLUMNS), content)
    return read_content(content.getvalue())


def test_unusable_types_are_excluded_with_reason(table):
    roles = assign_roles(table, ColumnSelection())
    assert (roles.target, roles.inputs, roles.categorical) == ("y", ["price", "alloy", "count"], {"alloy"})
    assert roles.excluded == {
        "serial": "free text",
        **dict.fromkeys(["day", "stamp"], "dates; --use includes them"),
        **dict.fromkeys(["clock", "elapsed"], "times or durations"),
        **dict.fromkeys(["single", "vector", "record", "mapping"], "lists or records"),
        "blob": "binary data",
    }


def test_native_values_are_preserved(table):
    assert table.read_numbers("price")[0] == 1.25
    assert table.read_cells("count")[1] == 2**53 + 1
    assert table.read_dates("day")[1] == pd.Timestamp("2025-01-31")
    assert str(table.read_dates("stamp")[1]) == "1970-01-01 00:00:00+00:00"


@pytest.mark.parametrize(
    ("method", "name", "message"),
    [
        ("read_labels", "vector", "'vector' .* holds lists"),
        ("read_numbers", "single", "'single' .* holds lists"),
        ("read_dates", "clock", "time of day or a duration"),
        ("read_dates", "elapsed", "time of day or a duration"),
    ],
)
def test_conversion_of_unusable_type_raises(table, method, name, message):
    with pytest.raises(ValueError, match=message):
        getattr(table, method)(name)


def test_missing_pyarrow_error_gives_install_command(read_content, monkeypatch):
    def raise_import_error(*args, **kwargs):
        raise ImportError

    monkeypatch.setattr(pd, "read_parquet", raise_import_error)
    with pytest.raises(ValueError, match=r"pip install '\.\[parquet\]' in the symnagp checkout"):
        read_content(b"PAR1")
