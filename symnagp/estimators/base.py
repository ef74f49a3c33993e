"""The base class of every estimator: input validation, prediction and plots."""

from abc import ABCMeta, abstractmethod
from collections import Counter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, column_or_1d, validate_data
lazy import matplotlib.pyplot as plt
lazy import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from symnagp.data import frames
from symnagp.data.dataset import build_dataset, find_weighted_rows
from symnagp.data.limits import check_shape
from symnagp.data.schema import FeatureSchema, FrameWithSchema
from symnagp.data.validation import check_callback, check_features, to_float_array, to_row_values
from symnagp.model.model import Model
from symnagp.optimize.losses import DEFAULT_LOSS, get_loss
from symnagp.optimize.objective import Objective
lazy from symnagp.plotting.figures import draw_overview, draw_responses
lazy from symnagp.plotting.panels import draw_front, draw_predictions, draw_residuals

_MIN_TARGET_MAGNITUDE, _MAX_TARGET_MAGNITUDE = 1e-140, 1e140  # so that squared errors fit in a float64


class FormulaRegressor(RegressorMixin, BaseEstimator, metaclass=ABCMeta):
    """A regressor whose result is a formula. A subclass stores its parameters and implements `_fit_objective`."""

    model_: Model
    n_evals_: int
    stop_reason_: str
    _target_name: str

    @abstractmethod
    def _fit_objective(self, objective: Objective) -> None:
        """Set `model_`, `n_evals_`, `stop_reason_` and the subclass's own fitted attributes."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None) -> Self:
        """Search for a formula of the columns of X that predicts y.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            A frame's column names appear in the formula. Its text and category columns become 0/1 indicators, and its
            dates become days since the earliest. It may be from pandas, polars or pyarrow.
        y : array of shape (rows,)
        sample_weight : number or array of shape (rows,), optional
            Relative weights. Rows of weight zero are dropped.
        sigma : number or array of shape (rows,), optional
            The error bars of y.
        """
        check_callback(getattr(self, "callback", None))
        is_warm_start = getattr(self, "warm_start", False) and self.__sklearn_is_fitted__()
        previous_state = vars(self).copy()
        try:
            X = self._add_new_labels(X) if is_warm_start else X
            self._fit_objective(self._build_objective(X, y, sample_weight, sigma, reset=not is_warm_start))
        except BaseException:
            self.__dict__ = previous_state  # a failed fit leaves the previous one intact
            raise
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The value of `model_` for each row of X, which has the same columns as in `fit`, in the same order."""
        return self._get_fitted_model().predict(self._encode_features(X))

    def plot(self, X: Any = None, y: Any = None) -> Figure:
        """The four plots below in one figure. Without X and y, only those that need no measurements."""
        model = self._get_fitted_model()
        X, y = self._encode_optional_rows(X, y)
        return draw_overview(_create_figure(), model, X, y)

    def plot_front(self, ax: Axes | None = None) -> Axes:
        """Training error against size, with `model_` marked."""
        model = self._get_fitted_model()
        return draw_front(ax or _create_figure().subplots(), model)

    def plot_predictions(self, X: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Predicted against measured values."""
        model, X = self._get_fitted_model(), self._encode_features(X)
        return draw_predictions(ax or _create_figure().subplots(), model, X, _to_target_values(y, len(X)))

    def plot_residuals(self, X: Any, y: Any, ax: Axes | None = None) -> Axes:
        """Measured minus predicted values, against predicted values."""
        model, X = self._get_fitted_model(), self._encode_features(X)
        return draw_residuals(ax or _create_figure().subplots(), model, X, _to_target_values(y, len(X)))

    def plot_response(self, X: Any = None, y: Any = None) -> Figure:
        """The formula along each of its variables, with the others at their medians in X, or else in mid-range."""
        model = self._get_fitted_model()
        X, y = self._encode_optional_rows(X, y)
        return draw_responses(_create_figure(), model, X, y)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _get_fitted_model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    def _build_objective(
        self, X: Any, y: Any, sample_weight: Any = None, sigma: Any = None, reset: bool = True
    ) -> Objective:
        """Validate the training data. Unless `reset` is true, X must have the columns of the previous fit."""
        loss = get_loss(getattr(self, "loss", DEFAULT_LOSS.name))
        matrix, schema = self._encode_training_features(X, sample_weight, reset)
        check_features(matrix, schema.names)
        if reset:
            self._target_name = _infer_target_name(y, schema)
        y = _to_target_values(y, len(matrix))
        _check_target_magnitude(y, self._target_name)
        dataset = build_dataset(
            matrix, y, schema, target_name=self._target_name, sample_weight=sample_weight, sigma=sigma
        )
        return Objective(dataset, loss)

    def _encode_optional_rows(self, X: Any, y: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
        if X is None:
            return None, None
        X = self._encode_features(X)
        return X, None if y is None else _to_target_values(y, len(X))

    def _add_new_labels(self, X: Any) -> Any:
        """X with a schema that covers all its labels. Unlike `refit`, a continued search can use new indicators."""
        if not frames.is_frame(X):
            return X
        return FrameWithSchema(X, self.model_.schema.add_new_labels(self._validate_frame(X, reset=False)))

    def _encode_training_features(self, X: Any, sample_weight: Any, reset: bool) -> tuple[np.ndarray, FeatureSchema]:
        """X as a float64 matrix, and its schema: a new one if `reset`, or else the model's with new frequencies."""
        schema = None if reset else self.model_.schema
        if isinstance(X, FrameWithSchema):
            X, schema = X
        if not frames.is_frame(X):
            matrix = self._validate_array(X, reset)
            return matrix, schema or FeatureSchema(tuple(self._get_input_names()))
        frame = self._validate_frame(X, reset)
        row_mask = find_weighted_rows(sample_weight, len(frame))
        schema = schema.fit_frequencies(frame, row_mask) if schema else FeatureSchema.from_frame(frame, row_mask)
        return schema.encode_frame(frame, () if reset else self.model_.used_columns), schema

    def _encode_features(self, X: Any) -> np.ndarray:
        """X as a finite float64 matrix for `model_`, copied only if necessary."""
        schema = self.model_.schema
        if frames.is_frame(X):
            matrix = schema.encode_frame(self._validate_frame(X, reset=False), self.model_.used_columns)
        else:
            matrix = self._validate_array(X, reset=False)
        check_features(matrix, schema.names)
        return matrix

    def _validate_array(self, X: Any, reset: bool) -> np.ndarray:
        if not reset and not self.model_.schema.is_numeric:
            raise ValueError(
                "The model was fitted on a data frame with columns of labels or dates, so X must be such a frame too."
            )
        if isinstance(X, np.ma.MaskedArray) or (isinstance(X, np.ndarray) and X.dtype.kind in "mM"):
            X = to_float_array("X", X)  # scikit-learn would discard the mask or the unit of time
        matrix = check_array(X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            check_shape(*matrix.shape)
        return matrix

    def _validate_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """X in pandas, under the column names of the schema."""
        frame = frames.to_pandas_frame(X)
        if not frame.shape[1]:
            raise ValueError("X has no columns.")
        if frame.columns.has_duplicates:
            raise ValueError(f"X has more than one column named {Counter(frame.columns).most_common(1)[0][0]!r}.")
        validate_data(self, frame, reset=reset, skip_check_array=True)
        return frame.set_axis(self._get_input_names(), axis="columns")

    def _get_input_names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{index}" for index in range(self.n_features_in_)]


def _create_figure() -> Figure:
    return plt.figure(layout="constrained")


def _infer_target_name(y: Any, schema: FeatureSchema) -> str:
    name = next(iter(frames.list_column_labels(y)), None) if frames.is_frame(y) else getattr(y, "name", None)
    if isinstance(name, str) and name:
        return name
    return "target" if "y" in schema.names else "y"


def _to_target_values(y: Any, row_count: int) -> np.ndarray:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    values = to_float_array("y", y)
    if values.ndim == 2:
        if values.shape[1] > 1:
            raise ValueError(f"y has {values.shape[1]} columns. Fit one at a time, or use MultiOutputRegressor.")
        values = column_or_1d(values, warn=True)
    return to_row_values("y", values, row_count)


def _check_target_magnitude(y: np.ndarray, name: str) -> None:
    magnitude = max(y.max(), -y.min())
    if magnitude and not _MIN_TARGET_MAGNITUDE <= magnitude <= _MAX_TARGET_MAGNITUDE:
        raise ValueError(
            f"The magnitude of {name!r} reaches {magnitude:.3g}. Change its unit to bring that within 1e±140."
        )
