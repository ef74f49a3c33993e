"""Export to text that `sympy.sympify` parses."""

import builtins
import keyword
import re
from collections.abc import Callable
from typing import override

import sympy

from symnagp.export.print_tree import PrintNode, build_display_tree
from symnagp.export.printer import Fragment, Precedence, Printer, format_number
from symnagp.export.spec import ExportSpec
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

_DEFINITION_PATTERN = re.compile(r"\b(Piecewise|sign)\(")  # matches the text of a protected division or a cube root
_LAMBDA_PARAMETERS = ("a", "b")


def to_sympy(spec: ExportSpec) -> str:
    """Return the formula at full precision, as text that `sympy.sympify` parses whatever the column names are."""
    variable_names = {symbol: _format_symbol(symbol.name) for symbol in spec.add_unfitted_constants().symbols}
    return _SympyPrinter(variable_names).print_tree(build_display_tree(spec.expr, spec.symbols))


def _format_symbol(name: str) -> str:
    is_reserved = keyword.iskeyword(name) or name in sympy.__all__ or hasattr(builtins, name)
    if name.isascii() and name.isidentifier() and not is_reserved:
        return name
    return f"Symbol({name!r})"


class _SympyPrinter(Printer):
    format_name = "SymPy"
    function_names = {
        **{name: name for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos", "atan")},
        "abs": "Abs",
        "min": "Min",
        "max": "Max",
    }

    @override
    def visit_call(self, node: PrintNode, *operands: Fragment) -> Fragment:
        if node.value == "cbrt":
            return self.expand_definition(self.format_cube_root, node, *operands)
        if node.value == "protected_div":
            return self.expand_definition(self.format_protected_division, node, *operands)
        return super().visit_call(node, *operands)

    def expand_definition(self, format_body: Callable[..., Fragment], node: PrintNode, *operands: Fragment) -> Fragment:
        """Print an operator that SymPy lacks as its definition, which repeats the last of `operands`."""
        if not _DEFINITION_PATTERN.search(operands[-1].text):
            return format_body(node, *operands)
        # Without a Lambda, nested definitions would double the text at every level.
        parameters = _LAMBDA_PARAMETERS[: len(operands)]
        body = format_body(node, *map(Fragment, parameters))
        return self.format_call(f"Lambda(({', '.join(parameters)}), {body.text})", *operands)

    def format_cube_root(self, node: PrintNode, operand: Fragment) -> Fragment:
        # `real_root` has a branch with the complex root, which `lambdify` evaluates for a negative operand too.
        return Fragment(f"sign({operand.text})*Abs({operand.text})**(1/3)", Precedence.PRODUCT)

    def format_protected_division(self, node: PrintNode, numerator: Fragment, denominator: Fragment) -> Fragment:
        quotient = self.visit_quotient(node, numerator, denominator).text
        threshold = format_number(PROTECTED_DIVISION_THRESHOLD)
        return Fragment(f"Piecewise((1, Abs({denominator.text}) <= {threshold}), ({quotient}, True))")
