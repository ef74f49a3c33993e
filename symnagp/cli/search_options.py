"""The options of `symnagp fit` that configure the search, and their translation into an estimator."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Any

import sympy

from symnagp.cli import terminal
from symnagp.cli.renaming import rename_symbols
from symnagp.cli.task import Task
from symnagp.data import validation
from symnagp.estimators.base import FormulaRegressor
from symnagp.estimators.given_formula import GivenFormulaRegressor
from symnagp.estimators.methods import METHODS, make_estimator
from symnagp.expression.nodes import make_symbols
from symnagp.expression.operators import DEFAULT_OPERATORS
from symnagp.expression.parser import parse_formula
from symnagp.io.naming import find_columns, suggest_name
from symnagp.io.samples import Sample
from symnagp.optimize.losses import DEFAULT_LOSS, LOSSES, Loss

# For each option, the parameter that an estimator must have in order to support it.
_REQUIRED_PARAMETERS = {
    "time": "max_time",
    "evals": "max_evals",
    "max_size": "max_size",
    "operators": "operators",
    "operator": "operators",
    "population": "population_size",
    "generations": "generations",
    "loss": "loss",
    "guess": "guesses",
    "increasing": "monotonic_cst",
    "decreasing": "monotonic_cst",
    "tolerance": "tolerance",
    "size": "max_size",
    "scheduler": "n_jobs",
    "resume": "checkpoint",
}
# The options whose value is passed to that parameter unchanged.
_PASS_THROUGH_OPTIONS = ("time", "evals", "max_size", "population", "generations", "loss", "tolerance")
_MIN_MISSPELLING_LENGTH = 4  # a shorter unknown name in a formula is assumed to be a constant


@dataclass(frozen=True)
class SearchOptions:
    """The values of the command-line options of the same names. None means that the option was not given."""

    method: str
    time: float | None
    evals: int | None
    max_size: int | None
    operators: str | None
    operator: list[str] | None
    population: int | None
    generations: int | None
    loss: str | None
    formula: str | None
    guess: list[str] | None
    increasing: list[str] | None
    decreasing: list[str] | None
    tolerance: float | None
    size: int | None
    scheduler: str | None
    resume: Path | None
    seed: int
    jobs: int

    def __post_init__(self) -> None:
        validation.check_choice("--method", self.method, METHODS)
        validation.check_choice("--loss", self.loss or DEFAULT_LOSS.name, LOSSES)
        validation.check_positive("--time", self.time, optional=True)
        validation.check_positive("--tolerance", self.tolerance, optional=True)
        validation.check_integer("--population", self.population, low=2, optional=True)
        validation.check_integer("--generations", self.generations, low=0, optional=True)
        if self.jobs == 0:
            raise ValueError("--jobs must be at least 1, or -1 for all cores, not 0.")
        if self.formula is not None and not self.uses_default_method:
            raise ValueError(f"--method {self.method} cannot be used with --formula, which only fits constants.")

    @property
    def effective_loss(self) -> Loss:
        return LOSSES[self.loss] if self.loss else DEFAULT_LOSS

    def check_target(self, sample: Sample) -> None:
        """Raise a ValueError that names the row if the loss is undefined for a target value of `sample`."""
        invalid = sample.y.iloc[self.effective_loss.find_invalid_rows(sample.y.to_numpy())]
        if len(invalid) and sample.sigma is None:
            raise ValueError(
                f"--loss {self.loss} is undefined for this target: {invalid.name!r} is {invalid.iloc[0]:zg} "
                f"in row {invalid.index[0]}."
            )

    @property
    def uses_default_method(self) -> bool:
        """True for the default search and for `--formula`; False for the paper's methods."""
        return self.method == "aligned"

    @property
    def has_checkpoints(self) -> bool:
        return self.uses_default_method and self.formula is None


def build_estimator(search: SearchOptions, task: Task) -> FormulaRegressor:
    """An unfitted estimator for `search`. Column names in the options are resolved against `task`."""
    if search.formula is None:
        estimator = make_estimator(search.method)
    else:
        estimator = GivenFormulaRegressor(_parse_user_formula(search.formula, task))
    defaults = estimator.get_params()
    _check_options_supported(search, defaults)
    return estimator.set_params(**_build_parameters(search, task, defaults))


