"""Evaluate a tape on rows of data."""

import numpy as np

from symnagp.numerics.arrays import allocate_aligned, copy_array, fill_array
from symnagp.numerics.jit import compile_helper, compile_kernel
from symnagp.tape.layout import Tape, get_subtree_start
from symnagp.tape.opcodes import VARIABLE, is_leaf, is_unary
from symnagp.tape.rules import apply_binary, apply_unary

BLOCK_ROWS = 256  # rows are processed in blocks, so that intermediate values stay in the CPU cache
_LONG_TAPE_NODES = 4096
_LONG_TAPE_BLOCK_ROWS = 32


@compile_helper
def run_forward_pass(tape: Tape, columns: np.ndarray, start: int, row_count: int, values: np.ndarray) -> None:
    """Overwrite values[node, :row_count] with each node's value on the rows of `columns` from `start` on."""
    for node in range(len(tape)):
        opcode, out = tape[node].op, values[node, :row_count]
        if opcode == VARIABLE:
            copy_array(out, columns[int(tape[node].value), start:])
        elif is_leaf(opcode):
            fill_array(out, tape[node].value)
        elif is_unary(opcode):
            apply_unary(opcode, tape[node].value, out, values[node - 1, :row_count])
        else:
            # Only commutative operators have more than two operands, so the last two can be combined first.
            operand = node - 1 - tape[node - 1].span
            copy_array(out, values[operand, :row_count])
            apply_binary(opcode, out, values[node - 1, :row_count])
            operand -= tape[operand].span
            while operand >= get_subtree_start(tape, node):
                apply_binary(opcode, out, values[operand, :row_count])
                operand -= tape[operand].span


@compile_helper
def _choose_block_rows(tape: Tape, row_count: int) -> int:
    max_rows = BLOCK_ROWS if len(tape) <= _LONG_TAPE_NODES else _LONG_TAPE_BLOCK_ROWS
    return max(1, min(row_count, max_rows))


@compile_kernel
def evaluate_columns(tape: Tape, columns: np.ndarray) -> np.ndarray:
    """The tape's value on each row of data. `columns` is C-ordered, with shape (features, rows)."""
    out = np.empty(columns.shape[1])
    block_rows = _choose_block_rows(tape, len(out))
    values = allocate_aligned(len(tape), block_rows)
    for start in range(0, len(out), block_rows):
        row_count = min(block_rows, len(out) - start)
        run_forward_pass(tape, columns, start, row_count, values)
        copy_array(out[start : start + row_count], values[len(tape) - 1, :row_count])
    return out


@compile_kernel
def evaluate_rows(tape: Tape, X: np.ndarray) -> np.ndarray:
    """The tape's value on each row of `X`, which is C-ordered, with shape (rows, features)."""
    out = np.empty(len(X))
    block_rows = _choose_block_rows(tape, len(out))
    values = allocate_aligned(len(tape), block_rows)
    columns = allocate_aligned(X.shape[1], block_rows)
    for start in range(0, len(out), block_rows):
        row_count = min(block_rows, len(out) - start)
        for node in tape:
            if node.op == VARIABLE:
                for row in range(row_count):
                    columns[int(node.value), row] = X[start + row, int(node.value)]
        run_forward_pass(tape, columns, 0, row_count, values)
        copy_array(out[start : start + row_count], values[len(tape) - 1, :row_count])
    return out
