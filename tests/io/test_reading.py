import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.data import limits
from symnagp.io.layout import Layout
from symnagp.io.reading import read_table

CSV = "speed,load,wear\n1.5,20,0.25\n2.5,1300,-0.5\n3.75,40,1e-05\n4,55,12.5\n"
NAMES = ["speed", "load", "wear"]
VALUES = [[1.5, 20, 0.25], [2.5, 1300, -0.5], [3.75, 40, 1e-05], [4, 55, 12.5]]
HEADER, *DATA_LINES = CSV.splitlines()
BODY = "\n".join(DATA_LINES) + "\n"
EUROPEAN_CSV = CSV.replace(",", ";").replace(".", ",")


def read_rows(table, names=None):
    return np.column_stack([table.read_numbers(name) for name in names or table.names]).tolist()


def make_workbook(**sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine="xlsxwriter") as writer:
        for name, rows in sheets.items():
            pd.DataFrame(map(pd.Series, rows)).to_excel(writer, sheet_name=name, header=False, index=False)
    return content.getvalue()


EQUIVALENT_FILES = {
    "csv": CSV,
    "tabs": CSV.replace(",", "\t"),
    "padded_tabs": CSV.replace(",", "\t").replace("4\t", "4\t\t"),
    "vertical_bars": CSV.replace(",", " | "),
    "irregular_whitespace": CSV.replace(",", "   ").replace("\n", " \n ").replace("20  ", "20"),
    "commented_header": "# run 4\n# " + CSV.replace(",", " "),
    "decimal_commas": EUROPEAN_CSV,
    "decimal_commas_whitespace_separated": EUROPEAN_CSV.replace(";", " "),
    "decimal_commas_quoted": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN_CSV).replace(";", ","),
    "thousands_commas": CSV.replace("1300", '"1,300"'),
    "thousands_points": EUROPEAN_CSV.replace("1300", "1.300"),
    "thousands_spaces": EUROPEAN_CSV.replace("1300", "1\u00a0300"),
    "unicode_minus": CSV.replace("-0.5", "−0.5"),
    "fortran_exponent": CSV.replace("1e-05", "1.0D-05"),
    "bom_and_crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "cr_line_endings": CSV.replace("\n", "\r"),
    "title": "Wear test, rig 2\n\n" + CSV,
    "padded_title": "Wear test,,\n,,\n" + CSV,
    "title_with_unmatched_quote": 'Pipes of 2" bore\n' + CSV,
    "export_metadata": "Exported,2024-01-31\nRows,4\n" + CSV,
    "excel_sep_line": "sep=;\n" + EUROPEAN_CSV,
    "unit_row": f"{HEADER}\nm/s,kg,mm\n{BODY}",
    "column_group_row": "inputs,,result\n" + CSV,
    "empty_rows": "\n" + CSV.replace("\n", "\n\n") + ",,\n  \n",
    "trailing_separator": CSV.replace("\n", ",\n"),
    "trailing_separator_in_data_rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "padded_cells": CSV.replace(",", " , "),
    "footer_note": CSV + "\nSource: rig 2\n",
    "summary_row": CSV + "Total,1415,12.25\n",
    "utf16": CSV.replace(",", "\t").encode("utf-16"),
    "labelled_header": "Calibration\n\nData:  " + CSV.replace(",", "  "),
    "dashes_below_header": f"{HEADER}\n-,-,\n{BODY}",
    "column_numbers_below_header": f"{HEADER}\n(1),(2),(3)\n{BODY}",
    "negative_currency": CSV.replace("-0.5", "-$0.50"),
    "negative_in_parentheses": CSV.replace("-0.5", "($0.50)"),
    "trailing_minus": CSV.replace("-0.5", "0.5-"),
    "comment_between_rows": CSV.replace("3.75", '# new sensor, 2" bore, 1, 2, 3\n3.75'),
    "comment_below_header": f"{HEADER}\n# rig 2, cold, dry, unloaded\n{BODY}",
    "commented_data_row": CSV.replace("3.75", "#3,30,0.5\n3.75"),
    "comment_in_whitespace_table": CSV.replace(",", " ").replace("3.75", "// the sensor was replaced here\n3.75"),
    "note_between_rows": CSV.replace("3.75", "Second batch\n3.75"),
    "repeated_header": CSV.replace("3.75", f"{HEADER}\n3.75"),
    "gzip": gzip.compress(CSV.encode()),
    "workbook": make_workbook(data=[NAMES, *VALUES]),
    "workbook_with_notes": make_workbook(
        notes=[["Rig 2"]], data=[["Wear"], [], [None, *NAMES], *([None, *row] for row in VALUES)]
    ),
    "workbook_with_text_cells": make_workbook(data=[line.split(";") for line in EUROPEAN_CSV.splitlines()]),
    "parquet": pd.DataFrame(VALUES, columns=NAMES).to_parquet(),
}


