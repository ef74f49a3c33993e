import pytest
from hypothesis import given
from hypothesis import strategies as st

from symnagp.io.naming import MAX_NAME_LENGTH, abbreviate_names, find_column, find_columns

NAMES = ["temperature (K)", "temp", "pressure", "precipitation", "2", "a,b"]


@pytest.mark.parametrize(
    ("query", "expected_index"), [("temp", 1), ("TEMPE", 0), ("pres", 2), ("3", 2), ("2", 4), ("a,b", 5)]
)
def test_query_matches_name_then_number_then_prefix(query, expected_index):
    assert find_columns([query], NAMES) == [NAMES[expected_index]]


def test_find_columns_expands_lists_and_ranges():
    assert find_columns(["3-4,temp", "pressure"], NAMES) == ["pressure", "precipitation", "temp"]


@pytest.mark.parametrize(
    ("query", "message"),
    [("pre", "'pressure' or 'precipitation'"), ("presure", "Did you mean 'pressure'"), ("7", "no column '7'")],
    ids=["ambiguous", "misspelled", "out_of_range"],
)
def test_invalid_query_error_reports_cause(query, message):
    with pytest.raises(ValueError, match=message):
        find_column(query, NAMES)


@given(st.lists(st.text("ab (_", max_size=40), unique=True, max_size=8))
def test_abbreviations_are_short_and_unique(names):
    abbreviations = abbreviate_names(names)
    assert len(set(abbreviations)) == len(names)
    for name, abbreviation in zip(names, abbreviations, strict=True):
        if abbreviation != name:
            assert len(name) > MAX_NAME_LENGTH
            assert len(abbreviation) <= MAX_NAME_LENGTH + len("_2")
