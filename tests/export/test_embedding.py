"""The programs in examples/embedding."""

import re
import runpy
import sys

import numpy as np
import pytest
from exporting import STRICT_C_FLAGS, require_program, run_command


@require_program("gcc")
def test_c_example_prints_model_predictions(examples, tmp_path, monkeypatch):
    example_directory = examples / "embedding"
    monkeypatch.setattr(sys, "argv", ["export_model.py", str(tmp_path / "strength.c")])
    model = runpy.run_path(str(example_directory / "export_model.py"))["model"]
    sources = [example_directory / "mix.c", "strength.c"]
    run_command(["gcc", *STRICT_C_FLAGS, "-O2", *sources, "-o", "mix", "-lm"], tmp_path)
    output = run_command([tmp_path / "mix"], tmp_path)
    strengths = np.array(re.findall(r"\d+ days: (\S+) MPa", output), float)
    mixes = [[320, 70, 50, 180, 6, 970, 770, days] for days in (7, 14, 28, 56, 112)]
    assert strengths == pytest.approx(model.predict(mixes), abs=0.051)


def test_simulation_example_reaches_terminal_velocity(examples, capsys):
    runpy.run_path(str(examples / "embedding" / "simulation.py"))
    speeds = np.array(re.findall(r"lands at (\S+)", capsys.readouterr().out), float)
    radii = np.array([0.005, 0.01, 0.02])
    weights = 9.81 * 917 * 4 / 3 * np.pi * radii**3
    assert speeds == pytest.approx(np.sqrt(weights / (0.9 * radii**2)), rel=0.02)
