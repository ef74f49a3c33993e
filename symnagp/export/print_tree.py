"""The tree that printers walk: a SymPy expression with explicit negation, division and square roots.

Equal subexpressions share one node. No function here recurses over a tree, so its depth is unlimited.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any, Literal, override

import sympy

from symnagp.expression.operators import ALL_OPERATORS, OPCODES

MAX_CHAIN_LENGTH = 64  # operands appended to one sum or product; compilers recurse over such a chain
_MAX_EXACT_INTEGER = 2**53  # in a float64
_OPERATOR_NAMES = {operator.opcode: operator.name for operator in ALL_OPERATORS}
_VARIADIC_OPERATORS = ("min", "max")

# The order of the factors in a product. A power of a non-constant factor takes the rank of its base.
_NUMBER_RANK, _PI_RANK, _CONSTANT_RANK, _VARIABLE_RANK, _PARENTHESIZED_RANK, _CALL_RANK = range(6)

type NodeKind = Literal["number", "pi", "variable", "negation", "sum", "product", "quotient", "power", "call"]


@dataclass(eq=False, slots=True)
class PrintNode:
    """A node of a print tree. The meaning of `args` and `value` depends on `kind`:

    number    `value` is a non-negative float
    pi
    variable  `value` is its Symbol
    negation  of args[0]
    sum       of `args`; a term that is a negation is subtracted
    product   of `args`
    quotient  args[0] divided by args[1]
    power     args[0] raised to args[1]; `value` is the exponent if that is a number or a ratio of two, else None
    call      of the operator named `value`, on `args`
    """

    kind: NodeKind
    args: tuple[PrintNode, ...]
    value: Any
    min_column: float  # the lowest column index that the subtree reads; infinity if it has no variable

    @property
    def is_constant(self) -> bool:
        return self.min_column == math.inf


def iter_postorder[Node: PrintNode | sympy.Expr](root: Node) -> Iterator[Node]:
    """Yield each distinct object in the tree `root` once, after its `args`, from left to right."""
    visited_ids = {id(root)}
    stack = [(root, iter(root.args))]
    while stack:
        node, remaining_args = stack[-1]
        for child in remaining_args:
            if id(child) not in visited_ids:
                visited_ids.add(id(child))
                stack.append((child, iter(child.args)))  # type: ignore[arg-type]
                break
        else:
            stack.pop()
            yield node


def fold_tree[Node: PrintNode | sympy.Expr](root: Node, visit: Callable[[Node, list], Any]) -> Any:
    """Call `visit(node, results of node.args)` once for each distinct node, and return the result for `root`."""
    results: dict[int, Any] = {}
    for node in iter_postorder(root):
        results[id(node)] = visit(node, [results[id(child)] for child in node.args])
    return results[id(root)]


def build_display_tree(expr: sympy.Expr, symbols: Sequence[sympy.Symbol] = (), digits: int | None = None) -> PrintNode:
    """Return `expr` in conventional notation, with its terms and factors in the order of `symbols`.

    Fitted constants are rounded to `digits` significant digits.
    """
    return fold_tree(expr, _DisplayTreeBuilder(symbols, digits).convert_node)


def build_evaluation_tree(expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> PrintNode:
    """Return `expr` with its own grouping and the tape kernel's summation order, so terms cancel as in `predict`."""
    builder = _EvaluationTreeBuilder(symbols, digits=None)
    root = fold_tree(expr, builder.convert_node)
    unknown_symbols = list(builder.column_indices)[len(symbols) :]
    if unknown_symbols:
        name = unknown_symbols[0].name
        raise ValueError(f"The symbol {name!r} is not a column. If it is a constant, call refit to fit it first.")
    return root


def round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


