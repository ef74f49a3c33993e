"""The formats that `predict` writes, and the cells that pass through it."""

import csv
import errno
import gzip
import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from symnagp import Model
from symnagp.io import delimited_writer, workbook_writer

IDENTIFIERS = "id;zip;lot;x\n9007199254740993;01234;2D3;1,5\n;00501;1E5;2,5\n"


@pytest.fixture
def run_predict(run_cli):
    """A function that predicts y = 2*x for the file `input`, and returns the rows that it prints."""
    Model.from_expr("2*x", ["x", "unused"]).save("model.json")

    def run_predict(text=None, *arguments):
        if text is not None:
            Path("input").write_text(text, encoding="utf-8")
        result = run_cli("predict", "model.json", "input", *arguments)
        assert result.exit_code == 0, result.stderr
        return list(csv.reader(io.StringIO(result.stdout)))

    return run_predict


def read_sheet(path):
    return [list(row) for row in openpyxl.load_workbook(path, data_only=True).active.values]


def test_unused_cells_of_decimal_comma_file_are_unchanged(run_predict):
    assert run_predict(IDENTIFIERS)[1:] == [
        ["9007199254740993", "01234", "2D3", "1.5", "3.0"],
        ["", "00501", "1E5", "2.5", "5.0"],
    ]


def test_only_model_columns_get_decimal_point(run_predict):
    rows = run_predict("other;Unused;x;y\n-1,5;-0,50;1.234,5;2,5\n1.000;007;-2;NA\n")
    assert rows[1:] == [["-1,5", "-0.50", "1234.5", "2.5", "2469.0"], ["1.000", "007", "-2", "NA", "-4.0"]]


def test_model_columns_without_header_get_decimal_point(run_predict):
    assert run_predict("1,5;2,5;3,5\n2,5;3,5;4,5\n")[1] == ["1.5", "2.5", "3.5", "3.0"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((cell, cell) for cell in ["-1,5", "-1e-3", "-5%", "-inf", "-", "two\nlines", "10\xa0kg", "a\tb"]),
        *((cell, f"'{cell}") for cell in ["=A1", "-1+1", "+A1", "@SUM(A1)", "\t=A1"]),
        ("\x1b[2J", "\\x1b[2J"),
    ],
)
def test_only_formulas_and_terminal_controls_are_escaped(run_predict, cell, expected):
    assert run_predict(f'x,note\n1.5,plain\n2.5,"{cell}"\n3.5,plain\n')[2] == ["2.5", expected, "5.0"]


def test_formula_of_digits_is_escaped(run_predict):
    assert run_predict("x,note\n1,2\n2,-1+1\n3,4\n")[2] == ["2", "'-1+1", "4.0"]


@pytest.mark.parametrize("cell", ["007", "a b"], ids=["numeric_table", "text_table"])
@pytest.mark.parametrize(
    ("name", "separator"),
    [("out.csv", ","), ("out.TSV", "\t"), ("out.csv.gz", ","), ("out.tsv.gz", "\t"), ("out.dat", ",")],
)
def test_suffix_selects_separator_and_compression(run_predict, name, separator, cell):
    run_predict(f"id,x\n{cell},1.50\n", "-o", name)
    content = Path(name).read_bytes()
    text = (gzip.decompress(content) if name.endswith(".gz") else content).decode()
    assert text == f"id,x,predicted_y\n{cell},1.50,3.0\n".replace(",", separator)


