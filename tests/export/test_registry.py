"""Every row of the registry, directly and through `symnagp export`."""

import sys

import pytest
from exporting import make_model, make_operator_cases, make_special_names_case, run_command
from typer.testing import CliRunner

from symnagp.cli.app import app
from symnagp.export.registry import EXPORTERS, BinaryFormat, Exporter, ExportOptions, infer_exporter

FLAG_ARGUMENTS = {"--prefix": ["--prefix", "pump"], "--float": ["--float"], "--front": ["--front"]}
MODEL = make_model("2.5*a/b")


@pytest.fixture(params=EXPORTERS)
def exporter(request):
    return EXPORTERS[request.param]


@pytest.fixture
def run_export(tmp_path, monkeypatch):
    """A function that runs `symnagp export` on MODEL in an empty directory and returns its standard output."""
    monkeypatch.chdir(tmp_path)
    MODEL.save("model.json")

    def invoke_command(*arguments):
        result = CliRunner().invoke(app, ["export", "model.json", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke_command


def test_exporter_renders_every_operator_and_special_name(exporter):
    assert exporter.render or exporter.binary
    for model, _ in [*make_operator_cases(), make_special_names_case()]:
        if exporter.render:
            assert isinstance(exporter.render(model.export_spec, ExportOptions()), str)
        if exporter.binary:
            assert isinstance(exporter.binary.render(model.export_spec, ExportOptions()), bytes)


def test_command_dispatches_on_to_flag_and_suffix(exporter, run_export, tmp_path):
    path = tmp_path / f"output{(exporter.suffix or '.txt').upper()}"
    is_implied_by_suffix = exporter.suffix and infer_exporter(exporter.suffix) is exporter
    to_arguments = [] if is_implied_by_suffix else ["--to", exporter.name]
    assert run_export(*to_arguments, "--output", path.name) == ""
    if exporter.binary:
        assert path.read_bytes()[:4] == exporter.binary.render(MODEL.export_spec, ExportOptions())[:4]
    if exporter.render:
        expected = exporter.render(MODEL.export_spec, ExportOptions()).rstrip("\n") + "\n"
        assert run_export("--to", exporter.name) == expected
        assert exporter.binary or path.read_text("utf-8") == expected


@pytest.mark.parametrize("flag", FLAG_ARGUMENTS)
def test_command_accepts_only_declared_flags(exporter, flag, run_export):
    arguments = ["--to", exporter.name, "--output", "output", *FLAG_ARGUMENTS[flag]]
    if flag in exporter.flags or (flag == "--front" and exporter.render_front):
        run_export(*arguments)
    else:
        with pytest.raises(ValueError, match=f"{flag} requires --to .* format is {exporter.name}"):
            run_export(*arguments)


def test_exporter_is_listed_in_help_and_manual(exporter, run_export, examples):
    help_text = run_export("--help")
    assert exporter.name in help_text
    assert exporter.title in help_text
    assert f"`--to {exporter.name}`" in (examples.parent / "docs" / "exports.md").read_text("utf-8")


def test_binary_only_format_requires_output(run_export, monkeypatch, tmp_path):
    binary_format = BinaryFormat("a test file", lambda spec, _: b"\0content")
    monkeypatch.setitem(EXPORTERS, "sympy", Exporter(name="sympy", title="SymPy", binary=binary_format))
    with pytest.raises(ValueError, match="requires --output"):
        run_export("--to", "sympy")
    run_export("--to", "sympy", "--output", "model.bin")
    assert (tmp_path / "model.bin").read_bytes() == b"\0content"


def test_importing_registry_loads_no_heavy_package(tmp_path):
    script = "import sys, symnagp.export.registry, symnagp.cli.export; print(*sys.modules)"
    loaded_modules = set(run_command([sys.executable, "-c", script], tmp_path).split())
    assert loaded_modules.isdisjoint({"numpy", "pandas", "sympy", "numba", "sklearn", "matplotlib", "xlsxwriter"})