@pytest.mark.parametrize("variant", EQUIVALENT_FILES)
def test_equivalent_files_give_same_table(read_content, variant):
    table = read_content(EQUIVALENT_FILES[variant])
    assert table.names == NAMES
    assert read_rows(table) == VALUES


@pytest.mark.parametrize(
    "content",
    [BODY, BODY.replace(",", " "), "Wear test\n" + BODY, EUROPEAN_CSV.split("\n", 1)[1]],
    ids=["csv", "whitespace", "title", "decimal_commas"],
)
def test_file_without_header_gets_generated_names(read_content, content):
    table = read_content(content)
    assert (table.names, read_rows(table)) == (["x1", "x2", "x3"], VALUES)
    assert "no header" in table.notes[0]


@given(
    st.lists(
        st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=3), min_size=1, max_size=6
    ),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","), (" ", ".")]),
)
def test_floats_round_trip_exactly(tmp_path_factory, rows, text_format):
    separator, decimal = text_format
    path = tmp_path_factory.getbasetemp() / "digits.csv"
    pd.DataFrame(rows, columns=list("abc")).to_csv(path, sep=separator, decimal=decimal, index=False)
    assert read_rows(read_table(path, Layout(decimal=decimal))) == rows


def test_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(EUROPEAN_CSV.encode()))))
    assert read_rows(read_table("-")) == VALUES


def test_unnamed_index_column_does_not_shift_header(read_content):
    table = read_content(pd.DataFrame(VALUES, columns=NAMES).to_string())
    assert read_rows(table, NAMES) == VALUES


def test_whitespace_separated_header_may_contain_spaces(read_content):
    assert read_content("T (K) p (Pa)\n300 1.5\n310 2.5\n").names == ["T (K)", "p (Pa)"]
    assert read_content("flow rate   head loss\n300 1.5\n310 2.5\n").names == ["flow rate", "head loss"]


def test_tab_separated_cell_is_not_split_at_spaces(read_content):
    table = read_content("run\tx\ty\nrun 1\t1.5\t2\nrun 2\t2.5\t3\n")
    assert list(table.read_labels("run")) == ["run 1", "run 2"]


def test_quoted_name_may_contain_line_break(read_content):
    table = read_content('"speed\n(m/s)",load,wear\n' + BODY)
    assert (table.names[0], read_rows(table)) == ("speed\n(m/s)", VALUES)


def test_table_may_have_single_column_or_row(read_content):
    assert read_rows(read_content("flow rate\n1.5\n2\n"), ["flow rate"]) == [[1.5], [2]]
    assert read_rows(read_content("a,b\n1,2\n"), ["a", "b"]) == [[1, 2]]


def test_duplicate_names_get_numeric_suffix(read_content):
    assert read_content("a,a,b\n" + BODY).names == ["a", "a_2", "b"]


@pytest.mark.parametrize("first_row", ["?,?,3", ",7,", "1,NA,"])
def test_first_row_with_missing_cells_is_data(read_content, first_row):
    table = read_content(f"{HEADER}\n{first_row}\n{BODY}")
    assert (table.names, list(table.frame.index)[-5:]) == (NAMES, [2, 3, 4, 5, 6])
    assert read_rows(table, NAMES)[-4:] == VALUES


