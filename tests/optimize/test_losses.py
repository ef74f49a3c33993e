from typing import override

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import xlogy
from sklearn.linear_model import PoissonRegressor
from tapes import COLUMNS, X, build_objective, evaluate_tape, parse_tape

from symnagp.data.batch import compute_residuals, make_batch
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.losses import LOSSES, Link, Loss, combine_weights, get_loss
from symnagp.tape.accessors import get_constant_values

Y = X[:, 0] * X[:, 1] ** 2 * np.random.default_rng(1).lognormal(0, 0.2, len(X))
SAMPLE_WEIGHT = np.random.default_rng(2).uniform(0.1, 3, len(X))
STEP = 1e-6

parametrize_loss = pytest.mark.parametrize("loss", LOSSES.values(), ids=LOSSES)
parametrize_weights = pytest.mark.parametrize("sample_weight", [None, SAMPLE_WEIGHT], ids=["unweighted", "weighted"])


class LogLink(Link):
    @override
    def apply_link(self, prediction):
        return np.log(prediction)

    @override
    def compute_derivative(self, prediction):
        return 1 / prediction


class PoissonLoss(Loss):
    name = "poisson"
    link = LogLink()

    @override
    def compute_error_scale(self, y, prediction):
        return np.sqrt(prediction)

    @override
    def compute_values(self, y, prediction):
        return 2 * (xlogy(y, y / prediction) - y + prediction)

    @override
    def fit_intercept(self, y, sample_weight=None):
        return float(np.average(y, weights=sample_weight))


def compute_mean_loss(loss, prediction, sample_weight):
    return np.average(loss.compute_values(Y, np.broadcast_to(prediction, Y.shape)), weights=sample_weight)


@parametrize_loss
def test_get_loss_finds_loss_by_name(loss):
    assert get_loss(loss.name) is loss


def test_get_loss_rejects_unknown_name():
    with pytest.raises(ValueError, match="loss.*'cubic'"):
        get_loss("cubic")


@parametrize_loss
@parametrize_weights
def test_intercept_minimizes_mean_loss(loss, sample_weight):
    expected = minimize_scalar(
        lambda intercept: compute_mean_loss(loss, intercept, sample_weight),
        bounds=(Y.min(), Y.max()),
        options={"xatol": 1e-10},
    )
    assert loss.fit_intercept(Y, sample_weight) == pytest.approx(expected.x, rel=1e-6)


@pytest.mark.parametrize("loss", [*LOSSES.values(), PoissonLoss()], ids=lambda loss: loss.name)
def test_working_problem_has_gradient_of_loss(loss):
    prediction = X[:, 0] + X[:, 1]
    response, error_scale = loss.compute_working_problem(Y, prediction)

    def compute_working_values(prediction):
        return ((response - loss.link.apply_link(prediction)) / error_scale) ** 2

    above, below = prediction + STEP, prediction - STEP
    working_change = compute_working_values(above) - compute_working_values(below)
    loss_change = loss.compute_values(Y, above) - loss.compute_values(Y, below)
    np.testing.assert_allclose(working_change, loss_change, rtol=1e-6)


@parametrize_loss
@parametrize_weights
def test_batch_loss_is_mean_loss_relative_to_intercept(loss, sample_weight):
    batch = build_objective(X, Y, loss, sample_weight=sample_weight).batch
    tapes = [parse_tape(text) for text in ["a*b**2", "1.2*a*b**2", "0.7*a*b**2", "a*b", "3*b - 1", "c", "2.0"]]
    batch_losses = np.array([np.sum(compute_residuals(tape, batch) ** 2) for tape in tapes])
    mean_losses = np.array([compute_mean_loss(loss, evaluate_tape(tape), sample_weight) for tape in tapes])
    np.testing.assert_array_equal(np.argsort(batch_losses), np.argsort(mean_losses))
    intercept_loss = compute_mean_loss(loss, loss.fit_intercept(Y, sample_weight), sample_weight)
    np.testing.assert_allclose(batch_losses, mean_losses / intercept_loss)


@pytest.mark.parametrize(("name", "expected"), [("squared", [1, 4]), ("relative", [1 / 4, 4 / 16])])
def test_values_match_definition(name, expected):
    assert get_loss(name).compute_values(np.array([2.0, -4.0]), np.array([3.0, -2.0])) == pytest.approx(expected)


def test_relative_loss_rejects_zero_target():
    with pytest.raises(ValueError, match="relative loss is undefined where 'y' is 0, as in 1 of 3 rows"):
        build_objective(X[:3], [1.0, 0.0, 2.0], get_loss("relative"))


@parametrize_weights
def test_irls_with_log_link_converges_to_poisson_regression(sample_weight):
    counts = np.random.default_rng(3).poisson(np.exp(0.3 + X @ [0.9, -0.8, 0.2])).astype(float)
    assert counts.min() == 0  # where the link of the target itself is undefined
    expected = PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12).fit(X, counts, sample_weight)

    loss, tape = PoissonLoss(), parse_tape("1.0 + 1.0*a + 1.0*b + 1.0*c")
    batch = build_objective(X, counts, loss, sample_weight=sample_weight).batch
    for _ in range(10):
        fit_tape(tape, batch, max_steps=1, tolerance=0.0)
        response, error_scale = loss.compute_working_problem(counts, np.exp(evaluate_tape(tape)))
        batch = make_batch(COLUMNS, response, combine_weights(error_scale, sample_weight))
    np.testing.assert_allclose(get_constant_values(tape), [expected.intercept_, *expected.coef_], rtol=1e-8)