class _TreeBuilder(ABC):
    """Converts SymPy nodes to interned PrintNodes. Subclasses decide how much regrouping is allowed."""

    def __init__(self, symbols: Sequence[sympy.Symbol], digits: int | None) -> None:
        # A symbol that is not in `symbols` is appended when it is first converted.
        self.column_indices = {symbol: index for index, symbol in enumerate(symbols)}
        self.digits = digits
        self.interned_nodes: dict[tuple, PrintNode] = {}
        self.one = self.make_number(1.0)

    @abstractmethod
    def make_sum(self, terms: list[PrintNode]) -> PrintNode: ...

    @abstractmethod
    def make_chain(self, kind: NodeKind, operands: list[PrintNode], value: Any = None) -> PrintNode:
        """Apply an associative operation to one or more `operands`, keeping their order."""

    @abstractmethod
    def can_flatten(self, factor: PrintNode) -> bool:
        """Whether the numerator and denominator of `factor` may be merged into those of the enclosing product."""

    def convert_node(self, expr: sympy.Expr, operands: list[PrintNode]) -> PrintNode:
        """Convert the root of `expr`, given its converted `operands`."""
        if not operands:
            return self.convert_leaf(expr)
        if expr.is_Add:
            return self.make_sum(operands)
        if expr.is_Mul:
            return self.make_product(operands)
        if expr.is_Pow:
            return self.make_power(*operands)
        if type(expr) not in OPCODES:
            raise ValueError(f"A formula cannot use {type(expr).__name__}: it is not one of symnagp's operators.")
        operator_name = _OPERATOR_NAMES[OPCODES[type(expr)]]
        if operator_name in _VARIADIC_OPERATORS:
            return self.make_chain("call", operands, operator_name)
        return self.make_node("call", operands, operator_name)

    def convert_leaf(self, expr: sympy.Expr) -> PrintNode:
        if expr.is_Symbol:
            return self.make_node("variable", value=expr)
        if expr is sympy.pi:
            return self.make_node("pi")
        if expr is sympy.E:
            return self.make_node("call", [self.one], "exp")
        if expr.is_Rational and max(abs(expr.p), expr.q) < _MAX_EXACT_INTEGER:
            magnitude = self.make_fraction([self.make_number(abs(expr.p))], [self.make_number(expr.q)])
            return self.make_negation(magnitude) if expr.p < 0 else magnitude
        value = float(expr)
        magnitude = self.make_number(abs(self.round_constant(value)))
        return self.make_negation(magnitude) if value < 0 else magnitude

    def round_constant(self, value: float) -> float:
        """Round `value` to `self.digits` significant digits, unless that overflows."""
        if self.digits is None:
            return value
        rounded = round_significant(value, self.digits)
        return rounded if math.isfinite(rounded) else value

    def make_node(self, kind: NodeKind, operands: Sequence[PrintNode] = (), value: Any = None) -> PrintNode:
        """Return the interned node with these fields, creating it on first use."""
        key = kind, tuple(operands), value
        if key not in self.interned_nodes:
            if kind == "variable":
                min_column: float = self.column_indices.setdefault(value, len(self.column_indices))
            else:
                min_column = min((operand.min_column for operand in operands), default=math.inf)
            self.interned_nodes[key] = PrintNode(*key, min_column)
        return self.interned_nodes[key]

    def make_number(self, value: float) -> PrintNode:
        return self.make_node("number", value=float(value))

    def make_negation(self, node: PrintNode) -> PrintNode:
        return node.args[0] if node.kind == "negation" else self.make_node("negation", [node])

    def make_product(self, factors: list[PrintNode]) -> PrintNode:
        """Multiply `factors` into one fraction, with the sign outside it."""
        is_negative = False
        numerator_factors: list[PrintNode] = []
        denominator_factors: list[PrintNode] = []
        for factor in factors:
            if factor.kind == "negation":
                is_negative = not is_negative
                factor = factor.args[0]
            numerator, denominator = self.split_fraction(factor)
            numerator_factors += numerator
            denominator_factors += denominator
        fraction = self.make_fraction(numerator_factors, denominator_factors)
        return self.make_negation(fraction) if is_negative else fraction

    def split_fraction(self, node: PrintNode) -> tuple[Sequence[PrintNode], Sequence[PrintNode]]:
        """Return the factors of the numerator of `node` and those of its denominator."""
        if not self.can_flatten(node):
            return [node], []
        numerator, denominator = node.args if node.kind == "quotient" else (node, self.one)
        return _get_factors(numerator), _get_factors(denominator)

    def make_fraction(
        self, numerator_factors: Sequence[PrintNode], denominator_factors: Sequence[PrintNode]
    ) -> PrintNode:
        numerator = self.multiply_factors(numerator_factors)
        denominator = self.multiply_factors(denominator_factors)
        return numerator if denominator is self.one else self.make_node("quotient", [numerator, denominator])

    def multiply_factors(self, factors: Sequence[PrintNode]) -> PrintNode:
        """Return the product of `factors` in conventional order, without factors of 1."""
        sorted_factors = sorted((factor for factor in factors if factor is not self.one), key=_rank_factor)
        return self.make_chain("product", sorted_factors or [self.one])

    def make_power(self, base: PrintNode, exponent: PrintNode) -> PrintNode:
        """Return base**exponent. A negative exponent gives a fraction, and an exponent of 1/2 a square root."""
        exponent_value = _get_numeric_value(exponent)
        if exponent_value is None:
            return self.make_node("power", [base, exponent])
        if exponent_value == -1 and base.kind == "negation":
            return self.make_negation(self.make_power(base.args[0], exponent))
        if exponent_value < 0:
            positive_exponent = exponent.args[0]
            numerator, denominator = self.split_fraction(base)
            if exponent_value == -1 or all(factor is self.one for factor in numerator):
                return self.make_power(self.make_fraction(denominator, numerator), positive_exponent)
            return self.make_fraction([], [self.make_power(base, positive_exponent)])
        if exponent_value == 0.5:
            return self.make_node("call", [base], "sqrt")
        return base if exponent_value == 1 else self.make_node("power", [base, exponent], exponent_value)


