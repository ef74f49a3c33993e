"""Validate and convert the parameters of SymbolicRegressor that are more than a number."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import sympy

from symnagp.data.validation import check_choice
from symnagp.expression.conversion import to_tape
from symnagp.expression.nodes import make_symbols
from symnagp.expression.operators import Operator, find_operator
from symnagp.expression.parser import parse_formula
from symnagp.model.model import Model
from symnagp.parallel.joblib_config import get_configured_n_jobs
from symnagp.tape.bounds import NO_MONOTONICITY

MAX_OPERATOR_NODES = 40

_OPERATOR_DEFINITION = re.compile(r"\s*\w+\s*\((?P<operands>[^()]*)\)\s*=(?P<body>.*)", re.DOTALL)


def parse_operators(operators: Any) -> list[Operator | sympy.Lambda]:
    if not isinstance(operators, list | tuple | np.ndarray) or not len(operators):
        raise ValueError(f"operators must be a list such as ['+', '*', 'exp'], not {operators!r}.")
    return [_parse_operator(operator) for operator in operators]


def _parse_operator(operator: Any) -> Operator | sympy.Lambda:
    if isinstance(operator, sympy.Lambda):
        operands, body = operator.variables, operator.expr
    elif isinstance(operator, sympy.Expr):
        operands, body = tuple(sorted(operator.free_symbols, key=str)), operator
    elif isinstance(operator, str) and (definition := _OPERATOR_DEFINITION.fullmatch(operator)):
        operands = make_symbols([name.strip() for name in definition["operands"].split(",")])
        body = parse_formula(definition["body"], operands)
    else:
        return find_operator(str(operator))
    are_operands_valid = len(operands) in (1, 2) and len(set(operands)) == len(operands)
    if not are_operands_valid or body.free_symbols != set(operands):
        raise ValueError(
            f"The operator {str(operator)!r} must have one or two operands, use each, and use no other name."
        )
    node_count = len(to_tape(body, operands))
    if node_count > MAX_OPERATOR_NODES:
        raise ValueError(f"A custom operator may have at most {MAX_OPERATOR_NODES} nodes, not {node_count}.")
    return sympy.Lambda(operands, body)


def parse_monotonicity(monotonic_cst: Any, names: Sequence[str]) -> np.ndarray:
    """1, -1 or 0 for each feature in `names`; or an empty array if none is constrained."""
    if monotonic_cst is None:
        return NO_MONOTONICITY
    if hasattr(monotonic_cst, "keys"):  # a dict or a Series
        direction_by_name = dict(monotonic_cst)
        for name in direction_by_name:
            check_choice("Each key of monotonic_cst", name, names)
        monotonic_cst = [direction_by_name.get(name, 0) for name in names]
    if np.shape(monotonic_cst) != (len(names),):
        raise ValueError(
            f"monotonic_cst must be a dict by column name, or have one value for each of {len(names)} columns, "
            f"but its shape is {np.shape(monotonic_cst)}."
        )
    for direction in monotonic_cst:
        if direction not in (-1, 0, 1):
            raise ValueError(
                f"monotonic_cst may hold only 1 (increasing), -1 (decreasing) and 0 (unconstrained), not {direction!r}."
            )
    monotonicity = np.array(monotonic_cst, dtype=float)
    return monotonicity if monotonicity.any() else NO_MONOTONICITY


def parse_guesses(guesses: Any) -> list[Any]:
    """The formulas in `guesses`, which is None, one formula or a list. A Model stands for its formula."""
    if guesses is None:
        return []
    items = guesses if isinstance(guesses, list | tuple) else [guesses]
    return [guess.expr if isinstance(guess, Model) else guess for guess in items]


def parse_n_jobs(n_jobs: Any) -> int:
    """None takes the value of `joblib.parallel_config`."""
    if n_jobs is None:
        return get_configured_n_jobs()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of processes, or -1 for all cores, not {n_jobs!r}.")
    return int(n_jobs)
