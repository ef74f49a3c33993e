"""Export to plain text, in the syntax that symnagp's formula parser reads."""

from collections.abc import Sequence

import sympy

from symnagp.export.escaping import escape_control_characters
from symnagp.export.print_tree import build_display_tree, iter_postorder
from symnagp.export.printer import Printer
from symnagp.expression.nodes import build_node
from symnagp.expression.operators import OPERATORS, PROTECTED_DIVISION

_TRUNCATED_NODE_COUNT = 60
_TRUNCATED_DIGITS = 4
_ELLIPSIS_SYMBOL = sympy.Symbol("___ellipsis___")


def to_text(expr: sympy.Expr, digits: int | None = None, symbols: Sequence[sympy.Symbol] = ()) -> str:
    """Return `expr` on one line, with `digits` significant digits and its terms and factors in the order of `symbols`.

    A name that is not an identifier is quoted with backticks.
    """
    root = build_display_tree(expr, symbols, digits)
    leaves = [node for node in iter_postorder(root) if not node.args]
    reserved_names = {"pi"} if any(leaf.kind == "pi" for leaf in leaves) else set()
    variables = [leaf.value for leaf in leaves if leaf.kind == "variable"]
    return _TextPrinter({symbol: _quote_name(symbol.name, reserved_names) for symbol in variables}).print_tree(root)


def to_truncated_text(expr: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> str:
    """Return the text of the first nodes of `expr` in preorder, with "..." in place of the remaining subtrees."""
    visited_count = 0

    def truncate_tree(node: sympy.Expr) -> sympy.Expr:
        nonlocal visited_count
        operands = []
        for child in node.args:
            visited_count += 1
            if visited_count <= _TRUNCATED_NODE_COUNT or not child.args:
                operands.append(truncate_tree(child))
                continue
            operands.append(_ELLIPSIS_SYMBOL)
            if node.is_Add or node.is_Mul:  # one ellipsis replaces all remaining terms or factors
                break
        return build_node(type(node), *operands) if operands else node

    text = to_text(truncate_tree(expr), _TRUNCATED_DIGITS, (*symbols, _ELLIPSIS_SYMBOL))
    return text.replace(_ELLIPSIS_SYMBOL.name, "...")


def _quote_name(name: str, reserved_names: set[str]) -> str:
    if name.isidentifier() and name.isprintable() and name not in reserved_names:
        return name
    return "`" + escape_control_characters(name).replace("`", "``") + "`"


class _TextPrinter(Printer):
    format_name = "text"
    function_names = {name: name for name in [*OPERATORS, PROTECTED_DIVISION.name]}
