"""A fixed sample of a dataset's rows, for checks that would be too slow on all of them."""

import numpy as np

from symnagp.data.dataset import Dataset
from symnagp.tape.accessors import remove_index_gaps
from symnagp.tape.layout import Tape


class RowSample:
    """At most `max_count` rows, stratified by position. A fixed stride could alias with the period of a grid."""

    def __init__(self, dataset: Dataset, max_count: int) -> None:
        self._columns = dataset.columns
        self.is_complete = dataset.row_count <= max_count
        self.rows: np.ndarray | slice = slice(None)
        if not self.is_complete:
            positions = np.arange(max_count) + np.random.default_rng(0).random(max_count)
            self.rows = (positions * (dataset.row_count / max_count)).astype(int)

    def bind_tape(self, tape: Tape) -> tuple[Tape, np.ndarray]:
        """A tape and columns that evaluate `tape` on the sample. Only the features that it reads are copied."""
        if isinstance(self.rows, slice):
            return tape, self._columns
        tape, features = remove_index_gaps(tape)
        return tape, np.ascontiguousarray(self._columns[np.ix_(features, self.rows)])
