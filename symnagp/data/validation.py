"""Validation of parameters and arrays. Each failure is a ValueError that names the parameter and its value."""

import math
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np
lazy import pandas as pd

from symnagp.data import frames

_NON_REAL_DTYPE_REASONS = {
    "c": "Complex data not supported.",  # the wording that scikit-learn's checks require
    "m": "Divide durations by their unit, such as np.timedelta64(1, 's').",
    "M": "Only an input column of a data frame may hold dates, and only if it did in training.",
}


def check_integer(name: str, value: Any, low: int = 1, high: float = math.inf, optional: bool = False) -> None:
    """Require an integer from `low` to `high`, or None if `optional`."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        allowed = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be an integer {allowed}, not {value!r}.")


def check_number(name: str, value: Any, low: float = 0.0, high: float = math.inf, optional: bool = False) -> None:
    """Require a finite number from `low` to `high`, or None if `optional`."""
    if value is None and optional:
        return
    if not (_is_finite_number(value) and low <= value <= high):
        allowed = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise ValueError(f"{name} must be a number {allowed}, not {value!r}.")


def check_positive(name: str, value: Any, optional: bool = False) -> None:
    """Require a finite number above zero, or None if `optional`."""
    if value is None and optional:
        return
    if not (_is_finite_number(value) and value > 0):
        raise ValueError(f"{name} must be a number above 0, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if isinstance(value, str) and value in choices:
        return
    matches = get_close_matches(str(value), choices, n=1)
    hint = f" Did you mean {matches[0]!r}?" if matches else ""
    raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}.{hint}")


def check_callback(callback: Any) -> None:
    if callback is not None and not callable(callback):
        raise ValueError(f"callback must be a function of one argument, not {callback!r}.")


def resolve_seed(random_state: Any) -> int:
    """The integer seed for `random_state`. None gives a fresh seed, and a generator is drawn from."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.int64))
    check_integer("random_state", random_state, low=0)
    return int(random_state)


def to_float_array(name: str, values: Any) -> np.ndarray:
    """`values` as float64, with NaN for a missing or masked value. They are not copied if they are float64 already."""
    if type(values) is np.ndarray:
        return values if values.dtype == np.float64 else _convert_array(name, values)
    if frames.is_frame(values):
        return _convert_frame(name, frames.to_pandas_frame(values))
    if frames.is_series(values):
        return _convert_series(name, frames.to_pandas_series(values))
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, _convert_array(name, values.filled(0)))
    return _convert_array(name, values)


def check_real_dtype(name: str, dtype: Any) -> None:
    """Reject the dtypes that NumPy casts to float with a loss of meaning."""
    if reason := _NON_REAL_DTYPE_REASONS.get(dtype.kind):
        raise ValueError(f"{name} must hold real numbers, but it has dtype {dtype}. {reason}")


def _convert_array(name: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind not in _NON_REAL_DTYPE_REASONS:
            array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    check_real_dtype(name, array.dtype)
    return array


def _convert_series(name: str, series: pd.Series) -> np.ndarray:
    check_real_dtype(name, series.dtype)
    if series.dtype.kind in "iuf":
        return series.to_numpy(np.float64)
    return _convert_array(name, series.to_numpy(object, na_value=np.nan) if series.hasnans else series)


def _convert_frame(name: str, frame: pd.DataFrame) -> np.ndarray:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes):
        return np.asarray(frame, dtype=np.float64)
    matrix = np.empty(frame.shape, order="F")
    for index, (label, series) in enumerate(frame.items()):
        matrix[:, index] = _convert_series(f"Column {label!r} of {name}", series)
    return matrix


def check_features(X: np.ndarray, names: Sequence[str]) -> None:
    """Require at least one row, and finite values."""
    if not len(X):
        raise ValueError("X has no rows.")
    with np.errstate(all="ignore"):
        if math.isfinite(X.sum()):  # allocates no array of X's size
            return
    invalid_cells = np.argwhere(~np.isfinite(X))
    if len(invalid_cells):  # otherwise only the sum overflowed
        row, column = invalid_cells[0]
        raise _make_nonfinite_error(f"Column {names[column]!r}", X[row, column], row)


def to_row_values(name: str, values: Any, row_count: int) -> np.ndarray:
    """`values` as a vector of `row_count` finite floats. A matrix of one column is accepted too."""
    array = to_float_array(name, values)
    if array.shape[1:] == (1,):
        array = array.ravel()
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each row, but its shape is {array.shape}.")
    if len(array) != row_count:
        raise ValueError(f"X has {row_count:,} rows, but {name} has {len(array):,}.")
    is_finite = np.isfinite(array)
    if not is_finite.all():
        row = int(is_finite.argmin())
        raise _make_nonfinite_error(name, array[row], row)
    return array


def _make_nonfinite_error(name: str, value: float, row: int) -> ValueError:
    found = "a missing value (NaN)" if math.isnan(value) else "infinity"
    return ValueError(f"{name} has {found} in row {row}. Drop that row or fill it in.")


def _is_finite_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
