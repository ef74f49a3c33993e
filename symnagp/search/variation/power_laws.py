"""Power-law mutation: make every exponent of a product a fitted constant, and round them after fitting."""

import math

import numpy as np

from symnagp.numerics.arrays import compute_min_max
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.numerics.rng import RngState, draw_integer
from symnagp.tape.evaluation import evaluate_columns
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
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, POW, POWER, VARIABLE, is_number
from symnagp.tape.standard_form import get_base_and_exponent, get_last_operand, scale_tape

_INITIAL_EXPONENT = 1e-3  # of an added feature
_MAX_TERMWISE_LENGTH = 30  # in a longer tape, a sum is treated as one factor


@compile_helper
def _parameterize_power(base: Tape, exponent: float, columns: np.ndarray) -> Tape:
    """scale**exponent * (base/scale)**c, whose magnitude barely depends on the fitted c. Empty if that is not real."""
    low, high = compute_min_max(evaluate_columns(base, columns))
    if not (low > 0 or (high < 0 and exponent % 1 == 0)):
        return base[:0]
    scale = math.copysign(math.sqrt(abs(low)) * math.sqrt(abs(high)), low)
    normalized_base = make_binary_node(MUL, make_leaf(EXACT, 1 / scale), base)
    power = make_binary_node(POW, normalized_base, make_leaf(CONSTANT, exponent or _INITIAL_EXPONENT))
    return make_binary_node(MUL, make_leaf(EXACT, scale**exponent), power)


@compile_helper
def _parameterize_product(tape: Tape, product: int, added_features: np.ndarray, columns: np.ndarray) -> Tape:
    """The subtree at `product` with a fitted exponent on each variable or sum, times powers of `added_features`."""
    result, coefficient = make_leaf(EXACT, 1.0), 1.0
    is_present = np.zeros(len(columns), np.bool_)
    factor = get_last_operand(tape, product, MUL)
    while factor >= get_subtree_start(tape, product):
        if is_number(tape[factor].op):
            coefficient *= tape[factor].value
        else:
            base, exponent = get_base_and_exponent(tape, factor)
            power = tape[:0]
            if tape[base].op == VARIABLE or tape[base].op == ADD:
                power = _parameterize_power(get_subtree(tape, base), exponent, columns)
            result = make_binary_node(MUL, result, power if len(power) else get_subtree(tape, factor))
            if tape[base].op == VARIABLE:
                is_present[int(tape[base].value)] = True
        factor -= tape[factor].span
    for feature in added_features:
        power = _parameterize_power(make_leaf(VARIABLE, float(feature)), 0.0, columns)
        if len(power) and not is_present[feature]:
            result = make_binary_node(MUL, result, power)
    return scale_tape(coefficient, result)


@compile_kernel
def parameterize_exponents(tape: Tape, added_features: np.ndarray, columns: np.ndarray, rng: RngState) -> Tape:
    """Parameterize one random product, or each term of one sum. The `added_features` enter with exponents near 0."""
    site = draw_integer(rng, len(tape))
    parent = find_parent(tape, site)
    while parent >= 0 and (tape[parent].op == MUL or (tape[parent].op == POWER and tape[site].op == VARIABLE)):
        site, parent = parent, find_parent(tape, parent)
    if is_number(tape[site].op) and parent >= 0 and tape[parent].op != ADD:
        return tape
    if tape[site].op != ADD or len(tape) > _MAX_TERMWISE_LENGTH:
        return replace_subtree(tape, site, _parameterize_product(tape, site, added_features, columns))
    terms, term = tape[:0], site - 1
    while term >= get_subtree_start(tape, site):
        if is_number(tape[term].op):
            new_term = get_subtree(tape, term)
        else:
            new_term = _parameterize_product(tape, term, added_features, columns)
        terms = make_binary_node(ADD, terms, new_term)[:-1]  # without the root, this is a concatenation
        term -= tape[term].span
    return replace_subtree(tape, site, make_node(ADD, 0.0, terms))


@compile_helper
def _is_parameterized_power(tape: Tape, node: int) -> bool:
    """Whether `node` is (exact number * base)**constant, as `_parameterize_power` writes it."""
    if tape[node].op != POW or tape[node - 1].op != CONSTANT or tape[node - 2].op != MUL:
        return False
    start = get_subtree_start(tape, node)
    return tape[start].op == EXACT and get_subtree_start(tape, node - 3) == start + 1


@compile_kernel
def round_exponents(tape: Tape, step: float, max_distance: float) -> Tape:
    """Invert `parameterize_exponents`. An exponent within `max_distance` of a multiple of `step` is rounded."""
    for distance_to_end in range(len(tape), 0, -1):  # this does not change when an earlier subtree is replaced
        node = len(tape) - distance_to_end
        if not _is_parameterized_power(tape, node):
            continue
        base, inverse_scale = get_subtree(tape, node - 3), tape[get_subtree_start(tape, node)].value
        if not inverse_scale > 0:
            base = make_binary_node(MUL, make_leaf(EXACT, -1.0), base)
        exponent, exponent_opcode = tape[node - 1].value, CONSTANT
        nearest = np.rint(exponent / step) * step
        if abs(exponent - nearest) <= max_distance:
            exponent, exponent_opcode = nearest, EXACT
        power = make_binary_node(POW, base, make_leaf(exponent_opcode, exponent))
        tape = replace_subtree(tape, node, scale_tape(abs(inverse_scale) ** exponent, power))
    return tape
