"""The paper's statistical tests."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu
lazy from statsmodels.stats.diagnostic import lilliefors  # optional; `compare` checks that it is installed

SIGNIFICANCE_LEVEL = 0.05
_MIN_LILLIEFORS_SAMPLE_SIZE = 4


def compute_normality_p_value(sample: pd.Series) -> float:
    """The p-value of Lilliefors' test, or NaN if `sample` is too small, constant or not finite.

    The result is at least 0.001, the lower limit of the test's table of critical values.
    """
    if len(sample) < _MIN_LILLIEFORS_SAMPLE_SIZE or not np.isfinite(sample).all() or sample.min() == sample.max():
        return np.nan
    _, p_value = lilliefors(sample.to_numpy() / sample.abs().max())
    return float(p_value)


def compute_rank_sum_p_values(samples: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The symmetric matrix of two-sided rank-sum p-values between `samples`, with Bonferroni's correction."""
    p_values = pd.DataFrame(np.nan, index=list(samples), columns=list(samples))
    pairs = list(combinations(samples, 2))
    for first, second in pairs:
        p_value = mannwhitneyu(samples[first], samples[second]).pvalue
        if np.isnan(p_value):  # all values are tied
            p_value = 1.0
        p_values.loc[first, second] = p_values.loc[second, first] = min(1.0, p_value * len(pairs))
    return p_values
