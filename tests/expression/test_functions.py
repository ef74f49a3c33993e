"""`model.expr` and its derivatives in SymPy, compared with `predict` and its finite differences."""

import numpy as np
import pytest
import sympy
from exporting import A, B, C, draw_rows, make_model, make_operator_cases, predict_without_warning

from symnagp.export.text import to_text

STEP = 1e-4
COMPOSITE_FORMULAS = [
    *["cbrt(-pi)*a", "max(cbrt(-pi), -2)*a", "protected_div(a, pi)", "abs(-pi)*a", "abs(exp(a) - 2)", "abs(a*b)**0.6"],
    *["sqrt((abs(a) - 1)**2)", "max(a**2, b, c*a)", "min(a, a, a)**2", "min(max(a, b), abs(c*a))", "exp(0.5*a + 1.5)"],
    *["protected_div(sin(a), protected_div(b, a))", "protected_div(a, 1e-9*a*b)*a", "cbrt(a*cbrt(a - b))"],
]
MODELS = [*(model for model, _ in make_operator_cases()), *map(make_model, COMPOSITE_FORMULAS)]


def compute_finite_differences(model, X, column):
    """Return the predictions, and their first and second central differences along `column`."""
    offset = STEP * np.eye(X.shape[1])[column]
    below, center, above = (predict_without_warning(model, rows) for rows in (X - offset, X, X + offset))
    return center, (above - below) / (2 * STEP), (above - 2 * center + below) / STEP**2


def assert_derivatives_match(model, X, column=0):
    for order, expected in enumerate(compute_finite_differences(model, X, column)):
        rows, expected = X[np.isfinite(expected)], expected[np.isfinite(expected)]
        tolerance = {"rel": 1e-3, "abs": 1e-5} if order else {"rel": 1e-12}
        expr = model.expr.diff(model.symbols[column], order) if order else model.expr
        for modules in (None, "numpy"):
            actual = sympy.lambdify(model.symbols, expr, modules)(*rows.T)
            assert np.broadcast_to(actual, len(rows)) == pytest.approx(expected, **tolerance)
        for row, expected_value in zip(rows[:3].tolist(), expected, strict=False):
            point = dict(zip(model.symbols, row, strict=True))
            values = expr.subs(point), expr.evalf(subs=point), sympy.lambdify(model.symbols, expr)(*row)
            assert list(map(float, values)) == pytest.approx([expected_value] * 3, **tolerance)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_value_and_derivatives_match_predict(model):
    X = draw_rows(12)
    assert_derivatives_match(model, X, column=0)
    # `lambdify` rebuilds the tree, and so evaluates it, if a name is not an identifier.
    assert_derivatives_match(model.rename(["flow rate", "T (K)", "lambda"]), X, column=1)


def test_derivatives_are_zero_where_division_is_protected():
    model, X = make_model("protected_div(a, b)"), np.array([[2.0, 0, 0], [-3, 1e-7, 0], [1, -1e-6, 0]])
    for symbols in [(A,), (B,), (A, B), (B, B)]:
        derivative = model.expr.diff(*symbols)
        assert sympy.lambdify(model.symbols, derivative)(*X.T).tolist() == [0, 0, 0]
        assert derivative.subs({A: 2, B: 0}) == 0


@pytest.mark.parametrize("exponent", ["-0.5*(`t (y)` - 2000.0)", "(2000 - `t (y)`)/2.0", "1000.0 - 0.5*`t (y)`"])
def test_exponential_with_large_offset_does_not_overflow(exponent):
    assert_derivatives_match(make_model(f"1/(1 + exp({exponent}))", ["t (y)"]), 2000 + draw_rows(6, 1))


@pytest.mark.parametrize("exponent", ["a + 1", "-0.5*a", "-0.5*(a - 30.0)"])
def test_exponential_without_large_offset_has_sympy_class(exponent):
    assert type(make_model(f"exp({exponent})").expr) is sympy.exp


def test_cube_root_of_negative_constant_is_real_at_any_precision():
    assert abs(make_model("cbrt(-pi)").expr.evalf(40) + sympy.cbrt(sympy.pi).evalf(40)) < 1e-38


def test_nsolve_finds_stationary_point():
    derivative = make_model("max(3*cbrt(a) - a, -5)").expr.diff(A)
    assert float(sympy.nsolve(derivative, A, 0.8, verify=False)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("expr", "text"), [(sympy.Abs(A), "abs(a)"), (sympy.Min(A, B), "min(a, b)"), (sympy.Max(A, B, C), "max(a, b, c)")]
)
def test_sympy_classes_and_plain_symbols_are_accepted(expr, text):
    model = make_model(expr)
    assert model == make_model(text) == make_model(model.expr)
    assert to_text(expr) == text
    assert model.symbols == sympy.symbols("a b c")
    assert isinstance(model.expr, type(expr))
    assert str(model.expr) == str(expr)