@pytest.mark.parametrize(
    ("texts", "expected_cells", "expected_array"),
    [
        (["1", "-2"], [1, -2], [1, -2]),
        (["1.5", "1e-05"], [1.5, 1e-5], [1.5, 1e-5]),
        (["0.0", "-0.0"], [0, 0], [0.0, 0.0]),
        (["7", "NA"], [7, "NA"], [7, None]),
        (["7", ""], [7, None], [7, None]),
        (["1.50", "<0.01"], [1.5, "<0.01"], ["1.50", "<0.01"]),
        (["2024-01-31", ""], [datetime(2024, 1, 31), None], [date(2024, 1, 31), None]),
        (["2024-01-31", "2024-02-01 12:30"], *[[datetime(2024, 1, 31), datetime(2024, 2, 1, 12, 30)]] * 2),
        (["31.01.2024", "NA"], [datetime(2024, 1, 31), None], [date(2024, 1, 31), None]),
        (["1850-01-31", ""], ["1850-01-31", None], [date(1850, 1, 31), None]),
        *(
            (texts, texts, texts)
            for texts in [
                ["01234", "12345"],
                ["9007199254740993", "12"],
                ["1E5", "7"],
                ["1.1", "1.10"],
                ["1.2.10", "1.13.10"],
                ["01/02/2024", "03/04/2024"],
                ["2024-01-31T08:00+02:00", "2024-01-31T09:00+02:00"],
                ["+4930123456", "+4930654321"],
                ["=A1", "{=A1}"],
                ["<r>a</r>", "mailto:a"],
                ["2024-13-45", "1e+999"],
            ]
        ),
    ],
    ids=str,
)
def test_text_cells_get_types(run_predict, texts, expected_cells, expected_array):
    run_predict(f"x,other\n1.5,{texts[0]}\n2.5,{texts[1]}\n", "--header", 1, "-o", "out.xlsx")
    assert read_sheet("out.xlsx")[1:] == [[1.5, expected_cells[0], 3], [2.5, expected_cells[1], 5]]
    run_predict(None, "--header", 1, "-o", "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {"x": [1.5, 2.5], "other": expected_array, "predicted_y": [3, 5]}


def test_date_order_resolves_ambiguous_dates(run_predict):
    run_predict("x,date\n1,01/02/2024\n", "--date-order", "mdy", "-o", "out.xlsx")
    assert read_sheet("out.xlsx")[1] == [1, datetime(2024, 1, 2), 2]


def test_decimal_comma_numbers_get_types(run_predict):
    run_predict("other;x\n-1,5;1.234,5\n2,5;\n", "-o", "out.xlsx")
    assert read_sheet("out.xlsx") == [["other", "x", "predicted_y"], [-1.5, 1234.5, 2469], [2.5, None, None]]


def test_workbook_cells_keep_types(run_predict):
    rows = [
        ["x", "code", "count", "mixed", "date", "time", "flag"],
        [1.5, "123", 12, "a", datetime(2024, 1, 31, 8), time(8, 30), True],
        [2.5, "01234", None, 5, None, time(9), False],
    ]
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save("input")
    assert run_predict()[1] == ["1.5", "123", "12", "a", "2024-01-31 08:00:00", "08:30:00", "True", "3.0"]
    run_predict(None, "-o", "out.xlsx")
    assert [row[:-1] for row in read_sheet("out.xlsx")] == rows
    run_predict(None, "-o", "out.parquet")
    assert pq.read_table("out.parquet")["mixed"].to_pylist() == ["a", "5"]


def test_parquet_columns_keep_types(run_predict):
    columns = {
        "x": [1, None],
        "id": [9007199254740993, None],
        "list": [[1, None], None],
        "struct": [{"a": 1, "b": "é"}, None],
        "code": ["12", "NA"],
        "price": [Decimal("1.50"), None],
        "date": [date(2024, 1, 31), None],
        "instant": [datetime(2024, 1, 31, 8, tzinfo=UTC), None],
        "duration": [timedelta(hours=30), None],
        "flag": [True, None],
        "bytes": [b"\xff", None],
    }
    table = pa.table(columns).append_column("label", pa.array(["=A1", None]).dictionary_encode())
    pq.write_table(table, "input")
    run_predict(None, "-o", "out.parquet")
    output = pq.read_table("out.parquet")
    assert output.to_pydict() == table.to_pydict() | {"predicted_y": [2.0, None]}
    assert [output[name].type for name in ("x", "id", "list", "struct")] == table.schema.types[:4]

    expected_texts = ["9007199254740993", "[1, null]", '{"a": 1, "b": "é"}', "12"]
    rows = run_predict()
    assert rows[1][:7] == ["1", *expected_texts, "1.50", "2024-01-31"]
    assert rows[1][-4:] == ["True", "ff", "'=A1", "2.0"]
    assert "".join(rows[2]) == "NA"
    run_predict(None, "-o", "out.xlsx")
    expected_dates = [datetime(2024, 1, 31), datetime(2024, 1, 31, 8), timedelta(hours=30)]
    assert read_sheet("out.xlsx")[1] == [1, *expected_texts, 1.5, *expected_dates, True, "ff", "=A1", 2]


def test_csv_with_workbook_suffix_is_replaced_by_workbook(run_predict):
    Path("out.xlsx").write_text("x,predicted_z\n1,2\n")
    run_predict("x\n1\n", "-o", "out.xlsx")
    assert read_sheet("out.xlsx") == [["x", "predicted_y"], [1, 2]]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("x\n1\n2\n3\n", "has 3 rows below the header, but a sheet holds at most 2"),
        (f"x,a\n1,{'a' * 32768}\n", "Row 2"),
    ],
    ids=["row_count", "text_length"],
)
def test_table_above_sheet_limit_is_rejected(run_predict, run_cli, monkeypatch, text, expected_message):
    monkeypatch.setattr(workbook_writer, "MAX_ROW_COUNT", 3)
    run_predict("x\n1\n2\n", "-o", "out.xlsx")
    Path("input").write_text(text)
    assert expected_message in run_cli("predict", "model.json", "input", "-o", "out.xlsx").stderr
    assert read_sheet("out.xlsx")[1:] == [[1, 2], [2, 4]]


def test_failed_write_preserves_previous_predictions(run_predict, run_cli, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run_predict("x\n1\n", "-o", "out.csv")
    monkeypatch.setattr(delimited_writer, "_write_lines", raise_disk_full)
    result = run_cli("predict", "model.json", "input", "-o", "out.csv")
    assert result.stderr == "error: out.csv: No space left on device.\n"
    assert Path("out.csv").read_text() == "x,predicted_y\n1,2.0\n"
