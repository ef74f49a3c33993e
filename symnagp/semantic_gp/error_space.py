"""Kernels for the geometry of an individual's error vectors.

`outputs` has shape (expressions, training rows). `sqrt_weights` has one entry for each training row and its squares
sum to 1, so the Euclidean norm of a weighted error vector is an RMSE.
"""

import math

import numpy as np

from symnagp.numerics.arrays import allocate_zeros, fill_array
from symnagp.numerics.jit import compile_helper, compile_kernel, compile_reduction
from symnagp.numerics.linalg import add_scaled, cholesky, dot, solve_cholesky


@compile_reduction
def compute_rmse(predictions: np.ndarray, target: np.ndarray, sqrt_weights: np.ndarray) -> float:
    total = 0.0
    for row in range(len(target)):
        error = sqrt_weights[row] * (predictions[row] - target[row])
        total += error * error
    return math.sqrt(total)


@compile_kernel
def apply_geometric_step(
    outputs: np.ndarray,
    step: float,
    first: np.ndarray,
    second: np.ndarray,
    target: np.ndarray,
    sqrt_weights: np.ndarray,
) -> float:
    """Add step * (first - second) to `outputs[0]` in place, and return the RMSE of the result."""
    predictions = outputs[0]
    for row in range(len(predictions)):
        predictions[row] += step * (first[row] - second[row])
    return compute_rmse(predictions, target, sqrt_weights)


@compile_kernel
def compute_error_ratios(outputs: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return eA / eB, the ratio of the errors of `outputs[0]` and `outputs[1]`, for each row where eB is not 0."""
    ratios = np.empty(len(target))
    count = 0
    for row in range(len(target)):
        ratios[count] = (outputs[0, row] - target[row]) / (outputs[1, row] - target[row])
        count += outputs[1, row] != target[row]  # branchless: the next row overwrites an undefined ratio
    return ratios[:count]


@compile_kernel
def solve_least_squares(basis: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return the weights that minimize |weights @ basis - vector|. A row collinear with earlier rows gets weight 0."""
    count = len(basis)
    gram = allocate_zeros(count, count)
    weights = np.empty(count)
    for i in range(count):
        weights[i] = dot(basis[i], vector)
        for j in range(i + 1):
            gram[i, j] = dot(basis[i], basis[j])
    solve_cholesky(cholesky(gram, count), weights)
    return weights


@compile_helper
def _compute_weighted_sum(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    total = np.empty(vectors.shape[1])
    fill_array(total, 0.0)
    for i in range(len(vectors)):
        add_scaled(total, weights[i], vectors[i])
    return total


@compile_kernel
def compute_angle_to_span(basis: np.ndarray, vector: np.ndarray) -> float:
    """Return the angle in [0, pi/2] between `vector` and the span of the rows of `basis`. A zero vector has angle 0."""
    projection = _compute_weighted_sum(basis, solve_least_squares(basis, vector))
    projection_squared_norm = dot(projection, projection)
    residual = projection  # reuses the buffer
    add_scaled(residual, -1.0, vector)
    return math.atan2(math.sqrt(dot(residual, residual)), math.sqrt(projection_squared_norm))


@compile_reduction
def _compute_diversity(outputs: np.ndarray, sqrt_weights: np.ndarray) -> float:
    """Return the weighted mean, over the training rows, of the standard deviation across the expressions."""
    row_count = len(sqrt_weights)
    uniform_weights = np.empty(len(outputs))
    fill_array(uniform_weights, 1 / len(outputs))
    mean = _compute_weighted_sum(outputs, uniform_weights)
    variance = np.empty(row_count)
    fill_array(variance, 0.0)
    for i in range(len(outputs)):
        values, weight = outputs[i], uniform_weights[i]
        for row in range(row_count):
            variance[row] += weight * (values[row] - mean[row]) * (values[row] - mean[row])
    total = 0.0
    for row in range(row_count):
        total += sqrt_weights[row] * sqrt_weights[row] * math.sqrt(variance[row])
    return total


@compile_kernel
def compute_measures(
    outputs: np.ndarray, weights: np.ndarray, target: np.ndarray, sqrt_weights: np.ndarray
) -> tuple[float, float, float, float]:
    """Return the `error`, `angle`, `diversity` and `total_error` of the individual `weights @ outputs`.

    The angle is between the first error vector and the span of the others.
    """
    error_vectors = np.empty(outputs.shape)
    total_error = 0.0
    for i in range(len(outputs)):
        values, error_vector = outputs[i], error_vectors[i]
        for row in range(len(target)):
            error_vector[row] = sqrt_weights[row] * (values[row] - target[row])
        total_error += math.sqrt(dot(error_vector, error_vector))
    # Combine the outputs, not the error vectors: subtracting the target from a huge output loses it to rounding.
    error = compute_rmse(_compute_weighted_sum(outputs, weights), target, sqrt_weights)
    angle = compute_angle_to_span(error_vectors[1:], error_vectors[0])
    return error, angle, _compute_diversity(outputs, sqrt_weights), total_error
