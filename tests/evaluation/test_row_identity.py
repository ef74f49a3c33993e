import numpy as np
import pandas as pd
import pytest

from symnagp.evaluation.row_identity import compute_sample_digest, find_overlap
from symnagp.io.samples import Sample


def make_sample(values):
    return Sample(pd.DataFrame(values[:, :-1]).add_prefix("x"), pd.Series(values[:, -1], name="y"))


def draw_discrete_rows(rng, row_count, level_count):
    inputs = rng.integers(level_count, size=(row_count, 2)).astype(float)
    return np.column_stack([inputs, inputs.sum(axis=1)])


def test_rows_match_despite_last_digits_and_sign_of_zero():
    train = make_sample(np.array([[0.1 + 0.2, 0.0, 1 / 3], [1.0, 2.0, 3.0]]))
    test = make_sample(np.array([[0.3, -0.0, 0.333333333333333], [2.0, 1.0, 3.0], [1.0, 2.0, 3.000001]]))
    overlap = find_overlap(train, test)
    assert overlap.is_shared.tolist() == [True, False, False]
    assert not overlap.is_coincidental


@pytest.mark.parametrize("level_count", [2, 5, 12])
@pytest.mark.parametrize("row_counts", [(100, 30), (300, 300), (60, 1000)])
def test_independent_samples_of_few_distinct_rows_overlap_by_coincidence(level_count, row_counts):
    rng = np.random.default_rng(0)
    train, test = (make_sample(draw_discrete_rows(rng, count, level_count)) for count in row_counts)
    assert find_overlap(train, test).is_coincidental


@pytest.mark.parametrize(("level_count", "rows"), [(2, slice(None, None, -1)), (12, slice(50))], ids=["copy", "subset"])
def test_copied_rows_of_discrete_table_are_not_a_coincidence(level_count, rows):
    values = draw_discrete_rows(np.random.default_rng(0), 100, level_count)
    overlap = find_overlap(make_sample(values), make_sample(values[rows]))
    assert overlap.is_shared.all()
    assert not overlap.is_coincidental


def test_digest_depends_on_row_order_but_not_on_column_order():
    values = np.random.default_rng(0).random((10, 3))
    sample = make_sample(values)
    assert compute_sample_digest(Sample(sample.X.iloc[:, ::-1], sample.y)) == compute_sample_digest(sample)
    assert compute_sample_digest(make_sample(values[::-1])) != compute_sample_digest(sample)
