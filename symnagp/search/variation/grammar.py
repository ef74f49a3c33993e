"""The grammar of the default search as kernels read it, and random subtrees drawn from it."""

from typing import NamedTuple

import numpy as np

from symnagp.numerics.arrays import compute_min_max
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.rng import RngState, draw_integer, draw_log_uniform, draw_sign, draw_uniform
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
from symnagp.tape.opcodes import (
    ACOS,
    ASIN,
    COS,
    EXACT,
    EXP,
    LOG,
    MUL,
    OPCODE_COUNT,
    POW,
    POWER,
    SIN,
    VARIABLE,
    is_number,
)
from symnagp.tape.standard_form import scale_tape, shift_tape

# The mask `allowed_opcodes` has an element for each opcode, and then one for each of these kinds of exponent.
NEGATIVE_POWER, ROOT, FITTED_POWER, ALLOWED_OPCODES_LENGTH = range(OPCODE_COUNT, OPCODE_COUNT + 4)

FIRST_OPERAND, SECOND_OPERAND = -1, -2  # the variables that are placeholders in an operator's template

_SQUARE_PROBABILITY = 0.15  # of a whole monomial, and of each of its factors
_RECIPROCAL_PROBABILITY = 0.4
_UNSCALED_ARGUMENT_PROBABILITY = 0.4
_INCREASING_ARGUMENT_PROBABILITY = 0.7
_UNIT_FACTOR_PROBABILITY = 0.6
_CENTERING_PROBABILITY = 0.4

_MIN_POLE_DISTANCE, _MAX_POLE_DISTANCE = 0.02, 2.0  # from the argument's range, in widths of that range
_MIN_UNSCALED_MAGNITUDE, _MAX_UNSCALED_MAGNITUDE = 0.1, 50.0
_MIN_ARGUMENT_WIDTH, _MAX_ARGUMENT_WIDTH, _MAX_ANGLE_WIDTH = 0.7, 10.0, 30.0
_MAX_UNCENTERED_MAGNITUDE = 100.0


class Grammar(NamedTuple):
    """Three lists of trees to draw from, each given by the indices of their roots in one forest."""

    forest: Tape
    terminals: np.ndarray  # a feature or a centered feature; repeated to be drawn more often
    unary_templates: np.ndarray
    binary_templates: np.ndarray
    allowed_opcodes: np.ndarray


@compile_helper
def _is_exponent_allowed(exponent: float, allowed_opcodes: np.ndarray) -> bool:
    if exponent <= 0 and not allowed_opcodes[NEGATIVE_POWER]:
        return False
    if exponent % 1 != 0 and not allowed_opcodes[ROOT if exponent % 0.5 == 0 else FITTED_POWER]:
        return False
    return abs(exponent) <= 1 or allowed_opcodes[POWER]


@compile_kernel
def uses_allowed_operators(tape: Tape, allowed_opcodes: np.ndarray) -> bool:
    """The root, which is a sum in standard form, and multiplication by a number are always allowed."""
    for node in range(len(tape) - 1):
        opcode = tape[node].op
        if opcode == POWER:
            is_allowed = _is_exponent_allowed(tape[node].value, allowed_opcodes)
        elif opcode == POW and is_number(tape[node - 1].op):
            is_allowed = allowed_opcodes[FITTED_POWER]
        elif opcode == MUL and tape[node].span == tape[node - 1].span + 2:
            is_allowed = is_number(tape[get_subtree_start(tape, node)].op) or allowed_opcodes[MUL]
        else:
            is_allowed = allowed_opcodes[opcode]
        if not is_allowed:
            return False
    return True


@compile_helper
def draw_tree(grammar: Grammar, roots: np.ndarray, rng: RngState) -> Tape:
    """A random tree from `roots`, which is one of the grammar's three lists."""
    return get_subtree(grammar.forest, roots[draw_integer(rng, len(roots))])


@compile_helper
def fill_template(template: Tape, first: Tape, second: Tape) -> Tape:
    for node in range(len(template) - 1, -1, -1):
        if template[node].op == VARIABLE and template[node].value < 0:
            template = replace_subtree(template, node, first if template[node].value == FIRST_OPERAND else second)
    return template


