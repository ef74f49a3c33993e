import numpy as np
import pytest
from numba.extending import is_jitted
from tapes import COLUMNS, VARIABLE_BOUNDS, X, wrap_helper

from symnagp.tape import opcodes, rules
from symnagp.tape.accessors import make_tape
from symnagp.tape.bounds import NO_MONOTONICITY, compute_node_bounds, prove_shape
from symnagp.tape.evaluation import evaluate_columns, evaluate_rows
from symnagp.tape.opcodes import ADD, MUL, OPCODE_COUNT, VARIABLE

UNKNOWN_OPCODE = OPCODE_COUNT
EXPONENT = 2.0
INTERVAL = (0.25, 0.5)
BLOCK = np.array([0.25, 0.5])

# The arguments of each rule after the opcode.
UNARY_RULES = {
    "evaluate_unary": (EXPONENT, 0.5),
    "apply_unary": (EXPONENT, np.ones(2), BLOCK),
    "differentiate_unary": (EXPONENT, np.ones(2), BLOCK, BLOCK),
    "compute_unary_bounds": (EXPONENT, INTERVAL),
    "compute_unary_derivative_bounds": (EXPONENT, INTERVAL, INTERVAL),
}
BINARY_RULES = {
    "apply_binary": (np.ones(2), BLOCK),
    "differentiate_binary": (True, np.ones(2), BLOCK, BLOCK, BLOCK),
    "compute_binary_bounds": (INTERVAL, INTERVAL),
    "compute_binary_derivative_bounds": (INTERVAL, INTERVAL, INTERVAL, INTERVAL),
}
RULES = UNARY_RULES | BINARY_RULES


def call_rule(name, opcode):
    arguments = [argument.copy() if isinstance(argument, np.ndarray) else argument for argument in RULES[name]]
    return wrap_helper(getattr(rules, name))(opcode, *arguments)


def has_rule(name, opcode):
    try:
        call_rule(name, opcode)
    except NotImplementedError:
        return False
    return True


def test_rule_tables_list_every_public_rule():
    defined = {name for name, value in vars(rules).items() if is_jitted(value) and value.__module__ == rules.__name__}
    assert {name for name in defined if not name.startswith("_")} == set(RULES)


@pytest.mark.parametrize("name", RULES)
def test_rule_handles_exactly_the_registered_opcodes_of_its_arity(name):
    rule_arity = 1 if name in UNARY_RULES else 2
    expected = {opcode for opcode, arity in enumerate(opcodes.ARITIES) if arity == rule_arity}
    if name == "differentiate_binary":
        expected -= {ADD, MUL}  # the backward pass differentiates these itself
    assert {opcode for opcode in range(OPCODE_COUNT) if has_rule(name, opcode)} == expected


@pytest.mark.parametrize("name", RULES)
def test_rule_raises_for_unknown_opcode(name):
    raising_rule = "evaluate_unary" if name == "apply_unary" else name
    with pytest.raises(NotImplementedError, match=f"^{raising_rule} has no rule"):
        call_rule(name, UNKNOWN_OPCODE)


@pytest.mark.parametrize(
    ("kernel", "arguments", "raising_rule"),
    [
        pytest.param(evaluate_rows, (X,), "apply_binary", id="evaluate_rows"),
        pytest.param(evaluate_columns, (COLUMNS,), "apply_binary", id="evaluate_columns"),
        pytest.param(compute_node_bounds, (VARIABLE_BOUNDS,), "compute_binary_bounds", id="compute_node_bounds"),
        pytest.param(prove_shape, (VARIABLE_BOUNDS, NO_MONOTONICITY, 1), "compute_binary_bounds", id="prove_shape"),
    ],
)
def test_kernel_raises_for_unknown_opcode(kernel, arguments, raising_rule):
    tape = make_tape([(VARIABLE, 1, 0), (VARIABLE, 1, 1), (UNKNOWN_OPCODE, 3, 0.0)])
    with pytest.raises(NotImplementedError, match=f"^{raising_rule} has no rule"):
        kernel(tape, *arguments)
