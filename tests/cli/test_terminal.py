import os
import subprocess
import sys

from symnagp import Model

PRINTING_SCRIPT = """
import sys
from symnagp.cli import terminal

terminal.print_warning("first")
try:
    terminal.report_fatal_error("second")
finally:
    print(*{"numpy", "sympy", "numba", "pandas"} & sys.modules.keys())
"""


def test_printing_warning_or_error_imports_no_numerical_library():
    result = subprocess.run([sys.executable, "-c", PRINTING_SCRIPT], capture_output=True, text=True)
    assert result.stderr == "warning: first\nerror: second\n"
    assert result.stdout.split() == []


def test_warning_during_import_of_numba_is_printed(tmp_path):
    Model.from_expr("2*a", ["a"]).save(tmp_path / "model.json")
    command = [sys.executable, "-m", "symnagp", "export", tmp_path / "model.json"]
    result = subprocess.run(command, env=os.environ | {"NUMBA_NUM_THREADS": ""}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("warning: Environment variable 'NUMBA_NUM_THREADS'")
    assert "2*a" in result.stdout
