"""Compatibility of SymbolicRegressor with scikit-learn's estimator checks and meta-estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from symnagp import SymbolicRegressor

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (60, 2)), columns=["a", "b"])
Y = 2 * X["a"] * X["b"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_estimator_checks_pass():
    estimator = SymbolicRegressor(max_evals=30, max_size=12)
    expected_failures = {"check_sample_weight_equivalence_on_dense_data": "weights are relative, not repeated rows"}
    results = check_estimator(estimator, expected_failed_checks=expected_failures, on_fail=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    check_dataframe_column_names_consistency("SymbolicRegressor", estimator)


def test_pipeline_works_in_parallel_grid_search():
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), SymbolicRegressor(max_evals=200))
    grid_search = GridSearchCV(pipeline, {"symbolicregressor__max_size": [1, 20]}, cv=2, n_jobs=2).fit(X, Y)
    assert grid_search.best_score_ > 0.999
    assert grid_search.best_estimator_[-1].model_.columns == ("a", "b")


def test_multi_output_regressor_fits_each_target():
    targets = np.column_stack([Y, X["a"] - X["b"]])
    estimator = MultiOutputRegressor(SymbolicRegressor(max_evals=200)).fit(X, targets)
    np.testing.assert_allclose(estimator.predict(X), targets, atol=1e-9)
