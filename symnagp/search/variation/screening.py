"""Screen a whole library by the paper's angle criterion.

A mutation adds the direction u·g to the span of the directions that it retains, where g is a library entry and u is a
multiplier. With t the part of the target orthogonal to that span, the remaining loss is |t|² sin²θ, where θ is the
angle between t and the part of u·g orthogonal to the span.

Projecting every entry would be slow, so a few random probe vectors are projected instead. Their products with u·g
estimate the norm of its orthogonal part without cancellation, and only the best few entries are then measured exactly.

Vectors are rows of one `workspace` matrix, whose last SCREENING_ROWS rows belong to this module.
"""

import math

import numpy as np

from symnagp.numerics.arrays import allocate_zeros, copy_array, make_range
from symnagp.numerics.jit import compile_helper
from symnagp.numerics.linalg import (
    COLLINEARITY_THRESHOLD,
    add_products,
    add_scaled,
    cholesky,
    dot,
    solve_cholesky,
    solve_lower,
)
from symnagp.numerics.rng import RngState, draw_integer
from symnagp.search.variation.library import Library

_PROBE_COUNT = 7
_SHORTLIST_LENGTH = 8
SCREENING_ROWS = 1 + _PROBE_COUNT + _SHORTLIST_LENGTH  # the target, the probes, and the shortlist's directions


@compile_helper
def get_target_row(workspace: np.ndarray) -> int:
    return len(workspace) - SCREENING_ROWS


@compile_helper
def _subtract_combination(out: np.ndarray, coefficients: np.ndarray, workspace: np.ndarray, basis: np.ndarray) -> None:
    """out -= coefficients @ workspace[basis], four vectors in each pass, since loading and storing `out` dominates."""
    length, unrolled_count = len(out), len(basis) // 4 * 4
    for j in range(0, unrolled_count, 4):
        v0, v1 = workspace[basis[j], :length], workspace[basis[j + 1], :length]
        v2, v3 = workspace[basis[j + 2], :length], workspace[basis[j + 3], :length]
        c0, c1, c2, c3 = coefficients[j], coefficients[j + 1], coefficients[j + 2], coefficients[j + 3]
        for row in range(length):
            out[row] = out[row] - c0 * v0[row] - c1 * v1[row] - c2 * v2[row] - c3 * v3[row]
    for j in range(unrolled_count, len(basis)):
        add_scaled(out, -coefficients[j], workspace[basis[j], :length])


@compile_helper
def project_onto_complement(workspace: np.ndarray, basis: np.ndarray, library: Library, rng: RngState) -> np.ndarray:
    """Orthogonalize the target and new probes against workspace[basis], and then the probes against the target.

    Returns the Cholesky factor of the basis's Gram matrix.
    """
    row_count = library.semantics.shape[1]
    vectors = make_range(get_target_row(workspace), 1 + _PROBE_COUNT)
    target, probes = workspace[vectors[0], :row_count], vectors[1:]
    gram = allocate_zeros(len(basis), len(basis))
    add_products(gram, workspace, basis, workspace, basis, row_count)
    factor = cholesky(gram, len(basis))
    for probe in probes:
        copy_array(workspace[probe, :row_count], library.random_signs[draw_integer(rng, row_count) :])
    coefficients = allocate_zeros(len(vectors), len(basis))
    add_products(coefficients, workspace, vectors, workspace, basis, row_count)
    for i in range(len(vectors)):
        solve_cholesky(factor, coefficients[i])
        _subtract_combination(workspace[vectors[i], :row_count], coefficients[i], workspace, basis)
    squared_norm = dot(target, target)
    for probe in probes:
        add_scaled(workspace[probe, :row_count], -dot(workspace[probe, :row_count], target) / squared_norm, target)
    return factor


