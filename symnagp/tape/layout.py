"""The tape: an expression tree as one postfix array, with the same nodes as its SymPy tree.

Each node records the `span` of its subtree, so a subtree is a slice that ends at its root. The last operand of node
`i` is `i - 1`, and the operand before `j` is `j - tape[j].span`. A *forest* is a concatenation of tapes.
"""

import numpy as np

from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.tape.opcodes import CONSTANT, MAX_OPCODE_COUNT

NODE = np.dtype([("op", np.int64), ("span", np.int64), ("value", np.float64)])
Tape = np.ndarray


@compile_helper
def get_subtree_start(tape: Tape, node: int) -> int:
    return node - tape[node].span + 1


@compile_helper
def get_subtree(tape: Tape, node: int) -> Tape:
    return tape[get_subtree_start(tape, node) : node + 1]


@compile_helper
def find_parent(tape: Tape, node: int) -> int:
    """The node that has `node` as an operand, or -1 for the root."""
    for candidate in range(node + 1, len(tape)):
        if get_subtree_start(tape, candidate) <= node:
            return candidate
    return -1


@compile_helper
def allocate_tape(length: int) -> Tape:
    return np.empty(length, NODE)


@compile_helper
def write_node(out: Tape, position: int, opcode: int, span: int, value: float) -> int:
    """Write one node at `position`, and return the next position."""
    out[position].op = opcode
    out[position].span = span
    out[position].value = value
    return position + 1


@compile_helper
def write_nodes(out: Tape, position: int, nodes: Tape) -> int:
    """Write `nodes` from `position` on, and return the next position."""
    for i in range(len(nodes)):
        out[position + i] = nodes[i]
    return position + len(nodes)


@compile_helper
def make_leaf(opcode: int, value: float) -> Tape:
    out = allocate_tape(1)
    write_node(out, 0, opcode, 1, value)
    return out


@compile_helper
def make_node(opcode: int, value: float, operands: Tape) -> Tape:
    """A tape whose root has the trees of the forest `operands` as its operands."""
    out = allocate_tape(len(operands) + 1)
    root = write_nodes(out, 0, operands)
    write_node(out, root, opcode, len(out), value)
    return out


@compile_helper
def make_binary_node(opcode: int, left: Tape, right: Tape) -> Tape:
    out = allocate_tape(len(left) + len(right) + 1)
    position = write_nodes(out, 0, left)
    root = write_nodes(out, position, right)
    write_node(out, root, opcode, len(out), 0.0)
    return out


@compile_kernel
def replace_subtree(tape: Tape, node: int, replacement: Tape) -> Tape:
    """A copy of `tape` with `replacement` instead of the subtree at `node`."""
    growth = len(replacement) - tape[node].span
    out = allocate_tape(len(tape) + growth)
    position = write_nodes(out, 0, tape[: get_subtree_start(tape, node)])
    position = write_nodes(out, position, replacement)
    write_nodes(out, position, tape[node + 1 :])
    for later in range(node + 1, len(tape)):
        is_ancestor = get_subtree_start(tape, later) <= node
        if is_ancestor:
            out[later + growth].span += growth
    return out


@compile_kernel
def hash_structure(tape: Tape) -> int:
    """A hash that is equal for tapes that differ only in the values of their fitted constants."""
    state = 0
    for node in tape:
        # 5040 = 7!, so that fractions with small denominators become distinct integers.
        quantized = 0 if node.op == CONSTANT else int(min(max(node.value, -1e12), 1e12) * 5040)
        node_hash = (quantized * MAX_OPCODE_COUNT + node.op) * 1000003 + node.span
        state = (state ^ (state >> 29)) * 6364136223846793005 + node_hash
    return state


@compile_helper
def are_equal(a: Tape, b: Tape) -> bool:
    if len(a) != len(b):
        return False
    i = 0
    while i < len(a) and a[i].op == b[i].op and a[i].span == b[i].span and a[i].value == b[i].value:
        i += 1
    return i == len(a)
