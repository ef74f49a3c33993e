"""Tapes, batches and assertions for the tests of kernels. The variables of every tape are `reference.SYMBOLS`."""

from functools import cache

import numpy as np
import sympy
from hypothesis import strategies as st
from reference import SYMBOLS, draw_formula, evaluate_reference

from symnagp.data.batch import make_batch
from symnagp.data.dataset import build_dataset
from symnagp.data.schema import FeatureSchema
from symnagp.expression.conversion import to_expr, to_tape
from symnagp.expression.operators import DEFAULT_OPERATORS, OPERATORS
from symnagp.expression.parser import parse_formula
from symnagp.numerics.jit import compile_kernel
from symnagp.numerics.rng import make_rng_state
from symnagp.optimize.levenberg_marquardt import fit_tape
from symnagp.optimize.losses import DEFAULT_LOSS
from symnagp.optimize.objective import Objective
from symnagp.search.primitives import PrimitiveSet
from symnagp.search.variation.library import allocate_library, refresh_library
from symnagp.tape.opcodes import ARITIES, VARIABLE, VARIADIC_OPCODES
from symnagp.tape.standard_form import to_standard_form

X = np.random.default_rng(0).uniform(0.5, 2, (64, 3))
COLUMNS = X.T.copy()
VARIABLE_BOUNDS = np.tile([0.5, 2.0], (3, 1))
GRAMMAR = PrimitiveSet.from_operators(list(OPERATORS.values())).build_grammar(np.arange(3), VARIABLE_BOUNDS)
SEEDS = st.integers(0, 2**32)

_RANDOM_TAPE_OPERATORS = [OPERATORS[name] for name in [*DEFAULT_OPERATORS, "+", "*", "*", "sin", "pow"]]
_LIBRARY_ENTRY_COUNT = 60


@cache
def wrap_helper(helper):
    """Recompile a `compile_helper` function as a kernel, since Python cannot call a helper."""
    return compile_kernel(helper.py_func)


def parse_tape(text):
    return to_tape(parse_formula(text, SYMBOLS), SYMBOLS)


def evaluate_tape(tape, X=X):
    """Evaluate `tape` with the reference evaluator."""
    return evaluate_reference(to_expr(tape, SYMBOLS), X)


def draw_formulas(count, **options):
    rng = np.random.default_rng(0)
    return [draw_formula(rng, **options) for _ in range(count)]


def draw_tape(seed):
    """Return a random tape that reads a variable, and whose nodes have magnitudes from 1e-4 to 1e4 on `X`."""
    rng = np.random.default_rng(seed)
    while True:
        expr = draw_formula(rng, 4, _RANDOM_TAPE_OPERATORS)
        magnitudes = [np.abs(evaluate_reference(node, X)) for node in sympy.preorder_traversal(expr)]
        if expr.free_symbols and np.min(magnitudes) > 1e-4 and np.max(magnitudes) < 1e4:
            return to_tape(expr, SYMBOLS)


def build_batch(X, y):
    """Return the batch for `X`, which has shape (rows, features), with equal weights."""
    return make_batch(X.T.copy(), y)


def build_objective(X, y, loss=DEFAULT_LOSS, **dataset_options):
    schema = FeatureSchema(tuple(symbol.name for symbol in SYMBOLS[: X.shape[1]]))
    return Objective(build_dataset(X, y, schema, **dataset_options), loss)


def build_library(seed):
    """Return a library of random entries, with their semantics on `X`."""
    library = allocate_library(_LIBRARY_ENTRY_COUNT, len(X), seed)
    slots, donor = np.arange(_LIBRARY_ENTRY_COUNT), parse_tape("a*b + c")
    refresh_library(library, slots, GRAMMAR, donor, COLUMNS, VARIABLE_BOUNDS, make_rng_state(seed))
    return library


def get_entry_tapes(library):
    """Return the tape of each entry that is not empty, by slot."""
    return {slot: library.tapes[slot, :length] for slot, length in enumerate(library.entries["length"]) if length}


def fit_linear_formula(text, batch):
    """Fit the standard form of `text`, which must be linear in its constants."""
    return fit_tape(to_standard_form(parse_tape(text)), batch, max_steps=1, tolerance=0.0)


def solve_least_squares(regressors, target):
    """Return the residual sum of squares and the coefficients of the regression of `target` on `regressors`."""
    design = np.column_stack(regressors)
    coefficients = np.linalg.lstsq(design, target)[0]
    return np.sum((target - design @ coefficients) ** 2), coefficients


def assert_well_formed(tape):
    """Assert that `tape` is one tree, with consistent spans, operand counts and variable indices."""
    span_stack = []  # of the subtrees whose parent has not been read yet
    for opcode, span, value in tape.tolist():
        operand_spans = []
        while sum(operand_spans) < span - 1:
            operand_spans.append(span_stack.pop())
        assert sum(operand_spans) == span - 1
        _assert_operand_count(opcode, len(operand_spans))
        if opcode == VARIABLE:
            assert value in range(len(SYMBOLS))
        span_stack.append(span)
    assert span_stack == [len(tape)]


def _assert_operand_count(opcode, operand_count):
    if opcode in VARIADIC_OPCODES:
        assert operand_count >= 1
    else:
        assert operand_count == ARITIES[opcode]


def assert_equivalent(actual, expected):
    """Assert that the tape `actual` is well formed and has the values of the tape `expected` on `X`."""
    assert_well_formed(actual)
    np.testing.assert_allclose(evaluate_tape(actual), evaluate_tape(expected), rtol=1e-8, atol=1e-9)
