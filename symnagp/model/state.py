"""The data of a model. The other modules of this package read it, and `Model` adds the operations on it."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy

from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_expr
from symnagp.expression.nodes import make_symbols
from symnagp.model.constants import Constants
from symnagp.model.metrics import Metrics
from symnagp.model.rounding import Scores
from symnagp.optimize.losses import DEFAULT_LOSS, Loss
from symnagp.optimize.parametric import ParametricExpression
from symnagp.tape.accessors import get_variable_indices
from symnagp.tape.complexity import compute_complexity_uncompiled
from symnagp.tape.layout import Tape


@dataclass(frozen=True, eq=False, repr=False)
class ModelState:
    tape: Tape
    symbols: tuple[sympy.Symbol, ...]  # one for each feature
    schema: FeatureSchema  # in the training table's names, which `rename` does not change
    target: str = "y"
    ranges: np.ndarray | None = None  # the (low, high) of each feature in training
    loss: Loss = DEFAULT_LOSS
    proved_finite: bool = False  # everywhere within `ranges`, by interval arithmetic
    estimates: Constants = field(default_factory=Constants)  # in the order of `parametric`, or else of the tape
    scores: Scores = field(default_factory=Scores)
    parametric: ParametricExpression | None = None  # if the user named the constants

    @cached_property
    def expr(self) -> sympy.Expr:
        """The formula, as an unevaluated SymPy tree."""
        parameter_names = self.parametric.names if self.parametric else ()
        return to_expr(self.tape, (*self.symbols, *make_symbols(parameter_names)))

    @cached_property
    def size(self) -> int:
        """The number of nodes in `expr`."""
        return compute_complexity_uncompiled(self.tape)

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of each feature in the training table."""
        return self.schema.names

    @property
    def metrics(self) -> Metrics | None:
        """The errors on the training rows, or None if the formula was never scored."""
        return self.scores.metrics

    @property
    def digits(self) -> int | None:
        """The significant digits that text and LaTeX show, or None for all of them."""
        return self.scores.digits

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        """The indices of the features that the formula reads."""
        variables = get_variable_indices(self.tape)
        return tuple(variables[variables < len(self.symbols)].tolist())

    def check_fitted(self) -> None:
        """Raise a ValueError if the formula's named constants have no values yet."""
        if self.parametric and any(map(math.isnan, self.estimates.values)):
            names = ", ".join(map(repr, self.parametric.names))
            raise ValueError(f"The formula has names that are not columns ({names}). Call refit to find their values.")
