"""The canonical form of a tape: numbers folded, sums and products flat and sorted, like terms and factors merged.

The number of a sum or product is its first operand. Canonicalizing can enlarge the domain: x/x becomes 1.
"""

import numpy as np

from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.tape.layout import (
    Tape,
    allocate_tape,
    are_equal,
    get_subtree,
    get_subtree_start,
    hash_structure,
    make_binary_node,
    make_leaf,
    make_node,
    write_node,
    write_nodes,
)
from symnagp.tape.opcodes import ADD, CONSTANT, EXACT, EXP, LOG, MUL, POW, POWER, is_leaf, is_number, is_unary
from symnagp.tape.rules import evaluate_unary

# An operand of a sum is number * body, and an operand of a product is body ** number. The body is forest[start:stop],
# and `number_opcode` is CONSTANT or EXACT. CONSTANT is the lower opcode, so `min` gives it if either number is fitted.
_OPERAND = np.dtype([("key", "i8"), ("start", "i8"), ("stop", "i8"), ("number_opcode", "i8"), ("number", "f8")])


@compile_helper
def _insert_operand(
    operands: np.ndarray, count: int, forest: Tape, start: int, stop: int, number_opcode: int, number: float
) -> int:
    """Insert an operand into the sorted operands[:count], or merge it with an equal body. Return the new count."""
    key = hash_structure(forest[start:stop])
    for i in range(count):
        existing = operands[i]
        if existing.key == key and are_equal(forest[existing.start : existing.stop], forest[start:stop]):
            existing.number += number
            existing.number_opcode = min(existing.number_opcode, number_opcode)
            return count
    index = count
    while index and operands[index - 1].key > key:
        operands[index] = operands[index - 1]
        index -= 1
    inserted = operands[index]
    inserted.key, inserted.start, inserted.stop = key, start, stop
    inserted.number_opcode, inserted.number = number_opcode, number
    return count + 1


@compile_helper
def _write_operand(opcode: int, out: Tape, start: int, body: Tape, number_opcode: int, number: float) -> int:
    """Write one operand of a sum or product at `start`, and return the next position."""
    if opcode == MUL:
        position = write_nodes(out, start, body)
        return position if number == 1 else write_node(out, position, POWER, position - start + 1, number)
    position = start
    if number_opcode == CONSTANT or number != 1:
        position = write_node(out, position, number_opcode, 1, number)
    position = write_nodes(out, position, body)
    is_one_tree = out[position - 1].span == position - start
    return position if is_one_tree else write_node(out, position, MUL, position - start + 1, 0.0)


@compile_helper
def _combine_operands(opcode: int, forest: Tape) -> Tape:
    """The canonical sum or product of a forest of canonical trees."""
    identity = 0.0 if opcode == ADD else 1.0
    operands, count = np.empty(len(forest), _OPERAND), 0
    number_opcode, number = EXACT, identity
    node = len(forest) - 1
    while node >= 0:
        root, start = forest[node], get_subtree_start(forest, node)
        if root.op == opcode:
            start = node  # flatten: its operands are visited next
        elif is_number(root.op):
            number_opcode = min(number_opcode, root.op)
            number = number + root.value if opcode == ADD else number * root.value
        elif opcode == MUL and root.op == POWER:
            count = _insert_operand(operands, count, forest, start, node, EXACT, root.value)
        elif root.op != MUL:
            count = _insert_operand(operands, count, forest, start, node + 1, EXACT, 1.0)
        elif has_coefficient(forest, node):
            count = _insert_operand(operands, count, forest, start + 1, node, forest[start].op, forest[start].value)
        else:
            count = _insert_operand(operands, count, forest, start, node, EXACT, 1.0)
        node = start - 1

    out, length = allocate_tape(2 * len(forest) + 2), 0
    if number_opcode == CONSTANT or number != identity:
        length = write_node(out, length, number_opcode, 1, number)
    if opcode == MUL and number_opcode == EXACT and number == 0:
        return out[:1]
    for operand in operands[:count]:
        if operand.number != 0 or operand.number_opcode == CONSTANT:
            body = forest[operand.start : operand.stop]
            length = _write_operand(opcode, out, length, body, operand.number_opcode, operand.number)
    if length == 0:
        return make_leaf(EXACT, identity)
    if out[length - 1].span < length:
        length = write_node(out, length, opcode, length + 1, 0.0)
    return out[:length]


