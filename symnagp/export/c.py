"""Export to C99 source that depends only on math.h."""

import re
import textwrap
from collections.abc import Mapping
from typing import NamedTuple, override

import numpy as np
import sympy

from symnagp.export.header import HEADER_WIDTH, format_header
from symnagp.export.identifiers import make_identifiers
from symnagp.export.precision import describe_single_precision_error
from symnagp.export.print_tree import PrintNode, build_evaluation_tree, iter_postorder
from symnagp.export.printer import Fragment
from symnagp.export.spec import ExportSpec
from symnagp.export.statements import Assignment, StatementPrinter
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD


class _Helper(NamedTuple):
    """A function that math.h lacks, which the exported source defines if the formula calls it."""

    parameters: tuple[str, ...]
    expression: str  # {suffix} is "f" in single precision
    comment: str = ""


_HELPERS = {
    "square": _Helper(("a",), "a*a"),
    "cube": _Helper(("a",), "a*a*a"),
    "minimum": _Helper(("a", "b"), "isnan(a) || a < b ? a : b", "Unlike fmin, this propagates NaN."),
    "maximum": _Helper(("a", "b"), "isnan(a) || a > b ? a : b", "Unlike fmax, this propagates NaN."),
    "protected_div": _Helper(
        ("a", "b"),
        f"fabs{{suffix}}(b) <= {PROTECTED_DIVISION_THRESHOLD}{{suffix}} ? 1.0{{suffix}} : a/b",
        "Koza's protected division.",
    ),
}

# By operator name: a double-precision function of math.h, or a key of _HELPERS.
_FUNCTION_NAMES = {
    **{name: name for name in ("sqrt", "cbrt", "pow", "exp", "log")},
    **{name: name for name in ("sin", "cos", "tan", "tanh", "asin", "acos", "atan")},
    "abs": "fabs",
    "min": "minimum",
    "max": "maximum",
    "protected_div": "protected_div",
}
_POWER_HELPERS = {2: "square", 3: "cube"}  # by exponent

_RESERVED_PATTERN = re.compile(
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|inline|int|long|register"
    "|restrict|return|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void|volatile|while"
    "|asm|typeof|typeof_unqual|bool|true|false|nullptr|constexpr|alignas|alignof|static_assert|thread_local"
    "|linux|unix|i386|math_errhandling|isfinite|row|result|"
    + "|".join(f"{name}f?" for name in _FUNCTION_NAMES.values() if name not in _HELPERS)
)
_MIN_MACRO_LENGTH = 3

_SOURCE_TEMPLATE = """\
/*
{comment}
 */

#include <math.h>

{float_type} {prefix}predict(const {float_type} *row);
void {prefix}predict_batch(const {float_type} *rows, long n_rows, {float_type} *out);
{helpers}
/* Returns the prediction for one row of {column_count} inputs, or NaN outside the formula's domain. */
{float_type} {prefix}predict(const {float_type} *row)
{{
{body}
    return isfinite(result) ? result : ({float_type}) NAN;
}}

/* Writes n_rows predictions to out. rows is a contiguous array in row-major order. */
void {prefix}predict_batch(const {float_type} *rows, long n_rows, {float_type} *out)
{{
    for (long i = 0; i < n_rows; i++, rows += {column_count}) {{
        out[i] = {prefix}predict(rows);
    }}
}}
"""


def to_c(spec: ExportSpec, prefix: str = "", single: bool = False) -> str:
    """Return the source of `predict` and `predict_batch`.

    Every function name starts with `prefix`. With `single`, the code computes in float instead of double.
    """
    prefix = _normalize_prefix(prefix)
    root = build_evaluation_tree(spec.expr, spec.symbols)
    if single:
        _check_float_range(root)
    printer = _CPrinter(_make_variable_names(spec, prefix), prefix, single)
    body = _format_body(spec, root, printer)
    return _SOURCE_TEMPLATE.format(
        comment=_format_comment(spec, root, single),
        helpers=printer.format_helpers(),
        body=body,
        float_type=printer.float_type,
        prefix=prefix,
        column_count=len(spec.symbols),
    )


