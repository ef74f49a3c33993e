"""Synthetic training data and small scored models, for tests that need a Model without running a search."""

import numpy as np
import sympy
from reference import evaluate_reference

from symnagp import Model
from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.expression.parser import parse_formula
from symnagp.optimize.losses import get_loss
from symnagp.optimize.objective import Objective

FEATURES = sympy.symbols("x y z n")
ROW_COUNT = 200
# Its constants differ in magnitude and have many digits, so that rounding them changes the predictions.
FORMULA = "10000.123456 + 2.3456789*x*log(y) - 0.7654321*exp(0.456789*z)"


def draw_features(row_count=ROW_COUNT, seed=0):
    """Return a matrix with one column for each of FEATURES. x, y and z are positive, and n has both signs."""
    return np.random.default_rng(seed).uniform([1, 1, 4, -1], [2, 3, 5, 1], (row_count, len(FEATURES)))


def make_objective(X, y, symbols=FEATURES, loss="squared", indicators=None, **dataset_options):
    """Return the objective of predicting `y` from `X`. `dataset_options` are passed to `build_dataset`."""
    schema = FeatureSchema(tuple(symbol.name for symbol in symbols), indicators or {})
    return Objective(build_dataset(X, y, schema, **dataset_options), get_loss(loss))


def simulate_objective(formula, X, noise=0.0, symbols=FEATURES, **options):
    """Return an objective whose target "out" is `formula` on `X`, plus Gaussian noise of standard deviation `noise`."""
    exact_values = evaluate_reference(parse_formula(formula, symbols), X, symbols)
    y = exact_values + noise * np.random.default_rng(1).normal(size=len(X))
    return make_objective(X, y, symbols, target_name="out", **options)


def build_model(formula, objective, simplify=True):
    """Return the model of `formula`, scored on `objective`. Its constants are not optimized."""
    return Model.from_fit(parse_formula(formula, objective.dataset.symbols), objective, simplify)


def compute_reference_metrics(model, dataset):
    """Return the RMSE, R², MAE and maximum error of `model.predict` on `dataset`, computed with NumPy."""
    errors = np.abs(model.predict(dataset.X) - dataset.y)
    mean_squared_error = np.average(errors**2, weights=dataset.sample_weight)
    mean_absolute_error = np.average(errors, weights=dataset.sample_weight)
    variance = np.cov(dataset.y, aweights=dataset.sample_weight, ddof=0)
    return np.sqrt(mean_squared_error), 1 - mean_squared_error / variance, mean_absolute_error, errors.max()


def get_reported_metrics(model):
    """Return the values of `model.metrics` in the order of `compute_reference_metrics`."""
    return model.metrics.rmse, model.metrics.r2, model.metrics.mae, model.metrics.max_error