@pytest.mark.parametrize("cell", ["about 4", "inf", "<a", "(4", "4,5"])
@pytest.mark.parametrize("row_number", [2, 5, 402])
def test_invalid_cell_error_reports_row_and_column(read_content, cell, row_number):
    lines = ["x\ty", *["1.5\t2.5", ""] * 250]
    lines[row_number - 1] = f"3.5\t{cell}"
    with pytest.raises(ValueError, match=f"row {row_number}, column 'y': '{re.escape(cell)}'"):
        read_content("\n".join(lines)).read_numbers("y")


@pytest.mark.parametrize(
    ("content", "message", "layout", "expected"),
    [
        ("a;b\n1,234;2\n5,678;3\n", "1,234 could be 1234 or 1.234", {"decimal": ","}, [[1.234, 2], [5.678, 3]]),
        ("a;b\n1.234;2\n5.678;3\n", "--decimal", {"decimal": ","}, [[1234, 2], [5678, 3]]),
        ("0,1,2\n5,1,3\n4,4,2\n", "--header 1", {"header": 1}, [[5, 1, 3], [4, 4, 2]]),
        ("0,1,2\n5,1,3\n", "--header 0", {"header": 0}, [[0, 1, 2], [5, 1, 3]]),
        ("°C,b\n1,2\n".encode("cp1252"), "--encoding", {"encoding": "cp1252"}, [[1, 2]]),
        ("a\tb\n6\t690\n9\t1.035\n", "1.035 could be 1.035 or 1035", {"decimal": ","}, [[6, 690], [9, 1035]]),
        ("a,b\n6,690\n9,45.120\n", "--decimal", {"decimal": ","}, [[6, 690], [9, 45120]]),
        ("a b\n" + "6 690\n" * 400 + "9 1.035\n", "--decimal", {"decimal": ","}, [[6, 690]] * 400 + [[9, 1035]]),
        ("2019,2020\n1500,2600\n2500,1700\n", "--header 1", {"header": 1}, [[1500, 2600], [2500, 1700]]),
        ("450,520,680\n" + "1,2,3\n4,1,2\n" * 3, "--header 1", {"header": 1}, [[1, 2, 3], [4, 1, 2]] * 3),
        (make_workbook(one=VALUES[:2], two=VALUES), "'one', 'two'. Choose one with --sheet", {"sheet": "2"}, VALUES),
    ],
    ids=[
        "comma_in_number",
        "point_in_number",
        "numeric_header",
        "numeric_first_row",
        "cp1252",
        "thousands_tabs",
        "thousands_trailing_zero",
        "thousands_in_last_rows",
        "years_in_range",
        "wavelengths",
        "sheets",
    ],
)
def test_ambiguous_file_raises_until_layout_is_specified(read_content, content, message, layout, expected):
    with pytest.raises(ValueError, match=message):
        read_content(content)
    assert read_rows(read_content(content, **layout)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("x,y\n1,2,5\n2,3,5\n", "Row 2 has 3 cells where 2"),
        (CSV + "1,2,3,4\n" + BODY, "Row 6 has 4 cells where 3"),
        (BODY + "1,2,3,4\n" + BODY, "Row 5 has 4 cells where 3"),
        (CSV + BODY * 100 + "1,2,3,4\n", "Row 406 has 4 cells where 3"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "Row 3 has 2 cells where 3"),
        (CSV + BODY * 100 + '"1,2,3\n', "quotation mark"),
        (gzip.compress(CSV.encode())[:-12], "Cannot read"),
        (b"PK\x03\x04 truncated", "damaged"),
        (b"PAR1 truncated", "Cannot read"),
        (",".join(["1"] * (limits.MAX_COLUMNS + 1)), "more than 20,000 columns"),
    ],
    ids=[
        "empty",
        "header_only",
        "all_rows_too_long",
        "long_row",
        "long_row_without_header",
        "long_row_after_detection_rows",
        "short_whitespace_row",
        "unclosed_quote",
        "truncated_gzip",
        "corrupt_workbook",
        "corrupt_parquet",
        "too_many_columns",
    ],
)
def test_malformed_file_error_reports_cause(read_content, content, message):
    with pytest.raises(ValueError, match=message):
        read_content(content)


