"""The `symnagp export` command. Everything specific to a format comes from `symnagp.export.registry`."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from symnagp.cli import options, terminal
from symnagp.cli.options import GENERAL, make_option, make_output_option
from symnagp.export.registry import DEFAULT_EXPORTER, EXPORTERS, BinaryFormat, Exporter, ExportOptions, infer_exporter
from symnagp.output.atomic import write_output
from symnagp.output.kinds import FileKind, join_alternatives
lazy from symnagp.cli.model_loading import load_model
lazy from symnagp.cli.renaming import abbreviate_model_names, format_legend, get_feature_names
lazy from symnagp.export.recognition import is_exported_file, read_text_head
lazy from symnagp.model.front import Front
lazy from symnagp.model.model import Model

Format = StrEnum("Format", list(EXPORTERS))  # type: ignore[misc]


def _find_exporters(flag_name: str) -> list[Exporter]:
    """Return the exporters that accept the format-specific flag `flag_name`."""
    if flag_name == "--front":
        return [exporter for exporter in EXPORTERS.values() if exporter.render_front]
    return [exporter for exporter in EXPORTERS.values() if flag_name in exporter.flags]


def _join_titles(exporters: Iterable[Exporter]) -> str:
    return join_alternatives(exporter.title for exporter in exporters)


_TO_HELP = f"{', '.join(EXPORTERS)}. Default: by the suffix of --output, or {DEFAULT_EXPORTER.name}."
_BINARY_HELP = [f"{row.suffix} is {row.binary.description}" for row in EXPORTERS.values() if row.binary]
_OUTPUT_HELP = "; ".join(["The file to write", *_BINARY_HELP]) + "."
_IMPLIED_SUFFIXES = (".txt", *(row.suffix for row in EXPORTERS.values() if row.suffix))
_FRONT_HELP = f"Export the whole front, as a {_join_titles(_find_exporters('--front'))} table."
_PREFIX_PANEL = _join_titles(_find_exporters("--prefix"))
_FLOAT_PANEL = _join_titles(_find_exporters("--float"))


def export(
    model_file: options.ModelFile,
    to: Annotated[Format | None, make_option(GENERAL, "FORMAT", _TO_HELP, case_sensitive=False)] = None,
    output: Annotated[Path | None, make_output_option(_OUTPUT_HELP)] = None,
    front: Annotated[bool, make_option(GENERAL, None, _FRONT_HELP, "--front")] = False,
    size: options.Size = None,
    digits: options.Digits = None,
    names: options.Names = None,
    prefix: Annotated[str, make_option(_PREFIX_PANEL, "TEXT", "A prefix for the name of each function.")] = "",
    single: Annotated[bool, make_option(_FLOAT_PANEL, None, "Compute in float instead of double.", "--float")] = False,
) -> None:
    suffix = "" if output is None else output.suffix.lower()
    exporter = infer_exporter(suffix) if to is None else EXPORTERS[to]
    binary_format = _select_binary_format(exporter, output, suffix)
    _check_flags(exporter, {"--prefix": bool(prefix), "--float": single, "--front": front})

    model = load_model(model_file, size, digits, names)
    file_kind = _build_file_kind(exporter, model)
    if to is None and exporter is DEFAULT_EXPORTER:
        file_kind = replace(file_kind, description="an export", suffixes=_IMPLIED_SUFFIXES)
    options.check_output_path(output, file_kind, model_file)
    if digits is not None and model.metrics is not None:
        terminal.print_note(f"Rounded to {digits} digits, on its training rows: {model.metrics}")
    if not exporter.allows_unfitted:
        model.check_fitted()
    if exporter.abbreviates_names:
        model = _abbreviate_names(model, include_unused=front)

    export_options = ExportOptions(model.digits, prefix, single)
    if output is not None and binary_format is not None:
        write_output(output, file_kind, binary_format.render(model.export_spec, export_options))
    else:
        _write_text(_render_text(exporter, model, export_options, front), output, file_kind)


# Typer shows the docstring as the command's help, and a docstring cannot be an f-string.
export.__doc__ = f"Export a saved model to {_join_titles(EXPORTERS.values())}."


def _select_binary_format(exporter: Exporter, output: Path | None, suffix: str) -> BinaryFormat | None:
    """Return the binary format to write to `output`, whose suffix is `suffix`, or None to write text."""
    implied_format = infer_exporter(suffix).binary
    if implied_format is not None and implied_format is not exporter.binary:
        raise ValueError(f"--output {output} is {implied_format.description}, which --to {exporter.name} cannot write.")
    has_text_form = exporter.render is not None
    if implied_format is None and has_text_form:
        return None
    if output is None:
        raise ValueError(f"--to {exporter.name} writes a binary file, so it requires --output.")
    return exporter.binary


def _check_flags(exporter: Exporter, is_set_by_flag: dict[str, bool]) -> None:
    """Raise ValueError if a format-specific flag is set and `exporter` does not accept it."""
    for flag_name, is_set in is_set_by_flag.items():
        accepting_exporters = _find_exporters(flag_name)
        if is_set and exporter not in accepting_exporters:
            choices = join_alternatives(f"--to {row.name}" for row in accepting_exporters)
            raise ValueError(f"{flag_name} requires {choices}, but the format is {exporter.name}.")


def _build_file_kind(exporter: Exporter, model: Model) -> FileKind:
    """Return the kind of the output. A file of one word is an export only if that word is a variable of `model`."""

    def is_replaceable(path: Path) -> bool:
        if is_exported_file(path):
            return True
        return read_text_head(path) in {*get_feature_names(model), *get_feature_names(abbreviate_model_names(model))}

    return replace(exporter.file_kind, recognize=is_replaceable)


def _abbreviate_names(model: Model, include_unused: bool) -> Model:
    """Return `model` with short column names, and print their legend to standard error."""
    abbreviated_model = abbreviate_model_names(model)
    name_pairs = list(zip(get_feature_names(abbreviated_model), get_feature_names(model), strict=True))
    if not include_unused:
        name_pairs = [name_pairs[column] for column in model.used_columns]
    for line in format_legend(name_pairs):
        terminal.print_note(line)
    return abbreviated_model


def _render_text(exporter: Exporter, model: Model, export_options: ExportOptions, front: bool) -> str:
    """Render `model`, or with `front` its whole front. Print the exporter's usage note to standard error."""
    if front and exporter.render_front:
        return exporter.render_front(model.front or Front([model]))
    assert exporter.render is not None  # `_select_binary_format` handles the formats that have no text form
    spec = model.export_spec
    if exporter.render_note and (note := exporter.render_note(spec, export_options)):
        terminal.print_note(note)
    return exporter.render(spec, export_options)


def _write_text(text: str, output: Path | None, file_kind: FileKind) -> None:
    text = text.rstrip("\n")
    if output is None:
        print(text)
    else:
        write_output(output, file_kind, f"{text}\n".encode())
