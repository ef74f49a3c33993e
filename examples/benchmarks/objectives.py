"""The public API builds and simplifies a model only as part of a search, so timing those steps needs an Objective."""

from collections.abc import Sequence

import numpy as np
import sympy

from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.optimize.objective import Objective


def build_objective(X: np.ndarray, y: np.ndarray, symbols: Sequence[sympy.Symbol]) -> Objective:
    return Objective(build_dataset(X, y, FeatureSchema(tuple(symbol.name for symbol in symbols))))
