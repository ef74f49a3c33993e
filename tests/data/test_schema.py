import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.data import limits
from symnagp.data.labels import Indicator, UnseenLabelWarning
from symnagp.data.schema import FeatureSchema

FRAME = pd.DataFrame({"depth": [1.5, 2.5, 3.5], "soil": ["sand", "clay", "sand"], "wet": [True, False, True]})
CLAY, SAND = Indicator("soil", "clay", frequency=1 / 3), Indicator("soil", "sand", frequency=2 / 3)
SCHEMA = FeatureSchema(("depth", "soil_clay", "soil_sand", "wet"), {"soil_clay": CLAY, "soil_sand": SAND})


def infer_schema(**columns):
    return FeatureSchema.from_frame(pd.DataFrame(columns))


def test_from_frame_expands_text_column_in_position_with_sorted_labels():
    assert FeatureSchema.from_frame(FRAME) == SCHEMA


def test_accessors_relate_features_to_source_columns():
    assert SCHEMA.sources == ("depth", "soil", "soil", "wet")
    assert SCHEMA.get_indicator(0) is None
    assert SCHEMA.get_indicator(2) == SAND
    assert SCHEMA.list_indicators("soil") == [CLAY, SAND]
    assert SCHEMA.list_indicators("depth") == []
    assert SCHEMA.get_indices("soil") == [1, 2]
    assert SCHEMA.get_indices("wet") == [3]


def test_category_dtype_keeps_category_order_and_unused_categories():
    assert infer_schema(site=pd.Categorical([1, 3], categories=[3, 2, 1])).names == ("site_3", "site_2", "site_1")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float32", "Int64", "Float64", "object", "str"])
def test_numbers_of_any_dtype_are_one_float64_feature(dtype):
    frame = pd.DataFrame({"count": [1, 2]}).astype(dtype)
    schema = FeatureSchema.from_frame(frame)
    assert schema == FeatureSchema(("count",))
    np.testing.assert_array_equal(schema.encode_frame(frame), [[1.0], [2.0]], strict=True)


def test_indicator_names_do_not_collide_with_columns_or_other_indicators():
    schema = infer_schema(a=["b_c"], a_b=["c"], a_b_c=[1.0])
    assert schema.names == ("a_b_c_2", "a_b_c_3", "a_b_c")
    assert schema.sources == ("a", "a_b", "a_b_c")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        pytest.param(["1.1", "1.10"] * 2, "has strings that differ but spell the same number", id="versions"),
        pytest.param([[1], [2]], "holds lists or records", id="list"),
        pytest.param(pd.to_timedelta([1, 2], unit="s"), ".* has dtype timedelta64", id="timedelta"),
        pytest.param([1j, 2j], ".* has dtype complex128", id="complex"),
        pytest.param(["1", "2", "3o"], "holds numbers, but row 2 has '3o'", id="malformed_number"),
        pytest.param([f"id{index}" for index in range(31)], "has 31 distinct labels", id="too_many_labels"),
    ],
)
def test_from_frame_rejects_unsupported_column(cells, message):
    with pytest.raises(ValueError, match=f"Column 'reading' {message}"):
        infer_schema(reading=cells)


def test_label_limit_is_inclusive_and_does_not_apply_to_category_dtype():
    labels = [f"id{index}" for index in range(limits.MAX_CATEGORIES + 1)]
    assert len(infer_schema(site=labels[:-1]).names) == limits.MAX_CATEGORIES
    assert len(infer_schema(site=pd.Categorical(labels)).names) == len(labels)


