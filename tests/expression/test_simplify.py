import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from model_factories import FEATURES, build_model, draw_features, make_objective, simulate_objective
from reference import SYMBOLS, draw_formula, evaluate_reference

from symnagp import Model
from symnagp.data.schema import FeatureSchema
from symnagp.expression import simplify
from symnagp.expression.conversion import to_tape
from symnagp.expression.functions import protected_div
from symnagp.expression.operators import OPERATORS, PROTECTED_DIVISION
from symnagp.expression.parser import parse_formula
from symnagp.expression.term import Term

SIMPLIFIED_FORMS = {
    "1.0*x + y**1.0 + 0.0*z + -1.0*n": "x + y - n",
    "x**2.0*z**0.5": "x**2*sqrt(z)",
    "0.5*x*2.0": "x",
    "1/(1/x)": "x",
    "2.5*x*y + 2.5*x*z": "2.5*x*(y + z)",
    "2.5*x*y - 2.5*x*z": "2.5*x*(y - z)",
    "-2.5*x*y - 2.5*x*z": "-2.5*x*(y + z)",
    "2.5*x**2*y - 2.5*x**3*z": "2.5*x**2*(y - x*z)",
    "3.3*x/z + 3.3000000000001*y/z": "3.3*(x + y)/z",
    "x*y + x*z + n*y + n*z": "(x + n)*(y + z)",
    "3.5*x**2 - 7.0*x*y + 3.5*y**2": "3.5*(y - x)**2",
    "(x + y)**2 - x**2 - y**2": "2*x*y",
    "1.5 + 2.5*(x + 3.5)": "2.5*x + 10.25",
    "x/(x + x*y)": "1/(1 + y)",
    "3.0*x/(1.5*y + 4.5)": "2*x/(y + 3)",
    "sqrt(z**2*x)/z": "sqrt(x)",
    "z*sqrt(1 + y**2/z**2)": "sqrt(y**2 + z**2)",
    "sqrt(x**2)": "x",
    "sqrt(x)*sqrt(y)": "sqrt(x*y)",
    "1.5*sqrt(4.0*x)": "3*sqrt(x)",
    "x*x**1.7": "x**2.7",
    "exp(x)*exp(y)": "exp(x + y)",
    "exp(1.7*log(x))": "x**1.7",
    "2.5*log(x) - 2.5*log(y)": "2.5*log(x/y)",
    "2.5*log(x**2)": "5*log(x)",
    "sin(x)**2 + cos(x)**2 + y": "1 + y",
    "cos(-x) - sin(-y)": "cos(x) + sin(y)",
    "-(x - y)*z": "z*(y - x)",
    "max(x, max(0, x)) + abs(-y)": "x + y",
    "protected_div(x, y)": "x/y",
    "protected_div(n, n) + protected_div(z, x - x) + y": "y + 2",
}
# Rewriting these would change their value for negative n, or make them harder to read.
UNCHANGED_FORMULAS = [
    "sqrt(n**2)",
    "abs(n)",
    "protected_div(x, n)",
    "x/abs(n)**0.6",
    "2.5*x/(1 + 1.5*y)",
    "x*y/sqrt(1 - y**2/z**2)",
    "2*x*(1 - cos(y))",
    "x*(1 + y*cos(z))",
]


def simplify_formula(text):
    """Return the simplified model of the formula `text`, with its own noiseless values as the training data."""
    return build_model(text, simulate_objective(text, draw_features()))


def draw_well_scaled_case(seed, operators):
    """Return a random formula with inputs X and outputs y. Reject the example if y is huge, constant or not finite."""
    X = draw_features(50)[:, [0, 2, 3]]
    expr = draw_formula(np.random.default_rng(seed), 4, operators)
    y = evaluate_reference(expr, X)
    assume(np.isfinite(y).all() and np.abs(y).max() < 1e6 and y.std() > 1e-3)
    return expr, X, y


@pytest.mark.parametrize(("text", "expected"), SIMPLIFIED_FORMS.items())
def test_formula_simplifies_to_expected_form(text, expected):
    assert str(simplify_formula(text)) == expected


