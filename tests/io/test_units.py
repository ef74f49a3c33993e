import pytest

NAMES = ["speed", "pressure", "power"]
BODY = "1000,1.5,1.5\n1250,1.75,2.2\n1500,2.5,3.75\n"


@pytest.mark.parametrize(
    ("unit_rows", "expected_units"),
    [
        ("rpm,bar,kW", ["rpm", "bar", "kW"]),
        ("[1/min],(N/mm²),[-]", ["1/min", "N/mm²", None]),
        ("mm,-,mm", ["mm", None, "mm"]),
        ("1,1,%", ["1", "1", "%"]),
        (",°C,", [None, "°C", None]),
        ("Umdr,mbar,kW", ["Umdr", "mbar", "kW"]),
        ("rpm,bar,kW\nAvg,Avg,Max", ["rpm", "bar", "kW"]),
    ],
)
@pytest.mark.parametrize("layout", [{}, {"header": 2}], ids=["detected", "specified"])
def test_row_below_header_gives_units(read_content, unit_rows, expected_units, layout):
    table = read_content(f"Pump test\n{','.join(NAMES)}\n{unit_rows}\n{BODY}", **layout)
    assert (table.names, len(table.frame)) == (NAMES, 3)
    assert table.units == {name: unit for name, unit in zip(NAMES, expected_units, strict=True) if unit}


def test_units_of_whitespace_table_are_reported(read_content):
    table = read_content(f"# speed pressure power\n# rpm bar kW\n{BODY.replace(',', ' ')}")
    assert table.notes == ["Units: speed in rpm, pressure in bar, power in kW."]


@pytest.mark.parametrize(
    ("first_row", "header"),
    [
        ("Trial,of,pump", "m,a,F"),
        ("inputs,,result", "m,g,h"),
        ("Exported,2025-01-31,rig", "V,A,W"),
        ("Operator,Smith,rig", "x (m),y (m),v (m/s)"),
        ("Operator,Smith,rig", "T/K,p/bar,flow"),
        ("Pump test", "rpm,bar,kW"),
    ],
)
def test_names_that_resemble_units_are_header(read_content, first_row, header):
    table = read_content(f"{first_row}\n{header}\n{BODY}")
    assert (table.names, table.units) == (header.split(","), {})


def test_first_row_of_percentages_or_negative_amounts_is_data(read_content):
    assert len(read_content("a,b\n12%,5%\n13%,6%\n").frame) == 2
    assert len(read_content("a,b\n(12.50),(3)\n4,5\n").frame) == 2
