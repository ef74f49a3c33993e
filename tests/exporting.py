"""Test models for the exporters, and helpers that run each export in its target toolchain.

A case is a pair of a model and a matrix of rows on which to evaluate it.
"""

import ctypes
import json
import shutil
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
import reference
import sympy
from openpyxl.formula.translate import Translator

from symnagp import Model, SymbolicRegressor
from symnagp.data.labels import Indicator
from symnagp.data.schema import FeatureSchema
from symnagp.expression.nodes import build_node, make_float
from symnagp.expression.operators import OPERATORS, PROTECTED_DIVISION
from symnagp.model.domain import DomainWarning

A, B, C = reference.SYMBOLS
# Names that are reserved, collide or need escaping in at least one format.
SPECIAL_NAMES = [
    *["N", "E", "I", "S", "gamma", "lambda", "e", "pi", "exp", "int", "y1", "np", "NAN", "M_PI", "row", "result"],
    *["part1", "square", "predict", "flow rate", "flow_rate", "rate %", "T (K)", "a-b", "a&b", "µ", "μ", "mu", "π"],
    *["x1", "x_1", "crossbar", "2", "", "température °C", "温度", "a long name for the amount of cement (kg in a m^3)"],
    *['say "hi"', "it's", '"""', "two\nlines", "*/ x /*", "??/", "back\\", "\\input{x}", "$#{_^~", "{0}", "`", "=1+1"],
    *["\x1b[31mred", "\u202eflip", "http://example.org"],
]
STRICT_C_FLAGS = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wconversion", "-Wdouble-promotion"]
COMMAND_TIMEOUT = 300  # seconds


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def make_model(formula, names="abc", **fields):
    return replace(Model.from_expr(formula, list(names)), **fields)


def draw_rows(row_count=40, column_count=3, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, (row_count, column_count))


def predict_without_warning(model, X):
    with warnings.catch_warnings(action="ignore", category=DomainWarning):
        return model.predict(X)


def assert_matches_predict(actual, model, X):
    """Assert that `actual` is within 1e-9 of the scale of the predictions, and is NaN in the same rows."""
    expected = predict_without_warning(model, X)
    finite_values = expected[np.isfinite(expected)]
    scale = 0
    if len(finite_values):
        scale = np.ptp(finite_values) / 4 or abs(finite_values[0])
    np.testing.assert_allclose(actual, expected, rtol=1e-13, atol=1e-9 * scale, strict=True, err_msg=str(model))


def make_edge_cases():
    """Return a case for each known way to lose precision or change the domain.

    The first two have an undefined constant subexpression, and the last is `make_cancellation_case`.
    """
    X = np.array([[0, 0, 1], [-1, 1e-7, 2], [-8, -1e-6, 0], [5, 2e-6, -3], [-5, -2, 0.5], [2, 3, 4.0]])
    formulas = [
        build_node(sympy.Add, A, build_node(sympy.Pow, make_float(-2), make_float(0.3))),
        build_node(sympy.Add, A, OPERATORS["/"].build_expr(make_float(1), make_float(0))),
        *["a/(0.5004 - 0.5001)", "0.30000000000000004*a", "2.5", "cbrt(a)", "a**(1/3)", "a**0.2", "-a**2"],
        *["-a**2*b/3", "2**-a", "log(a)", "1/a", "a/a", "sqrt(a)**2", "exp(log(a + 2))", "(c**2)**3", "1/2*a/pi"],
        *["min(sqrt(a), b, c)", "max(b, sqrt(a))", "a - (b - c)", "-(a + b)"],
        PROTECTED_DIVISION.build_expr(A, B),
        PROTECTED_DIVISION.build_expr(A, PROTECTED_DIVISION.build_expr(C, B)),
    ]
    return [
        *((make_model(formula), X) for formula in formulas),
        (make_model("1/(1 + exp(-0.5*(a - 2000.0)))"), X + 2000),
        (make_model("b/(1 + exp(-500*a))"), X),
        (make_model("0.1*(a - 1.7e9) + b"), X + [1.7e9, 0, 0]),
        (make_model("6.674e-11*a*b/c**2"), (X + 10) * [2e30, 6e24, 1.5e11]),
        (make_model("1.5e-20*a + 2e-11*b"), X * [1, 1e-9, 1]),
        make_cancellation_case(),
    ]


