import numpy as np
import pytest
import sympy
from reference import evaluate_reference

from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_expr
from symnagp.expression.parser import parse_formula
from symnagp.model.model import fit_formula
from symnagp.optimize.multistart import fit_parameters
from symnagp.optimize.objective import Objective
from symnagp.optimize.parametric import ParametricExpression

x = sympy.Symbol("x")


def sample_objective(function, low=1.0, high=5.0, row_count=300):
    """Return the squared loss on noiseless values of `function`, with x uniform from `low` to `high`."""
    values = np.random.default_rng(0).uniform(low, high, row_count)
    return Objective(build_dataset(values[:, None], function(values), FeatureSchema(("x",))))


def fit_expr(expr, objective):
    """Return `expr` with a fitted Float for each Symbol other than x."""
    expression = ParametricExpression.from_expr(expr, [x])
    return to_expr(expression.bind_parameters(fit_parameters(expression, objective.batch)), [x])


# In the table, u is the scale of x.
@pytest.mark.parametrize("scale", [1e-30, 1.0, 1e30])
@pytest.mark.parametrize(
    ("text", "function", "compute_true_values"),
    [
        ("A*exp(-E/x)", lambda x, A, E: A * np.exp(-E / x), lambda u: [3e9 / u, 20 * u]),
        ("V*x/(K + x)", lambda x, V, K: V * x / (K + x), lambda u: [7 * u, 0.8 * u]),
        ("a*x^n + b", lambda x, a, n, b: a * x**n + b, lambda u: [u**-1.7, 1.7, 4]),
        ("exp(a - b/(x - c))", lambda x, a, b, c: np.exp(a - b / (x - c)), lambda u: [40, 3 * u, 0.4 * u]),
        ("h*exp(-((x - m)/s)^2)", lambda x, h, m, s: h * np.exp(-(((x - m) / s) ** 2)), lambda u: [u, 3 * u, u / 9]),
        ("A*sin(w*x + p)", lambda x, A, w, p: A * np.sin(w * x + p), lambda u: [3, 17 / u, 2.5]),
        ("q*K*x/(1 + K*x)", lambda x, q, K: q * K * x / (1 + K * x), lambda u: [5e-3, 0.7 / u]),
        ("d*((s/x)^12 - (s/x)^6)", lambda x, d, s: d * ((s / x) ** 12 - (s / x) ** 6), lambda u: [1e-21, 1.1 * u]),
    ],
)
def test_fit_recovers_parameters_at_any_scale(text, function, compute_true_values, scale):
    expected = compute_true_values(scale)
    model = fit_formula(text, sample_objective(lambda x: function(x, *expected), scale, 5 * scale))
    assert [constant.value for constant in model.constants] == pytest.approx(expected, rel=1e-6, abs=0)
    assert model.metrics.r2 == pytest.approx(1, abs=1e-12)


def test_fit_recovers_linear_coefficients_of_extreme_magnitude():
    objective = sample_objective(lambda x: 1.58e-134 / x**12 - 1.02e-77 / x**6, 3.3e-10, 7e-10)
    values = fit_formula("a/x^12 - b/x^6", objective).constants.values
    assert values == pytest.approx([1.58e-134, 1.02e-77], rel=1e-9, abs=0)


def test_fitted_root_is_defined_on_rows_outside_subsample():
    model = fit_formula("a*sqrt(x - b)", sample_objective(lambda x: 2 * np.sqrt(x - 0.999), row_count=20_000))
    assert model.constants.values == pytest.approx([2, 0.999])


def test_fit_preserves_numeric_literals_and_structure():
    model = fit_formula("A*exp(-E/(8.314*x))", sample_objective(lambda x: 3 * np.exp(-2 / x)))
    assert model.constants.names == ("A", "E")
    assert str(model) == "3*exp(-16.628/(8.314*x))"
    assert str(fit_formula("2.5*x", sample_objective(lambda x: 3 * x))) == "2.5*x"


def test_symbols_match_features_regardless_of_assumptions():
    a, positive_x = sympy.Symbol("a"), sympy.Symbol("x", positive=True)
    objective = sample_objective(lambda x: np.log(1 + 40 * x))
    expr = fit_expr(sympy.log(1 + a * positive_x), objective)
    assert expr.free_symbols == {x}
    assert evaluate_reference(expr, objective.dataset.X, [x]) == pytest.approx(objective.dataset.y)


def test_fit_is_deterministic():
    expr, objective = parse_formula("a*cos(b*x)", [x]), sample_objective(lambda x: np.sin(3 * x) / x)
    assert fit_expr(expr, objective) == fit_expr(expr, objective)


@pytest.mark.parametrize(
    "objective",
    [
        pytest.param(sample_objective(np.exp, row_count=1), id="one_row"),
        pytest.param(sample_objective(np.zeros_like), id="zero_target"),
        pytest.param(sample_objective(np.ones_like, 2.0, 2.0), id="constant_feature"),
    ],
)
def test_degenerate_data_is_fitted_exactly(objective):
    assert fit_formula("a*exp(b*x)", objective).metrics.max_error < 1e-12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a*log(-x)", "undefined on some rows", id="undefined"),
        pytest.param("a*y", "which is the target", id="uses_target"),
        pytest.param("+".join(f"a{index}*x" for index in range(501)), "at most 500", id="too_many_parameters"),
    ],
)
def test_fit_rejects_invalid_formula(text, message):
    with pytest.raises(ValueError, match=message):
        fit_formula(text, sample_objective(np.exp))
