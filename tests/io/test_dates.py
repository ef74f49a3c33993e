import datetime
import io

import pandas as pd
import pytest


@pytest.fixture
def read_dates(read_content):
    def read_dates(cells, **layout):
        table = read_content("y\tdate\n" + "".join(f"1\t{cell}\n" for cell in cells), **layout)
        return table.read_dates("date")

    return read_dates


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[
            (cell, "2025-01-31")
            for cell in ["2025-01-31", "2025/1/31", "31.01.2025", "1/31/2025", "31/1/25", "31-01-2025", "31 Jan 2025"]
        ],
        ("31-JAN-25", "2025-01-31"),
        ("Friday, January 31st, 2025", "2025-01-31"),
        ("Jan 31, 2025", "2025-01-31"),
        ("2025-01", "2025-01-01"),
        ("May 2025", "2025-05-01"),
        ("3/3/2025", "2025-03-03"),
        ("2025-01-31T14:05:09.25", "2025-01-31 14:05:09.25"),
        ("31.01.2025 7:05", "2025-01-31 07:05"),
        ("1/31/2025 12:05 AM", "2025-01-31 00:05"),
        ("Jan 31, 2025, 2:05:09 pm", "2025-01-31 14:05:09"),
        ("2025-01-31 14:05+02:00", "2025-01-31 12:05Z"),
        ("1650-01-31", "1650-01-31"),
    ],
)
def test_date_format_is_parsed(read_content, cell, expected):
    table = read_content(f"y\tdate\n1\t{cell}\n")
    assert table.infer_type("date") == "dates"
    assert table.read_dates("date").tolist() == [pd.Timestamp(expected)]


def test_missing_cells_are_nat_and_index_is_row_number(read_dates):
    dates = read_dates(["", "2025-01-31", "NA", "-", "2025-01-31"])
    assert dates.isna().to_dict() == {2: True, 3: False, 4: True, 5: True, 6: False}
    assert read_dates(["", "NA"]).dtype.kind == "M"


def test_different_offsets_are_converted_to_utc(read_dates):
    dates = read_dates(["2025-03-30T01:00+01:00", "2025-03-30T03:00+0200", "2025-03-30T02:00Z"])
    assert (str(dates.dt.tz), dates.dt.hour.tolist()) == ("UTC", [0, 1, 2])


@pytest.mark.parametrize(
    ("last_cell", "layout", "expected_month"),
    [
        ("13/02/2025", {}, 2),
        ("02/13/2025", {}, 1),
        ("03/02/2025", {"date_order": "dmy"}, 2),
        ("03/02/2025", {"date_order": "mdy"}, 1),
    ],
)
def test_day_month_order_comes_from_column_or_layout(read_dates, last_cell, layout, expected_month):
    assert read_dates(["01/02/2025", last_cell], **layout).iloc[0].month == expected_month


@pytest.mark.parametrize(
    ("cells", "layout", "message"),
    [
        (["1/1/2025", "1/2/2025"], {}, "'1/2/2025' is ambiguous. Add --date-order dmy"),
        (["13/1/2025", "1/13/2025"], {}, "different orders"),
        (["1/2/2025", "1/13/2025"], {"date_order": "dmy"}, "not a valid date in the order dmy"),
        (["2025-01-31", "2025-02-30"], {}, "'2025-02-30' is not a valid date"),
        (["2025-01-31", "soon"], {}, "'soon' is not a date"),
        (["2025-01-31", "25-01-31"], {}, "'25-01-31' is not a date"),
        (["2025-01-31", "12:30"], {}, "time of day or a duration"),
        (["2025-01-31 10:00Z", "2025-01-31 11:00"], {}, "no UTC offset"),
    ],
)
def test_invalid_date_error_reports_cell(read_dates, cells, layout, message):
    with pytest.raises(ValueError, match=f"row 3, column 'date': .*{message}"):
        read_dates(cells, **layout)


def test_unknown_date_order_raises(read_dates):
    with pytest.raises(ValueError, match="--date-order must be"):
        read_dates(["2025-01-31"], date_order="ymd")


def test_workbook_column_may_mix_native_dates_and_text(read_content):
    content = io.BytesIO()
    cells = [datetime.date(2025, 1, 2), datetime.datetime(2025, 1, 3, 6), "31.01.2025"]
    pd.DataFrame({"date": cells, "y": [1, 5, 2]}).to_excel(content, index=False)
    expected = [pd.Timestamp(text) for text in ["2025-01-02", "2025-01-03 06:00", "2025-01-31"]]
    assert read_content(content.getvalue()).read_dates("date").tolist() == expected