@compile_helper
def _estimate_loss_ratios(workspace: np.ndarray, multiplier: np.ndarray, library: Library) -> np.ndarray:
    """An estimate of sin²θ for each entry."""
    row_count, entry_count, vector_count = len(multiplier), len(library.entries), 1 + _PROBE_COUNT
    multiplier_squared_norm = dot(multiplier, multiplier)
    vectors, vector_sums = np.empty((vector_count, row_count), np.float32), np.empty(vector_count)
    for i in range(vector_count):
        vector = workspace[get_target_row(workspace) + i, :row_count]
        normalizer = 1 / math.sqrt(multiplier_squared_norm * (_PROBE_COUNT if i else dot(vector, vector)))
        vector_sums[i] = dot(vector, multiplier) * normalizer
        for row in range(row_count):
            vectors[i, row] = vector[row] * multiplier[row] * normalizer
    products, ratios = allocate_zeros(entry_count, vector_count), np.empty(entry_count)
    add_products(
        products, library.semantics, make_range(0, entry_count), vectors, make_range(0, vector_count), row_count
    )
    for entry in range(entry_count):
        offset = library.entries[entry].mean / library.entries[entry].std  # undoes the centering of its semantics
        squared_orthogonal = 1e-12
        for i in range(1, vector_count):
            squared_orthogonal += (products[entry, i] + offset * vector_sums[i]) ** 2
        parallel = products[entry, 0] + offset * vector_sums[0]
        ratios[entry] = squared_orthogonal / (squared_orthogonal + parallel**2)
    return ratios


@compile_helper
def _pop_argmin(costs: np.ndarray) -> int:
    """The index of the least cost, which is overwritten with infinity."""
    best_index, best_cost = 0, math.inf
    for index in range(len(costs)):
        if costs[index] < best_cost:
            best_index, best_cost = index, costs[index]
    costs[best_index] = math.inf
    return best_index


@compile_helper
def screen_library(
    workspace: np.ndarray,
    basis: np.ndarray,
    factor: np.ndarray,
    multiplier: np.ndarray,
    library: Library,
    size_penalties: np.ndarray,
) -> tuple[int, float, float]:
    """The entry g that minimizes loss * size_penalties[size], or -1; that loss; and the best coefficient of u·g.

    `workspace` and `factor` come from `project_onto_complement`, and stay valid for further calls.
    """
    row_count = len(multiplier)
    costs = _estimate_loss_ratios(workspace, multiplier, library)
    for index in range(len(costs)):
        costs[index] *= size_penalties[library.entries[index].size]

    shortlist = np.empty(_SHORTLIST_LENGTH, np.int64)
    directions = make_range(len(workspace) - _SHORTLIST_LENGTH, _SHORTLIST_LENGTH)
    for i in range(_SHORTLIST_LENGTH):
        index = shortlist[i] = _pop_argmin(costs)
        direction, semantics = workspace[directions[i], :row_count], library.semantics[index]
        offset = library.entries[index].mean / library.entries[index].std
        for row in range(row_count):
            direction[row] = multiplier[row] * (semantics[row] + offset)

    basis_products = allocate_zeros(_SHORTLIST_LENGTH, len(basis))
    add_products(basis_products, workspace, directions, workspace, basis, row_count)
    target = workspace[get_target_row(workspace), :row_count]
    initial_loss = dot(target, target)
    best, best_cost = (-1, math.inf, 0.0), math.inf
    for i in range(_SHORTLIST_LENGTH):
        direction, entry = workspace[directions[i], :row_count], library.entries[shortlist[i]]
        squared_norm, target_product = dot(direction, direction), dot(direction, target)
        squared_orthogonal = squared_norm - solve_lower(factor, basis_products[i])
        loss = max(initial_loss - target_product**2 / squared_orthogonal, 1e-12 * initial_loss)
        cost = loss * size_penalties[entry.size]
        is_independent = squared_orthogonal > 10 * COLLINEARITY_THRESHOLD * squared_norm
        if is_independent and cost < best_cost:
            best, best_cost = (shortlist[i], loss, target_product / squared_orthogonal / entry.std), cost
    return best
