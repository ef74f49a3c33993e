import numpy as np
import pandas as pd
import pytest

from symnagp.io.roles import ColumnSelection, assign_roles

ROW_COUNT = 60
A, B, C, Y = np.random.default_rng(0).uniform(1, 2, (4, ROW_COUNT))


def test_unusable_columns_are_excluded_with_reason(load_columns):
    columns = {
        "sample": range(1, ROW_COUNT + 1),
        "date": pd.date_range("2024-01-01", periods=ROW_COUNT).strftime("%d.%m.%Y"),
        "operator": [f"note {row}" for row in range(ROW_COUNT)],
        "sparse": np.where(A > 1.9, A, np.nan),
        "site": "north",
        "empty": None,
        "alloy": ["steel", "None", "brass"] * 20,
        "heated": A > 1.5,
        "a": A,
        "y": Y,
    }
    roles, sample, _ = load_columns(columns, index=True)
    assert roles.excluded == {
        "x1": "row numbers",
        "sample": "row numbers",
        "date": "dates; --use includes them",
        "operator": "free text",
        "sparse": "mostly missing",
        "site": "the same text in every row",
        "empty": "no values",
    }
    assert roles.inputs == ["alloy", "heated", "a"]
    assert len(sample) == ROW_COUNT
    assert list(sample.X["alloy"].cat.categories) == ["None", "brass", "steel"]


@pytest.mark.parametrize(
    ("input_names", "selection"),
    [(["count"], {}), (["t", "a"], {}), (["time (s)", "a"], {}), (["count", "a"], {"use": ["count,a"]})],
    ids=["only_input", "quantity_symbol", "quantity_name", "requested"],
)
def test_consecutive_integer_column_can_be_input(load_columns, input_names, selection):
    columns = dict(zip(input_names, [range(ROW_COUNT), A], strict=False)) | {"y": Y}
    assert load_columns(columns, **selection).roles.inputs == input_names


def test_default_target_is_last_column_without_other_role(load_columns):
    roles, sample, _ = load_columns({"a": A, "y": Y, "w": B, "other": C}, weight="w", ignore=["other"])
    assert roles.target == "y"
    assert roles.inputs == ["a"]
    assert sample.weights.tolist() == B.tolist()


def test_sparse_unnamed_column_is_not_default_target(load_columns):
    roles = load_columns({"a": A, "y": Y, "": [Y.mean(), *[None] * (ROW_COUNT - 1)]}).roles
    assert roles.target == "y"
    assert roles.inputs == ["a"]


@pytest.mark.parametrize("name", ["k_err", "sigma_k", "k error (1/s)", "dk", "sd(k)", "K_SD", "uncertainty"])
def test_error_bars_in_last_column_require_explicit_role(load_columns, name):
    columns = {"T": A, "k": B, name: C}
    with pytest.raises(ValueError, match="--target k --sigma"):
        load_columns(columns)
    assert load_columns(columns, sigma=name).roles.target == "k"
    assert load_columns(columns, target=name).roles.inputs == ["T", "k"]


def test_error_bars_of_target_are_excluded_from_inputs(load_columns):
    roles = load_columns({"T": A, "k": B, "k_err": C}, target="k").roles
    assert "--sigma k_err" in roles.excluded["k_err"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("depth", range(ROW_COUNT)),
        ("dose", range(1, ROW_COUNT + 1)),
        ("pipe ID", range(10, 10 + 5 * ROW_COUNT, 5)),
        ("NO", np.random.default_rng(0).permutation(200)[:ROW_COUNT]),
        ("dP", C),
        ("Pse", C),
    ],
)
def test_named_quantity_is_input(load_columns, name, values):
    assert load_columns({name: values, "a": A, "P": Y}).roles.inputs == [name, "a"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Run", range(1, ROW_COUNT + 1)),
        ("NO", range(1, ROW_COUNT + 1)),
        ("Sample ID", range(3, 3 + 2 * ROW_COUNT, 2)),
        ("Engine ID", range(70_000, 70_000 + 3 * ROW_COUNT, 3)),
        ("row number", range(ROW_COUNT)),
        ("order_id", range(ROW_COUNT, 0, -1)),
    ],
)
def test_column_named_as_row_number_is_excluded(load_columns, name, values):
    assert load_columns({name: values, "a": A, "y": Y}).roles.excluded == {name: "row numbers"}


def test_input_that_may_be_error_bars_is_reported(load_columns):
    [note] = load_columns({"dP": A, "P": Y}).notes
    assert "--sigma dP" in note


def test_signed_difference_in_last_column_is_target(load_columns):
    assert load_columns({"P": A, "dP": B - C}).roles.target == "dP"


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [("Remarks", ["ok", "check"] * 30, "remarks"), ("Bemerkung", ["neu", None, None] * 20, "mostly missing")],
)
def test_remarks_in_last_column_are_excluded(load_columns, name, values, reason):
    roles, sample, _ = load_columns({"a": A, "y": Y, name: values})
    assert (roles.target, roles.excluded, len(sample)) == ("y", {name: reason}, ROW_COUNT)


@pytest.mark.parametrize(
    "labels", [["+", "-"], ["1", "-"], ["<5", "5-10", ">10"], ["0", "<5", "5-10", ">10"], ["<5", "5", ">5"]]
)
def test_classes_that_resemble_missing_or_censored_values_are_labels(load_columns, labels):
    _, sample, _ = load_columns({"class": np.resize(labels, ROW_COUNT), "y": Y})
    assert sample.X["class"].tolist() == np.resize(labels, ROW_COUNT).tolist()


def test_mostly_censored_column_raises_unless_requested(load_columns):
    columns = {"Pb": np.where(np.arange(ROW_COUNT) % 3, "<0.01", A.astype(str)), "b": B, "y": Y}
    with pytest.raises(ValueError, match=r"'Pb' is beyond a detection limit \('<0.01'\) in 40 of 60 rows.*--ignore Pb"):
        load_columns(columns)
    with pytest.raises(ValueError, match="--target Pb"):
        load_columns({"b": B, "Pb": columns["Pb"]})
    assert load_columns(columns, use=["Pb,b"]).sample.X["Pb"].tolist() == A[::3].tolist()


@pytest.mark.parametrize(
    ("selection", "inputs", "dates"),
    [({}, ["a"], set()), ({"use": ["date,a"]}, ["date", "a"], {"date"}), ({"ignore": ["a"]}, ["date"], {"date"})],
    ids=["default", "requested", "only_input"],
)
def test_date_column_is_input_if_requested_or_alone(read_content, selection, inputs, dates):
    table = read_content("id,time,date,a,y\n1,10:30,2025-01-01,1.5,2\n2,11:00,2025-01-02,2.5,4\n")
    roles = assign_roles(table, ColumnSelection(**selection))
    assert (roles.inputs, roles.dates) == (inputs, dates)
    assert "date" not in roles.excluded or "--use" in roles.excluded["date"]
