"""The options that modify a saved model: `--size`, `--digits` and `--names`."""

import numpy as np
import pytest

from symnagp import Model


@pytest.mark.parametrize("names", ["A,B,C,M", "A,B,C,M,Y", "A,B,M_steel", "a=A,b=B,alloy=M"])
def test_digits_and_names_round_and_rename_model(run_cli, saved_model, names):
    result = run_cli("export", "model.json", "--digits", 1, "--names", names)
    assert result.stdout == "3*A/B + 2*M_steel\n"
    assert "RMSE" in result.stderr


def test_size_selects_member_of_saved_front(run_cli, table):
    run_cli("fit", "table.csv", "--evals", 300, "-o", "model.json")
    front = Model.load("model.json").front
    assert run_cli("export", "model.json", "--size", 6).stdout == f"{front.within(6)}\n"
    assert run_cli("export", "model.json", "--front").stdout == f"{front}\n"
    constant_predictions = run_cli("predict", "model.json", "table.csv", "--size", 1).parse_predictions()
    np.testing.assert_allclose(constant_predictions, table.y.mean(), rtol=0.05)
