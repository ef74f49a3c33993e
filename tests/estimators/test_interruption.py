import signal

import pytest
from search_problems import Y_NOISY, X, fit_regressor
from sklearn.model_selection import cross_validate

from symnagp import ESAGPRegressor, GSGPRegressor, Model, NAGPRegressor, SymbolicRegressor
from symnagp.search.model_selection import ModelSelector

pytestmark = pytest.mark.usefixtures("default_sigint_handler")

GENERATIONAL_CLASSES = [NAGPRegressor, GSGPRegressor, ESAGPRegressor]


def send_sigint_before(monkeypatch, owner, name):
    original = getattr(owner, name)

    def call_after_sigint(*arguments, **keywords):
        signal.raise_signal(signal.SIGINT)
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, call_after_sigint)


@pytest.mark.parametrize(
    "estimator",
    [SymbolicRegressor(max_evals=300), *(cls(population_size=10, generations=3) for cls in GENERATIONAL_CLASSES)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_sigint_in_cross_validation_warns_about_one_fold(estimator):
    pending_signals = [signal.SIGINT]

    def send_pending_signal(_progress):
        if pending_signals:
            signal.raise_signal(pending_signals.pop())

    estimator.set_params(callback=send_pending_signal)
    with pytest.warns(UserWarning, match="interrupted and cut short") as records:
        results = cross_validate(estimator, X, Y_NOISY, cv=2, return_estimator=True, error_score="raise")
    assert len(records) == 1
    assert [fitted.stop_reason_ for fitted in results["estimator"]] == ["interrupted", "budget"]
    assert results["estimator"][0].n_evals_ < results["estimator"][1].n_evals_


@pytest.mark.parametrize(("owner", "name"), [(ModelSelector, "__init__"), (Model, "with_front")])
def test_sigint_after_evolution_keeps_model(monkeypatch, owner, name):
    expected = fit_regressor(X, Y_NOISY, max_evals=200).model_
    send_sigint_before(monkeypatch, owner, name)
    with pytest.warns(UserWarning, match="cut short"):
        estimator = fit_regressor(X, Y_NOISY, max_evals=200)
    assert estimator.stop_reason_ == "interrupted"
    assert estimator.model_.metrics.rmse < 2 * expected.metrics.rmse


def test_sigint_while_simplifying_keeps_model_of_generational_method(monkeypatch):
    estimator = NAGPRegressor(population_size=10, generations=2, random_state=0)
    expected = estimator.fit(X, Y_NOISY).model_
    send_sigint_before(monkeypatch, Model, "from_fit")
    with pytest.warns(UserWarning, match="cut short"):
        assert estimator.fit(X, Y_NOISY).model_ == expected


def test_fit_installs_no_handler_for_sigterm_or_sighup():
    def get_handlers():
        return signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGHUP)

    handlers_during_fit = set()
    fit_regressor(X, Y_NOISY, max_evals=100, callback=lambda _: handlers_during_fit.add(get_handlers()))
    assert handlers_during_fit == {get_handlers()}
