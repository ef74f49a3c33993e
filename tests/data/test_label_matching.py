from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from symnagp.data.label_matching import LabelIndex


def find_index(labels, cell):
    return LabelIndex("code", [(str(label), isinstance(label, str)) for label in labels]).find_index(cell)


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *[(1, cell) for cell in (1.0, np.int8(1), "1", "1.0", " 01 ", "1e0", True, Decimal("1.00"))],
        *[(True, cell) for cell in (np.True_, "TRUE", "true", 1, 1.0, "1")],
        *[
            (pd.Timestamp("2025-01-31"), cell)
            for cell in (date(2025, 1, 31), "2025-01-31", np.datetime64("2025-01-31"))
        ],
        (datetime(2025, 1, 31, tzinfo=UTC), datetime(2025, 1, 31, 1, tzinfo=timezone(timedelta(hours=1)))),
        (0.1, float(np.float32(0.1))),
        (0.1 + 0.2, "0.3"),
        (12, "12%"),
        (2**53 + 1, "9007199254740993"),
        ("c", "c "),
        ("silt loam", "\tsilt\u00a0 loam"),
        ("é", "e\u0301"),
        ("01", 1),
        ("TRUE", True),
        ("2025-01-31", pd.Timestamp("2025-01-31")),
    ],
    ids=repr,
)
def test_cell_matches_label(label, cell):
    assert find_index(["other", label], cell) == 1


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("1.1", "1.10"),
        ("01", "1"),
        ("Aa", "aa"),
        (2**53 + 1, 2**53),
        (1, 1.0001),
        (2000, "2D3"),
        (1000, "1_000"),
        (date(2024, 1, 1), "2024-W01"),
        (datetime(2024, 1, 1, 2), "20240101-02"),
    ],
    ids=repr,
)
def test_cell_does_not_match_label(label, cell):
    assert find_index([label], cell) is None


@pytest.mark.parametrize("labels", [["1.1", "1.10"], [0.3, 0.1 + 0.2], ["c", "c "]], ids=repr)
def test_similar_labels_each_match_themselves(labels):
    assert [find_index(labels, label) for label in labels] == [0, 1]


def test_number_matching_two_text_labels_is_rejected():
    with pytest.raises(ValueError, match="Column 'code' has 1.1, which could be the label '1.1' or '1.10'"):
        find_index(["1.1", "1.10"], 1.1)
