"""The SRBench adapter for symnagp. SRBench's interface fixes the names in this module."""

from copy import copy

import pandas as pd

from symnagp import SymbolicRegressor

# SRBench sets `random_state` and `max_time` for each run.
est = SymbolicRegressor(
    operators=["+", "-", "*", "/", "square", "sqrt", "log", "exp", "sin", "cos", "tanh", "asin", "acos"],
    max_time=60,
)

# The search is invariant to units of measure, and scaling would change the constants of a known law.
eval_kwargs = {"scale_x": False, "scale_y": False, "test_params": {"max_time": 1}}


def model(est: SymbolicRegressor, X: pd.DataFrame | None = None) -> str:
    """The selected formula of `est` as SymPy text at full precision, with the column names of `X` if it has any."""
    if hasattr(X, "columns"):
        return est.model_.rename([str(name) for name in X.columns]).to_sympy()
    return est.model_.to_sympy()


def complexity(est: SymbolicRegressor) -> int:
    return est.model_.size


def get_population(est: SymbolicRegressor) -> list[SymbolicRegressor]:
    """For each formula on the Pareto front of `est`, a copy of `est` with that formula selected."""
    population = []
    for formula in est.front_:
        member = copy(est)
        member.select(size=formula.size)
        population.append(member)
    return population


def get_best_solution(est: SymbolicRegressor) -> SymbolicRegressor:
    return est
