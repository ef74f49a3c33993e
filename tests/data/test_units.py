from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

from symnagp.data.units import Unit, append_unit, compute_days, infer_date_unit

ORIGIN = datetime(2025, 1, 1)


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        ([date(2025, 3, 1), None, date(2025, 1, 31)], "days since 2025-01-31"),
        (pd.to_datetime(["2025-01-31 14:30"]), "days since 2025-01-31 14:30:00"),
        (pd.to_datetime(["2025-01-31"]).tz_localize("Europe/Paris"), "days since 2025-01-30 23:00:00+00:00"),
    ],
)
def test_origin_is_earliest_date(cells, text):
    assert str(infer_date_unit("day", pd.Series(cells))) == text


@pytest.mark.parametrize("cells", [["2025-01-31"], [20250131], pd.Categorical([date(2025, 1, 31)])])
def test_text_numbers_and_categories_have_no_date_unit(cells):
    assert infer_date_unit("day", pd.Series(cells)) is None


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-12-31", None, "2025-01-03T12:00"],
        [date(2024, 12, 31), None, datetime(2025, 1, 3, 12)],
        np.array(["2024-12-31", "NaT", "2025-01-03T12"], dtype="datetime64[ns]"),
        pd.Categorical([datetime(2024, 12, 31), None, datetime(2025, 1, 3, 12)]),
    ],
    ids=["text", "objects", "nanoseconds", "categories"],
)
def test_compute_days_counts_from_origin(cells):
    np.testing.assert_array_equal(compute_days("day", pd.Series(cells), ORIGIN), [-1, np.nan, 2.5])


def test_compute_days_accounts_for_each_offset():
    cells = pd.Series(["2025-01-02T06:00+06:00", "2025-01-02T00:00-12:00"])
    assert compute_days("day", cells, ORIGIN.replace(tzinfo=UTC)).tolist() == [1, 1.5]


@pytest.mark.parametrize(
    ("cell", "message"),
    [(45658, "must hold dates, but it has 45658"), ("01/02/2025", "01/02/2025"), ("2025-01-02T00:00Z", "time zone")],
)
def test_compute_days_rejects_ambiguous_cell(cell, message):
    with pytest.raises(ValueError, match=f"Column 'day' .*{message}"):
        compute_days("day", pd.Series([cell]), ORIGIN)


def test_append_unit_omits_unknown_unit():
    assert [append_unit("v", unit) for unit in (None, Unit(), Unit("m/s"))] == ["v", "v", "v (m/s)"]
