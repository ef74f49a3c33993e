from dataclasses import replace

import numpy as np
import pytest
from exporting import (
    SPECIAL_NAMES,
    draw_random_cases,
    draw_rows,
    make_categorical_model,
    make_edge_cases,
    make_fitted_case,
    make_model,
    make_operator_cases,
    make_special_names_case,
    require_program,
    run_pdflatex,
)

from symnagp.data.schema import FeatureSchema, Indicator
from symnagp.export.latex import to_latex, to_latex_equation
from symnagp.export.latex_names import assign_latex_symbols
from symnagp.expression.nodes import make_symbols
from symnagp.model.front import Front

LONG_NAME = "Cement (component 1)(kg in a m^3 mixture)"
LONG_SUM = " + ".join(f"{exponent}.125*a**{exponent}*log(b)" for exponent in range(2, 14))


@pytest.mark.parametrize(
    ("formula", "names", "expected"),
    [
        ("6.6743e-11*m1*m2/r**2", "m1 m2 r", r"\frac{6.674 \times 10^{-11}\, m_{1}\, m_{2}}{r^{2}}"),
        ("T_in*sin(theta)**2", "T_in theta", r"T_{\mathrm{in}}\, \sin^{2}\left(\theta\right)"),
        ("crossbar*ε_0**(3/2)", "crossbar ε_0", r"\mathrm{crossbar} \cdot \epsilon_{0}^{3/2}"),
        ("exp(-x)", "x", "e^{-x}"),
        ("e*exp(x)", "x e", r"e\, \exp\left(x\right)"),
        ("pi*`pi`", "pi", r"\pi \cdot \mathrm{pi}"),
        ("x*2**x*3", "x", r"3\, x \cdot 2^{x}"),
        ("`a-b` - `c%`", "a-b c%", r"[\mathrm{a\text{-}b}] - \mathrm{c\%}"),
    ],
)
def test_latex_text(formula, names, expected):
    assert to_latex(make_model(formula, names.split()).export_spec, 4) == expected


def test_special_names_get_distinct_symbols():
    model, _ = make_special_names_case()
    symbols, _ = assign_latex_symbols(model.export_spec)
    assert len(set(symbols.values()) - {r"\pi"}) == len(SPECIAL_NAMES)
    mu_symbols = [symbols[SPECIAL_NAMES.index(name)] for name in ("µ", "μ", "mu")]
    assert mu_symbols == [r"\text{\textmu}", r"\mu", r"\mathrm{mu}"]


def test_indicator_is_typeset_as_iverson_bracket():
    model, _, _ = make_categorical_model()
    assert r"3\, [\mathrm{origin} = \mathrm{USA}]" in model.latex()


def test_long_name_gets_placeholder_and_legend():
    latex = make_model(f"`{LONG_NAME}`/x_1", [LONG_NAME, "x_1"]).latex()
    assert r"\frac{x'_{1}}{x_{1}}" in latex
    assert r"x'_{1}\colon \mathrm{Cement\ (component\ 1)" in latex


@require_program("pdflatex")
def test_pdflatex_typesets_every_operator_and_name(tmp_path):
    cases = [*make_edge_cases(), *make_operator_cases(), *draw_random_cases(60)]
    cases += [make_special_names_case(), make_fitted_case(), make_categorical_model()]
    models = [model for model, *_ in cases]
    models += [make_model(f"`{name.replace('`', '``')}`**2", [name]) for name in SPECIAL_NAMES]
    log = run_pdflatex("\n".join(rf"\[ {to_latex_equation(model.export_spec, 4)} \]" for model in models), tmp_path)
    assert "Missing character" not in log
    assert "invalid in math mode" not in log


@require_program("pdflatex")
def test_long_formulas_and_front_table_do_not_overflow_page(tmp_path):
    X = np.abs(draw_rows())
    formulas = ["2.0", "2.0*c", LONG_SUM, f"c/({LONG_SUM})", f"2.5*exp(({LONG_SUM})*1e-9)"]
    models = [make_model(formula).rename({"c": LONG_NAME}) for formula in formulas]
    scored_models = [model.round(3, X, X[:, 0]) for model in models[:2]]
    front = Front(scored_models + [models[2]] * 12)
    table = front.latex()
    body = "\n".join(rf"\[ {model.latex()} \]" for model in models) + "\n\n" + table
    assert "Overfull" not in run_pdflatex(body, tmp_path)
    assert f"{front[1].metrics.rmse:.4g}" in table
    assert table.count("Cement") == 1


@pytest.mark.parametrize(
    ("formula", "names", "expected"),
    [
        ("温度**2*x1**3", ["温度", "x1"], r"\left(x'_{1}\right)^{2}\, x_{1}^{3}"),
        ("`m²`**3", ["m²"], r"\left(\mathrm{m{}^{2}}\right)^{3}"),
    ],
)
def test_name_with_superscript_is_parenthesized_as_base(formula, names, expected):
    assert expected in make_model(formula, names).latex()


def test_placeholder_differs_from_target():
    latex = to_latex_equation(make_model("2*温度", ["温度"], target="x1").export_spec)
    assert r"{x_{1}} = {}&2\, x'_{1}" in latex


@require_program("pdflatex")
def test_pdflatex_typesets_powers_of_names_and_indicators(tmp_path):
    formula = "a**2 + x1**a/a**(3/2) + exp(a)**3*sin(a)**2*cbrt(a)*abs(a)**a + (a*b)**b*b**2"
    model = make_model(formula, ["a", "b", "x1", "x2"])
    equations = []
    for name in [*SPECIAL_NAMES, "x'", "m²", "°", "é", "é_1", "x_é", "x_²", "θ1", "a^b", "[t]", "]", "^^M", LONG_NAME]:
        indicator_name = f"{name}_{name}"
        schema = FeatureSchema((name, indicator_name, "x1", "x2"), {indicator_name: Indicator(name, name)})
        symbols = make_symbols(schema.names)
        if len(set(symbols)) == len(symbols):
            equations.append(to_latex_equation(replace(model, symbols=symbols, schema=schema, target=name).export_spec))
    log = run_pdflatex("\n".join(rf"\[ {equation} \]" for equation in equations), tmp_path)
    assert "Missing character" not in log
    assert "invalid in math mode" not in log
