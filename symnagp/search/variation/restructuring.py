"""Algebraic rewrites that keep a formula's value but expose other subtrees to mutation.

Each returns `tape` itself where it does not apply.
"""

from symnagp.numerics.jit import compile_helper
from symnagp.numerics.rng import RngState, draw_uniform
from symnagp.tape.layout import (
    Tape,
    allocate_tape,
    find_parent,
    get_subtree,
    get_subtree_start,
    hash_structure,
    make_binary_node,
    make_leaf,
    make_node,
    replace_subtree,
    write_nodes,
)
from symnagp.tape.opcodes import ADD, EXACT, EXP, LOG, MUL, POW, POWER
from symnagp.tape.standard_form import distribute_product, get_base_and_exponent, get_last_operand

_GROUPING_PROBABILITY = 0.6  # for each operand


@compile_helper
def group_operands(tape: Tape, node: int, rng: RngState) -> Tape:
    """Nest random operands of a sum or product under a new node, which gets the index `node`."""
    grouped, grouped_length = allocate_tape(len(tape)), 0
    others, others_length = allocate_tape(len(tape) + 1), 0
    operand = node - 1
    while operand >= get_subtree_start(tape, node):
        if draw_uniform(rng) < _GROUPING_PROBABILITY:
            grouped_length = write_nodes(grouped, grouped_length, get_subtree(tape, operand))
        else:
            others_length = write_nodes(others, others_length, get_subtree(tape, operand))
        operand -= tape[operand].span
    has_several_operands = grouped_length > 0 and grouped[grouped_length - 1].span < grouped_length
    if others_length == 0 or not has_several_operands:
        return tape
    opcode = tape[node].op
    group = make_node(opcode, 0.0, grouped[:grouped_length])
    return replace_subtree(tape, node, make_binary_node(opcode, others[:others_length], group))


@compile_helper
def _hash_base(tape: Tape, factor: int) -> int:
    return hash_structure(get_subtree(tape, get_last_operand(tape, factor, POWER)))


@compile_helper
def _find_factor(tape: Tape, term: int, base_hash: int) -> int:
    """The factor of `term` whose base has this structure, or -1."""
    factor = get_last_operand(tape, term, MUL)
    while factor >= get_subtree_start(tape, term):
        if _hash_base(tape, factor) == base_hash:
            return factor
        factor -= tape[factor].span
    return -1


@compile_helper
def factor_out_subtree(tape: Tape, site: int) -> Tape:
    """Factor the subtree at `site` out of those terms of its sum that have a factor of the same structure."""
    sum_node = find_parent(tape, site)
    if sum_node >= 0 and tape[sum_node].op == MUL:
        sum_node = find_parent(tape, sum_node)
    if sum_node < 0 or tape[sum_node].op != ADD:
        return tape
    base_hash, common_exponent = _hash_base(tape, site), get_base_and_exponent(tape, site)[1]
    quotients = other_terms = make_leaf(EXACT, 0.0)
    term = sum_node - 1
    while term >= get_subtree_start(tape, sum_node):
        factor, term_tape = _find_factor(tape, term, base_hash), get_subtree(tape, term)
        if factor < 0:
            other_terms = make_binary_node(ADD, other_terms, term_tape)
        else:
            base, exponent = get_base_and_exponent(tape, factor)
            reduced_factor = make_node(POWER, exponent - common_exponent, get_subtree(tape, base))
            quotient = replace_subtree(term_tape, factor - get_subtree_start(tape, term), reduced_factor)
            quotients = make_binary_node(ADD, quotients, quotient)
        term -= tape[term].span
    factored = make_binary_node(MUL, get_subtree(tape, site), quotients)
    return replace_subtree(tape, sum_node, make_binary_node(ADD, other_terms, factored))


@compile_helper
def _is_scaled_logarithm(tape: Tape, node: int) -> bool:
    """Whether `node` is leaf * log(u)."""
    if tape[node].op != MUL or tape[node - 1].op != LOG:
        return False
    return get_subtree_start(tape, node - 1) == get_subtree_start(tape, node) + 1


@compile_helper
def expand_subtree(tape: Tape, site: int) -> Tape:
    """With s at `site`, expand a*(s + b), (s*b)**n, exp(s + b) or log(s*b)."""
    parent = find_parent(tape, site)
    grandparent = find_parent(tape, parent) if parent >= 0 else -1
    if grandparent < 0:
        return tape
    opcode = tape[grandparent].op
    if opcode == MUL and tape[parent].op == ADD:
        return distribute_product(tape, grandparent, parent)
    is_exp_of_sum = opcode == EXP and tape[parent].op == ADD
    is_function_of_product = (opcode == POWER or opcode == LOG) and tape[parent].op == MUL
    if not (is_exp_of_sum or is_function_of_product):
        return tape
    identity = make_leaf(EXACT, 0.0 if is_exp_of_sum else 1.0)
    remainder = replace_subtree(get_subtree(tape, grandparent), site - get_subtree_start(tape, grandparent), identity)
    subtree = get_subtree(tape, site)
    if is_exp_of_sum and _is_scaled_logarithm(tape, site):
        extracted = make_binary_node(POW, subtree[1:-2], subtree[:1])  # exp(c*log(u)) = u**c
    else:
        extracted = make_node(opcode, tape[grandparent].value, subtree)
    return replace_subtree(tape, grandparent, make_binary_node(ADD if opcode == LOG else MUL, remainder, extracted))
