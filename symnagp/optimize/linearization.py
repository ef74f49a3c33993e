"""A tape's parameters, and its Gauss-Newton linearization with respect to them.

The *Gram matrix* is the lower triangle of [J r]ᵀ[J r], for the weighted Jacobian J and the weighted residuals r. Its
last row therefore holds Jᵀr and then the loss rᵀr.

`ties` maps nodes to parameters. Each of its rows is a pair (node, representative) of fitted constants, and says that
the node always has the representative's value. Every other fitted constant is a parameter of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch
from symnagp.numerics.arrays import allocate_aligned, allocate_zeros, copy_array, fill_array
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import add_products, add_scaled, cholesky, dot
from symnagp.tape.autodiff import run_backward_pass
from symnagp.tape.evaluation import BLOCK_ROWS, run_forward_pass
from symnagp.tape.layout import Tape, get_subtree_start
from symnagp.tape.opcodes import ADD, CONSTANT, MUL

NO_TIES = np.empty((0, 2), np.int64)
_MIN_LEVERAGE_COMPLEMENT = 1e-3  # the lower bound on 1 - leverage


class Parameters(NamedTuple):
    """The *coefficients* are the parameters in which the formula is linear: those of the terms of its root's sum."""

    nodes: np.ndarray  # each parameter's node, coefficients first; then len(tape), the row of the residuals
    term_coefficients: np.ndarray  # for each parameter, the index of its term's coefficient, or -1
    coefficient_count: int
    ties: np.ndarray


@compile_helper
def _is_tied(ties: np.ndarray, column: int, node: int) -> bool:
    """Whether `node` is in this column of `ties`: 0 for a node that follows another, and 1 for a representative."""
    i = 0
    while i < len(ties) and ties[i, column] != node:
        i += 1
    return i < len(ties)


@compile_helper
def _find_free_coefficient(tape: Tape, term: int, ties: np.ndarray) -> int:
    """A fitted constant that multiplies all of `term` and is in no tie, or -1."""
    factor = term - 1 if tape[term].op == MUL else term
    while factor >= get_subtree_start(tape, term):
        if tape[factor].op == CONSTANT and not _is_tied(ties, 0, factor) and not _is_tied(ties, 1, factor):
            return factor
        factor -= tape[factor].span
    return -1


@compile_kernel
def find_parameters(tape: Tape, ties: np.ndarray) -> Parameters:
    nodes, term_coefficients = np.empty(len(tape) + 1, np.int64), np.empty(len(tape) + 1, np.int64)
    root = len(tape) - 1
    count = coefficient_count = 0
    for is_coefficient_pass in (True, False):
        coefficient_count, coefficient_index = count, -1
        term = root - 1 if tape[root].op == ADD else root
        while term >= 0:
            coefficient = _find_free_coefficient(tape, term, ties)
            coefficient_index += coefficient >= 0
            for node in range(get_subtree_start(tape, term), term + 1):
                is_parameter = tape[node].op == CONSTANT and not _is_tied(ties, 0, node)
                if is_parameter and (node == coefficient) == is_coefficient_pass:
                    nodes[count] = node
                    term_coefficients[count] = coefficient_index if coefficient >= 0 else -1
                    count += 1
            term -= tape[term].span
    nodes[count] = len(tape)
    return Parameters(nodes[: count + 1], term_coefficients[:count], coefficient_count, ties)


@compile_helper
def find_constant_nodes(tape: Tape) -> np.ndarray:
    """The nodes of an untied tape's parameters, in the order of its Gram matrix."""
    return find_parameters(tape, np.empty((0, 2), np.int64)).nodes[:-1]


