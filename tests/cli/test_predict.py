import numpy as np
import pytest

from symnagp import Model


def test_predict_matches_columns_by_name_and_needs_only_used_columns(run_cli, saved_model, table):
    table[["alloy", "b", "a"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    result = run_cli("predict", "model.json", "new.csv")
    np.testing.assert_allclose(result.parse_predictions(), saved_model.predict(table), rtol=1e-12)
    assert result.stdout.splitlines()[0] == "alloy,b,a,predicted_y"
    assert result.stderr == ""


@pytest.mark.filterwarnings("default::RuntimeWarning")
def test_predict_copies_cells_verbatim_and_warns_about_invalid_rows(run_cli, saved_model, tmp_path):
    (tmp_path / "new.csv").write_text("id,a,b,alloy\n007,2.0,2,brass\n008,?,2,steel\n009,9,2,tin\n010,2,0,steel\n")
    result = run_cli("predict", "model.json", "new.csv", "--digits", 1)
    assert result.stdout.splitlines()[1:] == [
        "007,2.0,2,brass,3.0",
        "008,?,2,steel,",
        "009,9,2,tin,14.5",
        "010,2,0,steel,",
    ]
    for expected in ["'a' is outside its training range", "(row 4)", "'tin'", "no prediction for row 3", "undefined"]:
        assert expected in result.stderr


@pytest.mark.parametrize(
    ("file_text", "expected_header"),
    [("b\ta\n2\t1.50\n2\t\n", "b,a"), ("1.50 2\nNA 2\n", "x1,x2")],
    ids=["with_header", "without_header"],
)
def test_predict_reads_numeric_table(run_cli, tmp_path, file_text, expected_header):
    Model.from_expr("3*a/b", ["a", "b"]).save("model.json")
    (tmp_path / "new.txt").write_text(file_text)
    result = run_cli("predict", "model.json", "new.txt")
    np.testing.assert_array_equal(result.parse_predictions(), [2.25, np.nan])
    assert result.stdout.startswith(f"{expected_header},predicted_y\n")
    assert "1.50" in result.stdout


def test_predict_error_names_missing_column(run_cli, saved_model, table):
    table.rename(columns={"alloy": "aloy"}).to_csv("new.csv", index=False)
    result = run_cli("predict", "model.json", "new.csv")
    assert result.exit_code == 1
    assert result.stdout == ""
    assert "no column 'alloy', which the formula needs. Did you mean 'aloy'?" in result.stderr
