"""Standard errors and confidence intervals of fitted constants, from the linearized formula."""

import math

import numpy as np
lazy from scipy.special import stdtrit

from symnagp.numerics.linalg import COLLINEARITY_THRESHOLD
from symnagp.optimize.covariance import compute_variances
from symnagp.optimize.objective import Objective

CONFIDENCE_LEVEL = 0.95
_MIN_NULL_COMPONENT = 1e-6  # a parameter whose squared projection on the null space is larger is not identifiable


def compute_standard_errors(gram: np.ndarray, objective: Objective) -> tuple[np.ndarray, int]:
    """Each parameter's standard error and the degrees of freedom, from the Gram matrix on `objective.batch`.

    A standard error is infinite if the parameter is not identifiable, and NaN without degrees of freedom.
    """
    dataset, count = objective.dataset, len(gram) - 1
    if not np.isfinite(gram).all():
        return np.full(count, np.nan), dataset.row_count - count
    variances, rank = _compute_marginal_variances(gram)
    degrees_of_freedom = dataset.row_count - rank
    noise_variance = _estimate_noise_variance(gram[-1, -1], degrees_of_freedom, objective)
    with np.errstate(invalid="ignore"):
        return np.where(np.isinf(variances), np.inf, np.sqrt(variances * noise_variance)), degrees_of_freedom


def _estimate_noise_variance(loss: float, degrees_of_freedom: int, objective: Objective) -> float:
    """The variance of a weighted residual. Error bars are taken as absolute, unless the residuals are larger."""
    observed = loss / degrees_of_freedom if degrees_of_freedom > 0 else math.nan
    sigma, sample_weight = objective.dataset.sigma, objective.dataset.sample_weight
    if sigma is None:
        return observed
    max_relative_weight = 1.0 if sample_weight is None else np.max(sample_weight / sample_weight.mean())
    return np.fmax(observed, np.max((objective.batch.sqrt_weights * sigma) ** 2) / max_relative_weight)


def _compute_marginal_variances(gram: np.ndarray) -> tuple[np.ndarray, int]:
    """Each parameter's variance, infinite for all that take part in a collinearity, and the Jacobian's rank."""
    norms = np.sqrt(gram.diagonal())
    norms[norms == 0] = 1.0
    normalized = gram / norms / norms[:, None]
    # Cholesky's pivots show only the last parameter of a collinearity, and miss some near ones. Eigenvectors show all.
    eigenvalues, eigenvectors = np.linalg.eigh(normalized[:-1, :-1], UPLO="L")
    null_basis = eigenvectors[:, eigenvalues <= COLLINEARITY_THRESHOLD]
    null_projector = null_basis @ null_basis.T
    normalized[:-1, :-1] += null_projector  # the inverse of this sum is the pseudoinverse plus the projector
    with np.errstate(over="ignore"):
        variances = (compute_variances(normalized) - null_projector.diagonal()) / norms[:-1] ** 2
    variances[null_projector.diagonal() > _MIN_NULL_COMPONENT] = np.inf
    return variances, len(eigenvalues) - null_basis.shape[1]


def compute_critical_value(degrees_of_freedom: int) -> float:
    """A confidence interval's half-width in standard errors: Student's t, or normal without degrees of freedom."""
    return float(stdtrit(degrees_of_freedom if degrees_of_freedom > 0 else math.inf, (1 + CONFIDENCE_LEVEL) / 2))
