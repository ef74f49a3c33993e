import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from reference import SYMBOLS, draw_formula, evaluate_reference

from symnagp.export.text import to_text
from symnagp.expression.nodes import make_symbols
from symnagp.expression.parser import parse_formula

ROW = np.array([[2.0, 3.0, 5.0]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a^2", -4),
        ("-2**2", -4),
        ("(-2)**2", 4),
        ("a**b**a", 512),
        ("a^-1", 0.5),
        ("c - b - a", 0),
        ("c/a/a*b", 3.75),
        ("a*3/4/3", 0.5),
        ("a/3/4", 1 / 6),
        ("c/a**2", 1.25),
        ("1.5e-3*a + .5 + 2.", 2.503),
        ("ln(a) + log10(100) + log2(8)", np.log(2) + 5),
        ("e^(-a)", np.exp(-2)),
        ("arctan(1)*4 - pi + π", np.pi),
        ("Max(a, c, b) + min(a, b) + pow(a, b) + Abs(-a)", 17),
        ("--a\n+\t+b", 5),
    ],
)
def test_precedence_associativity_and_function_aliases(text, expected):
    assert evaluate_reference(parse_formula(text, SYMBOLS), ROW) == pytest.approx(expected)


@given(st.integers(0, 10**6))
def test_printed_formula_round_trips(seed):
    expr = draw_formula(np.random.default_rng(seed))
    text = to_text(expr)
    try:
        parsed = parse_formula(text, SYMBOLS)
    except ValueError as error:
        assert "no real value" in str(error)
    else:
        np.testing.assert_allclose(
            evaluate_reference(parsed, ROW), evaluate_reference(expr, ROW), rtol=1e-9, atol=1e-12
        )


def test_parsed_tree_is_unevaluated():
    assert parse_formula("a/a", SYMBOLS).args == (SYMBOLS[0], 1 / SYMBOLS[0])
    assert parse_formula("a^(1/2)", SYMBOLS) == sympy.sqrt(SYMBOLS[0])


@pytest.mark.parametrize(
    "name", ["flow rate", "rate %", "T (K)", "a-b", "2theta", "µ", "lambda", "E", "pi", "e", "exp"]
)
def test_column_name_parses_verbatim_and_quoted(name):
    symbols = make_symbols(["a", "b", "T", "flow", "μ", name])
    for spelling in (name, f"`{name}`"):
        assert parse_formula(f"exp({spelling})*{spelling}^a", symbols).free_symbols == {symbols[0], symbols[-1]}


def test_verbatim_name_requires_exact_match():
    a, b, _, backtick_symbol = symbols = make_symbols(["a", "b", "a-b", "`1`"])
    assert parse_formula("a - b", symbols).free_symbols == {a, b}
    assert parse_formula("a-b2", symbols).free_symbols == {a, sympy.Symbol("b2")}
    assert parse_formula("```1```", symbols) == backtick_symbol


def test_unknown_names_become_symbols_not_sympy_constants():
    assert parse_formula("A*exp(-E/a) + I*N*gamma*e**2", SYMBOLS).free_symbols == {*sympy.symbols("A E a I N gamma e")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found the end of the text"),
        ("(a + b", "closing parenthesis"),
        ("2a", "character 2"),
        ("y = a", "right-hand side"),
        ("expp(a)", "Did you mean 'exp'"),
        ("k(1 + a)", r"write \*"),
        ("log*a", "needs parentheses"),
        ("log(a, b)", "one argument"),
        ("a/0", "divides by zero"),
        ("(-8)^0.5", "no real value"),
        ("9**9**9", "too large"),
        ("pow(9, pow(9, 9))", "too large"),
        ("9" * 5000, "too large"),
        ("(" * 10_000 + "a" + ")" * 10_000, "nested more than 100"),
        ("sin(" * 10_000, "nested more than 100"),
        ("-" * 10_000 + "a", "nested more than 100"),
        ("a^" * 10_000 + "a", "nested more than 100"),
        ("a+" * 100_000 + "a", "100,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_formula_raises_descriptive_error(text, message):
    with pytest.raises(ValueError, match=message):
        parse_formula(text, SYMBOLS)


@pytest.mark.parametrize("code", ["open({!r}, 'w')", "__import__('pathlib').Path({!r}).touch()", "a.real", "lambda: 1"])
def test_python_code_is_rejected_without_execution(code, tmp_path):
    with pytest.raises(ValueError, match="formula"):
        parse_formula(code.format(str(tmp_path / "side_effect")), SYMBOLS)
    assert not list(tmp_path.iterdir())


@given(st.text("ab12.e+-*/^(), `_", max_size=12) | st.text(max_size=8))
def test_arbitrary_text_parses_or_raises_value_error(text):
    try:
        assert isinstance(parse_formula(text, SYMBOLS), sympy.Expr)
    except ValueError as error:
        assert str(error).isprintable()
