"""The covariance of a formula's parameters, from its Gram matrix."""

import math

import numpy as np

from symnagp.numerics.arrays import allocate_zeros
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import cholesky, solve_cholesky


@compile_helper
def compute_covariance(gram: np.ndarray) -> np.ndarray:
    """The inverse of JᵀJ, which is the parameters' covariance for a noise variance of 1.

    A parameter that is collinear with earlier ones is held fixed: its row and column are 0.
    """
    count = len(gram) - 1
    factor, covariance = cholesky(gram, count), allocate_zeros(count, count)
    for i in range(count):
        covariance[i, i] = 1.0
        solve_cholesky(factor, covariance[i])
    return covariance


@compile_kernel
def compute_variances(gram: np.ndarray) -> np.ndarray:
    """The diagonal of the covariance, with infinity for a parameter that is collinear with earlier ones."""
    covariance = compute_covariance(gram)
    variances = np.empty(len(covariance))
    for i in range(len(covariance)):
        variances[i] = covariance[i, i] if covariance[i, i] else math.inf
    return variances
