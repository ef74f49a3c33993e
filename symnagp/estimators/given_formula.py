"""The user's own formula as an estimator, so that it can be validated and refitted like a formula from a search."""

from typing import Any, Self, override

import sympy

from symnagp.estimators.base import FormulaRegressor
from symnagp.model.model import fit_formula
from symnagp.optimize.objective import Objective
from symnagp.optimize.progress import StopReason


class GivenFormulaRegressor(FormulaRegressor):
    """Fits the names in `formula` that are not columns."""

    def __init__(self, formula: str | sympy.Expr = "a", loss: str = "squared") -> None:
        self.formula = formula
        self.loss = loss

    @override
    def _fit_objective(self, objective: Objective) -> None:
        self.model_ = fit_formula(self.formula, objective)
        self.n_evals_ = 0
        self.stop_reason_ = StopReason.BUDGET.value

    def refit(self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Self:
        self.model_ = self._get_fitted_model().refit(X, y, sample_weight, sigma)
        return self
