"""The interface between the generational loop and a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from symnagp.semantic_gp.individual import Individual, find_most_accurate
from symnagp.semantic_gp.problem import Problem
from symnagp.semantic_gp.tournament import CRITERIA, Criterion

MAX_ATTEMPTS = 20  # per member of a population, so that a run terminates even if no individual is admissible


class Method(ABC):
    """The steps that differ between methods. The defaults are those of standard GP on single trees."""

    criteria: Sequence[Criterion] = (CRITERIA["error"],)

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def create_individual(self, index: int) -> Individual:
        """Create the individual at `index` of the initial population."""
        for _ in range(MAX_ATTEMPTS):
            tree = self.problem.generator.generate_ramped_tree(index)
            if individual := self.problem.make_individual(tree):
                return individual
        return self.problem.make_constant_individual()

    def prepare_population(self, population: list[Individual]) -> list[Individual]:
        """Convert the initial population, or the final population of the previous stage, for use by this method."""
        return population

    @abstractmethod
    def create_offspring(self, parents: Iterator[Individual]) -> Individual | None:
        """Return a child of the next one or two `parents`, or None if the child is rejected."""

    def select_elite(self, population: list[Individual]) -> Individual:
        """Return the individual that is copied unchanged into the next generation."""
        return find_most_accurate(population)

    def select_best(self, population: list[Individual]) -> Individual:
        """Return the result of the run if `population` is its last generation. Called exactly once per generation."""
        return self.select_elite(population)
