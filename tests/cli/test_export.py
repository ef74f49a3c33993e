import zipfile


def test_each_format_matches_model_method(run_cli, saved_model):
    expected_by_format = {
        "text": str(saved_model),
        "sympy": saved_model.to_sympy(),
        "latex": saved_model.latex(),
        "python": saved_model.to_python(),
        "c": saved_model.to_c(),
        "excel": saved_model.to_excel(),
    }
    for format_name, expected in expected_by_format.items():
        assert run_cli("export", "model.json", "--to", format_name).stdout.strip() == expected.strip()


def test_output_suffix_selects_format(run_cli, saved_model, tmp_path):
    run_cli("export", "model.json", "-o", "model.c", "--prefix", "wear_", "--float")
    run_cli("export", "model.json", "-o", "model.xlsx")
    assert "float wear_predict(" in (tmp_path / "model.c").read_text()
    assert "xl/workbook.xml" in zipfile.ZipFile("model.xlsx").namelist()
