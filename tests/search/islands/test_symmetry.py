from random import Random

import numpy as np
import pytest
from reference import SYMBOLS, evaluate_reference

from symnagp.data.batch import compute_residuals, make_batch
from symnagp.expression.conversion import to_tape
from symnagp.expression.parser import parse_formula
from symnagp.search.islands.symmetry import find_reduction

X = np.random.default_rng(0).uniform(1, 3, (256, 3))


def reduce_formula(formula, seed=0):
    """Return the reduction of `formula` or None, and the batch of its values on X."""
    expr = parse_formula(formula, SYMBOLS)
    batch = make_batch(X.T.copy(), evaluate_reference(expr, X))
    return find_reduction(to_tape(expr, SYMBOLS), batch, tolerance=1e-3, rng=Random(seed)), batch


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("formula", ["c*atan(a/b)", "a**2*exp(-b*c)/b", "log(a + b)/sqrt(c)", "c*exp((a - b)/c)"])
def test_symmetric_formula_reduces_to_smooth_univariate_function(formula, seed):
    reduction, batch = reduce_formula(formula, seed)
    reduced_batch = reduction.transform_batch(batch)
    (variable,) = reduced_batch.columns
    compressed_variable = np.arcsinh(variable / np.median(abs(variable)))
    polynomial = np.polynomial.Chebyshev.fit(compressed_variable, reduced_batch.target, 20)
    relative_errors = polynomial(compressed_variable) / reduced_batch.target - 1
    assert np.median(abs(relative_errors)) < 0.02


def test_formula_without_symmetry_has_no_reduction():
    reduction, _ = reduce_formula("exp(a)*b + log(b)*c**2 + atan(c*a) + a")
    assert reduction is None


def test_invert_transform_preserves_weighted_residuals():
    reduction, batch = reduce_formula("c*atan(a/b)")
    reduced_tape = to_tape(parse_formula("0.3*a + a**2", SYMBOLS), SYMBOLS)
    expected = compute_residuals(reduced_tape, reduction.transform_batch(batch))
    np.testing.assert_allclose(compute_residuals(reduction.invert_transform(reduced_tape), batch), expected)
