from collections import Counter

import pytest
from semantic_gp.synthetic_problem import create_children, make_aligner

from symnagp.semantic_gp.nagp import NAGP, NAGPConfig


def make_nagp(mutation_rate, crossover=None):
    config = NAGPConfig(n_expressions=2, mutation_rate=mutation_rate, n_repair=1, crossover=crossover)
    return NAGP(make_aligner(), [], config)


def test_trees_mutate_independently():
    method = make_nagp(mutation_rate=0.5)
    parent = method.create_individual(4)
    mutation_patterns = Counter(
        tuple(new is not old for new, old in zip(child.trees, parent.trees, strict=True))
        for child in create_children(method, parent)
    )
    assert len(mutation_patterns) == 4
    assert min(mutation_patterns.values()) > 25


@pytest.mark.parametrize("crossover", ["expressions", "subtrees"])
def test_crossover_copies_trees_or_subtrees_from_donor(crossover):
    method = make_nagp(mutation_rate=0.0, crossover=crossover)
    parent = method.create_individual(2)
    donor = method.create_individual(4)
    new_trees = {tree for child in create_children(method, parent, donor) for tree in child.trees} - set(parent.trees)
    assert new_trees
    assert (new_trees <= set(donor.trees)) == (crossover == "expressions")
