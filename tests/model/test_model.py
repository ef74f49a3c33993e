import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy
from model_factories import (
    FEATURES,
    FORMULA,
    ROW_COUNT,
    build_model,
    draw_features,
    get_reported_metrics,
    make_objective,
    simulate_objective,
)

from symnagp import Front, Model
from symnagp.expression.nodes import build_node, make_float
from symnagp.model.rounding import round_constants

x = FEATURES[0]


@pytest.mark.parametrize("row_count", [1, 5])
def test_constant_model_predicts_one_value_per_row(row_count):
    model = build_model("2.5", make_objective(draw_features(row_count), np.full(row_count, 2.5)))
    assert model.predict(draw_features(3)).tolist() == [2.5] * 3
    assert str(model) == "2.5"
    assert get_reported_metrics(model) == (0, 1, 0, 0)


def test_cube_root_of_negative_number_is_real():
    assert Model.from_expr("cbrt(x)", [x]).predict([-8, 27]) == pytest.approx([-2, 3])


def test_formula_with_pole_in_training_range_is_not_proved_finite():
    assert not build_model("1/n", simulate_objective("1/n", draw_features())).proved_finite


def test_copy_and_pickle_keep_expr_unevaluated():
    model = Model.from_expr("x/x + 1/(1 + exp(-0.5*(x - 2000.0)))", [x])
    expected = sympy.srepr(model.expr)
    for clone in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert sympy.srepr(clone.expr) == expected
        assert clone.predict([2000.0]).tolist() == [1.5]


def test_unpickled_model_has_identical_predictions_in_new_process(model, dataset):
    script = "import pickle, sys; model, X = pickle.load(sys.stdin.buffer); print(model.predict(X).tobytes().hex())"
    payload = pickle.dumps((model.with_front(Front(lambda: [model])), dataset.X))
    output = subprocess.run([sys.executable, "-c", script], input=payload, capture_output=True, check=True).stdout
    assert output.decode().strip() == model.predict(dataset.X).tobytes().hex()


def test_model_does_not_store_training_rows():
    model = build_model(FORMULA, simulate_objective(FORMULA, draw_features(10_000), noise=1.0))
    assert len(pickle.dumps(model)) < 5000


def test_refit_recovers_constants_of_new_data_and_does_not_modify_original(model):
    dataset = simulate_objective("3.0 + 5.0*x*log(y) - 2e-9*exp(4.5*z)", draw_features(seed=3)).dataset
    refitted = model.refit(dataset.X, dataset.y)
    assert [constant.value for constant in refitted.constants] == pytest.approx([5, -2e-9, 4.5, 3], rel=1e-6)
    assert model.constants[-1].value == 10000.123456


def test_refit_ignores_rows_of_zero_weight():
    X = draw_features(10)
    is_weighted = np.arange(10) < 5
    y = np.where(is_weighted, 3 * X[:, 0], 99.0)
    assert str(Model.from_expr(1.5 * x, FEATURES).refit(X, y, sample_weight=is_weighted)) == "3*x"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        pytest.param({"y": np.ones(3)}, "X has 200 rows, but y has 3", id="wrong_length"),
        pytest.param({"y": np.full(ROW_COUNT, np.nan)}, "y has a missing value", id="missing_target"),
        pytest.param({"X": np.full((ROW_COUNT, 4), np.inf)}, "'x' has infinity", id="infinite_feature"),
        pytest.param({"sigma": 0.0}, "sigma must be above 0", id="zero_sigma"),
        pytest.param({"sample_weight": np.zeros(ROW_COUNT)}, "sample_weight is zero in every row", id="zero_weights"),
    ],
)
def test_refit_rejects_invalid_data(model, dataset, overrides, message):
    arguments = {"X": dataset.X, "y": dataset.y} | overrides
    with pytest.raises(ValueError, match=message):
        model.refit(**arguments)


def test_named_constants_have_no_values_until_refit():
    model = Model.from_expr("A*exp(-E/T)", ["T"])
    temperatures = np.linspace(300, 400, 20)
    for operation in (lambda: model.predict(temperatures), model.to_c, model.compile, lambda: model.round(2)):
        with pytest.raises(ValueError, match="'A', 'E'.*refit"):
            operation()
    assert str(model) == "A*exp(-E/T)"
    refitted = model.refit(temperatures, 4e9 * np.exp(-6250 / temperatures))
    assert refitted.constants["E"].value == pytest.approx(6250)


@pytest.mark.parametrize(
    "expr",
    [sympy.gamma(x), x / sympy.S.Zero, sympy.I * x, [x]],
    ids=["unsupported_function", "division_by_zero", "complex", "list"],
)
def test_from_expr_rejects_invalid_formula(expr):
    with pytest.raises(ValueError, match="formula"):
        Model.from_expr(expr, [x])


def test_large_formula_predicts_round_trips_and_prints_truncated(tmp_path):
    coefficients = np.random.default_rng(0).normal(size=4000)
    X = draw_features(20)
    terms = [build_node(sympy.Mul, make_float(coefficient), build_node(sympy.tanh, x)) for coefficient in coefficients]
    model = Model.from_fit(build_node(sympy.Add, *terms), make_objective(X, X[:, 0]), simplify=False)
    assert model.predict(X) == pytest.approx(coefficients.sum() * np.tanh(X[:, 0]))
    assert len(model.constants) == 4000

    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == model
    assert pickle.loads(pickle.dumps(model)) == model

    assert str(model).endswith("+ ... (16,001 nodes)")
    assert len(str(model)) < 500
    assert model._repr_latex_() is None

    rounded = model.round(2)
    assert np.array_equal(rounded.tape, round_constants(model.tape, 2))
    assert rounded.metrics is None
