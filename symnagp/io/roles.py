"""Assigning a role to each column of a table: target, input, weight, error bars, group, or excluded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from shlex import quote

import numpy as np

from symnagp.io.column_types import NON_SCALAR_TYPES, ColumnType
from symnagp.io.naming import find_column, find_columns, format_names
from symnagp.io.role_hints import find_measured_column, is_error_bar_name, is_remarks_name, is_row_number_column
from symnagp.io.table import Table, format_limits

_MAX_MISSING_FRACTION = 0.5
_MAX_LISTED_EXCLUSIONS = 5
_ROW_NUMBERS_REASON = "row numbers"
_DATES_REASON = "dates; --use includes them"
_INPUT_TYPES = (ColumnType.NUMERIC, ColumnType.CATEGORICAL, ColumnType.DATETIME)


@dataclass(frozen=True)
class ColumnSelection:
    """The values of the flags that select columns, as queries for `find_column` and `find_columns`."""

    target: str | None = None
    use: Sequence[str] = ()
    ignore: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weight: str | None = None
    sigma: str | None = None
    group: str | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)  # alias -> column name


@dataclass
class Roles:
    """The names of the columns that have each role."""

    columns: list[str]  # all columns of the table
    target: str
    weight: str | None = None
    sigma: str | None = None
    group: str | None = None
    inputs: list[str] = field(default_factory=list)
    categorical: set[str] = field(default_factory=set)  # the categorical inputs, which are encoded as indicators
    dates: set[str] = field(default_factory=set)  # the inputs that are dates
    excluded: dict[str, str] = field(default_factory=dict)  # automatically excluded column -> reason


def assign_roles(table: Table, selection: ColumnSelection) -> Roles:
    """The roles that `selection` specifies for the columns of `table`, with defaults for those that it omits."""
    names, aliases = table.names, selection.aliases

    def find_optional_column(query: str | None) -> str | None:
        return None if query is None else find_column(query, names, aliases)

    weight = find_optional_column(selection.weight)
    sigma = find_optional_column(selection.sigma)
    group = find_optional_column(selection.group)
    requested_inputs = find_columns(selection.use, names, aliases)
    ignored = find_columns(selection.ignore, names, aliases)
    categorical = find_columns(selection.categorical, names, aliases)
    target = find_optional_column(selection.target)

    reserved = {weight, sigma, group, *ignored}
    unreserved = [name for name in names if name not in reserved]
    if target is None:
        target = _select_default_target(table, unreserved, declared_inputs=requested_inputs + categorical)
    else:
        _check_target(table, target, other_roles={*reserved, *requested_inputs, *categorical})

    roles = Roles(names, target, weight, sigma, group)
    if requested_inputs:
        _add_requested_inputs(roles, table, [name for name in requested_inputs if name not in ignored], {*categorical})
    else:
        _add_default_inputs(roles, table, [name for name in unreserved if name != target], {*categorical})
    _check_has_inputs(roles, table)
    return roles


def _check_target(table: Table, target: str, other_roles: set[str | None]) -> None:
    if target in other_roles:
        raise ValueError(f"Column {target!r} is the --target, so it cannot have another role.")
    column_type = table.infer_type(target)
    if column_type != ColumnType.NUMERIC:
        raise ValueError(f"The --target column must hold numbers, but {target!r} holds {column_type}.")


def _select_default_target(table: Table, candidates: list[str], declared_inputs: list[str]) -> str:
    """The last of `candidates`. Raises a ValueError if it is an input, is not numeric, or appears to be error bars."""
    candidates = list(candidates)
    while candidates and _is_annotation_column(table, candidates[-1]):
        candidates.pop()
    if not candidates:
        raise ValueError("No column is available as the target: each one is ignored or has another role.")
    *preceding_names, target = candidates
    if target in declared_inputs:
        raise ValueError(
            f"The last column, {target!r}, is in --use or --categorical. Specify the target with --target."
        )
    column_type = table.infer_type(target)
    if column_type != ColumnType.NUMERIC:
        numeric_names = [name for name in candidates if table.infer_type(name) == ColumnType.NUMERIC]
        hint = f"The numeric columns are {format_names(numeric_names)}." if numeric_names else "No column is numeric."
        raise ValueError(
            f"The last column, {target!r}, holds {column_type}, so it cannot be the target. "
            f"Specify the target with --target, by name or number. {hint}"
        )
    if measured_name := find_measured_column(table, target, preceding_names):
        raise ValueError(
            f"The last column, {target!r}, appears to be the error bars of {measured_name!r}. If so, add "
            f"--target {quote(measured_name)} --sigma {quote(target)}. To fit it, add --target {quote(target)}."
        )
    _reject_mostly_censored(table, target, f"add --target {quote(target)} to fit only the other rows")
    return target


def _is_annotation_column(table: Table, name: str) -> bool:
    """Whether column `name` is beside the data, like remarks or a calculation next to a spreadsheet table."""
    column_type = table.infer_type(name)
    if column_type in NON_SCALAR_TYPES or _is_remarks_column(name, column_type):
        return True
    is_text = column_type in (ColumnType.CATEGORICAL, ColumnType.FREE_TEXT)
    return (is_text or name in table.unnamed_columns) and table.frame[name].isna().mean() >= _MAX_MISSING_FRACTION


def _is_remarks_column(name: str, column_type: ColumnType) -> bool:
    return is_remarks_name(name) and column_type != ColumnType.NUMERIC


def _reject_mostly_censored(table: Table, name: str, remedy: str) -> None:
    """Raise a ValueError if most cells of the numeric column `name` are beyond a detection limit."""
    if np.isnan(table.read_numbers(name)).mean() <= _MAX_MISSING_FRACTION:
        return
    censored_cells = table.find_censored_cells(name)
    row_count = len(table.frame)
    if len(censored_cells) > _MAX_MISSING_FRACTION * row_count:
        raise ValueError(
            f"Column {name!r} is beyond a detection limit ({format_limits(censored_cells)}) in "
            f"{len(censored_cells):,} of {row_count:,} rows. Replace those cells with numbers, or {remedy}."
        )


def _add_input(roles: Roles, name: str, column_type: ColumnType) -> None:
    roles.inputs.append(name)
    if column_type == ColumnType.CATEGORICAL:
        roles.categorical.add(name)
    elif column_type == ColumnType.DATETIME:
        roles.dates.add(name)


def _add_requested_inputs(roles: Roles, table: Table, names: list[str], categorical: set[str]) -> None:
    """Add all `names` to `roles` as inputs. Each must hold numbers, labels or dates."""
    for name in names:
        column_type = ColumnType.CATEGORICAL if name in categorical else table.infer_type(name)
        if column_type not in _INPUT_TYPES:
            alternative = "" if column_type in NON_SCALAR_TYPES else ", or add it to --categorical"
            raise ValueError(f"Column {name!r} holds {column_type}. Remove it from --use{alternative}.")
        _add_input(roles, name, column_type)


def _add_default_inputs(roles: Roles, table: Table, names: list[str], categorical: set[str]) -> None:
    """Add each of `names` to `roles`, either as an input or as excluded with a reason."""
    for name in names:
        if name in categorical:
            _add_input(roles, name, ColumnType.CATEGORICAL)
            continue
        column_type = table.infer_type(name)
        if reason := _get_exclusion_reason(table, name, column_type, roles.target):
            roles.excluded[name] = reason
        else:
            _add_input(roles, name, column_type)
            table.notes.extend(_suggest_sigma(table, name, column_type, roles.target))
    if not roles.inputs:
        _restore_sequence_column(roles, table)


def _suggest_sigma(table: Table, name: str, column_type: ColumnType, target: str) -> list[str]:
    """A note if the input `name` may be the error bars of `target`, as dP may be of P."""
    if column_type != ColumnType.NUMERIC or not find_measured_column(table, name, [target]):
        return []
    return [f"{name!r} is an input. If it holds the error bars of {target!r}, add --sigma {quote(name)}"]


def _restore_sequence_column(roles: Roles, table: Table) -> None:
    """Make the first column of dates, or else the first named column of row numbers, the only input."""
    dates = [name for name, reason in roles.excluded.items() if reason == _DATES_REASON]
    row_numbers = [name for name, reason in roles.excluded.items() if reason == _ROW_NUMBERS_REASON]
    if names := dates or [name for name in row_numbers if name not in table.unnamed_columns]:
        _add_input(roles, names[0], table.infer_type(names[0]))
        del roles.excluded[names[0]]


def _check_has_inputs(roles: Roles, table: Table) -> None:
    if not roles.inputs:
        exclusions = list(roles.excluded.items())[:_MAX_LISTED_EXCLUSIONS]
        details = "".join(f" Left out: {name!r} ({reason})." for name, reason in exclusions)
        raise ValueError(f"{table.source} has no column to use as an input besides the target.{details}")


def _get_exclusion_reason(table: Table, name: str, column_type: ColumnType, target: str) -> str | None:
    """The reason that column `name` is not an input by default, or None if it is one."""
    if column_type == ColumnType.DATETIME:
        return _DATES_REASON
    if _is_remarks_column(name, column_type):
        return "remarks"
    if column_type == ColumnType.CATEGORICAL:
        labels = table.read_labels(name)
        is_missing = labels.isna()
        if len(labels.categories) == 1 and not is_missing.any():
            return "the same text in every row"
    elif column_type == ColumnType.NUMERIC:
        is_missing = np.isnan(table.read_numbers(name))
        _reject_mostly_censored(
            table, name, f"add --ignore {quote(name)}, or name it in --use to fit only the other rows"
        )
        if is_row_number_column(table, name):
            return _ROW_NUMBERS_REASON
        if is_error_bar_name(name, target):
            return f"error bars? --sigma {quote(name)} uses them"
    else:
        return column_type.value
    return "mostly missing" if is_missing.mean() > _MAX_MISSING_FRACTION else None
