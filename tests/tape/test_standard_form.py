import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from reference import SYMBOLS
from tapes import (
    SEEDS,
    X,
    assert_equivalent,
    assert_well_formed,
    draw_tape,
    evaluate_tape,
    parse_tape,
    solve_least_squares,
)

from symnagp.expression.conversion import to_expr
from symnagp.tape.accessors import get_constant_values, get_last_tree
from symnagp.tape.layout import replace_subtree
from symnagp.tape.standard_form import extract_basis_functions, factor_out_scales, find_replacement, to_standard_form

a, b, c = SYMBOLS


def list_basis_functions(tape):
    forest, ends = extract_basis_functions(tape)
    return np.split(forest, ends)[:-1]


@given(SEEDS)
def test_standard_form_preserves_values(seed):
    assert_equivalent(to_standard_form(draw_tape(seed)), draw_tape(seed))


@given(SEEDS)
def test_basis_functions_and_intercept_span_formula(seed):
    tape = to_standard_form(draw_tape(seed))
    basis_functions = list_basis_functions(tape)
    for basis_function in basis_functions:
        assert_well_formed(basis_function)
    values = evaluate_tape(tape)
    sum_of_squares, _ = solve_least_squares([np.ones(len(X)), *map(evaluate_tape, basis_functions)], values)
    assert sum_of_squares <= 1e-16 * np.sum(values**2)


def test_basis_functions_exclude_coefficients_and_intercept():
    tape = to_standard_form(parse_tape("1.5 + 2.5*a*b - 0.5*(exp(c) + 3.0*a)"))
    assert {to_expr(tree, SYMBOLS).doit() for tree in list_basis_functions(tape)} == {a * b, sympy.exp(c), a}


@pytest.mark.parametrize(
    "text", ["2.5*(1.5*a + 0.7*b)", "2.5*c/(-1.5*a + -0.7)", "2.5*sqrt(9.5 + -1.5*a)", "2.5*(1.5*a + 0.7*b)**1.3"]
)
def test_factor_out_scales_removes_one_constant_and_preserves_values(text):
    original, factored = parse_tape(text), parse_tape(text)
    assert factor_out_scales(factored)
    assert len(get_constant_values(factored)) == len(get_constant_values(original)) - 1
    assert_equivalent(factored, original)


@given(SEEDS, SEEDS, st.integers(0, 1000))
def test_find_replacement_recovers_replaced_subtree(seed, replacement_seed, node_choice):
    old, replacement = draw_tape(seed), draw_tape(replacement_seed)
    replaced_node = node_choice % len(old)
    new = replace_subtree(old, replaced_node, replacement)

    node, subtree = find_replacement(old, new)
    assert replace_subtree(old, node, subtree).tobytes() == new.tobytes()
    replaced_subtree = get_last_tree(old[: replaced_node + 1])
    if replacement[0] != replaced_subtree[0]:
        assert node <= replaced_node
        assert len(subtree) <= len(replacement)