def make_cancellation_case():
    """Return a case in which 15 digits cancel, so that the result depends on the order of summation."""
    terms = [build_node(sympy.Mul, make_float(1e15), A), build_node(sympy.Mul, make_float(-1e15), B), C]
    X = np.column_stack([1 + 1e-15 * np.arange(6), np.ones(6), np.arange(6) / 7])
    return make_model(build_node(sympy.Add, *terms)), X


def make_operator_cases():
    """Return one case for each operator."""
    return [
        (make_model(operator.build_expr(*[A, B][: operator.arity])), draw_rows())
        for operator in reference.ALL_OPERATORS
    ]


def draw_random_cases(count, depth=4, seed=0):
    """Return `count` cases of random formulas that are well conditioned and finite on some rows."""
    rng = np.random.default_rng(seed)
    X = draw_rows()
    cases = []
    while len(cases) < count:
        model = make_model(reference.draw_formula(rng, depth))
        values = predict_without_warning(model, X)
        perturbed_values = predict_without_warning(model, X * (1 + 1e-14))
        if np.isfinite(values).sum() > 5 and np.allclose(values, perturbed_values, rtol=1e-11, equal_nan=True):
            cases.append((model, X))
    return cases


def make_special_names_case():
    """Return a case whose formula reads one column for each of SPECIAL_NAMES."""
    symbols = [sympy.Symbol(name) for name in SPECIAL_NAMES]
    terms = [build_node(sympy.Mul, make_float(index + 1.5), symbol) for index, symbol in enumerate(symbols)]
    terms += [build_node(sympy.exp, symbols[0]), OPERATORS["square"].build_expr(symbols[1]), sympy.pi]
    ranges = np.tile([-2.0, 2.0], (len(symbols), 1))
    model = make_model(build_node(sympy.Add, *terms), SPECIAL_NAMES, ranges=ranges, target='=y*/\n"""\\')
    return model, draw_rows(5, len(symbols))


@cache
def make_fitted_case(estimator_class=SymbolicRegressor):
    """Return a model fitted to columns with special names and extreme scales, and its training rows."""
    rng = np.random.default_rng(0)
    u, v, w = rng.uniform(1, 2, (3, 60))
    frame = pd.DataFrame({"flow rate": u * 1e-9, "lambda": v * 1e23, "time */ (s)": 1.7e9 + w * 6e5})
    y = pd.Series((u / v + np.log(w) + rng.normal(0, 0.01, 60)) * 1e-20, name="rate %")
    parameters = {"max_evals": 1500} if estimator_class is SymbolicRegressor else {"generations": 5}
    return estimator_class(**parameters).fit(frame, y).model_, frame.to_numpy()


def make_categorical_model():
    """Return a model of weight and the categorical column origin, a data frame for it, and that frame encoded."""
    labels, frequencies = ["USA", "usa", 'say "hi"\n'], [0.5, 0.375, 0.125]
    indicators = {
        f"origin_{label}": Indicator("origin", label, frequency=frequency)
        for label, frequency in zip(labels, frequencies, strict=True)
    }
    formula = f"40 - 0.01*weight - 3*origin_USA + 2*origin_usa*weight + 7*`origin_{labels[2]}`"
    ranges = np.array([[900.0, 2500], [0, 1], [0, 1], [0, 1]])
    schema = FeatureSchema(("weight", *indicators), indicators)
    model = make_model(formula, schema.names, schema=schema, ranges=ranges)
    frame = pd.DataFrame({"weight": [1000, 1500, 2000, 1200], "origin": [*labels, "Japan"]})
    return model, frame, np.column_stack([frame["weight"], [*np.eye(3), frequencies]])


