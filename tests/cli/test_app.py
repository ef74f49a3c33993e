"""Behavior that all commands have in common: fast help, error messages and escaping."""

import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import typer

from symnagp.cli.app import app

SLOW_IMPORTS = {"numpy", "pandas", "sympy", "numba", "sklearn", "matplotlib"}
NAMES_WITH_SPECIAL_CHARACTERS = [
    'say "x"',
    "two\nlines",
    "*/",
    "back\\slash",
    "rate %",
    "=1+1",
    "\x1b[31mred",
    "[bold]$x^$",
    "lambda",
    "µ",
    "μ",
]


@pytest.mark.parametrize(
    "command_line", ["--help", *(f"{command} --help" for command in typer.main.get_command(app).commands)]
)
def test_help_imports_no_numerical_library(command_line):
    command = [sys.executable, "-X", "importtime", "-m", "symnagp", *command_line.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Usage" in result.stdout
    imported_modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported_modules
    assert not imported_modules & SLOW_IMPORTS


def test_special_characters_in_names_are_escaped_by_every_command(run_cli):
    names = NAMES_WITH_SPECIAL_CHARACTERS
    inputs = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (20, len(names))), columns=names)
    target = inputs.sum(axis="columns")
    inputs.assign(note=["=2+2", "\x1b[2J"] * 10, **{"@y": target}).to_csv("table.csv", index=False)
    formula = "k*(" + " + ".join(f"`{name}`" for name in names) + ")"

    fit_result = run_cli("fit", "table.csv", "--formula", formula, "-o", "model.json")
    export_result = run_cli("export", "model.json")
    plot_result = run_cli("plot", "model.json", "table.csv", "--kind", "predictions")
    predict_result = run_cli("predict", "model.json", "table.csv")

    for result in (fit_result, export_result, plot_result, predict_result):
        assert result.exit_code == 0, result
        assert "\x1b" not in result.stdout + result.stderr
    assert all(name in fit_result.stdout for name in names if name.isprintable())
    cells = [cell for row in csv.reader(io.StringIO(predict_result.stdout)) for cell in row]
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    np.testing.assert_allclose(predict_result.parse_predictions(), target)


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("export absent.json", "No such file"),
        ("export table.csv", "table.csv"),
        ("export model.json --size 2", "no front"),
        ("export model.json --to c -o model.xlsx", "workbook"),
        ("plot model.json --kind residuals", "needs a table"),
        ("plot model.json --kind front -o plot.doc", "not supported"),
        ("predict model.json table.csv -o table.csv", "one of the input files"),
    ],
)
def test_invalid_arguments_with_saved_model_print_error(run_cli, saved_model, command_line, expected_message):
    result = run_cli(*command_line.split())
    assert result.exit_code == 1
    assert result.stdout == ""
    assert result.stderr.startswith("error: ")
    assert expected_message in result.stderr
