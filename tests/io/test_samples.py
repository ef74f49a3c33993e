import numpy as np
import pytest

ROW_COUNT = 60
A, B, Y = np.random.default_rng(0).uniform(1, 2, (3, ROW_COUNT))


def test_equivalent_labels_are_merged_and_similar_labels_are_reported(load_columns):
    _, sample, notes = load_columns({"site": ["São Paulo", "Sa\u0303o\u00a0Paulo", "Oslo", "oslo"] * 15, "y": Y})
    assert list(sample.X["site"].cat.categories) == ["Oslo", "São Paulo", "oslo"]
    assert notes == ["In column 'site', 'Oslo' and 'oslo' are treated as different labels."]


def test_rows_with_missing_value_in_used_column_are_dropped_and_reported(load_columns):
    used_column = A.astype(object)
    used_column[[0, 4, 9]] = ["?", "NA", ""]
    ignored_column = B.astype(object)
    ignored_column[20] = "?"
    _, sample, notes = load_columns({"a": used_column, "b": ignored_column, "y": Y}, ignore=["b"])
    assert sample.y.tolist() == np.delete(Y, [0, 4, 9]).tolist()
    assert notes == ["Left out 3 rows of 60 for a missing value in 'a': rows 2, 6, 11."]


@pytest.mark.parametrize(("role", "message"), [("weight", "cannot be negative"), ("sigma", "must be above 0")])
def test_invalid_weight_or_sigma_error_reports_row(load_columns, role, message):
    values = B.copy()
    values[3] = -1
    with pytest.raises(ValueError, match=f"row 5, column 'w': .*{message}"):
        load_columns({"a": A, "w": values, "y": Y}, **{role: "w"})