@pytest.mark.parametrize("text", UNCHANGED_FORMULAS)
def test_formula_without_valid_rewrite_is_unchanged(text):
    assert str(simplify_formula(text)) == text


def test_trivial_floats_become_integers_in_expr():
    text = "1.0*x**2.0 - 1.0*y"
    x, y, *_ = FEATURES
    assert simplify_formula(text).expr == x**2 - y


def test_result_equals_sympy_canonical_form():
    text = "(z*x)/(4*pi)/y**2*2.5 + (3.5 + sin(n))"
    model = simplify_formula(text)
    assert model.expr == model.expr.doit()


def test_factors_are_grouped_by_exponent_to_avoid_growth():
    text = "1/(x*y*z*(n + 2))"
    original_nodes = list(sympy.preorder_traversal(parse_formula(text, FEATURES)))
    assert simplify_formula(text).size <= len(original_nodes)


def test_logistic_with_large_offset_does_not_overflow():
    text = "3.5/(1 + exp(-0.5*(x - 2000.0)))"
    model = build_model(text, simulate_objective(text, np.linspace(1980, 2020, 50)[:, None], symbols=FEATURES[:1]))
    assert model.predict([[2000.0]]) == pytest.approx(1.75, rel=1e-12)


def test_offset_is_not_expanded_if_precision_is_lost():
    text = "3.3 + 0.1*(x - 1.7e15)"
    objective = simulate_objective(text, 1.7e15 + np.arange(50.0)[:, None], symbols=FEATURES[:1])
    assert build_model(text, objective).metrics.max_error < 1e-12


def test_relative_loss_preserves_precision_of_small_targets():
    text = "1e-12 + 0.1*(x - 3.3)"
    objective = simulate_objective(text, 3.3 + np.logspace(-12, 0, 50)[:, None], symbols=FEATURES[:1], loss="relative")
    assert build_model(text, objective).metrics.relative_rmse < 1e-12


@pytest.mark.parametrize("operators", [OPERATORS.values(), [*map(OPERATORS.get, "+-*"), PROTECTED_DIVISION]])
@settings(max_examples=150)
@given(seed=st.integers(0, 10**6))
def test_simplification_preserves_predictions_and_does_not_increase_size(operators, seed):
    expr, X, y = draw_well_scaled_case(seed, list(operators))
    original = Model.from_fit(expr, make_objective(X, y, SYMBOLS), simplify=False)
    model = Model.from_fit(expr, make_objective(X, y, SYMBOLS))
    assert model.size == len(list(sympy.preorder_traversal(model.expr)))
    assert model.size <= original.size + 2 * original.expr.count(protected_div)
    np.testing.assert_allclose(model.predict(X), original.predict(X), rtol=1e-12, atol=1e-9 * y.std())


@settings(max_examples=300)
@given(seed=st.integers(0, 10**6))
def test_rewrite_rules_are_valid_without_equivalence_check(seed):
    """`is_equivalent` would mask an invalid rule, because it silently falls back to a less simplified form."""
    names = ["+", "+", "-", "*", "*", "/", "square", "sqrt", "log", "abs", "min", "tanh"]
    expr, X, y = draw_well_scaled_case(seed, [OPERATORS[name] for name in names])
    term = Term.from_tape(to_tape(expr, SYMBOLS))
    variable_bounds = make_objective(X, y, SYMBOLS).dataset.variable_bounds
    simplified = next(simplify._iter_simplifications(term, variable_bounds))
    model = Model(simplified.tape, SYMBOLS, FeatureSchema(("a", "b", "c")))
    np.testing.assert_allclose(model.predict(X), y, rtol=1e-6, atol=1e-6)


def test_exhausted_node_budget_returns_canonical_form(monkeypatch):
    text = "2.5*x*y + 2.5*x*z + x - x"
    monkeypatch.setattr(simplify, "_NODE_BUDGET", -1)
    assert str(simplify_formula(text)) == "2.5*x*y + 2.5*x*z"
