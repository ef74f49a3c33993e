"""The standard form, in which the default search holds a formula: P_opt = w0 + w1*φ1 + w2*φ2 + ...

It is a canonical tape with an intercept w0, a fitted coefficient w for each basis function φ, and no redundant scale.
"""

import numpy as np

from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.tape.canonical import canonicalize_tape, has_coefficient
from symnagp.tape.layout import (
    Tape,
    allocate_tape,
    are_equal,
    get_subtree,
    get_subtree_start,
    make_binary_node,
    make_leaf,
    make_node,
    replace_subtree,
    write_node,
    write_nodes,
)
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, MUL, POW, POWER, is_number


@compile_helper
def scale_tape(factor: float, tape: Tape) -> Tape:
    """factor * tape, where `factor` is a fitted constant."""
    return make_binary_node(MUL, make_leaf(CONSTANT, factor), tape)


@compile_helper
def shift_tape(offset: float, tape: Tape) -> Tape:
    """offset + tape, where `offset` is a fitted constant."""
    return make_binary_node(ADD, make_leaf(CONSTANT, offset), tape)


@compile_helper
def get_last_operand(tape: Tape, node: int, opcode: int) -> int:
    """The last operand of `node` if it has this opcode; otherwise `node`, as a sum or product of one operand."""
    return node - 1 if tape[node].op == opcode else node


@compile_helper
def get_base_and_exponent(tape: Tape, node: int) -> tuple[int, float]:
    """The base's node and the numeric exponent. A node that is no such power is its own base, with exponent 1."""
    if tape[node].op == POW and is_number(tape[node - 1].op):
        return node - 2, tape[node - 1].value
    if tape[node].op == POWER:
        return node - 1, tape[node].value
    return node, 1.0


@compile_helper
def find_enclosing_term(tape: Tape, node: int) -> int:
    """The term of the root's sum that contains `node`; the root for the root."""
    term = get_last_operand(tape, len(tape) - 1, ADD)
    while get_subtree_start(tape, term) > node:
        term -= tape[term].span
    return max(term, node)


@compile_helper
def find_coefficient(tape: Tape, node: int) -> int:
    """The fitted constant that multiplies all of `node` in a canonical tape, or -1."""
    start = get_subtree_start(tape, node)
    starts_with_number = tape[node].op == CONSTANT or has_coefficient(tape, node)
    return start if starts_with_number and tape[start].op == CONSTANT else -1


@compile_helper
def strip_coefficient(tape: Tape, term: int) -> Tape:
    """The subtree at `term` without its coefficient."""
    if not has_coefficient(tape, term):
        return get_subtree(tape, term)
    factors = tape[get_subtree_start(tape, term) + 1 : term]
    is_one_factor = tape[term - 1].span == len(factors)
    return factors if is_one_factor else make_node(MUL, 0.0, factors)


@compile_helper
def _choose_pivot(tape: Tape, node: int, allow_negative: bool) -> int:
    """The coefficient among the terms of `node` that saves most nodes by becoming 1; -1 if some term has none."""
    pivot, max_nodes_saved = -1, -2
    term = get_last_operand(tape, node, ADD)
    while term >= get_subtree_start(tape, node):
        coefficient = find_coefficient(tape, term)
        if coefficient < 0:
            return -1
        if not (allow_negative or tape[coefficient].value > 0):
            nodes_saved = -1  # it becomes -1, so it is the last resort
        elif coefficient == term:
            nodes_saved = 0
        else:
            has_one_other_factor = tape[term - 1].span == term - coefficient - 1
            nodes_saved = 2 if has_one_other_factor else 1
        if nodes_saved > max_nodes_saved and tape[coefficient].value != 0:
            pivot, max_nodes_saved = coefficient, nodes_saved
        term -= tape[term].span
    return pivot


