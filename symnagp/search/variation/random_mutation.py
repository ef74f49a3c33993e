"""Mutations and crossovers that are drawn at random, without screening. Their results are not in standard form."""

import math

import numpy as np

from symnagp.numerics.arrays import compute_mean_and_std
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.linalg import dot
from symnagp.numerics.rng import RngState, draw_integer, draw_sign, draw_uniform
from symnagp.search.variation.grammar import Grammar, apply_unary_template, draw_subtree, draw_tree, fill_template
from symnagp.search.variation.restructuring import expand_subtree, factor_out_subtree, group_operands
from symnagp.tape.evaluation import evaluate_columns
from symnagp.tape.layout import Tape, find_parent, get_subtree, make_binary_node, make_leaf, make_node, replace_subtree
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, POWER, VARIABLE, is_number, is_unary
from symnagp.tape.standard_form import find_enclosing_term, get_base_and_exponent, scale_tape, shift_tape

# What becomes of a random subtree s.
REPLACE_WITH_CONSTANT = 0  # its mean
HOIST = 1  # one of its own subtrees
INSERT_UNARY = 2  # f(s)
REPLACE_UNARY = 3  # f(a), if s is g(a)
INSERT_CONSTANT = 4  # s + c or c*s
CHANGE_EXPONENT = 5
REPLACE_VARIABLE = 6
SUBTREE_CROSSOVER = 7  # a subtree of the donor
INSERT_BINARY = 8  # f(s, terminal or constant)
TERM_CROSSOVER = 9  # unchanged; a term of the donor is added to the formula
WRAP_OPERANDS = 10  # f applied to some operands of a sum or product
FACTOR = 11
EXPAND = 12

_ANY_NON_NUMBER = -1  # instead of an opcode

_PARENT_SITE_PROBABILITY = 0.7  # for mutations that seldom suit a leaf
_SUM_SITE_PROBABILITY = 0.7  # that WRAP_OPERANDS takes a sum and not a product
_HOIST_ASCENT_PROBABILITY = 0.7  # for each level, so that large subtrees are hoisted more often
_NONZERO_OFFSET_PROBABILITY = 0.5
_OFFSET_PROBABILITY = 0.7  # that the inserted constant is an offset and not a factor
_CONSTANT_OPERAND_PROBABILITY = 0.3
_LEFT_OPERAND_PROBABILITY = 0.6
# The cumulative probabilities that a replacement is left unscaled, or is only scaled. The rest are also shifted.
_UNSCALED_CUTOFF, _SCALED_CUTOFF = 0.3, 0.8


@compile_helper
def _draw_node(tape: Tape, opcode: int, rng: RngState) -> int:
    """A uniformly random node with this opcode, by reservoir sampling; the root if there is none."""
    chosen, match_count = len(tape) - 1, 0
    for node in range(len(tape)):
        if tape[node].op == opcode or (opcode == _ANY_NON_NUMBER and not is_number(tape[node].op)):
            match_count += 1
            if draw_integer(rng, match_count) == 0:
                chosen = node
    return chosen


@compile_helper
def _match_outputs(replacement: Tape, old_outputs: np.ndarray, columns: np.ndarray, rng: RngState) -> Tape:
    """`replacement`: unchanged, scaled to fit `old_outputs`, or scaled and shifted to their mean and deviation."""
    draw = draw_uniform(rng)
    if draw < _UNSCALED_CUTOFF:
        return replacement
    outputs = evaluate_columns(replacement, columns)
    if draw < _SCALED_CUTOFF:
        return scale_tape(dot(outputs, old_outputs) / dot(outputs, outputs), replacement)
    old_mean, old_std = compute_mean_and_std(old_outputs)
    mean, std = compute_mean_and_std(outputs)
    covariance = dot(outputs, old_outputs) - len(old_outputs) * mean * old_mean
    slope = math.copysign(old_std / std, covariance)
    return shift_tape(old_mean - slope * mean, scale_tape(slope, replacement))


@compile_helper
def _insert_constant(subtree: Tape, outputs: np.ndarray, rng: RngState) -> Tape:
    offset = 0.0
    if draw_uniform(rng) < _NONZERO_OFFSET_PROBABILITY:
        offset = draw_sign(rng) * draw_uniform(rng) * compute_mean_and_std(outputs)[1]
    return shift_tape(offset, subtree) if draw_uniform(rng) < _OFFSET_PROBABILITY else scale_tape(1.0, subtree)


