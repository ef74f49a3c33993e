"""The complexity and depth of a formula, and the limits on both for any formula that symnagp reads.

Both measures are also valid Python. Their uncompiled forms let a model load and print without starting numba's JIT.
"""

import numpy as np

from symnagp.numerics.jit import compile_kernel
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import POWER

MAX_NODES = 1_000_000
MAX_DEPTH = 100  # SymPy's printers are recursive, and overflow the stack at about twice this depth


@compile_kernel
def compute_complexity(tape: Tape) -> int:
    """The number of nodes in the SymPy tree, in which an exact exponent is a node. Users know this as the size."""
    node_count = len(tape)
    for opcode in tape["op"]:
        if opcode == POWER:
            node_count += 1
    return node_count


@compile_kernel
def compute_depth(tape: Tape) -> int:
    """The number of nodes on the longest path from the root to a leaf."""
    nodes = np.arange(len(tape))
    # The subtrees that contain a node are those that have started at or before it, less those that ended before it.
    started_counts = np.bincount(nodes + 1 - tape["span"], minlength=len(tape)).cumsum()
    return int((started_counts - nodes).max())


compute_complexity_uncompiled = compute_complexity.py_func
compute_depth_uncompiled = compute_depth.py_func


def check_size(node_count: int) -> None:
    if node_count > MAX_NODES:
        raise ValueError(f"The formula has more than {MAX_NODES:,} nodes, which is symnagp's limit.")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"The formula is nested more than {MAX_DEPTH} deep, which is symnagp's limit.")


def check_limits(tape: Tape) -> None:
    check_size(compute_complexity_uncompiled(tape))
    check_depth(compute_depth_uncompiled(tape))
