"""Extracting the complete rows of a table as the arguments of an estimator's `fit`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from symnagp.data.label_matching import parse_label
from symnagp.data.schema import FeatureSchema
from symnagp.io.labels import read_matched_labels, read_typed_labels
from symnagp.io.naming import format_names, format_row_numbers
from symnagp.io.roles import Roles
from symnagp.io.table import Table

_MAX_LISTED_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """The inputs, target and optional per-row values of a set of rows."""

    X: pd.DataFrame  # float64, datetime and category columns, indexed by row number in the file
    y: pd.Series
    weights: np.ndarray | None = None
    sigma: np.ndarray | None = None
    groups: np.ndarray | None = None  # an integer code for each row

    def __len__(self) -> int:
        return len(self.y)

    def select_rows(self, mask: np.ndarray) -> Sample:
        """The rows where the boolean `mask` is true."""

        def apply_mask(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[mask]

        return Sample(
            self.X[mask], self.y[mask], apply_mask(self.weights), apply_mask(self.sigma), apply_mask(self.groups)
        )


def build_sample(table: Table, roles: Roles, schema: FeatureSchema | None = None) -> Sample:
    """The columns of `table` that have `roles`, without the rows that have a missing value or a weight of zero.

    With `schema`, labels are matched to its own. Dropped rows and near-duplicate labels are reported in `table.notes`.
    """
    sample = _read_columns(table, roles, schema)
    for name in sorted(roles.categorical):
        table.notes.extend(_describe_similar_labels(name, sample.X[name].cat.categories))
    sample = _drop_incomplete_rows(sample, table, roles)
    _check_sigma_and_weights(sample, table, roles)
    return _drop_zero_weight_rows(sample, table)


def infer_schema(table: Table, sample: Sample) -> FeatureSchema:
    """The schema of `sample`, with the units that `table` gives its numeric columns."""
    schema = FeatureSchema.from_frame(sample.X)
    numeric_names = sample.X.select_dtypes("float64").columns
    units = {name: unit for name in numeric_names if (unit := table.infer_unit(name))}
    return replace(schema, units={**schema.units, **units}, target_unit=table.infer_unit(sample.y.name))


def format_row_count(row_count: int) -> str:
    return "1 row" if row_count == 1 else f"{row_count:,} rows"


def _read_columns(table: Table, roles: Roles, schema: FeatureSchema | None) -> Sample:
    y = pd.Series(table.read_numbers(roles.target), table.frame.index, name=roles.target)
    weights = None if roles.weight is None else table.read_numbers(roles.weight)
    sigma = None if roles.sigma is None else table.read_numbers(roles.sigma)
    groups = None if roles.group is None else read_typed_labels(table, roles.group).codes
    inputs = {name: _read_input(table, name, roles, schema) for name in roles.inputs}
    return Sample(pd.DataFrame(inputs, index=table.frame.index), y, weights, sigma, groups)


def _read_input(table: Table, name: str, roles: Roles, schema: FeatureSchema | None) -> Any:
    if name not in roles.categorical:
        return table.read_dates(name) if name in roles.dates else table.read_numbers(name)
    if schema is None:
        return read_typed_labels(table, name)
    return read_matched_labels(table, name, schema.list_indicators(name))


def _describe_similar_labels(name: str, labels: Iterable[Any]) -> list[str]:
    """A note for each set of `labels` of column `name` that differ only in case, a final period or a number's spelling.

    They are not merged: `steel` and `Steel.` may be a typing error, but `Aa` and `aa` may be distinct.
    """
    labels_by_key = defaultdict(list)
    for label in labels:
        labels_by_key[parse_label(normalize("NFKC", str(label)).casefold().rstrip("."))].append(label)
    return [
        f"In column {name!r}, {format_names(similar_labels)} are treated as different labels."
        for similar_labels in labels_by_key.values()
        if len(similar_labels) > 1
    ]


def _find_missing_cells(sample: Sample, roles: Roles) -> pd.DataFrame:
    """A boolean frame with one column for each column that has a role."""
    is_missing = sample.X.isna()
    for name, values in [(roles.target, sample.y), (roles.weight, sample.weights), (roles.sigma, sample.sigma)]:
        if values is not None:
            is_missing[name] = np.isnan(values)
    if sample.groups is not None:
        is_missing[roles.group] = sample.groups < 0
    return is_missing


def _drop_incomplete_rows(sample: Sample, table: Table, roles: Roles) -> Sample:
    is_missing = _find_missing_cells(sample, roles)
    is_incomplete = is_missing.to_numpy().any(axis=1)
    if not is_incomplete.any():
        return sample
    column_list = format_names(list(is_missing.columns[is_missing.any()]), "or", _MAX_LISTED_COLUMNS)
    if is_incomplete.all():
        raise ValueError(
            f"Every row of {table.source} has a missing value in {column_list}. Exclude columns with --ignore."
        )
    table.notes.append(
        f"Left out {format_row_count(is_incomplete.sum())} of {len(sample):,} for a missing value in {column_list}: "
        f"{format_row_numbers(sample.y.index[is_incomplete])}."
    )
    return sample.select_rows(~is_incomplete)


def _check_sigma_and_weights(sample: Sample, table: Table, roles: Roles) -> None:
    """The estimator repeats these checks, but cannot report the row number in the file."""

    def reject_invalid(name: str | None, values: np.ndarray, is_invalid: np.ndarray, requirement: str) -> None:
        if is_invalid.any():
            index = is_invalid.argmax()
            location = table.describe_cell(sample.y.index[index], name)
            raise ValueError(f"{location}: {requirement}, got {values[index]:g}.")

    if sample.sigma is not None:
        reject_invalid(roles.sigma, sample.sigma, sample.sigma <= 0, "a --sigma value must be above 0")
    if sample.weights is not None:
        reject_invalid(roles.weight, sample.weights, sample.weights < 0, "a --weight value cannot be negative")
        if not sample.weights.any():
            raise ValueError(f"Every value in the --weight column {roles.weight!r} is 0, so there is no row to fit.")


def _drop_zero_weight_rows(sample: Sample, table: Table) -> Sample:
    if sample.weights is None or sample.weights.all():
        return sample
    table.notes.append(f"Left out {format_row_count(np.sum(sample.weights == 0))} of weight zero.")
    return sample.select_rows(sample.weights > 0)
