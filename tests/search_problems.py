"""Synthetic data, short searches and assertions, shared by the tests of the default search and its estimator."""

from itertools import count

import numpy as np

from symnagp import SymbolicRegressor
from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_tape
from symnagp.expression.operators import DEFAULT_OPERATORS, OPERATORS
from symnagp.expression.parser import parse_formula
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.losses import get_loss
from symnagp.optimize.objective import Objective
from symnagp.search.config import SearchConfig
from symnagp.search.fitness import FitnessEvaluator
from symnagp.search.population import Individual, Population
from symnagp.search.primitives import PrimitiveSet
from symnagp.search.problem import SearchContext, SearchProblem
from symnagp.selection.constraints import ShapeConstraints
from symnagp.tape.standard_form import to_standard_form

X = np.random.default_rng(0).uniform(1, 3, (120, 3))
a, b, c = X.T
NOISE = np.random.default_rng(1).normal(size=len(X))
Y_NOISY = a * b + np.exp(-c) + 0.05 * NOISE
Y_INEXPRESSIBLE = np.sin(2 * a * b) + np.abs(c - 2) + 0.05 * NOISE  # the default operators can only approximate it


def fit_regressor(X, y, sample_weight=None, sigma=None, **parameters):
    return SymbolicRegressor(**{"max_evals": 600} | parameters).fit(X, y, sample_weight, sigma)


def build_problem(y, X=X, *, max_size=30, monotonicity=(), loss="squared", operators=DEFAULT_OPERATORS, **fields):
    """Return a problem whose features are named a, b and c. `fields` are passed to SearchProblem."""
    dataset = build_dataset(X, y, FeatureSchema(("a", "b", "c")[: X.shape[1]]))
    primitives = PrimitiveSet.from_operators([OPERATORS[name] for name in operators])
    constraints = ShapeConstraints(dataset.variable_bounds, max_size, np.array(monotonicity, float))
    return SearchProblem(Objective(dataset, get_loss(loss)), primitives, constraints, **fields)


def build_context(problem, **config_fields):
    return SearchContext.from_problem(problem, SearchConfig(**config_fields))


def parse_tape(formula, problem):
    """Return the tape of `formula`, in which each number with a decimal point is a fitted constant."""
    symbols = problem.objective.dataset.symbols
    return to_tape(parse_formula(formula, symbols), symbols)


def fit_constants(formula, problem):
    return fit_tape(parse_tape(formula, problem), problem.objective.batch, max_steps=50, tolerance=1e-12)


def create_individual(formula, problem, parent=None):
    """Return `formula` in standard form, fitted and scored on all rows of `problem`."""
    dataset, batch = problem.objective.dataset, problem.objective.batch
    fit = fit_tape(to_standard_form(parse_tape(formula, problem)), batch, max_steps=50, tolerance=1e-12)
    evaluator = FitnessEvaluator(batch, dataset.row_count, problem.constraints, SearchConfig().fitness)
    return Individual(fit, evaluator.compute_fitness(fit), dataset.symbols, parent)


def create_population(formulas, problem):
    """Return a population of a constant and those `formulas` that it accepts."""
    members = [create_individual(formula, problem) for formula in ["1.0", *formulas]]
    return Population(problem.constraints.max_size, SearchConfig().population, members)


def serialize_members(individuals):
    """Return a value that is equal only for bit-identical tapes and scores."""
    return [(individual.fit.tape.tobytes(), individual.score) for individual in individuals]


def make_stepping_clock(step):
    """Return a fake clock that starts at 0 and advances by `step` seconds at each reading."""
    readings = count(0.0, step)
    return lambda: next(readings)


def assert_recovers_formula(model, true_function, max_size, X=X, rtol=1e-6):
    """Assert that `model` has at most `max_size` nodes, and equals `true_function` also outside the range of `X`."""
    extrapolated = X + 0.5 * (X - X.min(axis=0))
    assert model.size <= max_size, model
    expected = true_function(*extrapolated.T)
    np.testing.assert_allclose(model.predict(extrapolated), expected, rtol=rtol, err_msg=str(model))


def assert_is_pareto_front(front, metric="rmse"):
    assert (np.diff([model.size for model in front]) > 0).all()
    assert (np.diff([getattr(model.metrics, metric) for model in front]) < 0).all()
