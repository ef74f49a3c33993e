"""Match the arrays, series and data frames that users pass to a model with the model's features."""

import warnings
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np
lazy import pandas as pd

from symnagp.data import frames
from symnagp.data.dataset import build_dataset, find_weighted_rows
from symnagp.data.schema import FeatureSchema
from symnagp.data.validation import to_float_array
from symnagp.model.state import ModelState
from symnagp.optimize.objective import Objective


def to_feature_matrix(model: ModelState, X: Any, include_unused: bool = False) -> np.ndarray:
    """`X` with shape (rows, features). A frame is matched by name, and needs only the columns that the formula reads.

    The other features are 0, unless `include_unused` is true and the frame has them.
    """
    frame = None if type(X) is np.ndarray else _to_named_frame(model, X, include_unused)
    if frame is not None:
        return _encode_named_columns(model, frame, include_unused)
    matrix, feature_count = to_float_array("X", X), len(model.symbols)
    if matrix.ndim < 2 and (feature_count == 1 or matrix.size == feature_count):
        return matrix.reshape(-1, feature_count)
    if matrix.ndim != 2 or matrix.shape[1] != feature_count:
        raise ValueError(f"X has the shape {matrix.shape}, but the model takes rows of {feature_count} columns.")
    return matrix


def build_objective(model: ModelState, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Objective:
    """The model's loss on these rows."""
    dataset = build_dataset(
        to_feature_matrix(model, X, include_unused=True),
        y,
        model.schema,
        target_name=model.target,
        sample_weight=sample_weight,
        sigma=sigma,
        symbols=model.symbols,
    )
    return Objective(dataset, model.loss)


def build_refit_objective(model: ModelState, X: Any, y: Any, sample_weight: Any, sigma: Any) -> Objective:
    """The model's loss on new training rows, from which its labels take their frequencies."""
    frame = _to_named_frame(model, X, include_unused=True) if model.schema.indicators else None
    if frame is not None:
        columns = {source: _get_column(frame, source) for source in model.schema.categories if source in frame}
        schema = model.schema.fit_frequencies(columns, find_weighted_rows(sample_weight, len(frame)))
        model, X = replace(model, schema=schema), frame
    return build_objective(model, X, y, sample_weight, sigma)


def _to_named_frame(model: ModelState, X: Any, include_unused: bool) -> pd.DataFrame | None:
    """`X` as a pandas frame with string labels, or None if it is read by position."""
    if frames.is_series(X):
        X = _convert_series_to_frame(model, frames.to_pandas_series(X))
    if not frames.is_frame(X) or _is_positional(model, frames.list_column_labels(X)):
        return None
    frame = frames.to_pandas_frame(X, _list_input_names(model, include_unused))
    has_string_labels = frame.columns.inferred_type == "string"
    return frame if has_string_labels else frame.set_axis(list(map(str, frame.columns)), axis="columns")


def _list_input_names(model: ModelState, include_unused: bool = True) -> set[str]:
    """Every name under which a frame may hold a feature or its source."""
    schema = model.schema
    indices = range(len(schema.names)) if include_unused else model.used_columns
    return {
        name for index in indices for name in (schema.names[index], schema.sources[index], model.symbols[index].name)
    }


def _convert_series_to_frame(model: ModelState, series: pd.Series) -> pd.DataFrame:
    """One row if the index of `series` names the model's columns, and one column if its name does."""
    input_names = _list_input_names(model)
    has_string_index = series.index.inferred_type == "string"
    if not (has_string_index and series.index.isin(input_names).any()):
        if series.name in input_names:
            return series.to_frame()
        if len(set(model.schema.sources)) == 1:
            return series.to_frame(model.schema.sources[0])
        if isinstance(series.name, str) and not has_string_index:
            return series.to_frame()  # a column that the model does not have
    return series.to_frame().T


def _is_positional(model: ModelState, labels: list) -> bool:
    """Whether the frame or the model has only default names, so that only the columns' order can match them."""
    if not any(isinstance(label, str) for label in labels):
        return model.schema.is_numeric and set(map(str, labels)).isdisjoint(model.columns)
    has_default_names = all(name == f"x{index}" for index, name in enumerate(model.columns))
    return has_default_names and _list_input_names(model).isdisjoint(labels)


def _encode_named_columns(model: ModelState, frame: pd.DataFrame, include_unused: bool) -> np.ndarray:
    schema = _choose_schema(model, frame.columns)
    columns, indices = {}, []
    for index in range(len(schema.names)) if include_unused else model.used_columns:
        name = schema.names[index] if schema.names[index] in frame else schema.sources[index]
        if name in frame:
            columns[name] = _get_column(frame, name)
            indices.append(index)
        elif index in model.used_columns:
            raise ValueError(f"X has no column {name!r}, which the formula needs.")
    matrix = schema.encode_columns(columns, len(frame), indices, model.used_columns)
    _warn_about_fractions(model, matrix)
    return matrix


def _warn_about_fractions(model: ModelState, matrix: np.ndarray) -> None:
    """Warn if a feature that was trained on percentages seems to hold fractions, as pandas reads a workbook's."""
    for index in model.used_columns:
        if model.ranges is None or not model.schema.get_unit(index).is_percent_format:
            continue
        magnitudes = np.abs(matrix[:, index])
        if np.abs(model.ranges[index]).max() > 1 and (magnitudes > 0).any() and not (magnitudes > 1).any():
            message = f"Column {model.columns[index]!r} has no value above 1, but the model reads 12% as 12, not 0.12."
            warnings.warn(message, stacklevel=5)  # the caller of `predict`


def _choose_schema(model: ModelState, labels: Container[str]) -> FeatureSchema:
    """The training schema or, after `rename`, the same with the new names: whichever matches more of `labels`."""

    def count_matches(names: tuple[str, ...]) -> int:
        return sum(names[index] in labels for index in model.used_columns)

    new_names = tuple(symbol.name for symbol in model.symbols)
    if count_matches(new_names) > count_matches(model.columns):
        return model.schema.rename_features(new_names)
    return model.schema


def _get_column(frame: pd.DataFrame, name: str) -> pd.Series:
    column = frame[name]
    if column.ndim > 1:
        raise ValueError(f"X has more than one column named {name!r}.")
    return column
