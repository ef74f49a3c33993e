"""Aligned mutation: change a subtree s with the library entry g whose effect is best aligned with the residuals.

This is semantic backpropagation to first order: the adjoint of s says how a change in its output moves the formula's.
"""

import math

import numpy as np

from symnagp.data.batch import Batch
from symnagp.numerics.arrays import allocate_aligned, copy_array
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import add_scaled
from symnagp.numerics.rng import RngState, draw_integer, draw_uniform
from symnagp.optimize.linearization import linearize_tape
from symnagp.search.variation.library import MAX_ENTRY_LENGTH, Library
from symnagp.search.variation.screening import SCREENING_ROWS, get_target_row, project_onto_complement, screen_library
from symnagp.tape.layout import (
    Tape,
    find_parent,
    get_subtree,
    get_subtree_start,
    make_binary_node,
    make_leaf,
    make_node,
    replace_subtree,
)
from symnagp.tape.opcodes import ADD, CONSTANT, EXP, MUL, POWER, is_number
from symnagp.tape.rules import apply_binary
from symnagp.tape.standard_form import scale_tape

# Each mutation changes the formula f in the direction u·g. J is the adjoint of s, and ε is a new constant.
ADD_TERM = 0  # f becomes f + εg, with u = 1
ADD_INTERACTION = 1  # f becomes f + εsg, with u = s
SHIFT = 2  # s becomes s + εg, with u = J
MODULATE = 3  # s becomes s(1 + εg), s/(1 - εg) or s exp(εg), with u = Js
MULTIPLY = 4  # s becomes εsg, with u = Js
REPLACE = 5  # s becomes εg, with u = J

# The cumulative probabilities of the first two forms that MODULATE draws.
_EXPONENTIAL_CUTOFF, _LINEAR_CUTOFF = 0.1, 0.6

# The workspace has each node's adjoint, then these rows (counted from the tape's length), then those of screening.
_RESIDUAL_OFFSET, _REMAINDER_OFFSET, _EXTRA_ROWS = 0, 1, 2


@compile_helper
def _is_destructive(mutation: int) -> bool:
    """Whether the mutation removes the contribution of s, so that ε = 0 does not give the parent."""
    return mutation == MULTIPLY or mutation == REPLACE


@compile_helper
def _choose_site(tape: Tape, mutation: int, rng: RngState) -> int:
    """A random node that is not a number; or its parent, where mutating either gives the same offspring."""
    root = len(tape) - 1
    node = root if mutation == ADD_TERM else draw_integer(rng, len(tape))
    while is_number(tape[node].op) and node < root:
        node = draw_integer(rng, len(tape))
    parent = find_parent(tape, node)
    if parent < 0:
        return node
    if mutation == SHIFT and tape[parent].op == ADD:
        return parent
    if (mutation == MODULATE or mutation == MULTIPLY) and tape[parent].op == MUL:
        return parent
    return node


@compile_helper
def _find_enclosing_addend(tape: Tape, node: int) -> int:
    """The nearest operand of a sum that contains `node`. Constants outside it keep their effect without `node`."""
    while node < len(tape) - 1 and tape[find_parent(tape, node)].op != ADD:
        node = find_parent(tape, node)
    return node


@compile_helper
def _compute_multiplier(out: np.ndarray, mutation: int, site: int, values: np.ndarray, workspace: np.ndarray) -> None:
    """Overwrite `out` with the weighted u."""
    root = len(values) - 1
    copy_array(out, workspace[root if mutation == ADD_INTERACTION else site])
    if mutation == ADD_INTERACTION or mutation == MODULATE or mutation == MULTIPLY:
        apply_binary(MUL, out, values[site, : len(out)])


@compile_helper
def _prepare_regression(
    tape: Tape, is_destructive: bool, site: int, values: np.ndarray, workspace: np.ndarray, row_count: int
) -> np.ndarray:
    """Write screening's target, and return the rows of `workspace` that span what the mutation retains."""
    target = workspace[get_target_row(workspace), :row_count]
    copy_array(target, workspace[len(tape) + _RESIDUAL_OFFSET])
    addend = _find_enclosing_addend(tape, site)
    basis, count = np.empty(len(tape) + 1, np.int64), 0
    for node in range(len(tape)):
        is_removed = is_destructive and get_subtree_start(tape, addend) <= node <= addend
        if tape[node].op == CONSTANT and not is_removed:
            basis[count] = node
            count += 1
    if not is_destructive:
        return basis[:count]

    # The contribution of s returns to the target, and the rest of its addend becomes one direction of the basis.
    remainder_row = len(tape) + _REMAINDER_OFFSET
    contribution = remainder = workspace[remainder_row, :row_count]
    copy_array(contribution, workspace[site])
    apply_binary(MUL, contribution, values[site, :row_count])
    add_scaled(target, 1.0, contribution)
    for row in range(row_count):
        difference = workspace[addend, row] * values[addend, row] - contribution[row]
        remainder[row] = difference if abs(difference) > 1e-12 * abs(contribution[row]) else 0.0
    root = len(tape) - 1
    basis[count] = root if site == root else remainder_row  # the root's adjoint is the direction of a new intercept
    return basis[: count + 1]


