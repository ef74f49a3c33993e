import pytest
from exporting import A
from hypothesis import given
from hypothesis import strategies as st

from symnagp.export.c import _CPrinter
from symnagp.export.compiled import _NumbaPrinter
from symnagp.export.excel import _ExcelPrinter
from symnagp.export.latex_printer import LatexPrinter
from symnagp.export.print_tree import PrintNode
from symnagp.export.printer import format_number
from symnagp.export.python import _PythonPrinter
from symnagp.export.sympy_text import _SympyPrinter
from symnagp.export.text import _TextPrinter

VARIABLE_NAMES = {A: "a"}
PRINT_FUNCTIONS = {
    "text": _TextPrinter(VARIABLE_NAMES).print_tree,
    "SymPy": _SympyPrinter(VARIABLE_NAMES).print_tree,
    "LaTeX": lambda root: LatexPrinter(VARIABLE_NAMES).print_lines(root, max_width=60),
    "Python": _PythonPrinter(VARIABLE_NAMES).print_statements,
    "C": _CPrinter(VARIABLE_NAMES, prefix="", single=False).print_statements,
    "Excel": _ExcelPrinter(VARIABLE_NAMES).print_tree,
    "numba": _NumbaPrinter(VARIABLE_NAMES).print_statements,
}


@pytest.mark.parametrize("format_name", PRINT_FUNCTIONS)
def test_operator_without_function_name_raises(format_name):
    call = PrintNode("call", (PrintNode("variable", (), A, 0),), "new_operator", 0)
    with pytest.raises(ValueError, match=f"The {format_name} export does not support the operator 'new_operator'"):
        PRINT_FUNCTIONS[format_name](call)


@given(st.floats(min_value=0, allow_infinity=False) | st.integers(0, 10**6).map(lambda integer: integer * 1e5))
def test_format_number_round_trips(value):
    assert float(format_number(value)) == value