@compile_helper
def has_coefficient(tape: Tape, node: int) -> bool:
    """Whether `node` is a product whose first operand is a number."""
    if tape[node].op != MUL:
        return False
    operand = node - 1
    while get_subtree_start(tape, operand) > get_subtree_start(tape, node):
        operand -= tape[operand].span
    return is_number(tape[operand].op)


@compile_helper
def _raise_factor(base: Tape, exponent: float) -> Tape:
    """The canonical form of base**exponent, without distributing over a product."""
    root = base[len(base) - 1]
    is_integer_exponent = exponent % 1 == 0
    if is_number(root.op) and (root.op == CONSTANT or is_integer_exponent or root.value**exponent % 1 == 0):
        return make_leaf(root.op, root.value**exponent)
    if root.op == POWER and (is_integer_exponent or root.value % 1 != 0 or root.value == -1):
        base, exponent = base[:-1], exponent * root.value
    elif root.op == EXP:
        factors = make_binary_node(MUL, make_leaf(EXACT, exponent), base[:-1])[:-1]
        return make_node(EXP, 0.0, _combine_operands(MUL, factors))
    elif root.op == POW and base[len(base) - 2].op == CONSTANT:
        return make_binary_node(POW, base[:-2], make_leaf(CONSTANT, base[len(base) - 2].value * exponent))
    if exponent == 0:
        return make_leaf(EXACT, 1.0)
    return base if exponent == 1 else make_node(POWER, exponent, base)


@compile_helper
def _raise_to_power(base: Tape, exponent: float) -> Tape:
    """The canonical form of base**exponent. An integer exponent is distributed over a product."""
    if base[len(base) - 1].op != MUL or exponent % 1 != 0:
        return _raise_factor(base, exponent)
    factors, length = allocate_tape(4 * len(base)), 0
    factor = len(base) - 2
    while factor >= 0:
        length = write_nodes(factors, length, _raise_factor(get_subtree(base, factor), exponent))
        factor -= base[factor].span
    return _combine_operands(MUL, factors[:length])


@compile_helper
def _canonicalize_node(opcode: int, value: float, operands: Tape) -> Tape:
    """The canonical form of one operator applied to a forest of canonical `operands`."""
    last = operands[len(operands) - 1]
    if opcode == ADD or opcode == MUL:
        return _combine_operands(opcode, operands)
    if opcode == POWER:
        return _raise_to_power(operands, value)
    if opcode == POW and last.op == EXACT:
        return _raise_to_power(operands[:-1], last.value)
    if opcode == POW and len(operands) == 2 and is_number(operands[0].op) and is_number(last.op):
        return make_leaf(CONSTANT, operands[0].value ** last.value)
    if is_unary(opcode) and is_number(last.op):
        result = evaluate_unary(opcode, 0.0, last.value)
        if last.op == CONSTANT or result == 0 or result == 1:
            return make_leaf(last.op, result)
    if (opcode == EXP and last.op == LOG) or (opcode == LOG and last.op == EXP):
        return operands[:-1]
    return make_node(opcode, value, operands)


@compile_kernel
def canonicalize_tape(tape: Tape) -> Tape:
    """The canonical form of `tape`, as a new tape."""
    out, length = allocate_tape(4 * len(tape)), 0
    starts = np.empty(len(tape), np.int64)  # where each node's canonical form starts in `out`
    for node in range(len(tape)):
        opcode, value = tape[node].op, tape[node].value
        if is_leaf(opcode):
            starts[node] = length
            length = write_node(out, length, opcode, 1, value)
            continue
        starts[node] = starts[get_subtree_start(tape, node)]
        canonical = _canonicalize_node(opcode, value, out[starts[node] : length])
        if starts[node] + len(canonical) + len(tape) > len(out):
            resized = allocate_tape(2 * (len(out) + len(canonical)))
            write_nodes(resized, 0, out[:length])
            out = resized
        length = write_nodes(out, starts[node], canonical)
    result = allocate_tape(length)
    write_nodes(result, 0, out[:length])
    return result
