"""One run of an experiment: fit and score one method on one fold of one table."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from symnagp.data.batch import compute_target_scale
from symnagp.estimators.base import FormulaRegressor
from symnagp.estimators.generational import GenerationalRegressor
from symnagp.estimators.nagp import NAGPRegressor
from symnagp.evaluation.inputs import EncodedTable
from symnagp.model.metrics import compute_metrics
from symnagp.model.model import Model
from symnagp.optimize.progress import StopReason
from symnagp.tape.accessors import list_variable_references

# JSON-serializable. Its keys are stored in result caches, and become the columns of `Comparison.runs`.
type RunResult = dict[str, Any]

MAX_FORMULA_SIZE = 400  # nodes; the text of a larger formula is omitted from the result
K_TOLERANCE = 0.02  # the paper's delta_k
HUGE_ERROR_FACTOR = 1000.0  # an RMSE is huge above this multiple of the target's standard deviation
# The three ways in which a pair of expressions fails to align (section 2 of the paper): result key and report label.
ALIGNMENT_FAILURE_LABELS = {"twins": "duplicate expressions", "lopsided": "extreme k", "huge": "huge errors"}


class Fold(NamedTuple):
    train_indices: np.ndarray
    test_indices: np.ndarray
    seed: int  # the `random_state` of every estimator that is fitted on this fold


def evaluate_on_fold(estimator: BaseEstimator, table: EncodedTable, fold: Fold) -> RunResult:
    """Fit a clone of `estimator` on the training rows of `fold`, and return its metrics.

    An exception is returned as {"failure": message}, so that one failing method does not abort the experiment.
    """
    try:
        with warnings.catch_warnings():
            # An experiment emits thousands of convergence warnings, and the RMSE already shows poor convergence.
            warnings.simplefilter("ignore")
            return _fit_and_score(_clone_with_seed(estimator, fold.seed), table, fold)
    except Exception as error:
        return describe_failure(error)


def describe_failure(error: Exception) -> RunResult:
    return {"failure": f"{type(error).__name__}: {error}"}


def _clone_with_seed(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A clone of `estimator` with `seed` as its `random_state` and as that of every nested estimator."""
    seed_parameters = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
    return clone(estimator).set_params(**dict.fromkeys(seed_parameters, seed))


def _fit_and_score(estimator: BaseEstimator, table: EncodedTable, fold: Fold) -> RunResult:
    X_train, y_train = _select_rows(table, fold.train_indices)
    X_test, y_test = _select_rows(table, fold.test_indices)
    result = _time_fit(estimator, X_train, pd.Series(y_train, name=table.target_name))
    if getattr(estimator, "stop_reason_", None) == StopReason.INTERRUPTED:
        raise KeyboardInterrupt  # `fit` caught Ctrl-C and kept a partial result, which must not be cached
    result["train_rmse"] = _compute_rmse(estimator.predict(X_train), y_train)
    result["test_rmse"] = _compute_rmse(estimator.predict(X_test), y_test)
    if isinstance(estimator, FormulaRegressor):
        result |= _describe_formula(estimator.model_, table)
    if isinstance(estimator, GenerationalRegressor):
        result["evolved_size"] = estimator.individual_.size
        result["curve"] = _compute_learning_curve(estimator, X_test, y_test)
    if isinstance(estimator, NAGPRegressor) and estimator.n_expressions == 2 and estimator.beta is None:
        result |= _compute_alignment_failure_rates(estimator.population_, y_train)
    return result


def _select_rows(table: EncodedTable, indices: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    return pd.DataFrame(table.X[indices], columns=table.feature_names), table.y[indices]


def _time_fit(estimator: BaseEstimator, X: pd.DataFrame, y: pd.Series) -> RunResult:
    """Fit `estimator`, and return the wall-clock time and the CPU time of the fit."""
    wall_start = time.perf_counter()
    cpu_start = time.process_time()
    estimator.fit(X, y)
    return {"seconds": time.perf_counter() - wall_start, "cpu_seconds": time.process_time() - cpu_start}


def _compute_rmse(predictions: np.ndarray, y: np.ndarray) -> float:
    """The RMSE, or infinity if any of `predictions` is not finite, so that the run ranks last."""
    rmse = compute_metrics(y, np.ravel(predictions)).rmse
    return rmse if np.isfinite(rmse) else np.inf


def _describe_formula(model: Model, table: EncodedTable) -> RunResult:
    """The size and text of the formula of `model`, and the number of occurrences of each variable in it."""
    indices, counts = np.unique(list_variable_references(model.tape), return_counts=True)
    return {
        "size": model.size,
        "formula": f"{table.target_name} = {model}" if model.size <= MAX_FORMULA_SIZE else None,
        "variables": {table.feature_names[index]: int(count) for index, count in zip(indices, counts, strict=True)},
    }


def _compute_learning_curve(
    estimator: GenerationalRegressor, X_test: pd.DataFrame, y_test: np.ndarray
) -> dict[str, list]:
    """The training RMSE, test RMSE and size of the best individual in each generation of `staged_predict`."""
    test_rmse_by_generation = {
        generation: _compute_rmse(predictions, y_test) for generation, predictions in estimator.staged_predict(X_test)
    }
    generations = list(test_rmse_by_generation)
    history = estimator.history_.loc[generations]
    return {
        "generation": generations,
        "train_rmse": history["error"].tolist(),
        "test_rmse": list(test_rmse_by_generation.values()),
        "size": history["size"].tolist(),
    }


def _compute_alignment_failure_rates(population: list, y: np.ndarray) -> RunResult:
    """For each key of ALIGNMENT_FAILURE_LABELS, the fraction of the pairs in `population` that have that failure."""
    k = np.array([pair.k for pair in population])
    max_rmse = np.array([max(_compute_rmse(output, y) for output in pair.outputs) for pair in population])
    masks = {
        "twins": np.abs(k - 1) < K_TOLERANCE,
        "lopsided": (np.abs(k) < K_TOLERANCE) | (np.abs(k) > 1 / K_TOLERANCE),
        "huge": max_rmse > HUGE_ERROR_FACTOR * compute_target_scale(y),
    }
    return {name: float(mask.mean()) for name, mask in masks.items()}
