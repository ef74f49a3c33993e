import pandas as pd


def test_compare_writes_report_and_prints_medians(run_cli, examples, tmp_path):
    report_path = tmp_path / "energy.html"
    flags = "--methods aligned,gsgp-ls,lin --folds 2 --repeats 1 --generations 3 --evals 200 -j 1 --target wall"
    result = run_cli("compare", examples / "data" / "energy.csv", *flags.split(), "-o", report_path)
    assert result.exit_code == 0
    assert "energy: wall_area from 8 inputs, 768 rows" in result.stderr
    assert "gsgp-ls" in result.stdout
    assert "wall_area" in report_path.read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "energy-runs.csv")["method"].tolist() == ["aligned", "gsgp-ls", "lin"] * 2


def test_unknown_method_is_rejected_before_any_file_is_written(run_cli, examples, tmp_path):
    result = run_cli("compare", examples / "data" / "energy.csv", "--methods", "gspg", "-o", tmp_path / "report.html")
    assert result.exit_code == 1
    assert "Did you mean 'gsgp'" in result.stderr
    assert not list(tmp_path.iterdir())
