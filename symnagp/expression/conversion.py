"""Conversion between SymPy trees and tapes. Both directions are iterative, so the recursion limit does not apply."""

import math
from collections.abc import Sequence

import sympy

from symnagp.expression.nodes import make_exact_number, make_float
from symnagp.expression.operators import OPCODES, build_operation, get_operands
from symnagp.tape.accessors import make_tape
from symnagp.tape.layout import Tape
from symnagp.tape.opcodes import CONSTANT, EXACT, PI, POWER, VARIABLE


def to_tape(expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> Tape:
    """Convert `expr` to a tape. Each variable becomes its index in `symbols`, and each Float a fitted constant."""
    symbol_indices = {symbol: index for index, symbol in enumerate(symbols)}
    nodes: list[tuple[int, int, float]] = []
    stack: list = [expr]
    while stack:
        item = stack.pop()
        if type(item) is tuple:  # a deferred operator, whose operands are now on the tape
            opcode, start, value = item
            nodes.append((opcode, len(nodes) - start + 1, value))
        elif not item.args:
            nodes.append(_encode_leaf(item, symbol_indices))
        else:
            opcode, value = _encode_operator(item)
            stack.append((opcode, len(nodes), value))
            stack.extend(reversed(get_operands(opcode, item)))
    return make_tape(nodes)


def _encode_operator(expr: sympy.Expr) -> tuple[int, float]:
    """Return the opcode and value of the root node of `expr`."""
    if expr.is_Pow and expr.exp.is_Rational:
        return POWER, float(expr.exp)
    if type(expr) not in OPCODES:
        raise ValueError(f"The formula uses {type(expr).__name__}, which is not one of symnagp's operators.")
    return OPCODES[type(expr)], 0.0


def _encode_leaf(expr: sympy.Expr, symbol_indices: dict[sympy.Symbol, int]) -> tuple[int, int, float]:
    """Return the opcode, span and value of the leaf `expr`."""
    if expr.is_Symbol:
        if expr not in symbol_indices:
            raise ValueError(f"The formula uses {expr.name!r}, which is not one of its columns.")
        return VARIABLE, 1, symbol_indices[expr]
    if expr is sympy.pi:
        return PI, 1, math.pi
    value = float(expr) if expr.is_Number or expr.is_NumberSymbol else math.nan
    if not math.isfinite(value):
        raise ValueError(f"Numbers in a formula must be finite and real, not {expr}.")
    return CONSTANT if expr.is_Float else EXACT, 1, value


def to_expr(tape: Tape, symbols: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Convert `tape` to an unevaluated SymPy tree, in which variable i is `symbols[i]`."""
    stack: list[sympy.Expr] = []
    stack_sizes: list[int] = []  # len(stack) before each node was read
    for opcode, span, value in tape.tolist():
        stack_sizes.append(len(stack))
        if opcode == VARIABLE:
            stack.append(symbols[int(value)])
        elif opcode == CONSTANT:
            stack.append(make_float(value))
        elif opcode == EXACT:
            stack.append(make_exact_number(value))
        elif opcode == PI:
            stack.append(sympy.pi)
        else:
            first_operand = stack_sizes[-span]
            stack[first_operand:] = [build_operation(opcode, value, stack[first_operand:])]
    return stack[0]
