"""The losses that a fit can minimize.

Kernels solve only weighted least squares. A loss reduces itself to that by one step of iteratively reweighted least
squares (IRLS), in `Loss.compute_working_problem`.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, override

import numpy as np

from symnagp.data.validation import check_choice


class Link:
    """The function that maps a prediction to the linear predictor, which a formula models. This one is the identity."""

    def apply_link(self, prediction: np.ndarray) -> np.ndarray:
        return prediction

    def compute_derivative(self, prediction: np.ndarray) -> np.ndarray | float:
        return 1.0


class WorkingProblem(NamedTuple):
    """The least-squares approximation of a loss: the sum of ((response - linear predictor) / error_scale)**2."""

    response: np.ndarray
    error_scale: np.ndarray  # the working weights are 1 / error_scale**2, which could overflow if stored


class Loss(ABC):
    """A subclass sets `name`, defines `compute_error_scale`, and is listed in LOSSES.

    If its error scale depends on the prediction, it also overrides `compute_values` and `fit_intercept`.
    """

    name: ClassVar[str]  # as users and saved models spell it
    link: ClassVar[Link] = Link()
    is_relative: ClassVar[bool] = False  # whether metrics and plots show errors as fractions of the target

    @abstractmethod
    def compute_error_scale(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        """The positive unit in which each row's error is measured."""

    def find_invalid_rows(self, y: np.ndarray) -> np.ndarray:
        """The indices at which `y` is outside the loss's domain. By default there are none."""
        return np.empty(0, int)

    def check_target(self, y: np.ndarray, target_name: str) -> None:
        invalid_rows = self.find_invalid_rows(y)
        if len(invalid_rows):
            raise ValueError(
                f"The {self.name} loss is undefined where {target_name!r} is {y[invalid_rows[0]]:zg}, as in "
                f"{len(invalid_rows):,} of {len(y):,} rows. Drop those rows, or use the squared loss."
            )

    def compute_values(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        """The loss of each row."""
        return ((prediction - y) / self.compute_error_scale(y, prediction)) ** 2

    def fit_intercept(self, y: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
        """The constant prediction of least loss."""
        return float(np.average(y, weights=combine_weights(self.compute_error_scale(y, y), sample_weight)))

    def compute_working_problem(self, y: np.ndarray, prediction: np.ndarray) -> WorkingProblem:
        """The working response and error scale of IRLS at `prediction`."""
        derivative = self.link.compute_derivative(prediction)
        # The response is link(prediction) + (y - prediction) * derivative, arranged to be exactly y for the identity.
        offset = self.link.apply_link(prediction) - prediction * derivative
        return WorkingProblem(y * derivative + offset, self.compute_error_scale(y, prediction) * np.abs(derivative))


class SquaredLoss(Loss):
    name = "squared"

    @override
    def compute_error_scale(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return np.ones(len(y))


class RelativeLoss(Loss):
    name = "relative"
    is_relative = True

    @override
    def compute_error_scale(self, y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return np.abs(y)

    @override
    def find_invalid_rows(self, y: np.ndarray) -> np.ndarray:
        return np.flatnonzero(y == 0)


DEFAULT_LOSS = SquaredLoss()
LOSSES: dict[str, Loss] = {loss.name: loss for loss in [DEFAULT_LOSS, RelativeLoss()]}


def get_loss(name: str) -> Loss:
    check_choice("loss", name, LOSSES)
    return LOSSES[name]


def combine_weights(error_scale: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
    """sample_weight / error_scale**2, up to a common factor that prevents overflow."""
    weights = (error_scale.min() / error_scale) ** 2
    return weights if sample_weight is None else weights * sample_weight
