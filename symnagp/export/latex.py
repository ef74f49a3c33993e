"""Export of a formula or a front to LaTeX that depends only on amsmath."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import sympy

from symnagp.data.schema import FeatureSchema
from symnagp.data.units import append_unit
from symnagp.export.latex_names import assign_latex_symbols, format_indicator, format_upright
from symnagp.export.latex_printer import LatexPrinter, estimate_width, format_latex_number, join_lines
from symnagp.export.print_tree import build_display_tree, round_significant
from symnagp.export.spec import ExportSpec
from symnagp.tape.rules import PROTECTED_DIVISION_THRESHOLD

# The space on a page of the article class.
LINE_WIDTH = 62  # characters
TABLE_FORMULA_WIDTH = 45  # characters
PAGE_HEIGHT = 30  # lines

# The extra height of a table row, in lines.
_FRACTION_HEIGHT = 0.8
_ROW_PADDING = 0.3

_RMSE_DIGITS = 4
_TABLE_START = (
    r"\noindent\begin{tabular}{rrrl}",
    r"\hline\noalign{\smallskip} Size & RMSE & $R^2$ & Formula \\ \noalign{\smallskip}\hline\noalign{\smallskip}",
)
_TABLE_END = (r"\hline", r"\end{tabular}")
_PROTECTED_DIVISION_LEGEND = (
    rf"\operatorname{{pdiv}}(a, b) = a/b \text{{ if }} |b| > {format_latex_number(PROTECTED_DIVISION_THRESHOLD)}"
    r" \text{, else } 1"
)


class ExportableModel(Protocol):
    """The attributes of a Model that a table of the front shows."""

    @property
    def export_spec(self) -> ExportSpec: ...
    @property
    def size(self) -> int: ...
    @property
    def digits(self) -> int | None: ...
    @property
    def metrics(self) -> Any: ...


def to_latex(spec: ExportSpec, digits: int | None = None) -> str:
    """Return the formula for math mode, with `digits` significant digits, line breaks and any legend below it."""
    return _join_top_aligned(_format_lines_with_legend(spec, digits, LINE_WIDTH))


def to_latex_equation(spec: ExportSpec, digits: int | None = None) -> str:
    """Return "target = formula" for math mode, as a notebook displays it."""
    target = _format_target(spec.target)
    lines = _format_lines_with_legend(spec, digits, LINE_WIDTH - estimate_width(target) // 2)
    if len(lines) == 1:
        return f"{target} = {lines[0]}"
    return join_lines(lines, opening=f"\n{{{target}}} = {{}}")


def to_latex_table(front: Sequence[ExportableModel]) -> str:
    """Return a `tabular` of each model's size, metrics and formula, or one for each page, followed by the legend."""
    pages = _split_pages(map(_format_table_row, front))
    tables = ["\n".join([*_TABLE_START, *rows, *_TABLE_END]) for rows in pages]
    legend = [rf"\noindent ${line}$" for line in _format_legend(model.export_spec for model in front)]
    return "\n\n\\medskip\n".join([*tables, *legend])


def _format_target(target: str) -> str:
    """Typeset `target` like a column name, except that it is never replaced by a placeholder."""
    spec = ExportSpec(sympy.S.Zero, (sympy.Symbol(target),), target, None, FeatureSchema((target,)))
    latex_symbols, placeholder_columns = assign_latex_symbols(spec)
    return format_upright(target) if placeholder_columns else latex_symbols[0]


def _format_table_row(model: ExportableModel) -> str:
    formula = _join_top_aligned(_format_lines(model.export_spec, model.digits, TABLE_FORMULA_WIDTH))
    return rf"{model.size} & {_format_metric_cells(model.metrics)} & $\displaystyle {formula}$ \\ \noalign{{\medskip}}"


def _format_metric_cells(metrics: Any) -> str:
    if metrics is None:
        return "&"
    rmse = format_latex_number(round_significant(metrics.rmse, _RMSE_DIGITS))
    return f"${rmse}$ & ${metrics.r2:z.4f}$"


def _split_pages(rows: Iterable[str]) -> list[list[str]]:
    pages: list[list[str]] = [[]]
    for row in rows:
        if pages[-1] and sum(map(_estimate_row_height, [*pages[-1], row])) > PAGE_HEIGHT:
            pages.append([])
        pages[-1].append(row)
    return pages


def _estimate_row_height(row: str) -> float:
    return row.count("\\\\") + _FRACTION_HEIGHT * row.count(r"\frac") + _ROW_PADDING


def _format_lines_with_legend(spec: ExportSpec, digits: int | None, max_width: int) -> list[str]:
    legend = [rf"\quad {line}" for line in _format_legend([spec])]
    return _format_lines(spec, digits, max_width) + legend


def _format_lines(spec: ExportSpec, digits: int | None, max_width: int) -> list[str]:
    spec = spec.add_unfitted_constants()
    latex_symbols, _ = assign_latex_symbols(spec)
    printer = LatexPrinter({spec.symbols[column]: latex for column, latex in latex_symbols.items()})
    return printer.print_lines(build_display_tree(spec.expr, spec.symbols, digits), max_width)


def _format_legend(specs: Iterable[ExportSpec]) -> list[str]:
    """Return one line for each placeholder symbol or date that `specs` use, and one for protected division."""
    definitions: dict[int, str] = {}  # by column
    has_protected_division = False
    for spec in map(ExportSpec.add_unfitted_constants, specs):
        latex_symbols, placeholder_columns = assign_latex_symbols(spec)
        for column in set(placeholder_columns).union(spec.date_columns) & set(spec.used_columns):
            definitions[column] = rf"{latex_symbols[column]}\colon {_format_definition(spec, column)}"
        has_protected_division |= spec.has_protected_division
    lines = [definitions[column] for column in sorted(definitions)]
    if has_protected_division:
        lines.append(_PROTECTED_DIVISION_LEGEND)
    return lines


def _format_definition(spec: ExportSpec, column: int) -> str:
    if indicator := spec.schema.get_indicator(column):
        return format_indicator(indicator)
    return format_upright(append_unit(spec.symbol_names[column], spec.schema.get_unit(column)))


def _join_top_aligned(lines: list[str]) -> str:
    """Stack `lines` so that the first shares its baseline with the preceding text."""
    return lines[0] if len(lines) == 1 else join_lines(lines, opening="[t]\n")
