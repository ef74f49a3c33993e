"""One population, evolving in a steady state."""

from collections.abc import Callable, Iterable, Sequence
from random import Random

from symnagp.optimize.levenberg_marquardt import Fit, fit_tape
from symnagp.search.fitness import Fitness
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.population import Individual, Population
from symnagp.search.problem import SearchContext
from symnagp.search.variation.offspring import OffspringGenerator
from symnagp.tape.accessors import make_tape
from symnagp.tape.complexity import compute_complexity
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import CONSTANT
from symnagp.tape.standard_form import to_standard_form

_MIN_IMPROVEMENT = 1e-5  # relative; a smaller one is only a more converged copy of the incumbent


class Island:
    def __init__(
        self,
        context: SearchContext,
        config: IslandConfig,
        seed: int,
        members: Iterable[Individual] = (),
        crossover_donors: Sequence[Individual] = (),
    ) -> None:
        """`members` must have been scored under `config`. Any other formula enters through `insert_migrant`."""
        self.config = config
        self.evaluator = config.create_evaluator(context)
        self.population = Population(config.max_size, context.config.population, members)
        self._search_config = context.config
        self._symbols = config.get_symbols(context)
        self._rng = Random(seed)
        self._evaluation_count = 0
        self._generator = OffspringGenerator(context, self.evaluator, self.population, self._rng, crossover_donors)
        if not self.population:
            self.population.insert_individual(self._create_constant_individual())

    def insert_migrant(self, tape: Tape, parent: Individual | None = None, max_steps: int | None = None) -> None:
        """Refit `tape` on this island's batch, and insert it if it is accepted."""
        config = self._search_config.islands
        tape = to_standard_form(tape)
        threshold = self.population.get_acceptance_threshold(compute_complexity(tape))
        max_steps = config.migrant_optimizer_steps if max_steps is None else max_steps
        fit = fit_tape(tape, self.evaluator.batch, max_steps, config.migrant_optimizer_tolerance, threshold)
        self._try_insert(fit, parent)

    def evolve_population(self, max_evaluations: int, should_stop: Callable[[], bool]) -> int:
        """Return the number of evaluations spent."""
        start = self._evaluation_count
        end = start + max_evaluations
        while self._evaluation_count < end and not should_stop():
            self._generator.update_library(self._evaluation_count)
            chain_length = min(self._search_config.variation.max_chain_length, end - self._evaluation_count)
            self._run_mutation_chain(self.population.select_by_tournament(self._rng), chain_length)
        return self._evaluation_count - start

    def _run_mutation_chain(self, parent: Individual, max_length: int) -> None:
        """Mutate `parent`, then its offspring, and so on while they are accepted or may lead to one that is."""
        fit = parent.fit
        for _ in range(max_length):
            self._evaluation_count += 1
            offspring = self._generator.generate_offspring(fit)
            if not offspring:
                return
            for fit in offspring:  # the chain continues from the last
                accepted = self._try_insert(fit, parent)
            if accepted:
                parent = accepted
            elif not self._should_mutate_rejected(fit):
                return

    def _should_mutate_rejected(self, fit: Fit) -> bool:
        if fit.size > self.config.max_size:  # it would be pruned, which can only raise its loss
            return fit.loss <= self.population.best_score
        return self._rng.random() <= self._search_config.variation.rejected_parent_probability

    def _try_insert(self, fit: Fit, parent: Individual | None) -> Individual | None:
        """The new member, or None if `fit` is rejected."""
        threshold = self.population.get_acceptance_threshold(fit.size) * (1 - _MIN_IMPROVEMENT)
        fitness = self.evaluator.compute_fitness(fit, threshold)
        if fitness is None:
            return None
        member = Individual(fit._replace(loss=fitness.loss), fitness, self._symbols, parent)
        self.population.insert_individual(member)
        return member

    def _create_constant_individual(self) -> Individual:
        fit = fit_tape(make_tape([(CONSTANT, 1, 0.0)]), self.evaluator.batch, max_steps=0, tolerance=0.0)
        # A transformed target can overflow, but a population is never empty.
        fallback = Fitness(1.0, 1.0, 1.0, 0.0, self.evaluator.row_count)
        return Individual(fit, self.evaluator.compute_fitness(fit) or fallback, self._symbols)
