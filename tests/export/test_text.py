import pytest
import sympy
from exporting import (
    SPECIAL_NAMES,
    A,
    assert_matches_predict,
    draw_random_cases,
    make_edge_cases,
    make_model,
    make_operator_cases,
    predict_without_warning,
)

from symnagp.export.escaping import escape_control_characters
from symnagp.export.text import to_text
from symnagp.expression.nodes import build_node, make_symbols
from symnagp.expression.parser import parse_formula


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("r**-2*m2*m1*6.674e-11", "6.674e-11*m1*m2/r**2"),
        ("1/r*q/epsilon/pi/4", "q/(4*pi*epsilon*r)"),
        ("-(v**2*c**-2) + 1", "1 - v**2/c**2"),
        ("(1/2)*x", "x/2"),
        ("1.0*x**1.0", "x"),
        ("x + -3", "x - 3"),
        ("1/(1/x)", "x"),
        ("(1/x)**-2", "x**2"),
        ("2.5 + -2.0*x + v", "v - 2*x + 2.5"),
        ("-2.0*x + 2.5", "2.5 - 2*x"),
        ("x - (v - c)", "x - (v - c)"),
        ("x + (v - c)", "x + v - c"),
        ("x**-0.5*v", "v/sqrt(x)"),
        ("(-x)**2 - x**2", "(-x)**2 - x**2"),
        ("(x**v)**c*x**(v**c)", "x**(v**c)*(x**v)**c"),
        ("x**(3/2)", "x**(3/2)"),
        ("exp(v)*(v + 1)*x", "x*(1 + v)*exp(v)"),
        ("x/x", "x/x"),
        ("0.1*(x - 1700000000.0)", "0.1*(x - 1.7e9)"),
        ("1.00004*x + 3.14159", "x + 3.142"),
    ],
)
def test_text_uses_conventional_notation(formula, expected):
    symbols = make_symbols(["x", "m1", "m2", "q", "epsilon", "r", "v", "c"])
    assert to_text(parse_formula(formula, symbols), 4, symbols) == expected


def test_full_precision_text_round_trips_through_parser():
    for model, X in [*make_edge_cases()[2:-1], *make_operator_cases(), *draw_random_cases(100)]:
        parsed_model = make_model(to_text(model.expr))
        assert_matches_predict(predict_without_warning(parsed_model, X), model, X)


def test_special_names_are_distinct_and_printable():
    texts = [to_text(sympy.Symbol(name)) for name in SPECIAL_NAMES]
    assert len(set(texts)) == len(SPECIAL_NAMES)
    assert all(text.isprintable() for text in texts)
    assert {"`flow rate`", "`T (K)`", "`a-b`", "`2`", "lambda", "µ", "μ", "pi"} <= set(texts)
    assert to_text(build_node(sympy.Mul, sympy.pi, sympy.Symbol("pi"))) == "pi*`pi`"


def test_control_characters_are_escaped():
    assert escape_control_characters("é \x1b[2J\n\u202e") == r"é \x1b[2J\n\u202e"


def test_depth_is_not_limited_by_recursion():
    expr = A
    for _ in range(5000):
        expr = build_node(sympy.sin, expr)
    assert to_text(expr) == "sin(" * 5000 + "a" + ")" * 5000
