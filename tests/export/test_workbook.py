import numpy as np
import openpyxl
import pytest
from exporting import (
    SPECIAL_NAMES,
    A,
    assert_matches_predict,
    evaluate_workbook,
    fill_sheet,
    make_categorical_model,
    make_gsgp_model,
    make_model,
    make_special_names_case,
    read_last_column,
    require_program,
)
from openpyxl.utils.escape import unescape

from symnagp.expression.operators import OPERATORS, PROTECTED_DIVISION


def export_workbook(model, directory, data_only=False):
    model.write_workbook(directory / "model.xlsx")
    return openpyxl.load_workbook(directory / "model.xlsx", data_only=data_only)


@require_program("soffice")
def test_both_sheets_match_predict_in_libreoffice(tmp_path):
    model, frame, X = make_categorical_model()
    workbook = export_workbook(model, tmp_path)
    workbook["Model"]["B5"] = 3000
    workbook["Model"]["B6"] = "usa"
    fill_sheet(workbook["Rows"], workbook["Rows"]["C2"].value, frame.to_numpy().tolist())

    evaluated = evaluate_workbook(workbook, tmp_path)

    assert evaluated["Model"]["B1"].value == pytest.approx(model.predict([[3000, 0, 1, 0]])[0])
    assert evaluated["Model"]["E5"].value == "outside the training range"
    assert_matches_predict(read_last_column(evaluated["Rows"]), model, X)


def test_names_are_written_as_plain_strings(tmp_path):
    model, _ = make_special_names_case()
    workbook = export_workbook(model, tmp_path)
    for label_cells in (workbook["Rows"][1][:-1], workbook["Model"]["A"][4:]):
        assert [unescape(cell.value or "") for cell in label_cells] == SPECIAL_NAMES
        assert all(cell.data_type != "f" and not cell.hyperlink for cell in label_cells)
    assert workbook["Model"]["A1"].data_type == workbook["Model"]["A2"].data_type == "s"


def test_cached_result_is_prediction_at_range_midpoints(tmp_path):
    model, _ = make_special_names_case()
    sheet = export_workbook(model, tmp_path, data_only=True)["Model"]
    assert [cell.value for cell in sheet[5][1:4]] == [0, -2, 2]
    assert sheet["B1"].value == pytest.approx(model.predict(np.zeros((1, len(SPECIAL_NAMES))))[0])


def test_formula_over_excel_limits_raises_and_writes_no_file(tmp_path):
    nested_sines = nested_divisions = A
    for _ in range(65):
        nested_sines = OPERATORS["sin"].build_expr(nested_sines)
        nested_divisions = PROTECTED_DIVISION.build_expr(A, nested_divisions)
    assert make_model(nested_sines.args[0]).to_excel().count("SIN") == 64
    for model, message in [
        (make_model(nested_sines), "64 functions"),
        (make_model(nested_divisions), "8,192"),
        (make_gsgp_model(40), "8,192"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.write_workbook(tmp_path / "model.xlsx")
    assert not list(tmp_path.iterdir())
