import re

import openpyxl
import pytest
from exporting import (
    assert_matches_predict,
    draw_random_cases,
    evaluate_workbook,
    fill_sheet,
    make_categorical_model,
    make_edge_cases,
    make_fitted_case,
    make_model,
    make_operator_cases,
    make_special_names_case,
    predict_without_warning,
    read_last_column,
    require_program,
)

from symnagp.export.excel import map_input_cells


@require_program("soffice")
def test_formula_matches_predict_in_libreoffice(tmp_path):
    # A spreadsheet's subtraction gives 0 when 15 digits cancel, which excludes the last edge case.
    cases = [*make_edge_cases()[:-1], make_special_names_case(), make_fitted_case()]
    for model, X in [*make_operator_cases(), *draw_random_cases(60)]:
        # LibreOffice gives an error for a power that underflows to 0.
        cases.append((model, X[predict_without_warning(model, X) != 0]))
    workbook = openpyxl.Workbook()
    for model, X in cases:
        fill_sheet(workbook.create_sheet(), model.to_excel(), X.tolist())

    evaluated = evaluate_workbook(workbook, tmp_path)

    for (model, X), sheet in zip(cases, evaluated.worksheets[1:], strict=True):
        assert_matches_predict(read_last_column(sheet), model, X)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("-a**2", "=-(A2^2)"), ("log(b)/2", "=LN(B2)/2"), ("6.674e-11*c*pi", "=6.674E-11*PI()*C2"), ("1.5", "=1.5")],
)
def test_cell_formula_text(formula, expected):
    assert make_model(formula).to_excel() == expected


def test_categorical_column_is_read_from_one_cell():
    model, _, _ = make_categorical_model()
    assert map_input_cells(model.export_spec) == {"weight": "A2", "origin": "B2"}
    assert set(re.findall(r"\b[A-Z]\d\b", model.to_excel())) == {"A2", "B2"}