@compile_helper
def linearize_tape(
    tape: Tape, batch: Batch, start: int, row_count: int, values: np.ndarray, adjoints: np.ndarray, all_nodes: bool
) -> None:
    """Overwrite each node's `values` and weighted `adjoints` on `row_count` rows from `start` on.

    adjoints[len(tape)] receives the weighted residuals. Unless `all_nodes`, only the constants' adjoints are valid.
    """
    root, stop = len(tape) - 1, start + row_count
    sqrt_weights, target = batch.sqrt_weights[start:stop], batch.target[start:stop]
    run_forward_pass(tape, batch.columns, start, row_count, values)
    copy_array(adjoints[root, :row_count], sqrt_weights)
    run_backward_pass(tape, row_count, values, adjoints, all_nodes)
    residuals, predictions = adjoints[root + 1, :row_count], values[root, :row_count]
    for row in range(row_count):
        residuals[row] = sqrt_weights[row] * (target[row] - predictions[row])


@compile_kernel
def compute_gram(tape: Tape, nodes: np.ndarray, ties: np.ndarray, batch: Batch) -> np.ndarray:
    """The Gram matrix for the parameters at `nodes`, whose last element must be len(tape)."""
    values, adjoints = allocate_aligned(len(tape), BLOCK_ROWS), allocate_aligned(len(tape) + 1, BLOCK_ROWS)
    gram = allocate_zeros(len(nodes), len(nodes))
    for start in range(0, len(batch.target), BLOCK_ROWS):
        row_count = min(BLOCK_ROWS, len(batch.target) - start)
        linearize_tape(tape, batch, start, row_count, values, adjoints, False)
        for i in range(len(ties)):
            add_scaled(adjoints[ties[i, 1], :row_count], 1.0, adjoints[ties[i, 0], :row_count])
        add_products(gram, adjoints, nodes, adjoints, nodes, row_count)
        if not get_gram_loss(gram) < math.inf:
            break
    return gram


@compile_helper
def get_gram_loss(gram: np.ndarray) -> float:
    return gram[-1, -1]


@compile_kernel
def compute_leave_one_out(tape: Tape, batch: Batch, gram: np.ndarray) -> tuple[float, float, float]:
    """The loss, its first-order leave-one-out estimate (PRESS), and the total leverage of the rows of `batch`.

    A row's leverage is the variance of the prediction there, over that of the noise. The total skips the rows at which
    the formula is undefined.
    """
    nodes = find_constant_nodes(tape)
    factor = cholesky(gram, len(nodes))
    values, adjoints = allocate_aligned(len(tape), BLOCK_ROWS), allocate_aligned(len(tape) + 1, BLOCK_ROWS)
    loss = leave_one_out_loss = total_leverage = 0.0
    for start in range(0, len(batch.target), BLOCK_ROWS):
        row_count = min(BLOCK_ROWS, len(batch.target) - start)
        linearize_tape(tape, batch, start, row_count, values, adjoints, False)
        residuals = adjoints[len(tape), :row_count]
        leverages = values[0, :row_count]  # reuses a row that is no longer needed
        _compute_leverages(leverages, adjoints, nodes, factor)
        loss += dot(residuals, residuals)
        for row in range(row_count):
            residuals[row] /= max(1.0 - leverages[row], _MIN_LEVERAGE_COMPLEMENT)
            leverages[row] = math.sqrt(leverages[row]) if leverages[row] >= 0 else 0.0  # so that `dot` sums them
        leave_one_out_loss += dot(residuals, residuals)
        total_leverage += dot(leverages, leverages)
    return loss, leave_one_out_loss, total_leverage


@compile_helper
def _compute_leverages(out: np.ndarray, adjoints: np.ndarray, nodes: np.ndarray, factor: np.ndarray) -> None:
    """Overwrite `out` with the diagonal of the hat matrix, by orthonormalizing adjoints[nodes] in their own storage."""
    row_count = len(out)
    fill_array(out, 0.0)
    for i in range(len(factor)):
        direction = adjoints[nodes[i], :row_count]
        for j in range(i):
            add_scaled(direction, -factor[i, j], adjoints[nodes[j], :row_count])
        for row in range(row_count):
            direction[row] *= factor[i, i]
            out[row] += direction[row] * direction[row]