class _DisplayTreeBuilder(_TreeBuilder):
    """Flattens and reorders sums and products for readability."""

    @override
    def make_sum(self, terms: list[PrintNode]) -> PrintNode:
        flat_terms: list[PrintNode] = []
        for term in terms:
            flat_terms += term.args if term.kind == "sum" else [term]
        flat_terms.sort(key=lambda term: -1 if term is self.one else term.min_column)  # 1 + x, but x + 3.2
        first_positive_index = next((index for index, term in enumerate(flat_terms) if term.kind != "negation"), 0)
        leading_term = flat_terms.pop(first_positive_index)
        return self.make_chain("sum", [leading_term, *flat_terms])

    @override
    def make_chain(self, kind: NodeKind, operands: list[PrintNode], value: Any = None) -> PrintNode:
        return operands[0] if len(operands) == 1 else self.make_node(kind, operands, value)

    @override
    def can_flatten(self, factor: PrintNode) -> bool:
        return True


class _EvaluationTreeBuilder(_TreeBuilder):
    """Keeps the grouping of the expression, so that exported code rounds like the tape kernel."""

    @override
    def make_sum(self, terms: list[PrintNode]) -> PrintNode:
        # The kernel adds the last two terms, then the others from right to left. Only the first addition commutes.
        *other_terms, first, second = terms
        if first.kind != "sum" and _rank_term(second) < _rank_term(first):
            first, second = second, first
        return self.make_chain("sum", [first, second, *reversed(other_terms)])

    @override
    def make_chain(self, kind: NodeKind, operands: list[PrintNode], value: Any = None) -> PrintNode:
        batch_size = 1 if kind == "call" else MAX_CHAIN_LENGTH  # min and max are binary in the target languages
        chain = operands[0]
        for batch in batched(operands[1:], batch_size, strict=False):
            chain = self.make_node(kind, [chain, *batch], value)
        return chain

    @override
    def can_flatten(self, factor: PrintNode) -> bool:
        """Only a reciprocal or a ratio of two numbers."""
        if factor.kind != "quotient":
            return False
        numerator, denominator = factor.args
        return numerator is self.one or numerator.kind == denominator.kind == "number"


def _get_factors(node: PrintNode) -> Sequence[PrintNode]:
    return node.args if node.kind == "product" else [node]


def _get_numeric_value(node: PrintNode) -> float | None:
    """Return the value of a number or a ratio of two nonzero numbers, possibly negated; None for any other node."""
    sign = 1
    if node.kind == "negation":
        sign = -1
        node = node.args[0]
    if node.kind == "quotient" and all(operand.kind == "number" and operand.value for operand in node.args):
        return sign * node.args[0].value / node.args[1].value
    return sign * node.value if node.kind == "number" else None


def _rank_factor(factor: PrintNode) -> tuple[int, float]:
    """Return the sort key of `factor` in a product. Factors of equal rank are in column order."""
    if factor.is_constant:
        return {"number": _NUMBER_RANK, "pi": _PI_RANK}.get(factor.kind, _CONSTANT_RANK), 0
    base = factor.args[0] if factor.kind == "power" else factor
    if not base.args:
        return _VARIABLE_RANK, factor.min_column
    return (_CALL_RANK if base.kind == "call" else _PARENTHESIZED_RANK), factor.min_column


def _rank_term(term: PrintNode) -> tuple[bool, bool, bool]:
    """Return the sort key of `term` in a binary sum: sums first, then positive terms, then non-constant ones."""
    return term.kind != "sum", term.kind == "negation", term.is_constant
