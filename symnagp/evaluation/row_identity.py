"""Recognizing rows by their content, whatever the file's format and the order of its columns."""

import hashlib
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.stats import fisher_exact

from symnagp.io.samples import Sample

_COMPARED_BITS = 36  # of a mantissa, about 11 digits: a spreadsheet or a CSV writer may change the last ones
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MIN_REPEATED_FRACTION = 0.1  # of the training rows; below it, no match is attributed to chance
_MAX_LEVEL_COUNT = 50  # of each input; beyond it, repeated rows are copies
_SIGNIFICANCE_LEVEL = 1e-3


class Overlap(NamedTuple):
    is_shared: np.ndarray  # for each test row, whether a training row has the same inputs and target
    is_coincidental: bool  # there are so few distinct rows that independent samples would share as many


def find_overlap(train: Sample, test: Sample) -> Overlap:
    train_hashes, test_hashes = _hash_rows(train), _hash_rows(test)
    is_shared = test_hashes.isin(train_hashes).to_numpy()
    is_copy = np.array_equal(np.sort(train_hashes), np.sort(test_hashes))
    # An independent row matches a training row about as often as a training row matches another one.
    is_repeated = train_hashes.duplicated(keep=False).to_numpy()
    is_discrete = is_repeated.mean() >= _MIN_REPEATED_FRACTION and (train.X.nunique() <= _MAX_LEVEL_COUNT).all()
    if is_copy or not is_shared.any() or not is_discrete:
        return Overlap(is_shared, is_coincidental=False)
    counts = [[np.sum(is_match), np.sum(~is_match)] for is_match in (is_shared, is_repeated)]
    return Overlap(is_shared, bool(fisher_exact(counts, alternative="greater").pvalue > _SIGNIFICANCE_LEVEL))


def compute_sample_digest(sample: Sample) -> str:
    """A digest of the inputs and the target, which depends on the order of the rows."""
    return hashlib.sha256(_hash_rows(sample).to_numpy().tobytes()).hexdigest()


def _hash_rows(sample: Sample) -> pd.Series:
    hashes = _hash_cells(sample.y)
    for name in sorted(sample.X.columns):
        hashes = hashes * _HASH_MULTIPLIER + _hash_cells(sample.X[name])
    return pd.Series(hashes)


def _hash_cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "f":
        mantissas, exponents = np.frexp(column.to_numpy())
        rounded = np.ldexp(np.rint(np.ldexp(mantissas, _COMPARED_BITS)), exponents - _COMPARED_BITS)
        return pd.util.hash_array(rounded + 0.0)  # the addition turns -0.0 into 0.0
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.rename_categories(str)  # a test file's labels are the spellings of the training labels
    elif column.dtype.kind == "M":
        column = column.dt.as_unit("us")
    return pd.util.hash_pandas_object(column, index=False).to_numpy()
