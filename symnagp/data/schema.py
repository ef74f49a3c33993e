"""The features of a formula, and how the columns of a table are encoded as those features."""

import warnings
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from symnagp.data.labels import Indicator, MatchedLabels, UnseenLabelWarning, infer_indicators
from symnagp.data.limits import check_shape
from symnagp.data.units import Unit, compute_days, infer_date_unit
from symnagp.data.validation import check_real_dtype, to_float_array

_PACKAGE_DIRECTORY = str(Path(__file__).parents[1])


@dataclass(frozen=True)
class FeatureSchema:
    """One name for each column of the feature matrix. A feature is a numeric column of the table or an indicator."""

    names: tuple[str, ...]
    indicators: Mapping[str, Indicator] = field(default_factory=dict)  # by feature name
    units: Mapping[str, Unit] = field(default_factory=dict)  # by feature name
    target_unit: Unit | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, row_mask: np.ndarray | bool = True) -> FeatureSchema:
        """One feature for each column of numbers or dates, and one for each label of the others, in column order.

        The label frequencies are those of the rows in `row_mask`.
        """
        names: list[str] = []
        indicators: dict[str, Indicator] = {}
        units: dict[str, Unit] = {}
        used_names = set(frame.columns)
        for source, dtype in zip(frame.columns, frame.dtypes, strict=True):
            encoding = None if dtype.kind in "biuf" else _infer_encoding(source, frame[source])
            if isinstance(encoding, list):
                named_indicators = _name_indicators(encoding, used_names)
                names += named_indicators
                indicators |= named_indicators
                continue
            names.append(source)
            if encoding is not None:
                units[source] = encoding
        check_shape(len(frame), len(names))
        return cls(tuple(names), indicators, units).fit_frequencies(frame, row_mask)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """For each feature, the name of the table column that it is computed from."""
        return tuple(self.indicators[name].source if name in self.indicators else name for name in self.names)

    @cached_property
    def categories(self) -> dict[str, dict[str, Indicator]]:
        """For each categorical column, its indicators by feature name, in feature order."""
        categories: dict[str, dict[str, Indicator]] = {}
        for name in self.names:
            if indicator := self.indicators.get(name):
                categories.setdefault(indicator.source, {})[name] = indicator
        return categories

    @property
    def is_numeric(self) -> bool:
        """Whether each feature is a column of numbers, so that the table is its own feature matrix."""
        return not self.indicators and not any(unit.origin for unit in self.units.values())

    def get_indicator(self, index: int) -> Indicator | None:
        """The indicator at feature `index`, or None for a numeric feature."""
        return self.indicators.get(self.names[index])

    def get_unit(self, index: int) -> Unit:
        """The unit of feature `index`, whose text is empty if none is known."""
        return self.units.get(self.names[index], Unit())

    def list_indicators(self, source: str) -> list[Indicator]:
        """The indicators of the table column `source`; empty unless it is categorical."""
        return list(self.categories.get(source, {}).values())

    def get_indices(self, source: str) -> list[int]:
        """The indices of the features that are computed from the table column `source`."""
        return [index for index, name in enumerate(self.sources) if name == source]

    def rename_features(self, names: Sequence[str]) -> FeatureSchema:
        """The schema with one new name for each feature. Indicators keep their source columns."""
        new_names = dict(zip(self.names, names, strict=True))
        indicators = {new_names[name]: indicator for name, indicator in self.indicators.items()}
        units = {new_names[name]: unit for name, unit in self.units.items()}
        return replace(self, names=tuple(names), indicators=indicators, units=units)

    def add_new_labels(self, frame: pd.DataFrame) -> FeatureSchema:
        """The schema with an indicator for each further label of `frame`. They come last, so no index changes."""
        used_names = {*self.names, *frame.columns}
        new_indicators: dict[str, Indicator] = {}
        for source in self.categories:
            labels = MatchedLabels(frame[source], self.list_indicators(source))
            new_indicators |= _name_indicators(labels.list_new_indicators(), used_names)
        names = (*self.names, *new_indicators)
        check_shape(len(frame), len(names))
        return replace(self, names=names, indicators={**self.indicators, **new_indicators})

    def fit_frequencies(self, columns: Mapping[str, pd.Series], row_mask: np.ndarray | bool = True) -> FeatureSchema:
        """The schema with the label frequencies of the rows in `row_mask`, for each categorical one of `columns`."""
        indicators = dict(self.indicators)
        for source, source_indicators in self.categories.items():
            if source not in columns:
                continue
            counts = MatchedLabels(columns[source], self.list_indicators(source)).count_labels(row_mask)
            if total := int(counts.sum()):
                for (name, indicator), count in zip(source_indicators.items(), counts.tolist(), strict=True):
                    indicators[name] = indicator._replace(frequency=count / total)
        return replace(self, indicators=indicators)

    def encode_frame(self, frame: pd.DataFrame, used_indices: Container[int] = ()) -> np.ndarray:
        """`encode_columns` for a frame that has exactly the training columns. A float64 frame is not copied."""
        if self.is_numeric:
            return to_float_array("X", frame)
        return self.encode_columns(frame, len(frame), range(len(self.names)), used_indices)

    def encode_columns(
        self, columns: Mapping[str, pd.Series], row_count: int, indices: Iterable[int], used_indices: Container[int]
    ) -> np.ndarray:
        """A float64 matrix of rows by features, in which the features at `indices` are filled and the others are 0.

        A feature is read from the entry of `columns` with its own name; an indicator that has no such entry is
        computed from its source column. A missing cell gives NaN, in indicators too. An unseen label gives a warning
        if it affects one of `used_indices`, the features that the formula reads.
        """
        matrix = np.zeros((row_count, len(self.names)), order="F")
        indices_by_source: dict[str, dict[str, int]] = {}
        for index in indices:
            name = self.names[index]
            if name in self.indicators and name not in columns:
                indices_by_source.setdefault(self.sources[index], {})[name] = index
            elif origin := self.get_unit(index).origin:
                matrix[:, index] = compute_days(name, columns[name], origin)
            else:
                matrix[:, index] = to_float_array(f"Column {name!r}", columns[name])

        for source, indices_by_name in indices_by_source.items():
            labels = MatchedLabels(columns[source], self.list_indicators(source))
            for label_index, name in enumerate(self.categories[source]):
                if name in indices_by_name:
                    matrix[:, indices_by_name[name]] = labels.encode_indicator(label_index)
            is_used = any(index in used_indices for index in indices_by_name.values())
            if is_used and (message := labels.describe_unseen_labels()):
                warnings.warn(message, UnseenLabelWarning, skip_file_prefixes=(_PACKAGE_DIRECTORY,))
        return matrix


class FrameWithSchema(NamedTuple):
    """An X for `fit` whose schema is not inferred, such as some of the rows of a file that has units."""

    frame: pd.DataFrame
    schema: FeatureSchema


def make_unique_name(name: str, used_names: Container[str]) -> str:
    """`name`, with the lowest numeric suffix that keeps it out of `used_names`."""
    candidate, suffix = name, 1
    while candidate in used_names:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


def _name_indicators(indicators: Iterable[Indicator], used_names: set[str]) -> dict[str, Indicator]:
    """`indicators` by unique feature name. The names are added to `used_names`."""
    named_indicators = {}
    for indicator in indicators:
        name = make_unique_name(f"{indicator.source}_{indicator.label}", used_names)
        used_names.add(name)
        named_indicators[name] = indicator
    return named_indicators


def _infer_encoding(source: str, cells: pd.Series) -> Unit | list[Indicator] | None:
    """The unit of a column of dates, the indicators of a column of labels, or None for a column of numbers."""
    if unit := infer_date_unit(source, cells):
        return unit
    check_real_dtype(f"Column {source!r}", cells.infer_objects().dtype)
    return infer_indicators(source, cells)
