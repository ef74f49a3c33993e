from hypothesis import given
from hypothesis import strategies as st

from symnagp.export.identifiers import make_identifiers


@given(st.lists(st.text(max_size=4) | st.sampled_from(["a b", "a_b", "a_b_2", "if", "if_", "part1"]), max_size=8))
def test_identifiers_are_valid_and_distinct(names):
    identifiers = make_identifiers(names, lambda identifier: identifier == "if")
    assert len(set(identifiers) - {"if", "part1"}) == len(names)
    assert all(identifier.isidentifier() and identifier.isascii() for identifier in identifiers)
