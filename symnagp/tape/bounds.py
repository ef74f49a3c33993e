"""Interval bounds on a tape, and proofs of finiteness and monotonicity.

`variable_bounds` has one (low, high) row for each variable, and so describes a box.
"""

import math

import numpy as np

from symnagp.numerics.intervals import Interval, is_bounded, multiply_intervals, scale_interval
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.tape.layout import Tape, get_subtree_start
from symnagp.tape.opcodes import EXP, POW, POWER, VARIABLE, is_leaf, is_number, is_unary
from symnagp.tape.rules import (
    compute_binary_bounds,
    compute_binary_derivative_bounds,
    compute_unary_bounds,
    compute_unary_derivative_bounds,
)

NO_MONOTONICITY = np.zeros(0)  # for `prove_shape`, to prove finiteness alone

_MAX_BISECTION_DEPTH = 24
# A variable's interval before it was bisected, and whether the proof has moved on to its upper half.
_BISECTION = np.dtype([("variable", "i8"), ("low", "f8"), ("high", "f8"), ("is_upper_half", "i8")])


@compile_helper
def _get_interval(bounds: np.ndarray, index: int) -> Interval:
    return bounds[index, 0], bounds[index, 1]


@compile_kernel
def compute_node_bounds(tape: Tape, variable_bounds: np.ndarray) -> np.ndarray:
    """A (low, high) row for each node. A node that may be undefined in the box has an infinite endpoint."""
    bounds = np.empty((len(tape), 2))
    for node in range(len(tape)):
        opcode, value = tape[node].op, tape[node].value
        if opcode == VARIABLE:
            result = _get_interval(variable_bounds, int(value))
        elif is_leaf(opcode):
            result = value, value
        elif is_unary(opcode):
            result = compute_unary_bounds(opcode, value, _get_interval(bounds, node - 1))
        else:
            result = _get_interval(bounds, node - 1)
            operand = node - 1 - tape[node - 1].span
            while operand >= get_subtree_start(tape, node):
                result = compute_binary_bounds(opcode, _get_interval(bounds, operand), result)
                operand -= tape[operand].span
        bounds[node, 0], bounds[node, 1] = result
    return bounds


@compile_kernel
def compute_exponent_excess(tape: Tape, variable_bounds: np.ndarray, threshold: float) -> float:
    """The sum of log(magnitude / threshold) over the exponents whose magnitude is above `threshold`.

    The width of an argument of exp counts as an exponent. An unbounded one is skipped: it fails `prove_shape`.
    """
    bounds, total = compute_node_bounds(tape, variable_bounds), 0.0
    for node in range(1, len(tape)):
        opcode, last_operand = tape[node].op, tape[node - 1]
        magnitude = 0.0
        if opcode == EXP:
            magnitude = bounds[node - 1, 1] - bounds[node - 1, 0]
        elif opcode == POWER:
            magnitude = abs(tape[node].value)
        elif opcode == POW and is_number(last_operand.op):
            magnitude = abs(last_operand.value)
        if threshold < magnitude < math.inf:
            total += math.log(magnitude / threshold)
    return total


@compile_helper
def _compute_derivative_bounds(tape: Tape, bounds: np.ndarray, variable: int) -> Interval:
    """Bounds on the tape's derivative with respect to `variable`, in forward mode, given each node's `bounds`."""
    derivatives = np.empty((len(tape), 2))
    for node in range(len(tape)):
        opcode, value = tape[node].op, tape[node].value
        if is_leaf(opcode):
            derivative = (1.0, 1.0) if opcode == VARIABLE and value == variable else (0.0, 0.0)
        elif is_unary(opcode):
            argument, result = _get_interval(bounds, node - 1), _get_interval(bounds, node)
            outer = compute_unary_derivative_bounds(opcode, value, argument, result)
            derivative = multiply_intervals(outer, _get_interval(derivatives, node - 1))
        else:
            result, derivative = _get_interval(bounds, node - 1), _get_interval(derivatives, node - 1)
            operand = node - 1 - tape[node - 1].span
            while operand >= get_subtree_start(tape, node):
                left, left_derivative = _get_interval(bounds, operand), _get_interval(derivatives, operand)
                derivative = compute_binary_derivative_bounds(opcode, left, result, left_derivative, derivative)
                result = compute_binary_bounds(opcode, left, result)
                operand -= tape[operand].span
        derivatives[node, 0], derivatives[node, 1] = derivative
    return _get_interval(derivatives, len(tape) - 1)


@compile_helper
def _find_unproved_node(tape: Tape, box: np.ndarray, monotonicity: np.ndarray) -> int:
    """The first node that may not be finite in `box`; else the root if it may violate `monotonicity`; else -1."""
    bounds = compute_node_bounds(tape, box)
    for node in range(len(tape)):
        if not is_bounded(_get_interval(bounds, node)):
            return node
    for variable in range(len(monotonicity)):
        if monotonicity[variable]:
            derivative = _compute_derivative_bounds(tape, bounds, variable)
            if not scale_interval(monotonicity[variable], derivative)[0] >= 0:
                return len(tape) - 1
    return -1


@compile_helper
def _choose_variable_to_bisect(tape: Tape, node: int, box: np.ndarray, variable_bounds: np.ndarray) -> int:
    """The variable under `node` whose interval in `box` is the largest fraction of its bounds; -1 if there is none."""
    best_variable, max_fraction = -1, 0.0
    for descendant in range(get_subtree_start(tape, node), node + 1):
        if tape[descendant].op == VARIABLE:
            variable = int(tape[descendant].value)
            full_width = variable_bounds[variable, 1] - variable_bounds[variable, 0]
            fraction = (box[variable, 1] - box[variable, 0]) / full_width
            if fraction > max_fraction:
                best_variable, max_fraction = variable, fraction
    return best_variable


@compile_kernel
def prove_shape(tape: Tape, variable_bounds: np.ndarray, monotonicity: np.ndarray, max_boxes: int) -> bool:
    """Whether the tape is provably finite, increasing where `monotonicity` is 1 and decreasing where it is -1.

    Interval arithmetic overestimates when a variable appears twice, so a box on which the proof fails is bisected,
    depth first. The proof is abandoned after `max_boxes` boxes.
    """
    box = variable_bounds.copy()
    stack, depth = np.empty(_MAX_BISECTION_DEPTH, _BISECTION), 0
    for _ in range(max_boxes):
        node = _find_unproved_node(tape, box, monotonicity)
        if node >= 0:
            variable = _choose_variable_to_bisect(tape, node, box, variable_bounds)
            if variable < 0 or depth == _MAX_BISECTION_DEPTH:
                return False
            top = stack[depth]
            top.variable, top.is_upper_half = variable, False
            top.low, top.high = _get_interval(box, variable)
            box[variable, 1] = (top.low + top.high) / 2
            depth += 1
            continue
        while depth and stack[depth - 1].is_upper_half:
            depth -= 1
            top = stack[depth]
            box[top.variable, 0], box[top.variable, 1] = top.low, top.high
        if depth == 0:
            return True
        top = stack[depth - 1]
        top.is_upper_half = True
        box[top.variable, 0], box[top.variable, 1] = box[top.variable, 1], top.high
    return False
