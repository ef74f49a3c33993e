"""Export to a Python module that depends only on NumPy."""

import keyword
import textwrap
from typing import override

from symnagp.export.header import format_header
from symnagp.export.identifiers import make_identifiers
from symnagp.export.print_tree import PrintNode, build_evaluation_tree
from symnagp.export.printer import Fragment
from symnagp.export.python_inputs import build_reader_source, join_items
from symnagp.export.spec import ExportSpec
from symnagp.export.statements import TEMPORARY_PATTERN, Assignment, StatementPrinter
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

MAX_LIVE_ARRAYS = 30  # with more assignments than this, each temporary array is deleted after its last use

# By operator name.
NUMPY_FUNCTIONS = {
    **{name: name for name in ("sqrt", "cbrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs")},
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "min": "minimum",
    "max": "maximum",
}

_RESERVED_NAMES = {"np", "protected_div", "result"}

_MODULE_TEMPLATE = '''\
"""{docstring}
"""

{imports}import numpy as np

COLUMNS = {columns}
{constants}

def formula({parameters}):
    """Evaluate the model on scalars or arrays. The result is NaN outside the formula's domain."""
{conversions}    with np.errstate(all="ignore"):
{body}
    return np.where(np.isfinite(result), result, np.nan)[()]


def predict(X):
    """Return one value for each row of X: an array with the COLUMNS in order, or a data frame with them by name."""
    used_columns = {used_columns}
    labels = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", [])
    if any({column_name_test} for label in labels):
        frame = {{str(label): X[label] for label in labels}}
        inputs = [_read_column(frame, COLUMNS[column]) for column in used_columns]
    else:
        X = _to_numbers(X)
        if X.ndim != 2 or X.shape[1] != len(COLUMNS):
            raise ValueError(f"X must have rows of {{len(COLUMNS)}} columns, but its shape is {{X.shape}}.")
        inputs = [X[:, column] for column in used_columns]
    return np.full(len(X), formula(*inputs))
{helpers}'''

_PROTECTED_DIVISION_SOURCE = f'''

def protected_div(a, b):
    """Koza's protected division: a / b, or 1 where |b| <= {PROTECTED_DIVISION_THRESHOLD}."""
    return np.where(np.abs(b) <= {PROTECTED_DIVISION_THRESHOLD}, 1.0, np.divide(a, b))
'''


def to_python(spec: ExportSpec) -> str:
    """Return the source of a module with `predict(X)` and `formula`, which has a parameter for each used column."""
    identifiers = make_identifiers(spec.symbol_names, _is_reserved)
    parameters = [identifiers[column] for column in spec.used_columns]
    printer = _PythonPrinter(dict(zip(spec.symbols, identifiers, strict=True)))
    temporaries, result_expression = printer.print_statements(build_evaluation_tree(spec.expr, spec.symbols))
    reader = build_reader_source(spec)
    return _MODULE_TEMPLATE.format(
        docstring=_escape_docstring("\n".join(format_header(spec, identifiers))),
        columns=f"[{join_items([repr(name) for name in spec.schema.names])}]",
        imports="\n".join([*reader.imports, "", ""]) if reader.imports else "",
        constants=reader.constants,
        parameters=join_items(parameters),
        conversions="".join(f"    {name} = np.asarray({name}, dtype=float)\n" for name in parameters),
        body=_format_body([*temporaries, Assignment("result", result_expression)]),
        used_columns=spec.used_columns,
        column_name_test=_format_column_name_test(spec),
        helpers=(_PROTECTED_DIVISION_SOURCE if spec.has_protected_division else "") + reader.functions,
    )


def _is_reserved(identifier: str) -> bool:
    return keyword.iskeyword(identifier) or identifier in _RESERVED_NAMES


def _escape_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _format_column_name_test(spec: ExportSpec) -> str:
    """Return the condition on a column `label` under which `predict` reads a data frame by name, not by position."""
    has_default_names = all(name == f"x{column}" for column, name in enumerate(spec.schema.names))
    if has_default_names:
        return "str(label) in COLUMNS"
    return "isinstance(label, str) or str(label) in COLUMNS"


def _format_body(assignments: list[Assignment]) -> str:
    last_readers = {
        temporary: name for name, expression in assignments for temporary in TEMPORARY_PATTERN.findall(expression)
    }
    statements = []
    for name, expression in assignments:
        if "\n" in expression:
            statements.append(f"{name} = (\n{textwrap.indent(expression, '    ')}\n)")
        else:
            statements.append(f"{name} = {expression}")
        read_temporaries = dict.fromkeys(TEMPORARY_PATTERN.findall(expression))
        dead_temporaries = [temporary for temporary in read_temporaries if last_readers[temporary] == name]
        if dead_temporaries and len(assignments) > MAX_LIVE_ARRAYS:
            statements.append("del " + ", ".join(dead_temporaries))
    return textwrap.indent("\n".join(statements), " " * 8)


class _PythonPrinter(StatementPrinter):
    """Prints a constant quotient or power as a NumPy call: on Python floats it could raise or be complex."""

    format_name = "Python"
    function_names = {
        **{operator_name: f"np.{function_name}" for operator_name, function_name in NUMPY_FUNCTIONS.items()},
        "protected_div": "protected_div",
    }

    @override
    def visit_quotient(self, node: PrintNode, numerator: Fragment, denominator: Fragment) -> Fragment:
        has_nonzero_denominator = node.args[1].kind == "number" and node.args[1].value != 0
        if node.is_constant and not has_nonzero_denominator:
            return self.format_call("np.divide", numerator, denominator)
        return super().visit_quotient(node, numerator, denominator)

    @override
    def visit_power(self, node: PrintNode, base: Fragment, exponent: Fragment) -> Fragment:
        if node.is_constant:
            return self.format_call("np.power", base, exponent)
        has_integer_exponent = node.args[1].kind == "number" and node.value % 1 == 0
        if has_integer_exponent:
            exponent = Fragment(exponent.text.removesuffix(".0"))
        return super().visit_power(node, base, exponent)
