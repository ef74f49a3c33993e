"""Nested alignment GP: individuals of several trees, evolved towards aligned error vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from symnagp.expression.tree import Tree
from symnagp.semantic_gp.alignment import Aligner
from symnagp.semantic_gp.individual import Individual
from symnagp.semantic_gp.method import MAX_ATTEMPTS, Method
from symnagp.semantic_gp.tournament import Criterion

CROSSOVER_TYPES = ("expressions", "subtrees")
CROSSOVER_RATE = 0.5

# New trees by their index in an individual. None stands for a tree that exceeded the depth limit.
_Replacements = dict[int, Tree | None]


@dataclass(frozen=True)
class NAGPConfig:
    """The parameters of `NAGPRegressor` that control initialization and variation."""

    n_expressions: int
    mutation_rate: float  # per tree
    n_repair: int  # the paper's alpha
    crossover: str | None


class NAGP(Method):
    def __init__(self, aligner: Aligner, criteria: Sequence[Criterion], config: NAGPConfig) -> None:
        super().__init__(aligner.problem)
        self.aligner = aligner
        self.criteria = criteria
        self.config = config
        self.generator = self.problem.generator
        self.rng = self.problem.rng

    def create_individual(self, index: int) -> Individual:
        """Generate ramped trees, and regenerate `n_repair` of them at a time until the individual is admissible."""
        tree_count = self.config.n_expressions
        trees = [self.generator.generate_ramped_tree(index) for _ in range(tree_count)]
        outputs = np.array([self.problem.evaluate_tree(tree) for tree in trees])
        for _ in range(MAX_ATTEMPTS * tree_count**2):  # the probability of rejection grows with the number of trees
            if individual := self.aligner.align_trees(trees, outputs):
                return individual
            for tree_index in self.rng.sample(range(tree_count), self.config.n_repair):
                ramp_index = self.rng.randrange(2 * self.generator.init_depth)
                trees[tree_index] = self.generator.generate_ramped_tree(ramp_index)
                outputs[tree_index] = self.problem.evaluate_tree(trees[tree_index])
        return self.problem.make_constant_individual(tree_count)

    def create_offspring(self, parents: Iterator[Individual]) -> Individual | None:
        parent = next(parents)
        replacements: _Replacements = {}
        if self.config.crossover and self.rng.random() < CROSSOVER_RATE:
            replacements = self._apply_crossover(parent, next(parents))
        for index, tree in enumerate(parent.trees):
            if index not in replacements and self.rng.random() < self.config.mutation_rate:
                replacements[index] = self.generator.mutate_tree(tree)
        return self._replace_trees(parent, replacements) if replacements else parent

    def _apply_crossover(self, parent: Individual, donor: Individual) -> _Replacements:
        index = self.rng.randrange(len(parent.trees))
        donor_tree = self.rng.choice(donor.trees)
        if self.config.crossover == "expressions":
            return {index: donor_tree}
        return {index: self.generator.recombine_trees(parent.trees[index], donor_tree)}

    def _replace_trees(self, parent: Individual, replacements: _Replacements) -> Individual | None:
        """Return `parent` with `replacements` applied, or None if that is rejected. Only new trees are evaluated."""
        trees = list(parent.trees)
        outputs = parent.outputs.copy()
        for index, tree in replacements.items():
            if tree is None:
                return None
            trees[index] = tree
            outputs[index] = self.problem.evaluate_tree(tree)
        return self.aligner.align_trees(trees, outputs)
