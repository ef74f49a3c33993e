"""The operator table: each operator's name, arity, opcode and SymPy class.

The numeric rules of each opcode are in `symnagp.tape.rules`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import sympy

from symnagp.expression.functions import Abs, Max, Min, cbrt, exp, has_large_offset, protected_div
from symnagp.expression.nodes import build_node, make_exact_number
from symnagp.tape import opcodes as op


@dataclass(frozen=True)
class Operator:
    name: str
    arity: int
    opcode: int
    head: type  # the SymPy class of the root node
    exponent: float = 0.0  # used only by the POWER opcode

    def build_expr(self, *operands: sympy.Expr) -> sympy.Expr:
        """Apply the operator to `operands` as an unevaluated SymPy tree."""
        if self.name == "/":
            return build_node(sympy.Mul, operands[0], build_node(sympy.Pow, operands[1], sympy.S.NegativeOne))
        return build_operation(self.opcode, self.exponent, operands)


OPERATORS = {
    operator.name: operator
    for operator in [
        Operator("+", 2, op.ADD, sympy.Add),
        Operator("-", 2, op.SUB, sympy.Add),
        Operator("*", 2, op.MUL, sympy.Mul),
        Operator("/", 2, op.MUL, sympy.Mul),  # a product with a reciprocal, as in SymPy
        Operator("square", 1, op.POWER, sympy.Pow, 2.0),
        Operator("cube", 1, op.POWER, sympy.Pow, 3.0),
        Operator("sqrt", 1, op.POWER, sympy.Pow, 0.5),
        Operator("cbrt", 1, op.CBRT, cbrt),
        Operator("pow", 2, op.POW, sympy.Pow),
        Operator("exp", 1, op.EXP, sympy.exp),
        Operator("log", 1, op.LOG, sympy.log),
        Operator("sin", 1, op.SIN, sympy.sin),
        Operator("cos", 1, op.COS, sympy.cos),
        Operator("tan", 1, op.TAN, sympy.tan),
        Operator("tanh", 1, op.TANH, sympy.tanh),
        Operator("asin", 1, op.ASIN, sympy.asin),
        Operator("acos", 1, op.ACOS, sympy.acos),
        Operator("atan", 1, op.ATAN, sympy.atan),
        Operator("abs", 1, op.ABS, Abs),
        Operator("min", 2, op.MIN, Min),
        Operator("max", 2, op.MAX, Max),
    ]
}
# The paper's methods use this for "/". The default search never uses it.
PROTECTED_DIVISION = Operator("protected_div", 2, op.PROTECTED_DIV, protected_div)
ALL_OPERATORS = (*OPERATORS.values(), PROTECTED_DIVISION)

DEFAULT_OPERATORS = ("+", "-", "*", "/", "square", "sqrt", "log", "exp")

HEADS = {operator.opcode: operator.head for operator in ALL_OPERATORS}
# SUB and POWER share their SymPy classes with ADD and POW, so a class alone never selects them.
OPCODES = {head: opcode for opcode, head in HEADS.items() if opcode not in (op.SUB, op.POWER)}
# These operators have two classes: SymPy's own, which a user's expression has, and the one in `functions`.
OPCODES |= {sympy.Abs: op.ABS, sympy.Min: op.MIN, sympy.Max: op.MAX, exp: op.EXP}


def build_operation(opcode: int, value: float, operands: Sequence[sympy.Expr]) -> sympy.Expr:
    """Build the unevaluated SymPy node for a tape node with this `opcode` and `value` (the exponent of a POWER)."""
    if opcode == op.POWER:
        return build_node(sympy.Pow, *operands, make_exact_number(value))
    if opcode == op.SUB:
        left, right = operands
        return build_node(sympy.Add, left, build_node(sympy.Mul, sympy.S.NegativeOne, right))
    if opcode == op.EXP and has_large_offset(*operands):
        return build_node(exp, *operands)
    try:
        head = HEADS[opcode]
    except KeyError:
        raise ValueError(f"Unknown opcode {opcode}: it has no entry in the operator table.") from None
    return build_node(head, *operands)


def get_operands(opcode: int, expr: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """Return the operands from which `build_operation` built `expr` with this `opcode`."""
    if opcode == op.POWER:
        return expr.args[:1]
    if opcode == op.SUB:
        return expr.args[0], expr.args[1].args[1]
    return expr.args


def find_operator(name: str) -> Operator:
    """Return the built-in operator called `name`, or raise a ValueError that suggests the closest name."""
    if name not in OPERATORS:
        matches = get_close_matches(str(name), OPERATORS, n=1)
        hint = f" Did you mean {matches[0]!r}?" if matches else ""
        raise ValueError(f"Unknown operator {name!r}.{hint} The operators are: {' '.join(OPERATORS)}")
    return OPERATORS[name]
