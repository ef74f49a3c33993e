"""Fit a formula's parameters without starting values, by multistart: ever fewer starts get ever more iterations."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import Batch, compute_residuals, resample_rows
from symnagp.expression.term import Term
from symnagp.optimize.levenberg_marquardt import optimize_constants
from symnagp.optimize.linearization import NO_TIES, find_parameters
from symnagp.optimize.parametric import ParametricExpression
from symnagp.optimize.starting_values import draw_starts
from symnagp.tape.accessors import find_nodes, get_constant_values, get_node_values, remove_index_gaps, replace_leaves
from symnagp.tape.complexity import check_limits
from symnagp.tape.opcodes import CONSTANT, EXACT

MAX_PARAMETER_NODES = 500

# How many starts are drawn, briefly optimized and fully optimized in one round. A larger formula gets fewer.
_DRAWN_STARTS, _SCREENED_STARTS, _FINAL_STARTS = 1000, 100, 8
_FULL_EFFORT_NODES = 40
_MAX_ROUNDS = 5  # rounds after the second run only while the loss is above _POOR_LOSS
_POOR_LOSS = 0.01
_SCREENING_ROWS, _SCREENING_STEPS, _SCREENING_TOLERANCE = 96, 25, 1e-6
_REFINEMENT_ROWS, _REFINEMENT_STEPS = 2000, 100
_FINAL_STEPS, _FINAL_TOLERANCE = 200, 1e-13
_REQUIRED_LOSS_RATIO = 0.99  # for a random start to win against the given initial values
_NEGLIGIBLE_LOSS = 1e-26
_MAX_PARTNER_DISTANCE = 7  # between two parameters that change sign together
_MAX_PHASE = 1e4


class _Solution(NamedTuple):
    loss: float
    values: np.ndarray


def fit_parameters(expression: ParametricExpression, batch: Batch, initial: np.ndarray | None = None) -> np.ndarray:
    """The parameters' least-squares values. The optimum nearest to `initial` wins unless another is clearly better."""
    check_limits(expression.tape)
    if len(expression.nodes) > MAX_PARAMETER_NODES:
        raise ValueError(
            f"The formula has {len(expression.nodes):,} constants, and symnagp fits at most {MAX_PARAMETER_NODES}."
        )
    with np.errstate(all="ignore"):
        solution = _MultistartSolver(expression, batch).solve_globally(initial)
    if not math.isfinite(solution.loss):
        qualifier = ", for all values of its constants that were tried" if expression.names else ""
        raise ValueError(
            f"The formula is undefined on some rows{qualifier}. Check its logarithms, roots and divisions."
        )
    return solution.values


