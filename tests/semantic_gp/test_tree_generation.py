from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import SYMBOLS, evaluate_reference

from symnagp.expression.conversion import to_expr
from symnagp.semantic_gp.tree_generation import TERMINAL_CONSTANTS, TreeGenerator
from symnagp.tape.complexity import compute_depth
from symnagp.tape.evaluation import evaluate_rows

X = np.random.default_rng(0).uniform(-2, 2, (20, 3))
SEEDS = st.integers(0, 10**6)


def make_generator(seed, operators=("+", "-", "*", "/"), init_depth=6, max_depth=17):
    return TreeGenerator(Random(seed), SYMBOLS, operators, init_depth, max_depth)


def compute_edge_depth(tape):
    """TreeGenerator's depth limits count edges, whereas `compute_depth` counts nodes."""
    return compute_depth(tape) - 1


def compute_reference_depth(tape):
    """The depth of a node is the number of other subtrees that contain it."""
    starts = np.array([node - span + 1 for node, (_, span, _) in enumerate(tape.tolist())])
    return max(np.sum(starts[node + 1 :] <= node) for node in range(len(tape)))


def test_initial_population_is_ramped_half_and_half():
    trees = [make_generator(index).generate_ramped_tree(index) for index in range(10)]
    assert [len(tree.tape) for tree in trees[::2]] == [7, 15, 31, 63, 127]
    assert all(
        1 <= compute_edge_depth(tree.tape) <= limit for tree, limit in zip(trees[1::2], range(2, 7), strict=True)
    )


def test_terminals_are_variables_and_fixed_constants():
    generator = make_generator(0)
    leaves = {generator.grow_subtree(0)[0] for _ in range(300)}
    assert {leaf if leaf.is_Symbol else float(leaf) for leaf in leaves} == {*SYMBOLS, *TERMINAL_CONSTANTS}


@given(SEEDS, st.sampled_from([("+", "-", "*", "/"), ("-", "square", "tanh", "max")]))
def test_variation_keeps_expr_and_tape_consistent_within_max_depth(seed, operators):
    generator = make_generator(seed, operators, init_depth=3, max_depth=5)
    tree = generator.generate_ramped_tree(seed)
    for step in range(20):
        if step % 2:
            child = generator.mutate_tree(tree)
        else:
            child = generator.recombine_trees(tree, generator.generate_ramped_tree(step))
        tree = child or tree
        assert compute_edge_depth(tree.tape) == compute_reference_depth(tree.tape) <= 5
    assert tree.expr == to_expr(tree.tape, SYMBOLS)
    np.testing.assert_allclose(evaluate_rows(tree.tape, X), evaluate_reference(tree.expr, X), rtol=1e-6, atol=1e-9)


def test_unknown_operator_raises_error_with_its_name():
    with pytest.raises(ValueError, match="Unknown operator 'sine'"):
        make_generator(0, ["+", "sine"])
