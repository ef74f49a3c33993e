"""The paper's four baselines from outside genetic programming. Scaling and tuning use the training rows only."""

from collections.abc import Callable

from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import HuberRegressor, LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

_TUNING_FOLDS = 3


def _add_scaling(estimator: BaseEstimator) -> BaseEstimator:
    """Wrap `estimator` so that it is fitted on standardized features and a standardized target."""
    pipeline = make_pipeline(StandardScaler(), estimator)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler(), check_inverse=False)


def _make_grid_search(estimator: BaseEstimator, **parameter_grid: list) -> BaseEstimator:
    """Wrap `estimator` in a cross-validated search over `parameter_grid`, on standardized data."""
    splitter = KFold(_TUNING_FOLDS, shuffle=True, random_state=0)
    return _add_scaling(GridSearchCV(estimator, parameter_grid, scoring="neg_root_mean_squared_error", cv=splitter))


BASELINES: dict[str, Callable[[], BaseEstimator]] = {
    "lin": lambda: _add_scaling(LinearRegression()),
    # The paper does not define its "square regression". We assume that it is a robust linear fit.
    "sq": lambda: _make_grid_search(HuberRegressor(), alpha=[1e-4, 100.0]),
    "mlp": lambda: _make_grid_search(
        MLPRegressor(hidden_layer_sizes=(10,), solver="lbfgs", max_iter=100), alpha=[0.1, 10.0]
    ),
    "svm": lambda: _make_grid_search(SVR(kernel="poly", coef0=1.0), degree=[1, 2, 3]),
}