def test_leading_rows_with_invalid_cells_are_not_skipped_as_header(read_content):
    with pytest.raises(ValueError, match="row 2, column 'y'"):
        read_content("x,y\n1,low\n2,low\n3,5\n4,6\n5,8\n").read_numbers("y")


def test_notes_report_skipped_rows_and_discarded_formatting(read_content):
    table = read_content("Prices\nitem,price\n1,$5.50\n2,$6\nTotal,$11.50\n")
    assert table.read_numbers("price").tolist() == [5.5, 6]
    assert table.notes == [
        "Skipped as titles, units or notes: row 1.",
        "Skipped as totals or other statistics of the rows above: row 5.",
        "Read '$5.50' in column 'price' as 5.5.",
    ]


@pytest.mark.parametrize(
    "content",
    ["a\tb\n1.035\t2\n2.125\t3\n", "a,b\n1.035,1\n2,2\n5,3\n", "a,b\n250,1\n125.375,2\n", "a,b\n690,0.5\n1.035,2\n"],
    ids=["no_integers", "small_integers", "similar_magnitude", "point_required_elsewhere"],
)
def test_three_decimals_without_evidence_of_thousands_are_decimals(read_content, content):
    assert any(value % 1 for value in read_content(content).read_numbers("a"))


@pytest.mark.parametrize("names", [["2019", "2020", "2021"], ["2020", "2010", "1995"]])
def test_years_outside_column_ranges_are_header(read_content, names):
    rows = "".join(f"S{index},{index}.5,{index % 3},7.{index}\n" for index in range(6))
    table = read_content(f"Source,census,,\nsite,{','.join(names)}\n{rows}")
    assert (table.names, len(table.frame)) == (["site", *names], 6)


@pytest.mark.parametrize("header", ["ND,Nd,y", "x,<5,>10", "LOD,LOQ,RL"])
def test_names_that_resemble_censored_values_are_header(read_content, header):
    table = read_content(f"Survey\n{header}\n{BODY}")
    assert (table.names, read_rows(table)) == (header.split(","), VALUES)


def test_columns_of_years_without_header_are_data(read_content):
    assert read_rows(read_content("1990,1995\n1992,2001\n1985,1999\n"))[0] == [1990, 1995]


def test_comment_is_reported_and_keeps_row_numbers(read_content):
    table = read_content('note,x\n"two\n# lines",1\n# comment\nb,2\n#12,3\nc,4\nd,5\n')
    assert table.read_cells("note").to_dict() == {2: "two\n# lines", 4: "b", 5: "#12", 6: "c", 7: "d"}
    assert table.notes == ["Skipped as titles, units or notes: row 3."]


def test_labels_and_spreadsheet_errors_that_start_with_hash_are_data(read_content):
    assert len(read_content("run,x\n# 1,2\n# 2,4\n# 3,5\n").frame) == 3
    np.testing.assert_array_equal(read_content("x,y\n1,2\n#DIV/0!,3\n4,5\n6,7\n").read_numbers("x"), [1, np.nan, 4, 6])


@pytest.mark.parametrize("labels", [["#4", "10", "20"], ["# 2 oil", "diesel", "petrol"]])
def test_repeated_label_with_comment_marker_is_data(read_content, labels):
    rows = "".join(f"{label},{index}.5,{index**2}\n" for index, label in enumerate(labels * 3))
    assert list(read_content("grade,x,y\n" + rows).read_labels("grade")) == labels * 3


def test_integer_that_continues_three_decimal_values_does_not_suggest_thousands(read_content):
    assert read_content("t,y\n0,50\n10,30.327\n20,8.394\n60,1.489\n").read_numbers("y").tolist()[:2] == [50, 30.327]


@pytest.mark.parametrize("header", ["site,450,520\n", "Pendulum,run A,lab\nt,L,T\n"])
def test_ambiguous_header_is_rejected_with_flag(read_content, header):
    with pytest.raises(ValueError, match="Add --header 1"):
        read_content(header + "a,1.2,3.4\nb,2.2,5.1\nc,3.1,6.9\n")