def make_gsgp_model(term_count, seed=0):
    """Return a flat sum of `term_count` logistic terms, like the formulas of GSGP."""
    rng = np.random.default_rng(seed)
    operators = [OPERATORS["+"], OPERATORS["-"], OPERATORS["*"], PROTECTED_DIVISION]

    def draw_term():
        exponent = build_node(sympy.Mul, sympy.S.NegativeOne, reference.draw_formula(rng, 6, operators))
        denominator = build_node(sympy.Add, sympy.S.One, build_node(sympy.exp, exponent))
        return OPERATORS["/"].build_expr(make_float(rng.uniform(-1, 1)), denominator)

    return make_model(build_node(sympy.Add, *(draw_term() for _ in range(term_count))))


def run_python_exports(cases, directory):
    """Return the predictions of each case's exported module, from a process without symnagp, SymPy or pandas."""
    for index, (model, X) in enumerate(cases):
        (directory / f"model{index}.py").write_text(model.to_python(), encoding="utf-8")
        np.save(directory / f"rows{index}.npy", X)
    script = (
        "import json, sys, numpy\n"
        "sys.modules.update(symnagp=None, sympy=None, pandas=None)\n"
        f"results = [__import__(f'model{{i}}').predict(numpy.load(f'rows{{i}}.npy')) for i in range({len(cases)})]\n"
        "print(json.dumps([result.tolist() for result in results]))"
    )
    output = run_command([sys.executable, "-W", "error", "-c", script], directory)
    return [np.array(predictions) for predictions in json.loads(output)]


def run_c_exports(cases, directory, single=False, optimization_flag="-O2"):
    """Return the predictions of each case's C export, from one shared library that contains them all."""
    source = "".join(model.to_c(f"m{index}", single) for index, (model, _) in enumerate(cases))
    (directory / "models.c").write_text(source, encoding="utf-8")
    command = ["gcc", *STRICT_C_FLAGS, optimization_flag, "-shared", "-fPIC", "models.c", "-o", "models.so", "-lm"]
    run_command(command, directory)
    library = ctypes.CDLL(str(directory / "models.so"))
    dtype = np.float32 if single else np.float64
    results = []
    for index, (_, X) in enumerate(cases):
        rows = np.ascontiguousarray(X, dtype)
        predictions = np.empty(len(X), dtype)
        library[f"m{index}_predict_batch"](rows.ctypes, ctypes.c_long(len(X)), predictions.ctypes)
        results.append(predictions)
    return results


def run_pdflatex(body, directory):
    """Typeset `body` in an article that loads only amsmath, and return the log."""
    document = "\\documentclass{article}\\usepackage{amsmath}\\begin{document}\n" + body + "\n\\end{document}\n"
    (directory / "page.tex").write_text(document, encoding="ascii")
    run_command(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"], directory)
    return (directory / "page.log").read_text(encoding="latin-1")


def evaluate_workbook(workbook, directory):
    """Return `workbook` with the cell values that LibreOffice computes. openpyxl saves formulas without values."""
    workbook.save(directory / "workbook.xlsx")
    profile_flag = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
    conversion_flags = ["--headless", "--convert-to", "xlsx", "--outdir", "evaluated"]
    run_command(["soffice", profile_flag, *conversion_flags, "workbook.xlsx"], directory)
    return openpyxl.load_workbook(directory / "evaluated" / "workbook.xlsx", data_only=True)


def fill_sheet(sheet, formula, rows):
    """Write `rows` to `sheet` from row 2, with `formula` filled down in the column after them."""
    for row_number, values in enumerate(rows, 2):
        row_formula = Translator(formula, "A2").translate_formula(f"A{row_number}")
        for column_number, value in enumerate([*values, row_formula], 1):
            sheet.cell(row_number, column_number, value)


def read_last_column(sheet):
    """Return the last column of `sheet` from row 2, with NaN for error cells."""
    cells = [row[-1] for row in sheet.iter_rows(min_row=2)]
    return np.array([np.nan if cell.data_type == "e" else float(cell.value) for cell in cells])


def run_command(command, directory):
    """Run `command` in `directory`, assert that it succeeds, and return its standard output."""
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=COMMAND_TIMEOUT)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout
