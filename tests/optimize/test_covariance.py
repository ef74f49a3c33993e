import numpy as np
import pytest
from reference import SYMBOLS
from scipy import stats
from tapes import X, build_batch, build_objective, wrap_helper

from symnagp.expression.conversion import to_tape
from symnagp.optimize.covariance import compute_covariance, compute_variances
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.linearization import find_constant_nodes
from symnagp.optimize.standard_errors import compute_critical_value, compute_standard_errors

a, b, c = X.T
ONES = np.ones(len(X))
NOISE_STD = 0.1
Y = 1 + 2 * a - b + NOISE_STD * np.random.default_rng(1).normal(size=len(X))


def build_gram(design, batch):
    """Return the Gram matrix of the linear model `design` at its least-squares fit to `batch`."""
    jacobian, target = batch.sqrt_weights[:, None] * design, batch.sqrt_weights * batch.target
    residuals = target - jacobian @ np.linalg.lstsq(jacobian, target)[0]
    augmented = np.column_stack([jacobian, residuals])
    return np.tril(augmented.T @ augmented)


def compute_ols_standard_errors(design):
    sum_of_squares = np.linalg.lstsq(design, Y)[1].item()
    noise_variance = sum_of_squares / (len(design) - design.shape[1])
    return np.sqrt(noise_variance * np.diag(np.linalg.inv(design.T @ design)))


@pytest.mark.parametrize("parameter_count", [1, 3, 9])
def test_covariance_matches_numpy_inverse(parameter_count):
    augmented = np.random.default_rng(0).normal(size=(30, parameter_count + 1))
    gram = augmented.T @ augmented
    np.testing.assert_allclose(
        wrap_helper(compute_covariance)(np.tril(gram)), np.linalg.inv(gram[:-1, :-1]), atol=1e-14
    )


def test_variances_of_fitted_tape_match_numpy_inverse():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    tape = to_tape(1.0 + 1.0 * SYMBOLS[0] + 1.0 * SYMBOLS[1], SYMBOLS)
    fit = fit_tape(tape, build_batch(X, y), max_steps=1, tolerance=0.0)
    design = np.column_stack([np.ones(len(X)), X[:, :2]])
    expected = np.diag(np.linalg.inv(design.T @ design)) * len(X) * y.var()
    tape_order = np.argsort(wrap_helper(find_constant_nodes)(tape))
    np.testing.assert_allclose(compute_variances(fit.gram)[tape_order], expected)


def test_covariance_holds_collinear_parameter_fixed():
    batch = build_batch(X, Y)
    gram = build_gram(np.column_stack([a, b, a + b, c]), batch)
    jacobian = batch.sqrt_weights[:, None] * X
    expected = np.zeros((4, 4))
    expected[np.ix_([0, 1, 3], [0, 1, 3])] = np.linalg.inv(jacobian.T @ jacobian)
    np.testing.assert_allclose(wrap_helper(compute_covariance)(gram), expected)
    assert np.isinf(compute_variances(gram)).tolist() == [False, False, True, False]


@pytest.mark.parametrize("feature_scale", [1.0, 1e-40, 1e40])
def test_standard_errors_match_ordinary_least_squares(feature_scale):
    design, objective = np.column_stack([ONES, a, b]), build_objective(X, Y)
    scales = np.array([1, feature_scale, 1, 1])
    gram = build_gram(design, objective.batch) * np.outer(scales, scales)
    standard_errors, degrees_of_freedom = compute_standard_errors(gram, objective)
    np.testing.assert_allclose(standard_errors, compute_ols_standard_errors(design) / scales[:-1])
    assert degrees_of_freedom == len(X) - 3


@pytest.mark.parametrize(
    ("extra_regressor", "unidentifiable"),
    [(3 * a, [1, 3]), (a - b, [1, 2, 3]), (np.zeros(len(X)), [3])],
    ids=["multiple", "combination", "zero"],
)
def test_standard_error_is_infinite_for_every_unidentifiable_parameter(extra_regressor, unidentifiable):
    design, objective = np.column_stack([ONES, a, b]), build_objective(X, Y)
    gram = build_gram(np.column_stack([design, extra_regressor]), objective.batch)
    standard_errors, degrees_of_freedom = compute_standard_errors(gram, objective)
    expected = np.append(compute_ols_standard_errors(design), np.inf)
    expected[unidentifiable] = np.inf
    np.testing.assert_allclose(standard_errors, expected)
    assert degrees_of_freedom == len(X) - 3


def test_error_bars_are_absolute_unless_residuals_are_larger():
    design = np.column_stack([ONES, a, b])

    def compute_with_error_bars(sigma):
        objective = build_objective(X, Y, sigma=sigma)
        return compute_standard_errors(build_gram(design, objective.batch), objective)[0]

    unit_standard_errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)))
    np.testing.assert_allclose(compute_with_error_bars(10 * NOISE_STD), 10 * NOISE_STD * unit_standard_errors)
    np.testing.assert_allclose(compute_with_error_bars(NOISE_STD / 10), compute_ols_standard_errors(design))


def test_standard_errors_are_nan_without_degrees_of_freedom():
    objective = build_objective(X[:3], Y[:3])
    standard_errors, degrees_of_freedom = compute_standard_errors(build_gram(X[:3], objective.batch), objective)
    assert np.isnan(standard_errors).all()
    assert degrees_of_freedom == 0


def test_standard_errors_are_nan_for_nonfinite_gram():
    standard_errors, _ = compute_standard_errors(np.full((3, 3), np.inf), build_objective(X, Y))
    np.testing.assert_array_equal(standard_errors, [np.nan, np.nan])


def test_critical_value_is_student_t_or_normal_quantile():
    assert compute_critical_value(5) == pytest.approx(stats.t.ppf(0.975, 5))
    assert compute_critical_value(0) == pytest.approx(stats.norm.ppf(0.975))