@compile_helper
def _hoist_subtree(subtree: Tape, rng: RngState) -> Tape:
    root = len(subtree) - 1
    node = _draw_node(subtree[:root], _ANY_NON_NUMBER, rng) if root > 0 else 0
    while draw_uniform(rng) < _HOIST_ASCENT_PROBABILITY and 0 <= find_parent(subtree, node) < root:
        node = find_parent(subtree, node)
    return get_subtree(subtree, node)


@compile_helper
def _perturb_exponent(subtree: Tape, columns: np.ndarray, rng: RngState) -> Tape:
    """The subtree's base, with the sign that makes it positive, to a nearby multiple of 1/2."""
    base_node, exponent = get_base_and_exponent(subtree, len(subtree) - 1)
    neighbors = (exponent + 1, exponent - 1, exponent + 0.5, exponent - 0.5, 2 * exponent, -exponent)
    exponent = np.rint(2 * neighbors[draw_integer(rng, len(neighbors))]) / 2
    base = get_subtree(subtree, base_node)
    sign = make_leaf(EXACT, math.copysign(1.0, evaluate_columns(base, columns)[0]))
    return make_node(POWER, exponent, make_binary_node(MUL, sign, base))


@compile_helper
def _insert_binary(subtree: Tape, outputs: np.ndarray, grammar: Grammar, rng: RngState) -> Tape:
    operand = draw_tree(grammar, grammar.terminals, rng)
    if draw_uniform(rng) < _CONSTANT_OPERAND_PROBABILITY:
        operand = make_leaf(CONSTANT, outputs[draw_integer(rng, len(outputs))])
    template = draw_tree(grammar, grammar.binary_templates, rng)
    if draw_uniform(rng) < _LEFT_OPERAND_PROBABILITY:
        return fill_template(template, subtree, operand)
    return fill_template(template, operand, subtree)


@compile_kernel
def mutate_randomly(
    tape: Tape, mutation: int, grammar: Grammar, donor: Tape, columns: np.ndarray, rng: RngState
) -> Tape:
    """One offspring of `tape`, or `tape` itself if `mutation` does not apply. `donor` is the other parent."""
    site = _draw_node(tape, VARIABLE if mutation == REPLACE_VARIABLE else _ANY_NON_NUMBER, rng)
    prefers_operator = mutation == HOIST or mutation == REPLACE_UNARY or mutation == CHANGE_EXPONENT
    if prefers_operator and draw_uniform(rng) < _PARENT_SITE_PROBABILITY:
        site = max(site, find_parent(tape, site))
    if mutation == TERM_CROSSOVER:
        term = find_enclosing_term(donor, _draw_node(donor, _ANY_NON_NUMBER, rng))
        return make_binary_node(ADD, tape, get_subtree(donor, term))
    if mutation == FACTOR:
        return factor_out_subtree(tape, site)
    if mutation == EXPAND:
        return expand_subtree(tape, site)
    if mutation == WRAP_OPERANDS:
        site = _draw_node(tape, ADD if draw_uniform(rng) < _SUM_SITE_PROBABILITY else MUL, rng)
        tape = group_operands(tape, site, rng)

    subtree = replacement = get_subtree(tape, site)
    outputs = evaluate_columns(subtree, columns)
    if mutation == REPLACE_WITH_CONSTANT:
        return replace_subtree(tape, site, make_leaf(CONSTANT, compute_mean_and_std(outputs)[0]))
    if mutation == INSERT_CONSTANT:
        return replace_subtree(tape, site, _insert_constant(subtree, outputs, rng))
    if mutation == HOIST:
        replacement = _hoist_subtree(subtree, rng)
    elif mutation == CHANGE_EXPONENT:
        replacement = _perturb_exponent(subtree, columns, rng)
    elif mutation == REPLACE_VARIABLE:
        replacement = draw_tree(grammar, grammar.terminals, rng)
    elif mutation == SUBTREE_CROSSOVER:
        replacement = draw_subtree(donor, rng)
    elif mutation == INSERT_BINARY and len(grammar.binary_templates):
        replacement = _insert_binary(subtree, outputs, grammar, rng)
    elif len(grammar.unary_templates):
        argument = subtree[:-1] if mutation == REPLACE_UNARY and is_unary(tape[site].op) else subtree
        template = draw_tree(grammar, grammar.unary_templates, rng)
        replacement = apply_unary_template(template, argument, evaluate_columns(argument, columns), rng)
    return replace_subtree(tape, site, _match_outputs(replacement, outputs, columns, rng))
