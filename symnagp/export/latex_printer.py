"""The LaTeX printer, which breaks long formulas into lines. Widths are estimates, in typeset characters."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import override

from symnagp.export.print_tree import PrintNode, iter_postorder
from symnagp.export.printer import Fragment, Precedence, Printer, format_number

_LINE_BREAK = "\0"
# Matches a name that has a space or a superscript. A prime is a superscript, and TeX rejects a second one.
_COMPOUND_NAME_PATTERN = re.compile(r"\\ |['^]")

# The width that a node adds to its operands, for parentheses, signs or a function name.
_PADDING_BY_KIND = {"sum": 3, "product": 2, "call": 5, "quotient": 1}
# The width between two consecutive operands.
_SEPARATOR_WIDTH_BY_KIND = {"sum": 2, "product": 0.5, "call": 1}
_MAX_UNBROKEN_WIDTH = 3  # a line this short is continued even if the next operand overflows it
_MAX_SUPERSCRIPT_WIDTH = 12  # a wider argument is printed as exp(...) instead of as a power of e

# Operators that enclose their argument instead of preceding it.
_ENCLOSING_TEMPLATES = {"sqrt": r"\sqrt{{{}}}", "cbrt": r"\sqrt[3]{{{}}}", "abs": r"\left|{}\right|"}
# Operators whose integer power is written on the function name, as in sin^2(x).
_TRIGONOMETRIC_OPERATORS = ("sin", "cos", "tan", "tanh")


def format_latex_number(value: float) -> str:
    mantissa, _, exponent = format_number(value).partition("e")
    if not exponent:
        return mantissa
    power_of_ten = f"10^{{{exponent}}}"
    return power_of_ten if mantissa == "1" else rf"{mantissa} \times {power_of_ten}"


def estimate_width(latex: str) -> int:
    """Return the number of visible characters in `latex`. A command such as \\alpha counts as one."""
    without_markup = re.sub(r"\\math[a-z]+|\\text|[{}^_\\] ?(?![A-Za-z])|[{}^_]", "", latex)
    return len(re.sub(r"\\[A-Za-z]+", "w", without_markup))


def join_lines(lines: list[str], opening: str = "\n") -> str:
    """Return `lines`, left-aligned in an `aligned` environment. `opening` goes before the first line."""
    return rf"\begin{{aligned}}{opening}&" + " \\\\\n&".join(lines) + "\n\\end{aligned}"


class LatexPrinter(Printer):
    """A fragment may contain line breaks. An enclosing construct, such as a fraction, stacks those lines inside it."""

    format_name = "LaTeX"
    function_names = {
        **{name: rf"\{name}" for name in ("exp", "sin", "cos", "tan", "tanh", "min", "max")},
        "log": r"\ln",
        "asin": r"\arcsin",
        "acos": r"\arccos",
        "atan": r"\arctan",
        "protected_div": r"\operatorname{pdiv}",
    }

    def print_lines(self, root: PrintNode, max_width: float) -> list[str]:
        self.widths: dict[PrintNode, float] = {}
        self.width_limits = _compute_width_limits(root, max_width)
        return self.print_tree(root).split(_LINE_BREAK)

    @override
    def visit_node(self, node: PrintNode, operands: list[Fragment]) -> Fragment:
        fragment = super().visit_node(node, operands)
        if node not in self.widths:  # `wrap_operands` has already recorded the width of a sum, product or call
            self.widths[node] = self.compute_content_width(node, fragment) + _PADDING_BY_KIND.get(node.kind, 0)
        return fragment

    @override
    def visit_number(self, node: PrintNode) -> Fragment:
        text = format_latex_number(node.value)
        return Fragment(text, Precedence.POWER if "^" in text else Precedence.ATOM)

    @override
    def visit_pi(self, node: PrintNode) -> Fragment:
        return Fragment(r"\pi")

    @override
    def visit_variable(self, node: PrintNode) -> Fragment:
        name = self.variable_names[node.value]
        needs_parentheses_as_base = _COMPOUND_NAME_PATTERN.search(name) and not name.startswith("[")
        return Fragment(name, Precedence.POWER if needs_parentheses_as_base else Precedence.ATOM)

    @override
    def visit_sum(self, node: PrintNode, *terms: Fragment) -> Fragment:
        # The empty group keeps the spacing of a binary sign at the start of a line.
        text = self.wrap_operands(node, self.format_terms(*terms), start_line=lambda term: "{}" + term)
        return Fragment(text, Precedence.SUM)

    @override
    def visit_product(self, node: PrintNode, *factors: Fragment) -> Fragment:
        texts = [self.format_operand(factor, Precedence.PRODUCT) for factor in factors]
        separated_texts = [texts[0], *(_choose_product_sign(left, right) + right for left, right in pairwise(texts))]
        return Fragment(self.wrap_operands(node, separated_texts, start_line=_start_product_line), Precedence.PRODUCT)

    @override
    def visit_quotient(self, node: PrintNode, numerator: Fragment, denominator: Fragment) -> Fragment:
        text = rf"\frac{{{_resolve_line_breaks(numerator.text)}}}{{{_resolve_line_breaks(denominator.text)}}}"
        return Fragment(text, Precedence.PRODUCT)

    @override
    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        base_node, exponent_node = node.args
        if base_node.kind == "call" and base_node.value in _TRIGONOMETRIC_OPERATORS and exponent.text.isdigit():
            return Fragment(base.text.replace(r"\left", rf"^{{{exponent.text}}}\left", 1), Precedence.POWER)
        if exponent_node.kind == "quotient" and all(operand.kind == "number" for operand in exponent_node.args):
            superscript = "/".join(format_latex_number(operand.value) for operand in exponent_node.args)
        else:
            superscript = _resolve_line_breaks(exponent.text)
        return Fragment(f"{self.format_operand(base)}^{{{superscript}}}", Precedence.POWER)

    @override
    def visit_call(self, node: PrintNode, *operands: Fragment) -> Fragment:
        arguments = self.format_arguments(node, *operands)
        if node.value in _ENCLOSING_TEMPLATES:
            text = _ENCLOSING_TEMPLATES[node.value].format(_resolve_line_breaks(arguments))
            return Fragment(text, Precedence.ATOM if node.value == "abs" else Precedence.POWER)
        if node.value == "exp" and self.can_use_power_of_e(node.args[0], arguments):
            return Fragment(f"e^{{{_resolve_line_breaks(arguments)}}}", Precedence.POWER)
        return Fragment(self.get_function_name(node.value) + self.add_parentheses(arguments), Precedence.POWER)

    @override
    def add_parentheses(self, text: str) -> str:
        return rf"\left({_resolve_line_breaks(text)}\right)"

    def can_use_power_of_e(self, argument: PrintNode, argument_text: str) -> bool:
        is_compact = self.widths[argument] <= _MAX_SUPERSCRIPT_WIDTH and r"\frac" not in argument_text
        return is_compact and "e" not in self.variable_names.values()

    def format_arguments(self, node: PrintNode, first: Fragment, *others: Fragment) -> str:
        texts = [first.text, *(", " + argument.text for argument in others)]
        wrapped = self.wrap_operands(node, texts, start_line=lambda argument: argument)
        self.widths[node] += _PADDING_BY_KIND["call"] / 2  # the half that `wrap_operands` leaves out
        return wrapped.replace(_LINE_BREAK + ", ", "," + _LINE_BREAK)

    def wrap_operands(self, node: PrintNode, texts: list[str], start_line: Callable[[str], str]) -> str:
        """Join `texts`, one for each operand of `node`, into lines within its width limit, and record its width.

        `start_line` rewrites a text that starts a continuation line. A multi-line text shares no line with another.
        """
        lines = [texts[0]]
        line_widths = [self.widths[node.args[0]]]
        for text, operand in zip(texts[1:], node.args[1:], strict=True):
            width = self.widths[operand] + _SEPARATOR_WIDTH_BY_KIND[node.kind]
            overflows = line_widths[-1] + width > self.width_limits[node] and line_widths[-1] > _MAX_UNBROKEN_WIDTH
            if overflows or _LINE_BREAK in text or _LINE_BREAK in lines[-1]:
                lines.append(start_line(text))
                line_widths.append(width)
            else:
                lines[-1] += text
                line_widths[-1] += width
        self.widths[node] = max(line_widths) + _PADDING_BY_KIND[node.kind] / 2
        return _LINE_BREAK.join(lines)

    def compute_content_width(self, node: PrintNode, fragment: Fragment) -> float:
        operand_widths = [self.widths[operand] for operand in node.args]
        if node.kind == "quotient":
            return max(operand_widths)
        return sum(operand_widths) or estimate_width(fragment.text)


def _compute_width_limits(root: PrintNode, max_width: float) -> dict[PrintNode, float]:
    """Return the width available to each node: `max_width` less its ancestors' padding, and at least half of it."""
    limits = {root: max_width}
    for node in reversed(list(iter_postorder(root))):
        operand_limit = max(limits[node] - _PADDING_BY_KIND.get(node.kind, 1), max_width / 2)
        for operand in node.args:
            limits[operand] = min(operand_limit, limits.get(operand, max_width))
    return limits


def _resolve_line_breaks(text: str) -> str:
    return join_lines(text.split(_LINE_BREAK)) if _LINE_BREAK in text else text


def _choose_product_sign(left: str, right: str) -> str:
    """Return a dot where a thin space would join two words or two numbers, and a thin space otherwise."""
    if right[0].isdigit() or right.startswith(r"\frac"):
        return r" \cdot "
    if right.startswith(r"\mathrm"):
        left_is_number = re.fullmatch(r"[\d.]+( \\times 10\^\S+)?|10\^\S+", left)
        return r"\, " if left_is_number else r" \cdot "
    return r" \cdot " if left.startswith(r"\mathrm") else r"\, "


def _start_product_line(separated_factor: str) -> str:
    """Replace the product sign at the start of `separated_factor` with an indented multiplication cross."""
    _, factor = separated_factor.split(maxsplit=1)
    return rf"\quad \times {factor}"
