"""Load every kernel of the default search before its clock starts."""

from functools import cache

import numpy as np

from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.expression.operators import OPERATORS
from symnagp.numerics.rng import make_rng_state
from symnagp.optimize.levenberg_marquardt import measure_tape
from symnagp.optimize.objective import Objective
from symnagp.search.config import SearchConfig
from symnagp.search.islands.island import Island
from symnagp.search.islands.island_config import IslandConfig
from symnagp.search.model_selection import ModelSelector
from symnagp.search.primitives import PrimitiveSet
from symnagp.search.problem import SearchContext, SearchProblem
from symnagp.search.variation.power_laws import parameterize_exponents, round_exponents
from symnagp.selection.constraints import ShapeConstraints
from symnagp.tape.bounds import compute_node_bounds
from symnagp.tape.evaluation import evaluate_rows
from symnagp.tape.standard_form import remove_redundant_scales


@cache
def load_kernels() -> None:
    """Compile the kernels, or read them from the disk cache, by solving a toy problem."""
    x = np.linspace(1.0, 2.0, 16)
    dataset = build_dataset(x[:, None], np.sin(9 * x), FeatureSchema(("x",)))
    objective = Objective(dataset)
    primitives = PrimitiveSet.from_operators([OPERATORS[name] for name in ("+", "*", "pow")])
    constraints = ShapeConstraints(dataset.variable_bounds, max_size=30)
    context = SearchContext.from_problem(SearchProblem(objective, primitives, constraints), SearchConfig())
    island = Island(context, IslandConfig(dataset.row_count, constraints.max_size), seed=0)
    island.evolve_population(200, lambda: False)
    best = island.population.list_front()[-1].fit
    ModelSelector(objective, context, None, best).select_best(island.population, [], lambda: False)
    # The toy problem may not reach these kernels.
    round_exponents(parameterize_exponents(best.tape, np.arange(1), dataset.columns, make_rng_state(0)), 1.0, 0.5)
    measure_tape(best.tape, objective.batch)
    compute_node_bounds(best.tape, dataset.variable_bounds)
    remove_redundant_scales(best.tape)
    evaluate_rows(best.tape, dataset.X)
