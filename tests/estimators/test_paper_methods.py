import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from reference import evaluate_reference
from sklearn.utils.estimator_checks import check_estimator

from symnagp import ESAGPRegressor, GSGPRegressor, Model, NAGPRegressor
from symnagp.estimators.methods import METHODS, make_estimator

rng = np.random.default_rng(0)
X = rng.uniform(1, 3, (60, 3))
y = X[:, 0] * X[:, 1] + np.sin(X[:, 2])

VARIANTS = {
    **{name: (name, {}) for name in METHODS if name not in ("aligned", "nagp-50")},
    "beta=3": ("nagp", {"beta": 3}),
    "n_expressions=4": ("nagp", {"n_expressions": 4, "n_repair": 2}),
    "crossover": ("nagp", {"crossover": "subtrees", "k_method": "least_squares"}),
    "operators": ("nagp", {"operators": ["+", "*", "log", "sqrt"]}),
}


@pytest.fixture(params=VARIANTS)
def estimator(request):
    name, parameters = VARIANTS[request.param]
    return make_estimator(name, population_size=20, generations=12, **parameters)


def test_training_error_matches_predictions(estimator):
    best = estimator.fit(X, y).individual_
    predicted = estimator.predict(X)
    outputs = [evaluate_reference(expr, X, estimator.model_.symbols) for expr in best.expressions]
    np.testing.assert_allclose(best.intercept + np.dot(best.weights, outputs), predicted, atol=1e-9)
    assert best.error == pytest.approx(np.sqrt(np.mean((predicted - y) ** 2)))
    staged_errors = [np.sqrt(np.mean((predictions - y) ** 2)) for _, predictions in estimator.staged_predict(X)]
    assert staged_errors == pytest.approx(estimator.history_["error"].tolist())


def test_best_error_decreases_monotonically(estimator):
    errors = estimator.set_params(generations=30).fit(X, y).history_["error"]
    assert errors.is_monotonic_decreasing
    assert errors.iloc[-1] < errors.iloc[0]
    assert len(errors) == 31
    assert len(estimator.population_) == 20
    assert estimator.stop_reason_ == "budget"


def test_fit_is_deterministic_per_seed_and_round_trips_through_pickle(estimator):
    restored = pickle.loads(pickle.dumps(estimator.fit(X, y)))
    assert restored.individual_.expressions == estimator.individual_.expressions
    assert restored.predict(X).tolist() == estimator.predict(X).tolist()
    assert estimator.fit(X, y).model_.expr == restored.model_.expr
    assert estimator.set_params(random_state=1).fit(X, y).individual_.formula != restored.individual_.formula


@pytest.mark.parametrize(
    ("X", "y"),
    [(X, np.full(60, 3.0)), (X[:1], y[:1]), (0 * X, 0 * y), (X, 1e23 * y), (1e200 * X, y)],
    ids=["constant target", "one row", "zeros", "huge target", "huge inputs"],
)
def test_degenerate_data_gives_finite_predictions(estimator, X, y):
    assert np.isfinite(estimator.set_params(population_size=6, generations=4).fit(X, y).predict(X)).all()


def test_keyboard_interrupt_keeps_best_individual(estimator):
    reports = []

    def raise_interrupt(progress):
        reports.append(progress)
        raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="cut short"):
        estimator.set_params(callback=raise_interrupt).fit(X, y)
    assert estimator.stop_reason_ == "interrupted"
    assert estimator.model_.metrics.rmse == pytest.approx(reports[0].front[0].error)


def test_max_time_stops_run():
    assert len(NAGPRegressor(generations=1000, max_time=1e-9).fit(X, y).history_) == 1


def test_error_is_weighted_by_sample_weight():
    weights = np.where(np.arange(60) < 30, 1.0, 1e-3)
    fitted = NAGPRegressor(20, 5).fit(X, y, sample_weight=weights)
    expected = np.sqrt(np.average((fitted.predict(X) - y) ** 2, weights=weights))
    assert fitted.individual_.error == pytest.approx(expected)


