import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from symnagp.evaluation.holdout import select_holdout_rows
from symnagp.io.samples import Sample


def make_sample(x, y, groups=None):
    return Sample(pd.DataFrame({"x": x}), pd.Series(y, name="y"), groups=groups)


@given(st.integers(0, 1000), st.booleans())
def test_duplicates_and_groups_are_not_split(seed, has_groups):
    rng = np.random.default_rng(seed)
    x = rng.integers(400, size=200)
    groups = np.arange(200) // 2 if has_groups else None
    is_held_out = select_holdout_rows(make_sample(x, rng.random(200), groups), 0.2, seed)
    assert 0.1 < is_held_out.mean() < 0.3
    assert set(x[is_held_out]).isdisjoint(x[~is_held_out])
    if has_groups:
        assert set(groups[is_held_out]).isdisjoint(groups[~is_held_out])


def test_few_replicated_inputs_all_remain_in_training_set():
    x = np.repeat([1.0, 2.0, 3.0], 20)
    y = np.random.default_rng(0).uniform(1, 2, len(x))
    is_held_out = select_holdout_rows(make_sample(x, y), 0.2, seed=0)
    assert is_held_out.sum() == 12
    assert set(x[~is_held_out]) == {1, 2, 3}
