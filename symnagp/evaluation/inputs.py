"""Validate the `tables` and `methods` arguments of `compare`, and convert each to a dictionary by name."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from symnagp.data import frames, validation
from symnagp.data.schema import FeatureSchema, make_unique_name
from symnagp.estimators.methods import METHODS, make_estimator
from symnagp.evaluation.baselines import BASELINES
from symnagp.io.reading import read_table
from symnagp.io.roles import ColumnSelection, assign_roles
from symnagp.io.samples import build_sample

DEFAULT_METHODS = (*METHODS, *BASELINES)
# The default search gets the budget of the paper's methods: 100 individuals in each of 200 generations.
_DEFAULT_SEARCH_EVALUATIONS = 20_000


class EncodedTable(NamedTuple):
    """A table as finite numbers, with its categorical columns encoded as indicators."""

    X: np.ndarray
    y: np.ndarray
    feature_names: list[str]
    target_name: str


def load_tables(tables: Any) -> dict[str, EncodedTable]:
    """Read and encode `tables`: one table, an iterable of tables, or a mapping from name to table."""
    if isinstance(tables, str | PathLike) or frames.is_frame(tables) or _is_xy_pair(tables):
        tables = [tables]
    tables_by_name = _map_by_name(tables, _get_table_name)
    if not tables_by_name:
        raise ValueError("tables is empty: there is no table to compare the methods on.")
    return {name: _encode_table(*_extract_xy(table)) for name, table in tables_by_name.items()}


def load_methods(methods: Any) -> dict[str, BaseEstimator]:
    """The estimators for `methods`: one method, an iterable of methods, or a mapping from name to method."""
    if isinstance(methods, str) or hasattr(methods, "fit"):
        methods = [methods]
    methods_by_name = _map_by_name(methods, _get_method_name)
    if not methods_by_name:
        raise ValueError("methods is empty: there is no method to compare.")
    return {name: _resolve_estimator(method) for name, method in methods_by_name.items()}


def _map_by_name(items: Mapping | Iterable, get_name: Callable[[Any], str]) -> dict[str, Any]:
    """`items` as a dictionary. A mapping keeps its keys; other items are named by `get_name`, without duplicates."""
    if isinstance(items, Mapping):
        return {str(name): item for name, item in items.items()}
    items_by_name: dict[str, Any] = {}
    for item in items:
        items_by_name[make_unique_name(get_name(item), items_by_name)] = item
    return items_by_name


def _get_table_name(table: Any) -> str:
    return Path(table).stem if isinstance(table, str | PathLike) else "table"


def _get_method_name(method: Any) -> str:
    return method if isinstance(method, str) else type(method).__name__


def _is_xy_pair(value: Any) -> bool:
    """Whether `value` is a tuple (X, y), as opposed to a tuple of two tables."""
    return isinstance(value, tuple) and len(value) == 2 and not isinstance(value[1], str | PathLike | tuple)


def _extract_xy(table: Any) -> tuple[Any, Any]:
    if isinstance(table, str | PathLike):
        file_table = read_table(Path(table))
        sample = build_sample(file_table, assign_roles(file_table, ColumnSelection()))
        return sample.X, sample.y
    if frames.is_frame(table):
        frame = frames.to_pandas_frame(table)
        return frame.iloc[:, :-1], frame.iloc[:, -1]
    if _is_xy_pair(table):
        return table
    raise ValueError(f"tables: expected a file path, a data frame or a tuple (X, y), got {type(table).__name__}.")


def _encode_table(X: Any, y: Any) -> EncodedTable:
    frame = frames.to_pandas_frame(X).rename(columns=str) if frames.is_frame(X) else pd.DataFrame(X).add_prefix("x")
    schema = FeatureSchema.from_frame(frame)
    matrix = schema.encode_frame(frame)
    validation.check_features(matrix, schema.names)
    target_name = str(getattr(y, "name", None) or "y")
    target = validation.to_row_values(target_name, y, len(matrix))
    return EncodedTable(matrix, target, list(schema.names), target_name)


def _resolve_estimator(method: Any) -> BaseEstimator:
    """The estimator for `method`, which is a built-in method's name or already an estimator."""
    if isinstance(method, str):
        return _make_builtin_estimator(method)
    if isinstance(method, type) or not all(hasattr(method, name) for name in ("fit", "predict", "get_params")):
        raise ValueError(f"methods: expected a name or an instance of a scikit-learn regressor, got {method!r}.")
    return method


def _make_builtin_estimator(name: str) -> BaseEstimator:
    validation.check_choice("method", name, DEFAULT_METHODS)
    if name in BASELINES:
        return BASELINES[name]()
    if name == "aligned":
        return make_estimator(name, max_evals=_DEFAULT_SEARCH_EVALUATIONS)
    return make_estimator(name)
