"""Model: a formula that predicts, and that can be refitted, rounded, renamed, exported and saved."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import sympy

from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_tape
from symnagp.expression.parser import read_formula
from symnagp.expression.simplify import flatten_tape
from symnagp.model.constants import Constants
from symnagp.model.domain import DomainWarning, describe_undefined_rows
from symnagp.model.export_mixin import MAX_PRINTED_NODES, ExportMixin
from symnagp.model.front import Front
from symnagp.model.inputs import build_objective, build_refit_objective, to_feature_matrix
from symnagp.model.renaming import apply_renaming, to_symbols
from symnagp.model.rounding import MAX_DIGITS, Scores, compute_scores, round_constants
from symnagp.model.simplification import simplify_fitted_tape
from symnagp.optimize.objective import Objective
from symnagp.optimize.parametric import ParametricExpression
from symnagp.tape.accessors import get_constant_values
from symnagp.tape.bounds import NO_MONOTONICITY, prove_shape
from symnagp.tape.complexity import check_limits
from symnagp.tape.evaluation import evaluate_rows
from symnagp.tape.layout import Tape
lazy from symnagp.model.serialization import load_model, save_model
lazy from symnagp.optimize.multistart import fit_parameters

_MAX_PROOF_WORK = 60_000  # nodes times boxes
_COPY_BLOCK_CELLS = 1 << 17  # for an X whose memory layout the kernel cannot read


@dataclass(frozen=True, eq=False, repr=False)
class Model(ExportMixin):
    """A formula in named columns. It keeps no training rows and is immutable: its methods return new models."""

    front: Front[Model] | None = None

    @classmethod
    def from_expr(cls, expr: sympy.Expr | str, symbols: Iterable[sympy.Symbol | str], target: str = "y") -> Model:
        """The formula `expr` as written, in SymPy or as text, with one symbol or name for each column.

        Its other names are constants, which have no values until `refit`.
        """
        symbols = to_symbols(symbols)
        schema = FeatureSchema(tuple(symbol.name for symbol in symbols))
        parametric = ParametricExpression.from_expr(read_formula(expr, symbols), symbols)
        tape = parametric.tape
        check_limits(tape)
        if parametric.names:
            estimates = Constants.from_values(parametric.names, np.full(len(parametric.names), np.nan))
            return cls(tape, symbols, schema, target, estimates=estimates, parametric=parametric)
        names = ParametricExpression.from_constants(tape, len(symbols)).names
        return cls(tape, symbols, schema, target, estimates=Constants.from_values(names, get_constant_values(tape)))

    @classmethod
    def from_fit(cls, expr: sympy.Expr, objective: Objective, simplify: bool = True) -> Model:
        """The formula that a search found, simplified and scored."""
        tape = to_tape(expr, objective.dataset.symbols)
        return cls.from_tape(simplify_fitted_tape(tape, objective) if simplify else tape, objective)

    @classmethod
    def from_tape(cls, tape: Tape, objective: Objective, is_known_finite: bool = False) -> Model:
        """The formula of `tape`, unchanged and scored. `is_known_finite` skips the proof of finiteness."""
        parametric = ParametricExpression.from_constants(tape, len(objective.dataset.symbols))
        estimates = Constants.from_fit(parametric, get_constant_values(tape), objective)
        return cls._from_estimates(tape, objective, estimates, is_known_finite)

    @classmethod
    def from_parametric(
        cls, parametric: ParametricExpression, objective: Objective, initial: np.ndarray | None = None
    ) -> Model:
        """A formula with named constants, fitted and scored."""
        values = fit_parameters(parametric, objective.batch, initial)
        tape = flatten_tape(parametric.bind_parameters(values), objective.dataset.symbols)
        model = cls._from_estimates(tape, objective, Constants.from_fit(parametric, values, objective))
        return replace(model, parametric=parametric)

    @classmethod
    def _from_estimates(
        cls, tape: Tape, objective: Objective, estimates: Constants, is_known_finite: bool = False
    ) -> Model:
        dataset = objective.dataset
        return cls(
            tape=tape,
            symbols=dataset.symbols,
            schema=dataset.schema,
            target=dataset.target_name,
            ranges=dataset.variable_bounds,
            loss=objective.loss,
            proved_finite=is_known_finite or _prove_finite(tape, dataset.variable_bounds),
            estimates=estimates,
            scores=compute_scores(tape, objective, estimates.degrees_of_freedom),
        )

    @cached_property
    def constants(self) -> Constants:
        """Each fitted constant with its standard error and 95% interval, which assume that the formula is right."""
        if self.parametric or self.size > MAX_PRINTED_NODES:
            return self.estimates
        return self.estimates.sort_as_printed(self.expr, self.symbols, get_constant_values(self.tape).tolist())

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value for each row of an array, or of a data frame whose columns are matched by name.

        Where the formula is undefined the value is NaN, and a DomainWarning names the column that causes it.
        """
        self.check_fitted()
        X = to_feature_matrix(self, X)
        predictions = evaluate_rows(self.tape, X) if X.flags.carray else _evaluate_in_blocks(self.tape, X)
        # For a single row, a NumPy reduction would be a third of the time.
        is_finite = math.isfinite(predictions[0]) if len(predictions) == 1 else np.isfinite(predictions).all()
        if not is_finite:
            is_undefined = ~np.isfinite(predictions)
            predictions[is_undefined] = np.nan
            warnings.warn(describe_undefined_rows(self, X, is_undefined), DomainWarning, stacklevel=2)
        return predictions

    def with_front(self, front: Front[Model] | None) -> Model:
        return replace(self, front=front)

    def refit(self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Model:
        """The same formula with its constants fitted to these rows. It has no front."""
        objective = build_refit_objective(self, X, y, sample_weight, sigma)
        if self.parametric:
            return Model.from_parametric(self.parametric, objective, np.array(self.estimates.values))
        parametric = ParametricExpression.from_constants(self.tape, len(self.symbols))
        values = fit_parameters(parametric, objective.batch, get_constant_values(self.tape))
        return Model.from_tape(parametric.bind_parameters(values), objective)

    def round(self, digits: int, X: Any = None, y: Any = None) -> Model:
        """The model with constants of `digits` significant digits, scored on its training rows or on X and y."""
        if not isinstance(digits, Integral) or digits < 1:
            raise ValueError(f"digits must be an integer of at least 1, not {digits!r}.")
        digits = min(int(digits), MAX_DIGITS)
        self.check_fitted()
        tape = round_constants(self.tape, digits)
        scores = self._score_on_rows(tape, X, y) or self.scores.apply_rounding(self.tape, digits)
        is_proof_valid = self.proved_finite and np.array_equal(tape, self.tape)
        return replace(
            self,
            tape=tape,
            proved_finite=is_proof_valid or (self.ranges is not None and _prove_finite(tape, self.ranges)),
            estimates=self.estimates.round_values(digits),
            scores=replace(scores, digits=digits),
            front=self._map_front(lambda member: member.round(digits, X, y), reads_rows=X is not None),
        )

    def rename(self, names: Sequence[str] | Mapping[str, str], X: Any = None, y: Any = None) -> Model:
        """The model with other names: one for each column, or a mapping from old to new that may include the target.

        If X and y are given, the result is scored on them.
        """
        symbols, target = apply_renaming(self.symbols, self.target, names)
        for symbol in symbols:
            if self.parametric and symbol.name in self.parametric.names:
                raise ValueError(f"{symbol.name!r} is the name of one of the formula's constants.")

        def rename_member(model: Model) -> Model:
            model = replace(model, symbols=symbols, target=target)
            return replace(model, scores=model._score_on_rows(model.tape, X, y) or model.scores)

        return rename_member(self).with_front(self._map_front(rename_member, reads_rows=X is not None))

    def _map_front(self, function: Callable[[Model], Model], reads_rows: bool) -> Front[Model] | None:
        """The mapped front. It is lazy unless `function` reads the user's rows, which could change meanwhile."""
        front = self.front
        if front is None:
            return None
        return Front(map(function, front)) if reads_rows else Front(lambda: map(function, front))

    def _score_on_rows(self, tape: Tape, X: Any, y: Any) -> Scores | None:
        if X is None and y is None:
            return None
        if X is None or y is None:
            raise ValueError("To score the model on other rows, give both X and y.")
        self.check_fitted()
        objective = build_objective(self, X, y)
        return compute_scores(tape, objective, objective.dataset.row_count - len(self.estimates))

    def save(self, path: str | PathLike) -> None:
        """Write the model and its front as JSON. An existing file is replaced atomically."""
        save_model(self, self.front, path)

    @staticmethod
    def load(path: str | PathLike) -> Model:
        """Read a saved model. Nothing in the file is executed."""
        model, front = load_model(path, Model)
        return model if front is None else model.with_front(Front(front))

    def __eq__(self, other: object) -> bool:
        """Whether they are the same formula with the same names. Metrics are not compared."""
        return isinstance(other, Model) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())

    def _get_key(self) -> tuple:
        return self.tape.tobytes(), self.target, *(symbol.name for symbol in self.symbols)

    def __reduce__(self) -> tuple:
        # This leaves out the cached `expr`, which unpickling would evaluate.
        return Model, tuple(getattr(self, field.name) for field in fields(self))


def fit_formula(formula: str | sympy.Expr, objective: Objective) -> Model:
    """Fit the names in the user's `formula` that are not columns. Its numbers stay as they are written."""
    dataset = objective.dataset
    parametric = ParametricExpression.from_expr(read_formula(formula, dataset.symbols), dataset.symbols)
    if dataset.target_name in parametric.names:
        raise ValueError(
            f"The formula uses {dataset.target_name!r}, which is the target. Write it in the other columns."
        )
    return Model.from_parametric(parametric, objective)


def _evaluate_in_blocks(tape: Tape, X: np.ndarray) -> np.ndarray:
    predictions = np.empty(len(X))
    block_rows = max(1, _COPY_BLOCK_CELLS // X.shape[1])
    for start in range(0, len(X), block_rows):
        block = slice(start, start + block_rows)
        predictions[block] = evaluate_rows(tape, np.array(X[block], order="C"))
    return predictions


def _prove_finite(tape: Tape, variable_bounds: np.ndarray) -> bool:
    return prove_shape(tape, variable_bounds, NO_MONOTONICITY, max(1, _MAX_PROOF_WORK // len(tape)))
