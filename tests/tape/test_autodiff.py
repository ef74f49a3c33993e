import numpy as np
import pytest
from reference import ALL_OPERATORS, SYMBOLS, evaluate_reference
from tapes import wrap_helper

from symnagp.data.batch import Batch
from symnagp.expression.conversion import to_tape
from symnagp.optimize.linearization import linearize_tape
from symnagp.tape.accessors import find_nodes, list_variable_references
from symnagp.tape.opcodes import VARIABLE

ROW_COUNT = 50
STEP = 1e-6


@pytest.mark.parametrize("operator", ALL_OPERATORS, ids=lambda operator: operator.name)
def test_adjoints_match_central_differences(operator):
    X = np.random.default_rng(2).uniform(0.1, 0.9, (ROW_COUNT, 3))
    expr = operator.build_expr(*SYMBOLS[: operator.arity])
    tape = to_tape(expr, SYMBOLS)
    batch = Batch(X.T.copy(), np.zeros(ROW_COUNT), sqrt_weights=np.ones(ROW_COUNT))
    values, adjoints = np.empty((len(tape), ROW_COUNT)), np.empty((len(tape) + 1, ROW_COUNT))
    wrap_helper(linearize_tape)(tape, batch, 0, ROW_COUNT, values, adjoints, True)

    assert list_variable_references(tape).tolist() == list(range(operator.arity))
    for variable, node in enumerate(find_nodes(tape, VARIABLE)):
        offset = STEP * np.eye(3)[variable]
        expected = (evaluate_reference(expr, X + offset) - evaluate_reference(expr, X - offset)) / (2 * STEP)
        np.testing.assert_allclose(adjoints[node], expected, rtol=1e-6, atol=1e-8)
