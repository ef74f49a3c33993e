import sys

import numba
import numpy as np
import pytest
import reference
import sympy
from exporting import (
    assert_matches_predict,
    draw_random_cases,
    draw_rows,
    make_cancellation_case,
    make_edge_cases,
    make_fitted_case,
    make_gsgp_model,
    make_model,
    make_operator_cases,
    make_special_names_case,
    run_command,
)

from symnagp.export.compiled import BLOCK_SIZE, MAX_COMPILED_NODES
from symnagp.expression.nodes import build_node


def test_scalar_predictor_matches_predict():
    for model, X in [*make_edge_cases(), *make_operator_cases(), *draw_random_cases(10), make_special_names_case()]:
        predict = model.compile(scalar=True)
        assert_matches_predict(np.array([predict(*row) for row in X]), model, X)


def test_batch_predictor_matches_predict():
    operator_terms = [operator.build_expr(*reference.SYMBOLS[: operator.arity]) for operator in reference.ALL_OPERATORS]
    X = draw_rows(2 * BLOCK_SIZE + 3) / 2 + [0.5, 0, 0]
    X[:3, :2] = [[0, 1], [0.5, 0], [np.nan, 1]]
    formulas = [build_node(sympy.Add, *operator_terms), "a**1.7 + sin(1e9*b) + c**-3", "2.5"]
    cases = [(make_model(formula), X) for formula in formulas]
    cases += [make_cancellation_case(), make_special_names_case(), make_fitted_case(), *draw_random_cases(3)]
    for model, X in cases:
        assert_matches_predict(model.compile()(X), model, X)


def test_large_formula_falls_back_to_tape_interpreter():
    model = make_gsgp_model(15)
    X = draw_rows()
    assert len(model.tape) > MAX_COMPILED_NODES
    assert_matches_predict(model.compile()(X), model, X)
    assert model.compile(scalar=True)(*X[0]) == model.predict(X)[0]


def test_predictors_accept_integers_from_compiled_code():
    model = make_model("a**3*b")
    predict_batch = model.compile()
    predict_scalar = model.compile(scalar=True)

    @numba.njit
    def predict_first_row(X):
        return predict_batch(X)[0], predict_scalar(X[0, 0], X[0, 1], X[0, 2])

    assert predict_first_row(np.asfortranarray([[10**7, 2, 0], [1, 1, 1]])) == (2e21, 2e21)


def test_batch_predictor_validates_shape():
    predict = make_model("a + c").compile()
    assert predict(np.empty((0, 3))).shape == (0,)
    for X in (np.ones((5, 2)), np.ones((5, 4)), np.ones(3)):
        with pytest.raises(ValueError, match="two-dimensional array with 3 columns"):
            predict(X)


def test_second_process_prints_no_compilation_notice(tmp_path):
    make_model("exp(a) + log(b)").compile()(draw_rows())
    script = (
        "import sys, numpy, symnagp; sys.stderr = sys.stdout\n"
        "print(symnagp.Model.from_expr('exp(a) + log(b)', ['a', 'b']).compile()(numpy.array([[0.0, 1.0]])))"
    )
    assert run_command([sys.executable, "-c", script], tmp_path) == "[1.]\n"
