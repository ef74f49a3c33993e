"""Generate offspring: choose a mutation, apply it, and optimize the result's constants."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from symnagp.numerics.rng import make_rng_state
from symnagp.optimize.levenberg_marquardt import Fit, fit_tape, optimize_constants
from symnagp.optimize.linearization import NO_TIES
from symnagp.search.fitness import FitnessEvaluator
from symnagp.search.population import Individual, Population
from symnagp.search.problem import SearchContext
from symnagp.search.variation.aligned_mutation import mutate_aligned
from symnagp.search.variation.feature_screening import select_features
from symnagp.search.variation.grammar import uses_allowed_operators
from symnagp.search.variation.library import allocate_library, refresh_library
from symnagp.search.variation.power_laws import parameterize_exponents, round_exponents
from symnagp.search.variation.random_mutation import mutate_randomly
from symnagp.selection.significance import list_pruning_candidates, prune_node
from symnagp.tape.accessors import concatenate_tapes
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.layout import Tape, hash_structure
from symnagp.tape.standard_form import to_standard_form

_EXPONENT_OPTIMIZER_STEPS, _EXPONENT_OPTIMIZER_TOLERANCE = 8, 1e-2
_NEAR_INTEGER_DISTANCE = 0.03


class OffspringGenerator:
    """Crossover and the library copy subtrees from the members of `population` and from the `crossover_donors`."""

    def __init__(
        self,
        context: SearchContext,
        evaluator: FitnessEvaluator,
        population: Population,
        rng: Random,
        crossover_donors: Sequence[Individual],
    ) -> None:
        self._config = context.config.variation
        self._library_config = context.config.library
        self._primitives = context.primitives
        self._batch = evaluator.batch
        self._constraints = evaluator.constraints
        self._population = population
        self._crossover_donors = crossover_donors
        self._rng = rng
        self._kernel_rng = make_rng_state(rng.getrandbits(63))
        self._aligned_mutations = np.array(self._config.aligned_mutations)
        self._seen_structures: set[int] = set()
        self._next_refresh = self._next_rebuild = 0.0  # evaluation counts

    def update_library(self, evaluation_count: int) -> None:
        """Rebuild the library or refresh a part of it, if either is due. Call this before generating offspring."""
        if evaluation_count < self._next_refresh:
            return
        config = self._library_config
        if evaluation_count >= self._next_rebuild:
            self._reset_library(evaluation_count)
            slots = np.arange(len(self._library.entries))
        else:
            slots = np.array(self._rng.sample(range(len(self._library.entries)), config.refreshed_entries))
        donors = concatenate_tapes(self._sample_donor() for _ in range(config.donor_count))
        bounds = self._constraints.extended_bounds
        refresh_library(self._library, slots, self._grammar, donors, self._batch.columns, bounds, self._kernel_rng)
        self._next_refresh = evaluation_count + config.refresh_interval

    def generate_offspring(self, parent: Fit) -> list[Fit]:
        """The results of one mutation: usually one offspring, and none if it is screened out."""
        offspring = (self._fit_offspring(tape) for tape in self._mutate_parent(parent))
        return [fit for fit in offspring if fit is not None]

    def _reset_library(self, evaluation_count: int) -> None:
        """Select the features, and allocate an empty library."""
        config, features = self._library_config, self._constraints.varying_features
        reference = self._population.select_by_tournament(self._rng).fit.tape
        if len(features) > config.max_features:
            features = select_features(self._batch, features, reference, config, self._rng)
            self._next_rebuild = evaluation_count + config.feature_screening_interval
        else:
            self._next_rebuild = math.inf
        self._features = features
        self._grammar = self._primitives.build_grammar(features, self._constraints.variable_bounds)
        row_count = len(self._batch.target)
        entry_count = min(max(config.cell_count // row_count, config.min_entries), config.max_entries)
        self._library = allocate_library(entry_count, row_count, self._rng.getrandbits(32))

    def _mutate_parent(self, parent: Fit) -> list[Tape]:
        config, draw = self._config, self._rng.random()
        is_oversized = parent.size > self._constraints.max_size
        if is_oversized or (draw < config.pruning_probability and parent.size >= config.min_pruned_size):
            return self._apply_pruning(parent)
        if draw < config.pruning_probability + config.aligned_probability:
            return self._apply_aligned_mutation(parent)
        is_accurate = parent.loss < config.low_loss
        if draw > 1 - (config.low_loss_power_law_probability if is_accurate else config.power_law_probability):
            return self._apply_power_law_mutation(parent)
        return self._apply_random_mutation(parent)

    def _apply_aligned_mutation(self, parent: Fit) -> list[Tape]:
        config, rng = self._config, self._rng
        indices = sorted([int(rng.random() * len(self._aligned_mutations)) for _ in range(config.screened_sites)])
        front_slope = self._population.compute_front_slope(parent.size)
        parsimony = config.parsimony_coefficient * front_slope * rng.lognormvariate(0, config.parsimony_log_std)
        tape, predicted_loss = mutate_aligned(
            parent.tape, self._batch, self._library, self._aligned_mutations[indices], parsimony, self._kernel_rng
        )
        threshold = self._population.get_acceptance_threshold(compute_complexity(tape))
        return [tape] if predicted_loss <= config.screening_margin * threshold else []

    def _apply_random_mutation(self, parent: Fit) -> list[Tape]:
        mutation = self._rng.choice(self._config.random_mutations)
        donor = self._sample_donor()
        return [mutate_randomly(parent.tape, mutation, self._grammar, donor, self._batch.columns, self._kernel_rng)]

    def _apply_pruning(self, parent: Fit) -> list[Tape]:
        """Remove a random part, most probably the one with the least loss increase for each node saved."""

        def draw_cost(candidate: tuple) -> float:
            _, _, nodes_saved, loss_increase = candidate
            return loss_increase / nodes_saved * self._rng.random() ** 2

        candidates = list_pruning_candidates(parent.tape, parent.gram).tolist()
        if not candidates:
            return []
        node, value, _, _ = min(candidates, key=draw_cost)
        return [prune_node(parent.tape, node, value)]

    def _apply_power_law_mutation(self, parent: Fit) -> list[Tape]:
        """Refit the exponents of a product. One offspring rounds those near an integer, and the other rounds all."""
        features = self._features.tolist()
        added_features = np.unique(self._rng.sample(features, min(len(features), self._config.max_added_features)))
        tape = parameterize_exponents(parent.tape, added_features, self._batch.columns, self._kernel_rng).copy()
        if not fit_tape(tape, self._batch, _EXPONENT_OPTIMIZER_STEPS, _EXPONENT_OPTIMIZER_TOLERANCE).loss < parent.loss:
            return []
        step = 1.0 if self._rng.random() < self._config.integer_exponent_probability else 0.5
        return [round_exponents(tape, 1.0, _NEAR_INTEGER_DISTANCE), round_exponents(tape, step, math.inf)]

    def _fit_offspring(self, tape: Tape) -> Fit | None:
        """None for a tape that is far too large, a duplicate, outside the grammar, or undefined on some row."""
        config = self._config
        tape = to_standard_form(tape)
        size, structure = compute_complexity(tape), hash_structure(tape)
        if size > self._constraints.max_size + config.max_excess_size:
            return None
        if structure in self._seen_structures and self._rng.random() > config.duplicate_retry_probability:
            return None
        self._seen_structures.add(structure)
        if not uses_allowed_operators(tape, self._grammar.allowed_opcodes):
            return None
        threshold = self._population.get_acceptance_threshold(size)
        steps, tolerance = config.optimizer_steps, config.optimizer_tolerance
        loss, gram = optimize_constants(tape, NO_TIES, self._batch, steps, tolerance, threshold)
        return Fit(tape, size, loss, gram) if loss < math.inf else None

    def _sample_donor(self) -> Tape:
        if self._crossover_donors and self._rng.random() < self._config.foreign_donor_probability:
            return self._rng.choice(self._crossover_donors).fit.tape
        return self._population.sample_individual(self._rng).fit.tape
