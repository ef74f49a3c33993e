import pickle

import numpy as np
import sympy
from reference import SYMBOLS, draw_formula

from symnagp.expression.conversion import to_expr, to_tape
from symnagp.expression.nodes import build_node
from symnagp.expression.tree import Tree


def make_tree(expr):
    return Tree(expr, to_tape(expr, SYMBOLS), SYMBOLS)


def test_replace_keeps_expr_and_tape_consistent():
    rng = np.random.default_rng(0)
    for _ in range(200):
        tree = make_tree(draw_formula(rng, 4))
        replacement = make_tree(draw_formula(rng, 2))
        node = int(rng.integers(len(tree.tape)))
        child = tree.replace_subtree(node, replacement)
        assert child.expr == to_expr(child.tape, SYMBOLS)
        assert child.get_subtree(node + len(child.tape) - len(tree.tape)).expr is replacement.expr


def test_pickle_round_trip_does_not_evaluate_expr():
    a = SYMBOLS[0]
    tree = make_tree(build_node(sympy.Mul, a, build_node(sympy.Pow, a, sympy.S.NegativeOne)))
    assert pickle.loads(pickle.dumps(tree)).expr.args == (a, 1 / a)
