import pickle
from unittest.mock import Mock

import pytest
from model_factories import build_model, draw_features, simulate_objective

from symnagp import Front


@pytest.fixture(scope="module")
def models():
    objective = simulate_objective("2.5*x + y", draw_features())
    return [build_model(formula, objective) for formula in ("5.7", "3.7*x", "2.5*x + y")]


def test_lazy_front_is_computed_once_on_first_access(models):
    compute_models = Mock(return_value=models)
    front = Front(compute_models)
    compute_models.assert_not_called()
    assert len(front) == 3
    assert list(front) == models
    assert list(front[1:]) == models[1:]
    compute_models.assert_called_once()


def test_lazy_front_can_be_pickled(models):
    assert list(pickle.loads(pickle.dumps(Front(lambda: models)))) == models


def test_within_returns_best_model_up_to_size(models):
    assert [Front(models).within(size).size for size in (1, 4, 99)] == [1, 3, 5]
    with pytest.raises(ValueError, match="The smallest has 3"):
        Front(models[1:]).within(2)


def test_front_prints_as_table(models):
    header, *lines = str(Front(models)).splitlines()
    assert header.split() == ["size", "RMSE", "R²", "formula"]
    assert [line.split()[0] for line in lines] == ["1", "3", "5"]
    assert lines[-1].endswith("1.0000  2.5*x + y")


def test_feature_names_are_escaped_in_html_and_text(models):
    front = Front([model.rename({"x": "<script>\x1b[2J"}) for model in models])
    assert "&lt;script&gt;" in front._repr_html_()
    assert "<script>" not in front._repr_html_()
    assert "\x1b" not in str(front)


def test_rounding_model_rounds_its_front(models):
    assert str(models[2].with_front(Front(models)).round(1).front[1]) == "4*x"
