"""The display and export methods of Model. Each exporter is imported on first use."""

from collections.abc import Callable
from os import PathLike

from symnagp.model.state import ModelState
from symnagp.output.atomic import write_output
lazy from symnagp.export.c import to_c
lazy from symnagp.export.compiled import compile_batch, compile_scalar
lazy from symnagp.export.escaping import escape_control_characters
lazy from symnagp.export.excel import to_excel
lazy from symnagp.export.latex import to_latex, to_latex_equation
lazy from symnagp.export.python import to_python
lazy from symnagp.export.registry import WORKBOOK
lazy from symnagp.export.spec import ExportSpec
lazy from symnagp.export.sympy_text import to_sympy
lazy from symnagp.export.text import to_text, to_truncated_text
lazy from symnagp.export.workbook import to_workbook

MAX_PRINTED_NODES = 5000  # `str` truncates a larger formula
_MAX_TYPESET_NODES = 500  # a notebook displays a larger formula as plain text


class ExportMixin(ModelState):
    """The methods of Model that convert it to another format."""

    @property
    def export_spec(self) -> ExportSpec:
        return ExportSpec(self.expr, self.symbols, self.target, self.ranges, self.schema)

    def __str__(self) -> str:
        if self.size <= MAX_PRINTED_NODES:
            return self.to_text()
        return f"{to_truncated_text(self.expr, self.symbols)} ({self.size:,} nodes)"

    def __repr__(self) -> str:
        return f"Model({escape_control_characters(self.target)} = {self})"

    def _repr_latex_(self) -> str | None:
        if self.size > _MAX_TYPESET_NODES:
            return None
        return rf"$\displaystyle {to_latex_equation(self.export_spec, self.digits)}$"

    def to_text(self) -> str:
        """Return the formula on one line. Unlike `str`, this never truncates it."""
        return to_text(self.expr, self.digits, self.symbols)

    def latex(self) -> str:
        """Return the formula as math-mode LaTeX that requires only amsmath."""
        return to_latex(self.export_spec, self.digits)

    def to_sympy(self) -> str:
        """Return the formula at full precision, as text that `sympy.sympify` parses."""
        return to_sympy(self._get_fitted_spec())

    def to_python(self) -> str:
        """Return the source of a module that defines `predict(X)` and requires only NumPy."""
        return to_python(self._get_fitted_spec())

    def to_c(self, prefix: str = "", single: bool = False) -> str:
        """Return C99 source that defines `double predict(const double *row)` and `predict_batch`.

        Every function name starts with `prefix`. With `single`, the code computes in float instead of double.
        """
        return to_c(self._get_fitted_spec(), prefix, single)

    def to_excel(self) -> str:
        """Return a cell formula for row 2 of a sheet that has the input columns in order from column A."""
        return to_excel(self._get_fitted_spec())

    def write_workbook(self, path: str | PathLike) -> None:
        """Write an .xlsx workbook to `path`, with labelled inputs, their training ranges and the cell formula.

        An existing file is replaced only if it is an export; any other raises a ValueError.
        """
        write_output(path, WORKBOOK, to_workbook(self._get_fitted_spec()))

    def compile(self, scalar: bool = False) -> Callable:
        """Return a numba function of X (rows by columns) or, with `scalar`, of one number for each column."""
        self.check_fitted()
        if scalar:
            return compile_scalar(self.expr, self.symbols)
        return compile_batch(self.expr, self.symbols)

    def _get_fitted_spec(self) -> ExportSpec:
        self.check_fitted()
        return self.export_spec
