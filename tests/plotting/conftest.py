import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from symnagp.estimators.given_formula import GivenFormulaRegressor


@pytest.fixture(autouse=True)
def headless_backend():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def training_data():
    """X and y. X has a categorical column, and a column whose name is invalid as mathtext."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(1, 3, 40), "$b^$": rng.uniform(1, 3, 40), "alloy": ["steel", "brass"] * 20})
    y = pd.Series(3 * X["a"] / X["$b^$"] + 2 * (X["alloy"] == "steel") + rng.normal(0, 0.1, 40), name="wear")
    return X, y


@pytest.fixture(scope="module")
def fitted_estimator(training_data):
    return GivenFormulaRegressor("p*a/`$b^$` + q*alloy_steel").fit(*training_data)
