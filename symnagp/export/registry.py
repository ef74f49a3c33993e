"""The table of export formats, from which `symnagp export` takes its choices, help text and dispatch.

To add a format, write a module with a function from an ExportSpec to text, import it lazily below, and add a row to
EXPORTERS. `symnagp --help` reads this module, so it must not import NumPy or SymPy: a row calls its functions inside
lambdas, and lazily imported types appear only in `type` aliases, because a dataclass evaluates its annotations.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from symnagp.output.kinds import FileKind
lazy from symnagp.export.c import to_c
lazy from symnagp.export.excel import describe_input_cells, to_excel
lazy from symnagp.export.header import describe_origins
lazy from symnagp.export.latex import ExportableModel, to_latex, to_latex_table
lazy from symnagp.export.python import to_python
lazy from symnagp.export.recognition import is_exported_file
lazy from symnagp.export.spec import ExportSpec
lazy from symnagp.export.sympy_text import to_sympy
lazy from symnagp.export.text import to_text
lazy from symnagp.export.workbook import to_workbook

type Renderer[Output] = Callable[[ExportSpec, ExportOptions], Output]
type FrontRenderer = Callable[[Sequence[ExportableModel]], str]


@dataclass(frozen=True)
class ExportOptions:
    """The settings that a renderer receives. It ignores those that do not apply to its format."""

    digits: int | None = None  # significant digits to display; None for all
    prefix: str = ""  # of the exported function names
    single: bool = False  # compute in single precision


@dataclass(frozen=True)
class BinaryFormat:
    """A file format that is not text."""

    description: str  # for help and error messages, such as "a workbook"
    render: Renderer[bytes]


@dataclass(frozen=True, kw_only=True)
class Exporter:
    """One export format. It has `render`, `binary` or both; with both, an output path with `suffix` gets `binary`."""

    name: str  # the value of --to
    title: str  # for help text
    suffix: str | None = None  # of an output path that implies this format; the first row with a suffix wins
    other_suffixes: tuple[str, ...] = ()  # likewise, if they are no row's `suffix`
    render: Renderer[str] | None = None
    binary: BinaryFormat | None = None
    render_front: FrontRenderer | None = None  # enables --front
    render_note: Renderer[str | None] | None = None  # a usage note that accompanies the text, on standard error
    flags: tuple[str, ...] = ()  # the format-specific flags that it accepts
    allows_unfitted: bool = False  # whether named constants may lack values
    abbreviates_names: bool = False  # whether long column names are shortened, with a legend on standard error

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.other_suffixes if self.suffix is None else (self.suffix, *self.other_suffixes)

    @property
    def file_kind(self) -> FileKind:
        """The suffixes that its output may have. It may replace an export in any format."""
        suffixes = self.suffixes if self.render is None else (*self.suffixes, ".txt")
        return FileKind(f"an export in {self.title} format", suffixes, is_exported_file)


EXPORTERS = {
    exporter.name: exporter
    for exporter in [
        Exporter(
            name="text",
            title="text",
            render=lambda spec, options: to_text(spec.expr, options.digits, spec.symbols),
            render_front=repr,  # a Front prints as a table
            render_note=lambda spec, _: describe_origins(spec),
            allows_unfitted=True,
            abbreviates_names=True,
        ),
        Exporter(
            name="sympy",
            title="SymPy",
            other_suffixes=(".py",),
            render=lambda spec, _: to_sympy(spec),
            render_note=lambda spec, _: describe_origins(spec),
        ),
        Exporter(
            name="latex",
            title="LaTeX",
            suffix=".tex",
            render=lambda spec, options: to_latex(spec, options.digits),
            render_front=lambda front: to_latex_table(front),
            allows_unfitted=True,
        ),
        Exporter(name="python", title="Python", suffix=".py", render=lambda spec, _: to_python(spec)),
        Exporter(
            name="c",
            title="C",
            suffix=".c",
            other_suffixes=(".h", ".cpp", ".cc", ".hpp"),
            render=lambda spec, options: to_c(spec, options.prefix, options.single),
            flags=("--prefix", "--float"),
        ),
        Exporter(
            name="excel",
            title="Excel",
            suffix=".xlsx",
            render=lambda spec, _: to_excel(spec),
            binary=BinaryFormat("a workbook", lambda spec, _: to_workbook(spec)),
            render_note=lambda spec, _: describe_input_cells(spec),
        ),
    ]
}
DEFAULT_EXPORTER = EXPORTERS["text"]
WORKBOOK = FileKind("an exported workbook", (".xlsx",), lambda path: is_exported_file(path))


def infer_exporter(suffix: str) -> Exporter:
    """Return the first exporter that the lower-case file suffix `suffix` implies, or else DEFAULT_EXPORTER."""
    exporters = [exporter for exporter in EXPORTERS.values() if suffix in exporter.suffixes]
    return min(exporters, key=lambda exporter: exporter.suffix != suffix, default=DEFAULT_EXPORTER)
