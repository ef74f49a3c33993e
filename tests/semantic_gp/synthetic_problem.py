"""The small regression problem and the helpers that the tests of the paper's methods share."""

from random import Random

import numpy as np
from model_factories import make_objective
from reference import SYMBOLS

from symnagp.semantic_gp.alignment import Aligner
from symnagp.semantic_gp.problem import Problem
from symnagp.semantic_gp.tree_generation import TreeGenerator

_rng = np.random.default_rng(0)
X = _rng.uniform(1, 3, (40, 3))
y = X[:, 0] * X[:, 1] + np.sin(X[:, 2])
ERROR_A, ERROR_B = _rng.normal(size=(2, 40))  # two independent error vectors


def make_problem():
    generator = TreeGenerator(Random(0), SYMBOLS, ["+", "-", "*", "/"], init_depth=4, max_depth=17)
    return Problem(make_objective(X, y, SYMBOLS).batch, generator)


def make_aligner(delta_k=0.02, k_method="median"):
    return Aligner(make_problem(), delta_k, k_method)


def create_children(method, parent, donor=None, attempt_count=200):
    """Return the offspring of `parent` and `donor` that `method` accepts in `attempt_count` attempts."""
    attempts = [method.create_offspring(iter([parent, donor])) for _ in range(attempt_count)]
    return [child for child in attempts if child]
