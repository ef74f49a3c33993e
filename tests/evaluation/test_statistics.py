import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from symnagp.evaluation.statistics import compute_normality_p_value, compute_rank_sum_p_values


def test_rank_sum_p_values_have_bonferroni_correction():
    low = pd.Series(np.arange(30.0))
    high = low + 100
    p_values = compute_rank_sum_p_values({"low": low, "duplicate": low, "high": high})
    assert p_values.loc["high", "low"] == p_values.loc["low", "high"] == 3 * mannwhitneyu(low, high).pvalue
    assert p_values.loc["low", "duplicate"] == 1


def test_normality_p_value_separates_lognormal_from_normal_sample():
    normal = pd.Series(np.random.default_rng(1).normal(size=60))
    assert compute_normality_p_value(np.exp(2 * normal)) < 0.01
    assert compute_normality_p_value(normal) > 0.05


def test_normality_p_value_of_constant_sample_is_nan():
    assert np.isnan(compute_normality_p_value(pd.Series([1.0] * 9)))