def _check_options_supported(search: SearchOptions, parameter_names: Container[str]) -> None:
    """Raise a ValueError if an option was given whose estimator parameter is not in `parameter_names`."""
    mode = f"--method {search.method}" if search.formula is None else "--formula, which only fits constants"
    for option, parameter in _REQUIRED_PARAMETERS.items():
        if getattr(search, option) is None or parameter in parameter_names:
            continue
        message = f"--{option.replace('_', '-')} cannot be used with {mode}."
        if option == "evals" and "generations" in parameter_names:
            message += " Its budget is --population times --generations."
        raise ValueError(message)


def _build_parameters(search: SearchOptions, task: Task, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The estimator parameters that `search` sets. `defaults` has all parameters of the estimator."""
    parameters = {
        _REQUIRED_PARAMETERS[option]: getattr(search, option)
        for option in _PASS_THROUGH_OPTIONS
        if getattr(search, option) is not None
    }
    if search.operators is not None or search.operator:
        parameters["operators"] = _resolve_operators(search, defaults["operators"])
    if search.guess:
        parameters["guesses"] = [_parse_user_formula(text, task) for text in search.guess]
    if search.increasing or search.decreasing:
        parameters["monotonic_cst"] = _resolve_monotonic_constraints(search, task)
    if "random_state" in defaults:
        parameters["random_state"] = search.seed
    if "n_jobs" in defaults:
        parameters["n_jobs"] = search.jobs
    return parameters


def _resolve_operators(search: SearchOptions, estimator_default: Sequence[str] | None) -> list[str]:
    """The operators of `--operators`, or else the default ones, followed by those of `--operator`."""
    base_operators = DEFAULT_OPERATORS if estimator_default is None else estimator_default
    if search.operators is not None:
        base_operators = split_operators(search.operators)
    added_operators = split_operators(",".join(search.operator or ()))
    return list(dict.fromkeys([*base_operators, *added_operators]))


def split_operators(text: str) -> list[str]:
    """Split `text` at commas, semicolons and spaces, keeping a definition such as `f(a, b) = max(a, b)**2` whole."""
    operators = []
    for item in _split_outside_parentheses(text):
        is_definition = "=" in item
        operators += [item.strip()] if is_definition else item.split()
    return operators


def _split_outside_parentheses(text: str) -> list[str]:
    items = [""]
    depth = 0
    for character in text:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        if character in ",;" and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return items


def _parse_user_formula(text: str, task: Task) -> sympy.Expr:
    """Parse the `text` of `--formula` or `--guess` into an expression in the original column names.

    `text` may use original names or display names, and may start with `y =` or with the target's name and `=`.
    """
    target = task.roles.target
    left_hand_side = rf"^\s*({re.escape(target)}|{re.escape(task.display_names[target])}|y)\s*="
    right_hand_side = re.sub(left_hand_side, "", text)
    original_names = {name: name for name in task.display_names} | task.original_names
    expr = rename_symbols(parse_formula(right_hand_side, make_symbols(list(original_names))), original_names)
    for name in sorted(symbol.name for symbol in expr.free_symbols):
        _check_formula_name(name, task)
    return expr


def _check_formula_name(name: str, task: Task) -> None:
    """Raise or warn if `name` would be fitted as a constant although it probably refers to a column."""
    roles = task.roles
    if name == roles.target:
        raise ValueError(f"The formula uses {name!r}, which is the target.")
    if name in roles.excluded:
        reason = roles.excluded[name]
        raise ValueError(f"The formula uses {name!r}, which was left out ({reason}). Add --use {quote(name)}")
    if name in roles.categorical:
        example = task.schema.names[task.schema.get_indices(name)[0]]
        raise ValueError(f"The formula uses {name!r}, which holds labels. Use its indicators, such as {example!r}.")
    if name in task.display_names:
        return
    if name in roles.columns:
        terminal.print_warning(f"{name!r} is fitted as a constant, since that column is not an input.")
    elif len(name) >= _MIN_MISSPELLING_LENGTH:
        suggestion = suggest_name(name, list(task.display_names.values()))
        if suggestion:
            terminal.print_warning(f"{name!r} is fitted as a constant.{suggestion}")


def _resolve_monotonic_constraints(search: SearchOptions, task: Task) -> dict[str, int]:
    """The value of `monotonic_cst`: 1 for each column in `--increasing`, and -1 for each in `--decreasing`."""
    increasing = find_columns(search.increasing or (), task.roles.columns, task.original_names)
    decreasing = find_columns(search.decreasing or (), task.roles.columns, task.original_names)
    for name in increasing + decreasing:
        if name in increasing and name in decreasing:
            raise ValueError(f"{name!r} is in both --increasing and --decreasing.")
        if name not in task.schema.names:
            raise ValueError(f"Only a numeric input can be --increasing or --decreasing, not {name!r}.")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1)
