"""The header comment of an exported file: its equation and a table of its inputs."""

import textwrap
from collections.abc import Sequence

from symnagp.data.units import append_unit
from symnagp.export.escaping import escape_control_characters
from symnagp.export.print_tree import round_significant
from symnagp.export.printer import format_number
from symnagp.export.spec import ExportSpec
from symnagp.export.text import to_text
from symnagp.expression.conversion import to_tape
from symnagp.tape.complexity import compute_complexity_uncompiled

HEADER_WIDTH = 100
MAX_HEADER_NODES = 400

_EQUATION_DIGITS = 6
_RANGE_DIGITS = 10


def format_equation(spec: ExportSpec) -> str:
    """Return "target = formula". A formula of more than MAX_HEADER_NODES nodes is replaced by its size."""
    node_count = compute_complexity_uncompiled(to_tape(spec.expr, spec.symbols))
    if node_count <= MAX_HEADER_NODES:
        formula = to_text(spec.expr, _EQUATION_DIGITS, spec.symbols)
    else:
        formula = f"a formula of {node_count:,} nodes"
    return f"{escape_control_characters(spec.target)} = {formula}"


def format_header(spec: ExportSpec, input_names: Sequence[str]) -> list[str]:
    """Return the lines of the header. `input_names` gives the exported code's name for every column."""
    lines = ["A model exported by symnagp.", ""]
    lines += textwrap.wrap(format_equation(spec), HEADER_WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    if target_unit := spec.schema.target_unit:
        lines.append(f"The result is in {escape_control_characters(str(target_unit))}.")
    if spec.used_columns:
        lines += ["", *_format_input_table(spec, input_names)]
    return lines


def describe_origins(spec: ExportSpec) -> str:
    """Return a sentence for each column of dates that the formula reads."""
    return " ".join(
        f"{spec.symbol_names[column]!r} is in {spec.schema.get_unit(column)}." for column in spec.date_columns
    )


def _format_input_table(spec: ExportSpec, input_names: Sequence[str]) -> list[str]:
    rows = [("input", "column", "" if spec.ranges is None else "training range")]
    for column in spec.used_columns:
        rows.append((input_names[column], _describe_column(spec, column), _format_range(spec, column)))
    name_width = max(len(name) for name, _, _ in rows)
    description_width = max(len(description) for _, description, _ in rows)
    return [
        f"{name:{name_width}}  {description:{description_width}}  {training_range}".rstrip()
        for name, description, training_range in rows
    ]


def _describe_column(spec: ExportSpec, column: int) -> str:
    if indicator := spec.schema.get_indicator(column):
        return f"1 if {indicator.source!r} is {indicator.label!r}, else 0"
    return escape_control_characters(append_unit(repr(spec.schema.names[column]), spec.schema.get_unit(column)))


def _format_range(spec: ExportSpec, column: int) -> str:
    if indicator := spec.schema.get_indicator(column):
        return f"0 to 1; {format_number(indicator.frequency)} for an unseen label"
    if spec.ranges is None:
        return ""
    return " to ".join(format_number(round_significant(bound, _RANGE_DIGITS)) for bound in spec.ranges[column])
