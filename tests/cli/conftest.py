import io
import json
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from symnagp import Model
from symnagp.cli import main


class CommandResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    def parse_json(self):
        assert self.exit_code == 0, self.stderr
        return json.loads(self.stdout)

    def parse_predictions(self):
        """The last column of the CSV that `predict` printed."""
        assert self.exit_code == 0, self.stderr
        return pd.read_csv(io.StringIO(self.stdout)).iloc[:, -1].to_numpy()


@pytest.fixture
def run_cli(capsys, tmp_path, monkeypatch):
    """A function that runs `symnagp` with its arguments in this process, with `tmp_path` as the working directory."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def table(tmp_path):
    """The contents of table.csv: y = 3.23*a/b, plus 2.17 for steel, plus noise. Column c is irrelevant."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 3, (100, 3)), columns=list("abc")).assign(alloy=["steel", "brass"] * 50)
    frame["y"] = 3.23 * frame.a / frame.b + 2.17 * (frame.alloy == "steel") + rng.normal(0, 0.05, 100)
    frame.to_csv(tmp_path / "table.csv", index=False)
    return frame


@pytest.fixture
def saved_model(run_cli, table):
    """The contents of model.json: the true formula of table.csv, with fitted constants."""
    assert run_cli("fit", "table.csv", "--formula", "p*a/b + q*alloy_steel", "-o", "model.json").exit_code == 0
    return Model.load("model.json")