class _MultistartSolver:
    def __init__(self, expression: ParametricExpression, batch: Batch) -> None:
        """The solver's copy of `expression` has only the features that it reads, exact numbers, and flat products."""
        tape, variables = remove_index_gaps(expression.tape)
        features = variables[variables < expression.feature_count]
        tape = replace_leaves(tape, find_nodes(tape, CONSTANT), EXACT, get_constant_values(tape))
        self.expression = ParametricExpression(
            Term.from_tape(tape).flatten_operands().tape, len(features), expression.names
        )
        self.batch = batch._replace(columns=batch.columns[features])
        self.parameter_count = len(expression.names)

    def solve_globally(self, initial: np.ndarray | None) -> _Solution:
        if self._is_linear():  # from zero, one exact step finds coefficients of any magnitude
            return self._minimize_locally(np.zeros(self.parameter_count), self.batch, _FINAL_STEPS)
        if initial is None:
            initial = np.full(self.parameter_count, np.nan)
        local = self._minimize_locally(initial, self.batch, _FINAL_STEPS)
        screening_batch = _select_representative_rows(self.batch, _SCREENING_ROWS)
        better = self._search_starts(screening_batch, max_loss=_REQUIRED_LOSS_RATIO * local.loss)
        return self._normalize_signs_and_phases(better, screening_batch) if better else local

    def _is_linear(self) -> bool:
        tape = self.expression.bind_parameters(np.ones(self.parameter_count))
        return find_parameters(tape, self.expression.ties).coefficient_count == self.parameter_count

    def _search_starts(self, screening_batch: Batch, max_loss: float) -> _Solution | None:
        """The best solution from random starts, if its loss is below `max_loss`."""
        rng = np.random.default_rng(0)
        refinement_batch = _select_random_rows(self.batch, _REFINEMENT_ROWS, rng)
        effort = min(1.0, _FULL_EFFORT_NODES / len(self.expression.tape)) ** 2
        finalists: list[_Solution] = []
        for round_index in range(_MAX_ROUNDS):
            starts = draw_starts(self.expression, screening_batch, math.ceil(_DRAWN_STARTS * effort), rng)
            screened = self._screen_starts(starts, screening_batch, effort)
            refined = (self._minimize_locally(values, refinement_batch, _REFINEMENT_STEPS) for values in screened)
            finalists = _select_best([*finalists, *refined], _FINAL_STARTS)
            best_loss = min([max_loss, *(finalist.loss for finalist in finalists)])
            if round_index > 0 and best_loss < _POOR_LOSS:
                break
        for finalist in finalists:  # the best on a sample may be undefined on another row
            solution = self._minimize_locally(finalist.values, self.batch, _FINAL_STEPS)
            if math.isfinite(solution.loss):
                return solution if solution.loss < max_loss else None
        return None

    def _screen_starts(self, starts: np.ndarray, batch: Batch, effort: float) -> Iterator[np.ndarray]:
        """The parameter values that the best `starts` lead to when ties are relaxed."""
        screened_count, final_count = math.ceil(_SCREENED_STARTS * effort), math.ceil(_FINAL_STARTS * effort)
        indices, has_ties = self.expression.parameter_indices, len(self.expression.ties) > 0
        projected = _select_best((self._minimize_untied(start[indices], batch, 0) for start in starts), screened_count)
        optimized = (self._minimize_untied(solution.values, batch, _SCREENING_STEPS) for solution in projected)
        for solution in _select_best(optimized, final_count):
            yield self._collect_parameters(indices, solution.values)
            if has_ties:
                yield self._collect_parameters(indices[::-1], solution.values[::-1])
        if has_ties:
            unoptimized = (_Solution(self._compute_loss(start, batch), start) for start in starts)
            yield from (solution.values for solution in _select_best(unoptimized, final_count))

    def _collect_parameters(self, indices: np.ndarray, node_values: np.ndarray) -> np.ndarray:
        """Each parameter's value at its last occurrence in `indices`."""
        values = np.zeros(self.parameter_count)
        values[indices] = node_values
        return values

    def _minimize_untied(self, node_values: np.ndarray, batch: Batch, max_steps: int) -> _Solution:
        """A solution with one value for each occurrence of a parameter."""
        tape = self.expression.bind_nodes(node_values)
        loss, _ = optimize_constants(tape, NO_TIES, batch, max_steps, _SCREENING_TOLERANCE, math.inf)
        return _Solution(loss, get_node_values(tape, self.expression.nodes))

    def _minimize_locally(self, values: np.ndarray, batch: Batch, max_steps: int) -> _Solution:
        if not np.isfinite(values).all():
            return _Solution(math.inf, values)
        tape = self.expression.bind_parameters(values)
        loss, _ = optimize_constants(tape, self.expression.ties, batch, max_steps, _FINAL_TOLERANCE, math.inf)
        return _Solution(loss, get_node_values(tape, self.expression.representatives))

    def _compute_loss(self, values: np.ndarray, batch: Batch) -> float:
        residuals = compute_residuals(self.expression.bind_parameters(values), batch)
        return float(residuals @ residuals)

    def _normalize_signs_and_phases(self, solution: _Solution, batch: Batch) -> _Solution:
        """Among the values that give the same function, prefer positive ones, and phases from -π to π."""
        values = solution.values
        reference_loss = self._compute_loss(values, batch)
        for index in range(len(values)):
            for variant in _generate_variants(values, index):
                if math.isclose(self._compute_loss(variant, batch), reference_loss, abs_tol=_NEGLIGIBLE_LOSS):
                    values = variant
                    break
        loss = self._compute_loss(values, self.batch)
        is_equivalent = loss <= solution.loss * (1 + 1e-6) + _NEGLIGIBLE_LOSS
        return _Solution(loss, values) if is_equivalent else solution


def _generate_variants(values: np.ndarray, index: int) -> Iterator[np.ndarray]:
    """Values in which values[index] is positive or a principal phase. A later value may have to compensate a sign."""
    value, unit_vectors = values[index], np.eye(len(values))
    if value < 0:
        negated = values - 2 * value * unit_vectors[index]
        yield negated
        for partner in range(index + 1, min(index + 1 + _MAX_PARTNER_DISTANCE, len(values))):
            yield negated - 2 * values[partner] * unit_vectors[partner]
            yield negated + math.pi * unit_vectors[partner]
    if math.pi < abs(value) < _MAX_PHASE:
        yield values + (math.remainder(value, math.tau) - value) * unit_vectors[index]


def _select_best(solutions: Iterable[_Solution], count: int) -> list[_Solution]:
    """The `count` finite solutions of least loss. Losses that agree to five digits are taken to be one optimum."""
    distinct = {f"{solution.loss:.5g}": solution for solution in solutions if math.isfinite(solution.loss)}
    return sorted(distinct.values(), key=lambda solution: solution.loss)[:count]


def _select_representative_rows(batch: Batch, count: int) -> Batch:
    """Rows evenly spaced in the target's rank and in its value (to catch narrow peaks), and the features' extremes."""
    if len(batch.target) <= count:
        return batch
    order = np.argsort(batch.target)
    sorted_target = batch.target[order]
    by_rank = np.linspace(0, len(order) - 1, count * 2 // 3).astype(int)
    by_value = np.searchsorted(sorted_target, np.linspace(sorted_target[0], sorted_target[-1], count // 3))
    extremes = [batch.columns.argmin(axis=1), batch.columns.argmax(axis=1)]
    return resample_rows(batch, np.unique(np.concatenate([order[by_rank], order[by_value], *extremes])))


def _select_random_rows(batch: Batch, count: int, rng: np.random.Generator) -> Batch:
    if len(batch.target) <= count:
        return batch
    return resample_rows(batch, rng.choice(len(batch.target), count, replace=False))
