"""Data frames and series of any library, converted to pandas through narwhals."""

from collections.abc import Container
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd


def is_frame(values: Any) -> bool:
    return hasattr(type(values), "columns")


def is_series(values: Any) -> bool:
    return not isinstance(values, np.ndarray | list | tuple) and nw.dependencies.is_into_series(values)


def list_column_labels(frame: Any) -> list:
    return list(frame.columns) if _is_pandas(frame) else _wrap_frame(frame).columns


def to_pandas_frame(frame: Any, names: Container[str] | None = None) -> pd.DataFrame:
    """`frame` in pandas. If it must be converted, only the columns in `names` are kept; by default all are."""
    if _is_pandas(frame):
        return frame
    wrapped_frame = _wrap_frame(frame)
    columns = {
        name: _convert_series(wrapped_frame[name]) for name in wrapped_frame.columns if names is None or name in names
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(wrapped_frame)), copy=False)


def to_pandas_series(series: Any) -> pd.Series:
    if _is_pandas(series):
        return series
    wrapped_series = nw.from_native(series, series_only=True)
    return _convert_series(wrapped_series).rename(wrapped_series.name or None)


def _is_pandas(values: Any) -> bool:
    return nw.dependencies.is_pandas_dataframe(values) or nw.dependencies.is_pandas_series(values)


def _wrap_frame(frame: Any) -> nw.DataFrame:
    try:
        return nw.from_native(frame, eager_only=True)
    except TypeError:
        raise ValueError(
            f"Expected an array, a pandas or polars DataFrame, or a pyarrow Table, not a {type(frame).__name__}."
        ) from None


def _convert_series(series: nw.Series) -> pd.Series:
    """Unlike narwhals' `to_pandas`, this does not need pyarrow, and keeps an integer exact beside a missing cell."""
    dtype = series.dtype
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return pd.Series(series.to_numpy()).dt.tz_localize("UTC")
    has_numpy_dtype = dtype.is_float() or dtype in (nw.Date, nw.Datetime, nw.Duration)
    if has_numpy_dtype or ((dtype.is_integer() or dtype.is_boolean()) and not series.null_count()):
        return pd.Series(series.to_numpy(), copy=False)
    cells = pd.Series(series.to_list(), dtype=object)
    if isinstance(dtype, nw.Enum):
        return cells.astype(pd.CategoricalDtype(dtype.categories))
    return cells.astype("category") if dtype == nw.Categorical else cells
