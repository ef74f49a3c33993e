import pytest
import xlsxwriter
from exporting import require_program, run_command

NUMBER_FORMATS = {"share": "0%", "same": "0%", "change": "0.0%;[Red]-0.0%", "literal": '0.00"%"', "plain": "0.00"}
VALUES = [0.07, 0.12, 0.12, -0.5, 1]
PERCENTAGES = [7, 12, 12, -50, 100]
FIRST_ROW, FIRST_COLUMN = 3, 26


@pytest.fixture
def workbook_path(tmp_path):
    """A workbook with a hidden table of percentages, and a visible table that starts at cell AA4."""
    path = tmp_path / "workbook.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        hidden_sheet, sheet = workbook.add_worksheet("lookup"), workbook.add_worksheet("data")
        for column, (name, code) in enumerate(NUMBER_FORMATS.items(), FIRST_COLUMN):
            sheet.write_column(FIRST_ROW, column, [name, *VALUES], workbook.add_format({"num_format": code}))
            hidden_sheet.write_column(FIRST_ROW, column, [name, *VALUES], workbook.add_format({"num_format": 9}))
        sheet.activate()
        hidden_sheet.hide()
    return path


@pytest.mark.parametrize(
    "suffix", ["xlsx", *(pytest.param(suffix, marks=require_program("soffice")) for suffix in ["ods", "xls"])]
)
def test_percent_cells_of_visible_sheet_are_read_as_displayed(read_content, workbook_path, suffix):
    directory = workbook_path.parent
    if suffix != "xlsx":
        profile_flag = f"-env:UserInstallation={(directory / 'profile').as_uri()}"
        run_command(["soffice", profile_flag, "--headless", "--convert-to", suffix, workbook_path.name], directory)
    table = read_content(workbook_path.with_suffix(f".{suffix}").read_bytes())
    assert [table.read_numbers(name).tolist() for name in NUMBER_FORMATS] == [PERCENTAGES] * 3 + [VALUES] * 2
    assert [table.infer_unit(name) is not None for name in NUMBER_FORMATS] == [True] * 3 + [False] * 2


def test_hidden_sheet_can_be_selected(read_content, workbook_path):
    assert read_content(workbook_path.read_bytes(), sheet="lookup").read_numbers("plain").tolist() == PERCENTAGES
