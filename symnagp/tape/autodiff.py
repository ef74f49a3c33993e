"""Reverse-mode automatic differentiation of a tape. A node's *adjoint* is the root's derivative with respect to it."""

import numpy as np

from symnagp.numerics.arrays import copy_array
from symnagp.numerics.jit import compile_helper
from symnagp.tape.layout import Tape, get_subtree_start
from symnagp.tape.opcodes import ADD, CONSTANT, MAX, MIN, MUL, is_unary
from symnagp.tape.rules import apply_binary, differentiate_binary, differentiate_unary


@compile_helper
def _contains_constant(tape: Tape, node: int) -> bool:
    descendant = get_subtree_start(tape, node)
    while descendant <= node and tape[descendant].op != CONSTANT:
        descendant += 1
    return descendant <= node


@compile_helper
def _propagate_adjoint(
    tape: Tape, node: int, operand: int, row_count: int, values: np.ndarray, adjoints: np.ndarray
) -> None:
    """Apply the chain rule from `node` to one of its operands."""
    opcode = tape[node].op
    out, node_adjoint = adjoints[operand, :row_count], adjoints[node, :row_count]
    if opcode == ADD or opcode == MUL:
        copy_array(out, node_adjoint)
        sibling = node - 1
        while opcode == MUL and sibling >= get_subtree_start(tape, node):
            if sibling != operand:
                apply_binary(MUL, out, values[sibling, :row_count])
            sibling -= tape[sibling].span
        return
    node_values = values[node, :row_count]
    if is_unary(opcode):
        differentiate_unary(opcode, tape[node].value, out, values[operand, :row_count], node_values)
    else:
        right = node - 1
        left = operand if opcode == MIN or opcode == MAX else right - tape[right].span
        a, b = values[left, :row_count], values[right, :row_count]
        differentiate_binary(opcode, operand == left, out, a, b, node_values)
    apply_binary(MUL, out, node_adjoint)


@compile_helper
def run_backward_pass(tape: Tape, row_count: int, values: np.ndarray, adjoints: np.ndarray, all_nodes: bool) -> None:
    """Overwrite adjoints[node, :row_count], given the forward pass's `values` and the root's adjoint as the seed.

    Unless `all_nodes` is true, only the paths to fitted constants are followed.
    """
    for node in range(len(tape) - 1, 0, -1):
        operand = node - 1
        while operand >= get_subtree_start(tape, node):
            if all_nodes or _contains_constant(tape, operand):
                _propagate_adjoint(tape, node, operand, row_count, values, adjoints)
            operand -= tape[operand].span
