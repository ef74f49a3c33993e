"""Reduce the number of variables by the symmetries in the gradient of a good approximation.

Suppose y = m·F(u1, …, uk), where m and each u are products of powers of the features. Then for each feature x, the
logarithmic derivative x·∂y/∂x is a linear combination of y and k others, and the coefficients are the exponents of x
in m and in each u.
"""

from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch
from symnagp.expression.term import MINUS_ONE, Term, make_operation, make_power, make_product, make_sum
from symnagp.tape.accessors import find_nodes, get_variable_indices, list_variable_references
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape, replace_subtree
from symnagp.tape.opcodes import VARIABLE

_FINITE_DIFFERENCE_STEP = 1e-5  # in standard deviations of a feature
_EXPONENT_TOLERANCE = 0.12  # the maximum distance of an exponent from a multiple of 1/2


class Reduction(NamedTuple):
    """y = factor * F(*variables), where an island searches for F."""

    factor: Tape
    variables: tuple[Tape, ...]

    def transform_batch(self, batch: Batch) -> Batch:
        """The batch for F, weighted so that F has the same loss as y."""
        factor = evaluate_columns(self.factor, batch.columns)
        columns = np.array([evaluate_columns(variable, batch.columns) for variable in self.variables])
        with np.errstate(all="ignore"):
            target = np.where(factor == 0, 0.0, batch.target / factor)
        return Batch(columns, target, batch.sqrt_weights * np.abs(factor))

    def invert_transform(self, tape: Tape) -> Tape:
        """The formula for y, given one for F."""
        references = list(zip(find_nodes(tape, VARIABLE), list_variable_references(tape), strict=True))
        for node, index in reversed(references):  # a replacement moves only the later nodes
            tape = replace_subtree(tape, node, self.variables[index])
        return make_product(Term.from_tape(self.factor), Term.from_tape(tape)).tape


class _Variable(NamedTuple):
    term: Term
    derivative: np.ndarray  # of the formula with respect to `term`, weighted like the residuals


def find_reduction(tape: Tape, batch: Batch, tolerance: float, rng: Random) -> Reduction | None:
    """None if the derivatives of `tape` have no symmetry within `tolerance`. `rng` chooses among equivalent bases."""
    with np.errstate(all="ignore"):
        variables = _merge_additive_variables(_differentiate_by_features(tape, batch), tolerance)
        rng.shuffle(variables)
        log_derivatives = {
            term: derivative * evaluate_columns(term.tape, batch.columns) for term, derivative in variables
        }
        predictions = batch.sqrt_weights * evaluate_columns(tape, batch.columns)
        if not np.isfinite(np.square([predictions, *log_derivatives.values()]).sum()):
            return None
    factor, *reduced_variables = _group_into_monomials(predictions, log_derivatives, tolerance)
    if not 0 < len(reduced_variables) < len(get_variable_indices(tape)):
        return None
    return Reduction(factor, tuple(reduced_variables))


def _group_into_monomials(
    predictions: np.ndarray, log_derivatives: dict[Term, np.ndarray], tolerance: float
) -> list[Tape]:
    """The monomials m, u1, …, uk. A variable whose derivative the earlier ones do not explain starts a new u."""
    basis = [predictions]
    monomials: list[list[Term]] = [[]]
    for term, log_derivative in log_derivatives.items():
        coefficients = np.linalg.lstsq(np.transpose(basis), log_derivative)[0]
        exponents = np.rint(2 * coefficients) / 2
        relative_residual = np.linalg.norm(log_derivative - coefficients @ basis) / np.linalg.norm(predictions)
        if relative_residual < tolerance and np.abs(coefficients - exponents).max() < _EXPONENT_TOLERANCE:
            for factors, exponent in zip(monomials, exponents, strict=True):
                if exponent:
                    factors.append(make_power(term, exponent))
        else:
            basis.append(log_derivative)
            monomials.append([term])
    return [make_product(*factors).tape for factors in monomials]


def _differentiate_by_features(tape: Tape, batch: Batch) -> list[_Variable]:
    predictions = evaluate_columns(tape, batch.columns)
    variables = []
    for feature in get_variable_indices(tape):
        step = _FINITE_DIFFERENCE_STEP * batch.columns[feature].std()
        perturbed = batch.columns.copy()
        perturbed[feature] += step
        derivative = batch.sqrt_weights * (evaluate_columns(tape, perturbed) - predictions) / step
        variables.append(_Variable(make_operation(VARIABLE, [], feature), derivative))
    return variables


def _merge_additive_variables(variables: list[_Variable], tolerance: float) -> list[_Variable]:
    """Replace two variables with equal derivatives by their sum, and two with opposite ones by their difference."""
    for a, b in combinations(variables, 2):
        for sign, signed_term in (1, b.term), (-1, make_product(MINUS_ONE, b.term)):
            if np.linalg.norm(a.derivative - sign * b.derivative) < tolerance * np.linalg.norm(a.derivative):
                others = [variable for variable in variables if variable is not a and variable is not b]
                merged = _Variable(make_sum(a.term, signed_term), a.derivative)
                return _merge_additive_variables([*others, merged], tolerance)
    return variables
