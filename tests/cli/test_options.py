"""The check of `--output`, through every command."""

import os
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from symnagp import Model

COMMANDS = {
    "fit": "fit table.csv --formula p*a",
    "predict": "predict model.json table.csv",
    "export": "export model.json",
    "plot": "plot model.json table.csv --kind predictions",
    "compare": "compare table.csv --methods lin --folds 2 --repeats 1 -j 1",
}
USER_TABLE = pd.DataFrame({"x": [1, 2], "y": [3, 4]})
USER_FILE_WRITERS = {
    ".csv": USER_TABLE.to_csv,
    ".gz": USER_TABLE.to_csv,
    ".txt": USER_TABLE.to_csv,
    "": USER_TABLE.to_csv,
    ".xlsx": USER_TABLE.to_excel,
    ".parquet": USER_TABLE.to_parquet,
    ".html": USER_TABLE.to_html,
    ".json": USER_TABLE.to_json,
    ".py": lambda path: path.write_text("print('hello')\n"),
    ".c": lambda path: path.write_text("int main(void) { return 0; }\n"),
    ".tex": lambda path: path.write_text("\\documentclass{article}\n"),
    **dict.fromkeys([".png", ".jpg", ".tif", ".pdf"], Image.new("RGB", (2, 2)).save),
}


@pytest.fixture
def run_command(run_cli, table):
    """A function that runs a key of COMMANDS, with the arguments that follow it."""
    Model.from_expr("3*a/b", ["a", "b"]).save("model.json")

    def run_command(command_line):
        name, *arguments = command_line.split()
        return run_cli(*COMMANDS[name].split(), *arguments)

    return run_command


def read_files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("fit", "data.csv package.json data.txt data"),
        ("predict", "data.csv data.xlsx data.parquet data.csv.gz data"),
        ("export", "data.xlsx data.csv script.py main.c paper.tex data.txt data"),
        ("export --to sympy", "script.py"),
        ("plot", "photo.png photo.jpg photo.tif paper.pdf data"),
        ("compare", "index.html"),
    ],
)
def test_file_of_another_kind_is_not_replaced(run_command, command, names):
    for name in names.split():
        USER_FILE_WRITERS[Path(name).suffix](Path(name))
        expected_files = read_files()
        result = run_command(f"{command} -o {name}")
        assert (result.exit_code, result.stdout) == (1, "")
        assert result.stderr.startswith(f"error: Cannot write {name}: ")
        assert read_files() == expected_files


def test_compare_does_not_replace_table_at_path_of_runs(run_command):
    USER_TABLE.to_csv("report-runs.csv")
    expected_files = read_files()
    assert (
        "report-runs.csv: it exists and does not contain a table of runs"
        in run_command("compare -o report.html").stderr
    )
    assert read_files() == expected_files


@pytest.mark.parametrize(
    ("command", "suffixes"),
    [
        ("fit", [".json", ".model", ""]),
        ("predict", [".csv", ".tsv", ".csv.gz", ".tsv.gz", ".gz", ".xlsx", ".parquet", ".out", ""]),
        ("export", [".txt", ".tex", ".py", ".c", ".h", ".xlsx", ""]),
        ("plot", [".png", ".svg", ".svgz", ".pdf", ".eps", ".ps", ".jpg", ".tif", ".v2"]),
        ("compare", [".html"]),
    ],
)
def test_command_replaces_empty_file_and_its_own_output(run_command, command, suffixes):
    for suffix in suffixes:
        path = Path(f"output{suffix}")
        path.touch()
        for _ in range(2):
            result = run_command(f"{command} -o {path}")
            assert result.exit_code == 0, result.stderr
            assert path.stat().st_size > 0


@pytest.mark.parametrize("format_name", ["text", "sympy", "latex"])
def test_export_replaces_formula_that_is_one_variable(run_command, format_name):
    Model.from_expr("age", ["age"]).save("model.json")
    assert [run_command(f"export --to {format_name} -o formula.txt").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("command_line", "expected_suffix"),
    [
        ("fit -o new.csv", ".json"),
        ("fit -o new.json.gz", ".json"),
        ("predict -o new.xls", ".xlsx"),
        ("predict -o new.xlsx.gz", ".csv.gz"),
        ("predict -o new.csv.bz2", ".csv.gz"),
        ("export --to c -o new.py", ".c"),
        ("export -o new.csv", ".xlsx"),
        ("plot -o new.CSV", ".png"),
        ("compare -o new.pdf", ".html"),
    ],
)
def test_suffix_of_unsupported_format_is_rejected(run_command, command_line, expected_suffix):
    result = run_command(command_line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert expected_suffix in result.stderr.partition("Use the suffix")[2]
    assert not list(Path().glob("new*"))


@pytest.mark.parametrize(("command", "expected_start"), [("predict", b"a,b"), ("export", b"3*a"), ("plot", b"\x89PNG")])
def test_command_writes_to_file_descriptor(run_command, command, expected_start):
    with Path("redirected").open("wb") as file:
        result = run_command(f"{command} -o /dev/fd/{file.fileno()}")
        assert os.fstat(file.fileno()).st_size > 0
    assert (result.exit_code, result.stdout) == (0, "")
    assert Path("redirected").read_bytes().startswith(expected_start)
