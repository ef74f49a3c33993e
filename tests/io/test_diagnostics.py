import numpy as np
import pandas as pd
import pytest

from symnagp.io.diagnostics import find_leaks, suggest_relative_loss
from symnagp.io.samples import Sample

A, B, C, NOISE = np.random.default_rng(0).uniform(1, 2, (4, 60))


def make_sample(y, **columns):
    return Sample(pd.DataFrame(columns), pd.Series(y, name="y"))


@pytest.mark.parametrize(
    ("y", "expected_text"),
    [
        pytest.param(A + C, "sum of two columns, a + c", id="sum"),
        pytest.param(C - B, "difference of two columns, c - b", id="difference"),
        pytest.param(B + NOISE / 20, "b alone nearly", id="correlation"),
    ],
)
@pytest.mark.parametrize("scale", [1e-20, 1e23])
def test_leak_is_reported_at_any_scale(y, expected_text, scale):
    [warning] = find_leaks(make_sample(y * scale, a=A * scale, b=B * scale, c=C * scale))
    assert expected_text in warning
    assert "--ignore" in warning


def test_sum_of_three_inputs_is_not_leak():
    assert find_leaks(make_sample(A + B + C, a=A, b=B, c=C, constant=0.0)) == []


def test_relative_loss_is_suggested_from_three_orders_of_magnitude():
    assert "--loss relative" in suggest_relative_loss(make_sample([0.001, 1.0], a=[1, 2]))[0]
    assert suggest_relative_loss(make_sample([0.002, 1.0], a=[1, 2])) == []
    assert suggest_relative_loss(make_sample([0.0, 1.0], a=[1, 2])) == []
