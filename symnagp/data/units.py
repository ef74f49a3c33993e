"""The unit of a numeric column. A column of dates is numeric too: its unit is days since an origin."""

from datetime import datetime, time
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

_DATE_TYPES = ("date", "datetime", "datetime64")  # as pandas infers them


class Unit(NamedTuple):
    symbol: str = ""  # as the table spelled it
    origin: datetime | None = None  # of a column of dates; in UTC if the dates have a time zone
    is_percent_format: bool = False  # the cells are written as 12%, which is read as 12 and which Excel stores as 0.12

    def __str__(self) -> str:
        if self.origin is None:
            return "%" if self.is_percent_format else self.symbol
        is_plain_date = self.origin.tzinfo is None and self.origin.time() == time()
        return f"days since {self.origin.date() if is_plain_date else self.origin}"


def append_unit(name: str, unit: Unit | None) -> str:
    """`name`, followed by `unit` in parentheses if it is known."""
    return f"{name} ({unit})" if unit and str(unit) else name


def infer_date_unit(name: str, cells: pd.Series) -> Unit | None:
    """Days since the earliest of `cells`, or None if they are not dates."""
    if not _holds_dates(cells):
        return None
    origin = _to_timestamps(name, cells).min()
    if pd.isna(origin):
        raise ValueError(f"Column {name!r} has no date in any row. Drop it.")
    return Unit(origin=origin.to_pydatetime())


def compute_days(name: str, cells: pd.Series, origin: datetime) -> np.ndarray:
    """The days from `origin` to each of `cells`, which are dates or ISO 8601 text. A missing cell gives NaN."""
    if cells.isna().all():
        return np.full(len(cells), np.nan)
    timestamps = _to_timestamps(name, cells)
    if (timestamps.dt.tz is None) != (origin.tzinfo is None):
        raise ValueError(
            f"Column {name!r} is measured in {Unit(origin=origin)}, so its dates must "
            f"{'not have' if origin.tzinfo is None else 'have'} a time zone."
        )
    return ((timestamps - origin) / pd.Timedelta(days=1)).to_numpy(np.float64, na_value=np.nan)


def _holds_dates(cells: pd.Series) -> bool:
    return cells.dtype.kind == "M" or pd.api.types.infer_dtype(cells) in _DATE_TYPES


def _to_timestamps(name: str, cells: pd.Series) -> pd.Series:
    """`cells` to the microsecond, in UTC if they have a time zone."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    example = cells.dropna().iloc[0] if cells.notna().any() else pd.NaT
    if not (_holds_dates(cells) or isinstance(example, str)):
        raise ValueError(f"Column {name!r} must hold dates, but it has {example}.")
    try:
        has_time_zone = pd.Timestamp(example).tzinfo is not None
        return pd.to_datetime(cells, format="ISO8601", utc=has_time_zone).dt.as_unit("us")
    except (TypeError, ValueError) as error:
        reason = str(error).partition(". ")[0]  # the remainder advises on pandas' own parameters
        raise ValueError(f"Column {name!r} must hold dates, or text such as 2025-01-31: {reason}.") from None
