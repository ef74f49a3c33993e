import sympy
from reference import SYMBOLS
from tapes import draw_formulas

from symnagp.expression.conversion import to_expr, to_tape
from symnagp.tape.complexity import compute_complexity


def test_complexity_is_node_count_of_equivalent_sympy_tree():
    for expr in draw_formulas(200):
        tape = to_tape(expr, SYMBOLS)
        assert to_expr(tape, SYMBOLS) == expr
        assert compute_complexity(tape) == len(list(sympy.preorder_traversal(expr)))
