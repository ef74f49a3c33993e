import pytest
from model_factories import FORMULA, build_model, draw_features, simulate_objective


@pytest.fixture(scope="session")
def objective():
    return simulate_objective(FORMULA, draw_features(), noise=1.0)


@pytest.fixture(scope="session")
def dataset(objective):
    return objective.dataset


@pytest.fixture(scope="session")
def model(objective):
    return build_model(FORMULA, objective)
