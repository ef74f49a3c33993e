"""The base printer, which handles signs and parentheses. Each format subclasses it and overrides what differs."""

import math
from collections.abc import Mapping
from enum import IntEnum, auto
from typing import ClassVar, NamedTuple

import sympy

from symnagp.export.print_tree import PrintNode, fold_tree

# A number this large with this many trailing zeros is printed in scientific notation.
_MIN_SCIENTIFIC_VALUE = 1e6
_MIN_TRAILING_ZEROS = 3


class Precedence(IntEnum):
    SUM = auto()
    NEGATION = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


class Fragment(NamedTuple):
    """The printed text of a subexpression, and the precedence of its outermost operation."""

    text: str
    precedence: Precedence = Precedence.ATOM
    negated: Fragment | None = None  # the operand of a negation, which an enclosing sum subtracts


class Printer:
    """Prints a tree in Python's syntax.

    There is one `visit_<kind>` method for each kind of PrintNode. It receives the node and its printed operands.
    """

    format_name: ClassVar[str]  # for error messages
    function_names: ClassVar[Mapping[str, str]]  # by operator name; calling any other operator is an error
    plus_sign = " + "
    minus_sign = " - "
    argument_separator = ", "

    def __init__(self, variable_names: Mapping[sympy.Symbol, str]) -> None:
        self.variable_names = variable_names

    def print_tree(self, root: PrintNode) -> str:
        return fold_tree(root, self.visit_node).text

    def visit_node(self, node: PrintNode, operands: list[Fragment]) -> Fragment:
        return getattr(self, f"visit_{node.kind}")(node, *operands)

    def visit_number(self, node: PrintNode) -> Fragment:
        return Fragment(format_number(node.value))

    def visit_pi(self, node: PrintNode) -> Fragment:
        return Fragment("pi")

    def visit_variable(self, node: PrintNode) -> Fragment:
        return Fragment(self.variable_names[node.value])

    def visit_negation(self, node: PrintNode, operand: Fragment) -> Fragment:
        return Fragment("-" + self.format_operand(operand, Precedence.PRODUCT), Precedence.NEGATION, operand)

    def visit_sum(self, node: PrintNode, *terms: Fragment) -> Fragment:
        return Fragment("".join(self.format_terms(*terms)), Precedence.SUM)

    def visit_product(self, node: PrintNode, first: Fragment, *others: Fragment) -> Fragment:
        factors = [self.format_operand(first, Precedence.PRODUCT)]
        factors += [self.format_operand(factor, Precedence.POWER) for factor in others]
        return Fragment("*".join(factors), Precedence.PRODUCT)

    def visit_quotient(self, node: PrintNode, numerator: Fragment, denominator: Fragment) -> Fragment:
        numerator_text = self.format_operand(numerator, Precedence.PRODUCT)
        denominator_text = self.format_operand(denominator, Precedence.POWER)
        return Fragment(f"{numerator_text}/{denominator_text}", Precedence.PRODUCT)

    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        return Fragment(f"{self.format_operand(base)}**{self.format_operand(exponent)}", Precedence.POWER)

    def visit_call(self, node: PrintNode, *operands: Fragment) -> Fragment:
        return self.format_call(self.get_function_name(node.value), *operands)

    @classmethod
    def get_function_name(cls, operator_name: str) -> str:
        if operator_name not in cls.function_names:
            raise ValueError(f"The {cls.format_name} export does not support the operator {operator_name!r}.")
        return cls.function_names[operator_name]

    def format_call(self, function_name: str, *arguments: Fragment) -> Fragment:
        argument_list = self.argument_separator.join(argument.text for argument in arguments)
        return Fragment(f"{function_name}({argument_list})")

    def format_terms(self, first: Fragment, *others: Fragment) -> list[str]:
        """Return the text of each term of a sum. Every term but the first starts with its sign."""
        texts = [first.text]
        for term in others:
            if term.negated is None:
                texts.append(self.plus_sign + self.format_operand(term, Precedence.PRODUCT))
            else:
                texts.append(self.minus_sign + self.format_operand(term.negated, Precedence.PRODUCT))
        return texts

    def format_operand(self, operand: Fragment, min_precedence: Precedence = Precedence.ATOM) -> str:
        """Return the text of `operand`, in parentheses if its precedence is below `min_precedence`."""
        return operand.text if operand.precedence >= min_precedence else self.add_parentheses(operand.text)

    def add_parentheses(self, text: str) -> str:
        return f"({text})"


def format_number(value: float) -> str:
    """Return `value` with the fewest digits that round-trip: 3, 0.25, 130000, 1.7e9, 6.674e-11."""
    text = repr(float(value)).removesuffix(".0")
    if "e" in text:
        mantissa, exponent = text.split("e")
        return f"{mantissa}e{int(exponent)}"
    digits = text.rstrip("0")
    trailing_zero_count = len(text) - len(digits)
    if _MIN_SCIENTIFIC_VALUE <= value < math.inf and trailing_zero_count >= _MIN_TRAILING_ZEROS:
        mantissa = f"{digits[0]}.{digits[1:]}".rstrip(".")
        return f"{mantissa}e{len(text) - 1}"
    return text
