"""Model selection: prune members of the hall of fame, refit them on all rows, and compare description lengths."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from symnagp.data.batch import resample_rows
from symnagp.optimize.levenberg_marquardt import Fit, measure_tape
from symnagp.optimize.objective import Objective
from symnagp.search.config import SearchConfig
from symnagp.search.population import Individual, Population
from symnagp.search.problem import PreviousFormula, SearchContext, SearchProblem
from symnagp.search.termination import MAX_EXACT_LOSS, ToleranceCriterion
from symnagp.selection.constraints import UNPROVED_PENALTY, check_constraints
from symnagp.selection.description_length import DescriptionLength
from symnagp.selection.noise_floor import compute_arithmetic_floor, compute_rounding_floor
from symnagp.selection.pruning import Pruner
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import CONSTANT

_ARITHMETIC_FLOOR_MARGIN = 10  # a loss within this factor of the arithmetic floor shows that the data is not rounded


class Candidate(NamedTuple):
    """A formula fitted on all rows."""

    fit: Fit
    description_length: float
    is_proved_finite: bool  # within the training bounds
    is_within_tolerance: bool
    individual: Individual


class ModelSelector:
    def __init__(
        self, objective: Objective, context: SearchContext, tolerance: ToleranceCriterion | None, best_fit: Fit
    ) -> None:
        """`best_fit` is the most accurate fit known, from which the noise floor is estimated."""
        self._config = context.config.selection
        self._constraints = context.constraints
        self._tolerance = tolerance
        self._batch = objective.batch
        self._criterion = _build_description_length(objective, context, best_fit)
        self._full_pruner = self._sample_pruner = Pruner(self._batch, self._criterion, self._constraints)
        row_count, sample_size = objective.dataset.row_count, self._config.pruning_rows
        if row_count > 2 * sample_size:
            rows = np.sort(np.random.default_rng(0).choice(row_count, sample_size, replace=False))
            criterion = replace(self._criterion, row_count=sample_size)
            self._sample_pruner = Pruner(resample_rows(self._batch, rows), criterion, self._constraints)

    @classmethod
    def from_formula(cls, problem: SearchProblem, tape: Tape) -> ModelSelector:
        """A selector for rescoring formulas on `problem` without a search. `tape` is the formula in use."""
        context = SearchContext.from_problem(problem, SearchConfig())
        best_fit = measure_tape(tape, problem.objective.batch)
        return cls(problem.objective, context, ToleranceCriterion.from_problem(problem), best_fit)

    def select_best(
        self, hall_of_fame: Population, preferred: Sequence[Individual], is_timed_out: Callable[[], bool]
    ) -> Candidate:
        """The smallest candidate within the tolerance if there is one, and otherwise the shortest description.

        The `preferred` individuals are tried first. After a timeout, it stops once some candidate beats the constant.
        """
        candidates = self._build_candidates(hall_of_fame.list_front()[0])
        for member in dict.fromkeys([*preferred, *self._generate_finalists(hall_of_fame)]):
            candidates += self._build_candidates(member)
            lengths = [candidate.description_length for candidate in candidates]
            if is_timed_out() and any(length < lengths[0] for length in lengths):
                break
        if solutions := [candidate for candidate in candidates if candidate.is_within_tolerance]:
            return min(solutions, key=lambda candidate: candidate.fit.size)
        return min(candidates, key=lambda candidate: candidate.description_length)

    def generate_front_candidates(self, hall_of_fame: Population, best: Candidate) -> Iterator[Candidate]:
        """The candidates that could be on the Pareto front, or have nearly the description length of `best`."""
        front = hall_of_fame.list_front()
        max_length = best.description_length + self._config.length_margin
        distinct: dict[tuple, tuple[Fit, Individual]] = {}  # pruning turns many members into the same formula
        for member in hall_of_fame:
            if member in front or self._predict_pruned_length(member, self._criterion) < max_length:
                for fit in self._prune_member(member):
                    distinct.setdefault(_make_fit_key(fit), (fit, member))
        is_best_exact = best.fit.loss <= self._criterion.noise_floor
        for fit, member in distinct.values():
            if not is_best_exact or fit.size < best.fit.size:
                yield from self._finalize_fits([self._refit_on_all_rows(fit)], member)

    def score_formulas(self, formulas: Iterable[PreviousFormula], refit: bool) -> Iterator[Candidate]:
        """The candidates for those `formulas` that are defined on these rows and satisfy the constraints."""
        for tape, individual in formulas:
            fit = self._full_pruner.refit(tape) if refit else measure_tape(tape, self._batch)
            yield from self._finalize_fits([fit], individual)

    def _generate_finalists(self, hall_of_fame: Population) -> Iterator[Individual]:
        """The members that rank best for the search's sample size, interleaved with those for the table's."""
        sample_size = hall_of_fame.list_front()[0].fitness.row_count
        rankings = []
        for row_count in dict.fromkeys([sample_size, self._criterion.row_count]):
            criterion = replace(self._criterion, row_count=row_count)
            rankings.append(sorted(hall_of_fame, key=partial(self._predict_pruned_length, criterion=criterion)))
        for rank in range(min(self._config.finalist_count, len(hall_of_fame))):
            yield from (ranking[rank] for ranking in rankings)
        yield next(member for member in rankings[0] if member.size <= self._constraints.max_size)

    def _build_candidates(self, member: Individual) -> list[Candidate]:
        return list(self._finalize_fits(map(self._refit_on_all_rows, self._prune_member(member)), member))

    def _prune_member(self, member: Individual) -> list[Fit]:
        """The pruned fit, and the unpruned one too if it is more accurate."""
        fit = self._sample_pruner.refit(member.fit.tape)
        if not fit.loss < math.inf:
            return []
        pruned = self._sample_pruner.prune_fit(fit)
        is_tradeoff = pruned.size < fit.size and pruned.loss > max(fit.loss, self._criterion.noise_floor)
        return [pruned, fit] if is_tradeoff else [pruned]

    def _refit_on_all_rows(self, fit: Fit) -> Fit:
        if self._sample_pruner is self._full_pruner or fit.size > self._constraints.max_size:
            return fit
        return self._full_pruner.refit(fit.tape, max_steps=1)

    def _finalize_fits(self, fits: Iterable[Fit], member: Individual) -> Iterator[Candidate]:
        """A candidate for each valid fit, with minimax constants if those are within the tolerance."""
        for fit in fits:
            if not (fit.loss < math.inf and check_constraints(fit.tape, self._constraints)):
                continue
            length = self._compute_length(fit, member, self._criterion)
            minimax_tape = self._tolerance.fit_within_tolerance(fit) if self._tolerance else None
            if minimax_tape is not None:
                fit = measure_tape(minimax_tape, self._batch)
            is_proved_finite = self._constraints.compute_singularity_penalty(fit.tape) < UNPROVED_PENALTY
            individual = Individual(fit, member.fitness, member.symbols, parent=member)
            yield Candidate(fit, length, is_proved_finite, minimax_tape is not None, individual)

    def _predict_pruned_length(self, member: Individual, criterion: DescriptionLength) -> float:
        expected_saving = member.fitness.insignificant_constant_count * criterion.constant_length
        return self._compute_length(member.fit, member, criterion) - expected_saving

    def _compute_length(self, fit: Fit, member: Individual, criterion: DescriptionLength) -> float:
        """The description length of `fit`, with the penalties that the search gave to `member`."""
        loo_inflation = member.fitness.loo_inflation ** (member.fitness.row_count / criterion.row_count)
        singularity_penalty = self._constraints.compute_singularity_penalty(fit.tape)
        penalized_loss = max(fit.loss, criterion.noise_floor) * loo_inflation * singularity_penalty
        return criterion.compute_total(fit.tape, penalized_loss)


def _build_description_length(objective: Objective, context: SearchContext, best_fit: Fit) -> DescriptionLength:
    dataset, batch = objective.dataset, objective.batch
    noise_floor = compute_arithmetic_floor(batch)
    if _ARITHMETIC_FLOOR_MARGIN * noise_floor < best_fit.loss < MAX_EXACT_LOSS:
        noise_floor = compute_rounding_floor(best_fit.tape, context.sample_batch(0, context.random_row_count))
    expected_loss = 0.0 if dataset.sigma is None else float(np.sum((batch.sqrt_weights * dataset.sigma) ** 2))
    operator_count = context.primitives.operator_count
    return DescriptionLength(dataset.row_count, len(dataset.symbols), operator_count, noise_floor, expected_loss)


def _make_fit_key(fit: Fit) -> tuple:
    """A key that is equal for fits of the same structure at the same optimum."""
    structure = [(opcode, None if opcode == CONSTANT else value) for opcode, _, value in fit.tape.tolist()]
    return f"{fit.loss:.4g}", *structure
