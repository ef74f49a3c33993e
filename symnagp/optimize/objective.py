"""What a fit minimizes: a loss on a dataset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symnagp.data.batch import Batch, compute_target_scale, make_batch
from symnagp.data.dataset import Dataset
from symnagp.optimize.losses import DEFAULT_LOSS, Loss, SquaredLoss, combine_weights


@dataclass(frozen=True, eq=False)
class Objective:
    """If the dataset has error bars, the objective is χ², and `loss` only decides how errors are reported."""

    dataset: Dataset
    loss: Loss = DEFAULT_LOSS

    def __post_init__(self) -> None:
        if self.dataset.sigma is None:
            self.loss.check_target(self.dataset.y, self.dataset.target_name)

    @property
    def minimizes_rmse(self) -> bool:
        return self.dataset.sigma is None and isinstance(self.loss, SquaredLoss)

    @cached_property
    def batch(self) -> Batch:
        """The objective as weighted least squares, linearized at the intercept-only fit."""
        dataset = self.dataset
        if dataset.sigma is None:
            intercept = self.loss.fit_intercept(dataset.y, dataset.sample_weight)
            response, error_scale = self.loss.compute_working_problem(dataset.y, np.full(dataset.row_count, intercept))
        else:
            response, error_scale = dataset.y.copy(), dataset.sigma
        return make_batch(dataset.columns, response, combine_weights(error_scale, dataset.sample_weight))

    @property
    def weights(self) -> np.ndarray:
        """The weight of each row's squared error, as a fraction of the largest."""
        return (self.batch.sqrt_weights / self.batch.sqrt_weights.max()) ** 2

    @cached_property
    def target_scale(self) -> float:
        """The weighted RMSE that corresponds to a loss of 1 on `batch`."""
        return compute_target_scale(self.batch.target, self.weights)
