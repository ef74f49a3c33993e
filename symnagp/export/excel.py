"""Export to the formula of one spreadsheet cell."""

import math
import re
from collections.abc import Mapping
from typing import override

lazy from xlsxwriter.utility import xl_col_to_name

from symnagp.export.excel_inputs import format_excel_number, format_feature
from symnagp.export.print_tree import PrintNode, build_evaluation_tree
from symnagp.export.printer import Fragment, Precedence, Printer
from symnagp.export.spec import ExportSpec
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

# Excel's limits.
MAX_FORMULA_LENGTH = 8192
MAX_NESTING_DEPTH = 64
MAX_COLUMN_COUNT = 16_384

_MAX_EXP_ARGUMENT = 709  # exp(710) overflows a float64
_SIZE_HINT = "Choose a smaller model, or export to Python or C."


def to_excel(spec: ExportSpec) -> str:
    """Return a cell formula for row 2 of a sheet that has the source columns in order from column A."""
    return format_cell_formula(spec, map_input_cells(spec))


def map_input_cells(spec: ExportSpec) -> dict[str, str]:
    """Return the cell from which `to_excel` reads each source column: A2 for the first, B2 for the second, etc."""
    sources = dict.fromkeys(spec.schema.sources)
    if len(sources) >= MAX_COLUMN_COUNT:
        raise ValueError(f"The model has {len(sources):,} columns, too many for a sheet. Export it to Python or C.")
    return {source: f"{xl_col_to_name(index)}2" for index, source in enumerate(sources)}


def describe_input_cells(spec: ExportSpec) -> str | None:
    """Return a sentence that lists the cells that `to_excel` reads, or None if the formula is constant."""
    input_cells = map_input_cells(spec)
    used_sources = dict.fromkeys(spec.schema.sources[column] for column in spec.used_columns)
    if not used_sources:
        return None
    return "The formula reads " + ", ".join(f"{source!r} from {input_cells[source]}" for source in used_sources) + "."


def format_cell_formula(spec: ExportSpec, input_cells: Mapping[str, str]) -> str:
    """Return a cell formula that reads each source column from its address in `input_cells`."""
    references = {
        spec.symbols[column]: format_feature(spec.schema, column, input_cells[spec.schema.sources[column]])
        for column in spec.used_columns
    }
    formula = "=" + _ExcelPrinter(references).print_tree(build_evaluation_tree(spec.expr, spec.symbols))
    if _compute_nesting_depth(formula) > MAX_NESTING_DEPTH:
        raise ValueError(f"The formula nests more than {MAX_NESTING_DEPTH} functions, Excel's limit. {_SIZE_HINT}")
    return formula


def _compute_nesting_depth(formula: str) -> int:
    """Return the maximum depth of function calls in `formula`. Grouping parentheses and strings do not count."""
    depths = [0]  # the call depth inside each open parenthesis
    max_depth = 0
    for token in re.findall(r'"[^"]*"|[A-Z]?\(|\)', formula):
        if token == ")":
            depths.pop()
        elif token == "(":
            depths.append(depths[-1])
        elif token.endswith("("):
            depths.append(depths[-1] + 1)
            max_depth = max(max_depth, depths[-1])
    return max_depth


def _is_odd_root(exponent: float | None) -> bool:
    """Whether `exponent` is 1/3, 1/5, etc."""
    if not exponent:
        return False
    return exponent < 1 and math.isclose((1 / exponent) % 2, 1)


class _ExcelPrinter(Printer):
    format_name = "Excel"
    function_names = {
        **{name: name.upper() for name in ("sqrt", "exp", "abs", "min", "max")},
        **{name: name.upper() for name in ("sin", "cos", "tan", "tanh", "asin", "acos", "atan")},
        "log": "LN",
    }
    plus_sign = "+"
    minus_sign = "-"
    argument_separator = ","

    @override
    def print_tree(self, root: PrintNode) -> str:
        self.fragments: dict[PrintNode, Fragment] = {}
        return super().print_tree(root)

    @override
    def visit_node(self, node: PrintNode, operands: list[Fragment]) -> Fragment:
        fragment = super().visit_node(node, operands)
        # Checked at every node, because repeated operands can make the text grow exponentially.
        if len(fragment.text) >= MAX_FORMULA_LENGTH:
            raise ValueError(
                f"The formula is longer than {MAX_FORMULA_LENGTH:,} characters, Excel's limit. {_SIZE_HINT}"
            )
        self.fragments[node] = fragment
        return fragment

    @override
    def visit_number(self, node: PrintNode) -> Fragment:
        return Fragment(format_excel_number(node.value))

    @override
    def visit_pi(self, node: PrintNode) -> Fragment:
        return Fragment("PI()")

    @override
    def visit_negation(self, node: PrintNode, operand: Fragment) -> Fragment:
        leading_factor = node.args[0]
        while leading_factor.kind in ("product", "quotient"):
            leading_factor = leading_factor.args[0]
        if leading_factor.kind == "power":  # Excel parses -x^2 as (-x)^2
            return Fragment(f"-({operand.text})", Precedence.NEGATION, operand)
        return super().visit_negation(node, operand)

    @override
    def visit_quotient(self, node: PrintNode, numerator: Fragment, denominator: Fragment) -> Fragment:
        denominator_node = node.args[1]
        if denominator_node.kind == "sum":
            denominator = self.visit_sum(denominator_node, *map(self.format_denominator_term, denominator_node.args))
        return super().visit_quotient(node, numerator, denominator)

    @override
    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        if _is_odd_root(node.value):
            # A spreadsheet takes odd roots of negative numbers, where `predict` gives NaN. SQRT makes them an error.
            return Fragment(f"SQRT({base.text})^(2*{exponent.text})", Precedence.POWER)
        return Fragment(f"{self.format_operand(base)}^{self.format_operand(exponent)}", Precedence.POWER)

    @override
    def visit_call(self, node: PrintNode, *operands: Fragment) -> Fragment:
        if node.value == "cbrt":
            radicand = operands[0].text
            return Fragment(f"(SIGN({radicand})*ABS({radicand})^(1/3))")
        if node.value == "protected_div":
            numerator, denominator = operands
            quotient = self.visit_quotient(node, numerator, denominator).text
            threshold = format_excel_number(PROTECTED_DIVISION_THRESHOLD)
            return Fragment(f"IF(ABS({denominator.text})<={threshold},1,{quotient})")
        return super().visit_call(node, *operands)

    def format_denominator_term(self, term: PrintNode) -> Fragment:
        """Print `term`, clamping the argument of an exponential.

        A spreadsheet has no infinity, so the tail of a logistic curve would otherwise give an error instead of 0.
        """
        if term.kind == "call" and term.value == "exp":
            return Fragment(f"EXP(MIN({self.fragments[term.args[0]].text},{_MAX_EXP_ARGUMENT}))")
        return self.fragments[term]
