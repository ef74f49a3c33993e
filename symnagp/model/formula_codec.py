"""A formula in a saved model: a postfix list of [token, argument] pairs, which do not depend on opcode numbers.

The argument is a number's value, a column's index, an exponent, or an operator's number of operands.
"""

import math
import sys

from symnagp.expression.operators import ALL_OPERATORS
from symnagp.model.json_field import JsonField
from symnagp.tape import opcodes as op
from symnagp.tape.accessors import make_tape
from symnagp.tape.complexity import check_limits, check_size
from symnagp.tape.layout import Tape

_VALUE_TOKENS = {op.CONSTANT: "constant", op.EXACT: "exact", op.PI: "pi", op.VARIABLE: "column", op.POWER: "power"}
# In a model, subtraction and division are sums and products, as in SymPy.
_OPERATORS = {operator.opcode: operator for operator in ALL_OPERATORS if operator.name not in ("-", "/")}
_TOKENS = {opcode: operator.name for opcode, operator in _OPERATORS.items()} | _VALUE_TOKENS
_OPCODES = {token: opcode for opcode, token in _TOKENS.items()}


def encode_tape(tape: Tape) -> list[tuple[str, float]]:
    check_limits(tape)
    pairs: list[tuple[str, float]] = []
    stack_heights, height = [], 0  # how many complete trees precede each node
    for opcode, span, value in tape.tolist():
        stack_heights.append(height)
        operand_count = height - stack_heights[-span]
        height += 1 - operand_count
        if opcode == op.VARIABLE:
            pairs.append((_TOKENS[opcode], int(value)))
        else:
            pairs.append((_TOKENS[opcode], value if opcode in _VALUE_TOKENS else operand_count))
    return pairs


def decode_tape(field: JsonField, variable_count: int) -> Tape:
    """Validate every node, since kernels do not check the indices in a tape."""
    pairs = field.read_raw_list()
    check_size(len(pairs))
    nodes: list[tuple[int, int, float]] = []
    tree_starts: list[int] = []  # of the complete trees that are not yet operands
    for index, pair in enumerate(pairs):
        if expected := _find_violation(pair, variable_count, len(tree_starts)):
            raise field.get_element(index).make_error(expected)
        token, argument = pair
        opcode = _OPCODES[token]
        if opcode <= op.VARIABLE:
            tree_starts.append(index)
        elif opcode != op.POWER:
            del tree_starts[len(tree_starts) - argument + 1 :]
        value = argument if opcode in _VALUE_TOKENS else 0.0
        nodes.append((opcode, index - tree_starts[-1] + 1, math.pi if opcode == op.PI else value))
    if len(tree_starts) != 1:
        raise ValueError(f"{field.path}: expected one tree, got {len(tree_starts)}.")
    tape = make_tape(nodes)
    check_limits(tape)
    return tape


def _find_violation(pair: object, variable_count: int, tree_count: int) -> str | None:
    """What was expected instead of `pair`, or None if it is valid after `tree_count` complete trees."""
    if not (isinstance(pair, list) and len(pair) == 2):
        return "a [token, argument] pair"
    token, argument = pair
    if not isinstance(token, str) or token not in _OPCODES:
        return "a known operator"
    if type(argument) not in (int, float) or not abs(argument) <= sys.float_info.max:
        return "a finite number"
    opcode = _OPCODES[token]
    if opcode == op.VARIABLE and argument not in range(variable_count):
        return f"a column index from 0 to {variable_count - 1}"
    if opcode <= op.VARIABLE:
        return None
    operand_count = 1 if opcode == op.POWER else argument
    is_valid_count = operand_count >= 2 if opcode in op.VARIADIC_OPCODES else operand_count == _OPERATORS[opcode].arity
    if not (type(operand_count) is int and is_valid_count and operand_count <= tree_count):
        return f"a valid number of operands after {tree_count} subtrees"
    return None