@compile_helper
def draw_monomial(grammar: Grammar, factor_count: int, rng: RngState) -> Tape:
    """A product of random terminals, with exponents of ±1 or ±2."""
    product = make_leaf(EXACT, 1.0)
    is_squared = draw_uniform(rng) < _SQUARE_PROBABILITY
    for _ in range(factor_count):
        exponent = 2.0 if is_squared or draw_uniform(rng) < _SQUARE_PROBABILITY else 1.0
        if draw_uniform(rng) < _RECIPROCAL_PROBABILITY:
            exponent = -exponent
        factor = make_node(POWER, exponent, draw_tree(grammar, grammar.terminals, rng))
        product = make_binary_node(MUL, product, factor)
    return product


@compile_helper
def draw_subtree(forest: Tape, rng: RngState) -> Tape:
    """The subtree at a random node or, if that is a leaf, at its parent."""
    node = draw_integer(rng, len(forest))
    if forest[node].span == 1:
        node = max(node, find_parent(forest, node))
    return get_subtree(forest, node)


@compile_helper
def apply_unary_template(template: Tape, argument: Tape, values: np.ndarray, rng: RngState) -> Tape:
    """The operator applied to `argument`, often rescaled so that its `values` lie where the operator is nonlinear."""
    opcode, exponent = template[len(template) - 1].op, template[len(template) - 1].value
    low, high = compute_min_max(values)
    width, magnitude = high - low, max(-low, high)
    center = values[draw_integer(rng, len(values))]
    prefer_unscaled = draw_uniform(rng) < _UNSCALED_ARGUMENT_PROBABILITY

    if opcode == LOG or (opcode == POWER and (exponent < 0 or exponent % 1 != 0)):
        argument = _make_positive(argument, low, high, prefer_unscaled, rng)
    elif opcode == POWER:
        if not prefer_unscaled:
            argument = shift_tape(-center, argument)
    elif opcode == ASIN or opcode == ACOS:
        if not (prefer_unscaled and magnitude <= 1):
            argument = scale_tape(draw_log_uniform(rng, 0.5, 1.0) / magnitude, argument)
    elif prefer_unscaled and _MIN_UNSCALED_MAGNITUDE < magnitude < _MAX_UNSCALED_MAGNITUDE:
        if draw_uniform(rng) >= _UNIT_FACTOR_PROBABILITY:
            argument = scale_tape(draw_sign(rng) * 2.0 ** (draw_integer(rng, 3) - 1), argument)  # ±1/2, ±1 or ±2
    else:
        max_width = _MAX_ANGLE_WIDTH if opcode == SIN or opcode == COS else _MAX_ARGUMENT_WIDTH
        rate = draw_sign(rng) * draw_log_uniform(rng, _MIN_ARGUMENT_WIDTH, max_width) / width
        is_far_from_zero = abs(rate) * magnitude > _MAX_UNCENTERED_MAGNITUDE
        if is_far_from_zero or (opcode != EXP and draw_uniform(rng) < _CENTERING_PROBABILITY):
            argument = shift_tape(-center, argument)
        argument = scale_tape(rate, argument)
    return fill_template(template, argument, argument)


@compile_helper
def _make_positive(argument: Tape, low: float, high: float, prefer_unscaled: bool, rng: RngState) -> Tape:
    """`argument`, whose values are from `low` to `high`, negated or shifted so that none is negative."""
    pole_distance = (high - low) * draw_log_uniform(rng, _MIN_POLE_DISTANCE, _MAX_POLE_DISTANCE)
    if prefer_unscaled and high <= 0:
        return scale_tape(-1.0, argument)
    if prefer_unscaled and low >= 0:
        return argument
    if draw_uniform(rng) < _INCREASING_ARGUMENT_PROBABILITY:
        return shift_tape(pole_distance - low, argument)
    return shift_tape(pole_distance + high, scale_tape(-1.0, argument))