@compile_helper
def _draw_modulation(entry: Tape, epsilon: float, rng: RngState) -> Tape:
    """A factor that is 1 + ε·entry to first order."""
    draw = draw_uniform(rng)
    if draw < _EXPONENTIAL_CUTOFF:
        return make_node(EXP, 0.0, scale_tape(epsilon, entry))
    exponent = 1.0 if draw < _LINEAR_CUTOFF else -1.0
    base = make_binary_node(ADD, make_leaf(CONSTANT, 1.0), scale_tape(exponent * epsilon, entry))
    return make_node(POWER, exponent, base)


@compile_helper
def _build_offspring(tape: Tape, mutation: int, site: int, entry: Tape, epsilon: float, rng: RngState) -> Tape:
    subtree = get_subtree(tape, site)
    if mutation == ADD_INTERACTION:
        return make_binary_node(ADD, tape, scale_tape(epsilon, make_binary_node(MUL, subtree, entry)))
    if mutation == MODULATE:
        return replace_subtree(tape, site, make_binary_node(MUL, subtree, _draw_modulation(entry, epsilon, rng)))
    replacement = scale_tape(epsilon, entry)
    if mutation != REPLACE:
        replacement = make_binary_node(MUL if mutation == MULTIPLY else ADD, subtree, replacement)
    return replace_subtree(tape, site, replacement)


@compile_helper
def _tabulate_size_penalties(parsimony_coefficient: float) -> np.ndarray:
    """The factor on the loss for each size of an entry. An empty entry has size 0."""
    penalties = np.empty(2 * MAX_ENTRY_LENGTH)
    for size in range(len(penalties)):
        penalties[size] = math.exp(parsimony_coefficient * size) if size else math.inf
    return penalties


@compile_kernel
def mutate_aligned(
    tape: Tape, batch: Batch, library: Library, mutations: np.ndarray, parsimony_coefficient: float, rng: RngState
) -> tuple[Tape, float]:
    """Screen each of `mutations` at a random site. Return the best offspring and its predicted loss.

    The best has the least log(loss) + parsimony_coefficient * size. Consecutive mutations that are not destructive
    share one projection, so sorted `mutations` are fastest.
    """
    row_count = len(batch.target)
    values = allocate_aligned(len(tape), row_count)
    workspace = allocate_aligned(len(tape) + _EXTRA_ROWS + SCREENING_ROWS, row_count)
    multiplier = allocate_aligned(1, row_count)[0, :row_count]
    linearize_tape(tape, batch, 0, row_count, values, workspace, True)
    size_penalties = _tabulate_size_penalties(parsimony_coefficient)

    best_tape, best_loss, best_cost = tape, math.inf, math.inf
    basis, factor = mutations[:0], values[:0]  # placeholders of the right types
    is_projection_reusable = False
    for mutation in mutations:
        site, is_destructive = _choose_site(tape, mutation, rng), _is_destructive(mutation)
        if is_destructive or not is_projection_reusable:
            basis = _prepare_regression(tape, is_destructive, site, values, workspace, row_count)
            factor = project_onto_complement(workspace, basis, library, rng)
        is_projection_reusable = not is_destructive
        _compute_multiplier(multiplier, mutation, site, values, workspace)
        index, loss, epsilon = screen_library(workspace, basis, factor, multiplier, library, size_penalties)
        if index < 0:
            continue
        entry = library.entries[index]
        offspring = _build_offspring(tape, mutation, site, library.tapes[index, : entry.length], epsilon, rng)
        cost = math.log(loss) + parsimony_coefficient * (len(offspring) + entry.size - entry.length)
        if cost < best_cost:
            best_tape, best_loss, best_cost = offspring, loss, cost
    return best_tape, best_loss
