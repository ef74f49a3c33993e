import numpy as np
import pytest

TYPED_ROWS = [["9007199254740993", "01", "2D3", "TRUE", "1.10", "NA"], ["", "00501", "1E5", "false", "2", "b"]]
NAMES = ["id", "zip", "lot", "flag", "dose", "code"]


@pytest.mark.parametrize("verbatim", [False, True])
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), ("\t", ".")])
def test_read_cells_returns_text_as_typed(read_content, verbatim, separator, decimal):
    rows = [[cell.replace(".", decimal) for cell in row] for row in TYPED_ROWS]
    lines = ["Title", *(separator.join(["", *row]) for row in [NAMES, rows[0], [], rows[1]])]
    table = read_content("\n".join(lines), verbatim)
    for name, first, second in zip(NAMES, *rows, strict=True):
        assert table.read_cells(name).dropna().to_dict() == {3: first} | ({5: second} if second else {})
    assert table.read_numbers("dose").tolist() == [1.1, 2]


@pytest.mark.parametrize("content", ["a,b\n01,1.50\n2,3\n", "a;b\n01;1,50\n2;3\n", "a b\n01 1.50\n2 3\n"])
def test_verbatim_numeric_table_keeps_text(read_content, content):
    assert read_content(content, verbatim=True).read_cells("a").tolist() == ["01", "2"]


def test_read_cells_accepts_rows_without_trailing_cells(read_content):
    table = read_content("x,y,remarks\n1.0,2\n3.0,4\n")
    assert table.read_cells("x").tolist() == ["1.0", "3.0"]
    assert table.read_cells("remarks").isna().all()


def test_labels_that_are_equal_as_numbers_stay_distinct(read_content):
    assert list(read_content("version,y\n1.1,2\n1.10,3\n").read_labels("version")) == ["1.1", "1.10"]


@pytest.mark.parametrize("cell", ["-", "–", ".", "#DIV/0!", "#WERT!", "Err:502"])
def test_placeholder_among_numbers_is_missing(read_content, cell):
    table = read_content(f"x,y\n1,{cell}\n2,3.5\n3,{cell}\n4,7\n")
    assert (table.infer_type("y"), table.notes) == ("numbers", [])
    np.testing.assert_array_equal(table.read_numbers("y"), [np.nan, 3.5, np.nan, 7])


@pytest.mark.parametrize("cell", ["<0.01", "< 0,01", "≤0.01", ">100", "<LOD", "n.d."])
def test_censored_first_row_is_missing_and_reported(read_content, cell):
    table = read_content(f"sample;Pb;Cd\nS0;{cell};<0.1\nS1;3.5;7.1\nS2;2.5;4.1\n")
    np.testing.assert_array_equal(table.read_numbers("Pb"), [np.nan, 3.5, 2.5])
    assert table.notes == [f"In column 'Pb', values beyond a detection limit ({cell!r}) count as missing: row 2."]


def test_accounting_format_is_parsed_and_reported(read_content):
    table = read_content("x,y\n1,3\n2,(12.50)\n3, $ -  \n")
    assert table.read_numbers("y").tolist() == [3, -12.5, 0]
    assert table.notes == ["Read '(12.50)' in column 'y' as -12.5."]
