"""The base printer for programming languages, which splits a formula into assignment statements."""

import math
import re
from collections import Counter
from typing import NamedTuple, override

from symnagp.export.print_tree import PrintNode, iter_postorder
from symnagp.export.printer import Fragment, Precedence, Printer

# In characters. A longer subexpression is assigned to a temporary, which also bounds the nesting of parentheses.
MAX_EXPRESSION_LENGTH = 88

_TEMPORARY_PREFIX = "part"
TEMPORARY_PATTERN = re.compile(rf"\b{_TEMPORARY_PREFIX}\d+\b")


class Assignment(NamedTuple):
    name: str
    expression: str


class StatementPrinter(Printer):
    """Assigns shared and long subexpressions to temporaries. A sum too long for one line has one term per line."""

    def print_statements(self, root: PrintNode) -> tuple[list[Assignment], str]:
        """Return the assignments to temporaries, in order, and the expression for `root` in terms of them."""
        self.root = root
        self.assignments: list[Assignment] = []
        self.reference_counts = Counter(child for node in iter_postorder(root) for child in node.args)
        result_expression = self.print_tree(root)
        return self.assignments, result_expression

    @override
    def visit_node(self, node: PrintNode, operands: list[Fragment]) -> Fragment:
        fragment = super().visit_node(node, operands)
        if not self.should_assign_temporary(node, fragment):
            return fragment
        name = f"{_TEMPORARY_PREFIX}{len(self.assignments) + 1}"
        self.assignments.append(Assignment(name, fragment.text))
        return Fragment(name)

    def should_assign_temporary(self, node: PrintNode, fragment: Fragment) -> bool:
        if not node.args or node.kind == "negation" or node is self.root:
            return False
        return self.reference_counts[node] > 1 or len(fragment.text) > MAX_EXPRESSION_LENGTH

    @override
    def visit_number(self, node: PrintNode) -> Fragment:
        return Fragment(self.format_literal(node.value))

    @override
    def visit_pi(self, node: PrintNode) -> Fragment:
        return Fragment(self.format_literal(math.pi))

    @override
    def visit_sum(self, node: PrintNode, *terms: Fragment) -> Fragment:
        term_texts = self.format_terms(*terms)
        text = "".join(term_texts)
        if len(text) > MAX_EXPRESSION_LENGTH:
            text = "\n".join(term.lstrip() for term in term_texts)
        return Fragment(text, Precedence.SUM)

    def format_literal(self, value: float) -> str:
        """Return `value` as a floating-point literal. An integer literal would divide and overflow differently."""
        return repr(value)
