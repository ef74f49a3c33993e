"""Levenberg-Marquardt with variable projection: at each step, the linear coefficients are solved for exactly."""

import math
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch
from symnagp.numerics.arrays import copy_array, fill_array
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import cholesky, solve_cholesky, solve_lower
from symnagp.optimize.linearization import NO_TIES, Parameters, compute_gram, find_parameters, get_gram_loss
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.layout import Tape

_INITIAL_DAMPING = 1e-6
_DAMPING_FACTOR = 8
_MIN_DAMPING_AFTER_FAILURE = 0.5
_OPTIMISM = 1.5  # how many times its predicted decrease the loss is assumed able to fall
_MAX_REFINEMENTS = 8
_CANCELLATION_LIMIT = 1e-7  # an inferred loss below this fraction of the previous one is mostly rounding error


class Fit(NamedTuple):
    """A tape with its complexity, its loss on some batch, and its Gram matrix there."""

    tape: Tape
    size: int
    loss: float
    gram: np.ndarray

    @property
    def constant_count(self) -> int:
        return len(self.gram) - 1


def fit_tape(tape: Tape, batch: Batch, max_steps: int, tolerance: float, loss_threshold: float = math.inf) -> Fit:
    """Overwrite the constants of `tape` as `optimize_constants` does."""
    loss, gram = optimize_constants(tape, NO_TIES, batch, max_steps, tolerance, loss_threshold)
    return Fit(tape, compute_complexity(tape), loss, gram)


def measure_tape(tape: Tape, batch: Batch) -> Fit:
    """The fit of `tape` with its constants unchanged."""
    gram = compute_gram(tape, find_parameters(tape, NO_TIES).nodes, NO_TIES, batch)
    return Fit(tape, compute_complexity(tape), gram[-1, -1], gram)


@compile_helper
def _update_coefficients(tape: Tape, parameters: Parameters, gram: np.ndarray) -> None:
    """Overwrite the coefficients with their optimum, and update `gram` to match without another pass over the rows."""
    count, coefficient_count = len(gram) - 1, parameters.coefficient_count
    step = np.empty(coefficient_count)
    copy_array(step, gram[count])
    gram[count, count] -= solve_cholesky(cholesky(gram, coefficient_count), step)
    jacobian_scales = np.empty(count + 1)  # a derivative inside a term is proportional to the term's coefficient
    fill_array(jacobian_scales, 1.0)
    for i in range(coefficient_count, count):
        for j in range(coefficient_count):
            gram[count, i] -= gram[i, j] * step[j]
        coefficient = parameters.term_coefficients[i]
        if coefficient >= 0 and tape[parameters.nodes[coefficient]].value != 0:
            jacobian_scales[i] += step[coefficient] / tape[parameters.nodes[coefficient]].value
    for j in range(coefficient_count):
        tape[parameters.nodes[j]].value += step[j]
        gram[count, j] = 0.0
    for i in range(coefficient_count, count + 1):
        for j in range(i + 1):
            gram[i, j] *= jacobian_scales[i] * jacobian_scales[j]


@compile_helper
def _solve_linear_coefficients(tape: Tape, parameters: Parameters, batch: Batch) -> np.ndarray:
    """Overwrite the coefficients with their optimum for the other parameters, and return the Gram matrix there."""
    # A tied parameter can span terms whose coefficients change differently, so its derivatives cannot be rescaled.
    is_stale = len(parameters.ties) > 0 and parameters.coefficient_count > 0
    for _ in range(_MAX_REFINEMENTS):
        gram = compute_gram(tape, parameters.nodes, parameters.ties, batch)
        measured_loss = get_gram_loss(gram)
        _update_coefficients(tape, parameters, gram)
        if get_gram_loss(gram) >= _CANCELLATION_LIMIT * measured_loss and not is_stale:
            return gram
        if not measured_loss < math.inf:
            break
        is_stale = False
    gram[-1, -1] = measured_loss
    return gram


@compile_helper
def _add_damping(gram: np.ndarray, coefficient_count: int, damping: float) -> np.ndarray:
    """A damped copy of `gram`. Marquardt's scaling uses the part of each derivative orthogonal to the coefficients'."""
    damped, cross_products = gram.copy(), np.empty(coefficient_count)
    factor = cholesky(gram, coefficient_count)
    for i in range(coefficient_count, len(gram) - 1):
        copy_array(cross_products, gram[i])
        damped[i, i] += damping * abs(gram[i, i] - solve_lower(factor, cross_products))
    return damped


@compile_helper
def _write_parameters(tape: Tape, parameters: Parameters, values: np.ndarray) -> None:
    for i in range(len(values)):
        tape[parameters.nodes[i]].value = values[i]
    for i in range(len(parameters.ties)):
        tape[parameters.ties[i, 0]].value = tape[parameters.ties[i, 1]].value


@compile_kernel
def optimize_constants(
    tape: Tape, ties: np.ndarray, batch: Batch, max_steps: int, tolerance: float, loss_threshold: float
) -> tuple[float, np.ndarray]:
    """Overwrite the constants of `tape` with better ones, and return its loss and Gram matrix.

    It stops after `max_steps` steps, once a step predicts a relative decrease of at most `tolerance`, or once the loss
    is unlikely to reach `loss_threshold`. The loss is infinite if the tape is not finite on every row. Tied constants
    must start equal.
    """
    parameters = find_parameters(tape, ties)
    gram = _solve_linear_coefficients(tape, parameters, batch)
    if not get_gram_loss(gram) < math.inf:
        return math.inf, gram
    count, damping = len(gram) - 1, _INITIAL_DAMPING
    if count == parameters.coefficient_count:
        return get_gram_loss(gram), gram
    step, current, proposed = np.empty(count), np.empty(count), np.empty(count)
    for _ in range(max_steps):
        loss = get_gram_loss(gram)
        copy_array(step, gram[count])
        predicted_decrease = solve_lower(cholesky(gram, count), step)
        if not predicted_decrease > tolerance * loss or loss - _OPTIMISM * predicted_decrease > loss_threshold:
            break
        copy_array(step, gram[count])
        solve_cholesky(cholesky(_add_damping(gram, parameters.coefficient_count, damping), count), step)
        for i in range(count):
            current[i] = tape[parameters.nodes[i]].value
            proposed[i] = current[i] + step[i]
        _write_parameters(tape, parameters, proposed)
        proposed_gram = _solve_linear_coefficients(tape, parameters, batch)
        if get_gram_loss(proposed_gram) < loss:
            gram = proposed_gram
            damping /= _DAMPING_FACTOR
        else:
            _write_parameters(tape, parameters, current)
            damping = max(_DAMPING_FACTOR * damping, _MIN_DAMPING_AFTER_FAILURE)
    return get_gram_loss(gram), gram