@compile_kernel
def factor_out_scales(tape: Tape) -> bool:
    """Rewrite a*(b*x + c*y) as (a*b)*(x + (c/b)*y) in `tape`, also under a power. Return whether it changed."""
    is_changed = False
    for product in range(len(tape)):
        outer_coefficient, factor = find_coefficient(tape, product), product - 1
        while 0 <= outer_coefficient < factor:
            base, exponent = get_base_and_exponent(tape, factor)
            is_integer_power = exponent % 1 == 0 and tape[factor].op != POW
            pivot = _choose_pivot(tape, base, is_integer_power)
            if pivot >= 0:
                scale = tape[pivot].value if is_integer_power else abs(tape[pivot].value)
                term = get_last_operand(tape, base, ADD)
                while term >= get_subtree_start(tape, base):
                    tape[get_subtree_start(tape, term)].value /= scale
                    term -= tape[term].span
                tape[outer_coefficient].value *= scale**exponent
                tape[pivot].op = EXACT
                is_changed = True
            factor -= tape[factor].span
    return is_changed


def remove_redundant_scales(tape: Tape) -> Tape:
    """The canonical form of `tape`, without the fitted constants that `factor_out_scales` makes exact."""
    tape = canonicalize_tape(tape)
    return canonicalize_tape(tape) if factor_out_scales(tape) else tape


_remove_redundant_scales = compile_helper(remove_redundant_scales)  # a kernel would take longer to compile


@compile_helper
def distribute_product(tape: Tape, product: int, factor: int) -> Tape:
    """A copy of `tape` in which `product` is multiplied out over its operand `factor`, which is a sum."""
    product_tape, product_start = get_subtree(tape, product), get_subtree_start(tape, product)
    terms, length = allocate_tape(len(product_tape) * tape[factor].span), 0
    term = factor - 1
    while term >= get_subtree_start(tape, factor):
        distributed = replace_subtree(product_tape, factor - product_start, get_subtree(tape, term))
        length = write_nodes(terms, length, distributed)
        term -= tape[term].span
    return replace_subtree(tape, product, make_node(ADD, 0.0, terms[:length]))


@compile_helper
def _add_coefficients(tape: Tape) -> Tape:
    """A canonical tape with an intercept and a fitted coefficient for each term. The result is not canonical."""
    out = allocate_tape(4 * len(tape) + 4)
    length = write_node(out, 0, CONSTANT, 1, 0.0)
    term = get_last_operand(tape, len(tape) - 1, ADD)
    while term >= 0:
        start = get_subtree_start(tape, term)
        is_scaled_sum = (
            has_coefficient(tape, term) and tape[term - 1].op == ADD and get_subtree_start(tape, term - 1) == start + 1
        )
        if is_scaled_sum:
            inner_term = term - 2
            while inner_term > start:
                length = write_nodes(out, length, scale_tape(tape[start].value, get_subtree(tape, inner_term)))
                inner_term -= tape[inner_term].span
        elif find_coefficient(tape, term) >= 0:
            length = write_nodes(out, length, get_subtree(tape, term))
        else:
            length = write_nodes(out, length, scale_tape(1.0, get_subtree(tape, term)))
        term = start - 1
    return out[: write_node(out, length, ADD, length + 1, 0.0)]


@compile_kernel
def to_standard_form(tape: Tape) -> Tape:
    return _remove_redundant_scales(_add_coefficients(canonicalize_tape(tape)))


@compile_kernel
def extract_basis_functions(tape: Tape) -> tuple[Tape, np.ndarray]:
    """The φ of a tape in standard form as a forest, and the position at which each of them ends."""
    forest, length = allocate_tape(len(tape)), 0
    ends, count = np.empty(len(tape), np.int64), 0
    term = len(tape) - 2
    while term > 0:
        length = write_nodes(forest, length, strip_coefficient(tape, term))
        ends[count] = length
        count += 1
        term -= tape[term].span
    return forest, ends[:count]


@compile_kernel
def find_replacement(old: Tape, new: Tape) -> tuple[int, Tape]:
    """The deepest node of `old`, and its replacement subtree, that turn `old` into `new`."""
    prefix, max_prefix = 0, min(len(old), len(new)) - 1
    while prefix < max_prefix and are_equal(old[prefix : prefix + 1], new[prefix : prefix + 1]):
        prefix += 1
    for node in range(prefix, len(old) - 1):
        new_node = node + len(new) - len(old)
        is_aligned = new_node >= 0 and get_subtree_start(old, node) == get_subtree_start(new, new_node) <= prefix
        if is_aligned and are_equal(replace_subtree(old, node, get_subtree(new, new_node)), new):
            return node, get_subtree(new, new_node)
    return len(old) - 1, new