def _normalize_prefix(prefix: str) -> str:
    """Validate `prefix`, and end it with an underscore unless it is empty."""
    if not re.fullmatch("([A-Za-z][A-Za-z0-9_]*)?", prefix):
        raise ValueError(f"The prefix {prefix!r} must start with a letter and contain only letters, digits and '_'.")
    return prefix.removesuffix("_") + "_" if prefix else ""


def _check_float_range(root: PrintNode) -> None:
    limits = np.finfo(np.float32)
    for node in iter_postorder(root):
        if node.kind == "number" and node.value and not float(limits.tiny) <= node.value <= float(limits.max):
            raise ValueError(f"The constant {node.value:.3g} does not fit in a float. Export in double precision.")


def _make_variable_names(spec: ExportSpec, prefix: str) -> dict[sympy.Symbol, str]:
    def is_reserved(identifier: str) -> bool:
        return identifier in helper_names or bool(_RESERVED_PATTERN.fullmatch(identifier))

    helper_names = {prefix + name for name in _HELPERS}
    # An uppercase name could be a macro of math.h, such as NAN or M_PI.
    names = [name.lower() if name.isupper() and len(name) >= _MIN_MACRO_LENGTH else name for name in spec.symbol_names]
    return dict(zip(spec.symbols, make_identifiers(names, is_reserved), strict=True))


def _format_comment(spec: ExportSpec, root: PrintNode, single: bool) -> str:
    column_count = len(spec.symbols)
    lines = format_header(spec, [f"row[{column}]" for column in range(column_count)])
    if len(spec.used_columns) < column_count:
        lines += ["", f"A row has all {column_count} columns of the training table. Unlisted columns are not read."]
    if single:
        lines += ["", *textwrap.wrap(describe_single_precision_error(root, spec), HEADER_WIDTH)]
    return "\n".join(f" * {_escape_comment(line)}".rstrip() for line in lines)


def _escape_comment(line: str) -> str:
    """Insert a space into each "*/", "/*" and "??", which would end the comment, nest another or start a trigraph."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line)


def _format_body(spec: ExportSpec, root: PrintNode, printer: _CPrinter) -> str:
    """Return the statements of `predict` up to the assignment to `result`."""
    inputs = [
        Assignment(printer.variable_names[spec.symbols[column]], f"row[{column}]") for column in spec.used_columns
    ]
    temporaries, result_expression = printer.print_statements(root)
    statements = [] if inputs else ["(void) row;"]  # avoids the unused-parameter warning
    for name, expression in [*inputs, *temporaries, Assignment("result", result_expression)]:
        statements.append(f"const {printer.float_type} {name} = {expression};".replace("\n", "\n    "))
    return textwrap.indent("\n".join(statements), "    ")


class _CPrinter(StatementPrinter):
    format_name = "C"
    function_names = _FUNCTION_NAMES

    def __init__(self, variable_names: Mapping[sympy.Symbol, str], prefix: str, single: bool) -> None:
        super().__init__(variable_names)
        self.prefix = prefix
        self.single = single
        self.float_type = "float" if single else "double"
        self.suffix = "f" if single else ""  # of literals and of the functions of math.h
        self.used_helpers: set[str] = set()

    @override
    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        if node.value in _POWER_HELPERS:
            return self.format_call(_POWER_HELPERS[node.value], base)
        return self.format_call("pow", base, exponent)

    @override
    def format_literal(self, value: float) -> str:
        return f"{np.float32(value)!s}f" if self.single else repr(value)

    @override
    def format_call(self, function_name: str, *arguments: Fragment) -> Fragment:
        if function_name not in _HELPERS:
            return super().format_call(function_name + self.suffix, *arguments)
        self.used_helpers.add(function_name)
        return super().format_call(self.prefix + function_name, *arguments)

    def format_helpers(self) -> str:
        """Return the definitions of the helpers that the statements printed so far call."""
        return "".join(self.format_helper(name) for name in _HELPERS if name in self.used_helpers)

    def format_helper(self, name: str) -> str:
        helper = _HELPERS[name]
        comment = f"/* {helper.comment} */\n" if helper.comment else ""
        parameters = ", ".join(f"{self.float_type} {parameter}" for parameter in helper.parameters)
        signature = f"static inline {self.float_type} {self.prefix}{name}({parameters})"
        return f"\n{comment}{signature} {{ return {helper.expression.format(suffix=self.suffix)}; }}\n"