def test_column_limit_counts_indicators(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", FRAME.shape[1])
    with pytest.raises(ValueError, match="more than 3 columns"):
        FeatureSchema.from_frame(FRAME)


@given(labels=st.lists(st.sampled_from(["clay", "Clay", "sand", "silt loam", "温度"]), min_size=1))
def test_encode_frame_matches_pandas_get_dummies(labels):
    frame = pd.DataFrame({"depth": np.arange(len(labels)) / 2, "soil": labels})
    expected = pd.get_dummies(frame, dtype=float)
    schema = FeatureSchema.from_frame(frame)
    assert schema.names == tuple(expected.columns)
    np.testing.assert_array_equal(schema.encode_frame(frame), expected.to_numpy(), strict=True)


def test_encode_frame_does_not_copy_float64_frame():
    X = np.ones((3, 2))
    frame = pd.DataFrame(X, columns=["a", "b"], copy=False)
    assert np.shares_memory(FeatureSchema.from_frame(frame).encode_frame(frame), X)


def test_unseen_label_is_encoded_as_frequencies_and_missing_cell_as_nan():
    frame = FRAME.assign(depth=pd.array([1.5, 2.5, pd.NA]), soil=["peat", None, "clay"])
    expected = [[1.5, 1 / 3, 2 / 3, 1], [2.5, np.nan, np.nan, 0], [np.nan, 1, 0, 1]]
    np.testing.assert_array_equal(SCHEMA.encode_frame(frame), expected)


def test_unseen_label_warns_only_if_formula_uses_its_column():
    frame = FRAME.assign(soil=["peat", "peat ", "clay"])
    with pytest.warns(UnseenLabelWarning, match="Column 'soil' has 'peat' in 2 of 3 rows"):
        SCHEMA.encode_frame(frame, used_indices=[2])
    with warnings.catch_warnings(action="error"):
        SCHEMA.encode_frame(frame, used_indices=[0, 3])


def test_category_without_training_rows_is_unseen():
    cells = pd.Categorical(["a", "b", "b", "b", "c"])
    schema = infer_schema(site=cells[:4])
    with pytest.warns(UnseenLabelWarning, match="'c'"):
        assert schema.encode_frame(pd.DataFrame({"site": cells[4:]}), used_indices=[0]).tolist() == [[0.25, 0.75, 0]]


def test_labels_that_differ_in_surrounding_spaces_are_one_label():
    assert infer_schema(site=["c ", " b", "c", "b"]).names == ("site_b", "site_c")
    assert infer_schema(site=pd.Categorical(["c ", "c"])).names == ("site_c",)


@pytest.mark.parametrize(
    "labels", [[1, 2], [False, True], pd.date_range("2020-01-01", periods=2)], ids=["integer", "boolean", "datetime"]
)
def test_typed_labels_match_their_text(labels):
    schema = infer_schema(group=pd.Categorical(labels))
    for cells in (labels, [str(label) for label in labels]):
        np.testing.assert_array_equal(schema.encode_frame(pd.DataFrame({"group": cells})), np.eye(2))


def test_missing_cell_does_not_affect_other_integer_labels():
    matrix = infer_schema(code=pd.Categorical([1, 2])).encode_frame(pd.DataFrame({"code": [2, None, 1]}))
    np.testing.assert_array_equal(matrix, [[0, 1], [np.nan, np.nan], [1, 0]])


def test_encode_columns_reads_only_requested_features():
    matrix = SCHEMA.encode_columns({"soil": pd.Series(["sand", "clay"])}, row_count=2, indices=[2], used_indices=[2])
    assert matrix.tolist() == [[0, 0, 1, 0], [0, 0, 0, 0]]


def test_indicator_column_takes_precedence_over_source_column():
    columns = pd.DataFrame({"soil": ["sand"], "soil_clay": [0.25]})
    assert SCHEMA.encode_columns(columns, row_count=1, indices=[1, 2], used_indices=[]).tolist() == [[0, 0.25, 1, 0]]


def test_encode_frame_rejects_text_in_numeric_column():
    with pytest.raises(ValueError, match="Column 'depth' must hold real numbers.*'deep'"):
        SCHEMA.encode_frame(FRAME.assign(depth="deep"))


def test_rename_features_keeps_source_columns_of_indicators():
    renamed = SCHEMA.rename_features(["d", "c", "s", "w"])
    assert renamed.names == ("d", "c", "s", "w")
    assert renamed.indicators == {"c": CLAY, "s": SAND}
    assert renamed.sources == ("d", "soil", "soil", "w")


@pytest.mark.parametrize("spelling", ["2021-01-0{}", "2021-01-0{} 00:00:00"])
def test_date_column_matches_labels_in_either_spelling(spelling):
    schema = infer_schema(day=[spelling.format(day) for day in (1, 2)])
    frame = pd.DataFrame({"day": pd.to_datetime(["2021-01-02", "2021-01-01"])})
    assert schema.encode_frame(frame).tolist() == [[0, 1], [1, 0]]


def test_date_column_is_not_encoded_as_numeric_feature():
    frame = pd.DataFrame({"depth": [1.5, 2.5], "day": pd.to_datetime(["2021-01-02", "2021-01-01"])})
    with pytest.raises(ValueError, match="must hold real numbers"):
        FeatureSchema(("depth", "day")).encode_frame(frame)
