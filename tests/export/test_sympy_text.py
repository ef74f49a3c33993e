import numpy as np
import pytest
import reference
import sympy
from exporting import (
    A,
    assert_matches_predict,
    draw_random_cases,
    draw_rows,
    make_edge_cases,
    make_model,
    make_operator_cases,
    make_special_names_case,
    predict_without_warning,
)

from symnagp.expression.operators import PROTECTED_DIVISION


def test_sympify_parses_special_names():
    model, X = make_special_names_case()
    expr = sympy.sympify(model.to_sympy())
    assert_matches_predict(reference.evaluate_reference(expr, X, model.symbols), model, X)


def test_parsed_expression_matches_predict_within_domain():
    protected_cases = [(model, X) for model, X in make_edge_cases() if model.export_spec.has_protected_division]
    for model, X in [*make_operator_cases(), *draw_random_cases(15, depth=3), *protected_cases]:
        expr = sympy.sympify(model.to_sympy())
        expected = predict_without_warning(model, X)
        for row in np.flatnonzero(np.isfinite(expected))[:6]:
            actual = expr.subs(dict(zip(model.symbols, X[row], strict=True)))
            assert float(actual) == pytest.approx(expected[row], rel=1e-9)


def test_nested_protected_divisions_do_not_grow_exponentially():
    expr = A
    for _ in range(30):
        expr = PROTECTED_DIVISION.build_expr(A, expr)
    assert len(make_model(expr).to_sympy()) < 3000


def test_nested_cube_roots_do_not_grow_exponentially():
    assert len(make_model("cbrt(" * 30 + "a" + ")" * 30).to_sympy()) < 3000


@pytest.mark.parametrize("modules", [None, "numpy"])
def test_lambdified_text_is_real_and_matches_predict(modules):
    formulas = ["cbrt(-pi)*a", "b/cbrt(a)", "cbrt(a)**2", "cbrt(b - cbrt(a))", "protected_div(a, cbrt(b))"]
    for model, X in [*make_operator_cases(), *((make_model(formula), draw_rows()) for formula in formulas)]:
        rows = X[np.isfinite(predict_without_warning(model, X))]
        function = sympy.lambdify(model.symbols, sympy.sympify(model.to_sympy()), modules)
        assert_matches_predict(function(*rows.T), model, rows)
        assert_matches_predict(np.array([function(*row) for row in rows.tolist()]), model, rows)
