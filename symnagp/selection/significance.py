"""Wald tests of a fit's constants: which could be removed or fixed, judged from the Gram matrix alone."""

import math

import numpy as np

from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import add_scaled
from symnagp.optimize.covariance import compute_covariance, compute_variances
from symnagp.optimize.linearization import find_constant_nodes
from symnagp.tape.layout import Tape, find_parent, get_subtree, make_leaf, replace_subtree
from symnagp.tape.opcodes import ADD, EXACT, MUL, POW

# prune_node(tape, node, value) removes about `nodes_saved` nodes and, to first order, adds `loss_increase` to the loss.
PRUNING_CANDIDATE = np.dtype([("node", "i8"), ("value", "f8"), ("nodes_saved", "f8"), ("loss_increase", "f8")])


@compile_helper
def _append_candidate(
    candidates: np.ndarray, count: int, node: int, value: float, nodes_saved: float, loss_increase: float
) -> int:
    candidate = candidates[count]
    candidate.node, candidate.value = node, value
    candidate.nodes_saved, candidate.loss_increase = nodes_saved, loss_increase
    return count + 1


@compile_kernel
def list_pruning_candidates(tape: Tape, gram: np.ndarray) -> np.ndarray:
    """The ways to remove a term, a coefficient or a fitted exponent, as an array of PRUNING_CANDIDATE."""
    nodes, variances = find_constant_nodes(tape), compute_variances(gram)
    candidates, count = np.empty(3 * len(nodes), PRUNING_CANDIDATE), 0
    root = len(tape) - 1
    for i in range(len(nodes)):
        node, variance = nodes[i], variances[i]
        value, parent = tape[node].value, find_parent(tape, node)
        if parent < 0:
            continue
        term = parent if tape[parent].op == MUL else node
        term_parent = find_parent(tape, term)
        if term_parent >= 0 and tape[term_parent].op == ADD:
            count = _append_candidate(candidates, count, node, 0.0, tape[term].span, value**2 / variance)
            if term_parent < root:  # a constant that may be 0 may equally be infinite, leaving only its own term
                sibling_nodes = tape[term_parent].span - tape[term].span
                count = _append_candidate(candidates, count, term, math.nan, sibling_nodes, value**2 / variance)
        if tape[parent].op == MUL and term < root and term_parent < root:
            unit = math.copysign(1.0, value)
            count = _append_candidate(candidates, count, node, unit, 1.0, (abs(value) - 1) ** 2 / variance)
        if tape[parent].op == POW and node == parent - 1:
            exponent = np.rint(2 * value) / 2
            count = _append_candidate(candidates, count, node, exponent, 1.0, (value - exponent) ** 2 / variance)
    return candidates[:count]


@compile_kernel
def prune_node(tape: Tape, node: int, value: float) -> Tape:
    """A copy of `tape` with the exact `value` at `node`; or, if `value` is NaN, with `node` replacing its parent."""
    if math.isnan(value):
        return replace_subtree(tape, find_parent(tape, node), get_subtree(tape, node))
    return replace_subtree(tape, node, make_leaf(EXACT, value))


@compile_kernel
def count_insignificant_constants(tape: Tape, gram: np.ndarray, max_loss_increase: float) -> float:
    """How many constants could jointly be fixed at 0, ±1/2, ±1 or ±2.

    A constant counts as 1 if fixing it is free, and as 0 if that adds `max_loss_increase` to the loss. Each is tested
    conditionally on the earlier ones: in a*exp(b*x) - a with a tiny b, any one constant can be fixed, but only one.
    """
    nodes, covariance = find_constant_nodes(tape), compute_covariance(gram)
    values, is_collinear = np.empty(len(nodes)), np.empty(len(nodes), np.bool_)
    for i in range(len(nodes)):
        values[i], is_collinear[i] = tape[nodes[i]].value, covariance[i, i] == 0
    count = 0.0
    for i in range(len(nodes)):
        deviation = values[i] - math.copysign(_round_magnitude(abs(values[i])), values[i])
        if is_collinear[i]:
            count += 1
        elif deviation**2 < max_loss_increase * covariance[i, i]:
            count += 1 - deviation**2 / (max_loss_increase * covariance[i, i])
            for j in range(i + 1, len(nodes)):
                regression_slope = covariance[j, i] / covariance[i, i]
                values[j] -= regression_slope * deviation
                add_scaled(covariance[j], -regression_slope, covariance[i])
    return count


@compile_helper
def _round_magnitude(magnitude: float) -> float:
    """The nearest of 0, 1/2, 1 and 2."""
    if magnitude < 0.25:
        return 0.0
    if magnitude < 0.75:
        return 0.5
    return 1.0 if magnitude < 1.5 else 2.0
