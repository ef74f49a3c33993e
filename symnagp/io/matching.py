"""Matching the columns of a table to the inputs and target of a saved model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from symnagp.data.units import Unit
from symnagp.io.column_types import ColumnType
from symnagp.io.labels import read_matched_labels
from symnagp.io.naming import find_column, format_names, format_row_numbers, normalize_name, suggest_name
from symnagp.io.samples import format_row_count
from symnagp.io.table import Table
from symnagp.model.model import Model

_RANGE_TOLERANCE = 1e-12  # relative; a file may round the last digit of a training row
_MIN_CASE_INSENSITIVE_LENGTH = 3  # in shorter names case is significant: t and T are usually different quantities


@dataclass(frozen=True, eq=False)
class MatchedFeatures:
    """The feature matrix of a table for a model, and warnings about values that its training data did not cover."""

    X: np.ndarray  # NaN for a missing cell; 0 for the features of a column that the formula does not use
    warnings: list[str]


def match_columns(table: Table, model: Model) -> MatchedFeatures:
    """Encode `table` as the features of `model`. Only the source columns that the formula uses are required."""
    schema = model.schema
    table_names = _match_sources(table, model)
    indices = [index for index, source in enumerate(schema.sources) if source in table_names]
    index_by_source = {schema.sources[index]: index for index in indices}
    columns = {
        source: pd.Series(_read_source(table, table_names[source], model, index))
        for source, index in index_by_source.items()
    }
    X = schema.encode_columns(columns, len(table.frame), indices, model.used_columns)

    warnings = []
    for source, index in index_by_source.items():
        name = table_names[source]
        if schema.get_indicator(index) is None:
            warnings.append(_describe_unit_mismatch(table, name, schema.get_unit(index)))
            warnings.append(_describe_extrapolation(table, name, model, index, X[:, index]))
    return MatchedFeatures(X, [warning for warning in warnings if warning])


def find_numeric_columns(table: Table, model: Model) -> frozenset[str]:
    """The names in `table` of the numeric inputs of `model`, whether or not its formula uses them, and its target."""
    schema = model.schema
    numeric_indices = [index for index in range(len(model.symbols)) if schema.get_indicator(index) is None]
    model_names = {model.target, *(schema.sources[index] for index in numeric_indices)}
    sources = list(dict.fromkeys(schema.sources))
    if _should_match_by_position(table, sources):
        pairs = zip(table.names, [*sources, model.target], strict=False)
        return frozenset(name for name, source in pairs if source in model_names)
    model_names.update(model.symbols[index].name for index in numeric_indices)
    unmatched_keys = set(map(normalize_name, model_names.difference(table.names)))
    return frozenset(name for name in table.names if name in model_names or normalize_name(name) in unmatched_keys)


def match_target(table: Table, model: Model, query: str | None) -> str:
    """The name of the column of `table` with the measured target. `query` is the value of --target.

    The default is the column named `model.target`, or else the only numeric column that is not an input.
    """
    if query is not None:
        return find_column(query, table.names)
    if name := _match_name(model.target, table.names):
        return name
    input_names = {*model.schema.sources, *(symbol.name for symbol in model.symbols)}
    candidates = [
        name for name in table.names if name not in input_names and table.infer_type(name) == ColumnType.NUMERIC
    ]
    if len(candidates) != 1:
        raise ValueError(f"{table.source} has no column {model.target!r}. Specify the measured column with --target.")
    table.notes.append(f"Took {candidates[0]!r} to be the measured {model.target!r}; --target selects another column.")
    return candidates[0]


def _match_sources(table: Table, model: Model) -> dict[str, str]:
    """The name in `table` of each source column that the formula of `model` uses."""
    sources = list(dict.fromkeys(model.schema.sources))
    symbol_names = _get_symbol_names(model)
    if not _should_match_by_position(table, sources):
        return _match_sources_by_name(table, sources, symbol_names)
    assumed_names = [*sources, model.target][: len(table.names)]
    table.notes.append(f"The columns were matched by position to {format_names(assumed_names)}.")
    return {source: name for source, name in zip(sources, table.names, strict=False) if source in symbol_names}


def _get_symbol_names(model: Model) -> dict[str, str]:
    """The name after `Model.rename` of each source that the formula uses. A categorical source is never renamed."""
    schema = model.schema
    symbol_names = {}
    for index in model.used_columns:
        source = schema.sources[index]
        symbol_names[source] = model.symbols[index].name if schema.get_indicator(index) is None else source
    return symbol_names


def _should_match_by_position(table: Table, sources: list[str]) -> bool:
    """Whether `table` has no header and one column for each of `sources`, optionally followed by the target."""
    if table.has_header or set(sources) <= set(table.names):
        return False
    return len(table.names) in (len(sources), len(sources) + 1)


def _match_sources_by_name(table: Table, sources: list[str], symbol_names: dict[str, str]) -> dict[str, str]:
    """Match all keys of `symbol_names` by their training names, or else all by their symbol names.

    The two are never mixed, because the symbol names may be a permutation of the training names.
    """
    unused_sources = set(sources) - set(symbol_names)
    candidates = [name for name in table.names if name not in unused_sources]
    source_matches = _match_names({source: source for source in symbol_names}, candidates)
    symbol_matches = _match_names(symbol_names, table.names)
    for matches in (source_matches, symbol_matches):
        if len(matches) == len(symbol_names):
            return matches
    missing_sources = [source for source in symbol_names if source not in source_matches]
    suggestion = suggest_name(missing_sources[0], [name for name in candidates if name not in symbol_names])
    raise ValueError(
        f"{table.source} has no column {format_names(missing_sources, 'or')}, which the formula needs.{suggestion}"
    )


def _match_names(queries: dict[str, str], names: list[str]) -> dict[str, str]:
    """`queries` with each value replaced by its match in `names`. Entries without a match are omitted."""
    matches = {source: _match_name(query, names) for source, query in queries.items()}
    return {source: name for source, name in matches.items() if name is not None}


def _match_name(query: str, names: list[str]) -> str | None:
    """The one of `names` that equals `query`, or else the only one that equals it after normalization, or None."""
    if query in names:
        return query
    if len(query) < _MIN_CASE_INSENSITIVE_LENGTH:
        return None
    matches = [name for name in names if normalize_name(name) == normalize_name(query)]
    return matches[0] if len(matches) == 1 else None


def _read_source(table: Table, name: str, model: Model, index: int) -> np.ndarray | pd.Series | pd.Categorical:
    """Column `name` of `table`, as the source column of feature `index`."""
    schema = model.schema
    if indicator := schema.get_indicator(index):
        return read_matched_labels(table, name, schema.list_indicators(indicator.source))
    if schema.get_unit(index).origin:
        return table.read_dates(name)
    _reject_ambiguous_percentages(table, name, model, index)
    return table.read_numbers(name)


def _reject_ambiguous_percentages(table: Table, name: str, model: Model, index: int) -> None:
    """Raise a ValueError if column `name` has percentages, and feature `index` may have been trained on fractions."""
    unit = table.infer_unit(name)
    if model.ranges is None or model.schema.get_unit(index).is_percent_format or not (unit and unit.is_percent_format):
        return
    if np.abs(model.ranges[index]).max() <= 1 and (np.abs(table.read_numbers(name)) > 1).any():
        minimum, maximum = model.ranges[index]
        raise ValueError(
            f"Column {name!r} of {table.source} has percentages, and 12% is read as 12. The model was trained on "
            f"{minimum:.6g} to {maximum:.6g}, which may be fractions. Give the column as plain numbers, or fit again."
        )


def _describe_unit_mismatch(table: Table, name: str, training_unit: Unit) -> str | None:
    unit = table.units.get(name)
    if not unit or not training_unit.symbol or unit == training_unit.symbol:
        return None
    return f"{name!r} is in {unit!r}, but the model was trained in {training_unit.symbol!r}. It is not converted."


def _describe_extrapolation(table: Table, name: str, model: Model, index: int, values: np.ndarray) -> str | None:
    """A warning if `values`, feature `index` of the rows of `table`, are not all within the training range."""
    if model.ranges is None:
        return None
    minimum, maximum = model.ranges[index]
    tolerance = _RANGE_TOLERANCE * (maximum - minimum)
    is_outside = (values < minimum - tolerance) | (values > maximum + tolerance)
    if not is_outside.any():
        return None
    unit = model.schema.get_unit(index)
    return (
        f"{name!r} is outside its training range of {minimum:.6g} to {maximum:.6g}{f' {unit}'.rstrip()} "
        f"in {format_row_count(is_outside.sum())} ({format_row_numbers(table.frame.index[is_outside])}), "
        "where the formula may be inaccurate."
    )