def test_nagp_model_is_equation_2_over_column_names_and_population_is_admissible():
    frame = pd.DataFrame(X, columns=["flow rate", "lambda", "E"])
    fitted = NAGPRegressor(30, 10).fit(frame, y)
    a, b = (evaluate_reference(expr, X, fitted.model_.symbols) for expr in fitted.individual_.expressions)
    k = fitted.individual_.k
    assert k == pytest.approx(np.median((a - y) / (b - y)))
    assert fitted.predict(frame) == pytest.approx(a / (1 - k) - k / (1 - k) * b)
    assert fitted.model_.expr.free_symbols <= set(map(sympy.Symbol, frame.columns))
    assert all(min(abs(individual.k), abs(individual.k - 1)) >= 0.02 for individual in fitted.population_)


def test_nagp_switches_to_gsgp_after_beta_generations():
    nagp = NAGPRegressor(20, 30).fit(X, y)
    hybrid = NAGPRegressor(20, 30, beta=10).fit(X, y)
    assert hybrid.history_[:11].equals(nagp.history_[:11])
    assert hybrid.history_["k"][11:].isna().all()
    assert len(hybrid.individual_.expressions) > 2


def test_custom_criterion_affects_selection():
    def compute_mean_size(criterion):
        population = NAGPRegressor(30, 10, criteria=[criterion]).fit(X, y).population_
        return np.mean([individual.size for individual in population])

    minimized_size = compute_mean_size(lambda individual: individual.size)
    maximized_size = compute_mean_size(lambda individual: -individual.size)
    assert 5 * minimized_size < maximized_size


def test_lambdify_evaluator_matches_tape_evaluator():
    interpreted = NAGPRegressor(3, 1, init_depth=2, evaluator="tape").fit(X, y)
    compiled = NAGPRegressor(3, 1, init_depth=2, evaluator="lambdify").fit(X, y)
    expected = [individual.expressions for individual in interpreted.population_]
    assert [individual.expressions for individual in compiled.population_] == expected
    assert compiled.predict(X) == pytest.approx(interpreted.predict(X))


def test_large_gsgp_formula_is_flat_and_saves_and_exports_exactly(tmp_path):
    fitted = GSGPRegressor(10, population_size=10, generations=500).fit(X, y)
    model = fitted.model_
    assert model.size > 3000
    assert len(model.expr.args) > 100
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist()
    namespace = {}
    exec(model.to_python(), namespace)
    np.testing.assert_allclose(namespace["predict"](X), fitted.individual_.outputs[0], atol=1e-9 * y.std())
    staged_predictions = dict(fitted.staged_predict(X))
    assert len(staged_predictions) <= 202
    assert staged_predictions[500] == pytest.approx(model.predict(X))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (NAGPRegressor(population_size=1), "population_size must be"),
        (NAGPRegressor(n_expressions=1), "n_expressions must be"),
        (NAGPRegressor(criteria="angle"), "criteria must be a list"),
        (NAGPRegressor(criteria=["angel"]), "Did you mean 'angle'"),
        (NAGPRegressor(crossover=True), "crossover must be one of"),
        (NAGPRegressor(n_repair=3), "n_repair must be"),
        (NAGPRegressor(max_depth=3), "max_depth must be an integer from 6"),
        (GSGPRegressor(operators="+-"), "operators must be a list"),
        (GSGPRegressor(generations=10**6), "at most 10,000"),
        (GSGPRegressor(local_search=-1), "local_search must be"),
        (ESAGPRegressor(n_expressions=4), "n_expressions must be"),
        (ESAGPRegressor(population_size="many"), "population_size must be"),
        (ESAGPRegressor(population_size=50_000), "at most 50,000,000 pairs"),
    ],
)
def test_invalid_parameter_raises_descriptive_error(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)


def test_exceeding_stored_output_limit_raises_error():
    with pytest.raises(ValueError, match="at most 1,250 rows, not 2,000"):
        NAGPRegressor(population_size=100_000).fit(np.ones((2000, 1)), np.ones(2000))


@pytest.mark.parametrize("estimator_class", [NAGPRegressor, GSGPRegressor, ESAGPRegressor])
def test_scikit_learn_estimator_checks(estimator_class):
    expected_failures = {"check_sample_weight_equivalence_on_dense_data": "weights are relative"}
    results = check_estimator(
        estimator_class(population_size=40, generations=15),
        expected_failed_checks=expected_failures,
        on_skip=None,
        on_fail=None,
    )
    failures = [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"]
    assert failures == []
